//! From an image instruction's address registers to the IR's operands.

use shadelift_ir::interface::{Dimension, Stage};
use shadelift_ir::{Builder, Error, Op, TextureOperands, Type as Width, Value};

use super::binding::Bound;
use super::cubes::direction_and_layer;
use super::shapes::texture_of;
use crate::decode::{Image, MAX_IMAGE_ADDRESSES, SHAPES};
use crate::lift::Wave;
use crate::opcodes::Texel;
use crate::opcodes::image_operands::*;
use crate::resources::image::CUBE;
use crate::semantics::{field, half};

/// Where an instruction reads or writes.
#[derive(Clone, Copy)]
pub(super) struct Lookup {
    pub(super) operands: TextureOperands,
    /// On a cube: the coordinates within a face, from 0 to 1, and that face.
    pub(super) face: Option<[Value; 3]>,
    /// The instruction itself says that its coordinates count texels.
    is_unnormalized: bool,
    /// Once they are normalized: whether they did count texels, and what they were.
    pub(super) in_texels: Option<(Value, [Value; 3])>,
}

impl Wave<'_, '_> {
    pub(super) fn addresses(&mut self, fields: &Image, takes_derivatives: bool) -> Addresses<'_> {
        // Derivatives come from the registers of neighbours, active or not.
        let read = if takes_derivatives { Self::whole_vector } else { Self::vector_word };
        let words = std::array::from_fn(|index| match index < fields.address_count.into() {
            true => read(self, fields.addresses[index], 0),
            false => self.builder.u32(0),
        });
        let are_floats = fields.sampler.is_some();
        Addresses { builder: self.builder, words: words.into_iter(), are_floats }
    }

    /// The registers come in the order offset, bias, depth, gradients, coordinates, then level or clamp.
    pub(super) fn lookup(
        &mut self,
        fields: &Image,
        texel: Texel,
        extras: u16,
        bound: &Bound,
    ) -> Lookup {
        let has = |extra: u16| extras & extra != 0;
        let mut reader = self
            .addresses(fields, fields.sampler.is_some() && !has(LEVEL | LEVEL_ZERO | GRADIENTS));
        let (shape, texture) = (&SHAPES[usize::from(fields.shape)], texture_of(fields.shape));
        let mut operands = TextureOperands::default();
        let [offsets, ..] = reader.take(has(OFFSET).into(), false);
        let axes = if has(OFFSET) { 3 } else { 0 };
        for (axis, offset) in (0..).zip(&mut operands.offsets).take(axes) {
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
            [0, 1, 2].map(|axis| next(count > 0 && axis < texture.dimension.coordinates()));
        operands.layer = next(count > 0 && texture.arrayed);
        operands.sample = next(count > 0 && texture.multisampled);
        (operands.level, operands.minimum_level) = (next(has(LEVEL)), next(has(LEVEL_CLAMP)));
        if has(LEVEL_ZERO) {
            operands.level = self.builder.u32(0);
        }
        if count > 0 {
            bound.address(self.builder, &mut operands);
        }
        let texture = bound.texture;
        if bound.shape == CUBE && bound.sampler.is_some() && bound.is_fetched {
            flatten(self.builder, texture.arrayed, &mut operands);
        }
        let face = (texture.dimension == Dimension::Cube).then(|| {
            // Gradients are on the face, and fit only the direction that is made from it.
            let projected = Some(operands.coordinates).filter(|_| operands.gradient_x[0].is_none());
            let given =
                projected.and_then(|it| direction_and_layer(self.builder, &self.program.cubes, it));
            let face = unproject(self.builder, texture.arrayed, &mut operands);
            if let Some((direction, layer)) = given {
                operands.coordinates = direction;
                operands.layer =
                    layer.present().filter(|_| texture.arrayed).unwrap_or(operands.layer);
            }
            face
        });
        if fields.sampler.is_some() && operands.has_implicit_level() {
            self.find_level(&mut operands, bound.is_fetched);
        }
        Lookup { operands, face, is_unnormalized: fields.unnormalized, in_texels: None }
    }

    /// Hosts take derivatives only for pixels. In a compute program each four lanes are a quad, and the
    /// other stages have none.
    fn find_level(&mut self, operands: &mut TextureOperands, is_fetched: bool) {
        match self.program.analysis.state.stage {
            Stage::Pixel if is_fetched => {
                [operands.gradient_x, operands.gradient_y] =
                    [Op::DerivativeXCoarse, Op::DerivativeYCoarse].map(|op| {
                        operands
                            .coordinates
                            .map(|it| it.present().map_or(it, |it| self.builder.unary(op, it)))
                    });
            }
            Stage::Pixel => {}
            Stage::Compute => {
                let lane = self.lane();
                let first = self.builder.binary_with(Op::And, lane, !3);
                let lanes = [0, 1, 2].map(|index| self.builder.binary_with(Op::Or, first, index));
                for axis in (0..3).filter(|&axis| operands.coordinates[axis].is_some()) {
                    let [corner, right, below] =
                        lanes.map(|lane| self.shuffle(operands.coordinates[axis], lane));
                    operands.gradient_x[axis] = self.builder.binary(Op::FSub, right, corner);
                    operands.gradient_y[axis] = self.builder.binary(Op::FSub, below, corner);
                }
            }
            _ => {
                operands.level = std::mem::take(&mut operands.bias)
                    .present()
                    .unwrap_or_else(|| self.builder.u32(0))
            }
        }
    }
}

