//! Loads, stores, atomics and sizes.

use shadelift_ir::interface::{Dimension, Scalar};
use shadelift_ir::term::with_code;
use shadelift_ir::{AtomicOp, Builder, Op, Place, TextureOperands, Type as Width, Value, texel};

use super::Request;
use super::binding::{Bound, Holding};
use crate::lift::access::{Data, Location, NO_DATA, atomic_by_retrying, choose, native_atomic};
use crate::lift::format::stored_channels;
use crate::opcodes::image_operands::{SIGNED, UNCONVERTED};
use crate::opcodes::{Texel, Type, Update};
use crate::resources::image::is_wide;
use crate::semantics::{field, half};

/// A mirror starts with its sizes, and an unused word.
const MIRROR_HEADER_BYTES: u64 = 16;
const MIRROR_TEXEL_BYTES: u64 = 8;

impl Bound {
    /// Width, height, depth or layers, and levels. A one-dimensional array has its layers second.
    pub(super) fn size(&self, builder: &mut Builder, level: Value) -> Data {
        let has_levels = self.texture.has_levels();
        let axes = self.texture.dimension.sizes() as u32;
        let sizes = match self.holding {
            Holding::Mirror(_) => self.mirror_sizes(builder),
            _ => {
                let level = if has_levels { level } else { Value::NONE };
                self.emit(builder, Op::TextureSize, TextureOperands { level, ..Default::default() })
            }
        };
        [0, 1, 2, 3].map(|index| match index {
            3 if has_levels => self.emit(builder, Op::TextureLevels, Default::default()),
            3 => builder.u32(self.levels),
            _ if index < axes && self.texture.storage => {
                let whole = builder.extract(sizes, index);
                let shrunk = builder.binary(Op::UShr, whole, level);
                builder.binary_with(Op::UMax, shrunk, 1)
            }
            _ if index < axes => builder.extract(sizes, index),
            _ if index == axes && self.texture.arrayed => builder
                .extract(sizes, if matches!(self.holding, Holding::Mirror(_)) { 2 } else { index }),
            _ => builder.u32(1),
        })
    }

    fn mirror_place(&self, builder: &Builder, offset: Value) -> Place {
        let place = Place::new(self.resource, offset);
        Place { index: self.element, flags: self.flags(builder), alignment: 8, ..place }
    }

    fn mirror_sizes(&self, builder: &mut Builder) -> Value {
        let zero = builder.u32(0);
        builder.load_tuple(self.mirror_place(builder, zero), Width::B32, 3)
    }

    fn mirror_location(&self, builder: &mut Builder, operands: &TextureOperands) -> Location {
        let (sizes, zero) = (self.mirror_sizes(builder), builder.u32(0));
        let sizes = [0, 1, 2].map(|axis| builder.extract(sizes, axis));
        let [x, y, z] = operands.coordinates;
        let third = if self.texture.dimension == Dimension::Three { z } else { operands.layer };
        let position = [x, y, third].map(|value| value.present().unwrap_or(zero));
        let (offset, room) = with_code(builder, |code| {
            let ([x, y, z], [width, height, depth]) = (code.terms(&position), code.terms(&sizes));
            let offset = ((z * height + y) * width + x) * MIRROR_TEXEL_BYTES + MIRROR_HEADER_BYTES;
            let is_inside = x.below(width) & y.below(height) & z.below(depth);
            (offset.value, x.like(MIRROR_TEXEL_BYTES).only_if(is_inside).value)
        });
        Location {
            place: self.mirror_place(builder, offset),
            room,
            word_stride: Value::NONE,
            attribute: None,
        }
    }

    /// Runs `access` on the level that the operands name. One that does not exist gives zeros.
    fn at_level(
        &self,
        builder: &mut Builder,
        mut operands: TextureOperands,
        access: impl FnOnce(&mut Builder, &Self, TextureOperands) -> Data,
    ) -> Data {
        let zero = builder.u32(0);
        let level = std::mem::take(&mut operands.level).present().unwrap_or(zero);
        if self.texture.has_levels() {
            return access(builder, self, TextureOperands { level, ..operands });
        }
        let exists = builder.binary_with(Op::ULess, level, self.levels.into());
        let element = if self.levels > 1 { builder.add(self.element, level) } else { self.element };
        choose(
            builder,
            exists,
            |builder| access(builder, &Self { element, ..*self }, operands),
            |_| [zero; 4],
        )
    }

    /// Channels or bits, as the binding holds them.
    fn fetch(&self, builder: &mut Builder, operands: TextureOperands) -> Data {
        self.at_level(builder, operands, |builder, bound, operands| match bound.holding {
            Holding::Mirror(_) => {
                bound.mirror_location(builder, &operands).load(builder, Type::U64)
            }
            _ => {
                let texel = bound.emit(builder, Op::TexelLoad, operands);
                [0, 1, 2, 3].map(|channel| builder.extract(texel, channel))
            }
        })
    }

