//! Functions and their instructions in text.

use rustc_hash::FxHashMap;
use shadelift_ir::{Error, Result};

use super::lexer::Token;
use super::{Forward, Parser};
use crate::llvm::{
    ArgumentAttributes, Flags, Function, Instruction, List, MAX_PARAMETERS, Opcode, Predicate,
    Type, TypeId, Value, ValueId, ValueKind,
};

/// Parameters, blocks and results that are written without a name are numbered in one sequence.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name<'a> {
    Number(u32),
    Text(&'a str),
}

impl<'a> Name<'a> {
    fn new(text: &'a str) -> Self {
        text.parse().map_or(Self::Text(text), Self::Number)
    }
}

/// The names of the function being read.
#[derive(Default)]
pub(super) struct Scope<'a> {
    values: FxHashMap<Name<'a>, ValueId>,
    blocks: FxHashMap<Name<'a>, u32>,
    /// Each mention of a block: its place in the module's numbers, its name, and its offset.
    block_uses: Vec<(usize, Name<'a>, usize)>,
    next_number: u32,
    /// The operands of the current instruction. Its constants add to the module's pool meanwhile.
    operands: Vec<ValueId>,
}

impl<'a> Scope<'a> {
    fn take_name(&mut self, written: Option<&'a str>) -> Name<'a> {
        let name = written.map_or(Name::Number(self.next_number), Name::new);
        if let Name::Number(number) = name {
            self.next_number = number.saturating_add(1);
        }
        name
    }
}

impl<'a> Parser<'a> {
    pub(super) fn local(&mut self, name: &'a str, ty: TypeId) -> ValueId {
        self.named_local(Name::new(name), ty)
    }

    fn named_local(&mut self, name: Name<'a>, ty: TypeId) -> ValueId {
        if let Some(&value) = self.scope.values.get(&name) {
            return value;
        }
        let value = self.pending_value(ty);
        self.scope.values.insert(name, value);
        value
    }

    fn define_local(
        &mut self,
        written: Option<&'a str>,
        ty: TypeId,
        kind: ValueKind,
    ) -> Result<ValueId> {
        let name = self.scope.take_name(written);
        let value = self.named_local(name, ty);
        self.define(Forward::Value(value))?;
        self.module.values[value.index()] = Value { ty, kind };
        Ok(value)
    }

    fn optional_local_name(&mut self) -> Result<Option<&'a str>> {
        let Token::Local(name) = self.token() else { return Ok(None) };
        self.lexer.advance().map(|_| Some(name))
    }

    /// Reads a function or call's result type, after the words that come before it.
    fn read_result_type(&mut self) -> Result<TypeId> {
        while !self.at_type() {
            self.skip()?;
        }
        self.read_type()
    }

    pub(super) fn read_function(&mut self, has_body: bool) -> Result<()> {
        let result = self.read_result_type()?;
        let Token::Global(name) = self.lexer.advance()? else {
            return self.expected("the function's name");
        };
        let name =
            self.define_global(name, 0, ValueKind::Function(self.module.functions.len() as u32))?;
        let first_value = self.module.values.len();
        let parameters = self.read_parameters()?;
        let ty = self.module.types.push(Type::Function { result, parameters });
        let blocks = if has_body {
            self.read_body()?
        } else {
            self.finish_line().map(|_| List::default())?
        };
        let values = List::new(first_value, self.module.values.len());
        self.module.functions.push(Function { name, ty, blocks, values });
        self.scope = Scope::default();
        Ok(())
    }

    fn read_parameters(&mut self) -> Result<List> {
        let mut types = Vec::new();
        self.expect_symbol('(')?;
        while !self.eat_symbol(')')? {
            if !self.eat_word("...")? {
                let ty = self.read_type()?;
                while !matches!(self.token(), Token::Local(_) | Token::Symbol(',' | ')')) {
                    self.skip()?;
                }
                let name = self.optional_local_name()?;
                self.define_local(name, ty, ValueKind::Parameter(types.len() as u32))?;
                types.push(ty);
            }
            if self.token() != Token::Symbol(')') {
                self.expect_symbol(',')?;
            }
        }
        if types.len() > MAX_PARAMETERS {
            return Err(Error::limit("a function has too many parameters"));
        }
        Ok(self.module.types.add_fields(types))
    }

