//! The image and sampler descriptors of one dispatch.

use std::ops::Range;

use shadelift_ir::Result;

use super::aliases::Finder;
use super::image::{ImageUse, SamplerUse, Source};
use super::image_key::{ImageTraits, Layout, Variant};
use super::plan::Slots;
use super::tables::{Dispatch, Entry};
use super::views::{ImageView, SamplerView, shape_of};
use super::{GuestMemory, Key};
use crate::Analysis;

#[derive(Clone, Debug, Default)]
pub(super) struct Descriptors {
    /// Those of each source in turn.
    entries: Vec<Entry>,
    ranges: Vec<Range<usize>>,
    images: Vec<ImageUse>,
    samplers: Vec<SamplerUse>,
    /// Of each entry of each image in turn, and where each image's start.
    variants: Vec<Option<Variant>>,
    first_variants: Vec<usize>,
    table_slots: Slots,
    finder: Finder,
}

impl Descriptors {
    pub(super) fn resolve(
        &mut self,
        analysis: &Analysis,
        dispatch: &Dispatch<impl GuestMemory + ?Sized>,
        slots: &mut Slots,
        key: &mut Key,
    ) -> Result<()> {
        let (used, options) = (&analysis.sources.images, &analysis.options);
        self.read(&used.sources, dispatch, slots)?;
        self.images.clone_from(&used.images);
        self.samplers.clone_from(&used.samplers);
        let entries = |source: usize| &self.entries[self.ranges[source].clone()];
        let is_unreadable = |source: usize| match used.sources[source] {
            Source::Listed(_) => entries(source).contains(&None),
            Source::Table(_) => entries(source) == [None],
        };
        key.samplers.clear();
        key.samplers.extend(used.samplers.iter().map(|it| match is_unreadable(it.source) {
            true => Layout::Unreadable,
            false => it.layout(&used.sources[it.source], entries(it.source)),
        }));
        key.aliases.clear();
        if used.images.len() > 1 && used.images.iter().any(|image| image.is_storage) {
            let lone = (0..).zip(&used.images).filter_map(|(number, image)| {
                let (Source::Listed(_), &[Some(words)]) =
                    (&used.sources[image.source], entries(image.source))
                else {
                    return None;
                };
                shape_of(&words).filter(|_| !image.is_depth).map(|_| (number, words))
            });
            self.finder.find(&used.images, lone, &mut key.aliases);
            for image in key.aliases.iter().flat_map(|alias| [alias.image, alias.owner]) {
                self.images[image as usize] = key.image_use(&used.images, image as usize);
            }
        }
        let forces_srgb =
            key.samplers.iter().filter_map(Layout::traits).any(|it| it.may_force_srgb());
        let traits = ImageTraits::new(forces_srgb);
        key.images.clear();
        key.reshaped.clear();
        self.variants.clear();
        self.first_variants.clear();
        for (number, image) in (0..).zip(&self.images) {
            let (entries, first) = (entries(image.source), self.variants.len());
            self.first_variants.push(first);
            self.variants
                .extend(entries.iter().map(|entry| image.variant(entry, &traits, options)));
            let variants = &self.variants[first..];
            key.images.push(match is_unreadable(image.source) {
                true => Layout::Unreadable,
                false => image.layout(&used.sources[image.source], entries, variants, traits),
            });
            for &variant in variants.iter().flatten().filter(|variant| variant.shape.is_some()) {
                if let Err(position) = key.reshaped.binary_search(&(number, variant)) {
                    key.reshaped.insert(position, (number, variant));
                }
            }
        }
        Ok(())
    }

    fn read(
        &mut self,
        sources: &[Source],
        dispatch: &Dispatch<impl GuestMemory + ?Sized>,
        slots: &mut Slots,
    ) -> Result<()> {
        // After an error, nothing is left to look up.
        self.images.clear();
        self.samplers.clear();
        self.entries.clear();
        self.ranges.clear();
        for source in sources {
            let first = self.entries.len();
            match source {
                Source::Listed(choices) => {
                    self.entries.extend(choices.iter().map(|it| slots.descriptor(it)))
                }
                Source::Table(table) => {
                    table.read(dispatch, [slots, &mut self.table_slots], &mut self.entries)?
                }
            }
            self.ranges.push(first..self.entries.len());
        }
        Ok(())
    }

    fn entry(&self, source: usize, entry: usize) -> Entry {
        *self.entries[self.ranges[source].clone()].get(entry)?
    }

    pub(super) fn image(&self, key: &Key, name: &str, element: u32) -> Option<ImageView> {
        let (number, wanted) = Variant::from_name(name)?;
        let (used, Layout::Known(traits)) = (self.images.get(number)?, key.images.get(number)?)
        else {
            return None;
        };
        let levels = if used.is_storage { traits.levels.into() } else { 1 };
        let (entry, level) = (traits.spacing.entry(element / levels)?, element % levels);
        let words = self.entry(used.source, entry)?;
        let found = self.variants[self.first_variants[number] + entry]?;
        let mut view = ImageView { is_written: used.is_storage, ..ImageView::new(words) };
        if used.is_storage {
            view.levels = view.levels.nth(level as usize).map(|level| level..level + 1)?;
        }
        wanted.is_none_or(|wanted| wanted == found).then_some(view)
    }

    pub(super) fn sampler(&self, key: &Key, name: &str, element: u32) -> Option<SamplerView> {
        let number: usize = name.strip_prefix("sampler")?.parse().ok()?;
        let (used, Layout::Known(traits)) = (self.samplers.get(number)?, key.samplers.get(number)?)
        else {
            return None;
        };
        let words = self.entry(used.source, traits.spacing.entry(element)?)?;
        Some(SamplerView::new(*words.first_chunk()?, used.compares, used.filter(&words).is_some()))
    }

    /// Whole, as their descriptors give them.
    pub(super) fn written_images(&self) -> impl Iterator<Item = ImageView> {
        let written =
            self.images.iter().zip(&self.first_variants).filter(|(used, _)| used.is_storage);
        written.flat_map(|(used, &first)| {
            let entries =
                self.entries[self.ranges[used.source].clone()].iter().zip(&self.variants[first..]);
            entries.filter_map(|(words, variant)| {
                variant
                    .and(*words)
                    .map(|words| ImageView { is_written: true, ..ImageView::new(words) })
            })
        })
    }
}
