//! Gives the shared library the name by which programs look for it.

use std::env;

fn main() {
    // Before 1.0, a minor release may break the interface.
    let version = concat!(env!("CARGO_PKG_VERSION_MAJOR"), ".", env!("CARGO_PKG_VERSION_MINOR"));
    if env::var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|vendor| vendor == "apple") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libshadelift.dylib");
    } else if env::var_os("CARGO_CFG_UNIX").is_some() {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libshadelift.so.{version}");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
