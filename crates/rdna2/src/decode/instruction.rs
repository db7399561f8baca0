//! A decoded instruction.

use std::ops::Range;

use super::Operand;
use crate::opcodes::{Family, Meaning, Opcode, Relative, Type};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction {
    /// In bytes, in the input.
    pub(crate) offset: u32,
    /// In bytes.
    pub(crate) size: u8,
    pub(crate) family: Family,
    pub(crate) opcode: &'static Opcode,
    pub(crate) fields: Fields,
}

impl Instruction {
    /// The vector registers that it may write.
    pub(crate) fn written_vectors(&self) -> Range<u32> {
        let count = self.opcode.result.map_or(0, Type::registers);
        let (first, count) = match self.fields {
            Fields::Alu(Alu { destination: Operand::Vector(first), sources, .. }) => {
                match (self.opcode.meaning, sources[0]) {
                    (Meaning::Swap, Operand::Vector(other)) => {
                        (first.min(other), u32::from(first.abs_diff(other)) + 1)
                    }
                    _ => (first, count),
                }
            }
            Fields::DataShare(fields) => (fields.destination, count),
            Fields::Buffer(fields) if count > 0 => (fields.data, count + u32::from(fields.status)),
            Fields::Flat(fields) => (fields.destination, count),
            Fields::Image(fields) => (fields.data, fields.data_count.into()),
            _ => (0, 0),
        };
        first.into()..u32::from(first) + count
    }

