//! Where a program's resources come from, and the second step: finding them for one dispatch.

pub(crate) mod aliases;
mod attributes;
mod descriptors;
pub(crate) mod image;
pub(crate) mod image_key;
mod key;
pub(crate) mod plan;
mod resolve;
pub(crate) mod sampler_key;
pub(crate) mod tables;
pub(crate) mod views;

use rustc_hash::FxHashMap;
use shadelift_ir::{Function, Value};

use crate::Options;
use crate::analysis::{Block, Code, Fact, Findings};
use crate::decode::{Fields, Instruction, Operand, register};
use crate::opcodes::{Access, Family, Meaning, Texel};
pub use attributes::Attribute;
pub use key::Key;
pub(crate) use key::{Binding, descriptor};
use plan::Plan;
pub use resolve::{BufferRange, Resolution, Written};
pub use views::{ImageView, SamplerView};

/// The most words that the host reads on a shader's behalf. The shader loads any others itself.
const MOST_FLATTENED_WORDS: u32 = 2048;

/// The guest's memory, as the host sees it before a dispatch.
pub trait GuestMemory {
    /// Fills `words` from `address`, a multiple of 4, or says that it cannot.
    ///
    /// Refuse memory that is unmapped, and memory that earlier work on the GPU has yet to write.
    /// The shader then reads it itself, if it gets that far.
    fn read(&self, address: u64, words: &mut [u32]) -> bool;
}

impl<F: Fn(u64, &mut [u32]) -> bool> GuestMemory for F {
    fn read(&self, address: u64, words: &mut [u32]) -> bool {
        self(address, words)
    }
}

/// How a program uses one buffer descriptor.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct BufferSource {
    /// Of the descriptor's words.
    pub(crate) slots: [u32; 4],
    pub(crate) is_written: bool,
    has_vector_access: bool,
    /// Some access has more than one word.
    is_wide: bool,
    is_indexed: bool,
    has_scalar_offset: bool,
    uses_own_format: bool,
    /// Where its accesses end, if no register moves them.
    reach: u32,
}

impl BufferSource {
    fn record(&mut self, instruction: &Instruction) {
        let Meaning::Memory(access) = instruction.opcode.meaning else { return };
        self.is_written |= !access.only_reads();
        // No format, and no atomic with its comparand, is larger.
        const LARGEST_VECTOR_ACCESS: u32 = 16;
        let end = match instruction.fields {
            Fields::ScalarMemory(fields)
                if fields.register_offset == register::NULL && access.only_reads() =>
            {
                let words = instruction.opcode.result.map_or(0, |result| result.registers());
                (fields.offset as u32).saturating_add(4 * words)
            }
            Fields::Buffer(fields) if !fields.has_index && !fields.has_offset => {
                u32::from(fields.offset) + LARGEST_VECTOR_ACCESS
            }
            _ => u32::MAX,
        };
        let kinds = instruction.opcode.result.iter().chain(instruction.opcode.sources.last());
        self.is_wide |= kinds.take(1).any(|kind| kind.registers() > 1);
        self.reach = self.reach.max(end);
        if let Fields::Buffer(fields) = instruction.fields {
            self.has_vector_access = true;
            self.is_indexed |= fields.has_index;
            self.has_scalar_offset |=
                !matches!(fields.scalar_offset, Operand::NULL | Operand::Integer(0));
            self.uses_own_format |= fields.format.is_none()
                && matches!(access, Access::LoadFormat(..) | Access::StoreFormat(..));
        }
    }
}

/// Everything that the host works out for each dispatch.
#[derive(Debug, Default)]
pub(crate) struct Sources {
    pub(crate) plan: Plan,
    pub(crate) buffers: Vec<BufferSource>,
    pub(crate) images: image::Images,
    pub(crate) fetches: Vec<attributes::FetchSource>,
    /// The first slot of each scalar load that the host does instead of the shader.
    pub(crate) reads: Vec<u32>,
    /// The slots that must hold the addresses of code outside the program.
    pins: Vec<(u32, u64)>,
    pub(crate) buffer_numbers: FxHashMap<[Value; 4], usize>,
    pub(crate) read_numbers: FxHashMap<Value, usize>,
    /// Some access has no traced descriptor, or is through a pointer that the host does not follow.
    pub(crate) uses_pointers: bool,
    /// One of those writes.
    writes_anywhere: bool,
    /// Until they are compiled: the words of the buffers, the fetches, the reads, the pins, then the images' words.
    roots: Vec<Value>,
}

