//! The interpreter: runs a verified [`Shader`], before or after lowering, on the CPU.
//!
//! The lanes of a wave run in lockstep under an active mask. The waves of a workgroup run one after
//! another, each up to its next barrier, so a missing barrier gives a wrong result every time. What the
//! IR leaves open (fresh workgroup memory, an inactive lane) reads as a pattern, never as zero.
//!
//! ```
//! use shadelift_ir::interface::{BuiltIn, Resource, ResourceKind};
//! use shadelift_ir::interpret::{Bindings, Settings, dispatch};
//! use shadelift_ir::{Builder, Interface, Op, Place};
//!
//! let mut builder = Builder::default();
//! builder.begin(Interface::default());
//! builder.interface.modes.workgroup_size = Some([2, 1, 1]);
//! let buffer = Resource::new("u0", ResourceKind::StorageBuffer { stride: None });
//! let buffer = builder.add_resource(Resource { writable: true, ..buffer });
//! let thread = builder.built_in(BuiltIn::GlobalId, 0);
//! let offset = builder.binary_with(Op::Mul, thread, 4);
//! builder.store(Place::new(buffer, offset), &[thread]);
//! let shader = builder.finish()?;
//!
//! let mut bindings = Bindings::default();
//! let output = bindings.bind_buffer("u0", vec![0; 16]);
//! dispatch(&shader, &mut bindings, [2, 1, 1], &Settings::default())?;
//! assert_eq!(bindings.words(output), [0, 1, 2, 3]);
//! # Ok::<(), shadelift_ir::Error>(())
//! ```

mod bindings;
pub mod codec;
mod compute;
mod control;
mod graphics;
mod image;
mod lanes;
mod machine;
mod memory;
mod sampling;
#[cfg(test)]
mod tests;
mod texture;
mod variation;
mod wave;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub use bindings::{Binding, Bindings, BufferId};
pub use compute::dispatch;
pub use graphics::{Components, Invocations, invoke};
pub use image::Image;
pub use sampling::passes;
pub use variation::Variation;

#[cfg(doc)]
use crate::Shader;
use crate::interface::RuntimeValue;

/// What fills all that the IR leaves open.
const PATTERN: u64 = 0xa5c3_96e1_a5c3_96e1;

/// What a pipeline would set, and how closely the interpreter watches.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The instructions that all waves together may run.
    pub step_limit: u64,
    /// Another thread may set this, to end the run with an error.
    pub stop: Arc<AtomicBool>,
    /// For a shader that neither fixes its size nor has overrides for it.
    pub workgroup_size: Option<[u32; 3]>,
    /// By index in the interface. The others keep their defaults.
    pub overrides: BTreeMap<usize, u32>,
    /// The run-time data, unless a buffer is bound under its name. Grid sizes, buffer offsets and buffer
    /// sizes that are left out follow from the dispatch and the bindings.
    pub runtime_data: Vec<(RuntimeValue, u32)>,
    /// An element out of range of a bound buffer is an error, as on a host without robust buffers.
    /// In any other memory it always is.
    pub checks_buffer_bounds: bool,
    /// A barrier that the whole workgroup does not reach together is an error, as on any host.
    pub checks_barriers: bool,
    /// A shuffle from a lane that a partly filled wave lacks is an error, as on any host.
    pub checks_lanes: bool,
    /// The most quads in a wave of pixels, which is the hardware's choice.
    pub quads_in_wave: usize,
    pub variation: Variation,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            step_limit: 1 << 30,
            stop: Arc::default(),
            workgroup_size: None,
            overrides: BTreeMap::new(),
            runtime_data: Vec::new(),
            checks_buffer_bounds: false,
            checks_barriers: false,
            checks_lanes: false,
            quads_in_wave: usize::MAX,
            variation: Variation::None,
        }
    }
}
