//! What is turned on when a device is made: Vulkan's features and extensions, for each of a profile's features.

use std::ffi::CStr;

use ash::{ext, khr, vk};
use shadelift::options::{Api, Feature, Features};

use super::instance::Instance;
use crate::Result;

macro_rules! feature_structures {
    ($($field:ident: $structure:ident, $extension:expr;)*) => {
        /// A structure stays all false unless the device has its version or extension.
        #[derive(Clone)]
        pub(super) struct Switches {
            api: Api,
            pub extensions: Vec<&'static CStr>,
            pub core: vk::PhysicalDeviceFeatures,
            pub version_1_1: vk::PhysicalDeviceVulkan11Features<'static>,
            pub version_1_2: vk::PhysicalDeviceVulkan12Features<'static>,
            pub version_1_3: vk::PhysicalDeviceVulkan13Features<'static>,
            $(pub $field: vk::$structure<'static>,)*
        }

        impl Switches {
            fn new(api: Api, extensions: Vec<&'static CStr>) -> Self {
                let (core, version_1_1, version_1_2, version_1_3) = Default::default();
                Self { api, extensions, core, version_1_1, version_1_2, version_1_3, $($field: Default::default(),)* }
            }

            fn chain(&mut self) -> vk::PhysicalDeviceFeatures2<'_> {
                self.version_1_1.p_next = std::ptr::null_mut();
                self.version_1_2.p_next = std::ptr::null_mut();
                self.version_1_3.p_next = std::ptr::null_mut();
                $(self.$field.p_next = std::ptr::null_mut();)*
                let mut chain = vk::PhysicalDeviceFeatures2::default().features(self.core);
                if self.api >= Api::Vulkan1_2 {
                    chain = chain.push_next(&mut self.version_1_1).push_next(&mut self.version_1_2);
                }
                if self.api >= Api::Vulkan1_3 {
                    chain = chain.push_next(&mut self.version_1_3);
                }
                $(if self.extensions.contains(&$extension) {
                    chain = chain.push_next(&mut self.$field);
                })*
                chain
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
    portability: PhysicalDevicePortabilitySubsetFeaturesKHR, khr::portability_subset::NAME;
}

/// Those that the runner itself turns on wherever they are offered. The second is then obligatory.
const OWN_EXTENSIONS: [&CStr; 2] =
    [khr::pipeline_executable_properties::NAME, khr::portability_subset::NAME];

/// The extensions of `feature`, with those that they depend on.
fn extensions(feature: Feature, api: Api) -> &'static [&'static CStr] {
    match feature {
        Feature::RobustBuffers | Feature::RobustTextures => &[ext::robustness2::NAME],
        Feature::FloatAtomicAdd => &[ext::shader_atomic_float::NAME],
        Feature::MaximalReconvergence => &[khr::shader_maximal_reconvergence::NAME],
        Feature::MeshShaders if api == Api::Vulkan1_1 => {
            &[ext::mesh_shader::NAME, khr::spirv_1_4::NAME, khr::shader_float_controls::NAME]
        }
        Feature::MeshShaders => &[ext::mesh_shader::NAME],
        Feature::StreamOutput => &[ext::transform_feedback::NAME],
        Feature::VertexLayer => &[ext::shader_viewport_index_layer::NAME],
        Feature::StencilExport => &[ext::shader_stencil_export::NAME],
        Feature::Interlock => &[ext::fragment_shader_interlock::NAME],
        Feature::FullyCovered => &[ext::conservative_rasterization::NAME],
        Feature::Barycentrics => &[khr::fragment_shader_barycentric::NAME],
        Feature::Clock => &[khr::shader_clock::NAME],
        _ => &[],
    }
}

/// What Vulkan 1.3 took in, which output for an older version still names.
const DEMOTE_EXTENSION: &CStr = ext::shader_demote_to_helper_invocation::NAME;

impl Switches {
    /// All that the device has, of what the runner knows.
    pub fn offered(owner: &Instance, physical: vk::PhysicalDevice, api: Api) -> Result<Self> {
        let listed = unsafe { owner.raw.enumerate_device_extension_properties(physical) }?;
        let is_offered = |name: &&CStr| {
            listed.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
                && owner.can_validate(name)
        };
        let groups = Feature::ALL.iter().map(|&feature| extensions(feature, api));
        let groups = groups.chain(OWN_EXTENSIONS.chunks(1)).chain([&[DEMOTE_EXTENSION][..]]);
        let mut names: Vec<_> =
            groups.filter(|group| group.iter().all(is_offered)).flatten().copied().collect();
        names.sort_unstable();
        names.dedup();
        let mut offered = Self::new(api, names);
        let mut chain = offered.chain();
        unsafe { owner.raw.get_physical_device_features2(physical, &mut chain) };
        offered.core = chain.features;
        // These depend on extensions that stay off.
        offered.mesh.primitive_fragment_shading_rate_mesh_shader = vk::FALSE;
        offered.version_1_2.buffer_device_address_capture_replay = vk::FALSE;
        Ok(offered)
    }

    /// Whether all that `feature` needs is on, or `None` if it has no switch.
    pub fn has(&mut self, feature: Feature) -> Option<bool> {
        let names = extensions(feature, self.api);
        let has_extensions = names.iter().all(|name| self.extensions.contains(name));
        let flags = self.flags(feature);
        (flags.len() + names.len() > 0)
            .then(|| has_extensions && flags.iter().all(|flag| **flag == vk::TRUE))
    }

    /// Of these, only what `features` need, and what the runner's own fixed stages do.
    pub fn only(&self, features: Features) -> Self {
        let is_needed = |name: &&CStr| {
            OWN_EXTENSIONS.contains(name)
                || *name == DEMOTE_EXTENSION && features.contains(Feature::Demote)
                || features.iter().any(|feature| extensions(feature, self.api).contains(name))
        };
        let names = self.extensions.iter().copied().filter(is_needed).collect();
        let (mut chosen, mut offered) = (Self::new(self.api, names), self.clone());
        for feature in features.iter() {
            let pairs = chosen.flags(feature).into_iter().zip(offered.flags(feature));
            pairs.for_each(|(flag, offered)| *flag = *offered);
        }
        (chosen.executables, chosen.portability) = (self.executables, self.portability);
        chosen.core.independent_blend = self.core.independent_blend;
        chosen.core.large_points = self.core.large_points;
        chosen.core.full_draw_index_uint32 = self.core.full_draw_index_uint32;
        chosen
    }

    pub fn create_device(
        &mut self,
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        queue_family: u32,
    ) -> Result<ash::Device> {
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(queue_family)
            .queue_priorities(&[1.0])];
        let names: Vec<_> = self.extensions.iter().map(|name| name.as_ptr()).collect();
        let mut chain = self.chain();
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&names)
            .push_next(&mut chain);
        Ok(unsafe { instance.create_device(physical, &info, None) }?)
    }

    /// The flags that must all be set for `feature`.
    fn flags(&mut self, feature: Feature) -> Vec<&mut vk::Bool32> {
        let Self { core, version_1_2: newer, version_1_3: newest, .. } = self;
        match feature {
            Feature::BindingArrays => vec![
                &mut core.shader_uniform_buffer_array_dynamic_indexing,
                &mut core.shader_sampled_image_array_dynamic_indexing,
                &mut core.shader_storage_buffer_array_dynamic_indexing,
                &mut core.shader_storage_image_array_dynamic_indexing,
            ],
            Feature::RobustBuffers => {
                vec![&mut core.robust_buffer_access, &mut self.robustness.robust_buffer_access2]
            }
            Feature::RobustTextures => vec![&mut self.robustness.robust_image_access2],
            Feature::NarrowStorage => {
                vec![
                    &mut newer.storage_buffer8_bit_access,
                    &mut self.version_1_1.storage_buffer16_bit_access,
                ]
            }
            Feature::Float16 => vec![&mut newer.shader_float16],
            Feature::Float64 => vec![&mut core.shader_float64],
            Feature::Int64 => vec![&mut core.shader_int64],
            Feature::Int64Atomics => {
                vec![&mut newer.shader_buffer_int64_atomics, &mut newer.shader_shared_int64_atomics]
            }
            Feature::FloatAtomicAdd => vec![
                &mut self.float_atomics.shader_buffer_float32_atomic_add,
                &mut self.float_atomics.shader_shared_float32_atomic_add,
            ],
            Feature::DeviceAddresses => vec![&mut newer.buffer_device_address],
            Feature::DescriptorIndexing => vec![
                &mut newer.runtime_descriptor_array,
                &mut newer.shader_uniform_buffer_array_non_uniform_indexing,
                &mut newer.shader_sampled_image_array_non_uniform_indexing,
                &mut newer.shader_storage_buffer_array_non_uniform_indexing,
                &mut newer.shader_storage_image_array_non_uniform_indexing,
                &mut newer.shader_uniform_texel_buffer_array_dynamic_indexing,
                &mut newer.shader_storage_texel_buffer_array_dynamic_indexing,
                &mut newer.shader_uniform_texel_buffer_array_non_uniform_indexing,
                &mut newer.shader_storage_texel_buffer_array_non_uniform_indexing,
            ],
            Feature::SubgroupSizeControl => {
                vec![&mut newest.subgroup_size_control, &mut newest.compute_full_subgroups]
            }
            Feature::MaximalReconvergence => {
                vec![&mut self.reconvergence.shader_maximal_reconvergence]
            }
            Feature::GeometryShaders | Feature::PrimitiveIndex => vec![&mut core.geometry_shader],
            Feature::TessellationShaders => vec![&mut core.tessellation_shader],
            Feature::GeometryPointSize => {
                vec![&mut core.shader_tessellation_and_geometry_point_size]
            }
            Feature::MeshShaders => vec![&mut self.mesh.mesh_shader, &mut self.mesh.task_shader],
            Feature::StreamOutput => {
                vec![&mut self.feedback.transform_feedback, &mut self.feedback.geometry_streams]
            }
            Feature::DrawParameters => vec![&mut self.version_1_1.shader_draw_parameters],
            Feature::ClipDistances => vec![&mut core.shader_clip_distance],
            Feature::CullDistances => vec![&mut core.shader_cull_distance],
            Feature::DualSourceBlending => vec![&mut core.dual_src_blend],
            Feature::Viewports => vec![&mut core.multi_viewport],
            Feature::VertexLayer if self.api >= Api::Vulkan1_2 => {
                vec![&mut newer.shader_output_layer, &mut newer.shader_output_viewport_index]
            }
            Feature::SampleShading | Feature::InterpolationFunctions => {
                vec![&mut core.sample_rate_shading]
            }
            Feature::Demote => vec![&mut newest.shader_demote_to_helper_invocation],
            Feature::Interlock => vec![
                &mut self.interlock.fragment_shader_pixel_interlock,
                &mut self.interlock.fragment_shader_sample_interlock,
            ],
            Feature::Barycentrics => vec![&mut self.barycentrics.fragment_shader_barycentric],
            Feature::VertexStores => vec![&mut core.vertex_pipeline_stores_and_atomics],
            Feature::PixelStores => vec![&mut core.fragment_stores_and_atomics],
            Feature::CubeArrays => vec![&mut core.image_cube_array],
            Feature::GatherOffsets => vec![&mut core.shader_image_gather_extended],
            Feature::MinimumLod => vec![&mut core.shader_resource_min_lod],
            Feature::Residency => vec![&mut core.shader_resource_residency],
            Feature::ReadWithoutFormat => vec![&mut core.shader_storage_image_read_without_format],
            Feature::WriteWithoutFormat => {
                vec![&mut core.shader_storage_image_write_without_format]
            }
            Feature::ExtendedStorageFormats => {
                vec![&mut core.shader_storage_image_extended_formats]
            }
            Feature::MultisampledStorage => vec![&mut core.shader_storage_image_multisample],
            Feature::NarrowerInputs => vec![&mut newest.maintenance4],
            Feature::Clock => vec![&mut self.clock.shader_subgroup_clock],
            _ => Vec::new(),
        }
    }
}
