//! Runs one block on expressions instead of numbers.

use std::ops::Range;

use shadelift_ir::{Builder, Op, Result, Type as Width, Value};

use super::code::{Line, Origin, Usage};
use super::fetches::Index;
use super::graph::{Graph, Unknown, depends};
use super::jumps::OwnBytes;
use super::{Fact, Findings};
use crate::container::SCRATCH_MARK;
use crate::decode::{Alu, Fields, Image, Instruction, Operand, ScalarMemory, register};
use crate::opcodes::{Access, LaneOperation, Meaning, Texel, Type};
use crate::resources::plan::{Plan, input};
use crate::semantics::address::{code_address_plus, scalar_address, scalar_buffer};
use crate::semantics::scalar::{MODE, REGISTER_COUNT, SCC, ScalarUnit, Words};
use crate::state::Mode;
use crate::{Target, WaveSize};

/// A lane of a vector register that holds a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Spill {
    register: u8,
    lane: u8,
}

impl Spill {
    /// The place that `v_writelane` or `v_readlane` names, if its lane is a constant.
    pub(crate) fn new(register: Operand, alu: &Alu, wave_size: WaveSize) -> Option<Self> {
        let (Operand::Vector(register), Operand::Integer(lane)) = (register, alu.sources[1]) else {
            return None;
        };
        Some(Self { register, lane: lane as u8 % wave_size.lanes() as u8 })
    }
}

/// What is known at one point. [`Value::NONE`] is unknown.
#[derive(Clone)]
pub(super) struct Registers {
    pub(super) values: [Value; REGISTER_COUNT],
    /// The lanes whose last write, on every path, was a `v_writelane`. Sorted.
    spills: Vec<(Spill, Value)>,
    /// The vector registers that may index a vertex attribute.
    pub(super) indices: Vec<(u8, Index)>,
}

impl Default for Registers {
    fn default() -> Self {
        Self { values: [Value::NONE; REGISTER_COUNT], spills: Vec::new(), indices: Vec::new() }
    }
}

impl Registers {
    /// Keeps only what `other` agrees with, and says whether that changed anything.
    pub(super) fn meet(&mut self, other: &Self) -> bool {
        let mut changed = false;
        let mut meet = |own: &mut Value, other: Value| {
            if *own != other && own.is_some() {
                (*own, changed) = (Value::NONE, true);
            }
        };
        self.values.iter_mut().zip(other.values).for_each(|(own, other)| meet(own, other));
        let count = self.spills.len() + self.indices.len();
        self.indices.retain(|index| other.indices.contains(index));
        self.spills.retain_mut(|(spill, own)| {
            other.spilled(*spill).map(|other| meet(own, other)).is_some()
        });
        changed || self.spills.len() + self.indices.len() != count
    }

    fn spilled(&self, spill: Spill) -> Option<Value> {
        self.spills
            .binary_search_by_key(&spill, |entry| entry.0)
            .ok()
            .map(|index| self.spills[index].1)
    }

    fn spill(&mut self, spill: Spill, value: Value) {
        match self.spills.binary_search_by_key(&spill, |entry| entry.0) {
            Ok(index) => self.spills[index].1 = value,
            Err(index) => self.spills.insert(index, (spill, value)),
        }
    }

    fn overwrite_vectors(&mut self, registers: Range<u32>) {
        self.spills.retain(|(spill, _)| !registers.contains(&spill.register.into()));
        self.indices.retain(|&(number, _)| !registers.contains(&number.into()));
    }
}

pub(super) struct Wave<'a> {
    pub(super) origin: &'a Origin<'a>,
    pub(super) graph: Graph<'a>,
    pub(super) registers: Registers,
    pub(super) findings: Findings,
    pub(super) block: u32,
    /// The registers that this block has set so far.
    pub(super) is_written: [bool; REGISTER_COUNT],
    pub(super) next_position: u64,
    /// Instructions run and expressions evaluated, which a limit bounds.
    pub(super) work: usize,
}

impl ScalarUnit for Wave<'_> {
    fn builder(&mut self) -> &mut Builder {
        self.graph.builder
    }

    fn target(&self) -> Target {
        self.origin.state.target
    }

    fn wave_size(&self) -> WaveSize {
        self.origin.state.wave_size
    }

    fn get(&mut self, number: u8) -> Value {
        let value = &mut self.registers.values[usize::from(number)];
        if value.is_none() {
            let position = self.is_written[usize::from(number)].then_some(self.next_position);
            let unknown = Unknown { block: self.block, register: number, position };
            *value =
                self.graph.unknown(if number == SCC { Width::B1 } else { Width::B32 }, unknown);
        }
        *value
    }

    fn set(&mut self, number: u8, value: Value) {
        self.registers.values[usize::from(number)] = value;
        self.is_written[usize::from(number)] = true;
    }

    fn next_address(&mut self) -> Words {
        let code_address =
            [input::CODE_LOW, input::CODE_HIGH].map(|number| self.graph.input(number));
        code_address_plus(self.graph.builder, code_address, self.next_position)
    }
}

