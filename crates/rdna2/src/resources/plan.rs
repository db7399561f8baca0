//! Traced expressions, compiled to a flat list of steps that the host runs for each dispatch.

use std::ops::Range;

use rustc_hash::FxHashMap;
use shadelift_ir::{Flags, Function, Op, Type, Value, evaluate};

use super::GuestMemory;
use crate::state::MAX_USER_SGPRS;

/// The numbers of a plan's inputs, which are also their slots. Those that the host gives come first.
pub(crate) mod input {
    pub(crate) const CODE_LOW: u32 = crate::state::USER_DATA_ADDRESS[1] + 1;
    pub(crate) const CODE_HIGH: u32 = CODE_LOW + 1;
    /// The value that a jump table is being tried with.
    pub(crate) const INDEX: u32 = CODE_HIGH + 1;
    pub(crate) const COUNT: u32 = INDEX + 1;
}

const LONGEST_READ: usize = 16;

#[derive(Clone, Copy, Debug)]
enum Action {
    /// The operands that the operation lacks repeat its first.
    Compute {
        op: Op,
        source: Type,
        result: Type,
        operands: [u32; 4],
    },
    Read {
        base: u32,
        offset: u64,
        count: u8,
    },
}

#[derive(Clone, Copy, Debug)]
struct Step {
    action: Action,
    /// Where its result goes. A read fills one slot for each word.
    slot: u32,
    value: Value,
}

#[derive(Debug, Default)]
pub(crate) struct Plan {
    /// In the order of their slots.
    steps: Vec<Step>,
    constants: Vec<(u32, u64)>,
    slot_count: u32,
    /// One past the highest user SGPR that it reads.
    user_sgpr_end: u32,
    needs_dispatch: bool,
}

/// The values of a plan's expressions. It keeps its buffers from one run to the next.
#[derive(Clone, Debug, Default)]
pub(crate) struct Slots {
    values: Vec<u64>,
    /// Empty until a read fails. Then it marks all that depends on one.
    missing: Vec<bool>,
    reads: Vec<Range<u64>>,
}

impl Slots {
    #[inline]
    pub(crate) fn get(&self, slot: u32) -> Option<u64> {
        self.values.get(slot as usize).copied().filter(|_| !self.is_missing(slot))
    }

    pub(crate) fn set(&mut self, slot: u32, value: u64) {
        self.values[slot as usize] = value;
    }

    pub(crate) fn reads(&self) -> &[Range<u64>] {
        &self.reads
    }

    /// A range that overlaps or touches the last one joins it.
    pub(crate) fn add_read(&mut self, range: Range<u64>) {
        match self.reads.last_mut() {
            Some(last) if (last.start..=last.end).contains(&range.start) => {
                last.end = last.end.max(range.end)
            }
            _ => self.reads.push(range),
        }
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.missing.is_empty()
    }

    #[inline]
    fn is_missing(&self, slot: u32) -> bool {
        self.missing.get(slot as usize) == Some(&true)
    }

    #[cold]
    fn mark_missing(&mut self, slot: u32, count: usize) {
        self.missing.resize(self.values.len(), false);
        self.missing[slot as usize..][..count].fill(true);
    }
}

impl Plan {
    /// A plan for `roots`, and the slot of each. The expression `index` becomes [`input::INDEX`].
    pub(crate) fn new(graph: &Function, roots: &[Value], index: Value) -> (Self, Vec<u32>) {
        let mut plan = Self { slot_count: input::COUNT, ..Self::default() };
        let mut slots = FxHashMap::from_iter([(index, input::INDEX)]);
        let mut pending: Vec<Value> = roots.iter().rev().copied().collect();
        while let Some(&value) = pending.last() {
            let waiting = pending.len();
            if !slots.contains_key(&value) {
                let operands = needed_operands(graph, value, index).into_iter();
                pending.extend(
                    operands.filter(|operand| operand.is_some() && !slots.contains_key(operand)),
                );
                if pending.len() == waiting {
                    let slot = plan.add(graph, value, index, &slots);
                    slots.insert(value, slot);
                }
            }
            if pending.len() == waiting {
                pending.pop();
            }
        }
        (plan, roots.iter().map(|root| slots[root]).collect())
    }

    fn add(
        &mut self,
        graph: &Function,
        value: Value,
        index: Value,
        slots: &FxHashMap<Value, u32>,
    ) -> u32 {
        let slot = self.slot_count;
        let Some(instruction) = graph.definition(value) else {
            self.constants.push((slot, graph.constant(value).unwrap_or_default()));
            self.slot_count += 1;
            return slot;
        };
        let operands = needed_operands(graph, value, index);
        let operand = |position: usize| slots[&operands[position].present().unwrap_or(operands[0])];
        let (action, count) = match instruction.op {
            Op::Parameter => {
                self.needs_dispatch |=
                    !matches!(instruction.immediate, input::CODE_LOW | input::CODE_HIGH);
                if instruction.immediate < input::CODE_LOW {
                    self.user_sgpr_end = self.user_sgpr_end.max(instruction.immediate + 1);
                }
                return instruction.immediate.min(input::INDEX);
            }
            Op::Extract => return operand(0) + instruction.immediate,
            Op::Load => {
                let count = instruction.access().count;
                let (_, offset) = base_and_offset(graph, graph.operands(instruction)[1], index);
                (Action::Read { base: operand(0), offset, count }, count)
            }
            op => {
                let (source, result) = (graph.type_of(operands[0]), instruction.ty);
                (Action::Compute { op, source, result, operands: [0, 1, 2, 3].map(operand) }, 1)
            }
        };
        self.steps.push(Step { action, slot, value });
        self.slot_count += u32::from(count);
        slot
    }

