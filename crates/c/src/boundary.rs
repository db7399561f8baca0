//! Reading what C passes, and writing what it gets back.

use std::ffi::{CStr, CString, c_char};
use std::{ptr, slice};

use shadelift::{Error, Result};

pub fn given<T>(argument: Option<T>, name: &str) -> Result<T> {
    argument.ok_or_else(|| Error::malformed(format!("`{name}` is NULL")))
}

/// # Safety
///
/// Unless `first` is NULL, it points to `count` values that outlive `'a`.
pub unsafe fn array<'a, T>(first: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    given((!first.is_null()).then(|| unsafe { slice::from_raw_parts(first, count) }), name)
}

/// # Safety
///
/// Unless `text` is NULL, it ends with a zero and outlives `'a`.
pub unsafe fn text<'a>(text: *const c_char, name: &str) -> Result<&'a str> {
    let text = given((!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }), name)?;
    text.to_str().map_err(|_| Error::malformed(format!("`{name}` is not UTF-8")))
}

/// A zero, which only a name from the input can hold, is escaped.
pub fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// Keeps the text that structs point to.
#[derive(Default)]
pub struct Texts(Vec<CString>);

impl Texts {
    pub fn keep(&mut self, text: &str) -> *const c_char {
        self.0.push(c_text(text));
        self.0[self.0.len() - 1].as_ptr()
    }
}

/// Reads a struct that starts with its size. This is the first release, so none is older than ours.
///
/// # Safety
///
/// `T` is `repr(C)` and starts with a `usize`. Unless `theirs` is NULL, it points to that many bytes.
pub unsafe fn read_sized<T>(theirs: *const T, name: &str) -> Result<T> {
    let size = *given(unsafe { theirs.cast::<usize>().as_ref() }, name)?;
    let bytes = unsafe { slice::from_raw_parts(theirs.cast::<u8>(), size) };
    match bytes.get(size_of::<T>()..) {
        None => Err(Error::malformed(format!("the `struct_size` of `{name}` is too small"))),
        Some(newer) if newer.iter().any(|&byte| byte != 0) => {
            Err(Error::unsupported(format!("`{name}` sets fields that this release does not have")))
        }
        Some(_) => Ok(unsafe { theirs.read() }),
    }
}

/// Writes as much of `ours` as fits a struct that starts with its size, and leaves that size alone.
///
/// # Safety
///
/// As for [`read_sized`].
pub unsafe fn write_sized<T>(ours: Option<T>, theirs: *mut T) -> bool {
    let (Some(ours), Some(&size)) = (ours, unsafe { theirs.cast::<usize>().as_ref() }) else {
        return false;
    };
    let Some(count) = size.min(size_of::<T>()).checked_sub(size_of::<usize>()) else {
        return false;
    };
    let fields = unsafe { ptr::from_ref(&ours).cast::<u8>().add(size_of::<usize>()) };
    unsafe { fields.copy_to_nonoverlapping(theirs.cast::<u8>().add(size_of::<usize>()), count) };
    true
}
