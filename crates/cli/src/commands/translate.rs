//! `shadelift translate`.

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use shadelift::{Error, ErrorKind, Host, Options, Translation, Translator};
use shadelift_run::job::back_half;

use crate::arguments::{HostArgument, OptionArguments, Target};
use crate::batch_options;
use crate::files::inputs::{Input, Search, Unit};
use crate::files::kinds::Kind;
use crate::files::names::with_suffix;
use crate::files::outputs::{Output, Outputs, STANDARD_OUTPUT};
use crate::notes::Notes;
use crate::report::{Batch, Failure, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// Shader files, and folders to search
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The language to write
    #[arg(long)]
    to: Target,
    /// The output file, `-` for standard output, or a folder [default: the current folder]
    #[arg(short, long, value_name = "FILE|DIR")]
    output: Option<PathBuf>,
    /// Only this entry point; may be repeated
    #[arg(long = "entry", value_name = "NAME")]
    entries: Vec<String>,
    #[command(flatten)]
    host: HostArgument,
    /// Write reflection as JSON beside each output
    #[arg(long)]
    reflect: bool,
    /// Write the helper stages that an RDNA2 program needs beside its output, as NAME.STAGE.spv
    #[arg(long)]
    helpers: bool,
    /// Find DXBC containers and Metal libraries inside other files
    #[arg(long)]
    scan: bool,
    /// Threads [default: one for each core]
    #[arg(short = 'j', long = "jobs", value_name = "N")]
    threads: Option<NonZeroUsize>,
    #[command(flatten)]
    options: OptionArguments,
}

enum Destination {
    File(PathBuf),
    Folder(PathBuf),
}

impl Destination {
    fn choose(arguments: &Arguments, count: usize) -> Result<Self> {
        let path = arguments.output.clone().unwrap_or_else(|| ".".into());
        let is_stream = path == Path::new(STANDARD_OUTPUT);
        if path.is_dir() && !is_stream || path.to_string_lossy().ends_with(std::path::is_separator)
        {
            return Ok(Self::Folder(path));
        }
        let has_extension =
            |wanted: &str| path.extension().is_some_and(|extension| extension == wanted);
        let must_be_file =
            is_stream || path.exists() || has_extension("spv") || has_extension("wgsl");
        let is_single = count <= 1 && !arguments.inputs.iter().any(|input| input.is_dir());
        if must_be_file && count > 1 {
            let path = path.display();
            return Err(Failure::Usage(format!(
                "`{path}` is one file, but there are {count} entry points: give a folder, or `--entry`"
            )));
        }
        if !(must_be_file || is_single && path.extension().is_some()) {
            return Ok(Self::Folder(path));
        }
        if arguments.reflect && (is_stream || has_extension("json")) {
            return Err(Failure::Usage(format!(
                "`--reflect` has no place beside `{}`",
                path.display()
            )));
        }
        if arguments.helpers && is_stream {
            return Err(Failure::Usage("`--helpers` needs a file or a folder".to_owned()));
        }
        Ok(Self::File(path))
    }

    fn path(&self, unit: &Unit, target: Target) -> PathBuf {
        match self {
            Self::File(path) => path.clone(),
            Self::Folder(folder) => {
                with_suffix(&folder.join(&unit.stem), &format!(".{}", target.extension()))
            }
        }
    }
}

struct Work<'a> {
    arguments: &'a Arguments,
    host: Host,
    options: Options,
    destination: Destination,
    outputs: Outputs,
    batch: Batch,
    notes: Notes,
    /// Present if several shaders may be translated at once.
    turn: Option<Mutex<()>>,
}

