//! Texels kept in a storage buffer: texel buffers, and textures with atomics, on a host that lacks them.

use shadelift_ir::interface::{Dimension, Format, Resource, ResourceKind, Role, Texture};
use shadelift_ir::{AtomicOp, Builder, Error, Flags, Op, Place, Result, Type, Value, texel};

use super::{Access, components};

/// The words in front of a texture's texels.
const HEADER_WORDS: u64 = 4;
/// A texel's offset is clamped to this, which is past the end of any buffer.
const FARTHEST_BYTE: u32 = 0xffff_ff00;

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
                let third = if self.texture.dimension == Dimension::One { 2 } else { 1 };
                builder.bundle(&[sizes[0], sizes[third], sizes[2]])
            }
            _ => builder.u32(1),
        })
    }

    fn place(access: &Access, offset: Value, alignment: u32) -> Place {
        let flags = access.instruction.flags.only(Flags::NON_UNIFORM);
        Place {
            index: access.operands.texture_index,
            flags,
            alignment: alignment as u8,
            ..Place::new(access.instruction.resource(), offset)
        }
    }

    /// Width, height, and depth or layers.
    fn sizes(&self, builder: &mut Builder, access: &Access) -> [Value; 3] {
        let zero = builder.u32(0);
        let header = Self::place(access, zero, 4);
        if self.texture.dimension == Dimension::Buffer {
            let bytes = builder.buffer_size(header.resource, header.index, header.flags);
            return [builder.binary_with(Op::UDiv, bytes, self.format.layout().bytes().into()); 3];
        }
        let sizes = builder.load_tuple(header, Type::B32, 3);
        components(builder, sizes, 3)
    }

    fn texel_place(&self, builder: &mut Builder, access: &Access) -> Place {
        let (bytes, operands) = (self.format.layout().bytes(), &access.operands);
        let mut number = operands.coordinates[0];
        if self.texture.dimension != Dimension::Buffer {
            let (sizes, zero) = (self.sizes(builder, access), builder.u32(0));
            let [x, y, z] = operands.coordinates;
            let position = [
                x,
                y.present().unwrap_or(zero),
                z.present().or(operands.layer.present()).unwrap_or(zero),
            ];
            let mut is_inside = builder.bool(true);
            number = zero;
            for (coordinate, size) in position.into_iter().zip(sizes).rev() {
                let (is_below, scaled) =
                    (builder.binary(Op::ULess, coordinate, size), builder.mul(number, size));
                (is_inside, number) =
                    (builder.and(is_inside, is_below), builder.add(scaled, coordinate));
            }
            let (after_header, is_outside) =
                (builder.binary_with(Op::Add, number, HEADER_WORDS), builder.not(is_inside));
            number = builder.replace_if(is_outside, u64::MAX, after_header);
        }
        let clamped = builder.binary_with(Op::UMin, number, (FARTHEST_BYTE / bytes).into());
        Self::place(
            access,
            builder.binary_with(Op::Mul, clamped, bytes.into()),
            1 << bytes.trailing_zeros(),
        )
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
