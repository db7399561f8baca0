//! Where each resource lives, and the loads, stores and atomics on it.

use super::wave::{Mask, Wave, lanes};
use super::{Binding, Bindings, Settings, Variation};
use crate::interface::{Resource, ResourceKind, Role, RuntimeValue, Space};
use crate::{
    AtomicOp, Error, Flags, Instruction, Interface, Op, ResourceId, Result, Type, Value, evaluate,
};

const MOST_OWNED_BYTES: usize = 1 << 30;

enum Home {
    /// The elements that the caller bound. There are none if it bound nothing.
    Bound(Vec<Binding>),
    Owned(Vec<u8>),
    /// At this offset in each lane's private memory.
    Private {
        start: usize,
        size: usize,
    },
    Addresses {
        is_physical: bool,
    },
}

pub(super) struct Storage<'a> {
    pub interface: &'a Interface,
    pub bindings: &'a mut Bindings,
    pub variation: Variation,
    /// Of one lane.
    pub private_bytes: usize,
    owned_bytes: usize,
    homes: Vec<Home>,
}

/// The bytes that one component of an access reaches.
#[derive(Clone, Copy)]
struct Reach {
    index: u32,
    offset: u64,
    length: usize,
    is_lowered: bool,
}

fn to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn fill_with_pattern(bytes: &mut [u8], variation: Variation) {
    for chunk in bytes.chunks_mut(size_of::<u64>()) {
        write_bits(chunk, variation.pattern());
    }
}

