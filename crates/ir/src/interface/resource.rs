//! Resources: everything that an instruction can name, whether the host binds it or the shader owns it.

use serde::{Deserialize, Serialize};

use super::{Format, RuntimeValue, Scalar};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Resource {
    /// Unique in the shader, and the key in options and jobs: `cb0`, `t3_space1`, `buffer2`.
    pub name: String,
    /// What the programmer called it, if the source says.
    #[serde(default)]
    pub label: Option<String>,
    #[serde(default)]
    pub register: Option<Register>,
    pub kind: ResourceKind,
    #[serde(default)]
    pub role: Role,
    /// It is an array of this many bindings; 0 if it has no bound.
    #[serde(default)]
    pub array: Option<u32>,
    /// Its contents may change while the shader runs. If not, equal reads are merged.
    #[serde(default)]
    pub writable: bool,
    /// Writes are visible to other workgroups after a barrier.
    #[serde(default)]
    pub coherent: bool,
    /// Private memory that may start with any contents, and not with zeros.
    #[serde(default)]
    pub uninitialized: bool,
    /// The format of the texels, where a storage buffer stands in for a texel buffer.
    #[serde(default)]
    pub texel_format: Option<Format>,
}

impl Resource {
    /// A single resource. It starts as writable only if it is memory that the shader owns.
    pub fn new(name: impl Into<String>, kind: ResourceKind) -> Self {
        let writable = matches!(kind, ResourceKind::Memory { .. });
        Self {
            name: name.into(),
            label: None,
            register: None,
            kind,
            role: Role::Source,
            array: None,
            writable,
            coherent: false,
            uninitialized: false,
            texel_format: None,
        }
    }

    pub(crate) fn runtime_data(size: u32) -> Self {
        let kind = ResourceKind::UniformBuffer { size, is_indexed: false };
        Self { role: Role::RuntimeData, ..Self::new("runtime_data", kind) }
    }

    /// Its description, if it is a texture or a texel buffer.
    pub fn texture(&self) -> Option<&Texture> {
        match &self.kind {
            ResourceKind::Texture(texture) => Some(texture),
            _ => None,
        }
    }

    /// Whether the host gives it a group and a binding.
    pub fn is_bound(&self) -> bool {
        use ResourceKind::{Sampler, StorageBuffer, Texture, UniformBuffer};
        matches!(
            self.kind,
            UniformBuffer { .. } | StorageBuffer { .. } | Texture(_) | Sampler { .. }
        )
    }
}

/// Sizes are in bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ResourceKind {
    /// A small read-only buffer. If `is_indexed`, a computed offset may reach past `size` into whatever
    /// is bound; if not, the host must bind at least `size` bytes.
    UniformBuffer {
        size: u32,
        is_indexed: bool,
    },
    /// What lowering makes of the run-time data, where it fits.
    PushConstants {
        size: u32,
    },
    /// A buffer of any size below 4 GiB less 64 KiB. If it has a `stride`, its size is a multiple of that.
    StorageBuffer {
        stride: Option<u32>,
    },
    Texture(Texture),
    Sampler {
        is_comparison: bool,
    },
    /// Memory that the shader owns. Private memory starts as zeros, the rest with any contents.
    Memory {
        space: Space,
        size: u32,
    },
    /// Words that are part of the shader.
    Table {
        words: Vec<u32>,
    },
    /// Everything that 64-bit pointers reach. Unless `is_physical`, they are the guest's, and lowering
    /// translates them through an address table; unmapped ones are out of range.
    AddressSpace {
        is_physical: bool,
    },
}

/// Who shares a piece of [`ResourceKind::Memory`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Space {
    Private,
    Workgroup,
    /// A task shader's workgroup, and the mesh shaders that it launches.
    Payload,
}

