//! Instructions as text, in the syntax that LLVM's assembler reads.

mod alu;
mod memory;

use std::fmt::{self, Display, Formatter, Write};

use shadelift_ir::{Listing, Options, Printable, Result};

use crate::Program;
use crate::decode::{Fields, INLINE_FLOATS, Instruction, Operand, Special, decode, register};
use crate::{Target, WaveSize, find_program, own_options, programs};

/// Lists the program that the options name, or else every one, each under its name and up to the next.
pub fn disassemble(file: &[u8], options: &Options) -> Result<Listing> {
    let chosen = options.entry.as_ref().map(|_| find_program(file, options)).transpose()?;
    let options = &*own_options(options);
    let mut programs = programs(file)?;
    programs.sort_by_key(|program| program.code.start + program.entry);
    let (mut text, mut marks) = (String::new(), Vec::new());
    for (index, program) in programs.iter().enumerate() {
        if chosen.as_ref().is_some_and(|chosen| chosen.name() != program.name()) {
            continue;
        }
        let start = program.code.start + program.entry;
        let next = programs.get(index + 1).map(|next| next.code.start + next.entry);
        let code = &program.code.data[program.entry..];
        let size = next.map_or(code.len(), |next| code.len().min(next - start));
        let front = (program.name(), start, &code[..size]);
        let back = program.back.map(|back| (Some("back"), back.code.start, back.code.data));
        let state = program.state_with(options);
        for (name, start, code) in [front].into_iter().chain(back) {
            if let Some(name) = name {
                _ = writeln!(text, "{}:", Printable(name));
            }
            let mark = |position, offset| marks.push((position, (start + offset) as u32));
            list_code(&mut text, code, state.target, state.wave_size, mark);
        }
    }
    Ok(Listing::new(text, &marks))
}

/// The text of the instruction at an offset in the file.
pub fn instruction_at(
    program: &Program,
    file: &[u8],
    options: &Options,
    offset: u32,
) -> Option<String> {
    let state = program.state_with(&own_options(options));
    let instruction = decode(file.get(offset as usize..)?, offset, state.target).ok()?;
    Some(instruction.text(state.wave_size).to_string())
}

/// Lists `code` from its first byte to its last, an instruction to a line, with offsets and words.
///
/// Code may hold data, so a word that is no instruction becomes a `.long` with the reason.
pub fn disassemble_code(code: &[u8], target: Target, wave_size: WaveSize) -> String {
    let mut listing = String::new();
    list_code(&mut listing, code, target, wave_size, |_, _| ());
    listing
}

/// Tells `mark` where each instruction starts in `listing` and in `code`.
fn list_code(
    listing: &mut String,
    code: &[u8],
    target: Target,
    wave_size: WaveSize,
    mut mark: impl FnMut(usize, usize),
) {
    let mut offset = 0;
    let (words, tail) = code.as_chunks::<4>();
    while let Some(&first) = words.get(offset / 4) {
        let (text, count, remark) = match decode(&code[offset..], 0, target) {
            Ok(instruction) => {
                (instruction.text(wave_size).to_string(), usize::from(instruction.size / 4), None)
            }
            Err(error) => (format!(".long {:#010x}", u32::from_le_bytes(first)), 1, Some(error)),
        };
        mark(listing.len(), offset);
        // Writing to a string cannot fail.
        _ = write!(listing, "{text:<59} // {offset:06x}:");
        for word in &words[offset / 4..][..count] {
            _ = write!(listing, " {:08x}", u32::from_le_bytes(*word));
        }
        if let Some(error) = remark {
            _ = write!(listing, " ({})", error.message());
        }
        listing.push('\n');
        offset += 4 * count;
    }
    for byte in tail {
        _ = writeln!(listing, ".byte {byte:#04x}");
    }
}

impl Instruction {
    pub(crate) fn text(&self, wave_size: WaveSize) -> impl Display {
        Text { instruction: self, wave_size }
    }
}

struct Text<'a> {
    instruction: &'a Instruction,
    wave_size: WaveSize,
}