fn read_bits(bytes: &[u8]) -> u64 {
    let mut bits = [0; 8];
    bits[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(bits)
}

fn write_bits(bytes: &mut [u8], bits: u64) {
    bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
}

/// Runs an atomic operation on `bytes`, and gives the old value.
pub(super) fn update(
    op: AtomicOp,
    ty: Type,
    bytes: &mut [u8],
    operand: u64,
    comparand: u64,
) -> u64 {
    let old = read_bits(bytes);
    let new = match op {
        AtomicOp::Store | AtomicOp::Exchange => operand,
        AtomicOp::CompareExchange if old == comparand => operand,
        AtomicOp::IncrementWrap if old >= operand => 0,
        AtomicOp::IncrementWrap => old + 1,
        AtomicOp::DecrementWrap if old == 0 || old > operand => operand,
        AtomicOp::DecrementWrap => old - 1,
        AtomicOp::SubSaturate => old.saturating_sub(operand),
        _ => {
            let combine = |op| evaluate(op, ty, ty, Flags::NONE, [old, operand, 0, 0]);
            op.arithmetic().and_then(combine).unwrap_or(old)
        }
    };
    write_bits(bytes, new);
    old
}

impl<'a> Storage<'a> {
    pub fn new(
        interface: &'a Interface,
        bindings: &'a mut Bindings,
        variation: Variation,
    ) -> Result<Self> {
        let mut storage = Self {
            interface,
            bindings,
            variation,
            private_bytes: 0,
            owned_bytes: 0,
            homes: Vec::new(),
        };
        for resource in &interface.resources {
            let home = storage.home_of(resource)?;
            storage.homes.push(home);
        }
        Ok(storage)
    }

    fn home_of(&mut self, resource: &Resource) -> Result<Home> {
        let bound = self.bindings.named(&resource.name);
        Ok(match (&resource.kind, &resource.role) {
            (&ResourceKind::Memory { space: Space::Private, size }, _) => {
                let start = self.private_bytes;
                self.private_bytes = start.saturating_add(size as usize);
                Home::Private { start, size: size as usize }
            }
            (&ResourceKind::Memory { size, .. }, _) => self.allocate(size as usize)?,
            (ResourceKind::Table { words }, _) => Home::Owned(to_bytes(words)),
            (&ResourceKind::AddressSpace { is_physical }, _) => Home::Addresses { is_physical },
            _ if !bound.is_empty() => Home::Bound(self.checked(resource, bound)?),
            (_, Role::ConstantData(words)) => Home::Owned(to_bytes(words)),
            (_, &Role::StaticSampler(state)) => Home::Bound(vec![Binding::Sampler(state)]),
            (_, Role::Element { array, index }) => {
                let element = self.bindings.named(array).get(*index as usize);
                Home::Bound(self.checked(resource, element.cloned().as_slice())?)
            }
            _ => Home::Bound(Vec::new()),
        })
    }

    fn checked(&self, resource: &Resource, elements: &[Binding]) -> Result<Vec<Binding>> {
        let fits = |binding: &Binding| match (binding, &resource.kind) {
            (Binding::Image(buffer, start, image), ResourceKind::Texture(_)) => {
                start.saturating_add(image.bytes()) <= self.bindings.bytes(*buffer).len()
            }
            (Binding::Sampler(_), kind) => matches!(kind, ResourceKind::Sampler { .. }),
            (_, ResourceKind::Texture(_) | ResourceKind::Sampler { .. })
            | (Binding::Image(..), _) => false,
            (Binding::Buffer(buffer, range), _) => {
                self.bindings.bytes(*buffer).get(range.clone()).is_some()
            }
        };
        if !elements.iter().all(fits) {
            let name = &resource.name;
            return Err(Error::malformed(format!(
                "what is bound to `{name}` is too short, or of another kind"
            )));
        }
        Ok(elements.to_vec())
    }

    fn allocate(&mut self, size: usize) -> Result<Home> {
        self.owned_bytes = self.owned_bytes.saturating_add(size);
        if self.owned_bytes > MOST_OWNED_BYTES {
            return Err(Error::limit("the shader owns over 1 GiB of memory"));
        }
        let mut bytes = vec![0; size];
        fill_with_pattern(&mut bytes, self.variation);
        Ok(Home::Owned(bytes))
    }

    fn is_unbound(&self, number: usize) -> bool {
        matches!(&self.homes[number], Home::Bound(elements) if elements.is_empty())
    }

    /// `threads` is the size of the whole dispatch.
    pub fn supply_runtime_data(&mut self, settings: &Settings, threads: [u32; 3]) -> Result<()> {
        let number = self.interface.find_role(&Role::RuntimeData).map(|id| usize::from(id.0));
        let Some(number) = number.filter(|&number| self.is_unbound(number)) else { return Ok(()) };
        let word = |value: &RuntimeValue| {
            let given = settings.runtime_data.iter().find(|(given, _)| given == value);
            let word = given.map(|&(_, word)| word).or_else(|| match value {
                RuntimeValue::GridThreads(axis) => threads.get(*axis as usize).copied(),
                RuntimeValue::BufferOffset(_) => Some(0),
                RuntimeValue::BufferSize(name) => match self.bindings.named(name) {
                    [Binding::Buffer(_, range), ..] => Some(range.len() as u32),
                    _ => None,
                },
                _ => None,
            });
            word.ok_or_else(|| Error::malformed(format!("the run-time data lack {value:?}")))
        };
        let mut words = self.interface.runtime_data.iter().map(word).collect::<Result<Vec<_>>>()?;
        // Lowered code may read it four words at a time.
        words.resize(words.len().next_multiple_of(4), 0);
        self.homes[number] = Home::Owned(to_bytes(&words));
        Ok(())
    }

    pub fn supply_scratch(&mut self, workgroups: [u32; 3]) -> Result<()> {
        for (number, resource) in self.interface.resources.iter().enumerate() {
            if let (&Role::Scratch { bytes_per_workgroup }, true) =
                (&resource.role, self.is_unbound(number))
            {
                let counts = workgroups.into_iter().map(|count| count as usize);
                self.homes[number] = self
                    .allocate(counts.fold(bytes_per_workgroup as usize, usize::saturating_mul))?;
            }
        }
        Ok(())
    }

    pub fn start_workgroup(&mut self) {
        for (resource, home) in self.interface.resources.iter().zip(&mut self.homes) {
            if let (ResourceKind::Memory { .. }, Home::Owned(bytes)) = (&resource.kind, home) {
                fill_with_pattern(bytes, self.variation);
            }
        }
    }

    /// Prepares the private memory of a wave's lanes.
    pub fn start_threads(&self, private: &mut [u8]) {
        private.fill(0);
        for (resource, home) in self.interface.resources.iter().zip(&self.homes) {
            if let (true, &Home::Private { start, size }) = (resource.uninitialized, home) {
                for lane in private.chunks_mut(self.private_bytes.max(1)) {
                    fill_with_pattern(&mut lane[start..][..size], self.variation);
                }
            }
        }
    }

    /// One element of what the caller bound. An index past the end gives the last, as after lowering.
    pub fn element(&self, resource: ResourceId, index: u32) -> Result<Option<&Binding>> {
        match &self.homes[usize::from(resource.0)] {
            Home::Bound(elements) if elements.is_empty() => {
                let name = &self.interface[resource].name;
                Err(Error::malformed(format!("nothing is bound to `{name}`")))
            }
            Home::Bound(elements) => Ok(elements.get(index as usize).or(elements.last())),
            _ => Ok(None),
        }
    }

    fn reach<'s>(
        &'s mut self,
        resource: ResourceId,
        reach: Reach,
        private: &'s mut [u8],
    ) -> Option<&'s mut [u8]> {
        let whole = match &mut self.homes[usize::from(resource.0)] {
            Home::Owned(bytes) => bytes.as_mut_slice(),
            Home::Private { start, size } => &mut private[*start..][..*size],
            Home::Addresses { is_physical } if *is_physical || reach.is_lowered => {
                return self.bindings.at_device_address(reach.offset, reach.length);
            }
            Home::Addresses { .. } => {
                return self.bindings.at_guest_address(reach.offset, reach.length);
            }
            Home::Bound(elements) => match elements.get(reach.index as usize)? {
                Binding::Buffer(buffer, range) => {
                    &mut self.bindings.bytes_mut(*buffer)[range.clone()]
                }
                _ => return None,
            },
        };
        whole.get_mut(usize::try_from(reach.offset).ok()?..)?.get_mut(..reach.length)
    }

    fn size(&self, resource: ResourceId, index: u32) -> usize {
        match (&self.homes[usize::from(resource.0)], self.element(resource, index)) {
            (Home::Owned(bytes), _) => bytes.len(),
            (_, Ok(Some(Binding::Buffer(_, range)))) => range.len(),
            _ => 0,
        }
    }

    pub fn memory_operation(
        &mut self,
        wave: &mut Wave,
        instruction: &Instruction,
        operands: &[Value],
        settings: &Settings,
    ) -> Result<()> {
        let resource = instruction.resource();
        self.element(resource, 0)?;
        if instruction.op == Op::BufferSize {
            wave.write_each(|wave, lane| {
                self.size(resource, wave.read_word(operands[0], lane).unwrap_or(0)) as u64
            });
            return Ok(());
        }
        let shape = Shape::of(wave, instruction, operands);
        let is_guarded = self.interface[resource].is_bound() && !settings.checks_buffer_bounds;
        let must_fit =
            !is_guarded && (shape.is_lowered || instruction.flags.contains(Flags::IN_BOUNDS));
        // Lanes need not come to two atomics in the same order.
        let may_turn = instruction.op == Op::Atomic && self.variation == Variation::Order;
        wave.is_reversed ^= may_turn;
        let is_reversed = (may_turn && wave.is_reversed)
            || (instruction.op == Op::Store && self.variation == Variation::FirstStore);
        let order = if is_reversed { wave.active.reverse_bits() } else { wave.active };
        for place in lanes(order) {
            let lane = if is_reversed { Mask::BITS as usize - 1 - place } else { place };
            for component in 0..shape.count {
                let reach = shape.reach(wave, operands, lane, component);
                if !self.access(wave, instruction, reach, lane, component) && must_fit {
                    let (name, offset) = (&self.interface[resource].name, reach.offset);
                    return Err(Error::malformed(format!(
                        "an unguarded access is out of range, at byte {offset:#x} of `{name}`"
                    )));
                }
            }
        }
        Ok(())
    }

    /// Runs one component of an access in one lane, and tells whether it was in range.
    fn access(
        &mut self,
        wave: &mut Wave,
        instruction: &Instruction,
        reach: Reach,
        lane: usize,
        component: usize,
    ) -> bool {
        let (resource, operands) =
            (instruction.resource(), wave.code.function.operands_at(wave.position));
        let data =
            |position: usize| operands.get(2 + position).map_or(0, |&value| wave.read(value, lane));
        let (operand, comparand) = (data(component), data(1));
        let is_private = matches!(self.homes[usize::from(resource.0)], Home::Private { .. });
        let op = match instruction.op {
            _ if wave.is_muted(lane) && !is_private => AtomicOp::Load,
            Op::Load | Op::ReadElement => AtomicOp::Load,
            Op::Store | Op::WriteElement => AtomicOp::Store,
            _ => AtomicOp::from_detail(instruction.detail()),
        };
        let private = &mut wave.private[lane * self.private_bytes..];
        let old = self.reach(resource, reach, private).map(|bytes| match op {
            AtomicOp::Load => read_bits(bytes),
            _ => update(op, instruction.ty, bytes, operand, comparand),
        });
        if instruction.ty != Type::Void {
            wave.write(component, lane, old.unwrap_or(0));
        }
        old.is_some()
    }
}

