//! Accesses through a buffer descriptor: its addressing, swizzling and bounds rules.
//!
//! There is one way to decode a descriptor, as IR. The key makes its layout constant, and the
//! builder then folds away all that does not apply.

use shadelift_ir::{Builder, Error, Op, ResourceId, Result, Type as Width, Value};

use super::Wave;
use super::access::{BEYOND, Location};
use super::format::{Format, own_selects};
use crate::Target;
use crate::analysis::Fact;
use crate::decode::Buffer;
use crate::opcodes::{Access, Meaning, Opcode, Type};
use crate::resources::{Binding, descriptor};
use crate::semantics::scalar::ScalarUnit;

/// A swizzled buffer interleaves its records by words.
const SWIZZLE_BYTES: u64 = 4;
const SMALLEST_INDEX_STRIDE: u32 = 8;

pub(super) struct Descriptor {
    pub(super) words: [Value; 4],
    resource: ResourceId,
    /// The offset of its first byte in the resource.
    start: Value,
    /// If its binding ends where its records do, a size that divides both ends.
    extent: Option<u32>,
}

/// The largest size, up to that of four words, that is known to divide all the terms.
fn common_alignment(builder: &Builder, terms: &[Value]) -> u32 {
    1 << terms.iter().fold(16, |ones, &term| ones | builder.possible_ones(term)).trailing_zeros()
}

impl Descriptor {
    fn field(&self, builder: &mut Builder, word: usize, (first, count): (u32, u32)) -> Value {
        builder.bits(self.words[word], first, count)
    }

    /// The place that is the sum of `offsets` bytes into the buffer.
    pub(super) fn locate(
        &self,
        builder: &mut Builder,
        offsets: &[Value],
        alignment: u32,
    ) -> Location {
        let offset = offsets.iter().fold(self.start, |sum, &offset| {
            let offset = builder.resize(builder.type_of(sum), offset);
            builder.add(sum, offset)
        });
        Location::new(self.resource, offset, alignment)
    }

    /// The place `first + second` bytes into the buffer, with no check of its own, if the end of the
    /// binding stops each `piece` bytes from there just as the descriptor would.
    pub(super) fn locate_in_binding(
        &self,
        builder: &mut Builder,
        [first, second]: [Value; 2],
        piece: u32,
    ) -> Option<Location> {
        let alignment = self.extent?.min(common_alignment(builder, &[first, second]));
        if alignment < piece {
            return None;
        }
        let first = builder.binary_with(Op::UMin, first, BEYOND.into());
        let base = builder.add(self.start, first);
        let may_wrap = builder.upper_bound(base) + builder.upper_bound(second) > u32::MAX.into();
        let mut second = second;
        if may_wrap {
            // The start is below the host's alignment, so this stays clear of both ends.
            let farthest = builder.u32(BEYOND.midpoint(u32::MAX) + 1);
            let most = builder.sub(farthest, base);
            second = builder.binary(Op::UMin, second, most);
        }
        Some(Location::new(self.resource, builder.add(base, second), alignment))
    }

    /// Whether it checks bytes, and has no records.
    fn is_raw(&self, builder: &Builder) -> bool {
        use descriptor::*;
        let known = |word: usize| builder.as_constant(self.words[word]).map(|bits| bits as u32);
        known(1).is_some_and(|word| word & (mask(STRIDE) | mask(SWIZZLE)) == 0)
            && known(3).is_some_and(|word| get(word, BOUNDS) == BYTES)
    }

    /// The two offsets are within the record, and `scalar_offset` moves the whole buffer.
    fn address(
        &self,
        builder: &mut Builder,
        index: Value,
        (vector_offset, own_offset): (Value, u32),
        scalar_offset: Value,
        piece: Option<u32>,
    ) -> Location {
        let offset = builder.binary_with(Op::Add, vector_offset, own_offset.into());
        if let Some(piece) = piece.filter(|_| self.is_raw(builder))
            && let Some(location) = self.locate_in_binding(builder, [scalar_offset, offset], piece)
        {
            return location;
        }
        let stride = self.field(builder, 1, descriptor::STRIDE);
        let is_swizzled = self.field(builder, 1, descriptor::SWIZZLE);
        let is_swizzled = builder.is_not_zero(is_swizzled);
        let record = builder.mul(index, stride);
        let mut position = builder.add(record, offset);
        let mut word_stride = Value::NONE;
        if builder.truth_of(is_swizzled) != Some(false) {
            let (smallest, shift) = (
                builder.u32(SMALLEST_INDEX_STRIDE),
                self.field(builder, 3, descriptor::INDEX_STRIDE),
            );
            let group = builder.binary(Op::Shl, smallest, shift);
            let swizzled = swizzled_position(builder, index, offset, stride, group);
            position = builder.select(is_swizzled, swizzled, position);
            let (apart, adjacent) =
                (builder.binary_with(Op::Mul, group, SWIZZLE_BYTES), builder.u32(4));
            word_stride = builder.select(is_swizzled, apart, adjacent);
        }
        let has_stride = builder.is_not_zero(stride);
        let has_records = builder.and(is_swizzled, has_stride);
        let room = self.room(builder, index, [offset, scalar_offset], has_records);
        if word_stride.is_some() || builder.type_of(self.start) == Width::B64 {
            let location = self.locate(builder, &[scalar_offset, position], 1);
            return Location { room, word_stride, ..location };
        }
        let (terms, own) = ([record, vector_offset, scalar_offset], builder.u32(own_offset));
        let alignment =
            common_alignment(builder, &terms).min(common_alignment(builder, &[self.start, own]));
        let base = self.locate(builder, &terms, 1).place.offset;
        let location = Location::new(self.resource, builder.add(base, own), alignment);
        Location { room, parts: Some((base, own_offset)), ..location }
    }

