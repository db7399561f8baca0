//! What a device can do, as a host profile. The device is opened with all of it.
//!
//! Features that became core in Vulkan 1.2 or 1.3 count only from that version on.

use std::ffi::CStr;

use ash::{ext, khr, vk};
use shadelift::options::{Api, Feature};
use shadelift::{Host, Stage};

use super::convert;
use super::instance::Instance;
use crate::Result;

pub(super) struct Profile {
    pub name: String,
    pub limits: vk::PhysicalDeviceLimits,
    pub features: vk::PhysicalDeviceFeatures,
    /// The stages whose pipelines can ask for a subgroup size.
    pub sized_stages: vk::ShaderStageFlags,
    pub stream_buffers: u32,
    /// It can rasterize a geometry stream other than the first.
    pub selects_stream: bool,
    pub shows_executables: bool,
    subgroup_stages: vk::ShaderStageFlags,
    task: WorkgroupLimits,
    mesh: WorkgroupLimits,
    host: Host,
}

/// Of the task or the mesh stage.
#[derive(Clone, Copy)]
struct WorkgroupLimits {
    count: [u32; 3],
    size: [u32; 3],
    threads: u32,
    bytes: u32,
}

macro_rules! feature_structures {
    ($($field:ident: $structure:ident, $extension:expr;)*) => {
        /// A structure stays all false unless the device has its version or extension.
        #[derive(Default)]
        struct Features {
            core: vk::PhysicalDeviceFeatures,
            version_1_1: vk::PhysicalDeviceVulkan11Features<'static>,
            version_1_2: vk::PhysicalDeviceVulkan12Features<'static>,
            version_1_3: vk::PhysicalDeviceVulkan13Features<'static>,
            $($field: vk::$structure<'static>,)*
        }

        const EXTENSIONS_WITH_FEATURES: &[&CStr] = &[$($extension,)*];

        impl Features {
            fn chain(&mut self, api: Api, extensions: &[&CStr]) -> vk::PhysicalDeviceFeatures2<'_> {
                let mut chain = vk::PhysicalDeviceFeatures2::default();
                if api >= Api::Vulkan1_2 {
                    chain = chain.push_next(&mut self.version_1_1).push_next(&mut self.version_1_2);
                }
                if api >= Api::Vulkan1_3 {
                    chain = chain.push_next(&mut self.version_1_3);
                }
                $(if extensions.contains(&$extension) {
                    chain = chain.push_next(&mut self.$field);
                })*
                chain
            }

            fn unlink(&mut self) {
                self.version_1_1.p_next = std::ptr::null_mut();
                self.version_1_2.p_next = std::ptr::null_mut();
                self.version_1_3.p_next = std::ptr::null_mut();
                $(self.$field.p_next = std::ptr::null_mut();)*
            }
        }
    };
}

feature_structures! {
    robustness: PhysicalDeviceRobustness2FeaturesEXT, ext::robustness2::NAME;
    float_atomics: PhysicalDeviceShaderAtomicFloatFeaturesEXT, ext::shader_atomic_float::NAME;
    reconvergence: PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR, khr::shader_maximal_reconvergence::NAME;
    mesh: PhysicalDeviceMeshShaderFeaturesEXT, ext::mesh_shader::NAME;
    feedback: PhysicalDeviceTransformFeedbackFeaturesEXT, ext::transform_feedback::NAME;
    interlock: PhysicalDeviceFragmentShaderInterlockFeaturesEXT, ext::fragment_shader_interlock::NAME;
    barycentrics: PhysicalDeviceFragmentShaderBarycentricFeaturesKHR, khr::fragment_shader_barycentric::NAME;
    clock: PhysicalDeviceShaderClockFeaturesKHR, khr::shader_clock::NAME;
    executables: PhysicalDevicePipelineExecutablePropertiesFeaturesKHR, khr::pipeline_executable_properties::NAME;
}

const PLAIN_EXTENSIONS: &[&CStr] = &[
    ext::shader_viewport_index_layer::NAME,
    ext::shader_stencil_export::NAME,
    ext::conservative_rasterization::NAME,
    ext::shader_demote_to_helper_invocation::NAME,
];

#[derive(Default)]
struct Properties {
    subgroups: vk::PhysicalDeviceSubgroupProperties<'static>,
    version_1_2: vk::PhysicalDeviceVulkan12Properties<'static>,
    version_1_3: vk::PhysicalDeviceVulkan13Properties<'static>,
    mesh: vk::PhysicalDeviceMeshShaderPropertiesEXT<'static>,
    feedback: vk::PhysicalDeviceTransformFeedbackPropertiesEXT<'static>,
    conservative: vk::PhysicalDeviceConservativeRasterizationPropertiesEXT<'static>,
}

