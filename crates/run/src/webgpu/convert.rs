//! wgpu's names for what reflection and jobs say.

use shadelift::reflection::{
    AddressMode, BindingLayout, BorderColor, BufferBindingType, Comparison, Dimension, Filter,
    Format, LayoutEntry, SampleType, SamplerBindingType, SamplerState, StorageAccess, Texture,
    ViewDimension,
};
use wgpu::{ShaderStages, TextureFormat, TextureViewDimension, VertexFormat};

use crate::job::{BlendFactor, Stencil, StencilOperation, Topology};
use crate::plan::{Partner, TextureUse};
use crate::{Error, Result};

/// Maps the variants that two enumerations spell alike. Any other is unsupported.
macro_rules! alike {
    ($value:expr, $from:ident => $to:ident: $($variant:ident)*) => {
        match $value {
            $($from::$variant => Ok($to::$variant),)*
            other => Err(Error::Unsupported(format!("WebGPU has no {other:?}"))),
        }
    };
}

pub(super) fn format(format: Format) -> Result<TextureFormat> {
    alike!(format, Format => TextureFormat:
        R8Unorm R8Snorm R8Uint R8Sint Rg8Unorm Rg8Snorm
        Rg8Uint Rg8Sint Rgba8Unorm Rgba8Snorm Rgba8Uint Rgba8Sint
        R16Unorm R16Snorm R16Uint R16Sint R16Float Rg16Unorm
        Rg16Snorm Rg16Uint Rg16Sint Rg16Float Rgba16Unorm Rgba16Snorm
        Rgba16Uint Rgba16Sint Rgba16Float R32Uint R32Sint R32Float
        Rg32Uint Rg32Sint Rg32Float Rgba32Uint Rgba32Sint Rgba32Float
        Rgba8UnormSrgb Bgra8Unorm Bgra8UnormSrgb Rgb10a2Unorm Rgb10a2Uint Rg11b10Ufloat
        Depth16Unorm Depth32Float
    )
}

pub(super) fn texture_format(texture: &TextureUse) -> Result<TextureFormat> {
    match texture.partner {
        Partner::None => format(texture.image.format),
        _ => Ok(TextureFormat::Depth32FloatStencil8),
    }
}

pub(super) fn aspect(texture: &TextureUse) -> wgpu::TextureAspect {
    match texture.partner {
        Partner::None => wgpu::TextureAspect::All,
        Partner::Stencil => wgpu::TextureAspect::DepthOnly,
        Partner::Depth(_) => wgpu::TextureAspect::StencilOnly,
    }
}

pub(super) fn stencil(stencil: &Stencil) -> wgpu::StencilState {
    let [pass_op, fail_op, depth_fail_op] =
        [stencil.pass, stencil.fail, stencil.depth_fail].map(|operation| match operation {
            StencilOperation::Keep => wgpu::StencilOperation::Keep,
            StencilOperation::Zero => wgpu::StencilOperation::Zero,
            StencilOperation::Replace => wgpu::StencilOperation::Replace,
            StencilOperation::Invert => wgpu::StencilOperation::Invert,
            StencilOperation::IncrementClamp => wgpu::StencilOperation::IncrementClamp,
            StencilOperation::DecrementClamp => wgpu::StencilOperation::DecrementClamp,
            StencilOperation::IncrementWrap => wgpu::StencilOperation::IncrementWrap,
            StencilOperation::DecrementWrap => wgpu::StencilOperation::DecrementWrap,
        });
    let compare = comparison(stencil.compare);
    let face = wgpu::StencilFaceState { compare, fail_op, depth_fail_op, pass_op };
    let mask = u8::MAX.into();
    wgpu::StencilState { front: face, back: face, read_mask: mask, write_mask: mask }
}

pub(super) fn topology(topology: Topology) -> Result<wgpu::PrimitiveTopology> {
    use wgpu::PrimitiveTopology;
    alike!(topology, Topology => PrimitiveTopology: PointList LineList LineStrip TriangleList TriangleStrip)
}

