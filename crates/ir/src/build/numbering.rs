//! Value numbering: an open-addressed table of the instructions that may be merged.
//!
//! Nothing is ever removed. An entry whose scope has closed is simply replaced when it is found again.

use super::Builder;
use crate::{Instruction, Value};

const INITIAL_SLOTS: usize = 512;

#[derive(Clone, Copy, Default)]
struct Slot {
    hash: u32,
    value: Value,
}

#[derive(Default)]
pub(super) struct Table {
    slots: Vec<Slot>,
    spare: Vec<Slot>,
    used: usize,
}

impl Table {
    /// The next function is mostly a copy of the last, so the table starts at the size that one needed.
    pub(super) fn clear(&mut self) {
        let size = (self.used * 5 / 2).next_power_of_two().max(INITIAL_SLOTS);
        self.slots.clear();
        self.slots.resize(size, Slot::default());
        self.used = 0;
    }

    #[cold]
    fn grow(&mut self) {
        std::mem::swap(&mut self.slots, &mut self.spare);
        self.slots.clear();
        self.slots.resize(self.spare.len() * 4, Slot::default());
        let mask = self.slots.len() - 1;
        for slot in self.spare.iter().filter(|slot| slot.value.is_some()) {
            let mut position = slot.hash as usize & mask;
            while self.slots[position].value.is_some() {
                position = (position + 1) & mask;
            }
            self.slots[position] = *slot;
        }
    }
}

/// Everything but the operands that tells two instructions apart.
#[inline]
fn head(instruction: &Instruction) -> u64 {
    let kind =
        u32::from_le_bytes([instruction.op as u8, instruction.ty as u8, instruction.flags.0, 0]);
    u64::from(kind) << 32 | u64::from(instruction.immediate)
}

#[inline]
fn hash(head: u64, operands: &[Value]) -> u32 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let mix = |state: u64, operand: &Value| {
        (state.rotate_left(23) ^ u64::from(operand.0)).wrapping_mul(GOLDEN_RATIO)
    };
    (operands.iter().fold(head.wrapping_mul(GOLDEN_RATIO), mix) >> 32) as u32
}

impl Builder {
    /// An equal instruction that is in scope, or else a new one.
    #[inline]
    pub(super) fn merge(&mut self, instruction: Instruction, operands: &[Value]) -> Value {
        let wanted = head(&instruction);
        let hash = hash(wanted, operands);
        let mask = self.numbering.slots.len() - 1;
        let mut position = hash as usize & mask;
        loop {
            let slot = self.numbering.slots[position];
            let Some(known) = self.function.definition(slot.value) else {
                self.numbering.used += 1;
                break;
            };
            if slot.hash == hash
                && head(known) == wanted
                && self.function.operands(known) == operands
            {
                if self.is_in_scope(slot.value) {
                    return slot.value;
                }
                break;
            }
            position = (position + 1) & mask;
        }
        let value = self.append(instruction, operands);
        self.numbering.slots[position] = Slot { hash, value };
        if self.numbering.used * 2 > mask {
            self.numbering.grow();
        }
        value
    }
}
