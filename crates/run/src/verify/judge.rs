//! Tells a fault from what a host is allowed.
//!
//! The interpreter runs the job again in another order, and several times with its rounding disturbed. A
//! word that no run changes must be the same on the device. A float that some run changes must be near.

use std::collections::{BTreeMap, BTreeSet};

use shadelift::reflection::{Format, Scalar};
use shadelift_ir::interpret::Variation;

use super::partners::CAPTURE;
use crate::job::to_words;
use crate::outcome::agree;
use crate::{Contents, Device, Expected, Job, Mismatch, Outcome, Result};

const ROUNDING_RUNS: u32 = 6;
const STEP_LIMIT: u64 = 1 << 22;
/// In the sense of a job's `tolerance`, for a float that depends on rounding.
const TOLERANCE: f64 = 1e-3;

pub(super) struct Reference {
    plain: Outcome,
    reordered: Outcome,
    disturbed: Vec<Outcome>,
}

pub(super) enum Judgement {
    Agrees,
    Undecided,
    Differs(Mismatch),
}

impl Reference {
    pub fn new(job: &Job) -> Result<Self> {
        let run = |variation| Device::varied_interpreter(variation, STEP_LIMIT).run(job);
        let (plain, reordered) = (run(Variation::None)?, run(Variation::Order)?);
        let disturbed =
            (0..ROUNDING_RUNS).map(Variation::Rounding).map(run).collect::<Result<_>>()?;
        Ok(Self { plain, reordered, disturbed })
    }

    pub fn has_race(&self) -> bool {
        self.plain.contents != self.reordered.contents
    }

    pub fn is_trivial(&self, job: &Job) -> bool {
        let buffers = job.buffers.iter().map(|(name, buffer)| (name, &buffer.contents));
        let textures = job.textures.iter().map(|(name, texture)| (name, &texture.contents));
        let mut written = BTreeSet::new();
        for (name, contents) in buffers.chain(textures).filter(|(name, _)| *name != "depth") {
            let before = to_words(&contents.load(name, &job.folder).unwrap_or_default());
            let words = self.plain.words(name).into_iter().zip(before);
            written.extend(words.filter(|(after, before)| after != before).map(|(after, _)| after));
        }
        written.len() <= 1
    }

    pub fn expectations(&self) -> BTreeMap<String, Expected> {
        let expected = |(name, bytes): (&String, &Vec<u8>)| {
            let is_rounded = self.disturbed.iter().any(|run| run.contents[name] != *bytes);
            let mut expected = Expected::default();
            (expected.contents, expected.tolerance) =
                (Contents::bytes(&bytes[..]), is_rounded.then_some(TOLERANCE));
            (name.clone(), expected)
        };
        self.plain.contents.iter().map(expected).collect()
    }

    pub fn judge(&self, job: &Job, outcome: &Outcome) -> Judgement {
        let mut judgement = Judgement::Agrees;
        for (name, expected) in &self.plain.contents {
            let Some(mut mismatch) =
                Mismatch::between(name, &outcome.contents[name], expected, None)
            else {
                continue;
            };
            let format = job.textures.get(name).map(|texture| texture.format);
            let is_float = |format: Format| {
                format.layout().scalar() == Scalar::Float && format.layout().bits[0] == 32
            };
            let holds_floats = name == CAPTURE || format.is_some_and(is_float);
            let runs: Vec<_> = self.disturbed.iter().map(|run| run.words(name)).collect();
            mismatch.differences.retain(|&(index, actual, expected)| {
                let is_rounded = runs.iter().any(|run| run[index] != expected);
                let [actual_float, expected_float] = [actual, expected].map(f32::from_bits);
                // Hosts keep neither the sign of zero nor the bits of a NaN.
                let is_same = actual_float == expected_float
                    || (actual_float.is_nan() && expected_float.is_nan());
                // Small integers are denormals, which are all near one another.
                let is_near = !expected_float.is_subnormal()
                    && !actual_float.is_subnormal()
                    && agree(actual, expected, Some(TOLERANCE));
                if (is_same && (holds_floats || is_rounded)) || (is_rounded && is_near) {
                    return false;
                }
                // A host may assume that no NaN or infinity arises.
                let is_assumed_away = holds_floats && !expected_float.is_finite();
                if is_assumed_away
                    || (is_rounded && !is_far_outside(&runs, index, actual, expected))
                {
                    judgement = Judgement::Undecided;
                    return false;
                }
                true
            });
            if !mismatch.differences.is_empty() {
                return Judgement::Differs(mismatch);
            }
        }
        judgement
    }
}

/// Whether the device is much further from the plain run than any disturbed run is.
fn is_far_outside(runs: &[Vec<u32>], index: usize, actual: u32, expected: u32) -> bool {
    const MARGIN: f32 = 64.0;
    let distance = |bits: u32| (f32::from_bits(bits) - f32::from_bits(expected)).abs();
    f32::from_bits(expected).is_normal()
        && runs.iter().all(|run| distance(run[index]) * MARGIN < distance(actual))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(word: u32) -> Outcome {
        let contents = [("u0".to_owned(), word.to_le_bytes().to_vec())].into();
        Outcome { contents, reflections: Vec::new() }
    }

    fn judge(plain: u32, disturbed: u32, device: u32) -> Judgement {
        let reference = Reference {
            plain: outcome(plain),
            reordered: outcome(plain),
            disturbed: vec![outcome(disturbed)],
        };
        reference.judge(&Job::default(), &outcome(device))
    }

    #[test]
    fn a_word_that_rounding_leaves_alone_must_be_exact() {
        let one = 1.0_f32.to_bits();
        assert!(matches!(judge(one, one, one), Judgement::Agrees));
        assert!(matches!(judge(one, one, one + 1), Judgement::Differs(_)));
        assert!(matches!(judge(0, 0, 1 << 31), Judgement::Differs(_)));
    }

    #[test]
    fn rounding_excuses_only_differences_of_its_own_size() {
        let floats = |plain: f32, disturbed: f32, device: f32| {
            judge(plain.to_bits(), disturbed.to_bits(), device.to_bits())
        };
        assert!(matches!(floats(1.0, 1.000_001, 1.000_01), Judgement::Agrees));
        assert!(matches!(floats(1.0, 1.000_001, 1.5), Judgement::Differs(_)));
        assert!(matches!(floats(1.0, 2.0, 2.0), Judgement::Undecided));
        assert!(matches!(judge(3, 4, 4), Judgement::Undecided));
    }
}