pub(super) fn vertex_format(format: Format) -> Result<VertexFormat> {
    Ok(match format {
        Format::R8Unorm => VertexFormat::Unorm8,
        Format::R8Snorm => VertexFormat::Snorm8,
        Format::R8Uint => VertexFormat::Uint8,
        Format::R8Sint => VertexFormat::Sint8,
        Format::Rg8Unorm => VertexFormat::Unorm8x2,
        Format::Rg8Snorm => VertexFormat::Snorm8x2,
        Format::Rg8Uint => VertexFormat::Uint8x2,
        Format::Rg8Sint => VertexFormat::Sint8x2,
        Format::Rgba8Unorm => VertexFormat::Unorm8x4,
        Format::Rgba8Snorm => VertexFormat::Snorm8x4,
        Format::Rgba8Uint => VertexFormat::Uint8x4,
        Format::Rgba8Sint => VertexFormat::Sint8x4,
        Format::R16Unorm => VertexFormat::Unorm16,
        Format::R16Snorm => VertexFormat::Snorm16,
        Format::R16Uint => VertexFormat::Uint16,
        Format::R16Sint => VertexFormat::Sint16,
        Format::R16Float => VertexFormat::Float16,
        Format::Rg16Unorm => VertexFormat::Unorm16x2,
        Format::Rg16Snorm => VertexFormat::Snorm16x2,
        Format::Rg16Uint => VertexFormat::Uint16x2,
        Format::Rg16Sint => VertexFormat::Sint16x2,
        Format::Rg16Float => VertexFormat::Float16x2,
        Format::Rgba16Unorm => VertexFormat::Unorm16x4,
        Format::Rgba16Snorm => VertexFormat::Snorm16x4,
        Format::Rgba16Uint => VertexFormat::Uint16x4,
        Format::Rgba16Sint => VertexFormat::Sint16x4,
        Format::Rgba16Float => VertexFormat::Float16x4,
        Format::R32Uint => VertexFormat::Uint32,
        Format::R32Sint => VertexFormat::Sint32,
        Format::R32Float => VertexFormat::Float32,
        Format::Rg32Uint => VertexFormat::Uint32x2,
        Format::Rg32Sint => VertexFormat::Sint32x2,
        Format::Rg32Float => VertexFormat::Float32x2,
        Format::Rgb32Uint => VertexFormat::Uint32x3,
        Format::Rgb32Sint => VertexFormat::Sint32x3,
        Format::Rgb32Float => VertexFormat::Float32x3,
        Format::Rgba32Uint => VertexFormat::Uint32x4,
        Format::Rgba32Sint => VertexFormat::Sint32x4,
        Format::Rgba32Float => VertexFormat::Float32x4,
        Format::Rgb10a2Unorm => VertexFormat::Unorm10_10_10_2,
        Format::Bgra8Unorm => VertexFormat::Unorm8x4Bgra,
        _ => return Err(Error::Unsupported(format!("{} attributes", format.name()))),
    })
}

pub(super) fn layout_entry(entry: &LayoutEntry) -> Result<wgpu::BindGroupLayoutEntry> {
    let ty = match entry.layout {
        BindingLayout::Buffer { ty, min_binding_size } => wgpu::BindingType::Buffer {
            ty: match ty {
                BufferBindingType::Uniform => wgpu::BufferBindingType::Uniform,
                _ => wgpu::BufferBindingType::Storage {
                    read_only: ty == BufferBindingType::ReadOnlyStorage,
                },
            },
            has_dynamic_offset: false,
            min_binding_size: wgpu::BufferSize::new(min_binding_size.into()),
        },
        BindingLayout::Sampler { ty } => wgpu::BindingType::Sampler(match ty {
            SamplerBindingType::Filtering => wgpu::SamplerBindingType::Filtering,
            SamplerBindingType::NonFiltering => wgpu::SamplerBindingType::NonFiltering,
            SamplerBindingType::Comparison => wgpu::SamplerBindingType::Comparison,
        }),
        BindingLayout::Texture { sample_type, view_dimension, multisampled } => {
            wgpu::BindingType::Texture {
                sample_type: match sample_type {
                    SampleType::Depth => wgpu::TextureSampleType::Depth,
                    SampleType::Sint => wgpu::TextureSampleType::Sint,
                    SampleType::Uint => wgpu::TextureSampleType::Uint,
                    _ => wgpu::TextureSampleType::Float {
                        filterable: sample_type == SampleType::Float,
                    },
                },
                view_dimension: dimension(view_dimension),
                multisampled,
            }
        }
        BindingLayout::StorageTexture { access, format: texels, view_dimension } => {
            wgpu::BindingType::StorageTexture {
                access: match access {
                    StorageAccess::WriteOnly => wgpu::StorageTextureAccess::WriteOnly,
                    StorageAccess::ReadOnly => wgpu::StorageTextureAccess::ReadOnly,
                    StorageAccess::ReadWrite => wgpu::StorageTextureAccess::ReadWrite,
                },
                format: format(texels)?,
                view_dimension: dimension(view_dimension),
            }
        }
        other => return Err(Error::Unsupported(format!("the layout {other:?}"))),
    };
    let mut visibility = ShaderStages::empty();
    for (bit, stage) in [ShaderStages::VERTEX, ShaderStages::FRAGMENT, ShaderStages::COMPUTE]
        .into_iter()
        .enumerate()
    {
        visibility.set(stage, entry.visibility >> bit & 1 == 1);
    }
    Ok(wgpu::BindGroupLayoutEntry { binding: entry.binding, visibility, ty, count: None })
}

