//! Atomic operations on buffers, textures and shared memory, and the hidden counters of buffers.

use shadelift_ir::interface::{Format, Resource, ResourceKind, Role, Scalar};
use shadelift_ir::{AtomicOp, Op, Place, Result, Type, Value};

use super::bindings::Handle;
use super::buffers::writable;
use super::{sources, unfit_resource};
use crate::decode::{Instruction, Operand};
use crate::isa::{File, Kind, Opcode};
use crate::lift::Lifting;

pub(super) fn operation(opcode: Opcode) -> Option<AtomicOp> {
    use Opcode::*;
    Some(match opcode {
        AtomicAnd | ImmAtomicAnd => AtomicOp::And,
        AtomicOr | ImmAtomicOr => AtomicOp::Or,
        AtomicXor | ImmAtomicXor => AtomicOp::Xor,
        AtomicIAdd | ImmAtomicIAdd => AtomicOp::Add,
        AtomicIMin | ImmAtomicIMin => AtomicOp::SMin,
        AtomicIMax | ImmAtomicIMax => AtomicOp::SMax,
        AtomicUMin | ImmAtomicUMin => AtomicOp::UMin,
        AtomicUMax | ImmAtomicUMax => AtomicOp::UMax,
        AtomicCmpStore | ImmAtomicCmpExch => AtomicOp::CompareExchange,
        ImmAtomicExch => AtomicOp::Exchange,
        _ => return None,
    })
}

impl Lifting<'_> {
    pub(super) fn lift_atomic(
        &mut self,
        instruction: &Instruction<'_>,
        op: AtomicOp,
    ) -> Result<()> {
        let gives_old_value = instruction.opcode.form().destinations.len() == 2;
        let handle = self.handle(writable(&instruction.operands[usize::from(gives_old_value)])?)?;
        let sources = sources(instruction);
        let operand = self.read_scalar(&sources[sources.len() - 1], Kind::Int)?;
        let comparand = match op {
            AtomicOp::CompareExchange => self.read_scalar(&sources[1], Kind::Int)?,
            _ => Value::NONE,
        };
        let old = if self.builder.interface[handle.resource].texture().is_some() {
            self.texel_atomic(handle, &sources[0], op, [operand, comparand])?
        } else {
            let parts = if handle.stride.is_some() { 2 } else { 1 };
            let address = self.read(&sources[0], Kind::Uint, (1 << parts) - 1)?;
            let place = self.buffer_place(handle, &address[..parts])?;
            self.builder.atomic(op, place, Type::B32, operand, comparand)
        };
        if gives_old_value { self.write_result(instruction, [old; 4]) } else { Ok(()) }
    }

    fn texel_atomic(
        &mut self,
        handle: Handle,
        address: &Operand,
        op: AtomicOp,
        data: [Value; 2],
    ) -> Result<Value> {
        let mut operands = self.texel_address(handle, address)?;
        operands.data[..2].copy_from_slice(&data);
        if let ResourceKind::Texture(texture) = &mut self.builder.interface[handle.resource].kind {
            // Direct3D allows atomics on no other formats.
            texture.format = Some(match texture.scalar {
                Scalar::Uint => Format::R32Uint,
                Scalar::Sint => Format::R32Sint,
                _ if op == AtomicOp::Exchange => Format::R32Float,
                _ => return Err(unfit_resource()),
            });
        }
        Ok(self.builder.texture(
            Op::TexelAtomic,
            handle.resource,
            op as u16,
            handle.flags,
            &operands,
        ))
    }

    /// `imm_atomic_alloc` gives the counter before it rises, and `imm_atomic_consume` after it falls.
    pub(super) fn lift_counter(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        let view = &instruction.operands[1];
        let Handle { resource: buffer, index, flags, stride } = self.handle(view)?;
        if view.file != File::Uav || stride.is_none() {
            return Err(unfit_resource());
        }
        let counter = *self.bindings.counters.entry(buffer).or_insert_with(|| {
            let Resource { name, array, .. } = &self.builder.interface[buffer];
            let kind = ResourceKind::StorageBuffer { stride: None };
            let mut counter = Resource::new(format!("{name}_counter"), kind);
            (counter.role, counter.array, counter.writable) =
                (Role::Counter(name.clone()), *array, true);
            self.builder.add_resource(counter)
        });
        let place = Place { index, flags, ..Place::new(counter, self.builder.u32(0)) };
        let is_alloc = instruction.opcode == Opcode::ImmAtomicAlloc;
        let step = self.builder.u32(if is_alloc { 1 } else { u32::MAX });
        let old = self.builder.atomic(AtomicOp::Add, place, Type::B32, step, Value::NONE);
        let result = if is_alloc { old } else { self.builder.add(old, step) };
        self.write_result(instruction, [result; 4])
    }
}
