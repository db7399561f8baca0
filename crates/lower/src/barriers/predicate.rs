//! Rebuilds the entry point with flags in place of the branches that a [`Plan`] flattens.
//!
//! Every invocation follows the walk, and `is_active` says which ones would have been there. Straight
//! runs of code, with the constructs that need no flattening, go under one `if is_active`. Both arms of
//! a flattened `if` are walked in turn. A flattened loop goes round until no invocation is left in it,
//! and an exit from it only clears flags.

use std::ops::Range;

use shadelift_ir::rewrite::Copier;
use shadelift_ir::{Builder, Effect, Function, Label, Op, Result, Signature, Value, Variable};

use super::Meeting;
use super::plan::{Plan, Treatment};
use super::vote::Vote;

/// A construct that the walk is inside.
enum Frame {
    UniformIf { before: Value, after: Variable },
    FlattenedIf { before: Value, condition: Value, after_then: Value, exits_before: usize },
    UniformLoop { before: Value },
    FlattenedLoop { before: Value, label: Label, exits_before: usize, returns_before: usize },
}

struct Walk<'a, 'b> {
    copier: &'a mut Copier<'b>,
    builder: &'a mut Builder,
    source: &'b Function,
    plan: &'a Plan,
    /// Absent if each invocation decides for itself.
    vote: Option<Vote>,
    is_active: Value,
    has_not_returned: Variable,
    frames: Vec<Frame>,
    /// For each open loop that is flattened, whether this invocation has yet to leave it.
    is_looping: Vec<(usize, Variable)>,
    /// How many of `frames` are flattened.
    flattened: usize,
    /// How many exits have become flags, less those of loops that have ended; and how many were returns.
    exits: usize,
    returns: usize,
    uses: Uses,
}

/// What must be known of a value that is made under a guard and used after it.
struct Uses {
    last: Vec<usize>,
    /// From a tuple to its last `extract`, and from each `extract` to the one before.
    extracts: Vec<Option<usize>>,
    /// The `extract`s that were copied early, with their tuple.
    is_copied: Vec<bool>,
}

impl Uses {
    fn of(function: &Function) -> Self {
        let length = function.instructions.len();
        let (mut last, mut extracts) = (vec![0; length], vec![None; length]);
        for (index, instruction) in function.instructions.iter().enumerate() {
            // A phi at the start of a loop takes its operands as late as the loop's end.
            let is_header = instruction.op == Op::Phi
                && function.instructions[instruction.partner()].op == Op::Loop;
            let used_at = if is_header { function.end_of(instruction.partner()) } else { index };
            for source in function.operands(instruction).iter().filter_map(|it| it.instruction()) {
                last[source] = used_at.max(last[source]);
                if instruction.op == Op::Extract {
                    extracts[index] = extracts[source].replace(index);
                }
            }
        }
        Self { last, extracts, is_copied: vec![false; length] }
    }
}

pub(super) fn walk(
    copier: &mut Copier<'_>,
    builder: &mut Builder,
    plan: &Plan,
    vote: Option<Vote>,
    meeting: &mut dyn Meeting,
) -> Result<()> {
    let (source, is_active) = (copier.source, builder.bool(true));
    let mut walk = Walk {
        has_not_returned: builder.variable(is_active),
        copier,
        builder,
        source,
        plan,
        vote,
        is_active,
        frames: Vec::new(),
        is_looping: Vec::new(),
        flattened: 0,
        exits: 0,
        returns: 0,
        uses: Uses::of(source),
    };
    let mut index = 0;
    while index < plan.end {
        index = walk.step(index, meeting)?;
    }
    walk.builder.begin_if(walk.is_active);
    (index..source.instructions.len()).for_each(|index| walk.copy(index));
    walk.builder.end_if();
    Ok(())
}

impl Walk<'_, '_> {
    /// Emits what starts at `index`, and gives the index of what comes next.
    fn step(&mut self, index: usize, meeting: &mut dyn Meeting) -> Result<usize> {
        let treatments = &self.plan.treatments;
        if treatments[index] == Treatment::Meeting {
            let count =
                treatments[index..].iter().take_while(|&&it| it == Treatment::Meeting).count();
            meeting.emit(self.copier, self.builder, index..index + count, self.is_active)?;
            return Ok(index + count);
        }
        let end = self.items(index..self.plan.end).last().map_or(index, |item| item.end);
        if end > index {
            self.emit_run(index..end);
            return Ok(end);
        }
        self.builder.origin = self.source.instructions[index].origin;
        match self.source.instructions[index].op {
            Op::If => self.begin_if(index),
            Op::Loop => self.begin_loop(index),
            Op::Else => self.begin_else(index),
            Op::EndIf | Op::EndLoop => self.end_construct(index),
            Op::Break | Op::Continue | Op::Return => self.exit(index),
            _ => self.copy(index),
        }
        Ok(index + 1)
    }

