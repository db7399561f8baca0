//! Function bodies. Most results have no stated type, so it is worked out from the operands.

use shadelift_ir::{Error, Result};

use super::stream::Entry;
use super::{RELATIVE_OPERANDS, Reader, Record, block, decode_alignment, decode_signed};
use crate::llvm::{
    Binary, Cast, Flags, Instruction, List, Opcode, Predicate, Type, TypeId, ValueId, ValueKind,
};

mod code {
    pub const BLOCK_COUNT: u32 = 1;
    pub const BINARY: u32 = 2;
    pub const CAST: u32 = 3;
    pub const OLD_ELEMENT_POINTER: u32 = 4;
    pub const EXTRACT_ELEMENT: u32 = 6;
    pub const INSERT_ELEMENT: u32 = 7;
    pub const SHUFFLE: u32 = 8;
    pub const OLD_COMPARE: u32 = 9;
    pub const RETURN: u32 = 10;
    pub const BRANCH: u32 = 11;
    pub const SWITCH: u32 = 12;
    pub const UNREACHABLE: u32 = 15;
    pub const PHI: u32 = 16;
    pub const ALLOCA: u32 = 19;
    pub const LOAD: u32 = 20;
    pub const OLD_STORE: u32 = 24;
    pub const EXTRACT_VALUE: u32 = 26;
    pub const INSERT_VALUE: u32 = 27;
    pub const COMPARE: u32 = 28;
    pub const SELECT: u32 = 29;
    pub const OLD_IN_BOUNDS_ELEMENT_POINTER: u32 = 30;
    pub const SAME_LOCATION: u32 = 33;
    pub const CALL: u32 = 34;
    pub const LOCATION: u32 = 35;
    pub const ELEMENT_POINTER: u32 = 43;
    pub const STORE: u32 = 44;
    pub const OPERAND_BUNDLE: u32 = 55;
    pub const NEGATE: u32 = 56;
    pub const FREEZE: u32 = 58;
    pub const FIRST_DEBUG_RECORD: u32 = 61;
    pub const LAST_DEBUG_RECORD: u32 = 65;
}

