//! Accesses by address: global, scratch, and flat, which reaches LDS and scratch memory too.

use shadelift_ir::{Builder, Op, Type as Width, Value};

use super::Wave;
use super::access::{Location, choose};
use crate::decode::{Flat, Instruction, Operand};
use crate::opcodes::{Access, Family, Meaning, Type};
use crate::semantics::scalar::{ScalarUnit, apertures, joined};

impl Wave<'_, '_> {
    pub(super) fn flat(&mut self, instruction: &Instruction, fields: &Flat) {
        let opcode = instruction.opcode;
        let Meaning::Memory(access) = opcode.meaning else { return };
        let data = self.data_words(opcode, fields.data);
        let request = self.request(opcode, access, data);
        let is_scratch = instruction.family == Family::Scratch;
        let address =
            self.flat_address(fields, access, if is_scratch { Type::U32 } else { Type::U64 });
        let resource = if is_scratch { self.scratch() } else { self.guest_memory() };
        let location = Location::new(resource, address, 1);
        let location = if is_scratch { location } else { location.cached(fields.cache) };
        let words = if instruction.family == Family::Flat {
            let [(is_shared, shared), (is_private, private)] = self.apertures(location);
            self.when_active(|builder| {
                let request = &request;
                let at = |location: Location| {
                    move |builder: &mut Builder| request.perform(builder, &location)
                };
                choose(builder, is_shared, at(shared), |builder| {
                    choose(builder, is_private, at(private), at(location))
                })
            })
        } else {
            self.when_active(|builder| request.perform(builder, &location))
        };
        if fields.to_lds {
            self.deliver_to_lds(fields.offset.into(), words[0]);
        } else if access.only_reads() || fields.cache.coherent {
            self.deliver(access, fields.destination, words);
        }
    }

    fn flat_address(&mut self, fields: &Flat, access: Access, kind: Type) -> Value {
        let base = self.words(fields.scalar_address.map_or(Operand::NULL, Operand::Scalar), kind);
        let base = joined(self.builder, base);
        let own = match fields.address {
            Some(first) => {
                let count = if fields.scalar_address.is_some() { 1 } else { kind.registers() };
                let [low, high, ..] = self.vector_words(first, count);
                joined(self.builder, [low, high])
            }
            None if matches!(access, Access::LoadByLane | Access::StoreByLane) => {
                self.lane_word_offset()
            }
            None => self.builder.u32(0),
        };
        let own = self.builder.resize(kind.width(), own);
        let address = self.builder.add(base, own);
        self.builder.binary_with(Op::Add, address, i64::from(fields.offset) as u64)
    }

    /// For LDS and for scratch memory: whether a flat address is in it, and where.
    fn apertures(&mut self, global: Location) -> [(Value, Location); 2] {
        let analysis = self.program.analysis;
        let (state, usage, options) = (&analysis.state, &analysis.code.usage, &analysis.options);
        // Only a kernel's file says for certain that there is none.
        let is_open = |option: Option<u32>| option.is_none() && analysis.kernel.is_none();
        let may_share = is_open(options.lds_bytes) && usage.names_shared_aperture || usage.uses_lds;
        let may_spill = is_open(options.scratch_bytes) && usage.may_reach_scratch;
        let shared = (state.lds_bytes != 0 || may_share).then(|| self.lds());
        let private = (state.scratch_bytes != 0 || may_spill).then(|| self.scratch());
        let [low, high] = self.builder.unpack(global.place.offset);
        let [first, second] = apertures(self.target());
        [(shared, first), (private, second)].map(|(resource, aperture)| match resource {
            Some(resource) => (
                self.builder.binary_with(Op::Equal, high, aperture.into()),
                Location::new(resource, low, 1),
            ),
            None => (self.builder.constant(Width::B1, 0), global),
        })
    }
}
