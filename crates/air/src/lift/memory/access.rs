//! Loads and stores of any type, as runs of up to four scalars.

use shadelift_ir::interface::ResourceKind;
use shadelift_ir::{Error, Flags, Op, Place, Result, Type, Value};

use super::{Root, RootId, RootKind, RootSet};
use crate::lift::Lifter;
use crate::lift::values::{Kind, Lanes, Leaf, Run, Scalar};
use crate::llvm::{self, Instruction, List, TypeId};

/// The IR's limits on one access.
pub(super) const MAX_COMPONENTS: usize = 4;
const MAX_ALIGNMENT: u32 = 16;

/// Where an access goes, and what the source promises about it.
#[derive(Clone, Copy)]
pub(in crate::lift) struct Access {
    pub pointer: Scalar,
    pub align: u32,
    pub flags: Flags,
}

impl Access {
    pub fn new(pointer: Scalar, align: u32) -> Self {
        Self { pointer, align, flags: Flags::NONE }
    }
}

/// The IR type that a leaf is in memory, unless its size is not a power of two.
fn memory_type(kind: Kind) -> Option<Type> {
    Type::from_bits(kind.bytes() * 8).filter(|_| !kind.is_pointer())
}

impl Lifter<'_> {
    /// The access that a `load` or `store` of the type `ty` makes.
    pub(in crate::lift) fn stated_access(
        &self,
        instruction: &Instruction,
        pointer: Scalar,
        ty: TypeId,
    ) -> Access {
        let natural = self.module.types.layout(ty).align.min(MAX_ALIGNMENT.into()) as u32;
        let align = if instruction.align == 0 { natural } else { instruction.align };
        Access {
            pointer,
            align,
            flags: Flags::VOLATILE.when(instruction.flags.contains(llvm::Flags::VOLATILE)),
        }
    }

    pub(super) fn access_at(&mut self, access: Access, offset: u32) -> Access {
        let align = 1 << (access.align | offset).trailing_zeros();
        Access { pointer: self.advance(access.pointer, offset.into()), align, ..access }
    }

    pub(super) fn constant_offset(&self, access: Access) -> Option<u32> {
        self.builder.as_constant(access.pointer.value).map(|offset| offset as u32)
    }

    fn memory_leaves(&mut self, ty: TypeId) -> Result<List> {
        let (element, lanes) = self.module.types.lanes(ty);
        if lanes > 1
            && self
                .module
                .types
                .scalar_bits(element)
                .is_some_and(|bits| bits < 8 || !bits.is_power_of_two())
        {
            return Err(Error::unsupported(
                "a vector whose lanes are not whole bytes is kept in memory",
            ));
        }
        self.leaves_of(ty)
    }

    /// How many leaves from `first` on can go in one access.
    fn group_length(&self, leaves: List, first: usize) -> usize {
        let leaves = &self.leaves[leaves.range()][first..];
        let Leaf { kind, offset } = leaves[0];
        let follows = |&(leaf, position): &(&Leaf, u32)| {
            leaf.kind == kind && leaf.offset == offset + position * kind.bytes()
        };
        let longest = if memory_type(kind).is_some() { MAX_COMPONENTS } else { 1 };
        leaves.iter().zip(0..).take(longest).take_while(follows).count()
    }

    pub(in crate::lift) fn load(&mut self, access: Access, ty: TypeId) -> Result<Run> {
        let leaves = self.memory_leaves(ty)?;
        self.through(access.pointer, ty, &mut |lifter, root| {
            let (mut group, mut values) = (0..0, [Value::NONE; MAX_COMPONENTS]);
            lifter.collect(leaves.len(), |lifter, position| {
                let Leaf { kind, offset } = lifter.leaf(leaves, position);
                let Some(width) = memory_type(kind) else {
                    let access = lifter.access_at(access, offset);
                    return lifter.load_irregular(root, access, kind);
                };
                if position == group.end {
                    group = position..position + lifter.group_length(leaves, position);
                    let access = lifter.access_at(access, offset);
                    values = lifter.read(root, access, width, group.len())?;
                }
                let value = lifter.narrow(values[position - group.start], kind.bits());
                if kind != Kind::Integer(64) {
                    return Ok(value.into());
                }
                let access = lifter.access_at(access, offset);
                lifter.integer_as_loaded(root, access, value)
            })
        })
    }

    /// A 64-bit integer from memory, which may be a pointer on its way elsewhere.
    fn integer_as_loaded(&mut self, root: RootId, access: Access, value: Value) -> Result<Scalar> {
        if self.roots[root].is_owned() {
            return Ok(Scalar {
                roots: self.roots.read_stored(root, self.constant_offset(access))?,
                ..value.into()
            });
        }
        let Some((handle, is_handle)) = self.load_handle(root, access, None)? else {
            return Ok(value.into());
        };
        let bits = self.builder.pack(handle.value, handle.tag);
        Ok(Scalar { roots: handle.roots, ..self.builder.select(is_handle, bits, value).into() })
    }

    /// Loads a pointer, or an integer such as `i24`.
    fn load_irregular(&mut self, root: RootId, access: Access, kind: Kind) -> Result<Scalar> {
        if let Kind::Pointer(space) = kind {
            return self.load_pointer(root, access, space);
        }
        let mut joined = self.builder.constant(kind.width(), 0);
        for byte in 0..kind.bytes() {
            let access = self.access_at(access, byte);
            let [part, ..] = self.read(root, access, Type::B8, 1)?;
            let moved = self.move_bits(part, (byte * 8).into(), kind.width());
            joined = self.builder.or(joined, moved);
        }
        Ok(self.narrow(joined, kind.bits()).into())
    }

    fn load_pointer(&mut self, root: RootId, access: Access, space: u32) -> Result<Scalar> {
        if let Some((handle, _)) = self.load_handle(root, access, Some(space))? {
            return Ok(handle);
        }
        let [value, tag, ..] = self.read(root, access, Type::B32, 2)?;
        let stored = match self.roots[root].is_owned() {
            true => self.roots.read_stored(root, self.constant_offset(access))?,
            false => RootSet::EMPTY,
        };
        // Zeros of any type make a null pointer.
        let roots = if stored == RootSet::EMPTY {
            RootSet::ADDRESSES
        } else {
            self.roots.union(stored, RootSet::NULL)?
        };
        Ok(Scalar { value, tag, roots })
    }

    pub(in crate::lift) fn store(&mut self, access: Access, run: Run, ty: TypeId) -> Result<()> {
        let leaves = self.memory_leaves(ty)?;
        self.check_fit(run, leaves)?;
        self.for_each_root(access.pointer, &mut |lifter, root| {
            lifter.spend(leaves.len())?;
            let mut position = 0;
            while position < leaves.len() {
                let count = lifter.group_length(leaves, position);
                let Leaf { kind, offset } = lifter.leaf(leaves, position);
                let group =
                    List::new(run.range().start + position, run.range().start + position + count);
                let access = lifter.access_at(access, offset);
                lifter.store_group(root, access, kind, group)?;
                position += count;
            }
            Ok(())
        })
    }

    /// Stores a scalar or a vector of numbers that has no type in the module.
    pub(in crate::lift) fn store_lanes(&mut self, access: Access, lanes: Lanes) -> Result<()> {
        self.for_each_root(access.pointer, &mut |lifter, root| {
            lanes.run.range().zip(0..).try_for_each(|(scalar, lane)| {
                let access = lifter.access_at(access, lane * lanes.kind.bytes());
                lifter.store_group(root, access, lanes.kind, List::new(scalar, scalar + 1))
            })
        })
    }

    fn store_group(&mut self, root: RootId, access: Access, kind: Kind, group: Run) -> Result<()> {
        let first = self.at(group, 0);
        if kind.is_pointer() {
            return self.store_pointer(root, access, first);
        }
        let Some(width) = memory_type(kind) else {
            return (0..kind.bytes()).try_for_each(|byte| {
                let part = self.move_bits(first.value, -i64::from(byte * 8), Type::B8);
                let access = self.access_at(access, byte);
                self.write(root, access, &[part])
            });
        };
        let mut values = [Value::NONE; MAX_COMPONENTS];
        for (position, value) in values.iter_mut().enumerate().take(group.len()) {
            let scalar = self.at(group, position);
            *value = self.builder.resize(width, scalar.value);
            if scalar.roots != RootSet::EMPTY {
                let access = self.access_at(access, position as u32 * kind.bytes());
                self.record_stored(root, self.constant_offset(access), scalar.roots)?;
            }
        }
        self.write(root, access, &values[..group.len()])
    }

    pub(super) fn store_pointer(
        &mut self,
        root: RootId,
        access: Access,
        pointer: Scalar,
    ) -> Result<()> {
        self.record_stored(root, self.constant_offset(access), pointer.roots)?;
        self.write(root, access, &[pointer.value, pointer.tag])
    }

    /// Notes that pointers into `stored` are written to `root`.
    pub(super) fn record_stored(
        &mut self,
        root: RootId,
        offset: Option<u32>,
        stored: RootSet,
    ) -> Result<()> {
        if self.roots[root].is_owned() {
            return self.roots.write_stored(root, offset, stored);
        }
        if self.roots.members(stored).iter().any(|&root| root > RootId::ADDRESSES) {
            return Err(Error::unsupported(
                "a pointer to a binding is stored in a buffer, which needs its device address",
            ));
        }
        Ok(())
    }

    /// Reads `count` values that follow one another.
    pub(super) fn read(
        &mut self,
        root: RootId,
        access: Access,
        ty: Type,
        count: usize,
    ) -> Result<[Value; MAX_COMPONENTS]> {
        let mut values = [Value::NONE; MAX_COMPONENTS];
        // An array of handles has no bytes, and the caller puts the handles in their place.
        if matches!(self.roots[root], Root { kind: RootKind::Handles { .. }, template: None, .. }) {
            return Ok([self.builder.constant(ty, 0); MAX_COMPONENTS]);
        }
        let bytes = ty.bytes() * count as u32;
        let cells = self.cells_for(root, access, bytes, false);
        let table = match (self.roots[root].resource_kind(), self.constant_offset(access)) {
            (Some(ResourceKind::Table { words }), Some(offset)) => Some((words, offset)),
            _ => None,
        };
        if let Some((words, offset)) = table {
            let byte = |at: u64| {
                words.get(at as usize / 4).map_or(0, |word| word.to_le_bytes()[at as usize % 4])
            };
            for (value, position) in values[..count].iter_mut().zip(0..) {
                let start = u64::from(offset) + position * u64::from(ty.bytes());
                let bits = (start..start + u64::from(ty.bytes()))
                    .rev()
                    .fold(0, |bits, at| bits << 8 | u64::from(byte(at)));
                *value = self.builder.constant(ty, bits);
            }
        } else if let Some((cells, offset)) = cells {
            for (value, position) in values[..count].iter_mut().zip(0..) {
                *value = self.read_cells(cells, offset + position * ty.bytes(), ty);
            }
        } else {
            let place = self.place(root, access)?;
            let tuple = self.builder.load_tuple(place, ty, count);
            for (value, position) in values[..count].iter_mut().zip(0..) {
                *value = self.builder.extract(tuple, position);
            }
        }
        Ok(values)
    }

    /// Writes up to four values of one type, one after another.
    pub(super) fn write(&mut self, root: RootId, access: Access, values: &[Value]) -> Result<()> {
        let bytes = self.builder.type_of(values[0]).bytes();
        if let Some((cells, offset)) =
            self.cells_for(root, access, bytes * values.len() as u32, true)
        {
            for (&value, position) in values.iter().zip(0..) {
                self.write_cells(cells, offset + position * bytes, value);
            }
            return Ok(());
        }
        self.mark_written(root)?;
        let place = self.place(root, access)?;
        self.builder.store(place, values);
        Ok(())
    }

    pub(in crate::lift) fn mark_written(&mut self, id: RootId) -> Result<()> {
        let root = &mut self.roots[id];
        root.is_written = true;
        match &mut root.template {
            Some(template)
                if matches!(
                    template.kind,
                    ResourceKind::Table { .. } | ResourceKind::UniformBuffer { .. }
                ) =>
            {
                return Err(Error::malformed(format!(
                    "the code writes to `{}`, which is constant",
                    template.name
                )));
            }
            // Reads of it may have been merged.
            Some(template) if !template.writable => {
                (template.writable, self.roots.is_stale) = (true, true)
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn place(&mut self, root: RootId, access: Access) -> Result<Place> {
        if matches!(self.roots[root].kind, RootKind::Texture | RootKind::Sampler { .. }) {
            return Err(Error::unsupported("a texture or sampler is used as memory"));
        }
        let resource = self.resource(root)?;
        let Scalar { value, tag, .. } = access.pointer;
        let offset = if root == RootId::ADDRESSES { self.builder.pack(value, tag) } else { value };
        let fixed = self.builder.as_constant(offset);
        let mut flags = access.flags;
        match &mut self.builder.interface[resource].kind {
            ResourceKind::UniformBuffer { size, is_indexed } => {
                *is_indexed |= fixed.is_none_or(|offset| offset >= u64::from(*size));
                flags = flags.without(Flags::VOLATILE);
            }
            ResourceKind::StorageBuffer { .. } if flags.contains(Flags::VOLATILE) => {
                self.builder.interface[resource].coherent = true;
            }
            _ => {}
        }
        let align = fixed.map_or(access.align, |offset| {
            1 << (offset | u64::from(MAX_ALIGNMENT)).trailing_zeros()
        });
        Ok(Place {
            alignment: align.min(MAX_ALIGNMENT) as u8,
            flags,
            ..Place::new(resource, offset)
        })
    }

    /// The largest power of two, up to the widest access, that is known to divide `value`.
    pub(super) fn known_alignment(&self, value: Value) -> u32 {
        1 << (self.builder.possible_ones(value) | u64::from(MAX_ALIGNMENT)).trailing_zeros()
    }

    /// Runs `body` with the numbers from `first` up to `end`, in steps of `step`.
    pub(in crate::lift) fn repeat(
        &mut self,
        [first, end, step]: [Value; 3],
        body: impl FnOnce(&mut Self, Value) -> Result<()>,
    ) -> Result<()> {
        let counter = self.builder.variable(first);
        let label = self.builder.begin_loop();
        let current = self.builder.get(counter);
        let is_done = self.builder.binary(Op::ULessEqual, end, current);
        self.builder.break_if(label, is_done);
        body(self, current)?;
        let next = self.builder.add(current, step);
        self.builder.set(counter, next);
        self.builder.end_loop();
        Ok(())
    }
}