    /// As [`Self::address`] on the console, where an access of words ignores the address's two low bits.
    fn word_address(
        &self,
        builder: &mut Builder,
        index: Value,
        (vector_offset, own_offset): (Value, u32),
        scalar_offset: Value,
        piece: Option<u32>,
    ) -> Location {
        // The low bits of all the terms may carry into the word's number, so the vector offset takes them.
        let stride = self.field(builder, 1, descriptor::STRIDE);
        let is_swizzled = self.field(builder, 1, descriptor::SWIZZLE);
        let (record, is_linear) = (builder.mul(index, stride), builder.is_zero(is_swizzled));
        let (record, own) = (builder.keep_if(is_linear, record), builder.u32(own_offset));
        let start = builder.resize(Width::B32, self.start);
        let low = [start, record, scalar_offset, own].map(|term| builder.bits(term, 0, 2));
        let sum = low.into_iter().fold(vector_offset, |sum, bits| builder.add(sum, bits));
        let [vector_offset, scalar_offset] =
            [sum, scalar_offset].map(|term| builder.binary_with(Op::And, term, !3));
        let whole = Self { start: builder.binary_with(Op::And, self.start, !3), ..*self };
        let offsets = (vector_offset, own_offset & !3);
        let mut location = whole.address(builder, index, offsets, scalar_offset, piece);
        if builder.as_constant(low[1]) != Some(0) {
            let offset = builder.binary_with(Op::And, location.place.offset, !3);
            (location.place.offset, location.parts) = (offset, None);
        }
        location.place.alignment = location.place.alignment.max(4);
        location
    }

    /// The four rules of `OOB_SELECT`.
    fn room(
        &self,
        builder: &mut Builder,
        index: Value,
        [offset, scalar_offset]: [Value; 2],
        is_swizzled: Value,
    ) -> Value {
        let (records, stride) = (self.words[2], self.field(builder, 1, descriptor::STRIDE));
        let rule = self.field(builder, 3, descriptor::BOUNDS);
        let [checks_both, checks_nothing, checks_bytes] =
            [descriptor::INDEX_AND_OFFSET, descriptor::NOTHING, descriptor::BYTES]
                .map(|number| builder.binary_with(Op::Equal, rule, number.into()));
        let checked_index = builder.replace_if(checks_nothing, 0, index);
        let has_record = builder.binary(Op::ULess, checked_index, records);
        let (in_record, unlimited) = (remainder(builder, stride, offset), builder.u32(u32::MAX));
        let checks_offset = builder.or(checks_both, checks_bytes);
        let by_records = builder.select(checks_offset, in_record, unlimited);
        let by_records = builder.keep_if(has_record, by_records);
        let by_bytes = remainder(builder, records, scalar_offset);
        let by_bytes = remainder(builder, by_bytes, offset);
        let is_linear = builder.not(is_swizzled);
        let is_raw = builder.and(checks_bytes, is_linear);
        builder.select(is_raw, by_bytes, by_records)
    }
}

/// `size - used`, or zero if that is negative.
pub(super) fn remainder(builder: &mut Builder, size: Value, used: Value) -> Value {
    let used = builder.binary(Op::UMin, used, size);
    builder.sub(size, used)
}

/// Each `group` records lie together: the first word of each, then the second, and so on.
fn swizzled_position(
    builder: &mut Builder,
    index: Value,
    offset: Value,
    stride: Value,
    group: Value,
) -> Value {
    let last = builder.binary_with(Op::Sub, group, 1);
    let in_group = builder.and(index, last);
    let first_of_group = builder.sub(index, in_group);
    let [word, byte] = [!(SWIZZLE_BYTES - 1), SWIZZLE_BYTES - 1]
        .map(|mask| builder.binary_with(Op::And, offset, mask));
    let parts = [
        builder.mul(first_of_group, stride),
        builder.mul(word, group),
        builder.binary_with(Op::Mul, in_group, SWIZZLE_BYTES),
    ];
    parts.into_iter().fold(byte, |sum, part| builder.add(sum, part))
}

