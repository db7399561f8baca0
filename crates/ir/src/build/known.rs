//! What is known of an integer without running anything, by looking a few definitions back.

use super::Builder;
use crate::{Instruction, Op, OpSet, Type, Value};

/// How many definitions a query looks through. It bounds both time and recursion.
const DEPTH: u32 = 5;

/// Bounds on an unsigned integer.
#[derive(Clone, Copy)]
struct Known {
    /// The bits that may be one.
    ones: u64,
    largest: u64,
}

/// All ones, up to the highest one of `bits`.
fn smeared(bits: u64) -> u64 {
    u64::MAX.checked_shr(bits.leading_zeros()).unwrap_or(0)
}

impl Known {
    fn from_ones(ones: u64) -> Self {
        Self { ones, largest: ones }
    }

    /// At most `largest` if that fits the type, with `zeros` low bits clear.
    fn bounded(ty: Type, largest: Option<u64>, zeros: u32) -> Self {
        let largest = largest.filter(|&largest| largest <= ty.mask()).unwrap_or(ty.mask());
        let ones = smeared(largest) & u64::MAX.checked_shl(zeros).unwrap_or(0);
        Self { ones, largest: largest.min(ones) }
    }

    fn zeros(self) -> u32 {
        self.ones.trailing_zeros()
    }

    fn either(self, other: Self) -> Self {
        Self { ones: self.ones | other.ones, largest: self.largest.max(other.largest) }
    }
}

impl Builder {
    /// The bits of `value` that may be one.
    pub fn possible_ones(&self, value: Value) -> u64 {
        self.known(value, DEPTH).ones
    }

    /// An upper bound on `value`, read as unsigned.
    pub fn upper_bound(&self, value: Value) -> u64 {
        self.known(value, DEPTH).largest
    }

    #[inline(always)]
    fn known(&self, value: Value, depth: u32) -> Known {
        const TELLING: OpSet = OpSet::INTEGER.union(OpSet::of(&[Op::Extract]));
        match self.function.definition(value) {
            None => Known::from_ones(self.as_constant(value).unwrap_or(u64::MAX)),
            Some(it) if depth > 0 && TELLING.contains(it.op) => self.refined(it, depth - 1),
            Some(instruction) => Known::from_ones(instruction.ty.mask()),
        }
    }

    #[inline(never)]
    fn refined(&self, instruction: &Instruction, depth: u32) -> Known {
        self.known_result(instruction, depth).unwrap_or(Known::from_ones(instruction.ty.mask()))
    }

    #[inline]
    fn known_result(&self, instruction: &Instruction, depth: u32) -> Option<Known> {
        let ty = instruction.ty;
        let operand = |position: usize| self.known(instruction.slots[position], depth);
        let constant = |position: usize| self.as_constant(instruction.slots[position]);
        let amount = || constant(1).map(|amount| amount as u32 & (ty.bits() - 1));
        Some(match instruction.op {
            Op::And => {
                let (left, right) = (operand(0), operand(1));
                let ones = left.ones & right.ones;
                Known { ones, largest: ones.min(left.largest).min(right.largest) }
            }
            Op::Or | Op::Xor => Known::from_ones(operand(0).ones | operand(1).ones),
            Op::Add => {
                let (left, right) = (operand(0), operand(1));
                Known::bounded(
                    ty,
                    left.largest.checked_add(right.largest),
                    left.zeros().min(right.zeros()),
                )
            }
            Op::Sub => Known::bounded(ty, None, operand(0).zeros().min(operand(1).zeros())),
            Op::Mul => {
                let (left, right) = (operand(0), operand(1));
                Known::bounded(
                    ty,
                    left.largest.checked_mul(right.largest),
                    left.zeros() + right.zeros(),
                )
            }
            Op::Shl => {
                let (amount, shifted) = (amount()?, operand(0));
                let ones = (shifted.ones << amount) & ty.mask();
                Known {
                    ones,
                    largest: shifted.largest.checked_mul(1 << amount).unwrap_or(ones).min(ones),
                }
            }
            Op::UShr => match (amount(), operand(0)) {
                (Some(amount), known) => {
                    Known { ones: known.ones >> amount, largest: known.largest >> amount }
                }
                (None, known) => Known::bounded(ty, Some(known.largest), 0),
            },
            Op::UDiv => Known::bounded(ty, operand(0).largest.checked_div(constant(1)?), 0),
            Op::URem => Known::bounded(ty, constant(1)?.checked_sub(1), 0),
            Op::UMin => {
                let (left, right) = (operand(0), operand(1));
                Known::bounded(
                    ty,
                    Some(left.largest.min(right.largest)),
                    left.zeros().min(right.zeros()),
                )
            }
            Op::UMax => operand(0).either(operand(1)),
            Op::Select => operand(1).either(operand(2)),
            Op::UField => {
                let shifted =
                    constant(1).map_or(u64::MAX, |offset| operand(0).ones >> (offset & 31));
                Known::from_ones(shifted & ((1 << (constant(2)? & 31)) - 1))
            }
            Op::ZeroExtend => operand(0),
            Op::Truncate => {
                let wide = operand(0);
                Known {
                    ones: wide.ones & ty.mask(),
                    largest: wide.largest.min(wide.ones & ty.mask()),
                }
            }
            Op::High => Known::from_ones(operand(0).ones >> 32),
            Op::Pack => Known::from_ones(operand(0).ones | operand(1).ones << 32),
            Op::PopCount => Known::bounded(ty, Some(64), 0),
            Op::Extract => {
                let input = self
                    .function
                    .definition(instruction.slots[0])
                    .filter(|tuple| tuple.op == Op::Input)?;
                let count =
                    self.interface.bound_of_input(input.varying(), instruction.immediate)?;
                Known::bounded(ty, u64::from(count).checked_sub(1), 0)
            }
            _ => return None,
        })
    }
}
