//! Precise exponentials, logarithms, powers and hyperbolic functions.
//!
//! Each reduces its argument and sums a Taylor series. Where more than 24 bits are needed, a number
//! is split into a 12-bit leading part and a rest, so nothing relies on a fused multiply-add.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LN_10, LOG2_10, LOG2_E, LOG10_2};

use shadelift_ir::Op;

use super::terms::{Bits, FRACTION_BITS, FRACTION_MASK, Float, inverse_factorial, routine, split};

/// Two to this power overflows, and to its negative underflows, whatever it is multiplied with here.
const LARGEST_EXPONENT: f64 = 160.0;
/// Scaling by two to this power makes any denormal number normal.
pub(super) const DENORMAL_SHIFT: u64 = 25;

/// `e^reduced * 2^whole`, where `reduced` is at most `ln(2) / 2` in size.
fn scaled_exponential<'a>(reduced: Float<'a>, whole: Float<'a>) -> Float<'a> {
    let tail = reduced.series(6, |power| inverse_factorial(power + 2));
    let significand = (reduced + reduced * reduced * tail) + 1.0;
    // In two steps, as the power of two alone may be out of range.
    let whole = whole.to_signed();
    let half = whole.binary(Op::SShr, 1);
    significand * half.power_of_two() * (whole - half).power_of_two()
}

