//! Checks a shader that has no job: makes one from its interface, and compares each device with the
//! interpreter on the IR before lowering.
//!
//! So it finds faults of lowering, of the writers and of drivers, and none of a front end.

mod inputs;
mod judge;
mod partners;

use inputs::Random;
use judge::{Judgement, Reference};
use shadelift::{ErrorKind, Host, Options, SourceFormat, Stage, Translator};
use shadelift_ir::interpret::Variation;

use crate::{Device, Error, Job, Mismatch, Outcome, Result};

/// For a kernel that leaves its size open.
const WORKGROUP_SIZE: [u32; 3] = [32, 1, 1];

/// How many sets of inputs are tried in search of a result that is not trivial.
const ATTEMPTS: u32 = 4;

/// Which inputs a shader gets.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Inputs {
    pub seed: u64,
    /// Floats have both signs, and integers may be zero. More code is reached, and more NaNs arise.
    pub is_signed: bool,
}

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
    },
    /// A race, a timeout, allowed rounding or something unsupported stands in the way.
    Inconclusive(String),
}

impl Verdict {
    fn of_error(error: &Error, place: &str) -> Self {
        let cause = format!("{place}: {error}");
        match error {
            Error::Shader(error)
                if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::Limit) =>
            {
                Self::Inconclusive(cause)
            }
            Error::Unsupported(_) | Error::TimedOut(_) => Self::Inconclusive(cause),
            _ => Self::Failed { cause, mismatch: None },
        }
    }
}

/// Verifies one vertex, pixel or compute shader. It also gives the job, if one could be made, which
/// expects what the interpreter gives.
pub fn verify(
    bytes: &[u8],
    options: &Options,
    inputs: Inputs,
    devices: &mut [Device],
) -> (Verdict, Option<Job>) {
    let random = &mut Random::new(inputs);
    let mut attempts_left = ATTEMPTS;
    loop {
        let mut job = match make_job(bytes, options, random) {
            Ok(job) => job,
            Err(error) => return (Verdict::of_error(&error, "making a job"), None),
        };
        job.about = format!(
            "Made by `shadelift verify`, with the seed {}. It expects what the interpreter gives.",
            inputs.seed
        );
        let plain = judge::interpret(&job, Variation::None);
        attempts_left -= 1;
        if attempts_left > 0 && plain.as_ref().is_ok_and(|plain| judge::is_trivial(&job, plain)) {
            // A flag that is zero, or a negative number, often opens the rest of a shader.
            random.is_signed = true;
            continue;
        }
        let verdict = plain.and_then(|plain| conclude(&mut job, plain, devices));
        return (
            verdict.unwrap_or_else(|error| Verdict::of_error(&error, "the interpreter")),
            Some(job),
        );
    }
}

/// An error is the interpreter's. Its workgroups never overlap in time, so where a device differs and
/// they meet in memory, the first one alone decides.
fn conclude(job: &mut Job, plain: Outcome, devices: &mut [Device]) -> Result<Verdict> {
    let verdict = compare(job, plain.clone(), devices)?;
    if job.workgroups.is_none() || !matches!(verdict, Verdict::Failed { mismatch: Some(_), .. }) {
        return Ok(verdict);
    }
    let mut alone = job.clone();
    alone.workgroups = Some([1; 3]);
    let first = judge::interpret(&alone, Variation::None)?;
    if !judge::do_workgroups_meet(job, &first, &plain) {
        return Ok(verdict);
    }
    Ok(match compare(&mut alone, first, devices)? {
        Verdict::Failed { .. } => verdict,
        _ => {
            Verdict::Inconclusive("workgroups meet in memory, and one alone shows no fault".into())
        }
    })
}

fn compare(job: &mut Job, plain: Outcome, devices: &mut [Device]) -> Result<Verdict> {
    let mut verdict = Verdict::Passed { is_trivial: judge::is_trivial(job, &plain) };
    let mut reference = Reference::new(job, plain)?;
    for device in devices {
        let place = device.description();
        verdict = match device.run(job) {
            Err(error) => Verdict::of_error(&error, &place),
            Ok(outcome) => match reference.judge(job, &outcome)? {
                Judgement::Agrees => continue,
                Judgement::Undecided(doubt) => {
                    Verdict::Inconclusive(format!("{place}: {}", doubt.describe()))
                }
                Judgement::Differs(mismatch) => Verdict::Failed {
                    cause: format!("{place} differs from the interpreter"),
                    mismatch: Some(mismatch),
                },
            },
        };
        if matches!(verdict, Verdict::Failed { .. }) {
            break;
        }
    }
    job.expect = reference.expectations(match &verdict {
        Verdict::Failed { mismatch, .. } => mismatch.as_ref(),
        _ => None,
    });
    Ok(verdict)
}

fn make_job(bytes: &[u8], options: &Options, random: &mut Random) -> Result<Job> {
    if SourceFormat::detect(bytes, options)? == SourceFormat::Rdna2 {
        return Err(Error::Unsupported(
            "machine code needs guest memory, which only a job gives".to_owned(),
        ));
    }
    let mut job = Job::default().with_options(options.clone());
    job.options.workgroup_size.get_or_insert(WORKGROUP_SIZE);
    let shader = Translator::new().lift(bytes, &Host::vulkan(), &job.options)?;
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
