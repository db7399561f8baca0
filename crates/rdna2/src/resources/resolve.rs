//! The step that runs for every dispatch. Once its buffers have grown, it does not allocate.

use std::ops::Range;

use shadelift_ir::interface::RuntimeValue;
use shadelift_ir::{Error, Result};

use super::attributes::{Attribute, word_count};
use super::descriptors::Descriptors;
use super::plan::Slots;
use super::tables::Dispatch;
use super::{Binding, BufferSource, GuestMemory, ImageView, Key, SamplerView, descriptor};
use crate::state::MAX_USER_SGPRS;
use crate::{Analysis, BindBuffers};

/// The guest memory that a buffer descriptor covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BufferRange {
    /// The descriptor itself.
    pub descriptor: [u32; 4],
    /// Its first byte.
    pub address: u64,
    /// The bytes that its records cover. Bind no more unless `may_overrun` is set, since the end of the
    /// binding may be the shader's only bounds check.
    pub size: u64,
    /// The program reaches at most this many of those, from the first.
    pub touched: u64,
    /// The program stores to it.
    pub is_written: bool,
    /// The descriptor's own check lets accesses past `size`, so bind all the memory that follows.
    pub may_overrun: bool,
}

impl BufferRange {
    #[inline]
    pub(super) fn new(source: &BufferSource, words: [u32; 4]) -> Self {
        use descriptor::*;
        let (stride, bounds) = (get(words[1], STRIDE), get(words[3], BOUNDS));
        let is_swizzled = get(words[1], SWIZZLE) != 0;
        let has_index = stride != 0 && (source.is_indexed || get(words[3], ADD_LANE) != 0);
        let is_confined = match bounds {
            _ if !source.has_vector_access && !has_index => true,
            BYTES => !has_index,
            INDEX_AND_OFFSET => !source.has_scalar_offset,
            _ => words[2] == 0,
        };
        let record_bytes =
            if bounds == BYTES && !is_swizzled && has_index { 1 } else { stride.max(1) };
        let size = u64::from(words[2]) * u64::from(record_bytes);
        let stays_put =
            source.reach != u32::MAX && !has_index && !is_swizzled && !source.has_scalar_offset;
        Self {
            descriptor: words,
            address: u64::from(words[0]) | u64::from(get(words[1], ADDRESS_HIGH)) << 32,
            size,
            touched: if stays_put { size.min(source.reach.into()) } else { size },
            is_written: source.is_written,
            may_overrun: is_swizzled || !is_confined,
        }
    }

    #[inline]
    fn overlaps(&self, other: &Self) -> bool {
        self.address.max(other.address) < (self.address + self.size).min(other.address + other.size)
    }
}

/// Guest memory that a dispatch or a draw may change.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Written {
    /// Through a buffer descriptor. It runs to the end of memory if the descriptor's own check does not stop it.
    Range(Range<u64>),
    /// The bytes that an image takes depend on its tiling, which the emulator knows.
    Image(ImageView),
    /// Through a pointer or a descriptor that is not traced: whatever the address table lists.
    Anywhere,
}

/// What one dispatch gives a program. Keep one for each thread, and use it again.
#[derive(Clone, Debug, Default)]
pub struct Resolution {
    key: Key,
    slots: Slots,
    buffers: Vec<Option<BufferRange>>,
    attributes: Vec<Attribute>,
    descriptors: Descriptors,
    writes_anywhere: bool,
    /// The numbers of the buffers, by address.
    order: Vec<(u64, u32)>,
}

impl Resolution {
    /// What to look the shader up by, and to emit it with.
    pub fn key(&self) -> &Key {
        &self.key
    }

    /// The traced buffers: the first is the binding `buffer0`. One whose descriptor could not be read is `None`.
    pub fn buffers(&self) -> &[Option<BufferRange>] {
        &self.buffers
    }

    /// The buffer for the binding called `name`.
    pub fn buffer(&self, name: &str) -> Option<&BufferRange> {
        self.buffers.get(name.strip_prefix("buffer")?.parse::<usize>().ok()?)?.as_ref()
    }

    /// The vertex attributes that the shader reads, with the option `vertex_attributes`.
    pub fn attributes(&self) -> &[Attribute] {
        &self.attributes
    }

