//! Shorthands for whatever reaches outside the function: memory, textures, inputs, outputs and the wave.

use std::borrow::Borrow;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::Builder;
use crate::interface::{BuiltIn, Direction, Note, NoteKind, Resource, Role, RuntimeValue, Varying};
use crate::{
    Access, AtomicOp, BarrierScope, Error, Flags, Instruction, Op, ResourceId, TextureOperands,
    Type, Value, VaryingId,
};

/// A place in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub resource: ResourceId,
    /// Which of an array of bindings, or [`Value::NONE`].
    pub index: Value,
    /// In bytes.
    pub offset: Value,
    /// A power of two. Bits of the offset below it are ignored.
    pub alignment: u8,
    pub flags: Flags,
}

impl Place {
    /// A word-aligned place in a resource that is not an array.
    pub fn new(resource: ResourceId, offset: Value) -> Self {
        Self { resource, index: Value::NONE, offset, alignment: 4, flags: Flags::NONE }
    }

    fn instruction(&self, op: Op, ty: Type, count: usize) -> Instruction {
        const LARGEST_ALIGNMENT: u8 = 16;
        let access =
            Access { count: count as u8, alignment: self.alignment.min(LARGEST_ALIGNMENT) };
        Instruction::new(op, ty).on(self.resource, access.detail()).with_flags(self.flags)
    }
}

/// Spares searches of the interface, which a shader can make as long as its code.
#[derive(Default)]
pub(super) struct Lookups {
    found: Vec<ResourceId>,
    /// For each role that was asked for, how many resources lack it before the first that has it.
    roles: Vec<(Role, usize)>,
    messages: Positions<String>,
    words: Positions<RuntimeValue>,
}

impl Lookups {
    pub(super) fn clear(&mut self) {
        self.found.clear();
        self.roles.clear();
        (self.messages, self.words) = Default::default();
    }
}

/// Finds keys in a list that only grows. The map catches up with it once it is long.
struct Positions<K> {
    map: FxHashMap<K, usize>,
    seen: usize,
}

impl<K> Default for Positions<K> {
    fn default() -> Self {
        Self { map: FxHashMap::default(), seen: 0 }
    }
}

impl<K: Clone + Eq + Hash> Positions<K> {
    fn find<T, Q>(&mut self, list: &[T], key: impl Fn(&T) -> &K, wanted: &Q) -> Option<usize>
    where
        K: Borrow<Q>,
        Q: Eq + Hash + ?Sized,
    {
        const FEW: usize = 48;
        if list.len() <= FEW {
            return list.iter().position(|item| key(item).borrow() == wanted);
        }
        let first_new = std::mem::replace(&mut self.seen, list.len());
        self.map.extend(list.iter().skip(first_new).map(key).cloned().zip(first_new..));
        self.map.get(wanted).copied()
    }
}

impl Builder {
    pub fn add_resource(&mut self, resource: Resource) -> ResourceId {
        if self.interface.resources.len() >= usize::from(u16::MAX) {
            self.fail(Error::limit(format!("more than {} resources", u16::MAX)));
            return ResourceId(0);
        }
        self.interface.resources.push(resource);
        ResourceId(self.interface.resources.len() as u16 - 1)
    }

    pub fn add_varying(&mut self, varying: Varying) -> VaryingId {
        if self.interface.varyings.len() >= usize::from(u16::MAX) {
            self.fail(Error::limit(format!("more than {} inputs and outputs", u16::MAX)));
            return VaryingId(0);
        }
        self.interface.varyings.push(varying);
        VaryingId(self.interface.varyings.len() as u16 - 1)
    }

    /// Tells the user of an approximation, once for each message.
    pub fn note(&mut self, kind: NoteKind, message: impl AsRef<str>) {
        let message = message.as_ref();
        let known = self.lookups.messages.find(&self.interface.notes, |it| &it.message, message);
        if self.is_reachable() && known.is_none() {
            self.interface.notes.push(Note::new(kind, message, Some(self.origin)));
        }
    }

    /// As [`Interface::find_role`](crate::Interface::find_role), but no resource is looked at twice.
    pub fn find_role(&mut self, role: &Role) -> Option<ResourceId> {
        let (resources, roles) = (&self.interface.resources, &mut self.lookups.roles);
        let known = roles.iter().position(|(known, _)| known == role).unwrap_or_else(|| {
            roles.push((role.clone(), 0));
            roles.len() - 1
        });
        let passed = &mut roles[known].1;
        *passed += resources.iter().skip(*passed).take_while(|it| it.role != *role).count();
        (*passed < resources.len()).then_some(ResourceId(*passed as u16))
    }

    /// A resource that `is_it`, of which there is one at most. What was found before is found again at once,
    /// however many others there are.
    pub fn find_resource(&mut self, is_it: impl Fn(&Resource) -> bool) -> Option<ResourceId> {
        let (resources, found) = (&self.interface.resources, &mut self.lookups.found);
        let known = found.iter().find(|id| resources.get(usize::from(id.0)).is_some_and(&is_it));
        known.copied().or_else(|| {
            let id = ResourceId(resources.iter().position(&is_it)? as u16);
            found.push(id);
            Some(id)
        })
    }

    /// A tuple of `count` (1 to 4) values that follow one another in memory.
    pub fn load_tuple(&mut self, place: Place, ty: Type, count: usize) -> Value {
        self.emit(place.instruction(Op::Load, ty, count), &[place.index, place.offset])
    }

    pub fn load(&mut self, place: Place, ty: Type) -> Value {
        let tuple = self.load_tuple(place, ty, 1);
        self.extract(tuple, 0)
    }

