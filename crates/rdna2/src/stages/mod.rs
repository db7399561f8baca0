//! The fixed hardware around the programs that come before the rasterizer.
//!
//! The guest has two such programs. A hull program runs the vertex and hull shaders of some patches,
//! and leaves its results in two rings in memory. A primitive ("NGG") program runs the vertex or
//! domain shader, and any geometry shader, of some primitives, and exports vertices and primitives.
//! The lanes of either may share data in any way, which only a host stage with workgroups can repeat.
//! Such a stage has no input assembler and no tessellator before it, so those are built here, as IR.

pub(crate) mod assembler;
mod form;
mod helpers;
pub(crate) mod input;
pub(crate) mod rectangles;
mod registers;
pub(crate) mod rings;
pub(crate) mod tessellator;

pub use assembler::INDICES;
pub(crate) use form::{Form, Group, TOPOLOGY_OVERRIDE};
pub use helpers::{helper_stages, rectangle_stages};
pub(crate) use registers::Primitives;
pub use rings::FACTORS;
