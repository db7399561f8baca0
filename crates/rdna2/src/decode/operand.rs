//! Operands: registers and constants.

use shadelift_ir::{Error, Result};

/// Numbers in the scalar register file.
pub(crate) mod register {
    pub(crate) const VCC: u8 = 106;
    pub(crate) const FIRST_TRAP_TEMPORARY: u8 = 108;
    pub(crate) const M0: u8 = 124;
    /// Reads as zero, and drops writes.
    pub(crate) const NULL: u8 = 125;
    pub(crate) const EXEC: u8 = 126;
}

/// Source codes that stand for more words, and not for an operand.
pub(super) mod escape {
    pub(crate) const DPP8: u32 = 233;
    pub(crate) const DPP8_FETCH_INACTIVE: u32 = 234;
    pub(crate) const SDWA: u32 = 249;
    pub(crate) const DPP16: u32 = 250;
    pub(crate) const LITERAL: u32 = 255;
}

pub(super) const FIRST_VECTOR_CODE: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operand {
    /// The first of the operand's scalar registers, the named ones in [`register`] included.
    Scalar(u8),
    Vector(u8),
    Integer(i8),
    /// An index in [`INLINE_FLOATS`].
    Float(u8),
    Literal(u32),
    Special(Special),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Special {
    SharedBase,
    SharedLimit,
    PrivateBase,
    PrivateLimit,
    ExitingWave,
    VccIsZero,
    ExecIsZero,
    Scc,
    LdsDirect,
}

/// A float constant that needs no literal.
pub(crate) struct InlineFloat {
    pub(crate) half: u16,
    pub(crate) single: f32,
    pub(crate) double: f64,
}

pub(crate) const INLINE_FLOATS: [InlineFloat; 9] = [
    InlineFloat { half: 0x3800, single: 0.5, double: 0.5 },
    InlineFloat { half: 0xb800, single: -0.5, double: -0.5 },
    InlineFloat { half: 0x3c00, single: 1.0, double: 1.0 },
    InlineFloat { half: 0xbc00, single: -1.0, double: -1.0 },
    InlineFloat { half: 0x4000, single: 2.0, double: 2.0 },
    InlineFloat { half: 0xc000, single: -2.0, double: -2.0 },
    InlineFloat { half: 0x4400, single: 4.0, double: 4.0 },
    InlineFloat { half: 0xc400, single: -4.0, double: -4.0 },
    // 1 / 2π. The hardware's double is truncated, not rounded.
    InlineFloat {
        half: 0x3118,
        single: f32::from_bits(0x3e22_f983),
        double: f64::from_bits(0x3fc4_5f30_6dc9_c882),
    },
];

impl Operand {
    pub(crate) const NULL: Self = Self::Scalar(register::NULL);
    pub(crate) const VCC: Self = Self::Scalar(register::VCC);

    /// The operand for a 9-bit source code that is not an escape.
    pub(super) fn from_code(code: u32) -> Result<Self> {
        Ok(match code {
            0..=127 => Self::Scalar(code as u8),
            128..=192 => Self::Integer((code - 128) as i8),
            193..=208 => Self::Integer(-((code - 192) as i8)),
            235 => Self::Special(Special::SharedBase),
            236 => Self::Special(Special::SharedLimit),
            237 => Self::Special(Special::PrivateBase),
            238 => Self::Special(Special::PrivateLimit),
            239 => Self::Special(Special::ExitingWave),
            240..=248 => Self::Float((code - 240) as u8),
            251 => Self::Special(Special::VccIsZero),
            252 => Self::Special(Special::ExecIsZero),
            253 => Self::Special(Special::Scc),
            254 => Self::Special(Special::LdsDirect),
            FIRST_VECTOR_CODE.. => Self::Vector(code as u8),
            _ => {
                return Err(Error::malformed(format!("source code {code} is not an operand here")));
            }
        })
    }
}
