//! Reading the image and sampler descriptors of one dispatch, and the part of the key that they make.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use shadelift_ir::interface::Scalar;

use super::descriptor::IDENTITY_SELECTS;
use super::image::{CUBE, ImageUse, SamplerUse, Source, Table};
use super::plan::{Slots, input};
use super::views::{FIRST_IMAGE_TYPE, ImageView, SamplerView, get, image_field, sampler_field};
use super::{GuestMemory, Key};
use crate::lift::{image_layout, image_scalar};
use crate::{Analysis, Options};

/// The formats that stand for all others with their kind of number.
pub(crate) mod class {
    /// Those to which a sampler can force the sRGB curve.
    pub(crate) const FRACTIONS: u8 = 56;
    pub(crate) const UINT: u8 = 20;
    pub(crate) const SINT: u8 = 21;
    pub(crate) const FLOAT: u8 = 22;
}

/// What the descriptors behind one binding do to the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Layout<T> {
    Unreadable,
    /// An image that reads as zeros, and has no binding.
    Null,
    /// For want of guest memory.
    Assumed(T),
    Known(T),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct ImageTraits {
    pub(crate) entries: u32,
    /// A bit for the class of each entry. Each class has a binding.
    classes: [u64; 4],
    /// Absent if the entries differ.
    pub(crate) selects: Option<u16>,
    /// 1 unless the code depends on it. Of a sampled image, only whether it is more than that.
    pub(crate) levels: u8,
    pub(crate) has_several_cubes: bool,
    pub(crate) tells_fractions: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct SamplerTraits {
    pub(crate) entries: u32,
    /// Whether coordinates count texels. Absent if the entries differ.
    pub(crate) is_unnormalized: Option<bool>,
    pub(crate) filter: Option<ShaderFilter>,
    /// Some entries need the shader to filter, but not in one way, so it does not.
    pub(crate) has_mixed_filters: bool,
}

/// Filtering that hosts lack. The shader does it, from single texels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct ShaderFilter {
    /// A blend, the minimum or the maximum.
    pub(crate) reduction: u8,
    pub(crate) forces_srgb: bool,
    /// When magnifying, and when minifying.
    pub(crate) is_linear: [bool; 2],
    /// None, nearest or linear.
    pub(crate) mip_filter: u8,
}

impl ImageTraits {
    pub(crate) fn classes(self) -> impl Iterator<Item = u8> + Clone {
        (0..=u8::MAX)
            .filter(move |&class| self.classes[usize::from(class / 64)] >> (class % 64) & 1 == 1)
    }

    fn add_class(&mut self, class: u8) {
        self.classes[usize::from(class / 64)] |= 1 << (class % 64);
    }

    /// The name of the binding for the entries of one class.
    pub(crate) fn name(self, image: usize, class: u8) -> String {
        match self.classes().nth(1) {
            Some(_) => format!("image{image}_format{class}"),
            None => format!("image{image}"),
        }
    }
}

impl ImageUse {
    /// Whether the code depends on its whole format, and not only on the kind of number.
    pub(crate) fn has_format(&self, options: &Options) -> bool {
        self.needs_bits || (self.is_storage && !options.formatless_storage)
    }

    /// The format that stands for `format` in the key.
    pub(crate) fn class_of(&self, format: u32, traits: &ImageTraits, options: &Options) -> u8 {
        if self.has_format(options) {
            return image_layout(format).map_or(0, |_| format as u8);
        }
        match image_scalar(format) {
            _ if self.is_depth => class::FLOAT,
            Scalar::Uint => class::UINT,
            Scalar::Sint => class::SINT,
            _ if traits.tells_fractions
                && matches!(format, 1 | 14 | 56 | 169 | 171 | 173 | 181) =>
            {
                class::FRACTIONS
            }
            _ => class::FLOAT,
        }
    }

    /// A table may hold anything. Only what could be meant counts: an image with as many dimensions.
    fn accepts(&self, words: &[u32; 8], is_alone: bool) -> bool {
        const FAMILIES: [u8; 8] = [1, 2, 3, 2, 1, 2, 4, 4];
        get(words, image_field::TYPE).checked_sub(FIRST_IMAGE_TYPE).is_some_and(|shape| {
            let fits = FAMILIES[shape as usize] == FAMILIES[usize::from(self.shape)];
            is_alone || (fits && get(words, image_field::FORMAT) != 0)
        })
    }

