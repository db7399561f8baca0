//! Seeded mutations of a corpus. A number decides a case alone, so any one can be made again.
//!
//! Damage to bytes tests the readers, but is mostly refused there. So half of the cases that have a text
//! form are changed word by word or line by line in that form, and reach the lifters and the writers.

mod binary;
mod text;

use std::cell::OnceCell;

use fastrand::Rng;

use crate::case::{Case, Settings};
use crate::corpus::{Corpus, Sample};
use crate::generate;

/// The name that generated IR has among the formats.
pub const GENERATED: &str = "generated";

/// Makes the cases of one format.
pub struct Mutator<'a> {
    pub format: &'a str,
    samples: &'a [Sample],
    /// The running sum of each sample's chance. It falls with the size, so each takes about the same time.
    chances: Vec<f64>,
    listings: Vec<OnceCell<Option<String>>>,
}

impl<'a> Mutator<'a> {
    /// One for each format of the corpus, and one that generates IR.
    pub fn all(corpus: &'a Corpus) -> Vec<Self> {
        let formats = corpus.iter().map(|(format, samples)| Self::new(format, samples));
        formats.chain([Self::new(GENERATED, &[])]).collect()
    }

    fn new(format: &'a str, samples: &'a [Sample]) -> Self {
        const SMALL_BYTES: usize = 1024;
        let chances = samples.iter().scan(0.0, |sum, sample| {
            *sum += 1.0 / sample.bytes.len().max(SMALL_BYTES) as f64;
            Some(*sum)
        });
        let listings = vec![OnceCell::new(); samples.len()];
        Self { format, samples, chances: chances.collect(), listings }
    }

    /// The case, and the name of what it was made from.
    pub fn case(&self, number: u64) -> (Case, &'a str) {
        let mut random = Rng::with_seed(number).fork();
        let settings = Settings(random.u16(..));
        if self.format == GENERATED {
            return (generate::case(&mut random, settings), GENERATED);
        }
        let index = self.pick(&mut random);
        let sample = &self.samples[index];
        let edited = random.bool().then(|| self.edit_listing(index, &mut random)).flatten();
        let bytes = edited.unwrap_or_else(|| binary::mutate(&sample.bytes, &mut random));
        let mut options = sample.options.clone();
        if options.rdna2.is_some() && random.u8(..4) == 0 {
            settings.describe_raw_code(&mut options);
        }
        (Case::new(bytes, options, settings), &sample.name)
    }

    fn pick(&self, random: &mut Rng) -> usize {
        let point = random.f64() * self.chances[self.chances.len() - 1];
        self.chances.partition_point(|&sum| sum < point)
    }

    fn listing(&self, index: usize) -> Option<&str> {
        let Sample { bytes, options, .. } = &self.samples[index];
        let list = || shadelift::disassemble(bytes, options).ok().map(|listing| listing.text);
        // Nothing here assembles RDNA2, whose words need no framing anyway.
        (self.format != "rdna2").then(|| self.listings[index].get_or_init(list).as_deref())?
    }

    fn edit_listing(&self, index: usize, random: &mut Rng) -> Option<Vec<u8>> {
        const ATTEMPTS: usize = 4;
        let (listing, donor) = (self.listing(index)?, self.listing(self.pick(random))?);
        (0..ATTEMPTS).find_map(|_| {
            let edited = text::mutate(listing, donor, random);
            match self.format {
                "dxbc" => shadelift_dxbc::assemble(&edited).ok(),
                _ => Some(edited.into_bytes()),
            }
        })
    }
}

/// A number at which sizes, counts and indices tend to go wrong.
fn edge_number(random: &mut Rng) -> u32 {
    let power = 1_u32 << random.u32(..32);
    match random.u8(..6) {
        0 => power,
        1 => power - 1,
        2 => u32::MAX - random.u32(..4),
        3 => random.u32(..70),
        _ => random.u32(..5),
    }
}

/// Mostly one, since a second edit seldom survives where the first did not.
fn edit_count(random: &mut Rng) -> usize {
    [1, 1, 1, 1, 2, 2, 3, 6][random.usize(..8)]
}