impl Lookup {
    /// From texels to the host's 0 to 1, where the instruction or the sampler counts in those.
    pub(super) fn normalized(mut self, builder: &mut Builder, bound: &Bound) -> Self {
        let (by_instruction, zero) = (builder.bool(self.is_unnormalized), builder.u32(0));
        let counts_texels = bound
            .sampler
            .map_or(by_instruction, |it| builder.or(by_instruction, it.is_unnormalized));
        if self.face.is_some() || builder.as_constant(counts_texels) == Some(0) {
            return self;
        }
        self.in_texels = Some((counts_texels, self.operands.coordinates));
        let (sizes, operands) = (bound.size(builder, zero), &mut self.operands);
        for vector in
            [&mut operands.coordinates, &mut operands.gradient_x, &mut operands.gradient_y]
        {
            for (part, size) in vector.iter_mut().zip(sizes).filter(|(part, _)| part.is_some()) {
                let size = builder.convert(Op::UnsignedToF, Width::B32, size);
                let scaled = builder.binary(Op::FDiv, *part, size);
                *part = builder.select(counts_texels, scaled, *part);
            }
        }
        self
    }

    /// Hosts take no bias beside gradients, so it scales them.
    pub(super) fn with_bias_in_gradients(&self, builder: &mut Builder) -> TextureOperands {
        let mut operands = self.operands;
        if operands.gradient_x[0].is_some() && operands.bias.is_some() {
            let scale = builder.unary(Op::FExp2, std::mem::take(&mut operands.bias));
            for part in operands
                .gradient_x
                .iter_mut()
                .chain(&mut operands.gradient_y)
                .filter(|it| it.is_some())
            {
                *part = builder.binary(Op::FMul, *part, scale);
            }
        }
        operands
    }
}

/// Reads address registers in order.
pub(super) struct Addresses<'a> {
    builder: &'a mut Builder,
    words: std::array::IntoIter<Value, MAX_IMAGE_ADDRESSES>,
    pub(super) are_floats: bool,
}

impl Addresses<'_> {
    /// Up to six values. If they are halves, two share a register and the last may have one alone.
    pub(super) fn take(&mut self, count: u8, are_halves: bool) -> [Value; 6] {
        let (mut values, mut word) = ([Value::NONE; 6], Value::NONE);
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

/// A cube's coordinates are from 1 to 2 on a face, with eight face numbers to a layer. This gives them from
/// 0 to 1, with the face, and then the layer.
fn on_cube(builder: &mut Builder, [across, down, face]: [Value; 3]) -> ([Value; 3], Value) {
    let face = builder.unary(Op::FRoundEven, face);
    let (face, one) = (builder.convert(Op::FToUnsigned, Width::B32, face), builder.f32(1.0));
    let [across, down] = [across, down].map(|coordinate| builder.binary(Op::FSub, coordinate, one));
    ([across, down, builder.bits(face, 0, 3)], builder.binary_with(Op::UShr, face, 3))
}

/// For a cube that is bound as its layers.
fn flatten(builder: &mut Builder, is_arrayed: bool, operands: &mut TextureOperands) {
    let ([across, down, face], cube) = on_cube(builder, operands.coordinates);
    let first = builder.binary_with(Op::Mul, cube, 6);
    let layer = builder.add(first, face);
    operands.coordinates = [across, down, Value::NONE];
    if is_arrayed {
        operands.layer = builder.convert(Op::UnsignedToF, Width::B32, layer);
    }
}

/// Hosts want a direction.
fn unproject(
    builder: &mut Builder,
    is_arrayed: bool,
    operands: &mut TextureOperands,
) -> [Value; 3] {
    let (([across, down, face], layer), zero) =
        (on_cube(builder, operands.coordinates), builder.f32(0.0));
    if is_arrayed {
        operands.layer = builder.convert(Op::UnsignedToF, Width::B32, layer);
    }
    operands.coordinates = direction(builder, [across, down, face]);
    if std::mem::take(&mut operands.offsets).iter().any(|&it| it.is_some() && it != zero) {
        builder.fail(Error::unsupported("no host takes texel offsets on a cube"));
    }
    for gradient in [&mut operands.gradient_x, &mut operands.gradient_y]
        .into_iter()
        .filter(|gradient| gradient[0].is_some())
    {
        *gradient = on_face(builder, face, [gradient[0], gradient[1], zero]);
    }
    [across, down, face]
}

/// Towards the point of a face that has these coordinates, from 0 to 1.
pub(super) fn direction(builder: &mut Builder, [across, down, face]: [Value; 3]) -> [Value; 3] {
    let half = builder.f32(0.5);
    let [across, down] =
        [across, down].map(|coordinate| builder.binary(Op::FSub, coordinate, half));
    on_face(builder, face, [across, down, half])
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
