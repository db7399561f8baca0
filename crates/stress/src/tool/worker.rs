//! The process that checks cases. It reports each as a line, so whoever reads knows which one killed it.

use std::io::Write;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::Mutex;

use nix::sys::resource::{RLIM_INFINITY, Resource, setrlimit};
use serde::{Deserialize, Serialize};
use shadelift::{Code, Translator};
use shadelift_stress::case::Case;
use shadelift_stress::mutate::Mutator;
use shadelift_stress::{bounds, corpus, on_small_stack};

use crate::measure::{Cost, cpu_time, measure};
use crate::{Result, validate};

/// The system ends the process if one case takes this much.
const FATAL_SECONDS: u64 = 30;
const FATAL_BYTES: u64 = 4 << 30;
/// One case in so many is also translated by a fresh translator, read back as IR text, and run.
const THOROUGH_EVERY: u64 = 8;

static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

#[derive(clap::Args)]
pub struct Arguments {
    format: String,
    first: u64,
    end: u64,
    /// Where outputs wait for their validator
    pending: PathBuf,
    folders: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub enum Outcome {
    Refused,
    /// The output's file, whose name is a hash of its contents.
    Translated(PathBuf),
    Failed(String),
}

pub fn run(arguments: &Arguments) -> Result {
    let corpus = corpus::load(&arguments.folders)?;
    let mutators = Mutator::all(&corpus);
    let mutator = mutators.iter().find(|mutator| mutator.format == arguments.format);
    let mutator = mutator.ok_or("the corpus has no shader of this format")?;
    panic::set_hook(Box::new(|panic| *LAST_PANIC.lock().unwrap() = panic.to_string()));
    setrlimit(Resource::RLIMIT_AS, FATAL_BYTES, FATAL_BYTES)?;
    setrlimit(Resource::RLIMIT_CORE, 0, 0)?;
    let cases = (arguments.first..arguments.end).map(|number| (number, mutator.case(number).0));
    let mut translator = Translator::new();
    for (number, case) in cases {
        setrlimit(Resource::RLIMIT_CPU, cpu_time().as_secs() + FATAL_SECONDS, RLIM_INFINITY)?;
        let mut cost = Cost::default();
        let code = check(&case, &mut translator, number, &mut cost);
        let outcome = match code {
            Ok(None) => Outcome::Refused,
            Ok(Some(code)) => {
                Outcome::Translated(validate::save(&code, &case, &arguments.pending)?)
            }
            Err(cause) => Outcome::Failed(cause),
        };
        let report: (Outcome, Cost) = (outcome, cost);
        writeln!(std::io::stdout(), "{}", serde_json::to_string(&report)?)?;
    }
    Ok(())
}

fn check(
    case: &Case,
    translator: &mut Translator,
    number: u64,
    cost: &mut Cost,
) -> std::result::Result<Option<Code>, String> {
    let work = || {
        let translation;
        (translation, *cost) = measure(|| case.check(translator));
        if number.is_multiple_of(THOROUGH_EVERY) {
            let is_same = translation == case.check(&mut Translator::new());
            assert!(is_same, "a fresh translator gives something else");
            case.check_ir_text(translator);
            if let Ok(shader) = case.lift(translator) {
                bounds::check(shader, &case.profile(), &case.options, translator);
            }
        }
        translation.map(|translation| translation.code)
    };
    panic::catch_unwind(AssertUnwindSafe(|| on_small_stack(work))).map_err(|_| {
        *translator = Translator::new();
        LAST_PANIC.lock().unwrap().replace('\n', " ")
    })
}
