//! Texels to channels and back, on the CPU. It shares nothing with the codecs that shaders are given,
//! so that each checks the other.

use crate::interface::{Layout, Number, Scalar};
use crate::{Type, float};

/// The channel that the sRGB curve leaves alone.
const ALPHA: usize = 3;

/// The four channels of `texel`, which has the layout's bytes. Absent ones are (0, 0, 0, 1).
pub fn decode(layout: Layout, texel: &[u8]) -> [u32; 4] {
    let mut packed = texel.iter().rev().fold(0, |packed, &byte| packed << 8 | u128::from(byte));
    let one = if layout.scalar() == Scalar::Float { 1.0_f32.to_bits() } else { 1 };
    let mut channels = [0, 0, 0, one];
    for (channel, width, number) in fields(layout) {
        channels[channel] = decode_channel(number, width, packed as u32 & largest(width));
        packed >>= width;
    }
    channels
}

/// Fills `texel`, which has the layout's bytes. What is out of the format's range is clamped.
pub fn encode(layout: Layout, channels: [u32; 4], texel: &mut [u8]) {
    let (mut packed, mut position) = (0, 0);
    for (channel, width, number) in fields(layout) {
        let bits = encode_channel(number, width, channels[channel]) & largest(width);
        packed |= u128::from(bits) << position;
        position += width;
    }
    texel.copy_from_slice(&packed.to_le_bytes()[..texel.len()]);
}

/// The channel, width and meaning of each field, from bit 0 up.
fn fields(layout: Layout) -> impl Iterator<Item = (usize, u32, Number)> {
    let order = if layout.is_bgr { [2, 1, 0, 3] } else { [0, 1, 2, 3] };
    let present = order.into_iter().zip(layout.bits).filter(|&(_, width)| width != 0);
    present.map(move |(channel, width)| {
        let is_linear = layout.number == Number::Srgb && channel == ALPHA;
        (channel, width.into(), if is_linear { Number::Unorm } else { layout.number })
    })
}

fn largest(width: u32) -> u32 {
    u32::MAX >> (32 - width)
}

fn decode_channel(number: Number, width: u32, bits: u32) -> u32 {
    let signed = (bits << (32 - width)) as i32 >> (32 - width);
    let unit = f64::from(bits) / f64::from(largest(width));
    let value = match number {
        Number::Uint => return bits,
        Number::Sint => return signed as u32,
        Number::Float if width == 32 => return bits,
        Number::Float if width == 16 => float::decode(Type::B16, bits.into()),
        // The small floats are halves with no sign and a shorter fraction.
        Number::Float => float::decode(Type::B16, (bits << (15 - width)).into()),
        Number::Unorm => unit,
        Number::Snorm => (f64::from(signed) / f64::from(largest(width) >> 1)).max(-1.0),
        Number::Uscaled => bits.into(),
        Number::Sscaled => signed.into(),
        Number::Srgb if unit <= 0.04045 => unit / 12.92,
        Number::Srgb => ((unit + 0.055) / 1.055).powf(2.4),
    };
    float::encode(Type::B32, value) as u32
}

fn encode_channel(number: Number, width: u32, bits: u32) -> u32 {
    let value = f64::from(f32::from_bits(bits));
    let (most, most_signed) = (largest(width), (largest(width) >> 1) as i32);
    let normalized = |unit: f64| (unit.clamp(0.0, 1.0) * f64::from(most)).round_ties_even() as u32;
    match number {
        Number::Uint => bits.min(most),
        Number::Sint => (bits as i32).clamp(-most_signed - 1, most_signed) as u32,
        Number::Float if width == 32 => bits,
        Number::Float if width == 16 => half_toward_zero(value),
        Number::Float => encode_unsigned_float(width, value),
        Number::Unorm => normalized(value),
        Number::Snorm => {
            (value.clamp(-1.0, 1.0) * f64::from(most_signed)).round_ties_even() as i32 as u32
        }
        Number::Uscaled => (value as u32).min(most),
        Number::Sscaled => (value as i32).clamp(-most_signed - 1, most_signed) as u32,
        Number::Srgb if value <= 0.003_130_8 => normalized(value * 12.92),
        Number::Srgb => normalized(1.055 * value.powf(1.0 / 2.4) - 0.055),
    }
}

/// Texels round toward zero in Direct3D and on a Mac, so only infinity gives infinity.
fn half_toward_zero(value: f64) -> u32 {
    let nearest = float::encode(Type::B16, value);
    nearest as u32 - u32::from(float::decode(Type::B16, nearest).abs() > value.abs())
}

/// A float of 11 or 10 bits.
fn encode_unsigned_float(width: u32, value: f64) -> u32 {
    if value <= 0.0 { 0 } else { half_toward_zero(value) >> (15 - width) }
}
