//! Floats of 16, 32 and 64 bits, as bits: the arithmetic behind constant folding and the interpreter.
//!
//! Narrow formats compute in `f64` and round once more. For `+ - * /` and square root that equals
//! rounding once, because 53 bits are more than twice 24 (Figueroa, "When is double rounding innocuous?").

use super::op::Inputs;
use super::{Flags, Type};

/// The stored bits of the significand.
pub const fn fraction_bits(ty: Type) -> u32 {
    match ty {
        Type::B16 => 10,
        Type::B64 => 52,
        _ => 23,
    }
}

/// Positive infinity, which is also the mask of the exponent.
pub const fn infinity(ty: Type) -> u64 {
    (ty.mask() >> 1) >> fraction_bits(ty) << fraction_bits(ty)
}

/// The one NaN that arithmetic gives.
pub const fn nan(ty: Type) -> u64 {
    infinity(ty) | 1 << (fraction_bits(ty) - 1)
}

/// The number that `bits` stand for.
pub fn decode(ty: Type, bits: u64) -> f64 {
    match ty {
        Type::B16 => decode_half(bits),
        Type::B64 => f64::from_bits(bits),
        _ => f64::from(f32::from_bits(bits as u32)),
    }
}

/// The float nearest to `number`, ties to even.
pub fn encode(ty: Type, number: f64) -> u64 {
    match ty {
        _ if number.is_nan() => nan(ty),
        Type::B16 => encode_half(number, f64::round_ties_even),
        Type::B64 => number.to_bits(),
        _ => u64::from((number as f32).to_bits()),
    }
}

fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

fn decode_half(bits: u64) -> f64 {
    let (exponent, fraction) = ((bits >> 10 & 31) as i64, (bits & 0x3ff) as f64);
    let magnitude = match exponent {
        0 => fraction * power_of_two(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (fraction + 1024.0) * power_of_two(exponent - 25),
    };
    if bits & 0x8000 == 0 { magnitude } else { -magnitude }
}

fn encode_half(number: f64, round: fn(f64) -> f64) -> u64 {
    let sign = number.to_bits() >> 63 << 15;
    let exponent = ((number.abs().to_bits() >> 52) as i64 - 1023).max(-14);
    if exponent > 15 {
        return sign | infinity(Type::B16);
    }
    // The significand's leading one carries into the exponent field, as does rounding up.
    let significand = round(number.abs() * power_of_two(10 - exponent)) as u64;
    sign | ((((exponent + 14) as u64) << 10) + significand)
}

impl Inputs {
    fn flushed(&self, ty: Type, bits: u64) -> u64 {
        let is_flushed =
            ty == Type::B32 && self.flags.contains(Flags::FLUSH) && bits & infinity(ty) == 0;
        if is_flushed { bits & ty.sign_bit() } else { bits }
    }

    pub(super) fn float(&self, position: usize) -> f64 {
        decode(self.source, self.flushed(self.source, self.bits[position]))
    }

    pub(super) fn rounded(&self, number: f64) -> u64 {
        self.flushed(self.result, encode(self.result, number))
    }

    pub(super) fn map(&self, function: fn(f64) -> f64) -> u64 {
        self.rounded(function(self.float(0)))
    }

    pub(super) fn fused_multiply_add(&self) -> u64 {
        let (left, right, addend) = (self.float(0), self.float(1), self.float(2));
        if self.source == Type::B64 {
            return self.rounded(left.mul_add(right, addend));
        }
        // The product is exact. Round the sum to odd, so that the second rounding sees what was lost.
        let product = left * right;
        let sum = product + addend;
        let addend_part = sum - product;
        let error = (product - (sum - addend_part)) + (addend - addend_part);
        if !sum.is_finite() || error == 0.0 || sum.to_bits() & 1 == 1 {
            return self.rounded(sum);
        }
        self.rounded(if error > 0.0 { sum.next_up() } else { sum.next_down() })
    }

    /// The operand that compares as `wanted` with the other, where -0 is below +0 and NaN never wins.
    pub(super) fn extreme(&self, wanted: std::cmp::Ordering) -> u64 {
        let (left, right) = (self.float(0), self.float(1));
        let left_wins = right.is_nan() || (!left.is_nan() && left.total_cmp(&right) == wanted);
        self.rounded(if left_wins { left } else { right })
    }

    pub(super) fn saturated(&self) -> u64 {
        self.map(|number| if number > 0.0 { number.min(1.0) } else { 0.0 })
    }

    pub(super) fn fraction(&self) -> u64 {
        let fraction = self.map(|number| number - number.floor());
        if fraction == encode(self.result, 1.0) { fraction - 1 } else { fraction }
    }

    pub(super) fn to_signed(self) -> u64 {
        let largest = (self.result.mask() >> 1) as i64;
        (self.float(0) as i64).clamp(-largest - 1, largest) as u64
    }

    pub(super) fn integer_rounded(&self, integer: i128) -> u64 {
        // Through `f64`, a 64-bit integer would round twice.
        if self.result == Type::B32 {
            u64::from((integer as f32).to_bits())
        } else {
            self.rounded(integer as f64)
        }
    }

    pub(super) fn half_toward_zero(&self) -> u64 {
        const LARGEST_HALF: f64 = 65504.0;
        let number = self.float(0);
        if number.is_finite() {
            encode_half(number.clamp(-LARGEST_HALF, LARGEST_HALF), f64::trunc)
        } else {
            encode(Type::B16, number)
        }
    }
}
