//! The instruction set, one row for each opcode.
//!
//! A row gives the number, the mnemonic, the operand types and the meaning. The decoder, the
//! disassembler, the lifter and the table in the documentation all read it. Rows are sorted by
//! number within their [`Family`].

mod document;
mod meaning;

use crate::Target;
pub use document::opcode_table;
pub(crate) use meaning::*;

/// Rows of the form `number mnemonic(sources) -> result for target => meaning;`.
macro_rules! opcodes {
    ($($number:literal $name:ident($($source:ident),*) $(-> $result:ident)? $(for $only:ident)?
        => $meaning:expr;)*) => {
        &[$(Opcode {
            number: $number,
            name: stringify!($name),
            sources: &[$($source),*],
            result: opcodes!(@optional $($result)?),
            only: opcodes!(@optional $($only)?),
            meaning: $meaning,
        }),*]
    };
    (@optional) => { None };
    (@optional $value:ident) => { Some($value) };
}

mod compare;
mod image;
mod memory;
mod scalar;
mod vector;

/// The words that rows are written in.
mod vocabulary {
    pub(super) use super::image_operands::*;
    pub(super) use super::{Access::*, Condition::*, Control::*, CubePart::*, Differences::*};
    pub(super) use super::{CacheLevel, Flag, Opcode, Texel, Update};
    pub(super) use super::{InterpolationStep::*, LaneOperation::*, Meaning::*, Operation::*};
    pub(super) use super::{Part::*, Refusal::*, Relative::*, SccRule::*, Type::*};
    pub(super) use crate::Target::*;
}

/// One opcode.
#[derive(Debug)]
pub(crate) struct Opcode {
    pub(crate) number: u16,
    pub(crate) name: &'static str,
    pub(crate) sources: &'static [Type],
    pub(crate) result: Option<Type>,
    pub(crate) only: Option<Target>,
    pub(crate) meaning: Meaning,
}

impl Opcode {
    /// The type in which a source is read, with the kinds that only say where it is resolved.
    pub(crate) fn source_type(&self, index: usize) -> Type {
        match self.sources[index] {
            Type::Tied | Type::Constant => self.result.unwrap_or(Type::U32),
            Type::Immediate => Type::U32,
            Type::SignedImmediate => Type::I32,
            other => other,
        }
    }
}

/// A set of opcodes that share a numbering, named after their shortest encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Sop1,
    Sop2,
    Sopk,
    Sopc,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    Vintrp,
    Ds,
    Mubuf,
    Mtbuf,
    Flat,
    Scratch,
    Global,
    Mimg,
    Exp,
}

/// Every family with its rows, in the order of [`Family`].
pub(crate) static FAMILIES: [(Family, &[Opcode]); 20] = [
    (Family::Sop1, scalar::SOP1),
    (Family::Sop2, scalar::SOP2),
    (Family::Sopk, scalar::SOPK),
    (Family::Sopc, scalar::SOPC),
    (Family::Sopp, scalar::SOPP),
    (Family::Smem, memory::SMEM),
    (Family::Vop1, vector::VOP1),
    (Family::Vop2, vector::VOP2),
    (Family::Vopc, compare::VOPC),
    (Family::Vop3, vector::VOP3),
    (Family::Vop3p, vector::VOP3P),
    (Family::Vintrp, vector::VINTRP),
    (Family::Ds, memory::DS),
    (Family::Mubuf, memory::MUBUF),
    (Family::Mtbuf, memory::MTBUF),
    (Family::Flat, memory::FLAT),
    (Family::Scratch, memory::SCRATCH),
    (Family::Global, memory::GLOBAL),
    (Family::Mimg, image::MIMG),
    (Family::Exp, image::EXP),
];

impl Family {
    pub(crate) fn find(self, number: u32, target: Target) -> Option<&'static Opcode> {
        let rows = FAMILIES[self as usize].1;
        let first = rows.partition_point(|row| u32::from(row.number) < number);
        rows[first..]
            .iter()
            .take_while(|row| u32::from(row.number) == number)
            .find(|row| row.only.is_none_or(|only| only == target))
    }

    pub(crate) fn is_scalar_alu(self) -> bool {
        matches!(self, Self::Sop1 | Self::Sop2 | Self::Sopk | Self::Sopc | Self::Sopp)
    }
}

/// How an operand's bits are read. Plain bits count as unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    U8,
    I8,
    U16,
    I16,
    F16,
    U32,
    I32,
    F32,
    U64,
    I64,
    F64,
    PackedU16,
    PackedI16,
    PackedF16,
    B96,
    B128,
    B256,
    B512,
    /// A bit for each lane: one scalar register in wave32, two in wave64.
    Mask,
    /// The destination's old value. It has no field and is not printed.
    Tied,
    /// The word after the instruction.
    Constant,
    /// A field of the instruction, zero-extended.
    Immediate,
    /// A field of the instruction, sign-extended.
    SignedImmediate,
}

impl Type {
    pub(crate) fn bits(self) -> u32 {
        match self {
            Self::U8 | Self::I8 => 8,
            Self::U16 | Self::I16 | Self::F16 => 16,
            Self::U64 | Self::I64 | Self::F64 => 64,
            Self::B96 => 96,
            Self::B128 => 128,
            Self::B256 => 256,
            Self::B512 => 512,
            _ => 32,
        }
    }

    pub(crate) fn registers(self) -> u32 {
        self.bits().div_ceil(32)
    }

    /// The type of one half of a packed type, and any other type itself.
    pub(crate) fn element(self) -> Self {
        match self {
            Self::PackedU16 => Self::U16,
            Self::PackedI16 => Self::I16,
            Self::PackedF16 => Self::F16,
            other => other,
        }
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self.element(), Self::F16 | Self::F32 | Self::F64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_found_by_its_number() {
        for (family, rows) in FAMILIES {
            for row in rows {
                let found = family.find(row.number.into(), row.only.unwrap_or_default());
                assert_eq!(found.map(|found| found.name), Some(row.name));
            }
        }
    }
}
