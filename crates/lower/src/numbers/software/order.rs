//! Comparisons, minimum and maximum, and rounding to whole numbers: what needs no unpacking.

use shadelift_ir::{Op, Type};

use super::Format;
use crate::numbers::term::Term;

pub(super) fn compare<'a>(format: &Format, op: Op, left: Term<'a>, right: Term<'a>) -> Term<'a> {
    let rank = |number: Term<'a>| {
        let magnitude = format.magnitude(number);
        magnitude.unless(format.is_negative(number), -magnitude)
    };
    let on_ranks = match op {
        Op::FLess => Op::SLess,
        Op::FLessEqual => Op::SLessEqual,
        _ => Op::Equal,
    };
    rank(left).binary(on_ranks, rank(right)) & !(format.is_nan(left) | format.is_nan(right))
}

/// `fmin` or `fmax`.
pub(super) fn extreme<'a>(format: &Format, op: Op, left: Term<'a>, right: Term<'a>) -> Term<'a> {
    let rank = |number: Term<'a>| {
        let magnitude = format.magnitude(number);
        magnitude.unless(format.is_negative(number), !magnitude)
    };
    let (lesser, greater) = if op == Op::FMin { (right, left) } else { (left, right) };
    let right_is_better = rank(lesser).signed_below(rank(greater)) & !format.is_nan(right);
    let chosen = left.unless(right_is_better | format.is_nan(left), right);
    chosen.unless(format.is_nan(chosen), format.nan())
}

/// `ffloor`, `fceil`, `ftrunc` or `fround_even`.
pub(super) fn integral<'a>(format: &Format, op: Op, number: Term<'a>) -> Term<'a> {
    let magnitude = format.magnitude(number);
    let field = (magnitude >> format.fraction_bits()).resize(Type::B32);
    let places = field.like(format.bias() + format.fraction_bits()) - field;
    let fraction = (number.like(1) << places) - 1;
    let half = format.one() - (1 << format.fraction_bits());
    // What is added before the fraction is cut off, and whether a magnitude below 1 becomes 1.
    let (increment, reaches_one) = match op {
        Op::FRoundEven => ((fraction >> 1) + ((magnitude >> places) & 1), magnitude.above(half)),
        Op::FTrunc => (number.like(0), number.code.constant(Type::B1, 0)),
        _ => {
            let is_negative = format.is_negative(number);
            let goes_outward = if op == Op::FFloor { is_negative } else { !is_negative };
            (fraction.only_if(goes_outward), goes_outward & magnitude.differs(0))
        }
    };
    let whole = ((magnitude + increment) & !fraction)
        .unless(magnitude.below(format.one()), number.like(format.one()).only_if(reaches_one))
        .unless(places.signed_below(1), magnitude);
    (format.sign(number) | whole).unless(format.is_nan(number), format.nan())
}
