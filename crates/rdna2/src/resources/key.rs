//! The key: all that a dispatch can change in a program's translation.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};
use shadelift_ir::options::Version;
use shadelift_ir::{Error, Result};

use super::aliases::Alias;
use super::attributes::word_count;
use super::image_key::{ImageTraits, Layout, Variant};
use super::plan::{Slots, input};
use super::sampler_key::SamplerTraits;
use super::{BufferRange, BufferSource};
use crate::analysis::Digest;
use crate::state::State;
use crate::{Analysis, BindBuffers, WaveSize};

/// The fields of a buffer descriptor: the first bit and the number of bits.
pub(crate) mod descriptor {
    /// In word 1.
    pub(crate) const ADDRESS_HIGH: (u32, u32) = (0, 16);
    pub(crate) const STRIDE: (u32, u32) = (16, 14);
    pub(crate) const SWIZZLE: (u32, u32) = (31, 1);
    /// In word 3.
    pub(crate) const SELECTS: (u32, u32) = (0, 12);
    pub(crate) const FORMAT: (u32, u32) = (12, 7);
    pub(crate) const INDEX_STRIDE: (u32, u32) = (21, 2);
    pub(crate) const ADD_LANE: (u32, u32) = (23, 1);
    pub(crate) const BOUNDS: (u32, u32) = (28, 2);

    /// What [`BOUNDS`] checks.
    pub(crate) const INDEX_AND_OFFSET: u32 = 0;
    pub(crate) const NOTHING: u32 = 2;
    pub(crate) const BYTES: u32 = 3;

    /// Channels x, y, z and w from themselves.
    pub(crate) const IDENTITY_SELECTS: u32 = 0o7654;

    pub(crate) fn get(word: u32, (first, count): (u32, u32)) -> u32 {
        word >> first & ((1 << count) - 1)
    }

    pub(crate) const fn mask((first, count): (u32, u32)) -> u32 {
        ((1 << count) - 1) << first
    }
}

/// Equal keys give equal shaders, for one host and one set of options.
///
/// Unless user data is baked in, it holds no address and no constant. With the program it is enough to emit again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Key {
    version: Version<1>,
    pub(super) code_hash: u64,
    /// The first release's keys lack it.
    #[serde(default)]
    pub(super) digest: Option<Digest>,
    pub(super) state: State,
    pub(crate) buffers: Vec<Binding>,
    pub(crate) images: Vec<Layout<ImageTraits>>,
    /// By the number of their image, in order: the variants whose shape is not their instruction's.
    #[serde(default)]
    pub(super) reshaped: Vec<(u32, Variant)>,
    /// In the order of their images.
    #[serde(default)]
    pub(super) aliases: Vec<Alias>,
    pub(crate) samplers: Vec<Layout<SamplerTraits>>,
    /// For each fetch, the words of its vertex attribute, or zero if the shader loads it.
    pub(crate) attributes: Vec<u8>,
    /// The numbers of the scalar loads that the host could not do, in rising order.
    pub(crate) refused_reads: Vec<u32>,
    /// Only with `bake_user_data`: the user SGPRs, and the low byte of each buffer's address.
    pub(crate) baked_user_data: Vec<u32>,
    pub(crate) baked_offsets: Vec<Option<u8>>,
}

impl Key {
    /// Whether the first release stored it. That guessed what is now asked for, and its keys must still emit.
    pub(crate) fn allows_guesses(&self) -> bool {
        self.digest.is_none()
    }
}

impl Hash for Key {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (
            self.digest
                .map_or(self.code_hash, |[low, high, ..]| u64::from(high) << 32 | u64::from(low)),
            &self.buffers,
            &self.images,
            &self.samplers,
            &self.refused_reads,
        )
            .hash(hasher);
        (
            &self.reshaped,
            &self.aliases,
            &self.attributes,
            &self.baked_user_data,
            &self.baked_offsets,
        )
            .hash(hasher);
    }
}

/// How the shader reaches a traced buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Binding {
    /// By its guest address, decoding the descriptor as it runs.
    None,
    /// Through a binding, decoding the rest of the descriptor as it runs.
    AnyLayout,
    Fixed(BufferLayout),
    /// The default, for want of guest memory.
    Assumed(BufferLayout),
}

/// Words 1 and 3 of a descriptor, without the bits that do not matter to the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct BufferLayout {
    pub(crate) second_word: u32,
    pub(crate) last_word: u32,
    /// What divides its address.
    pub(crate) alignment: Granule,
    /// What divides its size too, if the descriptor's check ends where the binding does.
    pub(crate) extent: Option<Granule>,
}

/// Few sizes are told apart, since each makes another key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Granule {
    Byte = 1,
    Word = 4,
    Row = 16,
}

impl Granule {
    #[inline]
    fn dividing(bytes: u64) -> Self {
        match bytes.trailing_zeros() {
            ..2 => Self::Byte,
            2..4 => Self::Word,
            _ => Self::Row,
        }
    }
}

