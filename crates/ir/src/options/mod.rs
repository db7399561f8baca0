//! What the caller says beside the shader's bytes: options, and the profile of the host.

mod air;
mod dxbc;
mod host;
mod rdna2;
mod resources;

use std::collections::BTreeMap;

pub use air::{AirOptions, ConstantValue, SlotName};
pub use dxbc::{Boundary, ClassInstance, DxbcOptions, StreamOutput};
pub use host::{Api, Feature, Features, Host, HostLimits};
pub use rdna2::{
    Axis, BindBuffers, ColorTarget, Probe, ProbedRegister, Rdna2Options, Target, WaveSize,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::interface::{Format, Scalar};
use crate::json::unique_keys;

/// The version of a stored format, of which `CURRENT` is the newest. A newer one is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
#[doc(hidden)]
pub struct Version<const CURRENT: u32>;

impl<const CURRENT: u32> Default for Version<CURRENT> {
    fn default() -> Self {
        Self
    }
}

impl<const CURRENT: u32> TryFrom<u32> for Version<CURRENT> {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        match version {
            _ if version == CURRENT => Ok(Self),
            _ => Err(format!(
                "this release reads version {CURRENT} of the format, not version {version}"
            )),
        }
    }
}

impl<const CURRENT: u32> From<Version<CURRENT>> for u32 {
    fn from(_: Version<CURRENT>) -> Self {
        CURRENT
    }
}

/// What the bytecode omits, and how the caller wants the output. Every field has a default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Options {
    #[cfg_attr(feature = "typescript", ts(type = "1"))]
    version: Version<1>,
    /// The entry point, where the file holds several.
    pub entry: Option<String>,
    /// These options serve several shaders. So `resources`, `locations` and `constants` may name what this
    /// one lacks, and its own workgroup size wins over `workgroup_size`. Otherwise those are errors.
    pub allow_unknown_names: bool,
    /// Emulates whatever the host's float arithmetic does not promise. It is slow.
    pub strict: bool,
    /// Puts names and source offsets in SPIR-V.
    pub debug: bool,
    /// Negates the y of the position that this stage writes.
    pub flip_y: bool,
    /// This is the last stage before the rasterizer, and may give it points. Vulkan then needs their size,
    /// which is 1 unless the shader says.
    pub draws_points: bool,
    /// The threads in a workgroup, where the shader does not say.
    pub workgroup_size: Option<[u32; 3]>,
    /// What is known of each resource, by its name in reflection.
    #[serde(deserialize_with = "unique_keys")]
    pub resources: BTreeMap<String, ResourceOptions>,
    /// The group (descriptor set) of the resources that `resources` does not place.
    pub group: u32,
    /// The lowest binding that those resources get.
    pub first_binding: u32,
    /// For Vulkan: storage buffers share one array, and so do samplers, and the textures of each kind.
    pub array_per_kind: bool,
    /// Where this stage starts in that array of storage buffers, so that all stages can share it.
    pub first_buffer_element: u32,
    /// For Vulkan: each texture and sampler that are used together have one combined descriptor.
    pub combined_samplers: bool,
    /// Lists the accesses to guest addresses that the address table lacks, in a binding.
    pub report_faults: bool,
    /// Where run-time data starts in the push constants: a multiple of 16 bytes.
    pub push_constant_offset: u32,
    /// The locations of inputs and outputs that link by name.
    #[serde(deserialize_with = "unique_keys")]
    pub locations: BTreeMap<String, u32>,
    /// By location: the kind of number in a vertex attribute's format, where the shader declares another.
    pub attribute_types: BTreeMap<u32, Scalar>,
    /// The same for the colour targets.
    pub target_types: BTreeMap<u32, Scalar>,
    /// For WebGPU: a forced early depth test may be dropped, so that hidden pixels store too.
    pub allow_late_depth_test: bool,
    /// For WebGPU: points may be one pixel wide, whatever size the shader gives them.
    pub allow_one_pixel_points: bool,
    /// For WebGPU's compatibility mode: a flat input may come from the last vertex, and not the first.
    pub allow_any_provoking_vertex: bool,
    /// The second colour output is the second source of dual-source blending.
    pub dual_source_blending: bool,
    /// Ends every loop once the invocation has gone round this often in all, so that it cannot hang the device.
    pub loop_budget: Option<u32>,
    /// What only DXBC shaders need.
    pub dxbc: DxbcOptions,
    /// The values of Metal's function constants, by index. The others become overrides.
    #[cfg_attr(not(feature = "air"), serde(skip_deserializing))]
    #[cfg_attr(feature = "air", serde(deserialize_with = "unique_keys"))]
    pub constants: BTreeMap<u32, ConstantValue>,
    /// What a Metal pipeline or dispatch says.
    #[cfg_attr(not(feature = "air"), serde(skip_deserializing))]
    pub air: AirOptions,
    /// How large an input may be.
    pub limits: Limits,
    /// For RDNA2. With it, input that is in no known container is taken as raw machine code.
    #[cfg_attr(not(feature = "rdna2"), serde(skip_deserializing))]
    pub rdna2: Option<Rdna2Options>,
}

