//! The host's side: pipelines and bindings from reflection, on WebGPU.
//!
//! It uploads what each draw needs afresh. An emulator would keep those copies until
//! `Resolution::written`, or the guest's own writes, make them stale.

use std::collections::HashMap;
use std::rc::Rc;

use pollster::block_on;
use shadelift::rdna2::{ImageView, Resolution};
use shadelift::reflection::{AddressMode, Binding, Filter, Format, Role, SamplerState};
use shadelift::{Code, Reflection, Translation};
use wgpu::util::DeviceExt;

use crate::guest::Memory;
use crate::{Result, SIZE};

const COLOR: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
const BACKGROUND: wgpu::Color = wgpu::Color { r: 0.1, g: 0.1, b: 0.1, a: 1.0 };

pub struct Renderer {
    device: wgpu::Device,
    queue: wgpu::Queue,
    /// By the translations of the two stages, which outlive it in their own cache.
    pipelines: HashMap<[*const Translation; 2], wgpu::RenderPipeline>,
    draws: Vec<(wgpu::RenderPipeline, [wgpu::BindGroup; 2], u32)>,
}

enum Resource {
    Buffer(wgpu::Buffer),
    Texture(wgpu::TextureView),
    Sampler(wgpu::Sampler),
}

impl Renderer {
    pub fn open() -> Result<Self> {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.flags = wgpu::InstanceFlags::empty();
        let adapter =
            block_on(wgpu::Instance::new(descriptor).request_adapter(&Default::default()))?;
        let (device, queue) = block_on(adapter.request_device(&Default::default()))?;
        Ok(Self { device, queue, pipelines: HashMap::new(), draws: Vec::new() })
    }

    pub fn draw(
        &mut self,
        stages: &[Rc<Translation>; 2],
        resolutions: &[Resolution; 2],
        memory: &Memory,
        vertices: u32,
    ) -> Result<()> {
        let key = stages.each_ref().map(Rc::as_ptr);
        let make = || pipeline(&self.device, stages);
        let pipeline = self.pipelines.entry(key).or_insert_with(make).clone();
        let [vertex, pixel] = [0, 1].map(|group| {
            let layout = pipeline.get_bind_group_layout(group as u32);
            self.bind(&layout, &stages[group].reflection, &resolutions[group], memory)
        });
        self.draws.push((pipeline, [vertex?, pixel?], vertices));
        Ok(())
    }

