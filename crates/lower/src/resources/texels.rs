//! Out-of-range texels and missing levels, where the host leaves them undefined.

use shadelift_ir::interface::{Dimension, Format, Number, RegisterClass, Resource, Scalar};
use shadelift_ir::options::{Api, Feature};
use shadelift_ir::{AtomicOp, Builder, Flags, Op, Options, Shader, Type, Value};

use super::{Access, Textures, components, facts};
use crate::Context;
use crate::memory::atomics;

/// What the shader's texel loads ask of one texture.
#[derive(Clone, Copy, Default)]
pub(super) struct Loads {
    exist: bool,
    /// One reads alpha, which the shader itself must supply out of range.
    needs_alpha: bool,
    /// One reads past red, where WebGPU gives any value if the view turns out to be of depth.
    may_meet_depth: bool,
}

impl Loads {
    pub fn ask_for_the_format(self) -> bool {
        self.needs_alpha || self.may_meet_depth
    }
}

/// By resource.
pub(super) fn loads(shader: &Shader, context: &Context<'_>) -> Vec<Loads> {
    let (entry, host, interface) = (shader.entry(), context.host, &shader.interface);
    let mut all = vec![Loads::default(); interface.resources.len()];
    for load in entry.landmarks().filter(|it| it.op == Op::TexelLoad) {
        all[usize::from(load.resource().0)].exist = true;
    }
    let is_robust = host.has(Feature::RobustBuffers) && host.has(Feature::RobustTextures);
    if is_robust || !shader.census().has(Op::TexelLoad) {
        return all;
    }
    for extract in entry.instructions.iter().filter(|it| it.op == Op::Extract && it.immediate > 0) {
        let tuple = entry.definition(extract.few_operands()[0]);
        let Some(load) = tuple.filter(|it| it.op == Op::TexelLoad) else { continue };
        let loads = &mut all[usize::from(load.resource().0)];
        loads.needs_alpha |= extract.immediate == 3;
        loads.may_meet_depth =
            host.api == Api::WebGpu && may_hold_depth(&interface[load.resource()], context.options);
    }
    // WebGPU refuses depth where a filtering sampler may read it.
    for sample in entry.landmarks().filter(|it| it.op.has_sampler()) {
        let filters = context.options.may_be_filtered(&interface[sample.resource()])
            && context.options.sampler_filters(&interface[sample.sampler()]) != Some(false);
        all[usize::from(sample.resource().0)].may_meet_depth &= !filters;
    }
    all
}

/// Only Direct3D declares a view of depth as it does one of colours.
fn may_hold_depth(resource: &Resource, options: &Options) -> bool {
    resource.register.is_some_and(|it| it.class == RegisterClass::ShaderResource)
        && options.holds_depth(resource).is_none()
        && resource.texture().is_some_and(|it| {
            (it.scalar, it.dimension, it.depth) == (Scalar::Float, Dimension::Two, false)
        })
}

/// Whether the access's level exists, and a level that does.
fn checked_level(builder: &mut Builder, access: &Access) -> (Value, Value) {
    let level = access.operands.level.present().filter(|_| access.texture.has_levels());
    let Some(level) = level.filter(|&level| builder.as_constant(level) != Some(0)) else {
        return (builder.bool(true), builder.u32(0));
    };
    let levels = access.query(builder, Op::TextureLevels, Value::NONE);
    let exists = builder.binary(Op::ULess, level, levels);
    (exists, builder.keep_if(exists, level))
}

/// The sizes of a level, or zeros if it is missing.
pub(super) fn size(builder: &mut Builder, access: &Access) -> Value {
    let (exists, level) = checked_level(builder, access);
    let (sizes, count) = (access.query(builder, Op::TextureSize, level), size_count(access));
    let mut sizes: [Value; 4] = components(builder, sizes, count);
    sizes[..count].iter_mut().for_each(|size| *size = builder.keep_if(exists, *size));
    builder.bundle(&sizes[..count])
}

fn size_count(access: &Access) -> usize {
    (access.texture.dimension.sizes() + usize::from(access.texture.arrayed)).max(1)
}

/// Whether the texel exists. The access's level is replaced by one that does.
fn check_bounds(builder: &mut Builder, access: &mut Access) -> Value {
    const CUBE_FACES: u32 = 6;
    let (mut is_inside, level) = checked_level(builder, access);
    let sizes = access.query(builder, Op::TextureSize, level);
    let (operands, texture) = (access.operands, access.texture);
    let mut limits: [Value; 3] = components(builder, sizes, texture.dimension.sizes());
    if texture.dimension == Dimension::Cube {
        limits[2] = builder.u32(CUBE_FACES);
    }
    let layers = texture
        .arrayed
        .then(|| (operands.layer, builder.extract(sizes, texture.dimension.sizes() as u32)));
    let samples = texture
        .multisampled
        .then(|| (operands.sample, access.query(builder, Op::TextureSamples, Value::NONE)));
    for (value, limit) in operands.coordinates.into_iter().zip(limits).chain(layers).chain(samples)
    {
        if value.is_some() {
            let is_below = builder.binary(Op::ULess, value, limit);
            is_inside = builder.and(is_inside, is_below);
        }
    }
    access.operands.level = if texture.has_levels() { level } else { Value::NONE };
    is_inside
}

