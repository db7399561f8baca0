//! Loads, stores, atomics and barriers.

use shadelift_ir::interface::{ResourceKind, Space, Stage};
use shadelift_ir::{AtomicOp, BarrierScope, Flags, Instruction, Op, ResourceId, Type, Value};
use spirv::{
    Capability, Decoration, MemoryAccess, MemorySemantics, Op as Core, Scope, StorageClass,
};

use super::Body;
use super::values::Shape;
use crate::declare::View;
use crate::module::{Id, Kind};

impl Body<'_, '_> {
    pub(super) fn memory(&mut self, instruction: &Instruction, operands: &[Value]) -> bool {
        match instruction.op {
            Op::ReadElement | Op::WriteElement => self.transfer(instruction, operands),
            Op::AtomicElement => self.atomic_element(instruction, operands),
            Op::BufferSize => self.buffer_size(instruction, operands[0]),
            _ => false,
        }
    }

    fn is_address_space(&self, resource: ResourceId) -> bool {
        matches!(self.emitter.shader.interface[resource].kind, ResourceKind::AddressSpace { .. })
    }

    /// Marks what was reached through an array of bindings, as Vulkan demands of each step to the access.
    pub(super) fn mark_non_uniform(&mut self, id: Id, flags: Flags) -> Id {
        if flags.contains(Flags::NON_UNIFORM) {
            self.module().decorate(id, Decoration::NonUniform, &[]);
        }
        id
    }

    /// An access chain from a resource's variable, through its `index` if it has one, and along `rest`.
    pub(super) fn chain(
        &mut self,
        resource: ResourceId,
        root: [Id; 2],
        index: Value,
        flags: Flags,
        rest: &[Id],
    ) -> Id {
        let [ty, variable] = root;
        let id = self.module().id();
        let is_computed = index.is_some() && index.instruction().is_some();
        if is_computed {
            self.emitter.need_indexing(resource, flags);
        }
        let index = match (self.emitter.first_element(resource), index.present()) {
            (None, None) => {
                self.module().code.push_parts(Core::AccessChain, &[ty, id, variable], rest);
                return id;
            }
            (None, Some(index)) => self.integer(index),
            (Some(first), None) => self.module().u32(first),
            (Some(first), Some(index)) => {
                // The sum is no constant to SPIR-V, even if the index is.
                self.emitter.need_indexing(resource, flags.when(is_computed));
                let (terms, word) = (
                    [self.integer(index), self.module().u32(first)],
                    self.module().numeric(Kind::U32, 1),
                );
                self.module().result(Core::IAdd, word, &terms)
            }
        };
        self.module().code.push_parts(Core::AccessChain, &[ty, id, variable, index], rest);
        self.mark_non_uniform(id, flags.when(is_computed))
    }

    fn element_pointer(
        &mut self,
        instruction: &Instruction,
        operands: &[Value],
        view: View,
        ty: Id,
    ) -> Id {
        let (resource, element) = (instruction.resource(), self.integer(operands[1]));
        if self.is_address_space(resource) {
            self.module().capabilities.need(Capability::PhysicalStorageBufferAddresses);
            let pointer = self.module().pointer(StorageClass::PhysicalStorageBuffer, ty);
            if instruction.op == Op::AtomicElement || !self.emitter.is_coherent(resource) {
                return self.module().result(Core::ConvertUToPtr, pointer, &[element]);
            }
            let block = self.emitter.coherent_block(ty);
            let to_block = self.module().pointer(StorageClass::PhysicalStorageBuffer, block);
            let path = [
                self.module().result(Core::ConvertUToPtr, to_block, &[element]),
                self.module().u32(0),
            ];
            return self.module().result(Core::AccessChain, pointer, &path);
        }
        let variable = self.emitter.resource_variable(resource, view);
        let path: &[Id] =
            if variable.is_block { &[self.module().u32(0), element] } else { &[element] };
        self.chain(
            resource,
            [variable.element_pointer, variable.id],
            operands[0],
            instruction.flags,
            path,
        )
    }

