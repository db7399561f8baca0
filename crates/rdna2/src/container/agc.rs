//! The console's AGC shader header, and the two kinds of `.sb` file that hold one.

use shadelift_ir::interface::Stage;
use shadelift_ir::{Error, Result};

use super::bytes::Bytes;
use super::{Kind, Program};
use crate::state::State;

pub(super) const MAGIC: &[u8] = b"1234";
const VERSION: u32 = 0x18;
const HEADER_BYTES: u64 = 0x60;
const REGISTER_BYTES: u64 = 8;

/// OpenAGC's older compiler gives a vertex program that is not NGG the number of a hull program. It
/// has these registers, of a stage that the console lacks, in place of the vertex stage's own.
const EXPORT_RESOURCES: [u32; 2] = [0xca, 0xcb];
const EXPORT_TO_LEGACY_VERTEX: u32 = 0x80;

/// Offsets in the header.
mod field {
    pub(super) const VERSION: u64 = 0x04;
    pub(super) const POINTERS: std::ops::Range<u64> = 0x08..0x40;
    pub(super) const CODE: u64 = 0x10;
    pub(super) const CONTEXT_REGISTERS: u64 = 0x18;
    pub(super) const SHADER_REGISTERS: u64 = 0x20;
    pub(super) const SPECIAL_REGISTERS: u64 = 0x28;
    pub(super) const CODE_BYTES: u64 = 0x44;
    pub(super) const SCRATCH_WORDS: u64 = 0x54;
    pub(super) const KIND: u64 = 0x5a;
    pub(super) const CONTEXT_REGISTER_COUNT: u64 = 0x5b;
    pub(super) const SHADER_REGISTER_COUNT: u64 = 0x5c;
}

/// By their number in the header.
const KINDS: [Kind; 9] = [
    Kind::Compute,
    Kind::Pixel,
    Kind::Geometry,
    Kind::Hull,
    Kind::GeometryFront,
    Kind::HullFront,
    Kind::GeometryBack,
    Kind::HullBack,
    Kind::Function,
];

/// What the header's pointers count from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pointers {
    /// Each from its own field, as the console's compiler stores them.
    Relative,
    /// They are addresses, and the header is at this one. OpenAGC's files are at 0.
    Absolute(u64),
}

struct Header<'a> {
    bytes: Bytes<'a>,
    pointers: Pointers,
}

impl<'a> Header<'a> {
    fn new(bytes: Bytes<'a>, pointers: Pointers) -> Result<Self> {
        if !bytes.part(0, HEADER_BYTES, "the AGC header")?.data.starts_with(MAGIC) {
            return Err(Error::malformed("the AGC header lacks its magic number").at(bytes.start));
        }
        match bytes.word(field::VERSION)? {
            VERSION => Ok(Self { bytes, pointers }),
            other => Err(Error::malformed(format!("AGC version {other:#x} is not {VERSION:#x}"))
                .at(bytes.start + field::VERSION as usize)),
        }
    }

