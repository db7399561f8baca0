//! Options that serve several entry points: what they name is known if any one has it.

use shadelift::{Host, Names, Options, Translator};
use shadelift_ir::Printable;

use crate::files::inputs::Input;
use crate::report::{Failure, Result, say};

/// Checks the options before anything is written, and gives those for each entry point.
pub fn for_inputs(
    inputs: &[Input],
    is_complete: bool,
    host: &Host,
    options: &Options,
) -> Result<Options> {
    let mut check = Check::new(host, options);
    check.is_complete = is_complete;
    for input in inputs.iter().filter(|input| !input.units.is_empty()) {
        if check.is_open() {
            let file = input.bytes(options).unwrap_or_default();
            input.units.iter().for_each(|unit| check.add(unit.bytes(&file), &unit.entry));
        }
    }
    check.finish()
}

pub struct Check<'a> {
    host: &'a Host,
    options: Options,
    translator: Translator,
    /// Of the entry points so far that were not refused.
    names: Option<Names>,
    /// No file was left out that might have had a name.
    is_complete: bool,
}

impl<'a> Check<'a> {
    pub fn new(host: &'a Host, options: &Options) -> Self {
        Self {
            host,
            options: options.clone(),
            translator: Translator::new(),
            names: None,
            is_complete: true,
        }
    }

    /// Whether some name is still to be found. Mostly the first entry point has all.
    fn is_open(&self) -> bool {
        Names::matter(&self.options)
            && self.names.as_ref().is_none_or(|it| !it.cover(&self.options))
    }

    pub fn add(&mut self, bytes: &[u8], entry: &str) {
        if self.is_open() {
            self.options.entry = Some(entry.to_owned()).filter(|entry| !entry.is_empty());
            match self.translator.names(bytes, self.host, &self.options) {
                Ok(own) => self.names.get_or_insert_default().merge(own),
                Err(_) => self.is_complete = false,
            }
        }
    }

    pub fn finish(mut self) -> Result<Options> {
        match self.names.map_or(Ok(()), |names| names.check(&self.options)) {
            Err(error) if self.is_complete => return Err(Failure::Failed(error.to_string())),
            // The shader that has it may be the one that fails, which stops no other.
            Err(error) => say(format_args!("warning: {}", Printable(error.message()))),
            Ok(()) => {}
        }
        (self.options.entry, self.options.allow_unknown_names) = (None, true);
        Ok(self.options)
    }
}