    fn transfer(&mut self, instruction: &Instruction, operands: &[Value]) -> bool {
        let access = instruction.access();
        let kind =
            if self.emitter.has_float_rows(instruction.resource()) { Kind::F32 } else { Kind::U32 };
        let is_narrow = instruction.op == Op::WriteElement && access.alignment < 4;
        let (view, ty) = match access.alignment {
            1 if is_narrow => (View::Bytes, self.emitter.narrow_type(1)),
            2 if is_narrow => (View::Shorts, self.emitter.narrow_type(2)),
            _ => (View::of_words(access.count), self.module().numeric(kind, access.count.into())),
        };
        let pointer = self.element_pointer(instruction, operands, view, ty);
        let volatile = if instruction.flags.contains(Flags::VOLATILE) {
            MemoryAccess::VOLATILE
        } else {
            MemoryAccess::NONE
        };
        let modifiers: &[u32] = match volatile {
            _ if self.is_address_space(instruction.resource()) => {
                &[(volatile | MemoryAccess::ALIGNED).bits(), access.alignment.into()]
            }
            MemoryAccess::NONE => &[],
            _ => &[volatile.bits()],
        };
        if instruction.op == Op::WriteElement {
            let mut stored = self.vector(&operands[2..], Kind::U32);
            if is_narrow {
                stored = self.module().result(Core::UConvert, ty, &[stored]);
            }
            self.module().code.push_parts(Core::Store, &[pointer, stored], modifiers);
            return true;
        }
        let id = self.module().id();
        self.module().code.push_parts(Core::Load, &[ty, id, pointer], modifiers);
        self.define_tuple(
            id,
            if access.count == 1 { Shape::Scalar } else { Shape::Vector(access.count) },
            kind,
        )
    }

    fn buffer_size(&mut self, instruction: &Instruction, index: Value) -> bool {
        let variable = self.emitter.resource_variable(instruction.resource(), View::Words);
        let block = if index.is_some() {
            let pointer = self.module().pointer(variable.class, variable.ty);
            self.chain(
                instruction.resource(),
                [pointer, variable.id],
                index,
                instruction.flags,
                &[],
            )
        } else {
            variable.id
        };
        let words = self.module().scalar(Core::ArrayLength, Kind::U32, &[block, 0]);
        let word_bytes = self.module().u32(4);
        let bytes = self.module().scalar(Core::IMul, Kind::U32, &[words, word_bytes]);
        self.define(bytes)
    }

    fn atomic_element(&mut self, instruction: &Instruction, operands: &[Value]) -> bool {
        let op = AtomicOp::from_detail(instruction.detail());
        let (view, kind, capability) = match (op, instruction.ty) {
            (AtomicOp::FAdd, _) => (View::Float, Kind::F32, Capability::AtomicFloat32AddEXT),
            (_, Type::B64) => (View::Long, Kind::U64, Capability::Int64Atomics),
            _ => (View::Words, Kind::U32, Capability::Shader),
        };
        self.module().capabilities.need(capability);
        let ty = self.module().numeric(kind, 1);
        let pointer = self.element_pointer(instruction, operands, view, ty);
        let resource = &self.emitter.shader.interface[instruction.resource()];
        let is_local = matches!(
            resource.kind,
            ResourceKind::Memory { space: Space::Workgroup | Space::Payload, .. }
        );
        let scope = if is_local { Scope::Workgroup } else { Scope::Device };
        self.atomic(op, pointer, scope, kind, [operands[2], operands[3]])
    }

