//! The round trip through RADV, Mesa's Vulkan driver for AMD GPUs, which compiles without one.
//!
//! A [`Program`] is GLSL with its inputs. It runs directly, as glslang's SPIR-V, and again as the
//! machine code of its [`Fixture`], translated by shadelift. The two must leave the same contents.

#[allow(unsafe_code)]
pub mod compile;
mod descriptors;
mod fixture;
mod guest;
mod program;
mod trip;

pub use fixture::{Fixture, VARIANTS, Variant};
pub use program::{Program, filled_job};
use serde_json::Value;
pub use trip::{Trip, Verdict};

/// Any failure, in words.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn folder(name: &str) -> std::path::PathBuf {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

/// FNV-1a. Fixtures store it, so it cannot be a hash that changes with the toolchain.
fn hash(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

/// Replaces the fields of `json` that `changes` has, at any depth.
fn overlay(json: &mut Value, changes: &Value) {
    match changes.as_object().filter(|_| json.is_object()) {
        Some(fields) => fields.iter().for_each(|(name, change)| overlay(&mut json[name], change)),
        None => json.clone_from(changes),
    }
}
