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
use lift::Survey;
use linking::Linking;
use llvm::{Function, Module};
use rustc_hash::FxHashMap;
use shadelift_ir::interface::Stage;
use shadelift_ir::{Builder, Host, Kept, Listing, Options, Result, Shader};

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

/// Lifts entry points to the IR. Keep one for a batch: it remembers where a library lists its functions, and
/// a module that has several.
#[derive(Default)]
pub struct Lifter {
    index: library::Index,
    linking: Linking,
    pub kept: Kept<Shared>,
    /// Of the entry point last lifted, if its options name anything.
    pub declared: Declared,
}

/// A file that is one module with several entry points.
pub struct Shared {
    module: Module,
    survey: Survey,
    linking: Linking,
    listings: FxHashMap<Box<str>, entry::Listing>,
}

impl Shared {
    fn new(module: Module, survey: Survey) -> Result<Self> {
        // In reverse, so that the first of two equal names stays.
        let entries = module.entry_points()?.into_iter().rev();
        let listings = entries.map(|entry| (entry.name.into(), entry.listing)).collect();
        let mut linking = Linking::default();
        linking.is_for_one_file = true;
        Ok(Self { module, survey, linking, listings })
    }

    fn listing(&self, options: &Options) -> Option<entry::Listing> {
        self.listings.get(options.entry.as_deref()?).copied()
    }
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
        let mut lift = |module: &Module, survey: &mut Survey, linking: &mut Linking, listing| {
            let entry = module.entry_point_at(listing)?;
            if options.has_names() {
                self.declared = Declared::of(module, entry);
            }
            let locations = linking.locations(bytes, entry, options);
            lift::lift(builder, (module, survey), entry, locations.as_ref(), options, host)
        };
        if let Some(shared) = self.kept.get(bytes)
            && let Some(listing) = shared.listing(options)
        {
            let Shared { module, survey, linking, .. } = shared;
            return lift(module, survey, linking, listing).map_err(|error| error.at(0));
        }
        let (function, module) = self.index.open(bytes, options.entry.as_deref())?;
        let mut survey = Survey::of(&module);
        let shader = (module.entry_point_named(&function.name))
            .and_then(|entry| lift(&module, &mut survey, &mut self.linking, entry.listing));
        if function.range == (0..bytes.len()) && module.entry_points()?.len() > 1 {
            self.kept.keep(bytes, Shared::new(module, survey)?);
        }
        shader.map_err(|error| error.at(function.range.start))
    }

    /// The text of the entry point's instruction at this offset of the file.
    pub fn instruction_at(
        &mut self,
        bytes: &[u8],
        options: &Options,
        offset: u32,
    ) -> Option<String> {
        let quote = |module: &Module| {
            let holds = |function: &&Function| {
                module.body(function).last().is_some_and(|it| it.offset >= offset)
            };
            module.functions.iter().filter(holds).find_map(|function| {
                let mut body = module.body(function).iter().take_while(|it| it.offset <= offset);
                Some(module.quote(function, body.find(|it| it.offset == offset)?))
            })
        };
        match self.kept.get(bytes) {
            Some(shared) => quote(&shared.module),
            None => quote(&self.index.open(bytes, options.entry.as_deref()).ok()?.1),
        }
    }
}
