//! Loads and stores of any width and alignment, as runs of words. Everything is little-endian.

use std::ops::Range;

use shadelift_ir::options::Feature;
use shadelift_ir::{Access, Builder, Flags, Instruction, Op, Type, Value};

use super::Memory;
use super::homes::Home;
use super::words::Site;

/// Four components of 64 bits, and one word more for when they are not aligned.
const MOST_WORDS: usize = 9;

type Words = [Value; MOST_WORDS];

/// The words that `bytes` bytes may touch, from an offset that `alignment` divides.
fn words_touched(bytes: u32, alignment: u32) -> usize {
    (bytes + 4 - alignment.min(4)).div_ceil(4) as usize
}

/// The position, in bits, of the site's first byte in its word.
fn bit_position(builder: &mut Builder, site: &Site) -> Value {
    let offset = builder.resize(Type::B32, site.offset);
    let byte = builder.binary_with(Op::And, offset, 3);
    builder.binary_with(Op::Shl, byte, 3)
}

/// Shifts by an `amount` below 32, which needs no guard.
fn shifted(builder: &mut Builder, op: Op, word: Value, amount: Value) -> Value {
    builder.emit(Instruction::new(op, Type::B32).with_flags(Flags::IN_BOUNDS), &[word, amount])
}

/// Shifts by 32 less `amount`, in two steps, so that an amount of 0 leaves nothing.
fn shift_by_rest(builder: &mut Builder, op: Op, word: Value, amount: Value) -> Value {
    let (once, rest) = (builder.binary_with(op, word, 1), builder.binary_with(Op::Xor, amount, 31));
    shifted(builder, op, once, rest)
}

/// The word in which a site starts and the bytes before it there, if that is known.
fn known_skew(builder: &mut Builder, site: &Site) -> Option<(Site, u32)> {
    let [word, addend, _] = builder.function().operands_of(site.offset, Op::Add)?;
    let addend = builder.as_constant(addend).filter(|_| builder.possible_ones(word) & 3 == 0)?;
    let offset = builder.binary_with(Op::Add, word, addend & !3);
    Some((Site { offset, alignment: 4, ..*site }, addend as u32 & 3))
}

/// Shifts a run of words as one number, by less than a word.
fn shift_down(builder: &mut Builder, words: &mut [Value], shift: Value) {
    for position in 0..words.len() {
        words[position] = shifted(builder, Op::UShr, words[position], shift);
        if let Some(&next) = words.get(position + 1) {
            let upper = shift_by_rest(builder, Op::Shl, next, shift);
            words[position] = builder.or(words[position], upper);
        }
    }
}

