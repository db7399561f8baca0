//! A text buffer that counts its lines, and appends numbers without the formatting machinery.

use std::fmt::{self, Write};

#[derive(Default)]
pub(crate) struct Text {
    text: String,
    lines: u32,
}

impl Text {
    pub fn clear(&mut self) {
        self.text.clear();
        self.lines = 0;
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The lines that have ended.
    pub fn lines(&self) -> u32 {
        self.lines
    }

    /// Appends part of a line.
    #[inline]
    pub fn push(&mut self, part: &str) -> &mut Self {
        self.text.push_str(part);
        self
    }

    /// Appends the rest of a line.
    #[inline]
    pub fn end(&mut self, rest: &str) -> &mut Self {
        self.text.push_str(rest);
        self.text.push('\n');
        self.lines += 1;
        self
    }

    /// Appends whole lines.
    pub fn paragraph(&mut self, lines: &str) {
        for line in lines.lines() {
            self.end(line);
        }
    }

    #[inline]
    pub fn indent(&mut self, depth: usize) -> &mut Self {
        (0..depth).for_each(|_| self.text.push_str("  "));
        self
    }

    #[inline]
    pub fn number(&mut self, number: u32) -> &mut Self {
        let mut digits = [0; 10];
        let (mut rest, mut first) = (number, digits.len());
        loop {
            first -= 1;
            digits[first] = b'0' + (rest % 10) as u8;
            rest /= 10;
            if rest == 0 {
                break;
            }
        }
        digits[first..].iter().for_each(|&digit| self.text.push(char::from(digit)));
        self
    }

    /// A `u32` literal. Large numbers are mostly masks, which read better in hexadecimal.
    pub fn unsigned(&mut self, number: u32) -> &mut Self {
        const LARGEST_DECIMAL: u32 = 9999;
        if number <= LARGEST_DECIMAL {
            return self.number(number).push("u");
        }
        self.text.push_str("0x");
        let digits = (0..=number.ilog2() / 4).rev().map(|place| number >> (4 * place) & 15);
        self.text.extend(digits.filter_map(|digit| char::from_digit(digit, 16)));
        self.push("u")
    }

    pub fn format(&mut self, arguments: fmt::Arguments<'_>) -> &mut Self {
        self.text.write_fmt(arguments).expect("a string takes any text");
        self
    }
}
