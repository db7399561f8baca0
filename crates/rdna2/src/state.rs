//! The state that a program starts in: its file's header, with the options laid over it.

use serde::{Deserialize, Serialize};
use shadelift_ir::interface::{DepthBound, Stage};
use shadelift_ir::options::ColorTarget;
use shadelift_ir::{Error, Result, Type as Width};

use crate::decode::Word;
use crate::stages::Primitives;
use crate::{Axis, Options, Target, WaveSize};

pub(crate) const MAX_USER_SGPRS: u32 = 32;
/// A merged stage has the address of more user data in s0 and s1. Among the inputs it follows the user SGPRs.
pub(crate) const USER_DATA_ADDRESS: [u32; 2] = [MAX_USER_SGPRS, MAX_USER_SGPRS + 1];
const MAX_LDS_BYTES: u32 = 64 << 10;
const MAX_SCRATCH_BYTES: u32 = 256 << 10;
const MAX_THREADS: u64 = 1024;
const LDS_GRANULE_BYTES: u32 = 512;

/// Shader registers of the compute stage, numbered as in an AGC header.
pub(crate) mod compute_register {
    pub(crate) const THREADS_X: u32 = 0x207;
    pub(crate) const THREADS_Z: u32 = 0x209;
    pub(crate) const RESOURCES_1: u32 = 0x212;
    pub(crate) const RESOURCES_2: u32 = 0x213;
}

/// Shader registers of the graphics stages.
mod graphics_register {
    pub(super) const PIXEL_RESOURCES_1: u32 = 0x0a;
    pub(super) const PIXEL_RESOURCES_2: u32 = 0x0b;
    pub(super) const GEOMETRY_RESOURCES_1: u32 = 0x8a;
    pub(super) const GEOMETRY_RESOURCES_2: u32 = 0x8b;
    pub(super) const HULL_RESOURCES_1: u32 = 0x10a;
    pub(super) const HULL_RESOURCES_2: u32 = 0x10b;
    /// Of the vertex stage that came before NGG.
    pub(super) const LEGACY_RESOURCES_1: u32 = 0x4a;
    pub(super) const LEGACY_RESOURCES_2: u32 = 0x4b;
    /// The low word. The high one follows it.
    pub(super) const GEOMETRY_USER_DATA_ADDRESS: u32 = 0x82;
    pub(super) const HULL_USER_DATA_ADDRESS: u32 = 0x102;
}

mod context_register {
    pub(super) const CHANNEL_MASKS: u32 = 0x8f;
    pub(super) const FIRST_INTERPOLATOR: u32 = 0x191;
    pub(super) const LAST_INTERPOLATOR: u32 = 0x1b0;
    pub(super) const INPUT_ENABLE: u32 = 0x1b3;
    pub(super) const INPUT_ADDRESS: u32 = 0x1b4;
    pub(super) const PIXEL_CONTROL: u32 = 0x1b6;
    pub(super) const BARYCENTRIC_CONTROL: u32 = 0x1b8;
    pub(super) const COLOR_FORMATS: u32 = 0x1c5;
    pub(super) const DEPTH_CONTROL: u32 = 0x203;
    /// Those that change the code: the three exports, early tests, and the bound on depth.
    pub(super) const DEPTH_CONTROL_BITS: u32 = 0x7103;
}

/// The context registers that change a translation, and the caller's colour targets.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Graphics {
    pub(crate) interpolators: [u32; 32],
    pub(crate) input_enable: u32,
    pub(crate) input_address: u32,
    pub(crate) color_formats: u32,
    pub(crate) color_targets: [Option<ColorTarget>; 8],
    pub(crate) barycentric_control: u32,
    /// Of the channels that the program exports, four bits for each slot. Absent unless it is given.
    channel_masks: Option<u32>,
    depth_control: Option<u32>,
}

impl Graphics {
    pub(crate) fn tests_depth_early(&self) -> bool {
        self.depth_control.is_some_and(|control| Word(control).flag(12))
    }

