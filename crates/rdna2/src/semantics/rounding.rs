//! The operations that round, in the mode's direction. The IR rounds only to nearest.
//!
//! For another direction the result is rounded to nearest, what that lost is found exactly in doubles, and
//! its sign says whether to step to the neighbouring float.

use shadelift_ir::term::{Term, with_code};
use shadelift_ir::{Builder, Flags, Op, Routine, Type as Width, Value, float};

use super::compare::Classified;
use super::denormals::flushed;
use super::float::{power_of_two, scale, split};
use super::{Calculator, Sources};
use crate::state::Rounding;

impl Calculator<'_> {
    /// `fadd`, `fsub`, `fmul` or `ffma`.
    pub(super) fn rounded(&mut self, op: Op, [first, second, third]: Sources) -> Value {
        let width = self.builder.type_of(first);
        let mut sources = [first, second, if op == Op::FFma { third } else { Value::NONE }];
        let value = self.unflushed(op, sources, width);
        let value = match op {
            // A sum near the denormals is exact.
            Op::FAdd | Op::FSub => self.flushed_result(value),
            _ => self.flushed_product(op, sources, value),
        };
        if op == Op::FSub && self.is_strict {
            sources[1] = self.builder.unary(Op::FNeg, second);
        }
        self.with_nan_of(sources, value)
    }

    /// A fused multiply-add of singles that rounds once, to a half.
    pub(crate) fn fused_to_half(&mut self, sources: Sources) -> Value {
        let sources = sources.map(|source| self.flushed_source(source));
        let value = self.unflushed(Op::FFma, sources, Width::B16);
        let value = self.flushed_product(Op::FFma, sources, value);
        if !self.is_strict {
            return value;
        }
        let single = self.builder.convert(Op::FConvert, Width::B32, value);
        let nan = self.with_nan_of(sources, single);
        self.with_converted_nan(nan, value)
    }

    fn flushed_product(&mut self, op: Op, [left, right, addend]: Sources, value: Value) -> Value {
        let width = self.builder.type_of(value);
        self.flushed_if_tiny(value, |this| {
            let sources = [(left, 2.0), (right, 2.0), (addend, 4.0)].map(|(source, factor)| {
                source.present().map_or(source, |source| times(this.builder, source, factor))
            });
            this.unflushed(op, sources, width)
        })
    }

    fn unflushed(&mut self, op: Op, sources: Sources, width: Width) -> Value {
        let (rounding, [first, second, third]) = (self.mode.rounding(width), sources);
        let (is_flagged, builder) = (self.is_flagged(first), &mut *self.builder);
        let source_width = builder.type_of(first);
        match rounding {
            Rounding::NearestEven if source_width == width => {
                return builder.operation(op, width, &sources[..2 + usize::from(op == Op::FFma)]);
            }
            Rounding::NearestEven => return nearest_half(builder, sources, is_flagged),
            _ => {}
        }
        let is_down = rounding == Rounding::Down;
        let [one, zero] =
            [1.0, if is_down { 0.0 } else { -0.0 }].map(|it| builder.float(source_width, it));
        let terms = match op {
            Op::FAdd => [first, one, second],
            Op::FSub => [first, one, builder.unary(Op::FNeg, second)],
            Op::FMul => [first, second, zero],
            _ => [first, second, third],
        };
        let [left, right, addend] = terms.map(|it| builder.convert(Op::FConvert, Width::B64, it));
        // Terms that cancel give -0 when rounding down, as does the opposite of the sum of their opposites.
        let turned =
            |builder: &mut Builder, it| if is_down { builder.unary(Op::FNeg, it) } else { it };
        let [opposite, other] = [left, addend].map(|it| turned(builder, it));
        if width == Width::B64 {
            let nearest = builder.ternary(Op::FFma, opposite, right, other);
            let (nearest, exponent) = (turned(builder, nearest), builder.u32(0));
            let [lost] = builder.call(&LOST_BY_DOUBLE, &[left, right, addend, exponent, nearest]);
            return self.stepped(nearest, lost);
        }
        let product = builder.binary(Op::FMul, opposite, right);
        let [sum, error] = sum_with_error(builder, product, other).map(|it| turned(builder, it));
        let [nearest, lost] = narrowed(builder, width, sum, error);
        self.stepped(nearest, lost)
    }

    /// Converts to the result's float type with `op`.
    pub(super) fn converted(&mut self, op: Op, source: Value) -> Value {
        let width = self.result.element().width();
        if op != Op::FConvert {
            return self.conversion_to(width, op, source);
        }
        if self.builder.type_of(source) < width {
            return self.widened(width, source);
        }
        let value = self.conversion_to(width, op, source);
        let value = self.flushed_if_tiny(value, |this| {
            let larger = times(this.builder, source, 4.0);
            this.conversion_to(width, op, larger)
        });
        self.with_converted_nan(source, value)
    }

    pub(crate) fn widened(&mut self, width: Width, source: Value) -> Value {
        let value = self.builder.convert(Op::FConvert, width, source);
        self.with_converted_nan(source, value)
    }

    fn conversion_to(&mut self, width: Width, op: Op, source: Value) -> Value {
        if self.mode.rounding(width) == Rounding::NearestEven || width == Width::B64 {
            return self.builder.convert(op, width, source);
        }
        let exact = self.builder.convert(op, Width::B64, source);
        self.directed(width, exact)
    }

    /// C's `ldexp`.
    pub(super) fn scaled(&mut self, source: Value, exponent: Value) -> Value {
        let width = self.builder.type_of(source);
        let value = match (self.mode.rounding(width), width) {
            (Rounding::NearestEven, _) => scale(self.builder, source, exponent),
            (_, Width::B64) => {
                let builder = &mut *self.builder;
                let exponent = within(builder, exponent, 4096);
                let nearest = scale(builder, source, exponent);
                let [one, zero] = [1.0, 0.0].map(|it| builder.float(width, it));
                let [lost] = builder.call(&LOST_BY_DOUBLE, &[source, one, zero, exponent, nearest]);
                self.stepped(nearest, lost)
            }
            _ => {
                let wide = self.builder.convert(Op::FConvert, Width::B64, source);
                let exact = scaled_within(self.builder, wide, exponent, 512);
                self.directed(width, exact)
            }
        };
        // The routine that scales keeps denormals, whatever the flags are here.
        let value = if self.is_flagged(value) { flushed(self.builder, value) } else { value };
        let value = self.flushed_if_tiny(value, |this| {
            let exponent = this.builder.binary_with(Op::Add, exponent, 2);
            scale(this.builder, source, exponent)
        });
        self.with_nan_of([source, Value::NONE, Value::NONE], value)
    }

    fn directed(&mut self, width: Width, exact: Value) -> Value {
        let no_error = self.builder.constant(Width::B64, 0);
        let [nearest, lost] = narrowed(self.builder, width, exact, no_error);
        self.stepped(nearest, lost)
    }

    /// From the nearest float, and a double with the sign of what that lacks.
    fn stepped(&mut self, nearest: Value, lost: Value) -> Value {
        let (is_flagged, builder) = (self.is_flagged(nearest), &mut *self.builder);
        let [is_low, is_high] = signs(builder, lost);
        let is_negative = Classified::new(builder, nearest).is_negative(builder);
        let (steps, grows) = match self.mode.rounding(builder.type_of(nearest)) {
            Rounding::Up => (is_low, builder.not(is_negative)),
            Rounding::Down => (is_high, is_negative),
            _ => (builder.select(is_negative, is_low, is_high), builder.bool(false)),
        };
        let [larger, smaller] = [Op::Add, Op::Sub].map(|op| builder.binary_with(op, nearest, 1));
        let neighbour = builder.select(grows, larger, smaller);
        let result = builder.select(steps, neighbour, nearest);
        if is_flagged { flushed(builder, result) } else { result }
    }
}

