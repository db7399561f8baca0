//! The pipeline layout and its descriptor sets, from reflection.

use ash::vk;
use shadelift::reflection::{Binding, BindingKind, Dimension, Format, SamplerState, Texture};

use super::convert;
use super::objects::Objects;
use super::resources::{Resource, whole_image};
use crate::plan::{BoundShader, Pass, Plan, Span, TextureUse, View};
use crate::{Error, Result};

pub(super) struct Layout {
    pub raw: vk::PipelineLayout,
    pub sets: Vec<vk::DescriptorSet>,
}

type Groups = Vec<Vec<vk::DescriptorSetLayoutBinding<'static>>>;

pub(super) fn pipeline_layout(objects: &mut Objects, pass: &Pass) -> Result<vk::PipelineLayout> {
    Ok(layouts(objects, pass, &groups(objects, pass)?)?.0)
}

fn layouts(
    objects: &mut Objects,
    pass: &Pass,
    groups: &Groups,
) -> Result<(vk::PipelineLayout, Vec<vk::DescriptorSetLayout>)> {
    let (device, mut layouts) = (objects.device, Vec::new());
    for bindings in groups {
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(bindings);
        let layout = unsafe { device.create_descriptor_set_layout(&info, None) };
        layouts.push(objects.keep(layout, ash::Device::destroy_descriptor_set_layout)?);
    }
    let ranges = pass.shaders.iter().filter_map(|shader| {
        Some(vk::PushConstantRange {
            stage_flags: convert::stage(shader.reflection.stage),
            offset: shader.push_constant_offset()?,
            size: shader.runtime_data.len() as u32,
        })
    });
    let ranges: Vec<_> = ranges.collect();
    let room = 1..=objects.vulkan.profile.limits.max_push_constants_size;
    if let Some(range) = ranges.iter().find(|range| !room.contains(&range.size)) {
        return Err(Error::Unsupported(format!("{} bytes of push constants", range.size)));
    }
    let info =
        vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts).push_constant_ranges(&ranges);
    let raw = objects.keep(
        unsafe { device.create_pipeline_layout(&info, None) },
        ash::Device::destroy_pipeline_layout,
    )?;
    Ok((raw, layouts))
}

pub(super) fn create(
    objects: &mut Objects,
    plan: &Plan,
    pass: &Pass,
    resources: &[Resource],
) -> Result<Layout> {
    let (device, groups) = (objects.device, groups(objects, pass)?);
    let (raw, layouts) = layouts(objects, pass, &groups)?;
    if layouts.is_empty() {
        return Ok(Layout { raw, sets: Vec::new() });
    }

    let size = |binding: &vk::DescriptorSetLayoutBinding| vk::DescriptorPoolSize {
        ty: binding.descriptor_type,
        descriptor_count: binding.descriptor_count,
    };
    let sizes: Vec<_> = groups.iter().flatten().map(size).collect();
    let info =
        vk::DescriptorPoolCreateInfo::default().max_sets(layouts.len() as u32).pool_sizes(&sizes);
    let pool = objects.keep(
        unsafe { device.create_descriptor_pool(&info, None) },
        ash::Device::destroy_descriptor_pool,
    )?;
    let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
    let sets = unsafe { device.allocate_descriptor_sets(&info) }?;
    let mut writer = Writer { objects, plan, resources, sets: &sets };
    for shader in &pass.shaders {
        for (binding, views) in shader.bindings() {
            for (element, view) in (0..).zip(views) {
                writer.write(shader, binding, element, view)?;
            }
        }
    }
    Ok(Layout { raw, sets })
}

fn groups(objects: &Objects, pass: &Pass) -> Result<Groups> {
    let mut groups = Groups::new();
    for shader in &pass.shaders {
        for (binding, views) in shader.bindings() {
            if binding.group >= objects.vulkan.profile.limits.max_bound_descriptor_sets {
                return Err(Error::Unsupported(format!("descriptor set {}", binding.group)));
            }
            groups.resize(groups.len().max(binding.group as usize + 1), Vec::new());
            let (group, kind) =
                (&mut groups[binding.group as usize], descriptor_type(shader, binding));
            let stage = convert::stage(shader.reflection.stage);
            let count = binding.first_element().unwrap_or(0) + views.len() as u32;
            match group.iter_mut().find(|known| known.binding == binding.binding) {
                Some(known)
                    if known.descriptor_type == kind
                        && (known.descriptor_count == count || binding.shared.is_some()) =>
                {
                    known.stage_flags |= stage;
                    known.descriptor_count = known.descriptor_count.max(count);
                }
                Some(_) => {
                    return Err(Error::Job(format!(
                        "`{}` shares set {}, binding {} with another kind of resource",
                        binding.name, binding.group, binding.binding
                    )));
                }
                None => group.push(
                    vk::DescriptorSetLayoutBinding::default()
                        .binding(binding.binding)
                        .descriptor_type(kind)
                        .descriptor_count(count)
                        .stage_flags(stage),
                ),
            }
        }
    }
    Ok(groups)
}

/// The samplers at the place of `binding`, if a texture is there too.
fn combined_samplers<'a>(shader: &'a BoundShader, binding: &Binding) -> Option<&'a [View]> {
    let place = |binding: &Binding| (binding.group, binding.binding, binding.first_element());
    let here = || shader.bindings().filter(|(other, _)| place(other) == place(binding));
    here().find(|(other, _)| matches!(other.kind, BindingKind::Texture(_)))?;
    Some(here().find(|(other, _)| matches!(other.kind, BindingKind::Sampler { .. }))?.1)
}

