//! A pixel program's first registers.

use shadelift_ir::interface::{BuiltIn, Direction, Interpolation, Sampling, Slot, Varying};
use shadelift_ir::{
    Builder, Function, Instruction, Interface, Op, Result, Shader, Type as Width, Value, rewrite,
};

use super::Wave;
use super::interpolation::Weight;
use super::interpolation::{Barycentrics, read_at};
use super::provenance::Prover;
use crate::WaveSize;
use crate::decode::Word;
use crate::semantics::join_halves;

/// Bits of the barycentric control register.
mod control {
    /// Each swaps the centre and the centroid for one input: perspective centre and centroid, then linear.
    pub(super) const SWAPS: [u32; 4] = [0, 4, 8, 12];
    pub(super) const POSITION_IS_CORNER: u32 = 20;
    pub(super) const FRONT_FACE_IS_INTEGER: u32 = 24;
}

/// What a bit of the input address and enable registers stands for.
#[derive(Clone, Copy)]
enum Input {
    Barycentrics(Interpolation, Sampling),
    /// The perspective barycentrics and one, each over w.
    PullModel,
    /// Of a line's stipple pattern, which hosts do not show.
    Stipple,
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
    Input::PullModel,
    Input::Barycentrics(Interpolation::Linear, Sampling::Sample),
    Input::Barycentrics(Interpolation::Linear, Sampling::Center),
    Input::Barycentrics(Interpolation::Linear, Sampling::Centroid),
    Input::Stipple,
    Input::Position(0),
    Input::Position(1),
    Input::Position(2),
    Input::Position(3),
    Input::FrontFace,
    Input::Ancillary,
    Input::Coverage,
    Input::WholePosition,
];

#[derive(Default)]
pub(super) struct Inputs {
    pub(super) barycentrics: Vec<Barycentrics>,
    /// A bit for each parameter that the shader must interpolate itself.
    pub(super) per_vertex_parameters: u32,
    /// Those that this attempt has found to belong there.
    pub(super) needed_per_vertex: u32,
    /// For each parameter and channel, the weights of the first steps that still wait for their second.
    pub(super) first_steps: [[Vec<Weight>; 4]; 32],
    /// The program exports a barycentric, or chooses between one and something else.
    selects_barycentrics: bool,
    /// Whether this lane was active at the start.
    is_live: Value,
    /// Whether it has a pixel, covered or not.
    pub(super) is_in_quad: Value,
    /// What the host's interpolation rests on.
    pub(super) claims: Vec<Claim>,
    /// On a host without barycentrics, what instructions other than interpolation read, each with its lanes.
    pub(super) reads: Option<Vec<[Value; 2]>>,
    /// There too, the lanes of each export, if exports are all that the program does.
    pub(super) exporting: Vec<Value>,
}

/// In the `active` lanes `value` is `source`, or else the shader must interpolate the parameter itself.
pub(super) struct Claim {
    pub(super) parameter: u32,
    pub(super) active: Value,
    pub(super) value: Value,
    pub(super) source: Value,
}

impl Inputs {
    pub(super) fn new(per_vertex_parameters: u32, lacks_barycentrics: bool) -> Self {
        Self { per_vertex_parameters, reads: lacks_barycentrics.then(Vec::new), ..Self::default() }
    }

    /// Checks the claims and the reads, now that every loop is closed.
    pub(super) fn check_provenance(&mut self, function: &Function, wave_size: WaveSize) {
        let mut prover = Prover::new(function, wave_size);
        for claim in &self.claims {
            if !prover
                .proves(claim.value, claim.active, &|value| (value == claim.source).then_some(true))
            {
                self.needed_per_vertex |= 1 << claim.parameter;
            }
        }
        let Some(reads) = self.reads.as_ref().filter(|reads| !reads.is_empty()) else { return };
        let mut is_stale = vec![false; function.instructions.len()];
        let weights = || self.barycentrics.iter().flat_map(|known| known.pair);
        weights().filter_map(Value::instruction).for_each(|index| is_stale[index] = true);
        let may_be = |is_stale: &[bool], value: Value| {
            value.instruction().is_some_and(|index| is_stale[index])
        };
        // A loop's phis come before some of their operands.
        const MOST_ROUNDS: u32 = 16;
        let mut is_growing = true;
        for _ in 0..MOST_ROUNDS {
            if !std::mem::take(&mut is_growing) {
                break;
            }
            for (index, made) in function.instructions.iter().enumerate() {
                if matches!(made.op, Op::Select | Op::Phi | Op::Alias)
                    && !is_stale[index]
                    && function.operands(made).iter().any(|&it| may_be(&is_stale, it))
                {
                    (is_stale[index], is_growing) = (true, true);
                }
            }
        }
        // Compilers let helpers and discarded lanes compute on whatever their registers hold.
        prover.within = [std::slice::from_ref(&self.is_live), &self.exporting];
        let is_weight = |value| weights().any(|weight| weight == value);
        let judge = |value| {
            if may_be(&is_stale, value) { is_weight(value).then_some(false) } else { Some(true) }
        };
        // A weight that is read as it is stays alive by itself, if anything comes of it.
        let mut stale =
            reads.iter().filter(|[value, _]| may_be(&is_stale, *value) && !is_weight(*value));
        self.selects_barycentrics |=
            is_growing || stale.any(|&[value, active]| !prover.proves(value, active, &judge));
    }

    /// Records values that the program itself puts in a select.
    pub(super) fn note_selected(&mut self, values: &[Value]) {
        let mut known = self.barycentrics.iter().flat_map(|known| known.pair);
        self.selects_barycentrics |= known.any(|weight| values.contains(&weight));
    }

