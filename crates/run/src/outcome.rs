//! What a job left behind, and how that compares with what it expects.

use std::collections::BTreeMap;
use std::fmt;

use shadelift::Reflection;
use shadelift_ir::offer_nearest;

use crate::job::{to_words, words};
use crate::tolerance::{Tolerance, is_near};
use crate::{Error, Job, Result, picture};

const SHOWN_DIFFERENCES: usize = 8;

/// The state after a job.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// Every buffer and texture of the job, by name. The counter of `u0` is `u0_counter`.
    pub contents: BTreeMap<String, Vec<u8>>,
    /// Of each shader, in the job's order.
    pub reflections: Vec<Reflection>,
}

impl Outcome {
    /// # Panics
    /// If the job has nothing of this name.
    pub fn words(&self, name: &str) -> Vec<u32> {
        to_words(&self.contents[name])
    }

    /// The first level and layer of one of the job's textures, as a PNG file.
    pub fn picture(&self, job: &Job, name: &str) -> Option<Vec<u8>> {
        let image = job.textures.get(name)?.image(name).ok()?;
        picture::of_texture(
            &image,
            self.contents.get(name).filter(|bytes| bytes.len() == image.bytes())?,
        )
    }

    /// How this differs from what `job` expects. The job has passed if there is nothing.
    pub fn mismatches(&self, job: &Job) -> Result<Vec<Mismatch>> {
        let mut mismatches = Vec::new();
        for (name, expected) in &job.expect {
            let unknown = || {
                let offer = offer_nearest(name, self.contents.keys().map(String::as_str));
                Error::Job(format!("`expect` names `{name}`, which the job does not have{offer}"))
            };
            let actual = self.contents.get(name).ok_or_else(unknown)?;
            let bytes = expected.contents.load(name, &job.folder)?;
            if bytes.len() != actual.len() {
                let (length, expected) = (actual.len(), bytes.len());
                return Err(Error::Job(format!(
                    "`{name}` has {length} bytes, but {expected} are expected"
                )));
            }
            let tolerance = Tolerance::of(job, name, expected, [actual, &bytes]);
            let wrong = || {
                differences(actual, &bytes).filter(|&(word, ..)| {
                    !tolerance.is_some_and(|it| it.allows(word, [actual, &bytes]))
                })
            };
            let mut differences = Vec::new();
            differences.try_reserve_exact(wrong().count()).map_err(|_| {
                Error::Job(format!("`{name}` differs in more words than memory can list"))
            })?;
            differences.extend(wrong());
            mismatches.extend(Mismatch::new(name, differences, actual));
        }
        Ok(mismatches)
    }
}

/// The words of one buffer or texture that are wrong. It prints the first few.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mismatch {
    pub name: String,
    /// The index of each word, what it is and what it should be.
    pub differences: Vec<(usize, u32, u32)>,
    /// How many words there are in all.
    pub words: usize,
}

impl Mismatch {
    /// For a texture: a PNG file that is red where it is wrong.
    pub fn picture(&self, job: &Job) -> Option<Vec<u8>> {
        picture::of_mismatch(&job.textures.get(&self.name)?.image(&self.name).ok()?, self)
    }

    pub(crate) fn between(
        name: &str,
        actual: &[u8],
        expected: &[u8],
        tolerance: Option<f64>,
    ) -> Option<Self> {
        let is_wrong = |&(_, actual, expected): &_| !agree(actual, expected, tolerance);
        Self::new(name, differences(actual, expected).filter(is_wrong).collect(), actual)
    }

    fn new(name: &str, differences: Vec<(usize, u32, u32)>, contents: &[u8]) -> Option<Self> {
        let words = contents.len().div_ceil(size_of::<u32>());
        (!differences.is_empty()).then(|| Self { name: name.to_owned(), differences, words })
    }
}

fn differences(actual: &[u8], expected: &[u8]) -> impl Iterator<Item = (usize, u32, u32)> {
    let pairs = words(actual).zip(words(expected)).enumerate();
    pairs.filter_map(|(index, (actual, expected))| {
        (actual != expected).then_some((index, actual, expected))
    })
}

/// For words that are floats.
pub(crate) fn agree(actual: u32, expected: u32, tolerance: Option<f64>) -> bool {
    let numbers = [actual, expected].map(|bits| f32::from_bits(bits).into());
    actual == expected || tolerance.is_some_and(|tolerance| is_near(numbers, tolerance))
}

impl fmt::Display for Mismatch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = shadelift_ir::Printable(&self.name);
        write!(
            formatter,
            "`{name}` differs in {} of {} words",
            self.differences.len(),
            self.words
        )?;
        for &(index, actual, expected) in self.differences.iter().take(SHOWN_DIFFERENCES) {
            let [actual, expected] =
                [actual, expected].map(|bits| format!("{bits:#010x} ({:?})", f32::from_bits(bits)));
            write!(formatter, "\n  word {index}: {actual}, expected {expected}")?;
        }
        Ok(())
    }
}
