//! Integers of twice a width, as two halves.

use shadelift_ir::{Op, Type};

use super::term::Term;

#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    pub low: Term<'a>,
    pub high: Term<'a>,
}

impl<'a> Pair<'a> {
    /// The words of a 64-bit value.
    pub fn of(whole: Term<'a>) -> Self {
        Self { low: whole.resize(Type::B32), high: whole.unary(Op::High) }
    }

    /// The 64-bit value of two words.
    pub fn whole(self) -> Term<'a> {
        self.low.operation(Op::Pack, Type::B64, &[self.high])
    }

    /// The full product of two halves.
    pub fn product(left: Term<'a>, right: Term<'a>) -> Self {
        Self { low: left * right, high: left.binary(Op::UMulHigh, right) }
    }

    pub fn zero_extended(low: Term<'a>) -> Self {
        Self { low, high: low.like(0) }
    }

    fn half_bits(self) -> u64 {
        self.low.ty().bits().into()
    }

    pub fn each(self, other: Self, op: Op) -> Self {
        Self { low: self.low.binary(op, other.low), high: self.high.binary(op, other.high) }
    }

    pub fn unless(self, condition: Term<'a>, replacement: Self) -> Self {
        Self {
            low: self.low.unless(condition, replacement.low),
            high: self.high.unless(condition, replacement.high),
        }
    }

    pub fn plus(self, other: Self) -> Self {
        let low = self.low + other.low;
        Self { low, high: self.high + other.high + low.below(self.low).resize(low.ty()) }
    }

    pub fn minus(self, other: Self) -> Self {
        let borrow = self.low.below(other.low).resize(self.low.ty());
        Self { low: self.low - other.low, high: self.high - other.high - borrow }
    }

    pub fn times(self, other: Self) -> Self {
        let product = Self::product(self.low, other.low);
        Self { high: product.high + self.low * other.high + self.high * other.low, ..product }
    }

    pub fn equals(self, other: Self) -> Term<'a> {
        self.low.equals(other.low) & self.high.equals(other.high)
    }

    /// Compares the upper halves with `high_op`, and if those are equal the lower ones with `low_op`.
    pub fn compare(self, other: Self, high_op: Op, low_op: Op) -> Term<'a> {
        let by_high = self.high.binary(high_op, other.high);
        by_high.unless(self.high.equals(other.high), self.low.binary(low_op, other.low))
    }

    /// `amount` is taken modulo the whole width, as in the next.
    pub fn shifted_left(self, amount: Term<'a>) -> Self {
        let low = self.low << amount;
        // Two steps, as a shift by the full width of a half would be one by nothing.
        let high = (self.high << amount) | (self.low >> 1 >> !amount);
        let crosses = (amount & self.half_bits()).differs(0);
        Self { low, high }.unless(crosses, Self { low: low.like(0), high: low })
    }

    /// `op` is `ushr` or `sshr`.
    pub fn shifted_right(self, op: Op, amount: Term<'a>) -> Self {
        let high = self.high.binary(op, amount);
        let low = (self.low >> amount) | (self.high << 1 << !amount);
        let fill =
            if op == Op::SShr { self.high.binary(op, self.half_bits() - 1) } else { high.like(0) };
        let crosses = (amount & self.half_bits()).differs(0);
        Self { low, high }.unless(crosses, Self { low: high, high: fill })
    }

    /// The index of the highest one; all ones for zero.
    pub fn highest_bit(self) -> Term<'a> {
        let in_high = self.high.unary(Op::HighestBit) + self.half_bits();
        in_high.unless(self.high.equals(0), self.low.unary(Op::HighestBit))
    }
}
