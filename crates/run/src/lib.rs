//! Runs a [`Job`] on a [`Device`]: translates its shaders, builds the pipeline from reflection alone, and
//! gives back every buffer and texture.
//!
//! ```
//! use shadelift_run::{Buffer, Device, Job};
//!
//! let shader = r#"shadelift-ir 1
//! shader {"stage":"compute","modes":{"workgroup_size":[1,1,1]}}
//! resource {"name":"out","kind":{"storage_buffer":{}},"writable":true}
//! function
//!   store $0:0x401 _ 4:b32 7:b32
//! "#;
//! let job = Job::new(shader, [1, 1, 1]).with_buffer("out", Buffer::words(&[0, 0]));
//! let outcome = Device::interpreter().run(&job)?;
//! assert_eq!(outcome.words("out"), [0, 7]);
//! # Ok::<(), shadelift_run::Error>(())
//! ```

mod device;
mod error;
mod interpreter;
pub mod job;
mod measure;
mod outcome;
mod picture;
mod plan;
mod tolerance;
mod verify;
#[allow(unsafe_code)]
mod vulkan;
#[cfg(feature = "webgpu")]
mod webgpu;

pub use device::{Device, DeviceOptions, Via};
pub use error::{Error, Result};
pub use job::{Buffer, Contents, Expected, Job, Sampler, Texture};
pub use measure::Executable;
pub use outcome::{Mismatch, Outcome};
pub use verify::{Inputs, Verdict, verify};

/// For a tool that builds a job's Vulkan pipeline itself.
#[doc(hidden)]
pub mod interop {
    pub use crate::plan::ready::reflect_module;
    pub use crate::vulkan::convert::{descriptor_type, format, stage};
    pub use crate::vulkan::draw::topology;
}
