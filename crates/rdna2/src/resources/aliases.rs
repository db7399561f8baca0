//! Descriptors that name the same texels, where the program writes through one of them.
//!
//! Hosts keep no two bindings coherent, and may hold an image with atomics in a buffer. So such images share
//! one storage binding: that of the image whose view holds the others, the owner.

use serde::{Deserialize, Serialize};

use super::image::ImageUse;
use super::views::shape_of;
use super::{ImageView, Key};
use crate::decode::SHAPES;
use crate::lift::image_layout;

/// The most separate views of one image that are compared with another.
const MOST_OWNERS: usize = 64;

/// An image whose view lies in that of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Alias {
    pub(crate) image: u32,
    pub(crate) owner: u32,
    /// Among the owner's.
    pub(crate) first_level: u8,
    /// Its first among the owner's and its count, unless it has them all.
    pub(crate) layers: Option<[u32; 2]>,
    /// Its format is not the owner's, so they share the bits of their texels.
    is_reinterpreted: bool,
}

/// Finds aliases. It keeps its buffer from one dispatch to the next.
#[derive(Clone, Debug, Default)]
pub(super) struct Finder {
    /// By address, the widest first. Those that have found an owner are marked.
    views: Vec<(u32, ImageView, bool)>,
}

/// `view` as a part of `whole`. Filtering stops at the ends of a view, so a sampled one must be all of it.
fn alias(
    whole: &(u32, ImageView, bool),
    (image, view, _): &(u32, ImageView, bool),
    is_sampled: bool,
) -> Option<Alias> {
    let (owner, whole) = (whole.0, &whole.1);
    let describe = |view: &ImageView| {
        let axes = SHAPES[usize::from(shape_of(&view.descriptor)?)].gradients;
        Some((view.size, view.samples, axes, image_layout(view.guest_format)?.bytes()))
    };
    let holds = |[whole, part]: [&std::ops::Range<u32>; 2]| {
        if is_sampled { whole == part } else { whole.start <= part.start && part.end <= whole.end }
    };
    let is_part = describe(view)? == describe(whole)?
        && holds([&whole.levels, &view.levels])
        && holds([&whole.layers, &view.layers]);
    is_part.then(|| Alias {
        image: *image,
        owner,
        first_level: (view.levels.start - whole.levels.start) as u8,
        layers: (view.layers != whole.layers)
            .then(|| [view.layers.start - whole.layers.start, view.layers.len() as u32]),
        is_reinterpreted: view.guest_format != whole.guest_format,
    })
}

impl Finder {
    /// `descriptors` are those of the images that have only one.
    pub(super) fn find(
        &mut self,
        images: &[ImageUse],
        descriptors: impl Iterator<Item = (u32, [u32; 8])>,
        aliases: &mut Vec<Alias>,
    ) {
        self.views.clear();
        self.views.extend(descriptors.map(|(image, words)| (image, ImageView::new(words), false)));
        self.views.sort_unstable_by_key(|(image, view, _)| {
            (view.address, std::cmp::Reverse(view.levels.len() * view.layers.len()), *image)
        });
        let used = |image: u32| &images[image as usize];
        for group in self.views.chunk_by_mut(|first, second| first.1.address == second.1.address) {
            for position in 0..group.len().min(MOST_OWNERS) {
                let (whole, rest) = group[position..].split_at_mut(1);
                let (whole, start) = (&whole[0], aliases.len());
                // A sampled view of many levels, of which one is written, is how levels are made.
                let is_wanted = |alias: &Alias, view: &ImageView| {
                    !used(alias.owner).is_sampled
                        || (&view.levels, alias.layers) == (&whole.1.levels, None)
                };
                for part in rest.iter_mut().filter(|part| !part.2 && !whole.2) {
                    let found = alias(whole, part, used(part.0).is_sampled)
                        .filter(|it| is_wanted(it, &part.1));
                    part.2 = found.is_some();
                    aliases.extend(found);
                }
                let members = aliases[start..].iter().map(|alias| alias.image);
                if !members.chain([whole.0]).any(|image| used(image).is_storage) {
                    // They may yet lie in a view that is written.
                    let mut undone = aliases.drain(start..).peekable();
                    for part in rest {
                        part.2 &= undone.next_if(|alias| alias.image == part.0).is_none();
                    }
                }
            }
        }
        aliases.sort_unstable_by_key(|alias| alias.image);
    }
}

impl Key {
    pub(crate) fn alias(&self, image: usize) -> Option<Alias> {
        let found = self.aliases.binary_search_by_key(&image, |alias| alias.image as usize);
        Some(self.aliases[found.ok()?])
    }

    /// What is done with an image, or with any that shares its binding.
    pub(crate) fn image_use(&self, images: &[ImageUse], image: usize) -> ImageUse {
        let own = self.aliases.iter().find(|alias| alias.image as usize == image);
        let owner = own.map_or(image, |alias| alias.owner as usize);
        let mut merged = images[image];
        for alias in self.aliases.iter().filter(|alias| alias.owner as usize == owner) {
            for other in [images[owner], images[alias.image as usize]] {
                merged.is_read |= other.is_read;
                merged.needs_bits |= other.needs_bits || alias.is_reinterpreted;
                merged.has_wide_atomics |= other.has_wide_atomics;
            }
            (merged.is_storage, merged.counts_levels) = (true, true);
        }
        merged
    }

    pub(super) fn admits_aliases(&self) -> bool {
        let lone = |image: u32| {
            let traits = self.images.get(image as usize)?.traits()?;
            (traits.entries == 1 && self.variants(image as usize).len() == 1).then_some(traits)
        };
        let fits = |alias: &Alias| {
            lone(alias.image).zip(lone(alias.owner)).is_some_and(|(part, whole)| {
                part.levels.saturating_add(alias.first_level) <= whole.levels
            })
        };
        self.aliases.is_sorted_by(|first, second| first.image < second.image)
            && self.aliases.iter().all(|it| fits(it) && self.alias(it.owner as usize).is_none())
    }
}
