//! Checks a shader that has no job: makes one from its interface, and compares each device with the
//! interpreter on the IR before lowering.
//!
//! So it finds faults of lowering, of the writers and of drivers, and none of a front end.

mod inputs;
mod judge;
mod partners;

use judge::{Judgement, Reference};
use shadelift::{ErrorKind, Host, Options, SourceFormat, Stage, Translator};

use crate::{Device, Error, Job, Mismatch, Result};

/// For a kernel that leaves its size open.
const WORKGROUP_SIZE: [u32; 3] = [32, 1, 1];

/// What came of one shader.
#[derive(Debug)]
pub enum Verdict {
    /// Every device agrees with the interpreter.
    Passed {
        /// The shader changed nothing, or wrote one value everywhere.
        is_trivial: bool,
    },
    Failed {
        cause: String,
        /// The words that differ, if the job ran.
        mismatch: Option<Mismatch>,
        /// A job that shows it.
        job: Option<Box<Job>>,
    },
    /// A race, a timeout, allowed rounding or something unsupported stands in the way.
    Inconclusive(String),
}

impl Verdict {
    fn of_error(error: &Error, place: &str, job: Option<Box<Job>>) -> Self {
        let cause = format!("{place}: {error}");
        match error {
            Error::Shader(error)
                if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::Limit) =>
            {
                Self::Inconclusive(cause)
            }
            Error::Unsupported(_) | Error::TimedOut(_) | Error::Job(_) => Self::Inconclusive(cause),
            _ => Self::Failed { cause, mismatch: None, job },
        }
    }
}

/// Verifies one vertex, pixel or compute shader, on inputs that `seed` picks.
pub fn verify(bytes: &[u8], options: &Options, seed: u64, devices: &mut [Device]) -> Verdict {
    let mut job = match make_job(bytes, options, seed) {
        Ok(job) => job,
        Err(error) => return Verdict::of_error(&error, "making a job", None),
    };
    let reference = match Reference::new(&job) {
        Ok(reference) => reference,
        Err(error) => return Verdict::of_error(&error, "the interpreter", Some(job.into())),
    };
    if reference.has_race() {
        return Verdict::Inconclusive(
            "the result depends on the order of invocations, or on an undefined value".to_owned(),
        );
    }
    let mut verdict = Verdict::Passed { is_trivial: reference.is_trivial(&job) };
    job.expect = reference.expectations();
    for device in devices {
        let (place, evidence) = (device.description(), || Some(Box::new(job.clone())));
        verdict = match device.run(&job).map(|outcome| reference.judge(&job, &outcome)) {
            Ok(Judgement::Agrees) => continue,
            Ok(Judgement::Undecided) => {
                Verdict::Inconclusive(format!("{place}: a difference may be allowed rounding"))
            }
            Ok(Judgement::Differs(mismatch)) => Verdict::Failed {
                cause: format!("{place} differs from the interpreter"),
                mismatch: Some(mismatch),
                job: evidence(),
            },
            Err(error) => Verdict::of_error(&error, &place, evidence()),
        };
        if matches!(verdict, Verdict::Failed { .. }) {
            break;
        }
    }
    verdict
}

fn make_job(bytes: &[u8], options: &Options, seed: u64) -> Result<Job> {
    if SourceFormat::detect(bytes, options)? == SourceFormat::Rdna2 {
        return Err(Error::Unsupported(
            "machine code needs guest memory, which only a job gives".to_owned(),
        ));
    }
    let mut job = Job::default().with_options(options.clone());
    job.about = format!(
        "Made by `shadelift verify`, with the seed {seed}. It expects what the interpreter gives."
    );
    job.options.workgroup_size.get_or_insert(WORKGROUP_SIZE);
    let shader = Translator::new().lift(bytes, &Host::vulkan(), &job.options)?;
    let random = &mut inputs::Random(seed);
    inputs::add_resources(&shader, &mut job, random)?;
    match shader.interface.stage {
        Stage::Compute => {
            (job.shader, job.workgroups) = (Job::new(bytes, [1; 3]).shader, Some([2, 1, 1]))
        }
        Stage::Pixel => partners::draw_pixels(bytes, &shader, &mut job, random)?,
        Stage::Vertex => partners::draw_vertices(shader, &mut job, random)?,
        other => {
            return Err(Error::Unsupported(format!(
                "the interpreter has no {} stage",
                other.name()
            )));
        }
    }
    Ok(job)
}
