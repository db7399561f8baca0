//! The render pass, the graphics pipeline and the commands of a draw.

use ash::vk;
use shadelift::reflection::Texture;

use super::convert;
use super::descriptors::image_view;
use super::objects::Objects;
use super::resources::Resource;
use crate::job::{BlendFactor, Face, IndexFormat, Topology};
use crate::plan::{BoundDraw, Plan};
use crate::{Error, Result};

fn targets(draw: &BoundDraw) -> impl Iterator<Item = usize> {
    draw.colors.iter().flatten().chain(&draw.depth).copied()
}

fn area(draw: &BoundDraw) -> vk::Rect2D {
    vk::Extent2D { width: draw.size[0], height: draw.size[1] }.into()
}

/// The pipeline and the commands each make their own, which are compatible.
fn render_pass(objects: &mut Objects, plan: &Plan, draw: &BoundDraw) -> Result<vk::RenderPass> {
    let layout = vk::ImageLayout::GENERAL;
    let describe = |block| {
        let format = convert::format(plan.texture(block).image.format)?;
        let description = vk::AttachmentDescription::default()
            .format(format)
            .samples(vk::SampleCountFlags::TYPE_1);
        Ok(description.initial_layout(layout).final_layout(layout))
    };
    let attachments = targets(draw).map(describe).collect::<Result<Vec<_>>>()?;
    let reference = |block: &Option<usize>| {
        let position = targets(draw).position(|target| Some(target) == *block);
        vk::AttachmentReference {
            attachment: position.map_or(vk::ATTACHMENT_UNUSED, |position| position as u32),
            layout,
        }
    };
    let (colors, depth) =
        (draw.colors.iter().map(reference).collect::<Vec<_>>(), reference(&draw.depth));
    let subpasses = [vk::SubpassDescription::default()
        .color_attachments(&colors)
        .depth_stencil_attachment(&depth)];
    let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
    objects.keep(
        unsafe { objects.device.create_render_pass(&info, None) },
        ash::Device::destroy_render_pass,
    )
}

fn check(objects: &Objects, draw: &BoundDraw) -> Result<()> {
    let (vulkan, limits) = (objects.vulkan, &objects.vulkan.profile.limits);
    if draw.colors.len() > limits.max_color_attachments as usize {
        return Err(Error::Unsupported(format!("{} colour targets", draw.colors.len())));
    }
    for (attribute, _) in &draw.attributes {
        let format = convert::format(attribute.format)?;
        let properties = unsafe {
            vulkan.instance.raw.get_physical_device_format_properties(vulkan.physical, format)
        };
        if !properties.buffer_features.contains(vk::FormatFeatureFlags::VERTEX_BUFFER)
            || attribute.location
                >= limits.max_vertex_input_attributes.min(limits.max_vertex_input_bindings)
            || attribute.stride() > limits.max_vertex_input_binding_stride
        {
            return Err(Error::Unsupported(format!(
                "the attribute at location {}",
                attribute.location
            )));
        }
    }
    Ok(())
}

pub(super) fn pipeline(
    objects: &mut Objects,
    plan: &Plan,
    draw: &BoundDraw,
    stages: &[vk::PipelineShaderStageCreateInfo],
    layout: vk::PipelineLayout,
) -> Result<vk::Pipeline> {
    check(objects, draw)?;
    let (mut bindings, mut attributes) = (Vec::new(), Vec::new());
    for (binding, (attribute, _)) in (0..).zip(&draw.attributes) {
        let input_rate = if attribute.per_instance {
            vk::VertexInputRate::INSTANCE
        } else {
            vk::VertexInputRate::VERTEX
        };
        bindings.push(vk::VertexInputBindingDescription {
            binding,
            stride: attribute.stride(),
            input_rate,
        });
        let (location, format) = (attribute.location, convert::format(attribute.format)?);
        attributes.push(vk::VertexInputAttributeDescription {
            location,
            binding,
            format,
            offset: 0,
        });
    }
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&bindings)
        .vertex_attribute_descriptions(&attributes);
    let assembly =
        vk::PipelineInputAssemblyStateCreateInfo::default().topology(topology(draw.state.topology));
    let tessellation =
        vk::PipelineTessellationStateCreateInfo::default().patch_control_points(draw.patch_points);
    // A negative height puts +y up.
    let [width, height] = draw.size.map(|size| size as f32);
    let viewports = [vk::Viewport {
        x: 0.0,
        y: height,
        width,
        height: -height,
        min_depth: 0.0,
        max_depth: 1.0,
    }];
    let scissors = [area(draw)];
    let viewport =
        vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let rasterization = rasterization(draw);
    let multisample = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let depth = draw.state.depth.iter().fold(
        vk::PipelineDepthStencilStateCreateInfo::default(),
        |info, depth| {
            info.depth_test_enable(true)
                .depth_write_enable(true)
                .depth_compare_op(convert::comparison(depth.compare))
        },
    );
    let blends: Vec<_> =
        (0..draw.colors.len() as u32).map(|location| blend(plan, draw, location)).collect();
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(stages)
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .tessellation_state(&tessellation)
        .viewport_state(&viewport)
        .rasterization_state(&rasterization)
        .multisample_state(&multisample)
        .depth_stencil_state(&depth)
        .color_blend_state(&blend)
        .layout(layout)
        .render_pass(render_pass(objects, plan, draw)?);
    let made = unsafe {
        objects.device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None)
    };
    objects.keep(
        made.map(|pipelines| pipelines[0]).map_err(|(_, error)| error),
        ash::Device::destroy_pipeline,
    )
}