impl Reader<'_> {
    pub(super) fn read_body(&mut self) -> Result<()> {
        let index = self
            .bodies
            .pop_front()
            .ok_or_else(|| Error::malformed("a body belongs to no function"))?;
        let first_value = self.module.values.len();
        self.module_values = self.module_values.min(first_value as u32);
        self.local_shift = first_value as u32 - self.module_values;
        let (_, parameters) = self.module.types.signature(self.module.functions[index].ty)?;
        if parameters.len() > crate::llvm::MAX_PARAMETERS {
            return Err(Error::limit("a function has too many parameters"));
        }
        for position in 0..parameters.len() {
            let ty = self.module.types.fields(parameters)[position].ty;
            self.module.add_value(ty, ValueKind::Parameter(position as u32));
        }
        let blocks = self.read_blocks()?;
        let function = &mut self.module.functions[index];
        function.blocks = blocks;
        function.values = List::new(first_value, self.module.values.len());
        Ok(())
    }

    fn read_blocks(&mut self) -> Result<List> {
        let void = self.module.types.intern(Type::Void);
        let first_block = self.module.blocks.len();
        let mut block_start = self.module.instructions.len();
        self.stream.enter(block::FUNCTION)?;
        loop {
            match self.stream.next()? {
                Entry::Block(block::CONSTANTS) => self.read_constants()?,
                Entry::Block(_) => self.stream.skip()?,
                Entry::Record(
                    code::BLOCK_COUNT | code::LOCATION | code::SAME_LOCATION | code::OPERAND_BUNDLE,
                ) => {}
                Entry::Record(code::FIRST_DEBUG_RECORD..=code::LAST_DEBUG_RECORD) => {}
                Entry::Record(code) => {
                    if self
                        .with_record(|reader, record| reader.add_instruction(code, record, void))?
                    {
                        let block_end = self.module.instructions.len();
                        self.module.blocks.push(List::new(block_start, block_end));
                        block_start = block_end;
                    }
                }
                Entry::End => break,
            }
        }
        if block_start != self.module.instructions.len() || first_block == self.module.blocks.len()
        {
            return Err(Error::malformed("a function does not end with a terminator"));
        }
        Ok(List::new(first_block, self.module.blocks.len()))
    }

    pub(super) fn record_offset(&self) -> u32 {
        u32::try_from(self.file_offset + self.stream.offset).unwrap_or(u32::MAX)
    }

    /// Returns whether the instruction ends its block.
    fn add_instruction(&mut self, code: u32, mut record: Record<'_>, void: TypeId) -> Result<bool> {
        let first_operand = self.module.operands.len();
        let record = &mut record;
        let mut instruction = match code {
            code::CALL => match self.read_call(record)? {
                Some(call) => call,
                None => return Ok(false),
            },
            code::RETURN | code::BRANCH | code::SWITCH | code::UNREACHABLE => {
                self.read_terminator(code, record, void)?
            }
            code::ALLOCA => self.read_alloca(record)?,
            code::LOAD => self.read_load(record)?,
            code::STORE | code::OLD_STORE => self.read_store(code, record, void)?,
            code::ELEMENT_POINTER
            | code::OLD_ELEMENT_POINTER
            | code::OLD_IN_BOUNDS_ELEMENT_POINTER => self.read_element_pointer(code, record)?,
            code::PHI => self.read_phi(record)?,
            code::EXTRACT_ELEMENT
            | code::INSERT_ELEMENT
            | code::SHUFFLE
            | code::EXTRACT_VALUE
            | code::INSERT_VALUE => self.read_member_access(code, record)?,
            _ => self.read_arithmetic(code, record)?,
        };
        instruction.operands = List::new(first_operand, self.module.operands.len());
        instruction.offset = self.record_offset();
        if self.module.types[instruction.ty] != Type::Void {
            let result = ValueKind::Result(self.module.instructions.len() as u32);
            instruction.result = Some(self.module.add_value(instruction.ty, result));
        }
        self.module.instructions.push(instruction);
        Ok(instruction.opcode.is_terminator())
    }

    fn resolve(&self, field: u64) -> ValueId {
        let next_number = self.module.values.len() as u32 - self.local_shift;
        let is_relative = self.version >= RELATIVE_OPERANDS;
        self.value_id(if is_relative {
            next_number.wrapping_sub(field as u32)
        } else {
            field as u32
        })
    }

    /// Reads an operand whose type the instruction implies.
    fn operand(&mut self, record: &mut Record<'_>) -> Result<ValueId> {
        let value = self.resolve(record.next()?);
        self.module.operands.push(value);
        Ok(value)
    }

    /// Reads an operand that is followed by its type if it is defined later, and returns the type.
    fn typed_operand(&mut self, record: &mut Record<'_>) -> Result<TypeId> {
        let value = self.operand(record)?;
        match self.module.values.get(value.index()) {
            Some(value) => Ok(value.ty),
            None => self.type_id(record.next()?),
        }
    }

    pub(super) fn type_of(&self, value: ValueId) -> Result<TypeId> {
        let value = self.module.values.get(value.index());
        value
            .map(|value| value.ty)
            .ok_or_else(|| Error::malformed("a value is used before its type is known"))
    }

    fn is_float(&self, ty: TypeId) -> bool {
        matches!(self.module.types[self.module.types.lanes(ty).0], Type::Float(_))
    }

    pub(super) fn binary_operator(&self, code: u64, ty: TypeId) -> Result<Binary> {
        let float_code = if self.is_float(ty) { Binary::FLOAT_CODE } else { 0 };
        (code < Binary::FLOAT_CODE)
            .then(|| Binary::from_code(code + float_code))
            .flatten()
            .ok_or_else(|| Error::malformed(format!("binary operator {code} is unknown")))
    }

    fn read_arithmetic(&mut self, code: u32, record: &mut Record<'_>) -> Result<Instruction> {
        let unknown = || Error::malformed("an instruction has an unknown operator");
        let (opcode, ty) = match code {
            code::BINARY => {
                let ty = self.typed_operand(record)?;
                self.operand(record)?;
                (Opcode::Binary(self.binary_operator(record.next()?, ty)?), ty)
            }
            code::CAST => {
                self.typed_operand(record)?;
                let ty = self.type_id(record.next()?)?;
                let cast = Cast::from_code(record.next()?).ok_or_else(unknown)?;
                return Ok(Instruction::new(Opcode::Cast(cast), ty));
            }
            code::COMPARE | code::OLD_COMPARE => {
                let compared = self.typed_operand(record)?;
                self.operand(record)?;
                let opcode =
                    Opcode::Compare(Predicate::from_code(record.next()?).ok_or_else(unknown)?);
                let flags = Flags::from_fast_math(record.optional().unwrap_or(0))
                    .when(self.is_float(compared));
                return Ok(Instruction {
                    flags,
                    ..Instruction::new(opcode, self.module.comparison_type(compared))
                });
            }
            code::SELECT => {
                let start = self.module.operands.len();
                let ty = self.typed_operand(record)?;
                self.operand(record)?;
                self.typed_operand(record)?;
                self.module.operands[start..].rotate_right(1);
                (Opcode::Select, ty)
            }
            code::NEGATE => {
                let ty = self.typed_operand(record)?;
                let _operator = record.next()?;
                (Opcode::Negate, ty)
            }
            code::FREEZE => (Opcode::Freeze, self.typed_operand(record)?),
            _ => {
                return Err(Error::unsupported(format!(
                    "instruction record {code} is not one that Metal produces"
                )));
            }
        };
        let field = record.optional().unwrap_or(0);
        let flags = match opcode {
            _ if self.is_float(ty) => Flags::from_fast_math(field),
            Opcode::Binary(
                Binary::Add | Binary::Subtract | Binary::Multiply | Binary::ShiftLeft,
            ) => Flags::NO_UNSIGNED_WRAP
                .when(field & 1 != 0)
                .with(Flags::NO_SIGNED_WRAP.when(field & 2 != 0)),
            Opcode::Binary(Binary::Or) => Flags::NONE,
            _ => Flags::EXACT.when(field & 1 != 0),
        };
        Ok(Instruction { flags, ..Instruction::new(opcode, ty) })
    }

    fn numbers(&mut self, fields: impl IntoIterator<Item = u64>) -> List {
        let numbers = fields.into_iter().map(|field| u32::try_from(field).unwrap_or(u32::MAX));
        List::append(&mut self.module.numbers, numbers)
    }

    fn read_member_access(&mut self, code: u32, record: &mut Record<'_>) -> Result<Instruction> {
        let whole = self.typed_operand(record)?;
        Ok(match code {
            code::EXTRACT_ELEMENT => {
                self.typed_operand(record)?;
                Instruction::new(Opcode::ExtractElement, self.module.types.lanes(whole).0)
            }
            code::INSERT_ELEMENT => {
                self.operand(record)?;
                self.typed_operand(record)?;
                Instruction::new(Opcode::InsertElement, whole)
            }
            code::SHUFFLE => {
                self.operand(record)?;
                let mask = self.typed_operand(record)?;
                Instruction::new(Opcode::Shuffle, self.module.shuffle_type(whole, mask)?)
            }
            code::EXTRACT_VALUE => {
                let details = self.numbers(record.0.iter().copied());
                let ty = self.module.member_type(whole, &self.module.numbers[details.range()])?;
                Instruction { details, ..Instruction::new(Opcode::ExtractValue, ty) }
            }
            _ => {
                self.typed_operand(record)?;
                let details = self.numbers(record.0.iter().copied());
                Instruction { details, ..Instruction::new(Opcode::InsertValue, whole) }
            }
        })
    }

    fn read_phi(&mut self, record: &mut Record<'_>) -> Result<Instruction> {
        let ty = self.type_id(record.next()?)?;
        let (pairs, flags) = record.0.as_chunks::<2>();
        for &[field, _] in pairs {
            let value = self.resolve(if self.version >= RELATIVE_OPERANDS {
                decode_signed(field)
            } else {
                field
            });
            self.module.operands.push(value);
        }
        let details = self.numbers(pairs.iter().map(|pair| pair[1]));
        let flags = Flags::from_fast_math(flags.first().copied().unwrap_or(0));
        Ok(Instruction { details, flags, ..Instruction::new(Opcode::Phi, ty) })
    }

    fn read_terminator(
        &mut self,
        code: u32,
        record: &mut Record<'_>,
        void: TypeId,
    ) -> Result<Instruction> {
        let (opcode, details) = match (code, record.0) {
            (code::UNREACHABLE, _) => (Opcode::Unreachable, List::default()),
            (code::RETURN, operands) => {
                if !operands.is_empty() {
                    self.typed_operand(record)?;
                }
                (Opcode::Return, List::default())
            }
            (code::BRANCH, &[target]) => (Opcode::Branch, self.numbers([target])),
            (code::BRANCH, &[taken, other, condition]) => {
                self.operand(&mut Record(&[condition]))?;
                (Opcode::Branch, self.numbers([taken, other]))
            }
            (code::SWITCH, [_, selector, targets @ ..]) if targets.len() % 2 == 1 => {
                self.operand(&mut Record(&[*selector]))?;
                for &case in targets.iter().skip(1).step_by(2) {
                    let case = self.value_id(case as u32);
                    self.module.operands.push(case);
                }
                (Opcode::Switch, self.numbers(targets.iter().step_by(2).copied()))
            }
            _ => return Err(Error::malformed("a branch has the wrong number of operands")),
        };
        Ok(Instruction { details, ..Instruction::new(opcode, void) })
    }

    fn read_alloca(&mut self, record: &mut Record<'_>) -> Result<Instruction> {
        const ALIGNMENT: u64 = 0x1f;
        const HAS_EXPLICIT_TYPE: u64 = 1 << 6;
        let stated_type = self.type_id(record.next()?)?;
        let _count_type = record.next()?;
        let count = self.value_id(record.next_u32()?);
        self.module.operands.push(count);
        let field = record.next()?;
        let element =
            if field & HAS_EXPLICIT_TYPE != 0 { stated_type } else { self.pointee(stated_type)? };
        let align = decode_alignment(field & ALIGNMENT)?;
        Ok(Instruction {
            align,
            ..Instruction::new(Opcode::Alloca(element), self.pointer_to(element, 0))
        })
    }

    fn read_access(opcode: Opcode, ty: TypeId, record: &mut Record<'_>) -> Result<Instruction> {
        let align = record.next_alignment()?;
        let flags = Flags::VOLATILE.when(record.next()? != 0);
        Ok(Instruction { align, flags, ..Instruction::new(opcode, ty) })
    }

    fn read_load(&mut self, record: &mut Record<'_>) -> Result<Instruction> {
        let pointer = self.typed_operand(record)?;
        let has_explicit_type = record.0.len() > 2;
        let ty =
            if has_explicit_type { self.type_id(record.next()?)? } else { self.pointee(pointer)? };
        Self::read_access(Opcode::Load, ty, record)
    }

    fn read_store(
        &mut self,
        code: u32,
        record: &mut Record<'_>,
        void: TypeId,
    ) -> Result<Instruction> {
        let start = self.module.operands.len();
        self.typed_operand(record)?;
        if code == code::OLD_STORE {
            self.operand(record)?;
        } else {
            self.typed_operand(record)?;
        }
        self.module.operands[start..].reverse();
        Self::read_access(Opcode::Store, void, record)
    }

    fn read_element_pointer(&mut self, code: u32, record: &mut Record<'_>) -> Result<Instruction> {
        let (in_bounds, stated_type) = match code {
            code::ELEMENT_POINTER => (record.next()? & 1 != 0, Some(self.type_id(record.next()?)?)),
            _ => (code == code::OLD_IN_BOUNDS_ELEMENT_POINTER, None),
        };
        let base = self.typed_operand(record)?;
        let Type::Pointer { space, .. } = self.module.types[base] else {
            return Err(Error::unsupported(
                "getelementptr is applied to something other than one pointer",
            ));
        };
        let source = stated_type.map_or_else(|| self.pointee(base), Ok)?;
        let mut reached = source;
        if !record.0.is_empty() {
            self.typed_operand(record)?;
        }
        while !record.0.is_empty() {
            self.typed_operand(record)?;
            let index =
                self.module.operands.last().and_then(|&index| self.module.constant_bits(index));
            reached = self.module.types.member(reached, index.unwrap_or(u64::MAX))?;
        }
        let ty = if reached == source { base } else { self.pointer_to(reached, space) };
        Ok(Instruction {
            flags: Flags::IN_BOUNDS.when(in_bounds),
            ..Instruction::new(Opcode::GetElementPointer(source), ty)
        })
    }

    /// Gives `None` for a call that takes metadata: those only describe the code to other tools.
    fn read_call(&mut self, record: &mut Record<'_>) -> Result<Option<Instruction>> {
        const HAS_EXPLICIT_TYPE: u64 = 1 << 15;
        const HAS_FAST_MATH: u64 = 1 << 17;
        let attribute_list = record.next()?;
        let convention = record.next()?;
        let flags = Flags::from_fast_math(if convention & HAS_FAST_MATH != 0 {
            record.next()?
        } else {
            0
        });
        let stated_type = match convention & HAS_EXPLICIT_TYPE {
            0 => None,
            _ => Some(self.type_id(record.next()?)?),
        };
        let callee = self.typed_operand(record)?;
        let signature = stated_type.map_or_else(|| self.pointee(callee), Ok)?;
        let (result, parameters) = self.module.types.signature(signature)?;
        if parameters.len() > record.0.len() {
            return Err(Error::malformed("a call has too few arguments"));
        }
        let types = &self.module.types;
        if types[result] == Type::Void
            && types.fields(parameters).iter().any(|field| types[field.ty] == Type::Metadata)
        {
            self.module.operands.pop();
            return Ok(None);
        }
        let first_argument = self.module.operands.len();
        for _ in 0..parameters.len() {
            self.operand(record)?;
        }
        while !record.0.is_empty() {
            self.typed_operand(record)?;
        }
        let details = self.call_attributes(
            attribute_list,
            List::new(first_argument, self.module.operands.len()),
        )?;
        Ok(Some(Instruction { flags, details, ..Instruction::new(Opcode::Call, result) }))
    }
}
