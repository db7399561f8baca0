//! The options of the RDNA2 front end: the state that machine code starts in.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::interface::{Scalar, Stage, Topology, Varying};

/// What machine code does not say about itself.
///
/// A field that is set wins over `shader_registers`, which win over the file's own header.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Rdna2Options {
    /// The instruction set. The default is the console's.
    pub target: Option<Target>,
    /// By default it is read from the code. The console has it in the dispatch packet, not in a header.
    pub wave_size: Option<WaveSize>,
    /// Raw `(offset, value)` pairs, as in the command stream.
    pub shader_registers: Vec<(u32, u32)>,
    /// The same for context registers, which graphics programs depend on.
    pub context_registers: Vec<(u32, u32)>,
    /// The stage of raw code: compute, which is the default, vertex, hull, domain, geometry or pixel.
    pub stage: Option<Stage>,
    /// For each of the guest's colour slots, the host's target. Exports to a slot with none are
    /// dropped. By default each slot is the location of its own number.
    pub color_targets: Option<Vec<Option<ColorTarget>>>,
    /// The guest's draw, for the programs that assemble their own primitives. They need it.
    pub topology: Option<Topology>,
    /// The size of an index in that draw: 1, 2 or 4, or 0 if it has none.
    pub index_bytes: u32,
    /// The index that restarts a strip or a fan in that draw.
    pub restart_index: Option<u32>,
    /// What each group of patches has in the ring of control points. The default is 32 KiB.
    pub offchip_bytes: Option<u32>,
    /// The `inputs` in the reflection of the pixel shader that follows. Each parameter among them is
    /// written, and interpolated the same way. WebGPU and rectangle lists need that.
    pub pixel_inputs: Vec<Varying>,
    /// Makes rectangles in the vertex stage even on a host that could run the helper stages.
    pub rectangles_in_vertex_stage: bool,
    /// Turns a pass-through vertex program's fetches into vertex attributes, where it can.
    pub vertex_attributes: bool,
    /// For the command line and jobs: the file with the program's second half, from the first's folder.
    pub back_half: Option<String>,
    /// The bytes from the code of the first half to that of the second, in guest memory.
    pub back_offset: Option<i64>,
    /// LDS for each workgroup.
    pub lds_bytes: Option<u32>,
    /// Scratch memory for each thread.
    pub scratch_bytes: Option<u32>,
    /// The values of the user SGPRs, from s0.
    pub user_sgprs: Vec<u32>,
    /// How many user SGPRs there are. The default is the length of `user_sgprs`.
    pub user_sgpr_count: Option<u32>,
    /// The workgroup ids that follow the user SGPRs.
    pub workgroup_id_sgprs: Option<Vec<Axis>>,
    /// Whether a word with the wave's count and index follows the workgroup ids.
    pub wave_info_sgpr: Option<bool>,
    /// The eight bits of FLOAT_MODE. The default is 0xc0: nearest-even, f32 denormals flushed.
    pub float_mode: Option<u8>,
    /// Whether `clamp` turns NaN into zero. On by default.
    pub dx10_clamp: Option<bool>,
    /// The IEEE bit of the MODE register. Off by default.
    pub ieee_mode: Option<bool>,
    /// The vector registers that a wave has, which bounds relative moves.
    pub vgpr_count: Option<u32>,
    /// The dispatch is given in threads, so its last workgroups may be partial.
    pub partial_workgroups: bool,
    /// The guest address at which the program's segments are loaded.
    pub code_address: Option<u64>,
    /// The guest address of a code object kernel's arguments.
    pub arguments_address: Option<u64>,
    /// The guest address of a code object kernel's dispatch packet.
    pub dispatch_packet_address: Option<u64>,
    /// Which traced buffers get a binding of their own.
    pub bind_buffers: BindBuffers,
    /// Keeps strides, formats and channel selects out of the key: the shader decodes them as it runs.
    pub run_time_descriptors: bool,
    /// Puts the user SGPRs and the buffers' offsets in the key, and so in the code, as constants.
    pub bake_user_data: bool,
    /// The length of the longest table of images or samplers. By default all that an index can reach is
    /// read, and a table behind a plain pointer must end within 65,536 descriptors.
    pub table_entries: Option<u32>,
    /// The shader compares depth itself, so the images may have colour formats.
    pub compare_in_shader: bool,
    /// Keeps the formats of storage images out of the key, for a host that can do without them.
    pub formatless_storage: bool,
    /// For debugging.
    pub probes: Vec<Probe>,
    /// The probes apply only to the program with this hash, so that all may share the options.
    pub probed_code: Option<u64>,
}