    pub(crate) fn depth_bound(&self) -> Option<DepthBound> {
        match Word(self.depth_control?).field(13, 2) {
            1 => Some(DepthBound::LessEqual),
            2 => Some(DepthBound::GreaterEqual),
            _ => None,
        }
    }

    /// Whether the depth, the stencil reference or the sample mask of an export has any effect.
    pub(crate) fn takes_depth_channel(&self, channel: usize) -> bool {
        self.depth_control.is_none_or(|control| Word(control).flag([0, 1, 8][channel]))
    }

    /// Where a colour export goes. If the formats leave no gap for the slots that have no channels,
    /// neither do the exports.
    pub(crate) fn color_target(&self, export: u8) -> Option<ColorTarget> {
        let used = |word: u32| (0..8).filter(move |slot| Word(word).field(4 * slot, 4) != 0);
        let slot = match self.channel_masks.filter(|&masks| masks != 0) {
            Some(masks) if used(self.color_formats).eq(0..used(masks).count() as u32) => {
                used(masks).nth(export.into())?
            }
            Some(masks) => used(masks).find(|&slot| slot == u32::from(export))?,
            None => export.into(),
        };
        *self.color_targets.get(slot as usize)?
    }
}

impl Default for Graphics {
    fn default() -> Self {
        const PERSPECTIVE_CENTRE: u32 = 2;
        Self {
            interpolators: std::array::from_fn(|attribute| attribute as u32),
            input_enable: PERSPECTIVE_CENTRE,
            input_address: PERSPECTIVE_CENTRE,
            color_formats: 0,
            color_targets: std::array::from_fn(|slot| {
                let mut target = ColorTarget::default();
                target.location = slot as u8;
                Some(target)
            }),
            barycentric_control: 0,
            channel_masks: None,
            depth_control: None,
        }
    }
}

/// The low bits of the MODE register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Mode(pub(crate) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    NearestEven,
    Up,
    Down,
    TowardZero,
}

impl Rounding {
    /// Whether an overflow in `direction`, which is up or down, gives infinity.
    pub(crate) fn may_reach(self, direction: Self) -> bool {
        self == Self::NearestEven || self == direction
    }
}

impl Mode {
    pub(crate) const ROUNDING: u32 = 0xf;
    pub(crate) const SINGLE_DENORMALS: u32 = 0x30;
    pub(crate) const FLOAT_MODE: u32 = 0xff;
    pub(crate) const DX10_CLAMP: u32 = 1 << 8;
    pub(crate) const IEEE: u32 = 1 << 9;
    pub(crate) const HALF_OVERFLOW_CLAMPS: u32 = 1 << 23;
    const CONSOLE: Self = Self(0xc0 | Self::DX10_CLAMP);

    pub(crate) fn has(self, bits: u32) -> bool {
        self.0 & bits != 0
    }

    /// Two bits for f32, then two for the other widths, from `first`.
    fn choice(self, first: u32, width: Width) -> u32 {
        Word(self.0).field(first + if width == Width::B32 { 0 } else { 2 }, 2)
    }

    pub(crate) fn rounding(self, width: Width) -> Rounding {
        use Rounding::*;
        [NearestEven, Up, Down, TowardZero][self.choice(0, width) as usize]
    }

    pub(crate) fn flushes_sources(self, width: Width) -> bool {
        self.choice(4, width) & 1 == 0
    }

    pub(crate) fn flushes_results(self, width: Width) -> bool {
        self.choice(4, width) & 2 == 0
    }

    pub(crate) fn set(&mut self, mask: u32, bits: u32) {
        self.0 = self.0 & !mask | bits & mask;
    }

    fn switch(&mut self, bit: u32, on: bool) {
        self.set(bit, if on { bit } else { 0 });
    }
}

/// What a header, a register or an option has given, where the default is only a guess.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Stated {
    pub(crate) wave_size: bool,
    pub(crate) user_sgprs: bool,
}

