//! Float functions that have one right answer, which comes from the bits.

use shadelift_ir::{Builder, Op, Value};

use super::exponential::normalized;
use super::terms::{Bits, EXPONENT_BIAS, FRACTION_BITS, FRACTION_MASK, Float, evaluate, routine};

/// Rounds halves away from zero.
pub(super) fn round(x: Float<'_>) -> Float<'_> {
    let whole = x.unary(Op::FTrunc);
    whole.unless(
        x.constant(0.5).test(Op::FLessEqual, (x - whole).abs()),
        whole + x.constant(1.0).with_sign_of(x),
    )
}

/// `x * 2^power`, in three steps whose factors are all in range.
pub(in crate::lift) fn scale<'a>(x: Float<'a>, power: Bits<'a>) -> Float<'a> {
    /// Enough to take the smallest float past the largest.
    const FURTHEST: u64 = 300;
    let power = power.within(FURTHEST);
    let third = power.binary(Op::SDiv, 3);
    x * third.power_of_two() * third.power_of_two() * (power - third - third).power_of_two()
}

/// A significand from 1/2 up to 1 and a power of two, as C's `frexp` gives.
pub(in crate::lift) fn take_apart(x: Float<'_>) -> (Float<'_>, Bits<'_>) {
    const HALF_EXPONENT: u64 = EXPONENT_BIAS - 1;
    let (normal, shift) = normalized(x);
    let significand = ((normal.bits() & FRACTION_MASK) | (HALF_EXPONENT << FRACTION_BITS))
        .as_float()
        .with_sign_of(x);
    let power = (normal.magnitude() >> FRACTION_BITS) - HALF_EXPONENT - shift;
    let is_special = normal.is_zero() | !x.is_finite();
    (significand.unless(is_special, x), power.unless(is_special, 0))
}

/// The neighbour of `x` in the direction of `target`, in any width.
pub(super) fn next_after<'a>(x: Float<'a>, target: Float<'a>) -> Float<'a> {
    let grows =
        x.magnitude().is_below(target.magnitude()) & !(x.is_negative() ^ target.is_negative());
    let neighbour = (x.bits() - 1).unless(grows, x.bits() + 1).as_float();
    let is_zero = x.magnitude().equals(0);
    let has_arrived = x.bits().equals(target.bits()) | (is_zero & target.magnitude().equals(0));
    neighbour
        .unless(is_zero, x.bits().constant(1).as_float().with_sign_of(target))
        .unless(has_arrived, target)
        .unless(x.is_nan() | target.is_nan(), f64::NAN)
}

/// A magnitude as a whole significand and its biased exponent.
fn whole_significand(x: Float<'_>) -> (Bits<'_>, Bits<'_>) {
    let exponent = (x.magnitude() >> FRACTION_BITS).binary(Op::UMax, 1);
    (x.magnitude() - ((exponent - 1) << FRACTION_BITS), exponent)
}

routine!(
    /// The remainder of long division, with the dividend's sign.
    FMOD, "fmod", [x, y] -> 1 {
        /// A remainder has 24 bits, so this many more fit in a word.
        const BITS_PER_STEP: u64 = 8;
        let ((dividend, high), (divisor, low)) = (whole_significand(x), whole_significand(y));
        let steps = high.binary(Op::UMax, low) - low;
        let rest = dividend.with(|builder| {
            let first = builder.binary(Op::URem, dividend.1, divisor.1);
            let (rest, steps) = (builder.variable(first), builder.variable(steps.1));
            let label = builder.begin_loop();
            let (current, remaining) = (builder.get(rest), builder.get(steps));
            let is_done = builder.is_zero(remaining);
            builder.break_if(label, is_done);
            let step = builder.binary_with(Op::UMin, remaining, BITS_PER_STEP);
            let shifted = builder.binary(Op::Shl, current, step);
            let next = (builder.binary(Op::URem, shifted, divisor.1), builder.sub(remaining, step));
            builder.set(rest, next.0);
            builder.set(steps, next.1);
            builder.end_loop();
            builder.get(rest)
        });
        let remainder = scale(rest.to_float(Op::UnsignedToF), low - (EXPONENT_BIAS + FRACTION_BITS));
        let has_no_value = !x.is_finite() | y.is_nan() | y.magnitude().equals(0);
        [remainder.with_sign_of(x).unless(x.magnitude().is_below(y.magnitude()), x).unless(has_no_value, f64::NAN)]
    }
);

/// C's `fmod` of two 32-bit floats.
pub(in crate::lift) fn remainder(builder: &mut Builder, operands: [Value; 2]) -> Value {
    let [remainder] = evaluate(builder, operands, |[x, y]| x.call(&FMOD, &[y]));
    remainder
}
