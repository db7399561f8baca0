//! Image and sampler descriptors, as what the host binds for them.

use std::ops::Range;

use shadelift_ir::interface::{
    AddressMode, BorderColor, Comparison, Filter, Format, Layout, SamplerState,
};

use crate::decode::Word;

/// The fields of an image descriptor: the word, the first bit and the number of bits.
pub(crate) mod image_field {
    pub(crate) const FORMAT: (usize, u32, u32) = (1, 20, 9);
    pub(crate) const SELECTS: (usize, u32, u32) = (3, 0, 12);
    pub(crate) const TYPE: (usize, u32, u32) = (3, 28, 4);
}

/// The same for a sampler.
pub(crate) mod sampler_field {
    pub(crate) const COMPARISON: (usize, u32, u32) = (0, 12, 3);
    pub(crate) const UNNORMALIZED: (usize, u32, u32) = (0, 15, 1);
    pub(crate) const FORCED_SRGB: (usize, u32, u32) = (0, 20, 1);
    pub(crate) const REDUCTION: (usize, u32, u32) = (0, 29, 2);
    /// Levels have eight bits of fraction, and the bias has a sign.
    pub(crate) const LOWEST_LEVEL: (usize, u32, u32) = (1, 0, 12);
    pub(crate) const HIGHEST_LEVEL: (usize, u32, u32) = (1, 12, 12);
    pub(crate) const BIAS: (usize, u32, u32) = (2, 0, 14);
    /// The higher bit of each of these two turns anisotropy on.
    pub(crate) const MAGNIFIES_LINEARLY: (usize, u32, u32) = (2, 20, 1);
    pub(crate) const MINIFIES_LINEARLY: (usize, u32, u32) = (2, 22, 1);
    /// None, nearest or linear.
    pub(crate) const MIP_FILTER: (usize, u32, u32) = (2, 26, 2);
}

pub(super) fn get(words: &[u32], (word, first, count): (usize, u32, u32)) -> u32 {
    Word(words[word]).field(first, count)
}

/// A descriptor's type is this plus its index in [`SHAPES`](crate::decode::SHAPES). A lower one is null.
pub(crate) const FIRST_IMAGE_TYPE: u32 = 8;

/// The host's format with the same bits.
pub(crate) fn host_format(layout: Layout) -> Option<Format> {
    Format::ALL.iter().copied().find(|format| format.layout() == layout)
}

/// The index in [`SHAPES`](crate::decode::SHAPES) of an image's type. `None` if the words are null, or no
/// image's at all: games leave ones or stale data in a descriptor that they do not use.
#[inline]
pub(super) fn shape_of(words: &[u32; 8]) -> Option<u8> {
    const MIDDLE_BITS: u32 = 0o2222;
    let shape = get(words, image_field::TYPE).checked_sub(FIRST_IMAGE_TYPE)?;
    let is_format = matches!(get(words, image_field::FORMAT), 1..=77 | 128..=182 | 256..=300);
    // Selects 2 and 3 are reserved.
    let has_selects = words[3] & !(words[3] >> 1) & MIDDLE_BITS == 0;
    (is_format && has_selects).then_some(shape as u8)
}

/// The view that one element of an image binding needs. It has no swizzle, and reflection gives its shape.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImageView {
    /// The descriptor itself, which also has the tiling.
    pub descriptor: [u32; 8],
    /// Of the whole image.
    pub address: u64,
    /// The guest's number for the format.
    pub guest_format: u32,
    /// The host's format with the same bits, if shadelift has a name for it. Where reflection gives the
    /// binding a format, the view must have that one instead.
    pub format: Option<Format>,
    /// Of the whole image's first level. The depth is 1 unless it has three dimensions.
    pub size: [u32; 3],
    /// A storage view has one.
    pub levels: Range<u32>,
    /// A cube is six.
    pub layers: Range<u32>,
    /// In each texel.
    pub samples: u32,
    /// The program stores to it.
    pub is_written: bool,
}