    fn layout(
        &self,
        entries: &[Option<[u32; 8]>],
        tells_fractions: bool,
        options: &Options,
    ) -> Layout<ImageTraits> {
        let mut traits = ImageTraits { levels: 1, tells_fractions, ..ImageTraits::default() };
        for (count, words) in (1..).zip(entries) {
            let Some(words) = words.filter(|words| self.accepts(words, entries.len() == 1)) else {
                continue;
            };
            let format = get(&words, image_field::FORMAT);
            let mut selects = get(&words, image_field::SELECTS);
            if entries.len() > 1 && Some(selects) == plain_selects(format) {
                selects = IDENTITY_SELECTS;
            }
            traits.selects = Some(selects as u16)
                .filter(|_| traits.entries == 0 || traits.selects == Some(selects as u16));
            traits.entries = count;
            traits.add_class(self.class_of(format, &traits, options));
            if self.counts_levels || self.shape == CUBE {
                let view = ImageView::new(words);
                let most = if !self.counts_levels {
                    1
                } else if self.is_storage {
                    usize::MAX
                } else {
                    2
                };
                traits.levels = traits.levels.max(view.levels.len().min(most) as u8);
                traits.has_several_cubes |= self.shape == CUBE && view.layers.len() > 6;
            }
        }
        match traits.entries {
            0 => Layout::Null,
            _ => Layout::Known(ImageTraits {
                entries: rounded(traits.entries, entries.len()),
                ..traits
            }),
        }
    }

    fn assumed(&self, entries: u32) -> ImageTraits {
        const PAIR_OF_UINT: u8 = 62;
        let levels = 1 + u8::from(self.counts_levels && !self.is_storage);
        let selects = Some(IDENTITY_SELECTS as u16);
        let mut traits = ImageTraits { entries, selects, levels, ..ImageTraits::default() };
        traits.add_class(match (self.has_wide_atomics, self.needs_bits) {
            (true, _) => PAIR_OF_UINT,
            (_, true) => class::UINT,
            _ => 0,
        });
        traits
    }
}

/// A growing table then changes the key only now and then.
fn rounded(used: u32, listed: usize) -> u32 {
    used.next_power_of_two().min(listed as u32)
}

/// The selects that give what a host gives for this format anyway.
fn plain_selects(format: u32) -> Option<u32> {
    Some([0o1004, 0o1054, 0o1654, IDENTITY_SELECTS][image_layout(format)?.channels() - 1])
}

impl SamplerUse {
    fn filter(&self, words: &[u32; 8], options: &Options) -> Option<ShaderFilter> {
        use sampler_field::*;
        let filter = ShaderFilter {
            reduction: get(words, REDUCTION) as u8,
            forces_srgb: get(words, FORCED_SRGB) == 1,
            is_linear: [MAGNIFIES_LINEARLY, MINIFIES_LINEARLY].map(|field| get(words, field) == 1),
            mip_filter: get(words, MIP_FILTER) as u8,
        };
        let is_needed = match self.compares {
            true => options.compare_in_shader,
            false => filter.reduction != 0 || filter.forces_srgb,
        };
        is_needed.then_some(filter)
    }

    fn layout(&self, entries: &[Option<[u32; 8]>], options: &Options) -> Layout<SamplerTraits> {
        let mut readable = (1..).zip(entries).filter_map(|(count, words)| {
            let words = words.as_ref()?;
            Some((count, get(words, sampler_field::UNNORMALIZED) == 1, self.filter(words, options)))
        });
        let Some((count, is_unnormalized, filter)) = readable.next() else {
            return Layout::Unreadable;
        };
        let mut traits = SamplerTraits {
            entries: count,
            is_unnormalized: Some(is_unnormalized),
            filter,
            has_mixed_filters: false,
        };
        for (count, is_unnormalized, other) in readable {
            traits.entries = count;
            traits.is_unnormalized.take_if(|first| *first != is_unnormalized);
            traits.has_mixed_filters |= other != filter;
        }
        // A comparison cannot be left to the host, so it takes the first entry's filter.
        traits.filter.take_if(|_| traits.has_mixed_filters && !self.compares);
        Layout::Known(SamplerTraits { entries: rounded(traits.entries, entries.len()), ..traits })
    }
}

