//! A set of operations.

use super::Op;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OpSet([u64; 4]);

impl OpSet {
    pub const EMPTY: Self = Self([0; 4]);
    pub const ALL: Self = Self([u64::MAX; 4]);
    /// Arithmetic on bits and integers, `select` included.
    pub const INTEGER: Self = Self::between(Op::Add, Op::High);
    /// Arithmetic that reads or gives a float.
    pub const FLOAT: Self = Self::between(Op::FAdd, Op::FToHalfTowardZero);

    pub const fn of(ops: &[Op]) -> Self {
        let (mut set, mut position) = (Self::EMPTY, 0);
        while position < ops.len() {
            set.insert(ops[position]);
            position += 1;
        }
        set
    }

    /// The rows of the table from `first` to `last`, both included.
    pub const fn between(first: Op, last: Op) -> Self {
        let up_to_last = Op::ALL.split_at(last as usize + 1).0;
        Self::of(up_to_last.split_at(first as usize).1)
    }

    #[inline]
    pub const fn insert(&mut self, op: Op) {
        self.0[op as usize / 64] |= 1 << (op as usize % 64);
    }

    #[inline]
    pub const fn contains(&self, op: Op) -> bool {
        self.0[op as usize / 64] >> (op as usize % 64) & 1 == 1
    }

    #[must_use]
    pub const fn union(mut self, other: Self) -> Self {
        let mut word = 0;
        while word < self.0.len() {
            self.0[word] |= other.0[word];
            word += 1;
        }
        self
    }

    #[must_use]
    pub const fn without(mut self, other: Self) -> Self {
        let mut word = 0;
        while word < self.0.len() {
            self.0[word] &= !other.0[word];
            word += 1;
        }
        self
    }

    /// This set if `condition` holds, and otherwise the empty one.
    #[must_use]
    pub const fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::EMPTY }
    }
}
