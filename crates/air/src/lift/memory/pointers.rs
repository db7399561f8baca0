//! Arithmetic on pointers, and the choice among a pointer's roots.

use shadelift_ir::{Error, Op, ResourceId, Result, Type, Value};

use super::roots::FIRST_TAG;
use super::{RootId, RootKind, RootSet};
use crate::lift::Lifter;
use crate::lift::numbers::Sign;
use crate::lift::values::{Run, Scalar};
use crate::llvm::{self, TypeId, ValueId};

impl Lifter<'_> {
    /// A pointer to the start of a root.
    pub(in crate::lift) fn pointer_to(&mut self, root: RootId) -> Scalar {
        Scalar {
            value: self.builder.u32(0),
            tag: self.builder.u32(root.tag()),
            roots: self.roots.only(root),
        }
    }

    /// The tag of every pointer into `roots`, if they all have the same.
    pub(in crate::lift) fn fixed_tag(&mut self, roots: RootSet) -> Option<Value> {
        match *self.roots.members(roots) {
            [root] if root != RootId::ADDRESSES => Some(self.builder.u32(root.tag())),
            _ => None,
        }
    }

    /// The resource of a root, which is declared on first use.
    pub(in crate::lift) fn resource(&mut self, id: RootId) -> Result<ResourceId> {
        let root = &mut self.roots[id];
        match (root.resources[0], &root.template, &root.kind) {
            (Some(resource), ..) => Ok(resource),
            (_, Some(template), _) => {
                Ok(*root.resources[0].insert(self.builder.add_resource(template.clone())))
            }
            (.., RootKind::Opaque(what)) => {
                Err(Error::unsupported(format!("the code looks inside a handle for {what}")))
            }
            _ => Err(Error::unsupported("the code looks inside a handle")),
        }
    }

    pub(in crate::lift) fn element_pointer(
        &mut self,
        source: TypeId,
        base: ValueId,
        indices: &[ValueId],
    ) -> Result<Run> {
        let types = &self.module.types;
        let base = self.pointer(base)?;
        let width = self.offset_width(base);
        let (mut fixed, mut computed) = (0u64, self.builder.constant(width, 0));
        let mut ty = source;
        for (position, &index) in indices.iter().enumerate() {
            if position > 0 {
                let outer = ty;
                let number = self.module.constant_bits(index).unwrap_or(u64::MAX);
                ty = types.member(outer, number)?;
                if let llvm::Type::Struct { fields, .. } = types[outer] {
                    fixed = fixed.wrapping_add(types.fields(fields)[number as usize].offset);
                    continue;
                }
            }
            let (index, bits) = self.integer(index)?;
            let stride = types.layout(ty).size;
            if let Some(number) = self.builder.as_constant(index) {
                fixed = fixed
                    .wrapping_add((llvm::sign_extend(number, bits) as u64).wrapping_mul(stride));
            } else {
                let index = self.extend(index, bits, Sign::Signed, width);
                let step = self.builder.binary_with(Op::Mul, index, stride);
                computed = self.builder.add(computed, step);
            }
        }
        // The constant goes last, where it folds with those of later instructions.
        let moved = self.offset_by(base, computed);
        let moved = self.advance(moved, fixed);
        Ok(self.single(moved))
    }

    /// The width that a pointer's arithmetic needs.
    pub(in crate::lift) fn offset_width(&self, pointer: Scalar) -> Type {
        if self.roots.has_addresses(pointer.roots) { Type::B64 } else { Type::B32 }
    }

    pub(in crate::lift) fn advance(&mut self, pointer: Scalar, bytes: u64) -> Scalar {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.builder.constant(self.offset_width(pointer), bytes);
        self.offset_by(pointer, bytes)
    }

    /// Moves a pointer by a signed number of bytes.
    pub(in crate::lift) fn offset_by(&mut self, pointer: Scalar, bytes: Value) -> Scalar {
        let width = self.offset_width(pointer);
        let builder = &mut *self.builder;
        let bytes = builder.resize_signed(width, bytes);
        if width == Type::B32 {
            return Scalar { value: builder.add(pointer.value, bytes), ..pointer };
        }
        let address = builder.pack(pointer.value, pointer.tag);
        let sum = builder.add(address, bytes);
        let [value, high] = builder.unpack(sum);
        let is_address = self.points_into(pointer, RootId::ADDRESSES);
        Scalar { value, tag: self.builder.select(is_address, high, pointer.tag), ..pointer }
    }

    pub(super) fn points_into(&mut self, pointer: Scalar, root: RootId) -> Value {
        match root {
            RootId::ADDRESSES if pointer.roots == RootSet::ADDRESSES => self.builder.bool(true),
            RootId::ADDRESSES => self.builder.binary_with(Op::ULess, pointer.tag, FIRST_TAG.into()),
            _ => self.builder.binary_with(Op::Equal, pointer.tag, root.tag().into()),
        }
    }

    /// Runs `access` on whichever root `pointer` has at run time. Its results have the type `ty`.
    /// Through a null pointer nothing happens, and the results are zeros.
    pub(in crate::lift) fn through(
        &mut self,
        pointer: Scalar,
        ty: TypeId,
        access: &mut dyn FnMut(&mut Self, RootId) -> Result<Run>,
    ) -> Result<Run> {
        let fixed =
            self.builder.as_constant(pointer.tag).filter(|_| pointer.roots != RootSet::ADDRESSES);
        let roots =
            fixed.map_or(pointer.roots, |tag| self.roots.only(self.roots.with_tag(tag as u32)));
        let first = usize::from(self.roots.members(roots).first() == Some(&RootId::NULL));
        match self.roots.members(roots)[first..] {
            [] => return self.zeros(ty, RootSet::NULL),
            [root] => return access(self, root),
            _ => {}
        }
        let (leaves, carriers) = (self.leaves_of(ty)?, self.declare_carriers(ty)?);
        let merged = self.undefined(ty)?;
        for position in first..self.roots.members(roots).len() {
            let root = self.roots.members(roots)[position];
            let is_chosen = self.points_into(pointer, root);
            self.spend(1)?;
            self.builder.begin_if(is_chosen);
            let run = access(self, root)?;
            self.check_fit(run, leaves)?;
            self.set_carriers(carriers, run);
            self.builder.end_if();
            for (target, source) in merged.range().zip(run.range()) {
                self.scalars[target].roots =
                    self.roots.union(self.scalars[target].roots, self.scalars[source].roots)?;
            }
        }
        self.collect(merged.len(), |lifter, position| {
            Ok(lifter.get_carrier(carriers, position, lifter.at(merged, position).roots))
        })
    }

    /// As [`Self::through`], for an access with no result.
    pub(in crate::lift) fn for_each_root(
        &mut self,
        pointer: Scalar,
        access: &mut dyn FnMut(&mut Self, RootId) -> Result<()>,
    ) -> Result<()> {
        let void = self.module.types.void();
        self.through(pointer, void, &mut |lifter, root| {
            access(lifter, root).map(|()| Run::default())
        })
        .map(drop)
    }
}
