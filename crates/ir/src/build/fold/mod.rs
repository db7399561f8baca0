//! Identities that the builder applies to each new instruction.
//!
//! Every rule is exact on all inputs, NaN and denormals included, and gives something smaller than it
//! took, so folding ends. Constants sit on the right of an operation that commutes.

mod choices;
mod fields;
mod widths;

use super::Builder;
use crate::{Flags, Head, Instruction, Op, OpSet, Signature, Type, Value, evaluate};

/// The operands of a binary operation in their normal order.
#[inline]
pub(super) fn in_order(op: Op, first: Value, second: Value) -> [Value; 2] {
    static COMMUTING: OpSet = OpSet::COMMUTATIVE.union(OpSet::of(&[Op::Equal, Op::NotEqual]));
    let swaps = COMMUTING.contains(op) & (first > second);
    std::hint::select_unpredictable(swaps, [second, first], [first, second])
}

impl Builder {
    /// A value that makes the instruction needless.
    #[inline]
    pub(super) fn fold_arithmetic(&mut self, head: Head, slots: [Value; 3]) -> Option<Value> {
        let (Head { op, ty, count, .. }, [first, second, third]) = (head, slots);
        if first.later(second).later(third).instruction().is_none()
            && let Some(value) = self.evaluated(head, &slots[..count.into()])
        {
            return Some(value);
        }
        match op {
            _ if count == 1 => self.fold_unary(op, ty, first),
            Op::Select => self.fold_select(first, second, third),
            Op::UField | Op::SField => self.fold_field(op, first, second, third),
            Op::FAdd => self.fold_negated_addend(head, first, second),
            _ => None,
        }
    }

    /// The result of arithmetic on constants.
    pub(super) fn evaluated(&mut self, head: Head, operands: &[Value]) -> Option<Value> {
        let Head { op, ty, flags, .. } = head;
        let mut bits = [0; 4];
        for (bits, &operand) in bits.iter_mut().zip(operands) {
            *bits = self.as_constant(operand)?;
        }
        // The C library's results differ between platforms, and equal input must give equal bytes.
        if op.is_transcendental() && op != Op::FRsqrt {
            return None;
        }
        let result = evaluate(op, self.type_of(operands[0]), ty, flags, bits)?;
        Some(self.constant(ty, result))
    }

    #[inline]
    pub(super) fn fold_special(&mut self, instruction: &Instruction) -> Option<Value> {
        let [first, second, _] = instruction.slots;
        match instruction.op {
            Op::Extract => self.function.bundled(instruction),
            Op::Shuffle | Op::ReadFirstLane => self.as_constant(first).map(|_| first),
            Op::Ballot => (self.truth_of(first) == Some(false)).then(|| self.u32(0)),
            Op::LaneBit => {
                let bits = self
                    .as_constant(first)
                    .filter(|&bits| bits == 0 || bits == Type::B32.mask())?;
                (second == first || second.is_none()).then(|| self.bool(bits != 0))
            }
            _ => None,
        }
    }

    /// `x + -y` is `x - y`.
    fn fold_negated_addend(&mut self, sum: Head, left: Value, right: Value) -> Option<Value> {
        let negated = |value| self.function.operands_of(value, Op::FNeg).map(|[inner, ..]| inner);
        let operands =
            negated(right).map(|it| [left, it]).or_else(|| Some([right, negated(left)?]))?;
        Some(self.emit(Instruction::new(Op::FSub, sum.ty).with_flags(sum.flags), &operands))
    }

    /// Adds an operation that is known not to fold.
    #[inline]
    fn unfolded<const N: usize>(&mut self, op: Op, ty: Type, operands: [Value; N]) -> Value {
        let head = Head { count: N as u8, ..Instruction::new(op, ty).head() };
        let operand = |position: usize| operands.get(position).copied().unwrap_or_default();
        self.merge(head, operand(0), operand(1), operand(2))
    }

    /// The operands of `value`, if it is `op` with a constant on the right.
    #[inline]
    fn with_constant(&self, value: Value, op: Op) -> Option<(Value, u64)> {
        let [left, right, _] = self.function.operands_of(value, op)?;
        Some((left, self.as_constant(right)?))
    }

