//! What the host must know: each binding's type and layout entry, and the features and limits of the device.

use shadelift_ir::interface::{
    BuiltIn, Dimension, Direction, Format, Number, Slot, Stage, Texture,
};
use shadelift_ir::options::{Feature, HostLimits};
use shadelift_ir::reflection::{
    Binding, BindingAccess, BindingKind, BindingLayout, BufferBindingType, SampleType,
    SamplerBindingType, StorageAccess, ViewDimension, WebGpu, WebGpuBinding,
};
use shadelift_ir::{Error, Options, ResourceId, Result};

use crate::declare::{EXTENSIONS, array_type};
use crate::scalar::Kind;
use crate::{Module, inexpressible};

pub(crate) fn bindings(module: &mut Module<'_>, options: &Options) -> Result<Vec<WebGpuBinding>> {
    let interface = &module.shader.interface;
    let filters = filtering(module, options);
    let visibility = match interface.stage {
        Stage::Vertex => 1,
        Stage::Pixel => 2,
        _ => 4,
    };
    let mut bindings = Vec::with_capacity(module.reflection.bindings.len());
    let (mut has_extended_formats, mut has_wide_fractions) = (false, false);
    for id in interface.resource_ids() {
        let Some(binding) = module.reflection.binding_of(id) else { continue };
        let mut described = WebGpuBinding::default();
        (described.ty, described.entry.layout) =
            describe(module, id, binding, filters[usize::from(id.0)])?;
        (described.entry.binding, described.entry.visibility) = (binding.binding, visibility);
        (described.name, described.group) = (binding.name.clone(), binding.group);
        described.variable = module.names.resource(id).to_owned();
        if let BindingLayout::StorageTexture { format, .. } = described.entry.layout {
            has_extended_formats |= !is_core_storage_format(format);
        }
        if let BindingKind::Texture(Texture { format: Some(format), .. }) = binding.kind {
            has_wide_fractions |=
                format.layout().bits[0] == 16 && is_fraction(format) && !format.is_depth();
        }
        bindings.push(described);
    }
    let is_cubes = |it: &Texture| it.dimension == Dimension::Cube && it.arrayed;
    if module
        .reflection
        .bindings
        .iter()
        .any(|it| matches!(it.kind, BindingKind::Texture(it) if is_cubes(&it)))
    {
        module.require(Feature::CubeArrays, "an array of cubes")?;
    }
    // Only the texture itself needs the feature then, and wgpu has one of its own for it.
    if has_extended_formats
        || (has_wide_fractions && module.host.has(Feature::ExtendedStorageFormats))
    {
        module.require(Feature::ExtendedStorageFormats, "a storage texture of this format")?;
    }
    Ok(bindings)
}

fn describe(
    module: &Module<'_>,
    id: ResourceId,
    binding: &Binding,
    filters: bool,
) -> Result<(String, BindingLayout)> {
    if binding.count.is_some() {
        return Err(inexpressible("arrays of bindings"));
    }
    let buffer = |ty, min_binding_size| {
        Ok((array_type(module, id)?, BindingLayout::Buffer { ty, min_binding_size }))
    };
    let sampler = |name: &str, ty| Ok((name.to_owned(), BindingLayout::Sampler { ty }));
    match binding.kind {
        BindingKind::UniformBuffer { min_size } => buffer(BufferBindingType::Uniform, min_size),
        BindingKind::StorageBuffer { .. } if binding.access == BindingAccess::Read => {
            buffer(BufferBindingType::ReadOnlyStorage, 4)
        }
        BindingKind::StorageBuffer { .. } => buffer(BufferBindingType::Storage, 4),
        BindingKind::Sampler { is_comparison: true } => {
            sampler("sampler_comparison", SamplerBindingType::Comparison)
        }
        BindingKind::Sampler { .. } if filters => sampler("sampler", SamplerBindingType::Filtering),
        BindingKind::Sampler { .. } => sampler("sampler", SamplerBindingType::NonFiltering),
        BindingKind::Texture(texture) if texture.storage => storage_texture(&texture, binding),
        BindingKind::Texture(texture) => sampled_texture(&texture, filters),
        _ => Err(inexpressible(format_args!("binding like `{}`", binding.name))),
    }
}

/// For each resource, whether it is a sampler that may filter, or a texture that such a sampler reads.
fn filtering(module: &Module<'_>, options: &Options) -> Vec<bool> {
    let interface = &module.shader.interface;
    let may_filter = |id: ResourceId| match &interface[id] {
        texture if texture.texture().is_some() => options.may_be_filtered(texture),
        sampler => options.sampler_filters(sampler).unwrap_or(true),
    };
    let mut filters: Vec<bool> = interface.resource_ids().map(may_filter).collect();
    let samples = module.shader.entry().instructions.iter().filter(|it| it.op.has_sampler());
    let pairs = samples.map(|it| (usize::from(it.resource().0), usize::from(it.sampler().0)));
    for (texture, sampler) in pairs.clone() {
        filters[sampler] &= filters[texture];
    }
    // A texture that is not filtered asks for no more than it needs, so that any format may be bound.
    for id in interface.resource_ids().filter(|&id| interface[id].texture().is_some()) {
        filters[usize::from(id.0)] = false;
    }
    for (texture, sampler) in pairs {
        filters[texture] |= filters[sampler];
    }
    filters
}

