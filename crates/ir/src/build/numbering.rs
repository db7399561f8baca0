//! Value numbering: equal instructions are merged.
//!
//! Equal instructions have the same latest operand. So each value heads a chain of the instructions whose
//! latest operand it is, and a search looks only there: most chains are empty, and all are in the cache.
//! Instructions that use no result share a few chains, by a hash. A chain that grows long moves to a map.
//!
//! Emitting an instruction again gives the same value: by that, RDNA2's analysis sees that nothing changed.

use rustc_hash::FxHashMap;

use super::Builder;
use crate::{Function, Head, Instruction, Value};

const LONGEST_CHAIN: usize = 12;
/// In place of the start of a chain that has moved to the map.
const IN_MAP: Value = Value::pooled(0);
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

pub(super) struct Table {
    /// The starts of the chains of instructions that use no result.
    leaves: [Value; LEAF_CHAINS],
    /// The members of long chains, by their hash. One that has left scope is replaced when it is found.
    map: FxHashMap<u64, Value>,
}

impl Default for Table {
    fn default() -> Self {
        Self { leaves: [Value::NONE; LEAF_CHAINS], map: FxHashMap::default() }
    }
}

impl Table {
    pub(super) fn clear(&mut self) {
        self.leaves.fill(Value::NONE);
        self.map.clear();
    }
}

#[inline]
fn hash(head: Head, operands: &[Value]) -> u64 {
    let mix = |hash: u64, operand: &Value| {
        (hash.rotate_left(29) ^ u64::from(operand.0)).wrapping_mul(super::GOLDEN_RATIO)
    };
    operands.iter().fold(head.bits().wrapping_mul(super::GOLDEN_RATIO), mix)
}

/// What an instruction is found by. Inline operands count with their absent slots.
fn key_operands<'a>(function: &'a Function, instruction: &'a Instruction) -> &'a [Value] {
    if instruction.is_pooled() { function.operands(instruction) } else { &instruction.slots }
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
        let mut newest = *chain(&mut self.links, &mut self.numbering, head, operands);
        // Scopes close from the inside out, so what has left scope is at the start of its chain.
        while let Some(links) = self.links.get(newest.0 as usize)
            && !self.control.is_open(links.scope)
        {
            newest = links.older;
        }
        let (mut candidate, mut length) = (newest, 0);
        while let Some(known) = self.function.definition(candidate) {
            if is_equal(&self.function, known) {
                *chain(&mut self.links, &mut self.numbering, head, operands) = newest;
                return candidate;
            }
            (candidate, length) = (self.links[candidate.0 as usize].older, length + 1);
        }
        let mut start = Value::result_of(self.function.instructions.len());
        if newest == IN_MAP || length == LONGEST_CHAIN {
            if let Some(known) = self.find_in_map(newest, hash(head, operands), &is_equal) {
                return known;
            }
            (start, newest) = (IN_MAP, Value::NONE);
        }
        *chain(&mut self.links, &mut self.numbering, head, operands) = start;
        let instruction = Instruction { origin: self.origin, ..make(&mut self.function) };
        self.push(instruction, Links { older: newest, ..Links::new(self.control.scope()) })
    }

    /// Moves the chain from `member` on to the map. Then finds an instruction there, or enters the next one.
    #[inline(never)]
    fn find_in_map(
        &mut self,
        mut member: Value,
        wanted: u64,
        is_equal: &dyn Fn(&Function, &Instruction) -> bool,
    ) -> Option<Value> {
        let (function, map) = (&self.function, &mut self.numbering.map);
        while let Some(known) = function.definition(member) {
            map.insert(hash(known.head(), key_operands(function, known)), member);
            member = self.links[member.0 as usize].older;
        }
        let entry = map.entry(wanted).or_insert(Value::NONE);
        if function.definition(*entry).is_some_and(|known| is_equal(function, known))
            && self.control.is_open(self.links[entry.0 as usize].scope)
        {
            return Some(*entry);
        }
        *entry = Value::result_of(function.instructions.len());
        None
    }

    /// Moves the newest instruction, which has no users, over the one at `index`.
    pub(crate) fn move_last_to(&mut self, index: usize) {
        let Some((last, links)) = self.function.instructions.pop().zip(self.links.pop()) else {
            return;
        };
        let operands = key_operands(&self.function, &last);
        let newest = chain(&mut self.links, &mut self.numbering, last.head(), operands);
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
    table: &'a mut Table,
    head: Head,
    operands: &[Value],
) -> &'a mut Value {
    let latest = operands.iter().fold(Value::NONE, |latest, &operand| latest.later(operand));
    match links.get_mut(latest.0 as usize) {
        Some(links) => &mut links.newest_user,
        None => &mut table.leaves[super::scatter(hash(head, operands), LEAF_CHAINS)],
    }
}
