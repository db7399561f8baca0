//! The chip and the wave size, which machine code does not state.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The instruction set. The two differ in about a hundred opcodes, and in the meaning of two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Target {
    /// The PlayStation 5: RDNA 1 with ray intersection.
    #[default]
    Gfx1013,
    /// Desktop RDNA 2.
    Gfx1030,
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Gfx1013 => "gfx1013",
            Self::Gfx1030 => "gfx1030",
        })
    }
}

/// The number of lanes in a wave. In JSON it is that number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub enum WaveSize {
    /// 32 lanes.
    Wave32,
    /// 64 lanes.
    #[default]
    Wave64,
}

impl WaveSize {
    /// 32 or 64.
    pub fn lanes(self) -> u32 {
        32 * self.mask_words()
    }

    /// The number of scalar registers in a lane mask.
    pub(crate) fn mask_words(self) -> u32 {
        match self {
            Self::Wave32 => 1,
            Self::Wave64 => 2,
        }
    }
}

impl From<WaveSize> for u32 {
    fn from(size: WaveSize) -> Self {
        size.lanes()
    }
}

impl TryFrom<u32> for WaveSize {
    type Error = shadelift_ir::Error;

    fn try_from(lanes: u32) -> shadelift_ir::Result<Self> {
        match lanes {
            32 => Ok(Self::Wave32),
            64 => Ok(Self::Wave64),
            _ => Err(Self::Error::malformed(format!("a wave has 32 or 64 lanes, not {lanes}"))),
        }
    }
}
