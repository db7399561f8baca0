//! Instructions that move values between lanes. Every lane runs the shuffles, active or not.

use shadelift_ir::interface::Stage;
use shadelift_ir::{Builder, Op, Type as Width, Value};

use super::Wave;
use crate::analysis::{Fact, Spill};
use crate::decode::{Alu, DataShare, Extension, Operand, RowPattern, Rows, Word};
use crate::opcodes::{LaneOperation, Type};
use crate::semantics::scalar::{ScalarUnit, Words};
use crate::semantics::{any_set, bit_is_set};

const ROW_LANES: u64 = 16;
/// The data share moves values only within this many lanes.
const HALF_LANES: u64 = 32;
/// Where the later modes of `ds_swizzle` start.
const QUADS: u32 = 0x8000;
const ROTATE: u32 = 0xc000;
const REVERSE: u32 = 0xe000;

impl Wave<'_, '_> {
    /// An operand as it is in every lane.
    fn whole(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Vector(number) => self.whole_vector(number, 0),
            other => self.words(other, Type::U32)[0],
        }
    }

    /// `value` in lane `source`, and whether that lane is active.
    fn fetch(&mut self, value: Value, source: Value) -> (Value, Value) {
        let exec = self.exec();
        let word = word_of_lane(self.builder, exec, source);
        let is_active = match self.builder.as_constant(word) {
            Some(0xffff_ffff) => self.builder.bool(true),
            _ => bit_is_set(self.builder, word, source),
        };
        (self.shuffle(value, source), is_active)
    }

    /// `value` in lane `source`, or zero if that lane is not active.
    fn fetch_or_zero(&mut self, value: Value, source: Value) -> Value {
        let active = self.active();
        let offered = self.builder.keep_if(active, value);
        self.shuffle(offered, source)
    }

    /// The lowest active lane, or lane 0 if there is none.
    fn first_active_lane(&mut self) -> Value {
        if self.is_alone() {
            return self.lane();
        }
        let [low, high] = self.exec();
        let mut first = self.builder.unary(Op::LowestBit, low);
        if high.is_some() {
            let in_high = self.builder.unary(Op::LowestBit, high);
            let in_high = self.builder.binary_with(Op::Or, in_high, HALF_LANES);
            first = self.builder.binary(Op::UMin, first, in_high);
        }
        self.builder.binary_with(Op::SMax, first, 0)
    }

    /// DPP: the first source, if it comes from another lane, and whether this lane writes.
    pub(super) fn data_parallel(&mut self, alu: &Alu) -> (Value, Value) {
        let active = self.active();
        match alu.extension {
            Extension::Rows(rows) => self.rows(rows, alu.sources[0]),
            Extension::Octets { selectors, fetch_inactive } => {
                let (value, lane, selectors) =
                    (self.whole(alu.sources[0]), self.lane(), self.builder.u32(selectors));
                let source = selected_lane(self.builder, lane, 8, selectors, 3);
                let value = if fetch_inactive {
                    self.shuffle(value, source)
                } else {
                    self.fetch_or_zero(value, source)
                };
                (value, active)
            }
            _ => (Value::NONE, active),
        }
    }

    fn rows(&mut self, rows: Rows, operand: Operand) -> (Value, Value) {
        let (value, lane, mut enabled) = (self.whole(operand), self.lane(), self.active());
        for (mask, first_bit) in
            [(rows.row_mask, 4), (rows.bank_mask, 2)].into_iter().filter(|(mask, _)| *mask != 0xf)
        {
            let (mask, index) =
                (self.builder.u32(mask.into()), self.builder.bits(lane, first_bit, 2));
            let is_listed = bit_is_set(self.builder, mask, index);
            enabled = self.builder.and(enabled, is_listed);
        }
        if let (RowPattern::Quad(selectors), Stage::Pixel) = (rows.pattern, self.stage()) {
            let (active, always) = (self.active(), self.builder.bool(true));
            let counts =
                if rows.fetch_inactive || self.is_whole_quads(active) { always } else { active };
            if rows.zero_missing {
                let offered = self.builder.keep_if(counts, value);
                return (self.read_in_quad(offered, selectors), enabled);
            }
            let counts = self.builder.resize(Width::B32, counts);
            let is_valid = self.read_in_quad(counts, selectors);
            let is_valid = self.builder.is_not_zero(is_valid);
            return (self.read_in_quad(value, selectors), self.builder.and(enabled, is_valid));
        }
        let (source, exists) = row_source(self.builder, rows.pattern, lane);
        self.permute(value, source, exists, enabled, [rows.fetch_inactive, rows.zero_missing])
    }

    /// The value from lane `source`, and whether this lane still writes.
    fn permute(
        &mut self,
        value: Value,
        source: Value,
        exists: Value,
        enabled: Value,
        [fetch_inactive, zero_missing]: [bool; 2],
    ) -> (Value, Value) {
        if zero_missing {
            let value = if fetch_inactive {
                self.shuffle(value, source)
            } else {
                self.fetch_or_zero(value, source)
            };
            return (self.builder.keep_if(exists, value), enabled);
        }
        let (value, is_active) = self.fetch(value, source);
        let is_valid = if fetch_inactive { exists } else { self.builder.and(exists, is_active) };
        (value, self.builder.and(enabled, is_valid))
    }

    pub(super) fn lane_operation(
        &mut self,
        operation: LaneOperation,
        alu: &Alu,
        fact: Option<Fact>,
    ) {
        let [first, second, third] = alu.sources.map(|source| self.whole(source));
        let (value, enabled) = match (operation, fact) {
            (LaneOperation::Read, Some(Fact::Spill(spill))) => {
                let variable = self.spill_variable(spill);
                (self.builder.get(variable), Value::NONE)
            }
            (LaneOperation::Read, _) => (self.shuffle(first, second), Value::NONE),
            (LaneOperation::ReadFirst, _) => {
                let source = self.first_active_lane();
                (self.shuffle(first, source), Value::NONE)
            }
            (LaneOperation::Write, _) => {
                if let Some(spill) = Spill::new(alu.destination, alu, self.wave_size()) {
                    let variable = self.spill_variable(spill);
                    self.builder.set(variable, first);
                }
                let last_lane = self.wave_size().lanes() - 1;
                let (lane, chosen) =
                    (self.lane(), self.builder.binary_with(Op::And, second, last_lane.into()));
                (first, self.builder.equal(lane, chosen))
            }
            (LaneOperation::CountBelow(word), _) => {
                let addend = match alu.sources[1] {
                    Operand::Vector(number) => self.vector_word(number, 0),
                    _ => second,
                };
                (self.count_below(first, word, addend), self.active())
            }
            _ => {
                let (lane, active, exists) = (self.lane(), self.active(), self.builder.bool(true));
                let other_row =
                    if operation == LaneOperation::PermuteOtherRow { ROW_LANES } else { 0 };
                let source = permuted_lane(self.builder, lane, [second, third], other_row);
                self.permute(
                    first,
                    source,
                    exists,
                    active,
                    [alu.high_halves & 1 != 0, alu.high_halves & 2 != 0],
                )
            }
        };
        match alu.destination {
            Operand::Vector(number) => self.set_vector_where(enabled, number, 0, value),
            scalar => self.set_words(scalar, [value, Value::NONE]),
        }
    }

    fn spill_variable(&mut self, spill: Spill) -> shadelift_ir::Variable {
        *self
            .program
            .spills
            .entry(spill)
            .or_insert_with(|| self.builder.function_variable(Width::B32, Value::NONE))
    }

    /// Adds the bits of one word of a mask that belong to lower lanes.
    fn count_below(&mut self, mask: Value, word: u8, addend: Value) -> Value {
        let lane = self.lane();
        let builder = &mut *self.builder;
        let count = if builder.as_constant(mask) == Some(u32::MAX.into()) {
            let in_low_half = builder.binary_with(Op::UMin, lane, HALF_LANES);
            if word == 1 && addend == in_low_half {
                return lane;
            }
            if word == 1 { builder.sub(lane, in_low_half) } else { in_low_half }
        } else {
            let all = builder.u32(u32::MAX);
            let from_here = builder.binary(Op::Shl, all, lane);
            let (below, is_in_low_half) =
                (builder.not(from_here), builder.binary_with(Op::ULess, lane, HALF_LANES));
            let counted = match word {
                1 => builder.replace_if(is_in_low_half, 0, below),
                _ => builder.select(is_in_low_half, below, all),
            };
            let bits = builder.and(mask, counted);
            builder.unary(Op::PopCount, bits)
        };
        builder.add(count, addend)
    }

    /// `ds_swizzle`, `ds_bpermute` and `ds_permute`, which use the data share's wires and not its memory.
    pub(super) fn exchange(&mut self, operation: LaneOperation, fields: &DataShare) {
        let (lane, first) = (self.lane(), self.vector_word(fields.sources[0], 0));
        let pattern = u32::from(fields.offset);
        if operation == LaneOperation::Swizzle
            && self.stage() == Stage::Pixel
            && (QUADS..ROTATE).contains(&pattern)
        {
            let active = self.active();
            let offered = self.builder.keep_if(active, first);
            let value = self.read_in_quad(offered, pattern as u8);
            return self.set_vectors(fields.destination, &[value]);
        }
        if operation == LaneOperation::Swizzle {
            let source = swizzle_source(self.builder, Word(pattern), lane);
            let value = self.fetch_or_zero(first, source);
            return self.set_vectors(fields.destination, &[value]);
        }
        let address = self.builder.binary_with(Op::Add, first, fields.offset.into());
        let (named, data) = (
            self.builder.binary_with(Op::UShr, address, 2),
            self.vector_word(fields.sources[1], 0),
        );
        let value = if operation == LaneOperation::Gather {
            let source = within_group(self.builder, lane, HALF_LANES, named);
            self.fetch_or_zero(data, source)
        } else {
            let senders = self.senders(named, lane);
            let (last, is_written) =
                (self.builder.unary(Op::HighestBit, senders), self.builder.is_not_zero(senders));
            let source = within_group(self.builder, lane, HALF_LANES, last);
            let value = self.shuffle(data, source);
            self.builder.keep_if(is_written, value)
        };
        self.set_vectors(fields.destination, &[value]);
    }

    /// The active lanes of this half of the wave whose `target` is this lane.
    fn senders(&mut self, target: Value, lane: Value) -> Value {
        let exec = self.exec();
        let mut senders = word_of_lane(self.builder, exec, lane);
        for bit in (0..HALF_LANES.ilog2()).map(|index| 1 << index) {
            let has_bit = any_set(self.builder, target, bit);
            let votes = self.ballot(has_bit);
            let with_bit = word_of_lane(self.builder, votes, lane);
            let (without_bit, is_wanted) =
                (self.builder.not(with_bit), any_set(self.builder, lane, bit));
            let agreeing = self.builder.select(is_wanted, with_bit, without_bit);
            senders = self.builder.and(senders, agreeing);
        }
        senders
    }
}

