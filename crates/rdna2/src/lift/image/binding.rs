//! From the descriptors in registers to bindings, and to elements of them.

use shadelift_ir::interface::{
    Dimension, Format, Layout, NoteKind, Number, Resource, ResourceKind, Role, Scalar, Texture,
};
use shadelift_ir::options::Feature;
use shadelift_ir::{Builder, Error, Flags, Op, ResourceId, Result, TextureOperands, Value};

use crate::decode::Image;
use crate::lift::Wave;
use crate::lift::access::Data;
use crate::lift::format::{image_layout, image_scalar, selected_channel};
use crate::resources::image::{ImageUse, Source};
use crate::resources::image_key::{self, ImageTraits, ShaderFilter, class};
use crate::resources::views::{image_field, sampler_field};
use crate::semantics::bit_is_set;
use crate::semantics::scalar::ScalarUnit;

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

/// What a binding holds of its texels.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Holding {
    /// The host converts them.
    Channels,
    /// Their bits, as unsigned integers.
    Bits(Layout),
    /// Their bits, in a buffer: hosts have no atomics of 64 bits on images.
    Mirror(Layout),
}

#[derive(Clone, Copy)]
pub(super) struct Bound {
    pub(super) resource: ResourceId,
    pub(super) texture: Texture,
    pub(super) holding: Holding,
    /// What the program reads.
    pub(super) scalar: Scalar,
    /// Absent unless the binding is an array. A storage image has one for each level, from this one.
    pub(super) element: Value,
    pub(super) levels: u32,
    /// If not, the descriptor lies past the last image of its table, and is null.
    pub(super) exists: Value,
    pub(super) selects: Value,
    pub(super) sampler: Option<Sampler>,
    /// A sampler's forced sRGB curve applies to it.
    pub(super) holds_fractions: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Sampler {
    resource: ResourceId,
    element: Value,
    pub(super) words: [Value; 4],
    pub(super) is_unnormalized: Value,
    pub(super) filter: Option<ShaderFilter>,
}

pub(super) fn field(
    builder: &mut Builder,
    words: &[Value],
    (word, first, count): (usize, u32, u32),
) -> Value {
    builder.bits(words[word], first, count)
}

impl Bound {
    /// A wave agrees on its descriptors, but hosts ask that of a whole draw.
    pub(super) fn flags(&self, builder: &Builder) -> Flags {
        let mut elements = [self.element].into_iter().chain(self.sampler.map(|it| it.element));
        Flags::NON_UNIFORM
            .when(elements.any(|it| it.is_some() && builder.as_constant(it).is_none()))
    }

    pub(super) fn emit(&self, builder: &mut Builder, op: Op, operands: TextureOperands) -> Value {
        let sampler = self.sampler.filter(|_| op.has_sampler());
        let sampler_index = sampler.map_or(Value::NONE, |it| it.element);
        let operands = TextureOperands { texture_index: self.element, sampler_index, ..operands };
        let flags = self.flags(builder);
        builder.texture(op, self.resource, sampler.map_or(0, |it| it.resource.0), flags, &operands)
    }

    pub(super) fn one(&self, builder: &mut Builder) -> Value {
        if self.scalar == Scalar::Float { builder.f32(1.0) } else { builder.u32(1) }
    }

