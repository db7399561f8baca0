//! A pixel program's attributes.
//!
//! The host interpolates wherever a program gives both steps the barycentrics that the hardware
//! supplied. A parameter for which that turns out not to hold is interpolated from its three vertices,
//! in a second attempt. So only such programs need barycentrics of the host.

use shadelift_ir::interface::{
    BuiltIn, Direction, Interpolation, Sampling, Scalar, Slot, Stage, Varying,
};
use shadelift_ir::{
    Builder, Error, Function, Instruction, Op, Result, Shader, Type as Width, Value, VaryingId,
};

use super::Wave;
use super::pixel::Claim;
use super::pixel::Inputs;
use super::provenance::construct;
use crate::decode::{Alu, Extension, Operand, Word};
use crate::opcodes::{InterpolationStep, Opcode, Operation, Part, Type};
use crate::semantics::scalar::ScalarUnit;
use crate::semantics::{Calculator, half};

/// The barycentrics that the hardware supplies for one way to interpolate.
#[derive(Clone, Copy)]
pub(super) struct Barycentrics {
    pub(super) pair: [Value; 2],
    pub(super) interpolation: Interpolation,
    pub(super) sampling: Sampling,
}

/// One channel of an attribute, and what its interpolator control says.
#[derive(Clone, Copy)]
struct Attribute {
    location: u32,
    channel: u32,
    /// Which half of it is meant, if it holds two.
    is_high: Option<bool>,
    /// The parameter cache holds the three vertices, and not the first and two differences.
    passes_through: bool,
}

/// A value that has been moved within the pixel: for each step, the derivative and its factor.
type Moves = Vec<(Op, Value)>;

/// A barycentric as an instruction reads it, and the lanes that do.
pub(super) type Weight = [Value; 2];

