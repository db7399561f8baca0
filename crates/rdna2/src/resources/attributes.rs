//! The fetches of a vertex program, as the host's vertex attributes.
//!
//! An attribute is plain words. The shader still decodes the format and checks the descriptor's bounds.

use shadelift_ir::Value;
use shadelift_ir::interface::Format;

use super::plan::Slots;
use super::{BufferRange, Sources, descriptor};
use crate::analysis::{Fetch, FetchSize, Findings};
use crate::lift::buffer_format_bytes;

/// What Vulkan and WebGPU promise.
const MOST_ATTRIBUTES: usize = 16;
const LARGEST_STRIDE: u32 = 2048;

const FORMATS: [Format; 4] =
    [Format::R32Uint, Format::Rg32Uint, Format::Rgb32Uint, Format::Rgba32Uint];

/// A vertex attribute of one draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attribute {
    /// The location of the shader's input.
    pub location: u32,
    /// One to four unsigned words.
    pub format: Format,
    /// The guest address of the value for index 0. It is a multiple of 4.
    pub address: u64,
    /// The bytes from one value to the next. It is a multiple of 4, and may be zero.
    pub stride: u32,
    /// The records that the descriptor has from there. The shader ignores what the host reads past them.
    pub count: u32,
    /// The index is the instance's, and not the vertex's.
    pub per_instance: bool,
}

/// A load that may be an attribute. Its number is its location.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FetchSource {
    /// Where the instruction ends.
    pub(crate) next_position: u64,
    buffer: usize,
    size: FetchSize,
    /// Of its [`expressions`].
    pub(super) slots: [u32; 3],
}

fn expressions(fetch: &Fetch) -> [Value; 3] {
    [fetch.index.is_per_instance, fetch.index.first, fetch.offset]
}

impl Sources {
    pub(super) fn collect_fetches(&mut self, findings: &Findings) {
        let fetches = findings.fetches.iter().filter_map(|(&next_position, fetch)| {
            let fetch = fetch.as_ref()?;
            let buffer = *self.buffer_numbers.get(&fetch.descriptor)?;
            let source = FetchSource { next_position, buffer, size: fetch.size, slots: [0; 3] };
            (!self.buffers[buffer].is_written).then(|| (source, expressions(fetch)))
        });
        for (source, expressions) in fetches.take(MOST_ATTRIBUTES) {
            self.fetches.push(source);
            self.roots.extend(expressions);
        }
    }

    /// For each fetch, the attribute that does it, if one can. `words` gives a buffer's descriptor.
    pub(super) fn attributes(
        &self,
        slots: &Slots,
        words: impl Fn(&super::BufferSource) -> Option<[u32; 4]>,
        missing: Option<u32>,
    ) -> impl Iterator<Item = Option<Attribute>> {
        (0..).zip(&self.fetches).map(move |(location, fetch)| {
            let source = &self.buffers[fetch.buffer];
            let [per_instance, first, offset] =
                fetch.slots.map(|slot| slots.get(slot).map(|bits| bits as u32).or(missing));
            fetch.attribute(
                location,
                BufferRange::new(source, words(source)?),
                [per_instance?, first?, offset?],
            )
        })
    }
}

impl FetchSource {
    fn attribute(
        &self,
        location: u32,
        buffer: BufferRange,
        [per_instance, first, offset]: [u32; 3],
    ) -> Option<Attribute> {
        use descriptor::*;
        let words = buffer.descriptor;
        let bytes = match self.size {
            FetchSize::Bytes(bytes) => bytes,
            FetchSize::Format(own) => {
                buffer_format_bytes(own.map_or(get(words[3], FORMAT), u32::from))?
            }
        };
        let stride = get(words[1], STRIDE);
        let address = buffer.address + u64::from(first) * u64::from(stride) + u64::from(offset);
        let is_linear = get(words[1], SWIZZLE) == 0 && get(words[3], ADD_LANE) == 0;
        let is_aligned = (address as u32 | stride | bytes).is_multiple_of(4);
        let fits = stride <= LARGEST_STRIDE && (stride == 0 || bytes <= stride);
        // A negative number would put the attribute before its buffer.
        (is_linear && is_aligned && fits && (first | offset) as i32 >= 0).then(|| Attribute {
            location,
            format: FORMATS[bytes as usize / 4 - 1],
            address,
            stride,
            count: words[2].saturating_sub(first),
            per_instance: per_instance != 0,
        })
    }
}

/// What the key has of an attribute.
pub(super) fn word_count(attribute: Option<Attribute>) -> u8 {
    attribute.map_or(0, |attribute| attribute.format.layout().bytes() as u8 / 4)
}