    /// The channels that the program sees, from those that are stored.
    pub(super) fn select(&self, builder: &mut Builder, stored: Data) -> Data {
        let one = self.one(builder);
        [0, 1, 2, 3].map(|channel| selected_channel(builder, self.selects, channel, stored, one))
    }
}

impl Wave<'_, '_> {
    /// The image's bindings, each with the condition under which it wins over those before it. A null
    /// descriptor has none.
    pub(super) fn bind_image(
        &mut self,
        fields: &Image,
        image: usize,
        sampler: Option<usize>,
    ) -> Result<Vec<(Value, Bound)>> {
        let (_, _, is_multisampled) = HOST_SHAPES[usize::from(fields.shape)];
        if is_multisampled && fields.sampler.is_some() {
            return Err(Error::unsupported("a multisampled image is read through a sampler"));
        }
        let (analysis, layout) = (self.program.analysis, self.program.key.images[image]);
        let used = analysis.sources.images.images[image];
        let traits = match layout {
            image_key::Layout::Unreadable => return Err(unreadable("image")),
            image_key::Layout::Null => return Ok(Vec::new()),
            image_key::Layout::Assumed(traits) => {
                let kind = if used.needs_bits { "words" } else { "floats" };
                let levels =
                    if used.counts_levels && used.is_storage { ", and one level" } else { "" };
                let message = format!(
                    "image{image} is assumed to hold {kind}, each channel in its own place{levels}"
                );
                self.builder.note(NoteKind::AssumedDefault, message);
                traits
            }
            image_key::Layout::Known(traits) => traits,
        };
        let words =
            self.descriptor_words(fields.descriptor, if fields.short_descriptor { 4 } else { 8 });
        let levels = u32::from(traits.levels);
        let per_entry = if used.is_storage { levels } else { 1 };
        let entry = self.entry(used.source, &words, "image", image);
        let element = self.builder.binary_with(Op::Mul, entry, per_entry.into());
        let exists = self.builder.binary_with(Op::ULess, entry, traits.entries.into());
        let selects = match traits.selects {
            Some(selects) => self.builder.u32(selects.into()),
            None => field(self.builder, &words, image_field::SELECTS),
        };
        let sampler = sampler
            .zip(fields.sampler)
            .map(|(number, first)| self.bind_sampler(number, first))
            .transpose()?;
        let mut bindings = Vec::new();
        for class in traits.classes() {
            let (texture, holding) = match self.host_texture(&used, &traits, class) {
                // A table may hold images that this instruction is not meant for.
                Err(_) if traits.entries > 1 => continue,
                found => found?,
            };
            let array = Some(traits.entries * per_entry).filter(|&count| count > 1);
            let is_it = match bindings.is_empty() {
                true => self.builder.bool(true),
                false => self.has_format(&words, |format| {
                    used.class_of(format, &traits, &analysis.options) == class
                }),
            };
            let bound = Bound {
                resource: self.image_resource(
                    traits.name(image, class),
                    &used,
                    texture,
                    holding,
                    array,
                ),
                texture,
                holding,
                scalar: image_scalar(class.into()),
                element: array.map_or(Value::NONE, |_| element),
                levels,
                exists,
                selects,
                sampler,
                holds_fractions: class == class::FRACTIONS,
            };
            bindings.push((is_it, bound));
        }
        Ok(bindings)
    }

    fn descriptor_words(&mut self, first: u8, count: u32) -> [Value; 8] {
        [0, 1, 2, 3, 4, 5, 6, 7].map(|index| {
            if index < count { self.scalar(first, index) } else { self.builder.u32(0) }
        })
    }

    /// Which of its source's descriptors the registers hold.
    fn entry(&mut self, source: usize, words: &[Value; 8], kind: &str, number: usize) -> Value {
        let table = match &self.program.analysis.sources.images.sources[source] {
            Source::Table(table) => table,
            Source::Listed(choices) => {
                let mut entry = self.builder.u32(0);
                for (position, slots) in (0..).zip(choices).skip(1) {
                    let mut is_it = self.builder.bool(true);
                    for (&word, &slot) in words.iter().zip(slots) {
                        let expected = self.slot(slot);
                        let agrees = self.builder.equal(word, expected);
                        is_it = self.builder.and(is_it, agrees);
                    }
                    entry = self.builder.replace_if(is_it, position, entry);
                }
                return entry;
            }
        };
        if table.is_cut_short {
            let message = format!(
                "{kind}{number} is taken to be among the first {} of its table: see `table_entries`",
                table.most_entries
            );
            self.builder.note(NoteKind::AssumedDefault, message);
        }
        let (variable, start) = (self.table_address(table.load), self.slot(table.start));
        let address = self.builder.get(variable);
        let offset = self.builder.sub(address, start);
        self.builder.binary_with(Op::UDiv, offset, table.stride.into())
    }

    fn has_format(&mut self, words: &[Value; 8], is_wanted: impl Fn(u32) -> bool) -> Value {
        let format = field(self.builder, words, image_field::FORMAT);
        let (group, mut mask) =
            (self.builder.binary_with(Op::UShr, format, 5), self.builder.u32(0));
        for index in 0..1 << (image_field::FORMAT.2 - 5) {
            let bits = (0..32)
                .filter(|bit| is_wanted(32 * index + bit))
                .fold(0, |bits, bit| bits | 1 << bit);
            let is_it = self.builder.binary_with(Op::Equal, group, index.into());
            mask = self.builder.replace_if(is_it, bits, mask);
        }
        bit_is_set(self.builder, mask, format)
    }

