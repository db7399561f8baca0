//! Image instructions. The binding has the instruction's shape, and the shader applies the
//! descriptor's channel selects, so the host's view needs none.

mod operands;

use shadelift_ir::interface::{
    Dimension, Format, NoteKind, Resource, ResourceKind, Scalar, Stage, Texture,
};
use shadelift_ir::{
    Builder, Error, Flags, Op, ResourceId, Result, TextureOperands, Type as Width, Value,
};

use super::access::{Data, NO_DATA, native_atomic};
use super::{Wave, format};
use crate::analysis::Fact;
use crate::decode::{Image, Instruction};
use crate::opcodes::{Meaning, Texel, Type};
use crate::resources::descriptor::IDENTITY_SELECTS;
use crate::resources::image::{ImageLayout, View};
use crate::semantics::{half, join_halves};
use operands::normalize;

/// For each of [`SHAPES`](crate::decode::SHAPES): the dimension, whether it has layers, and whether it has samples.
const HOST_SHAPES: [(Dimension, bool, bool); 8] = [
    (Dimension::One, false, false),
    (Dimension::Two, false, false),
    (Dimension::Three, false, false),
    (Dimension::Cube, false, false),
    (Dimension::One, true, false),
    (Dimension::Two, true, false),
    (Dimension::Two, false, true),
    (Dimension::Two, true, true),
];
/// A channel select from this value up names a channel.
const FIRST_CHANNEL: u32 = 4;

/// A bound image, with its sampler.
#[derive(Clone, Copy)]
struct Bound {
    resource: ResourceId,
    texture: Texture,
    selects: u32,
    sampler: u16,
}

impl Bound {
    fn emit(&self, builder: &mut Builder, op: Op, operands: &TextureOperands) -> Value {
        builder.texture(
            op,
            self.resource,
            if op.has_sampler() { self.sampler } else { 0 },
            Flags::NONE,
            operands,
        )
    }

    /// The stored channel that `channel` shows, or else its constant.
    fn source_of(&self, builder: &mut Builder, channel: u32) -> std::result::Result<u32, Value> {
        match self.selects >> (3 * channel) & 7 {
            select @ FIRST_CHANNEL.. => Ok(select - FIRST_CHANNEL),
            1 if self.texture.scalar == Scalar::Float => Err(builder.f32(1.0)),
            select => Err(builder.u32((select == 1).into())),
        }
    }

    fn channel(&self, builder: &mut Builder, texel: Value, channel: u32) -> Value {
        self.source_of(builder, channel)
            .map_or_else(|constant| constant, |source| builder.extract(texel, source))
    }

    /// Width, height, depth or layers, and levels. A one-dimensional array has its layers second.
    fn size(&self, builder: &mut Builder, level: Value) -> Data {
        let has_levels = !self.texture.multisampled && !self.texture.storage;
        let level = if has_levels { level } else { Value::NONE };
        let sizes =
            self.emit(builder, Op::TextureSize, &TextureOperands { level, ..Default::default() });
        let count = self.texture.dimension.sizes() as u32 + u32::from(self.texture.arrayed);
        [0, 1, 2, 3].map(|index| match index {
            3 if has_levels => self.emit(builder, Op::TextureLevels, &Default::default()),
            _ if index < count => builder.extract(sizes, index),
            _ => builder.u32(1),
        })
    }
}

impl Wave<'_, '_> {
    pub(super) fn image(
        &mut self,
        instruction: &Instruction,
        fields: &Image,
        fact: Option<Fact>,
    ) -> Result<()> {
        let Meaning::Image(texel, extras) = instruction.opcode.meaning else { return Ok(()) };
        if !instruction.opcode.meaning.is_translated() {
            return Err(Error::unsupported("this image instruction is not translated"));
        }
        let numbers =
            fact.and_then(|fact| self.program.analysis.sources.images.numbers(instruction, fact));
        let (image, sampler) = numbers.ok_or_else(|| {
            Error::unsupported("the image or the sampler cannot be traced to the user SGPRs")
        })?;
        let (results, scalar) = match self.bind_image(image, sampler)? {
            Some((bound, is_unnormalized)) => {
                let mut operands = self.image_operands(fields, texel, extras, &bound);
                if sampler.is_some() && (is_unnormalized || fields.unnormalized) {
                    normalize(self.builder, &bound, &mut operands);
                }
                let scalar = match texel {
                    Texel::Size => Scalar::Uint,
                    Texel::Level => Scalar::Float,
                    _ => bound.texture.scalar,
                };
                (
                    self.texel_operation(
                        texel,
                        fields,
                        instruction.opcode.result,
                        &bound,
                        operands,
                    )?,
                    scalar,
                )
            }
            None => ([self.builder.u32(0); 4], Scalar::Uint),
        };
        if texel != Texel::Store && (fields.cache.coherent || !matches!(texel, Texel::Atomic(_))) {
            self.deliver_texel(fields, texel, results, scalar);
        }
        Ok(())
    }

