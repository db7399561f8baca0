//! Integer arithmetic.

use shadelift_ir::{Builder, Op, Type as Width, Value};

use super::bits::funnel;
use super::{Calculator, Sources, field, insert};
use crate::opcodes::{Differences, Operation, Type};

/// The sum and its carry. `carry` is 1 bit wide, or absent.
pub(crate) fn add_with_carry(
    builder: &mut Builder,
    [left, right, carry]: Sources,
) -> (Value, Value) {
    let sum = builder.add(left, right);
    let wrapped = builder.binary(Op::ULess, sum, left);
    let Some(carry) = carry.present() else { return (sum, wrapped) };
    let carry = builder.resize(builder.type_of(sum), carry);
    let total = builder.add(sum, carry);
    let wrapped_again = builder.binary(Op::ULess, total, sum);
    (total, builder.or(wrapped, wrapped_again))
}

/// The difference and its borrow. `borrow` is 1 bit wide, or absent.
pub(crate) fn subtract_with_borrow(
    builder: &mut Builder,
    [left, right, borrow]: Sources,
) -> (Value, Value) {
    let difference = builder.sub(left, right);
    let wrapped = builder.binary(Op::ULess, left, right);
    let Some(borrow) = borrow.present() else { return (difference, wrapped) };
    let borrow = builder.resize(builder.type_of(difference), borrow);
    let wrapped_again = builder.binary(Op::ULess, difference, borrow);
    (builder.sub(difference, borrow), builder.or(wrapped, wrapped_again))
}

/// Whether `result`, the signed sum or difference of the other two, overflowed.
pub(super) fn overflows(
    builder: &mut Builder,
    adds: bool,
    [left, right, result]: Sources,
) -> Value {
    let sign_changed = builder.xor(left, result);
    let could_overflow = builder.xor(right, if adds { result } else { left });
    let both = builder.and(sign_changed, could_overflow);
    builder.binary_with(Op::SLess, both, 0)
}

