//! Texel formats, and how their bits are laid out.

use serde::{Deserialize, Serialize};

use super::Scalar;

/// What the bits of a channel stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    Unorm,
    Snorm,
    /// An unsigned integer, read as a float.
    Uscaled,
    /// A signed integer, read as a float.
    Sscaled,
    Uint,
    Sint,
    /// Of 32 or 16 bits, or of 11 or 10 bits without a sign.
    Float,
    /// Unorm, with the sRGB curve on all channels but alpha.
    Srgb,
}

/// The bits of one texel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    /// The width of each channel, from bit 0 up; 0 for those that are absent.
    pub bits: [u8; 4],
    pub number: Number,
    /// The first channel is blue and the third red.
    pub is_bgr: bool,
}

impl Layout {
    pub fn bytes(self) -> u32 {
        self.bits.into_iter().map(u32::from).sum::<u32>() / 8
    }

    pub fn channels(self) -> usize {
        self.bits.into_iter().filter(|&bits| bits != 0).count()
    }

    /// What a shader reads from it.
    pub fn scalar(self) -> Scalar {
        match self.number {
            Number::Uint => Scalar::Uint,
            Number::Sint => Scalar::Sint,
            _ => Scalar::Float,
        }
    }
}

macro_rules! formats {
    ($($variant:ident $name:literal $bits:tt $number:ident $is_bgr:literal,)*) => {
        /// A texel format, spelled as in WebGPU where that has it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
        #[non_exhaustive]
        pub enum Format { $(#[serde(rename = $name)] $variant,)* }

        impl Format {
            /// Every format.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// Its name, as in JSON.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            #[doc(hidden)]
            pub fn layout(self) -> Layout {
                match self { $(Self::$variant => Layout { bits: $bits, number: Number::$number, is_bgr: $is_bgr },)* }
            }
        }
    };
}

#[doc(hidden)]
impl Format {
    pub const LACKS_ALPHA: u32 = 1;
    pub const IS_UNORM: u32 = 2;
    pub const IS_DEPTH: u32 = 4;

    pub fn is_depth(self) -> bool {
        matches!(self, Self::Depth16Unorm | Self::Depth32Float)
    }

    /// The word [`RuntimeValue::FormatTraits`](super::RuntimeValue::FormatTraits).
    pub fn traits(self) -> u32 {
        let layout = self.layout();
        Self::LACKS_ALPHA * u32::from(layout.channels() < 4)
            + Self::IS_UNORM * u32::from(layout.number == Number::Unorm)
            + Self::IS_DEPTH * u32::from(self.is_depth())
    }
}

formats! {
    R8Unorm "r8unorm" [8, 0, 0, 0] Unorm false,
    R8Snorm "r8snorm" [8, 0, 0, 0] Snorm false,
    R8Uint "r8uint" [8, 0, 0, 0] Uint false,
    R8Sint "r8sint" [8, 0, 0, 0] Sint false,
    Rg8Unorm "rg8unorm" [8, 8, 0, 0] Unorm false,
    Rg8Snorm "rg8snorm" [8, 8, 0, 0] Snorm false,
    Rg8Uint "rg8uint" [8, 8, 0, 0] Uint false,
    Rg8Sint "rg8sint" [8, 8, 0, 0] Sint false,
    Rgba8Unorm "rgba8unorm" [8, 8, 8, 8] Unorm false,
    Rgba8Snorm "rgba8snorm" [8, 8, 8, 8] Snorm false,
    Rgba8Uint "rgba8uint" [8, 8, 8, 8] Uint false,
    Rgba8Sint "rgba8sint" [8, 8, 8, 8] Sint false,
    R16Unorm "r16unorm" [16, 0, 0, 0] Unorm false,
    R16Snorm "r16snorm" [16, 0, 0, 0] Snorm false,
    R16Uint "r16uint" [16, 0, 0, 0] Uint false,
    R16Sint "r16sint" [16, 0, 0, 0] Sint false,
    R16Float "r16float" [16, 0, 0, 0] Float false,
    Rg16Unorm "rg16unorm" [16, 16, 0, 0] Unorm false,
    Rg16Snorm "rg16snorm" [16, 16, 0, 0] Snorm false,
    Rg16Uint "rg16uint" [16, 16, 0, 0] Uint false,
    Rg16Sint "rg16sint" [16, 16, 0, 0] Sint false,
    Rg16Float "rg16float" [16, 16, 0, 0] Float false,
    Rgba16Unorm "rgba16unorm" [16, 16, 16, 16] Unorm false,
    Rgba16Snorm "rgba16snorm" [16, 16, 16, 16] Snorm false,
    Rgba16Uint "rgba16uint" [16, 16, 16, 16] Uint false,
    Rgba16Sint "rgba16sint" [16, 16, 16, 16] Sint false,
    Rgba16Float "rgba16float" [16, 16, 16, 16] Float false,
    R32Uint "r32uint" [32, 0, 0, 0] Uint false,
    R32Sint "r32sint" [32, 0, 0, 0] Sint false,
    R32Float "r32float" [32, 0, 0, 0] Float false,
    Rg32Uint "rg32uint" [32, 32, 0, 0] Uint false,
    Rg32Sint "rg32sint" [32, 32, 0, 0] Sint false,
    Rg32Float "rg32float" [32, 32, 0, 0] Float false,
    Rgb32Uint "rgb32uint" [32, 32, 32, 0] Uint false,
    Rgb32Sint "rgb32sint" [32, 32, 32, 0] Sint false,
    Rgb32Float "rgb32float" [32, 32, 32, 0] Float false,
    Rgba32Uint "rgba32uint" [32, 32, 32, 32] Uint false,
    Rgba32Sint "rgba32sint" [32, 32, 32, 32] Sint false,
    Rgba32Float "rgba32float" [32, 32, 32, 32] Float false,
    Rgba8UnormSrgb "rgba8unorm-srgb" [8, 8, 8, 8] Srgb false,
    Bgra8Unorm "bgra8unorm" [8, 8, 8, 8] Unorm true,
    Bgra8UnormSrgb "bgra8unorm-srgb" [8, 8, 8, 8] Srgb true,
    Rgb10a2Unorm "rgb10a2unorm" [10, 10, 10, 2] Unorm false,
    Rgb10a2Uint "rgb10a2uint" [10, 10, 10, 2] Uint false,
    Rg11b10Ufloat "rg11b10ufloat" [11, 11, 10, 0] Float false,
    B5g6r5Unorm "b5g6r5unorm" [5, 6, 5, 0] Unorm true,
    Bgr5a1Unorm "bgr5a1unorm" [5, 5, 5, 1] Unorm true,
    Bgra4Unorm "bgra4unorm" [4, 4, 4, 4] Unorm true,
    Depth16Unorm "depth16unorm" [16, 0, 0, 0] Unorm false,
    Depth32Float "depth32float" [32, 0, 0, 0] Float false,
}
