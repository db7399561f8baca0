//! The Metal AIR front end: reads `.metallib` files, LLVM bitcode and LLVM text, without LLVM.
//!
//! `library` finds a function's module, `bitcode` or `text` decodes it into an `llvm::Module`, which is
//! the same whichever form it came from, and `lift` takes one of its entry points to the IR.

mod bitcode;
mod declared;
mod entry;
mod library;
mod lift;
mod linking;
mod llvm;
mod text;

pub use declared::Declared;
use shadelift_ir::interface::Stage;
use shadelift_ir::{Builder, Host, Listing, Options, Result, Shader};

/// Whether `bytes` start as a `.metallib`, LLVM bitcode or LLVM text does.
pub fn recognizes(bytes: &[u8]) -> bool {
    library::recognizes(bytes)
}

/// The name and stage of each entry point. For a `.metallib` this decodes no module.
pub fn entry_points(bytes: &[u8], _options: &Options) -> Result<Vec<(String, Stage)>> {
    let functions = library::list(bytes)?.into_iter();
    Ok(functions
        .filter_map(|function| Some((function.name.into_owned(), function.kind.stage()?)))
        .collect())
}

/// The module of the entry point that the options name, or else every module, as LLVM text.
pub fn disassemble(bytes: &[u8], options: &Options) -> Result<Listing> {
    let (mut text, mut marks) = (String::new(), Vec::new());
    library::for_each_module(bytes, options.entry.as_deref(), |module| {
        module.disassemble(bytes.len(), &mut text, &mut marks)
    })?;
    Ok(Listing::new(text, &marks))
}

/// The module that holds the entry point, which is a valid input file of its own.
pub fn extract<'a>(bytes: &'a [u8], options: &Options) -> Result<&'a [u8]> {
    library::choose(library::list(bytes)?, options.entry.as_deref())?.bytes(bytes)
}

/// The text of the entry point's instruction at this offset of the file.
pub fn instruction_at(bytes: &[u8], options: &Options, offset: u32) -> Option<String> {
    let (_, module) = library::Index::default().open(bytes, options.entry.as_deref()).ok()?;
    module.functions.iter().find_map(|function| {
        let instruction =
            module.body(function).iter().find(|instruction| instruction.offset == offset)?;
        Some(module.quote(function, instruction))
    })
}

/// Lifts entry points to the IR. Keep one for a batch: it remembers where a library lists its functions.
#[derive(Default)]
pub struct Lifter {
    index: library::Index,
    linking: linking::Linking,
    /// Of the entry point last lifted, if its options name anything.
    pub declared: Declared,
}

impl Lifter {
    /// Lifts the entry point that the options name, or the file's only one.
    pub fn lift(
        &mut self,
        builder: &mut Builder,
        bytes: &[u8],
        options: &Options,
        host: &Host,
    ) -> Result<Shader> {
        self.declared = Declared::default();
        let (function, module) = self.index.open(bytes, options.entry.as_deref())?;
        if options.has_names() {
            self.declared = Declared::of(&module, module.entry_point_named(&function.name)?);
        }
        let locations = self.linking.locations(bytes, (&module, &function.name), options);
        lift::lift(builder, &module, &function.name, locations.as_ref(), options, host)
            .map_err(|error| error.at(function.range.start))
    }
}
