//! A text buffer that counts its lines, and appends numbers without the formatting machinery.

use std::fmt::{self, Write};

#[derive(Default)]
pub(crate) struct Text {
    text: String,
    lines: u32,
}

/// A number below 100, in two digits.
#[inline(always)]
fn pair(number: u32) -> &'static str {
    const PAIRS: &str = "00010203040506070809101112131415161718192021222324\
                         25262728293031323334353637383940414243444546474849\
                         50515253545556575859606162636465666768697071727374\
                         75767778798081828384858687888990919293949596979899";
    &PAIRS[number as usize * 2..][..2]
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
        // Deeper than this, spaces would be most of the text.
        const DEEPEST: usize = 24;
        (0..depth.min(DEEPEST)).for_each(|_| self.text.push_str("  "));
        self
    }

    #[inline]
    pub fn number(&mut self, number: u32) -> &mut Self {
        if number >= 100 {
            return self.long_number(number);
        }
        match number {
            ..10 => self.text.push(char::from(b'0' + number as u8)),
            _ => self.text.push_str(pair(number)),
        }
        self
    }

    fn long_number(&mut self, number: u32) -> &mut Self {
        match number / 100 {
            hundreds @ ..10 => self.text.push(char::from(b'0' + hundreds as u8)),
            hundreds @ ..100 => self.text.push_str(pair(hundreds)),
            hundreds => _ = self.long_number(hundreds),
        }
        self.push(pair(number % 100))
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

    /// A positive normal float, exactly: `0x1.99999ap-4`.
    pub fn hexadecimal(&mut self, number: f32) -> &mut Self {
        let (field, mut fraction) = (number.to_bits() >> 23, number.to_bits() << 9);
        self.text.push_str(if fraction == 0 { "0x1" } else { "0x1." });
        while fraction != 0 {
            self.text.extend(char::from_digit(fraction >> 28, 16));
            fraction <<= 4;
        }
        self.push(if field < 127 { "p-" } else { "p+" }).number(field.abs_diff(127))
    }

    pub fn format(&mut self, arguments: fmt::Arguments<'_>) -> &mut Self {
        self.text.write_fmt(arguments).expect("a string takes any text");
        self
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_are_written_as_rust_writes_them() {
        for number in (0..20_000).chain([100_000, 1_000_001, 99_999_999, u32::MAX]) {
            assert_eq!(super::Text::default().number(number).as_str(), number.to_string());
        }
    }
}
