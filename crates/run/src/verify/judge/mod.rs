//! Tells a fault from what a host is allowed.
//!
//! The interpreter runs the job again in another order, and several times with its rounding disturbed. A
//! word that no run changes must be the same on the device. One that some run changes may be off by an
//! amount of that order, and agrees only if that is also small. On a host that need not keep NaNs, a word
//! that depends on one proves nothing. Each doubt holds for its own word alone.

use std::collections::{BTreeMap, BTreeSet};

use shadelift::options::Feature;
use shadelift::reflection::{BindingAccess, BuiltIn, Format, NoteKind, Scalar, Slot};
use shadelift_ir::interpret::Variation;

use super::partners::{CAPTURE, DEPTH};
use crate::job::to_words;
use crate::outcome::agree;
use crate::{Contents, Device, Expected, Job, Mismatch, Outcome, Result};

const ROUNDING_RUNS: u32 = 6;
/// Before a word is called wrong. A threshold may be crossed in few runs.
const MOST_ROUNDING_RUNS: u32 = 64;
/// What the patterns are not: an index in range, a small count, and a NaN of every width, which even a
/// factor of zero does not hide.
const FRESH_WORDS: [u32; 3] = [0, 1, u32::MAX];
const STEP_LIMIT: u64 = 1 << 24;
/// In the sense of a job's `tolerance`: the most by which a float that agrees may be off.
const TOLERANCE: f64 = 1e-3;
/// How many times further than every disturbed run a device may be.
const MARGIN: f64 = 16.0;

pub(super) fn interpret(job: &Job, variation: Variation) -> Result<Outcome> {
    Device::varied_interpreter(variation, STEP_LIMIT).run(job)
}

/// Whether the job changed nothing, or wrote one value everywhere.
pub(super) fn is_trivial(job: &Job, outcome: &Outcome) -> bool {
    let writes_depth = outcome
        .reflections
        .iter()
        .flat_map(|it| &it.outputs)
        .any(|output| output.slot == Slot::BuiltIn(BuiltIn::Depth));
    let mut written = BTreeSet::new();
    for (name, before) in initial_words(job).filter(|(name, _)| writes_depth || *name != DEPTH) {
        let words = outcome.words(name).into_iter().zip(before);
        written.extend(words.filter(|(after, before)| after != before).map(|(after, _)| after));
    }
    written.len() <= 1
}

/// Whether a later workgroup changes a word that the first one has written.
pub(super) fn do_workgroups_meet(job: &Job, first: &Outcome, all: &Outcome) -> bool {
    initial_words(job).any(|(name, before)| {
        let mut words = before.into_iter().zip(first.words(name)).zip(all.words(name));
        words.any(|((before, first), last)| first != before && last != first)
    })
}

fn initial_words(job: &Job) -> impl Iterator<Item = (&String, Vec<u32>)> {
    let buffers = job.buffers.iter().map(|(name, buffer)| (name, &buffer.contents));
    let textures = job.textures.iter().map(|(name, texture)| (name, &texture.contents));
    buffers.chain(textures).map(|(name, contents)| {
        (name, to_words(&contents.load(name, &job.folder).unwrap_or_default()))
    })
}

#[derive(Default)]
pub(super) struct Reference {
    plain: Outcome,
    /// Runs in another order, or with other contents where the IR leaves them open.
    reordered: Vec<Outcome>,
    disturbed: Vec<Outcome>,
    without_nan: Vec<Outcome>,
    cancelled: Option<Outcome>,
}

/// Why a difference proves nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Doubt {
    Order,
    Rounding,
    NotFinite,
    NanBits,
    Approximation,
}

impl Doubt {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Order => {
                "the result depends on the order of invocations, or on an undefined value"
            }
            Self::Rounding => "a difference may be allowed rounding",
            Self::Approximation => {
                "it differs, and reflection notes an approximation for this host"
            }
            Self::NotFinite => "a NaN or an infinity arises, which this host need not keep",
            Self::NanBits => "it differs in what may be the bits of a 16-bit NaN",
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Judgement<T = Mismatch> {
    Agrees,
    Undecided(Doubt),
    Differs(T),
}

impl Reference {
    pub fn new(job: &Job, plain: Outcome) -> Result<Self> {
        let reordered = vec![interpret(job, Variation::Order)?];
        let mut reference = Self { plain, reordered, ..Self::default() };
        reference.disturb(job, ROUNDING_RUNS)?;
        Ok(reference)
    }

    fn disturb(&mut self, job: &Job, runs: u32) -> Result<()> {
        for seed in self.disturbed.len() as u32..runs {
            self.disturbed.push(interpret(job, Variation::Rounding(seed))?);
        }
        Ok(())
    }

