//! Finds the buffer loads that a host's vertex attributes can do: those whose index is the vertex's or
//! the instance's, plus a traced number.

use shadelift_ir::{Op, Value};

use super::Fact;
use super::wave::Wave;
use crate::decode::{Alu, Buffer, Extension, Fields, Instruction, Operand, register};
use crate::opcodes::{Access, Differences, Meaning, Operation, Type};
use crate::semantics::scalar::ScalarUnit;
use crate::stages::input;

/// What a vector register holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Index {
    pub(crate) is_per_instance: Value,
    /// What has been added to the hardware's index.
    pub(crate) first: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fetch {
    pub(crate) descriptor: [Value; 4],
    pub(crate) index: Index,
    /// From the start of the record.
    pub(crate) offset: Value,
    pub(crate) size: FetchSize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FetchSize {
    Bytes(u32),
    /// That of the instruction's own format, or else of the descriptor's.
    Format(Option<u8>),
}

impl Wave<'_> {
    /// Starts as the only lane of the wave, as the lifter will.
    pub(super) fn enter_vertex(&mut self) {
        let is_legacy = self.origin.state.primitives.is_legacy;
        let counts = input::COUNTS_WHEN_ALONE.into_iter().filter(|_| !is_legacy);
        for (number, bits) in counts.chain([(register::EXEC, 1), (register::EXEC + 1, 0)]) {
            let value = self.builder().u32(bits);
            self.set(number, value);
        }
        let first = self.builder().u32(0);
        for (number, is_per_instance) in input::indices(is_legacy).into_iter().zip([false, true]) {
            let is_per_instance = self.builder().bool(is_per_instance);
            self.registers.indices.push((number as u8, Index { is_per_instance, first }));
        }
    }

    /// Records the instruction if it is a fetch, and gives the index that it leaves in a register, if any.
    pub(super) fn follow_indices(&mut self, instruction: &Instruction) -> Option<(u8, Index)> {
        match (&instruction.fields, instruction.opcode.meaning) {
            (Fields::Alu(alu @ Alu { destination: Operand::Vector(number), .. }), _) => {
                let exec = self.get(register::EXEC);
                let is_active = self.builder().as_constant(exec)? & 1 == 1;
                Some((*number, self.result(instruction, alu).filter(|_| is_active)?))
            }
            (Fields::Buffer(fields), Meaning::Memory(access)) => {
                let fetch = self.fetch(instruction, fields, access);
                // It must be the same on every visit, and in every copy of its function.
                let known = self.findings.fetches.entry(self.next_position).or_insert(fetch);
                *known = known.filter(|known| Some(*known) == fetch);
                None
            }
            _ => None,
        }
    }

    fn result(&mut self, instruction: &Instruction, alu: &Alu) -> Option<Index> {
        let is_modified = alu.negate | alu.absolute | alu.high_halves | alu.output_scale != 0;
        let is_word = instruction.opcode.result.is_some_and(|result| result.bits() == 32);
        let is_integer = matches!(instruction.opcode.sources.first(), Some(Type::U32 | Type::I32));
        if is_modified || alu.clamp || alu.extension != Extension::None || !is_word || !is_integer {
            return None;
        }
        let ([first, second, third], zero) = (alu.sources, Operand::Integer(0));
        match instruction.opcode.meaning {
            Meaning::Vector(Operation::Move) => self.index(first),
            Meaning::Vector(Operation::Add) | Meaning::Carrying(Operation::Add)
                if instruction.opcode.sources.len() == 2 =>
            {
                self.sum(first, second).or_else(|| self.sum(second, first))
            }
            Meaning::Vector(Operation::SumOfDifferences(Differences::Word)) if second == zero => {
                self.sum(third, first)
            }
            Meaning::Vector(Operation::Select) => {
                let (clear, set, mask) =
                    (self.index(first)?, self.index(second)?, self.scalar_operand(third)?);
                let builder = self.builder();
                let bit = builder.binary_with(Op::And, mask, 1);
                let is_set = builder.is_not_zero(bit);
                Some(Index {
                    is_per_instance: builder.select(
                        is_set,
                        set.is_per_instance,
                        clear.is_per_instance,
                    ),
                    first: builder.select(is_set, set.first, clear.first),
                })
            }
            _ => None,
        }
    }

    fn index(&self, operand: Operand) -> Option<Index> {
        let mut indices = self.registers.indices.iter();
        indices.find(|(number, _)| operand == Operand::Vector(*number)).map(|&(_, index)| index)
    }

    /// Its value, if that is traced.
    fn scalar_operand(&mut self, operand: Operand) -> Option<Value> {
        if matches!(operand, Operand::Vector(_)) {
            return None;
        }
        let [value, _] = self.words(operand, Type::U32);
        self.graph.is_traced(value).then_some(value)
    }

    fn sum(&mut self, index: Operand, addend: Operand) -> Option<Index> {
        let (index, addend) = (self.index(index)?, self.scalar_operand(addend)?);
        Some(Index { first: self.builder().add(index.first, addend), ..index })
    }

    fn fetch(
        &mut self,
        instruction: &Instruction,
        fields: &Buffer,
        access: Access,
    ) -> Option<Fetch> {
        let size = match access {
            Access::Load(_) => FetchSize::Bytes(instruction.opcode.result?.bits() / 8),
            Access::LoadFormat(..) => FetchSize::Format(fields.format),
            _ => return None,
        };
        let is_plain = fields.has_index && !fields.has_offset && !fields.cache.coherent;
        let index = self.index(Operand::Vector(fields.address)).filter(|_| is_plain)?;
        let Fact::Buffer(descriptor) = self.descriptor(fields.descriptor)? else { return None };
        let offset = self.scalar_operand(fields.scalar_offset)?;
        let offset = self.builder().binary_with(Op::Add, offset, fields.offset.into());
        Some(Fetch { descriptor, index, offset, size })
    }
}