    /// The binding, unless the descriptor is null, and whether the sampler counts in texels.
    fn bind_image(
        &mut self,
        image: usize,
        sampler: Option<usize>,
    ) -> Result<Option<(Bound, bool)>> {
        let (key, sources) = (self.program.key, &self.program.analysis.sources.images);
        let unreadable = || {
            Error::unsupported("the host could not read the image's or the sampler's descriptor")
        };
        let (texture, selects) = match key.images[image] {
            ImageLayout::Unreadable => return Err(unreadable()),
            ImageLayout::Null => return Ok(None),
            ImageLayout::Assumed => {
                self.builder.note(
                    NoteKind::AssumedDefault,
                    format!(
                        "image{image} is assumed to hold floats, each channel in its own place"
                    ),
                );
                (texture(&sources.images[image], None, false), IDENTITY_SELECTS)
            }
            ImageLayout::Known { format, selects, has_several_cubes } => {
                (texture(&sources.images[image], Some(format), has_several_cubes), selects.into())
            }
        };
        let resources = &mut self.program.resources;
        let resource = *resources.images[image].get_or_insert_with(|| {
            let resource = Resource::new(format!("image{image}"), ResourceKind::Texture(texture));
            self.builder.add_resource(Resource { writable: texture.storage, ..resource })
        });
        let Some(number) = sampler else {
            return Ok(Some((Bound { resource, texture, selects, sampler: 0 }, false)));
        };
        let sampler = *resources.samplers[number].get_or_insert_with(|| {
            let kind = ResourceKind::Sampler { is_comparison: sources.samplers[number].1 };
            self.builder.add_resource(Resource::new(format!("sampler{number}"), kind))
        });
        Ok(Some((
            Bound { resource, texture, selects, sampler: sampler.0 },
            key.samplers[number].ok_or_else(unreadable)?,
        )))
    }

    /// All four channels, or the four texels or samples of one.
    fn texel_operation(
        &mut self,
        texel: Texel,
        fields: &Image,
        kind: Option<Type>,
        bound: &Bound,
        mut operands: TextureOperands,
    ) -> Result<Data> {
        let (zero, first_channel) = (self.builder.u32(0), fields.channels.trailing_zeros() % 4);
        let has_one_level = bound.texture.storage || bound.texture.multisampled;
        if has_one_level
            && texel != Texel::Size
            && std::mem::take(&mut operands.level).present().is_some_and(|level| level != zero)
        {
            return Err(Error::unsupported(
                "a level other than the first of a written or multisampled image",
            ));
        }
        let stage = self.stage();
        let builder = &mut *self.builder;
        Ok(match texel {
            Texel::Size => bound.size(builder, operands.level),
            Texel::Load => {
                let level = if has_one_level {
                    Value::NONE
                } else {
                    operands.level.present().unwrap_or(zero)
                };
                let loaded =
                    bound.emit(builder, Op::TexelLoad, &TextureOperands { level, ..operands });
                [0, 1, 2, 3].map(|channel| bound.channel(builder, loaded, channel))
            }
            Texel::LoadSamples => [0, 1, 2, 3].map(|index| {
                let first =
                    builder.binary_with(Op::And, operands.sample.present().unwrap_or(zero), !3);
                let sample = builder.binary_with(Op::Or, first, index);
                let loaded =
                    bound.emit(builder, Op::TexelLoad, &TextureOperands { sample, ..operands });
                bound.channel(builder, loaded, first_channel)
            }),
            Texel::Sample => sample(builder, stage, bound, operands),
            Texel::Gather => gather(builder, bound, operands, first_channel),
            Texel::Level if stage != Stage::Pixel => [zero; 4],
            Texel::Level => {
                let levels = bound.emit(
                    builder,
                    Op::QueryLod,
                    &TextureOperands { layer: Value::NONE, ..operands },
                );
                [builder.extract(levels, 0), builder.extract(levels, 1), zero, zero]
            }
            Texel::Atomic(update) => {
                let op = native_atomic(update, kind.unwrap_or(Type::U32)).filter(|_| {
                    u32::from(fields.data_count)
                        == 1 + u32::from(update == crate::opcodes::Update::CompareExchange)
                });
                let op = op.ok_or_else(|| {
                    Error::unsupported("an image atomic on 64 bits, or one that compares floats")
                })?;
                operands.data = self.vector_words(fields.data, fields.data_count.into());
                self.when_active(|builder| {
                    [builder.texture(
                        Op::TexelAtomic,
                        bound.resource,
                        op as u16,
                        Flags::NONE,
                        &operands,
                    ); 4]
                })
            }
            _ => {
                operands.data = self.stored_texel(fields, bound);
                self.when_active(|builder| {
                    bound.emit(builder, Op::TexelStore, &operands);
                    NO_DATA
                })
            }
        })
    }

