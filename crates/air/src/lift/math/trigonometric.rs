//! Precise trigonometric functions and their inverses, for arguments of any size.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};

use shadelift_ir::Op;

use super::terms::{
    Bits, EXPONENT_BIAS, FRACTION_BITS, FRACTION_MASK, Float, alternating, inverse_factorial,
    routine,
};

/// The bits of 2/pi. The first word is its whole part.
const TWO_OVER_PI: [u64; 8] =
    [0, 0xa2f9_836e, 0x4e44_1529, 0xfc27_57d1, 0xf534_ddc0, 0xdb62_9599, 0x3c43_9041, 0xfe51_63ab];
const WORD_SCALE: f64 = (1u64 << 32) as f64;

/// The nearest whole number of right angles, modulo 4, and what is left over, for `x` from 1/2 up.
///
/// This is Payne and Hanek's reduction: of `x * 2/pi` only two bits before the point matter, so the
/// significand is multiplied, as an integer, by the 96 bits of 2/pi that its exponent selects.
fn right_angles(x: Float<'_>) -> (Bits<'_>, Float<'_>) {
    // The significand's unit is 2^(exponent - 150), and the window starts at the bit worth 2 units.
    const FIRST_EXPONENT: u64 = EXPONENT_BIAS + FRACTION_BITS + 2 - 32;
    let significand = (x.bits() & FRACTION_MASK) | (1 << FRACTION_BITS);
    let start = (x.magnitude() >> FRACTION_BITS) - FIRST_EXPONENT;
    let (first_word, shift) = (start >> 5, start & 31);
    let words: [_; 4] = std::array::from_fn(|position| {
        let choices = (1..).zip(&TWO_OVER_PI[position + 1..position + 5]);
        choices.fold(start.constant(TWO_OVER_PI[position]), |word, (index, &bits)| {
            word.unless(first_word.equals(index), bits)
        })
    });
    let [top, middle, bottom] =
        std::array::from_fn(|at| (words[at] << shift) | ((words[at + 1] >> 1) >> (shift ^ 31)));
    let carried = significand.binary(Op::UMulHigh, bottom);
    let low = significand * middle + carried;
    let carry = start.constant(0).unless(low.is_below(carried), 1);
    let high = significand * top + significand.binary(Op::UMulHigh, middle) + carry;
    // Without its two whole bits the product is a signed fraction, which rounds to the nearest angle.
    let (fraction_high, fraction_low) = ((high << 2) | (low >> 30), low << 2);
    let sign = fraction_high.binary(Op::SShr, 31);
    let [coarse, fine] =
        [fraction_high, fraction_low].map(|word| (word ^ sign).to_float(Op::UnsignedToF));
    let left_over = (coarse + fine * (1.0 / WORD_SCALE)) * (FRAC_PI_2 / WORD_SCALE);
    ((high >> 30) - sign, left_over.negated_if(!sign.equals(0)))
}

/// The sine and cosine of `quadrant` right angles plus `angle`, which is at most half of one.
fn sine_and_cosine<'a>(quadrant: Bits<'a>, angle: Float<'a>) -> [Float<'a>; 2] {
    let square = angle * angle;
    let sine = angle
        - angle
            * square
            * square.series(4, |power| alternating(power) * inverse_factorial(2 * power + 3));
    let cosine = square.series(6, |power| alternating(power) * inverse_factorial(2 * power));
    let is_odd = !(quadrant & 1).equals(0);
    [
        sine.unless(is_odd, cosine).negated_if(!(quadrant & 2).equals(0)),
        cosine.unless(is_odd, sine).negated_if(!((quadrant + 1) & 2).equals(0)),
    ]
}

/// Gives the results for `|x|` the sign of `x`, and NaN where `x` is not finite.
fn signed<'a>(x: Float<'a>, [sine, cosine]: [Float<'a>; 2]) -> [Float<'a>; 2] {
    [sine.negated_if(x.is_negative()), cosine].map(|result| result.unless(!x.is_finite(), f64::NAN))
}

routine!(SIN_COS, "sin_cos", [x] -> 2 {
    let (quadrant, angle) = right_angles(x);
    let is_small = x.abs().is_less(FRAC_PI_4);
    signed(x, sine_and_cosine(quadrant.unless(is_small, 0), angle.unless(is_small, x.abs())))
});

routine!(
    /// The sine and cosine of `pi * x`.
    SIN_COS_PI, "sin_cos_pi", [x] -> 2 {
        let turn = x.abs() - (x.abs() * 0.5).unary(Op::FFloor) * 2.0;
        let quadrant = (turn * 2.0).nearest_whole();
        signed(x, sine_and_cosine(quadrant.to_signed(), (turn - quadrant * 0.5) * PI))
    }
);

routine!(ATAN2, "atan2", [y, x] -> 1 {
    /// Hosts divide badly by numbers near the largest.
    const HUGE: f64 = 1.0e30;
    let is_steep = x.magnitude().is_below(y.magnitude());
    let (near, far) = (y.abs().unless(is_steep, x.abs()), x.abs().unless(is_steep, y.abs()));
    let scale = x.constant(0.25).unless(far.is_less(HUGE), 1.0);
    let (near, far) = (near * scale, far * scale);
    // Above tan(pi/8), the angle is measured from the diagonal.
    let is_diagonal = (far * (SQRT_2 - 1.0)).is_less(near) | near.is_infinite();
    let ratio = near.unless(is_diagonal, near - far) / far.unless(is_diagonal, near + far);
    let ratio = ratio.unless(far.is_infinite() | far.is_zero(), 0.0);
    let square = ratio * ratio;
    let angle = ratio - ratio * square * square.series(8, |power| alternating(power) / f64::from(2 * power + 3));
    let angle = angle.unless(is_diagonal, angle + FRAC_PI_4);
    let angle = angle.unless(is_steep, x.constant(FRAC_PI_2) - angle);
    let angle = angle.unless(x.is_negative(), x.constant(PI) - angle);
    [angle.with_sign_of(y).unless(x.is_nan() | y.is_nan(), f64::NAN)]
});

/// The other side of a right triangle whose hypotenuse is 1.
pub(super) fn other_side(x: Float<'_>) -> Float<'_> {
    let one = x.constant(1.0);
    ((one - x) * (one + x)).sqrt().unless(one.is_less(x.abs()), f64::NAN)
}
