//! The front end for RDNA2 machine code, as the PlayStation 5 and desktop GPUs run it.
#![allow(dead_code)]

mod container;
mod decode;
mod disassemble;
mod opcodes;
mod semantics;
mod state;
mod target;

pub use container::{Kind, Program, Segment, is_container, programs};
pub use disassemble::{disassemble, disassemble_file};
pub use state::{Axis, Options};
pub use target::{Target, WaveSize};
