//! The front end for RDNA2 machine code, as the PlayStation 5 and desktop GPUs run it.
//!
//! A translation has three steps, which an emulator takes at different times:
//!
//! 1. [`Analysis::new`] decodes a [`Program`] and traces its scalar registers, once.
//! 2. [`Analysis::resolve`] reads the descriptors of a dispatch and gives a [`Key`], every time.
//! 3. [`Analysis::emit`] lifts the program to the IR, for each new key.
//!
//! [`lift()`] does without the second, for when no guest memory is at hand.

mod analysis;
mod container;
mod decode;
mod disassemble;
mod lift;
mod opcodes;
mod resources;
mod semantics;
mod stages;
mod state;

use std::borrow::Cow;

pub use analysis::Analysis;
pub use container::{
    Directory, Kind, Program, Segment, entry_points, find_program, join_halves, programs,
    recognizes,
};
pub use disassemble::{disassemble, disassemble_code, instruction_at};
pub use opcodes::opcode_table;
pub use resources::{
    Attribute, BufferRange, GuestMemory, ImageView, Key, Resolution, SamplerView, Written,
};
use shadelift_ir::options::Rdna2Options as Options;
pub use shadelift_ir::options::{Axis, BindBuffers, Rdna2Options, Target, WaveSize};
use shadelift_ir::{Builder, Host, Result, Shader};
pub use stages::{FACTORS, INDICES, helper_stages, rectangle_stages};

/// Lifts the program that the options name, on [`Analysis::default_key`].
pub fn lift(
    builder: &mut Builder,
    file: &[u8],
    options: &shadelift_ir::Options,
    host: &Host,
) -> Result<Shader> {
    let analysis = Analysis::new(&find_program(file, options)?, options, None, builder)?;
    analysis.emit(&analysis.default_key(), options, host, builder)
}

#[doc(hidden)]
impl Program<'_> {
    /// The size that the file gives its workgroups, which the code may rely on.
    pub fn workgroup_size(&self) -> Option<[u32; 3]> {
        self.state.stated_workgroup_size().filter(|_| self.kind == Kind::Compute)
    }
}

fn own_options(options: &shadelift_ir::Options) -> Cow<'_, Options> {
    options.rdna2.as_ref().map_or_else(Cow::default, Cow::Borrowed)
}