impl Wave<'_> {
    pub(super) fn enter(&mut self, block: u32, registers: &Registers) {
        self.registers.clone_from(registers);
        (self.block, self.is_written) = (block, [false; REGISTER_COUNT]);
    }

    /// The mode, unless it depends on the path or on data.
    pub(super) fn mode(&mut self) -> Option<Mode> {
        let value = self.get(MODE);
        self.graph.builder.as_constant(value).map(|bits| Mode(bits as u32))
    }

    /// Runs an instruction other than a branch, and gives what the lifter will need to know of it.
    pub(super) fn execute(&mut self, line: &Line, usage: &Usage) -> Result<Option<Fact>> {
        let instruction = &line.instruction;
        let has_attributes = self.origin.state.has_attributes();
        let index = has_attributes.then(|| self.follow_indices(instruction)).flatten();
        let fact = match (&instruction.fields, instruction.opcode.meaning) {
            (Fields::Alu(alu), meaning) if instruction.family.is_scalar_alu() => {
                self.execute_scalar(instruction, alu)?;
                let sets_mode =
                    matches!(meaning, Meaning::SetHardwareRegister | Meaning::SetModeBits(_));
                return Ok(sets_mode.then(|| Fact::Mode(self.mode())));
            }
            (Fields::Alu(alu), Meaning::Lane(LaneOperation::Write)) if self.write_spill(alu) => {
                return Ok(None);
            }
            (Fields::Alu(alu), _) => self.vector(instruction, alu),
            (Fields::ScalarMemory(fields), _) => self.scalar_memory(instruction, fields, usage),
            (Fields::Buffer(fields), Meaning::Memory(_)) => self.descriptor(fields.descriptor),
            (_, Meaning::Image(Texel::IntersectRay(_), _)) => None,
            (Fields::Image(fields), _) => Some(self.image(fields)),
            _ => None,
        };
        if has_attributes || !self.registers.spills.is_empty() {
            let is_anywhere = instruction.writes_relative_vector();
            self.registers.overwrite_vectors(if is_anywhere {
                0..u32::MAX
            } else {
                instruction.written_vectors()
            });
        }
        self.registers.indices.extend(index);
        Ok(fact)
    }

    fn forget(&mut self, destination: Operand, count: u32) {
        if let Operand::Scalar(first) = destination {
            (0..count).for_each(|index| self.set_scalar(first, index, Value::NONE));
        }
    }

    fn write_spill(&mut self, alu: &Alu) -> bool {
        let spill = Spill::new(alu.destination, alu, self.wave_size());
        let Some(spill) = spill.filter(|_| !matches!(alu.sources[0], Operand::Vector(_))) else {
            return false;
        };
        let [value, _] = self.words(alu.sources[0], Type::U32);
        self.registers.spill(spill, value);
        self.registers.indices.retain(|&(number, _)| number != spill.register);
        true
    }

    fn vector(&mut self, instruction: &Instruction, alu: &Alu) -> Option<Fact> {
        let mask_words = self.wave_size().mask_words();
        match instruction.opcode.meaning {
            Meaning::Compare(_) => self.forget(alu.destination, mask_words),
            Meaning::CompareToExec(_) => self.forget(Operand::Scalar(register::EXEC), mask_words),
            Meaning::Carrying(_) => self.forget(alu.carry_out, mask_words),
            Meaning::Lane(LaneOperation::ReadFirst) => self.forget(alu.destination, 1),
            Meaning::Lane(LaneOperation::Read) => {
                self.forget(alu.destination, 1);
                let spill = Spill::new(alu.sources[0], alu, self.wave_size())?;
                self.set_words(alu.destination, [self.registers.spilled(spill)?, Value::NONE]);
                return Some(Fact::Spill(spill));
            }
            _ => {}
        }
        None
    }

    pub(super) fn descriptor(&mut self, first: u8) -> Option<Fact> {
        let words = [0, 1, 2, 3].map(|index| self.scalar(first, index));
        if self.origin.program.kernel.is_some()
            && self.graph.builder.as_constant(words[1]) == Some(SCRATCH_MARK.into())
        {
            return Some(Fact::Scratch);
        }
        words.iter().all(|&word| self.graph.is_traced(word)).then_some(Fact::Buffer(words))
    }

    fn image(&mut self, fields: &Image) -> Fact {
        let zero = self.graph.builder.u32(0);
        let mut words = |first: u8, count: u32| {
            [0, 1, 2, 3, 4, 5, 6, 7]
                .map(|index| if index < count { self.scalar(first, index) } else { zero })
        };
        let image = words(fields.descriptor, if fields.short_descriptor { 4 } else { 8 });
        Fact::Image(image, fields.sampler.map_or([zero; 8], |first| words(first, 4)))
    }

    fn scalar_memory(
        &mut self,
        instruction: &Instruction,
        fields: &ScalarMemory,
        usage: &Usage,
    ) -> Option<Fact> {
        let opcode = instruction.opcode;
        let is_buffer = opcode.sources.first() == Some(&Type::B128)
            && matches!(opcode.meaning, Meaning::Memory(_));
        let buffer = if is_buffer { self.descriptor(fields.base) } else { None };
        let count = opcode.result.map_or(0, Type::registers);
        let is_stable = !usage.changes_scalar_memory && !fields.cache.coherent;
        match opcode.meaning {
            Meaning::Memory(Access::Load(_)) if is_stable && is_buffer => {
                let load = self.load_from_buffer(fields, count);
                if let Some(Fact::Buffer(words)) = buffer.filter(|_| !self.graph.is_traced(load)) {
                    return Some(Fact::IndexedBuffer(words, load));
                }
            }
            Meaning::Memory(Access::Load(_)) if is_stable => return Some(self.load(fields, count)),
            Meaning::Memory(Access::Atomic(_)) if !fields.cache.coherent => {}
            _ => self.forget(Operand::Scalar(fields.data), count),
        }
        buffer
    }

    fn load(&mut self, fields: &ScalarMemory, count: u32) -> Fact {
        let address = scalar_address(self, fields, 1);
        if let Some(constants) = self.program_constants(address, count) {
            for (index, position) in (0..).zip(constants.clone()) {
                let word = self.graph.builder.u32(self.findings.constants[position]);
                self.set_scalar(fields.data, index, word);
            }
            return Fact::Constants(constants.start as u32);
        }
        let tuple = self.graph.read(address, count);
        for index in 0..count {
            let word = self.graph.builder.extract(tuple, index);
            self.set_scalar(fields.data, index, word);
        }
        Fact::Read(tuple)
    }

    /// The words at `address`, as a range of the findings, if that is a fixed place in the program.
    fn program_constants(&mut self, address: Value, count: u32) -> Option<Range<usize>> {
        if self.graph.dependencies(address) != depends::CODE {
            return None;
        }
        let (plan, slots) = Plan::new(self.graph.builder.function(), &[address], Value::NONE);
        self.work += plan.size();
        let image = OwnBytes(self.origin);
        let address = image.evaluate(&plan, 0).get(slots[0])? & !3;
        let start = self.findings.constants.len();
        let words = image.words(address.wrapping_sub(self.origin.code_address), count.into())?;
        self.findings.constants.extend(words);
        Some(start..self.findings.constants.len())
    }

    /// The shader reads these through the buffer's binding. The host reads them only if they are descriptors.
    fn load_from_buffer(&mut self, fields: &ScalarMemory, count: u32) -> Value {
        let descriptor = [0, 1, 2].map(|index| self.scalar(fields.base, index));
        let (offset, size) = scalar_buffer(self, fields, descriptor);
        let builder = &mut *self.graph.builder;
        let high = builder.bits(descriptor[1], 0, 16);
        let (base, wide_offset) =
            (builder.pack(descriptor[0], high), builder.resize(Width::B64, offset));
        let address = builder.add(base, wide_offset);
        let (tuple, is_indexed) = (self.graph.read(address, count), !self.graph.is_traced(offset));
        if is_indexed {
            let wide_size = self.graph.builder.resize(Width::B64, size);
            self.findings.buffer_ends.insert(tuple, self.graph.builder.add(base, wide_size));
        }
        for index in 0..count {
            let builder = &mut *self.graph.builder;
            let last = builder.binary_with(Op::Add, offset, (4 * index + 3).into());
            let (is_inside, word) =
                (builder.binary(Op::ULess, last, size), builder.extract(tuple, index));
            // A table's end bounds its entries instead.
            let word = if is_indexed { word } else { builder.keep_if(is_inside, word) };
            self.set_scalar(fields.data, index, word);
        }
        tuple
    }
}
