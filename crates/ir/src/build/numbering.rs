//! Value numbering: equal instructions are merged.
//!
//! Equal instructions have the same latest operand. So each value heads a chain of the instructions whose
//! latest operand it is, and a search looks only there: most chains are empty, and all are in the cache.
//! Instructions that use no result share a few chains, by a hash.

use super::Builder;
use crate::{Function, Head, Instruction, Value};

/// A search gives up after this many instructions. That bounds its time, and at worst leaves a duplicate.
const LONGEST_SEARCH: usize = 16;
const LEAF_CHAINS: usize = 256;

/// What the builder knows of an instruction beside the instruction itself.
#[derive(Clone, Copy)]
pub(super) struct Links {
    pub scope: u32,
    /// The start of its own chain.
    newest_user: Value,
    /// The next in the chain that it is in.
    older: Value,
}

impl Links {
    #[inline]
    pub(super) fn new(scope: u32) -> Self {
        Self { scope, newest_user: Value::NONE, older: Value::NONE }
    }
}

/// The starts of the chains of instructions that use no result.
pub(super) struct Leaves([Value; LEAF_CHAINS]);

impl Default for Leaves {
    fn default() -> Self {
        Self([Value::NONE; LEAF_CHAINS])
    }
}

impl Leaves {
    #[inline]
    fn chain(&mut self, head: Head, operands: &[Value]) -> &mut Value {
        let sum = operands.iter().fold(head.bits(), |sum, it| sum.rotate_left(9) ^ u64::from(it.0));
        &mut self.0[super::scatter(sum, LEAF_CHAINS)]
    }
}

impl Builder {
    /// An instruction in scope that equals this one, or else a new one.
    #[inline(never)]
    pub(super) fn merge(&mut self, head: Head, first: Value, second: Value, third: Value) -> Value {
        let (has_room, next) =
            (self.has_room(), Value::result_of(self.function.instructions.len()));
        match self.links.get_mut(first.later(second).later(third).0 as usize) {
            Some(latest) if latest.newest_user.is_none() && has_room => {
                latest.newest_user = next;
                let instruction = head.with_slots([first, second, third]);
                self.function.instructions.push(Instruction { origin: self.origin, ..instruction });
                self.links.push(Links::new(self.control.scope()));
                next
            }
            _ => self.search(head, first, second, third),
        }
    }

    #[inline(never)]
    fn search(&mut self, head: Head, first: Value, second: Value, third: Value) -> Value {
        let slots = [first, second, third];
        self.find_or_add(
            (head, &slots),
            |_, known| {
                let [one, two, three] = known.slots;
                known.head().bits() == head.bits() && (one, two, three) == (first, second, third)
            },
            |_| head.with_slots(slots),
        )
    }

    /// As [`Self::merge`], for more operands than an instruction holds.
    pub(super) fn merge_pooled(&mut self, instruction: Instruction, operands: &[Value]) -> Value {
        let head = Head { count: Instruction::POOLED, ..instruction.head() };
        self.find_or_add(
            (head, operands),
            |function, known| {
                known.head().bits() == head.bits() && function.operands(known) == operands
            },
            |function| function.attach(instruction, operands),
        )
    }

    #[inline(always)]
    fn find_or_add(
        &mut self,
        (head, operands): (Head, &[Value]),
        is_equal: impl Fn(&Function, &Instruction) -> bool,
        make: impl FnOnce(&mut Function) -> Instruction,
    ) -> Value {
        let mut newest = *chain(&mut self.links, &mut self.leaves, head, operands);
        // Scopes close from the inside out, so what has left scope is at the start of its chain.
        while let Some(links) = self.links.get(newest.0 as usize)
            && !self.control.is_open(links.scope)
        {
            newest = links.older;
        }
        let mut candidate = newest;
        for _ in 0..LONGEST_SEARCH {
            let Some(known) = self.function.definition(candidate) else { break };
            if is_equal(&self.function, known) {
                *chain(&mut self.links, &mut self.leaves, head, operands) = newest;
                return candidate;
            }
            candidate = self.links[candidate.0 as usize].older;
        }
        *chain(&mut self.links, &mut self.leaves, head, operands) =
            Value::result_of(self.function.instructions.len());
        let instruction = Instruction { origin: self.origin, ..make(&mut self.function) };
        self.push(instruction, Links { older: newest, ..Links::new(self.control.scope()) })
    }

    /// Moves the newest instruction, which has no users, over the one at `index`.
    pub(crate) fn move_last_to(&mut self, index: usize) {
        let Some((last, links)) = self.function.instructions.pop().zip(self.links.pop()) else {
            return;
        };
        let operands = if last.is_pooled() { self.function.operands(&last) } else { &last.slots };
        let newest = chain(&mut self.links, &mut self.leaves, last.head(), operands);
        if *newest == Value::result_of(self.function.instructions.len()) {
            *newest = Value::result_of(index);
        }
        (self.function.instructions[index], self.links[index]) = (last, links);
    }
}

/// The start of the chain in which such an instruction would be.
#[inline(always)]
fn chain<'a>(
    links: &'a mut [Links],
    leaves: &'a mut Leaves,
    head: Head,
    operands: &[Value],
) -> &'a mut Value {
    let latest = operands.iter().fold(Value::NONE, |latest, &operand| latest.later(operand));
    match links.get_mut(latest.0 as usize) {
        Some(links) => &mut links.newest_user,
        None => leaves.chain(head, operands),
    }
}
