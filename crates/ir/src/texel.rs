//! Between the bits of a texel and its four 32-bit channels, for any [`Layout`].
//!
//! A texel is up to four words, lowest first, and no channel straddles two of them.

use crate::interface::{Layout, Number};
use crate::{Builder, Op, Type, Value, float};

const ALPHA: usize = 3;

/// The channels, as floats or integers as the layout says. Absent ones are (0, 0, 0, 1).
///
/// Words past the texel's size may be [`Value::NONE`].
pub fn decode(builder: &mut Builder, layout: Layout, words: [Value; 4]) -> [Value; 4] {
    let one = if is_integer(layout.number) { builder.u32(1) } else { builder.f32(1.0) };
    let zero = builder.u32(0);
    let mut channels = [zero, zero, zero, one];
    for (channel, first, bits) in fields(layout) {
        let word = words[first as usize / 32];
        let number = number_of(layout, channel);
        let field = if matches!(number, Number::Snorm | Number::Sscaled | Number::Sint) {
            let raised = builder.binary_with(Op::Shl, word, (32 - first % 32 - bits).into());
            builder.binary_with(Op::SShr, raised, (32 - bits).into())
        } else {
            builder.bits(word, first % 32, bits)
        };
        channels[channel] = decode_channel(builder, number, bits, field);
    }
    channels
}

/// The texel's words. Channels are clamped to their range, and NaN becomes 0 unless they are floats.
/// Those round toward zero, as the texels of Direct3D and of a Mac do.
///
/// Words past the texel's size are zero. Channels that the layout lacks may be [`Value::NONE`].
pub fn encode(builder: &mut Builder, layout: Layout, channels: [Value; 4]) -> [Value; 4] {
    let mut words = [builder.u32(0); 4];
    for (channel, first, bits) in fields(layout) {
        let field = encode_channel(builder, number_of(layout, channel), bits, channels[channel]);
        let field = builder.bits(field, 0, bits);
        let placed = builder.binary_with(Op::Shl, field, (first % 32).into());
        let word = &mut words[first as usize / 32];
        *word = builder.or(*word, placed);
    }
    words
}

/// Whether a shader sees integers, and not floats.
pub fn is_integer(number: Number) -> bool {
    matches!(number, Number::Uint | Number::Sint)
}

/// For each stored field: its channel, its first bit and its width.
fn fields(layout: Layout) -> impl Iterator<Item = (usize, u32, u32)> {
    let order = if layout.is_bgr { [2, 1, 0, 3] } else { [0, 1, 2, 3] };
    let widths = layout.bits.into_iter().map(u32::from).take_while(|&bits| bits != 0);
    order.into_iter().zip(widths).scan(0, |end, (channel, bits)| {
        *end += bits;
        Some((channel, *end - bits, bits))
    })
}

fn number_of(layout: Layout, channel: usize) -> Number {
    if layout.number == Number::Srgb && channel == ALPHA { Number::Unorm } else { layout.number }
}

fn with_float(builder: &mut Builder, op: Op, left: Value, right: f32) -> Value {
    let right = builder.f32(right);
    builder.binary(op, left, right)
}

fn largest(bits: u32) -> u64 {
    (1 << bits) - 1
}

/// A float of 10 or 11 bits is a half without its sign and its lowest bits.
fn missing_half_bits(bits: u32) -> u64 {
    15_u32.saturating_sub(bits).into()
}

fn decode_channel(builder: &mut Builder, number: Number, bits: u32, field: Value) -> Value {
    match number {
        Number::Uint | Number::Sint => field,
        Number::Float if bits == 32 => field,
        Number::Float => {
            let half = builder.binary_with(Op::Shl, field, missing_half_bits(bits));
            let half = builder.resize(Type::B16, half);
            builder.convert(Op::FConvert, Type::B32, half)
        }
        Number::Uscaled => builder.convert(Op::UnsignedToF, Type::B32, field),
        Number::Sscaled => builder.convert(Op::SignedToF, Type::B32, field),
        Number::Unorm | Number::Srgb => {
            let count = builder.convert(Op::UnsignedToF, Type::B32, field);
            let value = with_float(builder, Op::FDiv, count, largest(bits) as f32);
            if number == Number::Srgb { from_srgb(builder, value) } else { value }
        }
        Number::Snorm => {
            let field = builder.binary_with(Op::SMax, field, largest(bits - 1).wrapping_neg());
            let count = builder.convert(Op::SignedToF, Type::B32, field);
            with_float(builder, Op::FDiv, count, largest(bits - 1) as f32)
        }
    }
}

