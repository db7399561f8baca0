//! The front end for Direct3D bytecode (DXBC), shader models 4.0 to 5.1.
//!
//! `container` finds the chunks of a file and `decode` turns the code chunk into flat arrays, by
//! the tables of `isa`. `lift` turns those into the IR. The disassembler and the assembler read the
//! same tables.

#[cfg(feature = "assembler")]
mod assemble;
mod container;
mod decode;
mod disassemble;
mod isa;
mod lift;

#[cfg(feature = "assembler")]
pub use assemble::assemble;
pub use container::recognizes;
pub use disassemble::{disassemble, instruction_at};
pub use lift::{Lifter, entry_points};
