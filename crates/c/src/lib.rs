//! The C interface. `cbindgen.toml` states its rules, and `include/shadelift.h` is written from these sources.
//!
//! A pointer to one object is a reference or a box here, inside an `Option` since C may pass NULL. Only
//! arrays, text and structs that can grow need `unsafe`, which `boundary` holds.

#![allow(unsafe_code, reason = "exported symbols, and pointers from C")]
#![allow(clippy::missing_safety_doc, reason = "the header states the rules once")]

mod boundary;
mod error;
mod inspect;
mod rdna2;
mod reflection;
mod settings;
mod translate;

/// The release, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn shadelift_version() -> *const std::ffi::c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[test]
fn header_matches_the_sources() {
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let header =
        cbindgen::Builder::new().with_config(config).with_src("src/lib.rs").generate().unwrap();
    let has_changed = header.write_to_file("include/shadelift.h");
    assert!(!has_changed, "include/shadelift.h was out of date, and has been written again");
}
