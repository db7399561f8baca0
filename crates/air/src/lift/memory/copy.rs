//! `memcpy`, `memmove` and `memset`, in the widest units that their alignment allows.

use shadelift_ir::{Op, Result, Type, Value};

use super::access::MAX_COMPONENTS;
use super::{Access, RootId, RootKind, RootSet};
use crate::lift::Lifter;
use crate::lift::values::Kind;

/// A constant length of up to this many accesses needs no loop.
const MAX_UNROLLED: u32 = 8;
/// Nor does one of up to this many bytes, if a loop would force a variable into memory.
const MAX_UNROLLED_BYTES_IN_CELLS: u32 = 256;
/// A byte in each position of a word.
const EVERY_BYTE: u64 = 0x0101_0101;

/// Where the bytes come from.
#[derive(Clone, Copy)]
enum Source {
    Memory(RootId, Access),
    Byte(Value),
}

/// One access: `count` values of the type `ty`.
#[derive(Clone, Copy)]
struct Chunk {
    ty: Type,
    count: usize,
}

impl Chunk {
    /// The largest that fits in `bytes`, which is not zero.
    fn largest(align: u32, bytes: u32) -> Self {
        let ty = [Type::B32, Type::B16]
            .into_iter()
            .find(|ty| ty.bytes() <= align.min(bytes))
            .unwrap_or(Type::B8);
        Self { ty, count: ((bytes / ty.bytes()) as usize).min(MAX_COMPONENTS) }
    }

    fn bytes(self) -> u32 {
        self.ty.bytes() * self.count as u32
    }
}

