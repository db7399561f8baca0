//! Types in text. Nesting is kept on a stack of its own, and pointee types are dropped.

use shadelift_ir::{Error, Result};

use super::lexer::{Token, unescape};
use super::{Forward, Parser};
use crate::llvm::{FloatKind, Type, TypeId};

/// A type whose members are being read.
enum Open {
    Vector(u32),
    Array(u32),
    Struct { is_packed: bool, fields: Vec<TypeId> },
    Function { result: TypeId, parameters: Vec<TypeId> },
}

fn simple_type(word: &str) -> Option<Type> {
    Some(match word {
        "void" => Type::Void,
        "label" => Type::Label,
        "metadata" => Type::Metadata,
        "ptr" => Type::Pointer { space: 0, pointee: None },
        _ => match FloatKind::ALL.into_iter().find(|kind| kind.name() == word) {
            Some(kind) => Type::Float(kind),
            None => Type::Integer(word.strip_prefix('i')?.parse().ok().filter(|&bits| bits > 0)?),
        },
    })
}

impl<'a> Parser<'a> {
    pub(super) fn at_type(&self) -> bool {
        match self.token() {
            Token::Word(word) => simple_type(word).is_some(),
            Token::Local(_) | Token::Symbol('<' | '[' | '{') => true,
            _ => false,
        }
    }

    /// Reads `addrspace(N)`, if it is there.
    pub(super) fn address_space(&mut self) -> Result<u32> {
        if !self.eat_word("addrspace")? {
            return Ok(0);
        }
        self.expect_symbol('(')?;
        let space = self.number()?;
        self.expect_symbol(')')?;
        Ok(space)
    }

    fn named_type(&mut self, name: &'a str) -> TypeId {
        *self.named_types.entry(name).or_insert_with(|| {
            let name = self.module.add_string(&unescape(name));
            let ty = self.module.types.push(Type::Opaque { name });
            self.undefined.insert(Forward::Type(ty), self.lexer.offset);
            ty
        })
    }

    pub(super) fn read_type_definition(&mut self, name: &'a str) -> Result<()> {
        let id = self.named_type(name);
        self.define(Forward::Type(id))?;
        self.expect_symbol('=')?;
        self.expect_word("type")?;
        if self.eat_word("opaque")? {
            return Ok(());
        }
        let body = self.read_type()?;
        match (self.module.types[id], self.module.types[body]) {
            (Type::Opaque { name }, Type::Struct { fields, is_packed, name: None }) => {
                self.module.types.define(id, Type::Struct { fields, is_packed, name: Some(name) });
                Ok(())
            }
            _ => Err(Error::malformed("only a struct can be given a name")),
        }
    }

    pub(super) fn read_type(&mut self) -> Result<TypeId> {
        let mut open = Vec::new();
        let mut finished = None;
        loop {
            let Some(ty) = finished else {
                finished = self.start_type(&mut open)?;
                continue;
            };
            finished = if matches!(self.token(), Token::Word("addrspace") | Token::Symbol('*')) {
                let space = self.address_space()?;
                self.expect_symbol('*')?;
                Some(self.pointer_type(space))
            } else if self.eat_symbol('(')? {
                self.continue_type(
                    Open::Function { result: ty, parameters: Vec::new() },
                    &mut open,
                )?
            } else {
                match open.pop() {
                    Some(outer) => self.add_member(outer, ty, &mut open)?,
                    None => return Ok(ty),
                }
            };
        }
    }

    /// Reads a whole simple type, or else the opening of one with members.
    fn start_type(&mut self, open: &mut Vec<Open>) -> Result<Option<TypeId>> {
        if !self.at_type() {
            return self.expected("a type");
        }
        match self.lexer.advance()? {
            Token::Local(name) => Ok(Some(self.named_type(name))),
            Token::Word("ptr") => {
                let space = self.address_space()?;
                Ok(Some(self.pointer_type(space)))
            }
            Token::Word(word) => Ok(simple_type(word).map(|ty| self.module.types.intern(ty))),
            Token::Symbol('{') => {
                self.continue_type(Open::Struct { is_packed: false, fields: Vec::new() }, open)
            }
            Token::Symbol('<') if self.eat_symbol('{')? => {
                self.continue_type(Open::Struct { is_packed: true, fields: Vec::new() }, open)
            }
            bracket => {
                let count = self.number()?;
                self.expect_word("x")?;
                open.push(if bracket == Token::Symbol('<') {
                    Open::Vector(count)
                } else {
                    Open::Array(count)
                });
                Ok(None)
            }
        }
    }

    fn add_member(
        &mut self,
        mut outer: Open,
        element: TypeId,
        open: &mut Vec<Open>,
    ) -> Result<Option<TypeId>> {
        let (close, ty) = match &mut outer {
            &mut Open::Vector(count) => ('>', Type::Vector { element, count }),
            &mut Open::Array(count) => (']', Type::Array { element, count }),
            Open::Struct { fields: members, .. } | Open::Function { parameters: members, .. } => {
                members.push(element);
                if !matches!(self.token(), Token::Symbol('}' | ')')) {
                    self.expect_symbol(',')?;
                }
                return self.continue_type(outer, open);
            }
        };
        self.expect_symbol(close)?;
        Ok(Some(self.module.types.intern(ty)))
    }

    /// Closes a struct or function type if it ends here, and otherwise leaves it open.
    fn continue_type(&mut self, outer: Open, open: &mut Vec<Open>) -> Result<Option<TypeId>> {
        self.eat_word("...")?;
        let ty = match outer {
            Open::Struct { is_packed, fields } if self.eat_symbol('}')? => {
                if is_packed {
                    self.expect_symbol('>')?;
                }
                Type::Struct { fields: self.module.types.add_fields(fields), is_packed, name: None }
            }
            Open::Function { result, parameters } if self.eat_symbol(')')? => {
                Type::Function { result, parameters: self.module.types.add_fields(parameters) }
            }
            _ => {
                open.push(outer);
                return Ok(None);
            }
        };
        Ok(Some(self.module.types.push(ty)))
    }
}
