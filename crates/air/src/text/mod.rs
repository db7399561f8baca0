//! Reads LLVM text, with typed or opaque pointers, in one pass.
//!
//! A name that is used before its definition gets its handle at once, and its contents later.
//! Words that do not matter to translation (linkage, attributes, debug nodes) are passed over
//! without being known, so the text of any LLVM version from 3.7 on reads alike.

mod constants;
mod function;
mod lexer;
mod metadata;
mod types;

use std::str::FromStr;

use rustc_hash::FxHashMap;
use shadelift_ir::{Error, Result};

use crate::llvm::{Global, List, MetadataId, Module, Type, TypeId, Value, ValueId, ValueKind};
use function::Scope;
use lexer::{Lexer, Token, unescape};

/// Whether the first thing in `bytes`, after comments, is something that opens an LLVM module.
pub(crate) fn recognizes(bytes: &[u8]) -> bool {
    const OPENINGS: [&str; 5] =
        ["source_filename", "target ", "define ", "declare ", "attributes #"];
    // WGSL begins with `@` too, but has a parenthesis before any `=`.
    let defines_name = |line: &[u8]| {
        b"@%!".contains(&line[0]) && line.iter().find(|byte| b"=(".contains(byte)) == Some(&b'=')
    };
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let mut lines = bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with(b";"));
    first.is_some_and(|line| {
        defines_name(line) || OPENINGS.iter().any(|opening| line.starts_with(opening.as_bytes()))
    })
}

pub(crate) fn read(bytes: &[u8]) -> Result<Module> {
    let source = std::str::from_utf8(bytes)
        .map_err(|error| Error::malformed("the text is not UTF-8").at(error.valid_up_to()))?;
    let mut parser = Parser {
        lexer: Lexer::new(source),
        module: Module::default(),
        named_types: FxHashMap::default(),
        globals: FxHashMap::default(),
        nodes: FxHashMap::default(),
        undefined: FxHashMap::default(),
        scope: Scope::default(),
    };
    parser.read_module().map_err(|error| {
        let offset = error.offset().unwrap_or(parser.lexer.offset);
        error.at(offset).in_instruction(line_at(source, offset))
    })?;
    parser.module.finish()?;
    Ok(parser.module)
}

/// The start of the line that holds `offset`.
fn line_at(source: &str, offset: usize) -> String {
    const MAX_QUOTED_CHARACTERS: usize = 200;
    let start =
        source.get(..offset).and_then(|before| before.rfind('\n')).map_or(0, |newline| newline + 1);
    source[start..]
        .lines()
        .next()
        .unwrap_or_default()
        .trim()
        .chars()
        .take(MAX_QUOTED_CHARACTERS)
        .collect()
}

/// A thing that text can name before it defines it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Forward {
    Type(TypeId),
    Value(ValueId),
    Node(u32),
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    module: Module,
    named_types: FxHashMap<&'a str, TypeId>,
    globals: FxHashMap<&'a str, ValueId>,
    nodes: FxHashMap<u32, MetadataId>,
    /// Where each thing that still lacks a definition was first named.
    undefined: FxHashMap<Forward, usize>,
    scope: Scope<'a>,
}