impl Options {
    /// Reads options from JSON. A misspelt field is an error, and so is a newer `version`.
    pub fn from_json(json: &str) -> crate::Result<Self> {
        from_json(json, "the options")
    }

    /// Whether they name any resource, location or constant.
    #[doc(hidden)]
    pub fn has_names(&self) -> bool {
        !(self.resources.is_empty() && self.locations.is_empty() && self.constants.is_empty())
    }

    /// What the options say of the resource called `name`.
    pub fn resource(&self, name: &str) -> ResourceOptions {
        self.resources.get(name).copied().unwrap_or_default()
    }
}

fn from_json<T: DeserializeOwned>(json: &str, subject: &str) -> crate::Result<T> {
    serde_json::from_str(json.strip_prefix('\u{feff}').unwrap_or(json))
        .map_err(|error| crate::Error::malformed(error.to_string()).about(subject))
}

/// What the caller knows of one resource.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ResourceOptions {
    /// Its group (descriptor set).
    pub group: Option<u32>,
    /// Its binding in that group.
    pub binding: Option<u32>,
    /// The format of a texture or a typed buffer.
    pub format: Option<Format>,
    /// Whether a texture may be filtered, or a sampler filters.
    pub filterable: Option<bool>,
    /// Whether a texture holds depth.
    pub depth: Option<bool>,
    /// False if a texture that the shader declares as multisampled has one sample.
    pub multisampled: Option<bool>,
    /// The length of an array of bindings that the shader leaves unbounded.
    pub count: Option<u32>,
    /// The bytes that will be bound, for a constant buffer, a typed buffer or a workgroup buffer.
    pub size: Option<u32>,
    /// For Metal: this slot holds what that one does, at the same offset. Only that one gets a binding.
    #[cfg_attr(feature = "typescript", ts(as = "Option<String>"))]
    pub same_as: Option<SlotName>,
    /// For Metal: whether this slot is empty, and so null. An empty one gets no binding.
    pub unbound: Option<bool>,
    /// For Metal: the mip level of a writable texture that is bound. The code must reach no other.
    pub level: Option<u32>,
}

/// Past any of these, the answer is a quick error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Limits {
    /// Source instructions in one shader, with its calls inlined.
    pub instructions: u32,
    /// IR instructions at any step, which bounds memory and the output.
    pub ir_instructions: u32,
    /// Levels of control flow.
    pub nesting: u32,
    /// The bytes of any one array that the shader declares.
    pub declared_bytes: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            instructions: 500_000,
            ir_instructions: 1_000_000,
            nesting: 1_000,
            declared_bytes: 1 << 24,
        }
    }
}
