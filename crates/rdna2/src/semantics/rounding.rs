//! Rounding up, down and toward zero, which the IR does not have.
//!
//! The result is rounded to nearest, its error is found exactly in doubles, and the sign of the
//! error says whether to step to the neighbouring float.

use shadelift_ir::interface::NoteKind;
use shadelift_ir::{Builder, Op, Type as Width, Value};

use super::compare::Classified;
use super::{Calculator, Sources};
use crate::state::Rounding;

impl Calculator<'_> {
    /// `fadd`, `fsub`, `fmul` or `ffma`, in the mode's rounding.
    pub(super) fn rounded(&mut self, op: Op, sources: Sources) -> Value {
        let width = self.builder.type_of(sources[0]);
        let count = if op == Op::FFma { 3 } else { 2 };
        let rounding = self.mode.rounding(width);
        if rounding == Rounding::NearestEven {
            return self.builder.operation(op, width, &sources[..count]);
        }
        let builder = &mut *self.builder;
        if width == Width::B64 {
            let message =
                "doubles round to nearest, not as the mode says, where they overflow or underflow";
            builder.note(NoteKind::Approximation, message);
        }
        let mut widen = |index: usize| builder.convert(Op::FConvert, Width::B64, sources[index]);
        let (first, second, last) = (widen(0), widen(1), widen(count - 1));
        let one = builder.float(Width::B64, 1.0);
        let (factor, addend) = match op {
            Op::FAdd => (one, second),
            Op::FSub => (one, builder.unary(Op::FNeg, second)),
            Op::FMul => (
                second,
                builder.float(Width::B64, if rounding == Rounding::Down { 0.0 } else { -0.0 }),
            ),
            _ => (second, last),
        };
        let (mut nearest, error) = multiply_add_with_error(builder, first, factor, addend);
        if rounding == Rounding::Down {
            // Terms that cancel give -0 here.
            let [first, addend] = [first, addend].map(|term| builder.unary(Op::FNeg, term));
            let opposite = builder.ternary(Op::FFma, first, factor, addend);
            nearest = builder.unary(Op::FNeg, opposite);
        }
        self.directed(width, nearest, error)
    }

    /// Converts to the result's float type with `op`, in the mode's rounding.
    pub(crate) fn converted(&mut self, op: Op, value: Value) -> Value {
        let width = self.result.element().width();
        if self.mode.rounding(width) == Rounding::NearestEven {
            return self.builder.convert(op, width, value);
        }
        let exact = self.builder.convert(op, Width::B64, value);
        let no_error = self.builder.constant(Width::B64, 0);
        self.directed(width, exact, no_error)
    }

    /// Rounds the sum of two doubles, of which `error` is below the last bit of `value`.
    fn directed(&mut self, width: Width, value: Value, error: Value) -> Value {
        let builder = &mut *self.builder;
        // A denormal is flushed after the step, not before it.
        let flags = builder.float_flags;
        builder.float_flags = flags.without(shadelift_ir::Flags::FLUSH);
        let nearest = builder.convert(Op::FConvert, width, value);
        let restored = builder.convert(Op::FConvert, Width::B64, nearest);
        builder.float_flags = flags;
        let lost = builder.binary(Op::FSub, value, restored);
        let lost = builder.binary(Op::FAdd, lost, error);
        let zero = builder.constant(Width::B64, 0);
        let (is_low, is_high) =
            (builder.binary(Op::FLess, zero, lost), builder.binary(Op::FLess, lost, zero));
        let is_negative = Classified::new(builder, nearest).is_negative(builder);
        let (steps, grows) = match self.mode.rounding(width) {
            Rounding::Up => (is_low, builder.not(is_negative)),
            Rounding::Down => (is_high, is_negative),
            _ => (builder.select(is_negative, is_low, is_high), builder.bool(false)),
        };
        let [larger, smaller] = [Op::Add, Op::Sub].map(|op| builder.binary_with(op, nearest, 1));
        let neighbour = builder.select(grows, larger, smaller);
        let result = builder.select(steps, neighbour, nearest);
        self.flushed(result)
    }
}

/// Knuth's two-sum: the rounded sum, and what it lacks.
fn sum_with_error(builder: &mut Builder, left: Value, right: Value) -> (Value, Value) {
    let sum = builder.binary(Op::FAdd, left, right);
    let right_part = builder.binary(Op::FSub, sum, left);
    let left_part = builder.binary(Op::FSub, sum, right_part);
    let left_error = builder.binary(Op::FSub, left, left_part);
    let right_error = builder.binary(Op::FSub, right, right_part);
    (sum, builder.binary(Op::FAdd, left_error, right_error))
}

/// After Boldo and Muller, "Exact and Approximated Error of the FMA".
fn multiply_add_with_error(
    builder: &mut Builder,
    left: Value,
    right: Value,
    addend: Value,
) -> (Value, Value) {
    let result = builder.ternary(Op::FFma, left, right, addend);
    let product = builder.binary(Op::FMul, left, right);
    let opposite = builder.unary(Op::FNeg, product);
    let product_error = builder.ternary(Op::FFma, left, right, opposite);
    let (small, small_error) = sum_with_error(builder, addend, product_error);
    let (large, large_error) = sum_with_error(builder, product, small);
    let difference = builder.binary(Op::FSub, large, result);
    let error = builder.binary(Op::FAdd, difference, large_error);
    (result, builder.binary(Op::FAdd, error, small_error))
}