/// `base^x * 2^shift`, given the base's logarithms.
fn exponential(x: Float<'_>, log2_base: f64, ln_base: f64, shift: f64) -> Float<'_> {
    let limit = LARGEST_EXPONENT / log2_base;
    let clamped = x.max(-limit).min(limit);
    let whole = (clamped * log2_base).nearest_whole();
    let (step, step_rest) = split(1.0 / log2_base);
    let reduced = (clamped - whole * step - whole * step_rest) * ln_base;
    scaled_exponential(reduced, whole + shift).unless(x.is_nan(), x)
}

routine!(EXP, "exp", [x] -> 1 { [exponential(x, LOG2_E, 1.0, 0.0)] });
routine!(EXP2, "exp2", [x] -> 1 { [exponential(x, 1.0, LN_2, 0.0)] });
routine!(EXP10, "exp10", [x] -> 1 { [exponential(x, LOG2_10, LN_10, 0.0)] });

/// A float whose denormal values are made normal, and the power of two that this multiplied it by.
pub(super) fn normalized(x: Float<'_>) -> (Float<'_>, Bits<'_>) {
    let is_denormal = x.magnitude().is_below(1 << FRACTION_BITS);
    let scaled = x.unless(is_denormal, x * f64::from(1u32 << DENORMAL_SHIFT));
    (scaled, x.bits().constant(0).unless(is_denormal, DENORMAL_SHIFT))
}

routine!(
    /// The base-2 logarithm of a positive finite number, to about 29 bits: a 12-bit part and the rest.
    LOG2_PARTS, "log2_parts", [x] -> 2 {
        let (x, shift) = normalized(x);
        // Splits x into 2^exponent and a significand between sqrt(1/2) and sqrt(2).
        let lowest = u64::from((FRAC_1_SQRT_2 as f32).to_bits());
        let distance = x.bits() - lowest;
        let exponent = (distance.binary(Op::SShr, FRACTION_BITS) - shift).to_float(Op::SignedToF);
        let significand = ((distance & FRACTION_MASK) + lowest).as_float();
        // ln(m) = 2 atanh(s) with s = (m - 1) / (m + 1), and the quotient is carried in two parts.
        let (above, below) = (significand - 1.0, significand + 1.0);
        let ratio = above / below;
        let (ratio_high, below_high) = (ratio.leading(), below.leading());
        let below_low = significand - (below_high - 1.0);
        let ratio_low = (above - ratio_high * below_high - ratio_high * below_low) / below;
        let ratio = ratio_high + ratio_low;
        let square = ratio * ratio;
        let tail = ratio_low + ratio * square * square.series(5, |power| 1.0 / f64::from(2 * power + 3));
        let (scale_high, scale_low) = split(2.0 * LOG2_E);
        let (exact, rest) = (ratio_high * scale_high, ratio_high * scale_low + tail * (2.0 * LOG2_E));
        let high = (exponent + exact + rest).leading();
        [high, (exponent - high + exact) + rest]
    }
);

/// The base-2 logarithm times `scale`.
fn logarithm(x: Float<'_>, scale: f64) -> Float<'_> {
    let [high, low] = x.call(&LOG2_PARTS, &[]);
    let (scale_high, scale_low) = split(scale);
    (high * scale_high + (high * scale_low + low * scale))
        .unless(!x.is_finite(), x)
        .unless(x.is_negative(), f64::NAN)
        .unless(x.is_zero(), f64::NEG_INFINITY)
}

routine!(LOG, "log", [x] -> 1 { [logarithm(x, LN_2)] });
routine!(LOG2, "log2", [x] -> 1 { [logarithm(x, 1.0)] });
routine!(LOG10, "log10", [x] -> 1 { [logarithm(x, LOG10_2)] });

routine!(
    /// As in C: a negative base needs a whole exponent.
    POW, "pow", [base, exponent] -> 1 {
        /// Past this, any base but 1 overflows or underflows.
        const LARGEST_POWER: f64 = 4.0e9;
        let size = base.abs();
        let [high, low] = size.call(&LOG2_PARTS, &[]);
        let power = exponent.max(-LARGEST_POWER).min(LARGEST_POWER);
        let power_high = power.leading();
        let (exact, rest) = (power_high * high, (power - power_high) * high + power * low);
        let whole = (exact + rest).nearest_whole();
        let ordinary = scaled_exponential((exact - whole + rest) * LN_2, whole);
        let is_extreme = !whole.abs().is_less(LARGEST_EXPONENT) | size.is_zero() | size.is_infinite();
        let shrinks = size.is_less(1.0) ^ exponent.is_negative();
        let magnitude = ordinary.unless(is_extreme, base.constant(f64::INFINITY).unless(shrinks, 0.0));
        let is_whole = power.test(Op::FEqual, power.nearest_whole());
        let is_odd = is_whole & !(power * 0.5).test(Op::FEqual, (power * 0.5).nearest_whole());
        let has_no_value = base.is_less(0.0) & base.is_finite() & !is_whole;
        [magnitude
            .negated_if(base.is_negative() & is_odd)
            .unless(has_no_value | base.is_nan() | exponent.is_nan(), f64::NAN)
            .unless((exponent.is_zero() & !exponent.is_nan()) | base.bits().equals(base.constant(1.0).bits()), 1.0)]
    }
);

routine!(
    /// The hyperbolic sine and cosine.
    SINH_COSH, "sinh_cosh", [x] -> 2 {
        let half = exponential(x.abs(), LOG2_E, 1.0, -1.0);
        let inverse = (x.constant(0.25) / half).unless(!half.is_less(1.0e9), 0.0);
        let square = x * x;
        let near_zero = x + x * square * square.series(5, |power| inverse_factorial(2 * power + 3));
        [(half - inverse).unless(x.abs().is_less(1.0), near_zero).with_sign_of(x), half + inverse]
    }
);

pub(super) fn tanh(x: Float<'_>) -> Float<'_> {
    /// From here on the result rounds to 1.
    const SATURATION: f64 = 10.0;
    let [sine, cosine] = x.abs().min(SATURATION).call(&SINH_COSH, &[]);
    (sine / cosine)
        .min(1.0)
        .unless(!x.abs().is_less(SATURATION), 1.0)
        .with_sign_of(x)
        .unless(x.is_nan(), x)
}

/// `ln(1 + x)`, with a correction for what the sum rounded away.
fn log_of_one_plus(x: Float<'_>) -> Float<'_> {
    // Going through the bits keeps a host that reorders sums from cancelling the correction.
    let sum = (x + 1.0).magnitude().as_float();
    let [rough] = sum.call(&LOG, &[]);
    (rough + (x - (sum - 1.0)) / sum).unless(!rough.is_finite(), rough)
}

/// From here on `x^2 + 1` and `x^2 - 1` are `x^2`, and the inverse functions are `ln(2x)`.
const LARGE: f64 = 8192.0;

routine!(ASINH, "asinh", [x] -> 1 {
    let (size, square) = (x.abs(), x * x);
    let is_large = !size.is_less(LARGE);
    let excess = (size + square / ((square + 1.0).sqrt() + 1.0)).unless(is_large, size - 1.0);
    [(log_of_one_plus(excess) + x.constant(0.0).unless(is_large, LN_2)).with_sign_of(x)]
});

routine!(ACOSH, "acosh", [x] -> 1 {
    let (above, is_large) = (x - 1.0, !x.is_less(LARGE));
    let excess = (above + (above * (x + 1.0)).sqrt()).unless(is_large, above);
    [(log_of_one_plus(excess) + x.constant(0.0).unless(is_large, LN_2)).unless(x.is_less(1.0), f64::NAN)]
});

routine!(ATANH, "atanh", [x] -> 1 {
    let size = x.abs();
    let result = log_of_one_plus((size + size) / (x.constant(1.0) - size)) * 0.5;
    [result.unless(size.test(Op::FEqual, 1.0), f64::INFINITY).with_sign_of(x).unless(x.constant(1.0).is_less(size), f64::NAN)]
});
