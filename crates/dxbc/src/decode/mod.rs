//! Decodes the code chunk into flat arrays, in one pass and with no allocation per instruction.
//!
//! A decoded instruction has all the operands of its opcode's form and at least its words, so later
//! code may index them. Whether the operands make sense is for the lifter to judge.

mod implied;
mod operand;
mod program;

use shadelift_ir::{Error, Result};

pub(crate) use implied::implied_elements;
pub(crate) use operand::{Operand, Selection};
pub(crate) use program::{Instruction, Program, Version};

use crate::container::Bytes;
use crate::isa::Opcode;
use crate::isa::fields::{self, EXTENDED, EXTENSION_KIND};
use program::{Extensions, Record};

/// The words of an instruction that are not yet read.
#[derive(Clone, Copy)]
struct Tokens<'a>(&'a [[u8; 4]]);

impl Tokens<'_> {
    #[inline]
    fn next(&mut self) -> Result<u32> {
        let (first, rest) = self.0.split_first().ok_or_else(too_short)?;
        self.0 = rest;
        Ok(u32::from_le_bytes(*first))
    }

    fn take(&mut self, count: usize) -> Result<Self> {
        self.0.split_off(..count).map(Self).ok_or_else(too_short)
    }

    fn words(self) -> impl Iterator<Item = u32> {
        self.0.iter().copied().map(u32::from_le_bytes)
    }
}

#[cold]
fn too_short() -> Error {
    Error::malformed("the instruction is shorter than its contents")
}

/// The version token and the length.
const HEADER_WORDS: usize = 2;

impl Program {
    /// Replaces this program by the one in a code chunk, keeping the buffers.
    pub fn decode(&mut self, chunk: Bytes<'_>) -> Result<()> {
        self.clear();
        self.version = Version::of_code(chunk)?;
        let code = chunk.slice(0, chunk.size(4)?.saturating_mul(4))?;
        let Some(body) = code.data.as_chunks().0.get(HEADER_WORDS..) else {
            return Err(Error::malformed("the code is shorter than its header").at(chunk.start));
        };
        let end = code.start + code.data.len();
        let mut rest = Tokens(body);
        while !rest.0.is_empty() {
            let offset = end - rest.0.len() * 4;
            let token = rest.next()?;
            let number = fields::OPCODE.get(token);
            let Some(opcode) = Opcode::from_number(number) else {
                return Err(Error::malformed(format!("there is no opcode {number}")).at(offset));
            };
            self.decode_instruction(opcode, token, offset as u32, &mut rest)
                .map_err(|error| error.at(offset).in_instruction(opcode.name()))?;
        }
        Ok(())
    }

    #[inline]
    fn decode_instruction(
        &mut self,
        opcode: Opcode,
        token: u32,
        offset: u32,
        rest: &mut Tokens<'_>,
    ) -> Result<()> {
        let has_length_word = has_length_word(opcode, token);
        let length = match has_length_word {
            true => rest.next()?.checked_sub(2),
            false => fields::LENGTH.get(token).checked_sub(1),
        };
        // Operands are read with a look ahead, so the instruction's end is checked after them.
        let mut tokens = *rest;
        rest.take(length.ok_or_else(too_short)? as usize)
            .map_err(|_| Error::malformed("the instruction runs past the end of the code"))?;

        let mut extensions = Extensions::default();
        if !has_length_word && EXTENDED.is_set(token) {
            extensions = decode_extensions(&mut tokens)?;
        }
        let (first_operand, first_word) = (self.operands.len(), self.words.len());
        let form = opcode.form();
        match opcode {
            Opcode::InterfaceCall => self.words.push(tokens.next()?),
            Opcode::CustomData if fields::DATA_CLASS.get(token) == fields::MESSAGE_CLASS => {
                self.decode_message(&mut tokens)?;
            }
            _ => {}
        }
        self.decode_operands(form.operand_count(), &mut tokens)?;
        if tokens.0.len() != rest.0.len() {
            let left = tokens.0.len().checked_sub(rest.0.len()).ok_or_else(too_short)?;
            self.words.extend(tokens.take(left)?.words());
        }
        if self.words.len() - first_word < form.words[self.version.has_ranges() as usize].into() {
            return Err(too_short());
        }
        let operands = first_operand as u32..self.operands.len() as u32;
        let words = first_word as u32..self.words.len() as u32;
        self.records.push(Record { opcode, token, offset, extensions, operands, words });
        Ok(())
    }

    #[inline(always)]
    fn decode_operands(&mut self, count: usize, tokens: &mut Tokens<'_>) -> Result<()> {
        for _ in 0..count {
            if let Some((operand, length)) = tokens.0.first_chunk().and_then(Operand::plain) {
                self.operands.push(operand);
                tokens.0 = &tokens.0[length..];
            } else {
                let mut rest = *tokens;
                self.operands.push(Operand::decode(&mut rest, &mut self.index_operands, 0)?);
                *tokens = rest;
            }
        }
        Ok(())
    }

    /// Reads the header and the operands of a `printf`, which leaves its text.
    #[cold]
    fn decode_message(&mut self, tokens: &mut Tokens<'_>) -> Result<()> {
        let header = tokens.take(fields::MESSAGE_HEADER_WORDS)?;
        self.words.extend(header.words());
        let mut sizes = Tokens(&header.0[fields::MESSAGE_HEADER_WORDS - 2..]);
        let (count, length) = (sizes.next()?, sizes.next()?);
        self.decode_operands(count as usize, &mut tokens.take(length as usize)?)
    }
}

/// Whether the length is in a word of its own, since it may not fit the opcode token.
fn has_length_word(opcode: Opcode, token: u32) -> bool {
    match opcode {
        Opcode::CustomData => true,
        Opcode::DclFunctionBody | Opcode::DclFunctionTable | Opcode::DclInterface => {
            EXTENDED.is_set(token) || !fields::LENGTH.is_set(token)
        }
        _ => false,
    }
}

fn decode_extensions(tokens: &mut Tokens<'_>) -> Result<Extensions> {
    let mut extensions = Extensions::default();
    loop {
        let token = tokens.next()?;
        match EXTENSION_KIND.get(token) {
            0 => {}
            fields::OFFSETS_EXTENSION => extensions.offsets = token,
            fields::DIMENSION_EXTENSION => extensions.dimension = token,
            fields::RETURN_TYPE_EXTENSION => extensions.return_types = token,
            kind => return Err(Error::malformed(format!("there is no opcode extension {kind}"))),
        }
        if !EXTENDED.is_set(token) {
            return Ok(extensions);
        }
    }
}
