//! The scalar and vector ALU encodings.

use shadelift_ir::{Error, Result};

use super::operand::{FIRST_VECTOR_CODE, escape};
use super::{Alu, Decoded, Extension, Fields, Operand, Reader, Word};
use super::{RowPattern, Rows, Selection, SubWord, UnusedBits};
use crate::opcodes::{Family, LaneOperation, Meaning, Opcode, Type};

const VCC_CODE: u32 = super::register::VCC as u32;

const BLANK: Alu = Alu {
    destination: Operand::NULL,
    carry_out: Operand::NULL,
    sources: [Operand::NULL; 3],
    negate: 0,
    absolute: 0,
    high_halves: 0,
    clamp: false,
    output_scale: 0,
    promoted: false,
    extension: Extension::None,
};

impl Reader<'_> {
    pub(super) fn scalar(&mut self, family: Family, number: u32, word: Word) -> Result<Decoded> {
        let opcode = self.opcode(family, number)?;
        let mut alu = BLANK;
        if opcode.result.is_some() {
            alu.destination = Operand::Scalar(word.byte(16, 7));
        }
        let first = if family == Family::Sopk { word.field(16, 7) } else { word.field(0, 8) };
        self.sources(opcode, &mut alu, [first, word.field(8, 8), 0], Word(word.field(0, 16)))?;
        Ok((family, opcode, Fields::Alu(alu)))
    }

    /// Fills in the sources. Those that have a field take the next of `codes`.
    fn sources(
        &mut self,
        opcode: &Opcode,
        alu: &mut Alu,
        codes: [u32; 3],
        immediate: Word,
    ) -> Result<()> {
        let mut used = 0;
        for (source, kind) in alu.sources.iter_mut().zip(opcode.sources) {
            *source = match kind {
                Type::Tied => alu.destination,
                Type::Constant => self.literal()?,
                Type::Immediate => Operand::Literal(immediate.0),
                Type::SignedImmediate => Operand::Literal(immediate.signed(0, 16) as u32),
                _ => {
                    used += 1;
                    self.source(codes[used - 1])?
                }
            };
        }
        Ok(())
    }

    /// VOP1, VOP2 and VOPC, with their SDWA and DPP forms.
    pub(super) fn short_vector(
        &mut self,
        family: Family,
        number: u32,
        word: Word,
    ) -> Result<Decoded> {
        let opcode = self.opcode(family, number)?;
        let mut alu = BLANK;
        alu.destination = match opcode.result {
            Some(Type::Mask) => Operand::VCC,
            _ => destination(opcode, word.byte(17, 8)),
        };
        if matches!(opcode.meaning, Meaning::Carrying(_)) {
            alu.carry_out = Operand::VCC;
        }
        let mut codes = [word.field(0, 9), FIRST_VECTOR_CODE + word.field(9, 8), VCC_CODE];
        if matches!(
            codes[0],
            escape::SDWA | escape::DPP16 | escape::DPP8 | escape::DPP8_FETCH_INACTIVE
        ) {
            self.extension(family, &mut alu, &mut codes)?;
            if opcode.result.is_none() {
                alu.destination = Operand::NULL;
            }
        }
        self.sources(opcode, &mut alu, codes, Word(0))?;
        Ok((family, opcode, Fields::Alu(alu)))
    }

    fn extension(&mut self, family: Family, alu: &mut Alu, codes: &mut [u32; 3]) -> Result<()> {
        let word = self.word()?;
        let kind = std::mem::replace(&mut codes[0], FIRST_VECTOR_CODE + word.field(0, 8));
        alu.extension = match kind {
            escape::SDWA => {
                for (code, scalar_bit) in codes.iter_mut().zip([23, 31]) {
                    if word.flag(scalar_bit) {
                        *code -= FIRST_VECTOR_CODE;
                    }
                }
                Extension::SubWord(sub_word(family, alu, word)?)
            }
            escape::DPP16 => {
                alu.negate = bit_pair(word, 20, 22);
                alu.absolute = bit_pair(word, 21, 23);
                Extension::Rows(Rows {
                    pattern: row_pattern(word.field(8, 9))?,
                    fetch_inactive: word.flag(18),
                    zero_missing: word.flag(19),
                    bank_mask: word.byte(24, 4),
                    row_mask: word.byte(28, 4),
                })
            }
            _ => Extension::Octets {
                selectors: word.field(8, 24),
                fetch_inactive: kind == escape::DPP8_FETCH_INACTIVE,
            },
        };
        Ok(())
    }

    /// VOP3, which also holds the opcodes of the short encodings.
    pub(super) fn long_vector(&mut self, word: Word) -> Result<Decoded> {
        let (family, number) = match word.field(16, 10) {
            number @ 0..0x100 => (Family::Vopc, number),
            number @ 0x100..0x140 => (Family::Vop2, number - 0x100),
            number @ 0x180..0x200 => (Family::Vop1, number - 0x180),
            number @ 0x200..0x204 => (Family::Vintrp, number - 0x200),
            number => (Family::Vop3, number),
        };
        let opcode = self.opcode(family, number)?;
        if opcode.sources.contains(&Type::Constant) {
            return Err(Error::malformed(format!("{} has no VOP3 form", opcode.name)));
        }
        let second = self.word()?;
        let mut alu = Alu {
            destination: destination(opcode, word.byte(0, 8)),
            negate: second.byte(29, 3),
            clamp: word.flag(15),
            output_scale: second.byte(27, 2),
            promoted: family != Family::Vop3,
            ..BLANK
        };
        if matches!(opcode.meaning, Meaning::Carrying(_)) {
            alu.carry_out = Operand::Scalar(word.byte(8, 7));
        } else {
            alu.absolute = word.byte(8, 3);
            alu.high_halves = word.byte(11, 4);
        }
        let mut codes = source_codes(second);
        if matches!(opcode.meaning, Meaning::Interpolate(_)) {
            // The attribute takes the place of the first source.
            let (index, channel, high) = (second.byte(0, 6), second.byte(6, 2), second.flag(8));
            alu.extension = Extension::Attribute { index, channel, high };
            codes.rotate_left(1);
            alu.negate >>= 1;
            alu.absolute >>= 1;
        }
        self.sources(opcode, &mut alu, codes, Word(codes[0]))?;
        Ok((family, opcode, Fields::Alu(alu)))
    }

    pub(super) fn packed_vector(&mut self, word: Word) -> Result<Decoded> {
        let opcode = self.opcode(Family::Vop3p, word.field(16, 7))?;
        let second = self.word()?;
        let mut alu = Alu {
            destination: Operand::Vector(word.byte(0, 8)),
            negate: second.byte(29, 3),
            absolute: word.byte(8, 3),
            high_halves: word.byte(11, 3),
            clamp: word.flag(15),
            extension: Extension::Packed(second.byte(27, 2) | word.byte(14, 1) << 2),
            ..BLANK
        };
        self.sources(opcode, &mut alu, source_codes(second), Word(0))?;
        Ok((Family::Vop3p, opcode, Fields::Alu(alu)))
    }

    pub(super) fn interpolation(&mut self, word: Word) -> Result<Decoded> {
        let opcode = self.opcode(Family::Vintrp, word.field(16, 2))?;
        let (index, channel) = (word.byte(10, 6), word.byte(8, 2));
        let mut alu = Alu {
            destination: Operand::Vector(word.byte(18, 8)),
            extension: Extension::Attribute { index, channel, high: false },
            ..BLANK
        };
        let source = word.field(0, 8);
        self.sources(opcode, &mut alu, [FIRST_VECTOR_CODE + source, 0, 0], Word(source))?;
        Ok((Family::Vintrp, opcode, Fields::Alu(alu)))
    }
}

