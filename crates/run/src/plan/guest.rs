//! Guest memory: the buffers that have an address. Those that touch become one region.

use shadelift::reflection::Role;
use shadelift_rdna2::{BufferRange, GuestMemory};

use super::memory::{Memory, WORD};
use super::shaders::Translated;
use super::{Region, Relocation, Span};
use crate::job::to_bytes;
use crate::{Error, Result};

/// No host asks more of a binding's offset.
const LARGEST_ALIGNMENT: usize = 256;
/// Real memory never ends inside an aligned access of four words.
const ROW: usize = 4 * WORD;

impl GuestMemory for Memory {
    fn read(&self, address: u64, words: &mut [u32]) -> bool {
        let byte = |offset: usize| {
            let address = address.checked_add(offset as u64)?;
            let mut items = self.items.values();
            items.find_map(|item| {
                self.bytes(&item.span).get(address.checked_sub(item.address?)? as usize).copied()
            })
        };
        words.iter_mut().enumerate().all(|(index, word)| {
            let bytes = [0, 1, 2, 3].map(|position| byte(index * WORD + position));
            *word = u32::from_le_bytes(bytes.map(Option::unwrap_or_default));
            bytes.iter().all(Option::is_some)
        })
    }
}

/// Whole words of guest memory, and the items in them.
struct Run {
    start: u64,
    end: u64,
    names: Vec<String>,
}

impl Memory {
    fn runs(&self) -> Result<Vec<Run>> {
        let placed = self
            .items
            .iter()
            .filter_map(|(name, item)| Some((item.address?, item.span.range.len() as u64, name)));
        let mut placed: Vec<_> = placed.collect();
        placed.sort();
        let (mut runs, mut last_end) = (Vec::<Run>::new(), 0);
        for (address, length, name) in placed {
            let end = address
                .checked_add(length)
                .and_then(|end| end.checked_next_multiple_of(WORD as u64));
            let Some(end) = end.filter(|_| address >= last_end) else {
                return Err(Error::Job(format!(
                    "`{name}` overlaps another buffer, or the end of guest memory"
                )));
            };
            last_end = address + length;
            let start = address - address % WORD as u64;
            match runs.last_mut() {
                Some(run) if run.end >= start => {
                    run.end = end;
                    run.names.push(name.clone());
                }
                _ => runs.push(Run { start, end, names: vec![name.clone()] }),
            }
        }
        Ok(runs)
    }

    /// Moves the items that have an address into their regions.
    pub(super) fn lay_out_guest(&mut self, shaders: &[Translated]) -> Result<()> {
        let mut bindings = shaders.iter().flat_map(|shader| &shader.reflection.bindings);
        self.pool = bindings
            .any(|binding| binding.role == Role::AddressPool)
            .then(|| self.add(Vec::new()).block);
        // A descriptor's buffer is bound from its address rounded down. A named one is bound from its start.
        let follows_descriptors = shaders.iter().any(|shader| shader.resolution.is_some());
        for run in self.runs()? {
            let block = self.pool.unwrap_or_else(|| self.add(Vec::new()).block);
            let padding =
                if follows_descriptors { run.start as usize % LARGEST_ALIGNMENT } else { 0 };
            let used = self
                .regions
                .last()
                .filter(|last| last.span.block == block)
                .map_or(0, |last| last.span.range.end);
            let start = used.next_multiple_of(LARGEST_ALIGNMENT) + padding;
            let range = start..start + (run.end - run.start) as usize;
            self.blocks[block].bytes.resize(range.end.max(WORD).next_multiple_of(ROW), 0);
            for name in &run.names {
                let Some(item) = self.items.get_mut(name) else { continue };
                let bytes =
                    std::mem::replace(&mut self.blocks[item.span.block].bytes, vec![0; WORD]);
                let offset = start + (item.address.unwrap_or(run.start) - run.start) as usize;
                let range = offset..offset + item.span.range.len();
                self.blocks[block].bytes[range.clone()].copy_from_slice(&bytes[..range.len()]);
                item.span = Span { block, range };
                item.result = item.span.clone();
            }
            self.regions.push(Region { address: run.start, span: Span { block, range } });
        }
        Ok(())
    }

    /// What to bind for a descriptor, unless its address is unmapped.
    pub(super) fn described(&self, buffer: &BufferRange, alignment: u32) -> Option<Span> {
        self.regions.iter().find_map(|Region { address, span }| {
            let offset = buffer
                .address
                .checked_sub(*address)
                .filter(|&offset| offset < span.range.len() as u64)?;
            let start = span.range.start + offset as usize;
            let size = if buffer.may_overrun { usize::MAX } else { buffer.size as usize };
            let end = start.saturating_add(size).min(span.range.end.next_multiple_of(ROW));
            Some(Span { block: span.block, range: start - start % alignment.max(1) as usize..end })
        })
    }

    /// The contents of a binding with the role [`Role::AddressTable`].
    pub(super) fn add_address_table(&mut self) -> Span {
        // A miss gives the nearest range's place, which lavapipe reads though no lane does.
        let empty = self
            .regions
            .is_empty()
            .then(|| Region { address: 0, span: Span { range: 0..0, ..self.add(vec![0; 64]) } });
        let (block, regions) = (self.blocks.len(), self.regions.iter().chain(&empty));
        let mut table = to_bytes(&[regions.clone().count() as u32, 0, 0, 0]);
        for Region { address, span } in regions {
            table
                .extend([*address, span.range.len() as u64].into_iter().flat_map(u64::to_le_bytes));
            if self.pool.is_none() {
                self.relocations.push(Relocation {
                    block,
                    offset: table.len(),
                    target: span.block,
                });
            }
            table.extend([span.range.start as u64, 0].into_iter().flat_map(u64::to_le_bytes));
        }
        self.add(table)
    }
}