    /// Everything from where the pointer in `field` points.
    fn follow(&self, field: u64, what: &str) -> Result<Bytes<'a>> {
        let offset = match (self.bytes.number(field, 8)?, self.pointers) {
            (0, _) => {
                let error = Error::malformed(format!("the pointer to {what} is null"));
                return Err(error.at(self.bytes.start + field as usize));
            }
            (pointer, Pointers::Relative) => pointer.wrapping_add(field),
            (pointer, Pointers::Absolute(address)) => pointer.wrapping_sub(address),
        };
        self.bytes.rest(offset, what)
    }

    fn registers(&self, pointer: u64, count: u64) -> Result<Vec<(u32, u32)>> {
        const WHAT: &str = "the register list";

        if count == 0 {
            return Ok(Vec::new());
        }
        let list = self.follow(pointer, WHAT)?.part(0, count * REGISTER_BYTES, WHAT)?;
        list.records(REGISTER_BYTES as usize)
            .map(|pair| Ok((pair.word(0)?, pair.word(4)?)))
            .collect()
    }

    /// OpenAGC may leave the count at zero. Its list then ends where the next one, or the code, starts.
    fn context_register_count(&self) -> Result<u64> {
        let (count, start) = (
            self.bytes.number(field::CONTEXT_REGISTER_COUNT, 1)?,
            self.bytes.number(field::CONTEXT_REGISTERS, 8)?,
        );
        if count != 0 || start == 0 || self.pointers != Pointers::Absolute(0) {
            return Ok(count);
        }
        let others = field::POINTERS.step_by(8).filter(|&other| other != field::CONTEXT_REGISTERS);
        let starts = others.map(|other| self.bytes.number(other, 8)).collect::<Result<Vec<_>>>()?;
        let size = starts.into_iter().filter_map(|other| other.checked_sub(start)).min();
        Ok((size.unwrap_or(0) / REGISTER_BYTES).min(u8::MAX.into()))
    }

    /// The context registers among them: the stages, which have the wave size, and the output primitive.
    fn special_registers(&self) -> Result<Vec<(u32, u32)>> {
        if self.bytes.number(field::SPECIAL_REGISTERS, 8)? == 0 {
            return Ok(Vec::new());
        }
        let list = self.follow(field::SPECIAL_REGISTERS, "the special registers")?;
        let pairs = list.records(REGISTER_BYTES as usize).enumerate().take(5);
        let wanted = pairs.filter(|(index, _)| matches!(index, 1 | 4));
        wanted.map(|(_, pair)| Ok((pair.word(0)?, pair.word(4)?))).collect()
    }

    fn program(&self, code: Bytes<'a>) -> Result<Program<'a>> {
        let number = self.bytes.number(field::KIND, 1)?;
        let kind = *KINDS.get(number as usize).ok_or_else(|| {
            Error::malformed(format!("there is no AGC shader type {number}"))
                .at(self.bytes.start + field::KIND as usize)
        })?;
        let count = self.bytes.number(field::SHADER_REGISTER_COUNT, 1)?;
        let mut registers = self.registers(field::SHADER_REGISTERS, count)?;
        let scratch_bytes = 4 * self.bytes.number(field::SCRATCH_WORDS, 2)? as u32;
        let mut state = State { stage: kind.stage(), scratch_bytes, ..State::default() };
        if kind == Kind::Hull && registers.iter().any(|pair| EXPORT_RESOURCES.contains(&pair.0)) {
            state.stage = Stage::Vertex;
            registers.retain(|pair| EXPORT_RESOURCES.contains(&pair.0));
            registers.iter_mut().for_each(|pair| pair.0 -= EXPORT_TO_LEGACY_VERTEX);
        }
        let context = self.registers(field::CONTEXT_REGISTERS, self.context_register_count()?)?;
        for (offset, value) in context.into_iter().chain(self.special_registers()?) {
            state.set_context_register(offset, value);
        }
        for (offset, value) in registers {
            state.set_register(offset, value);
        }
        Ok(Program { kind, state, ..Program::from_code(code) })
    }
}

/// A header with its code elsewhere.
pub(super) fn read<'a>(
    header: Bytes<'a>,
    pointers: Pointers,
    code: Bytes<'a>,
) -> Result<Program<'a>> {
    Header::new(header, pointers)?.program(code)
}

/// OpenAGC's `.sb`: the header, its lists, then the code, whose size may be left at zero.
pub(super) fn read_flat_file(file: Bytes<'_>) -> Result<Program<'_>> {
    let header = Header::new(file, Pointers::Absolute(0))?;
    let code = header.follow(field::CODE, "the code")?;
    match file.word(field::CODE_BYTES)? {
        0 => header.program(code),
        size => header.program(code.part(0, size.into(), "the code")?),
    }
}
