//! Constant blocks, of the module or of one function. Constants may refer to later ones.

use shadelift_ir::{Error, Result};

use super::{Reader, Record, block, decode_signed};
use crate::llvm::{
    Cast, Flags, Instruction, List, Opcode, Predicate, Type, TypeId, ValueKind, low_bits,
};

mod code {
    pub const SET_TYPE: u32 = 1;
    pub const ZERO: u32 = 2;
    pub const UNDEFINED: u32 = 3;
    pub const INTEGER: u32 = 4;
    pub const FLOAT: u32 = 6;
    pub const AGGREGATE: u32 = 7;
    pub const STRING: u32 = 8;
    pub const TERMINATED_STRING: u32 = 9;
    pub const BINARY: u32 = 10;
    pub const CAST: u32 = 11;
    pub const ELEMENT_POINTER: u32 = 12;
    pub const SELECT: u32 = 13;
    pub const COMPARE: u32 = 17;
    pub const IN_BOUNDS_ELEMENT_POINTER: u32 = 20;
    pub const DATA: u32 = 22;
    pub const POISON: u32 = 26;
    pub const FLAGGED_ELEMENT_POINTER: u32 = 32;
}

impl Reader<'_> {
    pub(super) fn read_constants(&mut self) -> Result<()> {
        let mut ty = self.module.types.intern(Type::Integer(32));
        self.for_each_record(block::CONSTANTS, |reader, code, mut record| {
            if code == code::SET_TYPE {
                ty = reader.type_id(record.next()?)?;
            } else {
                let kind = reader.read_constant(ty, code, record)?;
                reader.module.add_value(ty, kind);
            }
            Ok(())
        })
    }

    fn read_constant(
        &mut self,
        ty: TypeId,
        code: u32,
        mut record: Record<'_>,
    ) -> Result<ValueKind> {
        Ok(match code {
            code::ZERO => ValueKind::Zero,
            code::UNDEFINED => ValueKind::Undefined,
            code::POISON => ValueKind::Poison,
            code::INTEGER => {
                ValueKind::Bits(low_bits(decode_signed(record.next()?), self.number_width(ty)?))
            }
            code::FLOAT => ValueKind::Bits(low_bits(record.next()?, self.number_width(ty)?)),
            code::AGGREGATE => {
                ValueKind::Aggregate(self.constant_operands(record.0.iter().copied()))
            }
            code::STRING | code::TERMINATED_STRING | code::DATA => {
                let width = self.number_width(self.module.types.member(ty, 0)?)?;
                let terminator = (code == code::TERMINATED_STRING).then_some(0);
                let numbers = record.0.iter().map(|&bits| low_bits(bits, width)).chain(terminator);
                ValueKind::Data(List::append(&mut self.module.data, numbers))
            }
            _ => {
                let mut expression = self.read_expression(ty, code, record)?;
                expression.offset = self.record_offset();
                self.module.add_expression(expression)
            }
        })
    }

    fn number_width(&self, ty: TypeId) -> Result<u32> {
        match self.module.types[ty] {
            Type::Integer(bits) if bits <= u64::BITS => Ok(bits),
            Type::Integer(bits) => Err(Error::unsupported(format!("a constant has {bits} bits"))),
            Type::Float(kind) => Ok(kind.bits()),
            _ => Err(Error::malformed("a number has a type that is not an integer or a float")),
        }
    }

    fn constant_operands(&mut self, numbers: impl IntoIterator<Item = u64>) -> List {
        let start = self.module.operands.len();
        for number in numbers {
            let value = self.value_id(u32::try_from(number).unwrap_or(u32::MAX));
            self.module.operands.push(value);
        }
        List::new(start, self.module.operands.len())
    }

    fn read_expression(
        &mut self,
        ty: TypeId,
        code: u32,
        record: Record<'_>,
    ) -> Result<Instruction> {
        let unknown = || Error::malformed("a constant expression has an unknown operator");
        let (opcode, operands) = match (code, record.0) {
            (code::BINARY, &[operator, left, right, ..]) => (
                Opcode::Binary(self.binary_operator(operator, ty)?),
                self.constant_operands([left, right]),
            ),
            (code::CAST, &[cast, _, source]) => (
                Opcode::Cast(Cast::from_code(cast).ok_or_else(unknown)?),
                self.constant_operands([source]),
            ),
            (code::SELECT, &[condition, chosen, other]) => {
                (Opcode::Select, self.constant_operands([condition, chosen, other]))
            }
            (code::COMPARE, &[_, left, right, predicate]) => {
                let predicate = Predicate::from_code(predicate).ok_or_else(unknown)?;
                (Opcode::Compare(predicate), self.constant_operands([left, right]))
            }
            (
                code::ELEMENT_POINTER
                | code::IN_BOUNDS_ELEMENT_POINTER
                | code::FLAGGED_ELEMENT_POINTER,
                _,
            ) => {
                return self.read_element_pointer_expression(ty, code, record);
            }
            _ => {
                return Err(Error::unsupported(format!(
                    "constant record {code} is not one that Metal produces"
                )));
            }
        };
        Ok(Instruction { operands, ..Instruction::new(opcode, ty) })
    }

    fn read_element_pointer_expression(
        &mut self,
        ty: TypeId,
        code: u32,
        mut record: Record<'_>,
    ) -> Result<Instruction> {
        let has_flags = code == code::FLAGGED_ELEMENT_POINTER;
        // Operands are pairs of a type and a value, so an odd one before them is the source type.
        let source = match record.0.len() % 2 == 1 || has_flags {
            true => self.type_id(record.next()?)?,
            false => self.pointee(self.type_id(Record(record.0).next()?)?)?,
        };
        let in_bounds = if has_flags {
            record.next()? & 1 != 0
        } else {
            code == code::IN_BOUNDS_ELEMENT_POINTER
        };
        let operands = self.constant_operands(record.0.iter().skip(1).step_by(2).copied());
        let flags = Flags::IN_BOUNDS.when(in_bounds);
        Ok(Instruction {
            operands,
            flags,
            ..Instruction::new(Opcode::GetElementPointer(source), ty)
        })
    }
}
