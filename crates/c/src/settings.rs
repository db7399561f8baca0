//! Host profiles and options, which are read once from the JSON that every interface shares.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::sync::LazyLock;

use shadelift::{Host, Options};

use crate::boundary::{given, text};
use crate::error::{Report, ShadeliftError};

/// What a device can do.
pub struct ShadeliftHost(pub Host);

/// What the bytecode omits, and how the output is wanted. Wherever they are taken, NULL gives the defaults.
pub struct ShadeliftOptions(Options);

pub fn or_default(options: Option<&ShadeliftOptions>) -> &Options {
    static DEFAULT: LazyLock<Options> = LazyLock::new(Options::default);
    options.map_or(&DEFAULT, |options| &options.0)
}

/// `profile` is JSON, or a preset: vulkan, vulkan-guarded, vulkan1.1, vulkan1.2, vulkan1.3, webgpu, chrome or wgpu.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadelift_host_create(
    profile: *const c_char,
    error: Option<&mut MaybeUninit<Option<Box<ShadeliftError>>>>,
) -> Option<Box<ShadeliftHost>> {
    Report(error).make(|| unsafe { text(profile, "profile") }?.parse().map(ShadeliftHost))
}

#[unsafe(no_mangle)]
pub extern "C" fn shadelift_host_destroy(host: Option<Box<ShadeliftHost>>) {
    drop(host);
}

/// Reads options from JSON. A misspelt field is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadelift_options_create(
    json: *const c_char,
    error: Option<&mut MaybeUninit<Option<Box<ShadeliftError>>>>,
) -> Option<Box<ShadeliftOptions>> {
    Report(error).make(|| Options::from_json(unsafe { text(json, "json") }?).map(ShadeliftOptions))
}

/// Names the entry point, so that a name from a file need not be written as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadelift_options_set_entry(
    options: Option<&mut ShadeliftOptions>,
    entry: *const c_char,
    error: Option<&mut MaybeUninit<Option<Box<ShadeliftError>>>>,
) -> bool {
    let set = || {
        given(options, "options")?.0.entry = Some(unsafe { text(entry, "entry") }?.to_owned());
        Ok(())
    };
    Report(error).guard(set).is_some()
}

#[unsafe(no_mangle)]
pub extern "C" fn shadelift_options_destroy(options: Option<Box<ShadeliftOptions>>) {
    drop(options);
}
