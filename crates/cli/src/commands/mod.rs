//! One module for each command, or pair of them.

pub mod extract;
pub mod inspect;
pub mod listing;
pub mod rectangles;
pub mod run;
pub mod translate;
pub mod verify;

use crate::report::{Failure, Result};

fn to_json(value: &impl serde::Serialize) -> Result<String> {
    let json =
        serde_json::to_string_pretty(value).map_err(|error| Failure::Failed(error.to_string()))?;
    Ok(shadelift_ir::text::printable_json(&json) + "\n")
}
