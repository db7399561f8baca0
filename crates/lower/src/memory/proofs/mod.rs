//! Proves accesses in range, or aligned, from loops and branches that the builder cannot see through.
//!
//! A proof follows one offset back through a finished function, for a bounded number of steps. What it
//! finds goes on the instruction, as the flag `in_bounds` or as a promise of alignment.

mod alignment;
mod conditions;
mod ranges;

use shadelift_ir::interface::ResourceKind;
use shadelift_ir::{Access, Flags, Function, Instruction, Interface, Op, Shader, Value};

use conditions::Conditions;

/// For each question. It bounds both time and recursion.
const MOST_STEPS: u32 = 192;
/// Those after so many keep their guards.
const MOST_ACCESSES: usize = 1 << 14;

/// Of the entry point's accesses whose offsets are computed.
pub(super) fn refine(shader: &mut Shader) {
    let (function, mut conditions) = (&mut shader.functions[0], Conditions::default());
    let mut accesses = 0;
    for index in 0..function.instructions.len() {
        if matches!(function.instructions[index].op, Op::Load | Op::Store | Op::Atomic)
            && function.operands_at(index)[1].instruction().is_some()
            && accesses < MOST_ACCESSES
        {
            accesses += 1;
            function.instructions[index] =
                refined(&shader.interface, function, &mut conditions, index);
        }
    }
}

/// Answers questions about values, wherever they are used.
pub(crate) struct Ranges<'a> {
    interface: &'a Interface,
    function: &'a Function,
    conditions: Conditions,
}

impl<'a> Ranges<'a> {
    pub fn new(interface: &'a Interface, function: &'a Function) -> Self {
        Self { interface, function, conditions: Conditions::default() }
    }

    pub fn highest(&mut self, value: Value) -> u64 {
        self.conditions.collect_once(self.function);
        let at = value.instruction().unwrap_or(0);
        ranges::highest(self.interface, self.function, &self.conditions, value, at)
    }

    /// Whether the two have no bit in common.
    pub fn are_disjoint(&mut self, left: Value, right: Value) -> bool {
        [[left, right], [right, left]].into_iter().any(|[low, high]| {
            alignment::has_low_zeros(
                self.function,
                high,
                u64::BITS - self.highest(low).leading_zeros(),
            )
        })
    }
}

fn refined(
    interface: &Interface,
    function: &Function,
    conditions: &mut Conditions,
    index: usize,
) -> Instruction {
    let mut instruction = function.instructions[index];
    let operands = function.operands_at(index);
    let (ty, access) = match instruction.op {
        Op::Atomic => {
            (instruction.ty, Access { count: 1, alignment: instruction.ty.bytes() as u8 })
        }
        Op::Store => (function.type_of(operands[2]), instruction.access()),
        _ => (instruction.ty, instruction.access()),
    };
    let wanted = ty.bytes().min(4) as u8;
    if access.alignment < wanted && alignment::has_low_zeros(function, operands[1], wanted.ilog2())
    {
        let promise = Access { alignment: wanted, ..access };
        instruction = instruction.on(instruction.resource(), promise.detail());
    }
    let size = match &interface[instruction.resource()].kind {
        ResourceKind::Memory { size, .. } => u64::from(*size),
        ResourceKind::Table { words } => size_of_val(words.as_slice()) as u64,
        _ => return instruction,
    };
    let fits = |conditions: &Conditions| {
        let highest = ranges::highest(interface, function, conditions, operands[1], index);
        let start = highest & !u64::from(access.alignment - 1);
        start + u64::from(ty.bytes()) * u64::from(access.count) <= size
    };
    if instruction.flags.contains(Flags::IN_BOUNDS)
        || fits(conditions)
        || (conditions.collect_once(function) && fits(conditions))
    {
        instruction.flags = instruction.flags | Flags::IN_BOUNDS;
    }
    instruction
}
