//! Flushing denormals, as it was measured.
//!
//! The mode has a bit for sources and one for results. Where it flushes both for singles, the IR's flag
//! says so and the host does as it can. Everything else, and all of it under `strict`, is done here.

use shadelift_ir::{Builder, Flags, Op, Type as Width, Value, float};

use super::compare::Classified;
use super::{Calculator, Sources};
use crate::opcodes::Operation;
use crate::state::Mode;

/// `value`, or a zero of its sign if it is denormal.
pub(super) fn flushed(builder: &mut Builder, value: Value) -> Value {
    let is_tiny = Classified::new(builder, value).is_tiny(builder);
    zero_if(builder, is_tiny, value)
}

fn zero_if(builder: &mut Builder, condition: Value, value: Value) -> Value {
    let zero = builder.binary_with(Op::And, value, builder.type_of(value).sign_bit());
    builder.select(condition, zero, value)
}

impl Mode {
    /// The flags of float arithmetic that leaves flushing to the host, if `may_flush`.
    pub(crate) fn flags(self, may_flush: bool) -> Flags {
        let flushes = self.flushes_sources(Width::B32) && self.flushes_results(Width::B32);
        Flags::KEEP_NAN | Flags::FLUSH.when(flushes && may_flush)
    }
}

impl Calculator<'_> {
    /// Whether arithmetic on `value` is flagged to flush.
    pub(super) fn is_flagged(&self, value: Value) -> bool {
        self.builder.type_of(value) == Width::B32 && self.builder.float_flags.contains(Flags::FLUSH)
    }

    /// A source of arithmetic.
    pub(crate) fn flushed_source(&mut self, value: Value) -> Value {
        if self.is_flagged(value) { value } else { self.flushed_bits(value) }
    }

    /// A source that is taken apart with integer operations, which no flag flushes.
    fn flushed_bits(&mut self, value: Value) -> Value {
        let flushes = self.mode.flushes_sources(self.builder.type_of(value));
        if flushes { flushed(self.builder, value) } else { value }
    }

    pub(super) fn flushed_sources(&mut self, operation: Operation, sources: Sources) -> Sources {
        use Operation::*;
        std::array::from_fn(|index| match (operation, index, sources[index]) {
            (.., value) if value.is_none() => value,
            (Cube(_), _, value)
            | (DivisionFixup, 0, value)
            | (Dot(_), 0 | 1, value)
            | (ScaleByPowerOfTwo | TwoOverPi | InsertFloatAsByte, 1.., value) => value,
            (DivisionFixup | Mantissa | Exponent | ScaleByPowerOfTwo, _, value) => {
                self.flushed_bits(value)
            }
            (.., value) => self.flushed_source(value),
        })
    }

    fn must_flush_result(&self, value: Value) -> bool {
        self.mode.flushes_results(self.builder.type_of(value)) && !self.is_flagged(value)
    }

    pub(crate) fn flushed_result(&mut self, value: Value) -> Value {
        if self.must_flush_result(value) { flushed(self.builder, value) } else { value }
    }

    /// Flushes a result that would be below the normal range if it were rounded with an unbounded exponent.
    ///
    /// That differs from `value` only where `value` is the smallest normal. 0x3f7fffff * 0x00800000 rounds
    /// up to it among denormals, but needs no rounding at 24 bits, and so is flushed. `quadrupled` does the
    /// operation again on sources that make its result four times as large.
    pub(super) fn flushed_if_tiny(
        &mut self,
        value: Value,
        quadrupled: impl FnOnce(&mut Calculator) -> Value,
    ) -> Value {
        if !self.is_strict || !self.must_flush_result(value) {
            return self.flushed_result(value);
        }
        let width = self.builder.type_of(value);
        let (smallest, unsigned) = (1 << float::fraction_bits(width), width.mask() >> 1);
        let size = self.builder.binary_with(Op::And, value, unsigned);
        let [is_below, is_edge] =
            [Op::ULess, Op::Equal].map(|op| self.builder.binary_with(op, size, smallest));
        let is_tiny = self.guarded(is_edge, is_below, |this| {
            let larger = quadrupled(this);
            let size = this.builder.binary_with(Op::And, larger, unsigned);
            this.builder.binary_with(Op::ULess, size, 3 * smallest)
        });
        zero_if(self.builder, is_tiny, value)
    }
}
