//! RDNA2's three steps for an emulator: analyse a program once, resolve it for each dispatch, and emit it
//! for each new key.

mod key;
mod launch;
mod resolution;
mod views;

use std::ffi::c_void;
use std::mem::MaybeUninit;

use shadelift::rdna2::{self, Analysis, GuestMemory, Program};
use shadelift::{Options, Result};

use crate::boundary::{array, given, read_sized};
use crate::error::{Report, ShadeliftError};
use crate::settings::{ShadeliftHost, ShadeliftOptions, or_default};
use crate::translate::{
    ShadeliftPipeline, ShadeliftTranslation, ShadeliftTranslator, with_translator,
};
use key::ShadeliftRdna2Key;

/// Fills `count` words from a guest address that is a multiple of 4, or returns false. It must not throw.
///
/// Refuse memory that is unmapped, and memory that earlier work on the GPU has yet to write. The shader
/// then reads it itself. A reader that is NULL refuses everything.
pub type ShadeliftMemoryReader = Option<
    unsafe extern "C" fn(context: *mut c_void, address: u64, words: *mut u32, count: usize) -> bool,
>;

struct Memory {
    reader: ShadeliftMemoryReader,
    context: *mut c_void,
}

impl GuestMemory for Memory {
    fn read(&self, address: u64, words: &mut [u32]) -> bool {
        self.reader.is_some_and(|read| unsafe {
            read(self.context, address, words.as_mut_ptr(), words.len())
        })
    }
}

/// Where a program is.
#[repr(C)]
pub struct ShadeliftRdna2Program {
    struct_size: usize,
    /// Machine code; or, if there is no header, any file that `shadelift_translate` takes.
    code: *const c_void,
    code_size: usize,
    /// The AGC header with its lists, or NULL.
    header: *const c_void,
    header_size: usize,
    /// The header's guest address, once the console has made its pointers absolute. 0 if it is as in a file.
    header_address: u64,
}

/// # Safety
///
/// As for [`read_sized`], and what the struct points to outlives `'a`.
unsafe fn read_program<'a>(
    program: *const ShadeliftRdna2Program,
    options: &Options,
) -> Result<Program<'a>> {
    let program = unsafe { read_sized(program, "program") }?;
    let code = unsafe { array(program.code.cast(), program.code_size, "code") }?;
    if program.header.is_null() {
        return rdna2::find_program(code, options);
    }
    let header = unsafe { array(program.header.cast(), program.header_size, "header") }?;
    Program::with_header(code, header, Some(program.header_address).filter(|&address| address != 0))
}

/// What is known of a program before any dispatch.
pub struct ShadeliftRdna2Analysis(Analysis);

/// Step one: decodes and traces a program.
///
/// `back_half` is NULL unless the program comes in two halves. `reader` is asked only for code outside the
/// program, such as a callee whose address is in the options' user SGPRs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadelift_rdna2_analyse(
    translator: Option<&mut ShadeliftTranslator>,
    program: *const ShadeliftRdna2Program,
    back_half: *const ShadeliftRdna2Program,
    options: Option<&ShadeliftOptions>,
    reader: ShadeliftMemoryReader,
    context: *mut c_void,
    error: Option<&mut MaybeUninit<Option<Box<ShadeliftError>>>>,
) -> Option<Box<ShadeliftRdna2Analysis>> {
    Report(error).make(|| {
        let (options, memory) = (or_default(options), Memory { reader, context });
        let mut program = unsafe { read_program(program, options) }?;
        if !back_half.is_null() {
            let offset = options.rdna2.as_ref().and_then(|state| state.back_offset);
            program = Program::from_halves(
                program,
                unsafe { read_program(back_half, options) }?,
                offset,
            )?;
        }
        let memory = reader.map(|_| &memory as &dyn GuestMemory);
        with_translator(translator, |it| it.analyse_rdna2(&program, options, memory))
            .map(ShadeliftRdna2Analysis)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn shadelift_rdna2_analysis_destroy(analysis: Option<Box<ShadeliftRdna2Analysis>>) {
    drop(analysis);
}

/// Step three: translates a program for a key, which may have been stored by an earlier run.
#[unsafe(no_mangle)]
pub extern "C" fn shadelift_rdna2_emit(
    translator: Option<&mut ShadeliftTranslator>,
    analysis: Option<&ShadeliftRdna2Analysis>,
    key: Option<&ShadeliftRdna2Key>,
    host: Option<&ShadeliftHost>,
    options: Option<&ShadeliftOptions>,
    error: Option<&mut MaybeUninit<Option<Box<ShadeliftError>>>>,
) -> Option<Box<ShadeliftTranslation>> {
    Report(error).make(|| {
        let (analysis, key, host) =
            (given(analysis, "analysis")?, given(key, "key")?, given(host, "host")?);
        let options = or_default(options);
        with_translator(translator, |it| it.emit_rdna2(&analysis.0, &key.0, &host.0, options))
            .map(Into::into)
    })
}

/// The stages that must stand beside a translated program, in the order of the pipeline. There may be none.
#[unsafe(no_mangle)]
pub extern "C" fn shadelift_rdna2_helper_stages(
    translator: Option<&mut ShadeliftTranslator>,
    translation: Option<&ShadeliftTranslation>,
    host: Option<&ShadeliftHost>,
    options: Option<&ShadeliftOptions>,
    error: Option<&mut MaybeUninit<Option<Box<ShadeliftError>>>>,
) -> Option<Box<ShadeliftPipeline>> {
    Report(error).make(|| {
        let (reflection, host) =
            (&given(translation, "translation")?.reflection, &given(host, "host")?.0);
        with_translator(translator, |it| it.helper_stages(reflection, host, or_default(options)))
            .map(Into::into)
    })
}

/// The hull and domain stages that draw patches of three points as a rectangle list.
///
/// They follow any vertex shader that writes a position, and four floats at each location whose bit is in
/// `interpolated` or in `flat`.
#[unsafe(no_mangle)]
pub extern "C" fn shadelift_rdna2_rectangle_stages(
    translator: Option<&mut ShadeliftTranslator>,
    interpolated: u32,
    flat: u32,
    host: Option<&ShadeliftHost>,
    options: Option<&ShadeliftOptions>,
    error: Option<&mut MaybeUninit<Option<Box<ShadeliftError>>>>,
) -> Option<Box<ShadeliftPipeline>> {
    Report(error).make(|| {
        let (host, options) = (&given(host, "host")?.0, or_default(options));
        with_translator(translator, |it| it.rectangle_stages(interpolated, flat, host, options))
            .map(Into::into)
    })
}
