//! The images and samplers that a program uses. Each has a binding for each way in which it is used.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};
use shadelift_ir::{Function, Value};

use super::tables::Table;
use crate::Options;
use crate::analysis::{Fact, Findings, Indirect, Words};
use crate::decode::{Fields, Image, Instruction};
use crate::opcodes::image_operands::*;
use crate::opcodes::{Meaning, Texel, Update};

/// Indices in [`SHAPES`](crate::decode::SHAPES).
pub(crate) const CUBE: u8 = 3;
pub(crate) const ARRAY_OF_2D: u8 = 5;

/// Where descriptors come from. The numbers are slots of the program's plan.
#[derive(Debug)]
pub(crate) enum Source {
    /// One, or several between which the program's branches choose.
    Listed(Vec<[u32; 8]>),
    Table(Table),
}

/// What tells one image binding from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Identity {
    source: usize,
    shape: u8,
    is_storage: bool,
    is_depth: bool,
    is_packed: bool,
}

/// What the program does with an image binding.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ImageUse {
    pub(crate) source: usize,
    pub(crate) shape: u8,
    pub(crate) is_storage: bool,
    pub(crate) is_depth: bool,
    pub(crate) is_read: bool,
    pub(crate) is_sampled: bool,
    /// An atomic or a `_pck` access needs the bits of its texels.
    pub(crate) needs_bits: bool,
    pub(crate) has_wide_atomics: bool,
    /// The code depends on how many levels it has.
    pub(crate) counts_levels: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct SamplerUse {
    pub(crate) source: usize,
    pub(crate) compares: bool,
    /// What the options of the analysis say.
    pub(super) is_compared_in_shader: bool,
    pub(super) is_strict: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Images {
    pub(crate) images: Vec<ImageUse>,
    pub(crate) samplers: Vec<SamplerUse>,
    pub(crate) sources: Vec<Source>,
    /// The scalar loads whose address picks a table's entry.
    pub(crate) table_loads: FxHashSet<Value>,
    /// The image and the sampler, by the offset of the instruction and its descriptors.
    numbers: FxHashMap<(u32, Words, Words), (usize, Option<usize>)>,
    /// Until they are compiled: the sources.
    origins: Vec<Indirect>,
}

/// The position of `key` in `list`, to which `make` adds it if it is new.
fn number_of<K: Eq + Hash, T>(
    numbers: &mut FxHashMap<K, usize>,
    key: K,
    list: &mut Vec<T>,
    make: impl FnOnce() -> T,
) -> usize {
    *numbers.entry(key).or_insert_with(|| {
        list.push(make());
        list.len() - 1
    })
}

/// Whether an atomic works on 64 bits.
pub(crate) fn is_wide(fields: &Image, update: Update) -> bool {
    fields.channels.count_ones() > 1 + u32::from(update == Update::CompareExchange)
}

impl Images {
    pub(super) fn collect<'a>(
        facts: impl Iterator<Item = (&'a Instruction, Fact)>,
        findings: &Findings,
        (options, is_strict): (&Options, bool),
        mut is_traced: impl FnMut(Value) -> bool,
    ) -> Self {
        let (mut images, mut source_numbers) = (Self::default(), FxHashMap::default());
        let mut source_of = |words: Words| {
            let origin = match words.iter().all(|&word| is_traced(word)) {
                true => Indirect::Choice(vec![words]),
                false => findings.descriptors.get(&words)?.clone(),
            };
            let key = match &origin {
                Indirect::Choice(choices) => choices.clone(),
                Indirect::Table(table) => vec![table.words],
            };
            Some(number_of(&mut source_numbers, key, &mut images.origins, || origin))
        };
        let mut accesses = Vec::new();
        for (instruction, fact) in facts {
            if let (Fact::Image(image, sampler), Fields::Image(fields)) =
                (fact, &instruction.fields)
                && let Some(source) = source_of(image)
                && let Some(sampler_source) =
                    fields.sampler.map_or(Some(None), |_| source_of(sampler).map(Some))
            {
                accesses.push((
                    instruction,
                    (instruction.offset, image, sampler),
                    source,
                    sampler_source,
                ));
            }
        }
        let mut is_written = vec![false; images.origins.len()];
        for (instruction, _, source, _) in &accesses {
            is_written[*source] |= matches!(
                instruction.opcode.meaning,
                Meaning::Image(Texel::Store | Texel::Atomic(_), _)
            );
        }
        let (mut image_numbers, mut sampler_numbers) = (FxHashMap::default(), FxHashMap::default());
        for (instruction, site, source, sampler) in accesses {
            let (Meaning::Image(texel, extras), Fields::Image(fields)) =
                (instruction.opcode.meaning, &instruction.fields)
            else {
                continue;
            };
            let (compares, is_storage) =
                (extras & COMPARE != 0, sampler.is_none() && is_written[source]);
            // Without a sampler a cube is only six layers.
            let shape =
                if fields.shape == CUBE && sampler.is_none() { ARRAY_OF_2D } else { fields.shape };
            let is_depth = compares && !options.compare_in_shader;
            let is_packed = extras & UNCONVERTED != 0 && !is_storage;
            let identity = Identity { source, shape, is_storage, is_depth, is_packed };
            let image = number_of(&mut image_numbers, identity, &mut images.images, || ImageUse {
                source,
                shape,
                is_storage,
                is_depth,
                ..ImageUse::default()
            });
            images.images[image].record(texel, extras, fields);
            let sampler = sampler.map(|source| {
                let sampler = SamplerUse {
                    source,
                    compares,
                    is_compared_in_shader: options.compare_in_shader,
                    is_strict,
                };
                number_of(&mut sampler_numbers, sampler, &mut images.samplers, || sampler)
            });
            images.numbers.insert(site, (image, sampler));
        }
        images
    }

    /// The numbers of an instruction's image and sampler, unless one of them could not be traced.
    pub(crate) fn numbers(
        &self,
        instruction: &Instruction,
        fact: Option<Fact>,
    ) -> Option<(usize, Option<usize>)> {
        let Some(Fact::Image(image, sampler)) = fact else { return None };
        self.numbers.get(&(instruction.offset, image, sampler)).copied()
    }

    /// What the program's plan must work out.
    pub(super) fn expressions(&self) -> Vec<Value> {
        let expressions = self.origins.iter().flat_map(|origin| match origin {
            Indirect::Choice(choices) => choices.as_flattened().to_vec(),
            Indirect::Table(table) => vec![table.start, table.end.present().unwrap_or(table.start)],
        });
        expressions.collect()
    }

    /// `slots` are those of [`Self::expressions`].
    pub(super) fn compile(&mut self, graph: &Function, mut slots: &[u32], options: &Options) {
        let mut take = |count: usize| slots.split_off(..count).unwrap_or_default();
        for origin in std::mem::take(&mut self.origins) {
            self.sources.push(match origin {
                Indirect::Choice(choices) => {
                    Source::Listed(take(8 * choices.len()).as_chunks().0.to_vec())
                }
                Indirect::Table(table) => {
                    self.table_loads.insert(table.load);
                    Source::Table(Table::new(graph, &table, take(2), options.table_entries))
                }
            });
        }
    }
}

impl ImageUse {
    fn record(&mut self, texel: Texel, extras: u16, fields: &Image) {
        self.is_read |= !matches!(texel, Texel::Store | Texel::Size);
        self.is_sampled |= fields.sampler.is_some();
        self.needs_bits |= extras & UNCONVERTED != 0 || matches!(texel, Texel::Atomic(_));
        self.has_wide_atomics |= matches!(texel, Texel::Atomic(update) if is_wide(fields, update));
        self.counts_levels |= match texel {
            Texel::Gather | Texel::GatherRow => extras & LEVEL_ZERO == 0,
            _ => self.is_storage && extras & LEVEL != 0,
        };
    }
}