impl Properties {
    fn of(
        instance: &ash::Instance,
        device: vk::PhysicalDevice,
        api: Api,
        extensions: &[&CStr],
    ) -> Self {
        let mut properties = Self::default();
        let mut chain =
            vk::PhysicalDeviceProperties2::default().push_next(&mut properties.subgroups);
        if api >= Api::Vulkan1_2 {
            chain = chain.push_next(&mut properties.version_1_2);
        }
        if api >= Api::Vulkan1_3 {
            chain = chain.push_next(&mut properties.version_1_3);
        }
        if extensions.contains(&ext::conservative_rasterization::NAME) {
            chain = chain.push_next(&mut properties.conservative);
        }
        if extensions.contains(&ext::mesh_shader::NAME) {
            chain = chain.push_next(&mut properties.mesh);
        }
        if extensions.contains(&ext::transform_feedback::NAME) {
            chain = chain.push_next(&mut properties.feedback);
        }
        unsafe { instance.get_physical_device_properties2(device, &mut chain) };
        properties
    }
}

impl Profile {
    pub fn open_device(
        owner: &Instance,
        physical: vk::PhysicalDevice,
        queue_family: u32,
    ) -> Result<(Self, ash::Device)> {
        let instance = &owner.raw;
        let core = unsafe { instance.get_physical_device_properties(physical) };
        let api = match vk::api_version_minor(core.api_version) {
            ..=1 => Api::Vulkan1_1,
            2 => Api::Vulkan1_2,
            _ => Api::Vulkan1_3,
        };
        let offered = unsafe { instance.enumerate_device_extension_properties(physical) }?;
        let is_offered = |name: &&CStr| {
            offered.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
        };
        let extensions: Vec<&CStr> = EXTENSIONS_WITH_FEATURES
            .iter()
            .chain(PLAIN_EXTENSIONS)
            .copied()
            .filter(is_offered)
            .filter(|name| owner.can_validate(name))
            .collect();
        let mut features = Features {
            core: unsafe { instance.get_physical_device_features(physical) },
            ..Features::default()
        };
        unsafe {
            instance.get_physical_device_features2(physical, &mut features.chain(api, &extensions))
        };
        features.unlink();
        // These depend on extensions that stay off.
        features.mesh.primitive_fragment_shading_rate_mesh_shader = vk::FALSE;
        features.version_1_2.buffer_device_address_capture_replay = vk::FALSE;

        let properties = Properties::of(instance, physical, api, &extensions);
        let mut host = Host::minimal(api);
        for &feature in Feature::ALL {
            let flags = requirements(feature, &features, &properties, &extensions);
            host.features
                .set(feature, flags.map_or(host.has(feature), |flags| !flags.contains(&vk::FALSE)));
        }
        set_limits(&mut host, &core.limits, &properties);
        let name = core.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned();
        let is_lavapipe = name.starts_with("llvmpipe");
        host.features.set(Feature::FragileLoopExits, is_lavapipe);
        host.features.set(Feature::FirmRounding, is_lavapipe || name.contains("RADV"));
        const NVIDIA: u32 = 0x10de;
        host.features.set(Feature::FragileMeshSubgroups, core.vendor_id == NVIDIA);
        // It crashes when asked for the residency of a texture that is not sparse, and no job's is.
        host.features.set(Feature::Residency, host.has(Feature::Residency) && !is_lavapipe);
        let profile = Self {
            name,
            limits: core.limits,
            features: features.core,
            sized_stages: properties.version_1_3.required_subgroup_size_stages,
            stream_buffers: properties.feedback.max_transform_feedback_buffers,
            selects_stream: properties.feedback.transform_feedback_rasterization_stream_select
                == vk::TRUE,
            shows_executables: features.executables.pipeline_executable_info == vk::TRUE,
            subgroup_stages: properties.subgroups.supported_stages,
            task: WorkgroupLimits {
                count: properties.mesh.max_task_work_group_count,
                size: properties.mesh.max_task_work_group_size,
                threads: properties.mesh.max_task_work_group_invocations,
                bytes: properties.mesh.max_task_shared_memory_size,
            },
            mesh: WorkgroupLimits {
                count: properties.mesh.max_mesh_work_group_count,
                size: properties.mesh.max_mesh_work_group_size,
                threads: properties.mesh.max_mesh_work_group_invocations,
                bytes: properties.mesh.max_mesh_shared_memory_size,
            },
            host,
        };

        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(queue_family)
            .queue_priorities(&[1.0])];
        let names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
        let mut chain = features.chain(api, &extensions).features(profile.features);
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&names)
            .push_next(&mut chain);
        Ok((profile, unsafe { instance.create_device(physical, &info, None) }?))
    }

    pub fn has_stream_output(&self) -> bool {
        self.host.has(Feature::StreamOutput)
    }

    fn own_limits(&self, stage: Stage) -> Option<WorkgroupLimits> {
        match stage {
            Stage::Task => Some(self.task),
            Stage::Mesh => Some(self.mesh),
            _ => None,
        }
    }

    pub fn most_workgroups(&self, stage: Stage) -> [u32; 3] {
        self.own_limits(stage).map_or(self.limits.max_compute_work_group_count, |own| own.count)
    }

    /// Devices differ by stage in their subgroups and workgroups.
    pub fn host(&self, stage: Stage) -> Host {
        let mut host = self.host.clone();
        if let Some(own) = self.own_limits(stage) {
            let limits = &mut host.limits;
            (limits.workgroup_size, limits.workgroup_threads) = (own.size, own.threads);
            limits.workgroup_bytes = own.bytes;
        }
        let stage = convert::stage(stage);
        for (feature, stages) in [
            (Feature::Subgroups, self.subgroup_stages),
            (Feature::SubgroupSizeControl, self.sized_stages),
        ] {
            host.features.set(feature, host.has(feature) && stages.contains(stage));
        }
        host
    }
}

