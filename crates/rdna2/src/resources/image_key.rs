//! The part of the key that image descriptors make.

use serde::{Deserialize, Serialize};
use shadelift_ir::interface::Scalar;

use super::Key;
use super::descriptor::IDENTITY_SELECTS;
use super::image::{ARRAY_OF_2D, CUBE, ImageUse, Source};
use super::sampler_key::SamplerTraits;
use super::tables::{Entry, Spacing};
use super::views::host_format;
use super::views::{ImageView, get, image_field, shape_of};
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
    /// A bit for the class of each entry that has the instruction's shape.
    classes: [u64; 4],
    /// Absent if the entries differ.
    pub(crate) selects: Option<u16>,
    /// 1 unless the code depends on it. Of a sampled image, only whether it is more than that.
    pub(crate) levels: u8,
    pub(crate) has_several_cubes: bool,
    pub(crate) tells_fractions: bool,
    #[serde(default)]
    pub(crate) spacing: Spacing,
    /// Some of the entries are null.
    #[serde(default)]
    pub(crate) has_gaps: bool,
}

/// What tells apart the entries that cannot share a binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Variant {
    /// The descriptor's, as an index in [`SHAPES`](crate::decode::SHAPES), if that is not the instruction's.
    pub(crate) shape: Option<u8>,
    pub(crate) class: u8,
}

/// Ends the name of a cube's six layers, where the cube has a binding too.
pub(crate) const FACES: &str = "_faces";

impl ImageTraits {
    fn add_class(&mut self, class: u8) {
        self.classes[usize::from(class / 64)] |= 1 << (class % 64);
    }
}

impl Key {
    /// Each has a binding.
    pub(crate) fn variants(&self, image: usize) -> Vec<Variant> {
        let classes = self.images[image].traits().map_or([0; 4], |traits| traits.classes);
        let has = |&class: &u8| classes[usize::from(class / 64)] >> (class % 64) & 1 == 1;
        let plain = (0..=u8::MAX).filter(has).map(|class| Variant { shape: None, class });
        let first = self.reshaped.partition_point(|it| (it.0 as usize) < image);
        let others = self.reshaped[first..].iter().take_while(|it| it.0 as usize == image);
        plain.chain(others.map(|it| it.1)).collect()
    }
}

impl Variant {
    pub(crate) fn name(self, image: usize, is_alone: bool) -> String {
        match self.shape {
            _ if is_alone => format!("image{image}"),
            None => format!("image{image}_format{}", self.class),
            Some(shape) => format!("image{image}_format{}_shape{shape}", self.class),
        }
    }

    /// The image's number, and the variant unless it is the only one.
    pub(super) fn from_name(name: &str) -> Option<(usize, Option<Self>)> {
        let name = name.strip_suffix(FACES).unwrap_or(name).strip_prefix("image")?;
        let Some((number, rest)) = name.split_once("_format") else {
            return Some((name.parse().ok()?, None));
        };
        let (class, shape) = match rest.split_once("_shape") {
            Some((class, shape)) => (class, Some(shape.parse().ok()?)),
            None => (rest, None),
        };
        Some((number.parse().ok()?, Some(Self { shape, class: class.parse().ok()? })))
    }
}

/// Whether a depth comparison works on this format. On any other it was measured to give zero.
pub(crate) fn is_comparable(format: u32) -> bool {
    const UNORM_16: u32 = 7;
    const FLOAT_32: u32 = 22;
    // The others are depth with stencil.
    matches!(format, UNORM_16 | FLOAT_32 | 141 | 143 | 146)
}

/// Whether hosts lack a format that the shader can take apart itself.
pub(crate) fn is_unpacked_by_shader(format: u32) -> bool {
    image_layout(format).is_some_and(|layout| host_format(layout).is_none())
}

impl ImageUse {
    /// Whether the code depends on its whole format, and not only on the kind of number.
    pub(crate) fn has_format(&self, options: &Options) -> bool {
        self.needs_bits || (self.is_storage && !options.formatless_storage)
    }

    /// The format that stands for `format` in the key.
    pub(crate) fn class_of(&self, format: u32, traits: &ImageTraits, options: &Options) -> u8 {
        static CLASSES: std::sync::LazyLock<[u8; 256]> = std::sync::LazyLock::new(|| {
            std::array::from_fn(|format| match image_scalar(format as u32) {
                _ if is_unpacked_by_shader(format as u32) => format as u8,
                Scalar::Uint => class::UINT,
                Scalar::Sint => class::SINT,
                _ => class::FLOAT,
            })
        });
        match format {
            _ if self.has_format(options) => image_layout(format).map_or(0, |_| format as u8),
            _ if self.is_depth => class::FLOAT,
            1 | 14 | 56 | 169 | 171 | 173 | 181 if traits.tells_fractions => class::FRACTIONS,
            _ => CLASSES.get(format as usize).copied().unwrap_or(class::FLOAT),
        }
    }

    /// The shape of an entry that reads as anything but zeros.
    fn accepted_shape(&self, words: &[u32; 8]) -> Option<u8> {
        shape_of(words).filter(|_| !self.is_depth || is_comparable(get(words, image_field::FORMAT)))
    }