/// How an instruction turns its offset operand into bytes.
struct Shape {
    count: usize,
    component_bytes: u64,
    /// What the operand counts in.
    unit: u64,
    alignment: u64,
    is_lowered: bool,
}

impl Shape {
    fn of(wave: &Wave, instruction: &Instruction, operands: &[Value]) -> Self {
        let (function, op) = (wave.code.function, instruction.op);
        let ty = if instruction.ty == Type::Void {
            function.type_of(operands[2])
        } else {
            instruction.ty
        };
        let component_bytes = u64::from(match op {
            Op::WriteElement => ty.bytes().min(instruction.access().alignment.into()),
            _ => ty.bytes(),
        });
        let (count, alignment) = match op {
            Op::Atomic | Op::AtomicElement => (1, component_bytes),
            _ => (instruction.access().count, instruction.access().alignment.into()),
        };
        let is_lowered = matches!(op, Op::ReadElement | Op::WriteElement | Op::AtomicElement);
        let counts_elements = is_lowered && function.type_of(operands[1]) != Type::B64;
        let unit = if counts_elements { component_bytes * u64::from(count) } else { 1 };
        let alignment = if is_lowered { 1 } else { alignment };
        Self { count: count.into(), component_bytes, unit, alignment, is_lowered }
    }

    fn reach(&self, wave: &Wave, operands: &[Value], lane: usize, component: usize) -> Reach {
        let start = (wave.read(operands[1], lane) * self.unit) & !(self.alignment - 1);
        Reach {
            index: wave.read_word(operands[0], lane).unwrap_or(0),
            offset: start.saturating_add(component as u64 * self.component_bytes),
            length: self.component_bytes as usize,
            is_lowered: self.is_lowered,
        }
    }
}
