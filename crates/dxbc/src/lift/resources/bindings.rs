//! Finds the resource that an operand names.
//!
//! In shader model 5.1 an operand is a range and a register in it, which becomes an index into an
//! array of bindings. Before that, only class linkage computes a slot, and each slot is a binding of
//! its own, so the instruction is lifted once for each slot that it may name.

use rustc_hash::FxHashMap;
use shadelift_ir::interface::{NoteKind, ResourceKind};
use shadelift_ir::{Error, Flags, Op, ResourceId, Result, Value};

use super::buffers::ROW_BYTES;
use super::declare::{Slots, structured_buffer, texture};
use super::textures::{self, Source};
use crate::decode::{Instruction, Operand};
use crate::isa::{File, fields};
use crate::lift::Lifting;
use crate::lift::operands::undeclared;

#[derive(Default)]
pub(in crate::lift) struct Bindings {
    by_id: FxHashMap<(File, u32), Binding>,
    /// By file, space and first register.
    pub(super) by_register: FxHashMap<(File, u32, u32), ResourceId>,
    /// The hidden counter of each buffer that uses one.
    pub(super) counters: FxHashMap<ResourceId, ResourceId>,
    /// The slot that a computed operand of each file is taken to name, while an instruction is lifted.
    assumed: Vec<(File, u32)>,
    pub(super) has_coherent_view: bool,
    pub has_rasterizer_order: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub resource: ResourceId,
    /// The first register of its range.
    pub first: u32,
    /// The bytes of a structure, if it is structured.
    pub stride: Option<u32>,
}

/// One resource, as an instruction names it.
#[derive(Clone, Copy)]
pub(super) struct Handle {
    pub resource: ResourceId,
    /// Which of an array of bindings, or [`Value::NONE`].
    pub index: Value,
    pub flags: Flags,
    pub stride: Option<u32>,
}

impl Bindings {
    pub(super) fn insert(&mut self, file: File, id: u32, binding: Binding) -> Result<Binding> {
        match self.by_id.insert((file, id), binding) {
            Some(_) => Err(Error::malformed("the register is declared already")),
            None => Ok(binding),
        }
    }

    #[inline]
    pub(super) fn get(&self, file: File, id: u32) -> Result<Binding> {
        self.by_id.get(&(file, id)).copied().ok_or_else(|| undeclared(file, id))
    }

    fn assumed_slot(&self, file: File) -> Option<u32> {
        self.assumed.iter().find(|(assumed, _)| *assumed == file).map(|&(_, slot)| slot)
    }
}

/// The slots of a register file before shader model 5.1.
fn slot_count(file: File) -> u32 {
    match file {
        File::ConstantBuffer => 15,
        File::Sampler => 16,
        _ => 128,
    }
}