    fn host_texture(
        &self,
        used: &ImageUse,
        traits: &ImageTraits,
        class: u8,
    ) -> Result<(Texture, Holding)> {
        let mut texture = Texture::default();
        (texture.dimension, texture.arrayed, texture.multisampled) =
            HOST_SHAPES[usize::from(used.shape)];
        texture.arrayed |= traits.has_several_cubes;
        (texture.storage, texture.depth) = (used.is_storage, used.is_depth);
        texture.scalar = image_scalar(class.into());
        let format_of =
            |layout| Format::ALL.iter().copied().find(|format| format.layout() == layout);
        let Some(layout) =
            image_layout(class.into()).filter(|_| used.has_format(&self.program.analysis.options))
        else {
            return match used.needs_bits {
                true => Err(Error::unsupported(
                    "the image's format has no texels of its own to read as bits",
                )),
                false => Ok((texture, Holding::Channels)),
            };
        };
        texture.format = format_of(layout).filter(|_| layout.number != Number::Srgb);
        let can_share = !used.is_read
            || layout.bits == [32, 0, 0, 0]
            || self.program.host.has(Feature::ReadWriteTextures);
        if !used.needs_bits && texture.format.is_some() && (can_share || layout.bytes() != 4) {
            return Ok((texture, Holding::Channels));
        }
        if used.has_wide_atomics && (layout.bytes() != 8 || texture.multisampled) {
            return Err(Error::unsupported(
                "an atomic of 64 bits needs texels of that size, with one sample",
            ));
        }
        let bits =
            [0, 32, 64, 96].map(|first| (8 * layout.bytes()).saturating_sub(first).min(32) as u8);
        (texture.scalar, texture.format) =
            (Scalar::Uint, format_of(Layout { bits, number: Number::Uint, is_bgr: false }));
        Ok((
            texture,
            if used.has_wide_atomics { Holding::Mirror(layout) } else { Holding::Bits(layout) },
        ))
    }

    fn image_resource(
        &mut self,
        name: String,
        used: &ImageUse,
        texture: Texture,
        holding: Holding,
        array: Option<u32>,
    ) -> ResourceId {
        let mut resource =
            self.shared_resource(&name, ResourceKind::Texture(texture), texture.storage);
        if let Holding::Mirror(_) = holding {
            (resource.kind, resource.role) =
                (ResourceKind::StorageBuffer { stride: None }, Role::TexelMirror(name));
        }
        self.declare(used.source, Resource { array, ..resource })
    }

    fn declare(&mut self, source: usize, mut resource: Resource) -> ResourceId {
        let sources = &self.program.analysis.sources;
        *self.program.resources.images.entry(resource.name.clone()).or_insert_with(|| {
            resource.label = Some(match &sources.images.sources[source] {
                Source::Listed(choices) => {
                    format!("descriptor at {}", sources.plan.describe(choices[0][0]))
                }
                Source::Table(table) => format!("table at {}", sources.plan.describe(table.start)),
            });
            self.builder.add_resource(resource)
        })
    }

    fn bind_sampler(&mut self, number: usize, first: u8) -> Result<Sampler> {
        let used = self.program.analysis.sources.images.samplers[number];
        let traits =
            self.program.key.samplers[number].traits().ok_or_else(|| unreadable("sampler"))?;
        if traits.has_mixed_filters {
            let message = format!(
                "the samplers of sampler{number} differ in filtering that the host lacks, which is not followed"
            );
            self.builder.note(NoteKind::Approximation, message);
        }
        let words = self.descriptor_words(first, 4);
        let (entry, array) = (
            self.entry(used.source, &words, "sampler", number),
            Some(traits.entries).filter(|&count| count > 1),
        );
        let kind =
            ResourceKind::Sampler { is_comparison: used.compares && traits.filter.is_none() };
        let is_unnormalized = match traits.is_unnormalized {
            Some(truth) => self.builder.u32(truth.into()),
            None => field(self.builder, &words, sampler_field::UNNORMALIZED),
        };
        Ok(Sampler {
            resource: self.declare(
                used.source,
                Resource { array, ..Resource::new(format!("sampler{number}"), kind) },
            ),
            element: array.map_or(Value::NONE, |_| entry),
            words: [words[0], words[1], words[2], words[3]],
            is_unnormalized: self.builder.is_not_zero(is_unnormalized),
            filter: traits.filter,
        })
    }
}

fn unreadable(kind: &str) -> Error {
    Error::unsupported(format!("the host could not read the {kind}'s descriptor"))
}
