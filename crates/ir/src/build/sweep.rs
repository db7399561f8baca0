//! Finishing a function: keep what its effects depend on, and copy that into a dense, linked list.
//!
//! One walk backwards finds what is live, and one walk forwards copies it. Until then the immediate of
//! a phi names the `if` or `loop` that it cannot do without, if there is one.

use std::ops::Range;

use super::{Builder, fold};
use crate::{Effect, Error, Flags, Function, Instruction, Op, Result, Type, Value, ValueMap};

#[derive(Default)]
pub(super) struct Buffers {
    /// Each phi made for the start of a loop, with that loop. They lie wherever they were first needed.
    pub header_phis: Vec<(Value, Value)>,
    /// Each `else` and `end_if`, with its `if`.
    pub branch_markers: Vec<(Value, Value)>,
    /// Instructions that stay whatever else does.
    pub roots: Vec<Value>,
    /// The instructions in the order of the program, up to the first that is not placed yet.
    pub runs: Vec<Range<usize>>,
    pub next_unplaced: usize,
    is_live: ValueMap<bool>,
    pending: Vec<Value>,
    names: ValueMap<Value>,
    /// The live phis at the starts of loops, with their new places.
    moved: Vec<(Value, usize)>,
}

#[inline]
fn always_stays(instruction: &Instruction) -> bool {
    match instruction.op.effect() {
        Effect::Writes => true,
        Effect::Control => !matches!(instruction.op, Op::If | Op::Else | Op::EndIf | Op::Phi),
        _ => instruction.flags.contains(Flags::VOLATILE),
    }
}

impl Buffers {
    pub fn clear(&mut self) {
        self.header_phis.clear();
        self.branch_markers.clear();
        self.roots.clear();
        self.runs.clear();
        self.next_unplaced = 0;
    }

    fn mark(&mut self, builder: &Builder) {
        let (code, is_live) = (&builder.function, &mut self.is_live);
        is_live.reset(code, false);
        self.roots.iter().for_each(|&root| is_live[root] = true);
        let mut scope = 0;
        for &Range { start, mut end } in self.runs.iter().rev() {
            while let Some(index) = mark_plain(builder, start..end, scope, is_live) {
                (end, scope) = (index, builder.links[index].scope);
                is_live[builder.control.branch_of(scope)] = true;
                let instruction = &code.instructions[index];
                if instruction.op == Op::Phi {
                    mark_from_phi(builder, is_live, &mut self.pending, Value::result_of(index));
                } else {
                    code.operands(instruction).iter().for_each(|&it| is_live[it] = true);
                }
            }
        }
        self.branch_markers.iter().for_each(|&(marker, start)| is_live[marker] = is_live[start]);
    }

    /// Copies what is live, and gives each value its new name.
    fn compact(&mut self, code: &Function, finished: &mut Function) {
        self.names.reserve(code, Value::NONE);
        self.names[Value::NONE] = Value::NONE;
        for (index, &constant) in code.constants.iter().enumerate() {
            if self.is_live[Value::pooled(index)] {
                self.names[Value::pooled(index)] = Value::pooled(finished.constants.len());
                finished.constants.push(constant);
            }
        }
        let (source, copies) = (&code.instructions, &mut finished.instructions);
        copies.resize(copies.len().max(source.len() + 1), Instruction::new(Op::Alias, Type::Void));
        let Self { header_phis, runs, is_live, names, moved, .. } = self;
        let (mut header_phis, mut count) = (header_phis.iter().peekable(), 0);
        for whole in runs.iter() {
            let mut run = whole.clone();
            let is_due = |(start, _): &&(Value, Value)| whole.contains(&(start.0 as usize));
            while let Some(&(start, phi)) = header_phis.next_if(is_due) {
                let body = start.0 as usize + 1;
                count = compact_run(source, run.start..body, is_live, names, copies, count);
                run.start = body;
                if std::mem::take(&mut is_live[phi]) {
                    moved.push((phi, count));
                    copies[count] = source[phi.0 as usize];
                    count += usize::from(copies[count].op == Op::Phi);
                }
            }
            count = compact_run(source, run, is_live, names, copies, count);
        }
        copies.truncate(count);
        for (phi, place) in self.moved.drain(..) {
            let alias = code.operands_of(phi, Op::Alias).map(|[target, ..]| self.names[target]);
            finished.unsettled.extend(alias);
            self.names[phi] = alias.unwrap_or(Value::result_of(place));
        }
    }
}

