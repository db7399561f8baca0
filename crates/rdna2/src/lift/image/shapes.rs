//! The descriptor's type decides how an image is addressed. The instruction's shape says only which
//! registers are read, and what a size query gives.

use shadelift_ir::interface::{Dimension, Texture};
use shadelift_ir::{Builder, Op, TextureOperands, Value};

use super::binding::Bound;
use crate::lift::access::Data;
use crate::resources::image::CUBE;

/// For each of [`SHAPES`](crate::decode::SHAPES): the dimension, whether it has layers, and whether it has samples.
const HOST_SHAPES: [(Dimension, bool, bool); 8] = [
    (Dimension::One, false, false),
    (Dimension::Two, false, false),
    (Dimension::Three, false, false),
    (Dimension::Cube, false, false),
    (Dimension::One, true, false),
    (Dimension::Two, true, false),
    (Dimension::Two, false, true),
    (Dimension::Two, true, true),
];

pub(super) fn texture_of(shape: u8) -> Texture {
    let mut texture = Texture::default();
    (texture.dimension, texture.arrayed, texture.multisampled) = HOST_SHAPES[usize::from(shape)];
    texture
}

fn has_layers(shape: u8) -> bool {
    shape == CUBE || texture_of(shape).arrayed
}

impl Bound {
    /// Moves operands that were read in the instruction's shape to where the descriptor's has them. A slice, a
    /// face and a volume's third coordinate are one and the same operand, and what is not given is zero.
    pub(super) fn address(&self, builder: &mut Builder, operands: &mut TextureOperands) {
        let (own, zero) = (texture_of(self.shape), builder.u32(0));
        let or_zero = |value: Value| value.present().unwrap_or(zero);
        let third =
            std::mem::take(&mut operands.coordinates[2]).present().unwrap_or(operands.layer);
        let axes = own.dimension.sizes();
        let fit = |vector: &mut [Value; 3]| {
            if vector[0].is_some() {
                *vector = [0, 1, 2]
                    .map(|axis| if axis < axes { or_zero(vector[axis]) } else { Value::NONE });
            }
        };
        [
            &mut operands.coordinates,
            &mut operands.gradient_x,
            &mut operands.gradient_y,
            &mut operands.offsets,
        ]
        .into_iter()
        .for_each(fit);
        operands.sample = if own.multisampled { or_zero(operands.sample) } else { Value::NONE };
        operands.layer = Value::NONE;
        let is_sampled = self.sampler.is_some();
        if own.dimension == Dimension::Three || (self.shape == CUBE && is_sampled) {
            operands.coordinates[2] = or_zero(third);
            return;
        }
        // A sample ignores a slice that the image lacks, and any other access misses.
        let slice = if is_sampled && !own.arrayed { zero } else { or_zero(third) };
        let is_layered = self.texture.arrayed && has_layers(self.shape);
        let window = self.layers.or((!is_layered).then_some([0, 1])).filter(|_| !is_sampled);
        if let Some([_, count]) = window {
            let (is_inside, outside) =
                (builder.binary_with(Op::ULess, slice, count.into()), builder.u32(u32::MAX));
            operands.coordinates[0] = builder.select(is_inside, operands.coordinates[0], outside);
        }
        if self.texture.arrayed {
            operands.layer =
                builder.binary_with(Op::Add, slice, window.map_or(0, |it| it[0]).into());
        }
    }

    /// What `image_get_resinfo` gives in the shape `asked`.
    pub(super) fn query(&self, builder: &mut Builder, asked: u8, level: Value) -> Data {
        let ([width, second, third, levels], one) = (self.size(builder, level), builder.u32(1));
        let [height, depth] = match self.texture.dimension {
            Dimension::One => [one, second],
            _ => [second, third],
        };
        let asks_for_layers = has_layers(asked) || texture_of(asked).dimension == Dimension::Three;
        let depth = match self.layers {
            _ if has_layers(self.shape) && !asks_for_layers => builder.u32(0),
            Some([_, count]) => builder.u32(count),
            None => depth,
        };
        match texture_of(asked) {
            Texture { dimension: Dimension::One, arrayed: true, .. } => [width, depth, one, levels],
            _ => [width, height, depth, levels],
        }
    }
}
