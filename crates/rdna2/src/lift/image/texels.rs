//! Loads, stores, atomics and sizes.

use shadelift_ir::interface::Scalar;
use shadelift_ir::{
    AtomicOp, Builder, Error, Op, Place, TextureOperands, Type as Width, Value, mirror, texel,
};

use super::Request;
use super::binding::{Bound, Holding};
use crate::lift::access::{Data, Location, NO_DATA, choose};
use crate::lift::atomics::Atomic;
use crate::lift::format::stored_channels;
use crate::opcodes::image_operands::{SIGNED, UNCONVERTED};
use crate::opcodes::{Texel, Type};
use crate::semantics::{field, half};

const MIRROR_TEXEL_BYTES: u32 = 8;

impl Bound {
    /// Width, height, depth or layers, and levels. A one-dimensional array has its layers second.
    pub(super) fn size(&self, builder: &mut Builder, level: Value) -> Data {
        let has_levels = self.texture.has_levels();
        let axes = self.texture.dimension.sizes();
        let count = axes + usize::from(self.texture.arrayed);
        let sizes = if let Holding::Mirror(_) = self.holding {
            let start = self.mirror_start(builder);
            mirror::sizes(builder, start, self.texture.dimension)
        } else {
            let level = if has_levels { level } else { Value::NONE };
            let operands = TextureOperands { level, ..Default::default() };
            let sizes = self.emit(builder, Op::TextureSize, operands);
            [0, 1, 2].map(|index| builder.extract(sizes, index.min(count - 1) as u32))
        };
        [0, 1, 2, 3].map(|index| match index {
            3 if has_levels => self.emit(builder, Op::TextureLevels, Default::default()),
            3 => builder.u32(self.levels),
            _ if index < axes && self.texture.storage => {
                let shrunk = builder.binary(Op::UShr, sizes[index], level);
                builder.binary_with(Op::UMax, shrunk, 1)
            }
            _ if index < count => sizes[index],
            _ => builder.u32(1),
        })
    }

    fn mirror_start(&self, builder: &mut Builder) -> Place {
        let start = Place::new(self.resource, builder.u32(0));
        Place { index: self.element, flags: self.flags(builder), ..start }
    }

    fn mirror_location(&self, builder: &mut Builder, operands: &TextureOperands) -> Location {
        let start = self.mirror_start(builder);
        let place = mirror::texel(builder, start, MIRROR_TEXEL_BYTES, operands);
        Location { place, ..Location::new(self.resource, place.offset, MIRROR_TEXEL_BYTES) }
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

    /// The channels of a texel, before the selects.
    pub(super) fn stored(&self, builder: &mut Builder, operands: TextureOperands) -> Data {
        let channels = self.fetch(builder, operands);
        match self.holding {
            Holding::Bits(layout) | Holding::Mirror(layout) => {
                texel::decode(builder, layout, channels)
            }
            Holding::Channels => channels,
        }
    }

    fn load(&self, builder: &mut Builder, operands: TextureOperands) -> Data {
        let channels = self.stored(builder, operands);
        self.select(builder, channels)
    }

    /// The first channel of four samples. Unlike on RDNA 3, the mask chooses among the samples.
    fn load_samples(&self, builder: &mut Builder, operands: TextureOperands) -> Data {
        if operands.sample.present().is_some_and(|first| builder.possible_ones(first) & 3 != 0) {
            builder.fail(Error::unsupported(
                "the first sample may not be a multiple of four, and AMD does not document what is loaded then",
            ));
        }
        [0, 1, 2, 3].map(|index| {
            let sample = operands
                .sample
                .present()
                .map_or(Value::NONE, |it| builder.binary_with(Op::Or, it, index));
            self.load(builder, TextureOperands { sample, ..operands })[0]
        })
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
            _ if self.texel == Texel::LoadSamples => bound.load_samples(builder, operands),
            _ => bound.load(builder, operands),
        }
    }

    /// A store, or an atomic, which gives the old value.
    pub(super) fn write(&self, builder: &mut Builder, bound: &Bound) -> Data {
        bound.at_level(builder, self.lookup.operands, |builder, bound, operands| {
            if let Some(atomic) = self.atomic {
                return self.atomic(builder, bound, operands, atomic);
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
        atomic: Atomic,
    ) -> Data {
        let data = self.data.map(|word| word.present().unwrap_or_else(|| builder.u32(0)));
        if let Holding::Mirror(_) = bound.holding {
            return bound.mirror_location(builder, &operands).atomic(builder, atomic, data);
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
        let old = atomic.perform(builder, [data[0], data[1]], emit);
        [old, Value::NONE, Value::NONE, Value::NONE]
    }
}
