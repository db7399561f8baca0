//! What occurs in a function, so that a pass with nothing to do is skipped.

use std::ops::RangeInclusive;

use super::{Class, Flags, Instruction, Op, Type};

/// One bit for each [`Type`].
type Types = u8;

const fn bit(ty: Type) -> Types {
    1 << ty as u8
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Census {
    /// The types that each operation gives.
    results: [Types; Op::ALL.len()],
    types: Types,
    float_types: Types,
    flags: Flags,
}

impl Default for Census {
    fn default() -> Self {
        Self { results: [0; Op::ALL.len()], types: 0, float_types: 0, flags: Flags::NONE }
    }
}

impl Census {
    #[inline]
    pub(super) fn record(&mut self, instruction: &Instruction) {
        self.results[instruction.op as usize] |= bit(instruction.ty);
        self.flags = self.flags | instruction.flags;
    }

    /// For a comparison or a conversion, whose operand has another type than its result.
    pub(super) fn record_mixed(&mut self, instruction: &Instruction, source: Type) {
        let definition = instruction.op.definition();
        if definition.operand_class == Class::Float {
            self.float_types |= bit(source);
        }
        if definition.result_class == Class::Float {
            self.float_types |= bit(instruction.ty);
        }
    }

    /// Follows the last instruction.
    pub(super) fn complete(&mut self, constants: &[(Type, u64)]) {
        self.types = constants.iter().fold(0, |types, &(ty, _)| types | bit(ty));
        self.types |= self.results_of(0..=Op::ALL.len() - 1);
        self.float_types |= self.results_of(Op::FAdd as usize..=Op::FCos as usize);
    }

    fn results_of(&self, ops: RangeInclusive<usize>) -> Types {
        self.results[ops].iter().fold(0, |all, types| all | types)
    }

    pub(super) fn include(&mut self, other: &Self) {
        self.results.iter_mut().zip(other.results).for_each(|(types, more)| *types |= more);
        self.types |= other.types;
        self.float_types |= other.float_types;
        self.flags = self.flags | other.flags;
    }

    #[inline]
    pub fn has(&self, op: Op) -> bool {
        self.results[op as usize] != 0
    }

    #[inline]
    pub fn has_any(&self, ops: &[Op]) -> bool {
        ops.iter().any(|&op| self.has(op))
    }

    /// Whether `op` gives a result of this type anywhere.
    #[inline]
    pub fn has_at(&self, op: Op, ty: Type) -> bool {
        self.results[op as usize] & bit(ty) != 0
    }

    /// Whether any result or constant has this type.
    pub fn has_type(&self, ty: Type) -> bool {
        self.types & bit(ty) != 0
    }

    /// Whether any arithmetic reads or gives a float of this width.
    pub fn has_float(&self, ty: Type) -> bool {
        self.float_types & bit(ty) != 0
    }

    pub fn has_flag(&self, flag: Flags) -> bool {
        self.flags.contains(flag)
    }
}
