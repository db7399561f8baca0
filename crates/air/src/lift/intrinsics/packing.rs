//! `pack_float_to_unorm4x8`, `unpack_snorm2x16_to_half` and their kin.

use shadelift_ir::{Op, Result, Type, Value};

use super::Call;
use crate::lift::numbers::Sign;
use crate::lift::values::{Run, mismatch};
use crate::lift::{Lifter, math};

/// Channels from the lowest bit up, by a word in the function's name.
const LAYOUTS: [(&str, &[u32]); 6] = [
    ("4x8", &[8, 8, 8, 8]),
    ("2x16", &[16, 16]),
    ("4x16", &[16, 16, 16, 16]),
    ("10a2", &[10, 10, 10, 2]),
    ("565", &[5, 6, 5]),
    ("1x16", &[16]),
];

/// The sRGB transfer function: linear below a threshold, and a power above.
mod srgb {
    pub const LINEAR_THRESHOLD: f64 = 0.003_130_8;
    pub const SLOPE: f64 = 12.92;
    pub const OFFSET: f64 = 0.055;
    pub const GAMMA: f64 = 2.4;
    /// Alpha stays linear.
    pub const CHANNELS: usize = 3;
}

#[derive(Clone, Copy)]
struct Channel {
    offset: u32,
    bits: u32,
    sign: Sign,
    is_srgb: bool,
}

impl Channel {
    /// The integer that stands for 1.
    fn scale(self) -> f64 {
        f64::from((1u32 << (self.bits - self.sign.pick(0, 1))) - 1)
    }
}

impl Lifter<'_> {
    pub(super) fn packing_intrinsic(&mut self, call: &Call<'_>) -> Result<Option<Run>> {
        let mentions = |word: &str| call.operation.contains(word) || call.suffix.contains(word);
        let layout = LAYOUTS.iter().find(|row| mentions(row.0) && mentions("norm"));
        let (Some((_, widths)), true) = (layout, mentions("pack")) else { return Ok(None) };
        let channel = |position: usize| Channel {
            offset: widths[..position].iter().sum(),
            bits: widths[position],
            sign: if mentions("snorm") { Sign::Signed } else { Sign::Unsigned },
            is_srgb: mentions("srgb") && position < srgb::CHANNELS,
        };
        let (source, kind) = (self.lanes(call.argument(0)?)?, self.lane_kind(call.ty)?);
        let total: u32 = widths.iter().sum();
        if call.operation.starts_with("unpack") {
            if source.kind.bits() != total || source.kind.is_pointer() {
                return mismatch();
            }
            let run = self.collect(widths.len(), |lifter, lane| {
                let number = lifter.unpack_channel(lifter.lane(source, 0).value, channel(lane));
                lifter.round_to(kind, number)
            });
            return run.map(Some);
        }
        if source.len() != widths.len() || kind.bits() != total {
            return mismatch();
        }
        let mut packed = self.builder.constant(kind.width(), 0);
        for lane in 0..widths.len() {
            let number = self.float32(source, lane)?;
            let field = self.pack_channel(number, channel(lane));
            let field = self.move_bits(field, channel(lane).offset.into(), kind.width());
            packed = self.builder.or(packed, field);
        }
        Ok(Some(self.single(packed)))
    }

    fn pack_channel(&mut self, number: Value, channel: Channel) -> Value {
        let [whole] = math::evaluate(self.builder, [number], |[x]| {
            let mut x = x.max(channel.sign.pick(0.0, -1.0)).min(1.0).unless(x.is_nan(), 0.0);
            if channel.is_srgb {
                let curve = (x.unary(Op::FLog2) * (1.0 / srgb::GAMMA)).unary(Op::FExp2)
                    * (1.0 + srgb::OFFSET)
                    - srgb::OFFSET;
                x = curve.unless(x.is_less(srgb::LINEAR_THRESHOLD), x * srgb::SLOPE);
            }
            [(x * channel.scale()).nearest_whole().to_signed().as_float()]
        });
        self.builder.bits(whole, 0, channel.bits)
    }

    fn unpack_channel(&mut self, packed: Value, channel: Channel) -> Value {
        let field = self.builder.bits(packed, channel.offset, channel.bits);
        let field = self.builder.resize(Type::B32, field);
        let field = self.extend(field, channel.bits, channel.sign, Type::B32);
        let [number] = math::evaluate(self.builder, [field], |[field]| {
            let x = (field.bits().to_float(Op::SignedToF) / channel.scale()).max(-1.0);
            if !channel.is_srgb {
                return [x];
            }
            let curve = (((x + srgb::OFFSET) / (1.0 + srgb::OFFSET)).unary(Op::FLog2)
                * srgb::GAMMA)
                .unary(Op::FExp2);
            [curve.unless(x.is_less(srgb::LINEAR_THRESHOLD * srgb::SLOPE), x / srgb::SLOPE)]
        });
        number
    }
}