    pub(super) fn variant(
        &self,
        entry: &Entry,
        traits: &ImageTraits,
        options: &Options,
    ) -> Option<Variant> {
        let words = entry.as_ref()?;
        let shape = self.accepted_shape(words)?;
        // Without a sampler a cube is only six layers.
        let is_same = shape == self.shape
            || (shape, self.shape, self.is_sampled) == (CUBE, ARRAY_OF_2D, false);
        let class = self.class_of(get(words, image_field::FORMAT), traits, options);
        Some(Variant { shape: (!is_same).then_some(shape), class })
    }

    /// `variants` are those of `entries`. `traits` has only what they depended on.
    pub(super) fn layout(
        &self,
        source: &Source,
        entries: &[Entry],
        variants: &[Option<Variant>],
        mut traits: ImageTraits,
    ) -> Layout<ImageTraits> {
        let positions = (0..).zip(variants).filter_map(|(position, it)| it.map(|_| position));
        let Some((spacing, count)) = Spacing::of(source, positions, entries.len()) else {
            return Layout::Null;
        };
        let mut found = 0;
        for (words, variant) in
            entries.iter().zip(variants).filter_map(|(words, it)| words.zip(*it))
        {
            let mut selects = get(&words, image_field::SELECTS);
            if entries.len() > 1 && Some(selects) == plain_selects(get(&words, image_field::FORMAT))
            {
                selects = IDENTITY_SELECTS;
            }
            traits.selects = Some(selects as u16)
                .filter(|_| found == 0 || traits.selects == Some(selects as u16));
            found += 1;
            if variant.shape.is_none() {
                traits.add_class(variant.class);
            }
            let is_cube = self.is_sampled && variant.shape.unwrap_or(self.shape) == CUBE;
            if self.counts_levels || is_cube {
                let view = ImageView::new(words);
                let most = match (self.counts_levels, self.is_storage) {
                    (false, _) => 1,
                    (_, false) => 2,
                    _ => usize::MAX,
                };
                traits.levels = traits.levels.max(view.levels.len().min(most) as u8);
                traits.has_several_cubes |= is_cube && view.layers.len() > 6;
            }
        }
        Layout::Known(ImageTraits { entries: count, spacing, has_gaps: found < count, ..traits })
    }

    fn assumed(&self, source: &Source) -> ImageTraits {
        const PAIR_OF_UINT: u8 = 62;
        let levels = 1 + u8::from(self.counts_levels && !self.is_storage);
        let (selects, (spacing, entries)) =
            (Some(IDENTITY_SELECTS as u16), source.assumed_entries());
        let mut traits =
            ImageTraits { entries, spacing, selects, levels, ..ImageTraits::default() };
        traits.add_class(match (self.has_wide_atomics, self.needs_bits) {
            (true, _) => PAIR_OF_UINT,
            (_, true) => class::UINT,
            _ => 0,
        });
        traits
    }
}

impl ImageTraits {
    pub(super) fn new(tells_fractions: bool) -> Self {
        Self { levels: 1, tells_fractions, ..Self::default() }
    }
}

/// The selects that give what a host gives for this format anyway.
fn plain_selects(format: u32) -> Option<u32> {
    Some([0o1004, 0o1054, 0o1654, IDENTITY_SELECTS][image_layout(format)?.channels() - 1])
}

impl Analysis {
    /// Images of floats or, where their bits count, of words; and normalized samplers.
    pub(super) fn assume_images(&self, key: &mut Key) {
        let used = &self.sources.images;
        let images = used.images.iter().map(|it| it.assumed(&used.sources[it.source]));
        key.images = images.map(Layout::Assumed).collect();
        let samplers = used.samplers.iter().map(|it| it.assumed(&used.sources[it.source]));
        key.samplers = samplers.map(Layout::Assumed).collect();
    }

    /// Whether a stored key's counts are ones that `resolve` could have given.
    pub(super) fn admits_images(&self, key: &Key) -> bool {
        const MOST_LEVELS: u8 = 16;
        let used = &self.sources.images;
        let fits = |source: usize, entries: u32, spacing: Spacing| {
            (1..=used.sources[source].most_entries()).contains(&entries) && spacing.is_sound()
        };
        let image_fits = |(number, image): (usize, &ImageUse)| {
            key.images[number].traits().is_none_or(|it| {
                fits(image.source, it.entries, it.spacing)
                    && (1..=MOST_LEVELS).contains(&it.levels)
                    && !key.variants(number).is_empty()
            })
        };
        let sampler_fits =
            |(sampler, layout): (&super::image::SamplerUse, &Layout<SamplerTraits>)| {
                layout.traits().is_none_or(|it| fits(sampler.source, it.entries, it.spacing))
            };
        [key.images.len(), key.samplers.len()] == [used.images.len(), used.samplers.len()]
            && key.reshaped.is_sorted_by(|first, second| first < second)
            && key.reshaped.iter().all(|it| it.1.shape.is_some_and(|shape| shape < 8))
            && used.images.iter().enumerate().all(image_fits)
            && used.samplers.iter().zip(&key.samplers).all(sampler_fits)
            && key.admits_aliases()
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
