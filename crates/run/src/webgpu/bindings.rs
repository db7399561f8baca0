//! The pipeline layout and its bind groups.

use shadelift::reflection::{Binding, BindingAccess, BindingKind, Texture};

use super::convert;
use super::resources::{Resources, create_buffer};
use crate::plan::{Pass, Plan, View};
use crate::{Error, Result};

/// What a bind group entry points to.
enum Bound {
    Buffer(wgpu::Buffer, std::ops::Range<usize>),
    Texture(wgpu::TextureView),
    Sampler(wgpu::Sampler),
}

impl Bound {
    fn new(
        device: &wgpu::Device,
        plan: &Plan,
        resources: &Resources,
        binding: &Binding,
        views: &[View],
    ) -> Result<Self> {
        Ok(match views {
            // One buffer cannot be both read-only and writable in a pass, even in different parts.
            [View::Buffer(span)]
                if binding.access == BindingAccess::Read && plan.is_written(span.block) =>
            {
                Self::Buffer(
                    create_buffer(device, &plan.blocks[span.block].bytes),
                    span.range.clone(),
                )
            }
            [View::Buffer(span)] => {
                Self::Buffer(resources.buffer(span.block)?.clone(), span.range.clone())
            }
            &[View::Texture(block)] => {
                let declared = if let BindingKind::Texture(texture) = binding.kind {
                    texture
                } else {
                    Texture::default()
                };
                let (levels, layers) = plan.texture(block).visible_to(&declared);
                Self::Texture(resources.texture(block)?.create_view(&wgpu::TextureViewDescriptor {
                    dimension: Some(convert::declared_dimension(&declared)),
                    aspect: convert::aspect(plan.texture(block)),
                    mip_level_count: Some(levels),
                    array_layer_count: Some(layers),
                    ..Default::default()
                }))
            }
            [View::Sampler(state)] => {
                Self::Sampler(device.create_sampler(&convert::sampler(state)))
            }
            _ => {
                return Err(Error::Unsupported(format!(
                    "`{}` is an array or a texel buffer",
                    binding.name
                )));
            }
        })
    }

    fn resource(&self) -> wgpu::BindingResource<'_> {
        match self {
            Self::Buffer(buffer, range) => wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer,
                offset: range.start as u64,
                size: wgpu::BufferSize::new(range.len() as u64),
            }),
            Self::Texture(view) => wgpu::BindingResource::TextureView(view),
            Self::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
        }
    }
}

pub(super) fn create(
    device: &wgpu::Device,
    plan: &Plan,
    pass: &Pass,
    resources: &Resources,
) -> Result<(wgpu::PipelineLayout, Vec<wgpu::BindGroup>)> {
    let mut groups: Vec<Vec<(wgpu::BindGroupLayoutEntry, Bound)>> = Vec::new();
    for shader in &pass.shaders {
        let entries = shader.reflection.webgpu.iter().flat_map(|webgpu| &webgpu.bindings);
        for ((binding, views), declared) in shader.bindings().zip(entries) {
            if binding.group >= device.limits().max_bind_groups {
                return Err(Error::Unsupported(format!("bind group {}", binding.group)));
            }
            groups.resize_with(groups.len().max(binding.group as usize + 1), Vec::new);
            let bound = Bound::new(device, plan, resources, binding, views)?;
            groups[binding.group as usize].push((convert::layout_entry(&declared.entry)?, bound));
        }
    }
    let (mut layouts, mut bind_groups) = (Vec::new(), Vec::new());
    for group in &groups {
        let entries: Vec<_> = group.iter().map(|&(entry, _)| entry).collect();
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &entries,
        });
        let entries: Vec<_> = group
            .iter()
            .map(|(entry, bound)| wgpu::BindGroupEntry {
                binding: entry.binding,
                resource: bound.resource(),
            })
            .collect();
        bind_groups.push(device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &layout,
            entries: &entries,
        }));
        layouts.push(layout);
    }
    let bind_group_layouts = &layouts.iter().map(Some).collect::<Vec<_>>();
    let descriptor =
        wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts, immediate_size: 0 };
    Ok((device.create_pipeline_layout(&descriptor), bind_groups))
}
