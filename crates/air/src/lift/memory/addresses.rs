//! Pointers as numbers: comparisons, null tests, and conversions to and from integers.
//!
//! A tag and an offset are as good as an address, but for what only the host knows: a slot may be null,
//! and two may lie in one buffer. Where the code could tell, and the options do not say, it asks run-time
//! data. `mask != input` on two arguments is thus `address(mask) != address(input)`, while `p != end` in
//! one buffer compares offsets.

use shadelift_ir::interface::{ResourceKind, RuntimeValue};
use shadelift_ir::{Flags, Op, Result, Type, Value};

use super::{Junction, RootId, RootKind, RootSet, demand, space};
use crate::lift::Lifter;
use crate::lift::values::{Run, Scalar, mismatch};
use crate::llvm::{Instruction, ValueId};

impl Lifter<'_> {
    fn is_buffer(&self, root: RootId) -> bool {
        let is_handle =
            matches!(self.roots[root].kind, RootKind::Texture | RootKind::Sampler { .. });
        !is_handle && self.roots[root].slot().is_some()
    }

    fn members_where(&self, roots: RootSet, test: fn(&Self, RootId) -> bool) -> Vec<RootId> {
        self.roots.members(roots).iter().copied().filter(|&root| test(self, root)).collect()
    }

    /// Whether a pointer or handle comes from null, or from a slot with nothing bound.
    pub(in crate::lift) fn has_null_root(&mut self, pointer: Scalar) -> Result<Value> {
        let mut is_null = self.builder.is_zero(pointer.tag);
        for root in self.members_where(pointer.roots, Self::may_be_unbound) {
            let is_bound = self.ask_of_slot(root, pointer.value, RuntimeValue::IsBound)?;
            let (is_unbound, is_chosen) =
                (self.builder.is_zero(is_bound), self.points_into(pointer, root));
            is_null = self.builder.select(is_chosen, is_unbound, is_null);
        }
        Ok(is_null)
    }

    fn start_of(&mut self, buffer: RootId) -> Result<Value> {
        let first = self.builder.u32(0);
        let low = self.ask_of_slot(buffer, first, RuntimeValue::AddressLow)?;
        let high = self.ask_of_slot(buffer, first, RuntimeValue::AddressHigh)?;
        Ok(self.builder.pack(low, high))
    }

    /// A pointer's 64 bits, with the host's own address for one into a bound buffer.
    fn address_of(&mut self, pointer: Scalar) -> Result<Value> {
        let mut address = self.builder.pack(pointer.value, pointer.tag);
        for root in self.members_where(pointer.roots, Self::is_buffer) {
            let (start, offset) =
                (self.start_of(root)?, self.builder.resize(Type::B64, pointer.value));
            let (sum, is_chosen) =
                (self.builder.add(start, offset), self.points_into(pointer, root));
            address = self.builder.select(is_chosen, sum, address);
        }
        Ok(address)
    }

    /// Whether one may point into a bound buffer, and the other into another, or through an address.
    fn may_overlap(&self, [left, right]: [Scalar; 2]) -> bool {
        let is_outside = |lifter: &Self, root| root == RootId::ADDRESSES || lifter.is_buffer(root);
        let [left, right] = [left, right].map(|it| self.members_where(it.roots, is_outside));
        let meet = |one: RootId, other: RootId| {
            let is_address = [one, other].contains(&RootId::ADDRESSES);
            one != other && (is_address || !self.options.air.other_slots_distinct)
        };
        left.iter().any(|&one| right.iter().any(|&other| meet(one, other)))
    }

    /// `pointer`, with the null tag if its slot is empty and `other` may be null.
    fn beside_null(&mut self, pointer: Scalar, other: Scalar) -> Result<Scalar> {
        let may_meet = self.roots.members(other.roots).first() == Some(&RootId::NULL)
            && !self.members_where(pointer.roots, Self::may_be_unbound).is_empty();
        if !may_meet {
            return Ok(pointer);
        }
        let is_null = self.has_null_root(pointer)?;
        Ok(Scalar { tag: self.builder.replace_if(is_null, 0, pointer.tag), ..pointer })
    }

    pub(in crate::lift) fn compare_pointers(
        &mut self,
        op: Op,
        [left, right]: [Scalar; 2],
    ) -> Result<Value> {
        if left.tag == right.tag {
            return Ok(self.compare_places(op, [left, right]));
        }
        if self.may_overlap([left, right]) {
            let (left, right) = (self.address_of(left)?, self.address_of(right)?);
            return Ok(self.builder.binary(op, left, right));
        }
        let (left, right) = (self.beside_null(left, right)?, self.beside_null(right, left)?);
        Ok(self.compare_places(op, [left, right]))
    }

    /// Compares tags and offsets, as if no two roots overlapped.
    pub(super) fn compare_places(&mut self, op: Op, [left, right]: [Scalar; 2]) -> Value {
        if left.tag == right.tag {
            return self.builder.binary(op, left.value, right.value);
        }
        if matches!(op, Op::Equal | Op::NotEqual) {
            let offsets = self.builder.binary(op, left.value, right.value);
            let tags = self.builder.binary(op, left.tag, right.tag);
            return self.builder.binary(
                if op == Op::Equal { Op::And } else { Op::Or },
                offsets,
                tags,
            );
        }
        let [left, right] = [left, right].map(|it| self.builder.pack(it.value, it.tag));
        self.builder.binary(op, left, right)
    }

    /// Compares 64-bit integers that may be pointers on their way through memory.
    pub(in crate::lift) fn compare_moved_pointers(
        &mut self,
        op: Op,
        integers: [Scalar; 2],
    ) -> Result<Value> {
        if !matches!(op, Op::Equal | Op::NotEqual) {
            return Ok(self.builder.binary(op, integers[0].value, integers[1].value));
        }
        let pointers = integers.map(|integer| {
            let [value, tag] = self.builder.unpack(integer.value);
            let roots = if integer.roots == RootSet::EMPTY { RootSet::NULL } else { integer.roots };
            Scalar { value, tag, roots }
        });
        self.compare_pointers(op, pointers)
    }

    /// A subtraction of two pointers that have become integers.
    pub(in crate::lift) fn pointer_difference(&mut self, subtraction: &Instruction) -> Result<Run> {
        let Some([left, right]) = self.module.subtracted_pointers(subtraction) else {
            return mismatch();
        };
        // Through their integers, which are in scope where the pointers may not be.
        let integers = self.module.operands(subtraction);
        let (mut left_bits, mut right_bits) =
            (self.integer(integers[0])?.0, self.integer(integers[1])?.0);
        let roots = [left, right].map(|pointer| self.roots_of(pointer));
        if self.needs_addresses != Some(true) {
            let pointers = [(left_bits, roots[0]), (right_bits, roots[1])].map(|(bits, roots)| {
                let [value, tag] = self.builder.unpack(bits);
                Scalar { value, tag, roots }
            });
            if self.may_overlap(pointers) {
                (left_bits, right_bits) =
                    (self.address_of(pointers[0])?, self.address_of(pointers[1])?);
            }
        }
        let difference = self.builder.sub(left_bits, right_bits);
        Ok(self.single(difference))
    }

    fn roots_of(&self, pointer: ValueId) -> RootSet {
        let run = self.slots[pointer.index()].run.filter(|run| run.len() == 1);
        run.map_or(RootSet::EMPTY, |run| self.at(run, 0).roots)
    }

    pub(in crate::lift) fn pointer_to_integer(
        &mut self,
        pointer: Scalar,
        space: u32,
    ) -> Result<Value> {
        self.roots.write(Junction::Exposed(space), pointer.roots)?;
        if self.roots.members(pointer.roots).iter().any(|&root| self.is_buffer(root)) {
            let module = self.module;
            if *self.needs_addresses.get_or_insert_with(|| {
                *self.module_needs_addresses.get_or_init(|| demand::needs_addresses(module))
            }) {
                return self.address_of(pointer);
            }
        }
        Ok(self.builder.pack(pointer.value, pointer.tag))
    }

    pub(in crate::lift) fn integer_to_pointer(
        &mut self,
        integer: Scalar,
        space: u32,
    ) -> Result<Scalar> {
        let address = self.builder.resize(Type::B64, integer.value);
        let [mut value, mut tag] = self.builder.unpack(address);
        let exposed = self.roots.read(Junction::Exposed(space));
        if self.needs_addresses == Some(true) {
            for root in self.members_where(exposed, Self::is_buffer) {
                let (start, end) = (self.start_of(root)?, self.length_of(root)?);
                let (offset, end) =
                    (self.builder.sub(address, start), self.builder.resize(Type::B64, end));
                let is_inside = self.builder.binary(Op::ULessEqual, offset, end);
                let offset = self.builder.resize(Type::B32, offset);
                value = self.builder.select(is_inside, offset, value);
                tag = self.builder.replace_if(is_inside, root.tag().into(), tag);
            }
        }
        let known = self.roots.union(integer.roots, exposed)?;
        let may_be_address =
            integer.roots == RootSet::EMPTY && matches!(space, space::DEVICE | space::CONSTANT);
        let roots = self
            .roots
            .union(known, if may_be_address { RootSet::ADDRESSES } else { RootSet::NULL })?;
        Ok(Scalar { value, tag, roots })
    }

    fn length_of(&mut self, buffer: RootId) -> Result<Value> {
        let resource = self.resource(buffer)?;
        Ok(match self.builder.interface[resource].kind {
            ResourceKind::UniformBuffer { size, .. } => self.builder.u32(size),
            _ => self.builder.buffer_size(resource, Value::NONE, Flags::NONE),
        })
    }
}
