//! Values and their types. A type is only a width: the operation gives the bits their meaning.

use std::fmt;

/// The width of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(u8)]
pub enum Type {
    /// The instruction has no result.
    Void,
    B1,
    B8,
    B16,
    B32,
    B64,
}

impl Type {
    /// The type of this many bits, if there is one.
    pub fn from_bits(bits: u32) -> Option<Self> {
        [Self::B1, Self::B8, Self::B16, Self::B32, Self::B64]
            .into_iter()
            .find(|ty| ty.bits() == bits)
    }

    #[inline]
    pub const fn bits(self) -> u32 {
        [0, 1, 8, 16, 32, 64][self as usize]
    }

    #[inline]
    pub const fn bytes(self) -> u32 {
        self.bits() / 8
    }

    /// All ones, at this width.
    #[inline]
    pub const fn mask(self) -> u64 {
        [0, 1, 0xff, 0xffff, 0xffff_ffff, u64::MAX][self as usize]
    }

    #[inline]
    pub const fn sign_bit(self) -> u64 {
        self.mask() ^ (self.mask() >> 1)
    }

    /// Reads `bits` as a two's complement number of this width.
    #[inline]
    pub const fn signed(self, bits: u64) -> i64 {
        (bits ^ self.sign_bit()).wrapping_sub(self.sign_bit()) as i64
    }
}

/// The result of an instruction, a constant, or [`Value::NONE`]. It belongs to one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub(crate) u32);

impl Value {
    /// An operand that is left out. In a phi: an edge on which the value is never looked at.
    pub const NONE: Self = Self(u32::MAX);

    /// Results are below this. Constants count down from the top, which a `ValueMap` relies on.
    const CONSTANT: u32 = 1 << 31;
    const FIRST_CONSTANT: u32 = Self::NONE.0 - 1;

    /// The result of the instruction at `index`.
    #[inline]
    pub const fn result_of(index: usize) -> Self {
        Self(index as u32)
    }

    #[inline]
    pub(crate) const fn pooled(index: usize) -> Self {
        Self(Self::FIRST_CONSTANT - index as u32)
    }

    /// The index of the instruction that gives this value.
    #[inline]
    pub const fn instruction(self) -> Option<usize> {
        if self.0 < Self::CONSTANT { Some(self.0 as usize) } else { None }
    }

    /// The index of this value in its function's constants.
    #[inline]
    pub const fn constant_index(self) -> Option<usize> {
        if self.0 >= Self::CONSTANT && self.is_some() {
            Some((Self::FIRST_CONSTANT - self.0) as usize)
        } else {
            None
        }
    }

    /// The later of two results. A result wins over anything else.
    #[inline]
    pub(crate) fn later(self, other: Self) -> Self {
        Self(self.0.cast_signed().max(other.0.cast_signed()).cast_unsigned())
    }

    #[inline]
    pub const fn is_none(self) -> bool {
        self.0 == Self::NONE.0
    }

    #[inline]
    pub const fn is_some(self) -> bool {
        !self.is_none()
    }

    /// The value, unless it is [`Value::NONE`].
    #[inline]
    pub const fn present(self) -> Option<Self> {
        if self.is_some() { Some(self) } else { None }
    }
}

impl Default for Value {
    fn default() -> Self {
        Self::NONE
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.instruction(), self.constant_index()) {
            (Some(index), _) => write!(formatter, "%{index}"),
            (_, Some(index)) => write!(formatter, "#{index}"),
            _ => formatter.write_str("_"),
        }
    }
}
