//! Exports. They go to variables, which become the shader's outputs at its end.

use shadelift_ir::interface::{BuiltIn, Direction, Layout, Number, Scalar, Slot, Stage, Varying};
use shadelift_ir::{Error, Op, Result, Type as Width, Value, Variable, texel};

use super::Wave;
use super::access::Data;
use crate::decode::{Alu, Export, Word};
use crate::semantics::scalar::immediate;

mod target {
    pub(super) const LAST_COLOR: u8 = 7;
    pub(super) const DEPTH: u8 = 8;
    pub(super) const NULL: u8 = 9;
    pub(super) const POSITION: u8 = 12;
    pub(super) const LAST_POSITION: u8 = 15;
    pub(super) const PRIMITIVE: u8 = 20;
    pub(super) const FIRST_PARAMETER: u8 = 32;
}

/// Bits of the register that says what the later position exports hold.
mod vertex_output {
    pub(super) const CLIP_DISTANCES: u32 = 0;
    pub(super) const CULL_DISTANCES: u32 = 8;
    pub(super) const POINT_SIZE: u32 = 16;
    pub(super) const LAYER: u32 = 18;
    pub(super) const VIEWPORT: u32 = 19;
    /// This export and the two for distances follow the position, if they are there.
    pub(super) const HAS_MISCELLANY: u32 = 21;
}

/// The colour format whose second register is alpha.
const RED_AND_ALPHA: u32 = 3;

/// By target, the channels that something exports.
#[derive(Default)]
pub(super) struct Outputs(std::collections::BTreeMap<u8, [Option<Variable>; 4]>);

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
    pub(super) fn send_message(&mut self, alu: &Alu) -> Result<()> {
        const ALLOCATE: u32 = 9;
        match (self.stage(), immediate(alu).field(0, 4)) {
            (Stage::Vertex, ALLOCATE) => Ok(()),
            (_, message) => Err(Error::unsupported(format!(
                "message {message} is not translated in this stage"
            ))),
        }
    }

    fn color_format(&self, slot: u8) -> u32 {
        Word(self.program.analysis.state.graphics.color_formats).field(4 * u32::from(slot), 4)
    }

    pub(super) fn export(&mut self, export: &Export) -> Result<()> {
        match (self.stage(), export.target) {
            (Stage::Vertex, target::PRIMITIVE) if self.program.analysis.code.usage.uses_lds => {
                return Err(Error::unsupported(
                    "the program makes its primitives through LDS, and geometry and culling programs are not translated",
                ));
            }
            (Stage::Vertex, target::PRIMITIVE) => return Ok(()),
            (
                Stage::Vertex,
                target::POSITION..=target::LAST_POSITION | target::FIRST_PARAMETER..,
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
        if export.valid_mask && self.stage() == Stage::Pixel && !self.was_live(active) {
            let is_discarded = self.builder.not(active);
            self.builder.when(is_discarded, |builder| builder.effect(Op::Demote, 0, &[]));
        }
        Ok(())
    }

    fn exported_channels(&mut self, export: &Export) -> Data {
        let format =
            if export.target <= target::LAST_COLOR { self.color_format(export.target) } else { 0 };
        let mut values = export.sources.map(|number| self.vector_word(number, 0));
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
        let is_one =
            channel == 3 && (target == target::POSITION || target >= target::FIRST_PARAMETER);
        self.builder.f32(if is_one { 1.0 } else { 0.0 })
    }

    fn final_channels(&mut self, target: u8) -> Data {
        let variables = self.program.outputs.0.get(&target).copied().unwrap_or_default();
        [0, 1, 2, 3].map(|channel| match variables[channel] {
            Some(variable) => self.builder.get(variable),
            None => self.unwritten(target, channel),
        })
    }

    fn write(&mut self, mut varying: Varying, values: &[Value]) {
        varying.components = values.len() as u8;
        varying.invariant = varying.slot == Slot::BuiltIn(BuiltIn::Position);
        let varying = self.builder.add_varying(varying);
        self.builder.output(varying, Value::NONE, values);
    }

    fn write_built_in(&mut self, built_in: BuiltIn, values: &[Value]) {
        self.write(Varying::built_in(Direction::Output, built_in), values);
    }

    pub(super) fn write_outputs(&mut self) {
        if self.stage() == Stage::Vertex {
            self.write_positions();
        }
        let colors = self.program.analysis.state.graphics.color_targets;
        for (target, variables) in self.program.outputs.0.clone() {
            let values = self.final_channels(target);
            let (location, scalar) = match target {
                target::DEPTH => {
                    let built_ins =
                        [BuiltIn::Depth, BuiltIn::StencilReference, BuiltIn::SampleMask];
                    for channel in
                        (0..built_ins.len()).filter(|&channel| variables[channel].is_some())
                    {
                        self.write_built_in(built_ins[channel], &[values[channel]]);
                    }
                    continue;
                }
                target::FIRST_PARAMETER.. => (target - target::FIRST_PARAMETER, Scalar::Float),
                _ => match colors.get(usize::from(target)).copied().flatten() {
                    Some(color) => match half_number(self.color_format(target)) {
                        Number::Uint => (color.location, Scalar::Uint),
                        Number::Sint => (color.location, Scalar::Sint),
                        _ => (color.location, color.scalar),
                    },
                    None => continue,
                },
            };
            let slot = Slot::Location { location: location.into(), component: 0 };
            self.write(Varying::new(Direction::Output, slot, scalar, 4), &values);
        }
    }

    fn write_positions(&mut self) {
        use vertex_output::*;
        let position = self.final_channels(target::POSITION);
        self.write_built_in(BuiltIn::Position, &position);
        let (control, zero) =
            (Word(self.program.analysis.state.graphics.vertex_outputs), self.builder.u32(0));
        let mut last = target::POSITION;
        let [[size, _, indices, _], low, high] = [0, 1, 2].map(|index| {
            let is_there = control.flag(HAS_MISCELLANY + index);
            last += u8::from(is_there);
            if is_there { self.final_channels(last) } else { [zero; 4] }
        });
        let (layer, viewport) =
            (self.builder.bits(indices, 0, 11), self.builder.bits(indices, 16, 4));
        for (bit, built_in, value) in [
            (POINT_SIZE, BuiltIn::PointSize, size),
            (LAYER, BuiltIn::Layer, layer),
            (VIEWPORT, BuiltIn::Viewport, viewport),
        ] {
            if control.flag(bit) {
                self.write_built_in(built_in, &[value]);
            }
        }
        // Drivers mark a clip distance for culling too, which adds nothing.
        let clipping = control.field(CLIP_DISTANCES, 8);
        for (mask, built_in) in [
            (clipping, BuiltIn::ClipDistance),
            (control.field(CULL_DISTANCES, 8) & !clipping, BuiltIn::CullDistance),
        ] {
            let distances =
                (0..).zip([low, high].concat()).filter(|(index, _)| mask >> index & 1 == 1);
            let distances: Vec<_> = distances.map(|(_, distance)| distance).collect();
            if !distances.is_empty() {
                self.write_built_in(built_in, &distances);
            }
        }
    }
}
