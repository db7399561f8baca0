//! Finishing a function: keep what its effects depend on, and copy that into a dense, linked list.

use super::Builder;
use crate::{Effect, Error, Flags, Function, Instruction, Op, Result, Value};

#[derive(Default)]
pub(super) struct Buffers {
    /// Each phi made for the start of a loop, with that loop. They lie wherever they were first needed.
    pub header_phis: Vec<(Value, Value)>,
    /// For each instruction, the `if` that must stay if it does.
    parents: Vec<Value>,
    is_live: Vec<bool>,
    pending: Vec<usize>,
    order: Vec<usize>,
    renamed: Vec<Value>,
    renamed_constants: Vec<Value>,
    operands: Vec<Value>,
}

/// Whether this is a phi that the sweep must move up to its loop.
fn is_header_phi(instruction: &Instruction) -> bool {
    instruction.op == Op::Phi && instruction.immediate != u32::MAX
}

fn always_stays(instruction: &Instruction) -> bool {
    match instruction.op.effect() {
        Effect::Writes => true,
        Effect::Control => !matches!(instruction.op, Op::If | Op::Else | Op::EndIf | Op::Phi),
        _ => instruction.flags.contains(Flags::VOLATILE),
    }
}

impl Buffers {
    fn find_parents(&mut self, code: &Function) {
        self.parents.clear();
        self.pending.clear();
        let (mut open, mut last_closed) = (Value::NONE, Value::NONE);
        for (index, instruction) in code.instructions.iter().enumerate() {
            let parent = match instruction.op {
                Op::If => std::mem::replace(&mut open, Value::result_of(index)),
                Op::EndIf => {
                    last_closed = open;
                    open = self.parents[open.0 as usize];
                    last_closed
                }
                Op::EndLoop => {
                    last_closed = Value::NONE;
                    open
                }
                Op::Alias => Value::NONE,
                Op::Phi if is_header_phi(instruction) => Value::NONE,
                Op::Phi => last_closed,
                _ => open,
            };
            self.parents.push(parent);
            if always_stays(instruction) {
                self.pending.push(index);
            }
        }
    }

    fn mark(&mut self, code: &Function) {
        self.is_live.clear();
        self.is_live.resize(code.instructions.len(), false);
        for &root in &self.pending {
            self.is_live[root] = true;
        }
        while let Some(index) = self.pending.pop() {
            let parent = self.parents[index];
            for needed in code
                .operands_at(index)
                .iter()
                .chain([&parent])
                .filter_map(|value| value.instruction())
            {
                if !std::mem::replace(&mut self.is_live[needed], true) {
                    self.pending.push(needed);
                }
            }
        }
    }

    /// Puts the live instructions in their final order, and numbers them.
    fn arrange(&mut self, code: &Function) {
        self.order.clear();
        self.header_phis.sort_unstable();
        let mut header_phis = self.header_phis.drain(..).peekable();
        for (index, instruction) in code.instructions.iter().enumerate() {
            let stays = match instruction.op {
                Op::Else | Op::EndIf => self.is_live[self.parents[index].0 as usize],
                Op::Alias => false,
                _ => self.is_live[index] && !is_header_phi(instruction),
            };
            if stays {
                self.order.push(index);
            }
            while let Some((_, phi)) = header_phis.next_if(|(start, _)| start.0 as usize == index) {
                let phi = phi.0 as usize;
                if self.is_live[phi] && code.instructions[phi].op == Op::Phi {
                    self.order.push(phi);
                }
            }
        }
        self.renamed.clear();
        self.renamed.resize(code.instructions.len(), Value::NONE);
        for (position, &index) in self.order.iter().enumerate() {
            self.renamed[index] = Value::result_of(position);
        }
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
        buffers.find_parents(&self.function);
        buffers.mark(&self.function);
        buffers.arrange(&self.function);
        buffers.renamed_constants.clear();
        buffers.renamed_constants.resize(self.function.constants.len(), Value::NONE);

        let mut finished = self.spare.pop().unwrap_or_default();
        finished.clear();
        for &index in &buffers.order {
            let instruction = self.function.instructions[index];
            buffers.operands.clear();
            for position in 0..self.function.operands(&instruction).len() {
                let mut operand = self.function.operands(&instruction)[position];
                if operand.instruction().is_some_and(|source| buffers.renamed[source].is_none()) {
                    operand = self.unaliased(operand, instruction.op);
                    buffers.renamed_constants.resize(self.function.constants.len(), Value::NONE);
                }
                buffers.operands.push(match (operand.instruction(), operand.constant_index()) {
                    (Some(source), _) => buffers.renamed[source],
                    (_, Some(constant)) => {
                        let renamed = &mut buffers.renamed_constants[constant];
                        if renamed.is_none() {
                            *renamed = Value::pooled(finished.constants.len());
                            finished.constants.push(self.function.constants[constant]);
                        }
                        *renamed
                    }
                    _ => Value::NONE,
                });
            }
            finished.push(instruction, &buffers.operands);
        }
        finished.link();
        self.sweep = buffers;
        finished
    }

    /// What an alias stands for. An unset variable may be left out of a phi, but is zero elsewhere.
    fn unaliased(&mut self, alias: Value, user: Op) -> Value {
        let target = self.resolve(alias);
        if target.is_none() && user != Op::Phi {
            self.constant(self.type_of(alias), 0)
        } else {
            target
        }
    }
}
