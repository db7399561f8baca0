//! Logic, shifts and bit fields.

use shadelift_ir::{Builder, Op, Type as Width, Value};

use super::{Calculator, Sources, bit_is_set, field, half, insert, join_halves};
use crate::opcodes::Operation;

/// The lowest bit of each group of four.
const QUAD_STARTS: u64 = 0x1111_1111_1111_1111;

impl Operation {
    /// Whether each word of the result depends only on the same word of the sources.
    pub(super) fn is_word_by_word(self) -> bool {
        matches!(self, Self::Move | Self::Not | Self::WholeQuads) || self.logic().is_some()
    }

    /// The operation, and whether the first source, the second and the result are inverted.
    fn logic(self) -> Option<(Op, [bool; 3])> {
        Some(match self {
            Self::And => (Op::And, [false; 3]),
            Self::Or => (Op::Or, [false; 3]),
            Self::Xor => (Op::Xor, [false; 3]),
            Self::NotAnd => (Op::And, [true, false, false]),
            Self::NotOr => (Op::Or, [true, false, false]),
            Self::AndNot => (Op::And, [false, true, false]),
            Self::OrNot => (Op::Or, [false, true, false]),
            Self::Nand => (Op::And, [false, false, true]),
            Self::Nor => (Op::Or, [false, false, true]),
            Self::Xnor => (Op::Xor, [false, false, true]),
            _ => return None,
        })
    }
}

impl Calculator<'_> {
    pub(super) fn bitwise(&mut self, operation: Operation, sources: Sources) -> Option<Value> {
        let [first, second, third] = sources;
        let shift_right = self.by_sign(Op::SShr, Op::UShr);
        let extract = self.by_sign(Op::SField, Op::UField);
        let builder = &mut *self.builder;
        Some(match operation {
            Operation::Not => builder.not(first),
            Operation::ShiftLeft | Operation::ShiftRight => {
                let amount = builder.resize(Width::B32, second);
                let op = if operation == Operation::ShiftLeft { Op::Shl } else { shift_right };
                builder.binary(op, first, amount)
            }
            Operation::Funnel(unit) => {
                let amount = builder.binary_with(Op::Mul, third, unit.into());
                funnel(builder, first, second, amount)
            }
            Operation::ReverseBits => builder.unary(Op::BitReverse, first),
            Operation::CountOnes => {
                let count = builder.unary(Op::PopCount, first);
                second.present().map_or(count, |addend| builder.add(count, addend))
            }
            Operation::LowestOne => builder.unary(Op::LowestBit, first),
            Operation::CountZeros | Operation::LowestZero => {
                let inverse = builder.not(first);
                let op =
                    if operation == Operation::CountZeros { Op::PopCount } else { Op::LowestBit };
                builder.unary(op, inverse)
            }
            Operation::LeadingBits => self.leading_bits(first),
            Operation::FieldMask => {
                let one = builder.constant(self.result.width(), 1);
                let power = builder.binary(Op::Shl, one, first);
                let ones = builder.sub(power, one);
                builder.binary(Op::Shl, ones, second)
            }
            Operation::ExtractField => builder.ternary(extract, first, second, third),
            Operation::ExtractPackedField => self.packed_field(first, second),
            Operation::SelectBits => {
                let differing = builder.xor(second, third);
                let changed = builder.and(first, differing);
                builder.xor(third, changed)
            }
            Operation::SetBit | Operation::ClearBit => {
                let one = builder.constant(self.result.width(), 1);
                let bit = builder.binary(Op::Shl, one, first);
                let logic =
                    if operation == Operation::SetBit { Operation::Or } else { Operation::AndNot };
                return self.bitwise(logic, [second, bit, Value::NONE]);
            }
            Operation::SignExtend(bits) => field(builder, first, 0, bits.into(), true),
            Operation::PackHalves(low, high) => {
                let (low, high) =
                    (half(builder, first, low == 1), half(builder, second, high == 1));
                join_halves(builder, low, high)
            }
            Operation::PermuteBytes => permute_bytes(builder, sources),
            Operation::WholeQuads => {
                let quads = any_in_quad(builder, first);
                builder.binary_with(Op::Mul, quads, 0xf)
            }
            Operation::QuadMask => quad_mask(builder, first),
            Operation::DoubleBits => {
                let [low, high] = [0, 16].map(|start| double_bits(builder, first, start));
                builder.pack(low, high)
            }
            _ => {
                let (op, inverted) = operation.logic()?;
                let invert = |builder: &mut Builder, value, position: usize| {
                    if inverted[position] { builder.not(value) } else { value }
                };
                let (left, right) = (invert(builder, first, 0), invert(builder, second, 1));
                let value = builder.binary(op, left, right);
                invert(builder, value, 2)
            }
        })
    }

    fn leading_bits(&mut self, mut value: Value) -> Value {
        let top = u64::from(self.source.bits() - 1);
        if self.source.is_signed() {
            let sign = self.builder.binary_with(Op::SShr, value, top);
            value = self.builder.xor(value, sign);
        }
        let highest = self.builder.unary(Op::HighestBit, value);
        let count = self.builder.binary_with(Op::Xor, highest, top);
        // Only zero gives a negative count.
        self.builder.binary_with(Op::SMax, count, u32::MAX.into())
    }

    fn packed_field(&mut self, value: Value, control: Value) -> Value {
        let (shift_right, extract) =
            (self.by_sign(Op::SShr, Op::UShr), self.by_sign(Op::SField, Op::UField));
        let builder = &mut *self.builder;
        let count = builder.bits(control, 16, 7);
        let rest = builder.binary(shift_right, value, control);
        let part = if self.source.bits() == 32 {
            let first = builder.bits(control, 0, 5);
            builder.ternary(extract, value, first, count)
        } else {
            let spare = builder.negate(count);
            let raised = builder.binary(Op::Shl, rest, spare);
            let lowered = builder.binary(shift_right, raised, spare);
            let has_bits = builder.is_not_zero(count);
            builder.keep_if(has_bits, lowered)
        };
        let is_partial = builder.binary_with(Op::ULess, count, self.source.bits().into());
        builder.select(is_partial, part, rest)
    }
}