impl Memory<'_> {
    pub(super) fn load(
        &mut self,
        builder: &mut Builder,
        instruction: &Instruction,
        operands: &[Value],
    ) -> Value {
        let (ty, access) = (instruction.ty, instruction.access());
        if let Some(row) = self.fixed_row(builder, instruction, operands) {
            return row;
        }
        let bytes = ty.bytes() * u32::from(access.count);
        let site = self.site(builder, instruction, operands, access.alignment.into(), bytes);
        let mut words = [Value::NONE; MOST_WORDS];
        if site.alignment >= 4 {
            self.read_words(builder, &site, &mut words[..bytes.div_ceil(4) as usize]);
        } else if let Some((start, skew)) = known_skew(builder, &site) {
            let count = (skew + bytes).div_ceil(4) as usize;
            self.read_words(builder, &start, &mut words[..count]);
            let shift = builder.u32(8 * skew);
            shift_down(builder, &mut words[..count], shift);
        } else {
            self.read_unaligned(builder, &site, bytes, &mut words);
        }
        let mut components = [Value::NONE; 4];
        for (position, component) in components[..access.count.into()].iter_mut().enumerate() {
            let first_bit = position * ty.bits() as usize;
            *component = match ty {
                Type::B32 => words[position],
                Type::B64 => builder.pack(words[position * 2], words[position * 2 + 1]),
                _ => {
                    let moved =
                        builder.binary_with(Op::UShr, words[first_bit / 32], first_bit as u64 % 32);
                    builder.resize(ty, moved)
                }
            };
        }
        builder.bundle(&components[..access.count.into()])
    }

    /// A whole row of a uniform buffer at a constant offset, which is most loads, is one element as it is.
    fn fixed_row(
        &self,
        builder: &mut Builder,
        load: &Instruction,
        operands: &[Value],
    ) -> Option<Value> {
        const ROW: Access = Access { count: 4, alignment: 16 };
        let Home::Rows { rows, .. } = self.homes.of(load.resource()) else { return None };
        let row = builder.as_constant(operands[1])? as u32 / u32::from(ROW.alignment);
        let is_whole = load.ty == Type::B32 && load.access() == ROW;
        (is_whole && row < rows).then(|| {
            let read =
                Instruction::new(Op::ReadElement, Type::B32).on(load.resource(), ROW.detail());
            let operands = [operands[0], builder.u32(row)];
            builder.emit(read.with_flags(load.flags.without(Flags::IN_BOUNDS)), &operands)
        })
    }

    fn read_unaligned(
        &mut self,
        builder: &mut Builder,
        site: &Site,
        bytes: u32,
        words: &mut Words,
    ) {
        let count = words_touched(bytes, site.alignment);
        self.read_words(builder, site, &mut words[..(count - 1).max(1)]);
        if count > 1 {
            // The word with the last byte, so that nothing past the data is read when it is aligned after all.
            let last = site.advanced(builder, bytes - 1);
            self.read_words(builder, &last, &mut words[count - 1..count]);
        }
        let shift = bit_position(builder, site);
        shift_down(builder, &mut words[..count], shift);
    }

    pub(super) fn store(
        &mut self,
        builder: &mut Builder,
        instruction: &Instruction,
        operands: &[Value],
    ) {
        let components = &operands[2..];
        let bytes = builder.type_of(components[0]).bytes() * components.len() as u32;
        let site =
            self.site(builder, instruction, operands, instruction.access().alignment.into(), bytes);
        let words = pack_words(builder, components);
        if site.alignment >= 4 {
            return self.write_aligned(builder, &site, bytes, &words);
        }
        let shift = bit_position(builder, &site);
        if bytes < 4 {
            return self.write_unaligned(builder, &site, shift, bytes, &words);
        }
        let is_aligned = builder.is_zero(shift);
        builder.begin_if(is_aligned);
        self.write_aligned(builder, &Site { alignment: 4, ..site }, bytes, &words);
        builder.begin_else();
        self.write_unaligned(builder, &site, shift, bytes, &words);
        builder.end_if();
    }

    fn write_aligned(&mut self, builder: &mut Builder, site: &Site, bytes: u32, words: &Words) {
        let whole = bytes / 4;
        self.write_words(builder, site, &words[..whole as usize]);
        if !bytes.is_multiple_of(4) && self.stores_narrow(site) {
            self.write_pieces(builder, site, whole * 4..bytes, words);
        } else if !bytes.is_multiple_of(4) {
            let mask = builder.u32(data_mask(bytes, whole));
            self.write_bits(builder, site, whole, mask, words[whole as usize]);
        }
    }

    fn stores_narrow(&self, site: &Site) -> bool {
        matches!(site.home, Home::Storage { .. } | Home::Physical)
            && self.host.has(Feature::NarrowStorage)
    }

    /// Writes these bytes of `words` one or two at a time.
    fn write_pieces(
        &mut self,
        builder: &mut Builder,
        site: &Site,
        bytes: Range<u32>,
        words: &Words,
    ) {
        // The bits of an offset below its alignment do not count.
        let offset = builder.binary_with(Op::And, site.offset, !u64::from(site.alignment - 1));
        let (site, mut first) = (&Site { offset, ..*site }, bytes.start);
        while first < bytes.end {
            let size = site.alignment.min(2).min(bytes.end - first);
            let piece = if first == 0 { *site } else { site.advanced(builder, first) };
            let bits =
                builder.binary_with(Op::UShr, words[first as usize / 4], (first % 4 * 8).into());
            self.write_narrow(builder, &piece, size, bits);
            first += size;
        }
    }

    fn write_unaligned(
        &mut self,
        builder: &mut Builder,
        site: &Site,
        shift: Value,
        bytes: u32,
        words: &Words,
    ) {
        if self.stores_narrow(site) {
            return self.write_pieces(builder, site, 0..bytes, words);
        }
        let (zero, count) = (builder.u32(0), words_touched(bytes, site.alignment) as u32);
        let mut below = [zero; 2];
        for step in 0..count {
            let current = [builder.u32(data_mask(bytes, step)), words[step as usize]];
            let [mask, bits] = [0, 1].map(|part| {
                let upper = shifted(builder, Op::Shl, current[part], shift);
                let lower = shift_by_rest(builder, Op::UShr, below[part], shift);
                builder.or(upper, lower)
            });
            let is_touched = if step > 0 && step + 1 == count {
                builder.is_not_zero(mask)
            } else {
                builder.bool(true)
            };
            builder.when(is_touched, |builder| self.write_bits(builder, site, step, mask, bits));
            below = current;
        }
    }
}

/// The bits of word `position` that data of this many bytes cover.
fn data_mask(bytes: u32, position: u32) -> u32 {
    let covered = bytes.saturating_sub(position * 4).min(4);
    ((1u64 << (covered * 8)) - 1) as u32
}

fn pack_words(builder: &mut Builder, components: &[Value]) -> Words {
    let mut words = [builder.u32(0); MOST_WORDS];
    for (position, &component) in components.iter().enumerate() {
        match builder.type_of(component) {
            Type::B32 => words[position] = component,
            Type::B64 => words[position * 2..][..2].copy_from_slice(&builder.unpack(component)),
            ty => {
                let first_bit = position * ty.bits() as usize;
                let wide = builder.resize(Type::B32, component);
                let placed = builder.binary_with(Op::Shl, wide, first_bit as u64 % 32);
                words[first_bit / 32] = builder.or(words[first_bit / 32], placed);
            }
        }
    }
    words
}
