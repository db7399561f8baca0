//! The bodies of the routines for the operations that round.

use shadelift_ir::Op;

use super::format::{Format, Unpacked, shift_sticky};
use crate::numbers::pair::Pair;
use crate::numbers::term::{Term, repeat};

pub(super) fn add<'a>(format: &'static Format, [left, right]: [Term<'a>; 2]) -> [Term<'a>; 1] {
    let swaps = format.magnitude(left).below(format.magnitude(right));
    let (larger, smaller) = (left.unless(swaps, right), right.unless(swaps, left));
    let (big, small) = (format.unpack(larger), format.unpack(smaller));
    let aligned = shift_sticky(small.significand, big.exponent - small.exponent);
    let subtracts = format.is_negative(left ^ right);
    let significand = big.significand + aligned.unless(subtracts, -aligned);
    let sign = format.sign(larger.unless(significand.equals(0), left & right));
    let sum = sign | format.round(Unpacked { significand, ..big });
    let is_invalid = format.is_nan(larger) | (format.is_infinite(smaller) & subtracts);
    [sum.unless(format.is_infinite(larger), larger).unless(is_invalid, format.nan())]
}

/// An exact product, whose upper half is an unpacked significand.
struct Product<'a> {
    sign: Term<'a>,
    significand: Pair<'a>,
    exponent: Term<'a>,
    is_infinite: Term<'a>,
    is_invalid: Term<'a>,
}

fn product<'a>(format: &'static Format, left: Term<'a>, right: Term<'a>) -> Product<'a> {
    let (first, second) = (format.unpack(left), format.unpack(right));
    let is_infinite = format.is_infinite(left) | format.is_infinite(right);
    let is_zero = format.is_zero(left) | format.is_zero(right);
    Product {
        sign: format.sign(left ^ right),
        significand: Pair::product(first.significand << 1, second.significand),
        exponent: first.exponent + second.exponent + 1,
        is_infinite,
        is_invalid: format.is_nan(left) | format.is_nan(right) | (is_infinite & is_zero),
    }
}

/// `bits`, with the lowest one set unless `rest` is zero.
fn with_sticky<'a>(bits: Term<'a>, rest: Term<'a>) -> Term<'a> {
    bits | rest.differs(0).resize(bits.ty())
}

pub(super) fn multiply<'a>(format: &'static Format, [left, right]: [Term<'a>; 2]) -> [Term<'a>; 1] {
    let Product { sign, significand, exponent, is_infinite, is_invalid } =
        product(format, left, right);
    let significand = with_sticky(significand.high, significand.low);
    let magnitude = format.round(Unpacked { significand, exponent });
    [(sign | magnitude.unless(is_infinite, format.infinity())).unless(is_invalid, format.nan())]
}

pub(super) fn multiply_add<'a>(
    format: &'static Format,
    [left, right, addend]: [Term<'a>; 3],
) -> [Term<'a>; 1] {
    let (product, added) = (product(format, left, right), format.unpack(addend));
    let last_bit = 2 * format.word_bits() - 1;
    let exponent = product.exponent.binary(Op::SMax, added.exponent);
    let align = |bits: Pair<'a>, own_exponent: Term<'a>| {
        let amount = (exponent - own_exponent).min(last_bit);
        let kept = bits.shifted_right(Op::UShr, amount);
        let is_inexact = !kept.shifted_left(amount).equals(bits);
        Pair { low: kept.low | is_inexact.resize(format.word), ..kept }
    };
    let first = align(product.significand, product.exponent);
    let second = align(Pair { low: addend.like(0), high: added.significand }, added.exponent);

    let subtracts = format.is_negative(product.sign ^ addend);
    let swaps = first.compare(second, Op::ULess, Op::ULess);
    let difference = first.unless(swaps, second).minus(second.unless(swaps, first));
    let sum = first.plus(second).unless(subtracts, difference);
    let is_zero = (sum.low | sum.high).equals(0);
    let sign = product.sign.unless(swaps, addend).unless(is_zero, product.sign & addend);

    let zeros = exponent.like(last_bit) - sum.highest_bit();
    let normalised = sum.shifted_left(zeros);
    let significand = with_sticky(normalised.high, normalised.low);
    let magnitude = format.round(Unpacked { significand, exponent: exponent - zeros });
    let cancels = product.is_infinite & format.is_infinite(addend) & subtracts;
    [(format.sign(sign) | magnitude)
        .unless(format.is_infinite(addend), addend)
        .unless(product.is_infinite, product.sign | format.infinity())
        .unless(product.is_invalid | format.is_nan(addend) | cancels, format.nan())]
}

/// One more digit of `digits`: 1 if `trial` fits in `remainder`. Gives the new digits and remainder.
fn next_digit<'a>(digits: Term<'a>, remainder: Term<'a>, trial: Term<'a>) -> [Term<'a>; 2] {
    let fits = remainder.at_least(trial);
    [(digits << 1) | fits.resize(digits.ty()), remainder - trial.only_if(fits)]
}

/// The digits after the first that division and square root find: the fraction, one that may be a
/// leading zero, a rounding bit and a sticky one.
fn further_digits(format: &Format) -> u64 {
    format.fraction_bits() + 3
}

pub(super) fn divide<'a>(format: &'static Format, [left, right]: [Term<'a>; 2]) -> [Term<'a>; 1] {
    let (dividend, divisor) = (format.unpack(left), format.unpack(right));
    let rounds = dividend.exponent.like(further_digits(format) + 1);
    let [quotient, remainder] =
        repeat(rounds, [left.like(0), dividend.significand], |[quotient, remainder]| {
            let [quotient, remainder] = next_digit(quotient, remainder, divisor.significand);
            [quotient, remainder << 1]
        });
    let exponent = dividend.exponent - divisor.exponent + (format.top() - further_digits(format));
    let is_infinite = format.is_infinite(left) | format.is_zero(right);
    let is_zero = format.is_zero(left) | format.is_infinite(right);
    let magnitude = format
        .round(Unpacked { significand: with_sticky(quotient, remainder), exponent })
        .unless(is_zero, 0)
        .unless(is_infinite, format.infinity());
    let is_invalid = format.is_nan(left) | format.is_nan(right) | (is_infinite & is_zero);
    [(format.sign(left ^ right) | magnitude).unless(is_invalid, format.nan())]
}

pub(super) fn square_root<'a>(format: &'static Format, [number]: [Term<'a>; 1]) -> [Term<'a>; 1] {
    let Unpacked { significand, exponent } = format.unpack(number);
    let rounds = exponent.like(further_digits(format) + 1);
    let start = [number.like(0), number.like(0), significand << (exponent & 1)];
    let [root, remainder, _] = repeat(rounds, start, |[root, remainder, radicand]| {
        let remainder = (remainder << 2) | (radicand >> format.top());
        let [root, remainder] = next_digit(root, remainder, (root << 2) | 1);
        [root, remainder, radicand << 2]
    });
    let exponent = exponent.binary(Op::SShr, 1) + (format.top() - further_digits(format));
    [format
        .round(Unpacked { significand: with_sticky(root, remainder), exponent })
        .unless(number.above(format.infinity()), format.nan())
        .unless(format.is_zero(number) | number.equals(format.infinity()), number)]
}
