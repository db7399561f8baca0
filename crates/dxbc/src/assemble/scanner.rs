//! Reads the pieces of one statement. Spaces and commas before a piece are passed over.

use crate::isa::COMPONENT_NAMES;
use crate::isa::fields::{Field, UNASSIGNED};

#[derive(Clone, Copy)]
pub(super) struct Scanner<'a> {
    pub rest: &'a str,
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || character == ','
}

impl<'a> Scanner<'a> {
    pub fn new(rest: &'a str) -> Self {
        Self { rest }
    }

    pub fn is_done(&self) -> bool {
        self.rest.chars().all(is_separator)
    }

    /// Takes the text if it comes next, in either case.
    pub fn eat(&mut self, text: &str) -> bool {
        let text = text.trim_matches(is_separator);
        let rest = self.rest.trim_start_matches(is_separator);
        match rest.split_at_checked(text.len()) {
            Some((head, tail)) if head.eq_ignore_ascii_case(text) => {
                self.rest = tail;
                true
            }
            _ => false,
        }
    }

    pub fn expect(&mut self, text: &str) -> Option<()> {
        self.eat(text).then_some(())
    }

    /// Takes the longest of the names that comes next, and gives its place in the list.
    pub fn choice<'n>(&mut self, names: impl Iterator<Item = &'n str>) -> Option<usize> {
        let matches =
            names.enumerate().filter(|&(_, name)| name != UNASSIGNED && { *self }.eat(name));
        let (place, name) = matches.max_by_key(|(_, name)| name.len())?;
        self.expect(name).map(|()| place)
    }

    /// Takes a value of the field, and gives it in its place in a token.
    pub fn field(&mut self, field: Field) -> Option<u32> {
        let value = match field.names {
            [] => self.integer().filter(|&value| value <= field.max())?,
            names => self.choice(names.iter().copied())? as u32,
        };
        Some(field.put(value))
    }

    /// Takes the characters that pass a test.
    fn run(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        let (run, rest) =
            self.rest.split_at(self.rest.find(|c| !test(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        run
    }

    /// Takes a decimal integer, which may be negative.
    pub fn integer(&mut self) -> Option<u32> {
        self.run(is_separator);
        word(self.run(|character| character.is_ascii_digit() || character == '-').parse().ok()?)
    }

    /// Takes an integer or a float, as bits.
    pub fn literal(&mut self) -> Option<u32> {
        let text = self.literal_text();
        match (text.strip_prefix("0x"), text.parse()) {
            (Some(digits), _) => u32::from_str_radix(digits, 16).ok(),
            (None, Ok(integer)) => word(integer),
            (None, Err(_)) => text.parse().ok().map(f32::to_bits),
        }
    }

    /// Takes a double, as bits.
    pub fn double(&mut self) -> Option<u64> {
        let text = self.literal_text();
        match text.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok(),
            None => text.trim_end_matches('l').parse().ok().map(f64::to_bits),
        }
    }

    fn literal_text(&mut self) -> &'a str {
        self.run(is_separator);
        self.run(|character| character.is_ascii_alphanumeric() || "+-.".contains(character))
    }

    /// Takes component letters, and gives their numbers.
    pub fn components(&mut self) -> Vec<u32> {
        let letters = self.run(|character| COMPONENT_NAMES.contains(&character)).chars();
        let number = |letter| COMPONENT_NAMES.iter().position(|&name| name == letter);
        letters.filter_map(number).map(|component| component as u32).collect()
    }

    /// Takes items until the closing text.
    pub fn list<T>(
        &mut self,
        closing: &str,
        mut item: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(closing) {
            items.push(item(self)?);
        }
        Some(items)
    }
}

fn word(integer: i64) -> Option<u32> {
    (i64::from(i32::MIN)..=i64::from(u32::MAX)).contains(&integer).then_some(integer as u32)
}

/// The mask that has these components.
pub(super) fn mask_of(components: &[u32]) -> u32 {
    components.iter().fold(0, |mask, component| mask | 1 << component)
}
