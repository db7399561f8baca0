//! A decoded program, and the view of one instruction in it.

use std::fmt;
use std::ops::Range;

use shadelift_ir::{Error, Result};

use super::Operand;
use crate::container::Bytes;
use crate::isa::Opcode;
use crate::isa::fields::{self, Field};

/// The stage and shader model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Version {
    pub token: u32,
}

impl Version {
    pub fn of_code(chunk: Bytes<'_>) -> Result<Self> {
        Self::from_token(chunk.u32(0)?).map_err(|error| error.at(chunk.start))
    }

    pub fn from_token(token: u32) -> Result<Self> {
        let version = Self { token };
        if fields::STAGE.name(token) == fields::UNASSIGNED {
            let stage = fields::STAGE.get(token);
            return Err(Error::malformed(format!("there is no shader stage {stage}")));
        }
        match version.model() {
            (4 | 5, 0 | 1) => Ok(version),
            _ => Err(Error::malformed(format!("{version} is not of shader models 4.0 to 5.1"))),
        }
    }

    pub fn model(self) -> (u32, u32) {
        (fields::MAJOR_VERSION.get(self.token), fields::MINOR_VERSION.get(self.token))
    }

    /// Whether bindings are ranges in register spaces, as they are from shader model 5.1.
    pub fn has_ranges(self) -> bool {
        self.model() == (5, 1)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (major, minor) = self.model();
        write!(formatter, "{}_{major}_{minor}", fields::STAGE.name(self.token))
    }
}

/// The extension tokens of an instruction, each zero when it is absent.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extensions {
    pub offsets: u32,
    pub dimension: u32,
    pub return_types: u32,
}

impl Extensions {
    /// The immediate texel offsets, each from -8 to 7.
    pub fn texel_offsets(self) -> [i32; 3] {
        [0, 1, 2].map(|axis| (fields::TEXEL_OFFSET.nth(axis).get(self.offsets) as i32) << 28 >> 28)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Record {
    pub opcode: Opcode,
    pub token: u32,
    pub offset: u32,
    pub extensions: Extensions,
    pub operands: Range<u32>,
    pub words: Range<u32>,
}

#[derive(Debug, Default)]
pub(crate) struct Program {
    pub version: Version,
    pub(super) records: Vec<Record>,
    pub(super) operands: Vec<Operand>,
    /// The operands that index other operands.
    pub(super) index_operands: Vec<Operand>,
    pub(super) words: Vec<u32>,
}

impl Program {
    pub(super) fn clear(&mut self) {
        self.records.clear();
        self.operands.clear();
        self.index_operands.clear();
        self.words.clear();
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    #[inline]
    pub fn instruction(&self, index: usize) -> Instruction<'_> {
        let record = &self.records[index];
        let (operands, words) = (&record.operands, &record.words);
        Instruction {
            opcode: record.opcode,
            token: record.token,
            offset: record.offset,
            extensions: record.extensions,
            operands: &self.operands[operands.start as usize..operands.end as usize],
            words: &self.words[words.start as usize..words.end as usize],
            program: self,
        }
    }

    /// The index of the instruction that starts at `offset`.
    pub fn index_at(&self, offset: u32) -> Option<usize> {
        self.records.binary_search_by_key(&offset, |record| record.offset).ok()
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> {
        (0..self.len()).map(|index| self.instruction(index))
    }

    /// Every operand, those in indices included.
    pub fn operands(&self) -> impl Iterator<Item = &Operand> {
        self.operands.iter().chain(&self.index_operands)
    }

    pub fn opcodes(&self) -> impl Iterator<Item = Opcode> {
        self.records.iter().map(|record| record.opcode)
    }

    /// The register that is added to one index of an operand, if there is one.
    #[inline]
    pub fn relative_index(&self, operand: &Operand, dimension: usize) -> Option<&Operand> {
        operand.relative[dimension].map(|number| &self.index_operands[number.get() as usize - 1])
    }
}

/// One instruction. It displays as its line in a listing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction<'a> {
    pub opcode: Opcode,
    pub token: u32,
    /// The byte offset in the file.
    pub offset: u32,
    pub extensions: Extensions,
    /// The destinations, then the sources.
    pub operands: &'a [Operand],
    /// The words that are not operands.
    pub words: &'a [u32],
    pub program: &'a Program,
}

impl Instruction<'_> {
    /// A field of the opcode token.
    pub fn get(&self, field: Field) -> u32 {
        field.get(self.token)
    }

    /// A flag of the opcode token.
    pub fn has(&self, field: Field) -> bool {
        field.is_set(self.token)
    }
}
