//! Assembles, lifts and verifies listings.

use shadelift_dxbc::{Lifter, assemble};
use shadelift_ir::{Builder, Host, Options, Result, Shader, verify};

pub fn lift_bytes(bytes: &[u8], options: &Options) -> Result<Shader> {
    let shader =
        Lifter::default().lift(&mut Builder::default(), bytes, options, &Host::vulkan())?;
    verify(&shader).map(|()| shader)
}

/// Lifts a listing with options in JSON.
pub fn lift_with(listing: &str, options: &str) -> Result<Shader> {
    lift_bytes(&assemble(listing).unwrap(), &serde_json::from_str(options).unwrap())
}

pub fn lift(listing: &str) -> Shader {
    lift_with(listing, "{}").unwrap()
}
