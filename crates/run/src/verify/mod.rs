//! Checks a shader that has no job: makes one from its interface, and compares each device with the
//! interpreter on the IR before lowering.
//!
//! So it finds faults of lowering, of the writers and of drivers, and none of a front end.

mod inputs;
mod judge;
mod partners;

use inputs::{FINISHES, Random};
use judge::{Doubt, Judgement, Reference};
use shadelift::{ErrorKind, Host, Options, SourceFormat, Stage, Translator};
use shadelift_ir::analysis::Usage;
use shadelift_ir::interface::{ResourceKind, Space};
use shadelift_ir::interpret::Variation;
use shadelift_ir::{ResourceId, Shader};

use crate::{Device, Error, Job, Mismatch, Outcome, Result};

/// For a kernel that leaves its size open.
const WORKGROUP_SIZE: [u32; 3] = [32, 1, 1];

/// How many sets of inputs are tried in search of a result that is not trivial.
const ATTEMPTS: u32 = 4;

/// Of each thread. WGSL clears such arrays, and lavapipe takes gigabytes to compile that for more.
const MOST_PRIVATE_BYTES: u64 = 256 << 10;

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
        /// The first inputs showed no fault but left a doubt, and it agrees on others.
        was_retried: bool,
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

/// A verdict on one set of inputs.
struct Trial {
    verdict: Verdict,
    /// The job, if one could be made. It expects what the interpreter gives.
    job: Option<Job>,
    /// Only what a host may do with these numbers is in the way, so others may decide.
    may_retry: bool,
}

impl From<Verdict> for Trial {
    fn from(verdict: Verdict) -> Self {
        Self { verdict, job: None, may_retry: false }
    }
}

/// Verifies one vertex, pixel or compute shader. It also gives the job, if one could be made, which
/// expects what the interpreter gives.
///
/// Where rounding leaves a doubt, it tries inputs that leave a host less room. A fault on any set fails the
/// shader, and a later set passes it only if every word agrees and the result is not trivial.
pub fn verify(
    bytes: &[u8],
    options: &Options,
    inputs: Inputs,
    devices: &mut [Device],
) -> (Verdict, Option<Job>) {
    let random = &mut Random::new(inputs);
    let first = try_inputs(bytes, options, inputs.seed, random, devices);
    for finish in FINISHES.into_iter().skip(1).filter(|_| first.may_retry) {
        (random.is_signed, random.finish) = (inputs.is_signed, finish);
        let Trial { verdict, job, .. } = try_inputs(bytes, options, inputs.seed, random, devices);
        match verdict {
            Verdict::Passed { is_trivial: false, .. } => {
                return (Verdict::Passed { is_trivial: false, was_retried: true }, job);
            }
            Verdict::Failed { .. } => return (verdict, job),
            _ => {}
        }
    }
    (first.verdict, first.job)
}

fn try_inputs(
    bytes: &[u8],
    options: &Options,
    seed: u64,
    random: &mut Random,
    devices: &mut [Device],
) -> Trial {
    let mut attempts_left = ATTEMPTS;
    loop {
        let mut job = match make_job(bytes, options, random) {
            Ok(job) => job,
            Err(error) => return Verdict::of_error(&error, "making a job").into(),
        };
        job.about = format!(
            "Made by `shadelift verify`, with the seed {seed}. It expects what the interpreter gives."
        );
        let plain = judge::interpret(&job, Variation::None);
        attempts_left -= 1;
        if attempts_left > 0 && plain.as_ref().is_ok_and(|plain| judge::is_trivial(&job, plain)) {
            // A flag that is zero, or a negative number, often opens the rest of a shader.
            random.is_signed = true;
            continue;
        }
        let trial = plain.and_then(|plain| conclude(&mut job, plain, devices));
        let trial =
            trial.unwrap_or_else(|error| Verdict::of_error(&error, "the interpreter").into());
        return Trial { job: Some(job), ..trial };
    }
}