fn times(builder: &mut Builder, value: Value, factor: f64) -> Value {
    let factor = builder.float(builder.type_of(value), factor);
    builder.binary(Op::FMul, value, factor)
}

fn within(builder: &mut Builder, exponent: Value, limit: u64) -> Value {
    let exponent = builder.binary_with(Op::SMin, exponent, limit);
    builder.binary_with(Op::SMax, exponent, limit.wrapping_neg())
}

fn scaled_within(builder: &mut Builder, double: Value, exponent: Value, limit: u64) -> Value {
    let exponent = within(builder, exponent, limit);
    let factor = power_of_two(builder, Width::B64, exponent);
    builder.binary(Op::FMul, double, factor)
}

/// Whether a double is above zero, and whether it is below.
fn signs(builder: &mut Builder, double: Value) -> [Value; 2] {
    let zero = builder.constant(Width::B64, 0);
    [builder.binary(Op::FLess, zero, double), builder.binary(Op::FLess, double, zero)]
}

/// The float nearest to a double, and what it lacks of that plus `error`, which is below the double's last bit.
fn narrowed(builder: &mut Builder, width: Width, double: Value, error: Value) -> [Value; 2] {
    // A denormal is flushed after the step, not before it.
    let flags = builder.float_flags;
    builder.float_flags = flags.without(Flags::FLUSH);
    let nearest = builder.convert(Op::FConvert, width, double);
    let restored = builder.convert(Op::FConvert, Width::B64, nearest);
    builder.float_flags = flags;
    let lost = builder.binary(Op::FSub, double, restored);
    [nearest, builder.binary(Op::FAdd, lost, error)]
}