impl Rdna2Options {
    /// `code_address`, or its default. The defaults are high in the 48 bits of a guest address.
    pub fn code_address(&self) -> u64 {
        self.code_address.unwrap_or(0x7f00_0000_0000)
    }

    /// `arguments_address`, or its default.
    pub fn arguments_address(&self) -> u64 {
        self.arguments_address.unwrap_or(0x7e00_0000_0000)
    }

    /// `dispatch_packet_address`, or its default.
    pub fn dispatch_packet_address(&self) -> u64 {
        self.dispatch_packet_address.unwrap_or(0x7d00_0000_0000)
    }
}

/// Which traced buffers get a binding of their own. The others are reached by their guest address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum BindBuffers {
    /// All but those that overlap where one is written, which hosts do not keep coherent.
    #[default]
    Disjoint,
    /// All.
    Always,
    /// None.
    Never,
}

/// Where a colour export goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ColorTarget {
    /// The host's location, below 8.
    pub location: u8,
    /// What an export of 32-bit channels holds. The 16-bit formats say so themselves.
    pub scalar: Scalar,
    /// For each of the host's channels, the one that the program exports for it.
    pub channels: [u8; 4],
}

impl Default for ColorTarget {
    fn default() -> Self {
        Self { location: 0, scalar: Scalar::Float, channels: [0, 1, 2, 3] }
    }
}

/// A change to a program that shows what it does. An offset is that of an instruction in the listing,
/// and the probe comes before that instruction.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Probe {
    /// Every colour that a pixel program exports becomes this one, in 255ths.
    Color([u8; 4]),
    /// Every colour that a pixel program exports becomes the bits of some registers.
    Show {
        /// Where they are read.
        offset: u32,
        /// One for each channel, from red. The rest are (0, 0, 0, 1).
        registers: Vec<ProbedRegister>,
    },
    /// The Nth probe has the Nth 65 words of the binding `probes`. The first counts the active lanes that
    /// get here. The others take the register: by lane in a stage with workgroups, and else by arrival.
    Record {
        /// Where lanes are counted.
        offset: u32,
        /// Without one, the probe only marks that the place was reached.
        register: Option<ProbedRegister>,
    },
}

/// A register, by its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum ProbedRegister {
    /// An SGPR. VCC is 106, M0 124 and EXEC 126.
    #[serde(rename = "s")]
    Scalar(u8),
    /// A VGPR.
    #[serde(rename = "v")]
    Vector(u8),
}

/// One of the three dimensions of a dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Axis {
    /// The first.
    X,
    /// The second.
    Y,
    /// The third.
    Z,
}

/// The instruction set. The two differ in about a hundred opcodes, and in the meaning of two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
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
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(type = "32 | 64"))]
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
    #[doc(hidden)]
    pub fn mask_words(self) -> u32 {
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
    type Error = crate::Error;

    fn try_from(lanes: u32) -> crate::Result<Self> {
        match lanes {
            32 => Ok(Self::Wave32),
            64 => Ok(Self::Wave64),
            _ => Err(Self::Error::malformed(format!("a wave has 32 or 64 lanes, not {lanes}"))),
        }
    }
}