impl Calculator<'_> {
    pub(super) fn arithmetic(&mut self, operation: Operation, sources: Sources) -> Option<Value> {
        let [first, second, third] = sources;
        let (min, max) = (self.by_sign(Op::SMin, Op::UMin), self.by_sign(Op::SMax, Op::UMax));
        let high_product = self.by_sign(Op::SMulHigh, Op::UMulHigh);
        Some(match operation {
            Operation::Add => self.add_or_subtract(true, first, second),
            Operation::Subtract => self.add_or_subtract(false, first, second),
            Operation::Multiply if self.source.bits() == 32 => self.builder.mul(first, second),
            Operation::Multiply | Operation::MultiplyAdd => {
                self.sum_of_products(&[[first, second]], third)
            }
            Operation::MultiplyHigh => self.builder.binary(high_product, first, second),
            Operation::Multiply24 => {
                let factors = self.fields([first, second], 0, 24);
                self.sum_of_products(&[factors], third)
            }
            Operation::MultiplyHigh24 => {
                let [left, right] = self.fields([first, second], 0, 24);
                self.builder.binary(high_product, left, right)
            }
            Operation::Dot(bits) => {
                let bits = u32::from(bits);
                let mut pairs = [[Value::NONE; 2]; 8];
                let pairs = &mut pairs[..32 / bits as usize];
                for (pair, start) in pairs.iter_mut().zip((0..).map(|index| index * bits)) {
                    *pair = self.fields([first, second], start, bits);
                }
                self.sum_of_products(pairs, third)
            }
            Operation::Min => self.fold(min, sources),
            Operation::Max => self.fold(max, sources),
            Operation::Median => self.median(min, max, sources),
            Operation::ScaleAdd(amount) => {
                let scaled = self.builder.binary_with(Op::Shl, first, amount.into());
                self.builder.add(scaled, second)
            }
            Operation::Absolute | Operation::AbsoluteDifference => {
                let value =
                    second.present().map_or(first, |second| self.builder.sub(first, second));
                let opposite = self.builder.negate(value);
                self.builder.binary(Op::SMax, value, opposite)
            }
            Operation::AverageBytes => average_bytes(self.builder, sources),
            Operation::SumOfDifferences(kind) => {
                let sum = sum_of_differences(self.builder, kind, first, second);
                self.add_or_subtract(true, sum, third)
            }
            Operation::Saturate => self.saturate(first, self.result),
            Operation::SaturateToBytes => {
                let [low, high] = [0, 16].map(|start| {
                    let part = field(self.builder, first, start, 16, true);
                    let part = self.builder.binary_with(Op::SMax, part, 0);
                    self.builder.binary_with(Op::SMin, part, 0xff)
                });
                insert(self.builder, low, high, 8, 8)
            }
            _ => return None,
        })
    }

    /// Combines the sources that are present, from the left.
    pub(super) fn fold(&mut self, op: Op, [first, second, third]: Sources) -> Value {
        let value = self.builder.binary(op, first, second);
        third.present().map_or(value, |third| self.builder.binary(op, value, third))
    }

    /// The median, if two of the sources are constants other than NaN. NaN in the third gives the lower one.
    pub(super) fn clamped_to_constants(
        &mut self,
        min: Op,
        max: Op,
        sources: Sources,
    ) -> Option<Value> {
        let builder = &mut *self.builder;
        let position = sources.iter().position(|&source| builder.as_constant(source).is_none())?;
        let [first, second] = [1, 2].map(|step| sources[(position + step) % 3]);
        for bound in [first, second] {
            builder.as_constant(bound)?;
            if min.is_float() && builder.is_nan(bound) != builder.bool(false) {
                return None;
            }
        }
        let [lower, upper] = [min, max].map(|op| builder.binary(op, first, second));
        let raised = builder.binary(max, sources[position], lower);
        Some(builder.binary(min, raised, upper))
    }

    pub(super) fn median(&mut self, min: Op, max: Op, sources: Sources) -> Value {
        if let Some(clamped) = self.clamped_to_constants(min, max, sources) {
            return clamped;
        }
        let [first, second, third] = sources;
        let lower = self.builder.binary(min, first, second);
        let upper = self.builder.binary(max, first, second);
        let upper = self.builder.binary(min, upper, third);
        self.builder.binary(max, lower, upper)
    }

    fn fields(&mut self, words: [Value; 2], first: u32, count: u32) -> [Value; 2] {
        words.map(|word| field(self.builder, word, first, count, self.source.is_signed()))
    }

    fn add_or_subtract(&mut self, adds: bool, left: Value, right: Value) -> Value {
        let builder = &mut *self.builder;
        let value = if adds { builder.add(left, right) } else { builder.sub(left, right) };
        if !self.clamp {
            return value;
        }
        if self.source.is_signed() {
            let width = builder.type_of(value);
            let sign = builder.binary_with(Op::SShr, left, (width.bits() - 1).into());
            let limit = builder.binary_with(Op::Xor, sign, width.mask() >> 1);
            let overflowed = overflows(builder, adds, [left, right, value]);
            return builder.select(overflowed, limit, value);
        }
        let (smaller, larger, limit) =
            if adds { (value, left, u64::MAX) } else { (left, right, 0) };
        let wrapped = builder.binary(Op::ULess, smaller, larger);
        builder.replace_if(wrapped, limit, value)
    }

    fn sum_of_products(&mut self, pairs: &[[Value; 2]], addend: Value) -> Value {
        let width = match (self.clamp, self.result.width()) {
            (false, width) => width,
            (true, Width::B16) => Width::B32,
            (true, _) => Width::B64,
        };
        let mut sum = match addend.present() {
            Some(addend) => self.resize(width, addend),
            None => self.builder.constant(width, 0),
        };
        for pair in pairs {
            let [left, right] = pair.map(|factor| self.resize(width, factor));
            let product = self.builder.mul(left, right);
            sum = self.builder.add(sum, product);
        }
        if self.clamp { self.saturate(sum, self.result) } else { sum }
    }

    /// Narrows `value` to `kind`, which has the same signedness.
    fn saturate(&mut self, value: Value, kind: Type) -> Value {
        let width = kind.element().width();
        let limited = if kind.is_signed() {
            let below = self.builder.binary_with(Op::SMin, value, width.mask() >> 1);
            self.builder.binary_with(Op::SMax, below, !(width.mask() >> 1))
        } else {
            self.builder.binary_with(Op::UMin, value, width.mask())
        };
        self.builder.resize(width, limited)
    }

    /// A 32-bit product plus a 64-bit addend, and bit 64 of the exact result.
    pub(crate) fn wide_multiply_add(&mut self, [left, right, addend]: Sources) -> (Value, Value) {
        let high_product = self.by_sign(Op::SMulHigh, Op::UMulHigh);
        let builder = &mut *self.builder;
        let (low, high) = (builder.mul(left, right), builder.binary(high_product, left, right));
        let [addend_low, addend_high] = builder.unpack(addend);
        let (sum_low, carry) = add_with_carry(builder, [low, addend_low, Value::NONE]);
        let (sum_high, mut top_bit) = add_with_carry(builder, [high, addend_high, carry]);
        if self.source.is_signed() {
            let signs = builder.xor(high, addend_high);
            let signs = builder.binary_with(Op::SLess, signs, 0);
            top_bit = builder.xor(top_bit, signs);
        }
        if self.clamp {
            let product = builder.pack(low, high);
            return (self.add_or_subtract(true, product, addend), top_bit);
        }
        (builder.pack(sum_low, sum_high), top_bit)
    }

    /// One of the four sums of `v_qsad` and its kin: the window starts at byte `index`.
    pub(crate) fn sliding_difference(
        &mut self,
        kind: Differences,
        index: u32,
        sources: Sources,
    ) -> Value {
        let [bytes, reference, addend] = sources;
        let [low, high] = self.builder.unpack(bytes);
        let amount = self.builder.u32(8 * index);
        let window = funnel(self.builder, high, low, amount);
        let sum = sum_of_differences(self.builder, kind, window, reference);
        let sum = self.builder.resize(self.builder.type_of(addend), sum);
        self.add_or_subtract(true, sum, addend)
    }
}

