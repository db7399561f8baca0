//! Images and samplers whose descriptor is not one expression over the dispatch's inputs.
//!
//! Hosts cannot make an image from words, so the possible descriptors must be listed beforehand. Walking
//! back from the instruction gives either a few traced ones, between which branches choose, or one
//! load from a table, at an offset that only the running shader knows.

use rustc_hash::{FxHashMap, FxHashSet};
use shadelift_ir::{Op, Result, Type, Value};

use super::Fact;
use super::flow::Explorer;
use super::graph::{Graph, Unknown};
use super::wave::Registers;

/// The most descriptors between which branches may choose.
const MOST_CHOICES: usize = 32;
/// Bounds on the search for one descriptor, and on the expressions in each of its steps.
const MOST_STEPS: usize = 512;
const MOST_PARTS: usize = 256;
/// Scalar loads ignore the bits of an address below this.
const SMALLEST_STRIDE: u64 = 4;
const LARGEST_STRIDE: u64 = 1 << 20;

/// The words of a descriptor. A sampler has the first four, and zeros.
pub(crate) type Words = [Value; 8];

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Indirect {
    Choice(Vec<Words>),
    Table(DescriptorTable),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct DescriptorTable {
    /// Expressions over `load`, and traced values.
    pub(crate) words: Words,
    pub(crate) load: Value,
    pub(crate) address: Value,
    /// The address of the first entry. It is traced, as is `end`.
    pub(crate) start: Value,
    /// Absent, unless the table is in a buffer.
    pub(crate) end: Value,
    pub(crate) stride: u32,
    /// How many entries the offset can reach.
    pub(crate) reach: u64,
    /// The index has a sign, so entries may lie in front of `start`.
    pub(crate) is_signed: bool,
}

impl Explorer<'_> {
    /// Fills in [`Findings::descriptors`](super::Findings). One that cannot be listed is left out.
    pub(super) fn trace_descriptors(&mut self, work_limit: usize) -> Result<()> {
        let mut wanted = Vec::new();
        for (_, fact) in self.blocks.iter().flat_map(|block| &block.facts) {
            if let Fact::Image(image, sampler) = fact {
                wanted.extend(
                    [*image, *sampler]
                        .into_iter()
                        .filter(|words| !self.wave.graph.are_traced(words)),
                );
            }
        }
        if wanted.is_empty() {
            return Ok(());
        }
        let mut search = Search {
            predecessors: vec![Vec::new(); self.blocks.len()],
            exits: FxHashMap::default(),
        };
        for (index, block) in (0..).zip(&self.blocks) {
            block
                .successors
                .iter()
                .for_each(|&next| search.predecessors[next as usize].push(index));
        }
        for words in wanted {
            if !self.wave.findings.descriptors.contains_key(&words)
                && let Some(found) = search.origins(self, words)
            {
                self.wave.findings.descriptors.insert(words, found);
            }
            self.check_work(work_limit)?;
        }
        self.wave.graph.builder.check()
    }
}

struct Search {
    predecessors: Vec<Vec<u32>>,
    exits: FxHashMap<u32, Registers>,
}

impl Search {
    fn origins(&mut self, explorer: &mut Explorer, words: Words) -> Option<Indirect> {
        let (mut pending, mut seen) = (vec![words], FxHashSet::default());
        let (mut choices, mut tables) = (Vec::new(), Vec::new());
        while let Some(words) = pending.pop() {
            if !seen.insert(words) {
                continue;
            }
            let graph = &mut explorer.wave.graph;
            let stops = |op| matches!(op, Op::Load | Op::Select);
            let parts = graph.unknown_parts(&words, stops).filter(|_| seen.len() <= MOST_STEPS)?;
            explorer.wave.work += parts.len() + 1;
            let function = graph.builder.function();
            let made_by = |op| {
                parts.iter().filter_map(move |&part| Some((part, function.operands_of(part, op)?)))
            };
            let merge = parts.iter().rev().find_map(|&part| graph.merge_of(part));
            let (select, mut loads) = (made_by(Op::Select).next(), made_by(Op::Load));
            if let Some((select, [_, first, second])) = select {
                drop(loads);
                for side in [first, second] {
                    pending.push(graph.substitute(
                        words,
                        &parts,
                        FxHashMap::from_iter([(select, side)]),
                    ));
                }
            } else if let Some(Unknown { block, .. }) = merge {
                drop(loads);
                for previous in self.predecessors[block as usize].clone() {
                    pending.push(self.at_end_of(explorer, previous, block, words, &parts)?);
                }
            } else if parts.is_empty() {
                choices.push(words);
            } else {
                let (load, [_, address, _]) = loads.next()?;
                if loads.next().or(made_by(Op::Parameter).next()).is_some() {
                    return None;
                }
                tables.push((words, load, address));
            }
        }
        match tables[..] {
            [] if (1..=MOST_CHOICES).contains(&choices.len()) => Some(Indirect::Choice(choices)),
            [(words, load, address)] if choices.is_empty() => {
                let end =
                    explorer.wave.findings.buffer_ends.get(&load).copied().unwrap_or_default();
                explorer.wave.graph.table_at(words, [load, address, end]).map(Indirect::Table)
            }
            _ => None,
        }
    }