fn encode_channel(builder: &mut Builder, number: Number, bits: u32, value: Value) -> Value {
    let (unsigned_limit, signed_limit) = (largest(bits), largest(bits - 1));
    match number {
        Number::Float if bits == 32 => value,
        Number::Float if bits == 16 => {
            let half = builder.convert(Op::FToHalfTowardZero, Type::B16, value);
            builder.resize(Type::B32, half)
        }
        Number::Float => {
            let half = builder.convert(Op::FToHalfTowardZero, Type::B16, value);
            let half = builder.resize_signed(Type::B32, half);
            let (half, is_nan) = (builder.binary_with(Op::SMax, half, 0), builder.is_nan(value));
            let half = builder.replace_if(is_nan, float::nan(Type::B16), half);
            builder.binary_with(Op::UShr, half, missing_half_bits(bits))
        }
        Number::Uint => builder.binary_with(Op::UMin, value, unsigned_limit),
        Number::Sint => clamp_signed(builder, value, !signed_limit, signed_limit),
        Number::Uscaled | Number::Unorm | Number::Srgb => {
            let value = if number == Number::Srgb { to_srgb(builder, value) } else { value };
            let count =
                rounded(builder, value, if number == Number::Uscaled { 1 } else { unsigned_limit });
            clamp_signed(builder, count, 0, unsigned_limit)
        }
        Number::Sscaled => {
            let count = rounded(builder, value, 1);
            clamp_signed(builder, count, !signed_limit, signed_limit)
        }
        // Only here do ties to even differ from ties away from zero, which RDNA2 was measured to take.
        Number::Snorm if bits == 2 => {
            let [low, high] = [-0.5, 0.5].map(|tie| builder.f32(tie));
            let [is_low, is_high] = [(value, low), (high, value)]
                .map(|(left, right)| builder.binary(Op::FLessEqual, left, right));
            let count = builder.resize(Type::B32, is_high);
            builder.replace_if(is_low, u32::MAX.into(), count)
        }
        Number::Snorm => {
            let count = rounded(builder, value, signed_limit);
            clamp_signed(builder, count, signed_limit.wrapping_neg(), signed_limit)
        }
    }
}

/// The signed integer nearest to `value * scale`.
fn rounded(builder: &mut Builder, value: Value, scale: u64) -> Value {
    let scaled = with_float(builder, Op::FMul, value, scale as f32);
    let whole = builder.unary(Op::FRoundEven, scaled);
    builder.convert(Op::FToSigned, Type::B32, whole)
}

fn clamp_signed(builder: &mut Builder, value: Value, lowest: u64, highest: u64) -> Value {
    let value = builder.binary_with(Op::SMax, value, lowest);
    builder.binary_with(Op::SMin, value, highest)
}

/// The sRGB curve of IEC 61966-2-1: a line up to the knee, and then a power.
mod srgb {
    pub const SLOPE: f32 = 12.92;
    pub const ENCODED_KNEE: f32 = 0.04045;
    pub const LINEAR_KNEE: f32 = 0.003_130_8;
    pub const OFFSET: f32 = 0.055;
    pub const EXPONENT: f32 = 2.4;
}

fn power(builder: &mut Builder, base: Value, exponent: f32) -> Value {
    let logarithm = builder.unary(Op::FLog2, base);
    let scaled = with_float(builder, Op::FMul, logarithm, exponent);
    builder.unary(Op::FExp2, scaled)
}

/// Takes the sRGB curve off a channel.
pub fn from_srgb(builder: &mut Builder, value: Value) -> Value {
    let line = with_float(builder, Op::FDiv, value, srgb::SLOPE);
    let base = with_float(builder, Op::FAdd, value, srgb::OFFSET);
    let base = with_float(builder, Op::FDiv, base, 1.0 + srgb::OFFSET);
    let curve = power(builder, base, srgb::EXPONENT);
    let is_dark = with_float(builder, Op::FLessEqual, value, srgb::ENCODED_KNEE);
    builder.select(is_dark, line, curve)
}

fn to_srgb(builder: &mut Builder, value: Value) -> Value {
    let value = builder.unary(Op::FSaturate, value);
    let line = with_float(builder, Op::FMul, value, srgb::SLOPE);
    let curve = power(builder, value, 1.0 / srgb::EXPONENT);
    let curve = with_float(builder, Op::FMul, curve, 1.0 + srgb::OFFSET);
    let curve = with_float(builder, Op::FSub, curve, srgb::OFFSET);
    let is_dark = with_float(builder, Op::FLessEqual, value, srgb::LINEAR_KNEE);
    builder.select(is_dark, line, curve)
}
