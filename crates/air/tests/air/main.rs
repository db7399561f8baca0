//! Tests of the AIR front end. Most lift a few lines of LLVM text and run them in the interpreter.

mod control;
mod conversions;
mod floats;
mod integers;
mod kernel;
mod limits;
mod memory;
mod metallib;
mod readers;
mod simdgroups;
mod slots;
mod stages;
mod textures;