    fn load(&self, builder: &mut Builder, operands: TextureOperands) -> Data {
        let mut channels = self.fetch(builder, operands);
        if let Holding::Bits(layout) | Holding::Mirror(layout) = self.holding {
            channels = texel::decode(builder, layout, channels);
        }
        self.select(builder, channels)
    }
}

impl Request<'_> {
    pub(super) fn load(&self, builder: &mut Builder, bound: &Bound) -> Data {
        let (operands, zero) = (self.lookup.operands, builder.u32(0));
        match bound.holding {
            Holding::Bits(layout) | Holding::Mirror(layout) if self.extras & UNCONVERTED != 0 => {
                let (mut words, bytes) = (bound.fetch(builder, operands), layout.bytes());
                words[bytes.div_ceil(4) as usize..].fill(zero);
                if bytes < 4 {
                    words[0] = field(builder, words[0], 0, 8 * bytes, self.extras & SIGNED != 0);
                }
                words
            }
            _ if self.texel == Texel::LoadSamples => [0, 1, 2, 3].map(|index| {
                let sample = operands.sample.present().map_or(Value::NONE, |sample| {
                    let first = builder.binary_with(Op::And, sample, !3);
                    builder.binary_with(Op::Or, first, index)
                });
                bound.load(builder, TextureOperands { sample, ..operands })
                    [self.only_channel() as usize]
            }),
            _ => bound.load(builder, operands),
        }
    }

    /// A store, or an atomic, which gives the old value.
    pub(super) fn write(&self, builder: &mut Builder, bound: &Bound) -> Data {
        bound.at_level(builder, self.lookup.operands, |builder, bound, operands| {
            if let Texel::Atomic(update) = self.texel {
                return self.atomic(builder, bound, operands, update);
            }
            let data = self.stored_texel(builder, bound);
            match bound.holding {
                Holding::Mirror(_) => {
                    bound.mirror_location(builder, &operands).store(builder, Type::U64, data)
                }
                _ => _ = bound.emit(builder, Op::TexelStore, TextureOperands { data, ..operands }),
            }
            NO_DATA
        })
    }

    /// The channels that the mask leaves out are zero.
    fn stored_texel(&self, builder: &mut Builder, bound: &Bound) -> Data {
        let mut given = NO_DATA;
        let channels = (0..4).filter(|channel| self.fields.channels >> channel & 1 == 1);
        for (index, channel) in channels.enumerate() {
            given[channel] = self.data[index];
            if self.fields.half_data {
                let op = match bound.scalar {
                    Scalar::Float => Op::FConvert,
                    Scalar::Sint => Op::SignExtend,
                    _ => Op::ZeroExtend,
                };
                let narrow = half(builder, self.data[index / 2], index % 2 == 1);
                given[channel] = builder.convert(op, Width::B32, narrow);
            }
        }
        match bound.holding {
            Holding::Bits(layout) | Holding::Mirror(layout) if self.extras & UNCONVERTED != 0 => {
                let mut words = given.map(|word| word.present().unwrap_or_else(|| builder.u32(0)));
                // A host may clamp what is too large for the texel.
                words[0] = builder.bits(words[0], 0, (8 * layout.bytes()).min(32));
                words
            }
            Holding::Bits(layout) | Holding::Mirror(layout) => {
                let channels = stored_channels(builder, bound.selects, given);
                texel::encode(builder, layout, channels)
            }
            Holding::Channels => stored_channels(builder, bound.selects, given),
        }
    }

    fn atomic(
        &self,
        builder: &mut Builder,
        bound: &Bound,
        operands: TextureOperands,
        update: Update,
    ) -> Data {
        let data = self.data.map(|word| word.present().unwrap_or_else(|| builder.u32(0)));
        if let Holding::Mirror(_) = bound.holding {
            let kind = match self.kind {
                kind if !is_wide(self.fields, update) => kind,
                Type::F32 => Type::F64,
                Type::I32 => Type::I64,
                _ => Type::U64,
            };
            return bound.mirror_location(builder, &operands).atomic(builder, update, kind, data);
        }
        let emit = |builder: &mut Builder, op: AtomicOp, values: [Value; 2]| {
            let mut operands = TextureOperands { texture_index: bound.element, ..operands };
            operands.data[..op.operand_count()].copy_from_slice(&values[..op.operand_count()]);
            builder.texture(
                Op::TexelAtomic,
                bound.resource,
                op as u16,
                bound.flags(builder),
                &operands,
            )
        };
        let old = match native_atomic(update, self.kind) {
            Some(op) => emit(builder, op, [data[0], data[1]]),
            None => atomic_by_retrying(builder, update, [data[0], data[1]], |builder, new, old| {
                emit(builder, AtomicOp::CompareExchange, [new, old])
            }),
        };
        [old, Value::NONE, Value::NONE, Value::NONE]
    }
}
