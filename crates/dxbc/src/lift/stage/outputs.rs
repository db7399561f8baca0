//! Output registers are variables, and are copied to their varyings when a vertex or pixel is done.

use shadelift_ir::interface::{BuiltIn, Slot, Varying};
use shadelift_ir::{Error, Flags, Op, Result, Value, Variable};

use super::REGISTERS;
use super::signatures::Link;
use crate::container::signature::Side;
use crate::decode::Operand;
use crate::isa::components;
use crate::lift::operands::undeclared;
use crate::lift::temporaries::zeroed_variable;
use crate::lift::{Lanes, Lifting};

/// The tessellator's own limit, so a shader that declares it needs no clamp.
const MAX_TESSELLATION_FACTOR: f32 = 64.0;

impl Lifting<'_> {
    fn output_variable(&mut self, register: u32, lane: usize) -> Variable {
        *self.varyings.outputs[register as usize][lane]
            .get_or_insert_with(|| zeroed_variable(self.builder))
    }

    /// The components of a mask in an output register, as they are here.
    pub(super) fn output_register(&mut self, register: u32, mask: u8) -> Lanes {
        let mut lanes = Lanes::default();
        for lane in components(mask) {
            let variable = self.output_variable(register, lane);
            lanes[lane] = self.builder.get(variable);
        }
        lanes
    }

    pub(super) fn set_output_register(&mut self, register: u32, lanes: Lanes) {
        for (lane, value) in lanes.into_iter().enumerate().filter(|(_, value)| value.is_some()) {
            let variable = self.output_variable(register, lane);
            self.builder.set(variable, value);
        }
    }

    pub(super) fn clear_output_registers(&mut self) {
        self.varyings.outputs = [[None; 4]; REGISTERS];
    }

    /// Writes `o#`. An index out of its range writes nothing.
    pub(in crate::lift) fn write_output(
        &mut self,
        operand: &Operand,
        index: Value,
        lanes: Lanes,
    ) -> Result<()> {
        let side = if self.varyings.phase_instance.is_some() { Side::Patch } else { Side::Output };
        if !operand.is_relative(0) && !self.signature(side).has_register(operand.values[0]) {
            return Err(undeclared(operand.file, operand.values[0]));
        }
        let is_computed = self.builder.as_constant(index).is_none();
        for register in self.possible_registers(operand, index)? {
            for lane in components(operand.mask) {
                let (variable, mut value) = (self.output_variable(register, lane), lanes[lane]);
                if is_computed {
                    let is_named = self.builder.binary_with(Op::Equal, index, register.into());
                    let old = self.builder.get(variable);
                    value = self.builder.select(is_named, value, old);
                }
                self.builder.set(variable, value);
            }
        }
        Ok(())
    }

    pub(in crate::lift) fn write_system_register(
        &mut self,
        operand: &Operand,
        lanes: Lanes,
    ) -> Result<()> {
        let output = self.varyings.system_outputs.iter().find(|(file, ..)| *file == operand.file);
        match (output, components(operand.mask).next()) {
            (Some(&(.., variable)), Some(lane)) => {
                self.builder.set(variable, lanes[lane]);
                Ok(())
            }
            _ => {
                Err(Error::malformed(format!("`{}` is not a declared output", operand.file.name())))
            }
        }
    }

    /// Copies the registers to the outputs of one vertex of a stream, or of the pixel.
    pub(in crate::lift) fn write_vertex_outputs(&mut self, stream: u32, vertex: Value) {
        self.write_signature(Side::Output, stream, vertex);
        self.write_captures(stream);
        for &(_, varying, variable) in &self.varyings.system_outputs {
            let mut value = self.builder.get(variable);
            if self.builder.interface[varying].slot == Slot::BuiltIn(BuiltIn::Depth) {
                // Depth is clamped to the viewport's range, which lies in this one, and NaN to its start.
                self.builder.float_flags = Flags::FLUSH | Flags::KEEP_NAN;
                value = self.builder.unary(Op::FSaturate, value);
            }
            self.builder.output(varying, Value::NONE, &[value]);
        }
    }

    pub(super) fn write_signature(&mut self, side: Side, stream: u32, vertex: Value) {
        for place in 0..self.signature(side).elements.len() {
            self.write_element(side, place, self.output_link(side, place), stream, vertex);
        }
        for number in 0..self.signature(side).copies.len() {
            let (place, link) = self.signature(side).copies[number];
            self.write_element(side, place, link, stream, vertex);
        }
    }

    #[inline]
    fn write_element(&mut self, side: Side, place: usize, link: Link, stream: u32, vertex: Value) {
        let element = &self.signature(side).elements[place];
        if element.stream != stream {
            return;
        }
        let mask = element.mask;
        let lanes = self.output_register(element.register, mask);
        let Varying { slot, components: count, .. } = self.builder.interface[link.varying];
        let mut values = [Value::NONE; Varying::MOST_COMPONENTS];
        for (value, lane) in values[link.first..].iter_mut().zip(components(mask)) {
            *value = self.limit_tessellation(slot, lanes[lane]);
        }
        self.builder.output(link.varying, vertex, &values[..count.into()]);
    }

    fn limit_tessellation(&mut self, slot: Slot, factor: Value) -> Value {
        let is_factor =
            matches!(slot, Slot::BuiltIn(BuiltIn::OuterTessellation | BuiltIn::InnerTessellation));
        match self.varyings.max_tessellation_factor {
            Some(limit) if is_factor && limit < MAX_TESSELLATION_FACTOR => {
                // Not a minimum, which would replace the NaN that culls the patch.
                let limit = self.builder.f32(limit);
                let is_over = self.builder.binary(Op::FLess, limit, factor);
                self.builder.select(is_over, limit, factor)
            }
            _ => factor,
        }
    }
}
