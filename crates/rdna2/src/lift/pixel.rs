//! A pixel program's inputs: its first registers, its attributes, and whole-quad mode.
//!
//! Interpolation is lifted literally, from the three vertices and the barycentrics. Where the second
//! step is given a barycentric that the hardware supplied, the host interpolates instead, and the
//! literal code is dead. So only programs that compute their own barycentrics need them of the host.

use shadelift_ir::interface::{
    BuiltIn, Direction, Interpolation, NoteKind, Sampling, Scalar, Slot, Stage, Varying,
};
use shadelift_ir::{
    Builder, Error, Instruction, Op, Result, Shader, Type as Width, Value, VaryingId,
};

use super::Wave;
use crate::decode::{Alu, Extension, Operand, Word};
use crate::opcodes::{InterpolationStep, Opcode, Part, Type};
use crate::semantics::scalar::{SCC, ScalarUnit, any_bit};
use crate::semantics::{Calculator, join_halves};

/// What a bit of the input address and enable registers stands for.
#[derive(Clone, Copy)]
enum Input {
    Barycentrics(Interpolation, Sampling),
    /// This many registers, of something that hosts do not have.
    Absent(u8),
    Position(u32),
    FrontFace,
    Ancillary,
    Coverage,
    WholePosition,
}

const INPUTS: [Input; 16] = [
    Input::Barycentrics(Interpolation::Perspective, Sampling::Sample),
    Input::Barycentrics(Interpolation::Perspective, Sampling::Center),
    Input::Barycentrics(Interpolation::Perspective, Sampling::Centroid),
    Input::Absent(3),
    Input::Barycentrics(Interpolation::Linear, Sampling::Sample),
    Input::Barycentrics(Interpolation::Linear, Sampling::Center),
    Input::Barycentrics(Interpolation::Linear, Sampling::Centroid),
    Input::Absent(1),
    Input::Position(0),
    Input::Position(1),
    Input::Position(2),
    Input::Position(3),
    Input::FrontFace,
    Input::Ancillary,
    Input::Coverage,
    Input::WholePosition,
];
const PULL_MODEL: u32 = 3;

#[derive(Default)]
pub(super) struct Inputs {
    /// The second barycentric of each pair.
    barycentrics: Vec<(Value, Interpolation, Sampling)>,
    /// Whether this lane was active at the start.
    is_live: Value,
}

/// One channel of an attribute.
#[derive(Clone, Copy)]
struct Attribute {
    location: u32,
    channel: u32,
}

impl Wave<'_, '_> {
    /// Gives whether this lane starts active.
    pub(super) fn enter_pixel(&mut self) -> Value {
        let analysis = self.program.analysis;
        let (enabled, addressed) = (
            Word(analysis.state.graphics.input_enable),
            Word(analysis.state.graphics.input_address),
        );
        let mut number = 0;
        for (bit, input) in (0..).zip(INPUTS).filter(|(bit, _)| addressed.flag(*bit)) {
            for (index, value) in
                enabled.flag(bit).then(|| self.pixel_input(input)).into_iter().flatten().enumerate()
            {
                if value.is_some() {
                    self.builder.set(self.program.vectors[number + index], value);
                }
            }
            number += match input {
                Input::Barycentrics(..) => 2,
                Input::Absent(count) => count.into(),
                _ => 1,
            };
        }
        if enabled.flag(PULL_MODEL) {
            self.builder
                .note(NoteKind::Approximation, "the registers of the pull model are not filled");
        }
        // Helpers differ from other lanes only in what they write, and in what they show to the wave.
        let usage = &analysis.code.usage;
        self.program.inputs.is_live = if usage.writes_memory || usage.reads_other_lanes {
            let is_helper = self.builder.emit(Instruction::new(Op::IsHelper, Width::B1), &[]);
            self.builder.not(is_helper)
        } else {
            self.builder.bool(true)
        };
        self.program.inputs.is_live
    }

