//! Finds or makes what each of reflection's bindings asks for.

use shadelift::Stage;
use shadelift::reflection::{
    Binding, BindingKind, Dimension, Format, Override, OverrideSource, Role, RuntimeValue,
    SamplerState, Scalar, Texture,
};
use shadelift_ir::interpret::Image;
use shadelift_ir::mirror;
use shadelift_rdna2::ImageView;

use super::guest_images::Part;
use super::memory::{Item, Memory, WORD, counter_name, split_element};
use super::shaders::{Translated, overridden_size};
use super::{BoundShader, COMMON_SAMPLES, CUBE_FACES, Program, Span, TextureUse, View, Work};
use crate::job::{to_bytes, zeros};
use crate::{Error, Job, Result};

/// The buffer that a ready module takes as its push constants.
const PUSH_CONSTANTS: &str = "push_constants";
const MOST_ELEMENTS: u32 = 1 << 16;
const UNIFORM_ALIGNMENT: usize = 16;
/// The global data share of RDNA2, which a job need not give.
const GDS_BYTES: usize = 64 << 10;

pub(super) fn bind(
    shader: Translated,
    job: &Job,
    work: &Work,
    memory: &mut Memory,
) -> Result<BoundShader> {
    let overrides = shader.reflection.overrides.iter().map(|constant| override_bits(job, constant));
    let overrides = overrides.collect::<Result<Vec<_>>>()?;
    let workgroup_size = shader
        .source_workgroup_size
        .unwrap_or_else(|| overridden_size(&shader.reflection, &overrides));
    let mut binder =
        Binder { shader: &shader, job, work, memory, workgroup_size, runtime_data: Vec::new() };
    let words = shader.reflection.runtime_data.iter().flat_map(|data| &data.words);
    let words = words.map(|value| binder.runtime_value(value)).collect::<Result<Vec<_>>>()?;
    binder.runtime_data = match shader.program {
        Program::Ready { .. } if shader.reflection.runtime_data.is_some() => {
            let missing = || missing("buffer", PUSH_CONSTANTS);
            let item = binder.memory.items.get(PUSH_CONSTANTS).ok_or_else(missing)?;
            binder.memory.bytes(&item.span).to_vec()
        }
        _ => to_bytes(&words),
    };
    binder.runtime_data.resize(binder.runtime_data.len().next_multiple_of(UNIFORM_ALIGNMENT), 0);
    let views = shader
        .reflection
        .bindings
        .iter()
        .map(|binding| binder.views(binding))
        .collect::<Result<_>>()?;
    let runtime_data = binder.runtime_data;
    let Translated { program, host, reflection, .. } = shader;
    Ok(BoundShader { program, host, reflection, views, runtime_data, overrides })
}

fn override_bits(job: &Job, constant: &Override) -> Result<u32> {
    match job.overrides.iter().find(|(source, _)| *source == constant.source) {
        Some(&(_, bits)) => Ok(bits),
        None if !constant.required => Ok(constant.default),
        None => Err(Error::Job(match constant.source {
            OverrideSource::Constant { index, .. } => format!(
                "the shader needs function constant {index} (`{}`), which `constants` lacks",
                constant.name
            ),
            OverrideSource::Format(_) => {
                format!(
                    "the typed buffer `{}` needs a `format`",
                    constant.name.trim_end_matches("_format")
                )
            }
            OverrideSource::Topology => "the program needs the draw's `topology`".to_owned(),
            _ => "the shader leaves its size open, so the job needs `workgroup_size`".to_owned(),
        })),
    }
}

struct Binder<'a> {
    shader: &'a Translated,
    job: &'a Job,
    work: &'a Work,
    memory: &'a mut Memory,
    workgroup_size: [u32; 3],
    runtime_data: Vec<u8>,
}