/// Rounding the sum to a single first does harm only near a tie between two halves. Only there, and among
/// denormal halves, is the sum worked out exactly.
fn nearest_half(builder: &mut Builder, sources: Sources, flushes: bool) -> Value {
    const DROPPED: u64 = (1 << 13) - 1;
    /// The host's multiply-add may be this many units off.
    const SLACK: u64 = 4;
    static FUSED_TO_ODD: Routine = Routine {
        name: "fused_to_odd_single",
        parameters: &[Width::B32; 3],
        results: &[Width::B32],
        body: fused_to_odd,
    };
    let sum = builder.ternary(Op::FFma, sources[0], sources[1], sources[2]);
    let is_delicate = with_code(builder, |code| {
        let [sum]: [Term; 1] = code.terms(&[sum]);
        let [lowest, normal] = [-26, -14].map(|it| float::encode(Width::B32, 2f64.powi(it)));
        let is_denormal = ((sum & 0x7fff_ffff) - lowest).below(normal - lowest);
        (is_denormal | ((sum - (DROPPED / 2 - SLACK)) & DROPPED).below(2 * SLACK + 2)).value
    });
    let sum = builder.guarded(is_delicate, sum, |builder| {
        let sources = sources.map(|it| if flushes { flushed(builder, it) } else { it });
        let [odd] = builder.call(&FUSED_TO_ODD, &sources);
        odd
    });
    builder.convert(Op::FConvert, Width::B16, sum)
}

/// An inexact sum becomes the neighbour whose last bit is set, so that a second rounding sees what was lost.
fn fused_to_odd(builder: &mut Builder, parameters: &[Value]) {
    builder.float_flags = Flags::KEEP_NAN;
    let [left, right, addend] =
        [0, 1, 2].map(|index| builder.convert(Op::FConvert, Width::B64, parameters[index]));
    let product = builder.binary(Op::FMul, left, right);
    let [sum, error] = sum_with_error(builder, product, addend);
    let [nearest, lost] = narrowed(builder, Width::B32, sum, error);
    let [is_low, is_high] = signs(builder, lost);
    let odd = with_code(builder, |code| {
        let [nearest, is_low, is_high] = code.terms(&[nearest, is_low, is_high]);
        let inner = nearest.unless(is_high.unless(nearest.is_negative(), is_low), nearest - 1);
        nearest.unless(is_low | is_high, inner | 1).value
    });
    builder.return_values(&[odd]);
}

/// `(left, right, addend, exponent, nearest)`: a double with the sign of
/// `left * right * 2^exponent + addend - nearest`.
static LOST_BY_DOUBLE: Routine = Routine {
    name: "lost_by_double",
    parameters: &[Width::B64, Width::B64, Width::B64, Width::B32, Width::B64],
    results: &[Width::B64],
    body: lost_by_double,
};

/// Everything is scaled so that the product is near 1, where nothing overflows or underflows.
fn lost_by_double(builder: &mut Builder, parameters: &[Value]) {
    /// From this many binary places apart, only the sign of the smaller term counts.
    const FAR: u64 = 200;
    builder.float_flags = Flags::KEEP_NAN;
    let [[left, first], [right, second], [addend, third]] =
        [0, 1, 2].map(|index| split(builder, parameters[index]));
    let exponent = builder.add(first, second);
    let exponent = builder.add(exponent, parameters[3]);
    let (gap, back) = (builder.sub(third, exponent), builder.negate(exponent));
    let (scaled, nearest) =
        (scaled_within(builder, addend, gap, FAR), scale(builder, parameters[4], back));
    let nearest = with_code(builder, |code| {
        let [left, right, addend] = code.terms(&[left, right, addend]);
        let [gap, scaled, nearest] = code.terms(&[gap, scaled, nearest]);
        let [no_left, no_right, no_addend] =
            [left, right, addend].map(|it| it.binary(Op::FEqual, 0));
        let is_addend = no_left | no_right | !(no_addend | gap.signed_below(FAR));
        nearest.unless(is_addend, scaled).value
    });
    let [sum, error] = multiply_add_with_error(builder, left, right, scaled);
    let lost = builder.binary(Op::FSub, sum, nearest);
    let lost = builder.binary(Op::FAdd, lost, error);
    builder.return_values(&[lost]);
}

/// Knuth's two-sum: the rounded sum, and what it lacks.
fn sum_with_error(builder: &mut Builder, left: Value, right: Value) -> [Value; 2] {
    let sum = builder.binary(Op::FAdd, left, right);
    let right_part = builder.binary(Op::FSub, sum, left);
    let left_part = builder.binary(Op::FSub, sum, right_part);
    let left_error = builder.binary(Op::FSub, left, left_part);
    let right_error = builder.binary(Op::FSub, right, right_part);
    [sum, builder.binary(Op::FAdd, left_error, right_error)]
}

/// After Boldo and Muller, "Exact and Approximated Error of the FMA".
fn multiply_add_with_error(
    builder: &mut Builder,
    left: Value,
    right: Value,
    addend: Value,
) -> [Value; 2] {
    let result = builder.ternary(Op::FFma, left, right, addend);
    let product = builder.binary(Op::FMul, left, right);
    let opposite = builder.unary(Op::FNeg, product);
    let product_error = builder.ternary(Op::FFma, left, right, opposite);
    let [small, small_error] = sum_with_error(builder, addend, product_error);
    let [large, large_error] = sum_with_error(builder, product, small);
    let difference = builder.binary(Op::FSub, large, result);
    let error = builder.binary(Op::FAdd, difference, large_error);
    [result, builder.binary(Op::FAdd, error, small_error)]
}
