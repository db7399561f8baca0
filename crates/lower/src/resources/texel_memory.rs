//! Texels kept in a storage buffer: texel buffers, and textures with atomics, on a host that lacks them.

use shadelift_ir::interface::{Dimension, Format, Resource, ResourceKind, Role, Texture};
use shadelift_ir::{
    AtomicOp, Builder, Error, Flags, Op, Place, Result, Type, Value, mirror, texel,
};

use super::{Access, components};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct TexelMemory {
    texture: Texture,
    format: Format,
}

impl TexelMemory {
    /// Turns `resource` into the buffer.
    pub fn declare(resource: &mut Resource, texture: Texture, format: Format) -> Self {
        if texture.dimension != Dimension::Buffer {
            resource.role = Role::TexelMirror(match &resource.role {
                Role::Element { array, index } => format!("{array}[{index}]"),
                _ => resource.name.clone(),
            });
        }
        let stride = Some(format.layout().bytes()).filter(|&bytes| bytes >= 4);
        (resource.kind, resource.texel_format) =
            (ResourceKind::StorageBuffer { stride }, Some(format));
        Self { texture, format }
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
        let bytes = builder.buffer_size(start.resource, start.index, start.flags);
        [builder.binary_with(Op::UDiv, bytes, self.format.layout().bytes().into()); 3]
    }

    fn texel_place(&self, builder: &mut Builder, access: &Access) -> Place {
        let (bytes, start) = (self.format.layout().bytes(), Self::start(builder, access));
        if self.texture.dimension != Dimension::Buffer {
            return mirror::texel(builder, start, bytes, &access.operands);
        }
        let last = (mirror::FARTHEST_BYTE / bytes).into();
        let number = builder.binary_with(Op::UMin, access.operands.coordinates[0], last);
        let offset = builder.binary_with(Op::Mul, number, bytes.into());
        Place { offset, alignment: 1 << bytes.trailing_zeros(), ..start }
    }

    /// The type and the number of the pieces in which a texel is moved.
    fn pieces(&self) -> (Type, usize) {
        let bytes = self.format.layout().bytes();
        (Type::from_bits(bytes.min(4) * 8).unwrap_or(Type::B32), bytes.div_ceil(4) as usize)
    }

    fn load(&self, builder: &mut Builder, access: &Access) -> Value {
        let (place, (ty, count)) = (self.texel_place(builder, access), self.pieces());
        let loaded = builder.load_tuple(place, ty, count);
        let mut words: [Value; 4] = components(builder, loaded, count);
        words[0] = builder.resize(Type::B32, words[0]);
        let channels = texel::decode(builder, self.format.layout(), words);
        builder.bundle(&channels)
    }

    fn store(&self, builder: &mut Builder, access: &Access) {
        let (place, (ty, count)) = (self.texel_place(builder, access), self.pieces());
        let mut words = texel::encode(builder, self.format.layout(), access.operands.data);
        words[0] = builder.resize(ty, words[0]);
        builder.store(place, &words[..count]);
    }
}
