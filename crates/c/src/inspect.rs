//! Looking into a file without translating it.

use std::ffi::{CString, c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;

use crate::boundary::{Texts, array, c_text};
use crate::error::{Report, ShadeliftError};
use crate::reflection::ShadeliftStage;
use crate::settings::{ShadeliftOptions, or_default};

/// A piece of text.
pub struct ShadeliftText(pub CString);

#[unsafe(no_mangle)]
pub extern "C" fn shadelift_text_characters(text: Option<&ShadeliftText>) -> *const c_char {
    text.map_or(ptr::null(), |text| text.0.as_ptr())
}

#[unsafe(no_mangle)]
pub extern "C" fn shadelift_text_destroy(text: Option<Box<ShadeliftText>>) {
    drop(text);
}

/// Lists the entry point that the options name, or else all of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadelift_disassemble(
    bytes: *const c_void,
    size: usize,
    options: Option<&ShadeliftOptions>,
    error: Option<&mut MaybeUninit<Option<Box<ShadeliftError>>>>,
) -> Option<Box<ShadeliftText>> {
    Report(error).make(|| {
        let bytes = unsafe { array(bytes.cast(), size, "bytes") }?;
        Ok(ShadeliftText(c_text(&shadelift::disassemble(bytes, or_default(options))?.text)))
    })
}

/// A function that can be translated.
#[repr(C)]
pub struct ShadeliftEntryPoint {
    /// Empty if the format has one entry point and no name for it.
    name: *const c_char,
    stage: ShadeliftStage,
}

/// The entry points of a file.
pub struct ShadeliftEntryPoints {
    entries: Vec<ShadeliftEntryPoint>,
    _names: Texts,
}

/// Finds the entry points, and translates none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadelift_entry_points(
    bytes: *const c_void,
    size: usize,
    options: Option<&ShadeliftOptions>,
    error: Option<&mut MaybeUninit<Option<Box<ShadeliftError>>>>,
) -> Option<Box<ShadeliftEntryPoints>> {
    Report(error).make(|| {
        let bytes = unsafe { array(bytes.cast(), size, "bytes") }?;
        let (found, mut names) =
            (shadelift::entry_points(bytes, or_default(options))?, Texts::default());
        let entries = found.iter().map(|entry| ShadeliftEntryPoint {
            name: names.keep(&entry.name),
            stage: entry.stage.into(),
        });
        Ok(ShadeliftEntryPoints { entries: entries.collect(), _names: names })
    })
}

/// NULL past the last.
#[unsafe(no_mangle)]
pub extern "C" fn shadelift_entry_point(
    entry_points: Option<&ShadeliftEntryPoints>,
    index: usize,
) -> Option<&ShadeliftEntryPoint> {
    entry_points?.entries.get(index)
}

#[unsafe(no_mangle)]
pub extern "C" fn shadelift_entry_points_destroy(entry_points: Option<Box<ShadeliftEntryPoints>>) {
    drop(entry_points);
}