    /// Whether M0 decides which vector register it writes.
    pub(crate) fn writes_relative_vector(&self) -> bool {
        match self.opcode.meaning {
            Meaning::MoveRelative(relative) => {
                relative != Relative::Source && !self.family.is_scalar_alu()
            }
            meaning => meaning == Meaning::SwapRelative,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Fields {
    Alu(Alu),
    ScalarMemory(ScalarMemory),
    DataShare(DataShare),
    Buffer(Buffer),
    Flat(Flat),
    Image(Image),
    Export(Export),
}

/// A scalar or vector ALU instruction. Implicit operands are spelled out, and absent ones are null.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Alu {
    pub(crate) destination: Operand,
    pub(crate) carry_out: Operand,
    /// In the order of the opcode's signature.
    pub(crate) sources: [Operand; 3],
    /// A bit for each source. For packed sources, of the low half.
    pub(crate) negate: u8,
    /// A bit for each source. For packed sources, negates the high half.
    pub(crate) absolute: u8,
    /// A bit for each source, then one for the destination: use the high half.
    pub(crate) high_halves: u8,
    pub(crate) clamp: bool,
    /// 0 for none, then times 2, times 4 and halved.
    pub(crate) output_scale: u8,
    /// An opcode of another family in the VOP3 encoding.
    pub(crate) promoted: bool,
    pub(crate) extension: Extension,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extension {
    None,
    /// VOP3P, with a bit for each source: the high result reads its high half.
    Packed(u8),
    SubWord(SubWord),
    Rows(Rows),
    /// DPP8: three bits for each lane in a group of eight.
    Octets {
        selectors: u32,
        fetch_inactive: bool,
    },
    Attribute {
        index: u8,
        channel: u8,
        high: bool,
    },
}

/// SDWA.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SubWord {
    pub(crate) sources: [Selection; 2],
    /// A bit for each source.
    pub(crate) sign_extend: u8,
    pub(crate) destination: Selection,
    pub(crate) unused: UnusedBits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Selection {
    Byte(u8),
    Half(u8),
    Word,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UnusedBits {
    Zero,
    SignExtend,
    Preserve,
}

/// DPP16.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rows {
    pub(crate) pattern: RowPattern,
    pub(crate) row_mask: u8,
    pub(crate) bank_mask: u8,
    /// A lane whose source is missing reads zero, instead of being switched off.
    pub(crate) zero_missing: bool,
    pub(crate) fetch_inactive: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RowPattern {
    Quad(u8),
    ShiftLeft(u8),
    ShiftRight(u8),
    RotateRight(u8),
    Mirror,
    HalfMirror,
    Share(u8),
    Xor(u8),
}

/// The cache policy bits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cache {
    /// `glc`. On an atomic operation it asks for the old value.
    pub(crate) coherent: bool,
    /// `slc`.
    pub(crate) streaming: bool,
    /// `dlc`.
    pub(crate) device_coherent: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ScalarMemory {
    pub(crate) data: u8,
    pub(crate) base: u8,
    pub(crate) register_offset: u8,
    pub(crate) offset: i32,
    pub(crate) cache: Cache,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct DataShare {
    pub(crate) destination: u8,
    /// In the order of the opcode's signature.
    pub(crate) sources: [u8; 3],
    /// A paired access has an offset in each byte.
    pub(crate) offset: u16,
    pub(crate) global: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Buffer {
    pub(crate) data: u8,
    /// The index, the offset, or both in that order.
    pub(crate) address: u8,
    pub(crate) has_index: bool,
    pub(crate) has_offset: bool,
    pub(crate) descriptor: u8,
    pub(crate) scalar_offset: Operand,
    pub(crate) offset: u16,
    /// MTBUF's format, which replaces the descriptor's.
    pub(crate) format: Option<u8>,
    pub(crate) to_lds: bool,
    /// `tfe`: a register after the data says whether the page was resident.
    pub(crate) status: bool,
    pub(crate) cache: Cache,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Flat {
    pub(crate) destination: u8,
    pub(crate) data: u8,
    pub(crate) address: Option<u8>,
    pub(crate) scalar_address: Option<u8>,
    pub(crate) offset: i16,
    pub(crate) to_lds: bool,
    pub(crate) cache: Cache,
}

pub(crate) const MAX_IMAGE_ADDRESSES: usize = 13;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Image {
    pub(crate) data: u8,
    pub(crate) data_count: u8,
    /// The register of each address word, whether they were scattered or not.
    pub(crate) addresses: [u8; MAX_IMAGE_ADDRESSES],
    pub(crate) address_count: u8,
    /// NSA.
    pub(crate) scattered: bool,
    pub(crate) descriptor: u8,
    pub(crate) sampler: Option<u8>,
    pub(crate) channels: u8,
    /// An index in [`SHAPES`].
    pub(crate) shape: u8,
    pub(crate) unnormalized: bool,
    /// `r128`.
    pub(crate) short_descriptor: bool,
    pub(crate) half_addresses: bool,
    pub(crate) half_data: bool,
    /// `tfe`.
    pub(crate) status: bool,
    /// `lwe`.
    pub(crate) level_warning: bool,
    pub(crate) cache: Cache,
}

pub(crate) struct Shape {
    pub(crate) name: &'static str,
    /// With the layer, face and sample.
    pub(crate) coordinates: u8,
    /// In each of the two screen directions.
    pub(crate) gradients: u8,
}

pub(crate) const SHAPES: [Shape; 8] = [
    Shape { name: "1D", coordinates: 1, gradients: 1 },
    Shape { name: "2D", coordinates: 2, gradients: 2 },
    Shape { name: "3D", coordinates: 3, gradients: 3 },
    Shape { name: "CUBE", coordinates: 3, gradients: 2 },
    Shape { name: "1D_ARRAY", coordinates: 2, gradients: 1 },
    Shape { name: "2D_ARRAY", coordinates: 3, gradients: 2 },
    Shape { name: "2D_MSAA", coordinates: 3, gradients: 2 },
    Shape { name: "2D_MSAA_ARRAY", coordinates: 4, gradients: 2 },
];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Export {
    pub(crate) target: u8,
    pub(crate) channels: u8,
    pub(crate) sources: [u8; 4],
    /// Two channels in each of the first two sources.
    pub(crate) compressed: bool,
    pub(crate) done: bool,
    /// `vm`: EXEC says which pixels survive.
    pub(crate) valid_mask: bool,
}