fn descriptor_type(shader: &BoundShader, binding: &Binding) -> vk::DescriptorType {
    match combined_samplers(shader, binding) {
        Some(_) => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
        None => convert::descriptor_type(binding.kind),
    }
}

struct Writer<'a, 'o> {
    objects: &'a mut Objects<'o>,
    plan: &'a Plan,
    resources: &'a [Resource],
    sets: &'a [vk::DescriptorSet],
}

impl Writer<'_, '_> {
    fn write(
        &mut self,
        shader: &BoundShader,
        binding: &Binding,
        element: u32,
        view: &View,
    ) -> Result<()> {
        let device = self.objects.device;
        let update =
            |write: vk::WriteDescriptorSet| unsafe { device.update_descriptor_sets(&[write], &[]) };
        let write = vk::WriteDescriptorSet::default()
            .dst_set(self.sets[binding.group as usize])
            .dst_binding(binding.binding)
            .dst_array_element(binding.first_element().unwrap_or(0) + element)
            .descriptor_type(descriptor_type(shader, binding));
        let samplers = combined_samplers(shader, binding);
        let texture = if let BindingKind::Texture(texture) = binding.kind {
            texture
        } else {
            Texture::default()
        };
        match view {
            View::Buffer(Span { block, range }) => {
                if range.len()
                    > self.objects.vulkan.profile.limits.max_storage_buffer_range as usize
                {
                    return Err(Error::Unsupported(format!("a buffer of {} bytes", range.len())));
                }
                let (buffer, offset, range) =
                    (self.resources[*block].buffer, range.start as u64, range.len() as u64);
                update(write.buffer_info(&[vk::DescriptorBufferInfo { buffer, offset, range }]));
            }
            View::TexelBuffer(span, format) => update(
                write.texel_buffer_view(&[self.buffer_view(span, *format, texture.storage)?]),
            ),
            &View::Texture(block) => {
                let view = image_view(
                    self.objects,
                    self.resources[block].image,
                    self.plan.texture(block),
                    &texture,
                )?;
                let sampler = match samplers.and_then(|views| views.get(element as usize)) {
                    Some(View::Sampler(state)) => self.sampler(state)?,
                    _ => vk::Sampler::null(),
                };
                update(
                    write.image_info(&[vk::DescriptorImageInfo::default()
                        .sampler(sampler)
                        .image_view(view)
                        .image_layout(vk::ImageLayout::GENERAL)]),
                );
            }
            View::Sampler(_) if samplers.is_some() => {}
            View::Sampler(state) => {
                let sampler = self.sampler(state)?;
                update(write.image_info(&[vk::DescriptorImageInfo::default().sampler(sampler)]));
            }
        }
        Ok(())
    }

    fn sampler(&mut self, state: &SamplerState) -> Result<vk::Sampler> {
        let sampler = unsafe { self.objects.device.create_sampler(&convert::sampler(state), None) };
        self.objects.keep(sampler, ash::Device::destroy_sampler)
    }

    fn buffer_view(
        &mut self,
        span: &Span,
        format: Format,
        is_storage: bool,
    ) -> Result<vk::BufferView> {
        let vulkan = self.objects.vulkan;
        let info = vk::BufferViewCreateInfo::default()
            .buffer(self.resources[span.block].buffer)
            .format(convert::format(format)?)
            .offset(span.range.start as u64)
            .range(span.range.len() as u64);
        let needed = if is_storage {
            vk::FormatFeatureFlags::STORAGE_TEXEL_BUFFER
        } else {
            vk::FormatFeatureFlags::UNIFORM_TEXEL_BUFFER
        };
        let properties = unsafe {
            vulkan.instance.raw.get_physical_device_format_properties(vulkan.physical, info.format)
        };
        let count = span.range.len() / format.layout().bytes() as usize;
        if !properties.buffer_features.contains(needed)
            || count > vulkan.profile.limits.max_texel_buffer_elements as usize
        {
            return Err(Error::Unsupported(format!(
                "a typed buffer of {count} {} elements",
                format.name()
            )));
        }
        self.objects.keep(
            unsafe { vulkan.device.create_buffer_view(&info, None) },
            ash::Device::destroy_buffer_view,
        )
    }
}

/// The view of `image` that a shader declares as `declared`.
fn image_view(
    objects: &mut Objects,
    image: vk::Image,
    texture: &TextureUse,
    declared: &Texture,
) -> Result<vk::ImageView> {
    let mut range = whole_image(texture);
    let view_type = match (declared.dimension, declared.arrayed) {
        (Dimension::One, false) => vk::ImageViewType::TYPE_1D,
        (Dimension::One, true) => vk::ImageViewType::TYPE_1D_ARRAY,
        (Dimension::Three, _) => vk::ImageViewType::TYPE_3D,
        (Dimension::Cube, false) => vk::ImageViewType::CUBE,
        (Dimension::Cube, true) => vk::ImageViewType::CUBE_ARRAY,
        (_, false) => vk::ImageViewType::TYPE_2D,
        (_, true) => vk::ImageViewType::TYPE_2D_ARRAY,
    };
    (range.level_count, range.layer_count) = texture.visible_to(declared);
    create_view(objects, image, texture, view_type, range)
}

pub(super) fn create_view(
    objects: &mut Objects,
    image: vk::Image,
    texture: &TextureUse,
    view_type: vk::ImageViewType,
    range: vk::ImageSubresourceRange,
) -> Result<vk::ImageView> {
    let info = vk::ImageViewCreateInfo::default()
        .image(image)
        .view_type(view_type)
        .format(convert::image_format(texture)?)
        .subresource_range(range);
    objects.keep(
        unsafe { objects.device.create_image_view(&info, None) },
        ash::Device::destroy_image_view,
    )
}