impl Sources {
    /// Numbers the traced descriptors and loads in the order of the code.
    pub(crate) fn collect(
        code: &Code,
        blocks: &[Block],
        findings: &Findings,
        (options, is_strict): (&Options, bool),
        mut is_traced: impl FnMut(Value) -> bool,
    ) -> Self {
        let mut facts: Vec<_> = blocks.iter().flat_map(|block| &block.facts).collect();
        facts.sort_by_key(|(line, _)| code.lines[*line].position);
        let (mut sources, mut reads, mut words) = (Self::default(), Vec::new(), 0);
        sources.images = image::Images::collect(
            facts.iter().map(|(line, fact)| (&code.lines[*line].instruction, *fact)),
            findings,
            (options, is_strict),
            &mut is_traced,
        );
        for &(line, fact) in facts {
            let instruction = &code.lines[line].instruction;
            match fact {
                Fact::Buffer(descriptor) | Fact::IndexedBuffer(descriptor, _) => {
                    let number =
                        *sources.buffer_numbers.entry(descriptor).or_insert(sources.buffers.len());
                    if number == sources.buffers.len() {
                        sources.buffers.push(BufferSource::default());
                        sources.roots.extend(descriptor);
                    }
                    sources.buffers[number].record(instruction);
                }
                Fact::Read(tuple)
                    if words < MOST_FLATTENED_WORDS
                        && is_traced(tuple)
                        && !findings.tables.contains_key(&tuple) =>
                {
                    sources.read_numbers.entry(tuple).or_insert_with(|| {
                        words += instruction.opcode.result.map_or(0, |result| result.registers());
                        reads.push(tuple);
                        reads.len() - 1
                    });
                }
                _ => {}
            }
        }
        for (line, fact) in blocks.iter().flat_map(|block| block.lines_and_facts(code)) {
            if sources.has_pointer(&line.instruction, fact, findings) {
                sources.uses_pointers = true;
                sources.writes_anywhere |= matches!(line.instruction.opcode.meaning, Meaning::Memory(access) if !access.only_reads());
            }
        }
        sources.collect_fetches(findings);
        sources.roots.extend(reads);
        sources.roots.extend(findings.pins.iter().map(|pin| pin.target));
        sources.roots.extend(sources.images.expressions());
        sources.pins = findings.pins.iter().map(|pin| (0, pin.address)).collect();
        sources
    }

    fn has_pointer(
        &self,
        instruction: &Instruction,
        fact: Option<Fact>,
        findings: &Findings,
    ) -> bool {
        match (fact, instruction.opcode.meaning) {
            (Some(Fact::Read(tuple)), _) => {
                !self.read_numbers.contains_key(&tuple) && !findings.tables.contains_key(&tuple)
            }
            (None, Meaning::Memory(_)) => {
                !matches!(instruction.family, Family::Ds | Family::Scratch)
            }
            (_, meaning) => matches!(meaning, Meaning::Image(Texel::IntersectRay(_), _)),
        }
    }

    pub(crate) fn compile(&mut self, graph: &Function, options: &Options) {
        let (plan, slots) = Plan::new(graph, &std::mem::take(&mut self.roots), Value::NONE);
        let (descriptors, rest) = slots.split_at(4 * self.buffers.len());
        let (fetches, rest) = rest.split_at(3 * self.fetches.len());
        self.fetches
            .iter_mut()
            .zip(fetches.as_chunks().0)
            .for_each(|(fetch, slots)| fetch.slots = *slots);
        let (reads, pins) = rest.split_at(self.read_numbers.len());
        self.buffers
            .iter_mut()
            .zip(descriptors.as_chunks().0)
            .for_each(|(buffer, slots)| buffer.slots = *slots);
        self.pins.iter_mut().zip(pins).for_each(|(pin, &slot)| pin.0 = slot);
        self.images.compile(graph, &pins[self.pins.len()..], options);
        self.reads = reads.to_vec();
        self.plan = plan;
    }
}

/// The name of a traced buffer's binding.
pub(crate) fn buffer_name(number: usize) -> String {
    format!("buffer{number}")
}
