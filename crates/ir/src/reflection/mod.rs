//! Reflection: all that a host needs to build a pipeline for an output, without reading it.

mod webgpu;

use serde::{Deserialize, Serialize};
pub use webgpu::{
    BindingLayout, BufferBindingType, LayoutEntry, SampleType, SamplerBindingType, SourceLine,
    StorageAccess, ViewDimension, WebGpu, WebGpuBinding,
};

use crate::ResourceId;
use crate::interface::{
    Assembly, Format, Geometry, Mesh, Note, Override, Register, Role, RuntimeValue, Stage,
    Tessellation, Texture, Varying,
};
use crate::options::{Features, Version};

/// The name of the entry point in every output.
pub const ENTRY_POINT: &str = "main";

/// What one translated entry point is, and what it needs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
#[non_exhaustive]
pub struct Reflection {
    #[cfg_attr(feature = "typescript", ts(type = "1"))]
    version: Version<1>,
    /// The entry point's name in the source, or empty. In the output it is always `main`.
    pub name: String,
    /// The stage of the output.
    pub stage: Stage,
    /// The size to which the output is fixed. Absent in other stages, and where overrides set it.
    pub workgroup_size: Option<[u32; 3]>,
    /// The arrays that the output declares in workgroup memory.
    pub workgroup_variables: Vec<WorkgroupVariable>,
    /// Only those that the code uses.
    pub bindings: Vec<Binding>,
    /// Only those that the code uses.
    pub inputs: Vec<Varying>,
    /// What the stage writes.
    pub outputs: Vec<Varying>,
    /// Present if the host must supply words with each draw or dispatch.
    pub runtime_data: Option<RuntimeData>,
    /// The position of each is its specialization constant's id, or its `@id` in WGSL.
    pub overrides: Vec<Override>,
    /// Present if the source runs in waves.
    pub waves: Option<Waves>,
    /// The features of the host profile that the output relies on.
    pub features: Features,
    /// Accesses through device addresses, which nothing checks, may reach any memory.
    pub uses_device_addresses: bool,
    /// Depth and stencil are tested before the pixel shader runs.
    pub early_depth_test: bool,
    /// The pixel shader may discard.
    pub discards: bool,
    /// The pixel shader runs once for each sample.
    pub sample_rate: bool,
    /// Present in hull and domain shaders.
    pub tessellation: Option<Tessellation>,
    /// Present in geometry shaders.
    pub geometry: Option<Geometry>,
    /// Present in mesh shaders.
    pub mesh: Option<Mesh>,
    /// Present if the host must launch it in another way than the source's own draw.
    pub assembly: Option<Assembly>,
    /// Each approximation, and each default that was assumed.
    pub notes: Vec<Note>,
    /// Present if the output is WGSL.
    pub webgpu: Option<WebGpu>,
}

impl Reflection {
    /// The JSON that the command line, C and JavaScript give.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("reflection is plain data")
    }

    /// The binding of the resource called `name`.
    pub fn binding(&self, name: &str) -> Option<&Binding> {
        self.bindings.iter().find(|binding| binding.name == name)
    }

    #[doc(hidden)]
    pub fn binding_of(&self, resource: ResourceId) -> Option<&Binding> {
        self.position_of(resource).map(|position| &self.bindings[position])
    }

    #[doc(hidden)]
    pub fn position_of(&self, resource: ResourceId) -> Option<usize> {
        self.bindings.binary_search_by_key(&resource.0, |binding| binding.resource).ok()
    }
}

/// One binding, or one array of them.
#[derive(Clone, Debug, Serialize, Deserialize, PartialEq)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Binding {
    /// The key in options and jobs: `cb0`, `t3_space1`, `buffer2`.
    pub name: String,
    /// What the programmer called it, if the source says.
    pub label: Option<String>,
    /// Where the source binds it, if it has registers or slots.
    pub register: Option<Register>,
    /// What the host must put there.
    pub role: Role,
    /// The descriptor set, or bind group.
    pub group: u32,
    /// The binding in that group.
    pub binding: u32,
    /// It is an array of this many; 0 if the shader gives no bound.
    pub count: Option<u32>,
    /// What the output declares.
    pub kind: BindingKind,
    /// What the code does to it.
    pub access: BindingAccess,
    /// Of a texture: the names of the samplers with which the code uses it.
    #[serde(default)]
    pub samplers: Vec<String>,
    /// Present if the options make it share its group and binding with others.
    #[serde(default)]
    pub shared: Option<SharedPlace>,
    #[serde(skip)]
    resource: u16,
}

