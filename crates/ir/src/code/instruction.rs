//! One instruction: 24 bytes, with up to three operands inline and longer lists in its function's pool.

use std::ops::BitOr;

use super::{Access, Op, Type, Value};
use crate::{ResourceId, VaryingId};

/// What an instruction allows or asks for beyond its operation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(pub(crate) u8);

impl Flags {
    pub const NONE: Self = Self(0);
    /// Floats: the host may fuse this operation with a neighbour, or reorder them.
    pub const CONTRACT: Self = Self(1);
    /// Floats: NaN and infinity matter to the program, so the host must not assume them away.
    pub const KEEP_NAN: Self = Self(1 << 1);
    /// Floats: 32-bit denormal operands and results count as zero of the same sign.
    pub const FLUSH: Self = Self(1 << 2);
    /// Floats: 16 bits of precision are enough.
    pub const RELAXED: Self = Self(1 << 3);
    /// Resources: the array index may differ between invocations.
    pub const NON_UNIFORM: Self = Self(1 << 4);
    /// The access is known to be in range, or the operands to suit the host: it needs no guard.
    pub const IN_BOUNDS: Self = Self(1 << 5);
    /// Memory: the access must happen, and see what other invocations wrote.
    pub const VOLATILE: Self = Self(1 << 6);
    /// Textures: the result has a fifth component, 1 if every texel read was mapped and otherwise 0.
    pub const RESIDENCY: Self = Self(1 << 7);

    /// The flags that are about floats.
    pub const FLOAT: Self = Self(0xf);

    /// Each flag with its spelling in the text form.
    pub const NAMES: [(Self, &str); 8] = [
        (Self::CONTRACT, "contract"),
        (Self::KEEP_NAN, "keep_nan"),
        (Self::FLUSH, "flush"),
        (Self::RELAXED, "relaxed"),
        (Self::NON_UNIFORM, "non_uniform"),
        (Self::IN_BOUNDS, "in_bounds"),
        (Self::VOLATILE, "volatile"),
        (Self::RESIDENCY, "residency"),
    ];

    #[inline]
    pub const fn bits(self) -> u64 {
        self.0 as u64
    }

    #[inline]
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    #[inline]
    #[must_use]
    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    #[inline]
    #[must_use]
    pub const fn only(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// These flags if `condition` holds, and otherwise none.
    #[inline]
    #[must_use]
    pub const fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }
}

impl BitOr for Flags {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// An operation with its type, flags and immediate. [`Function::operands`](super::Function::operands) gives the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Instruction {
    pub op: Op,
    /// The type of the result; for a tuple, that of its components.
    pub ty: Type,
    pub flags: Flags,
    /// How many of `slots` are operands, or [`Self::POOLED`].
    pub(crate) count: u8,
    /// A number whose meaning the operation's row states.
    pub immediate: u32,
    pub(crate) slots: [Value; 3],
    /// The byte offset in the input of the source instruction.
    pub origin: u32,
}

/// An instruction without its operands and origin. It is laid out as the start of one, and fits a register.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub(crate) struct Head {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub count: u8,
    pub immediate: u32,
}

impl Head {
    #[inline]
    pub fn bits(self) -> u64 {
        let kind = u32::from_le_bytes([self.op as u8, self.ty as u8, self.flags.0, self.count]);
        u64::from(kind) | u64::from(self.immediate) << 32
    }

    #[inline]
    pub fn with_slots(self, slots: [Value; 3]) -> Instruction {
        let Self { op, ty, flags, count, immediate } = self;
        Instruction { op, ty, flags, count, immediate, slots, origin: 0 }
    }
}

impl Instruction {
    /// The first two slots are the start and length of the operands in the pool.
    pub(crate) const POOLED: u8 = u8::MAX;

    /// An instruction to hand to [`Builder::emit`](crate::Builder::emit), which adds operands and origin.
    #[inline]
    pub const fn new(op: Op, ty: Type) -> Self {
        Self {
            op,
            ty,
            flags: Flags::NONE,
            count: 0,
            slots: [Value::NONE; 3],
            immediate: 0,
            origin: 0,
        }
    }

    #[inline]
    #[must_use]
    pub const fn with_immediate(mut self, immediate: u32) -> Self {
        self.immediate = immediate;
        self
    }

    #[inline]
    #[must_use]
    pub const fn with_flags(mut self, flags: Flags) -> Self {
        self.flags = flags;
        self
    }

    /// This instruction with `operands`, unless they are too many to be inline.
    #[inline]
    pub(crate) fn with_operands(self, operands: &[Value]) -> Option<Self> {
        let none = Value::NONE;
        let slots = match *operands {
            [] => [none; 3],
            [first] => [first, none, none],
            [first, second] => [first, second, none],
            [first, second, third] => [first, second, third],
            _ => return None,
        };
        Some(Self { count: operands.len() as u8, slots, ..self })
    }

    #[inline]
    pub(crate) fn head(&self) -> Head {
        let Self { op, ty, flags, count, immediate, .. } = *self;
        Head { op, ty, flags, count, immediate }
    }

    /// The operands, if there are just two.
    #[inline]
    pub fn two_operands(&self) -> Option<[Value; 2]> {
        (self.count == 2).then_some([self.slots[0], self.slots[1]])
    }

    /// The operands, and then [`Value::NONE`]. It must have three at most.
    #[inline]
    pub fn few_operands(&self) -> [Value; 3] {
        debug_assert!(!self.is_pooled());
        self.slots
    }

    #[inline]
    pub(crate) fn is_pooled(&self) -> bool {
        self.count == Self::POOLED
    }

    /// Fills the immediate of an operation on a resource: the resource, and 16 bits of detail.
    #[inline]
    #[must_use]
    pub const fn on(self, resource: ResourceId, detail: u16) -> Self {
        self.with_immediate(resource.0 as u32 | (detail as u32) << 16)
    }

    #[inline]
    pub const fn resource(&self) -> ResourceId {
        ResourceId(self.immediate as u16)
    }

    #[inline]
    pub const fn detail(&self) -> u16 {
        (self.immediate >> 16) as u16
    }

    /// The sampler of `sample`, `gather` and `query_lod`.
    #[inline]
    pub const fn sampler(&self) -> ResourceId {
        ResourceId(self.detail())
    }

    /// The shape of a `load`, `store`, `read_element` or `write_element`.
    #[inline]
    pub const fn access(&self) -> Access {
        Access::from_detail(self.detail())
    }

    #[inline]
    pub const fn varying(&self) -> VaryingId {
        VaryingId(self.immediate as u16)
    }

    /// The instruction that a marker of control flow points to.
    #[inline]
    pub const fn partner(&self) -> usize {
        self.immediate as usize
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_instruction_stays_small() {
        assert_eq!(size_of::<super::Instruction>(), 24);
    }
}
