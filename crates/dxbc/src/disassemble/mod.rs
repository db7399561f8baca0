//! Prints a shader as Microsoft's compiler lists it.
//!
//! Floats are the exception: they get as many digits as tell their bits, so a listing loses nothing.

mod header;
mod instruction;
mod operand;

use std::fmt::Write;

use shadelift_ir::{Listing, Options, Result};

use crate::container::Container;
use crate::decode::Program;
use crate::isa::Opcode;
use header::Header;

/// Deeper nesting is not indented further, so that a listing grows linearly with the shader.
const MAX_INDENT: usize = 32;

/// The listing of a DXBC container: its bindings and signatures as comments, then its code.
pub fn disassemble(bytes: &[u8], _options: &Options) -> Result<Listing> {
    let container = Container::parse(bytes)?;
    let mut program = Program::default();
    program.decode(container.code)?;
    let mut text = format!("{}{}\n", Header::read(&container, program.version)?, program.version);
    let (mut marks, mut depth) = (Vec::new(), 0_usize);
    for instruction in program.instructions() {
        use Opcode::{Else, EndIf, EndLoop, EndSwitch, If, Loop, Switch};
        if matches!(instruction.opcode, Else | EndIf | EndLoop | EndSwitch) {
            depth = depth.saturating_sub(1);
        }
        marks.push((text.len(), instruction.offset));
        // Writing to a string cannot fail.
        _ = writeln!(text, "{:1$}{instruction}", "", 2 * depth.min(MAX_INDENT));
        if matches!(instruction.opcode, If | Else | Loop | Switch) {
            depth += 1;
        }
    }
    Ok(Listing::new(text, &marks))
}

/// The instruction that starts at a byte offset of a container, as a listing has it.
pub fn instruction_at(bytes: &[u8], _options: &Options, offset: u32) -> Option<String> {
    let mut program = Program::default();
    program.decode(Container::parse(bytes).ok()?.code).ok()?;
    let instruction = program.instructions().find(|instruction| instruction.offset == offset)?;
    Some(instruction.to_string())
}