    fn copy(&mut self, index: usize) {
        if !self.uses.is_copied[index] {
            self.copier.copy(self.builder, index);
        }
    }

    /// The single instructions and whole constructs at the start of `range` that the walk does not enter.
    fn items(&self, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let mut next = range.start;
        std::iter::from_fn(move || {
            let start = next;
            let op = self.source.instructions[..range.end].get(start)?.op;
            next = match (self.plan.treatments[start], op) {
                (Treatment::Guarded, Op::If | Op::Loop) => {
                    self.source.phis_after(self.source.end_of(start)).end
                }
                (Treatment::Meeting | Treatment::Fixed, _) => return None,
                _ if op.effect() == Effect::Control => return None,
                _ => start + 1,
            };
            Some(start..next)
        })
    }

    fn emit_run(&mut self, run: Range<usize>) {
        let treatments = &self.plan.treatments;
        let (uniform, rest): (Vec<_>, Vec<_>) =
            self.items(run.clone()).partition(|item| treatments[item.start] == Treatment::Uniform);
        uniform.into_iter().for_each(|item| self.copy(item.start));
        let first_guarded =
            rest.iter().position(|item| treatments[item.start] == Treatment::Guarded);
        let (harmless, guarded) = rest.split_at(first_guarded.unwrap_or(rest.len()));
        harmless.iter().for_each(|item| self.copy(item.start));
        if !guarded.is_empty() {
            self.emit_guarded(guarded, run);
        }
    }

    /// Copies `items` under `if is_active`, in a block that their exits leave.
    fn emit_guarded(&mut self, items: &[Range<usize>], run: Range<usize>) {
        let code = &self.source.instructions;
        let results = self.results(items, run.end);
        let variables: Vec<Variable> =
            results.iter().map(|&result| self.builder.unset_variable(code[result].ty)).collect();
        let (exits_before, inactive) = (self.exits, self.builder.bool(false));
        let goes_on = self.builder.variable(inactive);
        self.builder.begin_if(self.is_active);
        let block = self.builder.begin_block();
        for index in items.iter().cloned().flatten() {
            let leaves = match code[index].op {
                Op::Break | Op::Continue => code[index].partner() < run.start,
                op => op == Op::Return,
            };
            if leaves {
                self.clear_flags(index);
                self.builder.break_from(block);
            } else {
                self.copy(index);
            }
        }
        for (&result, &variable) in results.iter().zip(&variables) {
            if result >= run.end {
                self.copy(result);
                self.uses.is_copied[result] = true;
            }
            let value = self.copier.value(Value::result_of(result));
            self.builder.set(variable, value);
        }
        let active = self.builder.bool(true);
        self.builder.set(goes_on, active);
        self.builder.end_block();
        self.builder.end_if();
        for (&result, &variable) in results.iter().zip(&variables) {
            self.copier.define(result, self.builder.get(variable));
        }
        if self.exits != exits_before {
            self.is_active = self.builder.get(goes_on);
        }
    }

    /// The values of `items` that are used from `end` on. A tuple cannot leave an `if`, so its later
    /// `extract`s stand in for it.
    fn results(&self, items: &[Range<usize>], end: usize) -> Vec<usize> {
        let code = &self.source.instructions;
        let made = items.iter().flat_map(|item| match code[item.start].op {
            Op::If | Op::Loop => self.source.phis_after(self.source.end_of(item.start)),
            _ => item.clone(),
        });
        let mut results = Vec::new();
        for index in
            made.filter(|&index| self.uses.last[index] >= end && !self.uses.is_copied[index])
        {
            if code[index].op.signature() == Signature::Tuple {
                let earlier = |&extract: &usize| self.uses.extracts[extract];
                let extracts = std::iter::successors(self.uses.extracts[index], earlier);
                results.extend(extracts.take_while(|&extract| extract >= end));
            } else {
                results.push(index);
            }
        }
        results
    }

    /// What an exit does in the invocations that take it.
    fn clear_flags(&mut self, index: usize) {
        let (op, cleared) = (self.source.instructions[index].op, self.builder.bool(false));
        self.copier.take_edge(self.builder, index);
        self.exits += 1;
        match (op, self.is_looping.last()) {
            (Op::Break, Some(&(_, is_looping))) => self.builder.set(is_looping, cleared),
            (Op::Return, _) => {
                self.returns += 1;
                self.builder.set(self.has_not_returned, cleared);
            }
            _ => {}
        }
    }