fn source_codes(word: Word) -> [u32; 3] {
    [word.field(0, 9), word.field(9, 9), word.field(18, 9)]
}

fn destination(opcode: &Opcode, field: u8) -> Operand {
    match (opcode.result, opcode.meaning) {
        (None, _) => Operand::NULL,
        (Some(Type::Mask), _)
        | (_, Meaning::Lane(LaneOperation::Read | LaneOperation::ReadFirst)) => {
            Operand::Scalar(field & 0x7f)
        }
        _ => Operand::Vector(field),
    }
}

fn bit_pair(word: Word, first: u32, second: u32) -> u8 {
    word.byte(first, 1) | word.byte(second, 1) << 1
}

fn sub_word(family: Family, alu: &mut Alu, word: Word) -> Result<SubWord> {
    alu.negate = bit_pair(word, 20, 28);
    alu.absolute = bit_pair(word, 21, 29);
    let mut sub_word = SubWord {
        sources: [selection(word.byte(16, 3))?, Selection::Word],
        sign_extend: bit_pair(word, 19, 27),
        destination: Selection::Word,
        unused: UnusedBits::Zero,
    };
    if family != Family::Vop1 {
        sub_word.sources[1] = selection(word.byte(24, 3))?;
    }
    if family == Family::Vopc {
        if word.flag(15) {
            alu.destination = Operand::Scalar(word.byte(8, 7));
        }
        return Ok(sub_word);
    }
    alu.clamp = word.flag(13);
    alu.output_scale = word.byte(14, 2);
    sub_word.destination = selection(word.byte(8, 3))?;
    sub_word.unused = match word.field(11, 2) {
        0 => UnusedBits::Zero,
        1 => UnusedBits::SignExtend,
        2 => UnusedBits::Preserve,
        _ => return Err(Error::malformed("SDWA's dst_unused has the reserved value 3")),
    };
    Ok(sub_word)
}

fn selection(field: u8) -> Result<Selection> {
    match field {
        0..=3 => Ok(Selection::Byte(field)),
        4 | 5 => Ok(Selection::Half(field - 4)),
        6 => Ok(Selection::Word),
        _ => Err(Error::malformed("an SDWA selection has the reserved value 7")),
    }
}

fn row_pattern(control: u32) -> Result<RowPattern> {
    let count = control as u8 & 0xf;
    Ok(match control {
        0..=0xff => RowPattern::Quad(control as u8),
        0x101..=0x10f => RowPattern::ShiftLeft(count),
        0x111..=0x11f => RowPattern::ShiftRight(count),
        0x121..=0x12f => RowPattern::RotateRight(count),
        0x140 => RowPattern::Mirror,
        0x141 => RowPattern::HalfMirror,
        0x150..=0x15f => RowPattern::Share(count),
        0x160..=0x16f => RowPattern::Xor(count),
        _ => return Err(Error::malformed(format!("the DPP control {control:#x} is reserved"))),
    })
}
