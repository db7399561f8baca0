//! Descriptors, as RADV writes them. They are made here, and not by the code under test.

use shadelift::reflection::{
    self, AddressMode, BorderColor, Comparison, Dimension, Filter, Format,
};
use shadelift_run::{Sampler, Texture};

use crate::Result;

const IDENTITY: u32 = 0o7654;
const WORD_OF_FLOAT: u32 = 22;
const WORD_OF_UINT: u32 = 20;
const RESOURCE_LEVEL: u32 = 1 << 24;

/// What a buffer's bounds check looks at.
enum Bounds {
    IndexAndOffset = 0,
    Index = 1,
    Bytes = 3,
}

fn buffer(address: u64, stride: u32, records: u32, format: (u32, u32), bounds: Bounds) -> Vec<u32> {
    let last = format.1 | format.0 << 12 | RESOURCE_LEVEL | (bounds as u32) << 28;
    vec![address as u32, (address >> 32) as u32 | stride << 16, records, last]
}

pub(crate) fn raw_buffer(address: u64, bytes: u32) -> Vec<u32> {
    buffer(address, 0, bytes.next_multiple_of(4), (WORD_OF_FLOAT, IDENTITY), Bounds::Bytes)
}

pub(crate) fn vertex_buffer(address: u64, bytes: u32, stride: u32) -> Vec<u32> {
    buffer(address, stride, bytes.div_ceil(stride), (WORD_OF_UINT, IDENTITY), Bounds::Index)
}

pub(crate) fn texel_buffer(address: u64, bytes: u32, format: Format) -> Result<Vec<u32>> {
    let stride = format.layout().bytes();
    Ok(buffer(address, stride, bytes / stride, number_and_selects(format)?, Bounds::IndexAndOffset))
}

/// The numbers are those of `GFX10_FORMAT` in Mesa's register files.
fn number_and_selects(format: Format) -> Result<(u32, u32)> {
    use Format::*;
    let number = match format {
        R8Unorm => 1,
        R8Uint => 5,
        R16Unorm | Depth16Unorm => 7,
        R16Uint => 11,
        R16Float => 13,
        Rg8Unorm => 14,
        R32Uint => 20,
        R32Sint => 21,
        R32Float | Depth32Float => 22,
        Rg16Snorm => 24,
        Rg16Sint => 28,
        Rg16Float => 29,
        Rg11b10Ufloat => 36,
        Rgb10a2Unorm => 50,
        Rgba8Unorm | Bgra8Unorm => 56,
        Rgba8Snorm => 57,
        Rgba8Uint => 60,
        Rgba8Sint => 61,
        Rg32Uint => 62,
        Rg32Float => 64,
        Rgba16Unorm => 65,
        Rgba16Uint => 69,
        Rgba16Sint => 70,
        Rgba16Float => 71,
        Rgba32Uint => 75,
        Rgba32Sint => 76,
        Rgba32Float => 77,
        Rgba8UnormSrgb => 130,
        _ => return Err(format!("add the number of {} to descriptors.rs", format.name()).into()),
    };
    let selects = match format.layout().channels() {
        _ if format == Bgra8Unorm => 0o7456,
        1 => 0o1004,
        2 => 0o1054,
        3 => 0o1654,
        _ => IDENTITY,
    };
    Ok((number, selects))
}

pub(crate) fn image(texture: &Texture, declared: &reflection::Texture) -> Result<Vec<u32>> {
    let (address, (format, selects)) =
        (texture.address.unwrap_or_default(), number_and_selects(texture.format)?);
    let [width, height, depth] =
        [0, 1, 2].map(|axis| texture.size.get(axis).map_or(0, |size| size - 1));
    let (kind, last_layer) = match (declared.dimension, declared.arrayed) {
        (Dimension::One, false) => (8, 0),
        (Dimension::Two, false) => (9, 0),
        (Dimension::Three, _) => (10, depth),
        (Dimension::Cube, _) if !declared.storage => (11, texture.layers - 1),
        (Dimension::One, true) => (12, texture.layers - 1),
        _ => (13, texture.layers - 1),
    };
    let last_level = if declared.storage { 0 } else { texture.levels - 1 };
    Ok(vec![
        (address >> 8) as u32,
        (address >> 40) as u32 | format << 20 | width << 30,
        width >> 2 | height << 14 | 1 << 31,
        selects | last_level << 16 | kind << 28,
        last_layer,
        (texture.levels - 1) << 4,
        0,
        0,
    ])
}

pub(crate) fn sampler(sampler: &Sampler) -> Vec<u32> {
    const HIGHEST_LEVEL: u32 = 15 << 8;
    let wrap = match sampler.address {
        AddressMode::Repeat => 0,
        AddressMode::Mirror => 1,
        AddressMode::Border => 6,
        _ => 2,
    };
    let border = match sampler.border {
        BorderColor::OpaqueBlack => 1,
        BorderColor::OpaqueWhite => 2,
        _ => 0,
    };
    let compare = sampler.compare.unwrap_or(Comparison::Never) as u32;
    let [texels, levels] = [sampler.filter, sampler.mip_filter.unwrap_or(sampler.filter)]
        .map(|filter| u32::from(filter == Filter::Linear));
    let truncates = 1 - texels;
    vec![
        (wrap * 0o111) | compare << 12 | truncates << 27,
        HIGHEST_LEVEL << 12,
        texels << 20 | texels << 22 | (1 + levels) << 26,
        border << 30,
    ]
}