fn set_limits(host: &mut Host, device: &vk::PhysicalDeviceLimits, properties: &Properties) {
    let limits = &mut host.limits;
    limits.workgroup_threads = device.max_compute_work_group_invocations;
    limits.workgroup_size = device.max_compute_work_group_size;
    limits.workgroup_bytes = device.max_compute_shared_memory_size;
    limits.push_constant_bytes = device.max_push_constants_size;
    limits.uniform_buffer_bytes = device.max_uniform_buffer_range;
    limits.storage_buffers = device.max_per_stage_descriptor_storage_buffers;
    let alignment =
        device.min_storage_buffer_offset_alignment.max(device.min_texel_buffer_offset_alignment);
    limits.storage_buffer_alignment = (alignment as u32).max(4);
    limits.subgroup_sizes = match &properties.version_1_3 {
        sizes if sizes.min_subgroup_size != 0 => [sizes.min_subgroup_size, sizes.max_subgroup_size],
        _ => [properties.subgroups.subgroup_size; 2],
    };
}

/// The flags that must all be set for `feature`, or `None` if the API's version alone decides.
fn requirements(
    feature: Feature,
    features: &Features,
    properties: &Properties,
    extensions: &[&CStr],
) -> Option<Vec<vk::Bool32>> {
    use vk::SubgroupFeatureFlags as Subgroup;
    let Features { core, version_1_2: newer, version_1_3: newest, .. } = features;
    let floats = &properties.version_1_2;
    use vk::ShaderFloatControlsIndependence as Independence;
    let independences = [floats.denorm_behavior_independence, floats.rounding_mode_independence];
    let denormals32 = u32::from(independences[0] != Independence::NONE);
    let is_tied = independences != [Independence::ALL; 2];
    let can_tie = !independences.contains(&Independence::NONE)
        && ![
            floats.shader_denorm_preserve_float16,
            floats.shader_denorm_preserve_float64,
            floats.shader_rounding_mode_rte_float16,
            floats.shader_rounding_mode_rte_float64,
        ]
        .contains(&vk::FALSE);
    Some(match feature {
        Feature::BindingArrays => vec![
            core.shader_uniform_buffer_array_dynamic_indexing,
            core.shader_sampled_image_array_dynamic_indexing,
            core.shader_storage_buffer_array_dynamic_indexing,
            core.shader_storage_image_array_dynamic_indexing,
        ],
        Feature::RobustBuffers => vec![features.robustness.robust_buffer_access2],
        Feature::RobustTextures => vec![features.robustness.robust_image_access2],
        Feature::NarrowStorage => {
            vec![newer.storage_buffer8_bit_access, features.version_1_1.storage_buffer16_bit_access]
        }
        Feature::Float16 => vec![newer.shader_float16],
        Feature::Float64 => vec![core.shader_float64],
        Feature::Int64 => vec![core.shader_int64],
        Feature::Int64Atomics => {
            vec![newer.shader_buffer_int64_atomics, newer.shader_shared_int64_atomics]
        }
        Feature::FloatAtomicAdd => vec![
            features.float_atomics.shader_buffer_float32_atomic_add,
            features.float_atomics.shader_shared_float32_atomic_add,
        ],
        Feature::PreserveNan => vec![
            floats.shader_signed_zero_inf_nan_preserve_float32,
            floats.shader_signed_zero_inf_nan_preserve_float16
                | u32::from(newer.shader_float16 == vk::FALSE),
            floats.shader_signed_zero_inf_nan_preserve_float64
                | u32::from(core.shader_float64 == vk::FALSE),
        ],
        Feature::ExactFloat16 => vec![
            newer.shader_float16,
            floats.shader_rounding_mode_rte_float16,
            floats.shader_denorm_preserve_float16,
            u32::from(!is_tied || can_tie),
        ],
        Feature::TiedFloatControls => vec![u32::from(is_tied && can_tie)],
        Feature::PreserveDenormals32 => vec![floats.shader_denorm_preserve_float32, denormals32],
        Feature::FlushDenormals32 => vec![floats.shader_denorm_flush_to_zero_float32, denormals32],
        Feature::PreserveDenormals64 => vec![
            floats.shader_denorm_preserve_float64,
            u32::from(independences[0] == Independence::ALL || can_tie),
        ],
        Feature::DeviceAddresses => vec![newer.buffer_device_address],
        Feature::DescriptorIndexing => vec![
            newer.runtime_descriptor_array,
            newer.shader_uniform_buffer_array_non_uniform_indexing,
            newer.shader_sampled_image_array_non_uniform_indexing,
            newer.shader_storage_buffer_array_non_uniform_indexing,
            newer.shader_storage_image_array_non_uniform_indexing,
            newer.shader_uniform_texel_buffer_array_dynamic_indexing,
            newer.shader_storage_texel_buffer_array_dynamic_indexing,
            newer.shader_uniform_texel_buffer_array_non_uniform_indexing,
            newer.shader_storage_texel_buffer_array_non_uniform_indexing,
        ],
        Feature::Subgroups => {
            let needed = Subgroup::BASIC
                | Subgroup::VOTE
                | Subgroup::BALLOT
                | Subgroup::SHUFFLE
                | Subgroup::ARITHMETIC;
            vec![properties.subgroups.supported_operations.contains(needed).into()]
        }
        Feature::SubgroupSizeControl => {
            vec![newest.subgroup_size_control, newest.compute_full_subgroups]
        }
        Feature::MaximalReconvergence => vec![features.reconvergence.shader_maximal_reconvergence],
        Feature::GeometryShaders | Feature::PrimitiveIndex => vec![core.geometry_shader],
        Feature::TessellationShaders => vec![core.tessellation_shader],
        Feature::MeshShaders => vec![features.mesh.mesh_shader, features.mesh.task_shader],
        Feature::StreamOutput => {
            vec![features.feedback.transform_feedback, features.feedback.geometry_streams]
        }
        Feature::DrawParameters => vec![features.version_1_1.shader_draw_parameters],
        Feature::ClipDistances => vec![core.shader_clip_distance],
        Feature::CullDistances => vec![core.shader_cull_distance],
        Feature::DualSourceBlending => vec![core.dual_src_blend],
        Feature::Viewports => vec![core.multi_viewport],
        Feature::VertexLayer => {
            vec![extensions.contains(&ext::shader_viewport_index_layer::NAME).into()]
        }
        Feature::SampleShading | Feature::InterpolationFunctions => vec![core.sample_rate_shading],
        Feature::Demote => vec![newest.shader_demote_to_helper_invocation],
        Feature::StencilExport => {
            vec![extensions.contains(&ext::shader_stencil_export::NAME).into()]
        }
        Feature::Interlock => vec![
            features.interlock.fragment_shader_pixel_interlock,
            features.interlock.fragment_shader_sample_interlock,
        ],
        Feature::FullyCovered => {
            vec![properties.conservative.fully_covered_fragment_shader_input_variable]
        }
        Feature::Barycentrics => vec![features.barycentrics.fragment_shader_barycentric],
        Feature::VertexStores => vec![core.vertex_pipeline_stores_and_atomics],
        Feature::PixelStores => vec![core.fragment_stores_and_atomics],
        Feature::CubeArrays => vec![core.image_cube_array],
        Feature::GatherOffsets => vec![core.shader_image_gather_extended],
        Feature::MinimumLod => vec![core.shader_resource_min_lod],
        Feature::Residency => vec![core.shader_resource_residency],
        Feature::ReadWithoutFormat => vec![core.shader_storage_image_read_without_format],
        Feature::WriteWithoutFormat => vec![core.shader_storage_image_write_without_format],
        Feature::ExtendedStorageFormats => vec![core.shader_storage_image_extended_formats],
        Feature::MultisampledStorage => vec![core.shader_storage_image_multisample],
        Feature::Clock => vec![features.clock.shader_subgroup_clock],
        _ => return None,
    })
}
