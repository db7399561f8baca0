//! Tables of descriptors: reading one for a dispatch, and which of its entries are bound.
//!
//! An entry is every place that the program's offset may name, so nothing is guessed. Where nothing is proved
//! of the offset they are a word apart, and most are no descriptor. Of records of 48 bytes with an image at
//! byte 8, entries 2, 14 and 26 are, so the binding has the [`Spacing`] "from 2, in steps of 12".

use serde::{Deserialize, Serialize};
use shadelift_ir::{Error, Function, Result, Value};

use super::GuestMemory;
use super::image::Source;
use super::plan::{Plan, Slots, input};
use crate::analysis::{DescriptorTable, greatest_common_divisor};

/// The most descriptors that are read of any table.
const MOST_DESCRIPTORS: u32 = 1 << 16;
/// How many are taken to be behind a pointer, without guest memory.
const USUAL_DESCRIPTORS: u32 = 256;
/// The size of a sampler.
const SMALLEST_DESCRIPTOR: u32 = 16;
/// The longest array that a host without descriptor indexing takes.
const LONGEST_SPARSE_ARRAY: u32 = 128;

/// The words of a descriptor, unless they could not be read.
pub(super) type Entry = Option<[u32; 8]>;

#[derive(Debug)]
pub(crate) struct Table {
    /// The load whose address picks the entry.
    pub(crate) load: Value,
    pub(crate) start: u32,
    end: Option<u32>,
    pub(crate) stride: u32,
    /// The entries in front of `start`, which a signed index may reach.
    pub(crate) before: u32,
    /// Those from `start` on.
    after: u32,
    assumed: u32,
    /// The program may reach further than that, and no option says that it does not.
    pub(crate) is_open_ended: bool,
    /// Gives an entry's words, in these slots of its own, from its address.
    plan: Plan,
    words: [u32; 8],
}

/// What the plan of a table runs on.
pub(super) struct Dispatch<'a, M: ?Sized> {
    pub(super) user_sgprs: &'a [u32],
    pub(super) code_address: u64,
    pub(super) memory: &'a M,
}

impl Table {
    /// `bounds` are the slots of its start and its end. `limit` is the option `table_entries`.
    pub(super) fn new(
        graph: &Function,
        table: &DescriptorTable,
        bounds: &[u32],
        limit: Option<u32>,
    ) -> Self {
        let (plan, words) = Plan::new(graph, &table.words, table.address);
        let places = (SMALLEST_DESCRIPTOR / table.stride).max(1);
        let entries = |usual: u32| {
            let descriptors = limit.unwrap_or(usual).clamp(1, MOST_DESCRIPTORS);
            table.reach.min((descriptors * places).into()) as u32
        };
        let after = entries(MOST_DESCRIPTORS);
        Self {
            load: table.load,
            start: bounds[0],
            end: table.end.present().map(|_| bounds[1]),
            stride: table.stride,
            before: if table.is_signed { after } else { 0 },
            after,
            assumed: entries(if table.end.is_some() {
                MOST_DESCRIPTORS
            } else {
                USUAL_DESCRIPTORS
            }),
            is_open_ended: table.reach > after.into()
                && limit.is_none_or(|it| it > MOST_DESCRIPTORS),
            plan,
            words: std::array::from_fn(|index| words[index]),
        }
    }

    /// Appends its entries up to the last that can be read. `own` is for the table's plan.
    pub(super) fn read(
        &self,
        dispatch: &Dispatch<impl GuestMemory + ?Sized>,
        [slots, own]: [&mut Slots; 2],
        entries: &mut Vec<Entry>,
    ) -> Result<()> {
        let (first, stride) = (entries.len(), u64::from(self.stride));
        let Some(start) = slots.get(self.start) else {
            entries.push(None);
            return Ok(());
        };
        let end = self.end.and_then(|end| slots.get(end)).unwrap_or(u64::MAX);
        let last = self.before + self.after;
        for position in 0..last + u32::from(self.is_open_ended) {
            let address = start.wrapping_add(
                u64::from(position).wrapping_sub(self.before.into()).wrapping_mul(stride),
            );
            if address >= end && position >= self.before {
                break;
            }
            self.plan.load(own, dispatch.user_sgprs, dispatch.code_address);
            own.set(input::INDEX, address);
            self.plan.run(own, dispatch.memory);
            let entry = own.descriptor(&self.words);
            if entry.is_some() && position == last {
                return Err(Error::unsupported(format!(
                    "a table of descriptors at {start:#x} may go on for more than {MOST_DESCRIPTORS} of them: `table_entries` must give its length"
                )));
            }
            if entry.is_some() || position == 0 {
                entries.resize(first + position as usize, None);
                entries.push(entry);
            }
            own.reads().iter().for_each(|range| slots.add_read(range.clone()));
        }
        Ok(())
    }
}

impl Slots {
    pub(super) fn descriptor(&self, numbers: &[u32; 8]) -> Entry {
        let mut words = [0; 8];
        for (word, &number) in words.iter_mut().zip(numbers) {
            *word = self.get(number)? as u32;
        }
        Some(words)
    }
}

/// Element N of a binding is entry `first + N * step`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Spacing {
    pub(crate) first: u32,
    pub(crate) step: u32,
}

impl Default for Spacing {
    fn default() -> Self {
        Self { first: 0, step: 1 }
    }
}

impl Spacing {
    /// For a binding that must have the entries at `positions`, which rise, and how many elements it has.
    /// There are `listed` entries in all.
    pub(super) fn of(
        source: &Source,
        mut positions: impl Iterator<Item = u32>,
        listed: usize,
    ) -> Option<(Self, u32)> {
        let first = positions.next()?;
        let (last, step) = positions.fold((first, 0), |(last, step), position| {
            (
                position,
                if step == 1 { 1 } else { greatest_common_divisor(step, (position - last).into()) },
            )
        });
        // Where it can, a table keeps its own numbers, which changes the key less often.
        let spacing = match source {
            Source::Table(table)
                if table.stride < SMALLEST_DESCRIPTOR || last >= LONGEST_SPARSE_ARRAY =>
            {
                Self { first, step: step.max(1) as u32 }
            }
            _ => Self::default(),
        };
        let count = |last: u32| (last - spacing.first) / spacing.step + 1;
        // A growing table then changes the key only now and then.
        Some((spacing, count(last).next_power_of_two().min(count(listed as u32 - 1))))
    }

    pub(super) fn entry(self, element: u32) -> Option<usize> {
        Some(element.checked_mul(self.step)?.checked_add(self.first)? as usize)
    }

    pub(super) fn is_sound(self) -> bool {
        self.step != 0
    }
}

impl Source {
    pub(super) fn most_entries(&self) -> u32 {
        match self {
            Self::Listed(choices) => choices.len() as u32,
            Self::Table(table) => table.before + table.after,
        }
    }

    pub(super) fn assumed_entries(&self) -> (Spacing, u32) {
        match self {
            Self::Listed(_) => (Spacing::default(), self.most_entries()),
            Self::Table(table) => (Spacing { first: table.before, step: 1 }, table.assumed),
        }
    }
}
