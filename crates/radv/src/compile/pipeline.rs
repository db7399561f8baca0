//! A program's pipeline, with the state that RADV compiles into its shaders.

use std::io::Cursor;

use ash::vk;
use shadelift_run::job::Draw;
use shadelift_run::{Job, interop};

use crate::{Program, Result};

pub(super) fn create(device: &ash::Device, program: &Program) -> Result<vk::Pipeline> {
    let (layout, mut stages) = (layout(device, program)?, Vec::new());
    for (stage, module) in &program.modules {
        let words = ash::util::read_spv(&mut Cursor::new(module))?;
        let info = vk::ShaderModuleCreateInfo::default().code(&words);
        stages.push(
            vk::PipelineShaderStageCreateInfo::default()
                .stage(interop::stage(*stage))
                .module(unsafe { device.create_shader_module(&info, None) }?)
                .name(c"main"),
        );
    }
    if let Some(draw) = &program.job.draw {
        return graphics(device, &program.job, draw, &stages, layout);
    }
    let info = vk::ComputePipelineCreateInfo::default().stage(stages[0]).layout(layout);
    let made = unsafe { device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
    Ok(made.map_err(|(_, error)| error)?[0])
}

fn layout(device: &ash::Device, program: &Program) -> Result<vk::PipelineLayout> {
    let describe = |parts: &Vec<shadelift::reflection::Binding>| {
        vk::DescriptorSetLayoutBinding::default()
            .binding(parts[0].binding)
            .descriptor_count(parts[0].count.unwrap_or(1))
            .stage_flags(vk::ShaderStageFlags::ALL)
            .descriptor_type(match &parts[..] {
                [only] => interop::descriptor_type(only.kind),
                _ => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
            })
    };
    let bindings: Vec<_> = program.bindings()?.iter().map(describe).collect();
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    let sets = [unsafe { device.create_descriptor_set_layout(&info, None) }?];
    let ranges =
        [vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::ALL).size(128)];
    let info =
        vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&ranges);
    Ok(unsafe { device.create_pipeline_layout(&info, None) }?)
}

fn graphics(
    device: &ash::Device,
    job: &Job,
    draw: &Draw,
    stages: &[vk::PipelineShaderStageCreateInfo],
    layout: vk::PipelineLayout,
) -> Result<vk::Pipeline> {
    // Each attribute has the binding of its location, and so a descriptor of its own.
    let (mut bindings, mut attributes) = (Vec::new(), Vec::new());
    for attribute in &draw.attributes {
        let (location, offset) = (attribute.location, attribute.offset);
        bindings.push(vk::VertexInputBindingDescription {
            binding: location,
            stride: attribute.stride(),
            input_rate: vk::VertexInputRate::from_raw(attribute.per_instance.into()),
        });
        let (binding, format) = (location, interop::format(attribute.format)?);
        attributes.push(vk::VertexInputAttributeDescription { location, binding, format, offset });
    }
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&bindings)
        .vertex_attribute_descriptions(&attributes);
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
        .topology(interop::topology(draw.topology));
    if draw.hull.is_some() && draw.patch_points.is_none() {
        return Err("a draw with tessellation needs `patch_points`".into());
    }
    let tessellation = vk::PipelineTessellationStateCreateInfo::default()
        .patch_control_points(draw.patch_points.unwrap_or(1));
    let viewport =
        vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
    let dynamic = vk::PipelineDynamicStateCreateInfo::default()
        .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
    let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let multisample = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let depth = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(draw.depth.is_some())
        .depth_write_enable(draw.depth.is_some());
    let blends = vec![blend(draw); draw.colors.len()];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
    let format_of = |name: Option<&String>| match name.and_then(|name| job.textures.get(name)) {
        Some(texture) => interop::format(texture.format),
        None => Ok(vk::Format::UNDEFINED),
    };
    let colors = draw.colors.iter().map(|name| format_of(name.as_ref()));
    let colors = colors.collect::<shadelift_run::Result<Vec<_>>>()?;
    let mut targets = vk::PipelineRenderingCreateInfo::default()
        .color_attachment_formats(&colors)
        .depth_attachment_format(format_of(draw.depth.as_ref().map(|depth| &depth.texture))?);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(stages)
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .tessellation_state(&tessellation)
        .viewport_state(&viewport)
        .dynamic_state(&dynamic)
        .rasterization_state(&rasterization)
        .multisample_state(&multisample)
        .depth_stencil_state(&depth)
        .color_blend_state(&blend)
        .layout(layout)
        .push_next(&mut targets);
    let made =
        unsafe { device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
    Ok(made.map_err(|(_, error)| error)?[0])
}

/// The code depends only on whether blending reads alpha, and a second source.
fn blend(draw: &Draw) -> vk::PipelineColorBlendAttachmentState {
    let factor = match draw.reads_second_source() {
        true => vk::BlendFactor::SRC1_ALPHA,
        false => vk::BlendFactor::SRC_ALPHA,
    };
    vk::PipelineColorBlendAttachmentState::default()
        .color_write_mask(vk::ColorComponentFlags::RGBA)
        .blend_enable(draw.blend.is_some())
        .src_color_blend_factor(vk::BlendFactor::SRC_ALPHA)
        .dst_color_blend_factor(factor)
}
