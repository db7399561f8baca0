//! Exports. They go to variables, which become the shader's outputs at its end.

use shadelift_ir::interface::{BuiltIn, Direction, Layout, Number, Scalar, Slot, Stage, Varying};
use shadelift_ir::{Error, Op, Result, Type as Width, Value, Variable, texel};

use super::Wave;
use super::access::Data;
use super::stages::NULL_PRIMITIVE;
use crate::decode::{Export, Word};

pub(super) mod target {
    pub(in crate::lift) const LAST_COLOR: u8 = 7;
    pub(in crate::lift) const DEPTH: u8 = 8;
    pub(in crate::lift) const NULL: u8 = 9;
    pub(in crate::lift) const POSITION: u8 = 12;
    pub(in crate::lift) const LAST_POSITION: u8 = 15;
    pub(in crate::lift) const PRIMITIVE: u8 = 20;
    pub(in crate::lift) const FIRST_PARAMETER: u8 = 32;
}

/// The colour format whose second register is alpha.
const RED_AND_ALPHA: u32 = 3;

/// By target, the channels that something exports.
#[derive(Default)]
pub(super) struct Outputs(std::collections::BTreeMap<u8, [Option<Variable>; 4]>);

impl Outputs {
    pub(super) fn has(&self, target: u8) -> bool {
        self.0.contains_key(&target)
    }
}

/// What the halves of a compressed export are, by the colour format.
fn half_number(format: u32) -> Number {
    match format {
        5 => Number::Unorm,
        6 => Number::Snorm,
        7 => Number::Uint,
        8 => Number::Sint,
        _ => Number::Float,
    }
}

impl Wave<'_, '_> {
    fn color_format(&self, slot: u8) -> u32 {
        Word(self.program.analysis.state.graphics.color_formats).field(4 * u32::from(slot), 4)
    }

    pub(super) fn export(&mut self, export: &Export) -> Result<()> {
        match (self.program.analysis.state.stage, export.target) {
            (
                Stage::Vertex | Stage::Domain | Stage::Geometry,
                target::POSITION..=target::LAST_POSITION
                | target::PRIMITIVE
                | target::FIRST_PARAMETER..,
            )
            | (Stage::Pixel, ..=target::NULL) => {}
            (stage, _) => {
                return Err(Error::malformed(format!(
                    "a {} program cannot export to this target",
                    stage.name()
                )));
            }
        }
        let active = self.active();
        if self.program.inputs.reads.is_some() && !self.program.analysis.code.usage.writes_memory {
            self.program.inputs.exporting.push(active);
        }
        for (channel, value) in self
            .exported_channels(export)
            .into_iter()
            .enumerate()
            .filter(|(_, value)| value.is_some())
        {
            let initial = self.unwritten(export.target, channel);
            let variables = self.program.outputs.0.entry(export.target).or_default();
            let variable = *variables[channel]
                .get_or_insert_with(|| self.builder.function_variable(Width::B32, initial));
            let old = self.builder.get(variable);
            let new = self.builder.select(active, value, old);
            self.builder.set(variable, new);
        }
        if export.valid_mask
            && self.stage() == Stage::Pixel
            && !self.was_live(active)
            && !self.is_whole_quads(active)
        {
            let is_discarded = self.builder.not(active);
            self.builder.when(is_discarded, |builder| builder.effect(Op::Demote, 0, &[]));
        }
        Ok(())
    }

    fn exported_channels(&mut self, export: &Export) -> Data {
        let format =
            if export.target <= target::LAST_COLOR { self.color_format(export.target) } else { 0 };
        let mut values: Data = std::array::from_fn(|index| {
            let channels = if export.compressed { 3 << (2 * index) } else { 1 << index };
            match export.channels & channels {
                0 => self.builder.u32(0),
                _ => self.vector_word(export.sources[index], 0),
            }
        });
        let exported =
            (0..4).filter(|channel| export.channels >> channel & 1 == 1 && !export.compressed);
        exported.for_each(|channel| self.program.inputs.note_selected(&[values[channel]]));
        if export.compressed && export.target == target::DEPTH {
            // The stencil value is in the high half of the first register, and the mask starts the second.
            let stencil = self.builder.bits(values[0], 16, 8);
            values = [Value::NONE, stencil, self.builder.bits(values[1], 0, 16), Value::NONE];
        } else if export.compressed {
            values = texel::decode(
                self.builder,
                Layout { bits: [16; 4], number: half_number(format), is_bgr: false },
                values,
            );
        }
        let mut values = [0, 1, 2, 3].map(|channel| {
            if export.channels >> channel & 1 == 1 { values[channel] } else { Value::NONE }
        });
        if format == RED_AND_ALPHA {
            values.swap(1, 3);
        }
        values
    }

    /// A vertex's channels are (0, 0, 0, 1) until they are exported, and a pixel's are zero.
    fn unwritten(&mut self, target: u8, channel: usize) -> Value {
        if target == target::PRIMITIVE {
            return self.builder.u32(NULL_PRIMITIVE);
        }
        let is_one =
            channel == 3 && (target == target::POSITION || target >= target::FIRST_PARAMETER);
        self.builder.f32(if is_one { 1.0 } else { 0.0 })
    }

    /// Takes back every export, for another run of the program.
    pub(super) fn reset_outputs(&mut self) {
        for (target, variables) in self.program.outputs.0.clone() {
            for (channel, variable) in variables.into_iter().enumerate() {
                let initial = self.unwritten(target, channel);
                variable.into_iter().for_each(|variable| self.builder.set(variable, initial));
            }
        }
    }

    pub(super) fn final_channels(&mut self, target: u8) -> Data {
        let variables = self.program.outputs.0.get(&target).copied().unwrap_or_default();
        [0, 1, 2, 3].map(|channel| match variables[channel] {
            Some(variable) => self.builder.get(variable),
            None => self.unwritten(target, channel),
        })
    }

    fn write(&mut self, mut varying: Varying, values: &[Value]) {
        varying.components = values.len() as u8;
        let varying = self.builder.add_varying(varying);
        self.builder.output(varying, Value::NONE, values);
    }

    fn write_built_in(&mut self, built_in: BuiltIn, values: &[Value]) {
        self.write(Varying::built_in(Direction::Output, built_in), values);
    }

    /// Those of a pixel.
    pub(super) fn write_outputs(&mut self) {
        let (graphics, probed) = (&self.program.analysis.state.graphics, self.probed_color());
        for (target, variables) in self.program.outputs.0.clone() {
            let values = self.final_channels(target);
            if target == target::DEPTH {
                let built_ins = [BuiltIn::Depth, BuiltIn::StencilReference, BuiltIn::SampleMask];
                for (channel, built_in) in built_ins.into_iter().enumerate() {
                    if variables[channel].is_some() && graphics.takes_depth_channel(channel) {
                        // Above the stencil's reference is a value for its operation, which hosts lack.
                        let bits = if built_in == BuiltIn::StencilReference { 8 } else { 32 };
                        let value = self.builder.bits(values[channel], 0, bits);
                        self.write_built_in(built_in, &[value]);
                    }
                }
            } else if let Some(color) = graphics.color_target(target) {
                let scalar = match half_number(self.color_format(target)) {
                    Number::Uint => Scalar::Uint,
                    Number::Sint => Scalar::Sint,
                    _ => color.scalar,
                };
                let values = color
                    .channels
                    .map(|channel| probed.unwrap_or(values)[usize::from(channel % 4)]);
                let slot = Slot::Location { location: color.location.into(), component: 0 };
                self.write(Varying::new(Direction::Output, slot, scalar, 4), &values);
            }
        }
    }
}