/// An error is the interpreter's. Its workgroups never overlap in time, so where a device differs and
/// they meet in memory, the first one alone decides.
fn conclude(job: &mut Job, plain: Outcome, devices: &mut [Device]) -> Result<Trial> {
    let trial = compare(job, plain.clone(), devices)?;
    let differs = matches!(trial.verdict, Verdict::Failed { mismatch: Some(_), .. });
    if job.workgroups.is_none() || !differs {
        return Ok(trial);
    }
    let mut alone = job.clone();
    alone.workgroups = Some([1; 3]);
    let first = judge::interpret(&alone, Variation::None)?;
    if !judge::do_workgroups_meet(job, &first, &plain) {
        return Ok(trial);
    }
    let cause = "workgroups meet in memory, and one alone shows no fault";
    Ok(match compare(&mut alone, first, devices)?.verdict {
        Verdict::Failed { .. } => trial,
        _ => Verdict::Inconclusive(cause.to_owned()).into(),
    })
}

fn compare(job: &mut Job, plain: Outcome, devices: &mut [Device]) -> Result<Trial> {
    let is_trivial = judge::is_trivial(job, &plain);
    let (mut verdict, mut may_retry) = (Verdict::Passed { is_trivial, was_retried: false }, true);
    let mut reference = Reference::new(job, plain)?;
    for device in devices {
        let place = device.description();
        let judgement = match device.run(job) {
            Ok(outcome) => Ok(reference.judge(job, &outcome)?),
            Err(error) => Err(error),
        };
        let is_numeric = matches!(
            judgement,
            Ok(Judgement::Undecided(Doubt::Rounding | Doubt::NotFinite | Doubt::NanBits))
        );
        verdict = match judgement {
            Err(error) => Verdict::of_error(&error, &place),
            Ok(Judgement::Agrees) => continue,
            Ok(Judgement::Undecided(doubt)) => {
                Verdict::Inconclusive(format!("{place}: {}", doubt.describe()))
            }
            Ok(Judgement::Differs(mismatch)) => Verdict::Failed {
                cause: format!("{place} differs from the interpreter"),
                mismatch: Some(mismatch),
            },
        };
        may_retry &= is_numeric;
        if matches!(verdict, Verdict::Failed { .. }) {
            break;
        }
    }
    job.expect = reference.expectations(match &verdict {
        Verdict::Failed { mismatch, .. } => mismatch.as_ref(),
        _ => None,
    });
    may_retry &= matches!(verdict, Verdict::Inconclusive(_));
    Ok(Trial { verdict, job: None, may_retry })
}

fn private_bytes(shader: &Shader) -> u64 {
    let (interface, usage) = (&shader.interface, Usage::of(shader));
    let used = interface.resource_ids().filter(|&id| usage.resource(id).is_used);
    let size = |id: ResourceId| match interface[id].kind {
        ResourceKind::Memory { space: Space::Private, size } => u64::from(size),
        _ => 0,
    };
    used.map(size).sum()
}

/// Function constants stay overrides, unless that keeps more arrays alive than a driver can take.
fn lift(bytes: &[u8], options: &mut Options) -> Result<Shader> {
    let (mut translator, host) = (Translator::new(), Host::vulkan());
    let mut shader = translator.lift(bytes, &host, options)?;
    if private_bytes(&shader) > MOST_PRIVATE_BYTES {
        options.air.other_constants_undefined = true;
        shader = translator.lift(bytes, &host, options)?;
    }
    match private_bytes(&shader) {
        ..=MOST_PRIVATE_BYTES => Ok(shader),
        bytes => Err(Error::Unsupported(format!("each thread has {bytes} bytes of arrays"))),
    }
}

fn make_job(bytes: &[u8], options: &Options, random: &mut Random) -> Result<Job> {
    if SourceFormat::detect(bytes, options)? == SourceFormat::Rdna2 {
        return Err(Error::Unsupported(
            "machine code needs guest memory, which only a job gives".to_owned(),
        ));
    }
    let mut job = Job::default().with_options(options.clone());
    job.options.workgroup_size.get_or_insert(WORKGROUP_SIZE);
    let shader = lift(bytes, &mut job.options)?;
    let required = shader.interface.overrides.iter().filter(|constant| constant.required);
    job.overrides = required.map(|constant| (constant.source, constant.default)).collect();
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
