//! Finds the instructions by following branches, since data may lie between and after them.

use rustc_hash::FxHashMap;
use shadelift_ir::interface::Stage;
use shadelift_ir::{Error, Result};

use crate::Program;
use crate::decode::{Alu, Extension, Fields, Instruction, Operand, Special, decode};
use crate::opcodes::{
    CacheLevel, Control, Family, InterpolationStep, LaneOperation, Meaning, Opcode, Refusal, Texel,
};
use crate::resources::GuestMemory;
use crate::semantics::scalar::immediate;
use crate::state::State;

/// `s_endpgm`, which stands for whatever follows the last byte.
const END: [u8; 4] = 0xbf81_0000_u32.to_le_bytes();
const LONGEST_INSTRUCTION_WORDS: usize = 5;

/// An instruction in its place.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Line {
    pub(crate) instruction: Instruction,
    /// From the address at which the program is loaded, wrapping.
    pub(crate) position: u64,
    pub(super) starts_block: bool,
}

impl Line {
    pub(crate) fn next_position(&self) -> u64 {
        self.position.wrapping_add(self.instruction.size.into())
    }

    /// Where a branch with an offset goes.
    pub(super) fn target(&self, alu: &Alu) -> u64 {
        self.next_position().wrapping_add_signed(4 * i64::from(immediate(alu).signed(0, 16)))
    }

    pub(crate) fn control(&self) -> Option<(Control, &Alu)> {
        match (self.instruction.opcode.meaning, &self.instruction.fields) {
            (Meaning::Flow(control), Fields::Alu(alu)) => Some((control, alu)),
            _ => None,
        }
    }

    /// Gives an error this instruction's place and text.
    pub(crate) fn locate(&self, error: Error, state: &State) -> Error {
        error
            .at(self.instruction.offset as usize)
            .in_instruction(self.instruction.text(state.wave_size))
    }
}

/// What occurs anywhere in the code.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    pub(crate) jumps_indirectly: bool,
    /// Scalar loads may see what the dispatch itself writes.
    pub(crate) changes_scalar_memory: bool,
    /// It writes anything but LDS and scratch memory.
    pub(crate) writes_memory: bool,
    pub(crate) synchronises_workgroups: bool,
    pub(crate) reads_other_lanes: bool,
    pub(crate) uses_lds: bool,
    /// A bit for each attribute whose values at single vertices are read.
    pub(crate) per_vertex_attributes: u64,
    /// It has scratch instructions, or asks where flat addresses reach scratch memory.
    pub(crate) may_reach_scratch: bool,
    /// It asks where they reach LDS.
    pub(crate) names_shared_aperture: bool,
}

impl Usage {
    fn record(&mut self, instruction: &Instruction) {
        self.may_reach_scratch |= instruction.family == Family::Scratch;
        if let Fields::Alu(Alu { sources: [Operand::Special(special), ..], .. }) =
            instruction.fields
        {
            self.may_reach_scratch |= special == Special::PrivateBase;
            self.names_shared_aperture |= special == Special::SharedBase;
        }
        match (instruction.opcode.meaning, &instruction.fields) {
            (Meaning::Flow(Control::JumpIndirect | Control::CallIndirect), _) => {
                self.jumps_indirectly = true
            }
            (Meaning::InvalidateCache(CacheLevel::Scalar), _) => self.changes_scalar_memory = true,
            (Meaning::InvalidateCache(CacheLevel::Device), _) => {
                self.synchronises_workgroups = true
            }
            (Meaning::Memory(_), Fields::DataShare(fields)) => {
                self.writes_memory |= fields.global;
                self.uses_lds |= !fields.global;
            }
            (Meaning::Image(Texel::Store | Texel::Atomic(_), _), _) => self.writes_memory = true,
            (Meaning::Interpolate(InterpolationStep::Parameter), Fields::Alu(alu)) => {
                if let (Extension::Attribute { index, .. }, Operand::Literal(0 | 1)) =
                    (alu.extension, alu.sources[0])
                {
                    self.per_vertex_attributes |= 1 << index;
                }
            }
            (Meaning::Memory(access), _) if !access.only_reads() => {
                self.writes_memory |= instruction.family != Family::Scratch;
                self.changes_scalar_memory |= instruction.family == Family::Smem;
            }
            (Meaning::Lane(operation), _) => {
                self.reads_other_lanes |=
                    !matches!(operation, LaneOperation::CountBelow(_) | LaneOperation::ReadFirst);
            }
            (
                _,
                Fields::Alu(Alu {
                    extension: Extension::Rows(_) | Extension::Octets { .. }, ..
                }),
            ) => {
                self.reads_other_lanes = true;
            }
            _ => {}
        }
    }
}

