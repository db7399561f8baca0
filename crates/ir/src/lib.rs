//! The intermediate representation that every front end lifts to and every writer reads.
//!
//! A [`Shader`] is an [`Interface`] (what the host sees) and [`Function`]s of structured, scalar SSA
//! code. Code is only ever made by the [`Builder`], which folds and numbers values as it goes; a pass
//! is an edit or a copy through the builder ([`rewrite`]).
//!
//! This crate is internal. Only what the `shadelift` crate exports again is a promise.

pub mod analysis;
mod build;
mod code;
mod error;
pub mod interface;
pub mod interpret;
pub mod json;
mod kept;
mod listing;
#[warn(missing_docs)]
pub mod mirror;
pub mod options;
#[warn(missing_docs)]
pub mod reflection;
pub mod rewrite;
mod spelling;
pub mod structure;
pub mod term;
pub mod texel;
pub mod text;
mod verify;

pub use build::{Builder, Label, Place, Routine, Variable};
pub(crate) use code::Head;
pub use code::{
    Access, AtomicOp, BarrierScope, Census, Class, Definition, Edge, Effect, Flags, Function,
    Instruction, Op, OpSet, Reduction, Shader, Signature, TextureOperands, Type, Value, ValueMap,
    evaluate, float,
};
pub use error::{Error, ErrorKind, Printable, Result};
pub use interface::{Interface, ResourceId, VaryingId};
pub use kept::Kept;
pub use listing::Listing;
pub use options::{Host, Options};
pub use spelling::offer_nearest;
pub use verify::verify;

/// Whether this build reads AIR. A pass that only AIR needs asks first, and so drops out of other builds.
pub const HAS_AIR: bool = cfg!(feature = "air");
/// The same for RDNA2.
pub const HAS_RDNA2: bool = cfg!(feature = "rdna2");
/// The same for what only a Vulkan host can ask for.
pub const HAS_SPIRV: bool = cfg!(feature = "spirv");