/// The low word of `high:low`, shifted right by `amount` modulo 32.
pub(super) fn funnel(builder: &mut Builder, high: Value, low: Value, amount: Value) -> Value {
    let amount = builder.binary_with(Op::And, amount, 31);
    let low = builder.binary(Op::UShr, low, amount);
    // In two steps, since a shift by 32 would be one by 0.
    let high = builder.binary_with(Op::Shl, high, 1);
    let rest = builder.binary_with(Op::Xor, amount, 31);
    let high = builder.binary(Op::Shl, high, rest);
    builder.or(low, high)
}

fn permute_bytes(builder: &mut Builder, [high, low, selectors]: Sources) -> Value {
    const FIRST_SIGN: u64 = 8;
    const ZERO: u64 = 12;
    let mut result = builder.u32(0);
    for first in (0..32).step_by(8) {
        let selector = builder.bits(selectors, first, 8);
        let is_byte = builder.binary_with(Op::ULess, selector, FIRST_SIGN);
        // Selectors 8 to 11 spread the sign of bytes 1, 3, 5 and 7.
        let doubled = builder.binary_with(Op::Shl, selector, 1);
        let odd = builder.binary_with(Op::Or, doubled, 1);
        let index = builder.select(is_byte, selector, odd);
        let is_high = super::any_set(builder, index, 4);
        let word = builder.select(is_high, high, low);
        let amount = builder.binary_with(Op::Shl, index, 3);
        let byte = builder.binary(Op::UShr, word, amount);
        let seven = builder.u32(7);
        let sign = bit_is_set(builder, byte, seven);
        let is_sign = builder.binary_with(Op::ULess, selector, ZERO);
        let is_ones = builder.binary_with(Op::NotEqual, selector, ZERO);
        let is_filled = builder.select(is_sign, sign, is_ones);
        let filling = builder.resize_signed(Width::B32, is_filled);
        let chosen = builder.select(is_byte, byte, filling);
        result = insert(builder, result, chosen, first, 8);
    }
    result
}

/// `value | value >> amount`, or with the shift to the left, and then masked.
fn smear(builder: &mut Builder, value: Value, shift: Op, amount: u64, mask: u64) -> Value {
    let shifted = builder.binary_with(shift, value, amount);
    let both = builder.or(value, shifted);
    builder.binary_with(Op::And, both, mask)
}

/// Sets the lowest bit of each group of four that has any bit set, and clears the others.
fn any_in_quad(builder: &mut Builder, mask: Value) -> Value {
    let pairs = smear(builder, mask, Op::UShr, 1, u64::MAX);
    smear(builder, pairs, Op::UShr, 2, QUAD_STARTS)
}

fn quad_mask(builder: &mut Builder, mask: Value) -> Value {
    const STEPS: [(u64, u64); 4] = [
        (3, 0x0303_0303_0303_0303),
        (6, 0x000f_000f_000f_000f),
        (12, 0x0000_00ff_0000_00ff),
        (24, 0xffff),
    ];
    let quads = any_in_quad(builder, mask);
    STEPS.iter().fold(quads, |value, &(amount, mask)| smear(builder, value, Op::UShr, amount, mask))
}

/// Each of 16 bits from `start`, twice.
fn double_bits(builder: &mut Builder, word: Value, start: u32) -> Value {
    const STEPS: [(u64, u64); 5] =
        [(8, 0x00ff_00ff), (4, 0x0f0f_0f0f), (2, 0x3333_3333), (1, 0x5555_5555), (1, u64::MAX)];
    let bits = builder.bits(word, start, 16);
    STEPS.iter().fold(bits, |value, &(amount, mask)| smear(builder, value, Op::Shl, amount, mask))
}