/// Adds to the `count` copies that there are, and gives their new number. It has no branch to mispredict:
/// what is dead is copied too, and then overwritten.
#[inline(never)]
fn compact_run(
    source: &[Instruction],
    run: Range<usize>,
    is_live: &ValueMap<bool>,
    names: &mut ValueMap<Value>,
    copies: &mut [Instruction],
    mut count: usize,
) -> usize {
    for (index, instruction) in run.clone().zip(&source[run]) {
        let value = Value::result_of(index);
        copies[count] = *instruction;
        names[value] = Value::result_of(count);
        count += usize::from(is_live[value]);
    }
    count
}

/// Walks back through `run`, marking the operands of what is live, up to a live instruction that needs more
/// than that: a phi, one with pooled operands, or one outside `scope`.
#[inline(never)]
fn mark_plain(
    builder: &Builder,
    run: Range<usize>,
    scope: u32,
    is_live: &mut ValueMap<bool>,
) -> Option<usize> {
    let placed = builder.function.instructions[run.clone()].iter().zip(&builder.links[run.clone()]);
    for (index, (instruction, links)) in run.zip(placed).rev() {
        let value = Value::result_of(index);
        if !is_live[value] {
            if !always_stays(instruction) {
                continue;
            }
            is_live[value] = true;
        }
        if links.scope != scope || instruction.op == Op::Phi || instruction.is_pooled() {
            return Some(index);
        }
        instruction.slots.into_iter().for_each(|operand| is_live[operand] = true);
    }
    None
}

/// Marks what a phi needs. Round a loop, that may be code which the backward walk has passed.
#[inline(never)]
fn mark_from_phi(
    builder: &Builder,
    is_live: &mut ValueMap<bool>,
    pending: &mut Vec<Value>,
    phi: Value,
) {
    pending.push(phi);
    while let Some(value) = pending.pop() {
        let index = value.0 as usize;
        let instruction = &builder.function.instructions[index];
        let construct = match instruction.op {
            Op::Phi => Value(instruction.immediate),
            _ => builder.control.branch_of(builder.links[index].scope),
        };
        for &needed in builder.function.operands(instruction).iter().chain([&construct]) {
            let is_new = !std::mem::replace(&mut is_live[needed], true);
            if is_new && needed > phi && needed.instruction().is_some() {
                pending.push(needed);
            }
        }
    }
}

/// Gives the operands in `finished` their new names.
#[inline(never)]
fn rename(names: &ValueMap<Value>, code: &Function, finished: &mut Function) {
    let mut rest = finished.instructions.iter_mut();
    while let Some(pooled) = rest.find_map(|instruction| {
        if instruction.is_pooled() {
            return Some(instruction);
        }
        instruction.slots.iter_mut().for_each(|operand| *operand = names[*operand]);
        None
    }) {
        let start = Value(finished.pool.len() as u32);
        finished.pool.extend(code.operands(pooled).iter().map(|&operand| names[operand]));
        pooled.slots[0] = start;
    }
}

/// Code that has moved has changed the order of values.
#[inline(never)]
fn restore_operand_order(instructions: &mut [Instruction]) {
    for Instruction { op, slots: [first, second, _], .. } in instructions {
        [*first, *second] = fold::in_order(*op, *first, *second);
    }
}

impl Builder {
    pub(crate) fn finish_function(&mut self) -> Result<Function> {
        self.check()?;
        if self.control.depth() != 0 {
            return Err(Error::internal("a construct was left open"));
        }
        let mut finished = self.spare.pop().unwrap_or_default();
        self.sweep.runs.push(0..self.function.instructions.len());
        self.sweep_into(&mut finished);
        Ok(finished)
    }

    pub(super) fn sweep_into(&mut self, finished: &mut Function) {
        let mut buffers = std::mem::take(&mut self.sweep);
        buffers.header_phis.sort_unstable();
        for &(_, phi) in &buffers.header_phis {
            self.zero_if_never_set(phi);
        }
        // Its old instructions are room that needs no filling.
        let room = std::mem::take(&mut finished.instructions);
        finished.clear();
        finished.instructions = room;
        buffers.mark(self);
        buffers.compact(&self.function, finished);
        rename(&buffers.names, &self.function, finished);
        if buffers.runs.len() > 1 || !buffers.header_phis.is_empty() {
            restore_operand_order(&mut finished.instructions);
        }
        finished.link();
        self.sweep = buffers;
    }

    fn zero_if_never_set(&mut self, phi: Value) {
        if let Some([Value::NONE, ..]) = self.function.operands_of(phi, Op::Alias) {
            let zero = self.constant(self.type_of(phi), 0);
            self.function.instructions[phi.0 as usize].slots[0] = zero;
        }
    }
}