    fn pixel_input(&mut self, input: Input) -> [Value; 2] {
        let builder = &mut *self.builder;
        let value = match input {
            Input::Barycentrics(interpolation, sampling) => {
                let built_in = if interpolation == Interpolation::Linear {
                    BuiltIn::LinearBarycentrics
                } else {
                    BuiltIn::Barycentrics
                };
                let mut varying = Varying::built_in(Direction::Input, built_in);
                varying.sampling = sampling;
                let varying = builder.add_varying(varying);
                let pair = [1, 2].map(|vertex| builder.input(varying, Value::NONE, vertex));
                self.program.inputs.barycentrics.push((pair[1], interpolation, sampling));
                return pair;
            }
            Input::Absent(_) => Value::NONE,
            Input::Position(3) => {
                let (one, inverse) =
                    (builder.f32(1.0), builder.built_in(BuiltIn::PixelPosition, 3));
                builder.binary(Op::FDiv, one, inverse)
            }
            Input::Position(axis) => builder.built_in(BuiltIn::PixelPosition, axis),
            Input::FrontFace => {
                let (is_front, [front, back]) = (
                    builder.built_in(BuiltIn::FrontFacing, 0),
                    [1.0, -1.0].map(|sign| builder.f32(sign)),
                );
                builder.select(is_front, front, back)
            }
            Input::Ancillary => {
                let (sample, layer) = (
                    builder.built_in(BuiltIn::SampleIndex, 0),
                    builder.built_in(BuiltIn::Layer, 0),
                );
                let (sample, layer) = (
                    builder.binary_with(Op::Shl, sample, 8),
                    builder.binary_with(Op::Shl, layer, 16),
                );
                builder.or(sample, layer)
            }
            Input::Coverage => builder.built_in(BuiltIn::SampleMask, 0),
            Input::WholePosition => {
                let [x, y] = [0, 1].map(|axis| {
                    let position = builder.built_in(BuiltIn::PixelPosition, axis);
                    builder.convert(Op::FToUnsigned, Width::B32, position)
                });
                join_halves(builder, x, y)
            }
        };
        [value, Value::NONE]
    }

    /// Whether `condition` is the one under which a lane started active, or always holds.
    pub(super) fn was_live(&self, condition: Value) -> bool {
        condition == self.program.inputs.is_live || self.builder.truth_of(condition) == Some(true)
    }

    /// `s_wqm`. Derivatives show each lane its quad, so this needs no subgroups.
    pub(super) fn whole_quads(&mut self, alu: &Alu) {
        let mask = self.words(alu.sources[0], Type::Mask);
        let mut is_set = self.lane_bit(mask);
        if self.was_live(is_set) {
            is_set = self.builder.bool(true);
        }
        for op in [Op::DerivativeXFine, Op::DerivativeYFine] {
            if self.builder.as_constant(is_set).is_none() {
                let (zero, one) = (self.builder.f32(0.0), self.builder.f32(1.0));
                let number = self.builder.select(is_set, one, zero);
                let slope = self.builder.unary(op, number);
                let slope = self.builder.unary(Op::FAbs, slope);
                let differs = self.builder.binary(Op::FLess, zero, slope);
                is_set = self.builder.or(is_set, differs);
            }
        }
        let mask = self.ballot(is_set);
        self.set_words(alu.destination, mask);
        let any = any_bit(self.builder, mask);
        self.set(SCC, any);
    }

    pub(super) fn interpolate(
        &mut self,
        step: InterpolationStep,
        opcode: &Opcode,
        alu: &Alu,
    ) -> Result<()> {
        let (
            Extension::Attribute { index, channel, high },
            Operand::Vector(destination),
            Stage::Pixel,
        ) = (alu.extension, alu.destination, self.stage())
        else {
            return Err(Error::malformed("only a pixel program can interpolate"));
        };
        let analysis = self.program.analysis;
        let control =
            analysis.state.graphics.interpolators.get(usize::from(index)).copied().map(Word);
        let control = control.ok_or_else(|| Error::malformed("there are only 32 attributes"))?;
        let (has_default, is_flat, is_packed) =
            (control.flag(5), control.flag(10), control.flag(19));
        if high || is_packed {
            return Err(Error::unsupported("attributes that hold two halves are not translated"));
        }
        let attribute = Attribute { location: control.field(0, 5), channel: channel.into() };
        let is_difference =
            step == InterpolationStep::Parameter && alu.sources[0] != Operand::Literal(2);
        let reads_vertices = analysis.code.usage.per_vertex_attributes >> index & 1 == 1;
        let value = if is_difference && has_default {
            self.builder.f32(0.0)
        } else if has_default {
            // The high bit of the choice is for x, y and z, and the low bit for w.
            self.builder.f32(control.field(if channel == 3 { 8 } else { 9 }, 1) as f32)
        } else if !reads_vertices && (is_flat || step == InterpolationStep::Parameter) {
            attribute.read(self.builder, Interpolation::Flat, Sampling::Center)
        } else {
            self.interpolation_step(step, opcode, alu, attribute, reads_vertices)
        };
        let result = opcode.result.unwrap_or(Type::F32);
        let mode = self.mode.unwrap_or(analysis.state.mode);
        let value = self.builder.convert(Op::FConvert, result.width(), value);
        let mut calculator =
            Calculator { builder: self.builder, source: Type::F32, result, clamp: alu.clamp, mode };
        let value = calculator.finish_float(value, alu.output_scale, [Value::NONE; 3]);
        let value = self.with_part(
            destination,
            if result == Type::F16 { Part::Low } else { Part::Whole },
            value,
        );
        self.set_vectors(destination, &[value]);
        Ok(())
    }