    pub(crate) fn size(&self) -> usize {
        self.steps.len() + 1
    }

    /// Whether it depends on more than the code's address, memory and the index.
    pub(crate) fn needs_dispatch(&self) -> bool {
        self.needs_dispatch
    }

    pub(crate) fn read_values(&self) -> impl Iterator<Item = Value> {
        self.steps
            .iter()
            .filter(|step| matches!(step.action, Action::Read { .. }))
            .map(|step| step.value)
    }

    /// Fills in the inputs and constants. The user SGPRs that `user_data` lacks are missing.
    pub(crate) fn load(&self, slots: &mut Slots, user_data: &[u32], code_address: u64) {
        slots.values.resize(self.slot_count as usize, 0);
        slots.missing.clear();
        slots.reads.clear();
        slots.values[..input::CODE_LOW as usize]
            .iter_mut()
            .zip(user_data)
            .for_each(|(slot, &word)| *slot = word.into());
        if let Some(lacking) =
            (self.user_sgpr_end as usize).checked_sub(user_data.len()).filter(|&count| count > 0)
        {
            slots.mark_missing(user_data.len() as u32, lacking);
        }
        slots.set(input::CODE_LOW, code_address & u64::from(u32::MAX));
        slots.set(input::CODE_HIGH, code_address >> 32);
        self.constants.iter().for_each(|&(slot, bits)| slots.set(slot, bits));
    }

    pub(crate) fn run(&self, slots: &mut Slots, memory: &(impl GuestMemory + ?Sized)) {
        let mut buffer = [0; LONGEST_READ];
        for &Step { action, slot, .. } in &self.steps {
            match action {
                Action::Compute { op, source, result, operands } => {
                    let bits = operands.map(|operand| slots.values[operand as usize]);
                    let is_known = slots.is_complete()
                        || !operands.iter().any(|&operand| slots.is_missing(operand));
                    match evaluate(op, source, result, Flags::NONE, bits) {
                        Some(bits) if is_known => slots.set(slot, bits),
                        _ => slots.mark_missing(slot, 1),
                    }
                }
                Action::Read { base, offset, count } => {
                    let words = &mut buffer[..count.into()];
                    let address = slots.get(base).map(|base| base.wrapping_add(offset) & !3);
                    let Some(address) = address.filter(|&address| memory.read(address, words))
                    else {
                        slots.mark_missing(slot, words.len());
                        continue;
                    };
                    slots.reads.push(address..address.saturating_add(4 * u64::from(count)));
                    slots.values[slot as usize..]
                        .iter_mut()
                        .zip(words)
                        .for_each(|(slot, word)| *slot = (*word).into());
                }
            }
        }
    }

    pub(crate) fn constant(&self, slot: u32) -> Option<u64> {
        let found = self.constants.binary_search_by_key(&slot, |constant| constant.0);
        found.ok().map(|index| self.constants[index].1)
    }

    /// A slot's expression, such as `[pack(s0, s1) + 0x10]`. Its deepest parts are left out.
    pub(crate) fn describe(&self, slot: u32) -> String {
        const DEPTH: u32 = 6;
        self.describe_within(slot, DEPTH)
    }

    fn describe_within(&self, slot: u32, depth: u32) -> String {
        match (slot, self.constant(slot)) {
            (_, Some(bits)) => return format!("{bits:#x}"),
            (..MAX_USER_SGPRS, _) => return format!("s{slot}"),
            (MAX_USER_SGPRS, _) => return "user_data_address_low".to_owned(),
            (..input::CODE_LOW, _) => return "user_data_address_high".to_owned(),
            (input::CODE_LOW, _) => return "code_address_low".to_owned(),
            (input::CODE_HIGH, _) => return "code_address_high".to_owned(),
            _ => {}
        }
        let before = &self.steps[..self.steps.partition_point(|step| step.slot <= slot)];
        let Some(step) = before.last().filter(|_| depth > 0) else { return "...".to_owned() };
        match step.action {
            Action::Read { base, offset, .. } => {
                let offset = offset.wrapping_add(4 * u64::from(slot - step.slot));
                format!("[{} + {offset:#x}]", self.describe_within(base, depth - 1))
            }
            Action::Compute { op, operands, .. } => {
                let count = operands
                    .iter()
                    .rposition(|&operand| operand != operands[0])
                    .map_or(1, |last| last + 1);
                let parts: Vec<_> = operands[..count]
                    .iter()
                    .map(|&operand| self.describe_within(operand, depth - 1))
                    .collect();
                format!("{}({})", op.name(), parts.join(", "))
            }
        }
    }
}

fn base_and_offset(graph: &Function, address: Value, index: Value) -> (Value, u64) {
    let sum = graph.operands_of(address, Op::Add).filter(|_| address != index);
    sum.and_then(|[base, offset, _]| Some((base, graph.constant(offset)?))).unwrap_or((address, 0))
}

fn needed_operands(graph: &Function, value: Value, index: Value) -> [Value; 4] {
    let mut needed = [Value::NONE; 4];
    match graph.definition(value) {
        Some(load) if load.op == Op::Load => {
            needed[0] = base_and_offset(graph, graph.operands(load)[1], index).0
        }
        Some(other) => needed
            .iter_mut()
            .zip(graph.operands(other))
            .for_each(|(slot, &operand)| *slot = operand),
        None => {}
    }
    needed
}