impl<'a> Parser<'a> {
    fn token(&self) -> Token<'a> {
        self.lexer.token
    }

    fn eat(&mut self, token: Token<'_>) -> Result<bool> {
        let is_next = self.token() == token;
        if is_next {
            self.lexer.advance()?;
        }
        Ok(is_next)
    }

    fn eat_symbol(&mut self, symbol: char) -> Result<bool> {
        self.eat(Token::Symbol(symbol))
    }

    fn eat_word(&mut self, word: &str) -> Result<bool> {
        self.eat(Token::Word(word))
    }

    fn expected<T>(&self, what: impl std::fmt::Display) -> Result<T> {
        let ending = if self.token() == Token::End { ", but the text ends" } else { "" };
        Err(Error::malformed(format!("expected {what}{ending}")))
    }

    fn expect_symbol(&mut self, symbol: char) -> Result<()> {
        if self.eat_symbol(symbol)? { Ok(()) } else { self.expected(format_args!("`{symbol}`")) }
    }

    fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word)? { Ok(()) } else { self.expected(format_args!("`{word}`")) }
    }

    fn number<T: FromStr>(&mut self) -> Result<T> {
        let Token::Word(word) = self.token() else { return self.expected("a number") };
        let number = word.parse().or_else(|_| self.expected("a number that fits 32 bits"))?;
        self.lexer.advance()?;
        Ok(number)
    }

    fn alignment(&mut self) -> Result<u32> {
        let align: u32 = self.number()?;
        if align.is_power_of_two() {
            Ok(align)
        } else {
            Err(Error::malformed("an alignment is not a power of two"))
        }
    }

    fn string(&mut self) -> Result<List> {
        let Token::String(text) = self.token() else { return self.expected("a string") };
        self.lexer.advance()?;
        Ok(self.module.add_string(&unescape(text)))
    }

    /// Passes over one token, or over a whole group if the token opens one.
    fn skip(&mut self) -> Result<()> {
        let mut depth = 0usize;
        loop {
            match self.lexer.advance()? {
                Token::Symbol('(' | '[' | '{' | '<') => depth += 1,
                Token::Symbol(')' | ']' | '}' | '>') => depth = depth.saturating_sub(1),
                Token::End => return self.expected("more"),
                _ => {}
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }

    fn at_line_end(&self) -> bool {
        self.lexer.starts_line || self.token() == Token::End
    }

    /// Passes over the rest of the line, and returns the alignment that it states, or 0.
    fn finish_line(&mut self) -> Result<u32> {
        let mut align = 0;
        while !self.at_line_end() && self.token() != Token::Symbol('}') {
            if self.eat_word("align")? {
                align = self.alignment()?;
            } else {
                self.skip()?;
            }
        }
        Ok(align)
    }

    /// Notes the definition of something that has a handle already.
    fn define(&mut self, thing: Forward) -> Result<()> {
        match self.undefined.remove(&thing) {
            Some(_) => Ok(()),
            None => Err(Error::malformed("a name is defined twice")),
        }
    }

    fn read_module(&mut self) -> Result<()> {
        self.lexer.advance()?;
        while self.token() != Token::End {
            self.read_entity()?;
        }
        match self.undefined.values().min() {
            Some(&offset) => Err(Error::malformed("a name is used and never defined").at(offset)),
            None => Ok(()),
        }
    }

    fn read_entity(&mut self) -> Result<()> {
        let offset = self.lexer.offset;
        match self.lexer.advance()? {
            Token::Word("define") => self.read_function(true),
            Token::Word("declare") => self.read_function(false),
            Token::Word("target") => {
                let is_triple = self.lexer.advance()? == Token::Word("triple");
                self.expect_symbol('=')?;
                let value = self.string()?;
                *(if is_triple { &mut self.module.triple } else { &mut self.module.data_layout }) =
                    value;
                Ok(())
            }
            Token::Word("source_filename" | "attributes" | "module" | "uselistorder") => {
                self.finish_line().map(drop)
            }
            Token::Word(comdat) if comdat.starts_with('$') => self.finish_line().map(drop),
            Token::Local(name) => self.read_type_definition(name),
            Token::Global(name) => self.read_global(name),
            Token::Metadata(name) => self.read_metadata_definition(name),
            _ => {
                Err(Error::malformed("expected a function, a global, a type or metadata")
                    .at(offset))
            }
        }
    }

    fn pending_value(&mut self, ty: TypeId) -> ValueId {
        let value = self.module.add_value(ty, ValueKind::Pending);
        self.undefined.insert(Forward::Value(value), self.lexer.offset);
        value
    }

    fn global(&mut self, name: &'a str, ty: TypeId) -> ValueId {
        if let Some(&value) = self.globals.get(name) {
            return value;
        }
        let value = self.pending_value(ty);
        self.globals.insert(name, value);
        value
    }

    /// Defines a global or function, and returns its stored name.
    fn define_global(&mut self, name: &'a str, space: u32, kind: ValueKind) -> Result<List> {
        let ty = self.pointer_type(space);
        let value = self.global(name, ty);
        self.define(Forward::Value(value))?;
        self.module.values[value.index()] = Value { ty, kind };
        Ok(self.module.add_string(&unescape(name)))
    }

    fn pointer_type(&mut self, space: u32) -> TypeId {
        self.module.types.intern(Type::Pointer { space, pointee: None })
    }

    fn read_global(&mut self, name: &'a str) -> Result<()> {
        self.expect_symbol('=')?;
        let (mut space, mut is_external, mut is_externally_initialized) = (0, false, false);
        while !matches!(self.token(), Token::Word("global" | "constant")) {
            match self.token() {
                _ if self.at_line_end() => return self.expected("`global` or `constant`"),
                Token::Word("addrspace") => {
                    space = self.address_space()?;
                    continue;
                }
                Token::Word("external" | "extern_weak") => is_external = true,
                Token::Word("externally_initialized") => is_externally_initialized = true,
                _ => {}
            }
            self.skip()?;
        }
        let is_constant = self.lexer.advance()? == Token::Word("constant");
        let name =
            self.define_global(name, space, ValueKind::Global(self.module.globals.len() as u32))?;
        let ty = self.read_type()?;
        let initializer = if is_external { None } else { Some(self.read_value(ty)?) };
        let align = self.finish_line()?;
        self.module.globals.push(Global {
            name,
            ty,
            space,
            initializer,
            is_constant,
            is_externally_initialized,
            align,
        });
        Ok(())
    }
}