/// The instructions found so far. Those that follow one another in a block are neighbours here.
#[derive(Debug, Default)]
pub(crate) struct Code {
    pub(crate) lines: Vec<Line>,
    pub(crate) usage: Usage,
    /// Those of each line in turn.
    pub(super) words: Vec<u32>,
    pub(crate) hash: u64,
    index_of: FxHashMap<u64, u32>,
}

/// Where code comes from.
pub(super) struct Origin<'a> {
    pub(super) program: &'a Program<'a>,
    pub(super) state: &'a State,
    pub(super) code_address: u64,
    /// For callees outside the program.
    pub(super) memory: Option<&'a dyn GuestMemory>,
    pub(super) instruction_limit: u32,
}

impl Origin<'_> {
    /// The offset in the input, if the position is in the program's own code or at its end.
    pub(super) fn offset_of(&self, position: u64) -> Option<usize> {
        self.program.code_from(position).map(|rest| rest.start)
    }

    /// The bytes at `position`, and the offset that errors should give.
    fn fetch<'a>(&'a self, position: u64, buffer: &'a mut [u8]) -> Result<(&'a [u8], usize)> {
        let code = self.program.code;
        if let Some(rest) = self.program.code_from(position) {
            return Ok((if rest.data.is_empty() { &END } else { rest.data }, rest.start));
        }
        let mut size = 0;
        for bytes in buffer.chunks_exact_mut(4) {
            let (address, mut word) =
                (self.code_address.wrapping_add(position).wrapping_add(size), [0]);
            if !self.memory.is_some_and(|memory| memory.read(address, &mut word)) {
                break;
            }
            bytes.copy_from_slice(&word[0].to_le_bytes());
            size += 4;
        }
        match size {
            0 => Err(Error::malformed("a jump leaves the code")),
            _ => Ok((&buffer[..size as usize], code.start + code.data.len())),
        }
    }
}

/// The plain opcode that an `s_setkill` or an `s_sethalt` comes to, or else its own.
fn settled(instruction: &Instruction, state: &State) -> &'static Opcode {
    const NOP: u32 = 0;
    const END_PROGRAM: u32 = 1;
    let number = match &instruction.fields {
        Fields::Alu(alu) if !immediate(alu).flag(0) => NOP,
        _ if instruction.opcode.meaning == Meaning::Kill && state.stage == Stage::Compute => {
            END_PROGRAM
        }
        _ => return instruction.opcode,
    };
    Family::Sopp.find(number, state.target).unwrap_or(instruction.opcode)
}

