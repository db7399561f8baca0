//! Finding inputs, naming outputs and writing them.

pub mod inputs;
pub mod interrupts;
pub mod kinds;
pub mod names;
pub mod outputs;
mod scan;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use shadelift::{Options, SourceFormat};
use shadelift_run::job::Source;

use crate::report::{Failure, Result};

/// A larger file is read only if its ends are those of a shader.
const ALWAYS_READ_BYTES: u64 = 4 << 20;
/// LLVM text may open with many comments.
const START_BYTES: u64 = 1 << 20;
const AMDGPU: u16 = 224;

/// Why a large file is no shader, told from its ends.
fn foreign(path: &Path, options: &Options) -> Result<Option<String>> {
    let Some(ends) = ends(path).map_err(|error| Failure::at(path, error))? else { return Ok(None) };
    Ok(match SourceFormat::detect(&ends, options) {
        Err(error) => Some(error.to_string()),
        // No `.sb` file is this large.
        Ok(_) if ends.starts_with(b"\x7fELF") && ends[18..20] != AMDGPU.to_le_bytes() => {
            Some("this ELF file is no AMDGPU code object".to_owned())
        }
        Ok(_) => None,
    })
}

/// The start of a large file, and the last bytes, by which joined halves of a program are known.
fn ends(path: &Path) -> io::Result<Option<Vec<u8>>> {
    const LAST_BYTES: i64 = 32;
    let metadata = std::fs::metadata(path)?;
    if !metadata.is_file() || metadata.len() <= ALWAYS_READ_BYTES {
        return Ok(None);
    }
    let (mut file, mut ends) = (File::open(path)?, Vec::new());
    (&file).take(START_BYTES).read_to_end(&mut ends)?;
    file.seek(SeekFrom::End(-LAST_BYTES))?;
    file.read_to_end(&mut ends)?;
    Ok(Some(ends).filter(|ends| ends.len() as u64 > START_BYTES))
}

/// The first half of an RDNA2 program is joined with its second.
pub fn read_shader(path: &Path, options: &Options) -> Result<Vec<u8>> {
    match foreign(path, options)? {
        Some(cause) => Err(Failure::at(path, cause)),
        None => read_any(path, options),
    }
}

/// As [`read_shader`], for a file that may only hold shaders somewhere.
fn read_any(path: &Path, options: &Options) -> Result<Vec<u8>> {
    let bytes = Source::Path(path.to_owned()).load_shader(Path::new(""), options);
    bytes.map_err(|error| Failure::Failed(error.to_string()))
}
