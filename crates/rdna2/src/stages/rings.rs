//! Where each patch of a draw lies in the two rings that a hull program fills.
//!
//! The hardware uses a slot again once its patches are drawn. Here the whole hull dispatch comes
//! first, so each of its workgroups has a slot of its own.

use shadelift_ir::interface::{
    Direction, Domain, Resource, ResourceKind, Rings, RuntimeValue, Scalar, Slot, Space, Varying,
};
use shadelift_ir::{Builder, Flags, Op, Place, Type, Value};

/// The binding of the guest's ring of tessellation factors.
pub const FACTORS: &str = "tessellation_factors";

/// Four outer factors and two inner ones, in Vulkan's order. Those that the domain lacks are 1.
pub(crate) type Factors = [Value; 6];

const PAYLOAD_WORDS: usize = 9;

/// The slot that the hull workgroup at `group` fills for one instance, counted from 0.
pub(crate) fn slot(builder: &mut Builder, group: Value, instance: Value) -> Value {
    let instances = builder.runtime_value(RuntimeValue::DrawInstances);
    let first = builder.mul(group, instances);
    builder.add(first, instance)
}

/// One patch, as the stages after the hull dispatch know it.
#[derive(Clone, Copy)]
pub(crate) struct Patch {
    slot: Value,
    /// Among the patches of its slot.
    pub(crate) place: Value,
    /// Among those of its instance.
    pub(crate) id: Value,
}

impl Patch {
    /// `number` counts from the first patch of this part of the draw.
    pub(super) fn new(builder: &mut Builder, rings: Rings, number: Value, instance: Value) -> Self {
        let [group, place] =
            [Op::UDiv, Op::URem].map(|op| builder.binary_with(op, number, rings.patches.into()));
        let skipped = builder.runtime_value(RuntimeValue::FirstPrimitive);
        Self { slot: slot(builder, group, instance), place, id: builder.add(skipped, number) }
    }

    pub(crate) fn offchip_offset(self, builder: &mut Builder, rings: Rings) -> Value {
        builder.binary_with(Op::Mul, self.slot, rings.offchip_bytes.into())
    }

    /// What the hull program left for it, within the limits that the registers set.
    pub(super) fn factors(self, builder: &mut Builder, rings: Rings, domain: Domain) -> Factors {
        let order: &[usize] = match domain {
            Domain::Isolines => &[1, 0],
            Domain::Triangles => &[0, 1, 2, 4],
            _ => &[0, 1, 2, 3, 4, 5],
        };
        let ring = Resource::new(FACTORS, ResourceKind::StorageBuffer { stride: None });
        let ring = builder.add_resource(ring);
        let slot = builder.binary_with(Op::Mul, self.slot, rings.factor_bytes.into());
        let in_slot = builder.binary_with(Op::Mul, self.place, 4 * order.len() as u64);
        let start = builder.add(slot, in_slot);
        let [smallest, largest] = rings.factor_range.map(|limit| builder.f32(limit));
        let (zero, mut factors) = (builder.f32(0.0), [builder.f32(1.0); 6]);
        builder.float_flags = Flags::KEEP_NAN;
        for (word, &index) in (0..).zip(order) {
            let offset = builder.binary_with(Op::Add, start, 4 * word);
            let factor = builder.load(Place::new(ring, offset), Type::B32);
            let raised = builder.binary(Op::FMax, factor, smallest);
            let clamped = builder.binary(Op::FMin, raised, largest);
            let is_positive = builder.binary(Op::FLess, zero, factor);
            factors[index] = builder.keep_if(is_positive, clamped);
        }
        factors
    }

    fn varying(
        builder: &mut Builder,
        direction: Direction,
        is_arrayed: bool,
    ) -> shadelift_ir::VaryingId {
        let slot = Slot::Location { location: 0, component: 0 };
        let mut varying = Varying::new(direction, slot, Scalar::Uint, 3);
        (varying.name, varying.array) = ("patch".to_owned(), is_arrayed.then_some(1));
        builder.add_varying(varying)
    }

    /// Hands it to the next stage. A hull shader gives its control point.
    pub(super) fn write_output(self, builder: &mut Builder, point: Value) {
        let varying = Self::varying(builder, Direction::Output, point.is_some());
        builder.output(varying, point, &[self.slot, self.place, self.id]);
    }

    pub(crate) fn read_input(builder: &mut Builder) -> Self {
        let (varying, point) = (Self::varying(builder, Direction::Input, true), builder.u32(0));
        let [slot, place, id] = [0, 1, 2].map(|word| builder.input(varying, point, word));
        Self { slot, place, id }
    }

    fn payload(builder: &mut Builder) -> [Place; PAYLOAD_WORDS] {
        let memory = ResourceKind::Memory { space: Space::Payload, size: 4 * PAYLOAD_WORDS as u32 };
        let memory = builder.add_resource(Resource::new("patch", memory));
        std::array::from_fn(|word| Place::new(memory, builder.u32(4 * word as u32)))
    }

    /// Hands it from a task shader to its mesh shaders.
    pub(super) fn write_payload(self, builder: &mut Builder, factors: Factors) {
        let words = [self.slot, self.place, self.id].into_iter().chain(factors);
        Self::payload(builder)
            .into_iter()
            .zip(words)
            .for_each(|(at, word)| builder.store(at, &[word]));
    }

    pub(crate) fn read_payload(builder: &mut Builder) -> (Self, Factors) {
        let [slot, place, id, factors @ ..] =
            Self::payload(builder).map(|at| builder.load(at, Type::B32));
        (Self { slot, place, id }, factors)
    }
}
