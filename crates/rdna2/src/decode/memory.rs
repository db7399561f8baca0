//! The scalar memory, data share, buffer and flat encodings.

use shadelift_ir::{Error, Result};

use super::{Buffer, Cache, DataShare, Decoded, Fields, Flat, Operand, Reader, ScalarMemory};
use super::{Word, register};
use crate::opcodes::{Access, Family, Meaning};

/// In a scratch instruction's scalar address: there is no vector address either.
const NO_ADDRESS: u8 = 0x7f;

impl Reader<'_> {
    pub(super) fn scalar_memory(&mut self, word: Word) -> Result<Decoded> {
        let opcode = self.opcode(Family::Smem, word.field(18, 8))?;
        let second = self.word()?;
        let fields = ScalarMemory {
            data: word.byte(6, 7),
            base: word.byte(0, 6) * 2,
            register_offset: second.byte(25, 7),
            offset: second.signed(0, 21),
            cache: Cache {
                coherent: word.flag(16),
                streaming: false,
                device_coherent: word.flag(14),
            },
        };
        Ok((Family::Smem, opcode, Fields::ScalarMemory(fields)))
    }

    pub(super) fn data_share(&mut self, word: Word) -> Result<Decoded> {
        let opcode = self.opcode(Family::Ds, word.field(18, 8))?;
        let [address, first, second, destination] = self.word()?.0.to_le_bytes();
        let sources = match opcode.meaning {
            Meaning::Memory(Access::StoreByLane) => [first, 0, 0],
            _ => [address, first, second],
        };
        let fields =
            DataShare { destination, sources, offset: word.0 as u16, global: word.flag(17) };
        Ok((Family::Ds, opcode, Fields::DataShare(fields)))
    }

    pub(super) fn buffer(&mut self, family: Family, word: Word) -> Result<Decoded> {
        let second = self.word()?;
        let typed = family == Family::Mtbuf;
        let number =
            if typed { word.field(16, 3) | second.field(21, 1) << 3 } else { word.field(18, 8) };
        let opcode = self.opcode(family, number)?;
        let scalar_offset = match opcode.meaning {
            Meaning::InvalidateCache(_) => Operand::NULL,
            _ => Operand::from_code(second.field(24, 8))?,
        };
        let fields = Buffer {
            data: second.byte(8, 8),
            address: second.byte(0, 8),
            has_index: word.flag(13),
            has_offset: word.flag(12),
            descriptor: second.byte(16, 5) * 4,
            scalar_offset,
            offset: word.field(0, 12) as u16,
            format: typed.then(|| word.byte(19, 7)),
            to_lds: !typed && word.flag(16) && opcode.sources.is_empty(),
            status: second.flag(23),
            cache: Cache {
                coherent: word.flag(14),
                streaming: second.flag(22),
                device_coherent: word.flag(15),
            },
        };
        Ok((family, opcode, Fields::Buffer(fields)))
    }

    pub(super) fn flat(&mut self, word: Word) -> Result<Decoded> {
        let family = match word.field(14, 2) {
            0 => Family::Flat,
            1 => Family::Scratch,
            2 => Family::Global,
            _ => return Err(Error::malformed("a flat instruction has the reserved segment 3")),
        };
        let opcode = self.opcode(family, word.field(18, 7))?;
        let second = self.word()?;
        let scalar = second.byte(16, 7);
        let has_scalar = family != Family::Flat && scalar != register::NULL && scalar != NO_ADDRESS;
        let has_vector = match opcode.meaning {
            Meaning::Memory(Access::LoadByLane | Access::StoreByLane) => false,
            _ => family != Family::Scratch || scalar == register::NULL,
        };
        // A flat offset cannot be negative: the hardware ignores its top bit.
        let offset = if family == Family::Flat {
            word.field(0, 11) as i16
        } else {
            word.signed(0, 12) as i16
        };
        let fields = Flat {
            destination: second.byte(24, 8),
            data: second.byte(8, 8),
            address: has_vector.then(|| second.byte(0, 8)),
            scalar_address: has_scalar.then_some(scalar),
            offset,
            to_lds: word.flag(13) && opcode.sources.is_empty(),
            cache: Cache {
                coherent: word.flag(16),
                streaming: word.flag(17),
                device_coherent: word.flag(12),
            },
        };
        Ok((family, opcode, Fields::Flat(fields)))
    }
}