/// Everything about the start of a wave that changes its translation.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct State {
    pub(crate) stage: Stage,
    pub(crate) graphics: Graphics,
    pub(crate) primitives: Primitives,
    pub(crate) target: Target,
    pub(crate) wave_size: WaveSize,
    /// Zeros until something gives it.
    pub(crate) workgroup_size: [u32; 3],
    pub(crate) lds_bytes: u32,
    pub(crate) scratch_bytes: u32,
    pub(crate) user_sgpr_count: u32,
    pub(crate) workgroup_ids: [bool; 3],
    pub(crate) wave_info: bool,
    pub(crate) mode: Mode,
    pub(crate) vgpr_count: Option<u32>,
    pub(crate) partial_workgroups: bool,
    /// The analysis takes it away, so that it is in no key.
    #[serde(skip)]
    pub(crate) stated: Stated,
}

impl Default for State {
    fn default() -> Self {
        Self {
            stage: Stage::Compute,
            graphics: Graphics::default(),
            primitives: Primitives::default(),
            target: Target::default(),
            wave_size: WaveSize::default(),
            workgroup_size: [0; 3],
            lds_bytes: 0,
            scratch_bytes: 0,
            user_sgpr_count: 16,
            workgroup_ids: [true; 3],
            wave_info: false,
            mode: Mode::CONSOLE,
            vgpr_count: None,
            partial_workgroups: false,
            stated: Stated::default(),
        }
    }
}

impl State {
    pub(crate) fn stated_workgroup_size(&self) -> Option<[u32; 3]> {
        (self.workgroup_size != [0; 3]).then(|| self.workgroup_size.map(|size| size.max(1)))
    }

    /// The number of the first SGPR after the user data, the workgroup ids and the wave's word.
    pub(crate) fn first_free_sgpr(&self) -> u8 {
        let system =
            self.workgroup_ids.iter().chain([&self.wave_info]).filter(|&&is_there| is_there);
        self.user_sgpr_count as u8 + system.count() as u8
    }

    /// Takes in a shader register. Those that do not affect translation are passed over.
    pub(crate) fn set_register(&mut self, offset: u32, value: u32) {
        use compute_register::*;
        use graphics_register::*;
        let (word, is_primitive) = (Word(value), self.is_primitive_program());
        let user_sgpr_count = word.field(1, 5) | word.field(27, 1) << 5;
        let may_be_legacy = is_primitive && !self.primitives.is_ngg();
        match (self.stage, offset) {
            (Stage::Compute, THREADS_X..=THREADS_Z) => {
                self.workgroup_size[(offset - THREADS_X) as usize] = word.field(0, 16);
            }
            (Stage::Compute, RESOURCES_1) => self.set_resources(word, 26),
            (Stage::Pixel, PIXEL_RESOURCES_1) => self.set_resources(word, 29),
            (_, GEOMETRY_RESOURCES_1) if is_primitive => self.set_resources(word, 31),
            (_, LEGACY_RESOURCES_1) if may_be_legacy => self.set_resources(word, 31),
            (Stage::Hull, HULL_RESOURCES_1) => self.set_resources(word, 30),
            (Stage::Compute, RESOURCES_2) => {
                (self.user_sgpr_count, self.stated.user_sgprs) = (word.field(1, 5), true);
                self.workgroup_ids = [word.flag(7), word.flag(8), word.flag(9)];
                self.wave_info = word.flag(10);
                self.lds_bytes = word.field(15, 9) * LDS_GRANULE_BYTES;
            }
            (Stage::Pixel, PIXEL_RESOURCES_2) => self.user_sgpr_count = user_sgpr_count,
            (_, GEOMETRY_RESOURCES_2) if is_primitive => {
                self.user_sgpr_count = user_sgpr_count;
                self.lds_bytes = word.field(19, 8) * LDS_GRANULE_BYTES;
            }
            (_, LEGACY_RESOURCES_2) if may_be_legacy => {
                (self.user_sgpr_count, self.primitives.is_legacy) = (user_sgpr_count, true);
            }
            (Stage::Hull, HULL_RESOURCES_2) => {
                self.user_sgpr_count = user_sgpr_count;
                self.lds_bytes = word.field(18, 9) * LDS_GRANULE_BYTES;
            }
            _ => {}
        }
    }