impl Source {
    fn most_entries(&self) -> u32 {
        match self {
            Self::Listed(choices) => choices.len() as u32,
            Self::Table(table) => table.most_entries,
        }
    }
}

/// The descriptors of one dispatch.
#[derive(Clone, Debug, Default)]
pub(super) struct Descriptors {
    /// Those of each source in turn. One that could not be read is `None`.
    entries: Vec<Option<[u32; 8]>>,
    ranges: Vec<Range<usize>>,
    images: Vec<ImageUse>,
    samplers: Vec<SamplerUse>,
    /// The format that stands for each entry of each image in turn, and where each image's start.
    classes: Vec<Option<u8>>,
    first_classes: Vec<usize>,
    table_slots: Slots,
}

/// What the plan of a table runs on.
pub(super) struct Dispatch<'a, M: ?Sized> {
    pub(super) user_sgprs: &'a [u32],
    pub(super) code_address: u64,
    pub(super) memory: &'a M,
}

fn read(slots: &Slots, numbers: &[u32; 8]) -> Option<[u32; 8]> {
    let mut words = [0; 8];
    for (word, &number) in words.iter_mut().zip(numbers) {
        *word = slots.get(number)? as u32;
    }
    Some(words)
}

impl Descriptors {
    pub(super) fn resolve(
        &mut self,
        analysis: &Analysis,
        dispatch: &Dispatch<impl GuestMemory + ?Sized>,
        slots: &mut Slots,
        key: &mut Key,
    ) {
        let (used, options) = (&analysis.sources.images, &analysis.options);
        self.entries.clear();
        self.ranges.clear();
        for source in &used.sources {
            let first = self.entries.len();
            match source {
                Source::Listed(choices) => {
                    self.entries.extend(choices.iter().map(|it| read(slots, it)))
                }
                Source::Table(table) => self.read_table(table, dispatch, slots),
            }
            self.ranges.push(first..self.entries.len());
        }
        self.images.clone_from(&used.images);
        self.samplers.clone_from(&used.samplers);
        let entries = |source: usize| &self.entries[self.ranges[source].clone()];
        let is_unreadable = |source: usize| match used.sources[source] {
            Source::Listed(_) => entries(source).contains(&None),
            Source::Table(_) => {
                !entries(source).is_empty() && entries(source).iter().all(Option::is_none)
            }
        };
        key.samplers.clear();
        key.samplers.extend(used.samplers.iter().map(|sampler| {
            match is_unreadable(sampler.source) {
                true => Layout::Unreadable,
                false => sampler.layout(entries(sampler.source), options),
            }
        }));
        let forces_srgb = key.samplers.iter().any(
            |layout| matches!(layout, Layout::Known(SamplerTraits { filter: Some(filter), .. }) if filter.forces_srgb),
        );
        key.images.clear();
        self.classes.clear();
        self.first_classes.clear();
        for image in &used.images {
            let (entries, mut layout) = (entries(image.source), Layout::Unreadable);
            if !is_unreadable(image.source) {
                layout = image.layout(entries, forces_srgb, options);
            }
            key.images.push(layout);
            self.first_classes.push(self.classes.len());
            self.classes.extend(entries.iter().map(|words| {
                let (Some(words), Layout::Known(traits)) = (words, &layout) else { return None };
                let class = image.class_of(get(words, image_field::FORMAT), traits, options);
                image.accepts(words, entries.len() == 1).then_some(class)
            }));
        }
    }

    fn read_table(
        &mut self,
        table: &Table,
        dispatch: &Dispatch<impl GuestMemory + ?Sized>,
        slots: &mut Slots,
    ) {
        let Some(start) = slots.get(table.start) else { return self.entries.push(None) };
        let end = table.end.and_then(|end| slots.get(end)).unwrap_or(u64::MAX);
        let addresses =
            (start..end).step_by(table.stride as usize).take(table.most_entries as usize);
        for address in addresses {
            table.plan.load(&mut self.table_slots, dispatch.user_sgprs, dispatch.code_address);
            self.table_slots.set(input::INDEX, address);
            table.plan.run(&mut self.table_slots, dispatch.memory);
            self.entries.push(read(&self.table_slots, &table.words));
            self.table_slots.reads().iter().for_each(|range| slots.add_read(range.clone()));
        }
    }