fn word_of_lane(builder: &mut Builder, [low, high]: Words, lane: Value) -> Value {
    if high.is_none() {
        return low;
    }
    let is_high = any_set(builder, lane, HALF_LANES);
    builder.select(is_high, high, low)
}

/// Lane `index`, modulo `size`, of the group of that size that `lane` is in.
fn within_group(builder: &mut Builder, lane: Value, size: u64, index: Value) -> Value {
    let (start, index) = (
        builder.binary_with(Op::And, lane, !(size - 1)),
        builder.binary_with(Op::And, index, size - 1),
    );
    builder.or(start, index)
}

/// The lane of its group that this lane's field of `selectors` names. The fields wrap round the word.
pub(super) fn selected_lane(
    builder: &mut Builder,
    lane: Value,
    size: u64,
    selectors: Value,
    bits: u64,
) -> Value {
    if let Some(flipped) = builder.as_constant(selectors).and_then(|it| flipped_by(it, size, bits))
    {
        return builder.binary_with(Op::Xor, lane, flipped);
    }
    let position = builder.binary_with(Op::And, lane, size - 1);
    let first = builder.binary_with(Op::Mul, position, bits);
    let index = builder.binary(Op::UShr, selectors, first);
    within_group(builder, lane, size, index)
}

/// The bits in which each lane differs from the one that its field names, if they are the same for all.
fn flipped_by(selectors: u64, size: u64, bits: u64) -> Option<u64> {
    let flipped = |position: u64| (selectors >> (position * bits) ^ position) % size;
    (1..size).all(|position| flipped(position) == flipped(0)).then(|| flipped(0))
}

