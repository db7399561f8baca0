//! From an image instruction's address registers to the IR's operands.

use shadelift_ir::interface::Dimension;
use shadelift_ir::{Builder, Op, TextureOperands, Type as Width, Value};

use super::Bound;
use crate::decode::{Image, MAX_IMAGE_ADDRESSES, SHAPES};
use crate::lift::Wave;
use crate::opcodes::Texel;
use crate::opcodes::image_operands::*;
use crate::resources::image::CUBE;
use crate::semantics::{field, half};

impl Wave<'_, '_> {
    /// They come in the order offset, bias, depth, gradients, coordinates, then level or clamp.
    pub(super) fn image_operands(
        &mut self,
        fields: &Image,
        texel: Texel,
        extras: u16,
        bound: &Bound,
    ) -> TextureOperands {
        let has = |extra: u16| extras & extra != 0;
        // Derivatives come from the registers of neighbours, active or not.
        let words = fields.addresses.map(|number| self.whole_vector(number, 0));
        let mut reader = Addresses {
            builder: self.builder,
            words: words.into_iter(),
            are_floats: fields.sampler.is_some(),
        };
        let (shape, axes) = (&SHAPES[usize::from(fields.shape)], bound.texture.dimension.sizes());
        let mut operands = TextureOperands::default();
        let [offsets, ..] = reader.take(has(OFFSET).into(), false);
        for (axis, offset) in
            (0..).zip(&mut operands.offsets).take(if has(OFFSET) { axes } else { 0 })
        {
            *offset = field(reader.builder, offsets, 8 * axis, 6, true);
        }
        [operands.bias, ..] = reader.take(has(BIAS).into(), fields.half_addresses);
        [operands.reference, ..] = reader.take(has(COMPARE).into(), false);
        for gradient in [&mut operands.gradient_x, &mut operands.gradient_y] {
            let [x, y, z, ..] =
                reader.take(if has(GRADIENTS) { shape.gradients } else { 0 }, has(HALF_GRADIENTS));
            *gradient = [x, y, z];
        }
        let count = if texel == Texel::Size { 0 } else { shape.coordinates };
        let mut rest = reader
            .take(count + u8::from(has(LEVEL | LEVEL_CLAMP)), fields.half_addresses)
            .into_iter();
        let mut next = |is_there: bool| is_there.then(|| rest.next()).flatten().unwrap_or_default();
        operands.coordinates =
            [0, 1, 2].map(|axis| next(count > 0 && axis < bound.texture.dimension.coordinates()));
        operands.layer =
            next(count > 0 && bound.texture.arrayed && bound.texture.dimension != Dimension::Cube);
        operands.sample = next(count > 0 && bound.texture.multisampled);
        (operands.level, operands.minimum_level) = (next(has(LEVEL)), next(has(LEVEL_CLAMP)));
        if has(LEVEL_ZERO) {
            operands.level = self.builder.u32(0);
        }
        if fields.shape == CUBE && fields.sampler.is_some() {
            unproject(self.builder, bound.texture.arrayed, &mut operands);
        }
        operands
    }
}

/// Reads address registers in order.
struct Addresses<'a> {
    builder: &'a mut Builder,
    words: std::array::IntoIter<Value, MAX_IMAGE_ADDRESSES>,
    are_floats: bool,
}

impl Addresses<'_> {
    /// Up to five values. If they are halves, two share a register and the last may have one alone.
    fn take(&mut self, count: u8, are_halves: bool) -> [Value; 5] {
        let (mut values, mut word) = ([Value::NONE; 5], Value::NONE);
        for (index, value) in values.iter_mut().enumerate().take(count.into()) {
            let is_high = are_halves && index % 2 == 1;
            if !is_high {
                word = self.words.next().unwrap_or_default();
            }
            *value = word;
            if are_halves {
                let narrow = half(self.builder, word, is_high);
                *value = self.builder.convert(
                    if self.are_floats { Op::FConvert } else { Op::ZeroExtend },
                    Width::B32,
                    narrow,
                );
            }
        }
        values
    }
}

/// From texels to the host's 0 to 1.
pub(super) fn normalize(builder: &mut Builder, bound: &Bound, operands: &mut TextureOperands) {
    let level = builder.u32(0);
    let sizes = bound.size(builder, level);
    for (coordinate, size) in
        operands.coordinates.iter_mut().zip(sizes).filter(|(coordinate, _)| coordinate.is_some())
    {
        let size = builder.convert(Op::UnsignedToF, Width::B32, size);
        *coordinate = builder.binary(Op::FDiv, *coordinate, size);
    }
}

/// A cube's coordinates are from 1 to 2 on a face, with eight face numbers to a layer. Hosts want a direction.
fn unproject(builder: &mut Builder, is_arrayed: bool, operands: &mut TextureOperands) {
    let [across, down, face] = operands.coordinates;
    let face = builder.unary(Op::FRoundEven, face);
    let face = builder.convert(Op::FToUnsigned, Width::B32, face);
    if is_arrayed {
        let layer = builder.binary_with(Op::UShr, face, 3);
        operands.layer = builder.convert(Op::UnsignedToF, Width::B32, layer);
    }
    let face = builder.bits(face, 0, 3);
    let [centre, half, zero] = [1.5, 0.5, 0.0].map(|number| builder.f32(number));
    let [across, down] =
        [across, down].map(|coordinate| builder.binary(Op::FSub, coordinate, centre));
    operands.coordinates = on_face(builder, face, [across, down, half]);
    for gradient in [&mut operands.gradient_x, &mut operands.gradient_y]
        .into_iter()
        .filter(|gradient| gradient[0].is_some())
    {
        *gradient = on_face(builder, face, [gradient[0], gradient[1], zero]);
    }
}

/// The vector with these parts along a face's own axes.
fn on_face(builder: &mut Builder, face: Value, parts: [Value; 3]) -> [Value; 3] {
    let ([across, down, out], [left, up, inward]) =
        (parts, parts.map(|part| builder.unary(Op::FNeg, part)));
    let faces = [
        [out, up, left],
        [inward, up, across],
        [across, out, down],
        [across, inward, up],
        [across, up, out],
        [left, up, inward],
    ];
    (0..).zip(faces).skip(1).fold(faces[0], |others, (number, vector)| {
        let is_it = builder.binary_with(Op::Equal, face, number);
        [0, 1, 2].map(|axis| builder.select(is_it, vector[axis], others[axis]))
    })
}