    pub(super) fn image(&self, key: &Key, name: &str, element: u32) -> Option<ImageView> {
        let name = name.strip_prefix("image")?;
        let (number, class) = name
            .split_once("_format")
            .map_or((name, None), |(number, class)| (number, Some(class)));
        let number: usize = number.parse().ok()?;
        let (used, Layout::Known(traits)) = (self.images.get(number)?, key.images.get(number)?)
        else {
            return None;
        };
        let levels = if used.is_storage { traits.levels.into() } else { 1 };
        let (entry, level) = ((element / levels) as usize, element % levels);
        let words = (*self.entries[self.ranges[used.source].clone()].get(entry)?)?;
        let found = self.classes[self.first_classes[number] + entry]?;
        let mut view = ImageView { is_written: used.is_storage, ..ImageView::new(words) };
        if used.is_storage {
            view.levels = view.levels.nth(level as usize).map(|level| level..level + 1)?;
        }
        class.is_none_or(|class| class.parse() == Ok(found)).then_some(view)
    }

    pub(super) fn sampler(&self, key: &Key, name: &str, element: u32) -> Option<SamplerView> {
        let number: usize = name.strip_prefix("sampler")?.parse().ok()?;
        let (used, Layout::Known(traits)) = (self.samplers.get(number)?, key.samplers.get(number)?)
        else {
            return None;
        };
        let words = (*self.entries[self.ranges[used.source].clone()].get(element as usize)?)?;
        Some(SamplerView::new(*words.first_chunk()?, used.compares, traits.filter.is_some()))
    }

    /// Whole, as their descriptors give them.
    pub(super) fn written_images(&self) -> impl Iterator<Item = ImageView> {
        let written =
            self.images.iter().zip(&self.first_classes).filter(|(used, _)| used.is_storage);
        written.flat_map(|(used, &first)| {
            let entries =
                self.entries[self.ranges[used.source].clone()].iter().zip(&self.classes[first..]);
            entries.filter_map(|(words, class)| {
                class
                    .and(*words)
                    .map(|words| ImageView { is_written: true, ..ImageView::new(words) })
            })
        })
    }
}

impl Analysis {
    /// Images of floats or, where their bits count, of words; and normalized samplers.
    pub(super) fn assume_images(&self, key: &mut Key) {
        let used = &self.sources.images;
        let entries = |source: usize| used.sources[source].most_entries();
        key.images = used
            .images
            .iter()
            .map(|image| Layout::Assumed(image.assumed(entries(image.source))))
            .collect();
        let linear = ShaderFilter { is_linear: [true; 2], ..ShaderFilter::default() };
        let assumed = |sampler: &SamplerUse| SamplerTraits {
            entries: entries(sampler.source),
            is_unnormalized: Some(false),
            filter: (sampler.compares && self.options.compare_in_shader).then_some(linear),
            has_mixed_filters: false,
        };
        key.samplers = used.samplers.iter().map(assumed).map(Layout::Assumed).collect();
    }

    /// Whether a stored key's counts are ones that [`Descriptors::resolve`] could have given.
    pub(super) fn admits_images(&self, key: &Key) -> bool {
        const MOST_LEVELS: u8 = 16;
        let used = &self.sources.images;
        let fits = |source: usize, entries: u32| {
            (1..=used.sources[source].most_entries()).contains(&entries)
        };
        let image_fits = |(image, layout): (&ImageUse, &Layout<ImageTraits>)| {
            layout.traits().is_none_or(|it| {
                fits(image.source, it.entries)
                    && (1..=MOST_LEVELS).contains(&it.levels)
                    && it.classes != [0; 4]
            })
        };
        let sampler_fits = |(sampler, layout): (&SamplerUse, &Layout<SamplerTraits>)| {
            layout.traits().is_none_or(|it| fits(sampler.source, it.entries))
        };
        [key.images.len(), key.samplers.len()] == [used.images.len(), used.samplers.len()]
            && used.images.iter().zip(&key.images).all(image_fits)
            && used.samplers.iter().zip(&key.samplers).all(sampler_fits)
    }
}

impl<T: Copy> Layout<T> {
    pub(crate) fn traits(&self) -> Option<T> {
        match *self {
            Self::Assumed(traits) | Self::Known(traits) => Some(traits),
            Self::Unreadable | Self::Null => None,
        }
    }
}