    /// A relaxed atomic operation, as the result of the current instruction.
    pub(super) fn atomic(
        &mut self,
        op: AtomicOp,
        pointer: Id,
        scope: Scope,
        kind: Kind,
        data: [Value; 2],
    ) -> bool {
        let (scope, relaxed) =
            (self.module().u32(scope as u32), self.module().u32(MemorySemantics::RELAXED.bits()));
        let mut operands = vec![pointer, scope, relaxed];
        operands.extend((op == AtomicOp::CompareExchange).then_some(relaxed));
        operands.extend(data[..op.operand_count()].iter().map(|&value| self.value(value, kind)));
        let core = match op {
            AtomicOp::Store => {
                self.module().code.push(Core::AtomicStore, &operands);
                let nothing = self.value(Value::NONE, self.kind_at(self.index));
                return self.define(nothing);
            }
            AtomicOp::Load => Core::AtomicLoad,
            AtomicOp::Exchange => Core::AtomicExchange,
            AtomicOp::CompareExchange => Core::AtomicCompareExchange,
            AtomicOp::Add => Core::AtomicIAdd,
            AtomicOp::Sub => Core::AtomicISub,
            AtomicOp::And => Core::AtomicAnd,
            AtomicOp::Or => Core::AtomicOr,
            AtomicOp::Xor => Core::AtomicXor,
            AtomicOp::UMin => Core::AtomicUMin,
            AtomicOp::UMax => Core::AtomicUMax,
            AtomicOp::SMin => Core::AtomicSMin,
            AtomicOp::SMax => Core::AtomicSMax,
            AtomicOp::FAdd => Core::AtomicFAddEXT,
            _ => return false,
        };
        let old = self.module().scalar(core, kind, &operands);
        let old = if kind == Kind::I32 {
            self.module().scalar(Core::Bitcast, Kind::U32, &[old])
        } else {
            old
        };
        self.define(old)
    }

    /// The kinds of resource that there is anything to order in.
    fn written_memory(&mut self) -> MemorySemantics {
        let written = self.emitter.shader.interface.resources.iter().filter(|it| it.writable);
        let kinds = written.map(|resource| match resource.kind {
            ResourceKind::Texture(_) => MemorySemantics::IMAGE_MEMORY,
            ResourceKind::Memory { .. } => MemorySemantics::empty(),
            _ => MemorySemantics::UNIFORM_MEMORY,
        });
        // A barrier that orders must name some kind.
        *self.emitter.globals.written_memory.get_or_insert_with(|| {
            Some(kinds.collect::<MemorySemantics>())
                .filter(|kinds| !kinds.is_empty())
                .unwrap_or(MemorySemantics::UNIFORM_MEMORY)
        })
    }

    pub(super) fn barrier(&mut self, scope: BarrierScope) {
        let stage = self.emitter.shader.interface.stage;
        let mut semantics = MemorySemantics::RELAXED;
        if scope.contains(BarrierScope::SHARED_MEMORY) && stage.has_workgroups() {
            semantics |= MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
        }
        if scope.contains(BarrierScope::RESOURCES) {
            semantics |= MemorySemantics::ACQUIRE_RELEASE | self.written_memory();
        }
        let waits = if scope.contains(BarrierScope::WORKGROUP)
            && (stage.has_workgroups() || stage == Stage::Hull)
        {
            Some(Scope::Workgroup)
        } else {
            scope.contains(BarrierScope::WAVE).then_some(Scope::Subgroup)
        };
        let visible_in = match waits {
            _ if semantics.is_empty() => Scope::Invocation,
            _ if scope.contains(BarrierScope::DEVICE) || !stage.has_workgroups() => Scope::Device,
            _ => waits.unwrap_or(Scope::Workgroup),
        };
        if waits == Some(Scope::Subgroup) {
            self.module().capabilities.need(Capability::GroupNonUniform);
        }
        let [visible_in, ordered] =
            [visible_in as u32, semantics.bits()].map(|word| self.module().u32(word));
        match waits.map(|waits| self.module().u32(waits as u32)) {
            Some(waits) => {
                self.module().code.push(Core::ControlBarrier, &[waits, visible_in, ordered])
            }
            None if semantics.is_empty() => {}
            None => self.module().code.push(Core::MemoryBarrier, &[visible_in, ordered]),
        }
    }
}
