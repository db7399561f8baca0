//! LLVM's bitstream: nested blocks of records, compressed by abbreviations.
//!
//! See "LLVM Bitcode File Format". Reading past the end gives zeros, and the overrun is reported
//! once for the whole record, which keeps the check out of the inner loop.

use shadelift_ir::{Error, Result};

use crate::llvm::List;

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;

const BLOCK_INFO: u32 = 0;
const SET_BLOCK: u32 = 1;

/// LLVM's own limit on a field, a chunk or an abbreviation number.
const MAX_WIDTH: u64 = 32;
/// Literals take no bits, so long abbreviations would let a small file hold endless operands.
const MAX_ABBREVIATION_LENGTH: u64 = 128;
/// Each block that is entered starts with a copy of these.
const MAX_SHARED_ABBREVIATIONS: usize = 1024;

const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// A cursor over bits, lowest first.
#[derive(Clone)]
pub(super) struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// At least the next 57 bits.
    #[inline]
    fn peek(&self) -> u64 {
        let rest = self.bytes.get(self.position / 8..).unwrap_or_default();
        let word = match rest.first_chunk() {
            Some(&word) => u64::from_le_bytes(word),
            None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        word >> (self.position % 8)
    }

    #[inline]
    fn fixed(&mut self, width: u32) -> u64 {
        let field = self.peek() & ((1 << width) - 1);
        self.position += width as usize;
        field
    }

    /// A number in chunks whose top bit says that another follows.
    #[inline]
    pub fn variable(&mut self, width: u32) -> u64 {
        let more = 1 << (width - 1);
        let mut chunk = self.fixed(width);
        let mut number = chunk & (more - 1);
        let mut shift = 0u32;
        while chunk & more != 0 {
            chunk = self.fixed(width);
            shift = shift.saturating_add(width - 1);
            number |= (chunk & (more - 1)).checked_shl(shift).unwrap_or(0);
        }
        number
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    pub fn remaining(&self) -> u64 {
        (self.bytes.len() as u64 * 8).saturating_sub(self.position as u64)
    }

    /// Passes a count of things that take `bits` each, if the input has room for them.
    fn check_count(&self, count: u64, bits: u64) -> Result<usize> {
        if count.saturating_mul(bits) > self.remaining() {
            return Err(Error::malformed("a length in the bitcode runs past its end"));
        }
        Ok(count as usize)
    }
}

#[derive(Clone, Copy)]
enum Encoding {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    Char6,
    /// The next entry encodes the elements.
    Array,
    Blob,
}

pub(super) enum Entry {
    /// A block with this number starts: call [`Stream::enter`] or [`Stream::skip`].
    Block(u32),
    /// A record with this code, whose operands are in [`Stream::record`].
    Record(u32),
    End,
}

struct Scope {
    width: u32,
    first_abbreviation: usize,
}

pub(super) struct Stream<'a> {
    bits: Bits<'a>,
    /// The operands of the last record.
    pub record: Vec<u64>,
    /// The blob of the last record that had one.
    pub blob: &'a [u8],
    /// Where the last entry began, in bytes.
    pub offset: usize,
    scope: Scope,
    outer_scopes: Vec<Scope>,
    encodings: Vec<Encoding>,
    /// Runs of `encodings`, for every open block.
    abbreviations: Vec<List>,
    /// The abbreviations that the block-info block gives to all blocks of a number.
    shared_abbreviations: Vec<(u32, List)>,
}

