//! A plan's blocks on the device. Each is a buffer that the host sees; a texture is copied from and to its own.
//! For timing, shaders get a second buffer in the device's own memory.

use std::collections::BTreeSet;

use ash::vk;
use shadelift::reflection::Dimension;

use super::convert;
use super::objects::Objects;
use crate::plan::{Partner, Plan, TextureUse};
use crate::{Error, Result};

pub(super) struct Resource {
    pub buffer: vk::Buffer,
    /// The one that the host sees, which may be the same.
    pub visible: vk::Buffer,
    /// Null unless the block is a texture.
    pub image: vk::Image,
    mapped: *mut [u8],
}

impl Resource {
    /// Records a copy of the whole contents, unless the two buffers are one.
    pub fn copy(
        &self,
        device: &ash::Device,
        commands: vk::CommandBuffer,
        [from, to]: [vk::Buffer; 2],
    ) {
        if from != to {
            let whole = vk::BufferCopy::default().size(self.mapped.len() as u64);
            unsafe { device.cmd_copy_buffer(commands, from, to, &[whole]) };
        }
    }

    /// The device must be idle.
    pub fn read(&self, bytes: &mut [u8]) {
        bytes.copy_from_slice(unsafe { &*self.mapped });
    }
}

pub(super) fn create(
    objects: &mut Objects,
    plan: &mut Plan,
    is_timed: bool,
) -> Result<Vec<Resource>> {
    let (mut resources, has_address) = (Vec::new(), !plan.relocations.is_empty());
    let storage_texels: BTreeSet<usize> = plan.storage_texel_buffers().collect();
    for (number, block) in plan.blocks.iter().enumerate() {
        let mut usage = vk::BufferUsageFlags::empty();
        if has_address {
            usage |= vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
        }
        // With this usage, every view of the buffer needs a format that can be stored.
        if storage_texels.contains(&number) {
            usage |= vk::BufferUsageFlags::STORAGE_TEXEL_BUFFER;
        }
        let mut resource = create_visible(objects, block.bytes.len(), usage)?;
        if is_timed {
            let own = vk::MemoryPropertyFlags::DEVICE_LOCAL;
            resource.buffer = create_buffer(objects, block.bytes.len(), usage, own)?.0;
        }
        if let Some(texture) = block.texture.filter(|it| !matches!(it.partner, Partner::Depth(_))) {
            resource.image = create_image(objects, &texture)?;
        }
        resources.push(resource);
    }
    for (number, block) in plan.blocks.iter().enumerate() {
        if let Some(TextureUse { partner: Partner::Depth(owner), .. }) = block.texture {
            resources[number].image = resources[owner].image;
        }
    }
    plan.relocate(|block| {
        let info = vk::BufferDeviceAddressInfo::default().buffer(resources[block].buffer);
        unsafe { objects.device.get_buffer_device_address(&info) }
    });
    for (resource, block) in resources.iter().zip(&plan.blocks) {
        unsafe { &mut *resource.mapped }.copy_from_slice(&block.bytes);
    }
    Ok(resources)
}

fn create_buffer(
    objects: &mut Objects,
    size: usize,
    mut usage: vk::BufferUsageFlags,
    properties: vk::MemoryPropertyFlags,
) -> Result<(vk::Buffer, vk::DeviceMemory)> {
    use vk::BufferUsageFlags as Usage;
    let (device, mut flags) = (objects.device, vk::MemoryAllocateFlags::empty());
    usage |=
        Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::UNIFORM_BUFFER | Usage::STORAGE_BUFFER;
    usage |= Usage::UNIFORM_TEXEL_BUFFER | Usage::VERTEX_BUFFER | Usage::INDEX_BUFFER;
    if objects.vulkan.has_stream_output() {
        usage |= Usage::TRANSFORM_FEEDBACK_BUFFER_EXT;
    }
    if usage.contains(Usage::SHADER_DEVICE_ADDRESS) {
        flags |= vk::MemoryAllocateFlags::DEVICE_ADDRESS;
    }
    let info = vk::BufferCreateInfo::default().size(size as u64).usage(usage);
    let buffer =
        objects.keep(unsafe { device.create_buffer(&info, None) }, ash::Device::destroy_buffer)?;
    let memory = objects.allocate(
        unsafe { device.get_buffer_memory_requirements(buffer) },
        properties,
        flags,
    )?;
    unsafe { device.bind_buffer_memory(buffer, memory, 0) }?;
    Ok((buffer, memory))
}

