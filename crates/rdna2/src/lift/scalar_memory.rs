//! Scalar memory instructions. They ignore EXEC, and the low two bits of their address.

use shadelift_ir::interface::BuiltIn;
use shadelift_ir::{Builder, Op, Type as Width, Value};

use super::Wave;
use super::access::{Data, Location, NO_DATA, choose};
use super::buffer::remainder;
use crate::analysis::Fact;
use crate::decode::ScalarMemory;
use crate::opcodes::{Access, Meaning, Opcode, Type};
use crate::semantics::address::{scalar_address, scalar_buffer};
use crate::semantics::scalar::ScalarUnit;

/// What the register offset of `s_scratch_load` and `s_scratch_store` counts.
const SCRATCH_UNIT_BYTES: u64 = 64;

impl Wave<'_, '_> {
    pub(super) fn scalar_memory(
        &mut self,
        opcode: &Opcode,
        fields: &ScalarMemory,
        fact: Option<Fact>,
    ) {
        let Meaning::Memory(access) = opcode.meaning else {
            let index = self.builder.built_in(BuiltIn::WaveIndex, 0);
            return self.set_scalar(fields.data, 0, index);
        };
        let count = opcode.result.map_or(0, Type::registers);
        if self.load_from_host(fields.data, count, fact) {
            return;
        }
        let location = self.scalar_location(opcode, fields, access, fact);
        if access.only_reads() {
            return self.scalar_load(fields.data, count, location);
        }
        let data_count = opcode.sources[1..].iter().map(|kind| kind.registers()).sum();
        let data = [0, 1, 2, 3].map(|index| {
            if index < data_count { self.scalar(fields.data, index) } else { Value::NONE }
        });
        let request = self.request(opcode, access, data);
        if count == 0 {
            // Every lane stores the same words, so each sees them afterwards.
            request.perform(self.builder, &location);
            return;
        }
        let old = self.once_for_the_wave(|builder| request.perform(builder, &location));
        if fields.cache.coherent {
            (0..count).for_each(|index| self.set_scalar(fields.data, index, old[index as usize]));
        }
    }

    /// Runs `body` in one lane, and gives its results to all.
    pub(super) fn once_for_the_wave(&mut self, body: impl FnOnce(&mut Builder) -> Data) -> Data {
        let (lane, first) = (self.lane(), self.builder.u32(0));
        let is_first = self.builder.equal(lane, first);
        let words = choose(self.builder, is_first, body, |_| NO_DATA);
        words.map(|word| word.present().map_or(word, |word| self.shuffle(word, first)))
    }

    /// Fills the registers, if the words are known or the host reads them for each dispatch.
    fn load_from_host(&mut self, first: u8, count: u32, fact: Option<Fact>) -> bool {
        let analysis = self.program.analysis;
        for index in 0..count {
            let word = match fact {
                Some(Fact::Constants(start)) => {
                    self.builder.u32(analysis.findings.constants[(start + index) as usize])
                }
                Some(Fact::Read(tuple)) => match analysis.sources.read_numbers.get(&tuple) {
                    Some(&number)
                        if self
                            .program
                            .key
                            .refused_reads
                            .binary_search(&(number as u32))
                            .is_err() =>
                    {
                        self.slot(analysis.sources.reads[number] + index)
                    }
                    _ => return false,
                },
                _ => return false,
            };
            self.set_scalar(first, index, word);
        }
        count > 0
    }

    fn scalar_location(
        &mut self,
        opcode: &Opcode,
        fields: &ScalarMemory,
        access: Access,
        fact: Option<Fact>,
    ) -> Location {
        if opcode.sources[0] == Type::B128 {
            let descriptor = self.descriptor(fields.base, fact);
            let [first, second, third, _] = descriptor.words;
            let (offset, size) = scalar_buffer(self, fields, [first, second, third]);
            if let Some(Fact::IndexedBuffer(_, load)) = fact {
                let address = self.builder.add(first, offset);
                self.note_table_load(load, address);
            }
            let piece = self.request(opcode, access, NO_DATA).piece().unwrap_or(4);
            let terms = [offset, self.builder.u32(0)];
            let location = descriptor.locate_in_binding(self.builder, terms, piece);
            let checked = || {
                let room = remainder(self.builder, size, offset);
                Location { room, ..descriptor.locate(self.builder, &[offset], 4) }
            };
            return location.unwrap_or_else(checked).cached(fields.cache);
        }
        let is_scaled = matches!(access, Access::LoadScaled | Access::StoreScaled);
        let address = scalar_address(self, fields, if is_scaled { SCRATCH_UNIT_BYTES } else { 1 });
        if let Some(Fact::Read(tuple)) = fact
            && let Some(table) = self.program.analysis.findings.tables.get(&tuple)
        {
            let low = self.builder.resize(Width::B32, address);
            let position = self.position_of(low);
            return Location::new(
                self.table(table),
                self.builder.binary_with(Op::Sub, position, table.position),
                4,
            );
        }
        if let Some(Fact::Read(load)) = fact {
            self.note_table_load(load, address);
        }
        Location::new(self.guest_memory(), address, 4).cached(fields.cache)
    }

    /// Keeps the address of a load from a table of descriptors, which tells image instructions their entry.
    fn note_table_load(&mut self, load: Value, address: Value) {
        if self.program.analysis.sources.images.table_loads.contains(&load) {
            let (variable, low) =
                (self.table_address(load), self.builder.resize(Width::B32, address));
            self.builder.set(variable, low);
        }
    }

    fn scalar_load(&mut self, first: u8, count: u32, location: Location) {
        let kind = [Type::U32, Type::U64, Type::B96, Type::B128][count.min(4) as usize - 1];
        for start in (0..count).step_by(4) {
            let skipped = self.builder.u32(4 * start);
            let room = location
                .room
                .present()
                .map_or(Value::NONE, |room| remainder(self.builder, room, skipped));
            let part = Location { place: location.word(self.builder, start), room, ..location };
            for (index, word) in (start..count).zip(part.load(self.builder, kind)) {
                self.set_scalar(first, index, word);
            }
        }
    }
}
