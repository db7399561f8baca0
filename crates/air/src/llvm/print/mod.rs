//! Prints a module as LLVM text with opaque pointers, which the text reader takes back.
//!
//! Types and constants nest, so printing works through a stack of [`Piece`]s and never recurses.

mod metadata;

use std::fmt::Write;

use rustc_hash::FxHashMap;
use shadelift_ir::{Error, Result};

use super::{
    Flags, FloatKind, Function, Global, Instruction, List, Module, Opcode, Type, TypeId, ValueId,
    ValueKind, sign_extend,
};

/// Bitcode shares what text repeats, so a small file could print without end. Real ones grow under 5 times.
const MAX_TEXT_BYTES: usize = 1 << 29;
const FREE_TEXT_BYTES: usize = 1 << 20;
const TEXT_BYTES_PER_FILE_BYTE: usize = 128;
/// How much of an instruction an error quotes.
const MAX_QUOTED_BYTES: usize = 300;

#[derive(Clone, Copy)]
enum Piece<'a> {
    Text(&'a str),
    Number(i64),
    Block(u32),
    Type(TypeId),
    /// The members of a struct, even if it has a name.
    StructBody(List, bool),
    Value(ValueId),
    /// A value with its type before it.
    Typed(ValueId),
    Bits(TypeId, u64),
}

use Piece::{Block, Number, Text, Typed};

struct Printer<'a> {
    module: &'a Module,
    text: String,
    /// Where each instruction starts in the text, and its offset in the input.
    marks: Vec<(usize, u32)>,
    limit: usize,
    /// The pieces of the thing being expanded, in order.
    pieces: Vec<Piece<'a>>,
    /// The pieces still to print, last first.
    stack: Vec<Piece<'a>>,
    /// The text numbers of the current function's values and blocks.
    value_numbers: FxHashMap<ValueId, u32>,
    block_numbers: Vec<u32>,
}

impl Module {
    /// Appends the module as LLVM text, without debug information, linkage and attributes.
    pub(crate) fn disassemble(
        &self,
        file_bytes: usize,
        text: &mut String,
        marks: &mut Vec<(usize, u32)>,
    ) -> Result<()> {
        let earned = file_bytes.saturating_mul(TEXT_BYTES_PER_FILE_BYTE);
        let limit = earned.clamp(FREE_TEXT_BYTES, MAX_TEXT_BYTES);
        let mut printer = Printer::new(self, limit);
        printer.text = std::mem::take(text);
        printer.header();
        self.globals.iter().enumerate().for_each(|(index, global)| printer.global(index, global));
        for (index, function) in self.functions.iter().enumerate() {
            if printer.text.len() <= limit {
                printer.function(index, function);
            }
        }
        printer.metadata();
        if printer.text.len() > limit {
            return Err(Error::limit(format!("the text is over {limit} bytes")));
        }
        *text = printer.text;
        marks.append(&mut printer.marks);
        Ok(())
    }