    fn read_body(&mut self) -> Result<List> {
        while !self.eat_symbol('{')? {
            self.skip()?;
        }
        let first_block = self.module.blocks.len();
        loop {
            self.read_block()?;
            while self.eat_word("uselistorder")? {
                self.finish_line()?;
            }
            if self.eat_symbol('}')? {
                break;
            }
        }
        for &(place, name, offset) in &self.scope.block_uses {
            let block = self.scope.blocks.get(&name);
            self.module.numbers[place] =
                *block.ok_or_else(|| Error::malformed("the block does not exist").at(offset))?;
        }
        Ok(List::new(first_block, self.module.blocks.len()))
    }

    fn read_block(&mut self) -> Result<()> {
        let label = if let Token::Label(label) = self.token() { Some(label) } else { None };
        let name = self.scope.take_name(label);
        if self.scope.blocks.insert(name, self.scope.blocks.len() as u32).is_some() {
            return Err(Error::malformed("a block is defined twice"));
        }
        if label.is_some() {
            self.lexer.advance()?;
        }
        let start = self.module.instructions.len();
        while !self.add_instruction()? {}
        self.module.blocks.push(List::new(start, self.module.instructions.len()));
        Ok(())
    }

    /// Returns whether the instruction ends its block.
    fn add_instruction(&mut self) -> Result<bool> {
        let offset = self.lexer.offset;
        if matches!(self.token(), Token::Hash(_)) {
            self.lexer.advance()?;
            return self.skip().map(|()| false);
        }
        let name = self.optional_local_name()?;
        if name.is_some() {
            self.expect_symbol('=')?;
        }
        if matches!(self.token(), Token::Word("tail" | "musttail" | "notail")) {
            self.lexer.advance()?;
        }
        let Token::Word(word) = self.token() else { return self.expected("an instruction") };
        let opcode = Opcode::from_name(word).ok_or_else(|| {
            Error::malformed(format!("`{word}` is not an instruction that Metal produces"))
        })?;
        self.lexer.advance()?;
        let void = self.module.types.intern(Type::Void);
        let mut instruction = self.read_modifiers(opcode, void)?;
        self.scope.operands.clear();
        let is_kept = self.read_operands(&mut instruction)?;
        instruction.align = self.finish_line()?;
        if !is_kept {
            return Ok(false);
        }
        instruction.operands =
            List::append(&mut self.module.operands, self.scope.operands.iter().copied());
        instruction.offset = offset as u32;
        if instruction.ty != void {
            let kind = ValueKind::Result(self.module.instructions.len() as u32);
            instruction.result = Some(
                self.define_local(name, instruction.ty, kind).map_err(|error| error.at(offset))?,
            );
        }
        self.module.instructions.push(instruction);
        Ok(opcode.is_terminator())
    }

    /// Reads the flags and predicate that follow an opcode.
    pub(super) fn read_modifiers(&mut self, opcode: Opcode, ty: TypeId) -> Result<Instruction> {
        let mut instruction = Instruction::new(opcode, ty);
        while let Some((_, flag)) =
            Flags::NAMES.into_iter().find(|entry| self.token() == Token::Word(entry.0))
        {
            instruction.flags = instruction.flags.with(flag);
            self.lexer.advance()?;
        }
        if let Opcode::Compare(example) = opcode {
            let family = if example == Predicate::Equal { "icmp" } else { "fcmp" };
            let Token::Word(word) = self.token() else { return self.expected("a predicate") };
            let Some(predicate) = Predicate::from_name(&format!("{family} {word}")) else {
                return self.expected("a predicate");
            };
            instruction.opcode = Opcode::Compare(predicate);
            self.lexer.advance()?;
        }
        Ok(instruction)
    }

