//! Samples that give the least or greatest texel of their footprint.
//!
//! WebGPU has no such sampler, and Vulkan only as an option for some formats. So the code finds each texel
//! that the filter would give any weight, and takes it through a sampler that does not filter, which
//! still wraps, clamps and compares. Along an axis of 4 texels, 0.4 lies 1.1 past the first centre: the
//! texels are 1 and 2, at 0.375 and 0.625. At 0.375 itself both are texel 1.

use shadelift_ir::interface::{Dimension, Filter, SamplerState};
use shadelift_ir::{Flags, Op, ResourceId, Result, TextureOperands, Type, Value};

use super::textures::Bound;
use crate::lift::Lifter;
use crate::lift::math::{self, Float};
use crate::lift::stage::Reduction;

/// Samplers keep this many steps between two texels, so a point very near a centre is on it.
const STEPS: f64 = 256.0;

impl Lifter<'_> {
    /// The tuple that a sample gives.
    pub(super) fn reduce(
        &mut self,
        Reduction { op, state }: Reduction,
        texture: Bound,
        sampler: ResourceId,
        operands: TextureOperands,
    ) -> Result<Value> {
        self.builder.float_flags = Flags::NONE;
        let dimension = self.builder.interface[texture.resource].texture().map(|it| it.dimension);
        let dimension = dimension.unwrap_or_default();
        let detail = self.level_of_detail(&state, texture, sampler, operands);
        let is_magnified = self.builder.binary_with(Op::FLessEqual, detail, 0);
        let [magnifying, minifying] =
            [state.magnify, state.minify].map(|filter| self.builder.bool(filter == Filter::Linear));
        let blends = self.builder.select(is_magnified, magnifying, minifying);
        let mut texels = Vec::new();
        for level in self.levels_read(&state, texture, detail) {
            let sides = self.sides(texture, dimension, operands.coordinates, level, blends);
            for corner in 0..1 << dimension.coordinates() {
                let coordinates = [0, 1, 2].map(|axis| sides[axis][corner >> axis & 1]);
                let TextureOperands { layer, reference, offsets, .. } = operands;
                let texel = TextureOperands {
                    coordinates,
                    layer,
                    level,
                    reference,
                    offsets,
                    ..Default::default()
                };
                texels.push(self.texture_operation(Op::Sample, texture, sampler.0, texel));
            }
        }
        self.spend(16 * texels.len())?;
        let builder = &mut *self.builder;
        builder.float_flags = Flags::KEEP_NAN;
        let channels = (0..if operands.reference.is_some() { 1 } else { 4 }).map(|channel| {
            let first = builder.extract(texels[0], channel);
            texels[1..].iter().fold(first, |extreme, &texel| {
                let next = builder.extract(texel, channel);
                builder.binary(op, extreme, next)
            })
        });
        let channels: Vec<Value> = channels.collect();
        Ok(builder.bundle(&channels))
    }

    /// With the bias and all clamps. It is 0 where it decides nothing.
    fn level_of_detail(
        &mut self,
        state: &SamplerState,
        texture: Bound,
        sampler: ResourceId,
        operands: TextureOperands,
    ) -> Value {
        let zero = self.builder.f32(0.0);
        if state.mip.is_none() && state.magnify == state.minify {
            return zero;
        }
        let level = operands.level.present().unwrap_or_else(|| {
            let TextureOperands { coordinates, gradient_x, gradient_y, .. } = operands;
            let query =
                TextureOperands { coordinates, gradient_x, gradient_y, ..Default::default() };
            let levels = self.texture_operation(Op::QueryLod, texture, sampler.0, query);
            self.builder.extract(levels, 1)
        });
        let [bias, least] =
            [operands.bias, operands.minimum_level].map(|it| it.present().unwrap_or(zero));
        let [level] = math::evaluate(self.builder, [level, bias, least], |[level, bias, least]| {
            [(level + bias)
                .max(least)
                .max(f64::from(state.min_level))
                .min(f64::from(state.max_level))]
        });
        level
    }

    /// The one or two whole levels, as floats.
    fn levels_read(&mut self, state: &SamplerState, texture: Bound, detail: Value) -> Vec<Value> {
        let Some(filter) = state.mip else { return vec![self.builder.f32(0.0)] };
        let count = self.texture_operation(Op::TextureLevels, texture, 0, Default::default());
        let count = self.builder.convert(Op::UnsignedToF, Type::B32, count);
        let [nearest, lower, upper] =
            math::evaluate(self.builder, [detail, count], |[detail, count]| {
                let level = detail.min(count - 1.0);
                let [lower, upper] = neighbours(level);
                [(level + 0.5).unary(Op::FCeil) - 1.0, lower, upper]
            });
        if filter == Filter::Linear { vec![lower, upper] } else { vec![nearest] }
    }

    /// For each axis, the coordinates of the texels on either side of the point.
    fn sides(
        &mut self,
        texture: Bound,
        dimension: Dimension,
        point: [Value; 3],
        level: Value,
        blends: Value,
    ) -> [[Value; 2]; 3] {
        let level = self.builder.convert(Op::FToUnsigned, Type::B32, level);
        let query = TextureOperands { level, ..Default::default() };
        let sizes = self.texture_operation(Op::TextureSize, texture, 0, query);
        let mut sides = [[Value::NONE; 2]; 3];
        for axis in 0..dimension.coordinates() {
            let size = self.builder.extract(sizes, axis.min(dimension.sizes() - 1) as u32);
            let size = self.builder.convert(Op::UnsignedToF, Type::B32, size);
            let [own, next, last] = [0, 1, 2].map(|step| point[(axis + step) % 3]);
            sides[axis] = match dimension {
                Dimension::Cube => {
                    math::evaluate(self.builder, [own, next, last, size, blends], on_cube)
                }
                _ => math::evaluate(self.builder, [own, size, blends], |[own, size, blends]| {
                    centres(own, size).map(|centre| own.unless(blends.bits(), centre))
                }),
            };
        }
        sides
    }
}

fn neighbours(position: Float<'_>) -> [Float<'_>; 2] {
    let position = (position * STEPS).nearest_whole() * (1.0 / STEPS);
    [Op::FFloor, Op::FCeil].map(|op| position.unary(op))
}

fn centres<'a>(coordinate: Float<'a>, size: Float<'a>) -> [Float<'a>; 2] {
    neighbours(coordinate * size - 0.5).map(|texel| (texel + 0.5) / size)
}

/// The grid of a face is the same under each of its flips, so no face needs a rule of its own. A centre
/// past an edge points at the next face.
fn on_cube([own, next, last, size, blends]: [Float<'_>; 5]) -> [Float<'_>; 2] {
    let others = next.abs().max(last.abs());
    let projected = own / own.abs().max(others);
    let moves = blends.bits() & own.abs().is_less(others);
    centres(projected * 0.5 + 0.5, size).map(|centre| projected.unless(moves, centre * 2.0 - 1.0))
}
