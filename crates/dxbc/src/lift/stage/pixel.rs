//! The pixel stage: interpolation, depth and coverage outputs, and discarding.

use shadelift_ir::interface::{
    BuiltIn, DepthBound, Direction, Interpolation, NoteKind, Sampling, Scalar, Slot, Stage, Varying,
};
use shadelift_ir::{Builder, Error, Op, Result, Type, Value, VaryingId};

use super::inputs::Fetch;
use crate::container::signature::Side;
use crate::decode::{Instruction, Operand};
use crate::isa::{File, Kind, Opcode, components, fields};
use crate::lift::Lifting;
use crate::lift::temporaries::zeroed_variable;

/// An offset of `eval_snapped` is a signed fraction of a pixel, of this many bits.
const SNAPPED_BITS: u32 = 4;

pub(super) fn is_interpolated(varying: &Varying) -> bool {
    matches!(varying.slot, Slot::Location { .. }) && varying.interpolation != Interpolation::Flat
}

impl Lifting<'_> {
    /// Declares how an input is interpolated, or an output that has a register of its own.
    pub(in crate::lift) fn declare_varying(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        let Some(operand) =
            instruction.operands.first().filter(|_| instruction.opcode.declares_varying())
        else {
            return Ok(());
        };
        let (built_in, bound) = match operand.file {
            File::Input if self.stage == Stage::Pixel => {
                return self.declare_pixel_input(instruction, operand);
            }
            File::Depth => (BuiltIn::Depth, None),
            File::DepthGreaterEqual => (BuiltIn::Depth, Some(DepthBound::GreaterEqual)),
            File::DepthLessEqual => (BuiltIn::Depth, Some(DepthBound::LessEqual)),
            File::OutputCoverage => (BuiltIn::SampleMask, None),
            File::StencilReference => (BuiltIn::StencilReference, None),
            _ => return Ok(()),
        };
        self.require_stage(&[Stage::Pixel])?;
        if self.builder.interface.find_built_in(Direction::Output, built_in).is_some() {
            return Err(Error::malformed("the output is declared already"));
        }
        let modes = &mut self.builder.interface.modes;
        modes.depth_bound = modes.depth_bound.or(bound);
        let varying = self.builder.built_in_varying(Direction::Output, built_in);
        self.varyings.system_outputs.push((operand.file, varying, zeroed_variable(self.builder)));
        Ok(())
    }

    fn declare_pixel_input(
        &mut self,
        instruction: &Instruction<'_>,
        operand: &Operand,
    ) -> Result<()> {
        let mode = fields::INTERPOLATION.name(instruction.token);
        let interpolation = match mode {
            "" | " constant" => Interpolation::Flat,
            fields::UNASSIGNED => return Err(Error::malformed("there is no such interpolation")),
            _ if mode.contains("noperspective") => Interpolation::Linear,
            _ => Interpolation::Perspective,
        };
        let sampling = match mode.rsplit(' ').next() {
            Some("centroid") => Sampling::Centroid,
            Some("sample") => Sampling::Sample,
            _ => Sampling::Center,
        };
        for place in self.signature(Side::Input).find(operand.values[0], operand.mask) {
            let link = self.link(Side::Input, place)?;
            let varying = &mut self.builder.interface[link.varying];
            match varying.slot {
                Slot::BuiltIn(BuiltIn::PixelPosition) => varying.sampling = sampling,
                _ if varying.scalar == Scalar::Float => {
                    (varying.interpolation, varying.sampling) = (interpolation, sampling)
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn runs_for_each_sample(&self) -> bool {
        self.builder.interface.varyings.iter().any(Varying::is_per_sample)
    }

    /// The targets give the sample's position whenever the shader runs for each, and else the centre's.
    /// All four components are linear on the screen, so their derivatives lead to any other place.
    pub(super) fn position_as_declared(&mut self, id: VaryingId, value: Value, axis: u32) -> Value {
        let for_each_sample = self.runs_for_each_sample();
        let builder = &mut *self.builder;
        let centre = |builder: &mut Builder, value| {
            let (corner, half) = (builder.unary(Op::FFloor, value), builder.f32(0.5));
            builder.binary(Op::FAdd, corner, half)
        };
        let offset = match (builder.interface[id].sampling, for_each_sample) {
            (Sampling::Centroid, false) => builder.centroid_offset(),
            (Sampling::Centroid, true) => {
                builder.note(
                    NoteKind::Approximation,
                    "`SV_Position` is at the sample, not the centroid",
                );
                return value;
            }
            (Sampling::Center, true) if axis < 2 => return centre(builder, value),
            // Devices differ in where they take it.
            (Sampling::Center, true) if axis == 3 => {
                builder.note(NoteKind::Approximation, "the w of `SV_Position` may be the sample's");
                return value;
            }
            (Sampling::Center, true) => [0, 1].map(|axis| {
                let given = builder.input(id, Value::NONE, axis);
                let centre = centre(builder, given);
                builder.binary(Op::FSub, centre, given)
            }),
            _ => return value,
        };
        match offset.get(axis as usize) {
            Some(&distance) => builder.binary(Op::FAdd, value, distance),
            None => builder.moved_on_screen(value, offset),
        }
    }

    pub(in crate::lift) fn lift_discard(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        self.require_stage(&[Stage::Pixel])?;
        let condition = self.test(instruction)?;
        self.builder.when(condition, |builder| builder.effect(Op::Demote, 0, &[]));
        Ok(())
    }

    /// Interpolates an input at another place than its declaration says.
    pub(in crate::lift) fn lift_evaluation(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        self.require_stage(&[Stage::Pixel])?;
        let (mask, input) = (instruction.operands[0].written(), &instruction.operands[1]);
        let fetch = match instruction.opcode {
            Opcode::EvalCentroid => Fetch { op: Op::InputAtCentroid, operands: &[] },
            Opcode::EvalSampleIndex => Fetch {
                op: Op::InputAtSample,
                operands: &[self.read_scalar(&instruction.operands[2], Kind::Int)?],
            },
            _ => Fetch {
                op: Op::InputAtOffset,
                operands: &self.snapped_offset(&instruction.operands[2])?,
            },
        };
        let register = self.fetch_operand(input, input.components_read(mask), fetch)?;
        let mut lanes = self.swizzle(input, register, mask);
        for lane in components(mask) {
            lanes[lane] = self.modify(input, Kind::Float, lanes[lane]);
        }
        self.write_result(instruction, lanes)
    }

    fn snapped_offset(&mut self, operand: &Operand) -> Result<[Value; 2]> {
        let [x, y, ..] = self.read(operand, Kind::Int, 0b11)?;
        let builder = &mut *self.builder;
        let (start, width) = (builder.u32(0), builder.u32(SNAPPED_BITS));
        let step = builder.f32(1.0 / (1 << SNAPPED_BITS) as f32);
        Ok([x, y].map(|bits| {
            let steps = builder.ternary(Op::SField, bits, start, width);
            let steps = builder.convert(Op::SignedToF, Type::B32, steps);
            builder.binary(Op::FMul, steps, step)
        }))
    }
}
