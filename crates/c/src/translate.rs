//! Translating one shader, and linking several.

use std::ffi::{CString, c_char, c_void};
use std::mem::{self, MaybeUninit};
use std::ptr;
use std::sync::OnceLock;

use shadelift::{Code, Reflection, Result, Translation, Translator};

use crate::boundary::{array, c_text, given};
use crate::error::{Report, ShadeliftError};
use crate::reflection::Summary;
use crate::settings::{ShadeliftHost, ShadeliftOptions, or_default};

/// Keeps its buffers from one shader to the next. Make one for each thread.
pub struct ShadeliftTranslator(Option<Translator>);

/// Lends the translator to `work`. A panic drops it, with whatever state it was left in.
pub fn with_translator<T>(
    translator: Option<&mut ShadeliftTranslator>,
    work: impl FnOnce(&mut Translator) -> Result<T>,
) -> Result<T> {
    let place = &mut given(translator, "translator")?.0;
    let mut translator = place.take().unwrap_or_default();
    let result = work(&mut translator);
    *place = Some(translator);
    result
}

#[unsafe(no_mangle)]
pub extern "C" fn shadelift_translator_create() -> Box<ShadeliftTranslator> {
    Box::new(ShadeliftTranslator(None))
}

#[unsafe(no_mangle)]
pub extern "C" fn shadelift_translator_destroy(translator: Option<Box<ShadeliftTranslator>>) {
    drop(translator);
}

/// The code and the reflection of one entry point. In the code it is called `main`.
pub struct ShadeliftTranslation {
    spirv: Vec<u32>,
    wgsl: Option<CString>,
    pub reflection: Reflection,
    pub summary: Summary,
    json: OnceLock<CString>,
}

impl From<Translation> for ShadeliftTranslation {
    fn from(Translation { code, reflection, .. }: Translation) -> Self {
        let (spirv, wgsl) = match code {
            Code::Spirv(words) => (words, None),
            Code::Wgsl(text) => (Vec::new(), Some(c_text(&text))),
            _ => unreachable!("the library is built with two targets"),
        };
        Self { spirv, wgsl, summary: Summary::of(&reflection), reflection, json: OnceLock::new() }
    }
}

/// Translates one entry point. The format is told from the content, and the host decides the target.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadelift_translate(
    translator: Option<&mut ShadeliftTranslator>,
    bytes: *const c_void,
    size: usize,
    host: Option<&ShadeliftHost>,
    options: Option<&ShadeliftOptions>,
    error: Option<&mut MaybeUninit<Option<Box<ShadeliftError>>>>,
) -> Option<Box<ShadeliftTranslation>> {
    Report(error).make(|| {
        let (bytes, host) =
            (unsafe { array(bytes.cast(), size, "bytes") }?, &given(host, "host")?.0);
        with_translator(translator, |it| it.translate(bytes, host, or_default(options)))
            .map(Into::into)
    })
}

/// The words of the SPIR-V, or NULL if the host takes WGSL.
#[unsafe(no_mangle)]
pub extern "C" fn shadelift_translation_spirv(
    translation: Option<&ShadeliftTranslation>,
) -> *const u32 {
    translation.filter(|it| it.wgsl.is_none()).map_or(ptr::null(), |it| it.spirv.as_ptr())
}

/// The WGSL, or NULL if the host takes SPIR-V.
#[unsafe(no_mangle)]
pub extern "C" fn shadelift_translation_wgsl(
    translation: Option<&ShadeliftTranslation>,
) -> *const c_char {
    translation.and_then(|it| it.wgsl.as_ref()).map_or(ptr::null(), |text| text.as_ptr())
}

/// The bytes of either, without the zero that ends WGSL.
#[unsafe(no_mangle)]
pub extern "C" fn shadelift_translation_size(translation: Option<&ShadeliftTranslation>) -> usize {
    let Some(ShadeliftTranslation { spirv, wgsl, .. }) = translation else { return 0 };
    wgsl.as_ref().map_or(mem::size_of_val(&spirv[..]), |text| text.count_bytes())
}

/// The whole of its reflection, as JSON.
#[unsafe(no_mangle)]
pub extern "C" fn shadelift_translation_json(
    translation: Option<&ShadeliftTranslation>,
) -> *const c_char {
    let Some(ShadeliftTranslation { json, reflection, .. }) = translation else {
        return ptr::null();
    };
    json.get_or_init(|| c_text(&reflection.to_json())).as_ptr()
}

#[unsafe(no_mangle)]
pub extern "C" fn shadelift_translation_destroy(translation: Option<Box<ShadeliftTranslation>>) {
    drop(translation);
}

/// Several stages that fit each other.
pub struct ShadeliftPipeline {
    stages: Vec<ShadeliftTranslation>,
}

impl From<Vec<Translation>> for ShadeliftPipeline {
    fn from(stages: Vec<Translation>) -> Self {
        Self { stages: stages.into_iter().map(Into::into).collect() }
    }
}

/// One stage to link. It goes in arrays, so it does not grow: its options do.
#[repr(C)]
pub struct ShadeliftSource<'a> {
    bytes: *const c_void,
    size: usize,
    options: Option<&'a ShadeliftOptions>,
}

/// Translates the stages of a pipeline together, so that their inputs, outputs and bindings agree.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadelift_link(
    sources: *const ShadeliftSource<'_>,
    count: usize,
    host: Option<&ShadeliftHost>,
    error: Option<&mut MaybeUninit<Option<Box<ShadeliftError>>>>,
) -> Option<Box<ShadeliftPipeline>> {
    Report(error).make(|| {
        let mut stages = Vec::new();
        for source in unsafe { array(sources, count, "sources") }? {
            let bytes = unsafe { array(source.bytes.cast(), source.size, "bytes") }?;
            stages.push((bytes, or_default(source.options)));
        }
        Ok(shadelift::link(&stages, &given(host, "host")?.0)?.stages.into())
    })
}

/// The stages are in the order in which they were given. NULL past the last.
#[unsafe(no_mangle)]
pub extern "C" fn shadelift_pipeline_stage(
    pipeline: Option<&ShadeliftPipeline>,
    index: usize,
) -> Option<&ShadeliftTranslation> {
    pipeline?.stages.get(index)
}

#[unsafe(no_mangle)]
pub extern "C" fn shadelift_pipeline_destroy(pipeline: Option<Box<ShadeliftPipeline>>) {
    drop(pipeline);
}