fn rasterization(draw: &BoundDraw) -> vk::PipelineRasterizationStateCreateInfo<'static> {
    let front = if draw.state.counter_clockwise {
        vk::FrontFace::COUNTER_CLOCKWISE
    } else {
        vk::FrontFace::CLOCKWISE
    };
    vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0).front_face(front).cull_mode(
        match draw.state.cull {
            None => vk::CullModeFlags::NONE,
            Some(Face::Front) => vk::CullModeFlags::FRONT,
            Some(Face::Back) => vk::CullModeFlags::BACK,
        },
    )
}

fn blend(plan: &Plan, draw: &BoundDraw, location: u32) -> vk::PipelineColorBlendAttachmentState {
    let state = vk::PipelineColorBlendAttachmentState::default()
        .color_write_mask(vk::ColorComponentFlags::from_raw(plan.written_channels(location)));
    let Some(factors) = draw.state.blend else { return state };
    let [source, destination] = factors.map(|factor| match factor {
        BlendFactor::Zero => vk::BlendFactor::ZERO,
        BlendFactor::One => vk::BlendFactor::ONE,
        BlendFactor::SrcAlpha => vk::BlendFactor::SRC_ALPHA,
        BlendFactor::OneMinusSrcAlpha => vk::BlendFactor::ONE_MINUS_SRC_ALPHA,
        BlendFactor::Src1 => vk::BlendFactor::SRC1_COLOR,
        BlendFactor::OneMinusSrc1 => vk::BlendFactor::ONE_MINUS_SRC1_COLOR,
    });
    state
        .blend_enable(true)
        .src_color_blend_factor(source)
        .src_alpha_blend_factor(source)
        .dst_color_blend_factor(destination)
        .dst_alpha_blend_factor(destination)
}

pub fn topology(topology: Topology) -> vk::PrimitiveTopology {
    match topology {
        Topology::PointList => vk::PrimitiveTopology::POINT_LIST,
        Topology::LineList => vk::PrimitiveTopology::LINE_LIST,
        Topology::LineStrip => vk::PrimitiveTopology::LINE_STRIP,
        Topology::TriangleList => vk::PrimitiveTopology::TRIANGLE_LIST,
        Topology::TriangleStrip => vk::PrimitiveTopology::TRIANGLE_STRIP,
        Topology::LineListAdjacency => vk::PrimitiveTopology::LINE_LIST_WITH_ADJACENCY,
        Topology::LineStripAdjacency => vk::PrimitiveTopology::LINE_STRIP_WITH_ADJACENCY,
        Topology::TriangleListAdjacency => vk::PrimitiveTopology::TRIANGLE_LIST_WITH_ADJACENCY,
        Topology::TriangleStripAdjacency => vk::PrimitiveTopology::TRIANGLE_STRIP_WITH_ADJACENCY,
        Topology::PatchList => vk::PrimitiveTopology::PATCH_LIST,
    }
}

/// The pipeline and its descriptors are bound already.
pub(super) fn record(
    objects: &mut Objects,
    commands: vk::CommandBuffer,
    plan: &Plan,
    draw: &BoundDraw,
    resources: &[Resource],
) -> Result<()> {
    let (device, pass, [width, height]) =
        (objects.device, render_pass(objects, plan, draw)?, draw.size);
    let view = |block: usize| {
        image_view(objects, resources[block].image, plan.texture(block), &Texture::default())
    };
    let views = targets(draw).map(view).collect::<Result<Vec<_>>>()?;
    let info = vk::FramebufferCreateInfo::default()
        .render_pass(pass)
        .attachments(&views)
        .width(width)
        .height(height)
        .layers(1);
    let framebuffer = objects.keep(
        unsafe { device.create_framebuffer(&info, None) },
        ash::Device::destroy_framebuffer,
    )?;
    let info = vk::RenderPassBeginInfo::default()
        .render_pass(pass)
        .framebuffer(framebuffer)
        .render_area(area(draw));
    let (count, first, instances) =
        (draw.state.vertices, draw.state.first, draw.instances.len() as u32);
    unsafe {
        device.cmd_begin_render_pass(commands, &info, vk::SubpassContents::INLINE);
        for (binding, (_, span)) in (0..).zip(&draw.attributes) {
            device.cmd_bind_vertex_buffers(
                commands,
                binding,
                &[resources[span.block].buffer],
                &[span.range.start as u64],
            );
        }
        if let Some([x, y, z]) = draw.state.workgroups {
            let functions =
                ash::ext::mesh_shader::Device::new(&objects.vulkan.instance.raw, device);
            functions.cmd_draw_mesh_tasks(commands, x, y, z);
        } else if let Some((span, format, base)) = &draw.index_buffer {
            let width = if *format == IndexFormat::Uint16 {
                vk::IndexType::UINT16
            } else {
                vk::IndexType::UINT32
            };
            device.cmd_bind_index_buffer(
                commands,
                resources[span.block].buffer,
                span.range.start as u64,
                width,
            );
            device.cmd_draw_indexed(commands, count, instances, first, *base, draw.instances.start);
        } else {
            device.cmd_draw(commands, count, instances, first, draw.instances.start);
        }
        device.cmd_end_render_pass(commands);
    }
    Ok(())
}