impl BufferSource {
    #[inline]
    pub(super) fn words(&self, slots: &Slots) -> Option<[u32; 4]> {
        let word = |index: usize| slots.get(self.slots[index]).map(|bits| bits as u32);
        Some([word(0)?, word(1)?, word(2)?, word(3)?])
    }

    #[inline]
    pub(super) fn layout(&self, words: [u32; 4]) -> BufferLayout {
        use descriptor::*;
        let mut kept = mask(ADD_LANE) | mask(BOUNDS);
        if self.uses_own_format {
            kept |= mask(SELECTS) | mask(FORMAT);
        }
        if get(words[1], SWIZZLE) != 0 {
            kept |= mask(INDEX_STRIDE);
        }
        let range = BufferRange::new(self, words);
        let widest = if self.is_wide { Granule::Row } else { Granule::Word };
        let extent = Granule::dividing(range.address | range.size).min(widest);
        // No binding is empty, and hosts check whole words.
        let is_exact = !range.may_overrun && range.size != 0 && extent != Granule::Byte;
        let is_wanted = get(words[1], STRIDE) == 0 || !self.has_vector_access;
        BufferLayout {
            second_word: words[1] & (mask(STRIDE) | mask(SWIZZLE)),
            last_word: words[3] & kept,
            alignment: Granule::dividing(range.address),
            extent: (is_exact && is_wanted).then_some(extent),
        }
    }

    /// Raw bytes; or, if the program gives an index, records of four floats.
    fn default_words(&self) -> [u32; 4] {
        use descriptor::*;
        const FOUR_FLOATS: u32 = 77;
        let (stride, bounds) = if self.is_indexed { (16, INDEX_AND_OFFSET) } else { (0, BYTES) };
        [
            Granule::Word as u32,
            stride << STRIDE.0,
            0,
            IDENTITY_SELECTS | FOUR_FLOATS << FORMAT.0 | bounds << BOUNDS.0,
        ]
    }
}

impl Analysis {
    /// The key for when no guest memory is at hand.
    ///
    /// A descriptor that is not in the options' user SGPRs is assumed, and reflection has a note of it.
    pub fn default_key(&self) -> Key {
        let (plan, mut slots) = (&self.sources.plan, Slots::default());
        plan.load(&mut slots, &self.options.user_sgprs, self.options.code_address());
        plan.run(&mut slots, &|_, _: &mut [u32]| false);
        let binding = |buffer: &BufferSource| match buffer.words(&slots) {
            Some(words) => self.binding(buffer, words),
            None => match self.binding(buffer, buffer.default_words()) {
                Binding::Fixed(layout) => Binding::Assumed(layout),
                other => other,
            },
        };
        let buffers = self.sources.buffers.iter().map(binding).collect();
        let mut key = Key {
            code_hash: self.code.hash,
            digest: Some(self.digest()),
            state: self.state.clone(),
            buffers,
            ..Key::default()
        };
        let words = |buffer: &BufferSource| buffer.words(&slots).or(Some(buffer.default_words()));
        key.attributes.extend(self.sources.attributes(&slots, words, Some(0)).map(word_count));
        self.assume_images(&mut key);
        self.bake(&self.user_sgprs(), &slots, &mut key);
        key
    }

    pub(super) fn bake(&self, user_sgprs: &[u32], slots: &Slots, key: &mut Key) {
        key.baked_user_data.clear();
        key.baked_offsets.clear();
        if self.options.bake_user_data {
            // Words that the program is not given stay out of the key.
            key.baked_user_data.resize(user_sgprs.len().min(input::CODE_LOW as usize), 0);
            for (input, _) in
                self.state.given_sgprs().filter(|(input, _)| (*input as usize) < user_sgprs.len())
            {
                key.baked_user_data[input as usize] = user_sgprs[input as usize];
            }
            let low_byte =
                |buffer: &BufferSource| slots.get(buffer.slots[0]).map(|address| address as u8);
            key.baked_offsets.extend(self.sources.buffers.iter().map(low_byte));
        }
    }

    #[inline]
    pub(super) fn binding(&self, buffer: &BufferSource, words: [u32; 4]) -> Binding {
        match self.options.bind_buffers {
            BindBuffers::Never => Binding::None,
            _ if self.options.run_time_descriptors => Binding::AnyLayout,
            _ => Binding::Fixed(buffer.layout(words)),
        }
    }

    pub(crate) fn check_key(&self, key: &Key) -> Result<()> {
        if key.code_hash != self.code.hash
            || key.digest.is_some_and(|digest| digest != self.digest())
            || key.buffers.len() != self.sources.buffers.len()
            || key.attributes.len() != self.sources.fetches.len()
            || key.attributes.iter().any(|&words| words > 4)
            || !self.admits_images(key)
        {
            return Err(Error::malformed("the key is for another program"));
        }
        let is_guessed = key.allows_guesses() && self.infers_wave_size;
        let guessed = || State { wave_size: WaveSize::Wave64, ..self.state.clone() };
        if key.state != self.state && !(is_guessed && key.state == guessed()) {
            return Err(Error::malformed("the key was made with other options"));
        }
        Ok(())
    }
}
