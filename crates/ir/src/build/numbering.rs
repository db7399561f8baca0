//! Value numbering: an open-addressed table of the instructions that may be merged.
//!
//! Nothing is ever removed. An entry whose scope has closed is simply replaced when it is found again.

use super::Builder;
use crate::{Function, Instruction, Value};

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
    /// The next function is often much like the last, so the table starts at the size that one needed.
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

/// Everything but the operands themselves that tells two instructions apart.
#[inline]
fn head(instruction: &Instruction) -> u64 {
    let Instruction { op, ty, flags, count, immediate, .. } = *instruction;
    let kind = u32::from_le_bytes([op as u8, ty as u8, flags.0, count]);
    u64::from(kind) << 32 | u64::from(immediate)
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
    /// An instruction in scope that equals one with inline operands, or else a new one.
    #[inline(always)]
    pub(super) fn merge(&mut self, instruction: Instruction) -> Value {
        let (wanted, slots) = (head(&instruction), instruction.slots);
        self.find_or_add(
            hash(wanted, &slots),
            |_, known| head(known) == wanted && known.slots == slots,
            |builder| builder.append(instruction),
        )
    }

    /// As [`Self::merge`], for more operands than an instruction holds.
    pub(super) fn merge_pooled(&mut self, instruction: Instruction, operands: &[Value]) -> Value {
        let wanted = head(&Instruction { count: Instruction::POOLED, ..instruction });
        self.find_or_add(
            hash(wanted, operands),
            |function, known| head(known) == wanted && function.operands(known) == operands,
            |builder| builder.append_with(instruction, operands),
        )
    }

    #[inline(always)]
    fn find_or_add(
        &mut self,
        hash: u32,
        is_equal: impl Fn(&Function, &Instruction) -> bool,
        add: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let mask = self.numbering.slots.len() - 1;
        let mut position = hash as usize & mask;
        loop {
            let slot = self.numbering.slots[position];
            let Some(known) = self.function.definition(slot.value) else {
                self.numbering.used += 1;
                break;
            };
            if slot.hash == hash && is_equal(&self.function, known) {
                if self.is_in_scope(slot.value) {
                    return slot.value;
                }
                break;
            }
            position = (position + 1) & mask;
        }
        let value = add(self);
        self.numbering.slots[position] = Slot { hash, value };
        if self.numbering.used * 2 > mask {
            self.numbering.grow();
        }
        value
    }
}