    /// Makes the runs that are needed only before a word is called wrong.
    fn look_closer(&mut self, job: &Job) -> Result<()> {
        if self.cancelled.is_none() {
            for variation in
                FRESH_WORDS.map(Variation::Fresh).into_iter().chain([Variation::FirstStore])
            {
                self.reordered.push(interpret(job, variation)?);
            }
            let without_nan = |seed| interpret(job, Variation::NoNan(seed));
            self.without_nan =
                (0..Variation::NO_NAN_SEEDS).map(without_nan).collect::<Result<_>>()?;
            self.cancelled = Some(interpret(job, Variation::Cancellation)?);
        }
        self.disturb(job, MOST_ROUNDING_RUNS)
    }

    fn is_racy(&self, name: &str) -> bool {
        self.reordered.iter().any(|run| run.contents[name] != self.plain.contents[name])
    }

    /// Whether a race may reach any word, by an order that neither run had.
    fn is_race_read(&self) -> bool {
        let mut bindings = self.plain.reflections.iter().flat_map(|it| &it.bindings);
        bindings.any(|binding| {
            let is_its_own = |name: &&String| name.split('[').next() == Some(&binding.name);
            binding.access == BindingAccess::ReadWrite
                && self.plain.contents.keys().filter(is_its_own).any(|name| self.is_racy(name))
        })
    }

    /// What the interpreter gives, with a tolerance that still shows `mismatch`.
    pub fn expectations(&self, mismatch: Option<&Mismatch>) -> BTreeMap<String, Expected> {
        let expected = |(name, bytes): (&String, &Vec<u8>)| {
            let is_rounded = self.disturbed.iter().any(|run| run.contents[name] != *bytes);
            let mut differences =
                mismatch.iter().filter(|it| it.name == *name).flat_map(|it| &it.differences);
            let would_hide =
                differences.any(|&(_, actual, expected)| agree(actual, expected, Some(TOLERANCE)));
            let tolerance = (is_rounded && !would_hide).then_some(TOLERANCE);
            (
                name.clone(),
                Expected { contents: Contents::bytes(&bytes[..]), tolerance, format: None },
            )
        };
        self.plain.contents.iter().filter(|(name, _)| !self.is_racy(name)).map(expected).collect()
    }

    pub fn judge(&mut self, job: &Job, outcome: &Outcome) -> Result<Judgement> {
        if !self.is_race_read() && matches!(self.compare(job, outcome), Judgement::Differs(_)) {
            self.look_closer(job)?;
        }
        if self.is_race_read() {
            return Ok(Judgement::Undecided(Doubt::Order));
        }
        let approximations = |outcome: &Outcome| {
            let notes = outcome.reflections.iter().flat_map(|it| &it.notes);
            notes.filter(|note| note.kind == NoteKind::Approximation).count()
        };
        Ok(match self.compare(job, outcome) {
            Judgement::Differs(_) if approximations(outcome) > approximations(&self.plain) => {
                Judgement::Undecided(Doubt::Approximation)
            }
            judgement => judgement,
        })
    }

