//! Metadata in text. Tuples may be written inside tuples; debug nodes are passed over.

use shadelift_ir::Result;

use super::lexer::{Token, unescape};
use super::{Forward, Parser};
use crate::llvm::{List, Metadata, MetadataId, NamedMetadata};

impl Parser<'_> {
    pub(super) fn read_metadata_definition(&mut self, name: &str) -> Result<()> {
        self.expect_symbol('=')?;
        self.eat_word("distinct")?;
        let members = if self.eat(Token::Metadata(""))? {
            Some(self.read_tuple()?)
        } else {
            self.skip_debug_node()?;
            None
        };
        if let Ok(number) = name.parse() {
            let node = self.node(number);
            self.define(Forward::Node(number))?;
            self.module.metadata[node.0 as usize] =
                members.map_or(Metadata::Skipped, Metadata::Node);
        } else {
            let name = self.module.add_string(&unescape(name));
            self.module
                .named_metadata
                .push(NamedMetadata { name, nodes: members.unwrap_or_default() });
        }
        Ok(())
    }

    fn node(&mut self, number: u32) -> MetadataId {
        *self.nodes.entry(number).or_insert_with(|| {
            self.undefined.insert(Forward::Node(number), self.lexer.offset);
            self.module.add_metadata(Metadata::Skipped)
        })
    }

    /// Passes over `!DIName(...)`.
    fn skip_debug_node(&mut self) -> Result<()> {
        if !matches!(self.lexer.advance()?, Token::Metadata(_))
            || self.token() != Token::Symbol('(')
        {
            return self.expected("a metadata node");
        }
        self.skip()
    }

    /// Reads `{ ... }`, after its `!`.
    fn read_tuple(&mut self) -> Result<List> {
        let mut outer_tuples: Vec<Vec<Option<MetadataId>>> = Vec::new();
        let mut members = Vec::new();
        self.expect_symbol('{')?;
        loop {
            let member = match self.token() {
                Token::Symbol('}') => {
                    self.lexer.advance()?;
                    let tuple = List::append(&mut self.module.metadata_operands, members);
                    let Some(outer) = outer_tuples.pop() else { return Ok(tuple) };
                    members = outer;
                    Some(self.module.add_metadata(Metadata::Node(tuple)))
                }
                Token::Metadata("") => {
                    self.lexer.advance()?;
                    if self.eat_symbol('{')? {
                        outer_tuples.push(std::mem::take(&mut members));
                        continue;
                    }
                    let string = self.string()?;
                    Some(self.module.add_metadata(Metadata::String(string)))
                }
                _ => self.read_member()?,
            };
            members.push(member);
            if self.token() != Token::Symbol('}') {
                self.expect_symbol(',')?;
            }
        }
    }

    fn read_member(&mut self) -> Result<Option<MetadataId>> {
        match self.token() {
            Token::Word("null") => self.lexer.advance().map(|_| None),
            Token::Metadata(name) => match name.parse() {
                Ok(number) => {
                    let node = self.node(number);
                    self.lexer.advance().map(|_| Some(node))
                }
                Err(_) => self.skip_debug_node().map(|()| None),
            },
            _ => {
                let value = self.read_typed_value()?;
                Ok(Some(self.module.add_metadata(Metadata::Value(value))))
            }
        }
    }
}
