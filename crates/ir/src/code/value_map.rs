//! A table with an entry for every value of a function: each result, each constant and `Value::NONE`.
//!
//! Its length is a power of two, and a value's number is taken modulo that. So results count up from the
//! start and constants down from the end, and a lookup needs neither a branch nor a bounds check.

use std::ops::{Index, IndexMut};

use super::{Function, Value};

#[derive(Default)]
pub struct ValueMap<T> {
    entries: Vec<T>,
}

impl<T: Copy> ValueMap<T> {
    /// Gives every value of `function` the entry `initial`.
    pub fn reset(&mut self, function: &Function, initial: T) {
        self.reserve(function, initial);
        let first_constant = self.entries.len() - function.constants.len() - 1;
        self.entries[..function.instructions.len()].fill(initial);
        self.entries[first_constant..].fill(initial);
    }

    /// Makes room for the values of `function`, whose entries are `filler` or left from an earlier use.
    pub fn reserve(&mut self, function: &Function, filler: T) {
        let count = function.instructions.len() + function.constants.len() + 1;
        if self.entries.len() < count {
            self.entries.resize(count.next_power_of_two(), filler);
        }
    }
}

/// The sign is extended, as the compiler drops the bounds check only for a mask of full width.
#[inline]
fn place(value: Value, length: usize) -> usize {
    value.0.cast_signed() as usize & length.wrapping_sub(1)
}

impl<T> Index<Value> for ValueMap<T> {
    type Output = T;

    #[inline]
    fn index(&self, value: Value) -> &T {
        &self.entries[place(value, self.entries.len())]
    }
}

impl<T> IndexMut<Value> for ValueMap<T> {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut T {
        let place = place(value, self.entries.len());
        &mut self.entries[place]
    }
}