impl Wave<'_, '_> {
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
        let (is_absent, is_flat, is_sprite) = (control.flag(5), control.flag(10), control.flag(17));
        let takes_halves = step != InterpolationStep::Parameter && (high || control.flag(19));
        let attribute = Attribute {
            location: control.field(0, 5),
            channel: channel.into(),
            is_high: takes_halves.then_some(high),
            passes_through: is_absent && is_flat,
        };
        let default = match high && control.flag(20) {
            true => Some(control.field(21, 2)),
            false => (is_absent && !is_flat).then(|| control.field(8, 2)),
        };
        let reads_vertices = attribute.passes_through
            || (analysis.code.usage.per_vertex_attributes >> index & 1 == 1 && !is_flat)
            || self.program.inputs.per_vertex_parameters >> attribute.location & 1 == 1;
        let is_difference =
            step == InterpolationStep::Parameter && alu.sources[0] != Operand::Literal(2);
        let is_uniform = default.is_some() || (is_flat && !attribute.passes_through);
        let value = match default {
            _ if is_sprite && channel < 2 => {
                self.builder.built_in(BuiltIn::PointCoordinate, channel.into())
            }
            _ if is_sprite => self.builder.f32(f32::from(channel - 2)),
            _ if is_difference && is_uniform => self.builder.f32(0.0),
            // The high bit of the choice is for x, y and z, and the low bit for w.
            Some(choice) => self.builder.f32(Word(choice).field(u32::from(channel != 3), 1) as f32),
            None if is_uniform && reads_vertices => attribute.at_vertex(self.builder, 0),
            None if !reads_vertices && (is_flat || step == InterpolationStep::Parameter) => {
                let word = attribute.read(self.builder, Interpolation::Flat, Sampling::Center);
                attribute.number(self.builder, word)
            }
            None => self.interpolation_step(
                step,
                opcode,
                alu,
                attribute,
                reads_vertices || takes_halves,
            ),
        };
        let result = opcode.result.unwrap_or(Type::F32);
        let mode = self.mode.unwrap_or(analysis.state.mode);
        let value = self.builder.convert(Op::FConvert, result.width(), value);
        let mut calculator = Calculator::floats(self.builder, [Type::F32, result], mode, false);
        calculator.clamp = alu.clamp;
        let value = if result == Type::F16 { calculator.flushed_result(value) } else { value };
        let value =
            calculator.finish_float(Operation::Move, [Value::NONE; 3], value, alu.output_scale);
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
        let earlier_reads = self.program.inputs.reads.take();
        let mut source = |operand: Operand| match operand {
            Operand::Vector(number) => self.vector_word(number, 0),
            other => self.words(other, Type::F32)[0],
        };
        let has_addend = opcode.sources.len() > 1;
        let (weight, partial) = (
            source(alu.sources[0]),
            source(if has_addend { alu.sources[1] } else { alu.destination }),
        );
        self.program.inputs.reads = earlier_reads;
        if !reads_vertices {
            let weight = [weight, self.active()];
            let steps = &mut self.program.inputs.first_steps[attribute.location as usize];
            let pending = &mut steps[attribute.channel as usize];
            if step == InterpolationStep::First {
                pending.push(weight);
                return self.builder.u32(0);
            }
            let first_weight = (!pending.is_empty()).then(|| pending.remove(0));
            if let Some(value) =
                first_weight.and_then(|first| self.interpolate_by_host(attribute, [first, weight]))
            {
                return value;
            }
            self.program.inputs.needed_per_vertex |= 1 << attribute.location;
        }
        let builder = &mut *self.builder;
        let [first, second, third] = [0, 1, 2].map(|vertex| attribute.at_vertex(builder, vertex));
        let [to_second, to_third] = [second, third].map(|corner| match attribute.passes_through {
            true => corner,
            false => builder.binary(Op::FSub, corner, first),
        });
        match (step, alu.sources[0]) {
            (InterpolationStep::First, _) if has_addend => {
                let first = Attribute { is_high: attribute.is_high.or(Some(false)), ..attribute }
                    .number(builder, partial);
                builder.ternary(Op::FFma, to_second, weight, first)
            }
            (InterpolationStep::First, _) => builder.ternary(Op::FFma, to_second, weight, first),
            (InterpolationStep::Second, _) => builder.ternary(Op::FFma, to_third, weight, partial),
            (_, Operand::Literal(0)) => to_second,
            (_, Operand::Literal(1)) => to_third,
            _ => first,
        }
    }

    /// An attribute is linear in the barycentrics. So where a program has moved both along their
    /// derivatives, to interpolate at an offset, the attribute moves along its own.
    fn interpolate_by_host(&mut self, attribute: Attribute, [i, j]: [Weight; 2]) -> Option<Value> {
        let (kind, moves) = self.origin_of(attribute, j, 1)?;
        self.origin_of(attribute, i, 0)
            .filter(|(other, same)| other.pair == kind.pair && *same == moves)?;
        let centre = attribute.read(self.builder, kind.interpolation, kind.sampling);
        Some(moves.into_iter().rev().fold(centre, |sum, (derivative, factor)| {
            let slope = self.builder.unary(derivative, centre);
            self.builder.ternary(Op::FFma, slope, factor, sum)
        }))
    }

    /// The hardware's barycentrics, of which `value` is number `index`, perhaps moved.
    ///
    /// This looks through what other lanes, or other paths, have put in the barycentric's register,
    /// and leaves a claim that it was right to.
    fn origin_of(
        &mut self,
        attribute: Attribute,
        [mut value, active]: Weight,
        index: usize,
    ) -> Option<(Barycentrics, Moves)> {
        const DEEPEST: usize = 64;
        let (function, inputs) = (self.builder.function(), &mut self.program.inputs);
        let (known, claims) = (&inputs.barycentrics, &mut inputs.claims);
        let mut claim = |value, source| {
            claims.extend((value != source).then_some(Claim {
                parameter: attribute.location,
                active,
                value,
                source,
            }));
        };
        let (mut moves, mut sloped, mut start) = (Vec::new(), Vec::new(), value);
        for _ in 0..DEEPEST {
            if let Some(&found) = known.iter().find(|known| known.pair[index] == value) {
                claim(start, value);
                let is_in_scope = moves.iter().all(|&(_, factor)| self.builder.is_in_scope(factor));
                return (is_in_scope && sloped.iter().all(|&it| it == value))
                    .then_some((found, moves));
            }
            if let Some((derivative, of, factor, rest)) =
                step_along_derivative(function, written(function, value))
            {
                moves.push((derivative, factor));
                sloped.push(of);
                claim(start, written(function, value));
                (start, value) = (rest, rest);
                continue;
            }
            let made = function.definition(value)?;
            value = match (made.op, function.operands(made)) {
                (Op::Phi, [entering, ..]) if construct(function, made) == Some(Op::Loop) => {
                    *entering
                }
                (Op::Select | Op::Phi | Op::Alias, [.., last]) => *last,
                _ => return None,
            };
        }
        None
    }
}

