//! What depends on the stage: its fixed state, its inputs and outputs, and its own instructions.

mod geometry;
mod hull;
mod inputs;
mod outputs;
mod pixel;
mod signatures;
mod state;

use std::ops::Range;

use shadelift_ir::interface::Stage;
use shadelift_ir::{Error, Result, Value, Variable, VaryingId};

use super::Lifting;
use crate::container::signature::Side;
use crate::decode::{Instruction, Operand, Version};
use crate::isa::{File, fields};
use signatures::Signature;

/// The input or output registers that a stage may have.
const REGISTERS: usize = 32;

pub(super) fn of_version(version: Version) -> Stage {
    const STAGES: [Stage; 6] =
        [Stage::Pixel, Stage::Vertex, Stage::Geometry, Stage::Hull, Stage::Domain, Stage::Compute];
    STAGES[fields::STAGE.get(version.token) as usize]
}

#[derive(Default)]
pub(super) struct Varyings<'a> {
    signatures: [Signature<'a>; Side::ALL.len()],
    /// The output registers. They reach the varyings when the shader ends or emits a vertex.
    outputs: [[Option<Variable>; 4]; REGISTERS],
    /// The registers of their own that a pixel shader writes, such as its depth.
    system_outputs: Vec<(File, VaryingId, Variable)>,
    /// The varyings that exist only for stream output.
    captures: Vec<geometry::CapturedCopy>,
    /// The registers that an instruction may index, by their file.
    index_ranges: Vec<(File, Range<u32>)>,
    /// Which instance of a hull shader's fork or join phase is being lifted.
    phase_instance: Option<u32>,
    max_tessellation_factor: Option<f32>,
}

impl Lifting<'_> {
    pub(super) fn declare_index_range(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        let operand = &instruction.operands[0];
        let first = operand.values[register_dimension(operand)?];
        let range = first..first.saturating_add(instruction.words[0]);
        if range.end > REGISTERS as u32 {
            return Err(too_many_registers());
        }
        if !self.varyings.index_ranges.contains(&(operand.file, range.clone())) {
            self.varyings.index_ranges.push((operand.file, range));
        }
        Ok(())
    }

    /// The registers that an operand may name, given the value of its register index.
    fn possible_registers(&self, operand: &Operand, index: Value) -> Result<Range<u32>> {
        if let Some(register) = self.builder.as_constant(index) {
            return Ok(register as u32..(register as u32).saturating_add(1).min(REGISTERS as u32));
        }
        let base = operand.values[register_dimension(operand)?];
        let ranges = self.varyings.index_ranges.iter();
        let around_base =
            ranges.filter(|(file, range)| *file == operand.file && range.contains(&base));
        let union = around_base
            .map(|(_, range)| range.clone())
            .reduce(|all, range| all.start.min(range.start)..all.end.max(range.end));
        Ok(union.unwrap_or(0..REGISTERS as u32))
    }
}

/// Which index of an input or output is its register. One before it is the vertex.
fn register_dimension(operand: &Operand) -> Result<usize> {
    match operand.index_count {
        1 | 2 => Ok(usize::from(operand.index_count) - 1),
        _ => Err(Error::malformed("an input or output has one or two indices")),
    }
}

fn too_many_registers() -> Error {
    Error::malformed(format!("a stage has only {REGISTERS} input and output registers"))
}