impl Code {
    /// Decodes all that direct branches reach from `root`, and gives the root's index.
    /// `split` receives the starts of the known blocks that this cuts in two.
    pub(super) fn discover(
        &mut self,
        origin: &Origin,
        root: u64,
        split: &mut Vec<u32>,
    ) -> Result<u32> {
        if let Some(&index) =
            self.index_of.get(&root).filter(|&&index| self.lines[index as usize].starts_block)
        {
            return Ok(index);
        }
        let known = self.lines.len();
        if known == 0 {
            // A code object's kernels share its code, so the size is only an upper bound.
            const USUAL_INSTRUCTIONS: usize = 896;
            let expected = (origin.program.code.data.len() / 4).min(USUAL_INSTRUCTIONS);
            self.lines.reserve(expected);
            self.index_of.reserve(expected);
            self.words.reserve(2 * expected);
        }
        let mut pending = vec![root];
        while let Some(position) = pending.pop() {
            let Some(&index) = self.index_of.get(&position) else {
                self.decode_run(origin, position, &mut pending)?;
                continue;
            };
            let before = &self.lines[..=index as usize];
            if before.len() <= known && !self.lines[index as usize].starts_block {
                split.extend(
                    before.iter().rposition(|line| line.starts_block).map(|start| start as u32),
                );
            }
            self.lines[index as usize].starts_block = true;
        }
        Ok(self.index_of[&root])
    }

    /// Decodes up to a branch or a known instruction.
    fn decode_run(&mut self, origin: &Origin, start: u64, pending: &mut Vec<u64>) -> Result<()> {
        let mut position = start;
        loop {
            if self.lines.len() >= origin.instruction_limit as usize {
                return Err(Error::limit(format!(
                    "more than {} instructions",
                    origin.instruction_limit
                )));
            }
            let line = self.decode_line(origin, position, position == start)?;
            self.index_of.insert(position, self.lines.len() as u32);
            self.lines.push(line);
            position = line.next_position();
            if let Some((control, alu)) = line.control() {
                if !matches!(control, Control::End | Control::JumpIndirect | Control::CallIndirect)
                {
                    let target = line.target(alu);
                    if origin.offset_of(line.position).is_some()
                        && origin.offset_of(target).is_none()
                    {
                        return Err(line
                            .locate(Error::malformed("the branch leaves the code"), origin.state));
                    }
                    pending.push(target);
                }
                if matches!(
                    control,
                    Control::Branch(..) | Control::HalvesBegin | Control::HalvesEnd
                ) {
                    pending.push(position);
                }
                return Ok(());
            }
            if self.index_of.contains_key(&position) {
                pending.push(position);
                return Ok(());
            }
        }
    }

    fn decode_line(&mut self, origin: &Origin, position: u64, starts_block: bool) -> Result<Line> {
        let mut buffer = [0; 4 * LONGEST_INSTRUCTION_WORDS];
        let (bytes, offset) = origin.fetch(position, &mut buffer)?;
        let instruction =
            decode(bytes, offset as u32, origin.state.target).map_err(|error| error.at(offset))?;
        let mut line = Line { instruction, position, starts_block };
        if matches!(instruction.opcode.meaning, Meaning::Kill | Meaning::Refused(Refusal::Halt)) {
            line.instruction.opcode = settled(&instruction, origin.state);
        }
        if line.instruction.opcode.meaning == Meaning::Kill {
            let error = Error::unsupported("only a compute program's wave can be killed");
            return Err(line.locate(error, origin.state));
        }
        if let Meaning::Refused(refusal) = line.instruction.opcode.meaning {
            let message =
                format!("{} is not translated: {}", instruction.opcode.name, refusal.reason());
            return Err(line.locate(Error::unsupported(message), origin.state));
        }
        self.usage.record(&instruction);
        for word in bytes[..instruction.size.into()].as_chunks().0 {
            self.words.push(u32::from_le_bytes(*word));
            self.add_to_hash(u32::from_le_bytes(*word));
        }
        Ok(line)
    }

    /// Keys store the hash, so it must stay the same in every release.
    pub(super) fn add_to_hash(&mut self, word: u32) {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        let mixed = (self.hash ^ u64::from(word)).wrapping_add(1).wrapping_mul(ODD);
        self.hash = mixed ^ mixed >> 29;
    }

    /// One past the last instruction of the block that starts at `first`.
    pub(super) fn block_end(&self, first: u32) -> u32 {
        let rest = self.lines[first as usize + 1..].iter().take_while(|line| !line.starts_block);
        first + 1 + rest.count() as u32
    }
}
