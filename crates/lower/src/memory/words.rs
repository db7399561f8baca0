//! Whole words: reading, writing and bounding them, wherever they live.

use shadelift_ir::interface::{BuiltIn, ResourceKind};
use shadelift_ir::options::Feature;
use shadelift_ir::{
    Access, AtomicOp, Builder, Flags, Instruction, Op, ResourceId, Type, Value, Variable,
};

use super::Memory;
use super::homes::Home;

/// No buffer reaches this word, and a few words more still have a 32-bit byte offset.
const FARTHEST_WORD: u64 = 0x3fff_ff00;

/// The start of an access, in memory that the host can index.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub resource: ResourceId,
    pub home: Home,
    pub index: Value,
    pub flags: Flags,
    /// In bytes: 64 bits for the host's own addresses, and else 32.
    pub offset: Value,
    /// A power of two that divides the offset.
    pub alignment: u32,
    /// The alignment that the source promised, within which an access is in range or out as a whole.
    pub promised: u32,
    /// Whether the address is mapped, where that is not certain.
    pub is_mapped: Option<Value>,
    pub defeats_robustness: bool,
}

/// One element of an array, ready for an element operation.
#[derive(Clone, Copy)]
pub(super) struct Element {
    pub resource: ResourceId,
    pub position: Value,
    /// The operation may run only if this holds.
    pub is_inside: Value,
    /// How far it is from the element that was checked for it.
    step_in_block: u32,
}

impl Element {
    /// A position that may be read in any case. The words of one block stay neighbours.
    fn safe_position(&self, builder: &mut Builder) -> Value {
        let first = builder.binary_with(Op::Sub, self.position, self.step_in_block.into());
        let first = builder.keep_if(self.is_inside, first);
        builder.binary_with(Op::Add, first, self.step_in_block.into())
    }
}

impl Site {
    pub fn instruction(&self, op: Op, ty: Type, element: &Element, detail: u16) -> Instruction {
        Instruction::new(op, ty)
            .on(element.resource, detail)
            .with_flags(self.flags.without(Flags::IN_BOUNDS))
    }

    fn access(&self, width: u32) -> u16 {
        Access { count: width as u8, alignment: width as u8 * 4 }.detail()
    }

    /// The site `bytes` further on.
    pub fn advanced(&self, builder: &mut Builder, bytes: u32) -> Self {
        let alignment = 1 << (self.alignment | bytes).trailing_zeros();
        // An offset far out of range must not wrap back into it.
        let may_wrap = self.home != Home::Physical && !self.flags.contains(Flags::IN_BOUNDS);
        let start = match may_wrap {
            true => builder.binary_with(Op::UMin, self.offset, FARTHEST_WORD * 4),
            false => self.offset,
        };
        Self { offset: builder.binary_with(Op::Add, start, bytes.into()), alignment, ..*self }
    }
}

