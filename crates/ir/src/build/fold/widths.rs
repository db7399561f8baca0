//! Operations on one value, most of which change its width.

use crate::{Builder, Op, Type, Value};

/// How far a truncation is pushed into the arithmetic that feeds it.
const NARROWING_DEPTH: u32 = 4;

impl Builder {
    pub(super) fn fold_unary(&mut self, op: Op, ty: Type, operand: Value) -> Option<Value> {
        let source = self.type_of(operand);
        let definition = *self.function.definition(operand)?;
        let [inner, second, _] = definition.slots;
        Some(match (op, definition.op) {
            (Op::ZeroExtend | Op::SignExtend | Op::Truncate | Op::FConvert, _) if ty == source => {
                operand
            }
            (Op::ZeroExtend, _) if source == Type::B1 => self.choose(ty, operand, 1, 0),
            (Op::SignExtend, _) if source == Type::B1 => self.choose(ty, operand, u64::MAX, 0),
            (Op::Truncate, _) if ty == Type::B1 => {
                let bit = self.binary_with(Op::And, operand, 1);
                self.is_not_zero(bit)
            }
            (Op::Not, _) if ty == Type::B1 && self.truth_of(operand).is_some() => {
                self.bool(self.truth_of(operand) == Some(false))
            }
            (Op::Not, Op::Not) | (Op::FNeg, Op::FNeg) => inner,
            (Op::Not, Op::Select) => {
                let condition = self.mask_condition(operand)?;
                let opposite = self.not(condition);
                self.choose(ty, opposite, u64::MAX, 0)
            }
            // Lowering goes between narrow and 64-bit values through a word, which must stay.
            (Op::ZeroExtend | Op::SignExtend, Op::ZeroExtend) if source == Type::B32 => {
                return None;
            }
            (Op::Truncate, Op::Truncate) if source == Type::B32 => return None,
            (Op::FAbs, Op::FAbs | Op::FNeg) | (Op::ZeroExtend, Op::ZeroExtend) => {
                self.convert(op, ty, inner)
            }
            (Op::SignExtend, Op::ZeroExtend | Op::SignExtend) => {
                self.convert(definition.op, ty, inner)
            }
            (Op::ZeroExtend, Op::Truncate) if ty == Type::B32 || self.type_of(inner) == ty => {
                let resized = self.resize(ty, inner);
                self.binary_with(Op::And, resized, source.mask())
            }
            (Op::FConvert, Op::FToHalfTowardZero) if ty == Type::B32 => self.cut_to_half(inner),
            (Op::Truncate, _) => return self.narrowed(ty, operand, NARROWING_DEPTH),
            (Op::High, Op::Pack) => second,
            (Op::High, Op::ZeroExtend) => self.u32(0),
            _ => return None,
        })
    }

    /// The single that is equal to `single` rounded toward zero to a half. The exception to the rule: it is
    /// several instructions, where no host has the conversion and an emulation takes several times as many.
    fn cut_to_half(&mut self, single: Value) -> Value {
        const LARGEST_HALF: f32 = 65504.0;
        const DENORMALS_IN_ONE: f32 = (1 << 24) as f32;
        const SHARED_BITS: u64 = 0x7fff_e000;
        crate::term::with_code(self, |code| {
            let [single] = code.terms(&[single]);
            let magnitude = single & 0x7fff_ffff;
            let steps = magnitude
                .min(u64::from(LARGEST_HALF.to_bits()))
                .binary(Op::FMul, single.float(DENORMALS_IN_ONE.into()));
            let whole = steps
                .unary(Op::FTrunc)
                .binary(Op::FMul, single.float((1.0 / DENORMALS_IN_ONE).into()));
            let finite = (whole & SHARED_BITS) | (single & Type::B32.sign_bit());
            let special = single.binary(Op::FMul, single.float(1.0));
            finite.unless(magnitude.at_least(crate::float::infinity(Type::B32)), special).value
        })
    }

    /// The low bits of `wide`, if they can be had without computing the rest.
    fn narrowed(&mut self, ty: Type, wide: Value, depth: u32) -> Option<Value> {
        let definition = *self.function.definition(wide)?;
        let [left, right, _] = definition.slots;
        let narrow = |builder: &mut Self, value: Value| match builder.as_constant(value) {
            Some(bits) => builder.constant(ty, bits),
            None => builder
                .narrowed(ty, value, depth - 1)
                .unwrap_or_else(|| builder.unfolded(Op::Truncate, ty, [value])),
        };
        // Only 64-bit arithmetic is worth doing twice: it is mostly indices, whose upper half dies.
        let is_index = depth > 0 && ty == Type::B32;
        Some(match definition.op {
            Op::ZeroExtend | Op::Truncate | Op::Pack => self.resize(ty, left),
            Op::SignExtend => self.resize_signed(ty, left),
            Op::InsertField => {
                let source = self.source_of_bits(wide, ty.mask())?;
                self.resize(ty, source)
            }
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor if is_index => {
                let (left, right) = (narrow(self, left), narrow(self, right));
                self.binary(definition.op, left, right)
            }
            Op::Shl if is_index && self.as_constant(right)? < 32 => {
                let left = narrow(self, left);
                self.binary(Op::Shl, left, right)
            }
            Op::UShr | Op::SShr if is_index && self.as_constant(right)? == 32 => {
                self.unary(Op::High, left)
            }
            _ => return None,
        })
    }
}
