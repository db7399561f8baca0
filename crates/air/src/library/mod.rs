//! The functions of an input file: a `.metallib`, one bitcode module, or one module as text.
//!
//! Each function of a `.metallib` is a module of its own, and is decoded only when it is asked for.

mod metallib;

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;
use shadelift_ir::{Error, Result, offer_nearest};

use crate::entry::FunctionKind;
use crate::llvm::Module;
use crate::{bitcode, text};

/// Handles are 32 bits wide, and a module has far fewer than eight things in each byte.
const MAX_MODULE_BYTES: usize = 1 << 28;

pub(crate) fn recognizes(bytes: &[u8]) -> bool {
    metallib::recognizes(bytes) || bitcode::recognizes(bytes) || text::recognizes(bytes)
}

pub(crate) struct LibraryFunction<'a> {
    pub name: Cow<'a, str>,
    pub kind: FunctionKind,
    /// Where a `.metallib` lists it.
    record: usize,
    /// Where its module lies in the file.
    pub range: Range<usize>,
    /// Old libraries state no length, so `range` runs to the end of their bitcode section.
    has_length: bool,
}

impl LibraryFunction<'_> {
    /// The function's module, which is a valid file of its own.
    pub fn bytes<'a>(&self, file: &'a [u8]) -> Result<&'a [u8]> {
        let place = |error: Error| error.at(self.range.start.min(file.len()));
        let bytes = file.get(self.range.clone());
        let bytes = bytes.ok_or_else(|| {
            place(Error::malformed("the function's module lies outside the file"))
        })?;
        if self.has_length {
            return Ok(bytes);
        }
        Ok(&bytes[..bitcode::unwrapped_range(bytes).map_err(place)?.end])
    }

    fn module(&self, file: &[u8]) -> Result<Module> {
        bitcode::read(within_limit(self.bytes(file)?)?, self.range.start)
    }
}

fn within_limit(module: &[u8]) -> Result<&[u8]> {
    if module.len() > MAX_MODULE_BYTES {
        return Err(Error::limit(format!("the module is over {MAX_MODULE_BYTES} bytes")));
    }
    Ok(module)
}

/// Reads a file that is one module.
pub(crate) fn loose_module(file: &[u8]) -> Result<Module> {
    let file = within_limit(file)?;
    if bitcode::recognizes(file) { bitcode::read(file, 0) } else { text::read(file) }
}

fn loose_functions(module: &Module, length: usize) -> Result<Vec<LibraryFunction<'static>>> {
    let functions = module.entry_points()?.into_iter().map(|entry| LibraryFunction {
        name: Cow::Owned(entry.name.to_owned()),
        kind: entry.kind,
        record: 0,
        range: 0..length,
        has_length: true,
    });
    Ok(functions.collect())
}

/// The functions of a file, in its order.
pub(crate) fn list(file: &[u8]) -> Result<Vec<LibraryFunction<'_>>> {
    if metallib::recognizes(file) {
        metallib::list(file)
    } else {
        loose_functions(&loose_module(file)?, file.len())
    }
}

/// The modules that may hold a vertex, mesh or fragment function. Together they are no longer than the file.
pub(crate) fn graphics_modules(file: &[u8]) -> Vec<&[u8]> {
    use FunctionKind::{Fragment, Mesh, Vertex};
    if !metallib::recognizes(file) {
        return vec![file];
    }
    let functions = metallib::list(file).into_iter().flatten();
    let graphics = functions.filter(|function| matches!(function.kind, Vertex | Mesh | Fragment));
    let mut room = file.len();
    let fits = |module: &&[u8]| room.checked_sub(module.len()).map(|left| room = left).is_some();
    graphics.filter_map(|function| function.bytes(file).ok()).filter(fits).collect()
}

/// Gives `visit` the module of the function `name`, or every module of the file if there is no name.
pub(crate) fn for_each_module(
    file: &[u8],
    name: Option<&str>,
    mut visit: impl FnMut(Module) -> Result<()>,
) -> Result<()> {
    match name {
        Some(_) => visit(Index::default().open(file, name)?.1),
        None if metallib::recognizes(file) => {
            metallib::list(file)?.iter().try_for_each(|function| visit(function.module(file)?))
        }
        None => visit(loose_module(file)?),
    }
}

/// The function with this name, or the only function if no name is given.
pub(crate) fn choose<'a>(
    mut functions: Vec<LibraryFunction<'a>>,
    name: Option<&str>,
) -> Result<LibraryFunction<'a>> {
    const NAMES_SHOWN: usize = 5;
    let problem = match (name, functions.len()) {
        (_, 0) => return Err(Error::malformed("the file has no entry point")),
        (None, 1) => return Ok(functions.swap_remove(0)),
        (None, count) => format!("the file has {count} functions, so name the entry point"),
        (Some(name), _) => match functions.iter().position(|function| function.name == name) {
            Some(position) => return Ok(functions.swap_remove(position)),
            None => {
                let offer = offer_nearest(name, functions.iter().map(|function| &*function.name));
                format!("the file has no function `{name}`{offer}")
            }
        },
    };
    let names: Vec<&str> =
        functions.iter().take(NAMES_SHOWN).map(|function| &*function.name).collect();
    let more = if functions.len() > NAMES_SHOWN { ", ..." } else { "" };
    Err(Error::malformed(format!("{problem} (it has {}{more})", names.join(", "))))
}

/// Where the last `.metallib` listed each name, so that a batch reads the list once. It is only a
/// hint: the record is read again from the file at hand, and must have that name.
#[derive(Default)]
pub(crate) struct Index {
    header: Vec<u8>,
    records: FxHashMap<Box<str>, usize>,
}

impl Index {
    /// Finds a function as [`choose`] does, and decodes its module.
    pub fn open<'a>(
        &mut self,
        file: &'a [u8],
        name: Option<&str>,
    ) -> Result<(LibraryFunction<'a>, Module)> {
        if !metallib::recognizes(file) {
            let module = loose_module(file)?;
            return Ok((choose(loose_functions(&module, file.len())?, name)?, module));
        }
        let function = self.find(file, name)?;
        let module = function.module(file)?;
        Ok((function, module))
    }

    fn find<'a>(&mut self, file: &'a [u8], name: Option<&str>) -> Result<LibraryFunction<'a>> {
        let header = &file[..file.len().min(metallib::HEADER_BYTES)];
        if self.header == header
            && let Some(&record) = name.and_then(|name| self.records.get(name))
            && let Ok(function) = metallib::function_at(file, record)
            && Some(&*function.name) == name
        {
            return Ok(function);
        }
        let functions = metallib::list(file)?;
        self.header = header.to_vec();
        // In reverse, so that the first of two equal names stays.
        self.records = functions
            .iter()
            .rev()
            .map(|function| (Box::from(&*function.name), function.record))
            .collect();
        choose(functions, name)
    }
}
