//! Filtering in the shader, by the formulas of Vulkan's "Image Operations", for what hosts lack: gathers
//! from any level or shape, the minimum and maximum, a forced sRGB curve, and comparisons with colours.
//!
//! Each texel is sampled at its centre, so the host's sampler still wraps and supplies the border.

use shadelift_ir::interface::NoteKind;
use shadelift_ir::term::{Code, Term, with_code};
use shadelift_ir::{Builder, Op, TextureOperands, Value, texel};

use super::binding::{Bound, field};
use super::float::Float;
use super::operands::{Lookup, direction};
use super::sampling::levels;
use crate::lift::access::Data;
use crate::resources::image_key::ShaderFilter;
use crate::resources::views::sampler_field;
use crate::semantics;

const MINIMUM: u8 = 1;
const MAXIMUM: u8 = 2;
const NO_MIP_FILTER: u8 = 0;
const NEAREST_LEVEL: u8 = 1;
const ALPHA: u32 = 3;

/// The reference, unless the shader compares.
pub(super) fn host_reference(bound: &Bound, lookup: &Lookup) -> Value {
    match bound.sampler.and_then(|sampler| sampler.filter) {
        Some(_) => Value::NONE,
        None => lookup.operands.reference,
    }
}

/// Does to one channel of a texel what the host's sampler has left undone before filtering.
pub(super) fn prepared(
    builder: &mut Builder,
    bound: &Bound,
    lookup: &Lookup,
    channel: u32,
    value: Value,
) -> Value {
    let Some((sampler, settings)) = bound.sampler.and_then(|it| Some((it, it.filter?))) else {
        return value;
    };
    if lookup.operands.reference.is_none() {
        let is_curved = settings.forces_srgb && bound.holds_fractions && channel != ALPHA;
        return if is_curved { texel::from_srgb(builder, value) } else { value };
    }
    let function = field(builder, &sampler.words, sampler_field::COMPARISON);
    with_code(builder, |code| {
        let [reference, stored, function] =
            code.terms(&[lookup.operands.reference, value, function]);
        // The function has a bit each for less, equal and greater.
        let order = function
            .like(2)
            .unless(Float(reference).below(Float(stored)), 1)
            .unless(Float(stored).below(Float(reference)), 4);
        stored.float(1.0).only_if((function & order).differs(0)).value
    })
}

struct Filter<'a, 'b> {
    code: Code<'a>,
    bound: &'b Bound,
    lookup: &'b Lookup,
}

/// The texels around a point of one level.
struct Footprint<'a> {
    level: Float<'a>,
    /// For each axis: its size, the first texel, and the weight of the second.
    axes: Vec<[Float<'a>; 3]>,
}