/// The lane that `v_permlane16` reads, with `other_row` flipped.
fn permuted_lane(
    builder: &mut Builder,
    lane: Value,
    selectors: [Value; 2],
    other_row: u64,
) -> Value {
    if let [Some(early), Some(late)] = selectors.map(|word| builder.as_constant(word))
        && let Some(flipped) = flipped_by(late << 32 | early, ROW_LANES, 4)
    {
        return builder.binary_with(Op::Xor, lane, flipped | other_row);
    }
    let is_late = any_set(builder, lane, 8);
    let selectors = builder.select(is_late, selectors[1], selectors[0]);
    let source = selected_lane(builder, lane, ROW_LANES, selectors, 4);
    builder.binary_with(Op::Xor, source, other_row)
}

/// The lane that DPP16 reads, and whether the row has it.
fn row_source(builder: &mut Builder, pattern: RowPattern, lane: Value) -> (Value, Value) {
    let (position, always) =
        (builder.binary_with(Op::And, lane, ROW_LANES - 1), builder.bool(true));
    let index = match pattern {
        RowPattern::Quad(selectors) => {
            let selectors = builder.u32(selectors.into());
            return (selected_lane(builder, lane, 4, selectors, 2), always);
        }
        RowPattern::Mirror => return (builder.binary_with(Op::Xor, lane, ROW_LANES - 1), always),
        RowPattern::HalfMirror => {
            return (builder.binary_with(Op::Xor, lane, ROW_LANES / 2 - 1), always);
        }
        RowPattern::Xor(mask) => return (builder.binary_with(Op::Xor, lane, mask.into()), always),
        RowPattern::Share(index) => builder.u32(index.into()),
        RowPattern::ShiftLeft(count) => builder.binary_with(Op::Add, position, count.into()),
        RowPattern::ShiftRight(count) | RowPattern::RotateRight(count) => {
            builder.binary_with(Op::Sub, position, count.into())
        }
    };
    let wraps = matches!(pattern, RowPattern::RotateRight(_));
    let exists = if wraps { always } else { builder.binary_with(Op::ULess, index, ROW_LANES) };
    (within_group(builder, lane, ROW_LANES, index), exists)
}