impl Memory<'_> {
    /// The element of `width` words that lies `step` such elements past the one with the site's first byte.
    pub(super) fn element(
        &mut self,
        builder: &mut Builder,
        site: &Site,
        width: u32,
        step: u32,
    ) -> Element {
        let is_mapped = site.is_mapped.unwrap_or_else(|| builder.bool(true));
        if site.home == Home::Physical {
            let is_aligned = site.alignment >= width * 4;
            let start = if is_aligned {
                site.offset
            } else {
                builder.binary_with(Op::And, site.offset, !u64::from(width * 4 - 1))
            };
            let position = builder.binary_with(Op::Add, start, (step * width * 4).into());
            return Element {
                resource: site.resource,
                position,
                is_inside: is_mapped,
                step_in_block: 0,
            };
        }
        let mut first = builder.binary_with(Op::UShr, site.offset, (width * 4).ilog2().into());
        let count = self.element_count(builder, site, width);
        // An aligned block never wraps round, and is in range as a whole if the memory has whole blocks.
        let is_in_block = (step + 1) * width * 4 <= site.alignment;
        if count.is_none() && step > 0 && !is_in_block && !site.flags.contains(Flags::IN_BOUNDS) {
            first = builder.binary_with(Op::UMin, first, FARTHEST_WORD / u64::from(width));
        }
        let block = u64::from(step + 1).next_power_of_two();
        let known_count = count.and_then(|count| builder.as_constant(count));
        let has_blocks = known_count.is_some_and(|count| count >= block && count % block == 0);
        let step_in_block = if is_in_block && has_blocks { step } else { 0 };
        let position = builder.binary_with(Op::Add, first, step.into());
        let checked = if step_in_block > 0 { first } else { position };
        let is_inside = count.map_or(is_mapped, |count| builder.binary(Op::ULess, checked, count));
        let Home::Spilled { scratch, first_word, .. } = site.home else {
            return Element { resource: site.resource, position, is_inside, step_in_block };
        };
        let workgroup = flat_workgroup_id(builder);
        let slice =
            builder.binary_with(Op::Mul, workgroup, (self.homes.scratch_words / width).into());
        let start = builder.binary_with(Op::Add, slice, (first_word / width).into());
        Element {
            resource: scratch,
            position: builder.add(start, position),
            is_inside,
            step_in_block: 0,
        }
    }

    /// The elements that exist, unless nothing needs checking.
    fn element_count(&mut self, builder: &mut Builder, site: &Site, width: u32) -> Option<Value> {
        match site.home {
            _ if site.flags.contains(Flags::IN_BOUNDS) => None,
            Home::Array { words, .. } | Home::Values { words } | Home::Spilled { words, .. } => {
                Some(builder.u32(words / width))
            }
            Home::Rows { rows, .. } => Some(builder.u32(rows)),
            _ if !site.defeats_robustness && self.take(Feature::RobustBuffers) => None,
            _ => {
                let bytes = builder.buffer_size(
                    site.resource,
                    site.index,
                    site.flags.only(Flags::NON_UNIFORM),
                );
                Some(builder.binary_with(Op::UShr, bytes, (width * 4).ilog2().into()))
            }
        }
    }

    /// The widest element that can carry the next `count` words, `step` words past the site.
    fn width(&self, site: &Site, step: u32, count: usize) -> u32 {
        let fits = |&width: &u32| {
            let is_whole = match site.home {
                Home::Storage { stride } => {
                    site.promised >= width * 4 || stride.is_some_and(|it| it % (width * 4) == 0)
                }
                home => home == Home::Physical,
            };
            is_whole
                && width as usize <= count
                && step.is_multiple_of(width)
                && site.alignment >= width * 4
        };
        [4, 2].into_iter().find(fits).filter(|_| self.host.has(Feature::BufferViews)).unwrap_or(1)
    }

    /// Fills `words`, starting with the one that holds the site's first byte.
    pub(super) fn read_words(&mut self, builder: &mut Builder, site: &Site, words: &mut [Value]) {
        if matches!(site.home, Home::Rows { .. }) {
            return self.read_rows(builder, site, words);
        }
        if let Some(is_mapped) = site.is_mapped {
            // No address is safe to read in place of a bad one.
            return read_if(builder, is_mapped, words, |builder, words| {
                self.read_words(builder, &Site { is_mapped: None, ..*site }, words);
            });
        }
        let mut step = 0;
        while step < words.len() {
            let width = self.width(site, step as u32, words.len() - step);
            let element = self.element(builder, site, width, step as u32 / width);
            self.read_element(builder, site, element, width, &mut words[step..][..width as usize]);
            step += width as usize;
        }
    }

    fn read_element(
        &mut self,
        builder: &mut Builder,
        site: &Site,
        element: Element,
        width: u32,
        words: &mut [Value],
    ) {
        if let Some(known) = self.known_word(builder, site, &element) {
            return words.fill(known);
        }
        let read = site.instruction(Op::ReadElement, Type::B32, &element, site.access(width));
        let is_certain = builder.truth_of(element.is_inside) == Some(true);
        // A buffer need not hold even one wide element.
        if !is_certain && width > 1 && matches!(site.home, Home::Storage { .. }) {
            let inside = Element { is_inside: builder.bool(true), ..element };
            return read_if(builder, element.is_inside, words, |builder, words| {
                self.read_element(builder, site, inside, width, words);
            });
        }
        let position = if is_certain { element.position } else { element.safe_position(builder) };
        let tuple = builder.emit(read, &[site.index, position]);
        for (component, word) in (0..).zip(words).filter(|(_, word)| word.is_none()) {
            let loaded = builder.extract(tuple, component);
            *word = if is_certain { loaded } else { builder.keep_if(element.is_inside, loaded) };
        }
    }

    /// A word that needs no read: it is out of range, in a table, or in a variable.
    fn known_word(
        &mut self,
        builder: &mut Builder,
        site: &Site,
        element: &Element,
    ) -> Option<Value> {
        if builder.truth_of(element.is_inside) == Some(false) {
            return Some(builder.u32(0));
        }
        let position = builder.as_constant(element.position)?;
        if let ResourceKind::Table { words } = &builder.interface[site.resource].kind {
            return Some(builder.u32(words.get(position as usize).copied().unwrap_or(0)));
        }
        self.word_variable(builder, site, element).map(|variable| builder.get(variable))
    }

    fn word_variable(
        &mut self,
        builder: &mut Builder,
        site: &Site,
        element: &Element,
    ) -> Option<Variable> {
        let position = builder
            .as_constant(element.position)
            .filter(|_| matches!(site.home, Home::Values { .. }))?;
        Some(*self.homes.variables.entry((site.resource, position as u32)).or_insert_with(|| {
            let zero = builder.u32(0);
            builder.function_variable(Type::B32, zero)
        }))
    }

    fn read_rows(&mut self, builder: &mut Builder, site: &Site, words: &mut [Value]) {
        let first_column = match builder.as_constant(site.offset) {
            Some(offset) => Some(offset as usize / 4 % 4),
            None => known_column(builder, site),
        };
        let Some(first_column) = first_column else {
            return (0..)
                .zip(words)
                .for_each(|(step, word)| *word = self.read_any_column(builder, site, step));
        };
        for step in 0..(first_column + words.len()).div_ceil(4) {
            let columns = first_column.saturating_sub(step * 4)
                ..(first_column + words.len() - step * 4).min(4);
            // Any value marks a column that is not wanted.
            let mut row = [site.offset; 4];
            row[columns.clone()].fill(Value::NONE);
            let element = self.element(builder, site, 4, step as u32);
            self.read_element(builder, site, element, 4, &mut row);
            words[step * 4 + columns.start - first_column..][..columns.len()]
                .copy_from_slice(&row[columns]);
        }
    }

    fn read_any_column(&mut self, builder: &mut Builder, site: &Site, step: u32) -> Value {
        let (site, mut row) = (site.advanced(builder, step * 4), [Value::NONE; 4]);
        let element = self.element(builder, &site, 4, 0);
        self.read_element(builder, &site, element, 4, &mut row);
        let [is_odd, is_upper] = [4, 8].map(|bit| {
            let masked = builder.binary_with(Op::And, site.offset, bit);
            builder.is_not_zero(masked)
        });
        let (lower, upper) =
            (builder.select(is_odd, row[1], row[0]), builder.select(is_odd, row[3], row[2]));
        builder.select(is_upper, upper, lower)
    }

    pub(super) fn write_words(&mut self, builder: &mut Builder, site: &Site, words: &[Value]) {
        if let Some(is_mapped) = site.is_mapped {
            let site = Site { is_mapped: None, ..*site };
            return builder.when(is_mapped, |builder| self.write_words(builder, &site, words));
        }
        let mut step = 0;
        while step < words.len() {
            let width = self.width(site, step as u32, words.len() - step);
            let element = self.element(builder, site, width, step as u32 / width);
            self.write_element(builder, site, element, &words[step..][..width as usize]);
            step += width as usize;
        }
    }

    fn write_element(
        &mut self,
        builder: &mut Builder,
        site: &Site,
        element: Element,
        words: &[Value],
    ) {
        if let Some(variable) = self.word_variable(builder, site, &element) {
            return builder.set(variable, words[0]);
        }
        let mut operands =
            [site.index, element.position, Value::NONE, Value::NONE, Value::NONE, Value::NONE];
        operands[2..][..words.len()].copy_from_slice(words);
        let write = site.instruction(
            Op::WriteElement,
            Type::Void,
            &element,
            site.access(words.len() as u32),
        );
        builder
            .when(element.is_inside, |builder| builder.emit(write, &operands[..2 + words.len()]));
    }

    /// Writes the low one or two bytes of `bits`, on a host with narrow storage.
    pub(super) fn write_narrow(
        &mut self,
        builder: &mut Builder,
        site: &Site,
        size: u32,
        bits: Value,
    ) {
        let word = self.element(builder, site, 1, 0);
        let shift = if site.home == Home::Physical { 0 } else { size.ilog2() };
        let position = builder.binary_with(Op::UShr, site.offset, shift.into());
        let detail = Access { count: 1, alignment: size as u8 }.detail();
        let write = site.instruction(Op::WriteElement, Type::Void, &word, detail);
        builder.when(word.is_inside, |builder| builder.emit(write, &[site.index, position, bits]));
    }

    /// Replaces the bits of `mask` in one word by `bits`, and never disturbs the rest, which another
    /// invocation may be writing.
    pub(super) fn write_bits(
        &mut self,
        builder: &mut Builder,
        site: &Site,
        step: u32,
        mask: Value,
        bits: Value,
    ) {
        let (element, kept) = (self.element(builder, site, 1, step), builder.not(mask));
        if matches!(site.home, Home::Values { .. } | Home::Array { is_shared: false, .. }) {
            let mut old = [Value::NONE];
            self.read_element(builder, site, element, 1, &mut old);
            let cleared = builder.and(old[0], kept);
            let merged = builder.or(cleared, bits);
            return self.write_element(builder, site, element, &[merged]);
        }
        builder.when(element.is_inside, |builder| {
            for (op, operand) in [(AtomicOp::And, kept), (AtomicOp::Or, bits)] {
                let atomic = site.instruction(Op::AtomicElement, Type::B32, &element, op as u16);
                builder.emit(atomic, &[site.index, element.position, operand, Value::NONE]);
            }
        });
    }
}