impl<'a> Filter<'a, '_> {
    fn float(&self, value: Value) -> Float<'a> {
        Float(Term { code: self.code, value })
    }

    fn number(&self, number: f32) -> Float<'a> {
        Float(self.code.term(|builder| builder.f32(number)))
    }

    fn sampler_level(&self, (word, first, count): (usize, u32, u32), is_signed: bool) -> Float<'a> {
        let word = self.bound.sampler.map_or(Value::NONE, |sampler| sampler.words[word]);
        let fixed =
            self.code.term(|builder| semantics::field(builder, word, first, count, is_signed));
        Float::from_signed(fixed) * (1.0 / 256.0)
    }

    /// With the biases, and within the bounds of the instruction and the sampler.
    fn level_of_detail(&self) -> Float<'a> {
        let operands = &self.lookup.operands;
        let mut level =
            self.float(self.code.with(|builder| levels(builder, self.bound, self.lookup)[1]));
        if self.bound.sampler.is_some_and(|sampler| sampler.filter.is_some()) {
            level = level + self.sampler_level(sampler_field::BIAS, true);
        }
        let level = operands.bias.present().map_or(level, |bias| level + self.float(bias));
        let level =
            operands.minimum_level.present().map_or(level, |least| level.max(self.float(least)));
        let level = level.max(self.sampler_level(sampler_field::LOWEST_LEVEL, false));
        level.min(self.sampler_level(sampler_field::HIGHEST_LEVEL, false))
    }

    fn existing(&self, level: Float<'a>) -> Float<'a> {
        let count = self
            .code
            .term(|builder| self.bound.emit(builder, Op::TextureLevels, Default::default()));
        level.min(Float::from_signed(count - 1))
    }

    /// Halves go down.
    fn nearest(&self, level: Float<'a>) -> Float<'a> {
        self.existing(Float((level + 0.5).0.unary(Op::FCeil)) - 1.0)
    }

    fn footprint(&self, level: Float<'a>, is_linear: Term<'a>) -> Footprint<'a> {
        let (operands, number) = (&self.lookup.operands, level.to_unsigned().value);
        let sizes = self.code.with(|builder| self.bound.size(builder, number));
        let coordinates =
            self.lookup.face.map_or(operands.coordinates, |[u, v, _]| [u, v, Value::NONE]);
        let axis = |axis: usize| {
            let size = Float::from_signed(self.float(sizes[axis]).0);
            let mut position = self.float(coordinates[axis]) * size;
            if let Some(offset) = operands.offsets[axis].present() {
                position = position + Float::from_signed(self.float(offset).0);
            }
            let position = position.unless(is_linear, position - 0.5);
            [size, position.floor(), Float((position - position.floor()).0.only_if(is_linear))]
        };
        Footprint { level, axes: (0..self.bound.texture.dimension.sizes()).map(axis).collect() }
    }

    /// The channels of the texel that lies `steps` from the footprint's first.
    fn texel(&self, footprint: &Footprint<'a>, steps: [i8; 3]) -> Data {
        let mut coordinates = [Value::NONE; 3];
        for (axis, &[size, first, _]) in footprint.axes.iter().enumerate() {
            coordinates[axis] = ((first + (f64::from(steps[axis]) + 0.5)) / size).0.value;
        }
        let (bound, lookup, level) = (self.bound, self.lookup, footprint.level.0.value);
        self.code.with(|builder| {
            if let Some([.., face]) = lookup.face {
                builder.note(
                    NoteKind::Approximation,
                    "filtering in the shader takes the nearest texel beyond a cube's edge",
                );
                coordinates = direction(builder, [coordinates[0], coordinates[1], face]);
            }
            let (layer, reference) = (lookup.operands.layer, host_reference(bound, lookup));
            let operands =
                TextureOperands { coordinates, layer, level, reference, ..Default::default() };
            let texel = bound.emit(builder, Op::Sample, operands);
            [0, 1, 2, 3].map(|channel| {
                let value = builder.extract(texel, if reference.is_some() { 0 } else { channel });
                prepared(builder, bound, lookup, channel, value)
            })
        })
    }

    /// Each texel that a sample blends, with its weight.
    fn weighted_texels(&self, settings: ShaderFilter) -> Vec<(Float<'a>, Data)> {
        let (detail, [zero, one]) = (self.level_of_detail(), [0.0, 1.0].map(|it| self.number(it)));
        let [magnifies, minifies] =
            settings.is_linear.map(|it| self.code.term(|builder| builder.bool(it)));
        let is_linear = magnifies.unless(zero.below(detail), minifies);
        let levels = match settings.mip_filter {
            NO_MIP_FILTER => vec![(one, zero)],
            NEAREST_LEVEL => vec![(one, self.nearest(detail))],
            _ => {
                let (lower, share) = (detail.floor(), detail - detail.floor());
                vec![(one - share, self.existing(lower)), (share, self.existing(lower + 1.0))]
            }
        };
        let mut texels = Vec::new();
        for (share, level) in levels {
            let footprint = self.footprint(level, is_linear);
            for corner in
                0..if settings.is_linear == [false; 2] { 1 } else { 1 << footprint.axes.len() }
            {
                let steps = [0, 1, 2].map(|axis| corner >> axis & 1);
                let weight = footprint.axes.iter().zip(steps).fold(
                    share,
                    |weight, (&[.., second], step)| {
                        weight * if step == 1 { second } else { one - second }
                    },
                );
                texels.push((weight, self.texel(&footprint, steps)));
            }
        }
        texels
    }
}

pub(super) fn sample(
    builder: &mut Builder,
    bound: &Bound,
    lookup: &Lookup,
    settings: ShaderFilter,
) -> Data {
    builder.note(
        NoteKind::Approximation,
        "filtering in the shader has exact weights, and no anisotropy",
    );
    with_code(builder, |code| {
        let filter = Filter { code, bound, lookup };
        let (texels, zero) = (filter.weighted_texels(settings), filter.number(0.0));
        let (op, neutral) = match settings.reduction {
            MINIMUM => (Op::FMin, f32::MAX),
            MAXIMUM => (Op::FMax, f32::MIN),
            _ => (Op::FAdd, 0.0),
        };
        [0, 1, 2, 3].map(|channel| {
            let parts = texels.iter().map(|&(weight, texel)| {
                let value = filter.float(texel[channel]);
                filter
                    .number(neutral)
                    .unless(zero.below(weight), if op == Op::FAdd { value * weight } else { value })
                    .0
            });
            parts.reduce(|all, part| all.binary(op, part)).unwrap_or(zero.0).value
        })
    })
}

/// One channel of the texels at `steps` from the first that linear filtering would blend.
pub(super) fn gather(
    builder: &mut Builder,
    bound: &Bound,
    lookup: &Lookup,
    channel: u32,
    steps: [[i8; 2]; 4],
) -> Data {
    with_code(builder, |code| {
        let filter = Filter { code, bound, lookup };
        let mut level = filter.number(0.0);
        if let Some(sampler) =
            bound.sampler.filter(|_| bound.levels > 1 && lookup.operands.level != level.0.value)
        {
            let mip_filter =
                code.term(|builder| field(builder, &sampler.words, sampler_field::MIP_FILTER));
            level = level.unless(mip_filter.differs(0), filter.nearest(filter.level_of_detail()));
        }
        let footprint = filter.footprint(level, code.term(|builder| builder.bool(true)));
        steps.map(|[x, y]| filter.texel(&footprint, [x, y, 0])[channel as usize])
    })
}
