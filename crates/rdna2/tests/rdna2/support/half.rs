//! Half floats, from their definition and not from the IR's code.

pub const INFINITY: u16 = 0x7c00;
const SIGN: u16 = 0x8000;

/// The size of the number, taking infinity as the next power of two.
fn magnitude(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), f64::from(bits & 0x3ff) / 1024.0);
    if exponent == 0 {
        fraction * 2f64.powi(-14)
    } else {
        (1.0 + fraction) * 2f64.powi(exponent - 15)
    }
}

pub fn to_number(bits: u16) -> f64 {
    let size = match bits & !SIGN {
        ..INFINITY => magnitude(bits),
        INFINITY => f64::INFINITY,
        _ => f64::NAN,
    };
    if bits & SIGN == 0 { size } else { -size }
}

pub fn toward_zero(number: f64) -> u16 {
    let sign = if number.is_sign_negative() { SIGN } else { 0 };
    if !number.is_finite() {
        return sign | INFINITY | u16::from(number.is_nan()) << 9;
    }
    let fits = |bits: u16| bits < INFINITY && magnitude(bits) <= number.abs();
    sign | (0..15)
        .rev()
        .fold(0, |bits, place| if fits(bits | 1 << place) { bits | 1 << place } else { bits })
}

pub fn nearest(number: f64) -> u16 {
    let below = toward_zero(number);
    let middle = magnitude(below).midpoint(magnitude(below + 1));
    below
        + u16::from(
            number.is_finite()
                && (number.abs() > middle || number.abs() == middle && below % 2 == 1),
        )
}