fn view_dimension(texture: &Texture) -> Result<(&'static str, ViewDimension)> {
    Ok(match (texture.dimension, texture.arrayed) {
        (Dimension::One, false) if !texture.depth => ("1d", ViewDimension::One),
        (Dimension::Two, false) => ("2d", ViewDimension::Two),
        (Dimension::Two, true) if texture.multisampled => {
            return Err(inexpressible("multisampled array textures"));
        }
        (Dimension::Two, true) => ("2d_array", ViewDimension::TwoArray),
        (Dimension::Three, false) if !texture.depth => ("3d", ViewDimension::Three),
        (Dimension::Cube, false) if !texture.storage => ("cube", ViewDimension::Cube),
        (Dimension::Cube, true) if !texture.storage => ("cube_array", ViewDimension::CubeArray),
        (dimension, _) => {
            return Err(inexpressible(format_args!("such texture of dimension {dimension:?}")));
        }
    })
}

fn sampled_texture(texture: &Texture, is_filtered: bool) -> Result<(String, BindingLayout)> {
    let ((dimension, view_dimension), kind) =
        (view_dimension(texture)?, Kind::from(texture.scalar));
    let samples = if texture.multisampled { "multisampled_" } else { "" };
    let ty = if texture.depth {
        ["texture_depth_", samples, dimension].concat()
    } else {
        ["texture_", samples, dimension, "<", kind.name(), ">"].concat()
    };
    let sample_type = match kind {
        _ if texture.depth => SampleType::Depth,
        Kind::I32 => SampleType::Sint,
        Kind::U32 => SampleType::Uint,
        _ if is_filtered => SampleType::Float,
        _ => SampleType::UnfilterableFloat,
    };
    Ok((
        ty,
        BindingLayout::Texture { sample_type, view_dimension, multisampled: texture.multisampled },
    ))
}

fn storage_texture(texture: &Texture, binding: &Binding) -> Result<(String, BindingLayout)> {
    let (dimension, view_dimension) = view_dimension(texture)?;
    let format = texture.format.filter(|_| !texture.multisampled);
    let format = format
        .ok_or_else(|| inexpressible(format_args!("storage texture like `{}`", binding.name)))?;
    let (mode, access) = match binding.access {
        BindingAccess::Read => ("read", StorageAccess::ReadOnly),
        BindingAccess::Write => ("write", StorageAccess::WriteOnly),
        BindingAccess::ReadWrite if format.layout().bits == [32, 0, 0, 0] => {
            ("read_write", StorageAccess::ReadWrite)
        }
        BindingAccess::ReadWrite => {
            return Err(inexpressible(format_args!(
                "{} texture that is both read and written",
                format.name()
            )));
        }
    };
    let ty = ["texture_storage_", dimension, "<", format.name(), ", ", mode, ">"].concat();
    Ok((ty, BindingLayout::StorageTexture { access, format, view_dimension }))
}

fn is_fraction(format: Format) -> bool {
    matches!(format.layout().number, Number::Unorm | Number::Snorm)
}

/// The language extensions that the module uses, which a browser may lack whatever its device has.
fn language_features(module: &Module<'_>, bindings: &[WebGpuBinding]) -> Vec<String> {
    let stores = |test: fn(StorageAccess, Format) -> bool| {
        bindings.iter().any(|binding| {
            matches!(binding.entry.layout, BindingLayout::StorageTexture { access, format, .. } if test(access, format))
        })
    };
    let reads_wave =
        module.reflection.inputs.iter().any(|it| it.slot == Slot::BuiltIn(BuiltIn::WaveIndex));
    let all = [
        (
            "readonly_and_readwrite_storage_textures",
            stores(|access, _| access != StorageAccess::WriteOnly),
        ),
        ("subgroup_id", reads_wave),
        ("texture_formats_tier1", stores(|_, format| !is_core_storage_format(format))),
    ];
    all.into_iter().filter(|it| it.1).map(|it| it.0.to_owned()).collect()
}

/// Whether it needs no `texture-formats-tier1`.
fn is_core_storage_format(format: Format) -> bool {
    let layout = format.layout();
    match layout.bits {
        [16, 16, 16, 16] => !is_fraction(format),
        bits => bits == [8; 4] || bits[0] == 32,
    }
}

