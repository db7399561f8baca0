//! `shadelift run`.

use std::path::{Path, PathBuf};

use shadelift_ir::Printable;
use shadelift_run::{Device, Job, Mismatch, Outcome};

use crate::arguments::{DeviceArguments, Via};
use crate::files::kinds::Kind;
use crate::files::names::{file_name, make_distinct, with_suffix};
use crate::files::outputs::{Output, Outputs};
use crate::report::{Batch, Failure, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// Job files
    #[arg(required = true, value_name = "JOB")]
    jobs: Vec<PathBuf>,
    /// The kind of device
    #[arg(long)]
    via: Via,
    /// Write every buffer and texture to DIR/<job's file stem>/<name>.bin
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    device: DeviceArguments,
}

pub fn run(arguments: &Arguments) -> Result {
    let device = arguments.device.open(arguments.via)?;
    let jobs: Vec<_> = arguments.jobs.iter().map(|path| Job::read(path)).collect();
    let named = jobs.iter().flatten().flat_map(Job::files);
    let outputs = Outputs::sparing(
        named.chain(arguments.jobs.iter().chain(&arguments.device.host.profile).cloned()),
    );
    let mut stems: Vec<PathBuf> =
        arguments.jobs.iter().map(|path| path.file_stem().unwrap_or_default().into()).collect();
    make_distinct(stems.iter_mut());

    let unchecked = jobs.iter().flatten().filter(|job| job.expect.is_empty()).count();
    let mut runner = Runner { device, outputs, batch: Batch::new(jobs.len()) };
    for ((path, job), stem) in arguments.jobs.iter().zip(jobs).zip(stems) {
        let folder = arguments.out.as_ref().map(|out| out.join(stem));
        let job = job.map_err(|error| failure(path, error));
        let result = job.and_then(|job| runner.run(path, &job, folder.as_deref()));
        runner.batch.record(&result);
    }
    if unchecked > 0 && arguments.out.is_none() {
        runner.batch.say(format_args!("nothing was compared in {unchecked} with no `expect`"));
    }
    runner.batch.finish("passed", "")
}

fn failure(job: &Path, error: shadelift_run::Error) -> Failure {
    match error {
        shadelift_run::Error::Read { path, cause } if path == job => Failure::at(job, cause),
        other => Failure::at(job, other),
    }
}

struct Runner {
    device: Device,
    outputs: Outputs,
    batch: Batch,
}

impl Runner {
    fn run(&mut self, path: &Path, job: &Job, folder: Option<&Path>) -> Result {
        let outcome = self.device.run(job).map_err(|error| failure(path, error))?;
        let mismatches = outcome.mismatches(job);
        if let Some(folder) = folder {
            self.save(job, &outcome, mismatches.as_deref().unwrap_or_default(), folder)?;
        }
        let mismatches = mismatches.map_err(|error| failure(path, error))?;
        for mismatch in &mismatches {
            self.batch
                .say(format_args!("error: {}: {mismatch}", Printable(&path.to_string_lossy())));
        }
        if mismatches.is_empty() { Ok(()) } else { Err(Failure::Reported) }
    }

    fn save(&self, job: &Job, outcome: &Outcome, mismatches: &[Mismatch], folder: &Path) -> Result {
        let mut stems: Vec<_> =
            outcome.contents.keys().map(|name| folder.join(file_name(name))).collect();
        make_distinct(stems.iter_mut());
        let mut files = Vec::new();
        for (stem, (name, bytes)) in stems.iter().zip(&outcome.contents) {
            let difference =
                mismatches.iter().find(|it| it.name == *name).and_then(|it| it.picture(job));
            let kinds = [
                (".bin", Kind::Contents, Some(bytes.clone())),
                (".png", Kind::Picture, outcome.picture(job, name)),
                ("+difference.png", Kind::Picture, difference),
            ];
            files.extend(kinds.into_iter().filter_map(|(suffix, kind, bytes)| {
                Some(Output { path: with_suffix(stem, suffix), kind, bytes: bytes? })
            }));
        }
        self.outputs.write(&files)
    }
}
