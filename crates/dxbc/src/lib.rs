//! The front end for Direct3D bytecode (DXBC), shader models 4.0 to 5.1.
//!
//! `container` finds the chunks of a file and `decode` turns the code chunk into flat arrays, by
//! the tables of `isa`. The disassembler and the assembler read the same tables.

#[cfg(feature = "assembler")]
mod assemble;
mod container;
mod decode;
mod disassemble;
mod isa;

#[cfg(feature = "assembler")]
pub use assemble::assemble;
pub use container::is_dxbc;
pub use disassemble::disassemble;
