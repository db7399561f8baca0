//! The render pass, the graphics pipeline and the commands of a draw.

use std::ptr::null;

use ash::ext::transform_feedback;
use ash::vk;
use shadelift::Stage;
use shadelift::reflection::{BuiltIn, Slot};

use super::convert;
use super::descriptors::create_view;
use super::objects::Objects;
use super::resources::Resource;
use crate::job::{BlendFactor, Face, IndexFormat, Topology};
use crate::plan::{BoundDraw, Pass, Plan, Shape, Span};
use crate::{Error, Result};

fn area(draw: &BoundDraw) -> vk::Rect2D {
    let [width, height] = draw.targets.shape.size;
    vk::Extent2D { width, height }.into()
}

fn samples(draw: &BoundDraw) -> vk::SampleCountFlags {
    vk::SampleCountFlags::from_raw(draw.targets.shape.samples)
}

/// The pipeline and the commands each make their own, which are compatible.
fn render_pass(objects: &mut Objects, plan: &Plan, draw: &BoundDraw) -> Result<vk::RenderPass> {
    let layout = vk::ImageLayout::GENERAL;
    let describe = |block| {
        let format = convert::image_format(plan.texture(block))?;
        let description =
            vk::AttachmentDescription::default().format(format).samples(samples(draw));
        Ok(description.initial_layout(layout).final_layout(layout))
    };
    let attachments = draw.targets.attachments().map(describe).collect::<Result<Vec<_>>>()?;
    let reference = |block: &Option<usize>| {
        let position = draw.targets.attachments().position(|target| Some(target) == *block);
        vk::AttachmentReference {
            attachment: position.map_or(vk::ATTACHMENT_UNUSED, |position| position as u32),
            layout,
        }
    };
    let (colors, depth) = (
        draw.targets.colors.iter().map(reference).collect::<Vec<_>>(),
        reference(&draw.targets.depth),
    );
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
    if draw.targets.colors.len() > limits.max_color_attachments as usize {
        return Err(Error::Unsupported(format!("{} colour targets", draw.targets.colors.len())));
    }
    if draw.streams.len() > vulkan.profile.stream_buffers as usize {
        return Err(Error::Unsupported(format!("{} stream output buffers", draw.streams.len())));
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
    pass: &Pass,
    draw: &BoundDraw,
    stages: &[vk::PipelineShaderStageCreateInfo],
    layout: vk::PipelineLayout,
    flags: vk::PipelineCreateFlags,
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
    let [left, top, width, height] = draw.viewport();
    let viewports = [vk::Viewport {
        x: left,
        y: top + height,
        width,
        height: -height,
        min_depth: 0.0,
        max_depth: 1.0,
    }];
    let scissors = [area(draw)];
    let viewport =
        vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let mut rasterization = rasterization(draw);
    let mut stream = vk::PipelineRasterizationStateStreamCreateInfoEXT::default()
        .rasterization_stream(rasterized_stream(objects, pass)?);
    if stream.rasterization_stream != 0 {
        rasterization = rasterization.push_next(&mut stream);
    }
    let multisample =
        vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(samples(draw));
    let depth = depth_and_stencil(draw);
    let blends: Vec<_> =
        (0..draw.targets.colors.len() as u32).map(|location| blend(pass, draw, location)).collect();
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
        .flags(flags)
        .render_pass(render_pass(objects, plan, draw)?);
    let made = unsafe {
        objects.device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None)
    };
    objects.keep(
        made.map(|pipelines| pipelines[0]).map_err(|(_, error)| error),
        ash::Device::destroy_pipeline,
    )
}

/// The stream that has the position.
fn rasterized_stream(objects: &Objects, pass: &Pass) -> Result<u32> {
    let mut outputs =
        pass.shader(Stage::Geometry).into_iter().flat_map(|it| &it.reflection.outputs);
    let position = outputs.find(|output| output.slot == Slot::BuiltIn(BuiltIn::Position));
    let stream = position.map_or(0, |position| position.stream.into());
    if stream != 0 && !objects.vulkan.profile.selects_stream {
        return Err(Error::Unsupported(format!("rasterizing stream {stream}")));
    }
    Ok(stream)
}