fn dimension(dimension: ViewDimension) -> TextureViewDimension {
    match dimension {
        ViewDimension::One => TextureViewDimension::D1,
        ViewDimension::Two => TextureViewDimension::D2,
        ViewDimension::TwoArray => TextureViewDimension::D2Array,
        ViewDimension::Cube => TextureViewDimension::Cube,
        ViewDimension::CubeArray => TextureViewDimension::CubeArray,
        ViewDimension::Three => TextureViewDimension::D3,
    }
}

pub(super) fn declared_dimension(texture: &Texture) -> TextureViewDimension {
    match (texture.dimension, texture.arrayed) {
        (Dimension::One, _) => TextureViewDimension::D1,
        (Dimension::Three, _) => TextureViewDimension::D3,
        (Dimension::Cube, false) => TextureViewDimension::Cube,
        (Dimension::Cube, true) => TextureViewDimension::CubeArray,
        (_, false) => TextureViewDimension::D2,
        (_, true) => TextureViewDimension::D2Array,
    }
}

pub(super) fn comparison(comparison: Comparison) -> wgpu::CompareFunction {
    match comparison {
        Comparison::Never => wgpu::CompareFunction::Never,
        Comparison::Less => wgpu::CompareFunction::Less,
        Comparison::Equal => wgpu::CompareFunction::Equal,
        Comparison::LessEqual => wgpu::CompareFunction::LessEqual,
        Comparison::Greater => wgpu::CompareFunction::Greater,
        Comparison::NotEqual => wgpu::CompareFunction::NotEqual,
        Comparison::GreaterEqual => wgpu::CompareFunction::GreaterEqual,
        Comparison::Always => wgpu::CompareFunction::Always,
    }
}

pub(super) fn blend(factors: [BlendFactor; 2]) -> wgpu::BlendState {
    let [src_factor, dst_factor] = factors.map(|factor| match factor {
        BlendFactor::Zero => wgpu::BlendFactor::Zero,
        BlendFactor::One => wgpu::BlendFactor::One,
        BlendFactor::SrcAlpha => wgpu::BlendFactor::SrcAlpha,
        BlendFactor::OneMinusSrcAlpha => wgpu::BlendFactor::OneMinusSrcAlpha,
        BlendFactor::Src1 => wgpu::BlendFactor::Src1,
        BlendFactor::OneMinusSrc1 => wgpu::BlendFactor::OneMinusSrc1,
    });
    let color =
        wgpu::BlendComponent { src_factor, dst_factor, operation: wgpu::BlendOperation::Add };
    wgpu::BlendState { color, alpha: color }
}

pub(super) fn sampler(state: &SamplerState) -> wgpu::SamplerDescriptor<'static> {
    let filter = |filter| {
        if filter == Filter::Linear { wgpu::FilterMode::Linear } else { wgpu::FilterMode::Nearest }
    };
    let [address_mode_u, address_mode_v, address_mode_w] = state.address.map(|mode| match mode {
        AddressMode::Repeat => wgpu::AddressMode::Repeat,
        AddressMode::Mirror => wgpu::AddressMode::MirrorRepeat,
        AddressMode::Border => wgpu::AddressMode::ClampToBorder,
        _ => wgpu::AddressMode::ClampToEdge,
    });
    let [lod_min_clamp, lod_max_clamp] = state.level_range();
    wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        address_mode_w,
        mag_filter: filter(state.magnify),
        min_filter: filter(state.minify),
        mipmap_filter: match state.mip {
            Some(Filter::Linear) => wgpu::MipmapFilterMode::Linear,
            _ => wgpu::MipmapFilterMode::Nearest,
        },
        lod_min_clamp,
        lod_max_clamp,
        compare: state.compare.map(comparison),
        border_color: state.address.contains(&AddressMode::Border).then_some(match state.border {
            BorderColor::OpaqueBlack => wgpu::SamplerBorderColor::OpaqueBlack,
            BorderColor::OpaqueWhite => wgpu::SamplerBorderColor::OpaqueWhite,
            _ => wgpu::SamplerBorderColor::TransparentBlack,
        }),
        ..Default::default()
    }
}