    /// Stores 1 to 4 values of one type, one after another.
    pub fn store(&mut self, place: Place, values: &[Value]) {
        let mut operands =
            [place.index, place.offset, Value::NONE, Value::NONE, Value::NONE, Value::NONE];
        operands[2..][..values.len()].copy_from_slice(values);
        self.emit(
            place.instruction(Op::Store, Type::Void, values.len()),
            &operands[..2 + values.len()],
        );
    }

    /// Gives the old value. `operand` and `comparand` are [`Value::NONE`] where `op` has none.
    pub fn atomic(
        &mut self,
        op: AtomicOp,
        place: Place,
        ty: Type,
        operand: Value,
        comparand: Value,
    ) -> Value {
        let instruction =
            Instruction::new(Op::Atomic, ty).on(place.resource, op as u16).with_flags(place.flags);
        self.emit(instruction, &[place.index, place.offset, operand, comparand])
    }

    pub fn buffer_size(&mut self, resource: ResourceId, index: Value, flags: Flags) -> Value {
        self.emit(
            Instruction::new(Op::BufferSize, Type::B32).on(resource, 0).with_flags(flags),
            &[index],
        )
    }

    /// Any texture operation. `detail` is the sampler's number, the `AtomicOp`, or 0.
    pub fn texture(
        &mut self,
        op: Op,
        texture: ResourceId,
        detail: u16,
        flags: Flags,
        operands: &TextureOperands,
    ) -> Value {
        let operands = operands.to_operands();
        let count =
            operands.iter().rposition(|operand| operand.is_some()).map_or(1, |last| last + 1);
        let ty = if op == Op::TexelStore { Type::Void } else { Type::B32 };
        self.emit(
            Instruction::new(op, ty).on(texture, detail).with_flags(flags),
            &operands[..count],
        )
    }

    pub fn barrier(&mut self, scope: BarrierScope) {
        self.effect(Op::Barrier, scope.0, &[]);
    }

    /// An operation with no result.
    pub fn effect(&mut self, op: Op, immediate: u32, operands: &[Value]) {
        self.emit(Instruction::new(op, Type::Void).with_immediate(immediate), operands);
    }

    /// One component of an input. `vertex` is [`Value::NONE`] unless the varying is arrayed.
    pub fn input(&mut self, varying: VaryingId, vertex: Value, component: u32) -> Value {
        let ty = self.interface[varying].scalar.width();
        let tuple =
            self.emit(Instruction::new(Op::Input, ty).with_immediate(varying.0.into()), &[vertex]);
        self.extract(tuple, component)
    }

    /// Writes the components of an output that are not [`Value::NONE`].
    pub fn output(&mut self, varying: VaryingId, vertex: Value, components: &[Value]) {
        let mut operands = [Value::NONE; 1 + Varying::MOST_COMPONENTS];
        operands[0] = vertex;
        operands[1..][..components.len()].copy_from_slice(components);
        self.effect(Op::Output, varying.0.into(), &operands[..=components.len()]);
    }

    /// The varying for a built-in value, declared on first use.
    pub fn built_in_varying(&mut self, direction: Direction, built_in: BuiltIn) -> VaryingId {
        let known = self.interface.find_built_in(direction, built_in);
        known.unwrap_or_else(|| self.add_varying(Varying::built_in(direction, built_in)))
    }

    /// One component of a built-in input.
    pub fn built_in(&mut self, built_in: BuiltIn, component: u32) -> Value {
        let fixed_size = self
            .interface
            .modes
            .workgroup_size
            .and_then(|size| size.get(component as usize).copied());
        match (built_in, fixed_size) {
            (BuiltIn::WorkgroupSize, Some(size)) => self.u32(size),
            (BuiltIn::LocalId, Some(1)) => self.u32(0),
            _ => {
                let varying = self.built_in_varying(Direction::Input, built_in);
                self.input(varying, Value::NONE, component)
            }
        }
    }

    /// A word that the host supplies with each draw or dispatch.
    pub fn runtime_value(&mut self, value: RuntimeValue) -> Value {
        let words = &mut self.interface.runtime_data;
        let position = self.lookups.words.find(words, |word| word, &value).unwrap_or_else(|| {
            words.push(value);
            words.len() - 1
        });
        let block = Resource::runtime_data(words.len() as u32 * 4);
        let resource = match self.find_role(&block.role) {
            Some(resource) => resource,
            None => self.add_resource(block.clone()),
        };
        self.interface[resource].kind = block.kind;
        let offset = self.u32(position as u32 * 4);
        self.load(Place { flags: Flags::IN_BOUNDS, ..Place::new(resource, offset) }, Type::B32)
    }

    /// The lanes `32 * word..` of the wave in which `condition` holds.
    pub fn ballot(&mut self, condition: Value, word: u32) -> Value {
        self.emit(Instruction::new(Op::Ballot, Type::B32).with_immediate(word), &[condition])
    }

    /// This lane's bit of a mask. `high` is [`Value::NONE`] in waves of 32.
    pub fn lane_bit(&mut self, low: Value, high: Value) -> Value {
        self.emit(Instruction::new(Op::LaneBit, Type::B1), &[low, high])
    }

    /// `reduce`, `inclusive_scan` or `exclusive_scan` of `value` under the operation `combine`.
    pub fn reduce(&mut self, op: Op, combine: Op, value: Value) -> Value {
        self.emit(
            Instruction::new(op, self.type_of(value)).with_immediate(combine as u32),
            &[value],
        )
    }
}
