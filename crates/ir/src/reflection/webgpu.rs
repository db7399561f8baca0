//! What a WebGPU host needs beside the rest of reflection, spelled as the WebGPU API takes it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::interface::Format;

/// The part of reflection that is about WGSL.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
#[non_exhaustive]
pub struct WebGpu {
    /// One for each of [`Reflection::bindings`](super::Reflection::bindings), in the same order.
    pub bindings: Vec<WebGpuBinding>,
    /// The `requiredFeatures` of the device.
    #[cfg_attr(feature = "typescript", ts(type = "WebGpuFeature[]"))]
    pub required_features: Vec<String>,
    /// What `navigator.gpu.wgslLanguageFeatures` must have.
    pub required_language_features: Vec<String>,
    /// The `requiredLimits` of the device: those that the shader needs above their defaults.
    pub required_limits: BTreeMap<String, u32>,
    /// In rising order of lines. A line that is not listed comes from no source instruction.
    pub source_map: Vec<SourceLine>,
}

/// Where one line of WGSL, or of a listing, comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[non_exhaustive]
pub struct SourceLine {
    /// From 1, as in WebGPU's compilation messages.
    pub line: u32,
    /// The byte offset of the source instruction in the input.
    pub offset: u32,
    /// The position of that instruction in the program, from 0, for WGSL from DXBC.
    pub instruction: Option<u32>,
}

/// One binding, as the WGSL declares it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[non_exhaustive]
pub struct WebGpuBinding {
    /// Its name in the rest of reflection.
    pub name: String,
    /// The name of its WGSL variable.
    pub variable: String,
    /// The type of that variable.
    #[serde(rename = "type")]
    pub ty: String,
    /// Its bind group.
    pub group: u32,
    /// Its part of that group's layout.
    pub entry: LayoutEntry,
}

/// A `GPUBindGroupLayoutEntry`. Its JSON can go to `createBindGroupLayout` as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[non_exhaustive]
pub struct LayoutEntry {
    /// Its `@binding`.
    pub binding: u32,
    /// `GPUShaderStage` bits: 1 for vertex, 2 for fragment and 4 for compute.
    pub visibility: u32,
    /// What is bound.
    #[serde(flatten)]
    pub layout: BindingLayout,
}

/// The member of a [`LayoutEntry`] that says what is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are those of the API")]
pub enum BindingLayout {
    Buffer {
        #[serde(rename = "type")]
        ty: BufferBindingType,
        min_binding_size: u32,
    },
    Sampler {
        #[serde(rename = "type")]
        ty: SamplerBindingType,
    },
    Texture {
        sample_type: SampleType,
        view_dimension: ViewDimension,
        multisampled: bool,
    },
    StorageTexture {
        access: StorageAccess,
        #[cfg_attr(feature = "typescript", ts(type = "WebGpuFormat"))]
        format: Format,
        view_dimension: ViewDimension,
    },
}

impl Default for BindingLayout {
    fn default() -> Self {
        Self::Buffer { ty: BufferBindingType::Uniform, min_binding_size: 0 }
    }
}

/// A `GPUBufferBindingType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the names are those of the API")]
pub enum BufferBindingType {
    Uniform,
    Storage,
    ReadOnlyStorage,
}

/// A `GPUSamplerBindingType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the names are those of the API")]
pub enum SamplerBindingType {
    Filtering,
    NonFiltering,
    Comparison,
}

/// A `GPUTextureSampleType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the names are those of the API")]
pub enum SampleType {
    Float,
    UnfilterableFloat,
    Depth,
    Sint,
    Uint,
}

/// A `GPUStorageTextureAccess`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the names are those of the API")]
pub enum StorageAccess {
    WriteOnly,
    ReadOnly,
    ReadWrite,
}

/// A `GPUTextureViewDimension`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[allow(missing_docs, reason = "the names are those of the API")]
pub enum ViewDimension {
    #[serde(rename = "1d")]
    One,
    #[serde(rename = "2d")]
    Two,
    #[serde(rename = "2d-array")]
    TwoArray,
    #[serde(rename = "cube")]
    Cube,
    #[serde(rename = "cube-array")]
    CubeArray,
    #[serde(rename = "3d")]
    Three,
}
