//! The images and samplers that a program uses. Each has a binding for each way in which it is used.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use shadelift_ir::Value;

use super::Key;
use super::plan::Slots;
use crate::analysis::Fact;
use crate::decode::{Fields, Instruction, Word};
use crate::opcodes::{Meaning, Texel, image_operands};

/// Indices in [`SHAPES`](crate::decode::SHAPES).
pub(crate) const CUBE: u8 = 3;
const ARRAY_OF_2D: u8 = 5;

/// How an instruction sees an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct View {
    words: [Value; 8],
    pub(crate) shape: u8,
    pub(crate) is_storage: bool,
    pub(crate) is_depth: bool,
}

/// A sampler's words, and whether it compares.
type Sampler = ([Value; 4], bool);

/// What an image's descriptor does to the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ImageLayout {
    Unreadable,
    /// It reads as zeros, and has no binding.
    Null,
    /// Floats, with each channel from itself, for want of guest memory.
    Assumed,
    Known {
        format: u16,
        selects: u16,
        has_several_cubes: bool,
    },
}

#[derive(Clone, Debug, Default)]
pub(super) struct Descriptors {
    pub(super) images: Vec<Option<[u32; 8]>>,
    pub(super) samplers: Vec<Option<[u32; 4]>>,
}

#[derive(Debug, Default)]
pub(crate) struct Images {
    pub(crate) images: Vec<View>,

    pub(crate) samplers: Vec<Sampler>,
    /// Of the words of the images, and then of the samplers.
    pub(super) slots: Vec<u32>,
    written: FxHashSet<[Value; 8]>,
    image_numbers: FxHashMap<View, usize>,
    sampler_numbers: FxHashMap<Sampler, usize>,
}

impl Images {
    pub(super) fn collect<'a>(
        facts: impl Iterator<Item = (&'a Instruction, Fact)> + Clone,
    ) -> Self {
        let mut images = Self::default();
        for (instruction, fact) in facts.clone() {
            if let (Meaning::Image(Texel::Store | Texel::Atomic(_), _), Fact::Image(words, _)) =
                (instruction.opcode.meaning, fact)
            {
                images.written.insert(words);
            }
        }
        for (instruction, fact) in facts {
            let Some((view, sampler)) = images.uses(instruction, fact) else { continue };
            if *images.image_numbers.entry(view).or_insert(images.images.len())
                == images.images.len()
            {
                images.images.push(view);
            }
            if let Some(sampler) = sampler
                && *images.sampler_numbers.entry(sampler).or_insert(images.samplers.len())
                    == images.samplers.len()
            {
                images.samplers.push(sampler);
            }
        }
        images
    }

    fn uses(&self, instruction: &Instruction, fact: Fact) -> Option<(View, Option<Sampler>)> {
        let (Fact::Image(words, sampler), Fields::Image(fields), Meaning::Image(_, operands)) =
            (fact, instruction.fields, instruction.opcode.meaning)
        else {
            return None;
        };
        let (samples, is_depth) =
            (fields.sampler.is_some(), operands & image_operands::COMPARE != 0);
        // Without a sampler a cube is only six layers.
        let shape = if fields.shape == CUBE && !samples { ARRAY_OF_2D } else { fields.shape };
        let view =
            View { words, shape, is_storage: !samples && self.written.contains(&words), is_depth };
        Some((view, samples.then_some((sampler, is_depth))))
    }

    /// The numbers of an instruction's image and sampler.
    pub(crate) fn numbers(
        &self,
        instruction: &Instruction,
        fact: Fact,
    ) -> Option<(usize, Option<usize>)> {
        let (view, sampler) = self.uses(instruction, fact)?;
        Some((self.image_numbers[&view], sampler.map(|sampler| self.sampler_numbers[&sampler])))
    }

    pub(super) fn expressions(&self) -> impl Iterator<Item = Value> {
        self.images
            .iter()
            .flat_map(|view| view.words)
            .chain(self.samplers.iter().flat_map(|sampler| sampler.0))
    }

    pub(super) fn assume(&self, key: &mut Key) {
        key.images = vec![ImageLayout::Assumed; self.images.len()];
        key.samplers = vec![Some(false); self.samplers.len()];
    }

    pub(super) fn resolve(&self, slots: &Slots, descriptors: &mut Descriptors, key: &mut Key) {
        const UNNORMALIZED: u32 = 15;
        let (images, samplers) = self.slots.split_at(8 * self.images.len());
        descriptors.images.clear();
        descriptors.images.extend(images.as_chunks().0.iter().map(|numbers| read(slots, numbers)));
        descriptors.samplers.clear();
        descriptors
            .samplers
            .extend(samplers.as_chunks().0.iter().map(|numbers| read(slots, numbers)));
        key.images.clear();
        let images = self.images.iter().zip(&descriptors.images);
        key.images.extend(images.map(|(view, words)| {
            words.map_or(ImageLayout::Unreadable, |words| view.layout(words))
        }));
        key.samplers.clear();
        key.samplers.extend(
            descriptors
                .samplers
                .iter()
                .map(|words| words.map(|words| Word(words[0]).flag(UNNORMALIZED))),
        );
    }
}

fn read<const N: usize>(slots: &Slots, numbers: &[u32; N]) -> Option<[u32; N]> {
    let mut words = [0; N];
    for (word, &number) in words.iter_mut().zip(numbers) {
        *word = slots.get(number)? as u32;
    }
    Some(words)
}

impl View {
    fn layout(&self, words: [u32; 8]) -> ImageLayout {
        const FIRST_IMAGE_TYPE: u32 = 8;
        let [_, second, _, fourth, fifth, ..] = words.map(Word);
        if fourth.field(28, 4) < FIRST_IMAGE_TYPE {
            return ImageLayout::Null;
        }
        let format = second.field(20, 9) as u16;
        ImageLayout::Known {
            // Only a storage image needs more than the kind of number.
            format: if self.is_storage { format } else { crate::lift::plainest_format(format) },
            selects: fourth.field(0, 12) as u16,
            has_several_cubes: self.shape == CUBE && fifth.field(0, 13) > fifth.field(16, 13) + 5,
        }
    }
}
