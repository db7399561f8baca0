//! The pipeline: its shader stages, with their overrides and subgroup size.

use std::ffi::CStr;

use ash::vk;
use shadelift::Code;
use shadelift::options::Feature;

use super::convert;
use super::objects::Objects;
use crate::job::to_bytes;
use crate::plan::{BoundShader, Pass, Plan, Program, Work};
use crate::{Error, Result};

/// What a stage's description points to.
struct Module<'a> {
    shader: &'a BoundShader,
    raw: vk::ShaderModule,
    entry_point: &'a CStr,
    entries: Vec<vk::SpecializationMapEntry>,
    data: Vec<u8>,
}

type SubgroupSize = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo<'static>;

impl<'a> Module<'a> {
    fn new(objects: &mut Objects, shader: &'a BoundShader) -> Result<Self> {
        let (words, entry_point) = match &shader.program {
            Program::Code(Code::Spirv(words)) => (words, c"main"),
            Program::Ready { words, entry } => (words, entry.as_c_str()),
            _ => return Err(Error::Unsupported("Vulkan runs only SPIR-V".to_owned())),
        };
        let module = unsafe {
            objects
                .device
                .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None)
        };
        let raw = objects.keep(module, ash::Device::destroy_shader_module)?;
        let size = size_of::<u32>();
        let entry =
            |id| vk::SpecializationMapEntry { constant_id: id, offset: id * size as u32, size };
        let entries = (0..shader.overrides.len() as u32).map(entry).collect();
        Ok(Self { shader, raw, entry_point, entries, data: to_bytes(&shader.overrides) })
    }

    fn parts(&self) -> (vk::SpecializationInfo<'_>, SubgroupSize) {
        let size = self.shader.reflection.waves.and_then(|waves| waves.subgroup_size);
        let size = size.filter(|_| self.shader.host.has(Feature::SubgroupSizeControl));
        let overrides =
            vk::SpecializationInfo::default().map_entries(&self.entries).data(&self.data);
        (overrides, SubgroupSize::default().required_subgroup_size(size.unwrap_or(0)))
    }

    fn stage<'p>(
        &'p self,
        (overrides, size): &'p mut (vk::SpecializationInfo, SubgroupSize),
    ) -> vk::PipelineShaderStageCreateInfo<'p> {
        let stage = self.shader.reflection.stage;
        let mut info = vk::PipelineShaderStageCreateInfo::default()
            .stage(convert::stage(stage))
            .module(self.raw)
            .name(self.entry_point)
            .specialization_info(overrides);
        if size.required_subgroup_size == 0 {
            return info;
        }
        if stage.has_workgroups()
            && self.shader.workgroup_size()[0].is_multiple_of(size.required_subgroup_size)
        {
            info.flags |= vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
        }
        info.push_next(size)
    }
}

pub(super) fn create(
    objects: &mut Objects,
    plan: &Plan,
    pass: &Pass,
    layout: vk::PipelineLayout,
    flags: vk::PipelineCreateFlags,
) -> Result<vk::Pipeline> {
    let modules = pass
        .shaders
        .iter()
        .map(|shader| Module::new(objects, shader))
        .collect::<Result<Vec<_>>>()?;
    objects.vulkan.instance.check_messages()?;
    let mut parts: Vec<_> = modules.iter().map(Module::parts).collect();
    let stages: Vec<_> =
        modules.iter().zip(&mut parts).map(|(module, parts)| module.stage(parts)).collect();
    if let Work::Draw(draw) = &pass.work {
        return super::draw::pipeline(objects, plan, pass, draw, &stages, layout, flags);
    }
    let info =
        vk::ComputePipelineCreateInfo::default().stage(stages[0]).layout(layout).flags(flags);
    let made = unsafe {
        objects.device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None)
    };
    objects.keep(
        made.map(|pipelines| pipelines[0]).map_err(|(_, error)| error),
        ash::Device::destroy_pipeline,
    )
}