impl Textures<'_> {
    pub(super) fn texel(&mut self, builder: &mut Builder, mut access: Access) -> Value {
        let Access { instruction, texture, .. } = access;
        if instruction.op == Op::TexelStore {
            round_halves(builder, &mut access);
        }
        if instruction.flags.contains(Flags::IN_BOUNDS)
            || matches!(texture.dimension, Dimension::Attachment(_))
        {
            let is_atomic = instruction.op == Op::TexelAtomic;
            return if is_atomic {
                self.texel_atomic(builder, access)
            } else {
                access.emit(builder)
            };
        }
        let robustness = match texture.dimension {
            Dimension::Buffer => Feature::RobustBuffers,
            _ => Feature::RobustTextures,
        };
        let loads = self.loads[usize::from(instruction.resource().0)];
        if instruction.op == Op::TexelLoad {
            return match self.take(robustness) {
                true => robust_load(builder, access),
                false => guarded_load(builder, access, loads),
            };
        }
        // A robust host does not change the texture, but a load out of range may give what was written there.
        let is_dropped = !loads.exist
            && !texture.multisampled
            && (instruction.op == Op::TexelStore
                || atomics::is_everywhere(AtomicOp::from_detail(instruction.detail())))
            && self.take(robustness);
        if is_dropped && instruction.op == Op::TexelStore {
            return access.emit(builder);
        }
        let (is_inside, zero) = (check_bounds(builder, &mut access), builder.u32(0));
        if instruction.op == Op::TexelStore {
            builder.when(is_inside, |builder| access.emit(builder))
        } else if is_dropped {
            // Its result is undefined all the same. If that is unused, so is the check.
            let old = access.emit(builder);
            builder.keep_if(is_inside, old)
        } else {
            builder.guarded(is_inside, zero, |builder| self.texel_atomic(builder, access))
        }
    }

    fn texel_atomic(&mut self, builder: &mut Builder, access: Access) -> Value {
        let op = AtomicOp::from_detail(access.instruction.detail());
        if atomics::is_everywhere(op) {
            return access.emit(builder);
        }
        atomics::exchange_until_won(
            builder,
            op,
            access.operands.data[0],
            &mut |builder, op, data| {
                let mut step = Access {
                    instruction: access.instruction.on(access.instruction.resource(), op as u16),
                    ..access
                };
                step.operands.data[..2].copy_from_slice(&data);
                step.emit(builder)
            },
        )
    }
}

/// Hosts may round either way to a texel of 16-bit floats, so they are given nothing to round.
fn round_halves(builder: &mut Builder, access: &mut Access) {
    let Some(layout) = access.texture.format.map(Format::layout) else { return };
    if (layout.bits[0], layout.number) != (16, Number::Float) {
        return;
    }
    for channel in access.operands.data[..layout.channels()].iter_mut().filter(|it| it.is_some()) {
        let widened = builder.function().operands_of(*channel, Op::FConvert);
        if widened.is_none_or(|[source, ..]| builder.type_of(source) != Type::B16) {
            let half = builder.convert(Op::FToHalfTowardZero, Type::B16, *channel);
            *channel = builder.convert(Op::FConvert, Type::B32, half);
        }
    }
}

/// The host does not check the sample, so a missing one becomes a missing column.
fn robust_load(builder: &mut Builder, mut access: Access) -> Value {
    if access.texture.multisampled {
        let count = access.query(builder, Op::TextureSamples, Value::NONE);
        let operands = &mut access.operands;
        let is_missing = builder.binary(Op::ULessEqual, count, operands.sample);
        operands.sample = builder.replace_if(is_missing, 0, operands.sample);
        operands.coordinates[0] =
            builder.replace_if(is_missing, i32::MAX as u64, operands.coordinates[0]);
    }
    access.emit(builder)
}

/// Reads the first texel in place of one that is missing, and then puts the result right.
fn guarded_load(builder: &mut Builder, mut access: Access, loads: Loads) -> Value {
    let is_inside = check_bounds(builder, &mut access);
    let operands = &mut access.operands;
    for value in operands
        .coordinates
        .iter_mut()
        .chain([&mut operands.layer, &mut operands.sample])
        .filter(|it| it.is_some())
    {
        *value = builder.keep_if(is_inside, *value);
    }
    let (texel, count) = (
        access.emit(builder),
        4 + usize::from(access.instruction.flags.contains(Flags::RESIDENCY)),
    );
    let mut channels: [Value; 5] = components(builder, texel, count);
    let zero = builder.u32(0);
    let alpha = if loads.needs_alpha { missing_alpha(builder, &access) } else { zero };
    let defaults = [zero, zero, zero, alpha, builder.u32(1)];
    let mut exist = [is_inside; 5];
    if loads.may_meet_depth {
        let is_depth =
            facts::has_trait(builder, access.instruction.resource(), None, Format::IS_DEPTH);
        let is_color = builder.not(is_depth);
        exist[1..4].fill(builder.and(is_inside, is_color));
    }
    for ((channel, default), exists) in channels[..count].iter_mut().zip(defaults).zip(exist) {
        *channel = builder.select(exists, *channel, default);
    }
    builder.bundle(&channels[..count])
}

/// Out of range, alpha is 0 if the format has it, and 1 if not.
fn missing_alpha(builder: &mut Builder, access: &Access) -> Value {
    let (id, texture) = (access.instruction.resource(), access.texture);
    let lacks_alpha = match (builder.interface[id].register.map(|it| it.class), texture.format) {
        _ if texture.depth => builder.bool(true),
        // Metal leaves it open.
        (Some(RegisterClass::Texture), None) => builder.bool(false),
        (_, format) => facts::has_trait(builder, id, format, Format::LACKS_ALPHA),
    };
    let one = if texture.scalar == Scalar::Float { builder.f32(1.0) } else { builder.u32(1) };
    builder.keep_if(lacks_alpha, one)
}
