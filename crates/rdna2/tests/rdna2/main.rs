//! The front end's tests, in one program so that they link once.

mod alu;
mod containers;
mod decoder;
mod flow;
mod formats;
mod graphics;
mod images;
mod kernels;
mod lanes;
mod measured;
mod memory;
mod modifiers;
mod probes;
mod rays;
mod resources;
mod state;
mod support;
mod tables;