impl Binder<'_> {
    /// Of this shader, if the job decides them.
    fn workgroups(&self) -> Option<[u32; 3]> {
        let is_launched_by_task = self.shader.reflection.stage == Stage::Mesh
            && self.job.draw.as_ref().is_some_and(|draw| draw.task.is_some());
        self.work.workgroups().filter(|_| !is_launched_by_task)
    }

    fn runtime_value(&self, value: &RuntimeValue) -> Result<u32> {
        let given = self.job.runtime_data.iter().find(|(given, _)| given == value);
        let alignment = self.shader.host.limits.storage_buffer_alignment;
        let traced = || self.shader.resolution.as_ref()?.runtime_value(value, alignment);
        let derived = || match (value, self.work) {
            (&RuntimeValue::GridThreads(axis @ 0..3), _) => {
                let workgroups = self.workgroups()?;
                Some(workgroups[axis as usize].wrapping_mul(self.workgroup_size[axis as usize]))
            }
            (RuntimeValue::BufferOffset(_), _) => Some(0),
            (RuntimeValue::BufferSize(name), _) => {
                let left_out = split_element(name).map(|_| 0);
                self.item(name).map(|item| item.span.range.len() as u32).or(left_out)
            }
            (RuntimeValue::IsBound(name), _) => Some(self.key(name).is_some().into()),
            (RuntimeValue::AddressLow(name), _) => Some(self.address(name) as u32),
            (RuntimeValue::AddressHigh(name), _) => Some((self.address(name) >> 32) as u32),
            (RuntimeValue::Levels(name), _) => Some(self.item(name)?.image?.levels),
            (_, Work::Draw(draw)) => draw.runtime_value(value),
            _ => None,
        };
        given
            .map(|&(_, bits)| bits)
            .or_else(|| self.named_word(value))
            .or_else(traced)
            .or_else(derived)
            .ok_or_else(|| {
                let value = serde_json::to_string(value).unwrap_or_default();
                Error::Job(format!("the shader reads {value}, which `runtime_data` lacks"))
            })
    }

    /// A buffer that the job places nowhere lies far from all others.
    fn address(&self, name: &str) -> u64 {
        const FIRST_UNPLACED: u64 = 1 << 62;
        let key = self.key(name);
        let mut buffers = self.job.buffers.iter().zip(0..);
        buffers
            .find(|((name, _), _)| Some(*name) == key.as_ref())
            .map_or(0, |((_, buffer), number)| {
                buffer.address.unwrap_or(FIRST_UNPLACED + (number << 32))
            })
    }

    /// Whether the job leaves out a binding that the shader tests for null.
    fn is_null(&self, name: &str) -> bool {
        let mut words = self.shader.reflection.runtime_data.iter().flat_map(|data| &data.words);
        self.key(name).is_none()
            && words.any(|word| matches!(word, RuntimeValue::IsBound(tested) if tested == name))
    }

    /// The job's name for the binding `name`. An array's first element may go by the array's name.
    fn key(&self, name: &str) -> Option<String> {
        let stage = self.shader.reflection.stage.name();
        let plain = split_element(name).filter(|&(_, index)| index == 0).map(|(array, _)| array);
        let names = [Some(name), plain].into_iter().flatten();
        let mut keys = names.flat_map(|name| [format!("{stage}.{name}"), name.to_owned()]);
        keys.find(|key| self.memory.items.contains_key(key) || self.job.samplers.contains_key(key))
    }

    fn item(&self, name: &str) -> Option<&Item> {
        self.memory.items.get(&self.key(name)?)
    }

    /// An element of an array that the job leaves out has the default state.
    fn sampler_state(&self, name: &str) -> Result<SamplerState> {
        let (array, element) = split_element(name).unwrap_or((name, 0));
        let given =
            self.key(&format!("{array}[{element}]")).and_then(|key| self.job.samplers.get(&key));
        let described = || Some(self.shader.resolution.as_ref()?.sampler(array, element)?.state);
        let state = given.map(|sampler| sampler.state()).or_else(described);
        state
            .or((array != name).then(SamplerState::default))
            .ok_or_else(|| missing("sampler", name))
    }

    /// A word about a sampler or a texture that the job names, and that wins over any descriptor.
    fn named_word(&self, value: &RuntimeValue) -> Option<u32> {
        use RuntimeValue::{
            FormatTraits, SamplerBias, SamplerMaxLevel, SamplerMinLevel, SamplerModes,
        };
        match value {
            SamplerModes(name)
            | SamplerMinLevel(name)
            | SamplerMaxLevel(name)
            | SamplerBias(name) => self.sampler_state(name).ok()?.word(value),
            FormatTraits(name) => match self.item(name).and_then(|item| item.format) {
                None if self.shader.resolution.is_some() => None,
                format => Some(format.map_or(0, Format::traits)),
            },
            _ => None,
        }
    }

    fn views(&mut self, binding: &Binding) -> Result<Vec<View>> {
        if let Some(views) = self.described_views(binding)? {
            return Ok(views);
        }
        let name = match &binding.role {
            Role::Source | Role::Faults => binding.name.clone(),
            Role::Copy(original) => original.clone(),
            Role::Counter(buffer) => counter_name(buffer),
            Role::Element { array, index } => {
                return Ok(vec![self.element(binding, array, *index)?]);
            }
            Role::NearestSampler(name) => {
                return Ok(vec![View::Sampler(self.sampler_state(name)?.nearest())]);
            }
            &Role::StaticSampler(state) => return Ok(vec![View::Sampler(state)]),
            _ => {
                let span = self.helper(binding)?;
                return Ok(vec![self.buffer_view(binding, span, None)?]);
            }
        };
        let count = match binding.count {
            None => return Ok(vec![self.single(binding, &name)?]),
            Some(0) => self.given_elements(&name),
            Some(count) => count,
        };
        if count > MOST_ELEMENTS {
            return Err(Error::Unsupported(format!("`{name}` is an array of {count} bindings")));
        }
        (0..count).map(|index| self.element(binding, &name, index)).collect()
    }

    /// The views of a binding that image or sampler descriptors stand behind.
    fn described_views(&mut self, binding: &Binding) -> Result<Option<Vec<View>>> {
        let (Some(resolution), Some((name, elements))) =
            (&self.shader.resolution, binding.source())
        else {
            return Ok(None);
        };
        let is_sampler = matches!(binding.kind, BindingKind::Sampler { .. });
        if !is_sampler && !name.starts_with("image") {
            return Ok(None);
        }
        let views = elements.map(|element| {
            let named = self.key(&format!("{name}[{element}]"));
            match (resolution.sampler(name, element), resolution.image(name, element)) {
                (Some(_), _) if named.is_some() => {
                    self.single(binding, &format!("{name}[{element}]"))
                }
                (Some(sampler), _) => Ok(View::Sampler(sampler.state)),
                (_, Some(view)) => self.image_view(binding, named, &view),
                _ => self.placeholder(binding),
            }
        });
        views.collect::<Result<_>>().map(Some)
    }

    /// A texture that has the binding's own name is taken whole, and any other is found by its address.
    fn image_view(
        &mut self,
        binding: &Binding,
        named: Option<String>,
        view: &ImageView,
    ) -> Result<View> {
        let mut textures = self.job.textures.iter();
        let found = match &named {
            Some(key) => textures.find(|(name, _)| *name == key),
            None => textures.find(|(_, texture)| texture.address == Some(view.address)),
        };
        let Some((name, texture)) = found else {
            // Of a table, only the entries that the program takes need be real.
            return match binding.count.is_some() || matches!(binding.role, Role::Element { .. }) {
                true => self.placeholder(binding),
                false => Err(missing(
                    "texture",
                    &format!("{}`, or one at `{:#x}", binding.name, view.address),
                )),
            };
        };
        let (mut levels, mut layers, mut format) =
            (view.levels.clone(), view.layers.clone(), view.format);
        if named.is_some() {
            (layers, format) = (0..texture.layers, None);
            levels = if view.is_written { levels } else { 0..texture.levels };
        }
        let mut part = Part {
            texture: name.clone(),
            levels,
            layers,
            format: format.unwrap_or(texture.format),
            dimension: None,
        };
        let BindingKind::Texture(declared) = binding.kind else {
            let (texels, _) = self.memory.view(part)?;
            return self.buffer_view(binding, Span { range: 0..texels.range.end, ..texels }, None);
        };
        let mut depths = [Format::Depth16Unorm, Format::Depth32Float].into_iter();
        let depth = depths.find(|depth| declared.depth && depth.layout() == part.format.layout());
        (part.format, part.dimension) =
            (declared.format.or(depth).unwrap_or(part.format), Some(declared.dimension));
        let (texels, image) = self.memory.view(part)?;
        self.texture_view(name, &declared, texels.block, image)
    }

    fn given_elements(&self, array: &str) -> u32 {
        let elements = self
            .memory
            .items
            .keys()
            .chain(self.job.samplers.keys())
            .filter_map(|key| split_element(key));
        let indices = elements.filter(|(name, _)| name.ends_with(array)).map(|(_, index)| index);
        indices.max().unwrap_or(0).saturating_add(1)
    }

    /// What the translation needs beside the source's own resources.
    fn helper(&mut self, binding: &Binding) -> Result<Span> {
        let bytes = match (&binding.role, self.workgroups()) {
            (Role::RuntimeData, _) => self.runtime_data.clone(),
            (Role::ConstantData(words), _) => to_bytes(words),
            (&Role::Scratch { bytes_per_workgroup }, workgroups) => {
                let counts = workgroups.iter().flatten().map(|&count| count as usize);
                let mut bytes = zeros(
                    &binding.name,
                    counts.fold(bytes_per_workgroup as usize, usize::saturating_mul),
                )?;
                // It is uninitialised, and nothing may come to rely on zeros.
                bytes.fill(0xa5);
                bytes
            }
            (Role::TexelMirror(texture), _) => return self.mirror(texture),
            (Role::AddressTable, _) => return Ok(self.memory.add_address_table()),
            (Role::AddressPool, _) => {
                let block = self.memory.pool.unwrap_or_default();
                return Ok(Span { block, range: 0..self.memory.blocks[block].bytes.len() });
            }
            (role, _) => {
                return Err(Error::Unsupported(format!("a binding with the role {role:?}")));
            }
        };
        Ok(self.memory.add(bytes))
    }

    fn mirror(&mut self, name: &str) -> Result<Span> {
        let Some((key, &Item { ref span, image: Some(image), .. })) =
            self.key(name).zip(self.item(name))
        else {
            return match split_element(name) {
                Some(_) => Ok(self.memory.add(to_bytes(&[1, 1, 1, 0, 0]))),
                None => Err(missing("texture", name)),
            };
        };
        let mut bytes = to_bytes(&mirror::header(image.size, image.layers));
        let start = bytes.len();
        bytes.extend(self.memory.bytes(span));
        let mirror = self.memory.add(bytes);
        let result = Span { block: mirror.block, range: start..mirror.range.end };
        self.memory.items.entry(key).and_modify(|item| item.result = result);
        Ok(mirror)
    }

    fn single(&mut self, binding: &Binding, name: &str) -> Result<View> {
        if let Some(buffer) = self.shader.resolution.as_ref().and_then(|found| found.buffer(name)) {
            let span =
                self.memory.described(buffer, self.shader.host.limits.storage_buffer_alignment);
            return match span {
                Some(span) => self.buffer_view(binding, span, None),
                // The code may never use it: descriptors are traced on every path.
                None => self.placeholder(binding),
            };
        }
        if self.is_null(name) {
            return self.placeholder(binding);
        }
        let key = self.key(name).unwrap_or_default();
        match (binding.kind, self.memory.items.get(&key).cloned()) {
            (BindingKind::Sampler { is_comparison }, _) => {
                let sampler =
                    self.job.samplers.get(&key).ok_or_else(|| missing("sampler", name))?;
                if sampler.compare.is_some() != is_comparison {
                    let need = if is_comparison { "needs" } else { "cannot have" };
                    return Err(Error::Job(format!("the sampler `{name}` {need} `compare`")));
                }
                Ok(View::Sampler(sampler.state()))
            }
            (BindingKind::Texture(texture), item) if texture.dimension != Dimension::Buffer => {
                let found = item.and_then(|item| Some((item.span.block, item.image?)));
                let (block, image) = found.ok_or_else(|| missing("texture", name))?;
                self.texture_view(name, &texture, block, image)
            }
            (_, Some(Item { span, format, image: None, .. })) => {
                self.buffer_view(binding, span, format)
            }
            _ if matches!(binding.role, Role::Counter(_)) => self.placeholder(binding),
            _ if name == "gds" && self.shader.resolution.is_some() => {
                let span = self.memory.add(vec![0; GDS_BYTES]);
                self.buffer_view(binding, span, None)
            }
            _ => Err(missing("buffer", name)),
        }
    }

    /// A job may leave out elements of an array, which a device needs all the same.
    fn element(&mut self, binding: &Binding, array: &str, index: u32) -> Result<View> {
        let name = format!("{array}[{index}]");
        if self.key(&name).is_some() {
            self.single(binding, &name)
        } else {
            self.placeholder(binding)
        }
    }

    fn placeholder(&mut self, binding: &Binding) -> Result<View> {
        match binding.kind {
            BindingKind::Sampler { is_comparison } => {
                let mut state = SamplerState::default();
                state.compare = is_comparison.then_some(shadelift::reflection::Comparison::Never);
                Ok(View::Sampler(state))
            }
            BindingKind::Texture(texture) => {
                let layers = if texture.dimension == Dimension::Cube { CUBE_FACES } else { 1 };
                let samples = if texture.multisampled { COMMON_SAMPLES } else { 1 };
                let image = Image { layers, samples, ..Image::new(plain_format(&texture), [1; 3]) };
                let span = self.memory.add(vec![0; image.bytes()]);
                match texture.dimension {
                    Dimension::Buffer => Ok(View::TexelBuffer(span, image.format)),
                    _ => self.texture_view(&binding.name, &texture, span.block, image),
                }
            }
            _ => {
                let span = self.memory.add(Vec::new());
                self.buffer_view(binding, span, None)
            }
        }
    }

    fn buffer_view(
        &mut self,
        binding: &Binding,
        mut span: Span,
        format: Option<Format>,
    ) -> Result<View> {
        let (name, limits) = (&binding.name, &self.shader.host.limits);
        if let BindingKind::UniformBuffer { min_size } = binding.kind {
            let size =
                span.range.len().min(limits.uniform_buffer_bytes as usize).max(min_size as usize);
            let mut bytes = self.memory.bytes(&span).to_vec();
            bytes.resize(size.max(1).next_multiple_of(UNIFORM_ALIGNMENT), 0);
            return Ok(View::Buffer(self.memory.add(bytes)));
        }
        if !span.range.start.is_multiple_of(limits.storage_buffer_alignment.max(1) as usize) {
            return Err(Error::Unsupported(format!(
                "`{name}` follows another buffer in guest memory, and is not aligned for a binding"
            )));
        }
        if let BindingKind::Texture(texture) = binding.kind {
            let format = format
                .or(texture.format)
                .ok_or_else(|| Error::Job(format!("the typed buffer `{name}` needs a `format`")))?;
            check_format(name, &texture, format)?;
            span.range.end -= span.range.len() % format.layout().bytes() as usize;
            if span.range.is_empty() {
                return Err(Error::Job(format!(
                    "the typed buffer `{name}` needs at least one element"
                )));
            }
            return Ok(View::TexelBuffer(span, format));
        }
        span.range.end = span.range.end.max(span.range.start + 1).next_multiple_of(WORD);
        Ok(View::Buffer(span))
    }

    fn texture_view(
        &mut self,
        name: &str,
        texture: &Texture,
        block: usize,
        image: Image,
    ) -> Result<View> {
        check_format(name, texture, image.format)?;
        let ([width, height, depth], dimension) = (image.size, texture.dimension);
        let fits = match dimension {
            Dimension::One => height == 1 && depth == 1,
            Dimension::Three => image.layers == 1,
            Dimension::Cube => {
                width == height && depth == 1 && image.layers.is_multiple_of(CUBE_FACES)
            }
            _ => depth == 1,
        };
        let used =
            self.memory.blocks[block].texture.get_or_insert(TextureUse::new(image, dimension));
        // Lowering makes a plain texture of one that has one sample, and the interpreter needs none.
        let has_samples = image.samples > 1
            || (texture.multisampled && matches!(self.shader.program, Program::Ir(_)));
        if !fits || used.dimension != dimension || texture.multisampled != has_samples {
            return Err(Error::Job(format!(
                "`{name}` does not have the shape that the shader declares"
            )));
        }
        if matches!(dimension, Dimension::Attachment(_)) {
            return Err(Error::Unsupported(format!("a job cannot give the attachment `{name}`")));
        }
        if used.is_target && !self.memory.is_transferring {
            return Err(Error::Job(format!("`{name}` is both a target and a binding")));
        }
        used.is_sampled |= !texture.storage;
        used.is_storage |= texture.storage;
        Ok(View::Texture(block))
    }
}

fn missing(kind: &str, name: &str) -> Error {
    Error::Job(format!("the shader needs the {kind} `{name}`, which the job lacks"))
}

fn check_format(name: &str, texture: &Texture, format: Format) -> Result<()> {
    if (format.layout().scalar() == Scalar::Float) != (texture.scalar == Scalar::Float) {
        let (format, scalar) = (format.name(), texture.scalar);
        return Err(Error::Job(format!(
            "`{name}` is {format}, but the shader reads it as {scalar:?}"
        )));
    }
    Ok(())
}

/// A format that every host has for such a texture.
pub(crate) fn plain_format(texture: &Texture) -> Format {
    texture.format.unwrap_or(match texture.scalar {
        _ if texture.depth => Format::Depth16Unorm,
        Scalar::Float => Format::Rgba8Unorm,
        Scalar::Sint => Format::R32Sint,
        _ => Format::R32Uint,
    })
}