    /// What `words` are if `block` is entered from `previous`.
    fn at_end_of(
        &mut self,
        explorer: &mut Explorer,
        previous: u32,
        block: u32,
        words: Words,
        parts: &[Value],
    ) -> Option<Words> {
        let exit = self.exits.entry(previous).or_insert_with(|| explorer.exit_of(previous));
        let graph = &mut explorer.wave.graph;
        let mut replacements = FxHashMap::default();
        for &part in parts {
            if let Some(merge) = graph.merge_of(part).filter(|merge| merge.block == block) {
                replacements.insert(part, exit.values[usize::from(merge.register)].present()?);
            }
        }
        Some(graph.substitute(words, parts, replacements))
    }
}

impl Graph<'_> {
    fn are_traced(&mut self, words: &Words) -> bool {
        words.iter().all(|&word| self.is_traced(word))
    }

    /// The expressions in `roots` that are not traced, each after its operands, down to those that stop it.
    fn unknown_parts(&mut self, roots: &[Value], stops: impl Fn(Op) -> bool) -> Option<Vec<Value>> {
        let (mut pending, mut parts) = (roots.to_vec(), Vec::new());
        while let Some(value) = pending.pop() {
            if self.is_traced(value) || parts.contains(&value) {
                continue;
            }
            parts.push(value);
            let function = self.builder.function();
            let made = function.definition(value).filter(|_| parts.len() <= MOST_PARTS)?;
            if !stops(made.op) {
                pending.extend(function.operands(made));
            }
        }
        parts.sort_by_key(|part| part.instruction());
        Some(parts)
    }

    /// Builds those of `parts` anew that depend on a replaced value.
    fn substitute<const N: usize>(
        &mut self,
        roots: [Value; N],
        parts: &[Value],
        mut replacements: FxHashMap<Value, Value>,
    ) -> [Value; N] {
        for &part in parts {
            let function = self.builder.function();
            let Some(&made) = function.definition(part).filter(|made| made.op != Op::Load) else {
                continue;
            };
            let old = function.operands(&made);
            if !replacements.contains_key(&part)
                && old.iter().any(|it| replacements.contains_key(it))
            {
                let new: Vec<_> =
                    old.iter().map(|it| *replacements.get(it).unwrap_or(it)).collect();
                replacements.insert(part, self.builder.emit(made, &new));
            }
        }
        roots.map(|root| *replacements.get(&root).unwrap_or(&root))
    }

    /// Whether `value` may be the high word of a negative number.
    fn spreads_sign(&self, value: Value) -> bool {
        let function = self.builder.function();
        function.definition(value).is_some_and(|made| match made.op {
            Op::SShr => function.constant(function.operands(made)[1]) == Some(31),
            Op::SField => function.constant(function.operands(made)[2]) == Some(1),
            op => matches!(op, Op::SMulHigh | Op::SignExtend),
        })
    }

    /// Takes the address of a load apart, into a traced start and unknown terms that are multiples of a stride.
    fn table_at(
        &mut self,
        words: Words,
        [load, address, end]: [Value; 3],
    ) -> Option<DescriptorTable> {
        let (mut pending, mut zeros) = (vec![address], FxHashMap::default());
        let (mut pointers, mut offsets) = (Vec::new(), Vec::new());
        let (mut highs, mut addends) = (Vec::new(), Vec::new());
        let (mut stride, mut farthest, mut has_base, mut descends) = (0, 0_u64, false, false);
        for _ in 0..MOST_PARTS {
            let Some(term) = pending.pop() else { break };
            if self.is_traced(term) {
                has_base |= term.instruction().is_some() && self.builder.type_of(term) == Type::B64;
                continue;
            }
            let function = self.builder.function();
            let made = *function.definition(term)?;
            let [first, second] =
                [0, 1].map(|at| function.operands(&made).get(at).copied().unwrap_or_default());
            let is_base =
                [first, second].map(|it| it.instruction().is_some() && self.is_traced(it));
            let builder = &mut *self.builder;
            let constant = second.present().and_then(|second| builder.as_constant(second));
            let (index, step) = match (made.op, constant) {
                (Op::Add, _) => {
                    addends.extend(is_base[0].then_some(second).or(is_base[1].then_some(first)));
                    pending.extend([first, second]);
                    continue;
                }
                (Op::Sub, _) if is_base[0] && !pointers.is_empty() => {
                    descends = true;
                    pending.push(second);
                    continue;
                }
                (Op::Pack | Op::ZeroExtend | Op::Truncate, _) | (Op::And, Some(0xffff_fffc)) => {
                    if made.op == Op::Pack && constant != Some(0) {
                        pointers.push(first);
                        highs.push(second);
                    }
                    let is_offset =
                        made.op == Op::ZeroExtend || (made.op, constant) == (Op::Pack, Some(0));
                    offsets.extend((is_offset && made.ty == Type::B64).then_some(first));
                    pending.push(first);
                    continue;
                }
                (Op::Mul, Some(factor)) => {
                    let opposite = factor.wrapping_neg() & made.ty.mask();
                    descends |= opposite < factor && !pointers.is_empty();
                    (first, factor.min(opposite))
                }
                (Op::Shl, Some(shift)) => (first, 1 << (shift % u64::from(made.ty.bits()))),
                _ => (term, 1 << builder.possible_ones(term).trailing_zeros().min(20)),
            };
            zeros.insert(index, builder.constant(builder.type_of(index), 0));
            farthest = farthest.saturating_add(builder.upper_bound(term));
            stride = greatest_common_divisor(stride, step);
        }
        let parts = self.unknown_parts(&[address], |op| op == Op::Load)?;
        let carries = highs.iter().any(|&high| !self.is_traced(high));
        let is_signed =
            end.is_none() && (descends || parts.iter().any(|&it| self.spreads_sign(it)));
        // With nothing to be added to, a word is no offset but an address below 4 GiB.
        if !has_base && pointers.is_empty() && end.is_none() {
            pointers = std::mem::take(&mut offsets);
        }
        // The program itself may add an offset such as `32 * index - 32` to a pointer.
        for addend in addends.into_iter().filter(|_| carries && !is_signed) {
            let [rest] = self.substitute([addend], &parts, zeros.clone());
            let is_negative = self.builder.as_constant(rest).is_some_and(|bits| bits >> 31 == 1);
            offsets.extend(is_negative.then_some(addend));
        }
        // A pointer that is itself unknown has no start.
        for low in pointers {
            let [low] = self.substitute([low], &parts, zeros.clone());
            low.instruction()?;
        }
        if !stride.is_multiple_of(SMALLEST_STRIDE) {
            stride = SMALLEST_STRIDE;
        }
        if !(SMALLEST_STRIDE..=LARGEST_STRIDE).contains(&stride) {
            return None;
        }
        let mut firsts = zeros.clone();
        for offset in offsets {
            let [rest] = self.substitute([offset], &parts, zeros.clone());
            // An offset of 32 bits that may wrap, as `32 * index - 32` does, starts at its remainder.
            if farthest.saturating_add(self.builder.upper_bound(rest)) > u32::MAX.into() {
                let remainder = self.builder.binary_with(Op::SRem, rest, stride);
                let positive = self.builder.binary_with(Op::Add, remainder, stride);
                firsts.insert(offset, self.builder.binary_with(Op::URem, positive, stride));
                farthest = farthest.max(u32::MAX.into());
            }
        }
        let [start] = self.substitute([address], &parts, firsts);
        let (stride, reach) = (stride as u32, farthest / stride + 1);
        (start.instruction().is_some() && self.is_traced(start)).then_some(DescriptorTable {
            words,
            load,
            address,
            start,
            end,
            stride,
            reach,
            is_signed,
        })
    }
}

pub(crate) fn greatest_common_divisor(mut first: u64, mut second: u64) -> u64 {
    while second != 0 {
        (first, second) = (second, first % second);
    }
    first
}
