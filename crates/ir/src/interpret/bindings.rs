//! The memory that a shader runs on, and the names under which it sees it.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Image;
use crate::interface::SamplerState;

/// A buffer of one set of [`Bindings`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferId(usize);

/// What one name, or one element of an array of bindings, stands for.
#[derive(Clone, Debug, PartialEq)]
pub enum Binding {
    /// These bytes of a buffer.
    Buffer(BufferId, Range<usize>),
    /// A texture or a texel buffer, which starts at this byte of a buffer.
    Image(BufferId, usize, Image),
    Sampler(SamplerState),
}

/// Buffers, and views of them by resource name. Views may overlap.
///
/// Static samplers, constant data, scratch space and run-time data need no binding. An element of a split
/// array falls back on the array's name. Any other resource that the code reaches unbound is an error.
#[derive(Clone, Debug, Default)]
pub struct Bindings {
    buffers: Vec<Vec<u8>>,
    guest_addresses: Vec<(u64, BufferId, Range<usize>)>,
    names: BTreeMap<String, Vec<Binding>>,
}

/// Device addresses have the buffer's number above this bit, and are never zero.
const DEVICE_OFFSET_BITS: u32 = 40;
const FIRST_DEVICE_PAGE: u64 = 0x4000;

impl Bindings {
    /// Adds a buffer that has no name yet.
    pub fn add_buffer(&mut self, bytes: Vec<u8>) -> BufferId {
        self.buffers.push(bytes);
        BufferId(self.buffers.len() - 1)
    }

    /// Gives `name` its binding. Each further call adds an element to the array of that name.
    pub fn bind(&mut self, name: &str, binding: Binding) {
        self.names.entry(name.to_owned()).or_default().push(binding);
    }

    /// Adds a buffer, and binds all of it.
    pub fn bind_buffer(&mut self, name: &str, bytes: Vec<u8>) -> BufferId {
        let range = 0..bytes.len();
        let buffer = self.add_buffer(bytes);
        self.bind(name, Binding::Buffer(buffer, range));
        buffer
    }

    /// Adds a buffer of little-endian words, and binds all of it.
    pub fn bind_words(&mut self, name: &str, words: &[u32]) -> BufferId {
        self.bind_buffer(name, words.iter().flat_map(|word| word.to_le_bytes()).collect())
    }

    /// Adds a buffer, and binds it as a texture or a texel buffer.
    pub fn bind_image(&mut self, name: &str, image: Image, bytes: Vec<u8>) -> BufferId {
        let buffer = self.add_buffer(bytes);
        self.bind(name, Binding::Image(buffer, 0, image));
        buffer
    }

    /// Makes `buffer` appear at a guest address. It may appear at several.
    pub fn map(&mut self, address: u64, buffer: BufferId) {
        self.map_range(address, buffer, 0..self.bytes(buffer).len());
    }

    /// Makes some bytes of `buffer` appear at a guest address.
    pub fn map_range(&mut self, address: u64, buffer: BufferId, range: Range<usize>) {
        self.guest_addresses.push((address, buffer, range));
    }

    /// Forgets the names, and keeps the buffers for another shader.
    pub fn unbind_all(&mut self) {
        self.names.clear();
    }

    /// Where physical pointers, and lowered code, find `buffer`.
    pub fn device_address(&self, buffer: BufferId) -> u64 {
        (FIRST_DEVICE_PAGE + buffer.0 as u64) << DEVICE_OFFSET_BITS
    }

    pub fn bytes(&self, buffer: BufferId) -> &[u8] {
        &self.buffers[buffer.0]
    }

    pub fn bytes_mut(&mut self, buffer: BufferId) -> &mut [u8] {
        &mut self.buffers[buffer.0]
    }

    /// The whole words of a buffer.
    pub fn words(&self, buffer: BufferId) -> Vec<u32> {
        self.bytes(buffer).as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
    }

    pub(super) fn named(&self, name: &str) -> &[Binding] {
        self.names.get(name).map_or(&[], Vec::as_slice)
    }

    /// The `length` bytes at a guest address, if one buffer has them all.
    pub(super) fn at_guest_address(&mut self, address: u64, length: usize) -> Option<&mut [u8]> {
        let (buffer, range) = self.guest_addresses.iter().find_map(|(start, buffer, mapped)| {
            let offset =
                usize::try_from(address.checked_sub(*start)?).ok()?.checked_add(mapped.start)?;
            let range = offset..offset.checked_add(length)?;
            (range.end <= mapped.end).then_some((*buffer, range))
        })?;
        self.bytes_mut(buffer).get_mut(range)
    }

    pub(super) fn at_device_address(&mut self, address: u64, length: usize) -> Option<&mut [u8]> {
        let number = (address >> DEVICE_OFFSET_BITS).checked_sub(FIRST_DEVICE_PAGE)?;
        let offset = usize::try_from(address % (1 << DEVICE_OFFSET_BITS)).ok()?;
        self.buffers.get_mut(number as usize)?.get_mut(offset..)?.get_mut(..length)
    }
}
