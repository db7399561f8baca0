//! Keys: what a cache of translations needs of them.

use std::ffi::c_char;
use std::hash::BuildHasher;
use std::mem::MaybeUninit;
use std::ptr;

use rustc_hash::FxBuildHasher;
use shadelift::Error;
use shadelift::rdna2::Key;

use crate::boundary::{c_text, text};
use crate::error::{Report, ShadeliftError};
use crate::inspect::ShadeliftText;

/// All that a dispatch can change in a program's translation. It holds no address and no constant.
#[cfg_attr(true, repr(transparent))] // In this form cbindgen leaves it opaque.
pub struct ShadeliftRdna2Key(pub Key);

impl ShadeliftRdna2Key {
    pub fn borrowing(key: &Key) -> &Self {
        // The two have one layout.
        unsafe { &*ptr::from_ref(key).cast() }
    }
}

/// For a hash table. It may differ from one release to the next.
#[unsafe(no_mangle)]
pub extern "C" fn shadelift_rdna2_key_hash(key: Option<&ShadeliftRdna2Key>) -> u64 {
    key.map_or(0, |key| FxBuildHasher.hash_one(&key.0))
}

/// Equal keys give equal shaders, for one host and one set of options.
#[unsafe(no_mangle)]
pub extern "C" fn shadelift_rdna2_key_equal(
    first: Option<&ShadeliftRdna2Key>,
    second: Option<&ShadeliftRdna2Key>,
) -> bool {
    first.map(|key| &key.0) == second.map(|key| &key.0)
}

#[unsafe(no_mangle)]
pub extern "C" fn shadelift_rdna2_key_copy(
    key: Option<&ShadeliftRdna2Key>,
) -> Option<Box<ShadeliftRdna2Key>> {
    Some(Box::new(ShadeliftRdna2Key(key?.0.clone())))
}

/// The key as JSON, to store. It has a version.
#[unsafe(no_mangle)]
pub extern "C" fn shadelift_rdna2_key_save(
    key: Option<&ShadeliftRdna2Key>,
) -> Option<Box<ShadeliftText>> {
    Some(Box::new(ShadeliftText(c_text(&serde_json::to_string(&key?.0).ok()?))))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadelift_rdna2_key_load(
    json: *const c_char,
    error: Option<&mut MaybeUninit<Option<Box<ShadeliftError>>>>,
) -> Option<Box<ShadeliftRdna2Key>> {
    Report(error).make(|| {
        let key = serde_json::from_str(unsafe { text(json, "json") }?);
        key.map(ShadeliftRdna2Key).map_err(|error| Error::malformed(format!("the key: {error}")))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn shadelift_rdna2_key_destroy(key: Option<Box<ShadeliftRdna2Key>>) {
    drop(key);
}
