//! The RDEF chunk, read for the source names of bindings. All else comes from the declarations.

use std::borrow::Cow;

use shadelift_ir::Result;

use super::Bytes;
use crate::isa::File;

const COUNT_OFFSET: usize = 8;
const TABLE_OFFSET: usize = 12;
const VERSION_OFFSET: usize = 16;
/// From this version on, a record ends with a space and a range id.
const VERSION_WITH_SPACES: u16 = 0x501;

/// A binding as the source names it.
#[derive(Clone, Debug)]
pub(crate) struct NamedBinding<'a> {
    pub name: Cow<'a, str>,
    pub file: File,
    pub space: u32,
    pub register: u32,
    /// Zero for an unbounded range.
    pub count: u32,
}

pub(super) fn parse(chunk: Bytes<'_>) -> Result<Vec<NamedBinding<'_>>> {
    let has_spaces = chunk.u16(VERSION_OFFSET)? >= VERSION_WITH_SPACES;
    let record_bytes = if has_spaces { 40 } else { 32 };
    let records =
        chunk.records(chunk.size(TABLE_OFFSET)?, chunk.size(COUNT_OFFSET)?, record_bytes)?;
    records
        .map(|record| {
            Ok(NamedBinding {
                name: chunk.name(record.size(0)?)?,
                file: file_of(record.u32(4)?),
                register: record.u32(20)?,
                count: record.u32(24)?,
                space: if has_spaces { record.u32(32)? } else { 0 },
            })
        })
        .collect()
}

/// The register file of a `D3D_SHADER_INPUT_TYPE`.
fn file_of(input_type: u32) -> File {
    match input_type {
        0 => File::ConstantBuffer,
        1 | 2 | 5 | 7 => File::Resource,
        3 => File::Sampler,
        _ => File::Uav,
    }
}