fn depth_and_stencil(draw: &BoundDraw) -> vk::PipelineDepthStencilStateCreateInfo<'static> {
    let mut info = vk::PipelineDepthStencilStateCreateInfo::default();
    if let Some(depth) = &draw.state.depth {
        let compare = convert::comparison(depth.compare);
        info = info.depth_test_enable(true).depth_write_enable(true).depth_compare_op(compare);
    }
    let Some(stencil) = &draw.state.stencil else { return info };
    let face = vk::StencilOpState {
        fail_op: convert::stencil_operation(stencil.fail),
        pass_op: convert::stencil_operation(stencil.pass),
        depth_fail_op: convert::stencil_operation(stencil.depth_fail),
        compare_op: convert::comparison(stencil.compare),
        compare_mask: u8::MAX.into(),
        write_mask: u8::MAX.into(),
        reference: stencil.reference.into(),
    };
    info.stencil_test_enable(true).front(face).back(face)
}

fn rasterization(draw: &BoundDraw) -> vk::PipelineRasterizationStateCreateInfo<'static> {
    let front = if draw.state.counter_clockwise {
        vk::FrontFace::COUNTER_CLOCKWISE
    } else {
        vk::FrontFace::CLOCKWISE
    };
    vk::PipelineRasterizationStateCreateInfo::default()
        .rasterizer_discard_enable(draw.targets.is_empty())
        .line_width(1.0)
        .front_face(front)
        .cull_mode(match draw.state.cull {
            None => vk::CullModeFlags::NONE,
            Some(Face::Front) => vk::CullModeFlags::FRONT,
            Some(Face::Back) => vk::CullModeFlags::BACK,
        })
}

fn blend(pass: &Pass, draw: &BoundDraw, location: u32) -> vk::PipelineColorBlendAttachmentState {
    let state = vk::PipelineColorBlendAttachmentState::default()
        .color_write_mask(vk::ColorComponentFlags::from_raw(pass.written_channels(location)));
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
        Topology::TriangleFan => vk::PrimitiveTopology::TRIANGLE_FAN,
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
    let (device, pass) = (objects.device, render_pass(objects, plan, draw)?);
    let Shape { size: [width, height], level, ref layers, .. } = draw.targets.shape;
    let view = |block: usize| {
        let texture = plan.texture(block);
        let range = vk::ImageSubresourceRange {
            aspect_mask: convert::all_aspects(texture),
            base_mip_level: level,
            level_count: 1,
            base_array_layer: layers.start,
            layer_count: layers.len() as u32,
        };
        let kind = vk::ImageViewType::TYPE_2D_ARRAY;
        create_view(objects, resources[block].image, texture, kind, range)
    };
    let views = draw.targets.attachments().map(view).collect::<Result<Vec<_>>>()?;
    let info = vk::FramebufferCreateInfo::default()
        .render_pass(pass)
        .attachments(&views)
        .width(width)
        .height(height)
        .layers(layers.len() as u32);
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
        let feedback = (!draw.streams.is_empty())
            .then(|| begin_stream_output(objects, commands, draw, resources));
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
        if let Some(functions) = feedback {
            (functions.cmd_end_transform_feedback_ext)(commands, 0, 0, null(), null());
        }
        device.cmd_end_render_pass(commands);
    }
    Ok(())
}

fn begin_stream_output(
    objects: &Objects,
    commands: vk::CommandBuffer,
    draw: &BoundDraw,
    resources: &[Resource],
) -> transform_feedback::DeviceFn {
    let extension = transform_feedback::Device::new(&objects.vulkan.instance.raw, objects.device);
    let functions = extension.fp().clone();
    for (slot, span) in (0..).zip(&draw.streams) {
        let Some(Span { block, range }) = span else { continue };
        let (buffer, offset, size) =
            (resources[*block].buffer, range.start as u64, range.len() as u64);
        let bind = functions.cmd_bind_transform_feedback_buffers_ext;
        unsafe { bind(commands, slot, 1, &buffer, &offset, &size) };
    }
    unsafe { (functions.cmd_begin_transform_feedback_ext)(commands, 0, 0, null(), null()) };
    functions
}