impl Lifting<'_> {
    #[inline]
    pub(super) fn handle(&mut self, operand: &Operand) -> Result<Handle> {
        let id = match operand.is_relative(0) {
            true => self.bindings.assumed_slot(operand.file).ok_or_else(|| {
                Error::malformed("only class linkage can compute the slot of a resource")
            })?,
            false => operand.values[0],
        };
        let Binding { resource, first, stride } = self.bindings.get(operand.file, id)?;
        let mut handle = Handle { resource, index: Value::NONE, flags: Flags::NONE, stride };
        if self.builder.interface[resource].array.is_some() {
            let register = self.index(operand, 1)?;
            handle.index = self.builder.binary_with(Op::Sub, register, first.into());
            handle.flags = Flags::NON_UNIFORM.when(operand.is_non_uniform());
        }
        Ok(handle)
    }

    /// If a texture or sampler of the instruction has a computed slot, lifts the instruction for each.
    pub(super) fn lift_for_each_slot(&mut self, instruction: &Instruction<'_>) -> Result<bool> {
        let is_open = |operand: &&Operand| {
            matches!(operand.file, File::Resource | File::Sampler)
                && operand.is_relative(0)
                && self.bindings.assumed_slot(operand.file).is_none()
        };
        let Some(operand) = instruction.operands.iter().find(is_open) else { return Ok(false) };
        let kind = implied_kind(instruction, operand.file)?;
        for (slot, is_named) in self.possible_slots(operand, &kind)? {
            self.builder.begin_if(is_named);
            self.bindings.assumed.push((operand.file, slot));
            self.lift_resource_access(instruction)?;
            self.bindings.assumed.pop();
            self.builder.end_if();
        }
        Ok(true)
    }

    /// Each slot that a computed operand may name, with the condition that it does.
    ///
    /// An instance may use slots that the shader never declares. They are declared here as `kind`.
    pub(super) fn possible_slots(
        &mut self,
        operand: &Operand,
        kind: &ResourceKind,
    ) -> Result<Vec<(u32, Value)>> {
        let (file, offset) = (operand.file, operand.values[0]);
        if !self.classes.has_interfaces() || self.program.version.has_ranges() {
            return Err(Error::malformed("only class linkage can compute the slot of a resource"));
        }
        let computed = self.index(operand, 0)?;
        let fits = |lifting: &Self, slot| {
            let binding = lifting.bindings.get(file, slot).ok()?;
            Some(is_alike(&lifting.builder.interface[binding.resource].kind, kind))
        };
        let mut slots: Vec<u32> = match self.builder.as_constant(computed) {
            Some(slot) => vec![slot as u32],
            None => {
                let message = "a class instance reaches only the slots that reflection lists, unless \
                               `dxbc.class_instances` names it";
                self.builder.note(NoteKind::AssumedDefault, message);
                let declared = (0..slot_count(file)).filter(|&slot| fits(self, slot).is_some());
                let bound =
                    self.classes.first_slots(file).map(|first| first.saturating_add(offset));
                declared.chain(bound).collect()
            }
        };
        slots.retain(|&slot| slot < slot_count(file) && fits(self, slot) != Some(false));
        if slots.is_empty() && self.builder.as_constant(computed).is_none() {
            slots.extend((offset..slot_count(file)).find(|&slot| fits(self, slot).is_none()));
        }
        if slots.is_empty() {
            return Err(Error::malformed(
                "the class instance names a slot that cannot hold this resource",
            ));
        }
        slots.sort_unstable();
        slots.dedup();
        let mut conditions = Vec::with_capacity(slots.len());
        for slot in slots {
            if fits(self, slot).is_none() {
                self.add_binding(Slots::single(file, slot), kind.clone())?;
            }
            conditions.push((slot, self.builder.binary_with(Op::Equal, computed, slot.into())));
        }
        Ok(conditions)
    }
}

/// A constant buffer that the shader does not declare.
pub(super) const IMPLIED_CONSTANT_BUFFER: ResourceKind =
    ResourceKind::UniformBuffer { size: ROW_BYTES, is_indexed: true };

/// What an instruction says of its texture or its sampler.
fn implied_kind(instruction: &Instruction<'_>, file: File) -> Result<ResourceKind> {
    if file == File::Sampler {
        let sampling = textures::sampling(instruction.opcode);
        let is_comparison = sampling.is_some_and(|(_, layout)| layout.contains(&Source::Reference));
        return Ok(ResourceKind::Sampler { is_comparison });
    }
    let extensions = instruction.extensions;
    match fields::EXTENSION_DIMENSION.name(extensions.dimension) {
        "raw_buffer" => Ok(ResourceKind::StorageBuffer { stride: None }),
        "structured_buffer" => {
            structured_buffer(fields::EXTENSION_STRIDE.get(extensions.dimension))
        }
        dimension => {
            texture(dimension, fields::EXTENSION_RETURN_TYPES.get(extensions.return_types), false)
        }
    }
}

/// Whether an instruction made for one kind of resource can take the other.
fn is_alike(left: &ResourceKind, right: &ResourceKind) -> bool {
    match (left, right) {
        (ResourceKind::UniformBuffer { .. }, ResourceKind::UniformBuffer { .. }) => true,
        (ResourceKind::Texture(left), ResourceKind::Texture(right)) => {
            let mut left = *left;
            left.depth = right.depth;
            left == *right
        }
        _ => left == right,
    }
}