impl Binding {
    /// The name of what the source program binds here, and which of its elements these are; the first,
    /// if it is no array. Absent for what only the translation needs.
    pub fn source(&self) -> Option<(&str, std::ops::Range<u32>)> {
        match &self.role {
            Role::Source => Some((&self.name, 0..self.count.unwrap_or(1))),
            Role::TexelMirror(texture) => match texture
                .strip_suffix(']')
                .and_then(|it| it.rsplit_once('['))
            {
                Some((array, index)) => index.parse().ok().map(|index| (array, index..index + 1)),
                None => Some((texture, 0..self.count.unwrap_or(1))),
            },
            Role::Element { array, index } => Some((array, *index..index + 1)),
            Role::Copy(name) => Some((name, 0..1)),
            _ => None,
        }
    }

    /// The key under which the options give its group and binding.
    pub fn place_name(&self) -> &str {
        self.shared.as_ref().map_or(&self.name, |shared| &shared.name)
    }

    /// Where it starts in an array that it shares.
    pub fn first_element(&self) -> Option<u32> {
        self.shared.as_ref()?.first_element
    }

    #[doc(hidden)]
    pub fn new(
        id: ResourceId,
        resource: &crate::interface::Resource,
        kind: BindingKind,
        access: BindingAccess,
    ) -> Self {
        Self {
            name: resource.name.clone(),
            label: resource.label.clone(),
            register: resource.register,
            role: resource.role.clone(),
            group: 0,
            binding: 0,
            count: resource.array,
            kind,
            access,
            samplers: Vec::new(),
            shared: None,
            resource: id.0,
        }
    }
}

/// A group and binding that several resources have. A texture and a sampler with the same one, and the
/// same element, are one combined descriptor.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[non_exhaustive]
pub struct SharedPlace {
    /// Its key in the options: `storage_buffers`, `textures_2d_float`, or a combined texture's own name.
    pub name: String,
    /// Where this resource starts, if the place is an array.
    pub first_element: Option<u32>,
}

/// What the output declares at a binding. It may differ from what the source declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum BindingKind {
    /// A uniform buffer.
    UniformBuffer {
        /// The bytes that must be bound.
        min_size: u32,
    },
    /// A storage buffer.
    StorageBuffer {
        /// The size of one structure, of which the buffer must hold a whole number.
        stride: Option<u32>,
        /// The format that the shader decodes, where this stands in for a texel buffer.
        format: Option<Format>,
    },
    /// A sampled or storage texture, a texel buffer or an input attachment.
    Texture(Texture),
    /// A sampler.
    Sampler {
        /// It is used to compare depth.
        is_comparison: bool,
    },
}

/// What the shader does to a binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum BindingAccess {
    /// It only reads.
    Read,
    /// It only writes.
    Write,
    /// It does both.
    ReadWrite,
}

/// An array in workgroup memory.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[non_exhaustive]
pub struct WorkgroupVariable {
    /// Its name in the source, or the name that shadelift gave it.
    pub name: String,
    /// Its size.
    pub bytes: u32,
}

/// The words that the host supplies with each draw or dispatch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[non_exhaustive]
pub struct RuntimeData {
    /// What each word is, in order.
    pub words: Vec<RuntimeValue>,
    /// Where they start in the push constants, whose range must cover them in whole steps of 16 bytes.
    /// If absent, they go in the binding with the role `runtime_data`.
    pub push_constant_offset: Option<u32>,
}

/// How the source's waves run on this host.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Waves {
    /// The lanes of the source's wave.
    pub size: u32,
    /// 1: no cross-lane operation is left. 2: native subgroup operations. 3: two lanes in each
    /// invocation. 4: exchange through workgroup memory. 5: a narrower subgroup as a partly filled wave.
    pub rung: u32,
    /// The subgroup size that the pipeline must have, with full subgroups.
    pub subgroup_size: Option<u32>,
}
