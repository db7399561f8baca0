//! Finding inputs, naming outputs and writing them.

pub mod inputs;
pub mod names;
pub mod outputs;
mod scan;

use std::path::Path;

use shadelift::Options;
use shadelift_run::job::Source;

use crate::report::{Failure, Result};

pub fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|error| Failure::at(path, error))
}

/// As [`read`], but the first half of an RDNA2 program is joined with its second.
pub fn read_shader(path: &Path, options: &Options) -> Result<Vec<u8>> {
    let bytes = Source::Path(path.to_owned()).load_shader(Path::new(""), options);
    bytes.map_err(|error| Failure::Failed(error.to_string()))
}