    fn operand(&mut self, ty: TypeId) -> Result<()> {
        let value = self.read_value(ty)?;
        self.scope.operands.push(value);
        Ok(())
    }

    fn typed_operand(&mut self) -> Result<TypeId> {
        let ty = self.read_type()?;
        self.operand(ty).map(|()| ty)
    }

    /// Reads `count` typed operands, and returns the types of the first and the last.
    fn typed_operands(&mut self, count: usize) -> Result<(TypeId, TypeId)> {
        let first = self.typed_operand()?;
        let mut last = first;
        for _ in 1..count {
            self.expect_symbol(',')?;
            last = self.typed_operand()?;
        }
        Ok((first, last))
    }

    fn block_name(&mut self) -> Result<()> {
        let offset = self.lexer.offset;
        let Some(name) = self.optional_local_name()? else { return self.expected("a block") };
        self.scope.block_uses.push((self.module.numbers.len(), Name::new(name), offset));
        self.module.numbers.push(0);
        Ok(())
    }

    /// Reads `, label %name`.
    fn next_label(&mut self) -> Result<()> {
        self.expect_symbol(',')?;
        self.expect_word("label")?;
        self.block_name()
    }

    /// Returns whether to keep the instruction.
    fn read_operands(&mut self, instruction: &mut Instruction) -> Result<bool> {
        let first_number = self.module.numbers.len();
        match instruction.opcode {
            Opcode::Call => return self.read_call(instruction),
            Opcode::Phi => instruction.ty = self.read_phi()?,
            Opcode::Alloca(_) | Opcode::GetElementPointer(_) | Opcode::Load => {
                self.read_memory(instruction)?
            }
            Opcode::Store => drop(self.typed_operands(2)?),
            opcode if opcode.is_terminator() => self.read_terminator(opcode)?,
            opcode => instruction.ty = self.read_computation(opcode)?,
        }
        instruction.details = List::new(first_number, self.module.numbers.len());
        Ok(true)
    }

    fn read_computation(&mut self, opcode: Opcode) -> Result<TypeId> {
        Ok(match opcode {
            Opcode::Binary(_) | Opcode::Compare(_) => {
                let ty = self.typed_operand()?;
                self.expect_symbol(',')?;
                self.operand(ty)?;
                if matches!(opcode, Opcode::Compare(_)) {
                    self.module.comparison_type(ty)
                } else {
                    ty
                }
            }
            Opcode::Cast(_) => {
                self.typed_operand()?;
                self.expect_word("to")?;
                self.read_type()?
            }
            Opcode::Select => self.typed_operands(3)?.1,
            Opcode::ExtractElement => {
                let (vector, _) = self.typed_operands(2)?;
                self.module.types.lanes(vector).0
            }
            Opcode::InsertElement => self.typed_operands(3)?.0,
            Opcode::Shuffle => {
                let (source, mask) = self.typed_operands(3)?;
                self.module.shuffle_type(source, mask)?
            }
            Opcode::ExtractValue => {
                let aggregate = self.typed_operand()?;
                let path = self.read_path()?;
                self.module.member_type(aggregate, &self.module.numbers[path.range()])?
            }
            Opcode::InsertValue => {
                let (aggregate, _) = self.typed_operands(2)?;
                self.read_path().map(|_| aggregate)?
            }
            _ => self.typed_operand()?,
        })
    }

    fn read_path(&mut self) -> Result<List> {
        let start = self.module.numbers.len();
        while self.eat_symbol(',')? && matches!(self.token(), Token::Word(_)) {
            let index = self.number()?;
            self.module.numbers.push(index);
        }
        Ok(List::new(start, self.module.numbers.len()))
    }