/// Fills `words` by `read` if the condition holds, and else with zeros.
fn read_if(
    builder: &mut Builder,
    condition: Value,
    words: &mut [Value],
    read: impl FnOnce(&mut Builder, &mut [Value]),
) {
    let zero = builder.u32(0);
    let results: Vec<Variable> = words.iter().map(|_| builder.variable(zero)).collect();
    builder.when(condition, |builder| {
        read(builder, words);
        results.iter().zip(&*words).for_each(|(&result, &word)| builder.set(result, word));
    });
    words.iter_mut().zip(results).for_each(|(word, it)| *word = builder.get(it));
}

/// The column of the site's first word, if only the row is computed.
fn known_column(builder: &Builder, site: &Site) -> Option<usize> {
    if site.alignment >= 16 {
        return Some(0);
    }
    let [row, addend, _] = builder.function().operands_of(site.offset, Op::Add)?;
    builder
        .as_constant(addend)
        .filter(|_| builder.possible_ones(row) & 15 == 0)
        .map(|addend| addend as usize / 4 % 4)
}

fn flat_workgroup_id(builder: &mut Builder) -> Value {
    let mut flat = builder.built_in(BuiltIn::WorkgroupId, 2);
    for axis in [1, 0] {
        let (count, id) = (
            builder.built_in(BuiltIn::WorkgroupCount, axis),
            builder.built_in(BuiltIn::WorkgroupId, axis),
        );
        let scaled = builder.mul(flat, count);
        flat = builder.add(scaled, id);
    }
    flat
}
