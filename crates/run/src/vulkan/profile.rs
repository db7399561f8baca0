//! What a device can do, as a host profile.
//!
//! Features that became core in Vulkan 1.2 or 1.3 count only from that version on.

use std::ffi::CStr;

use ash::{ext, vk};
use shadelift::options::{Api, Feature};
use shadelift::{Host, Stage};

use super::convert;
use super::instance::Instance;
use super::switches::Switches;
use crate::Result;
use crate::device::{has_fragile_loop_exits, is_lavapipe};

pub(super) struct Profile {
    pub name: String,
    pub limits: vk::PhysicalDeviceLimits,
    pub offered: Switches,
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

#[derive(Default)]
struct Properties {
    subgroups: vk::PhysicalDeviceSubgroupProperties<'static>,
    version_1_2: vk::PhysicalDeviceVulkan12Properties<'static>,
    version_1_3: vk::PhysicalDeviceVulkan13Properties<'static>,
    mesh: vk::PhysicalDeviceMeshShaderPropertiesEXT<'static>,
    feedback: vk::PhysicalDeviceTransformFeedbackPropertiesEXT<'static>,
    robustness: vk::PhysicalDeviceRobustness2PropertiesEXT<'static>,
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
        if extensions.contains(&ext::robustness2::NAME) {
            chain = chain.push_next(&mut properties.robustness);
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
    pub fn of(owner: &Instance, physical: vk::PhysicalDevice) -> Result<Self> {
        let instance = &owner.raw;
        let core = unsafe { instance.get_physical_device_properties(physical) };
        let api = match vk::api_version_minor(core.api_version) {
            ..=1 => Api::Vulkan1_1,
            2 => Api::Vulkan1_2,
            _ => Api::Vulkan1_3,
        };
        let mut offered = Switches::offered(owner, physical, api)?;
        let properties = Properties::of(instance, physical, api, &offered.extensions);
        let mut host = Host::minimal(api);
        for &feature in Feature::ALL {
            let promises = promises(feature, &offered, &properties);
            let is_present = match (offered.has(feature), promises) {
                (None, None) => host.has(feature),
                (is_offered, promises) => {
                    is_offered != Some(false) && !promises.unwrap_or_default().contains(&vk::FALSE)
                }
            };
            host.features.set(feature, is_present);
        }
        set_limits(&mut host, &core.limits, &properties);
        let is_wide =
            core.limits.min_texel_gather_offset <= -32 && core.limits.max_texel_gather_offset >= 31;
        host.features.set(Feature::WideGatherOffsets, is_wide && host.has(Feature::GatherOffsets));
        let granularity = properties.robustness.robust_uniform_buffer_access_size_alignment;
        host.features.set(Feature::CoarseUniformBounds, granularity > 16);
        let name = core.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned();
        host.features.set(Feature::FragileLoopExits, has_fragile_loop_exits(&name));
        host.features.set(Feature::SlowTables, is_lavapipe(&name));
        host.features.set(Feature::FirmRounding, is_lavapipe(&name) || name.contains("RADV"));
        const NVIDIA: u32 = 0x10de;
        host.features.set(Feature::FragileMeshSubgroups, core.vendor_id == NVIDIA);
        // It crashes when asked for the residency of a texture that is not sparse, and no job's is.
        host.features.set(Feature::Residency, host.has(Feature::Residency) && !is_lavapipe(&name));
        let profile = Self {
            name,
            limits: core.limits,
            sized_stages: properties.version_1_3.required_subgroup_size_stages,
            stream_buffers: properties.feedback.max_transform_feedback_buffers,
            selects_stream: properties.feedback.transform_feedback_rasterization_stream_select
                == vk::TRUE,
            shows_executables: offered.executables.pipeline_executable_info == vk::TRUE,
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
            offered,
        };
        Ok(profile)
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
    let mesh = &properties.mesh;
    // `Profile::host` gives each of the two stages its own workgroups.
    (limits.mesh_threads, limits.mesh_bytes) = (None, None);
    limits.mesh_vertices = Some(mesh.max_mesh_output_vertices);
    limits.mesh_primitives = Some(mesh.max_mesh_output_primitives);
    limits.geometry_vertices = Some(device.max_geometry_output_vertices);
    limits.color_targets = Some(device.max_fragment_output_attachments);
    let alignment =
        device.min_storage_buffer_offset_alignment.max(device.min_texel_buffer_offset_alignment);
    limits.storage_buffer_alignment = (alignment as u32).max(4);
    limits.subgroup_sizes = match &properties.version_1_3 {
        sizes if sizes.min_subgroup_size != 0 => [sizes.min_subgroup_size, sizes.max_subgroup_size],
        _ => [properties.subgroups.subgroup_size; 2],
    };
}

/// The properties that must all hold for `feature`, if it rests on any.
fn promises(
    feature: Feature,
    offered: &Switches,
    properties: &Properties,
) -> Option<Vec<vk::Bool32>> {
    use vk::SubgroupFeatureFlags as Subgroup;
    let Switches { core, version_1_2: newer, .. } = offered;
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
        Feature::Subgroups => {
            let needed = Subgroup::BASIC
                | Subgroup::VOTE
                | Subgroup::BALLOT
                | Subgroup::SHUFFLE
                | Subgroup::ARITHMETIC;
            vec![properties.subgroups.supported_operations.contains(needed).into()]
        }
        Feature::FullyCovered => {
            vec![properties.conservative.fully_covered_fragment_shader_input_variable]
        }
        _ => return None,
    })
}
