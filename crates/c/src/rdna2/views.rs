//! What to bind for a dispatch: its buffers, images and samplers, by the names of their bindings.

use std::ffi::{CStr, c_char};

use shadelift::rdna2::{Attribute, BufferRange, ImageView, Resolution, SamplerView};
use shadelift::reflection::{AddressMode, BorderColor, Filter, SamplerState};

use super::resolution::ShadeliftRdna2Resolution;
use crate::boundary::write_sized;

/// # Safety
///
/// Unless `name` is NULL, it ends with a zero.
unsafe fn look_up<Found>(
    resolution: Option<&ShadeliftRdna2Resolution>,
    name: *const c_char,
    find: impl FnOnce(&Resolution, &str) -> Option<Found>,
) -> Option<Found> {
    let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) })?;
    find(&resolution?.0, name.to_str().ok()?)
}

/// The guest memory that a buffer descriptor covers.
#[repr(C)]
pub struct ShadeliftRdna2Buffer {
    struct_size: usize,
    descriptor: [u32; 4],
    /// Bind it from here, rounded down to the host's alignment.
    address: u64,
    /// The bytes that its records cover.
    size: u64,
    /// The program reaches only this many of those, from the first.
    touched: u64,
    is_written: bool,
    /// The descriptor's own check lets accesses past `size`, so bind all the memory that follows.
    may_overrun: bool,
}

impl From<BufferRange> for ShadeliftRdna2Buffer {
    fn from(range: BufferRange) -> Self {
        let BufferRange { descriptor, address, size, touched, is_written, may_overrun, .. } = range;
        Self { struct_size: 0, descriptor, address, size, touched, is_written, may_overrun }
    }
}

/// The buffer for the binding called `name`, or false if it has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadelift_rdna2_buffer(
    resolution: Option<&ShadeliftRdna2Resolution>,
    name: *const c_char,
    buffer: *mut ShadeliftRdna2Buffer,
) -> bool {
    let found = unsafe { look_up(resolution, name, |it, name| it.buffer(name).copied()) };
    unsafe { write_sized(found.map(Into::into), buffer) }
}

/// The view that one element of an image binding needs. It has no swizzle.
///
/// The JSON of reflection gives the binding's shape, and a format if the view must have that one.
#[repr(C)]
pub struct ShadeliftRdna2Image {
    struct_size: usize,
    /// It also has the tiling.
    descriptor: [u32; 8],
    /// Of the whole image.
    address: u64,
    guest_format: u32,
    /// Of the whole image's first level.
    size: [u32; 3],
    first_level: u32,
    level_count: u32,
    first_layer: u32,
    /// A cube is six.
    layer_count: u32,
    samples: u32,
    is_written: bool,
}

impl From<ImageView> for ShadeliftRdna2Image {
    fn from(view: ImageView) -> Self {
        Self {
            struct_size: 0,
            descriptor: view.descriptor,
            address: view.address,
            guest_format: view.guest_format,
            size: view.size,
            first_level: view.levels.start,
            level_count: view.levels.len() as u32,
            first_layer: view.layers.start,
            layer_count: view.layers.len() as u32,
            samples: view.samples,
            is_written: view.is_written,
        }
    }
}

/// The view for one element of the binding called `name`; 0, if that is no array.
///
/// False means that the element is never meant to be used, so any image of the right kind will do.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadelift_rdna2_image(
    resolution: Option<&ShadeliftRdna2Resolution>,
    name: *const c_char,
    element: u32,
    image: *mut ShadeliftRdna2Image,
) -> bool {
    let found = unsafe { look_up(resolution, name, |it, name| it.image(name, element)) };
    unsafe { write_sized(found.map(Into::into), image) }
}

/// The sampler that one element of a sampler binding needs. Its coordinates are always normalized.
#[repr(C)]
pub struct ShadeliftRdna2Sampler {
    struct_size: usize,
    /// For what the rest cannot hold: mirroring once, and a border colour from a table.
    descriptor: [u32; 4],
    /// A `VkFilter`.
    magnify: u32,
    /// A `VkFilter`.
    minify: u32,
    /// A `VkSamplerMipmapMode`, or -1 if only the first level is used.
    mip: i32,
    /// A `VkSamplerAddressMode` for each axis.
    address: [u32; 3],
    /// The `VkBorderColor` for floats.
    border: u32,
    /// A `VkCompareOp`, or -1 if it does not compare.
    compare: i32,
    min_level: f32,
    max_level: f32,
    bias: f32,
    /// 1 for none.
    max_anisotropy: u32,
}

impl From<SamplerView> for ShadeliftRdna2Sampler {
    fn from(SamplerView { descriptor, state, bias, .. }: SamplerView) -> Self {
        let SamplerState { min_level, max_level, max_anisotropy, .. } = state;
        Self {
            struct_size: 0,
            descriptor,
            magnify: (state.magnify == Filter::Linear).into(),
            minify: (state.minify == Filter::Linear).into(),
            mip: state.mip.map_or(-1, |filter| (filter == Filter::Linear).into()),
            address: state.address.map(|mode| match mode {
                AddressMode::Repeat => 0,
                AddressMode::Mirror => 1,
                AddressMode::Border => 3,
                _ => 2,
            }),
            border: match state.border {
                BorderColor::OpaqueBlack => 2,
                BorderColor::OpaqueWhite => 4,
                _ => 0,
            },
            // Comparisons are declared in Vulkan's order.
            compare: state.compare.map_or(-1, |comparison| comparison as i32),
            min_level,
            max_level,
            bias,
            max_anisotropy,
        }
    }
}

/// The same for a sampler.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadelift_rdna2_sampler(
    resolution: Option<&ShadeliftRdna2Resolution>,
    name: *const c_char,
    element: u32,
    sampler: *mut ShadeliftRdna2Sampler,
) -> bool {
    let found = unsafe { look_up(resolution, name, |it, name| it.sampler(name, element)) };
    unsafe { write_sized(found.map(Into::into), sampler) }
}

/// A vertex attribute of one draw.
#[repr(C)]
pub struct ShadeliftRdna2Attribute {
    struct_size: usize,
    location: u32,
    /// Its format is this many unsigned words, from one to four.
    words: u32,
    /// Of the value for index 0.
    address: u64,
    stride: u32,
    /// The records that the descriptor has from there. The shader ignores what the host reads past them.
    count: u32,
    per_instance: bool,
}

impl From<&Attribute> for ShadeliftRdna2Attribute {
    fn from(attribute: &Attribute) -> Self {
        let Attribute { location, format, address, stride, count, per_instance, .. } = *attribute;
        let words = format.layout().channels() as u32;
        Self { struct_size: 0, location, words, address, stride, count, per_instance }
    }
}

/// One of the attributes that the shader reads under the option `vertex_attributes`, or false past the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadelift_rdna2_attribute(
    resolution: Option<&ShadeliftRdna2Resolution>,
    index: usize,
    attribute: *mut ShadeliftRdna2Attribute,
) -> bool {
    let found = resolution.and_then(|resolution| resolution.0.attributes().get(index));
    unsafe { write_sized(found.map(Into::into), attribute) }
}
