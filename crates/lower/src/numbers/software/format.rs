//! The three float formats, and the way into and out of them.

use shadelift_ir::Type::{B16, B32, B64};
use shadelift_ir::{Op, Routine, Type, float};

use super::arithmetic;
use crate::numbers::term::{Term, apply, call, define};

/// A float format, with its routines.
pub(in crate::numbers) struct Format {
    pub ty: Type,
    /// The width that it is computed in.
    pub word: Type,
    unpack: Routine,
    round: Routine,
    pub add: Routine,
    pub multiply: Routine,
    pub multiply_add: Routine,
    pub divide: Routine,
    pub square_root: Routine,
}

macro_rules! formats {
    (@routine $format:ident $name:literal $function:ident $parameters:tt -> $results:tt) => {
        Routine {
            name: concat!($name, "_", stringify!($function)),
            parameters: &$parameters,
            results: &$results,
            body: |builder, parameters| define(builder, parameters, |terms| $function(&$format, terms)),
        }
    };
    ($($format:ident $name:literal $ty:ident $word:ident,)*) => {$(
        static $format: Format = {
            use arithmetic::{add, divide, multiply, multiply_add, square_root};
            Format {
                ty: $ty,
                word: $word,
                unpack: formats!(@routine $format $name unpack [$word] -> [$word, B32]),
                round: formats!(@routine $format $name round [$word, B32] -> [$word]),
                add: formats!(@routine $format $name add [$word, $word] -> [$word]),
                multiply: formats!(@routine $format $name multiply [$word, $word] -> [$word]),
                multiply_add: formats!(@routine $format $name multiply_add [$word, $word, $word] -> [$word]),
                divide: formats!(@routine $format $name divide [$word, $word] -> [$word]),
                square_root: formats!(@routine $format $name square_root [$word] -> [$word]),
            }
        };
    )*};
}

formats! {
    HALF "f16" B16 B32,
    SINGLE "f32" B32 B32,
    DOUBLE "f64" B64 B64,
}

/// The exponent that zero is given: below that of any product of two numbers.
const EXPONENT_OF_ZERO: i64 = -(1 << 14);

/// The magnitude `significand * 2^(exponent - top)`, where `top` is [`Format::top`].
#[derive(Clone, Copy)]
pub(super) struct Unpacked<'a> {
    pub significand: Term<'a>,
    /// Signed, in 32 bits.
    pub exponent: Term<'a>,
}

impl Format {
    pub fn of(ty: Type) -> &'static Self {
        match ty {
            B16 => &HALF,
            B64 => &DOUBLE,
            _ => &SINGLE,
        }
    }

    pub fn word_bits(&self) -> u64 {
        self.word.bits().into()
    }

    /// Where an unpacked significand has its leading one, which leaves room for a carry.
    pub fn top(&self) -> u64 {
        self.word_bits() - 2
    }

    pub fn fraction_bits(&self) -> u64 {
        float::fraction_bits(self.ty).into()
    }

    pub fn bias(&self) -> u64 {
        self.one() >> self.fraction_bits()
    }

    pub fn sign_bit(&self) -> u64 {
        self.ty.sign_bit()
    }

    pub fn one(&self) -> u64 {
        float::encode(self.ty, 1.0)
    }

    pub fn infinity(&self) -> u64 {
        float::infinity(self.ty)
    }

    pub fn nan(&self) -> u64 {
        float::nan(self.ty)
    }

    pub fn sign<'a>(&self, number: Term<'a>) -> Term<'a> {
        number & self.sign_bit()
    }

    pub fn magnitude<'a>(&self, number: Term<'a>) -> Term<'a> {
        number & (self.sign_bit() - 1)
    }

    pub fn is_negative<'a>(&self, number: Term<'a>) -> Term<'a> {
        self.sign(number).differs(0)
    }

    pub fn is_zero<'a>(&self, number: Term<'a>) -> Term<'a> {
        self.magnitude(number).equals(0)
    }

    pub fn is_infinite<'a>(&self, number: Term<'a>) -> Term<'a> {
        self.magnitude(number).equals(self.infinity())
    }

    pub fn is_nan<'a>(&self, number: Term<'a>) -> Term<'a> {
        self.magnitude(number).above(self.infinity())
    }

    /// Normalises the magnitude of `number`. Infinity comes out as the first power of two past the range.
    pub(super) fn unpack<'a>(&'static self, number: Term<'a>) -> Unpacked<'a> {
        let [significand, exponent] = call(&self.unpack, [number]);
        Unpacked { significand, exponent }
    }

    /// The nearest positive float, ties to even. The significand need not be normalised.
    pub(super) fn round<'a>(&'static self, number: Unpacked<'a>) -> Term<'a> {
        apply(&self.round, [number.significand, number.exponent])
    }
}

/// Shifts right by any amount, and sets the lowest bit if a one fell off.
pub(super) fn shift_sticky<'a>(bits: Term<'a>, amount: Term<'a>) -> Term<'a> {
    let amount = amount.min(u64::from(bits.ty().bits()) - 1);
    let kept = bits >> amount;
    kept | (kept << amount).differs(bits).resize(bits.ty())
}

fn unpack<'a>(format: &Format, [number]: [Term<'a>; 1]) -> [Term<'a>; 2] {
    let magnitude = format.magnitude(number);
    let field = (magnitude >> format.fraction_bits()).resize(B32).binary(Op::UMax, 1);
    // This leaves the leading one of a normal number, and nothing changes for a denormal.
    let significand = magnitude - ((field - 1).resize(format.word) << format.fraction_bits());
    let leading = significand.unary(Op::HighestBit);
    let exponent = field + leading - (format.bias() + format.fraction_bits());
    [
        significand << (leading.like(format.top()) - leading),
        exponent.unless(magnitude.equals(0), EXPONENT_OF_ZERO as u64),
    ]
}

fn round<'a>(format: &Format, [significand, exponent]: [Term<'a>; 2]) -> [Term<'a>; 1] {
    /// A rounding bit and a sticky one.
    const EXTRA_BITS: u64 = 2;
    let leading = significand.unary(Op::HighestBit);
    let normalised = significand << (leading.like(format.word_bits() - 1) - leading);
    let biased = exponent + leading + format.bias().wrapping_sub(format.top());
    let field = biased.binary(Op::SMax, 1);
    let surplus = format.word_bits() - 1 - format.fraction_bits() - EXTRA_BITS;
    let kept = shift_sticky(normalised, field - biased + surplus);
    let rounded = (kept + ((kept >> EXTRA_BITS) & 1) + 1) >> EXTRA_BITS;
    // The leading one carries into the exponent, as does rounding up.
    let packed = ((field - 1).resize(format.word) << format.fraction_bits()) + rounded;
    let overflows = field.above(2 * format.bias());
    [packed.unless(overflows, format.infinity()).only_if(significand.differs(0))]
}
