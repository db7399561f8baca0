//! The views that only the playground has. They are no part of the npm package.

use rspirv::binary::Disassemble;
use shadelift::{Error, Host, Options};
use wasm_bindgen::prelude::*;

use crate::{File, Result};

#[wasm_bindgen]
impl File {
    /// The IR as text: as it was lifted, or as the writer gets it.
    pub fn ir(&mut self, host: &str, options: &str, is_lowered: bool) -> Result<String> {
        let (host, options): (Host, _) = (host.parse()?, Options::from_json(options)?);
        let mut shader = self.translator.lift(&self.bytes, &host, &options)?;
        if is_lowered {
            self.translator.lower(&mut shader, &host, &options)?;
        }
        Ok(shadelift_ir::text::print(&shader))
    }
}

/// A SPIR-V module as text.
#[wasm_bindgen]
pub fn list_spirv(words: &[u32]) -> Result<String> {
    let module =
        rspirv::dr::load_words(words).map_err(|error| Error::internal(error.to_string()))?;
    Ok(module.disassemble())
}