    #[inline]
    pub(super) fn fold_binary(&mut self, op: Op, left: Value, right: Value) -> Option<Value> {
        let ty = self.type_of(left);
        if ty == Type::B1
            && let Some(value) = self.fold_logic(op, left, right)
        {
            return Some(value);
        }
        if op == Op::Pack {
            let [whole, ..] = self.function.operands_of(right, Op::High)?;
            return (self.function.operands_of(left, Op::Truncate)?[0] == whole).then_some(whole);
        }
        if let Some(bits) = self.as_constant(right) {
            return self.fold_with_constant(op, left, bits);
        }
        if left == right {
            return match op {
                Op::And | Op::Or | Op::UMin | Op::UMax | Op::SMin | Op::SMax => Some(left),
                Op::Sub | Op::Xor => Some(self.constant(ty, 0)),
                Op::Equal | Op::ULessEqual | Op::SLessEqual => Some(self.bool(true)),
                Op::NotEqual | Op::ULess | Op::SLess => Some(self.bool(false)),
                _ => None,
            };
        }
        match (op, self.as_constant(left)) {
            (Op::And | Op::Or | Op::Xor, _) => self.fold_masks(op, left, right),
            (Op::Shl | Op::UShr | Op::SShr, Some(0)) => Some(left),
            (Op::ULess, Some(bits)) => (self.upper_bound(right) <= bits).then(|| self.bool(false)),
            (Op::ULessEqual, Some(0)) => Some(self.bool(true)),
            (Op::ULessEqual, Some(bits)) => {
                (self.upper_bound(right) < bits).then(|| self.bool(false))
            }
            _ => None,
        }
    }

    fn fold_with_constant(&mut self, op: Op, left: Value, bits: u64) -> Option<Value> {
        let ty = self.type_of(left);
        if let Some((condition, if_true, if_false)) = self.choice(left) {
            let result = if op.signature() == Signature::Compare { Type::B1 } else { ty };
            let apply = |arm: u64| evaluate(op, ty, result, Flags::NONE, [arm, bits, 0, 0]);
            return Some(self.choose(result, condition, apply(if_true)?, apply(if_false)?));
        }
        let is_all_ones = bits == ty.mask();
        Some(match op {
            Op::Shl | Op::UShr | Op::SShr => return self.fold_shift(op, left, bits),
            Op::Add | Op::Sub | Op::Or | Op::Xor | Op::UMax if bits == 0 => left,
            Op::Mul | Op::And | Op::UMin | Op::UMulHigh | Op::SMulHigh if bits == 0 => {
                self.constant(ty, 0)
            }
            Op::Or if is_all_ones => self.constant(ty, bits),
            Op::And if is_all_ones => left,
            Op::Xor if is_all_ones => self.not(left),
            Op::Sub => self.binary_with(Op::Add, left, bits.wrapping_neg()),
            Op::Mul if bits.is_power_of_two() => {
                self.binary_with(Op::Shl, left, bits.ilog2().into())
            }
            Op::UDiv if bits.is_power_of_two() => {
                self.binary_with(Op::UShr, left, bits.ilog2().into())
            }
            Op::URem if bits.is_power_of_two() => self.binary_with(Op::And, left, bits - 1),
            Op::SDiv if bits == 1 => left,
            Op::And => match (self.source_of_bits(left, bits), self.possible_ones(left)) {
                (Some(source), _) => self.binary_with(Op::And, source, bits),
                (_, ones) if ones & !bits == 0 => left,
                (_, ones) if ones & bits == 0 => self.constant(ty, 0),
                _ => {
                    return self.reassociated(op, left, bits).or_else(|| self.as_field(left, bits));
                }
            },
            Op::UMin if self.upper_bound(left) <= bits => left,
            Op::Add => {
                return self
                    .reassociated(op, left, bits)
                    .or_else(|| self.raised_minuend(left, bits));
            }
            Op::Mul | Op::Or | Op::Xor | Op::UMin => {
                return self.reassociated(op, left, bits);
            }
            Op::ULess if bits == 0 => self.bool(false),
            Op::ULess if self.upper_bound(left) < bits => self.bool(true),
            Op::ULessEqual if self.upper_bound(left) <= bits => self.bool(true),
            Op::Equal | Op::NotEqual if bits != 0 => match self.possible_ones(left) {
                ones if bits & !ones != 0 => self.bool(op == Op::NotEqual),
                ones if ones.is_power_of_two() => self.binary_with(
                    if op == Op::Equal { Op::NotEqual } else { Op::Equal },
                    left,
                    0,
                ),
                _ => return None,
            },
            _ => return None,
        })
    }

    /// `(x op a) op b` is `x op (a op b)`.
    fn reassociated(&mut self, op: Op, left: Value, bits: u64) -> Option<Value> {
        let (inner, inner_bits) = self.with_constant(left, op)?;
        let ty = self.type_of(left);
        let combined = evaluate(op, ty, ty, Flags::NONE, [inner_bits, bits, 0, 0])?;
        Some(self.binary_with(op, inner, combined))
    }

    /// `(a - x) + b` is `(a + b) - x`.
    fn raised_minuend(&mut self, difference: Value, bits: u64) -> Option<Value> {
        let [minuend, subtrahend, _] = self.function.operands_of(difference, Op::Sub)?;
        let raised = self.as_constant(minuend)?.wrapping_add(bits);
        let raised = self.constant(self.type_of(difference), raised);
        Some(self.sub(raised, subtrahend))
    }
}
