//! A table with an entry for every value of a function: each result, each constant and `Value::NONE`.

use std::ops::{Index, IndexMut};

use super::{Function, Value};

#[derive(Default)]
pub struct ValueMap<T> {
    entries: Vec<T>,
    first_result: u32,
}

impl<T: Copy> ValueMap<T> {
    /// Gives every value of `function` the entry `initial`.
    pub fn reset(&mut self, function: &Function, initial: T) {
        let first_result = function.constants.len() + 1;
        self.first_result = first_result as u32;
        self.entries.clear();
        self.entries.resize(first_result + function.instructions.len(), initial);
    }

    #[inline]
    pub fn set_each(&mut self, values: &[Value], entry: T) {
        let (entries, first_result) = (self.entries.as_mut_slice(), self.first_result);
        values
            .iter()
            .for_each(|value| entries[value.0.wrapping_add(first_result) as usize] = entry);
    }
}

impl<T> Index<Value> for ValueMap<T> {
    type Output = T;

    #[inline]
    fn index(&self, value: Value) -> &T {
        &self.entries[value.0.wrapping_add(self.first_result) as usize]
    }
}

impl<T> IndexMut<Value> for ValueMap<T> {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut T {
        &mut self.entries[value.0.wrapping_add(self.first_result) as usize]
    }
}
