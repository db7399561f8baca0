//! Texels kept in a storage buffer: texel buffers, and textures with atomics, on a host that lacks them.

use shadelift_ir::interface::{
    Dimension, Format, Resource, ResourceKind, Role, RuntimeValue, Texture,
};
use shadelift_ir::{
    AtomicOp, Builder, Error, Flags, Op, Place, Result, Type, Value, mirror, texel,
};

use super::open_formats::OpenFormat;
use super::{Access, components, facts};

const WORD_BYTES: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct TexelMemory {
    texture: Texture,
    texels: Texels,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Texels {
    /// `size` is the bytes that will be bound, if the options say.
    Fixed {
        format: Format,
        size: Option<u32>,
    },
    Open(OpenFormat),
}

impl TexelMemory {
    /// Turns `resource` into the buffer.
    pub fn declare(resource: &mut Resource, texture: Texture, texels: Texels) -> Self {
        if texture.dimension != Dimension::Buffer {
            resource.role = Role::TexelMirror(facts::source_name(resource));
        }
        resource.texel_format = match texels {
            Texels::Fixed { format, .. } => Some(format),
            Texels::Open(_) => None,
        };
        let bytes = resource.texel_format.map(|format| format.layout().bytes());
        resource.kind =
            ResourceKind::StorageBuffer { stride: bytes.filter(|&it| it >= WORD_BYTES) };
        Self { texture, texels }
    }

    pub(super) fn lower(&self, builder: &mut Builder, access: &Access) -> Result<Value> {
        let operands = &access.operands;
        if self.texture.multisampled || self.texture.dimension == Dimension::Cube {
            return Err(Error::unsupported(
                "atomics on a multisampled or cube texture need the feature `texture_atomics`",
            ));
        }
        Ok(match access.instruction.op {
            Op::TexelLoad => self.load(builder, access),
            Op::TexelStore => {
                self.store(builder, access);
                Value::NONE
            }
            Op::TexelAtomic => {
                let (op, place) = (
                    AtomicOp::from_detail(access.instruction.detail()),
                    self.texel_place(builder, access),
                );
                builder.atomic(op, place, Type::B32, operands.data[0], operands.data[1])
            }
            Op::TextureSize => {
                let sizes = self.sizes(builder, access);
                builder.bundle(&sizes)
            }
            _ => builder.u32(1),
        })
    }

    fn start(builder: &mut Builder, access: &Access) -> Place {
        Place {
            index: access.operands.texture_index,
            flags: access.instruction.flags.only(Flags::NON_UNIFORM),
            ..Place::new(access.instruction.resource(), builder.u32(0))
        }
    }

    fn sizes(&self, builder: &mut Builder, access: &Access) -> [Value; 3] {
        let start = Self::start(builder, access);
        if self.texture.dimension != Dimension::Buffer {
            return mirror::sizes(builder, start, self.texture.dimension);
        }
        let (bytes, texel_bytes) = match self.texels {
            // A binding has whole words, so its own size may count up to three texels too many.
            Texels::Fixed { format, size } if format.layout().bytes() < WORD_BYTES => {
                let name = facts::source_name(&builder.interface[start.resource]);
                let bytes = match size {
                    Some(size) => builder.u32(size),
                    None => builder.runtime_value(RuntimeValue::BufferSize(name)),
                };
                (bytes, self.texel_bytes(builder))
            }
            _ => (
                builder.buffer_size(start.resource, start.index, start.flags),
                self.texel_bytes(builder),
            ),
        };
        [builder.binary(Op::UDiv, bytes, texel_bytes); 3]
    }

    fn texel_bytes(&self, builder: &mut Builder) -> Value {
        match self.texels {
            Texels::Fixed { format, .. } => builder.u32(format.layout().bytes()),
            Texels::Open(format) => {
                let words = format.words(builder);
                builder.binary_with(Op::Mul, words, WORD_BYTES.into())
            }
        }
    }

    fn texel_place(&self, builder: &mut Builder, access: &Access) -> Place {
        let (start, number) = (Self::start(builder, access), access.operands.coordinates[0]);
        let texel_bytes = self.texel_bytes(builder);
        let fixed_bytes = builder.as_constant(texel_bytes).map(|bytes| bytes as u32);
        let offset = match fixed_bytes {
            Some(bytes) if self.texture.dimension != Dimension::Buffer => {
                return mirror::texel(builder, start, bytes, &access.operands);
            }
            Some(bytes @ WORD_BYTES..) => {
                let number =
                    builder.binary_with(Op::UMin, number, (mirror::FARTHEST_BYTE / bytes).into());
                builder.mul(number, texel_bytes)
            }
            _ => {
                let count = self.sizes(builder, access)[0];
                let is_outside = builder.binary(Op::ULessEqual, count, number);
                let offset = builder.mul(number, texel_bytes);
                builder.replace_if(is_outside, mirror::FARTHEST_BYTE.into(), offset)
            }
        };
        Place {
            offset,
            alignment: 1 << fixed_bytes.unwrap_or(WORD_BYTES).trailing_zeros(),
            ..start
        }
    }

    /// The type and the number of the pieces in which a texel is moved, at most.
    fn pieces(&self) -> (Type, usize) {
        let Texels::Fixed { format, .. } = self.texels else { return (Type::B32, 4) };
        let bytes = format.layout().bytes();
        (Type::from_bits(bytes.min(4) * 8).unwrap_or(Type::B32), bytes.div_ceil(4) as usize)
    }

    fn load(&self, builder: &mut Builder, access: &Access) -> Value {
        let (place, (ty, count)) = (self.texel_place(builder, access), self.pieces());
        let loaded = builder.load_tuple(place, ty, count);
        let mut words: [Value; 4] = components(builder, loaded, count);
        words[0] = builder.resize(Type::B32, words[0]);
        let channels = match self.texels {
            Texels::Fixed { format, .. } => texel::decode(builder, format.layout(), words),
            Texels::Open(format) => format.decode(builder, words),
        };
        builder.bundle(&channels)
    }

    fn store(&self, builder: &mut Builder, access: &Access) {
        let (place, (ty, count)) = (self.texel_place(builder, access), self.pieces());
        match self.texels {
            Texels::Fixed { format, .. } => {
                let mut words = texel::encode(builder, format.layout(), access.operands.data);
                words[0] = builder.resize(ty, words[0]);
                builder.store(place, &words[..count]);
            }
            Texels::Open(format) => {
                let (words, count) =
                    (format.encode(builder, access.operands.data), format.words(builder));
                for (position, word) in (0..).zip(words) {
                    let offset =
                        builder.binary_with(Op::Add, place.offset, (position * WORD_BYTES).into());
                    let position = builder.u32(position);
                    let is_stored = builder.binary(Op::ULess, position, count);
                    builder.when(is_stored, |builder| {
                        builder.store(Place { offset, ..place }, &[word])
                    });
                }
            }
        }
    }
}
