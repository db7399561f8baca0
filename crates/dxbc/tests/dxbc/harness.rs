//! Assembles, lifts and verifies listings, and runs them in the interpreter.

use std::collections::BTreeMap;

use shadelift_dxbc::{Lifter, assemble};
use shadelift_ir::interface::{Format, SamplerState};
use shadelift_ir::interpret::{Binding, Bindings, BufferId, Image, Settings, dispatch};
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

/// One workgroup of a compute shader, with what is bound to it.
pub struct Dispatch {
    listing: String,
    options: &'static str,
    bindings: Bindings,
    buffers: BTreeMap<&'static str, BufferId>,
}

impl Dispatch {
    pub fn new(listing: &str) -> Self {
        Self {
            listing: listing.to_owned(),
            options: "{}",
            bindings: Bindings::default(),
            buffers: BTreeMap::new(),
        }
    }

    pub fn options(self, options: &'static str) -> Self {
        Self { options, ..self }
    }

    pub fn buffer(mut self, name: &'static str, words: &[u32]) -> Self {
        self.buffers.insert(name, self.bindings.bind_words(name, words));
        self
    }

    /// Binds a 2D texture of one float channel.
    pub fn texture(mut self, name: &str, [width, height]: [u32; 2], texels: &[f32]) -> Self {
        let bytes = texels.iter().flat_map(|texel| texel.to_le_bytes()).collect();
        self.bindings.bind_image(name, Image::new(Format::R32Float, [width, height, 1]), bytes);
        self
    }

    /// Binds a sampler that clamps.
    pub fn sampler(mut self, name: &str) -> Self {
        self.bindings.bind(name, Binding::Sampler(SamplerState::default()));
        self
    }

    /// The words of a buffer afterwards.
    pub fn run(&self, buffer: &str) -> Vec<u32> {
        let shader = lift_with(&self.listing, self.options).unwrap();
        let mut bindings = self.bindings.clone();
        dispatch(&shader, &mut bindings, [1, 1, 1], &Settings::default()).unwrap();
        bindings.words(self.buffers[buffer])
    }

    pub fn rows(&self, buffer: &str) -> Vec<[u32; 4]> {
        self.run(buffer).as_chunks().0.to_vec()
    }
}

/// Runs code with the sources in `r1` and up, and gives the final `r0` and `r5`.
/// The sources are loaded from a buffer, so that nothing is folded.
pub fn evaluate(code: &str, sources: &[[u32; 4]]) -> [[u32; 4]; 2] {
    let loads = (0..sources.len())
        .map(|row| format!("ld_raw r{}.xyzw, l({}), t0.xyzw\n", row + 1, row * 16));
    let listing = format!(
        "cs_5_0
        dcl_resource_raw t0
        dcl_uav_raw u0
        dcl_temps 6
        dcl_thread_group 1, 1, 1
        {}{code}
        store_raw u0.xyzw, l(0), r0.xyzw
        store_raw u0.xyzw, l(16), r5.xyzw",
        loads.collect::<String>()
    );
    let dispatch = Dispatch::new(&listing).buffer("t0", sources.as_flattened());
    dispatch.buffer("u0", &[0xcd; 8]).rows("u0").try_into().unwrap()
}

pub fn floats(numbers: [f32; 4]) -> [u32; 4] {
    numbers.map(f32::to_bits)
}

pub fn doubles(numbers: [f64; 2]) -> [u32; 4] {
    let [first, second] = numbers.map(f64::to_bits);
    [first, first >> 32, second, second >> 32].map(|bits| bits as u32)
}
