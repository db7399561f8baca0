//! The Direct3D pipeline state that DXBC does not record.

use serde::{Deserialize, Serialize};

/// Options for DXBC shaders.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DxbcOptions {
    /// Adds the barriers that a compute shader leaves out because it expects each run of this many
    /// threads, 32 or 64, to execute in lockstep.
    pub lockstep_threads: Option<u32>,
    /// What is bound to each interface slot. If empty, the shader reads that from a buffer.
    pub class_instances: Vec<ClassInstance>,
    /// What stream output writes, in order.
    pub stream_output: Vec<StreamOutput>,
    /// The bytes for each vertex in each stream output buffer. By default, those that are written.
    pub stream_strides: Vec<u32>,
    /// The geometry stream that goes on to the rasterizer.
    pub rasterized_stream: u32,
    /// The pixel shader's `SV_IsFrontFace` is what a geometry shader has written. `link` finds that out.
    pub facing_from_geometry: bool,
    /// How the inputs, and then the outputs, meet those of the next stage.
    #[doc(hidden)]
    #[serde(skip)]
    pub boundaries: [Boundary; 2],
}

/// What a stage knows of its neighbour, which decides how the registers between them are declared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[doc(hidden)]
pub enum Boundary {
    /// Nothing, but that the later signature is the earlier one or a start of it.
    #[default]
    Apart,
    /// The two are linked, and each input is the start of an output.
    Elements,
    /// The two are linked, and each register passes whole, whatever is in it.
    Registers,
}

/// An object bound to an interface slot.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ClassInstance {
    /// The name of an instance that the shader declares, which settles the other fields, or of a class.
    pub name: Option<String>,
    /// The number of the class's function table, where there is no name.
    pub function_table: u32,
    /// The slot of the constant buffer that holds its members.
    pub constant_buffer: u32,
    /// The 16-byte row at which they start.
    pub row: u32,
    /// The slot of its first texture.
    pub texture: u32,
    /// The slot of its first sampler.
    pub sampler: u32,
}

/// One entry of a stream output declaration.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct StreamOutput {
    /// The geometry stream.
    pub stream: u32,
    /// The semantic's name, in either case. Without one, the entry leaves a gap.
    pub semantic: Option<String>,
    /// The semantic's index.
    pub index: u32,
    /// The first component written, counted from the semantic's first.
    pub first_component: u8,
    /// How many components are written or skipped.
    pub components: u8,
    /// The buffer, 0 to 3.
    pub buffer: u32,
}
