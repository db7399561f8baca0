//! Samples and gathers: layers, offsets and levels that the host does not take as they are.

use shadelift_ir::interface::{Dimension, NoteKind, Stage};
use shadelift_ir::options::Feature;
use shadelift_ir::{Builder, Flags, Op, Type, Value};

use super::{Access, Textures, components, facts};

impl Textures<'_> {
    pub(super) fn sample(&mut self, builder: &mut Builder, mut access: Access) -> Value {
        if access.operands.layer.is_some() {
            access.operands.layer = builder.unary(Op::FRoundEven, access.operands.layer);
        }
        if access.instruction.op == Op::Sample {
            self.settle_level(builder, &mut access);
        }
        let channel = builder.as_constant(access.operands.sample).unwrap_or(0);
        if access.texture.depth
            && channel != 0
            && !access.instruction.flags.contains(Flags::RESIDENCY)
        {
            // Depth has only red, and WGSL gathers that whichever is asked for.
            let absent = builder.f32((channel == 3).into());
            return builder.bundle(&[absent; 4]);
        }
        let is_small = |offset: &Value| {
            builder
                .as_constant(*offset)
                .is_some_and(|bits| (-8..8).contains(&Type::B32.signed(bits)))
        };
        let is_constant =
            access.operands.offsets.iter().filter(|offset| offset.is_some()).all(is_small);
        let is_taken = is_constant
            || (access.instruction.op == Op::Gather
                && self.host.has(Feature::WideGatherOffsets)
                && self.take(Feature::GatherOffsets)
                && self.take(Feature::WideGatherOffsets));
        if !is_taken {
            fold_offsets(builder, &mut access);
        }
        access.emit(builder)
    }

    fn settle_level(&mut self, builder: &mut Builder, access: &mut Access) {
        let zero = builder.f32(0.0);
        if builder.interface.stage != Stage::Pixel && access.operands.has_implicit_level() {
            access.operands.level =
                std::mem::take(&mut access.operands.bias).present().unwrap_or(zero);
        }
        if access.operands.minimum_level.is_some()
            && (access.operands.level.is_some() || !self.take(Feature::MinimumLod))
        {
            let level = make_level_explicit(builder, access);
            access.operands.level =
                builder.binary(Op::FMax, level, std::mem::take(&mut access.operands.minimum_level));
        }
        let is_plain_depth = access.texture.depth && access.operands.reference.is_none();
        if is_plain_depth && !self.host.has(Feature::GeneralComparisons) {
            settle_depth_level(builder, access);
        }
    }

    pub(super) fn query_lod(&mut self, builder: &mut Builder, access: &Access) -> Value {
        let takes_derivatives =
            builder.interface.stage == Stage::Pixel && access.operands.has_implicit_level();
        if takes_derivatives && self.host.has(Feature::LodQueries) {
            return access.emit(builder);
        }
        let (unclamped, sampler) = (computed_level(builder, access), access.instruction.sampler());
        let mut clamped = unclamped;
        if !self.host.has(Feature::LodQueries) && builder.interface[sampler].array.is_none() {
            clamped = facts::within_levels_of(builder, sampler, clamped);
        }
        let clamped = within_levels(builder, access, clamped);
        builder.bundle(&[clamped, unclamped])
    }
}

/// A level of detail, kept to those that the texture has.
pub(super) fn within_levels(builder: &mut Builder, access: &Access, level: Value) -> Value {
    let (zero, levels) = (builder.f32(0.0), access.query(builder, Op::TextureLevels, Value::NONE));
    let last = builder.binary_with(Op::Sub, levels, 1);
    let (last, positive) =
        (builder.convert(Op::UnsignedToF, Type::B32, last), builder.binary(Op::FMax, level, zero));
    builder.binary(Op::FMin, positive, last)
}

/// Such a host samples depth with derivatives or at a whole level, and does not filter it.
fn settle_depth_level(builder: &mut Builder, access: &mut Access) {
    if !access.operands.has_implicit_level() || access.operands.bias.is_some() {
        let (level, half) = (make_level_explicit(builder, access), builder.f32(0.5));
        let raised = builder.binary(Op::FAdd, level, half);
        access.operands.level = builder.unary(Op::FFloor, raised);
    }
}

