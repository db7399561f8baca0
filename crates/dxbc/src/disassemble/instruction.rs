//! Prints one instruction, by the syntax in its row of the opcode table.

use std::fmt::{self, Formatter};

use super::operand::{Letters, Literal, OperandText};
use crate::decode::Instruction;
use crate::isa::fields::{self, Field};
use crate::isa::{File, Kind, Opcode, Part};

impl fmt::Display for Instruction<'_> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let mut line = Line { formatter, instruction: self, words: self.words };
        if self.opcode != Opcode::CustomData {
            line.formatter.write_str(self.opcode.name())?;
            line.extensions()?;
        }
        self.opcode.form().syntax.iter().try_for_each(|&part| line.part(part))
    }
}

struct Line<'a, 'f> {
    formatter: &'a mut Formatter<'f>,
    instruction: &'a Instruction<'a>,
    /// The words not yet printed. The decoder saw to it that there are enough.
    words: &'a [u32],
}

impl Line<'_, '_> {
    fn word(&mut self) -> u32 {
        let word = self.words[0];
        self.words = &self.words[1..];
        word
    }

    fn text(&mut self, text: impl fmt::Display) -> fmt::Result {
        write!(self.formatter, "{text}")
    }

    fn part(&mut self, part: Part) -> fmt::Result {
        let instruction = self.instruction;
        let has_ranges = instruction.program.version.has_ranges();
        match part {
            Part::Text(text) => self.text(text),
            Part::Control(field) if field.names.is_empty() => self.text(instruction.get(field)),
            Part::Control(field) => self.text(field.name(instruction.token)),
            Part::Flags(field) => self.flags(field),
            Part::SampleCount if fields::DIMENSION.name(instruction.token).contains("ms") => {
                write!(self.formatter, "({})", instruction.get(fields::SAMPLE_COUNT))
            }
            Part::Precise if instruction.has(fields::PRECISE) => {
                match instruction.get(fields::PRECISE) as u8 {
                    0xf => self.text(" [precise]"),
                    mask => write!(self.formatter, " [precise({})]", Letters(mask)),
                }
            }
            Part::Operands => self.operands(" ", instruction.opcode.form().kinds()),
            Part::Binding => self.binding(has_ranges),
            Part::Number => self.number("", ""),
            Part::FloatNumber => {
                let word = self.word();
                self.text(Literal(word, Kind::Float))
            }
            Part::SystemValue => {
                let word = self.word();
                self.text(fields::SYSTEM_VALUE.name(word))
            }
            Part::ReturnTypes => {
                let word = self.word();
                self.return_types(word)
            }
            Part::Rows if has_ranges => self.number("[", "]"),
            Part::Space if has_ranges => self.number(", space=", ""),
            Part::SampleCount | Part::Precise | Part::Rows | Part::Space => Ok(()),
            Part::Bodies => {
                let count = self.word();
                self.list(File::FunctionBody, count)
            }
            Part::Tables => {
                let (sites, sizes) = (self.word(), self.word());
                write!(self.formatter, "[{}][{sites}]", fields::INTERFACE_LENGTH.get(sizes))?;
                self.list(File::FunctionTable, fields::INTERFACE_TABLES.get(sizes))
            }
            Part::CallSite => {
                self.operands(" ", [Kind::Name].into_iter())?;
                self.number("[", "]")
            }
            Part::Data => self.data(),
        }
    }

    fn number(&mut self, before: &str, after: &str) -> fmt::Result {
        let word = self.word();
        write!(self.formatter, "{before}{word}{after}")
    }

    fn extensions(&mut self) -> fmt::Result {
        let extensions = self.instruction.extensions;
        if extensions.offsets != 0 {
            self.text("_aoffimmi")?;
        }
        if extensions.dimension != 0 {
            self.text("_indexable")?;
        }
        if extensions.offsets != 0 {
            let [u, v, w] = extensions.texel_offsets();
            write!(self.formatter, "({u},{v},{w})")?;
        }
        if extensions.dimension != 0 {
            let token = extensions.dimension;
            write!(self.formatter, "({}", fields::EXTENSION_DIMENSION.name(token))?;
            if fields::EXTENSION_DIMENSION.get(token) == fields::STRUCTURED_DIMENSION {
                write!(self.formatter, ", stride={}", fields::EXTENSION_STRIDE.get(token))?;
            }
            self.text(")")?;
        }
        if extensions.return_types != 0 {
            self.return_types(fields::EXTENSION_RETURN_TYPES.get(extensions.return_types))?;
        }
        Ok(())
    }