impl Lifter<'_> {
    pub(in crate::lift) fn fill(
        &mut self,
        target: Access,
        byte: Value,
        length: Value,
    ) -> Result<()> {
        self.for_each_root(target.pointer, &mut |lifter, root| {
            lifter.transfer(root, target, Source::Byte(byte), length, false)
        })
    }

    pub(in crate::lift) fn copy(
        &mut self,
        target: Access,
        source: Access,
        length: Value,
        may_overlap: bool,
    ) -> Result<()> {
        self.for_each_root(target.pointer, &mut |lifter, target_root| {
            lifter.for_each_root(source.pointer, &mut |lifter, source_root| {
                let overlaps = may_overlap && source_root == target_root;
                lifter.transfer(
                    target_root,
                    target,
                    Source::Memory(source_root, source),
                    length,
                    overlaps,
                )?;
                lifter.copy_pointers((target_root, target), (source_root, source), length)
            })
        })
    }

    /// Follows the pointers among the bytes that were copied.
    fn copy_pointers(
        &mut self,
        target: (RootId, Access),
        source: (RootId, Access),
        length: Value,
    ) -> Result<()> {
        const POINTER_BYTES: u32 = 8;
        let length = self.builder.as_constant(length).map(|length| length as u32);
        if !self.roots[target.0].is_owned() || length.is_some_and(|length| length < POINTER_BYTES) {
            return Ok(());
        }
        let offsets = self.constant_offset(target.1).zip(self.constant_offset(source.1));
        let is_small = length.is_some_and(|length| length <= MAX_UNROLLED_BYTES_IN_CELLS);
        let has_handles = matches!(self.roots[source.0].kind, RootKind::Handles { .. });
        if has_handles && let Some(length) = length {
            return self.copy_handles(target, source, length);
        }
        match (self.roots[source.0].is_owned(), offsets.zip(length)) {
            (true, Some(((to, from), length))) if is_small => {
                (0..length).step_by(POINTER_BYTES as usize).try_for_each(|offset| {
                    let stored =
                        self.roots.read_stored(source.0, Some(from.wrapping_add(offset)))?;
                    self.roots.write_stored(target.0, Some(to.wrapping_add(offset)), stored)
                })
            }
            (true, _) => {
                let stored = self.roots.read_stored(source.0, None)?;
                self.roots.write_stored(target.0, None, stored)
            }
            (false, _) if self.may_hold_pointers(target.0)? => {
                self.roots.write_stored(target.0, None, RootSet::ADDRESSES)
            }
            (false, _) => Ok(()),
        }
    }

    fn may_hold_pointers(&mut self, root: RootId) -> Result<bool> {
        let RootKind::Local { ty, .. } = self.roots[root].kind else { return Ok(false) };
        let Ok(leaves) = self.leaves_of(ty) else { return Ok(true) };
        self.spend(leaves.len())?;
        Ok(self.leaves[leaves.range()].iter().any(|leaf| matches!(leaf.kind, Kind::Pointer(_))))
    }

    /// The stated alignment, or a better one if the offset shows it.
    fn realigned(&self, access: Access) -> Access {
        Access { align: access.align.max(self.known_alignment(access.pointer.value)), ..access }
    }

    fn transfer(
        &mut self,
        root: RootId,
        target: Access,
        source: Source,
        length: Value,
        overlaps: bool,
    ) -> Result<()> {
        let target = self.realigned(target);
        let (source, align, has_cells) = match source {
            Source::Memory(from, access) => {
                let access = self.realigned(access);
                (Source::Memory(from, access), access.align.min(target.align), self.has_cells(from))
            }
            Source::Byte(_) => (source, target.align, false),
        };
        let length = self.builder.resize(Type::B32, length);
        let fixed =
            self.builder.as_constant(length).map(|length| length as u32).filter(|_| !overlaps);
        let chunk =
            Chunk::largest(align, fixed.map_or_else(|| self.known_alignment(length), |_| u32::MAX));
        let Some(fixed) = fixed else {
            return self.transfer_in_loop(root, target, source, (length, chunk), overlaps);
        };
        let spares_cells =
            (has_cells || self.has_cells(root)) && fixed <= MAX_UNROLLED_BYTES_IN_CELLS;
        let mut done = 0;
        if fixed / chunk.bytes() > MAX_UNROLLED && !spares_cells {
            done = fixed - fixed % chunk.bytes();
            let length = self.builder.u32(done);
            self.transfer_in_loop(root, target, source, (length, chunk), false)?;
        }
        while done < fixed {
            let (offset, chunk) = (self.builder.u32(done), Chunk::largest(align, fixed - done));
            self.transfer_chunk(
                root,
                target,
                source,
                (offset, 1 << (done | align).trailing_zeros()),
                chunk,
            )?;
            done += chunk.bytes();
        }
        Ok(())
    }

    fn transfer_in_loop(
        &mut self,
        root: RootId,
        target: Access,
        source: Source,
        (length, chunk): (Value, Chunk),
        overlaps: bool,
    ) -> Result<()> {
        let (zero, step) = (self.builder.u32(0), self.builder.u32(chunk.bytes()));
        // Going from the end, a move upward reads each byte before it overwrites it.
        let is_backward = match source {
            Source::Memory(_, source) if overlaps => {
                self.compare_places(Op::ULess, [source.pointer, target.pointer])
            }
            _ => self.builder.bool(false),
        };
        let last = self.builder.sub(length, step);
        self.repeat([zero, length, step], |lifter, forward| {
            let backward = lifter.builder.sub(last, forward);
            let offset = lifter.builder.select(is_backward, backward, forward);
            lifter.transfer_chunk(root, target, source, (offset, chunk.bytes()), chunk)
        })
    }

    /// Moves the chunk at `offset`, which is a multiple of `align`.
    fn transfer_chunk(
        &mut self,
        root: RootId,
        target: Access,
        source: Source,
        (offset, align): (Value, u32),
        chunk: Chunk,
    ) -> Result<()> {
        self.spend(1)?;
        let moved = |lifter: &mut Self, access: Access| Access {
            pointer: lifter.offset_by(access.pointer, offset),
            align: access.align.min(align),
            ..access
        };
        let values = match source {
            Source::Memory(from, access) => {
                let access = moved(self, access);
                self.read(from, access, chunk.ty, chunk.count)?
            }
            Source::Byte(byte) => {
                let byte = self.builder.resize(chunk.ty, byte);
                [self.builder.binary_with(Op::Mul, byte, EVERY_BYTE); MAX_COMPONENTS]
            }
        };
        let target = moved(self, target);
        self.write(root, target, &values[..chunk.count])
    }
}
