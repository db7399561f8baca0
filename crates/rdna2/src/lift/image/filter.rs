//! Filtering in the shader, by the formulas of Vulkan's "Image Operations", for what hosts lack: gathers
//! from any level or shape, the minimum and maximum, a forced sRGB curve, comparisons with colours, and images
//! that they do not sample. Weights have eight bits, as the hardware's do.
//!
//! Each texel is sampled at its centre, so the host's sampler still wraps and supplies the border. Where it
//! cannot be sampled, [`fetch`] does that.

use shadelift_ir::interface::{NoteKind, Scalar};
use shadelift_ir::term::{Code, Term, with_code};
use shadelift_ir::{Builder, Op, TextureOperands, Type as Width, Value, texel};

use super::binding::{Bound, field};
use super::fetch;
use super::float::Float;
use super::operands::{Lookup, direction};
use super::sampling::levels;
use crate::lift::access::Data;
use crate::resources::image::CUBE;
use crate::resources::views::sampler_field;
use crate::semantics;

const MINIMUM: u64 = 1;
const MAXIMUM: u64 = 2;
const NO_MIP_FILTER: u64 = 0;
const NEAREST_LEVEL: u64 = 1;
const WEIGHT_STEPS: f64 = 256.0;
const ALPHA: u32 = 3;

/// The reference, unless the shader compares.
pub(super) fn host_reference(bound: &Bound, lookup: &Lookup) -> Value {
    let is_hosts = bound.sampler.is_some_and(|sampler| sampler.is_comparison);
    if is_hosts { lookup.operands.reference } else { Value::NONE }
}

/// A field of the sampler that [`ShaderFilter`](crate::resources::sampler_key::ShaderFilter) has.
fn setting(builder: &mut Builder, bound: &Bound, place: (usize, u32, u32)) -> Value {
    use sampler_field::*;
    let Some(sampler) = bound.sampler else { return builder.u32(0) };
    let known = match (sampler.filter, place) {
        (Some(filter), REDUCTION) => filter.reduction,
        (Some(filter), FORCED_SRGB) => filter.forces_srgb.into(),
        (Some(filter), MAGNIFIES_LINEARLY) => filter.is_linear[0].into(),
        (Some(filter), MINIFIES_LINEARLY) => filter.is_linear[1].into(),
        (Some(filter), _) => filter.mip_filter,
        (None, REDUCTION | FORCED_SRGB) if builder.truth_of(sampler.is_filtered) == Some(false) => {
            0
        }
        _ => return field(builder, &sampler.words, place),
    };
    builder.u32(known.into())
}