impl ImageView {
    pub(super) fn new(descriptor: [u32; 8]) -> Self {
        const VOLUME: u32 = 10;
        const LAYERED: [u32; 4] = [11, 12, 13, 15];
        const FIRST_MULTISAMPLED: u32 = 14;
        let [low, second, third, fourth, fifth, ..] = descriptor.map(Word);
        let (kind, guest_format) =
            (get(&descriptor, image_field::TYPE), get(&descriptor, image_field::FORMAT));
        let range = |first: u32, last: u32| first..last.max(first) + 1;
        let (last_level, last_layer) = (fourth.field(16, 4), fifth.field(0, 13));
        let is_multisampled = kind >= FIRST_MULTISAMPLED;
        let layout = crate::lift::image_layout(guest_format);
        Self {
            descriptor,
            address: u64::from(low.0) << 8 | u64::from(second.field(0, 8)) << 40,
            guest_format,
            format: layout.and_then(host_format),
            size: [
                (second.field(30, 2) | third.field(0, 12) << 2) + 1,
                third.field(14, 14) + 1,
                if kind == VOLUME { last_layer + 1 } else { 1 },
            ],
            levels: if is_multisampled { 0..1 } else { range(fourth.field(12, 4), last_level) },
            layers: match kind {
                VOLUME => 0..1,
                _ => {
                    range(fifth.field(16, 13), if LAYERED.contains(&kind) { last_layer } else { 0 })
                }
            },
            samples: if is_multisampled { 1 << last_level } else { 1 },
            is_written: false,
        }
    }
}

/// The sampler that one element of a sampler binding needs. Its coordinates are always normalized.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SamplerView {
    /// The descriptor itself, for what `state` cannot hold: mirroring once in a comparison, and a border colour from a table.
    pub descriptor: [u32; 4],
    /// The nearest that Vulkan and WebGPU both have.
    pub state: SamplerState,
    /// To add to the level of detail.
    pub bias: f32,
}

impl SamplerView {
    pub(super) fn new(descriptor: [u32; 4], compares: bool, is_filtered_by_shader: bool) -> Self {
        use AddressMode::*;
        use Comparison::*;
        use sampler_field::*;
        let (field, mut state) = (|field| get(&descriptor, field), SamplerState::default());
        // A shader that filters also mirrors once.
        let [to_edge, to_border] =
            if is_filtered_by_shader { [Clamp, Border] } else { [Mirror; 2] };
        state.address = [0, 3, 6].map(|first| {
            [Repeat, Mirror, Clamp, to_edge, Border, to_border, Border, to_border]
                [field((0, first, 3)) as usize]
        });
        state.border = match field((3, 30, 2)) {
            1 => BorderColor::OpaqueBlack,
            2 => BorderColor::OpaqueWhite,
            _ => BorderColor::TransparentBlack,
        };
        if is_filtered_by_shader {
            return Self { descriptor, state, bias: 0.0 };
        }
        let filter = |is_linear: bool| if is_linear { Filter::Linear } else { Filter::Nearest };
        [state.magnify, state.minify] =
            [MAGNIFIES_LINEARLY, MINIFIES_LINEARLY].map(|it| filter(field(it) == 1));
        state.mip = (field(MIP_FILTER) != 0).then(|| filter(field(MIP_FILTER) != 1));
        [state.min_level, state.max_level] =
            [LOWEST_LEVEL, HIGHEST_LEVEL].map(|it| field(it) as f32 / 256.0);
        if field((2, 21, 1)) | field((2, 23, 1)) != 0 {
            state.max_anisotropy = 1 << field((0, 9, 3)).min(4);
        }
        let comparisons = [Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always];
        state.compare = compares.then(|| comparisons[field(COMPARISON) as usize]);
        Self {
            descriptor,
            state,
            bias: Word(descriptor[BIAS.0]).signed(BIAS.1, BIAS.2) as f32 / 256.0,
        }
    }
}
