//! The step for each dispatch, and what it finds. Once a resolution has grown, nothing here allocates.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use shadelift::rdna2::{Resolution, Written};

use super::key::ShadeliftRdna2Key;
use super::views::ShadeliftRdna2Image;
use super::{Memory, ShadeliftMemoryReader, ShadeliftRdna2Analysis};
use crate::boundary::{array, given, write_sized};
use crate::error::{Report, ShadeliftError};
use crate::translate::ShadeliftTranslation;

/// What one dispatch gives a program. Make one for each thread, and use it again.
pub struct ShadeliftRdna2Resolution(pub Resolution);

#[unsafe(no_mangle)]
pub extern "C" fn shadelift_rdna2_resolution_create() -> Box<ShadeliftRdna2Resolution> {
    Box::new(ShadeliftRdna2Resolution(Resolution::default()))
}

#[unsafe(no_mangle)]
pub extern "C" fn shadelift_rdna2_resolution_destroy(
    resolution: Option<Box<ShadeliftRdna2Resolution>>,
) {
    drop(resolution);
}

/// Step two: reads the descriptors and constants of one dispatch or draw, and makes its key.
///
/// Once `resolution` has grown, neither this nor any function that reads a resolution allocates.
/// A hull or primitive program may also use s0 and s1, which are words 32 and 33 of `user_sgprs`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadelift_rdna2_resolve(
    analysis: Option<&ShadeliftRdna2Analysis>,
    user_sgprs: *const u32,
    user_sgpr_count: usize,
    code_address: u64,
    reader: ShadeliftMemoryReader,
    context: *mut c_void,
    resolution: Option<&mut ShadeliftRdna2Resolution>,
    error: Option<&mut MaybeUninit<Option<Box<ShadeliftError>>>>,
) -> bool {
    let resolve = || {
        let user_sgprs = unsafe { array(user_sgprs, user_sgpr_count, "user_sgprs") }?;
        let (analysis, resolution) =
            (given(analysis, "analysis")?, given(resolution, "resolution")?);
        analysis.0.resolve(user_sgprs, code_address, &Memory { reader, context }, &mut resolution.0)
    };
    Report(error).guard(resolve).is_some()
}

/// What to look the translation up by. It changes with the next resolve, so copy one that you keep.
#[unsafe(no_mangle)]
pub extern "C" fn shadelift_rdna2_resolution_key(
    resolution: Option<&ShadeliftRdna2Resolution>,
) -> Option<&ShadeliftRdna2Key> {
    Some(ShadeliftRdna2Key::borrowing(resolution?.0.key()))
}

/// Fills in the words of a translation's run-time data that are the guest's to give, and leaves the others.
///
/// Each buffer is taken to be bound from its address rounded down to a multiple of `alignment`. It returns
/// false if `count` is less than the translation's `runtime_word_count`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadelift_rdna2_runtime_data(
    resolution: Option<&ShadeliftRdna2Resolution>,
    translation: Option<&ShadeliftTranslation>,
    alignment: u32,
    words: *mut u32,
    count: usize,
) -> bool {
    let (Some(resolution), Some(translation)) = (resolution, translation) else { return false };
    let Some(data) = &translation.reflection.runtime_data else { return true };
    if words.is_null() || count < data.words.len() {
        return false;
    }
    for (position, value) in data.words.iter().enumerate() {
        if let Some(word) = resolution.0.runtime_value(value, alignment) {
            unsafe { words.add(position).write(word) };
        }
    }
    true
}

/// Guest addresses from `start` up to `end`.
#[repr(C)]
pub struct ShadeliftRange {
    start: u64,
    end: u64,
}

/// One range of the guest memory that was read, or false past the last.
///
/// While these and the user SGPRs stay the same, so does the resolution.
#[unsafe(no_mangle)]
pub extern "C" fn shadelift_rdna2_read(
    resolution: Option<&ShadeliftRdna2Resolution>,
    index: usize,
    range: Option<&mut MaybeUninit<ShadeliftRange>>,
) -> bool {
    let read = resolution.and_then(|resolution| resolution.0.reads().get(index));
    read.zip(range)
        .map(|(read, range)| range.write(ShadeliftRange { start: read.start, end: read.end }))
        .is_some()
}

/// How a program reaches memory that it may write.
#[repr(C)]
pub enum ShadeliftRdna2Written {
    /// Past the last.
    None,
    /// A range, which is all of memory for a pointer or a descriptor that is not traced.
    Range,
    /// An image, whose bytes depend on its tiling.
    Image,
}

/// One of the things that the program may write, but for GDS and the targets of a draw.
///
/// It fills `range` or `image`, as the result says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadelift_rdna2_written(
    resolution: Option<&ShadeliftRdna2Resolution>,
    index: usize,
    range: Option<&mut MaybeUninit<ShadeliftRange>>,
    image: *mut ShadeliftRdna2Image,
) -> ShadeliftRdna2Written {
    let (start, end) = match resolution.and_then(|resolution| resolution.0.written().nth(index)) {
        None => return ShadeliftRdna2Written::None,
        Some(Written::Image(view)) => {
            unsafe { write_sized(Some(view.into()), image) };
            return ShadeliftRdna2Written::Image;
        }
        Some(Written::Range(range)) => (range.start, range.end),
        Some(_) => (0, u64::MAX),
    };
    if let Some(range) = range {
        range.write(ShadeliftRange { start, end });
    }
    ShadeliftRdna2Written::Range
}
