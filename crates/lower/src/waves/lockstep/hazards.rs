//! Sorts a shader's accesses into classes, and tells which must not pass one another.

use rustc_hash::FxHashMap;
use shadelift_ir::analysis::Uniformity;
use shadelift_ir::interface::{Resource, ResourceKind, Space};
use shadelift_ir::{
    AtomicOp, BarrierScope, Effect, Function, Instruction, Interface, Op, ResourceId, Value,
};

use super::footprint::{Footprint, Footprints};
use super::overlap::Overlap;

/// One bit for each class.
pub(super) type Classes = u128;

/// Past so many classes, a new one is for a whole resource; and then for all of a kind of memory.
const MOST_BY_ADDRESS: usize = 96;
const MOST_BY_RESOURCE: usize = Classes::BITS as usize - 2;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Read,
    Write,
    /// An atomic whose order among others can be seen.
    Update,
    /// An atomic whose order among others of its operation cannot, such as a sum that nobody reads back.
    Accumulate(u16),
}

/// Whether pointers are taken to reach the bound buffers: in a workgroup of one wave, which needs no barrier to
/// read through the one what it wrote through the other.
fn has_aliases(interface: &Interface) -> bool {
    let has = |wanted: fn(&Resource) -> bool| interface.resources.iter().any(wanted);
    interface.modes.workgroup_threads() == interface.modes.lockstep
        && has(|it| matches!(it.kind, ResourceKind::AddressSpace { .. }))
        && has(|it| it.writable && is_addressable(it))
}

fn is_addressable(resource: &Resource) -> bool {
    matches!(resource.kind, ResourceKind::AddressSpace { .. } | ResourceKind::StorageBuffer { .. })
}

/// The scope of a barrier that orders what `instruction` touches, if lanes share that and can change it.
fn shared_memory(
    interface: &Interface,
    instruction: &Instruction,
    has_aliases: bool,
) -> Option<BarrierScope> {
    let touches = instruction.op.has_resource()
        && !matches!(instruction.op, Op::BufferSize | Op::QueryLod)
        && instruction.op.effect() != Effect::Pure;
    let changes = |it: &&Resource| it.writable || (has_aliases && is_addressable(it));
    match touches.then(|| &interface[instruction.resource()]).filter(changes)?.kind {
        ResourceKind::Memory { space: Space::Private, .. } => None,
        ResourceKind::Memory { .. } => Some(BarrierScope::SHARED_MEMORY),
        _ => Some(BarrierScope::RESOURCES),
    }
}

fn kind_of(instruction: &Instruction, is_used: bool) -> Kind {
    use AtomicOp::*;
    match instruction.op {
        Op::Atomic | Op::TexelAtomic => match AtomicOp::from_detail(instruction.detail()) {
            Load => Kind::Read,
            Store => Kind::Write,
            Add | Sub if !is_used => Kind::Accumulate(Add as u16),
            op if !is_used && op.arithmetic().is_some() => Kind::Accumulate(op as u16),
            _ => Kind::Update,
        },
        op if op.effect() == Effect::Writes => Kind::Write,
        _ => Kind::Read,
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Class {
    is_in_workgroup: bool,
    kind: Kind,
    resource: Option<ResourceId>,
    address: Option<Address>,
}

impl Class {
    /// Whether the two would conflict at one address.
    fn is_rival(self, other: Self) -> bool {
        let commutes =
            self.kind == other.kind && matches!(self.kind, Kind::Read | Kind::Accumulate(_));
        !commutes
            && self.is_in_workgroup == other.is_in_workgroup
            && self.resource.zip(other.resource).is_none_or(|(one, other)| one == other)
    }
}

/// Accesses with one of these have one footprint.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Address {
    /// The offset, the shape of the access and the type of its components, and the construct that it is in.
    Bytes(Value, u16, shadelift_ir::Type, Option<usize>),
    TexelAt(usize),
}

pub(super) struct Hazards<'a> {
    footprints: Footprints<'a>,
    /// Each with its first access, and that one's footprint once it is asked for.
    classes: Vec<(Class, usize, Option<Footprint>)>,
    /// Each access, with its class.
    pub accesses: Vec<(usize, Classes)>,
    pub in_workgroup: Classes,
    /// For each class, in its own round and in a later one: the classes that were asked about, and the hazards.
    answers: Vec<[[Classes; 2]; 2]>,
}

fn members(mut classes: Classes) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let class = (classes != 0).then(|| classes.trailing_zeros())?;
        classes &= classes - 1;
        Some(class)
    })
}

/// Whether anything that lanes share is written, and touched again, or in a loop.
pub(super) fn are_possible(interface: &Interface, function: &Function) -> bool {
    if has_aliases(interface) {
        return true;
    }
    // For each resource: how often it is touched, and whether it is written.
    let (mut uses, mut loops) = (vec![(0, false); interface.resources.len()], 0);
    for instruction in function.landmarks() {
        match instruction.op {
            Op::Loop => loops += 1,
            Op::EndLoop => loops -= 1,
            _ if shared_memory(interface, instruction, false).is_some() => {
                let (count, is_written) = &mut uses[usize::from(instruction.resource().0)];
                *count += 1 + loops;
                *is_written |= instruction.op.effect() == Effect::Writes;
            }
            _ => {}
        }
    }
    uses.iter().any(|&(count, is_written): &(u64, bool)| count > 1 && is_written)
}