/// The level that the sample would use, with its bias and gradients taken out of the access.
pub(super) fn make_level_explicit(builder: &mut Builder, access: &mut Access) -> Value {
    let level = access.operands.level.present().unwrap_or_else(|| computed_level(builder, access));
    (access.operands.gradient_x, access.operands.gradient_y) = Default::default();
    std::mem::take(&mut access.operands.bias)
        .present()
        .map_or(level, |bias| builder.binary(Op::FAdd, level, bias))
}

/// The sizes of a level, as floats, for each coordinate.
pub(super) fn float_sizes(builder: &mut Builder, access: &Access, level: Value) -> [Value; 3] {
    let sizes = access.query(builder, Op::TextureSize, level);
    let sizes: [Value; 3] = components(builder, sizes, access.texture.dimension.sizes());
    sizes
        .map(|size| builder.convert(Op::UnsignedToF, Type::B32, size.present().unwrap_or(sizes[0])))
}

/// The isotropic level of detail, by Vulkan's "Scale Factor Operation".
fn computed_level(builder: &mut Builder, access: &Access) -> Value {
    let (zero, operands) = (builder.u32(0), &access.operands);
    if builder.interface.stage != Stage::Pixel && operands.gradient_x[0].is_none() {
        return zero;
    }
    builder.note(
        NoteKind::Approximation,
        "a level of detail is computed in the shader, as for a sampler without anisotropy",
    );
    let mut scales = float_sizes(builder, access, zero);
    if access.texture.dimension == Dimension::Cube {
        // A face spans twice the largest coordinate.
        let [x, y, z] = operands.coordinates.map(|coordinate| builder.unary(Op::FAbs, coordinate));
        let larger = builder.binary(Op::FMax, x, y);
        let major = builder.binary(Op::FMax, larger, z);
        let span = builder.binary(Op::FAdd, major, major);
        scales = [builder.binary(Op::FDiv, scales[0], span); 3];
    }
    let [along_x, along_y] = [
        (operands.gradient_x, Op::DerivativeXCoarse),
        (operands.gradient_y, Op::DerivativeYCoarse),
    ]
    .map(|(gradients, derivative)| {
        (0..access.texture.dimension.coordinates()).fold(zero, |sum, axis| {
            let gradient = gradients[axis]
                .present()
                .unwrap_or_else(|| builder.unary(derivative, operands.coordinates[axis]));
            let texels = builder.binary(Op::FMul, gradient, scales[axis]);
            let square = builder.binary(Op::FMul, texels, texels);
            builder.binary(Op::FAdd, sum, square)
        })
    });
    let (longest_squared, half) = (builder.binary(Op::FMax, along_x, along_y), builder.f32(0.5));
    let doubled = builder.unary(Op::FLog2, longest_squared);
    builder.binary(Op::FMul, doubled, half)
}

/// Moves the coordinates by the offsets, measured in texels of the level that is read.
fn fold_offsets(builder: &mut Builder, access: &mut Access) {
    let mut level = builder.u32(0);
    if access.instruction.op == Op::Sample && access.operands.level != level {
        builder.note(NoteKind::Approximation, "a computed sample offset is measured in texels of one level, even where two are blended");
        let wanted = make_level_explicit(builder, &mut { *access });
        let (wanted, levels) = (
            builder.convert(Op::FToUnsigned, Type::B32, wanted),
            access.query(builder, Op::TextureLevels, Value::NONE),
        );
        let last = builder.binary_with(Op::Sub, levels, 1);
        level = builder.binary(Op::UMin, wanted, last);
    }
    let (sizes, offsets) =
        (float_sizes(builder, access, level), std::mem::take(&mut access.operands.offsets));
    for axis in 0..access.texture.dimension.coordinates() {
        let texels = builder.convert(Op::SignedToF, Type::B32, offsets[axis]);
        let shift = builder.binary(Op::FDiv, texels, sizes[axis]);
        access.operands.coordinates[axis] =
            builder.binary(Op::FAdd, access.operands.coordinates[axis], shift);
    }
}
