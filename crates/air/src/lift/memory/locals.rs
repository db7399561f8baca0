//! A thread's own variables. One that is reached only at constant offsets never gets memory: its
//! bytes are [`Cell`]s, one SSA variable for each field, and any access is cut from those.

use shadelift_ir::interface::{Resource, ResourceKind, Space};
use shadelift_ir::{Error, Op, Result, Type, Value, Variable};

use super::{Access, Root, RootId, RootKey, RootKind};
use crate::lift::Lifter;
use crate::lift::values::Run;
use crate::llvm::{List, TypeId, ValueId, low_bits};

/// Larger variables are arrays that a loop indexes anyway.
const MAX_BYTES_IN_CELLS: u64 = 256;
/// LLVM leaves an `alloca` undefined. A larger one is not cleared, which drivers compile word by word.
const MAX_CLEARED_BYTES: u64 = 1024;

#[derive(Clone, Copy)]
pub(in crate::lift) struct Cell {
    offset: u32,
    ty: Type,
    variable: Variable,
    /// What it holds from now on, once the static initializers have run. Unlike a variable, this
    /// stays a constant inside loops.
    frozen: Value,
}

impl Lifter<'_> {
    /// The size of something that the shader declares, in whole words.
    pub(in crate::lift) fn declared_size(&self, bytes: u64) -> Result<u32> {
        let limit = self.options.limits.declared_bytes;
        let rounded =
            bytes.max(1).checked_next_multiple_of(4).filter(|&bytes| bytes <= limit.into());
        rounded
            .map(|bytes| bytes as u32)
            .ok_or_else(|| Error::limit(format!("a variable has over {limit} bytes")))
    }

    pub(in crate::lift) fn alloca(
        &mut self,
        key: RootKey,
        ty: TypeId,
        count: ValueId,
        may_have_cells: bool,
    ) -> Result<Run> {
        let count = self.module.constant_bits(count);
        let count = count
            .ok_or_else(|| Error::unsupported("an alloca has a length that is not constant"))?;
        let root = self.add_local(key, ty, count, may_have_cells)?;
        let pointer = self.pointer_to(root);
        Ok(self.single(pointer))
    }

    /// Starts the life of `count` values of the type `ty`. Cells last only as long as the construct
    /// being built, so `may_have_cells` says that all uses are inside it.
    pub(in crate::lift) fn add_local(
        &mut self,
        key: RootKey,
        ty: TypeId,
        count: u64,
        may_have_cells: bool,
    ) -> Result<RootId> {
        let bytes = self.module.types.layout(ty).size.saturating_mul(count);
        let root = match self.roots.find(key) {
            Some(root) => root,
            None => {
                let memory = ResourceKind::Memory {
                    space: Space::Private,
                    size: self.declared_size(bytes)?,
                };
                let needs_memory = !may_have_cells || count != 1 || bytes > MAX_BYTES_IN_CELLS;
                let mut template =
                    Resource::new(format!("local{}", self.roots.iter().len()), memory);
                template.uninitialized =
                    matches!(key, RootKey::Value { .. }) && bytes > MAX_CLEARED_BYTES;
                self.roots.add(
                    key,
                    Root::new(RootKind::Local { ty, cells: None, needs_memory }, template),
                )?
            }
        };
        if matches!(self.roots[root].kind, RootKind::Local { needs_memory: false, .. }) {
            let cells = self.declare_cells(ty, bytes as u32)?;
            self.roots[root].kind = RootKind::Local { ty, cells: Some(cells), needs_memory: false };
        }
        Ok(root)
    }

    /// Covers a type with cells: one for each field, two for a 64-bit one, and some for padding.
    fn declare_cells(&mut self, ty: TypeId, size: u32) -> Result<List> {
        let leaves = self.leaves_of(ty)?;
        let start = self.cells.len();
        let mut offset = 0;
        let edges = self.leaves[leaves.range()]
            .iter()
            .flat_map(|leaf| [leaf.offset, leaf.offset + leaf.kind.bytes()]);
        for edge in edges.chain([size]) {
            while offset < edge.min(size) {
                let fits = |ty: &Type| offset + ty.bytes() <= edge && offset % ty.bytes() == 0;
                let ty = [Type::B32, Type::B16].into_iter().find(fits).unwrap_or(Type::B8);
                self.cells.push(Cell {
                    offset,
                    ty,
                    variable: self.builder.unset_variable(ty),
                    frozen: Value::NONE,
                });
                offset += ty.bytes();
            }
        }
        self.spend(self.cells.len() - start)?;
        Ok(List::new(start, self.cells.len()))
    }

    /// Ends the life of a local, so that a dangling pointer cannot reach variables that have ended.
    pub(in crate::lift) fn end_local(&mut self, key: RootKey) {
        if let Some(root) = self.roots.find(key)
            && let RootKind::Local { cells, .. } = &mut self.roots[root].kind
        {
            *cells = None;
        }
    }

    pub(super) fn freeze(&mut self, root: RootId) {
        if let RootKind::Local { cells: Some(cells), .. } = self.roots[root].kind {
            for cell in &mut self.cells[cells.range()] {
                cell.frozen = self.builder.get(cell.variable);
            }
        }
    }

    pub(super) fn has_cells(&self, root: RootId) -> bool {
        matches!(self.roots[root].kind, RootKind::Local { cells: Some(_), .. })
    }

    /// The cells of `root` and the offset in them, if they can serve this access. If not, the root
    /// gets memory from now on.
    pub(super) fn cells_for(
        &mut self,
        root: RootId,
        access: Access,
        bytes: u32,
        writes: bool,
    ) -> Option<(List, u32)> {
        let RootKind::Local { cells, .. } = self.roots[root].kind else { return None };
        let served = cells.zip(self.constant_offset(access)).filter(|&(cells, offset)| {
            self.cells[cells.range()].last().is_some_and(|last| {
                offset.saturating_add(bytes) <= last.offset + last.ty.bytes()
                    && !(writes && last.frozen.is_some())
            })
        });
        if served.is_none() {
            self.give_memory(root);
        }
        served
    }

    pub(super) fn give_memory(&mut self, root: RootId) {
        if let RootKind::Local { cells, needs_memory: needs_memory @ false, .. } =
            &mut self.roots[root].kind
        {
            (*cells, *needs_memory) = (None, true);
            self.roots.is_stale = true;
        }
    }

    /// The positions in [`Lifter::cells`] of those that hold some of the bytes of a value.
    fn overlapping(&self, cells: List, offset: u32, ty: Type) -> std::ops::Range<usize> {
        let (all, start) = (&self.cells[cells.range()], cells.range().start);
        let first = all.partition_point(|cell| cell.offset + cell.ty.bytes() <= offset);
        start + first..start + all.partition_point(|cell| cell.offset < offset + ty.bytes())
    }

    pub(super) fn read_cells(&mut self, cells: List, offset: u32, ty: Type) -> Value {
        if ty == Type::B64 {
            let [low, high] =
                [offset, offset + 4].map(|offset| self.read_cells(cells, offset, Type::B32));
            return self.builder.pack(low, high);
        }
        let mut joined = self.builder.constant(ty, 0);
        for position in self.overlapping(cells, offset, ty) {
            let cell = self.cells[position];
            let contents = cell.frozen.present().unwrap_or_else(|| self.builder.get(cell.variable));
            let part =
                self.move_bits(contents, (i64::from(cell.offset) - i64::from(offset)) * 8, ty);
            joined = self.builder.or(joined, part);
        }
        joined
    }

    pub(super) fn write_cells(&mut self, cells: List, offset: u32, value: Value) {
        let ty = self.builder.type_of(value);
        if ty == Type::B64 {
            let [low, high] = self.builder.unpack(value);
            self.write_cells(cells, offset, low);
            return self.write_cells(cells, offset + 4, high);
        }
        for position in self.overlapping(cells, offset, ty) {
            let cell = self.cells[position];
            let mut contents =
                self.move_bits(value, (i64::from(offset) - i64::from(cell.offset)) * 8, cell.ty);
            let below = |offset: u32| low_bits(u64::MAX, offset.saturating_sub(cell.offset) * 8);
            let kept = (below(offset) | !below(offset + ty.bytes())) & cell.ty.mask();
            if kept != 0 {
                let old = self.builder.get(cell.variable);
                let old = self.builder.binary_with(Op::And, old, kept);
                contents = self.builder.or(contents, old);
            }
            self.builder.set(cell.variable, contents);
        }
    }
}
