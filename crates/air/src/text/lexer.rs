//! Splits LLVM text into tokens, one ahead of the parser.

use std::borrow::Cow;

use shadelift_ir::{Error, Result};

/// Names and strings are as written, without their sigil and quotes but with their escapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    /// A keyword, a type or a number.
    Word(&'a str),
    Local(&'a str),
    Global(&'a str),
    /// `!name` or `!7`. The `!` of `!{` and `!"` has an empty name.
    Metadata(&'a str),
    /// `#0` or `#dbg_value`.
    Hash(&'a str),
    Label(&'a str),
    String(&'a str),
    Symbol(char),
    End,
}

pub(super) struct Lexer<'a> {
    source: &'a str,
    position: usize,
    pub token: Token<'a>,
    /// Where `token` starts.
    pub offset: usize,
    /// Whether `token` is the first of its line.
    pub starts_line: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { source, position: 0, token: Token::End, offset: 0, starts_line: true }
    }

    /// Returns the current token and moves to the next.
    pub fn advance(&mut self) -> Result<Token<'a>> {
        self.starts_line = self.position == 0;
        self.skip_space();
        self.offset = self.position;
        let next = self.scan()?;
        Ok(std::mem::replace(&mut self.token, next))
    }

    fn rest(&self) -> &'a str {
        &self.source[self.position..]
    }

    fn skip_space(&mut self) {
        while let Some(character) = self.rest().chars().next() {
            match character {
                ';' => self.position += self.rest().find('\n').unwrap_or(self.rest().len()),
                ' ' | '\t' | '\r' | '\n' | '\0' | '\u{feff}' => {
                    self.starts_line |= character == '\n';
                    self.position += character.len_utf8();
                }
                _ => break,
            }
        }
    }

    fn eat(&mut self, character: char) -> bool {
        let is_next = self.rest().starts_with(character);
        self.position += if is_next { character.len_utf8() } else { 0 };
        is_next
    }

    fn scan(&mut self) -> Result<Token<'a>> {
        let Some(first) = self.rest().chars().next() else { return Ok(Token::End) };
        if first == '"' || is_word_character(first) {
            let text = self.name()?;
            return Ok(match self.eat(':') {
                true => Token::Label(text),
                false if first == '"' => Token::String(text),
                false => Token::Word(text),
            });
        }
        self.eat(first);
        Ok(match first {
            '%' => Token::Local(self.name()?),
            '@' => Token::Global(self.name()?),
            '!' => Token::Metadata(self.word()),
            '#' => Token::Hash(self.word()),
            _ => Token::Symbol(first),
        })
    }

    fn word(&mut self) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|character| !is_word_character(character)).unwrap_or(rest.len());
        self.position += length;
        &rest[..length]
    }

    fn name(&mut self) -> Result<&'a str> {
        if !self.eat('"') {
            return Ok(self.word());
        }
        let (text, _) =
            self.rest().split_once('"').ok_or_else(|| Error::malformed("a string does not end"))?;
        self.position += text.len() + 1;
        Ok(text)
    }
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '$' | '.' | '_' | '-' | '+' | '\\')
}

/// Replaces `\\` and `\XX` by the bytes they stand for.
pub(super) fn unescape(text: &str) -> Cow<'_, [u8]> {
    if !text.contains('\\') {
        return Cow::Borrowed(text.as_bytes());
    }
    let digit = |byte: u8| char::from(byte).to_digit(16).unwrap_or(0) as u8;
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    loop {
        let (byte, tail) = match rest {
            [] => return Cow::Owned(bytes),
            [b'\\', b'\\', tail @ ..] => (b'\\', tail),
            [b'\\', high, low, tail @ ..]
                if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() =>
            {
                (digit(*high) << 4 | digit(*low), tail)
            }
            [byte, tail @ ..] => (*byte, tail),
        };
        bytes.push(byte);
        rest = tail;
    }
}