    /// What to bind in one element of the image binding called `name`; 0, if that is no array.
    ///
    /// An element with no view is never meant to be used, so any image of the right kind will do.
    pub fn image(&self, name: &str, element: u32) -> Option<ImageView> {
        self.descriptors.image(&self.key, name, element)
    }

    /// The same for a sampler.
    pub fn sampler(&self, name: &str, element: u32) -> Option<SamplerView> {
        self.descriptors.sampler(&self.key, name, element)
    }

    /// All that the program may write, but for GDS and the targets of a draw.
    pub fn written(&self) -> impl Iterator<Item = Written> {
        let buffers = self.buffers.iter().flatten().filter(|buffer| buffer.is_written);
        let ranges = buffers
            .map(|it| it.address..if it.may_overrun { u64::MAX } else { it.address + it.touched });
        let images = self.descriptors.written_images().map(Written::Image);
        ranges
            .map(Written::Range)
            .chain(images)
            .chain(self.writes_anywhere.then_some(Written::Anywhere))
    }

    /// The guest memory that was read. While it and the user SGPRs stay the same, so does all this.
    pub fn reads(&self) -> &[Range<u64>] {
        self.slots.reads()
    }

    /// A word of the run-time data that reflection lists, unless it is not the guest's to give.
    ///
    /// Each buffer is taken to be bound from its address rounded down to a multiple of `alignment`, which
    /// must be the `storage_buffer_alignment` of the host that the shader was emitted for.
    pub fn runtime_value(&self, value: &RuntimeValue, alignment: u32) -> Option<u32> {
        let bits = match value {
            RuntimeValue::UserData(slot) | RuntimeValue::Source { index: slot, .. } => {
                self.slots.get(*slot)
            }
            RuntimeValue::BufferOffset(name) => {
                self.buffer(name)?.address.checked_rem(alignment.into())
            }
            RuntimeValue::SamplerModes(name)
            | RuntimeValue::SamplerMinLevel(name)
            | RuntimeValue::SamplerMaxLevel(name)
            | RuntimeValue::SamplerBias(name) => {
                let (name, element) = element_of(name)?;
                return match (self.sampler(name, element), value) {
                    (Some(sampler), RuntimeValue::SamplerBias(_)) => Some(sampler.bias.to_bits()),
                    (sampler, _) => sampler.map(|it| it.state).unwrap_or_default().word(value),
                };
            }
            RuntimeValue::FormatTraits(name) => {
                let (name, element) = element_of(name)?;
                let format = self.image(name, element).and_then(|view| view.format);
                return Some(format.map_or(0, |format| format.traits()));
            }
            _ => None,
        };
        bits.map(|bits| bits as u32)
    }

    /// Takes the bindings away from buffers that overlap, where one of them is written.
    fn unbind_overlapping(&mut self) {
        self.order.clear();
        let buffers = (0..).zip(&self.buffers);
        self.order.extend(
            buffers.filter_map(|(number, buffer)| Some((buffer.as_ref()?.address, number))),
        );
        self.order.sort_unstable();
        let mut rest = &self.order[..];
        while let Some(&(address, _)) = rest.first() {
            // The buffers that overlap the first, or one another in a chain from it.
            let mut hull = BufferRange { address, size: 1, ..BufferRange::default() };
            let ranges = rest.iter().filter_map(|&(_, number)| self.buffers[number as usize]);
            let joined = ranges.take_while(|range| {
                let is_joined = hull.overlaps(&BufferRange { size: 1, ..*range });
                if is_joined {
                    hull.size = hull.size.max(range.address - address + range.size);
                    hull.is_written |= range.is_written && range.size != 0;
                }
                is_joined
            });
            let (group, later) = rest.split_at(joined.count());
            if hull.is_written && group.len() > 1 {
                group
                    .iter()
                    .for_each(|&(_, number)| self.key.buffers[number as usize] = Binding::None);
            }
            rest = later;
        }
    }
}

