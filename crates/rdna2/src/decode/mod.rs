//! Machine code to [`Instruction`]s, after the chapter "Microcode Formats" of AMD's RDNA 2 guide.
//!
//! Fields that an opcode does not use are ignored, whatever they hold: Mesa fills them with 0x80.
//! Register ranges are not checked here, since a mask's size depends on the wave's.

mod alu;
mod image;
mod instruction;
mod memory;
mod operand;

use shadelift_ir::{Error, Result};

use crate::Target;
use crate::opcodes::{Family, Opcode};
pub(crate) use instruction::*;
pub(crate) use operand::{INLINE_FLOATS, Operand, Special, register};

/// Decodes the first instruction of `code`, which is at `offset` in the input.
pub(crate) fn decode(code: &[u8], offset: u32, target: Target) -> Result<Instruction> {
    let mut reader = Reader { rest: code, size: 0, literal: None, target };
    let (family, opcode, fields) = reader.instruction()?;
    Ok(Instruction { offset, size: reader.size, family, opcode, fields })
}

/// A word whose fields are read by position.
#[derive(Clone, Copy)]
pub(crate) struct Word(pub(crate) u32);

impl Word {
    pub(crate) fn field(self, first: u32, count: u32) -> u32 {
        self.0 >> first & ((1 << count) - 1)
    }

    pub(crate) fn byte(self, first: u32, count: u32) -> u8 {
        self.field(first, count) as u8
    }

    pub(crate) fn signed(self, first: u32, count: u32) -> i32 {
        (self.0 << (32 - first - count)) as i32 >> (32 - count)
    }

    pub(crate) fn flag(self, bit: u32) -> bool {
        self.field(bit, 1) != 0
    }
}

type Decoded = (Family, &'static Opcode, Fields);

struct Reader<'a> {
    rest: &'a [u8],
    size: u8,
    literal: Option<u32>,
    target: Target,
}

impl Reader<'_> {
    fn instruction(&mut self) -> Result<Decoded> {
        let word = self.word()?;
        match word.field(23, 9) {
            0x000..=0x0f7 => self.short_vector(Family::Vop2, word.field(25, 6), word),
            0x0f8..=0x0fb => self.short_vector(Family::Vopc, word.field(17, 8), word),
            0x0fc..=0x0ff => self.short_vector(Family::Vop1, word.field(9, 8), word),
            0x100..=0x15f => self.scalar(Family::Sop2, word.field(23, 7), word),
            0x160..=0x17c => self.scalar(Family::Sopk, word.field(23, 5), word),
            0x17d => self.scalar(Family::Sop1, word.field(8, 8), word),
            0x17e => self.scalar(Family::Sopc, word.field(16, 7), word),
            0x17f => self.scalar(Family::Sopp, word.field(16, 7), word),
            0x190..=0x197 => self.interpolation(word),
            0x198..=0x19f => self.packed_vector(word),
            0x1a8..=0x1af => self.long_vector(word),
            0x1b0..=0x1b7 => self.data_share(word),
            0x1b8..=0x1bf => self.flat(word),
            0x1c0..=0x1c7 => self.buffer(Family::Mubuf, word),
            0x1d0..=0x1d7 => self.buffer(Family::Mtbuf, word),
            0x1e0..=0x1e7 => self.image(word),
            0x1e8..=0x1ef => self.scalar_memory(word),
            0x1f0..=0x1f7 => self.export(word),
            _ => Err(Error::malformed(format!("the word {:#010x} starts no instruction", word.0))),
        }
    }

    fn word(&mut self) -> Result<Word> {
        let (bytes, rest) = self
            .rest
            .split_first_chunk()
            .ok_or_else(|| Error::malformed("the code ends inside an instruction"))?;
        self.rest = rest;
        self.size += 4;
        Ok(Word(u32::from_le_bytes(*bytes)))
    }

    /// The instruction's one literal, which several sources may name.
    fn literal(&mut self) -> Result<Operand> {
        let value = match self.literal {
            Some(value) => value,
            None => self.word()?.0,
        };
        self.literal = Some(value);
        Ok(Operand::Literal(value))
    }

    fn source(&mut self, code: u32) -> Result<Operand> {
        if code == operand::escape::LITERAL { self.literal() } else { Operand::from_code(code) }
    }

    fn opcode(&self, family: Family, number: u32) -> Result<&'static Opcode> {
        family.find(number, self.target).ok_or_else(|| {
            let family = format!("{family:?}").to_uppercase();
            Error::malformed(format!("{} has no {family} opcode {number:#x}", self.target))
        })
    }
}
