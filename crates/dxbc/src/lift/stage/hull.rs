//! Merges the phases of a hull shader into one program that runs once for each output control point.
//!
//! Each invocation runs the control point phase. The first then runs every instance of the fork and
//! join phases in turn. They are unrolled, so that an instance's number is a constant and the patch
//! constants that it indexes stay plain values.

use shadelift_ir::interface::BuiltIn;
use shadelift_ir::{BarrierScope, Error, Op, Result, Value};

use super::REGISTERS;
use super::inputs::Fetch;
use super::state::at_most;
use crate::container::signature::Side;
use crate::isa::{File, Opcode};
use crate::lift::outline::Routine;
use crate::lift::{Lifting, locate};

/// Each instance of each phase writes a component of its own, so there can be no more.
const MAX_PHASE_INSTANCES: u32 = 4 * REGISTERS as u32;

impl Lifting<'_> {
    pub(in crate::lift) fn lift_hull_phases(&mut self) -> Result<()> {
        let mut phases = self.outline.phases.iter().enumerate().peekable();
        let point = self.builder.built_in(BuiltIn::InvocationId, 0);
        match phases.next_if(|(_, (opcode, _))| *opcode == Opcode::HsControlPointPhase) {
            Some((phase, (_, routine))) => self.lift_phase(phase, routine)?,
            None => self.pass_control_point_through(point)?,
        }
        self.write_vertex_outputs(0, point);
        self.clear_output_registers();
        if self.program.operands().any(|operand| operand.file == File::OutputControlPoint) {
            self.builder.barrier(BarrierScope::WORKGROUP);
        }

        let is_first = self.builder.is_zero(point);
        self.builder.begin_if(is_first);
        let mut instances = 0_u32;
        for (phase, (opcode, routine)) in phases {
            let heading = self.program.instruction(routine.instructions.start - 1);
            if *opcode == Opcode::HsControlPointPhase {
                let error = Error::malformed("the control point phase must come first, and once");
                return Err(locate(error, &heading));
            }
            let count = self.instance_count(routine);
            instances = at_most(instances.saturating_add(count), MAX_PHASE_INSTANCES)
                .map_err(|error| locate(error, &heading))?;
            for instance in 0..count {
                self.varyings.phase_instance = Some(instance);
                self.lift_phase(phase, routine)?;
            }
        }
        self.write_signature(Side::Patch, 0, Value::NONE);
        self.builder.end_if();
        Ok(())
    }

    fn lift_phase(&mut self, phase: usize, routine: &Routine) -> Result<()> {
        self.control.phase = phase;
        self.temporaries.clear();
        self.varyings.index_ranges.clear();
        self.lift_routine(routine)
    }

    /// What a hull shader with no control point phase does.
    fn pass_control_point_through(&mut self, point: Value) -> Result<()> {
        let last = self.vertex_count(Side::Input).map_or(0, |count| count - 1);
        let vertex = self.builder.binary_with(Op::UMin, point, last.into());
        for register in 0..REGISTERS as u32 {
            if self.signature(Side::Output).has_register(register) {
                let fetch = Fetch { op: Op::Input, operands: &[vertex] };
                let lanes = self.fetch_register(Side::Input, register, 0b1111, fetch)?;
                self.set_output_register(register, lanes);
            }
        }
        Ok(())
    }

    fn instance_count(&self, phase: &Routine) -> u32 {
        let mut instructions =
            phase.instructions.clone().map(|index| self.program.instruction(index));
        let declaration = instructions.find(|instruction| {
            matches!(instruction.opcode, Opcode::DclForkInstances | Opcode::DclJoinInstances)
        });
        declaration.map_or(1, |declaration| declaration.words[0].max(1))
    }
}