    fn set_resources(&mut self, word: Word, half_overflow_bit: u32) {
        // Wave64 counts in fours, so this may be too many, which does no harm.
        self.vgpr_count = Some(8 * (word.field(0, 6) + 1));
        self.mode = Mode(word.field(12, 8));
        self.mode.switch(Mode::DX10_CLAMP, word.flag(21));
        self.mode.switch(Mode::IEEE, word.flag(23));
        self.mode.switch(Mode::HALF_OVERFLOW_CLAMPS, word.flag(half_overflow_bit));
    }

    /// Takes in a context register, if this stage depends on it.
    pub(crate) fn set_context_register(&mut self, offset: u32, value: u32) {
        use context_register::*;
        let (word, graphics) = (Word(value), &mut self.graphics);
        let wave_size = |bit| if word.flag(bit) { WaveSize::Wave32 } else { WaveSize::Wave64 };
        match (self.stage, offset) {
            (Stage::Pixel, FIRST_INTERPOLATOR..=LAST_INTERPOLATOR) => {
                graphics.interpolators[(offset - FIRST_INTERPOLATOR) as usize] = value;
            }
            (Stage::Pixel, INPUT_ENABLE) => graphics.input_enable = value,
            (Stage::Pixel, INPUT_ADDRESS) => graphics.input_address = value,
            (Stage::Pixel, PIXEL_CONTROL) => self.set_wave_size(Some(wave_size(15))),
            (Stage::Pixel, COLOR_FORMATS) => graphics.color_formats = value,
            (Stage::Pixel, DEPTH_CONTROL) => {
                graphics.depth_control = Some(value & DEPTH_CONTROL_BITS)
            }
            (Stage::Pixel, BARYCENTRIC_CONTROL) => graphics.barycentric_control = value,
            (Stage::Pixel, CHANNEL_MASKS) => graphics.channel_masks = Some(value),
            (Stage::Pixel | Stage::Compute, _) => {}
            (stage, _) => {
                let wave_size = self.primitives.set_register(stage, offset, value);
                self.set_wave_size(wave_size);
            }
        }
    }

    pub(crate) fn set_wave_size(&mut self, size: Option<WaveSize>) {
        self.wave_size = size.unwrap_or(self.wave_size);
        self.stated.wave_size |= size.is_some();
    }

    /// Whether it is for the hardware stage that feeds the rasterizer.
    fn is_primitive_program(&self) -> bool {
        matches!(self.stage, Stage::Vertex | Stage::Domain | Stage::Geometry)
    }

    /// A merged stage has eight SGPRs of the hardware's before its user data.
    fn is_merged(&self) -> bool {
        self.stage == Stage::Hull || self.is_primitive_program() && !self.primitives.is_legacy
    }

    /// The SGPRs that the host gives with each dispatch or draw, each after its number among the inputs.
    pub(crate) fn given_sgprs(&self) -> impl Iterator<Item = (u32, u8)> + use<> {
        let is_merged = self.is_merged();
        let address = USER_DATA_ADDRESS.into_iter().zip(0..).filter(move |_| is_merged);
        (0..self.user_sgpr_count).zip(if is_merged { 8.. } else { 0.. }).chain(address)
    }

    /// The words of [`USER_DATA_ADDRESS`], if the options have their registers.
    pub(crate) fn user_data_address(&self, options: &Options) -> Option<[u32; 2]> {
        use graphics_register::*;
        let low = match self.stage {
            Stage::Hull => HULL_USER_DATA_ADDRESS,
            _ => GEOMETRY_USER_DATA_ADDRESS,
        };
        let word = |offset| options.shader_registers.iter().rfind(|pair| pair.0 == offset);
        Some([word(low)?.1, word(low + 1)?.1]).filter(|_| self.is_merged())
    }