    fn interpolation_step(
        &mut self,
        step: InterpolationStep,
        opcode: &Opcode,
        alu: &Alu,
        attribute: Attribute,
        reads_vertices: bool,
    ) -> Value {
        let mut source = |operand: Operand| match operand {
            Operand::Vector(number) => self.vector_word(number, 0),
            other => self.words(other, Type::F32)[0],
        };
        let (weight, partial) = (
            source(alu.sources[0]),
            source(if opcode.sources.len() > 1 { alu.sources[1] } else { alu.destination }),
        );
        if step == InterpolationStep::Second
            && !reads_vertices
            && let Some((interpolation, sampling)) = self.kind_of_barycentric(weight)
        {
            return attribute.read(self.builder, interpolation, sampling);
        }
        let builder = &mut *self.builder;
        let varying = attribute.varying(builder, Interpolation::PerVertex, Sampling::Center);
        let [first, second, third] = [0, 1, 2].map(|vertex| {
            let vertex = builder.u32(vertex);
            builder.input(varying, vertex, attribute.channel)
        });
        let [to_second, to_third] =
            [second, third].map(|corner| builder.binary(Op::FSub, corner, first));
        match (step, alu.sources[0]) {
            (InterpolationStep::First, _) => builder.ternary(Op::FFma, to_second, weight, first),
            (InterpolationStep::Second, _) => builder.ternary(Op::FFma, to_third, weight, partial),
            (_, Operand::Literal(0)) => to_second,
            (_, Operand::Literal(1)) => to_third,
            _ => first,
        }
    }

    /// Looks through what other lanes, or other paths, have put in the barycentric's register.
    fn kind_of_barycentric(&mut self, mut value: Value) -> Option<(Interpolation, Sampling)> {
        const DEEPEST: usize = 64;
        for _ in 0..DEEPEST {
            if let Some(&(_, interpolation, sampling)) =
                self.program.inputs.barycentrics.iter().find(|known| known.0 == value)
            {
                return Some((interpolation, sampling));
            }
            let function = self.builder.function();
            let made = function.definition(value)?;
            let (op, operands) = (made.op, function.operands(made));
            value = *operands.last().filter(|_| matches!(op, Op::Select | Op::Phi | Op::Alias))?;
            if op != Op::Alias {
                self.builder.note(NoteKind::AssumedDefault, "a register that held a barycentric is taken to hold it still, in the lanes that interpolate");
            }
        }
        None
    }
}

impl Attribute {
    fn varying(
        self,
        builder: &mut Builder,
        interpolation: Interpolation,
        sampling: Sampling,
    ) -> VaryingId {
        let (slot, interface) =
            (Slot::Location { location: self.location, component: 0 }, &builder.interface);
        let is_it = |known: &Varying| {
            known.direction == Direction::Input
                && known.slot == slot
                && known.interpolation == interpolation
        };
        interface.varying_ids().find(|&id| is_it(&interface[id])).unwrap_or_else(|| {
            let mut varying = Varying::new(Direction::Input, slot, Scalar::Float, 4);
            (varying.interpolation, varying.sampling) = (interpolation, sampling);
            varying.array = (interpolation == Interpolation::PerVertex).then_some(3);
            builder.add_varying(varying)
        })
    }

    /// The first use declares where it is sampled, and any other place is asked for.
    fn read(
        self,
        builder: &mut Builder,
        interpolation: Interpolation,
        sampling: Sampling,
    ) -> Value {
        let varying = self.varying(builder, interpolation, sampling);
        let (op, operands, count) = match sampling {
            _ if builder.interface[varying].sampling == sampling => {
                return builder.input(varying, Value::NONE, self.channel);
            }
            Sampling::Centroid => (Op::InputAtCentroid, [Value::NONE; 2], 0),
            Sampling::Sample => {
                (Op::InputAtSample, [builder.built_in(BuiltIn::SampleIndex, 0); 2], 1)
            }
            _ => (Op::InputAtOffset, [builder.f32(0.0); 2], 2),
        };
        let channels = builder.emit(
            Instruction::new(op, Width::B32).with_immediate(varying.0.into()),
            &operands[..count],
        );
        builder.extract(channels, self.channel)
    }
}

/// A host interpolates each location in one way.
pub(super) fn check_inputs(shader: &Shader) -> Result<()> {
    let interface = &shader.interface;
    if interface.stage != Stage::Pixel {
        return Ok(());
    }
    let mut ways = [None; 32];
    for instruction in
        shader.entry().instructions.iter().filter(|instruction| instruction.op.has_varying())
    {
        let varying = &interface[instruction.varying()];
        if let (Direction::Input, Slot::Location { location, .. }) =
            (varying.direction, varying.slot)
            && *ways[location as usize].get_or_insert(varying.interpolation)
                != varying.interpolation
        {
            return Err(Error::unsupported(format!(
                "parameter {location} is interpolated in two ways"
            ))
            .at(instruction.origin as usize));
        }
    }
    Ok(())
}