/// Whether `value` is a derivative or a product with one, which may move a barycentric within its pixel.
pub(super) fn is_slope(function: &Function, value: Value) -> bool {
    let factors =
        function.operands_of(value, Op::FMul).map_or([value; 2], |[left, right, _]| [left, right]);
    factors.iter().any(|&it| function.definition(it).is_some_and(|made| made.op.is_derivative()))
}

/// What the active lanes wrote, if `value` is a vector write under a mask.
fn written(function: &Function, value: Value) -> Value {
    function.operands_of(value, Op::Select).map_or(value, |[_, written, _]| written)
}

/// Takes `derivative(of) * factor + rest` apart, fused or not.
fn step_along_derivative(function: &Function, sum: Value) -> Option<(Op, Value, Value, Value)> {
    let unfused = || {
        let [left, right, _] = function.operands_of(sum, Op::FAdd)?;
        [(left, right), (right, left)].into_iter().find_map(|(product, rest)| {
            function.operands_of(product, Op::FMul).map(|[left, right, _]| [left, right, rest])
        })
    };
    let [left, right, rest] = function.operands_of(sum, Op::FFma).or_else(unfused)?;
    [(left, right), (right, left)].into_iter().find_map(|(slope, factor)| {
        let made = function.definition(slope).filter(|made| made.op.is_derivative())?;
        Some((made.op, function.operands(made)[0], factor, rest))
    })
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

    fn number(self, builder: &mut Builder, word: Value) -> Value {
        self.is_high.map_or(word, |is_high| {
            let narrow = half(builder, word, is_high);
            builder.convert(Op::FConvert, Width::B32, narrow)
        })
    }

    fn at_vertex(self, builder: &mut Builder, vertex: u32) -> Value {
        let (varying, vertex) = (
            self.varying(builder, Interpolation::PerVertex, Sampling::Center),
            builder.u32(vertex),
        );
        let word = builder.input(varying, vertex, self.channel);
        self.number(builder, word)
    }

    fn read(
        self,
        builder: &mut Builder,
        interpolation: Interpolation,
        sampling: Sampling,
    ) -> Value {
        let varying = self.varying(builder, interpolation, sampling);
        read_at(builder, varying, sampling, self.channel)
    }
}

/// The first use declares where an input is sampled, and any other place is asked for.
pub(super) fn read_at(
    builder: &mut Builder,
    varying: VaryingId,
    sampling: Sampling,
    component: u32,
) -> Value {
    let (op, operands, count) = match sampling {
        _ if builder.interface[varying].sampling == sampling => {
            return builder.input(varying, Value::NONE, component);
        }
        Sampling::Centroid => (Op::InputAtCentroid, [Value::NONE; 2], 0),
        Sampling::Sample => (Op::InputAtSample, [builder.built_in(BuiltIn::SampleIndex, 0); 2], 1),
        _ => (Op::InputAtOffset, [builder.f32(0.0); 2], 2),
    };
    let components = builder.emit(
        Instruction::new(op, Width::B32).with_immediate(varying.0.into()),
        &operands[..count],
    );
    builder.extract(components, component)
}

/// A bit for each parameter that the host cannot interpolate. It does so in only one way for each location.
pub(super) fn parameters_to_redo(shader: &Shader, inputs: &Inputs) -> u32 {
    let unfinished =
        (0..).zip(&inputs.first_steps).filter(|(_, steps)| steps.iter().any(|it| !it.is_empty()));
    let mut mixed =
        unfinished.fold(inputs.needed_per_vertex, |all, (location, _)| all | 1 << location);
    let mut ways = [None; 32];
    if shader.interface.stage != Stage::Pixel {
        return mixed;
    }
    for instruction in shader.entry().instructions.iter().filter(|it| it.op.has_varying()) {
        let varying = &shader.interface[instruction.varying()];
        if let (Direction::Input, Slot::Location { location, .. }) =
            (varying.direction, varying.slot)
            && *ways[location as usize].get_or_insert(varying.interpolation)
                != varying.interpolation
        {
            mixed |= 1 << location;
        }
    }
    mixed
}