    pub(crate) fn apply(&mut self, options: &Options) {
        self.stage = options.stage.unwrap_or(self.stage);
        for &(offset, value) in &options.context_registers {
            self.set_context_register(offset, value);
        }
        self.stage = self.primitives.refine(self.stage);
        self.primitives.apply(options);
        if let Some(targets) = &options.color_targets {
            self.graphics.color_targets = std::array::from_fn(|slot| *targets.get(slot)?);
        }
        if !options.user_sgprs.is_empty() {
            self.user_sgpr_count = u32::try_from(options.user_sgprs.len()).unwrap_or(u32::MAX);
        }
        for &(offset, value) in &options.shader_registers {
            self.set_register(offset, value);
        }
        self.target = options.target.unwrap_or(self.target);
        self.set_wave_size(options.wave_size);
        self.stated.user_sgprs |=
            options.user_sgpr_count.is_some() || !options.user_sgprs.is_empty();
        self.lds_bytes = options.lds_bytes.unwrap_or(self.lds_bytes);
        self.scratch_bytes = options.scratch_bytes.unwrap_or(self.scratch_bytes);
        self.user_sgpr_count = options.user_sgpr_count.unwrap_or(self.user_sgpr_count);
        self.wave_info = options.wave_info_sgpr.unwrap_or(self.wave_info);
        self.vgpr_count = options.vgpr_count.or(self.vgpr_count);
        self.partial_workgroups = options.partial_workgroups;
        if let Some(axes) = &options.workgroup_id_sgprs {
            self.workgroup_ids = [Axis::X, Axis::Y, Axis::Z].map(|axis| axes.contains(&axis));
        }
        if let Some(bits) = options.float_mode {
            self.mode.set(Mode::FLOAT_MODE, bits.into());
        }
        for (bit, choice) in
            [(Mode::DX10_CLAMP, options.dx10_clamp), (Mode::IEEE, options.ieee_mode)]
        {
            self.mode.switch(bit, choice.unwrap_or(self.mode.has(bit)));
        }
    }

    pub(crate) fn threads(&self) -> u32 {
        self.workgroup_size.iter().product()
    }

    /// Refuses what the hardware could not start.
    pub(crate) fn check(&self) -> Result<()> {
        match self.stage {
            Stage::Compute | Stage::Pixel => {}
            Stage::Task | Stage::Mesh => {
                let stage = self.stage.name();
                return Err(Error::malformed(format!("RDNA2 has no {stage} programs")));
            }
            stage => self.primitives.check(stage)?,
        }
        let targets = self.graphics.color_targets.iter().flatten();
        let locations = targets
            .clone()
            .fold(0, |all, target| all | 1u8.checked_shl(target.location.into()).unwrap_or(0));
        if locations.count_ones() as usize != targets.count() {
            return Err(Error::malformed(
                "the colour targets' locations must differ, and be below 8",
            ));
        }
        let threads =
            self.workgroup_size.iter().fold(1u64, |all, &size| all.saturating_mul(size.into()));
        if threads == 0 {
            return Err(Error::malformed("the workgroup has no threads"));
        }
        let limits = [
            ("threads in a workgroup", threads, MAX_THREADS),
            ("user SGPRs", self.user_sgpr_count.into(), MAX_USER_SGPRS.into()),
            ("bytes of LDS", self.lds_bytes.into(), MAX_LDS_BYTES.into()),
            ("bytes of scratch memory", self.scratch_bytes.into(), MAX_SCRATCH_BYTES.into()),
        ];
        match limits.iter().find(|(_, count, limit)| count > limit) {
            Some((what, count, limit)) => {
                Err(Error::malformed(format!("{count} {what}, where the most is {limit}")))
            }
            None => Ok(()),
        }
    }
}
