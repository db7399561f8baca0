//! Out-of-range texels and missing levels, where the host leaves them undefined.

use shadelift_ir::interface::{Dimension, NoteKind, Scalar};
use shadelift_ir::options::Feature;
use shadelift_ir::{AtomicOp, Builder, Flags, Op, Value};

use super::{Access, Textures, components};
use crate::memory::atomics;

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
        let is_checked = match access.texture.dimension {
            _ if access.instruction.flags.contains(Flags::IN_BOUNDS) => true,
            Dimension::Attachment(_) => true,
            Dimension::Buffer => self.take(Feature::RobustBuffers),
            // What an atomic gives out of range, and a sample index out of range, stay undefined.
            _ if access.instruction.op == Op::TexelAtomic || access.texture.multisampled => false,
            _ => self.take(Feature::RobustTextures),
        };
        let is_inside =
            if is_checked { builder.bool(true) } else { check_bounds(builder, &mut access) };
        match access.instruction.op {
            Op::TexelLoad if is_checked => access.emit(builder),
            Op::TexelLoad => guarded_load(builder, access, is_inside),
            Op::TexelStore => builder.when(is_inside, |builder| access.emit(builder)),
            _ => {
                // A robust host does drop the write, so an atomic whose result is unused needs no check.
                if atomics::is_everywhere(AtomicOp::from_detail(access.instruction.detail()))
                    && !access.texture.multisampled
                    && !is_checked
                    && self.take(Feature::RobustTextures)
                {
                    let old = access.emit(builder);
                    return builder.keep_if(is_inside, old);
                }
                let zero = builder.u32(0);
                builder.guarded(is_inside, zero, |builder| self.texel_atomic(builder, access))
            }
        }
    }

    fn texel_atomic(&mut self, builder: &mut Builder, access: Access) -> Value {
        let op = AtomicOp::from_detail(access.instruction.detail());
        if atomics::is_everywhere(op) {
            return access.emit(builder);
        }
        atomics::exchange_until_won(
            builder,
            self.host,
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

/// Reads the first texel in place of one that is missing, and then puts the result right.
fn guarded_load(builder: &mut Builder, mut access: Access, is_inside: Value) -> Value {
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
    let (zero, alpha) = (builder.u32(0), missing_alpha(builder, &access));
    let defaults = [zero, zero, zero, alpha, builder.u32(1)];
    for (channel, default) in channels[..count].iter_mut().zip(defaults) {
        *channel = builder.select(is_inside, *channel, default);
    }
    builder.bundle(&channels[..count])
}

fn missing_alpha(builder: &mut Builder, access: &Access) -> Value {
    let has_alpha = match access.texture.format {
        Some(format) => format.layout().channels() == 4,
        None if access.texture.depth => false,
        None => {
            let name = &builder.interface[access.instruction.resource()].name;
            builder.note(
                NoteKind::AssumedDefault,
                format!("`{name}` is taken to have alpha, which reads 0 out of range"),
            );
            true
        }
    };
    match access.texture.scalar {
        _ if has_alpha => builder.u32(0),
        Scalar::Float => builder.f32(1.0),
        _ => builder.u32(1),
    }
}
