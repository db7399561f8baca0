//! The functions of an input file: a `.metallib`, one bitcode module, or one module as text.

mod metallib;

use std::borrow::Cow;
use std::ops::Range;

use shadelift_ir::{Error, Result};

use crate::entry::FunctionKind;
use crate::llvm::Module;
use crate::{bitcode, text};

/// Handles are 32 bits wide, and a module has far fewer than eight things in each byte.
const MAX_MODULE_BYTES: usize = 1 << 28;

/// Whether the start of `bytes` is that of a file which [`Library::parse`] reads.
pub fn recognizes(bytes: &[u8]) -> bool {
    metallib::recognizes(bytes) || bitcode::recognizes(bytes) || text::recognizes(bytes)
}

/// One function of a [`Library`].
#[derive(Clone, Debug)]
pub struct LibraryFunction<'a> {
    name: Cow<'a, str>,
    kind: FunctionKind,
    /// Where its module lies in the file.
    range: Range<usize>,
    /// Old libraries state no length, so `range` runs to the end of their bitcode section.
    has_length: bool,
}

impl LibraryFunction<'_> {
    /// The function's name, which may hold any characters.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the function is for.
    pub fn kind(&self) -> FunctionKind {
        self.kind
    }
}

/// A file of AIR functions.
///
/// Each function of a `.metallib` is a module of its own, and is decoded only when it is asked for.
#[derive(Clone, Debug)]
pub struct Library<'a> {
    bytes: &'a [u8],
    functions: Vec<LibraryFunction<'a>>,
    /// The one module of a file that is not a `.metallib`, which listing had to decode.
    loose_module: Option<Module>,
}

impl<'a> Library<'a> {
    /// Lists the functions of a file.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        if metallib::recognizes(bytes) {
            return Ok(Self { bytes, functions: metallib::list(bytes)?, loose_module: None });
        }
        check_size(bytes)?;
        let module =
            if bitcode::recognizes(bytes) { bitcode::read(bytes, 0)? } else { text::read(bytes)? };
        let functions = module.entry_points()?.into_iter().map(|entry| LibraryFunction {
            name: Cow::Owned(entry.name.to_owned()),
            kind: entry.kind,
            range: 0..bytes.len(),
            has_length: true,
        });
        Ok(Self { bytes, functions: functions.collect(), loose_module: Some(module) })
    }

    /// The functions, in the file's order.
    pub fn functions(&self) -> &[LibraryFunction<'a>] {
        &self.functions
    }

    /// The function with this name, or the only function if no name is given.
    pub fn find(&self, name: Option<&str>) -> Result<&LibraryFunction<'a>> {
        const NAMES_SHOWN: usize = 5;
        let problem = match (name, &self.functions[..]) {
            (_, []) => return Err(Error::malformed("the file has no entry point")),
            (None, [only]) => return Ok(only),
            (None, all) => format!("the file has {} functions, so name the entry point", all.len()),
            (Some(name), all) => match all.iter().find(|function| function.name == name) {
                Some(function) => return Ok(function),
                None => format!("the file has no function `{name}`"),
            },
        };
        let names: Vec<_> =
            self.functions.iter().take(NAMES_SHOWN).map(LibraryFunction::name).collect();
        let more = if self.functions.len() > NAMES_SHOWN { ", ..." } else { "" };
        Err(Error::malformed(format!("{problem} (it has {}{more})", names.join(", "))))
    }

    /// The function's module as a file of its own, which [`Library::parse`] also reads.
    pub fn extract(&self, function: &LibraryFunction<'_>) -> Result<&'a [u8]> {
        let place = |error: Error| error.at(function.range.start);
        let bytes = self.bytes.get(function.range.clone());
        let bytes = bytes.ok_or_else(|| {
            place(Error::malformed("the function's module lies outside the file"))
        })?;
        if function.has_length {
            return Ok(bytes);
        }
        Ok(&bytes[..bitcode::unwrapped_range(bytes).map_err(place)?.end])
    }

    /// Decodes the module that holds the function.
    pub fn module(&self, function: &LibraryFunction<'_>) -> Result<Cow<'_, Module>> {
        if let Some(module) = &self.loose_module {
            return Ok(Cow::Borrowed(module));
        }
        let bytes = self.extract(function)?;
        check_size(bytes)?;
        bitcode::read(bytes, function.range.start).map(Cow::Owned)
    }
}

fn check_size(module: &[u8]) -> Result<()> {
    if module.len() > MAX_MODULE_BYTES {
        return Err(Error::limit(format!("the module is over {MAX_MODULE_BYTES} bytes")));
    }
    Ok(())
}