    /// A doubt about one word never excuses another.
    fn compare(&self, job: &Job, outcome: &Outcome) -> Judgement {
        let keeps_nan =
            outcome.reflections.iter().any(|it| it.features.contains(Feature::PreserveNan));
        let mut notes = outcome.reflections.iter().flat_map(|it| &it.notes);
        let loses_signs = !keeps_nan && notes.any(|note| note.kind == NoteKind::FloatArithmetic);
        let mut judgement = Judgement::Agrees;
        for (name, expected) in &self.plain.contents {
            if self.is_racy(name) {
                judgement = Judgement::Undecided(Doubt::Order);
                continue;
            }
            let Some(mut mismatch) =
                Mismatch::between(name, &outcome.contents[name], expected, None)
            else {
                continue;
            };
            let is_float = |format: Format| {
                format.layout().scalar() == Scalar::Float && format.layout().bits[0] == 32
            };
            let holds_floats =
                name == CAPTURE || job.textures.get(name).is_some_and(|it| is_float(it.format));
            let runs: Vec<_> = self.disturbed.iter().map(|run| run.words(name)).collect();
            let without_nan: Vec<_> = self.without_nan.iter().map(|run| run.words(name)).collect();
            let cancelled = self.cancelled.as_ref().unwrap_or(&self.plain).words(name);
            mismatch.differences.retain(|&(index, actual, expected)| {
                let disturbed = runs.iter().map(|run| run[index]).collect();
                let follows_nan = without_nan.iter().any(|run| run[index] != expected);
                let is_at_pole =
                    cancelled[index] != expected && !f32::from_bits(cancelled[index]).is_finite();
                let word =
                    Word { expected, disturbed, holds_floats, follows_nan, is_at_pole, keeps_nan };
                match word.judge(actual) {
                    Judgement::Agrees => false,
                    Judgement::Undecided(doubt) => {
                        judgement = Judgement::Undecided(doubt);
                        false
                    }
                    Judgement::Differs(()) if loses_signs && differ_as_zeros(actual, expected) => {
                        judgement = Judgement::Undecided(Doubt::Rounding);
                        false
                    }
                    Judgement::Differs(()) if differ_as_nans(actual, expected) => {
                        judgement = Judgement::Undecided(Doubt::NanBits);
                        false
                    }
                    Judgement::Differs(()) => true,
                }
            });
            if !mismatch.differences.is_empty() {
                return Judgement::Differs(mismatch);
            }
        }
        judgement
    }
}

/// Whether two words, as pairs of 16-bit floats, differ only in those that `is_excused` accepts.
fn differ_in_halves(actual: u32, expected: u32, is_excused: fn(u16) -> bool) -> bool {
    let halves = |word: u32| [word as u16, (word >> 16) as u16];
    let mut pairs = halves(actual).into_iter().zip(halves(expected));
    pairs.all(|(one, other)| one == other || (is_excused(one) && is_excused(other)))
}

fn differ_as_zeros(actual: u32, expected: u32) -> bool {
    differ_in_halves(actual, expected, |half| half & 0x7fff == 0)
}

/// Only the NaNs that devices make count, since small negative integers look like the others.
fn differ_as_nans(actual: u32, expected: u32) -> bool {
    differ_in_halves(actual, expected, |half| matches!(half, 0x7e00 | 0xfe00 | 0x7fff))
}

/// What the interpreter's runs left in one word.
#[derive(Default)]
struct Word {
    expected: u32,
    disturbed: Vec<u32>,
    /// It is known to be a float. Any other word may be one.
    holds_floats: bool,
    /// It changes if a NaN on the way to it is taken for a number.
    follows_nan: bool,
    /// It is not finite if a sum that all but cancels is taken for zero.
    is_at_pole: bool,
    /// The host has promised to compute with NaNs and infinities.
    keeps_nan: bool,
}

impl Word {
    fn judge(&self, actual: u32) -> Judgement<()> {
        let [actual_float, expected] = [actual, self.expected].map(f32::from_bits);
        let is_rounded = self.disturbed.iter().any(|&bits| bits != self.expected);
        // Hosts keep neither the sign of zero nor the bits of a NaN.
        let is_same = actual_float == expected || (actual_float.is_nan() && expected.is_nan());
        if actual == self.expected || (is_same && (self.holds_floats || is_rounded)) {
            return Judgement::Agrees;
        }
        let is_not_finite = (self.holds_floats || is_rounded) && !expected.is_finite();
        if is_not_finite && !self.keeps_nan {
            return Judgement::Undecided(Doubt::NotFinite);
        }
        // Positive integers are ordered as their bits are as floats, so this serves them too.
        let distance = |bits: u32| match (f64::from(f32::from_bits(bits)) - f64::from(expected))
            .abs()
        {
            _ if bits == self.expected || (f32::from_bits(bits).is_nan() && expected.is_nan()) => {
                0.0
            }
            distance if distance.is_nan() => f64::INFINITY,
            distance => distance,
        };
        let spread = self.disturbed.iter().copied().map(distance).fold(0.0, f64::max);
        // Small integers are denormals, which are all near one another.
        let is_near = !expected.is_subnormal()
            && !actual_float.is_subnormal()
            && agree(actual, self.expected, Some(TOLERANCE));
        let is_opposite = |&bits: &u32| {
            let other = f32::from_bits(bits);
            other.abs().min(expected.abs()) > 1.0 && (other < 0.0) != (expected < 0.0)
        };
        // Allowed rounding takes a divisor through zero, if the result is large on both sides of it.
        let may_hit_pole = (actual_float.is_infinite() && self.disturbed.iter().any(is_opposite))
            || (self.is_at_pole && !actual_float.is_finite());
        let is_rounding = is_rounded && distance(actual) <= MARGIN * spread;
        if is_rounding && is_near {
            Judgement::Agrees
        } else if is_rounding || may_hit_pole {
            Judgement::Undecided(Doubt::Rounding)
        } else if self.follows_nan && !self.keeps_nan {
            Judgement::Undecided(Doubt::NotFinite)
        } else {
            Judgement::Differs(())
        }
    }
}

#[cfg(test)]
mod tests;
