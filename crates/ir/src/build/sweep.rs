//! Finishing a function: keep what its effects depend on, and copy that into a dense, linked list.
//!
//! One walk backwards finds what is live, and one walk forwards copies it. Until then the immediate of
//! an `else`, an `end_if` or a phi names the `if` or `loop` that it cannot do without, if there is one.

use std::ops::Range;

use super::Builder;
use crate::{Effect, Error, Flags, Function, Instruction, Op, Result, Value, ValueMap};

#[derive(Default)]
pub(super) struct Buffers {
    /// Each phi made for the start of a loop, with that loop. They lie wherever they were first needed.
    pub header_phis: Vec<(Value, Value)>,
    is_live: ValueMap<bool>,
    pending: Vec<Value>,
    renamed: ValueMap<Value>,
    /// The phis at the starts of loops, by their old and their new index.
    moved_phis: Vec<(usize, usize)>,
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
    fn mark(&mut self, builder: &Builder) {
        let (code, is_live) = (&builder.function, &mut self.is_live);
        is_live.reset(code, false);
        let mut last_scope = 0;
        let placed = code.instructions.iter().zip(&builder.scope_of);
        for (index, (instruction, &scope)) in placed.enumerate().rev() {
            let value = Value::result_of(index);
            if !is_live[value] {
                if !always_stays(instruction) {
                    continue;
                }
                is_live[value] = true;
            }
            if instruction.op == Op::Phi {
                mark_from_phi(builder, is_live, &mut self.pending, value);
            } else if instruction.is_pooled() {
                is_live.set_each(code.operands(instruction), true);
            } else {
                is_live.set_each(&instruction.slots, true);
            }
            if std::mem::replace(&mut last_scope, scope) != scope {
                is_live[builder.control.branch_of(scope)] = true;
            }
        }
    }

    fn copy(&mut self, code: &Function, finished: &mut Function) {
        self.renamed.reset(code, Value::NONE);
        for (index, &constant) in code.constants.iter().enumerate() {
            if self.is_live[Value::pooled(index)] {
                self.renamed[Value::pooled(index)] = Value::pooled(finished.constants.len());
                finished.constants.push(constant);
            }
        }
        let mut next = 0;
        for position in 0..self.header_phis.len() {
            let (start, phi) = self.header_phis[position];
            let body = start.0 as usize + 1;
            self.copy_range(code, std::mem::replace(&mut next, body)..body, finished);
            if std::mem::take(&mut self.is_live[phi]) {
                self.move_header_phi(code, phi, finished);
            }
        }
        self.copy_range(code, next..code.instructions.len(), finished);
        for (old, new) in self.moved_phis.drain(..) {
            finished.instructions[new] =
                renamed(&self.renamed, code, &code.instructions[old], finished);
        }
    }

    fn copy_range(&mut self, code: &Function, range: Range<usize>, finished: &mut Function) {
        for (index, instruction) in range.clone().zip(&code.instructions[range]) {
            let value = Value::result_of(index);
            let closes_live_branch = || {
                matches!(instruction.op, Op::Else | Op::EndIf)
                    && self.is_live[Value(instruction.immediate)]
            };
            if self.is_live[value] || closes_live_branch() {
                let instruction = renamed(&self.renamed, code, instruction, finished);
                self.renamed[value] = Value::result_of(finished.instructions.len());
                finished.instructions.push(instruction);
            }
        }
    }

    /// Keeps a place for a phi, whose operands have no new names yet. An alias takes its target's name.
    fn move_header_phi(&mut self, code: &Function, phi: Value, finished: &mut Function) {
        let instruction = code.instructions[phi.0 as usize];
        if instruction.op == Op::Alias {
            self.renamed[phi] = self.renamed[instruction.slots[0]];
            finished.unsettled.push(self.renamed[phi]);
        } else {
            self.renamed[phi] = Value::result_of(finished.instructions.len());
            self.moved_phis.push((phi.0 as usize, finished.instructions.len()));
            finished.instructions.push(instruction);
        }
    }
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
            _ => builder.control.branch_of(builder.scope_of[index]),
        };
        for &needed in builder.function.operands(instruction).iter().chain([&construct]) {
            let is_new = !std::mem::replace(&mut is_live[needed], true);
            if is_new && needed > phi && needed.instruction().is_some() {
                pending.push(needed);
            }
        }
    }
}

#[inline(always)]
fn renamed(
    names: &ValueMap<Value>,
    code: &Function,
    instruction: &Instruction,
    finished: &mut Function,
) -> Instruction {
    if instruction.is_pooled() {
        finished.attach_pooled(
            *instruction,
            code.operands(instruction).iter().map(|&operand| names[operand]),
        )
    } else {
        let [first, second, third] = instruction.slots;
        Instruction { slots: [names[first], names[second], names[third]], ..*instruction }
    }
}

impl Builder {
    pub(crate) fn finish_function(&mut self) -> Result<Function> {
        self.check()?;
        match self.control.depth() {
            0 => Ok(self.sweep()),
            _ => Err(Error::internal("a construct was left open")),
        }
    }

    fn sweep(&mut self) -> Function {
        let mut buffers = std::mem::take(&mut self.sweep);
        buffers.header_phis.sort_unstable();
        for &(_, phi) in &buffers.header_phis {
            self.zero_if_never_set(phi);
        }
        let mut finished = self.spare.pop().unwrap_or_default();
        finished.clear();
        buffers.mark(self);
        buffers.copy(&self.function, &mut finished);
        finished.link();
        self.sweep = buffers;
        finished
    }

    fn zero_if_never_set(&mut self, phi: Value) {
        if let Some([Value::NONE, ..]) = self.function.operands_of(phi, Op::Alias) {
            let zero = self.constant(self.type_of(phi), 0);
            self.function.instructions[phi.0 as usize].slots[0] = zero;
        }
    }
}
