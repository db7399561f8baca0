//! `shadelift verify`.

mod worker;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use shadelift::{Options, Stage};
use shadelift_ir::Printable;
use shadelift_run::{Device, Inputs, Job, Verdict, verify};
use worker::{Report, Worker};

use crate::arguments::{DeviceArguments, OptionArguments, Via};
use crate::batch_options;
use crate::files::inputs::{Input, Search, Unit};
use crate::files::kinds::Kind;
use crate::files::names::with_suffix;
use crate::files::outputs::{Output, Outputs};
use crate::report::{Batch, Failure, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// Shader files, and folders to search
    #[arg(required = true, value_name = "SHADER")]
    inputs: Vec<PathBuf>,
    /// A device to compare with the interpreter; may be repeated [default: each that this build has]
    #[arg(long)]
    via: Vec<Via>,
    /// Only this entry point; may be repeated
    #[arg(long = "entry", value_name = "NAME")]
    entries: Vec<String>,
    /// Picks the inputs
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Give floats both signs, and let integers be zero
    #[arg(long)]
    signed: bool,
    /// Write the job of every shader, and not only of a failure
    #[arg(long)]
    keep: bool,
    /// Where a failure's job is written
    #[arg(long, value_name = "DIR", default_value = "verify-failures")]
    out: PathBuf,
    /// Shaders to verify at once [default: one for each core, up to 8]
    #[arg(short = 'j', long = "jobs", value_name = "N")]
    workers: Option<NonZeroUsize>,
    #[arg(long, hide = true)]
    worker: bool,
    #[command(flatten)]
    device: DeviceArguments,
    #[command(flatten)]
    options: OptionArguments,
}

const BUILT_DEVICES: &[Via] =
    if cfg!(feature = "webgpu") { &[Via::Vulkan, Via::Webgpu] } else { &[Via::Vulkan] };

/// Each worker opens every device.
const MOST_DEFAULT_WORKERS: usize = 8;

/// A shader takes several jobs, and the driver's time to compile each, which nothing else bounds.
const TIME_LIMITS_FOR_A_SHADER: u32 = 4;

pub fn run(arguments: &Arguments) -> Result {
    let options = arguments.options.load()?;
    let kinds = if arguments.via.is_empty() { BUILT_DEVICES } else { &arguments.via };
    if kinds.iter().all(|&via| via == Via::Interpreter) && !arguments.device.lowers() {
        return Err(Failure::Usage(
            "the interpreter would be compared with itself: give `--host` or `--subgroup-size`"
                .to_owned(),
        ));
    }
    let mut devices =
        kinds.iter().map(|&via| arguments.device.open(via)).collect::<Result<Vec<_>>>()?;
    let (inputs, failures) = Search { options: &options, entries: &arguments.entries, scan: false }
        .run(&arguments.inputs);
    // A worker's parent has checked them.
    let unchecked = if arguments.worker { &[] } else { &inputs[..] };
    let options = batch_options::for_inputs(
        unchecked,
        failures.is_empty(),
        &devices[0].host(Stage::Compute),
        &options,
    )?;
    let spared = inputs.iter().map(|input| &input.path).chain(&arguments.options.file);
    let outputs = Outputs::sparing(spared.chain(&arguments.device.host.profile));
    let units = inputs.iter().flat_map(|input| input.units.iter().map(move |unit| (input, unit)));
    let verifier = Verifier { arguments, options: &options, outputs, units: units.collect() };
    if arguments.worker {
        return worker::serve(|number| verifier.verify(number, &mut devices, None));
    }
    drop(devices);

    let batch = Batch::new(verifier.units.len() + failures.len());
    failures.into_iter().for_each(|failure| batch.record(&Err(failure)));
    let tally = Tally::default();
    let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let workers = arguments.workers.map_or(cores.min(MOST_DEFAULT_WORKERS), NonZeroUsize::get);
    thread::scope(|scope| {
        for _ in 0..workers.min(verifier.units.len()) {
            scope.spawn(|| verifier.keep_a_worker_busy(&batch, &tally));
        }
    });
    let (trivial, inconclusive) = (tally.trivial.into_inner(), tally.inconclusive.into_inner());
    batch.say(format_args!(
        "of those that passed, {trivial} wrote nothing or one value everywhere, and {} left a doubt on \
         their first inputs",
        tally.retried.into_inner()
    ));
    let has_no_verdict = inconclusive > 0 && inconclusive == verifier.units.len();
    if has_no_verdict {
        batch.say("error: every shader was inconclusive, so nothing was checked");
    }
    batch.finish("passed", &format!(", {inconclusive} inconclusive"))?;
    if has_no_verdict { Err(Failure::Reported) } else { Ok(()) }
}

