//! The meaning of the integer operations that do not fit in a row of the table.

use super::op::Inputs;

impl Inputs {
    pub(super) fn signed(&self, position: usize) -> i64 {
        self.source.signed(self.bits[position])
    }

    pub(super) fn shift_amount(&self) -> u64 {
        self.bits[1] & u64::from(self.source.bits() - 1)
    }

    pub(super) fn unsigned_high_product(&self) -> u64 {
        ((u128::from(self.bits[0]) * u128::from(self.bits[1])) >> self.source.bits()) as u64
    }

    pub(super) fn signed_high_product(&self) -> u64 {
        ((i128::from(self.signed(0)) * i128::from(self.signed(1))) >> self.source.bits()) as u64
    }

    pub(super) fn signed_division(&self, divide: fn(i64, i64) -> i64) -> u64 {
        if self.bits[1] == 0 { u64::MAX } else { divide(self.signed(0), self.signed(1)) as u64 }
    }

    /// Shifts `value` down by the second operand and keeps as many bits as the third says.
    pub(super) fn field(&self, value: i64, is_signed: bool) -> u64 {
        let (offset, count) = (self.bits[1] & 31, self.bits[2] & 31);
        if count == 0 {
            return 0;
        }
        let at_top = (value >> offset) << (64 - count);
        if is_signed { (at_top >> (64 - count)) as u64 } else { at_top as u64 >> (64 - count) }
    }

    pub(super) fn insert_field(&self) -> u64 {
        let [base, inserted, offset, count] = self.bits;
        let mask = ((1 << (count & 31)) - 1) << (offset & 31);
        (base & !mask) | ((inserted << (offset & 31)) & mask)
    }
}