pub(crate) fn add_requirements(module: &Module<'_>, webgpu: &mut WebGpu) -> Result<()> {
    let features = module.reflection.features;
    let named = EXTENSIONS.map(|(feature, _, name)| (feature, name));
    let named =
        named.into_iter().chain([(Feature::ExtendedStorageFormats, "texture-formats-tier1")]);
    webgpu
        .required_features
        .extend(named.filter(|it| features.contains(it.0)).map(|it| it.1.to_owned()));
    webgpu.required_language_features = language_features(module, &webgpu.bindings);
    for limit in binding_limits(module, &webgpu.bindings).into_iter().chain(stage_limits(module)) {
        if let Some(allowed) = limit.allowed.filter(|&allowed| limit.needed > allowed) {
            let Limit { name, needed, .. } = limit;
            return Err(Error::unsupported(format!(
                "the shader needs a `{name}` of {needed}, and the host has {allowed}"
            )));
        }
        if limit.needed > limit.default {
            webgpu.required_limits.insert(limit.name.to_owned(), limit.needed);
        }
    }
    Ok(())
}

/// One of WebGPU's limits.
struct Limit {
    name: &'static str,
    needed: u32,
    default: u32,
    /// What the host profile allows, if it says.
    allowed: Option<u32>,
}

impl Limit {
    fn open(name: &'static str, needed: u32, default: u32) -> Self {
        Self { name, needed, default, allowed: None }
    }

    fn profiled(
        module: &Module<'_>,
        name: &'static str,
        needed: u32,
        field: impl Fn(HostLimits) -> u32,
    ) -> Self {
        Self {
            name,
            needed,
            default: field(HostLimits::default()),
            allowed: Some(field(module.host.limits)),
        }
    }
}

fn binding_limits(module: &Module<'_>, bindings: &[WebGpuBinding]) -> [Limit; 8] {
    use BindingLayout::{Buffer, Sampler, StorageTexture, Texture};
    let count = |is_counted: fn(BindingLayout) -> bool| {
        bindings.iter().filter(|binding| is_counted(binding.entry.layout)).count() as u32
    };
    let largest = |size: fn(&WebGpuBinding) -> u32| bindings.iter().map(size).max().unwrap_or(0);
    let uniforms = count(|it| matches!(it, Buffer { ty: BufferBindingType::Uniform, .. }));
    let storage = count(|it| matches!(it, Buffer { .. })) - uniforms;
    let uniform_bytes = largest(|binding| match binding.entry.layout {
        Buffer { ty: BufferBindingType::Uniform, min_binding_size } => min_binding_size,
        _ => 0,
    });
    [
        Limit::open("maxBindGroups", largest(|it| it.group.saturating_add(1)), 4),
        Limit::open(
            "maxBindingsPerBindGroup",
            largest(|it| it.entry.binding.saturating_add(1)),
            1000,
        ),
        Limit::open(
            "maxSampledTexturesPerShaderStage",
            count(|it| matches!(it, Texture { .. })),
            16,
        ),
        Limit::open("maxSamplersPerShaderStage", count(|it| matches!(it, Sampler { .. })), 16),
        Limit::open(
            "maxStorageTexturesPerShaderStage",
            count(|it| matches!(it, StorageTexture { .. })),
            4,
        ),
        Limit::open("maxUniformBuffersPerShaderStage", uniforms, 12),
        Limit::profiled(module, "maxStorageBuffersPerShaderStage", storage, |it| {
            it.storage_buffers
        }),
        Limit::profiled(module, "maxUniformBufferBindingSize", uniform_bytes, |it| {
            it.uniform_buffer_bytes
        }),
    ]
}

fn stage_limits(module: &Module<'_>) -> [Limit; 8] {
    let reflection = &*module.reflection;
    let locations = |stage: Stage, direction: Direction| {
        let varyings =
            if direction == Direction::Input { &reflection.inputs } else { &reflection.outputs };
        let ends = varyings.iter().filter_map(|varying| match varying.slot {
            Slot::Location { location, .. } if reflection.stage == stage => {
                Some(location.saturating_add(1))
            }
            _ => None,
        });
        ends.max().unwrap_or(0)
    };
    let between =
        locations(Stage::Vertex, Direction::Output).max(locations(Stage::Pixel, Direction::Input));
    let [x, y, z] = reflection.workgroup_size.unwrap_or_default();
    let sizes = reflection
        .workgroup_variables
        .iter()
        .map(|variable| variable.bytes.max(1).next_multiple_of(16));
    let (threads, bytes) =
        (x.saturating_mul(y).saturating_mul(z), sizes.fold(0, u32::saturating_add));
    [
        Limit::open("maxVertexAttributes", locations(Stage::Vertex, Direction::Input), 16),
        Limit::open("maxInterStageShaderVariables", between, 16),
        Limit::open("maxColorAttachments", locations(Stage::Pixel, Direction::Output), 8),
        Limit::profiled(module, "maxComputeWorkgroupSizeX", x, |it| it.workgroup_size[0]),
        Limit::profiled(module, "maxComputeWorkgroupSizeY", y, |it| it.workgroup_size[1]),
        Limit::profiled(module, "maxComputeWorkgroupSizeZ", z, |it| it.workgroup_size[2]),
        Limit::profiled(module, "maxComputeInvocationsPerWorkgroup", threads, |it| {
            it.workgroup_threads
        }),
        Limit::profiled(module, "maxComputeWorkgroupStorageSize", bytes, |it| it.workgroup_bytes),
    ]
}
