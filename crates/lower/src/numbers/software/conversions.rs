//! Conversions between float widths, and between floats and integers of 32 or 64 bits.

use shadelift_ir::Type::{B16, B32, B64};
use shadelift_ir::{Op, Routine, Type};

use super::format::{Format, Unpacked, shift_sticky};
use crate::numbers::term::{Term, apply, define};

/// How many more bits a single's fraction has than a half's.
const DROPPED_BITS: u64 = 13;
/// What turns a half's exponent into a single's.
const EXTRA_BIAS: u64 = 127 - 15;
/// From the sign of a half to that of a single.
const SIGN_DISTANCE: u64 = 16;

// Halves are common in real shaders, so they have conversions that are shorter than the general one.
static HALF_TO_SINGLE: Routine = Routine {
    name: "f16_to_f32",
    parameters: &[B32],
    results: &[B32],
    body: |builder, parameters| define(builder, parameters, |[half]| [half_to_single(half)]),
};

static SINGLE_TO_HALF: Routine = Routine {
    name: "f32_to_f16",
    parameters: &[B32],
    results: &[B32],
    body: |builder, parameters| define(builder, parameters, |[single]| [nearest_half(single)]),
};

static SINGLE_TO_HALF_TOWARD_ZERO: Routine = Routine {
    name: "f32_to_f16_toward_zero",
    parameters: &[B32],
    results: &[B32],
    body: |builder, parameters| define(builder, parameters, |[single]| [truncated_half(single)]),
};

fn half_to_single(number: Term<'_>) -> Term<'_> {
    let (half, single) = (Format::of(B16), Format::of(B32));
    let magnitude = half.magnitude(number);
    // A denormal moves up until its leading one is the lowest bit of the exponent.
    let leading = magnitude.unary(Op::HighestBit).min(half.fraction_bits());
    let zeros = number.like(half.fraction_bits()) - leading;
    let exponent = (number.like(EXTRA_BIAS) - zeros) << single.fraction_bits();
    let widened = ((magnitude << (zeros + DROPPED_BITS)) + exponent)
        .unless(magnitude.equals(0), 0)
        .unless(half.is_infinite(number), single.infinity());
    ((half.sign(number) << SIGN_DISTANCE) | widened).unless(half.is_nan(number), single.nan())
}

/// The magnitude of a single with a half's exponent, and how many of its bits a half has no room for.
fn rebiased(number: Term<'_>) -> [Term<'_>; 2] {
    let single = Format::of(B32);
    let magnitude = single.magnitude(number);
    let field = (magnitude >> single.fraction_bits()).min(EXTRA_BIAS + 1);
    let dropped = (number.like(EXTRA_BIAS + 1 + DROPPED_BITS) - field).min(31);
    [magnitude - ((field - 1) << single.fraction_bits()), dropped]
}

fn with_half_sign<'a>(number: Term<'a>, magnitude: Term<'a>) -> Term<'a> {
    let single = Format::of(B32);
    let signed = (single.sign(number) >> SIGN_DISTANCE) | magnitude;
    signed.unless(single.is_nan(number), Format::of(B16).nan())
}

fn nearest_half(number: Term<'_>) -> Term<'_> {
    let [bits, dropped] = rebiased(number);
    let below_half = (number.like(1) << (dropped - 1)) - 1;
    let rounded = (bits + below_half + ((bits >> dropped) & 1)) >> dropped;
    with_half_sign(number, rounded.min(Format::of(B16).infinity()))
}

fn truncated_half(number: Term<'_>) -> Term<'_> {
    let [bits, dropped] = rebiased(number);
    let infinity = Format::of(B16).infinity();
    let finite = (bits >> dropped).min(infinity - 1);
    with_half_sign(number, finite.unless(Format::of(B32).is_infinite(number), infinity))
}

pub(in crate::numbers) fn half_toward_zero(number: Term<'_>) -> Term<'_> {
    apply(&SINGLE_TO_HALF_TOWARD_ZERO, [number]).resize(B16)
}

/// The same significand with its leading bits in a word of another width.
fn in_word(significand: Term<'_>, word: Type) -> Term<'_> {
    match (significand.ty(), word) {
        (B32, B64) => significand.resize(B64) << 32,
        (B64, B32) => shift_sticky(significand, significand.code.constant(B32, 32)).resize(B32),
        _ => significand,
    }
}

pub(in crate::numbers) fn convert(number: Term<'_>, ty: Type) -> Term<'_> {
    let (source, target) = (Format::of(number.ty()), Format::of(ty));
    let number = number.resize(source.word);
    let converted = match (source.ty, ty) {
        (B16, B32) => apply(&HALF_TO_SINGLE, [number]),
        (B32, B16) => apply(&SINGLE_TO_HALF, [number]),
        _ => {
            let unpacked = source.unpack(number);
            let significand = in_word(unpacked.significand, target.word);
            let magnitude = target
                .round(Unpacked { significand, ..unpacked })
                .unless(source.is_infinite(number), target.infinity());
            let sign = magnitude.like(target.sign_bit()).only_if(source.is_negative(number));
            (sign | magnitude).unless(source.is_nan(number), target.nan())
        }
    };
    converted.resize(ty)
}

pub(in crate::numbers) fn from_integer(integer: Term<'_>, is_signed: bool, ty: Type) -> Term<'_> {
    let target = Format::of(ty);
    let is_negative = integer.is_negative() & u64::from(is_signed);
    let magnitude = integer.unless(is_negative, -integer);
    let unpacked = if magnitude.ty() > target.word {
        let leading = magnitude.unary(Op::HighestBit);
        Unpacked { significand: in_word(magnitude << !leading, B32), exponent: leading - 1 }
    } else {
        let exponent = integer.code.constant(B32, target.top());
        Unpacked { significand: magnitude.resize(target.word), exponent }
    };
    let rounded = target.round(unpacked);
    (rounded | rounded.like(target.sign_bit()).only_if(is_negative)).resize(ty)
}

/// `number` is a single or a double.
pub(in crate::numbers) fn to_integer(number: Term<'_>, is_signed: bool, ty: Type) -> Term<'_> {
    let source = Format::of(number.ty());
    let Unpacked { significand, exponent } = source.unpack(number);
    let at_top = in_word(significand, source.word.max(ty)) << 1;
    let magnitude = (at_top >> !exponent).resize(ty).unless(exponent.is_negative(), 0);
    let fits = exponent.signed_below(u64::from(ty.bits()) - u64::from(is_signed));
    let is_negative = source.is_negative(number);
    let integer = if is_signed {
        let limit = magnitude.like(ty.sign_bit() - 1).unless(is_negative, ty.sign_bit());
        limit.unless(fits, magnitude.unless(is_negative, -magnitude))
    } else {
        magnitude.like(ty.mask()).unless(fits, magnitude).unless(is_negative, 0)
    };
    integer.unless(source.is_nan(number), 0)
}
