//! WGSL output, its reflection, and the linking of stages.

mod layout;
mod link;
mod promises;
mod refusals;
mod support;
mod text;