#[derive(Default)]
struct Tally {
    started: AtomicUsize,
    trivial: AtomicUsize,
    retried: AtomicUsize,
    inconclusive: AtomicUsize,
}

struct Verifier<'a> {
    arguments: &'a Arguments,
    options: &'a Options,
    outputs: Outputs,
    units: Vec<(&'a Input, &'a Unit)>,
}

impl Verifier<'_> {
    fn keep_a_worker_busy(&self, batch: &Batch, tally: &Tally) {
        let mut worker = Worker::default();
        let patience = self.arguments.device.time_limit.saturating_mul(TIME_LIMITS_FOR_A_SHADER);
        loop {
            let number = tally.started.fetch_add(1, Relaxed);
            let Some((input, unit)) = self.units.get(number) else { return };
            let label = unit.label(&input.path);
            let report = worker.ask(number, patience).unwrap_or_else(|error| {
                self.verify(
                    number,
                    &mut [],
                    Some(format!("the process that ran it ended: {error}")),
                )
            });
            match report {
                Report::Passed { is_trivial, was_retried } => {
                    tally.retried.fetch_add(was_retried.into(), Relaxed);
                    tally.trivial.fetch_add(is_trivial.into(), Relaxed);
                    batch.record(&Ok(()));
                }
                Report::Inconclusive(cause) => {
                    tally.inconclusive.fetch_add(1, Relaxed);
                    let (label, cause) = (Printable(&label), Printable(&cause));
                    batch.skip(format_args!("inconclusive: {label}: {cause}"));
                }
                Report::Failed { cause, differences } => {
                    batch.record(&Err(Failure::Failed(format!("{label}: {cause}"))));
                    differences.iter().for_each(|differences| batch.say(differences));
                }
            }
        }
    }

    /// With a `crash`, it has failed already, and this only writes its job.
    fn verify(&self, number: usize, devices: &mut [Device], crash: Option<String>) -> Report {
        let failed = |cause| Report::Failed { cause, differences: None };
        let Some(&(input, unit)) = self.units.get(number) else {
            return failed("the files changed meanwhile".to_owned());
        };
        let file = match input.bytes(self.options) {
            Ok(file) => file,
            Err(failure) => return failed(describe(failure)),
        };
        let mut inputs = Inputs::default();
        (inputs.seed, inputs.is_signed) = (self.arguments.seed, self.arguments.signed);
        let (mut bytes, options) = (unit.bytes(&file), unit.options(self.options));
        // Each run copies the job's shader, and so does a failure. A library may have hundreds of megabytes.
        if shadelift_air::recognizes(bytes) {
            bytes = shadelift_air::extract(bytes, &options).unwrap_or(bytes);
        }
        let (verdict, job) = verify(bytes, &options, inputs, devices);
        let verdict = crash.map_or(verdict, |cause| Verdict::Failed { cause, mismatch: None });
        let job = job.filter(|_| self.arguments.keep || matches!(verdict, Verdict::Failed { .. }));
        let saved = job.map(|job| save(job, &self.arguments.out.join(&unit.stem), &self.outputs));
        match (verdict, saved.transpose().map_err(describe)) {
            (Verdict::Failed { cause, mismatch }, saved) => {
                let cause = match saved {
                    Ok(Some(path)) => format!("{cause}; the job is {}", path.display()),
                    Ok(None) => cause,
                    Err(reason) => format!("{cause}; no job was written: {reason}"),
                };
                Report::Failed { cause, differences: mismatch.map(|it| it.to_string()) }
            }
            (_, Err(reason)) => failed(reason),
            (Verdict::Passed { is_trivial, was_retried }, _) => {
                Report::Passed { is_trivial, was_retried }
            }
            (Verdict::Inconclusive(cause), _) => Report::Inconclusive(cause),
        }
    }
}

fn describe(failure: Failure) -> String {
    match failure {
        Failure::Usage(message) | Failure::Failed(message) => message,
        Failure::Reported => String::new(),
    }
}

fn save(mut job: Job, stem: &Path, outputs: &Outputs) -> Result<PathBuf> {
    let shaders = job.detach_shaders(&stem.file_name().unwrap_or_default().to_string_lossy());
    let mut files: Vec<_> = shaders
        .into_iter()
        .map(|(name, bytes)| Output { path: stem.with_file_name(name), kind: Kind::Shader, bytes })
        .collect();
    let path = with_suffix(stem, ".json");
    let bytes = serde_json::to_vec(&job).map_err(|error| Failure::at(&path, error))?;
    files.push(Output { path: path.clone(), kind: Kind::Job, bytes });
    outputs.write(&files).map(|()| path)
}
