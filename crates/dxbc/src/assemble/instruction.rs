//! Encodes one statement, by the syntax in its row of the opcode table.

use super::operand::{self, Letters};
use super::scanner::{Scanner, mask_of};
use crate::decode::Version;
use crate::isa::fields::{self, EXTENDED, Field};
use crate::isa::{File, Opcode, Part};

/// The tokens of a statement.
pub(super) fn encode(statement: &str, version: Version) -> Option<Vec<u32>> {
    // One mnemonic may begin another, so each that fits is tried, the longest first.
    let opcodes = (0..=u32::from(u8::MAX)).filter_map(Opcode::from_number);
    let mut candidates: Vec<_> =
        opcodes.filter(|code| statement.starts_with(code.name())).collect();
    candidates.sort_by_key(|opcode| std::cmp::Reverse(opcode.name().len()));
    candidates.push(Opcode::CustomData);
    candidates.into_iter().find_map(|opcode| {
        let scanner = Scanner::new(statement);
        let (operands, words) = (Vec::new(), Vec::new());
        Encoder { scanner, version, opcode, token: opcode as u32, operands, words }.encode()
    })
}

struct Encoder<'a> {
    scanner: Scanner<'a>,
    version: Version,
    opcode: Opcode,
    token: u32,
    operands: Vec<u32>,
    /// The words that follow the operands.
    words: Vec<u32>,
}