impl<'a> Hazards<'a> {
    pub fn new(
        interface: &'a Interface,
        function: &'a Function,
        uniformity: &'a Uniformity,
        wave: u32,
    ) -> Self {
        let code = &function.instructions;
        let mut is_used = vec![false; code.len()];
        if function.census.has_any(&[Op::Atomic, Op::TexelAtomic]) {
            let operands = code.iter().flat_map(|it| function.operands(it));
            operands.filter_map(|it| it.instruction()).for_each(|index| is_used[index] = true);
        }
        let mut hazards = Self {
            footprints: Footprints::new(interface, function, uniformity, wave),
            classes: Vec::new(),
            accesses: Vec::new(),
            in_workgroup: 0,
            answers: Vec::new(),
        };
        let (mut numbers, has_aliases) = (FxHashMap::default(), has_aliases(interface));
        for (value, instruction) in function.landmark_values() {
            let Some((memory, index)) =
                shared_memory(interface, instruction, has_aliases).zip(value.instruction())
            else {
                continue;
            };
            let address = match function.operands(instruction) {
                &[_, offset, ref data @ ..] if !instruction.op.is_texture() => {
                    let ty = data.first().filter(|_| instruction.op == Op::Store);
                    let ty = ty.map_or(instruction.ty, |&stored| function.type_of(stored));
                    Address::Bytes(
                        offset,
                        instruction.detail(),
                        ty,
                        hazards.footprints.parents[index],
                    )
                }
                _ => Address::TexelAt(index),
            };
            let mut class = Class {
                is_in_workgroup: memory == BarrierScope::SHARED_MEMORY,
                kind: kind_of(instruction, is_used[index]),
                resource: Some(instruction.resource()),
                address: Some(address),
            };
            if numbers.len() >= MOST_BY_ADDRESS && !numbers.contains_key(&class) {
                class.address = None;
            }
            if numbers.len() >= MOST_BY_RESOURCE && !numbers.contains_key(&class) {
                (class.resource, class.kind) = (None, Kind::Write);
            }
            let bit = 1
                << *numbers.entry(class).or_insert_with(|| {
                    hazards.classes.push((class, index, None));
                    hazards.classes.len() - 1
                });
            hazards.accesses.push((index, bit));
            if class.is_in_workgroup {
                hazards.in_workgroup |= bit;
            }
        }
        hazards
    }

    /// Those of `earlier` whose order with one of `later` another lane could see.
    pub fn between(&mut self, earlier: Classes, later: Classes, is_later_round: bool) -> Classes {
        if later == 0 {
            return 0;
        }
        self.answers.resize(self.classes.len(), Default::default());
        let conflicts = |&first: &u32| {
            let [mut asked, mut hazards] =
                self.answers[first as usize][usize::from(is_later_round)];
            while hazards & later == 0
                && let Some(second) = members(later & !asked).next()
            {
                asked |= 1 << second;
                if self.is_hazard(first, second, is_later_round) {
                    hazards |= 1 << second;
                }
            }
            self.answers[first as usize][usize::from(is_later_round)] = [asked, hazards];
            hazards & later != 0
        };
        members(earlier).filter(conflicts).map(|class| 1 << class).sum()
    }

    fn is_hazard(&mut self, earlier: u32, later: u32, is_later_round: bool) -> bool {
        let [first, second] = [earlier, later].map(|class| self.classes[class as usize].0);
        if !first.is_rival(second) {
            return first.kind != Kind::Read
                && second.kind == Kind::Read
                && self.may_alias(first, second);
        }
        // The compiler of a larger workgroup keeps its barriers, and other waves write in any order.
        let is_among_writes = !first.is_in_workgroup
            && !self.footprints.is_one_wave()
            && first.resource.and(second.resource).is_some()
            && (first.kind == Kind::Write) == (second.kind == Kind::Write)
            && first.kind != Kind::Read
            && second.kind != Kind::Read;
        match self.overlap(earlier as usize, later as usize, is_later_round) {
            Overlap::None => false,
            Overlap::Possible => {
                let [first, second] =
                    [earlier, later].map(|class| self.classes[class as usize].2.as_ref());
                !is_among_writes
                    || first.zip(second).is_some_and(|(first, second)| !first.is_parallel(second))
            }
            Overlap::Evident => true,
        }
    }

    /// Whether one goes through a pointer, and the other to a buffer that it may reach.
    fn may_alias(&self, first: Class, second: Class) -> bool {
        let interface = self.footprints.interface;
        let Some((first, second)) = first.resource.zip(second.resource) else { return false };
        let both = [&interface[first], &interface[second]];
        self.footprints.is_one_wave()
            && both.iter().all(|it| is_addressable(it))
            && both.iter().any(|it| matches!(it.kind, ResourceKind::AddressSpace { .. }))
    }

    fn overlap(&mut self, earlier: usize, later: usize, is_later_round: bool) -> Overlap {
        for class in [earlier, later] {
            if let (Class { address: Some(_), .. }, index, footprint @ None) =
                &mut self.classes[class]
            {
                *footprint = Some(self.footprints.of(*index));
            }
        }
        let ((_, _, Some(first)), (after, _, Some(second))) =
            (&self.classes[earlier], &self.classes[later])
        else {
            return Overlap::Possible;
        };
        if !first.has_other_base(second) {
            return self.footprints.overlap(first, second, is_later_round);
        }
        // One array may be passed twice, with a barrier between its uses that the compiler has dropped.
        let [first, second] = [first, second].map(Footprint::without_base);
        match self.footprints.is_one_wave() {
            true if self.footprints.overlap(&first, &second, is_later_round)
                == Overlap::Evident =>
            {
                Overlap::Evident
            }
            // So may an array and a part of it.
            true if after.kind == Kind::Read => Overlap::Possible,
            _ => Overlap::None,
        }
    }
}