fn average_bytes(builder: &mut Builder, [left, right, rounding]: Sources) -> Value {
    const LOW_BITS: u64 = 0x0101_0101;
    let (common, differing) = (builder.and(left, right), builder.xor(left, right));
    let even = builder.binary_with(Op::And, differing, !LOW_BITS);
    let halved = builder.binary_with(Op::UShr, even, 1);
    let rounded_down = builder.add(common, halved);
    let rounds_up = builder.and(differing, rounding);
    let rounds_up = builder.binary_with(Op::And, rounds_up, LOW_BITS);
    builder.add(rounded_down, rounds_up)
}

fn sum_of_differences(
    builder: &mut Builder,
    kind: Differences,
    left: Value,
    right: Value,
) -> Value {
    let bits = match kind {
        Differences::Word => 32,
        Differences::Halves => 16,
        _ => 8,
    };
    let mut sum = builder.u32(0);
    for first in (0..32).step_by(bits as usize) {
        let [left, right] = [left, right].map(|word| builder.bits(word, first, bits));
        let [larger, smaller] = [Op::UMax, Op::UMin].map(|op| builder.binary(op, left, right));
        let mut difference = builder.sub(larger, smaller);
        if kind == Differences::MaskedBytes {
            let counts = builder.is_not_zero(right);
            difference = builder.keep_if(counts, difference);
        }
        sum = builder.add(sum, difference);
    }
    builder.binary_with(Op::Shl, sum, if kind == Differences::BytesToHighHalf { 16 } else { 0 })
}
