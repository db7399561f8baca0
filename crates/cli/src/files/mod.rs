//! Finding inputs, naming outputs and writing them.

pub mod inputs;
pub mod names;
pub mod outputs;
mod scan;

use std::path::Path;

use crate::report::{Failure, Result};

pub fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|error| Failure::at(path, error))
}
