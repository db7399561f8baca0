//! The one command buffer of a job: textures in, each pass, textures out. Images stay in the general layout.
//! A timed job does all but the last step once for each round.

use std::time::Duration;

use ash::vk;

use super::descriptors::{self, Layout};
use super::measure::Stopwatch;
use super::objects::Objects;
use super::resources::{Resource, extent, whole_image};
use super::{convert, pipeline};
use crate::plan::{Partner, Pass, Plan, TextureUse, Work};
use crate::{Error, Result};

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

pub(super) fn record(
    objects: &mut Objects,
    plan: &Plan,
    resources: &[Resource],
    stopwatch: Option<&Stopwatch>,
) -> Result<vk::CommandBuffer> {
    let device = objects.device;
    let info = vk::CommandPoolCreateInfo::default().queue_family_index(objects.vulkan.queue_family);
    let pool = objects.keep(
        unsafe { device.create_command_pool(&info, None) },
        ash::Device::destroy_command_pool,
    )?;
    let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
    let commands = unsafe { device.allocate_command_buffers(&info) }?[0];
    unsafe { device.begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default()) }?;

    let textures = plan
        .blocks
        .iter()
        .zip(resources)
        .filter_map(|(block, resource)| Some((block.texture.as_ref()?, resource)));
    let transitions: Vec<_> = textures
        .clone()
        .filter(|(texture, _)| !matches!(texture.partner, Partner::Depth(_)))
        .map(|(texture, resource)| first_transition(texture, resource.image))
        .collect();
    let textures = textures.filter(|(texture, _)| texture.image.samples == 1);
    barrier(device, commands, &transitions);
    let mut pipelines = Vec::new();
    for pass in plan.passes() {
        let layout = descriptors::create(objects, plan, pass, resources)?;
        let pipeline = pipeline::create(objects, plan, pass, layout.raw, Default::default())?;
        pipelines.push((pass, layout, pipeline));
    }
    for round in 0..stopwatch.map_or(1, |stopwatch| stopwatch.rounds) {
        resources.iter().for_each(|it| it.copy(device, commands, [it.visible, it.buffer]));
        barrier(device, commands, &[]);
        for (texture, &Resource { buffer, image, .. }) in textures.clone() {
            let levels = levels(texture);
            unsafe { device.cmd_copy_buffer_to_image(commands, buffer, image, GENERAL, &levels) };
        }
        barrier(device, commands, &[]);
        for &(pass, ref layout, pipeline) in &pipelines {
            let stopwatch = stopwatch.filter(|_| std::ptr::eq(pass, &plan.main));
            bind(device, commands, pass, layout, pipeline);
            stopwatch.inspect(|it| it.mark(device, commands, 2 * round));
            match &pass.work {
                Work::Draw(draw) => super::draw::record(objects, commands, plan, draw, resources)?,
                &Work::Dispatch([x, y, z]) => unsafe { device.cmd_dispatch(commands, x, y, z) },
            }
            stopwatch.inspect(|it| it.mark(device, commands, 2 * round + 1));
            barrier(device, commands, &[]);
        }
    }
    for (texture, resource) in textures {
        unsafe {
            device.cmd_copy_image_to_buffer(
                commands,
                resource.image,
                GENERAL,
                resource.buffer,
                &levels(texture),
            )
        };
    }
    barrier(device, commands, &[]);
    resources.iter().for_each(|it| it.copy(device, commands, [it.buffer, it.visible]));
    barrier(device, commands, &[]);
    unsafe { device.end_command_buffer(commands) }?;
    Ok(commands)
}

fn bind(
    device: &ash::Device,
    commands: vk::CommandBuffer,
    pass: &Pass,
    layout: &Layout,
    pipeline: vk::Pipeline,
) {
    let point = match pass.work {
        Work::Draw(_) => vk::PipelineBindPoint::GRAPHICS,
        Work::Dispatch(_) => vk::PipelineBindPoint::COMPUTE,
    };
    unsafe { device.cmd_bind_pipeline(commands, point, pipeline) };
    if !layout.sets.is_empty() {
        unsafe {
            device.cmd_bind_descriptor_sets(commands, point, layout.raw, 0, &layout.sets, &[])
        };
    }
    for shader in &pass.shaders {
        if let Some(offset) = shader.push_constant_offset() {
            // Ready modules share theirs.
            let readers =
                pass.shaders.iter().filter(|it| it.push_constant_offset() == Some(offset));
            let stage = readers.fold(vk::ShaderStageFlags::empty(), |all, reader| {
                all | convert::stage(reader.reflection.stage)
            });
            unsafe {
                device.cmd_push_constants(commands, layout.raw, stage, offset, &shader.runtime_data)
            };
        }
    }
}

fn first_transition(texture: &TextureUse, image: vk::Image) -> vk::ImageMemoryBarrier<'static> {
    vk::ImageMemoryBarrier::default()
        .image(image)
        .new_layout(GENERAL)
        .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)
        .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
        .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
        .subresource_range(whole_image(texture).aspect_mask(convert::all_aspects(texture)))
}

/// Makes everything before it visible to everything after it, the host included.
fn barrier(device: &ash::Device, commands: vk::CommandBuffer, images: &[vk::ImageMemoryBarrier]) {
    use vk::{AccessFlags as Access, PipelineStageFlags as Stages};
    let memory = vk::MemoryBarrier::default()
        .src_access_mask(Access::MEMORY_WRITE)
        .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE | Access::HOST_READ);
    let (before, after) = (Stages::ALL_COMMANDS, Stages::ALL_COMMANDS | Stages::HOST);
    unsafe {
        device.cmd_pipeline_barrier(
            commands,
            before,
            after,
            vk::DependencyFlags::empty(),
            &[memory],
            &[],
            images,
        )
    };
}

fn levels(texture: &TextureUse) -> Vec<vk::BufferImageCopy> {
    let image = &texture.image;
    let level = |level| {
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(convert::aspect(texture))
            .mip_level(level)
            .layer_count(image.layers);
        vk::BufferImageCopy::default()
            .buffer_offset(image.level_offset(level) as u64)
            .image_subresource(layers)
            .image_extent(extent(image.level_size(level)))
    };
    (0..image.levels).map(level).collect()
}

pub(super) fn submit(
    objects: &mut Objects,
    commands: vk::CommandBuffer,
    time_limit: Duration,
) -> Result<()> {
    let (vulkan, device, commands) = (objects.vulkan, objects.device, [commands]);
    let fence = objects.keep(
        unsafe { device.create_fence(&vk::FenceCreateInfo::default(), None) },
        ash::Device::destroy_fence,
    )?;
    unsafe {
        device.queue_submit(
            vulkan.queue,
            &[vk::SubmitInfo::default().command_buffers(&commands)],
            fence,
        )
    }?;
    let nanoseconds = u64::try_from(time_limit.as_nanos()).unwrap_or(u64::MAX);
    let waited = unsafe { device.wait_for_fences(&[fence], true, nanoseconds) };
    vulkan.is_hung.set(waited.is_err());
    waited.map_err(|error| {
        if error == vk::Result::TIMEOUT { Error::TimedOut(time_limit) } else { error.into() }
    })
}
