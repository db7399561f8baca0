//! The host profile: plain data on what a device can do. Lowering asks it, and never the target's name.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Version;

/// The API that takes the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[non_exhaustive]
pub enum Api {
    /// Vulkan 1.1, with SPIR-V.
    #[serde(rename = "vulkan1.1")]
    Vulkan1_1,
    /// Vulkan 1.2, with SPIR-V.
    #[serde(rename = "vulkan1.2")]
    Vulkan1_2,
    /// Vulkan 1.3, with SPIR-V.
    #[serde(rename = "vulkan1.3")]
    Vulkan1_3,
    /// WebGPU, with WGSL.
    #[serde(rename = "webgpu")]
    WebGpu,
}

macro_rules! features {
    ($($(#[$comment:meta])* $variant:ident $name:literal,)*) => {
        /// Something that a host may lack. Each comment gives Vulkan's name, then WebGPU's if it has one.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
        #[non_exhaustive]
        pub enum Feature { $($(#[$comment])* #[serde(rename = $name)] $variant,)* }

        impl Feature {
            /// Every feature.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// Its name, as in JSON.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

features! {
    // Every Vulkan device has these, and WebGPU lacks them.
    /// Uniform and storage texel buffers.
    TexelBuffers "texel_buffers",
    /// Atomics on storage textures.
    TextureAtomics "texture_atomics",
    /// One-dimensional textures with levels and layers.
    Textures1d "textures_1d",
    /// Storage textures that are both read and written, in any storage format.
    ReadWriteTextures "read_write_textures",
    /// Queries of a sample's level of detail.
    LodQueries "lod_queries",
    /// Depth comparison with a bias, gradients or any level.
    GeneralComparisons "general_comparisons",
    /// Samplers with a border colour.
    BorderColors "border_colors",
    /// Input attachments.
    InputAttachments "input_attachments",
    /// The upper half of a product.
    HighMultiply "high_multiply",
    /// A compare-exchange that never fails spuriously.
    StrongCompareExchange "strong_compare_exchange",
    /// Minimum, maximum and clamp that skip NaN.
    NanAwareMinMax "nan_aware_min_max",
    /// Barriers under any condition that is in fact uniform, proved or not.
    UnprovenBarriers "unproven_barriers",
    /// Barriers that order memory without waiting.
    MemoryBarriers "memory_barriers",
    /// Several views of one buffer binding, for wide accesses.
    BufferViews "buffer_views",
    /// Inputs and outputs that share a location.
    SharedLocations "shared_locations",

    // Optional.
    /// Arrays of bindings, with the four `shader*ArrayDynamicIndexing` features.
    BindingArrays "binding_arrays",
    /// `robustBufferAccess2`.
    RobustBuffers "robust_buffers",
    /// `robustImageAccess2`.
    RobustTextures "robust_textures",
    /// `storageBuffer8BitAccess` and `storageBuffer16BitAccess`.
    NarrowStorage "narrow_storage",
    /// `shaderFloat16`; `shader-f16`.
    Float16 "float16",
    /// `shaderFloat64`.
    Float64 "float64",
    /// `shaderInt64`.
    Int64 "int64",
    /// `shaderBufferInt64Atomics` and `shaderSharedInt64Atomics`.
    Int64Atomics "int64_atomics",
    /// `shaderBufferFloat32AtomicAdd` and `shaderSharedFloat32AtomicAdd`.
    FloatAtomicAdd "float_atomic_add",
    /// `shaderSignedZeroInfNanPreserveFloat32`, and that of each other float width that the host has.
    PreserveNan "preserve_nan",
    /// `shaderRoundingModeRTEFloat16` and `shaderDenormPreserveFloat16`, independent of 32 bits; with
    /// tied float controls, the same of 64 bits too.
    ExactFloat16 "exact_float16",
    /// `NoContraction` keeps the driver from skipping a rounding to 16 bits, as in Mesa and not NVIDIA's 580.
    FirmRounding "firm_rounding",
    /// `shaderDenormPreserveFloat32`, independent of other widths.
    PreserveDenormals32 "preserve_denormals32",
    /// `shaderDenormFlushToZeroFloat32`, independent of other widths.
    FlushDenormals32 "flush_denormals32",
    /// `shaderDenormPreserveFloat64`, independent of 32 bits; with tied float controls, `exact_float16` too.
    PreserveDenormals64 "preserve_denormals64",
    /// `bufferDeviceAddress`.
    DeviceAddresses "device_addresses",
    /// `runtimeDescriptorArray`, the `shader*ArrayNonUniformIndexing` features and those for texel buffers.
    DescriptorIndexing "descriptor_indexing",
    /// Basic, vote, ballot, shuffle and arithmetic subgroup operations in every stage; `subgroups`.
    Subgroups "subgroups",
    /// `subgroupSizeControl` and `computeFullSubgroups`: a pipeline can ask for any size in the range.
    SubgroupSizeControl "subgroup_size_control",
    /// `shaderMaximalReconvergence`.
    MaximalReconvergence "maximal_reconvergence",
    /// `geometryShader`.
    GeometryShaders "geometry_shaders",
    /// `tessellationShader`.
    TessellationShaders "tessellation_shaders",
    /// `shaderTessellationAndGeometryPointSize`. Without it, the points of those stages are one pixel wide.
    GeometryPointSize "geometry_point_size",
    /// `meshShader` and `taskShader`, with `VK_KHR_spirv_1_4` on Vulkan 1.1.
    MeshShaders "mesh_shaders",
    /// `transformFeedback` and `geometryStreams`.
    StreamOutput "stream_output",
    /// `shaderDrawParameters`.
    DrawParameters "draw_parameters",
    /// `shaderClipDistance`; `clip-distances`.
    ClipDistances "clip_distances",
    /// `shaderCullDistance`.
    CullDistances "cull_distances",
    /// `dualSrcBlend`; `dual-source-blending`.
    DualSourceBlending "dual_source_blending",
    /// `multiViewport`.
    Viewports "viewports",
    /// `VK_EXT_shader_viewport_index_layer`: layer and viewport from vertex and domain shaders.
    VertexLayer "vertex_layer",
    /// `geometryShader`, for a pixel shader's primitive id; `primitive-index`.
    PrimitiveIndex "primitive_index",
    /// `sampleRateShading`; always in WebGPU.
    SampleShading "sample_shading",
    /// `sampleRateShading`, for interpolation at a place that the shader picks.
    InterpolationFunctions "interpolation_functions",
    /// `shaderDemoteToHelperInvocation`; always in WebGPU.
    Demote "demote",
    /// `VK_EXT_shader_stencil_export`.
    StencilExport "stencil_export",
    /// `fragmentShaderPixelInterlock` and `fragmentShaderSampleInterlock`.
    Interlock "interlock",
    /// `fullyCoveredFragmentShaderInputVariable`.
    FullyCovered "fully_covered",
    /// `fragmentShaderBarycentric`.
    Barycentrics "barycentrics",
    /// `vertexPipelineStoresAndAtomics`.
    VertexStores "vertex_stores",
    /// `fragmentStoresAndAtomics`; always in WebGPU.
    PixelStores "pixel_stores",
    /// `imageCubeArray`; always in WebGPU.
    CubeArrays "cube_arrays",
    /// `shaderImageGatherExtended`: gather offsets that are not constants.
    GatherOffsets "gather_offsets",
    /// `minTexelGatherOffset` and `maxTexelGatherOffset` span -32 to 31.
    WideGatherOffsets "wide_gather_offsets",
    /// `shaderResourceMinLod`.
    MinimumLod "minimum_lod",
    /// `shaderResourceResidency`.
    Residency "residency",
    /// `shaderStorageImageReadWithoutFormat`.
    ReadWithoutFormat "read_without_format",
    /// `shaderStorageImageWriteWithoutFormat`.
    WriteWithoutFormat "write_without_format",
    /// `shaderStorageImageExtendedFormats`; `texture-formats-tier1`.
    ExtendedStorageFormats "extended_storage_formats",
    /// `shaderStorageImageMultisample`.
    MultisampledStorage "multisampled_storage",
    /// `shaderSubgroupClock`.
    Clock "clock",
    /// `maintenance4`: an input may have fewer components than the output that it reads.
    NarrowerInputs "maintenance4",
    /// wgpu's `SHADER_EARLY_DEPTH_TEST`, which is no part of WebGPU.
    WgslEarlyDepthTest "wgsl_early_depth_test",

    // Quirks, which a host is better without.
    /// A loop may be left at the wrong time or with wrong values unless that is at its top, as in lavapipe
    /// and SwiftShader.
    FragileLoopExits "fragile_loop_exits",
    /// Task and mesh shaders whose waves are subgroups may hang, as on NVIDIA's driver 580.
    FragileMeshSubgroups "fragile_mesh_subgroups",
    /// `VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY`: halves and doubles get the same controls.
    TiedFloatControls "tied_float_controls",
    /// `robustUniformBufferAccessSizeAlignment` is over 16, so rows just past a binding may read what lies there.
    CoarseUniformBounds "coarse_uniform_bounds",
    /// WGSL's `sample_mask` is not zero in a helper, as on lavapipe.
    FragileSampleMask "fragile_sample_mask",
    /// A table of some thousand constants takes minutes to compile, as on lavapipe.
    SlowTables "slow_tables",
    /// WGSL's `enable subgroups;`, which Chrome demands and naga does not parse.
    SubgroupsDirective "subgroups_directive",
    /// A WebGPU device without `core-features-and-limits`.
    CompatibilityMode "compatibility_mode",
}

impl Feature {
    /// The error for a host that lacks this feature, which `user` needs.
    #[doc(hidden)]
    pub fn missing(self, user: &str) -> crate::Error {
        crate::Error::unsupported(format!("{user} needs the feature `{}`", self.name()))
    }
}

/// A set of features. In JSON it is a list of their names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(as = "Vec<Feature>"))]
#[serde(from = "Vec<Feature>", into = "Vec<Feature>")]
pub struct Features(u128);

impl Features {
    /// Whether `feature` is in the set.
    #[inline]
    pub fn contains(self, feature: Feature) -> bool {
        self.0 >> feature as u32 & 1 == 1
    }

    /// Adds or removes `feature`.
    pub fn set(&mut self, feature: Feature, is_present: bool) {
        // Not a shift of `is_present`: Rust 1.95 loses a bool that is cast and then branched on, as
        // callers do (rust-lang/rust#158206).
        let bit = 1 << feature as u32;
        self.0 = if is_present { self.0 | bit } else { self.0 & !bit };
    }

    /// The features in either set.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The features in the set.
    pub fn iter(self) -> impl Iterator<Item = Feature> {
        Feature::ALL.iter().copied().filter(move |&feature| self.contains(feature))
    }
}

impl FromIterator<Feature> for Features {
    fn from_iter<I: IntoIterator<Item = Feature>>(features: I) -> Self {
        Self(features.into_iter().fold(0, |bits, feature| bits | 1 << feature as u32))
    }
}

impl From<Vec<Feature>> for Features {
    fn from(features: Vec<Feature>) -> Self {
        features.into_iter().collect()
    }
}

impl From<Features> for Vec<Feature> {
    fn from(features: Features) -> Self {
        features.iter().collect()
    }
}

/// The sizes that a host allows. The defaults are WebGPU's, and a limit that is `None` is not checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct HostLimits {
    /// `maxComputeWorkGroupInvocations`; `maxComputeInvocationsPerWorkgroup`.
    pub workgroup_threads: u32,
    /// `maxComputeWorkGroupSize`; `maxComputeWorkgroupSizeX`, `Y` and `Z`.
    pub workgroup_size: [u32; 3],
    /// `maxComputeSharedMemorySize`; `maxComputeWorkgroupStorageSize`.
    pub workgroup_bytes: u32,
    /// `maxPushConstantsSize`.
    pub push_constant_bytes: u32,
    /// `maxUniformBufferRange`; `maxUniformBufferBindingSize`.
    pub uniform_buffer_bytes: u32,
    /// What the offset of a storage buffer binding must be a multiple of.
    pub storage_buffer_alignment: u32,
    /// The storage buffers of one stage.
    pub storage_buffers: u32,
    /// The smallest and the largest subgroup.
    pub subgroup_sizes: [u32; 2],
    /// The least of `maxTaskWorkGroupInvocations` and `maxMeshWorkGroupInvocations`. Those stages keep to
    /// the limits of compute too.
    pub mesh_threads: Option<u32>,
    /// The least of `maxTaskSharedMemorySize` and `maxMeshSharedMemorySize`.
    pub mesh_bytes: Option<u32>,
    /// `maxMeshOutputVertices`.
    pub mesh_vertices: Option<u32>,
    /// `maxMeshOutputPrimitives`.
    pub mesh_primitives: Option<u32>,
    /// `maxGeometryOutputVertices`.
    pub geometry_vertices: Option<u32>,
    /// Vulkan's `maxFragmentOutputAttachments`.
    pub color_targets: Option<u32>,
}

impl HostLimits {
    /// What Vulkan promises for the stages that a device has.
    fn with_least_stages(self) -> Self {
        Self {
            mesh_threads: Some(128),
            mesh_bytes: Some(28 << 10),
            mesh_vertices: Some(256),
            mesh_primitives: Some(256),
            geometry_vertices: Some(256),
            color_targets: Some(4),
            ..self
        }
    }

    /// The limits of a workgroup, as a task or mesh shader finds them.
    #[doc(hidden)]
    #[must_use]
    pub fn in_mesh_stage(self) -> Self {
        let least = |compute: u32, mesh: Option<u32>| compute.min(mesh.unwrap_or(compute));
        Self {
            workgroup_threads: least(self.workgroup_threads, self.mesh_threads),
            workgroup_bytes: least(self.workgroup_bytes, self.mesh_bytes),
            ..self
        }
    }
}

impl HostLimits {
    /// The bytes to declare for a uniform buffer that is read up to what is bound, and has at least `size`.
    #[doc(hidden)]
    pub fn indexed_uniform_bytes(&self, size: u32) -> u32 {
        const DIRECT3D_BYTES: u32 = 64 << 10;
        self.uniform_buffer_bytes.min(DIRECT3D_BYTES).max(size)
    }
}

impl Default for HostLimits {
    fn default() -> Self {
        Self {
            workgroup_threads: 256,
            workgroup_size: [256, 256, 64],
            workgroup_bytes: 16 << 10,
            push_constant_bytes: 0,
            uniform_buffer_bytes: 64 << 10,
            storage_buffer_alignment: 256,
            storage_buffers: 8,
            subgroup_sizes: [4, 128],
            mesh_threads: None,
            mesh_bytes: None,
            mesh_vertices: None,
            mesh_primitives: None,
            geometry_vertices: None,
            color_targets: None,
        }
    }
}

/// What a device can do. The output uses nothing else.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Host {
    #[serde(default)]
    #[cfg_attr(feature = "typescript", ts(type = "1"))]
    version: Version<1>,
    /// It also decides the output: WGSL for WebGPU, and otherwise SPIR-V.
    pub api: Api,
    /// All that the output may use. What is left out is emulated or refused.
    pub features: Features,
    /// The sizes that the output must keep to.
    #[serde(default)]
    pub limits: HostLimits,
}

impl Host {
    /// The names that [`Host::preset`] knows.
    pub const PRESETS: &[&str] = &[
        "vulkan",
        "vulkan-guarded",
        "vulkan1.1",
        "vulkan1.2",
        "vulkan1.3",
        "webgpu",
        "chrome",
        "wgpu",
    ];

    /// A preset by name.
    pub fn preset(name: &str) -> Option<Self> {
        Some(match name {
            "vulkan" => Self::vulkan(),
            "vulkan-guarded" => Self::vulkan_guarded(),
            "vulkan1.1" => Self::minimal(Api::Vulkan1_1),
            "vulkan1.2" => Self::minimal(Api::Vulkan1_2),
            "vulkan1.3" => Self::minimal(Api::Vulkan1_3),
            "webgpu" => Self::minimal(Api::WebGpu),
            "chrome" => Self::chrome(),
            "wgpu" => Self::wgpu(),
            _ => return None,
        })
    }

    /// Reads a profile from JSON. A misspelt field is an error, and so is a newer `version`.
    pub fn from_json(json: &str) -> crate::Result<Self> {
        super::from_json(json, "the host profile")
    }

    /// What every device with this API has.
    pub fn minimal(api: Api) -> Self {
        let mut limits = HostLimits::default();
        let mut features: Features = if api == Api::WebGpu {
            [Feature::SampleShading, Feature::Demote, Feature::PixelStores, Feature::CubeArrays]
                .into_iter()
                .collect()
        } else {
            limits = limits.with_least_stages();
            (limits.workgroup_threads, limits.workgroup_size) = (128, [128, 128, 64]);
            (limits.push_constant_bytes, limits.uniform_buffer_bytes, limits.storage_buffers) =
                (128, 16 << 10, 4);
            Feature::ALL
                .iter()
                .copied()
                .take_while(|&feature| feature != Feature::BindingArrays)
                .collect()
        };
        if api == Api::Vulkan1_3 {
            features.set(Feature::Demote, true);
            features.set(Feature::DeviceAddresses, true);
            features.set(Feature::NarrowerInputs, true);
        }
        Self { version: Version, api, features, limits }
    }

    /// A desktop GPU with Vulkan 1.3, every extension that shadelift can use, and subgroups of 32 or 64.
    /// Its maker is unknown, so it has NVIDIA's quirk, which can hang one, and AMD's tied float controls.
    pub fn vulkan() -> Self {
        let rare = [
            Feature::FragileLoopExits,
            Feature::FirmRounding,
            Feature::FragileSampleMask,
            Feature::SlowTables,
            Feature::CoarseUniformBounds,
            Feature::SubgroupsDirective,
            Feature::WgslEarlyDepthTest,
            Feature::CompatibilityMode,
            Feature::FlushDenormals32,
            Feature::PreserveDenormals32,
        ];
        Self {
            features: Feature::ALL
                .iter()
                .copied()
                .filter(|feature| !rare.contains(feature))
                .collect(),
            limits: HostLimits {
                push_constant_bytes: 128,
                storage_buffer_alignment: 16,
                storage_buffers: 1 << 20,
                subgroup_sizes: [32, 64],
                workgroup_bytes: 48 << 10,
                color_targets: Some(8),
                ..Self::desktop_limits().with_least_stages()
            },
            ..Self::minimal(Api::Vulkan1_3)
        }
    }

    /// As [`Self::vulkan`], but the output checks its own bounds, so it needs no robust access.
    pub fn vulkan_guarded() -> Self {
        let mut host = Self::vulkan();
        host.features.set(Feature::RobustBuffers, false);
        host.features.set(Feature::RobustTextures, false);
        host
    }

    /// Chrome on a desktop GPU, with its optional features and raised limits.
    pub fn chrome() -> Self {
        let mut host = Self::wgpu();
        host.features.set(Feature::SubgroupsDirective, true);
        host.features.set(Feature::ExtendedStorageFormats, true);
        host
    }

    /// wgpu on a desktop GPU, with its optional features and raised limits.
    pub fn wgpu() -> Self {
        use Feature::{ClipDistances, DualSourceBlending, Float16, PrimitiveIndex, Subgroups};
        let mut host = Self { limits: Self::desktop_limits(), ..Self::minimal(Api::WebGpu) };
        for feature in [Float16, Subgroups, ClipDistances, DualSourceBlending, PrimitiveIndex] {
            host.features.set(feature, true);
        }
        host
    }

    fn desktop_limits() -> HostLimits {
        HostLimits {
            workgroup_threads: 1024,
            workgroup_size: [1024, 1024, 64],
            workgroup_bytes: 32 << 10,
            storage_buffers: 16,
            ..HostLimits::default()
        }
    }

    /// Whether the host has `feature`.
    #[inline]
    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(feature)
    }
}

/// Reads the name of a preset, or a profile as JSON.
impl FromStr for Host {
    type Err = crate::Error;

    fn from_str(text: &str) -> crate::Result<Self> {
        if text.contains('{') {
            return Self::from_json(text);
        }
        Self::preset(text).ok_or_else(|| {
            let presets = Self::PRESETS.join(", ");
            crate::Error::malformed(format!(
                "the host `{text}` is neither JSON nor one of {presets}"
            ))
        })
    }
}