    fn exit(&mut self, index: usize) {
        let instruction = &self.source.instructions[index];
        let is_flag = match instruction.op {
            Op::Return => self.flattened > 0,
            _ => self.is_looping.last().is_some_and(|open| open.0 == instruction.partner()),
        };
        if !is_flag {
            return self.copy(index);
        }
        self.builder.begin_if(self.is_active);
        self.clear_flags(index);
        self.builder.end_if();
        self.is_active = self.builder.bool(false);
    }

    /// Assigns the phis that the marker at `index` leads to, in the active invocations.
    fn take_edge(&mut self, index: usize) {
        self.builder.when(self.is_active, |builder| self.copier.take_edge(builder, index));
    }

    fn any(&mut self, condition: Value) -> Value {
        match self.vote {
            Some(vote) if self.builder.truth_of(condition).is_none() => {
                vote.any(self.builder, condition)
            }
            _ => condition,
        }
    }

    fn begin_if(&mut self, index: usize) {
        let before = self.is_active;
        if self.plan.treatments[index] == Treatment::Uniform {
            self.frames.push(Frame::UniformIf { before, after: self.builder.variable(before) });
            return self.copy(index);
        }
        let condition = self.copier.prepare(self.builder, index)[0];
        self.copier.declare_phis(self.builder, index);
        self.is_active = self.builder.and(before, condition);
        self.flattened += 1;
        let (after_then, exits_before) = (Value::NONE, self.exits);
        self.frames.push(Frame::FlattenedIf { before, condition, after_then, exits_before });
    }

    fn begin_else(&mut self, index: usize) {
        match self.frames.last_mut() {
            Some(&mut Frame::UniformIf { before, after }) => {
                self.builder.set(after, self.is_active);
                self.copy(index);
                self.is_active = before;
            }
            Some(Frame::FlattenedIf { before, condition, after_then, .. }) => {
                *after_then = self.is_active;
                let opposite = self.builder.not(*condition);
                let enters = self.builder.and(*before, opposite);
                self.take_edge(index);
                self.is_active = enters;
            }
            _ => unreachable!("markers are balanced"),
        }
    }

    fn begin_loop(&mut self, index: usize) {
        let before = self.is_active;
        self.copier.declare_phis(self.builder, index);
        if self.plan.treatments[index] == Treatment::Uniform {
            // With no invocation active, its bounds mean nothing, and it might never end.
            let is_entered = self.any(before);
            self.builder.begin_if(is_entered);
            self.frames.push(Frame::UniformLoop { before });
            return self.copier.begin_loop(self.builder, index);
        }
        self.copier.take_edge(self.builder, index);
        let is_looping = self.builder.variable(before);
        let label = self.builder.begin_loop();
        self.is_active = self.builder.get(is_looping);
        self.is_looping.push((index, is_looping));
        self.flattened += 1;
        let (exits_before, returns_before) = (self.exits, self.returns);
        self.frames.push(Frame::FlattenedLoop { before, label, exits_before, returns_before });
    }

    fn end_construct(&mut self, index: usize) {
        match self.frames.pop().expect("markers are balanced") {
            Frame::UniformIf { after, .. } => {
                self.builder.set(after, self.is_active);
                self.copy(index);
                self.is_active = self.builder.get(after);
            }
            Frame::FlattenedIf { before, after_then, exits_before, .. } => {
                self.take_edge(index);
                self.flattened -= 1;
                let has_exits = self.exits != exits_before;
                self.is_active =
                    if has_exits { self.builder.or(after_then, self.is_active) } else { before };
            }
            Frame::UniformLoop { before } => {
                self.copy(index);
                self.builder.end_if();
                self.is_active = before;
            }
            Frame::FlattenedLoop { before, label, exits_before, returns_before } => {
                let returns = self.returns - returns_before;
                self.end_flattened_loop(index, label, returns > 0);
                self.exits = exits_before + returns;
                self.is_active = self.unless_returned(before, returns > 0);
            }
        }
    }

    fn end_flattened_loop(&mut self, index: usize, label: Label, has_returns: bool) {
        self.take_edge(index);
        self.flattened -= 1;
        let (_, is_looping) = self.is_looping.pop().expect("markers are balanced");
        let has_not_left = self.builder.get(is_looping);
        let goes_round = self.unless_returned(has_not_left, has_returns);
        self.builder.set(is_looping, goes_round);
        let is_wanted = self.any(goes_round);
        let is_over = self.builder.not(is_wanted);
        self.builder.break_if(label, is_over);
        self.builder.end_loop();
    }

    fn unless_returned(&mut self, flag: Value, has_returns: bool) -> Value {
        if !has_returns {
            return flag;
        }
        let has_not_returned = self.builder.get(self.has_not_returned);
        self.builder.and(flag, has_not_returned)
    }
}