impl Display for Text<'_> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let Self { instruction, wave_size } = *self;
        formatter.write_str(instruction.opcode.name)?;
        let mut line = Line { formatter, instruction, wave_size, has_operand: false };
        match &instruction.fields {
            Fields::Alu(fields) => line.alu(fields),
            Fields::ScalarMemory(fields) => line.scalar_memory(fields),
            Fields::DataShare(fields) => line.data_share(fields),
            Fields::Buffer(fields) => line.buffer(fields),
            Fields::Flat(fields) => line.flat(fields),
            Fields::Image(fields) => line.image(fields),
            Fields::Export(fields) => line.export(fields),
        }
    }
}

/// What follows the mnemonic: operands with commas between them, then modifiers.
struct Line<'a, 'b> {
    formatter: &'a mut Formatter<'b>,
    instruction: &'a Instruction,
    wave_size: WaveSize,
    has_operand: bool,
}

impl Line<'_, '_> {
    fn operand(&mut self, text: impl Display) -> fmt::Result {
        let separator = if std::mem::replace(&mut self.has_operand, true) { ", " } else { " " };
        write!(self.formatter, "{separator}{text}")
    }

    fn scalars(&mut self, first: u8, count: u32) -> fmt::Result {
        self.operand(Span(Operand::Scalar(first), count))
    }

    fn vectors(&mut self, first: u8, count: u32) -> fmt::Result {
        self.operand(Span(Operand::Vector(first), count))
    }

    fn modifier(&mut self, text: impl Display) -> fmt::Result {
        write!(self.formatter, " {text}")
    }

    fn flags(&mut self, flags: &[(bool, &str)]) -> fmt::Result {
        flags.iter().filter(|(set, _)| *set).try_for_each(|(_, name)| self.modifier(name))
    }

    /// A modifier with a number, left out when that is zero.
    fn number(&mut self, name: &str, value: impl Into<i32>) -> fmt::Result {
        match value.into() {
            0 => Ok(()),
            value => self.modifier(format_args!("{name}:{value}")),
        }
    }

    /// A modifier such as `quad_perm:[0,1,2,3]`.
    fn list(&mut self, name: &str, items: impl Iterator<Item = u32>) -> fmt::Result {
        let items: Vec<_> = items.map(|item| item.to_string()).collect();
        self.modifier(format_args!("{name}:[{}]", items.join(",")))
    }
}

/// An operand that is this many registers wide.
struct Span(Operand, u32);

impl Display for Span {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let Self(operand, count) = *self;
        let (file, first) = match operand {
            Operand::Scalar(number) => match (named_register(number, count), number) {
                (Some(name), _) => return formatter.write_str(name),
                (None, register::FIRST_TRAP_TEMPORARY..register::M0) => {
                    ("ttmp", number - register::FIRST_TRAP_TEMPORARY)
                }
                (None, _) => ("s", number),
            },
            Operand::Vector(number) => ("v", number),
            Operand::Integer(value) => return write!(formatter, "{value}"),
            Operand::Literal(value) => return write!(formatter, "{value:#x}"),
            Operand::Special(special) => return formatter.write_str(special_name(special)),
            Operand::Float(index) => {
                let constant = &INLINE_FLOATS[usize::from(index)];
                return match count {
                    1 => write!(formatter, "{:?}", constant.single),
                    _ => write!(formatter, "{:?}", constant.double),
                };
            }
        };
        match count {
            1 => write!(formatter, "{file}{first}"),
            _ => write!(formatter, "{file}[{first}:{}]", u32::from(first) + count - 1),
        }
    }
}

fn named_register(number: u8, count: u32) -> Option<&'static str> {
    Some(match (number, count) {
        (register::NULL, _) => "null",
        (register::M0, 1) => "m0",
        (register::VCC, 2) => "vcc",
        (register::EXEC, 2) => "exec",
        (register::VCC, 1) => "vcc_lo",
        (register::EXEC, 1) => "exec_lo",
        (_, 1) if number == register::VCC + 1 => "vcc_hi",
        (_, 1) if number == register::EXEC + 1 => "exec_hi",
        _ => return None,
    })
}

fn special_name(special: Special) -> &'static str {
    match special {
        Special::SharedBase => "src_shared_base",
        Special::SharedLimit => "src_shared_limit",
        Special::PrivateBase => "src_private_base",
        Special::PrivateLimit => "src_private_limit",
        Special::ExitingWave => "src_pops_exiting_wave_id",
        Special::VccIsZero => "src_vccz",
        Special::ExecIsZero => "src_execz",
        Special::Scc => "src_scc",
        Special::LdsDirect => "src_lds_direct",
    }
}