    /// One instruction as [`Self::disassemble`] prints it, for an error.
    pub(crate) fn quote(&self, function: &Function, instruction: &Instruction) -> String {
        let mut printer = Printer::new(self, MAX_QUOTED_BYTES);
        printer.number_function(function);
        printer.instruction(instruction, false);
        printer.flush();
        printer.text
    }
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module, limit: usize) -> Self {
        let (text, marks, pieces, stack, value_numbers, block_numbers) = Default::default();
        Self { module, text, marks, limit, pieces, stack, value_numbers, block_numbers }
    }

    fn add<const N: usize>(&mut self, pieces: [Piece<'a>; N]) {
        self.pieces.extend(pieces);
    }

    fn add_list<const N: usize>(&mut self, items: impl IntoIterator<Item = [Piece<'a>; N]>) {
        for (position, item) in items.into_iter().enumerate() {
            if position > 0 {
                self.add([Text(", ")]);
            }
            self.add(item);
        }
    }

    fn write(&mut self, arguments: std::fmt::Arguments<'_>) {
        // Writing to a string cannot fail.
        let _ = self.text.write_fmt(arguments);
    }

    fn flush(&mut self) {
        loop {
            self.stack.extend(self.pieces.drain(..).rev());
            match self.stack.pop() {
                Some(piece) if self.text.len() <= self.limit => self.expand(piece),
                _ => return self.stack.clear(),
            }
        }
    }

    fn expand(&mut self, piece: Piece<'a>) {
        match piece {
            Text(text) => self.text.push_str(text),
            Number(number) => self.write(format_args!("{number}")),
            Block(block) => {
                let number = self.block_numbers[block as usize];
                self.write(format_args!("%{number}"));
            }
            Piece::Type(ty) => self.expand_type(ty),
            Piece::StructBody(fields, is_packed) => {
                self.add([Text(if is_packed { "<{ " } else { "{ " })]);
                self.add_list(
                    self.module.types.fields(fields).iter().map(|field| [Piece::Type(field.ty)]),
                );
                self.add([Text(if is_packed { " }>" } else { " }" })]);
            }
            Typed(value) => {
                self.add([Piece::Type(self.module.value(value).ty), Text(" "), Piece::Value(value)])
            }
            Piece::Value(value) => self.expand_value(value),
            Piece::Bits(ty, bits) => self.scalar(ty, bits),
        }
    }

    fn quoted(&mut self, text: &str) {
        self.text.push('"');
        for byte in text.bytes() {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => self.text.push(byte.into()),
                _ => self.write(format_args!("\\{byte:02X}")),
            }
        }
        self.text.push('"');
    }

    /// Prints a name, or makes one from `fallback` for a thing that has none.
    fn name(&mut self, sigil: char, name: List, fallback: (&str, u32)) {
        let name = self.module.string(name);
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"$._-".contains(&byte);
        self.text.push(sigil);
        match name.bytes().next() {
            None => self.write(format_args!("unnamed.{}.{}", fallback.0, fallback.1)),
            Some(first) if !first.is_ascii_digit() && name.bytes().all(is_plain) => {
                self.text.push_str(name)
            }
            Some(_) => self.quoted(name),
        }
    }

    fn expand_type(&mut self, ty: TypeId) {
        match self.module.types[ty] {
            Type::Void => self.add([Text("void")]),
            Type::Label => self.add([Text("label")]),
            Type::Metadata => self.add([Text("metadata")]),
            Type::Integer(bits) => self.add([Text("i"), Number(bits.into())]),
            Type::Float(kind) => self.add([Text(kind.name())]),
            Type::Pointer { space: 0, .. } => self.add([Text("ptr")]),
            Type::Pointer { space, .. } => {
                self.add([Text("ptr addrspace("), Number(space.into()), Text(")")])
            }
            Type::Vector { element, count } => {
                self.add([
                    Text("<"),
                    Number(count.into()),
                    Text(" x "),
                    Piece::Type(element),
                    Text(">"),
                ]);
            }
            Type::Array { element, count } => {
                self.add([
                    Text("["),
                    Number(count.into()),
                    Text(" x "),
                    Piece::Type(element),
                    Text("]"),
                ]);
            }
            Type::Opaque { name } | Type::Struct { name: Some(name), .. } => {
                self.name('%', name, ("type", ty.0))
            }
            Type::Struct { fields, is_packed, name: None } => {
                self.add([Piece::StructBody(fields, is_packed)])
            }
            Type::Function { result, parameters } => {
                self.add([Piece::Type(result), Text(" (")]);
                self.add_list(
                    self.module
                        .types
                        .fields(parameters)
                        .iter()
                        .map(|field| [Piece::Type(field.ty)]),
                );
                self.add([Text(")")]);
            }
        }
    }

    fn scalar(&mut self, ty: TypeId, bits: u64) {
        match self.module.types[ty] {
            Type::Integer(1) => self.add([Text(if bits == 0 { "false" } else { "true" })]),
            Type::Integer(width) => self.add([Number(sign_extend(bits, width))]),
            Type::Float(FloatKind::Half) => self.write(format_args!("0xH{bits:04X}")),
            Type::Float(FloatKind::Brain) => self.write(format_args!("0xR{bits:04X}")),
            Type::Float(FloatKind::Single) => self.double(widen_single(bits as u32)),
            Type::Float(FloatKind::Double) => self.double(bits),
            Type::Pointer { .. } => self.add([Text("null")]),
            _ => self.add([Text("zeroinitializer")]),
        }
    }

    /// LLVM takes a decimal number only where it is exact.
    fn double(&mut self, bits: u64) {
        let number = f64::from_bits(bits);
        let decimal = format!("{number:.6e}");
        if number.is_finite() && decimal.parse::<f64>().is_ok_and(|parsed| parsed.to_bits() == bits)
        {
            self.text.push_str(&decimal);
        } else {
            self.write(format_args!("0x{bits:016X}"));
        }
    }

    fn expand_value(&mut self, id: ValueId) {
        let module = self.module;
        let value = module.value(id);
        let (open, close) = match module.types[value.ty] {
            Type::Vector { .. } => ("<", ">"),
            Type::Struct { is_packed: true, .. } => ("<{ ", " }>"),
            Type::Struct { .. } => ("{ ", " }"),
            _ => ("[", "]"),
        };
        match value.kind {
            ValueKind::Pending | ValueKind::Undefined => self.add([Text("undef")]),
            ValueKind::Poison => self.add([Text("poison")]),
            ValueKind::Zero => self.scalar(value.ty, 0),
            ValueKind::Bits(bits) => self.scalar(value.ty, bits),
            ValueKind::Aggregate(members) => {
                self.add([Text(open)]);
                self.add_list(
                    module.operands[members.range()].iter().map(|&member| [Typed(member)]),
                );
                self.add([Text(close)]);
            }
            ValueKind::Data(numbers) => {
                let element = module.types.member(value.ty, 0).unwrap_or(value.ty);
                let typed = |&bits| [Piece::Type(element), Text(" "), Piece::Bits(element, bits)];
                self.add([Text(open)]);
                self.add_list(module.data[numbers.range()].iter().map(typed));
                self.add([Text(close)]);
            }
            ValueKind::Expression(index) => {
                self.instruction(&module.expressions[index as usize], true)
            }
            ValueKind::Global(index) => {
                self.name('@', module.globals[index as usize].name, ("global", index))
            }
            ValueKind::Function(index) => {
                self.name('@', module.functions[index as usize].name, ("function", index));
            }
            ValueKind::Parameter(_) | ValueKind::Result(_) => {
                let number = self.value_numbers.get(&id).copied().unwrap_or_default();
                self.write(format_args!("%{number}"));
            }
        }
    }

    fn header(&mut self) {
        let module = self.module;
        for (key, value) in [("datalayout", module.data_layout), ("triple", module.triple)] {
            self.write(format_args!("target {key} = "));
            self.quoted(module.string(value));
            self.text.push('\n');
        }
        for ty in module.types.ids() {
            let body = match module.types[ty] {
                Type::Opaque { .. } => Text("opaque"),
                Type::Struct { fields, is_packed, name: Some(_) } => {
                    Piece::StructBody(fields, is_packed)
                }
                _ => continue,
            };
            self.add([Piece::Type(ty), Text(" = type "), body, Text("\n")]);
        }
        self.add([Text("\n")]);
        self.flush();
    }

    fn global(&mut self, index: usize, global: &Global) {
        self.name('@', global.name, ("global", index as u32));
        self.add([Text(if global.initializer.is_some() { " = " } else { " = external " })]);
        if global.space != 0 {
            self.add([Text("addrspace("), Number(global.space.into()), Text(") ")]);
        }
        if global.is_externally_initialized {
            self.add([Text("externally_initialized ")]);
        }
        self.add([
            Text(if global.is_constant { "constant " } else { "global " }),
            Piece::Type(global.ty),
        ]);
        if let Some(initializer) = global.initializer {
            self.add([Text(" "), Piece::Value(initializer)]);
        }
        self.alignment(global.align);
        self.add([Text("\n")]);
        self.flush();
    }

    fn alignment(&mut self, align: u32) {
        if align != 0 {
            self.add([Text(", align "), Number(align.into())]);
        }
    }

    /// Numbers parameters, blocks and results in one sequence, as LLVM does.
    fn number_function(&mut self, function: &Function) {
        let module = self.module;
        let parameters =
            module.types.signature(function.ty).map_or(0, |signature| signature.1.len());
        let parameters =
            function.values.range().take(parameters).map(|index| ValueId(index as u32));
        self.value_numbers = parameters.zip(0..).collect();
        self.block_numbers.clear();
        for block in module.blocks(function) {
            let results = module.instructions[block.range()]
                .iter()
                .filter_map(|instruction| instruction.result);
            let number = (self.value_numbers.len() + self.block_numbers.len()) as u32;
            self.block_numbers.push(number);
            self.value_numbers.extend(results.zip(number + 1..));
        }
    }

    fn function(&mut self, index: usize, function: &Function) {
        let module = self.module;
        let Ok((result, parameters)) = module.types.signature(function.ty) else { return };
        let blocks = module.blocks(function);
        self.number_function(function);
        self.add([
            Text(if blocks.is_empty() { "\ndeclare " } else { "\ndefine " }),
            Piece::Type(result),
            Text(" "),
        ]);
        self.flush();
        self.name('@', function.name, ("function", index as u32));
        self.add([Text("(")]);
        let parameters = module.types.fields(parameters).iter().zip(0..);
        self.add_list(
            parameters.map(|(field, number)| [Piece::Type(field.ty), Text(" %"), Number(number)]),
        );
        self.add([Text(if blocks.is_empty() { ")\n" } else { ") {\n" })]);
        for (position, block) in blocks.iter().enumerate() {
            self.add([Number(self.block_numbers[position].into()), Text(":\n")]);
            for instruction in &module.instructions[block.range()] {
                self.flush();
                self.marks.push((self.text.len(), instruction.offset));
                self.add([Text("  ")]);
                self.instruction(instruction, false);
                self.add([Text("\n")]);
                self.flush();
            }
        }
        self.add([Text(if blocks.is_empty() { "" } else { "}\n" })]);
        self.flush();
    }

    fn instruction(&mut self, instruction: &Instruction, is_constant: bool) {
        if let Some(result) = instruction.result {
            self.add([Piece::Value(result), Text(" = ")]);
        }
        let name = instruction.opcode.name();
        let (word, predicate) = name.split_at(name.find(' ').unwrap_or(name.len()));
        self.add([Text(word)]);
        let mut flags = instruction.flags;
        for (name, flag) in Flags::NAMES {
            if flag != Flags::NONE && flags.contains(flag) {
                flags = flags.without(flag);
                self.add([Text(" "), Text(name)]);
            }
        }
        if instruction.opcode != Opcode::Unreachable {
            self.add([Text(predicate), Text(if is_constant { " (" } else { " " })]);
        }
        self.operands(instruction, is_constant);
        self.alignment(instruction.align);
        self.add([Text(if is_constant { ")" } else { "" })]);
    }

    fn operands(&mut self, instruction: &Instruction, is_constant: bool) {
        let operands = self.module.operands(instruction);
        let numbers = self.module.numbers(instruction);
        let typed = operands.iter().map(|&operand| [Typed(operand)]);
        let result_type = Piece::Type(instruction.ty);
        match (instruction.opcode, operands) {
            (Opcode::Binary(_) | Opcode::Compare(_), &[left, right]) if !is_constant => {
                self.add([Typed(left), Text(", "), Piece::Value(right)]);
            }
            (Opcode::Cast(_), &[source]) => self.add([Typed(source), Text(" to "), result_type]),
            (Opcode::GetElementPointer(ty) | Opcode::Alloca(ty), _) => {
                self.add_list([[Piece::Type(ty)]].into_iter().chain(typed));
            }
            (Opcode::Load, _) => self.add_list([[result_type]].into_iter().chain(typed)),
            (Opcode::Phi, _) => {
                self.add([result_type, Text(" ")]);
                self.add_list(operands.iter().zip(numbers).map(|(&value, &block)| {
                    [Text("[ "), Piece::Value(value), Text(", "), Block(block), Text(" ]")]
                }));
            }
            (Opcode::Call, [callee, arguments @ ..]) => self.call(instruction, *callee, arguments),
            (Opcode::Return, []) => self.add([Text("void")]),
            (Opcode::Branch, _) => {
                let targets = numbers.iter().map(|&block| [Text("label "), Block(block)]);
                self.add_list(typed.map(|[condition]| [condition, Text("")]).chain(targets));
            }
            (Opcode::Switch, [selector, cases @ ..]) => {
                self.add([Typed(*selector), Text(", label "), Block(numbers[0]), Text(" [")]);
                for (&case, &block) in cases.iter().zip(&numbers[1..]) {
                    self.add([Text(" "), Typed(case), Text(", label "), Block(block)]);
                }
                self.add([Text(" ]")]);
            }
            _ => self.add_list(typed.chain(numbers.iter().map(|&index| [Number(index.into())]))),
        }
    }

    fn call(&mut self, call: &Instruction, callee: ValueId, arguments: &[ValueId]) {
        self.add([Piece::Type(call.ty), Text(" "), Piece::Value(callee), Text("(")]);
        for (&argument, position) in arguments.iter().zip(0..) {
            let attributes = self.module.argument_attributes(call, position);
            self.add([
                Text(if position > 0 { ", " } else { "" }),
                Piece::Type(self.module.value(argument).ty),
            ]);
            if let Some(ty) = attributes.by_value {
                self.add([Text(" byval("), Piece::Type(ty), Text(")")]);
            }
            if attributes.align != 0 {
                self.add([Text(" align "), Number(attributes.align.into())]);
            }
            self.add([Text(" "), Piece::Value(argument)]);
        }
        self.add([Text(")")]);
    }
}

/// The double with a single's value. Done on the bits for NaN, whose payload a cast may change.
fn widen_single(bits: u32) -> u64 {
    let number = f32::from_bits(bits);
    if !number.is_nan() {
        return f64::from(number).to_bits();
    }
    let (narrow, wide) = (FloatKind::Single.fraction_bits(), FloatKind::Double.fraction_bits());
    let payload = super::low_bits(bits.into(), narrow) << (wide - narrow);
    u64::from(bits >> 31) << 63 | f64::INFINITY.to_bits() | payload
}

#[cfg(test)]
mod tests {
    use shadelift_ir::ErrorKind;

    use super::*;

    #[test]
    fn text_that_doubles_with_each_type_is_refused_early() {
        let mut module = Module::default();
        let mut ty = module.types.push(Type::Integer(8));
        for level in (0..60).rev() {
            let (fields, name) = (module.types.add_fields([ty; 2]), module.add_string(b"outer"));
            let name = (level == 0).then_some(name);
            ty = module.types.push(Type::Struct { fields, is_packed: false, name });
        }
        let error = module.disassemble(500, &mut String::new(), &mut Vec::new()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit);
        assert_eq!(error.message(), "the text is over 1048576 bytes");
    }
}
