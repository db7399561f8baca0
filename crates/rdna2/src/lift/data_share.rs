//! LDS and GDS. Addresses are rounded down to the access's size, up to a word.

use shadelift_ir::interface::Stage;
use shadelift_ir::{AtomicOp, Error, Op, Type as Width, Value};

use super::Wave;
use super::access::{Data, Location, NO_DATA};
use super::buffer::remainder;
use crate::decode::{DataShare, Word, register};
use crate::opcodes::{Access, Meaning, Opcode, Type, Update};
use crate::semantics::field;
use crate::semantics::scalar::ScalarUnit;

impl Wave<'_, '_> {
    pub(super) fn data_share(&mut self, opcode: &Opcode, fields: &DataShare) {
        match opcode.meaning {
            Meaning::Lane(operation) => self.exchange(operation, fields),
            Meaning::Counter(update) => self.counter(update, fields),
            Meaning::Memory(Access::Paired(stride)) => self.paired(opcode, fields, stride),
            Meaning::Memory(Access::AtomicFromMemory(update, kind)) => {
                self.atomic_from_memory(update, kind, fields)
            }
            Meaning::Memory(access) => self.single(opcode, fields, access),
            _ => {}
        }
    }

    /// Four times the lane's index.
    pub(super) fn lane_word_offset(&mut self) -> Value {
        let lane = self.lane();
        self.builder.binary_with(Op::Mul, lane, 4)
    }

    /// `src_lds_direct`: M0 has the address, and above it the size and whether the value has a sign.
    pub(super) fn lds_direct(&mut self) -> Value {
        if self.stage() == Stage::Pixel && !self.program.analysis.code.usage.uses_lds {
            self.builder
                .fail(Error::unsupported("a pixel program's attributes cannot be read from LDS"));
        }
        let (address, code) = (self.half_of_m0(false), self.half_of_m0(true));
        let code = self.builder.bits(code, 0, 3);
        let [word, ..] =
            self.shared_location(false, address, 0, Type::U32).load(self.builder, Type::U32);
        [(0, Type::U8), (1, Type::U16), (4, Type::I8), (5, Type::I16)].into_iter().fold(
            word,
            |others, (number, kind)| {
                let [narrow, ..] =
                    self.shared_location(false, address, 0, kind).load(self.builder, kind);
                let is_it = self.builder.binary_with(Op::Equal, code, number);
                self.builder.select(is_it, narrow, others)
            },
        )
    }

    fn half_of_m0(&mut self, high: bool) -> Value {
        let m0 = self.get(register::M0);
        self.builder.bits(m0, if high { 16 } else { 0 }, 16)
    }

    /// For GDS, M0 has the start of the wave's window in its high half, and the size in its low one.
    fn shared_location(
        &mut self,
        global: bool,
        address: Value,
        offset: u64,
        kind: Type,
    ) -> Location {
        let address = self.builder.binary_with(Op::Add, address, offset);
        let alignment = (kind.bits() / 8).min(4);
        if !global {
            return Location::new(self.lds(), address, alignment);
        }
        let (start, size) = (self.half_of_m0(true), self.half_of_m0(false));
        let room = remainder(self.builder, size, address);
        Location { room, ..Location::new(self.gds(), self.builder.add(start, address), alignment) }
    }

    /// Where this lane's word is in an array that M0 points to.
    fn address_by_lane(&mut self) -> Value {
        let (start, own) = (self.half_of_m0(false), self.lane_word_offset());
        self.builder.add(start, own)
    }

    /// For the loads that go to LDS instead of a register.
    pub(super) fn deliver_to_lds(&mut self, offset: i64, word: Value) {
        let address = self.address_by_lane();
        let location = self.shared_location(false, address, offset as u64, Type::U32);
        self.when_active(|builder| {
            builder.store(location.place, &[word]);
            NO_DATA
        });
    }

    /// The words of the sources from `first`, one after another.
    fn shared_data(&mut self, opcode: &Opcode, fields: &DataShare, first: usize) -> Data {
        let (mut data, mut count) = (NO_DATA, 0);
        for (&register, kind) in fields.sources.iter().zip(opcode.sources).skip(first) {
            for index in 0..kind.registers() {
                data[count] = self.vector_word(register, index);
                count += 1;
            }
        }
        data
    }

