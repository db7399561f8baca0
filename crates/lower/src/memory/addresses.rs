//! From an instruction's operands to a site, through the address table where pointers are the guest's.

use shadelift_ir::interface::Role;
use shadelift_ir::options::Feature;
use shadelift_ir::{
    Access, AtomicOp, Builder, Flags, Instruction, Op, Place, ResourceId, Routine, Type, Value,
};

use super::Memory;
use super::homes::Home;
use super::words::Site;

const HEADER_BYTES: u64 = 16;
const RANGE_BYTES: u64 = 32;
/// Past the end of any buffer, with room to spare for the rest of an access.
const UNMAPPED_OFFSET: u64 = 0xffff_ff00;

impl Memory<'_> {
    /// The site of an access to `bytes` bytes. Offset bits below `promised` are dropped.
    pub(super) fn site(
        &mut self,
        builder: &mut Builder,
        instruction: &Instruction,
        operands: &[Value],
        promised: u32,
        bytes: u32,
    ) -> Site {
        const LARGEST_ALIGNMENT: u64 = 16;
        let (resource, home) = (instruction.resource(), self.homes.of(instruction.resource()));
        let ones = builder.possible_ones(operands[1]);
        let dropped = u64::from(promised - 1);
        // Words are found by a shift, which drops the lowest two bits anyway.
        let needs_mask =
            ones & dropped != 0 && (promised != 4 || builder.type_of(operands[1]) == Type::B64);
        let offset = if needs_mask {
            builder.binary_with(Op::And, operands[1], !dropped)
        } else {
            operands[1]
        };
        let alignment = 1 << (ones & !dropped | LARGEST_ALIGNMENT).trailing_zeros();
        let flags = instruction.flags;
        let site = Site {
            resource,
            home,
            index: operands[0],
            flags,
            offset,
            alignment,
            promised,
            is_mapped: None,
            defeats_robustness: self.homes.defeats_robustness(instruction),
        };
        let Home::Translated { pool } = home else {
            // Its words then have one base, so a driver can see that they are neighbours.
            let is_unchecked = self.host.has(Feature::RobustBuffers)
                && matches!(home, Home::Storage { .. } | Home::Rows { is_indexed: true, .. });
            let spans = is_unchecked && bytes > alignment;
            return if spans { site.advanced(builder, 0) } else { site };
        };

        let size = builder.u32(bytes);
        let [place, is_mapped] = builder.call(&TRANSLATE_ADDRESS, &[offset, size]);
        if let Some(faults) = builder.find_role(&Role::Faults) {
            let is_fault = builder.not(is_mapped);
            builder.when(is_fault, |builder| self.report(builder, faults, offset));
        }
        // A range may lie at any multiple of 4. A 64-bit atomic keeps its promise only if the host keeps it.
        let alignment = if instruction.op == Op::Atomic { alignment } else { alignment.min(4) };
        let Some(pool) = pool else {
            return Site {
                home: Home::Physical,
                offset: place,
                alignment,
                is_mapped: Some(is_mapped),
                ..site
            };
        };
        let (place, unmapped) =
            (builder.resize(Type::B32, place), builder.constant(Type::B32, UNMAPPED_OFFSET));
        let offset = builder.select(is_mapped, place, unmapped);
        Site {
            resource: pool,
            home: self.homes.of(pool),
            offset,
            alignment,
            flags: flags.without(Flags::IN_BOUNDS),
            ..site
        }
    }

    /// Appends `address` to the list of [`Role::Faults`]. What is past the buffer's end is dropped as usual.
    fn report(&mut self, builder: &mut Builder, faults: ResourceId, address: Value) {
        const ENTRY_BYTES: u64 = 8;
        const MOST_ENTRIES: u64 = 1 << 24;
        let add = Instruction::new(Op::Atomic, Type::B32).on(faults, AtomicOp::Add as u16);
        let operands = [Value::NONE, builder.u32(0), builder.u32(1), Value::NONE];
        let Ok(count) = self.atomic(builder, &add, &operands) else { return };
        let position = builder.binary_with(Op::UMin, count, MOST_ENTRIES);
        let start = builder.binary_with(Op::Mul, position, ENTRY_BYTES);
        let offset = builder.binary_with(Op::Add, start, ENTRY_BYTES);
        let ([low, high], access) = (builder.unpack(address), Access { count: 2, alignment: 8 });
        let store = Instruction::new(Op::Store, Type::Void).on(faults, access.detail());
        self.store(builder, &store, &[Value::NONE, offset, low, high]);
    }
}

/// `(address, bytes) -> (place, is_mapped)`. An access that is not wholly in one range is not mapped.
static TRANSLATE_ADDRESS: Routine = Routine {
    name: "translate_address",
    parameters: &[Type::B64, Type::B32],
    results: &[Type::B64, Type::B1],
    body: translate_address,
};

fn translate_address(builder: &mut Builder, parameters: &[Value]) {
    let Some(table) = builder.interface.find_role(&Role::AddressTable) else { return };
    let (address, zero) = (parameters[0], builder.u32(0));
    let count = builder.load(Place::new(table, zero), Type::B32);
    let field = |builder: &mut Builder, range: Value, position: u64| {
        let start = builder.binary_with(Op::Mul, range, RANGE_BYTES);
        let offset = builder.binary_with(Op::Add, start, HEADER_BYTES + position * 8);
        builder.load(Place { alignment: 8, ..Place::new(table, offset) }, Type::B64)
    };

    // Halve the ranges in question until one is left: the last that starts at or below the address.
    let (first, remaining) = (builder.variable(zero), builder.variable(count));
    let search = builder.begin_loop();
    let (low, length) = (builder.get(first), builder.get(remaining));
    let half = builder.binary_with(Op::UShr, length, 1);
    let is_found = builder.is_zero(half);
    builder.break_if(search, is_found);
    let middle = builder.add(low, half);
    let middle_start = field(builder, middle, 0);
    let is_above = builder.binary(Op::ULessEqual, middle_start, address);
    let (low, length) = (builder.select(is_above, middle, low), builder.sub(length, half));
    builder.set(first, low);
    builder.set(remaining, length);
    builder.end_loop();

    let range = builder.get(first);
    let [start, size, place] = [0, 1, 2].map(|position| field(builder, range, position));
    let (distance, bytes) = (builder.sub(address, start), builder.resize(Type::B64, parameters[1]));
    let (fits, has_ranges) =
        (builder.binary(Op::ULessEqual, bytes, size), builder.is_not_zero(count));
    let room = builder.sub(size, bytes);
    let room = builder.keep_if(fits, room);
    let (is_inside, has_room) =
        (builder.binary(Op::ULessEqual, distance, room), builder.and(fits, has_ranges));
    let is_mapped = builder.and(is_inside, has_room);
    // lavapipe makes a uniform load even where no lane does, so a miss must not give a wild place. A
    // choice by `is_mapped` would not do: under the load's guard, the driver takes that to be true.
    let distance = builder.binary(Op::UMin, distance, room);
    let results = [builder.add(place, distance), is_mapped];
    builder.return_values(&results);
}