impl Wave<'_, '_> {
    /// The descriptor in the registers from `first`, with what the key knows of it.
    pub(super) fn descriptor(&mut self, first: u8, fact: Option<Fact>) -> Descriptor {
        let sources = &self.program.analysis.sources;
        let mut words = [0, 1, 2, 3].map(|index| self.scalar(first, index));
        let traced = match fact {
            Some(Fact::Buffer(expressions) | Fact::IndexedBuffer(expressions, _)) => {
                sources.buffer_numbers.get(&expressions).copied()
            }
            _ => None,
        };
        let binding = traced.map_or(Binding::None, |number| self.program.key.buffers[number]);
        let high =
            self.builder.bits(words[1], descriptor::ADDRESS_HIGH.0, descriptor::ADDRESS_HIGH.1);
        let (mut known_zeros, mut extent) = (0, None);
        if let Binding::Fixed(layout) | Binding::Assumed(layout) = binding {
            (words[1], words[3]) =
                (self.builder.u32(layout.second_word), self.builder.u32(layout.last_word));
            known_zeros = layout.alignment as u64 - 1;
            extent = layout.extent.map(|granule| granule as u32);
        }
        let Some(number) =
            traced.filter(|_| binding != Binding::None && self.program.binds_buffers)
        else {
            let low = self.builder.binary_with(Op::And, words[0], !known_zeros);
            return Descriptor {
                words,
                resource: self.guest_memory(),
                start: self.builder.pack(low, high),
                extent: None,
            };
        };
        // From the host and not from the register, so that the loads and phis behind it can go.
        words[2] = self.slot(sources.buffers[number].slots[2]);
        let start = self.buffer_offset(number);
        let possible = self.program.host.limits.storage_buffer_alignment;
        let possible = possible.checked_next_power_of_two().map_or(u32::MAX, |size| size - 1);
        let start = self.builder.binary_with(Op::And, start, u64::from(possible) & !known_zeros);
        // An offset that could reach the end of its range would wrap round.
        let extent = extent.filter(|_| possible < !BEYOND / 4);
        Descriptor { words, resource: self.bound_buffer(number), start, extent }
    }

    pub(super) fn buffer(
        &mut self,
        opcode: &Opcode,
        fields: &Buffer,
        fact: Option<Fact>,
    ) -> Result<()> {
        let Meaning::Memory(access) = opcode.meaning else { return Ok(()) };
        let data = self.data_words(opcode, fields.data);
        let mut request = self.request(opcode, access, data);
        let mut addresses = self
            .vector_words(
                fields.address,
                u32::from(fields.has_index) + u32::from(fields.has_offset),
            )
            .into_iter();
        let zero = self.builder.u32(0);
        let [index, offset] = [fields.has_index, fields.has_offset]
            .map(|has| has.then(|| addresses.next()).flatten().unwrap_or(zero));
        let [scalar_offset, _] = self.words(fields.scalar_offset, Type::U32);
        let location = if let Some(Fact::Scratch) = fact {
            if matches!(access, Access::LoadFormat(..) | Access::StoreFormat(..)) {
                return Err(Error::unsupported("a kernel's scratch memory has no format"));
            }
            // The scalar offset counts the bytes of the whole wave.
            let frame =
                self.builder.binary_with(Op::UDiv, scalar_offset, self.wave_size().lanes().into());
            let offset = self.builder.binary_with(Op::Add, offset, fields.offset.into());
            Location::new(self.scratch(), self.builder.add(frame, offset), 1)
        } else {
            let descriptor = self.descriptor(fields.descriptor, fact);
            request.format = Some(self.format(&descriptor, fields.format));
            let adds_lane = descriptor.field(self.builder, 3, descriptor::ADD_LANE);
            let lane =
                if self.builder.as_constant(adds_lane) == Some(0) { zero } else { self.lane() };
            let addend = self.builder.mul(lane, adds_lane);
            let index = self.builder.add(index, addend);
            let (offsets, attribute) = ((offset, fields.offset.into()), self.fetched_attribute());
            let piece = request.piece().filter(|_| attribute.is_none());
            let location = match piece {
                Some(4..) if self.target() == Target::Gfx1013 => {
                    descriptor.word_address(self.builder, index, offsets, scalar_offset, piece)
                }
                _ => descriptor.address(self.builder, index, offsets, scalar_offset, piece),
            };
            Location { attribute, ..location.cached(fields.cache) }
        };
        let words = self.when_active(|builder| request.perform(builder, &location));
        if fields.to_lds {
            self.deliver_to_lds(fields.offset.into(), words[0]);
        } else if access.only_reads() || fields.cache.coherent {
            self.deliver(access, fields.data, words);
        }
        Ok(())
    }

    fn format(&mut self, descriptor: &Descriptor, own: Option<u8>) -> Format {
        let builder = &mut *self.builder;
        match own {
            Some(number) => Format {
                number: builder.u32(number.into()),
                selects: builder.u32(own_selects(number.into())),
            },
            None => Format {
                number: descriptor.field(builder, 3, descriptor::FORMAT),
                selects: descriptor.words[3],
            },
        }
    }
}
