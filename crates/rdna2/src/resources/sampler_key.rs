//! The part of the key that sampler descriptors make.

use serde::{Deserialize, Serialize};

use super::image::{SamplerUse, Source};
use super::image_key::Layout;
use super::tables::{Entry, Spacing};
use super::views::{get, sampler_field};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct SamplerTraits {
    pub(crate) entries: u32,
    /// Whether coordinates count texels. Absent if the entries differ.
    pub(crate) is_unnormalized: Option<bool>,
    /// Absent if the host filters, or if the entries differ in it.
    pub(crate) filter: Option<ShaderFilter>,
    /// They do differ, so the shader reads it from the descriptor.
    pub(crate) has_mixed_filters: bool,
    #[serde(default)]
    pub(crate) spacing: Spacing,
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

/// For a word of a sampler, the bits of which any makes the shader filter.
pub(crate) type Triggers = [u32; 4];

/// The low bit of each axis's mode in the first word. With either other bit it mirrors once, which hosts lack.
pub(crate) const MIRRORED_AXES: u32 = 0o111;

impl SamplerUse {
    /// Absent if the shader filters whatever the sampler says.
    pub(crate) fn triggers(&self) -> Option<Triggers> {
        use sampler_field::*;
        let (mut masks, fields) =
            ([0; 4], [REDUCTION, FORCED_SRGB, MAGNIFIES_LINEARLY, MINIFIES_LINEARLY]);
        let count = match self.compares {
            true if self.is_compared_in_shader => return None,
            true => 0,
            // A host's weights need not have the hardware's eight bits.
            false => 2 + 2 * usize::from(self.is_strict),
        };
        for &(word, first, bits) in &fields[..count] {
            masks[word] |= ((1 << bits) - 1) << first;
        }
        Some(masks)
    }

    pub(super) fn filter(&self, words: &[u32; 8]) -> Option<ShaderFilter> {
        use sampler_field::*;
        let is_set = |masks: Triggers| masks.iter().zip(words).any(|(mask, word)| mask & word != 0);
        let modes = words[0];
        let mirrors_once = !self.compares && modes & (modes >> 1 | modes >> 2) & MIRRORED_AXES != 0;
        (mirrors_once || self.triggers().is_none_or(is_set)).then(|| ShaderFilter {
            reduction: get(words, REDUCTION) as u8,
            forces_srgb: get(words, FORCED_SRGB) == 1,
            is_linear: [MAGNIFIES_LINEARLY, MINIFIES_LINEARLY].map(|field| get(words, field) == 1),
            mip_filter: get(words, MIP_FILTER) as u8,
        })
    }

    pub(super) fn layout(&self, source: &Source, entries: &[Entry]) -> Layout<SamplerTraits> {
        let positions = (0..).zip(entries).filter_map(|(position, it)| it.map(|_| position));
        let mut readable = entries
            .iter()
            .flatten()
            .map(|words| (get(words, sampler_field::UNNORMALIZED) == 1, self.filter(words)));
        let Some(((is_unnormalized, filter), (spacing, entries))) =
            readable.next().zip(Spacing::of(source, positions, entries.len()))
        else {
            return Layout::Unreadable;
        };
        let is_unnormalized = Some(is_unnormalized);
        let mut traits =
            SamplerTraits { entries, is_unnormalized, filter, has_mixed_filters: false, spacing };
        for (is_unnormalized, other) in readable {
            traits.is_unnormalized.take_if(|first| *first != is_unnormalized);
            traits.has_mixed_filters |= other != filter;
        }
        // The shader then takes every setting from the descriptor.
        traits.filter.take_if(|_| traits.has_mixed_filters);
        Layout::Known(traits)
    }

    pub(super) fn assumed(&self, source: &Source) -> SamplerTraits {
        let linear = ShaderFilter { is_linear: [true; 2], ..ShaderFilter::default() };
        let (spacing, entries) = source.assumed_entries();
        SamplerTraits {
            entries,
            is_unnormalized: Some(false),
            filter: self.triggers().is_none().then_some(linear),
            has_mixed_filters: false,
            spacing,
        }
    }
}

impl SamplerTraits {
    pub(super) fn may_force_srgb(&self) -> bool {
        self.has_mixed_filters || self.filter.is_some_and(|filter| filter.forces_srgb)
    }
}