    /// The channels that the mask leaves out are zero.
    fn stored_texel(&mut self, fields: &Image, bound: &Bound) -> Data {
        let mut stored = [self.builder.u32(0); 4];
        for (index, channel) in
            (0..).zip((0..4).filter(|channel| fields.channels >> channel & 1 == 1))
        {
            let mut value =
                self.vector_word(fields.data, if fields.half_data { index / 2 } else { index });
            if fields.half_data {
                let op = match bound.texture.scalar {
                    Scalar::Float => Op::FConvert,
                    Scalar::Sint => Op::SignExtend,
                    _ => Op::ZeroExtend,
                };
                let narrow = half(self.builder, value, index % 2 == 1);
                value = self.builder.convert(op, Width::B32, narrow);
            }
            if let Ok(place) = bound.source_of(self.builder, channel) {
                stored[place as usize] = value;
            }
        }
        stored
    }

    fn deliver_texel(&mut self, fields: &Image, texel: Texel, results: Data, scalar: Scalar) {
        let mask = match texel {
            Texel::Gather | Texel::LoadSamples => 0xf,
            Texel::Atomic(_) => 1,
            _ => fields.channels.max(1),
        };
        let mut chosen =
            (0..4).filter(|channel| mask >> channel & 1 == 1).map(|channel| results[channel]);
        let mut words = [Value::NONE; 5];
        let count = if fields.half_data { mask.count_ones().div_ceil(2) } else { mask.count_ones() }
            as usize;
        for word in &mut words[..count] {
            *word = chosen.next().unwrap_or_default();
            if fields.half_data {
                let op = if scalar == Scalar::Float { Op::FConvert } else { Op::Truncate };
                let high = chosen.next().unwrap_or_else(|| self.builder.u32(0));
                let [low, high] =
                    [*word, high].map(|channel| self.builder.convert(op, Width::B16, channel));
                *word = join_halves(self.builder, low, high);
            }
        }
        if fields.status {
            // Every page is resident.
            words[count] = self.builder.u32(0);
        }
        self.set_vectors(fields.data, &words);
    }
}

fn texture(view: &View, format: Option<u16>, has_several_cubes: bool) -> Texture {
    let layout = format.and_then(|number| format::layout(number.into()));
    let mut texture = Texture::default();
    (texture.dimension, texture.arrayed, texture.multisampled) =
        HOST_SHAPES[usize::from(view.shape)];
    texture.arrayed |= has_several_cubes;
    (texture.storage, texture.depth) = (view.is_storage, view.is_depth);
    texture.scalar =
        layout.filter(|_| !view.is_depth).map_or(Scalar::Float, |layout| layout.scalar());
    texture.format =
        Format::ALL.iter().copied().find(|host| view.is_storage && Some(host.layout()) == layout);
    texture
}

fn sample(
    builder: &mut Builder,
    stage: Stage,
    bound: &Bound,
    mut operands: TextureOperands,
) -> Data {
    if stage != Stage::Pixel && operands.has_implicit_level() {
        if stage == Stage::Compute {
            builder.note(
                NoteKind::Approximation,
                "a compute program samples the first level, and takes no derivatives within quads",
            );
        }
        let [bias, least] = [&mut operands.bias, &mut operands.minimum_level]
            .map(|part| std::mem::take(part).present().unwrap_or_else(|| builder.u32(0)));
        operands.level = builder.binary(Op::FMax, bias, least);
    }
    let sampled = bound.emit(builder, Op::Sample, &operands);
    if operands.reference.is_some() {
        return [builder.extract(sampled, 0); 4];
    }
    [0, 1, 2, 3].map(|channel| bound.channel(builder, sampled, channel))
}

fn gather(
    builder: &mut Builder,
    bound: &Bound,
    mut operands: TextureOperands,
    channel: u32,
) -> Data {
    let levels =
        [&mut operands.level, &mut operands.bias, &mut operands.minimum_level].map(std::mem::take);
    if levels.iter().any(|&level| level.is_some() && builder.as_constant(level) != Some(0)) {
        builder.note(
            NoteKind::Approximation,
            "a gather reads the first level, whatever level or bias it gives",
        );
    }
    if operands.reference.is_none() {
        match bound.source_of(builder, channel) {
            Ok(source) => operands.sample = builder.u32(source),
            Err(constant) => return [constant; 4],
        }
    }
    let texels = bound.emit(builder, Op::Gather, &operands);
    [0, 1, 2, 3].map(|index| builder.extract(texels, index))
}