/// A texture or a texel buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
#[non_exhaustive]
pub struct Texture {
    /// Its shape.
    pub dimension: Dimension,
    /// It has layers.
    pub arrayed: bool,
    /// It has several samples in each texel.
    pub multisampled: bool,
    /// It is bound as a storage texture: it has one level and no sampler, and may be written.
    pub storage: bool,
    /// It holds depth.
    pub depth: bool,
    /// The kind of number in its channels.
    pub scalar: Scalar,
    /// The source says that its format holds fractions, and of which kind.
    pub normalized: Option<Normalized>,
    /// Its format, where the shader depends on one.
    pub format: Option<Format>,
}

impl Texture {
    /// Whether an access names one of its mip levels.
    #[doc(hidden)]
    pub fn has_levels(&self) -> bool {
        !self.storage
            && !self.multisampled
            && !matches!(self.dimension, Dimension::Buffer | Dimension::Attachment(_))
    }
}

/// The range of a format that holds fractions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Normalized {
    /// From 0 to 1.
    Unorm,
    /// From -1 to 1.
    Snorm,
}

/// The shape of a texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Dimension {
    /// A texel buffer.
    Buffer,
    #[serde(rename = "1d")]
    One,
    #[default]
    #[serde(rename = "2d")]
    Two,
    #[serde(rename = "3d")]
    Three,
    Cube,
    /// This pixel of the colour target of this number: an input attachment.
    Attachment(u8),
}

#[doc(hidden)]
impl Dimension {
    /// The coordinates of an access, without the layer.
    pub fn coordinates(self) -> usize {
        match self {
            Self::Attachment(_) => 0,
            Self::Buffer | Self::One => 1,
            Self::Two => 2,
            Self::Three | Self::Cube => 3,
        }
    }

    /// The sizes of one level, without the layers.
    pub fn sizes(self) -> usize {
        if self == Self::Cube { 2 } else { self.coordinates() }
    }
}

/// Where the source binds a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Register {
    /// Which range of slots.
    pub class: RegisterClass,
    /// The register space, from shader model 5.1 on, and otherwise 0.
    pub space: u32,
    /// The slot.
    pub index: u32,
}

impl Register {
    #[doc(hidden)]
    pub fn new(class: RegisterClass, space: u32, index: u32) -> Self {
        Self { class, space, index }
    }
}

/// The source's separate ranges of slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RegisterClass {
    /// Direct3D's `cb`.
    ConstantBuffer,
    /// Direct3D's `t`.
    ShaderResource,
    /// Direct3D's `u`.
    UnorderedAccess,
    /// Metal's buffers.
    Buffer,
    /// Metal's textures.
    Texture,
    Sampler,
}

/// What the host must put in a binding.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// What the source program binds under this name.
    #[default]
    Source,
    /// One word: the hidden counter of the named buffer.
    Counter(String),
    /// One element of the named array of bindings, which the host could not take as an array.
    Element { array: String, index: u32 },
    /// The same as the named resource. It is bound again, to be combined with another.
    Copy(String),
    /// The texels of the named texture, kept in a buffer for atomics: its width, height and depth or
    /// layers, one unused word, and then the words of each texel, row by row.
    TexelMirror(String),
    /// The words that reflection lists as run-time data.
    RuntimeData,
    /// A sampler with this state, which is part of the shader.
    StaticSampler(SamplerState),
    /// A sampler with the address modes and border of the named one, which takes the nearest texel of the
    /// nearest level, and neither compares nor has a bias or a range of levels.
    NearestSampler(String),
    /// These words, which are part of the shader but too many to put in its code.
    ConstantData(Vec<u32>),
    /// The map of guest addresses: a count and three unused words, then eight words for each range, in
    /// rising order: its address and its size (64 bits each), where it lies (64 bits: a device address,
    /// or a byte offset in the address pool) and two unused words. Addresses and places are multiples of 4.
    AddressTable,
    /// The memory that the address table points into, on a host without device addresses.
    AddressPool,
    /// A count of the accesses that the address table lacked, which the host clears; an unused word; and
    /// the addresses of as many of them as fit, in 64 bits each.
    Faults,
    /// Uninitialised space of this many bytes for each workgroup of the dispatch.
    Scratch { bytes_per_workgroup: u32 },
}