impl<'a> Stream<'a> {
    /// Starts after the magic number.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            bits: Bits { bytes, position: 32 },
            record: Vec::with_capacity(256),
            blob: &[],
            offset: 0,
            scope: Scope { width: 2, first_abbreviation: 0 },
            outer_scopes: Vec::new(),
            encodings: Vec::with_capacity(256),
            abbreviations: Vec::with_capacity(32),
            shared_abbreviations: Vec::with_capacity(32),
        }
    }

    /// The number of the next outermost block. What does not start one is padding.
    pub fn next_outermost(&mut self) -> Option<u32> {
        const BLOCK_HEADER_BITS: u64 = 64;
        let starts_block =
            self.bits.remaining() >= BLOCK_HEADER_BITS && self.bits.fixed(2) == ENTER_BLOCK;
        starts_block.then(|| self.bits.variable(8) as u32)
    }

    pub fn next(&mut self) -> Result<Entry> {
        loop {
            match self.next_entry(None)? {
                Entry::Block(BLOCK_INFO) => self.read_block_info()?,
                entry => return Ok(entry),
            }
        }
    }

    /// The code of the next record in this block, passing over inner blocks.
    #[inline]
    pub fn next_record(&mut self) -> Result<Option<u32>> {
        loop {
            match self.next_entry(None)? {
                Entry::Record(code) => return Ok(Some(code)),
                Entry::Block(_) => self.skip()?,
                Entry::End => return Ok(None),
            }
        }
    }

    /// Abbreviations met on the way are for the block number `shared_with`, or else for this block.
    fn next_entry(&mut self, shared_with: Option<u32>) -> Result<Entry> {
        loop {
            self.offset = (self.bits.position / 8).min(self.bits.bytes.len());
            let entry = match self.bits.fixed(self.scope.width) {
                END_BLOCK => self.leave(),
                ENTER_BLOCK => Entry::Block(self.bits.variable(8) as u32),
                DEFINE_ABBREVIATION => {
                    self.define_abbreviation(shared_with)?;
                    continue;
                }
                UNABBREVIATED => Entry::Record(self.read_unabbreviated()?),
                number => Entry::Record(self.read_abbreviated(number - FIRST_ABBREVIATION)?),
            };
            if self.bits.position > self.bits.bytes.len() * 8 {
                return Err(Error::malformed("the bitcode ends inside a block"));
            }
            return Ok(entry);
        }
    }

    /// Returns the width of the block's abbreviation numbers, and its length in words.
    fn read_block_header(&mut self) -> Result<(u32, usize)> {
        let width = self.bits.variable(4);
        self.bits.align();
        let words = self.bits.fixed(32);
        if !(2..=MAX_WIDTH).contains(&width) {
            return Err(Error::malformed(format!("a block has {width}-bit abbreviation numbers")));
        }
        Ok((width as u32, self.bits.check_count(words, 32)?))
    }

    pub fn enter(&mut self, block: u32) -> Result<()> {
        let (width, _) = self.read_block_header()?;
        let inner = Scope { width, first_abbreviation: self.abbreviations.len() };
        self.outer_scopes.push(std::mem::replace(&mut self.scope, inner));
        let shared = self.shared_abbreviations.iter().filter(|entry| entry.0 == block);
        self.abbreviations.extend(shared.map(|entry| entry.1));
        Ok(())
    }

    pub fn skip(&mut self) -> Result<()> {
        let (_, words) = self.read_block_header()?;
        self.bits.position += words * 32;
        Ok(())
    }

    fn leave(&mut self) -> Entry {
        self.bits.align();
        self.abbreviations.truncate(self.scope.first_abbreviation);
        if let Some(outer) = self.outer_scopes.pop() {
            self.scope = outer;
        }
        Entry::End
    }

    fn read_block_info(&mut self) -> Result<()> {
        self.enter(BLOCK_INFO)?;
        let mut block = None;
        loop {
            match self.next_entry(block)? {
                Entry::Record(SET_BLOCK) => {
                    block = self.record.first().map(|&number| number as u32)
                }
                Entry::Record(_) => {}
                Entry::Block(_) => self.skip()?,
                Entry::End => return Ok(()),
            }
        }
    }

    fn define_abbreviation(&mut self, shared_with: Option<u32>) -> Result<()> {
        let length = self.bits.variable(5);
        if length > MAX_ABBREVIATION_LENGTH
            || self.shared_abbreviations.len() > MAX_SHARED_ABBREVIATIONS
        {
            return Err(Error::limit(
                "the bitcode has too many abbreviations, or one that is too long",
            ));
        }
        let start = self.encodings.len();
        for _ in 0..length {
            let encoding = self.read_encoding()?;
            self.encodings.push(encoding);
        }
        let is_scalar = |encoding: &Encoding| !matches!(encoding, Encoding::Array | Encoding::Blob);
        let scalars = match &self.encodings[start..] {
            [scalars @ .., Encoding::Array, element] if is_scalar(element) => scalars,
            [scalars @ .., Encoding::Blob] | scalars => scalars,
        };
        if scalars.is_empty() || !scalars.iter().all(is_scalar) {
            return Err(Error::malformed(
                "an abbreviation has no code, or a misplaced array or blob",
            ));
        }
        let abbreviation = List::new(start, self.encodings.len());
        match shared_with {
            Some(block) => self.shared_abbreviations.push((block, abbreviation)),
            None => self.abbreviations.push(abbreviation),
        }
        Ok(())
    }

    fn read_encoding(&mut self) -> Result<Encoding> {
        const FIXED: u64 = 1;
        const VARIABLE: u64 = 2;
        const ARRAY: u64 = 3;
        const CHARACTER: u64 = 4;
        const BLOB: u64 = 5;
        if self.bits.fixed(1) == 1 {
            return Ok(Encoding::Literal(self.bits.variable(8)));
        }
        match self.bits.fixed(3) {
            kind @ (FIXED | VARIABLE) => match self.bits.variable(5) {
                0 => Ok(Encoding::Literal(0)),
                width @ 1..=MAX_WIDTH if kind == FIXED => Ok(Encoding::Fixed(width as u32)),
                width @ 1..=MAX_WIDTH => Ok(Encoding::Variable(width as u32)),
                width => Err(Error::malformed(format!("an abbreviation has a {width}-bit field"))),
            },
            ARRAY => Ok(Encoding::Array),
            CHARACTER => Ok(Encoding::Char6),
            BLOB => Ok(Encoding::Blob),
            kind => {
                Err(Error::malformed(format!("an abbreviation has the unknown encoding {kind}")))
            }
        }
    }

    fn read_unabbreviated(&mut self) -> Result<u32> {
        let code = self.bits.variable(6);
        let count = self.bits.variable(6);
        let count = self.bits.check_count(count, 6)?;
        self.record.clear();
        self.record.extend((0..count).map(|_| self.bits.variable(6)));
        Ok(code as u32)
    }

    fn read_abbreviated(&mut self, number: u64) -> Result<u32> {
        let abbreviation = self.abbreviations[self.scope.first_abbreviation..]
            .get(number as usize)
            .ok_or_else(|| Error::malformed("a record uses an abbreviation that is not defined"))?;
        let encodings = &self.encodings[abbreviation.range()];
        let bits = &mut self.bits;
        let code = read_scalar(bits, encodings[0]);
        self.record.clear();
        for &encoding in &encodings[1..] {
            match encoding {
                Encoding::Array => {
                    let element = encodings[encodings.len() - 1];
                    let count = bits.variable(6);
                    let count = match element {
                        // These take no bits, so the input's length does not bound their total.
                        Encoding::Literal(_) if count > MAX_ABBREVIATION_LENGTH => {
                            return Err(Error::limit("a record has too many operands of no width"));
                        }
                        Encoding::Literal(_) => count as usize,
                        _ => bits.check_count(count, 1)?,
                    };
                    self.record.extend((0..count).map(|_| read_scalar(bits, element)));
                    break;
                }
                Encoding::Blob => {
                    let length = bits.variable(6);
                    bits.align();
                    let length = bits.check_count(length, 8)?;
                    self.blob =
                        bits.bytes.get(bits.position / 8..).map_or(&[], |rest| &rest[..length]);
                    bits.position += length * 8;
                    bits.align();
                }
                _ => self.record.push(read_scalar(bits, encoding)),
            }
        }
        Ok(code as u32)
    }
}

#[inline]
fn read_scalar(bits: &mut Bits<'_>, encoding: Encoding) -> u64 {
    match encoding {
        Encoding::Literal(number) => number,
        Encoding::Fixed(width) => bits.fixed(width),
        Encoding::Variable(width) => bits.variable(width),
        Encoding::Char6 => CHAR6[bits.fixed(6) as usize].into(),
        // Ruled out when the abbreviation was defined.
        Encoding::Array | Encoding::Blob => 0,
    }
}