    fn return_types(&mut self, word: u32) -> fmt::Result {
        let [x, y, z, w] = [0, 1, 2, 3].map(|index| fields::RETURN_TYPE.nth(index).name(word));
        write!(self.formatter, "({x},{y},{z},{w})")
    }

    fn flags(&mut self, field: Field) -> fmt::Result {
        let flags = self.instruction.get(field);
        let mut separator = " ";
        for (_, name) in field.names.iter().enumerate().filter(|(bit, _)| flags >> bit & 1 != 0) {
            write!(self.formatter, "{separator}{name}")?;
            separator = " | ";
        }
        Ok(())
    }

    fn operands(&mut self, first: &str, kinds: impl Iterator<Item = Kind>) -> fmt::Result {
        let instruction = self.instruction;
        let destinations = instruction.opcode.form().destinations.len();
        for (place, (operand, kind)) in instruction.operands.iter().zip(kinds).enumerate() {
            let is_read = place >= destinations && destinations > 0 && kind != Kind::Name;
            let used_as = is_read.then(|| instruction.operands[0].modifiers);
            let text = OperandText { program: instruction.program, operand, kind, used_as };
            write!(self.formatter, "{}{text}", if place == 0 { first } else { ", " })?;
        }
        Ok(())
    }

    fn binding(&mut self, has_ranges: bool) -> fmt::Result {
        let operand = &self.instruction.operands[0];
        let (name, [id, second, last, _]) = (operand.file.name(), operand.values);
        match (has_ranges, operand.file) {
            (false, File::ConstantBuffer) => write!(self.formatter, " {name}{id}[{second}]"),
            (false, _) => write!(self.formatter, " {name}{id}"),
            (true, _) => {
                write!(self.formatter, " {}{id}[{second}:", name.to_ascii_uppercase())?;
                match last {
                    fields::UNBOUNDED => self.text("*]"),
                    _ => write!(self.formatter, "{last}]"),
                }
            }
        }
    }

    fn list(&mut self, file: File, count: u32) -> fmt::Result {
        self.text(" = {")?;
        for (place, id) in self.words.iter().take(count as usize).enumerate() {
            write!(self.formatter, "{}{}{id}", if place == 0 { "" } else { ", " }, file.name())?;
        }
        self.text("}")
    }

    fn data(&mut self) -> fmt::Result {
        match self.instruction.get(fields::DATA_CLASS) {
            fields::IMMEDIATE_CONSTANTS_CLASS => self.immediate_constants(),
            fields::MESSAGE_CLASS => self.message(),
            class => write!(self.formatter, "// custom data of class {class}"),
        }
    }

    fn immediate_constants(&mut self) -> fmt::Result {
        const OPENING: &str = "dcl_immediateConstantBuffer {";
        self.text(OPENING)?;
        for (place, row) in self.words.chunks(4).enumerate() {
            if place > 0 {
                write!(self.formatter, ",\n{:1$}", "", OPENING.len())?;
            }
            for (column, &word) in row.iter().enumerate() {
                let separator = if column == 0 { " { " } else { ", " };
                write!(self.formatter, "{separator}{}", Literal(word, Kind::Bits))?;
            }
            self.text("}")?;
        }
        self.text(" }")
    }

    fn message(&mut self) -> fmt::Result {
        let (header, text) = self.words.split_at(fields::MESSAGE_HEADER_WORDS);
        let name = fields::MESSAGE_IDS.iter().find(|(id, _)| *id == header[0]);
        write!(self.formatter, "{} \"", name.map_or("message", |(_, name)| name))?;
        for byte in text.iter().flat_map(|word| word.to_le_bytes()).take(header[2] as usize) {
            self.text(byte.escape_ascii())?;
        }
        self.text("\"")?;
        self.operands(", ", std::iter::repeat(Kind::Bits))
    }
}