/// The state of a sampler.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SamplerState {
    /// The filter where a texel covers several pixels.
    pub magnify: Filter,
    /// The filter where a pixel covers several texels.
    pub minify: Filter,
    /// Absent if only the first level is used.
    pub mip: Option<Filter>,
    /// For each axis.
    pub address: [AddressMode; 3],
    /// For the axes whose mode is the border.
    pub border: BorderColor,
    /// Present if it compares depth.
    pub compare: Option<Comparison>,
    /// The lowest level of detail.
    pub min_level: f32,
    /// The highest level of detail.
    pub max_level: f32,
    /// 1 for none.
    pub max_anisotropy: u32,
}

impl Default for SamplerState {
    fn default() -> Self {
        Self {
            magnify: Filter::Nearest,
            minify: Filter::Nearest,
            mip: Some(Filter::Nearest),
            address: [AddressMode::Clamp; 3],
            border: BorderColor::TransparentBlack,
            compare: None,
            min_level: 0.0,
            max_level: 32.0,
            max_anisotropy: 1,
        }
    }
}

impl SamplerState {
    /// The bits of [`RuntimeValue::SamplerModes`] for magnifying, for minifying and between levels.
    #[doc(hidden)]
    pub const LINEAR_BITS: [u32; 3] = [1, 2, 4];
    #[doc(hidden)]
    pub const COMPARISON_SHIFT: u32 = 4;

    /// What a binding with the role [`Role::NearestSampler`] takes for this sampler.
    #[must_use]
    pub fn nearest(self) -> Self {
        Self { address: self.address, border: self.border, ..Self::default() }
    }

    /// Whether it blends texels or levels.
    pub fn filters(&self) -> bool {
        [Some(self.magnify), Some(self.minify), self.mip].contains(&Some(Filter::Linear))
    }

    /// The lowest and the highest level, for an API whose samplers always have a mip filter.
    pub fn level_range(&self) -> [f32; 2] {
        /// Uses only the first level, and still tells minifying from magnifying.
        const FIRST_LEVEL_ONLY: f32 = 0.25;
        let highest = if self.mip.is_some() { self.max_level } else { FIRST_LEVEL_ONLY };
        [self.min_level.min(highest), highest]
    }

    /// The bits of a word of run-time data, if it is about a sampler.
    pub fn word(&self, word: &RuntimeValue) -> Option<u32> {
        Some(match word {
            RuntimeValue::SamplerModes(_) => {
                let filters = [Some(self.magnify), Some(self.minify), self.mip].into_iter();
                let linear =
                    filters.zip(Self::LINEAR_BITS).filter(|it| it.0 == Some(Filter::Linear));
                let comparison = self.compare.map_or(0, |it| it as u32) << Self::COMPARISON_SHIFT;
                linear.fold(comparison, |modes, (_, bit)| modes | bit)
            }
            RuntimeValue::SamplerMinLevel(_) => self.level_range()[0].to_bits(),
            RuntimeValue::SamplerMaxLevel(_) => self.level_range()[1].to_bits(),
            RuntimeValue::SamplerBias(_) => 0,
            _ => return None,
        })
    }
}

/// How a sampler blends texels or levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Filter {
    Nearest,
    Linear,
}

/// What a sampler does outside the texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AddressMode {
    Clamp,
    Repeat,
    Mirror,
    Border,
}

/// The colour outside a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum BorderColor {
    TransparentBlack,
    OpaqueBlack,
    OpaqueWhite,
}

/// How a reference compares with a stored value to pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Comparison {
    Never,
    Less,
    Equal,
    LessEqual,
    Greater,
    NotEqual,
    GreaterEqual,
    Always,
}
