//! A plan's blocks as buffers and textures, and their way back.

use shadelift::reflection::{Dimension, Format};
use shadelift_ir::interpret::Image;

use super::{WebGpu, convert};
use crate::plan::{Partner, Plan, TextureUse};
use crate::{Error, Result};

pub(super) enum Resource {
    Buffer(wgpu::Buffer),
    Texture(wgpu::Texture),
}

/// One for each block.
pub(super) struct Resources(Vec<Resource>);

/// A buffer, or a level of a texture, on its way to the host.
pub(super) struct Copy {
    staging: wgpu::Buffer,
    block: usize,
    level: Level,
}

/// Where the rows of one level lie in their block.
#[derive(Clone, Copy)]
struct Level {
    start: usize,
    row_bytes: usize,
    extent: wgpu::Extent3d,
}

impl Level {
    fn of(image: &Image, level: u32) -> Self {
        let [width, height, depth] = image.level_size(level);
        let extent = wgpu::Extent3d { width, height, depth_or_array_layers: depth * image.layers };
        Self {
            start: image.level_offset(level),
            row_bytes: width as usize * image.format.layout().bytes() as usize,
            extent,
        }
    }

    fn padded_row_bytes(&self) -> usize {
        self.row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize)
    }

    fn layout(&self, row_bytes: usize) -> wgpu::TexelCopyBufferLayout {
        wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(row_bytes as u32),
            rows_per_image: Some(self.extent.height),
        }
    }
}

/// wgpu's own `create_buffer_init` panics on a lost device. Here the caller's error scope has the cause.
pub(super) fn create_buffer(device: &wgpu::Device, contents: &[u8]) -> wgpu::Buffer {
    use wgpu::BufferUsages as Usage;
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: contents.len() as u64,
        usage: Usage::COPY_SRC | Usage::UNIFORM | Usage::STORAGE | Usage::VERTEX | Usage::INDEX,
        mapped_at_creation: true,
    });
    if let Ok(mut mapped) = buffer.get_mapped_range_mut(..) {
        mapped.copy_from_slice(contents);
    }
    buffer.unmap();
    buffer
}

fn create_texture(gpu: &WebGpu, texture: &TextureUse) -> Result<wgpu::Texture> {
    use wgpu::TextureUsages as Usage;
    let (image, mut usage) = (&texture.image, Usage::COPY_SRC | Usage::COPY_DST);
    usage.set(Usage::TEXTURE_BINDING, texture.is_sampled);
    usage.set(Usage::STORAGE_BINDING, texture.is_storage);
    usage.set(Usage::RENDER_ATTACHMENT, texture.is_target);
    Ok(gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: Level::of(image, 0).extent,
        mip_level_count: image.levels,
        sample_count: image.samples,
        dimension: match texture.dimension {
            Dimension::One => wgpu::TextureDimension::D1,
            Dimension::Three => wgpu::TextureDimension::D3,
            _ => wgpu::TextureDimension::D2,
        },
        format: convert::texture_format(texture)?,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }))
}

fn write_texture(gpu: &WebGpu, made: &wgpu::Texture, texture: &TextureUse, bytes: &[u8]) {
    let (image, aspect) = (&texture.image, convert::aspect(texture));
    // The plan draws these, or clears them.
    if image.format == Format::Depth32Float || image.samples > 1 {
        return;
    }
    for mip_level in 0..image.levels {
        let (level, place) = (
            Level::of(image, mip_level),
            wgpu::TexelCopyTextureInfo { mip_level, aspect, ..made.as_image_copy() },
        );
        gpu.queue.write_texture(
            place,
            &bytes[level.start..],
            level.layout(level.row_bytes),
            level.extent,
        );
    }
}

impl Resources {
    pub fn new(gpu: &WebGpu, plan: &Plan) -> Result<Self> {
        let resources = plan.blocks.iter().map(|block| match &block.texture {
            Some(texture) => create_texture(gpu, texture).map(Resource::Texture),
            None if block.bytes.len() as u64 > gpu.device.limits().max_buffer_size => {
                Err(Error::Unsupported(format!("a buffer of {} bytes", block.bytes.len())))
            }
            None => Ok(Resource::Buffer(create_buffer(&gpu.device, &block.bytes))),
        });
        let mut resources = Self(resources.collect::<Result<_>>()?);
        for (number, block) in plan.blocks.iter().enumerate() {
            let Some(texture) = &block.texture else { continue };
            if let Partner::Depth(owner) = texture.partner {
                resources.0[number] = Resource::Texture(resources.texture(owner)?.clone());
            }
            write_texture(gpu, resources.texture(number)?, texture, &block.bytes);
        }
        Ok(resources)
    }

    pub fn buffer(&self, block: usize) -> Result<&wgpu::Buffer> {
        let Resource::Buffer(buffer) = &self.0[block] else { return Err(mixed_use()) };
        Ok(buffer)
    }

    pub fn texture(&self, block: usize) -> Result<&wgpu::Texture> {
        let Resource::Texture(texture) = &self.0[block] else { return Err(mixed_use()) };
        Ok(texture)
    }

    /// Copies out what the work may have written.
    pub fn copy_out(
        &self,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
        plan: &Plan,
    ) -> Vec<Copy> {
        let copy = |block: usize, level: Level| {
            let rows = level.extent.height as usize * level.extent.depth_or_array_layers as usize;
            let (size, usage) = (
                (rows * level.padded_row_bytes()) as u64,
                wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            );
            let staging = device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size,
                usage,
                mapped_at_creation: false,
            });
            Copy { staging, block, level }
        };
        let mut copies = Vec::new();
        for (block, resource) in
            self.0.iter().enumerate().filter(|&(block, _)| plan.is_written(block))
        {
            match resource {
                Resource::Buffer(buffer) => {
                    let copy = copy(
                        block,
                        Level {
                            start: 0,
                            row_bytes: buffer.size() as usize,
                            extent: Default::default(),
                        },
                    );
                    encoder.copy_buffer_to_buffer(buffer, 0, &copy.staging, 0, buffer.size());
                    copies.push(copy);
                }
                Resource::Texture(texture) if texture.sample_count() > 1 => {}
                Resource::Texture(texture) => {
                    let (used, whole) = (plan.texture(block), texture.as_image_copy());
                    for mip_level in 0..used.image.levels {
                        let level = Level::of(&used.image, mip_level);
                        let (copy, aspect) = (copy(block, level), convert::aspect(used));
                        let place = wgpu::TexelCopyBufferInfo {
                            buffer: &copy.staging,
                            layout: level.layout(level.padded_row_bytes()),
                        };
                        let source = wgpu::TexelCopyTextureInfo { mip_level, aspect, ..whole };
                        encoder.copy_texture_to_buffer(source, place, level.extent);
                        copies.push(copy);
                    }
                }
            }
        }
        copies
    }
}

fn mixed_use() -> Error {
    Error::Unsupported("one resource as both a buffer and a texture".to_owned())
}

impl Copy {
    /// If this fails, so does [`Self::read`].
    pub fn map(&self) {
        self.staging.map_async(wgpu::MapMode::Read, .., drop);
    }

    pub fn read(&self, plan: &mut Plan) -> Result<()> {
        let mapped =
            self.staging.get_mapped_range(..).map_err(|error| Error::Refused(error.to_string()))?;
        let rows = plan.blocks[self.block].bytes[self.level.start..]
            .chunks_exact_mut(self.level.row_bytes);
        for (row, padded) in rows.zip(mapped.chunks(self.level.padded_row_bytes())) {
            row.copy_from_slice(&padded[..row.len()]);
        }
        Ok(())
    }
}
