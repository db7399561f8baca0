//! WGSL output, its reflection, and the linking of stages.

mod layout;
mod link;
mod refusals;
mod support;
mod text;