    fn single(&mut self, opcode: &Opcode, fields: &DataShare, access: Access) {
        let is_by_lane = matches!(access, Access::LoadByLane | Access::StoreByLane);
        let address = if is_by_lane {
            self.address_by_lane()
        } else {
            self.vector_word(fields.sources[0], 0)
        };
        let data = self.shared_data(opcode, fields, usize::from(!is_by_lane));
        let mut request = self.request(opcode, access, data);
        if access == Access::Atomic(Update::CompareExchange) {
            // Here alone the value to compare with comes first.
            let count = request.kind.registers() as usize;
            request.data[..2 * count].rotate_left(count);
        }
        let location =
            self.shared_location(fields.global, address, fields.offset.into(), request.kind);
        let words = self.when_active(|builder| request.perform(builder, &location));
        if opcode.result.is_some() {
            self.deliver(access, fields.destination, words);
        }
    }

    fn paired(&mut self, opcode: &Opcode, fields: &DataShare, stride: u8) {
        let is_wide =
            opcode.result == Some(Type::B128) || opcode.sources.last() == Some(&Type::U64);
        let kind = if is_wide { Type::U64 } else { Type::U32 };
        let (address, count) = (self.vector_word(fields.sources[0], 0), kind.registers() as usize);
        let locations = fields.offset.to_le_bytes().map(|elements| {
            let offset = u64::from(elements) * u64::from(stride) * u64::from(kind.bits() / 8);
            self.shared_location(fields.global, address, offset, kind)
        });
        let has_data = opcode.sources.len() > 1;
        let data = [1, 2].map(|index| {
            self.vector_words(fields.sources[index], if has_data { kind.registers() } else { 0 })
        });
        // A write whose offsets are equal has only its first datum.
        let [first, second] = fields.offset.to_le_bytes();
        let locations =
            &locations[..if opcode.result.is_none() && first == second { 1 } else { 2 }];
        let exchange = self.atomic(Update::Exchange, kind);
        let words = self.when_active(|builder| {
            let mut words = NO_DATA;
            for ((location, data), results) in
                locations.iter().zip(data).zip(words.chunks_mut(count))
            {
                match opcode.result {
                    None => location.store(builder, kind, data),
                    Some(_) if has_data => {
                        results.copy_from_slice(&location.atomic(builder, exchange, data)[..count])
                    }
                    Some(_) => results.copy_from_slice(&location.load(builder, kind)[..count]),
                }
            }
            words
        });
        self.set_vectors(fields.destination, &words);
    }

    /// The operand is some words from the target. The offset's top bit says that the address gives the distance.
    fn atomic_from_memory(&mut self, update: Update, kind: Type, fields: &DataShare) {
        const ADDRESS_BITS: u32 = 17;
        let (mut address, offset) =
            (self.vector_word(fields.sources[0], 0), Word(fields.offset.into()));
        let mut distance = self.builder.u32(offset.signed(0, 15) as u32);
        if offset.flag(15) {
            distance = field(self.builder, address, ADDRESS_BITS, 32 - ADDRESS_BITS, true);
            address = self.builder.bits(address, 0, ADDRESS_BITS);
        }
        let distance = self.builder.binary_with(Op::Mul, distance, 4);
        let other = self.builder.add(address, distance);
        let [target, source] =
            [address, other].map(|address| self.shared_location(fields.global, address, 0, kind));
        let operand = self.when_active(|builder| source.load(builder, kind));
        let atomic = self.atomic(update, kind);
        self.when_active(|builder| target.atomic(builder, atomic, operand));
    }

    /// `ds_append` and `ds_consume`: one lane moves the counter, and all get its old value.
    fn counter(&mut self, update: Update, fields: &DataShare) {
        let (start, resource) =
            (self.half_of_m0(fields.global), if fields.global { self.gds() } else { self.lds() });
        let address = self.builder.binary_with(Op::Add, start, fields.offset.into());
        let place = Location::new(resource, address, 4).place;
        let (exec, mut count) = (self.exec(), self.builder.u32(0));
        for word in exec.into_iter().filter(|word| word.is_some()) {
            let lanes = self.builder.unary(Op::PopCount, word);
            count = self.builder.add(count, lanes);
        }
        let op = if update == Update::Add { AtomicOp::Add } else { AtomicOp::Sub };
        let [old, ..] = self.once_for_the_wave(|builder| {
            [
                builder.atomic(op, place, Width::B32, count, Value::NONE),
                Value::NONE,
                Value::NONE,
                Value::NONE,
            ]
        });
        self.set_vectors(fields.destination, &[old]);
    }
}