    fn bind(
        &self,
        layout: &wgpu::BindGroupLayout,
        reflection: &Reflection,
        resolution: &Resolution,
        memory: &Memory,
    ) -> Result<wgpu::BindGroup> {
        let resources = reflection.bindings.iter().map(|binding| {
            self.resource(binding, reflection, resolution, memory)
                .ok_or_else(|| format!("this example cannot bind `{}`", binding.name))
        });
        let resources = resources.collect::<std::result::Result<Vec<_>, _>>()?;
        let entries = reflection.bindings.iter().zip(&resources).map(|(binding, resource)| {
            let resource = match resource {
                Resource::Buffer(buffer) => buffer.as_entire_binding(),
                Resource::Texture(view) => wgpu::BindingResource::TextureView(view),
                Resource::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
            };
            wgpu::BindGroupEntry { binding: binding.binding, resource }
        });
        let entries = &entries.collect::<Vec<_>>();
        Ok(self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries,
        }))
    }

    fn resource(
        &self,
        binding: &Binding,
        reflection: &Reflection,
        resolution: &Resolution,
        memory: &Memory,
    ) -> Option<Resource> {
        // Each buffer is a copy that starts at the guest's word, so a word is all the alignment there is.
        const ALIGNMENT: u32 = 4;
        if binding.role == Role::RuntimeData {
            let words = reflection.runtime_data.as_ref()?.words.iter();
            let words =
                words.map(|word| resolution.runtime_value(word, ALIGNMENT).map(u32::to_le_bytes));
            return Some(self.buffer(words.collect::<Option<Vec<_>>>()?.as_flattened()));
        }
        let (name, elements) = binding.source()?;
        if let Some(buffer) = resolution.buffer(name) {
            return Some(
                self.buffer(memory.bytes(buffer.address - buffer.address % u64::from(ALIGNMENT))),
            );
        }
        match resolution.image(name, elements.start) {
            Some(view) => self.texture(&view, memory),
            None => Some(self.sampler(resolution.sampler(name, elements.start)?.state)),
        }
    }

    fn buffer(&self, bytes: &[u8]) -> Resource {
        let mut contents = bytes.to_vec();
        contents.resize(bytes.len().max(1).next_multiple_of(16), 0);
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::STORAGE;
        let descriptor =
            wgpu::util::BufferInitDescriptor { label: None, contents: &contents, usage };
        Resource::Buffer(self.device.create_buffer_init(&descriptor))
    }

    /// This game's textures are not tiled. The view needs no swizzle: the shader has it.
    fn texture(&self, view: &ImageView, memory: &Memory) -> Option<Resource> {
        let format = (view.format? == Format::Rgba8Unorm).then_some(COLOR)?;
        let shape =
            shape([view.size[0], view.size[1]], format, wgpu::TextureUsages::TEXTURE_BINDING);
        let texels = memory.bytes(view.address);
        let texture =
            self.device.create_texture_with_data(&self.queue, &shape, Default::default(), texels);
        Some(Resource::Texture(texture.create_view(&Default::default())))
    }

    fn sampler(&self, state: SamplerState) -> Resource {
        let [address_mode_u, address_mode_v, _] = state.address.map(|mode| match mode {
            AddressMode::Repeat => wgpu::AddressMode::Repeat,
            AddressMode::Mirror => wgpu::AddressMode::MirrorRepeat,
            _ => wgpu::AddressMode::ClampToEdge,
        });
        let [mag_filter, min_filter] = [state.magnify, state.minify].map(|filter| match filter {
            Filter::Linear => wgpu::FilterMode::Linear,
            _ => wgpu::FilterMode::Nearest,
        });
        Resource::Sampler(self.device.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u,
            address_mode_v,
            mag_filter,
            min_filter,
            ..Default::default()
        }))
    }

    /// Runs the draws, and gives the picture's bytes.
    pub fn finish(self) -> Result<Vec<u8>> {
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC;
        let [color, depth] =
            [COLOR, DEPTH].map(|it| self.device.create_texture(&shape(SIZE, it, usage)));
        let (mut encoder, store) =
            (self.device.create_command_encoder(&Default::default()), wgpu::StoreOp::Store);
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &color.create_view(&Default::default()),
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations { load: wgpu::LoadOp::Clear(BACKGROUND), store },
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &depth.create_view(&Default::default()),
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        for (pipeline, groups, vertices) in &self.draws {
            pass.set_pipeline(pipeline);
            (0..).zip(groups).for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
            pass.draw(0..*vertices, 0..1);
        }
        drop(pass);

        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: u64::from(4 * SIZE[0] * SIZE[1]),
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * SIZE[0]), ..Default::default() };
        let rows = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
        encoder.copy_texture_to_buffer(color.as_image_copy(), rows, color.size());
        self.queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(buffer.get_mapped_range(..)?.to_vec())
    }
}

fn shape(
    [width, height]: [u32; 2],
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

fn pipeline(device: &wgpu::Device, stages: &[Rc<Translation>; 2]) -> wgpu::RenderPipeline {
    let [vertex, pixel] = stages.each_ref().map(|stage| {
        let Code::Wgsl(text) = &stage.code else { unreachable!("the host is WebGPU") };
        let source = wgpu::ShaderSource::Wgsl(text.into());
        device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
    });
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module: &vertex,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[],
        },
        fragment: Some(wgpu::FragmentState {
            module: &pixel,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(COLOR.into())],
        }),
        primitive: Default::default(),
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Less),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}