/// Does to one channel of a texel what the host's sampler has left undone before filtering.
pub(super) fn prepared(
    builder: &mut Builder,
    bound: &Bound,
    lookup: &Lookup,
    channel: u32,
    value: Value,
) -> Value {
    let Some(sampler) = bound.sampler.filter(|sampler| !sampler.is_comparison) else {
        return value;
    };
    if lookup.operands.reference.is_none() {
        let is_forced = setting(builder, bound, sampler_field::FORCED_SRGB);
        if !bound.holds_fractions || channel == ALPHA || builder.as_constant(is_forced) == Some(0) {
            return value;
        }
        let (is_forced, linear) =
            (builder.is_not_zero(is_forced), texel::from_srgb(builder, value));
        return builder.select(is_forced, linear, value);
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

    fn setting(&self, place: (usize, u32, u32)) -> Term<'a> {
        self.code.term(|builder| setting(builder, self.bound, place))
    }

    /// Integers and samples are never blended, whatever the sampler says.
    fn may_blend(&self) -> bool {
        self.bound.scalar == Scalar::Float && !self.bound.texture.multisampled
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
        let is_unbiased = match self.bound.sampler {
            Some(sampler) if !self.bound.is_fetched => self.float(sampler.is_filtered).0,
            _ => self.code.constant(Width::B1, 1),
        };
        level = level.unless(is_unbiased, level + self.sampler_level(sampler_field::BIAS, true));
        let level = operands.bias.present().map_or(level, |bias| level + self.float(bias));
        let level =
            operands.minimum_level.present().map_or(level, |least| level.max(self.float(least)));
        let level = level.max(self.sampler_level(sampler_field::LOWEST_LEVEL, false));
        level.min(self.sampler_level(sampler_field::HIGHEST_LEVEL, false))
    }

    fn existing(&self, level: Float<'a>) -> Float<'a> {
        let first = self.number(0.0).0.value;
        let count = self.code.term(|builder| self.bound.size(builder, first)[3]);
        level.min(Float::from_signed(count - 1))
    }

    /// Halves go down.
    fn nearest(&self, level: Float<'a>) -> Float<'a> {
        self.existing(Float((level + 0.5).0.unary(Op::FCeil)) - 1.0)
    }

    fn footprint(&self, level: Float<'a>, is_linear: [Term<'a>; 3]) -> Footprint<'a> {
        let (operands, number) = (&self.lookup.operands, level.to_unsigned().value);
        let sizes = self.code.with(|builder| self.bound.size(builder, number));
        let coordinates =
            self.lookup.face.map_or(operands.coordinates, |[u, v, _]| [u, v, Value::NONE]);
        let axis = |axis: usize| {
            let size = Float::from_signed(self.float(sizes[axis]).0);
            let (mut position, is_linear) = (self.float(coordinates[axis]) * size, is_linear[axis]);
            if let Some((counts_texels, given)) = self.lookup.in_texels {
                position = position.unless(self.float(counts_texels).0, self.float(given[axis]));
            }
            if let Some(offset) = operands.offsets[axis].present() {
                position = position + Float::from_signed(self.float(offset).0);
            }
            let position = position.unless(is_linear, position - 0.5);
            let steps = ((position - position.floor()) * WEIGHT_STEPS).0.unary(Op::FRoundEven);
            [
                size,
                position.floor(),
                Float((Float(steps) * (1.0 / WEIGHT_STEPS)).0.only_if(is_linear)),
            ]
        };
        Footprint { level, axes: (0..self.bound.texture.dimension.sizes()).map(axis).collect() }
    }

    /// Where the sampler mirrors once, the shader mirrors and the host's sampler clamps.
    fn mirrored_once(&self, axis: u32, coordinate: Float<'a>) -> Float<'a> {
        let Some(sampler) = self.bound.sampler else { return coordinate };
        let mode = self.code.term(|builder| field(builder, &sampler.words, (0, 3 * axis, 3)));
        let mirrors = (mode & 1).differs(0) & mode.above(1);
        coordinate.unless(mirrors, Float(coordinate.0.unary(Op::FAbs)))
    }

    /// The channels of the texel that lies `steps` from the footprint's first.
    fn texel(&self, footprint: &Footprint<'a>, steps: [i8; 3]) -> Data {
        let mut coordinates = [Value::NONE; 3];
        for (axis, &[size, first, _]) in footprint.axes.iter().enumerate() {
            let step = f64::from(steps[axis]);
            coordinates[axis] = match self.bound.is_fetched {
                true => (first + step).0.operation(Op::FToSigned, Width::B32, &[]).value,
                false => self.mirrored_once(axis as u32, (first + (step + 0.5)) / size).0.value,
            };
        }
        let (bound, lookup, whole_level) =
            (self.bound, self.lookup, footprint.level.to_unsigned().value);
        self.code.with(|builder| {
            if bound.shape == CUBE && steps != [0; 3] {
                let message =
                    "filtering in the shader takes the nearest texel beyond a cube's edge";
                builder.note(NoteKind::Approximation, message);
            }
            let TextureOperands { layer, sample, .. } = lookup.operands;
            if bound.is_fetched {
                let operands = TextureOperands {
                    coordinates,
                    layer,
                    sample,
                    level: whole_level,
                    ..Default::default()
                };
                let texel = fetch::texel(builder, bound, operands);
                return [0, 1, 2, 3].map(|channel| {
                    prepared(builder, bound, lookup, channel, texel[channel as usize])
                });
            }
            if let Some([.., face]) = lookup.face {
                coordinates = direction(builder, [coordinates[0], coordinates[1], face]);
            }
            let (level, reference) = (footprint.level.0.value, host_reference(bound, lookup));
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
    fn weighted_texels(&self) -> Vec<(Float<'a>, Data)> {
        use sampler_field::{MAGNIFIES_LINEARLY, MINIFIES_LINEARLY, MIP_FILTER};
        let (detail, [zero, one]) = (self.level_of_detail(), [0.0, 1.0].map(|it| self.number(it)));
        let may_blend = self.code.constant(Width::B1, self.may_blend().into());
        let [magnifies, minifies] = [MAGNIFIES_LINEARLY, MINIFIES_LINEARLY]
            .map(|it| self.setting(it).differs(0) & may_blend);
        let is_linear = magnifies.unless(zero.below(detail), minifies);
        let mip_filter = self.setting(MIP_FILTER);
        let blends_levels = mip_filter.above(NEAREST_LEVEL) & may_blend;
        let (lower, share) = (detail.floor(), zero.unless(blends_levels, detail - detail.floor()));
        let first = self.nearest(detail).unless(blends_levels, self.existing(lower));
        let mut levels = vec![(one - share, first.unless(mip_filter.equals(NO_MIP_FILTER), zero))];
        if blends_levels.as_constant() != Some(0) {
            levels.push((share, self.existing(lower + 1.0)));
        }
        let mut texels = Vec::new();
        for (share, level) in levels {
            let footprint = self.footprint(level, [is_linear; 3]);
            for corner in
                0..if is_linear.as_constant() == Some(0) { 1 } else { 1 << footprint.axes.len() }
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

pub(super) fn sample(builder: &mut Builder, bound: &Bound, lookup: &Lookup) -> Data {
    if lookup.operands.level.is_none() {
        builder.note(NoteKind::Approximation, "filtering in the shader has no anisotropy");
    }
    with_code(builder, |code| {
        let filter = Filter { code, bound, lookup };
        let (texels, zero) = (filter.weighted_texels(), filter.number(0.0));
        if let [(_, texel)] = texels[..] {
            return texel;
        }
        let reduction = filter.setting(sampler_field::REDUCTION);
        [0, 1, 2, 3].map(|channel| {
            let [sum, least, most] = [(Op::FAdd, 0.0), (Op::FMin, f32::MAX), (Op::FMax, f32::MIN)]
                .map(|(op, neutral)| {
                    let parts = texels.iter().map(|&(weight, texel)| {
                        let value = filter.float(texel[channel]);
                        let part = if op == Op::FAdd { value * weight } else { value };
                        filter.number(neutral).unless(zero.below(weight), part).0
                    });
                    parts.reduce(|all, part| all.binary(op, part)).unwrap_or(zero.0)
                });
            sum.unless(reduction.equals(MINIMUM), least)
                .unless(reduction.equals(MAXIMUM), most)
                .value
        })
    })
}

/// The clamped level and the unclamped one, by Vulkan's "Scale Factor Operation".
pub(super) fn levels_from_gradients(
    builder: &mut Builder,
    bound: &Bound,
    lookup: &Lookup,
) -> [Value; 2] {
    let first = builder.u32(0);
    let sizes = bound.size(builder, first);
    with_code(builder, |code| {
        let filter = Filter { code, bound, lookup };
        let zero = filter.number(0.0);
        let [across, down] =
            [lookup.operands.gradient_x, lookup.operands.gradient_y].map(|gradient| {
                gradient.into_iter().zip(sizes).filter(|it| it.0.is_some()).fold(
                    zero,
                    |sum, (part, size)| {
                        let texels = filter.float(part) * Float::from_signed(filter.float(size).0);
                        sum + texels * texels
                    },
                )
            });
        let level = Float(across.max(down).0.unary(Op::FLog2)) * 0.5;
        [filter.existing(level.max(zero)), level].map(|level| level.0.value)
    })
}

/// One channel of the texels at `steps` from the first that linear filtering would blend. Unless it
/// `spans_rows`, the first is in the nearest row.
pub(super) fn gather(
    builder: &mut Builder,
    bound: &Bound,
    lookup: &Lookup,
    channel: u32,
    steps: [[i8; 2]; 4],
    spans_rows: bool,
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
        let footprint = filter.footprint(
            level,
            [true, spans_rows, true].map(|it| code.constant(Width::B1, it.into())),
        );
        steps.map(|[x, y]| filter.texel(&footprint, [x, y, 0])[channel as usize])
    })
}
