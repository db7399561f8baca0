//! `pack.unorm4x8`, `unpack.snorm.rgb10a2` and their kin, which are the IR's texel codecs.

use shadelift_ir::interface::{Layout, Number};
use shadelift_ir::{Result, Type, Value, texel};

use super::Call;
use crate::lift::Lifter;
use crate::lift::values::{Kind, Run, mismatch};

/// The widths of the channels from the lowest bit up, by a word of the name.
const WIDTHS: [(&str, [u8; 4]); 9] = [
    ("1x8", [8, 0, 0, 0]),
    ("2x8", [8, 8, 0, 0]),
    ("4x8", [8, 8, 8, 8]),
    ("1x16", [16, 0, 0, 0]),
    ("2x16", [16, 16, 0, 0]),
    ("4x16", [16, 16, 16, 16]),
    ("rgb10a2", [10, 10, 10, 2]),
    ("rgb565", [5, 6, 5, 0]),
    ("rg11b10f", [11, 11, 10, 0]),
];

/// The first word that the name has decides.
const NUMBERS: [(&str, Number); 4] = [
    ("rg11b10f", Number::Float),
    ("srgb", Number::Srgb),
    ("snorm", Number::Snorm),
    ("unorm", Number::Unorm),
];

fn layout(name: &str) -> Option<Layout> {
    let bits = WIDTHS.iter().find(|row| name.contains(row.0))?.1;
    Some(Layout { bits, number: NUMBERS.iter().find(|row| name.contains(row.0))?.1, is_bgr: false })
}

impl Lifter<'_> {
    pub(super) fn packing_intrinsic(&mut self, call: &Call<'_>) -> Result<Option<Run>> {
        match (call.operation, layout(call.suffix)) {
            ("pack", Some(layout)) => self.pack(call, layout).map(Some),
            ("unpack", Some(layout)) => self.unpack(call, layout).map(Some),
            _ => Ok(None),
        }
    }

    fn pack(&mut self, call: &Call<'_>, layout: Layout) -> Result<Run> {
        let (source, kind) = (self.lanes(call.argument(0)?)?, self.lane_kind(call.ty)?);
        if source.len() != layout.channels() || kind != Kind::Integer(layout.bytes() * 8) {
            return mismatch();
        }
        let mut channels = [Value::NONE; 4];
        for (lane, channel) in channels[..source.len()].iter_mut().enumerate() {
            *channel = self.float32(source, lane)?;
        }
        let [low, high, ..] = texel::encode(self.builder, layout, channels);
        let packed = self.builder.pack(low, high);
        let packed = self.builder.resize(kind.width(), packed);
        Ok(self.single(packed))
    }

    fn unpack(&mut self, call: &Call<'_>, layout: Layout) -> Result<Run> {
        let ((packed, bits), kind) = (self.integer(call.argument(0)?)?, self.lane_kind(call.ty)?);
        if bits != layout.bytes() * 8 {
            return mismatch();
        }
        let packed = self.builder.resize(Type::B64, packed);
        let [low, high] = self.builder.unpack(packed);
        let channels = texel::decode(self.builder, layout, [low, high, Value::NONE, Value::NONE]);
        self.collect(layout.channels(), |lifter, lane| lifter.round_to(kind, channels[lane]))
    }
}
