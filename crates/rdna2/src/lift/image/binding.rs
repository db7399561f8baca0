//! From the descriptors in registers to bindings, and to elements of them.

use shadelift_ir::interface::{
    Dimension, Layout, NoteKind, Number, Resource, ResourceKind, Role, Scalar, Texture,
};
use shadelift_ir::options::Feature;
use shadelift_ir::{Builder, Error, Flags, Op, ResourceId, Result, TextureOperands, Value};

use super::shapes::texture_of;
use crate::decode::Image;
use crate::lift::Wave;
use crate::lift::access::Data;
use crate::lift::format::{image_layout, image_scalar, selected_channel};
use crate::resources::image::{CUBE, ImageUse, Source};
use crate::resources::image_key::{
    self, FACES, ImageTraits, Variant, class, is_comparable, is_unpacked_by_shader,
};
use crate::resources::sampler_key::{MIRRORED_AXES, ShaderFilter, Triggers};
use crate::resources::tables::Spacing;
use crate::resources::views::host_format;
use crate::resources::views::{FIRST_IMAGE_TYPE, image_field, sampler_field};
use crate::semantics::scalar::ScalarUnit;
use crate::semantics::{any_set, bit_is_set};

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
    /// The descriptor's, as an index in [`SHAPES`](crate::decode::SHAPES).
    pub(super) shape: u8,
    /// Its first layer in the binding, and how many it has, unless it has them all.
    pub(super) layers: Option<[u32; 2]>,
    pub(super) holding: Holding,
    /// No host samples it, so the shader loads its texels.
    pub(super) is_fetched: bool,
    /// What the program reads.
    pub(super) scalar: Scalar,
    /// Absent unless the binding is an array. A storage image has one for each level, from this one.
    pub(super) element: Value,
    pub(super) levels: u32,
    /// If not, the descriptor is null, or reads as if it were.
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
    /// Whether the shader filters, and not the host.
    pub(super) is_filtered: Value,
    /// How, if the key knows.
    pub(super) filter: Option<ShaderFilter>,
    pub(super) is_comparison: bool,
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
    /// The image's bindings, each with the condition under which it is meant. A null descriptor has none.
    pub(super) fn bind_image(
        &mut self,
        fields: &Image,
        image: usize,
        sampler: Option<usize>,
    ) -> Result<Vec<(Value, Bound)>> {
        if texture_of(fields.shape).multisampled && fields.sampler.is_some() {
            return Err(Error::unsupported("a multisampled image is read through a sampler"));
        }
        let (analysis, key, used) = (
            self.program.analysis,
            self.program.key,
            self.program.key.image_use(&self.program.analysis.sources.images.images, image),
        );
        let Some(traits) = self.image_traits(image)? else { return Ok(Vec::new()) };
        let words =
            self.descriptor_words(fields.descriptor, if fields.short_descriptor { 4 } else { 8 });
        let (entry, mut exists) = self.entry(used.source, &words, traits.spacing, traits.entries);
        let kind = field(self.builder, &words, image_field::TYPE);
        if traits.has_gaps {
            let is_image = any_set(self.builder, kind, FIRST_IMAGE_TYPE.into());
            exists = self.builder.and(exists, is_image);
        }
        let compares = sampler.is_some_and(|it| analysis.sources.images.samplers[it].compares);
        if compares && (traits.has_gaps || !used.is_depth) {
            let is_comparable = self.has_format(&words, is_comparable);
            exists = self.builder.and(exists, is_comparable);
        }
        let selects = match traits.selects {
            Some(selects) => self.builder.u32(selects.into()),
            None => field(self.builder, &words, image_field::SELECTS),
        };
        let sampler = sampler
            .zip(fields.sampler)
            .map(|(number, first)| self.bind_sampler(number, first))
            .transpose()?;
        let (variants, alias) = (key.variants(image), key.alias(image));
        let owner = alias.map_or(image, |alias| alias.owner as usize);
        let (whole, mut bindings) = (key.images[owner].traits().unwrap_or(traits), Vec::new());
        let per_entry = if used.is_storage { whole.levels.into() } else { 1 };
        let array = Some(traits.entries * per_entry).filter(|&count| count > 1);
        let element = self.builder.binary_with(Op::Mul, entry, per_entry.into());
        let element =
            self.builder.binary_with(Op::Add, element, alias.map_or(0, |it| it.first_level).into());
        for &variant in &variants {
            let (held, holder) = match alias {
                Some(_) => {
                    (key.variants(owner)[0], key.image_use(&analysis.sources.images.images, owner))
                }
                None => (variant, used),
            };
            let shape = held.shape.unwrap_or(holder.shape);
            let (mut texture, holding) = match self.host_texture(&used, shape, variant.class) {
                // A table may hold images that this instruction is not meant for.
                Err(_) if traits.entries > 1 => continue,
                found => found?,
            };
            let is_fetched =
                texture.scalar != Scalar::Float || texture.multisampled || texture.storage;
            let mut name = held.name(owner, variants.len() == 1);
            if shape == CUBE && sampler.is_some() && !is_fetched {
                texture.arrayed = traits.has_several_cubes;
            } else if shape == CUBE {
                (texture.dimension, texture.arrayed) = (Dimension::Two, true);
                name.extend((used.is_sampled && !is_fetched).then_some(FACES));
            }
            let bound = Bound {
                resource: self.image_resource(name, &holder, texture, holding, array),
                texture,
                shape: variant.shape.unwrap_or(used.shape),
                layers: alias.and_then(|alias| alias.layers),
                holding,
                is_fetched,
                scalar: image_scalar(variant.class.into()),
                element: array.map_or(Value::NONE, |_| element),
                levels: traits.levels.into(),
                exists,
                selects,
                sampler,
                holds_fractions: variant.class == class::FRACTIONS,
            };
            bindings.push((self.is_variant(&words, (&used, &traits), &variants, variant), bound));
        }
        Ok(bindings)
    }

    fn image_traits(&mut self, image: usize) -> Result<Option<ImageTraits>> {
        let (layout, used) = (
            self.program.key.images[image],
            self.program.key.image_use(&self.program.analysis.sources.images.images, image),
        );
        match layout {
            image_key::Layout::Unreadable => return Err(unreadable("image")),
            image_key::Layout::Assumed(traits) => {
                let kind = if used.needs_bits { "words" } else { "floats" };
                let levels =
                    if used.counts_levels && used.is_storage { ", and one level" } else { "" };
                let message = format!(
                    "image{image} is assumed to hold {kind}, each channel in its own place{levels}"
                );
                self.builder.note(NoteKind::AssumedDefault, message);
                self.note_assumed_length(used.source, format_args!("image{image}"), traits.entries);
            }
            _ => {}
        }
        Ok(layout.traits())
    }

    fn note_assumed_length(&mut self, source: usize, name: std::fmt::Arguments, entries: u32) {
        let source = &self.program.analysis.sources.images.sources[source];
        if matches!(source, Source::Table(table) if table.is_open_ended) {
            let message = format!(
                "{name} is taken to be among the first {entries} of its table: see `table_entries`"
            );
            self.builder.note(NoteKind::AssumedDefault, message);
        }
    }

    /// Whether a descriptor, which is of one of `variants`, is of `variant`.
    fn is_variant(
        &mut self,
        words: &[Value; 8],
        (used, traits): (&ImageUse, &ImageTraits),
        variants: &[Variant],
        variant: Variant,
    ) -> Value {
        let (options, mut is_it) = (&self.program.analysis.options, self.builder.bool(true));
        if variants.iter().any(|other| other.class != variant.class) {
            is_it = self.has_format(words, |format| {
                used.class_of(format, traits, options) == variant.class
            });
        }
        if variants.iter().any(|other| other.shape != variant.shape) {
            let bit = |shape: u8| 1 << (FIRST_IMAGE_TYPE + u32::from(shape));
            let others = variants.iter().filter_map(|it| it.shape).fold(0, |all, it| all | bit(it));
            let types = self.builder.u32(variant.shape.map_or(!others, bit));
            let kind = field(self.builder, words, image_field::TYPE);
            let has_shape = bit_is_set(self.builder, types, kind);
            is_it = self.builder.and(is_it, has_shape);
        }
        is_it
    }

    fn descriptor_words(&mut self, first: u8, count: u32) -> [Value; 8] {
        [0, 1, 2, 3, 4, 5, 6, 7].map(|index| {
            if index < count { self.scalar(first, index) } else { self.builder.u32(0) }
        })
    }

    /// Which of its binding's `count` entries the registers hold, and whether they hold any.
    fn entry(
        &mut self,
        source: usize,
        words: &[Value; 8],
        spacing: Spacing,
        count: u32,
    ) -> (Value, Value) {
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
                return (entry, self.builder.binary_with(Op::ULess, entry, count.into()));
            }
        };
        let (variable, start) = (self.table_address(table.load), self.slot(table.start));
        let address = self.builder.get(variable);
        let offset = self.builder.sub(address, start);
        let place = self.builder.binary_with(
            Op::Add,
            offset,
            u64::from(table.before) * u64::from(table.stride),
        );
        let place = self.builder.binary_with(Op::UDiv, place, table.stride.into());
        let place = self.builder.binary_with(Op::Sub, place, spacing.first.into());
        let entry = self.builder.binary_with(Op::UDiv, place, spacing.step.into());
        let rest = self.builder.binary_with(Op::URem, place, spacing.step.into());
        let (is_listed, is_whole) =
            (self.builder.binary_with(Op::ULess, entry, count.into()), self.builder.is_zero(rest));
        (entry, self.builder.and(is_listed, is_whole))
    }

    fn has_format(&mut self, words: &[Value; 8], is_wanted: impl Fn(u32) -> bool) -> Value {
        let format = field(self.builder, words, image_field::FORMAT);
        let (group, mut mask) =
            (self.builder.binary_with(Op::UShr, format, 5), self.builder.u32(0));
        for index in 0..1 << (image_field::FORMAT.2 - 5) {
            let bits = (0..32)
                .filter(|bit| is_wanted(32 * index + bit))
                .fold(0, |bits, bit| bits | 1 << bit);
            if bits != 0 {
                let is_it = self.builder.binary_with(Op::Equal, group, index.into());
                mask = self.builder.replace_if(is_it, bits, mask);
            }
        }
        bit_is_set(self.builder, mask, format)
    }

    fn host_texture(&self, used: &ImageUse, shape: u8, class: u8) -> Result<(Texture, Holding)> {
        let mut texture = texture_of(shape);
        (texture.storage, texture.depth) = (used.is_storage, used.is_depth);
        texture.scalar = image_scalar(class.into());
        let has_format =
            used.has_format(&self.program.analysis.options) || is_unpacked_by_shader(class.into());
        let Some(layout) = image_layout(class.into()).filter(|_| has_format) else {
            return match used.needs_bits {
                true => Err(Error::unsupported(
                    "the image's format has no texels of its own to read as bits",
                )),
                false => Ok((texture, Holding::Channels)),
            };
        };
        texture.format = host_format(layout).filter(|_| layout.number != Number::Srgb);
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
            (Scalar::Uint, host_format(Layout { bits, number: Number::Uint, is_bgr: false }));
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
        if let image_key::Layout::Assumed(_) = self.program.key.samplers[number] {
            self.note_assumed_length(used.source, format_args!("sampler{number}"), traits.entries);
        }
        let words = self.descriptor_words(first, 4);
        let (entry, _) = self.entry(used.source, &words, traits.spacing, traits.entries);
        let array = Some(traits.entries).filter(|&count| count > 1);
        let is_comparison = used.compares && used.triggers().is_some();
        let kind = ResourceKind::Sampler { is_comparison };
        let is_filtered = match used.triggers() {
            Some(masks) if traits.has_mixed_filters => {
                let builder = &mut *self.builder;
                let [second, third] =
                    [1, 2].map(|bit| builder.binary_with(Op::UShr, words[0], bit));
                let others = builder.or(second, third);
                let axes = builder.and(words[0], others);
                let wanted = if used.compares { 0 } else { MIRRORED_AXES };
                let axes = builder.binary_with(Op::And, axes, wanted.into());
                let reasons = (builder.is_not_zero(axes), any_bit_of(builder, &words, masks));
                builder.or(reasons.0, reasons.1)
            }
            triggers => self.builder.bool(triggers.is_none() || traits.filter.is_some()),
        };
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
            is_filtered,
            filter: traits.filter.filter(|_| !traits.has_mixed_filters),
            is_comparison,
        })
    }
}

fn any_bit_of(builder: &mut Builder, words: &[Value], masks: Triggers) -> Value {
    words.iter().zip(masks).fold(builder.bool(false), |others, (&word, mask)| {
        let is_set = any_set(builder, word, mask.into());
        builder.or(others, is_set)
    })
}

fn unreadable(kind: &str) -> Error {
    Error::unsupported(format!("the host could not read the {kind}'s descriptor"))
}
