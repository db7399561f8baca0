//! The state of one wave: its registers, its place in the code, and which of its lanes are running.

use crate::{Function, Value};

/// One bit for each lane.
pub(super) type Mask = u128;

/// The lanes of a mask, from the lowest.
pub(super) fn lanes(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

pub(super) fn first_lanes(count: usize) -> Mask {
    Mask::MAX >> (Mask::BITS as usize - count)
}

/// A function, with the first register of each instruction. No function calls itself, so each has its own.
#[derive(Clone, Copy)]
pub(super) struct Code<'a> {
    pub function: &'a Function,
    pub registers: &'a [usize],
}

/// A construct that a wave is inside.
pub(super) enum Frame<'a> {
    /// `waiting` are the lanes of the other arm, and `end` is the marker that ends this one.
    Arm {
        waiting: Mask,
        end: usize,
    },
    Loop {
        broken: Mask,
        continued: Mask,
        end: usize,
    },
    Call {
        caller: Code<'a>,
        position: usize,
        active: Mask,
    },
}

pub(super) struct Wave<'a> {
    pub width: usize,
    /// The number that its stage gives lane 0. The other lanes follow.
    pub first_invocation: usize,
    pub code: Code<'a>,
    /// The index of the current instruction.
    pub position: usize,
    pub frames: Vec<Frame<'a>>,
    pub active: Mask,
    /// The lanes that it started with.
    pub present: Mask,
    /// The lanes that run only for the sake of derivatives.
    pub helpers: Mask,
    /// The lanes that have no invocation, in a wave that has them all the same.
    pub idle: Mask,
    pub helpers_write: bool,
    /// What the IR leaves open reads as this.
    pub pattern: u64,
    /// Whether its latest atomic took the lanes from the last.
    pub is_reversed: bool,
    /// By register, then lane.
    pub registers: Vec<u64>,
    /// By lane, then resource.
    pub private: Vec<u8>,
}

impl Wave<'_> {
    /// An absent operand reads as the pattern.
    #[inline]
    pub fn read(&self, value: Value, lane: usize) -> u64 {
        match value.instruction() {
            Some(index) => self.registers[self.code.registers[index] * self.width + lane],
            None => self.code.function.constant(value).unwrap_or(self.pattern),
        }
    }

    /// A 32-bit operand that may be absent.
    #[inline]
    pub fn read_word(&self, value: Value, lane: usize) -> Option<u32> {
        value.present().map(|value| self.read(value, lane) as u32)
    }

    /// One component of the result of the instruction at `index`.
    #[inline]
    pub fn component(&mut self, index: usize, component: usize, lane: usize) -> &mut u64 {
        &mut self.registers[(self.code.registers[index] + component) * self.width + lane]
    }

    /// Sets one component of the current instruction's result.
    #[inline]
    pub fn write(&mut self, component: usize, lane: usize, bits: u64) {
        *self.component(self.position, component, lane) = bits;
    }

    pub fn write_words(&mut self, lane: usize, words: &[u32]) {
        for (component, &word) in words.iter().enumerate() {
            self.write(component, lane, word.into());
        }
    }

    /// Gives each active lane the current instruction's one result.
    #[inline]
    pub fn write_each(&mut self, mut result: impl FnMut(&Self, usize) -> u64) {
        for lane in lanes(self.active) {
            self.write(0, lane, result(self, lane));
        }
    }

    /// The active lanes in which `condition` holds.
    pub fn ballot(&self, condition: Value) -> Mask {
        lanes(self.active).map(|lane| Mask::from(self.read(condition, lane) & 1) << lane).sum()
    }

    /// What another lane has, if it takes part.
    pub fn read_other(&self, value: Value, lane: usize) -> u64 {
        if self.active >> lane & 1 == 1 {
            self.read(value, lane)
        } else {
            self.pattern & self.code.function.type_of(value).mask()
        }
    }

    /// Whether the lane's writes to memory are dropped.
    pub fn is_muted(&self, lane: usize) -> bool {
        self.is_helper(lane) && !self.helpers_write
    }

    pub fn is_helper(&self, lane: usize) -> bool {
        self.helpers >> lane & 1 == 1
    }
}
