//! The targets of `s_setpc_b64` and `s_swappc_b64`.
//!
//! A target is an expression. If it depends only on the program, it is evaluated. If it also depends
//! on one number, as with a jump table, it is evaluated for every value that the number can have.

use rustc_hash::FxHashSet;
use shadelift_ir::{Function, Op, Value};

use super::code::Origin;
use super::graph::depends;
use super::wave::Wave;
use super::{Pin, Table};
use crate::resources::GuestMemory;
use crate::resources::plan::{Plan, Slots, input};

/// The most values that an index is tried with.
const MOST_CASES: u64 = 1 << 14;
/// The most expressions that are tried as the index.
const MOST_CANDIDATES: usize = 32;

/// The program's own bytes, as guest memory.
pub(super) struct OwnBytes<'a>(pub(super) &'a Origin<'a>);

impl<'a> OwnBytes<'a> {
    pub(super) fn words(
        &self,
        position: u64,
        count: u64,
    ) -> Option<impl Iterator<Item = u32> + use<'a>> {
        let bytes = self.0.program.bytes_at(position, count.checked_mul(4)?)?;
        Some(bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)))
    }

    pub(super) fn evaluate(&self, plan: &Plan, index: u64) -> Slots {
        let mut slots = Slots::default();
        plan.load(&mut slots, &[], self.0.code_address);
        slots.set(input::INDEX, index);
        plan.run(&mut slots, self);
        slots
    }
}

impl GuestMemory for OwnBytes<'_> {
    fn read(&self, address: u64, words: &mut [u32]) -> bool {
        let found = self.words(address.wrapping_sub(self.0.code_address), words.len() as u64);
        found
            .map(|found| words.iter_mut().zip(found).for_each(|(word, value)| *word = value))
            .is_some()
    }
}

impl Wave<'_> {
    /// The positions that the 64-bit `target` may be, in rising order. `user_data` is the dispatch's.
    pub(super) fn targets(&mut self, target: Value, user_data: &[u32]) -> Option<Vec<u64>> {
        let dependencies = self.graph.dependencies(target);
        if dependencies & !depends::CODE == 0 {
            return self.enumerate(target, Value::NONE);
        }
        if dependencies & depends::CODE != 0 {
            let candidates = self.candidates(target);
            if let Some(targets) =
                candidates.into_iter().find_map(|index| self.enumerate(target, index))
            {
                return Some(targets);
            }
        }
        self.external(target, user_data).map(|position| vec![position])
    }

    /// The parts of `target` that might be its index: those with a small bound, and then the others.
    fn candidates(&mut self, target: Value) -> Vec<Value> {
        let mut parts = parts_of(self.graph.builder.function(), target);
        self.work += parts.len();
        parts.retain(|&part| self.graph.dependencies(part) & depends::CODE == 0);
        let builder = &*self.graph.builder;
        parts.retain(|&part| builder.function().operands_of(part, Op::Load).is_none());
        // Among the bounded, the latest is the nearest to the table. An index without a bound is
        // tried from zero until a target is outside the code, so it must be the one before any scaling.
        parts.sort_by_key(|&part| match builder.upper_bound(part) {
            ..MOST_CASES => (0, !part.instruction().unwrap_or(0)),
            _ if builder.possible_ones(part) & 1 == 1 => (1, !part.instruction().unwrap_or(0)),
            _ => (2, 0),
        });
        parts.truncate(MOST_CANDIDATES);
        parts
    }

    fn enumerate(&mut self, target: Value, index: Value) -> Option<Vec<u64>> {
        let builder = &*self.graph.builder;
        let (plan, slots) = Plan::new(builder.function(), &[target], index);
        self.work += plan.size();
        if plan.needs_dispatch() {
            return None;
        }
        let (ones, bound) = index
            .present()
            .map_or((0, 0), |index| (builder.possible_ones(index), builder.upper_bound(index)));
        let (image, code_address) = (OwnBytes(self.origin), self.origin.code_address);
        let (mut targets, mut start, mut end) = (Vec::new(), u64::MAX, 0);
        for case in (0..=bound.min(MOST_CASES)).filter(|case| case & !ones == 0) {
            self.work += plan.size();
            let values = image.evaluate(&plan, case);
            let position = values.get(slots[0]).map(|address| address.wrapping_sub(code_address));
            let Some(position) = position
                .filter(|&position| position % 4 == 0 && self.origin.offset_of(position).is_some())
            else {
                // A bound may be looser than the table is long, and an index without one has no other end.
                if bound < MOST_CASES { continue } else { break }
            };
            if case == MOST_CASES {
                return None;
            }
            targets.push(position);
            for read in values.reads() {
                start = start.min(read.start.wrapping_sub(code_address));
                end = end.max(read.end.wrapping_sub(code_address));
            }
        }
        if let Some(words) = end.checked_sub(start).and_then(|size| image.words(start, size / 4)) {
            let table = Table { position: start, words: words.collect() };
            self.work += table.words.len();
            self.findings.tables.extend(plan.read_values().map(|tuple| (tuple, table.clone())));
        }
        targets.sort_unstable();
        targets.dedup();
        Some(targets).filter(|targets| !targets.is_empty())
    }

    /// A callee that the dispatch points to. The analysis then holds only while it points there.
    fn external(&mut self, target: Value, user_data: &[u32]) -> Option<u64> {
        let memory = self.origin.memory.filter(|_| self.graph.is_traced(target))?;
        let (plan, slots) = Plan::new(self.graph.builder.function(), &[target], Value::NONE);
        self.work += plan.size();
        let mut values = Slots::default();
        plan.load(&mut values, user_data, self.origin.code_address);
        plan.run(&mut values, memory);
        let address = values.get(slots[0])?;
        self.findings.pins.push(Pin { target, address });
        Some(address.wrapping_sub(self.origin.code_address))
    }
}

/// The instructions that `root` is computed from.
fn parts_of(function: &Function, root: Value) -> Vec<Value> {
    let (mut parts, mut seen) = (vec![root], FxHashSet::default());
    let mut next = 0;
    while let Some(&part) = parts.get(next) {
        let operands = part.instruction().map_or(&[][..], |index| function.operands_at(index));
        parts.extend(
            operands
                .iter()
                .filter(|operand| operand.instruction().is_some() && seen.insert(**operand)),
        );
        next += 1;
    }
    parts
}
