//! The WebAssembly inside the npm package. `npm/src` wraps it in the API that users see.
//!
//! Whatever has fields crosses as JSON, errors included. A panic cannot unwind here: it reports its
//! message and traps, and the wrapper starts a new instance.

#[cfg(feature = "playground")]
mod playground;

use std::sync::Arc;

use serde::Serialize;
use shadelift::{Error, ErrorKind, Host, Options, SourceFormat};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console, js_name = error)]
    fn log_error(message: &str);
}

#[wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|panic| log_error(&format!("shadelift {panic}"))));
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("only plain data crosses")
}

type Result<T> = std::result::Result<T, Thrown>;

/// An error, which is thrown as a string of JSON.
#[derive(Serialize)]
pub struct Thrown {
    kind: &'static str,
    message: String,
    offset: Option<usize>,
    instruction: Option<String>,
}

impl From<Error> for Thrown {
    fn from(error: Error) -> Self {
        let kind = match error.kind() {
            ErrorKind::Malformed => "malformed",
            ErrorKind::Unsupported => "unsupported",
            ErrorKind::Limit => "limit",
            _ => "internal",
        };
        let instruction = error.instruction().map(str::to_owned);
        Self { kind, message: error.to_string(), offset: error.offset(), instruction }
    }
}

impl From<Thrown> for JsValue {
    fn from(thrown: Thrown) -> Self {
        to_json(&thrown).into()
    }
}

#[wasm_bindgen]
pub fn version() -> String {
    shadelift::VERSION.to_owned()
}

/// The size of this instance's memory, which never shrinks.
#[wasm_bindgen]
pub fn memory_pages() -> usize {
    #[cfg(target_arch = "wasm32")]
    return core::arch::wasm32::memory_size::<0>();
    #[cfg(not(target_arch = "wasm32"))]
    0
}

/// A preset by its name, or a profile with its defaults filled in.
#[wasm_bindgen]
pub fn host(host: &str) -> Result<String> {
    Ok(to_json(&host.parse::<Host>()?))
}

/// One file from the two halves of an RDNA2 program.
#[cfg(feature = "everything")]
#[wasm_bindgen]
pub fn join_halves(front: &[u8], back: &[u8]) -> Vec<u8> {
    shadelift::rdna2::join_halves(front, back)
}

/// The bytes of a file, copied in once.
#[wasm_bindgen]
pub struct File {
    bytes: Arc<Vec<u8>>,
    translator: shadelift::Translator,
}

#[wasm_bindgen]
impl File {
    #[wasm_bindgen(constructor)]
    pub fn new(bytes: Vec<u8>) -> Self {
        let (bytes, mut translator) = (Arc::new(bytes), shadelift::Translator::new());
        translator.expect_file(&bytes);
        Self { bytes, translator }
    }

    pub fn format(&self, options: &str) -> Result<String> {
        Ok(SourceFormat::detect(&self.bytes, &Options::from_json(options)?)?.to_string())
    }

    pub fn entry_points(&self, options: &str) -> Result<String> {
        Ok(to_json(&shadelift::entry_points(&self.bytes, &Options::from_json(options)?)?))
    }

    pub fn disassemble(&self, options: &str) -> Result<String> {
        Ok(to_json(&shadelift::disassemble(&self.bytes, &Options::from_json(options)?)?))
    }

    pub fn translate(&mut self, host: &str, options: &str) -> Result<Translation> {
        let (host, options) = (host.parse()?, Options::from_json(options)?);
        Ok(Translation(self.translator.translate(&self.bytes, &host, &options)?))
    }
}

#[wasm_bindgen]
pub struct Translation(shadelift::Translation);

#[wasm_bindgen]
impl Translation {
    pub fn spirv(&self) -> Option<Vec<u32>> {
        self.0.code.as_spirv().map(<[u32]>::to_vec)
    }

    pub fn wgsl(&self) -> Option<String> {
        self.0.code.as_wgsl().map(str::to_owned)
    }

    pub fn reflection(&self) -> String {
        self.0.reflection.to_json()
    }
}

/// Gathers the stages of a pipeline, and then holds what they were linked to.
#[wasm_bindgen]
#[derive(Default)]
pub struct Linker {
    stages: Vec<(Vec<u8>, Options)>,
    bindings: Vec<shadelift::PipelineBinding>,
}

#[wasm_bindgen]
impl Linker {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn add(&mut self, bytes: Vec<u8>, options: &str) -> Result<()> {
        self.stages.push((bytes, Options::from_json(options)?));
        Ok(())
    }

    pub fn link(&mut self, host: &str) -> Result<Vec<Translation>> {
        let stages = self.stages.iter().map(|(bytes, options)| (&bytes[..], options));
        let pipeline = shadelift::link(&stages.collect::<Vec<_>>(), &host.parse()?)?;
        self.bindings = pipeline.bindings;
        Ok(pipeline.stages.into_iter().map(Translation).collect())
    }

    pub fn bindings(&self) -> String {
        to_json(&self.bindings)
    }
}
