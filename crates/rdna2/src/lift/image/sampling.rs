//! Samples, gathers and levels of detail: by the host where it can, and else by [`filter`].

use shadelift_ir::interface::{Dimension, NoteKind};
use shadelift_ir::{Builder, Op, TextureOperands, Value};

use super::binding::Bound;
use super::operands::Lookup;
use super::{Request, filter};
use crate::lift::access::{Data, choose};
use crate::lift::format::FIRST_CHANNEL;
use crate::opcodes::Texel;

/// From the corner of the footprint, in the order of the results.
const SQUARE: [[i8; 2]; 4] = [[0, 1], [1, 1], [1, 0], [0, 0]];
const ROW: [[i8; 2]; 4] = [[-1, 0], [0, 0], [1, 0], [2, 0]];

pub(super) fn sample(builder: &mut Builder, bound: &Bound, lookup: Lookup) -> Data {
    let (lookup, compares) =
        (lookup.normalized(builder, bound), lookup.operands.reference.is_some());
    let is_filtered = match bound.sampler {
        Some(sampler) if !bound.is_fetched => sampler.is_filtered,
        _ => builder.bool(true),
    };
    let by_host = |builder: &mut Builder| {
        let operands = lookup.with_bias_in_gradients(builder);
        let texel = bound.emit(builder, Op::Sample, operands);
        [0, 1, 2, 3].map(|channel| builder.extract(texel, if compares { 0 } else { channel }))
    };
    let by_shader = |builder: &mut Builder| filter::sample(builder, bound, &lookup);
    let channels = match builder.truth_of(is_filtered) {
        Some(true) => by_shader(builder),
        Some(false) => by_host(builder),
        None => choose(builder, is_filtered, by_shader, by_host),
    };
    if compares { [channels[0]; 4] } else { bound.select(builder, channels) }
}

/// The clamped level, and the unclamped one.
pub(super) fn levels(builder: &mut Builder, bound: &Bound, lookup: &Lookup) -> Data {
    let zero = builder.u32(0);
    let TextureOperands { coordinates, gradient_x, gradient_y, level, .. } = lookup.operands;
    if level.is_some() {
        return [level, level, zero, zero];
    }
    if bound.is_fetched {
        let [clamped, unclamped] = filter::levels_from_gradients(builder, bound, lookup);
        return [clamped, unclamped, zero, zero];
    }
    let operands = TextureOperands { coordinates, gradient_x, gradient_y, ..Default::default() };
    let levels = bound.emit(builder, Op::QueryLod, operands);
    [builder.extract(levels, 0), builder.extract(levels, 1), zero, zero]
}

impl Request<'_> {
    pub(super) fn gather(&self, builder: &mut Builder, bound: &Bound) -> Data {
        let lookup = self.lookup.normalized(builder, bound);
        if lookup.operands.reference.is_some() {
            return self.gather_stored(builder, bound, &lookup, 0);
        }
        let (select, one) =
            (builder.bits(bound.selects, 3 * self.only_channel(), 3), bound.one(builder));
        let is_one = builder.binary_with(Op::Equal, select, 1);
        (0..4).fold([builder.keep_if(is_one, one); 4], |others, channel| {
            let is_it = builder.binary_with(Op::Equal, select, FIRST_CHANNEL + u64::from(channel));
            choose(
                builder,
                is_it,
                |builder| self.gather_stored(builder, bound, &lookup, channel),
                |_| others,
            )
        })
    }

    fn gather_stored(
        &self,
        builder: &mut Builder,
        bound: &Bound,
        lookup: &Lookup,
        channel: u32,
    ) -> Data {
        let is_flat = matches!(bound.texture.dimension, Dimension::Two | Dimension::Cube);
        let is_first_level = bound.levels == 1 || lookup.operands.level == builder.u32(0);
        if self.texel == Texel::GatherRow {
            let message =
                "a row of texels is taken to lie where that of the packed gather was measured to";
            builder.note(NoteKind::AssumedDefault, message);
            return filter::gather(builder, bound, lookup, channel, ROW, false);
        }
        // A sampler that the shader filters for may mirror once.
        let may_mirror = bound.texture.dimension != Dimension::Cube
            && bound.sampler.is_some_and(|it| builder.truth_of(it.is_filtered) != Some(false));
        if !is_flat || !is_first_level || bound.is_fetched || may_mirror {
            return filter::gather(builder, bound, lookup, channel, SQUARE, true);
        }
        let TextureOperands { coordinates, layer, offsets, .. } = lookup.operands;
        let reference = filter::host_reference(bound, lookup);
        let sample = if reference.is_some() { Value::NONE } else { builder.u32(channel) };
        let operands = TextureOperands {
            coordinates,
            layer,
            offsets,
            reference,
            sample,
            ..Default::default()
        };
        let texels = bound.emit(builder, Op::Gather, operands);
        [0, 1, 2, 3].map(|index| {
            let texel = builder.extract(texels, index);
            filter::prepared(builder, bound, lookup, channel, texel)
        })
    }
}