    fn read_memory(&mut self, instruction: &mut Instruction) -> Result<()> {
        let stated_type = self.read_type()?;
        while self.eat_symbol(',')? && self.at_type() {
            self.typed_operand()?;
        }
        (instruction.opcode, instruction.ty) = match (instruction.opcode, &self.scope.operands[..])
        {
            (Opcode::Load, [_]) => (Opcode::Load, stated_type),
            (Opcode::GetElementPointer(_), [base, ..]) => {
                (Opcode::GetElementPointer(stated_type), self.module.value(*base).ty)
            }
            (Opcode::Alloca(_), [] | [_]) => {
                if self.scope.operands.is_empty() {
                    let ty = self.module.types.intern(Type::Integer(32));
                    self.scope.operands.push(self.module.add_value(ty, ValueKind::Bits(1)));
                }
                (Opcode::Alloca(stated_type), self.pointer_type(0))
            }
            _ => return self.expected("one pointer operand"),
        };
        Ok(())
    }

    fn read_phi(&mut self) -> Result<TypeId> {
        let ty = self.read_type()?;
        while self.eat_symbol('[')? {
            self.operand(ty)?;
            self.expect_symbol(',')?;
            self.block_name()?;
            self.expect_symbol(']')?;
            self.eat_symbol(',')?;
        }
        Ok(ty)
    }

    fn read_terminator(&mut self, opcode: Opcode) -> Result<()> {
        match opcode {
            Opcode::Return if !self.eat_word("void")? => self.typed_operand().map(drop),
            Opcode::Branch if self.eat_word("label")? => self.block_name(),
            Opcode::Branch => {
                self.typed_operand()?;
                self.next_label()?;
                self.next_label()
            }
            Opcode::Switch => {
                self.typed_operand()?;
                self.next_label()?;
                self.expect_symbol('[')?;
                while !self.eat_symbol(']')? {
                    self.typed_operand()?;
                    self.next_label()?;
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Returns `false` for a call that takes metadata: those only describe the code to other tools.
    fn read_call(&mut self, call: &mut Instruction) -> Result<bool> {
        let stated_type = self.read_result_type()?;
        call.ty =
            self.module.types.signature(stated_type).map_or(stated_type, |signature| signature.0);
        let pointer = self.pointer_type(0);
        self.operand(pointer)?;
        self.expect_symbol('(')?;
        let first_attribute = self.module.attributes.len();
        let mut takes_metadata = false;
        while !self.eat_symbol(')')? {
            if self.eat_word("metadata")? {
                takes_metadata = true;
                while !matches!(self.token(), Token::Symbol(',' | ')')) {
                    self.skip()?;
                }
            } else {
                self.read_argument()?;
            }
            if self.token() != Token::Symbol(')') {
                self.expect_symbol(',')?;
            }
        }
        call.details = List::new(first_attribute, self.module.attributes.len());
        Ok(!takes_metadata || self.module.types[call.ty] != Type::Void)
    }

    fn read_argument(&mut self) -> Result<()> {
        let ty = self.read_type()?;
        let argument = self.scope.operands.len() - 1;
        if argument >= MAX_PARAMETERS {
            return Err(Error::limit("a call has too many arguments"));
        }
        let mut attributes = ArgumentAttributes { argument: argument as u32, ..Default::default() };
        while !self.at_value() {
            if self.eat_word("align")? {
                attributes.align = self.alignment()?;
            } else if self.eat_word("byval")? {
                if !self.eat_symbol('(')? {
                    return Err(Error::unsupported("`byval` does not state its type"));
                }
                attributes.by_value = Some(self.read_type()?);
                self.expect_symbol(')')?;
            } else if matches!(self.token(), Token::Symbol(',' | ')')) {
                return self.expected("a value");
            } else {
                self.skip()?;
            }
        }
        if attributes.align != 0 || attributes.by_value.is_some() {
            self.module.attributes.push(attributes);
        }
        self.operand(ty)
    }
}
