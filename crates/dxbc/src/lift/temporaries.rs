//! Temporary registers: `r#`, and the arrays `x#`. All start as zero.
//!
//! An array is private memory, where a load out of range gives zero and a store is dropped.

use rustc_hash::FxHashMap;
use shadelift_ir::interface::{Resource, ResourceKind, Space};
use shadelift_ir::{Builder, Error, Op, Place, ResourceId, Result, Type, Value, Variable};

use super::operands::undeclared;
use super::{Lanes, Lifting, WORD_BYTES};
use crate::decode::{Instruction, Operand};
use crate::isa::File;

/// Direct3D's limit.
const MAX_TEMPORARIES: u32 = 4096;

#[derive(Default)]
pub(super) struct Temporaries {
    /// The first of the four variables of each.
    registers: Vec<Option<Variable>>,
    arrays: FxHashMap<u32, Array>,
}

#[derive(Clone, Copy)]
struct Array {
    rows: u32,
    components: u32,
    memory: ResourceId,
}

impl Array {
    /// The part of a mask that a row has.
    fn clip(self, mask: u8) -> u8 {
        mask & ((1 << self.components) - 1)
    }
}

impl Temporaries {
    /// Forgets every declaration, as each instance of a hull phase has its own registers.
    pub fn clear(&mut self) {
        self.registers.clear();
        self.arrays.clear();
    }
}

impl Lifting<'_> {
    pub(super) fn declare_temporaries(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        let count = instruction.words[0];
        if count > MAX_TEMPORARIES {
            return Err(Error::malformed(format!("there are only {MAX_TEMPORARIES} temporaries")));
        }
        let registers = &mut self.temporaries.registers;
        registers.resize(registers.len().max(count as usize), None);
        Ok(())
    }

    /// The first component of the register that an operand names. The others follow it.
    #[inline]
    pub(super) fn temporary(&mut self, operand: &Operand) -> Result<Variable> {
        match self.temporaries.registers.get(operand.values[0] as usize) {
            Some(&Some(register)) if !operand.is_relative(0) => Ok(register),
            _ => self.new_temporary(operand),
        }
    }

    #[cold]
    fn new_temporary(&mut self, operand: &Operand) -> Result<Variable> {
        let number = operand.values[0];
        match self.temporaries.registers.get_mut(number as usize) {
            Some(_) if operand.is_relative(0) => Err(Error::malformed("r# cannot be indexed")),
            Some(register) => {
                Ok(*register.insert([(); 4].map(|()| zeroed_variable(self.builder))[0]))
            }
            None => Err(undeclared(File::Temp, number)),
        }
    }

    pub(super) fn declare_temporary_array(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        let [number, rows, components] = [0, 1, 2].map(|place| instruction.words[place]);
        if !(1..=4).contains(&components) {
            return Err(Error::malformed("a register has one to four components"));
        }
        let size = self.declared_bytes(rows, components * WORD_BYTES)?;
        // Each hull phase may declare the same number, and names must differ.
        let name = format!("x{number}_{}", self.builder.interface.resources.len());
        let kind = ResourceKind::Memory { space: Space::Private, size };
        let memory = self.builder.add_resource(Resource::new(name, kind));
        self.temporaries.arrays.insert(number, Array { rows, components, memory });
        Ok(())
    }

    fn array(&self, operand: &Operand) -> Result<Array> {
        let number = operand.values[0];
        self.temporaries
            .arrays
            .get(&number)
            .copied()
            .ok_or_else(|| undeclared(operand.file, number))
    }

    /// The place of a row. One that is out of range stays so, however large its index.
    pub(super) fn row_place(
        &mut self,
        memory: ResourceId,
        row: Value,
        rows: u32,
        stride: u32,
    ) -> Place {
        let row = self.builder.binary_with(Op::UMin, row, rows.into());
        let offset = self.builder.binary_with(Op::Mul, row, stride.into());
        Place { alignment: 1 << stride.trailing_zeros().min(4), ..Place::new(memory, offset) }
    }

    pub(super) fn read_temporary_array(&mut self, operand: &Operand, mask: u8) -> Result<Lanes> {
        let array = self.array(operand)?;
        let row = self.index(operand, 1)?;
        let place = self.row_place(array.memory, row, array.rows, array.components * WORD_BYTES);
        Ok(self.load_components(place, array.clip(mask)))
    }

    pub(super) fn write_temporary_array(
        &mut self,
        operand: &Operand,
        row: Value,
        lanes: Lanes,
    ) -> Result<()> {
        let array = self.array(operand)?;
        let place = self.row_place(array.memory, row, array.rows, array.components * WORD_BYTES);
        self.store_components(place, array.clip(operand.mask), lanes);
        Ok(())
    }
}

/// A component of a register, which is zero until it is written.
pub(super) fn zeroed_variable(builder: &mut Builder) -> Variable {
    let zero = builder.u32(0);
    builder.function_variable(Type::B32, zero)
}
