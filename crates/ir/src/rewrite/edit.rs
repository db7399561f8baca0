//! Edits a function where it is. Most instructions cost only a look, and control flow is not built again.

use std::ops::Range;

use super::{Buffers, Pass, Successor, is_opaque};
use crate::{Builder, Flags, Function, Instruction, Op, OpSet, Result, Type, Value, ValueMap};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Done,
    /// The condition of a branch is now known, which only a copy can fold.
    BranchDecided,
}

struct Editor<'a> {
    builder: &'a mut Builder,
    /// The entry of a value that stays as it is has no value.
    buffers: &'a mut Buffers,
    /// Whether any instruction may have lost its last user.
    has_dead_code: bool,
    outcome: Outcome,
}

pub(super) fn run(
    function: &mut Function,
    builder: &mut Builder,
    pass: &mut (impl Pass + ?Sized),
) -> Result<Outcome> {
    let mut buffers = std::mem::take(&mut builder.rewrite_buffers);
    buffers.successors.reset(function, Successor::default());
    for value in function.unsettled.drain(..) {
        buffers.successors[value] = Successor { value, is_changed: true };
    }
    buffers.loop_phis.clear();
    let count = function.instructions.len();
    builder.reopen(function);
    let mut editor =
        Editor { builder, buffers: &mut buffers, has_dead_code: false, outcome: Outcome::Done };
    editor.walk(count, pass)?;
    let Editor { has_dead_code, outcome, .. } = editor;
    builder.rewrite_buffers = buffers;
    builder.close_again(function, count, has_dead_code)?;
    Ok(outcome)
}

/// The first instruction in `range` that may need something done, or the end of the range.
#[inline(never)]
fn next_touched(
    function: &Function,
    range: Range<usize>,
    successors: &ValueMap<Successor>,
    (pass, stops): (&(impl Pass + ?Sized), &OpSet),
) -> usize {
    let is_touched = |instruction: &Instruction| {
        let [first, second, third] = instruction.slots.map(|it| successors[it].value.0);
        first & second & third != Value::NONE.0
            || instruction.is_pooled()
            || (stops.contains(instruction.op)
                && (instruction.op.is_control() || pass.may_replace(function, instruction)))
    };
    let skipped = function.instructions[range.clone()].iter().position(is_touched);
    skipped.map_or(range.end, |skipped| range.start + skipped)
}

impl Editor<'_> {
    fn walk(&mut self, count: usize, pass: &mut (impl Pass + ?Sized)) -> Result<()> {
        let offered = pass.operations();
        let (stops, mut index) = (offered.union(const { OpSet::between(Op::If, Op::Phi) }), 0);
        loop {
            let function = self.builder.function();
            index = next_touched(function, index..count, &self.buffers.successors, (pass, &stops));
            let Some(&instruction) = function.instructions[..count].get(index) else { break };
            if instruction.op.is_control() {
                self.control(index, &instruction);
            } else {
                self.operation(
                    index,
                    &instruction,
                    offered.contains(instruction.op).then_some(pass),
                )
                .map_err(|error| error.at(instruction.origin as usize))?;
            }
            index += 1;
        }
        for position in 0..self.buffers.loop_phis.len() {
            self.rename_operands(self.buffers.loop_phis[position]);
        }
        Ok(())
    }

    /// Gives whether any of them has changed.
    #[inline]
    fn rename_operands(&mut self, index: usize) -> bool {
        let mut is_any_changed = false;
        for operand in self.builder.operands_mut(index) {
            let Successor { value, is_changed } = self.buffers.successors[*operand];
            *operand = value.present().unwrap_or(*operand);
            is_any_changed |= is_changed;
        }
        is_any_changed
    }

    fn control(&mut self, index: usize, instruction: &Instruction) {
        let code = &self.builder.function().instructions;
        match instruction.op {
            // What comes round the loop has no successor yet.
            Op::Phi if code[instruction.partner()].op == Op::Loop => {
                self.buffers.loop_phis.push(index)
            }
            Op::Phi => drop(self.rename_operands(index)),
            op => {
                let is_changed = self.rename_operands(index);
                let condition = self.builder.function().instructions[index].slots[0];
                if op == Op::If && is_changed && self.builder.truth_of(condition).is_some() {
                    self.outcome = Outcome::BranchDecided;
                }
                self.builder.pass_marker(index);
            }
        }
    }

    /// Resolves the instruction at `index`, if it is the `extract` of a tuple that has been replaced. Its
    /// users have nothing new to fold if the component is as opaque, though it is not made just now.
    #[inline]
    fn take_from_bundle(&mut self, index: usize) -> bool {
        let function = self.builder.function();
        let Some(value) = function.bundled(&function.instructions[index]) else { return false };
        let successor = &mut self.buffers.successors[Value::result_of(index)];
        successor.is_changed |= !function.definition(value).is_some_and(is_opaque);
        (successor.value, self.has_dead_code) = (value, true);
        self.builder.remove(index);
        true
    }

    #[inline]
    fn operation(
        &mut self,
        index: usize,
        old: &Instruction,
        pass: Option<&mut (impl Pass + ?Sized)>,
    ) -> Result<()> {
        let is_changed = self.rename_operands(index);
        if pass.is_none() && !is_changed {
            return Ok(());
        }
        if pass.is_none() && self.take_from_bundle(index) {
            return Ok(());
        }
        let (builder, function) = (&mut *self.builder, Builder::function);
        let current = function(builder).instructions[index];
        let operands = if current.is_pooled() {
            self.buffers.operands.clear();
            self.buffers.operands.extend_from_slice(function(builder).operands(&current));
            &self.buffers.operands
        } else {
            &current.slots[..current.count.into()]
        };
        (builder.origin, builder.float_flags) = (old.origin, old.flags.only(Flags::FLOAT));
        let first_new = function(builder).instructions.len();
        let replacement = pass.map_or(Ok(None), |pass| pass.replace(builder, old, operands))?;
        let value = match replacement {
            Some(value) => value,
            None if is_changed => builder.emit(current, operands),
            None => {
                self.has_dead_code |= builder.insert_before(index, first_new);
                return Ok(());
            }
        };
        let code = &function(builder).instructions;
        let fresh = code.get(value.0 as usize).filter(|_| value.0 as usize >= first_new);
        let is_alike = |new: &Instruction| {
            if replacement.is_some() { is_opaque(new) } else { new.op == old.op }
        };
        let successor = &mut self.buffers.successors[Value::result_of(index)];
        successor.is_changed |= !fresh.is_some_and(is_alike);
        if let [only] = &code[first_new..]
            && (fresh.is_some() || old.ty == Type::Void)
            && only.op != Op::Bundle
        {
            let stays = |operand: &Value| {
                let is_plain_constant = operand.instruction().is_none()
                    && matches!(builder.type_of(*operand), Type::B32 | Type::Void);
                is_plain_constant || function(builder).operands(only).contains(operand)
            };
            self.has_dead_code |= successor.is_changed || !operands.iter().all(stays);
            successor.value =
                if successor.is_changed { Value::result_of(index) } else { Value::NONE };
            builder.move_last_to(index);
        } else {
            (successor.value, self.has_dead_code) = (value, true);
            builder.insert_before(index, first_new);
            builder.remove(index);
        }
        Ok(())
    }
}