impl Encoder<'_> {
    fn encode(mut self) -> Option<Vec<u32>> {
        let mut extensions = Vec::new();
        if self.opcode != Opcode::CustomData {
            self.scanner.expect(self.opcode.name())?;
            extensions = self.extensions()?;
        }
        self.opcode.form().syntax.iter().try_for_each(|&part| self.part(part))?;
        if !self.scanner.is_done() {
            return None;
        }
        let extension_count = extensions.len();
        let mut tokens = [vec![self.token], extensions, self.operands, self.words].concat();
        tokens[..extension_count].iter_mut().for_each(|token| *token |= EXTENDED.put(1));
        let length = tokens.len() as u32;
        if self.opcode == Opcode::CustomData {
            tokens.insert(1, length + 1);
        } else if length > fields::LENGTH.max() {
            tokens[0] |= EXTENDED.put(1);
            tokens.insert(1, length + 1);
        } else {
            tokens[0] |= fields::LENGTH.put(length);
        }
        Some(tokens)
    }

    fn part(&mut self, part: Part) -> Option<()> {
        let has_ranges = self.version.has_ranges();
        match part {
            Part::Text(text) => self.scanner.expect(text)?,
            Part::Control(field) => self.token |= self.scanner.field(field)?,
            Part::Flags(field) => self.flags(field)?,
            Part::SampleCount if fields::DIMENSION.name(self.token).contains("ms") => {
                self.token |= fields::SAMPLE_COUNT.put(self.between("(", ")")?);
            }
            Part::Precise => self.precise()?,
            Part::Operands => self.all_operands()?,
            Part::Binding => self.binding()?,
            Part::Number => self.words.push(self.scanner.integer()?),
            Part::FloatNumber => self.words.push(self.scanner.literal()?),
            Part::SystemValue => self.words.push(self.scanner.field(fields::SYSTEM_VALUE)?),
            Part::ReturnTypes => {
                let types = self.return_types()?;
                self.words.push(types);
            }
            Part::Rows if has_ranges => self.word_between("[", "]")?,
            Part::Space if has_ranges => self.word_between("space=", "")?,
            Part::SampleCount | Part::Rows | Part::Space => {}
            Part::Bodies => {
                let bodies = self.list(File::FunctionBody)?;
                self.words.push(bodies.len() as u32);
                self.words.extend(bodies);
            }
            Part::Tables => self.tables()?,
            Part::CallSite => {
                let interface = operand::encode(&mut self.scanner, Letters::Mask)?;
                self.word_between("[", "]")?;
                self.words.extend(interface);
            }
            Part::Data if self.scanner.eat("dcl_immediateConstantBuffer") => self.constants()?,
            Part::Data => self.message()?,
        }
        Some(())
    }

    fn between(&mut self, before: &str, after: &str) -> Option<u32> {
        self.scanner.expect(before)?;
        let number = self.scanner.integer()?;
        self.scanner.expect(after).map(|()| number)
    }

    fn word_between(&mut self, before: &str, after: &str) -> Option<()> {
        self.between(before, after).map(|word| self.words.push(word))
    }

    fn extensions(&mut self) -> Option<Vec<u32>> {
        let (has_offsets, is_indexable) =
            (self.scanner.eat("_aoffimmi"), self.scanner.eat("_indexable"));
        let mut tokens = Vec::new();
        if has_offsets {
            self.scanner.expect("(")?;
            let offsets: [u32; 3] = self.scanner.list(")", Scanner::integer)?.try_into().ok()?;
            let bits = (0..3).map(|axis| fields::TEXEL_OFFSET.nth(axis).put(offsets[axis]));
            tokens.push(fields::OFFSETS_EXTENSION | bits.sum::<u32>());
        }
        if is_indexable {
            self.scanner.expect("(")?;
            let mut token = self.scanner.field(fields::EXTENSION_DIMENSION)?;
            if self.scanner.eat("stride=") {
                token |= self.scanner.field(fields::EXTENSION_STRIDE)?;
            }
            self.scanner.expect(")")?;
            let types = fields::EXTENSION_RETURN_TYPES.put(self.return_types()?);
            tokens.extend([
                fields::DIMENSION_EXTENSION | token,
                fields::RETURN_TYPE_EXTENSION | types,
            ]);
        }
        Some(tokens)
    }

    fn return_types(&mut self) -> Option<u32> {
        self.scanner.expect("(")?;
        let types = (0..4).map(|index| self.scanner.field(fields::RETURN_TYPE.nth(index)));
        let word = types.sum::<Option<u32>>()?;
        self.scanner.expect(")").map(|()| word)
    }

    fn flags(&mut self, field: Field) -> Option<()> {
        while !self.scanner.is_done() {
            self.token |= field.put(1 << self.scanner.choice(field.names.iter().copied())?);
            self.scanner.eat("|");
        }
        Some(())
    }

    fn precise(&mut self) -> Option<()> {
        if self.scanner.eat("[precise]") {
            self.token |= fields::PRECISE.put(0xf);
        } else if self.scanner.eat("[precise(") {
            self.token |= fields::PRECISE.put(mask_of(&self.scanner.components()));
            self.scanner.expect(")]")?;
        }
        Some(())
    }

    fn all_operands(&mut self) -> Option<()> {
        let form = self.opcode.form();
        for place in 0..form.operand_count() {
            let is_masked = form.is_declaration || place < form.destinations.len();
            let letters = if is_masked { Letters::Mask } else { Letters::Swizzle };
            self.operands.extend(operand::encode(&mut self.scanner, letters)?);
        }
        Some(())
    }

    fn binding(&mut self) -> Option<()> {
        let file = operand::file(&mut self.scanner)?;
        let mut indices = vec![self.scanner.integer()?];
        if self.version.has_ranges() {
            indices.push(self.between("[", ":")?);
            indices.push(if self.scanner.eat("*") {
                fields::UNBOUNDED
            } else {
                self.scanner.integer()?
            });
            self.scanner.expect("]")?;
        } else if file == File::ConstantBuffer {
            indices.push(self.between("[", "]")?);
        }
        self.operands
            .push(fields::FILE.put(file as u32) | fields::INDEX_COUNT.put(indices.len() as u32));
        self.operands.extend(indices);
        Some(())
    }

    fn list(&mut self, file: File) -> Option<Vec<u32>> {
        self.scanner.expect("=")?;
        self.scanner.expect("{")?;
        self.scanner
            .list("}", |scanner| scanner.expect(file.name()).and_then(|()| scanner.integer()))
    }

    fn tables(&mut self) -> Option<()> {
        let length = fields::INTERFACE_LENGTH.put(self.between("[", "]")?);
        self.word_between("[", "]")?;
        let tables = self.list(File::FunctionTable)?;
        self.words.push(length | fields::INTERFACE_TABLES.put(tables.len() as u32));
        self.words.extend(tables);
        Some(())
    }

    fn constants(&mut self) -> Option<()> {
        self.token |= fields::DATA_CLASS.put(fields::IMMEDIATE_CONSTANTS_CLASS);
        self.scanner.expect("{")?;
        let rows = self.scanner.list("}", |scanner| {
            scanner.expect("{")?;
            scanner.list("}", Scanner::literal)
        })?;
        self.words = rows.concat();
        Some(())
    }

    /// A `printf`. Its text is taken as it stands, with no escapes.
    fn message(&mut self) -> Option<()> {
        const PRINTF_FORMAT: u32 = 1;
        self.token |= fields::DATA_CLASS.put(fields::MESSAGE_CLASS);
        let place = self.scanner.choice(fields::MESSAGE_IDS.iter().map(|(_, name)| *name))?;
        self.scanner.expect("\"")?;
        let (text, rest) = self.scanner.rest.rsplit_once('"')?;
        self.scanner.rest = rest;
        let mut operands = Vec::new();
        while !self.scanner.is_done() {
            operands.push(operand::encode(&mut self.scanner, Letters::Swizzle)?);
        }
        self.operands = vec![fields::MESSAGE_IDS[place].0, PRINTF_FORMAT];
        let (count, operands) = (operands.len(), operands.concat());
        self.operands.extend([text.len(), count, operands.len()].map(|size| size as u32));
        self.operands.extend(operands);
        let terminated = [text.as_bytes(), &[0; 4]].concat();
        self.words.extend(terminated.as_chunks().0.iter().copied().map(u32::from_le_bytes));
        Some(())
    }
}
