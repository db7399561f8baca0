//! Resources: their declarations, and the instructions that reach them.

mod atomics;
mod bindings;
mod buffers;
mod declare;
mod queries;
mod textures;

use shadelift_ir::interface::NoteKind;
use shadelift_ir::{Error, Result, Value};

pub(super) use bindings::Bindings;

use super::{Lanes, Lifting};
use crate::decode::{Instruction, Operand};
use crate::isa::{File, Kind, Opcode};

impl Lifting<'_> {
    pub(super) fn lift_resource_access(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        use Opcode::*;
        if self.classes.has_interfaces() && self.lift_for_each_slot(instruction)? {
            return Ok(());
        }
        if let Some(op) = atomics::operation(instruction.opcode) {
            return self.lift_atomic(instruction, op);
        }
        if let Some((op, layout)) = textures::sampling(instruction.opcode) {
            return self.lift_sampling(instruction, op, layout);
        }
        match instruction.opcode {
            LdRaw | LdRawStatus | LdStructured | LdStructuredStatus => {
                self.lift_buffer_load(instruction)
            }
            StoreRaw | StoreStructured => self.lift_buffer_store(instruction),
            Ld | LdStatus | LdMs | LdMsStatus | LdUavTyped | LdUavTypedStatus => {
                self.lift_texel_load(instruction)
            }
            StoreUavTyped => self.lift_texel_store(instruction),
            ImmAtomicAlloc | ImmAtomicConsume => self.lift_counter(instruction),
            ResInfo => self.lift_texture_size(instruction),
            BufInfo => self.lift_buffer_size(instruction),
            SampleInfo => self.lift_sample_count(instruction),
            SamplePos => self.lift_sample_position(instruction),
            opcode => Err(Error::internal(format!("`{}` has no lifting", opcode.name()))),
        }
    }

    /// Writes what was fetched through the swizzle of its resource, and the status if there is one.
    /// A `status` of [`Value::NONE`] stands for memory that cannot tell whether it is mapped.
    fn write_fetched(
        &mut self,
        instruction: &Instruction<'_>,
        resource: &Operand,
        fetched: Lanes,
        mut status: Value,
    ) -> Result<()> {
        let lanes = self.swizzle(resource, fetched, instruction.operands[0].written());
        let Some(operand) = status_operand(instruction) else {
            return self.write_result(instruction, lanes);
        };
        if status.is_none() {
            self.builder
                .note(NoteKind::Approximation, "a tiled buffer always reads as fully mapped");
            status = self.builder.u32(1);
        }
        let destination = self.destination(operand)?;
        self.write_result(instruction, lanes)?;
        self.write(destination, &[status; 4])
    }
}

/// The destination for the status of a tiled resource, unless it is absent or `null`.
fn status_operand<'a>(instruction: &Instruction<'a>) -> Option<&'a Operand> {
    let has_status = instruction.opcode.form().destinations.get(1) == Some(&Kind::Uint);
    instruction.operands.get(1).filter(|operand| has_status && operand.file != File::Null)
}

fn sources<'a>(instruction: &Instruction<'a>) -> &'a [Operand] {
    &instruction.operands[instruction.opcode.form().destinations.len()..]
}

#[cold]
fn unfit_resource() -> Error {
    Error::malformed("the resource is not of a kind that this instruction takes")
}