impl Analysis {
    /// Reads the descriptors and constants of one dispatch, and makes its key.
    ///
    /// A hull or primitive program may also use s0 and s1, which are words 32 and 33 of `user_sgprs`.
    pub fn resolve(
        &self,
        user_sgprs: &[u32],
        code_address: u64,
        memory: &(impl GuestMemory + ?Sized),
        resolution: &mut Resolution,
    ) -> Result<()> {
        let (given, expected) = (user_sgprs.len(), self.state.user_sgpr_count);
        if given < expected as usize {
            return Err(Error::malformed(format!(
                "the program has {expected} user SGPRs, and {given} were given"
            )));
        }
        let Resolution { key, slots, buffers, attributes, descriptors, writes_anywhere, .. } =
            resolution;
        self.sources.plan.load(slots, user_sgprs, code_address);
        self.sources.plan.run(slots, memory);
        if let Some((_, address)) =
            self.sources.pins.iter().find(|pin| slots.get(pin.0) != Some(pin.1))
        {
            return Err(Error::malformed(format!(
                "the program no longer calls the code at {address:#x}: analyse it again"
            )));
        }
        (key.code_hash, key.digest) = (self.code.hash, Some(self.digest()));
        key.state.clone_from(&self.state);
        key.refused_reads.clear();
        if !slots.is_complete() {
            let reads = (0..).zip(&self.sources.reads);
            key.refused_reads.extend(
                reads.filter(|(_, slot)| slots.get(**slot).is_none()).map(|(number, _)| number),
            );
        }
        descriptors.resolve(self, &Dispatch { user_sgprs, code_address, memory }, slots, key)?;
        self.bake(user_sgprs, slots, key);
        *writes_anywhere = self.sources.writes_anywhere;
        key.buffers.clear();
        buffers.clear();
        for source in &self.sources.buffers {
            let words = source.words(slots);
            key.buffers.push(words.map_or(Binding::None, |words| self.binding(source, words)));
            *writes_anywhere |= source.is_written && words.is_none();
            buffers.push(words.map(|words| BufferRange::new(source, words)));
        }
        key.attributes.clear();
        attributes.clear();
        for attribute in self.sources.attributes(slots, |buffer| buffer.words(slots), None) {
            key.attributes.push(word_count(attribute));
            attributes.extend(attribute);
        }
        if self.options.bind_buffers == BindBuffers::Disjoint && self.code.usage.writes_memory {
            resolution.unbind_overlapping();
        }
        Ok(())
    }

    /// The user SGPRs that the options give. For a kernel of a code object, they point to its inputs.
    pub fn user_sgprs(&self) -> Vec<u32> {
        let options = &self.options;
        let mut words = options.user_sgprs.clone();
        if let Some(address) = self.state.user_data_address(options) {
            words.resize(MAX_USER_SGPRS as usize, 0);
            words.extend(address);
        }
        let Some(kernel) = self.kernel.filter(|_| words.is_empty()) else { return words };
        words.resize(self.state.user_sgpr_count as usize, 0);
        let pointers = [
            (kernel.arguments, options.arguments_address()),
            (kernel.dispatch_packet, options.dispatch_packet_address()),
        ];
        for (first, address) in pointers {
            if let Some(pair) =
                first.and_then(|first| words.get_mut(first.into()..)?.first_chunk_mut())
            {
                *pair = [address as u32, (address >> 32) as u32];
            }
        }
        words
    }

    /// The HSA packet that a kernel expects at its dispatch packet's address, if it asks for one.
    pub fn dispatch_packet(&self, workgroups: [u32; 3]) -> Option<[u32; 16]> {
        const KERNEL_DISPATCH_IN_THREE_DIMENSIONS: u32 = 2 | 3 << 16;
        self.kernel?.dispatch_packet?;
        let [x, y, z] = self.state.workgroup_size;
        let arguments = self.options.arguments_address();
        let mut packet = [0; 16];
        packet[..3].copy_from_slice(&[KERNEL_DISPATCH_IN_THREE_DIMENSIONS, x | y << 16, z]);
        packet[3..6]
            .copy_from_slice(&[0, 1, 2].map(|axis| workgroups[axis].wrapping_mul([x, y, z][axis])));
        packet[6..8].copy_from_slice(&[self.state.scratch_bytes, self.state.lds_bytes]);
        packet[10..12].copy_from_slice(&[arguments as u32, (arguments >> 32) as u32]);
        Some(packet)
    }
}

/// The array and the index in a name such as `sampler0[2]`. A plain name has the index 0.
fn element_of(name: &str) -> Option<(&str, u32)> {
    match name.strip_suffix(']').and_then(|rest| rest.split_once('[')) {
        Some((array, index)) => Some((array, index.parse().ok()?)),
        None => Some((name, 0)),
    }
}
