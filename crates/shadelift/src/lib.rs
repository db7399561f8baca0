//! shadelift recompiles GPU shaders: Direct3D's DXBC, the PlayStation 5's RDNA2 machine code and Apple's
//! Metal AIR, to SPIR-V or WGSL, with the reflection needed to run the result.
//!
//! ```
//! use shadelift::{Host, Options};
//!
//! let bytes = std::fs::read("../../examples/histogram.dxbc")?;
//! let translation = shadelift::translate(&bytes, &Host::vulkan(), &Options::default())?;
//! assert_eq!(translation.code.as_spirv().unwrap()[0], 0x0723_0203);
//! for binding in &translation.reflection.bindings {
//!     println!("{} is at set {}, binding {}", binding.name, binding.group, binding.binding);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! For many shaders, keep a [`Translator`] on each thread. The library does no I/O and has no global
//! state, and equal input gives equal bytes.
//!
//! # Features
//!
//! `dxbc`, `rdna2` and `air` are the source formats, and `spirv` and `wgsl` the targets. All are on by
//! default, and one of each kind is needed. `unstable-ir` also reads the text form of the IR.
//!
//! The IR, the crates that this one is made of, and whatever this documentation hides may change in
//! any release.

#![warn(missing_docs)]

#[cfg(not(any(feature = "dxbc", feature = "rdna2", feature = "air")))]
compile_error!("shadelift needs at least one of the features `dxbc`, `rdna2` and `air`");
#[cfg(not(any(feature = "spirv", feature = "wgsl")))]
compile_error!("shadelift needs at least one of the features `spirv` and `wgsl`");

mod link;
mod names;
#[cfg(feature = "rdna2")]
pub mod rdna2;
mod source;
mod translator;

pub use link::{Pipeline, PipelineBinding, link};
#[doc(hidden)]
pub use names::Names;
pub use shadelift_ir::interface::Stage;
pub use shadelift_ir::reflection::Reflection;
pub use shadelift_ir::{Error, ErrorKind, Host, Listing, Options, Result};
pub use source::{EntryPoint, SourceFormat, disassemble, entry_points};
pub use translator::{Code, Translation, Translator};

/// The parts of a [`Host`] and of [`Options`].
pub mod options {
    pub use shadelift_ir::interface::{Format, Topology};
    #[doc(hidden)]
    pub use shadelift_ir::options::Version;
    pub use shadelift_ir::options::{
        AirOptions, Api, Axis, BindBuffers, ClassInstance, ColorTarget, ConstantValue, DxbcOptions,
        Feature, Features, HostLimits, Limits, Probe, ProbedRegister, Rdna2Options,
        ResourceOptions, SlotName, StreamOutput, Target, WaveSize,
    };
}

/// The parts of a [`Reflection`].
pub mod reflection {
    pub use shadelift_ir::interface::{
        AddressMode, Assembly, BorderColor, BuiltIn, Capture, Comparison, Dimension, Direction,
        Domain, Filter, Format, Geometry, Interpolation, Launch, Mesh, Normalized, Note, NoteKind,
        Override, OverrideSource, Partitioning, Primitive, Rate, Register, RegisterClass, Rings,
        Role, RuntimeValue, SamplerState, Sampling, Scalar, Slot, Tessellation, Texture, Varying,
        Winding,
    };
    pub use shadelift_ir::reflection::{
        Binding, BindingAccess, BindingKind, BindingLayout, BufferBindingType, ENTRY_POINT,
        LayoutEntry, RuntimeData, SampleType, SamplerBindingType, SharedPlace, SourceLine,
        StorageAccess, ViewDimension, Waves, WebGpu, WebGpuBinding, WorkgroupVariable,
    };
}

/// This release. The output's bytes may change with it, so it belongs in the key of any cache.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Translates one entry point for `host`. The format is told from the content.
///
/// ```
/// # let bytes = &std::fs::read("../../examples/histogram.dxbc")?;
/// use shadelift::options::Format;
/// use shadelift::{ErrorKind, Host, Options};
///
/// // Bytecode does not say what format a typed buffer has.
/// let mut options = Options::default();
/// options.resources.entry("u0".to_owned()).or_default().format = Some(Format::Rgba32Uint);
/// let translation = shadelift::translate(bytes, &Host::chrome(), &options)?;
/// assert_eq!(translation.reflection.workgroup_size, Some([16, 16, 1]));
///
/// let error = shadelift::translate(&bytes[..100], &Host::chrome(), &options).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Malformed);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn translate(bytes: &[u8], host: &Host, options: &Options) -> Result<Translation> {
    Translator::new().translate(bytes, host, options)
}

/// Callers hand these between threads, so that is part of the promise.
const _: () = {
    const fn is_shared<T: Send + Sync>() {}
    is_shared::<(Translator, Translation, Pipeline, Host, Options, Error)>();
    #[cfg(feature = "rdna2")]
    is_shared::<(rdna2::Analysis, rdna2::Resolution, rdna2::Key)>();
};

/// The Rust in the manual is compiled with the tests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Manual;