    /// A masked write leaves a barycentric in the idle lanes of its register, which keeps it alive though
    /// the program is done with it. That must not be why a host without barycentrics is refused.
    pub(super) fn drop_stale_barycentrics(
        &self,
        shader: &mut Shader,
        builder: &mut Builder,
    ) -> Result<()> {
        let (function, interface) = (shader.entry(), &shader.interface);
        let reads_them = |interface: &Interface, instruction: &Instruction| {
            let slot = instruction.op.has_varying().then(|| interface[instruction.varying()].slot);
            matches!(slot, Some(Slot::BuiltIn(BuiltIn::Barycentrics | BuiltIn::LinearBarycentrics)))
        };
        let is_one = |&value: &Value| {
            let tuple = function
                .operands_of(value, Op::Extract)
                .and_then(|[tuple, ..]| function.definition(tuple));
            tuple.is_some_and(|made| reads_them(interface, made))
        };
        let mut users = function
            .instructions
            .iter()
            .filter(|it| function.operands(it).iter().any(is_one))
            .peekable();
        if self.selects_barycentrics
            || users.peek().is_none()
            || users.any(|it| !matches!(it.op, Op::Select | Op::Phi))
        {
            return Ok(());
        }
        rewrite::apply(
            shader,
            builder,
            &mut |builder: &mut Builder, instruction: &Instruction, _: &[Value]| {
                Ok(reads_them(&builder.interface, instruction).then(|| {
                    let zero = builder.u32(0);
                    builder.bundle(&[zero; 3])
                }))
            },
        )
    }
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
                Input::PullModel => 3,
                _ => 1,
            };
        }
        let (builder, usage) = (&mut *self.builder, &analysis.code.usage);
        let has_idle_lanes = builder.interface.modes.idle_lanes;
        let mut unless = |op: Op, may_hold: bool| {
            let holds =
                if may_hold { builder.operation(op, Width::B1, &[]) } else { builder.bool(false) };
            builder.not(holds)
        };
        // Helpers differ from other lanes only in what they write, and in what they show to the wave.
        let is_covered =
            unless(Op::IsHelper, has_idle_lanes || usage.writes_memory || usage.reads_other_lanes);
        let inputs = &mut self.program.inputs;
        inputs.is_in_quad = unless(Op::IsIdle, has_idle_lanes);
        inputs.is_live = builder.and(inputs.is_in_quad, is_covered);
        inputs.is_live
    }

    /// A shader has one input of each kind, which the first use declares.
    fn barycentrics(&mut self, interpolation: Interpolation, sampling: Sampling) -> [Value; 2] {
        let is_linear = interpolation == Interpolation::Linear;
        let built_in = if is_linear { BuiltIn::LinearBarycentrics } else { BuiltIn::Barycentrics };
        let known = self.builder.interface.find_built_in(Direction::Input, built_in);
        let varying = known.unwrap_or_else(|| {
            let mut varying = Varying::built_in(Direction::Input, built_in);
            // Declared for each sample, it would make the shader run for each, whichever use is live.
            varying.sampling =
                if sampling == Sampling::Sample { Sampling::Center } else { sampling };
            self.builder.add_varying(varying)
        });
        let pair = [1, 2].map(|vertex| read_at(self.builder, varying, sampling, vertex));
        self.program.inputs.barycentrics.push(Barycentrics { pair, interpolation, sampling });
        pair
    }

    fn pixel_input(&mut self, input: Input) -> [Value; 3] {
        let control = Word(self.program.analysis.state.graphics.barycentric_control);
        let builder = &mut *self.builder;
        let value = match input {
            Input::Barycentrics(interpolation, sampling) => {
                let first = if interpolation == Interpolation::Linear { 2 } else { 0 };
                let sampling = match sampling {
                    Sampling::Center if control.flag(control::SWAPS[first]) => Sampling::Centroid,
                    Sampling::Centroid if control.flag(control::SWAPS[first + 1]) => {
                        Sampling::Center
                    }
                    other => other,
                };
                let [i, j] = self.barycentrics(interpolation, sampling);
                return [i, j, Value::NONE];
            }
            Input::PullModel => {
                let inverse = builder.built_in(BuiltIn::PixelPosition, 3);
                let pair = self.barycentrics(Interpolation::Perspective, Sampling::Center);
                let [i, j] = pair.map(|weight| self.builder.binary(Op::FMul, weight, inverse));
                return [i, j, inverse];
            }
            Input::Stipple => builder.u32(0),
            Input::Position(axis @ (0 | 1)) if control.flag(control::POSITION_IS_CORNER) => {
                let centre = builder.built_in(BuiltIn::PixelPosition, axis);
                builder.unary(Op::FFloor, centre)
            }
            Input::FrontFace if control.flag(control::FRONT_FACE_IS_INTEGER) => {
                let is_front = builder.built_in(BuiltIn::FrontFacing, 0);
                builder.resize(Width::B32, is_front)
            }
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
                // As an inserted field, the sample's number dies unless it is read. Else the shader
                // would run for each sample.
                let above = builder.binary_with(Op::Shl, layer, 16);
                let operands = [above, sample, builder.u32(8), builder.u32(4)];
                builder.operation(Op::InsertField, Width::B32, &operands)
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
        [value, Value::NONE, Value::NONE]
    }

    /// Whether `condition` is the one under which a lane started active.
    pub(super) fn was_live(&self, condition: Value) -> bool {
        condition == self.program.inputs.is_live
    }

    /// Whether `condition` is certain to be the same in all lanes of a quad, and to hold where that has pixels.
    pub(super) fn is_whole_quads(&self, condition: Value) -> bool {
        condition == self.program.inputs.is_in_quad
            || self.builder.truth_of(condition) == Some(true)
    }
}
