//! Border colours of static samplers, on a host whose samplers have none.
//!
//! The sampler clamps to the edge instead, and the result is blended with the border colour by the share
//! of the filter's footprint that lies outside. That is exact for one filter on the first level, and
//! `filtering` has taken the other cases.

use shadelift_ir::interface::{
    AddressMode, BorderColor, Dimension, Filter, NoteKind, Resource, Role, SamplerState, Scalar,
};
use shadelift_ir::options::Feature;
use shadelift_ir::rewrite::{self, Pass};
use shadelift_ir::{Builder, Flags, Instruction, Op, Result, Shader, Type, Value};

use super::Access;
use crate::Context;

pub(super) fn bordered(resource: &Resource) -> Option<SamplerState> {
    match resource.role {
        Role::StaticSampler(state) if state.address.contains(&AddressMode::Border) => Some(state),
        _ => None,
    }
}

/// Whether its samples must be taken texel by texel. That would lose anisotropy, which matters more.
pub(super) fn needs_taps(state: &SamplerState) -> bool {
    (state.mip.is_some() || state.minify != state.magnify) && state.max_anisotropy <= 1
}

pub(super) fn clamped(mut state: SamplerState) -> SamplerState {
    state.address = state
        .address
        .map(|mode| if mode == AddressMode::Border { AddressMode::Clamp } else { mode });
    state
}

/// One channel of the border.
pub(super) fn color(
    builder: &mut Builder,
    state: &SamplerState,
    scalar: Scalar,
    channel: usize,
) -> Value {
    let is_one = state.border == BorderColor::OpaqueWhite
        || (state.border == BorderColor::OpaqueBlack && channel == 3);
    if scalar == Scalar::Float { builder.f32(is_one.into()) } else { builder.u32(is_one.into()) }
}

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    let has_borders =
        shader.interface.resources.iter().any(|resource| bordered(resource).is_some());
    if !shadelift_ir::HAS_AIR || !has_borders || context.take(Feature::BorderColors) {
        return Ok(());
    }
    rewrite::apply(shader, context.builder, &mut Borders)?;
    for resource in &mut shader.interface.resources {
        if let Role::StaticSampler(state) = &mut resource.role {
            *state = clamped(*state);
        }
    }
    Ok(())
}

struct Borders;

impl Pass for Borders {
    fn replace(
        &mut self,
        builder: &mut Builder,
        instruction: &Instruction,
        operands: &[Value],
    ) -> Result<Option<Value>> {
        let is_sample = instruction.op == Op::Sample;
        let Some(state) =
            is_sample.then(|| bordered(&builder.interface[instruction.sampler()])).flatten()
        else {
            return Ok(None);
        };
        let access = Access::new(builder, instruction, operands);
        let texture = access.texture;
        if texture.dimension == Dimension::Cube {
            return Ok(None);
        }
        if state.max_anisotropy > 1 {
            builder.note(
                NoteKind::Approximation,
                "an anisotropic sampler's border colour is blended in as when the first level is magnified",
            );
        }
        builder.float_flags = Flags::CONTRACT;
        let (texel, inside) = (access.emit(builder), share_inside(builder, &access, &state));
        let channels: [Value; 4] = std::array::from_fn(|channel| {
            let border = color(builder, &state, texture.scalar, channel);
            let sampled = builder.extract(texel, channel as u32);
            blend(builder, texture.scalar, sampled, border, inside)
        });
        Ok(Some(builder.bundle(&channels)))
    }
}

/// The weight that the filter gives to texels of the texture, and not of its border.
fn share_inside(builder: &mut Builder, access: &Access, state: &SamplerState) -> Value {
    let (zero, half, mut share) = (builder.u32(0), builder.f32(0.5), builder.f32(1.0));
    let sizes = access.query(builder, Op::TextureSize, zero);
    for axis in (0..access.texture.dimension.coordinates())
        .filter(|&axis| state.address[axis] == AddressMode::Border)
    {
        let size = builder.extract(sizes, axis as u32);
        let size = builder.convert(Op::UnsignedToF, Type::B32, size);
        let mut from_start = builder.binary(Op::FMul, access.operands.coordinates[axis], size);
        if let Some(offset) = access.operands.offsets[axis].present() {
            let offset = builder.convert(Op::SignedToF, Type::B32, offset);
            from_start = builder.binary(Op::FAdd, from_start, offset);
        }
        if state.magnify == Filter::Nearest {
            let whole = builder.unary(Op::FFloor, from_start);
            from_start = builder.binary(Op::FAdd, whole, half);
        }
        let from_end = builder.binary(Op::FSub, size, from_start);
        let margin = builder.binary(Op::FMin, from_start, from_end);
        let weight = builder.binary(Op::FAdd, margin, half);
        let weight = builder.unary(Op::FSaturate, weight);
        share = builder.binary(Op::FMul, share, weight);
    }
    share
}

fn blend(
    builder: &mut Builder,
    scalar: Scalar,
    sampled: Value,
    border: Value,
    inside: Value,
) -> Value {
    let is_outside = builder.binary_with(Op::FEqual, inside, 0);
    if scalar != Scalar::Float {
        return builder.select(is_outside, border, sampled);
    }
    let one = builder.f32(1.0);
    let outside = builder.binary(Op::FSub, one, inside);
    let (kept, added) =
        (builder.binary(Op::FMul, sampled, inside), builder.binary(Op::FMul, border, outside));
    let blended = builder.binary(Op::FAdd, kept, added);
    builder.select(is_outside, border, blended)
}