fn create_visible(
    objects: &mut Objects,
    size: usize,
    usage: vk::BufferUsageFlags,
) -> Result<Resource> {
    let visible = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
    let (buffer, memory) = create_buffer(objects, size, usage, visible)?;
    let start = unsafe {
        objects.device.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())
    }?;
    Ok(Resource {
        buffer,
        visible: buffer,
        image: vk::Image::null(),
        mapped: std::ptr::slice_from_raw_parts_mut(start.cast(), size),
    })
}

fn create_image(objects: &mut Objects, texture: &TextureUse) -> Result<vk::Image> {
    use vk::ImageUsageFlags as Usage;
    let (device, image) = (objects.device, &texture.image);
    let target = if image.format.is_depth() {
        Usage::DEPTH_STENCIL_ATTACHMENT
    } else {
        Usage::COLOR_ATTACHMENT
    };
    let uses = [
        (texture.is_sampled, Usage::SAMPLED),
        (texture.is_storage, Usage::STORAGE),
        (texture.is_target, target),
    ];
    let uses = uses.into_iter().filter_map(|(is_used, usage)| is_used.then_some(usage));
    let (image_type, flags) = match texture.dimension {
        Dimension::One => (vk::ImageType::TYPE_1D, vk::ImageCreateFlags::empty()),
        Dimension::Three => (vk::ImageType::TYPE_3D, vk::ImageCreateFlags::empty()),
        Dimension::Cube => (vk::ImageType::TYPE_2D, vk::ImageCreateFlags::CUBE_COMPATIBLE),
        _ => (vk::ImageType::TYPE_2D, vk::ImageCreateFlags::empty()),
    };
    let info = vk::ImageCreateInfo::default()
        .flags(flags)
        .image_type(image_type)
        .format(convert::image_format(texture)?)
        .extent(extent(image.size))
        .mip_levels(image.levels)
        .array_layers(image.layers)
        .samples(vk::SampleCountFlags::from_raw(image.samples))
        .usage(uses.fold(Usage::TRANSFER_SRC | Usage::TRANSFER_DST, |all, usage| all | usage));
    if !is_supported(objects, &info) {
        return Err(Error::Unsupported(format!(
            "a {} texture of size {:?} for {:?}",
            image.format.name(),
            image.size,
            info.usage
        )));
    }
    let image =
        objects.keep(unsafe { device.create_image(&info, None) }, ash::Device::destroy_image)?;
    let needs = unsafe { device.get_image_memory_requirements(image) };
    let memory = objects.allocate(
        needs,
        vk::MemoryPropertyFlags::DEVICE_LOCAL,
        vk::MemoryAllocateFlags::empty(),
    )?;
    unsafe { device.bind_image_memory(image, memory, 0) }?;
    Ok(image)
}

fn is_supported(objects: &Objects, info: &vk::ImageCreateInfo) -> bool {
    let (instance, physical) = (&objects.vulkan.instance.raw, objects.vulkan.physical);
    let limits = unsafe {
        instance.get_physical_device_image_format_properties(
            physical,
            info.format,
            info.image_type,
            info.tiling,
            info.usage,
            info.flags,
        )
    };
    limits.is_ok_and(|limits| {
        info.extent.width <= limits.max_extent.width
            && info.extent.height <= limits.max_extent.height
            && info.extent.depth <= limits.max_extent.depth
            && info.mip_levels <= limits.max_mip_levels
            && info.array_layers <= limits.max_array_layers
            && limits.sample_counts.contains(info.samples)
    })
}

pub(super) fn extent([width, height, depth]: [u32; 3]) -> vk::Extent3D {
    vk::Extent3D { width, height, depth }
}

pub(super) fn whole_image(texture: &TextureUse) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default()
        .aspect_mask(convert::aspect(texture))
        .level_count(texture.image.levels)
        .layer_count(texture.image.layers)
}
