//! Errors, and the guard that turns results and panics into them.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use shadelift::{Error, ErrorKind, Result};

use crate::boundary::c_text;

/// Whose fault an error is.
#[repr(C)]
pub enum ShadeliftErrorKind {
    /// There is no error.
    None,
    /// The input, the options or the arguments break their rules.
    Malformed,
    /// The input is sound, but this host cannot express it.
    Unsupported,
    /// The input is past one of the stated limits.
    Limit,
    /// A bug in shadelift.
    Internal,
}

/// Why something was refused, and where.
pub struct ShadeliftError {
    error: Error,
    message: CString,
    instruction: Option<CString>,
}

/// Where the caller wants an error. It may hold anything before the call.
pub struct Report<'a>(pub Option<&'a mut MaybeUninit<Option<Box<ShadeliftError>>>>);

impl Report<'_> {
    /// Runs `work`. If that fails or panics, it reports why.
    pub fn guard<T>(self, work: impl FnOnce() -> Result<T>) -> Option<T> {
        let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            Err(Error::internal(text.or(panic.downcast_ref().copied()).unwrap_or("a panic")))
        });
        if let Some(place) = self.0 {
            place.write(result.as_ref().err().map(|error| {
                let (message, instruction) =
                    (c_text(&error.to_string()), error.instruction().map(c_text));
                Box::new(ShadeliftError { error: error.clone(), message, instruction })
            }));
        }
        result.ok()
    }

    /// The same, for `work` that makes an object.
    pub fn make<T>(self, work: impl FnOnce() -> Result<T>) -> Option<Box<T>> {
        self.guard(work).map(Box::new)
    }
}

/// Whose fault it is.
#[unsafe(no_mangle)]
pub extern "C" fn shadelift_error_kind(error: Option<&ShadeliftError>) -> ShadeliftErrorKind {
    match error.map(|error| error.error.kind()) {
        None => ShadeliftErrorKind::None,
        Some(ErrorKind::Malformed) => ShadeliftErrorKind::Malformed,
        Some(ErrorKind::Unsupported) => ShadeliftErrorKind::Unsupported,
        Some(ErrorKind::Limit) => ShadeliftErrorKind::Limit,
        Some(_) => ShadeliftErrorKind::Internal,
    }
}

/// The kind, the cause and the place, in one line.
#[unsafe(no_mangle)]
pub extern "C" fn shadelift_error_message(error: Option<&ShadeliftError>) -> *const c_char {
    error.map_or(c"no error", |error| &error.message).as_ptr()
}

/// The byte offset in the input, or -1.
#[unsafe(no_mangle)]
pub extern "C" fn shadelift_error_offset(error: Option<&ShadeliftError>) -> i64 {
    error.and_then(|error| error.error.offset()).map_or(-1, |offset| offset as i64)
}

/// The source instruction, or NULL.
#[unsafe(no_mangle)]
pub extern "C" fn shadelift_error_instruction(error: Option<&ShadeliftError>) -> *const c_char {
    error.and_then(|error| error.instruction.as_ref()).map_or(ptr::null(), |text| text.as_ptr())
}

#[unsafe(no_mangle)]
pub extern "C" fn shadelift_error_destroy(error: Option<Box<ShadeliftError>>) {
    drop(error);
}

#[test]
fn a_panic_becomes_an_internal_error() {
    let mut place = MaybeUninit::new(None);
    let made: Option<Box<u32>> = Report(Some(&mut place)).make(|| panic!("row {}", 7));
    let error = unsafe { place.assume_init() }.unwrap();
    assert!(made.is_none());
    assert_eq!(error.message.to_str(), Ok("internal error: row 7"));
}