fn swizzle_source(builder: &mut Builder, pattern: Word, lane: Value) -> Value {
    let [low, middle, high] = [0, 5, 10].map(|first| u64::from(pattern.field(first, 5)));
    let kept = builder.binary_with(Op::And, lane, low);
    let index = match pattern.0 {
        ..QUADS if (low, middle) == (HALF_LANES - 1, 0) => {
            return builder.binary_with(Op::Xor, lane, high);
        }
        ..QUADS => {
            let set = builder.binary_with(Op::Or, kept, middle);
            builder.binary_with(Op::Xor, set, high)
        }
        QUADS..ROTATE => {
            let selectors = builder.u32(pattern.0);
            return selected_lane(builder, lane, 4, selectors, 2);
        }
        ROTATE..REVERSE => {
            let moved =
                builder.binary_with(if pattern.flag(10) { Op::Sub } else { Op::Add }, lane, middle);
            let moved = builder.binary_with(Op::And, moved, !low);
            builder.or(kept, moved)
        }
        REVERSE.. => {
            let reversed = builder.unary(Op::BitReverse, lane);
            let reversed =
                builder.binary_with(Op::UShr, reversed, (32 - HALF_LANES.ilog2()).into());
            let moved = builder.binary_with(Op::UShr, reversed, low.count_ones().into());
            builder.or(kept, moved)
        }
    };
    within_group(builder, lane, HALF_LANES, index)
}