pub fn run(arguments: &Arguments) -> Result {
    let (host, options) = (arguments.host.load(Some(arguments.to))?, arguments.options.load()?);
    let threads =
        rayon::ThreadPoolBuilder::new().num_threads(arguments.threads.map_or(0, NonZeroUsize::get));
    threads.build_global().map_err(|error| Failure::Failed(error.to_string()))?;

    let search = Search { options: &options, entries: &arguments.entries, scan: arguments.scan };
    let (inputs, failures) = search.run(&arguments.inputs);
    let count = inputs.iter().map(|input| input.units.len()).sum();
    let destination = Destination::choose(arguments, count)?;
    let options = if count > 1 {
        batch_options::for_inputs(&inputs, failures.is_empty(), &host, &options)?
    } else {
        options
    };
    let halves: Vec<_> = inputs.iter().filter_map(|it| back_half(&it.path, &options)).collect();
    let spared = inputs.iter().map(|input| &input.path).chain(&halves).chain(&arguments.inputs);
    let outputs =
        Outputs::sparing(spared.chain(&arguments.options.file).chain(&arguments.host.profile));
    let batch = Batch::new(count + failures.len());
    failures.into_iter().for_each(|failure| batch.record(&Err(failure)));

    let turn = (count > 1 && rayon::current_num_threads() > 1).then(Mutex::default);
    let work = Work {
        arguments,
        host,
        options,
        destination,
        outputs,
        batch,
        notes: Notes::default(),
        turn,
    };
    inputs
        .par_iter()
        .filter(|input| !input.units.is_empty())
        .for_each(|input| work.translate_file(input));
    work.notes.lines().iter().for_each(|line| work.batch.say(line));
    work.batch.finish("translated", "")
}

impl Work<'_> {
    fn translate_file(&self, input: &Input) {
        match input.bytes(&self.options) {
            Ok(file) => input
                .units
                .par_iter()
                .for_each(|unit| self.batch.record(&self.translate(&input.path, &file, unit))),
            Err(failure) => self.batch.record(&Err(failure)),
        }
    }

    /// Huge shaders wait for one another, so that many threads take little more memory than one.
    fn translate_in_turn(
        &self,
        translator: &mut Translator,
        bytes: &[u8],
        options: &mut Options,
    ) -> shadelift::Result<Translation> {
        const USUAL_INSTRUCTIONS: u32 = 1 << 17;
        let limit = options.limits.ir_instructions;
        if let Some(turn) = self.turn.as_ref().filter(|_| limit > USUAL_INSTRUCTIONS) {
            options.limits.ir_instructions = USUAL_INSTRUCTIONS;
            let outcome = translator.translate(bytes, &self.host, options);
            options.limits.ir_instructions = limit;
            if !outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Limit) {
                return outcome;
            }
            let _turn = turn.lock();
            return translator.translate(bytes, &self.host, options);
        }
        translator.translate(bytes, &self.host, options)
    }

    fn translate(&self, path: &Path, file: &Arc<Vec<u8>>, unit: &Unit) -> Result {
        thread_local!(static TRANSLATOR: RefCell<Translator> = RefCell::default());
        let mut options = unit.options(&self.options);
        let (translation, helpers) = TRANSLATOR
            .with_borrow_mut(|translator| {
                translator.expect_file(file);
                let translation =
                    self.translate_in_turn(translator, unit.bytes(file), &mut options)?;
                let helpers = match self.arguments.helpers {
                    true => {
                        translator.helper_stages(&translation.reflection, &self.host, &options)?
                    }
                    false => Vec::new(),
                };
                Ok((translation, helpers))
            })
            .map_err(|error: Error| Failure::Failed(format!("{}: {error}", unit.label(path))))?;
        let output = self.destination.path(unit, self.arguments.to);
        let mut files = files_of(&translation, output.clone(), self.arguments.reflect)?;
        for helper in helpers {
            let ending =
                format!("{}.{}", helper.reflection.stage.name(), self.arguments.to.extension());
            files.extend(files_of(&helper, output.with_extension(ending), self.arguments.reflect)?);
        }
        self.outputs.write(&files)?;
        self.notes.count(&translation.reflection.notes);
        Ok(())
    }
}

/// The code at `path`, and if it is wanted the reflection beside it.
pub fn files_of(translation: &Translation, path: PathBuf, reflect: bool) -> Result<Vec<Output>> {
    let (kind, bytes) = (Kind::of_code(&translation.code), translation.code.to_bytes());
    let mut files = vec![Output { path: path.clone(), kind, bytes }];
    if reflect {
        let bytes = super::to_json(&translation.reflection)?.into_bytes();
        files.push(Output { path: path.with_extension("json"), kind: Kind::Reflection, bytes });
    }
    Ok(files)
}
