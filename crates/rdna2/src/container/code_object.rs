//! AMDGPU code objects, as LLVM's "User Guide for AMDGPU Backend" specifies them.

use rustc_hash::FxHashMap;
use shadelift_ir::{Error, Result};

use super::bytes::Bytes;
use super::elf::{Elf, Symbol, section_kind};
use super::{Program, Segment, metadata};
use crate::decode::Word;
use crate::state::{State, compute_register};
use crate::{Target, WaveSize};

pub(super) const MACHINE: u64 = 224;
/// For a kernel that allows more.
const USUAL_KERNEL_THREADS: u32 = 256;
/// Word 1 of the descriptor that a kernel is given for scratch memory, by which it is known again.
pub(crate) const SCRATCH_MARK: u32 = 0x2000_0000;
const METADATA_NOTE: u32 = 32;
const DESCRIPTOR_SUFFIX: &[u8] = b".kd";

/// Offsets in a kernel descriptor.
mod field {
    pub(super) const LDS_BYTES: u64 = 0;
    pub(super) const SCRATCH_BYTES: u64 = 4;
    pub(super) const RESOURCES_1: u64 = 48;
    pub(super) const RESOURCES_2: u64 = 52;
    pub(super) const PROPERTIES: u64 = 56;
}

/// The user SGPRs that a kernel asks for: the first register of each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct KernelInputs {
    pub(crate) scratch_descriptor: Option<u8>,
    pub(crate) dispatch_packet: Option<u8>,
    pub(crate) arguments: Option<u8>,
    pub(crate) scratch_size: Option<u8>,
}

impl KernelInputs {
    /// The registers that the translation fills in itself: they place scratch memory at its own
    /// address, and the wave at offset zero in it.
    pub(crate) fn fixed_registers(&self, state: &State) -> impl Iterator<Item = (u8, u32)> + use<> {
        let descriptor =
            self.scratch_descriptor.map(|first| (first..).zip([0, SCRATCH_MARK, 0, 0]));
        let size = self.scratch_size.map(|number| (number, state.scratch_bytes));
        descriptor.into_iter().flatten().chain(size).chain([(state.first_free_sgpr(), 0)])
    }
}

/// The kernels, or every function if the file has no kernel descriptors.
pub(super) fn read<'a>(elf: &Elf<'a>) -> Result<Vec<Program<'a>>> {
    let state = State { target: target(elf.flags)?, ..State::default() };
    let symbols = elf.symbols()?;
    let descriptors: FxHashMap<_, _> = symbols
        .iter()
        .filter_map(|symbol| Some((symbol.name.strip_suffix(DESCRIPTOR_SUFFIX)?, symbol)))
        .collect();
    let sizes =
        elf.note(METADATA_NOTE)?.map(metadata::workgroup_sizes).transpose()?.unwrap_or_default();
    let image = image(elf)?;
    let mut programs = Vec::new();
    for symbol in symbols.iter().filter(|symbol| symbol.is_function && symbol.section != 0) {
        let descriptor = descriptors.get(symbol.name);
        if descriptor.is_none() && !descriptors.is_empty() {
            continue;
        }
        let mut program = function(elf, symbol)?;
        program.state = state.clone();
        program.image = Some(image.clone());
        if let Some(descriptor) = descriptor {
            let bytes = elf.section(descriptor.section)?.at(descriptor.address)?;
            program.kernel = Some(read_descriptor(bytes, &mut program.state)?);
            let sizes = sizes.get(descriptor.name).copied().unwrap_or_default();
            program.state.workgroup_size = sizes.required.unwrap_or_default();
            program.default_threads = sizes
                .most_threads
                .map_or(program.default_threads, |most| most.min(USUAL_KERNEL_THREADS));
        }
        programs.push(program);
    }
    Ok(programs)
}

fn target(flags: u32) -> Result<Target> {
    match flags & 0xff {
        // gfx1010 and gfx1013.
        0x33 | 0x42 => Ok(Target::Gfx1013),
        // gfx1030 to gfx1036, and gfx10-3-generic.
        0x36..=0x39 | 0x3d | 0x3e | 0x45 | 0x53 => Ok(Target::Gfx1030),
        other => Err(Error::malformed(format!(
            "the code object is for processor {other:#x}, which is not gfx1013 or gfx1030"
        ))),
    }
}

/// The sections that code can read through its own address.
pub(super) fn image<'a>(elf: &Elf<'a>) -> Result<std::sync::Arc<[Segment<'a>]>> {
    use section_kind::{RELOCATIONS, RELOCATIONS_WITH_ADDENDS};
    const PROGRAM_DATA: u32 = 1;
    let text = elf.named(".text").map(|section| section.contents.start);
    for section in &elf.sections {
        if matches!(section.kind, RELOCATIONS | RELOCATIONS_WITH_ADDENDS)
            && Some(elf.section(section.subject)?.contents.start) == text
        {
            let error = Error::malformed("the code has relocations: link it with `ld.lld -shared`");
            return Err(error.at(section.contents.start));
        }
    }
    let loaded =
        elf.sections.iter().filter(|section| section.is_loaded && section.kind == PROGRAM_DATA);
    Ok(loaded
        .map(|section| Segment { offset: section.address, bytes: section.contents.data })
        .collect())
}

fn function<'a>(elf: &Elf<'a>, symbol: &Symbol<'a>) -> Result<Program<'a>> {
    let section = elf.section(symbol.section)?;
    Ok(Program {
        name: Some(String::from_utf8_lossy(symbol.name)),
        entry: section.at(symbol.address)?.start - section.contents.start,
        code_offset: section.address,
        ..Program::from_code(section.contents)
    })
}

fn read_descriptor(bytes: Bytes<'_>, state: &mut State) -> Result<KernelInputs> {
    state.set_register(compute_register::RESOURCES_1, bytes.word(field::RESOURCES_1)?);
    state.set_register(compute_register::RESOURCES_2, bytes.word(field::RESOURCES_2)?);
    state.lds_bytes = bytes.word(field::LDS_BYTES)?;
    state.scratch_bytes = bytes.word(field::SCRATCH_BYTES)?;
    let properties = Word(bytes.word(field::PROPERTIES)?);
    state.wave_size = if properties.flag(10) { WaveSize::Wave32 } else { WaveSize::Wave64 };
    let (mut bit, mut next) = (0, 0);
    let [
        scratch_descriptor,
        dispatch_packet,
        _queue,
        arguments,
        _dispatch_id,
        _flat_scratch,
        scratch_size,
    ] = [4, 2, 2, 2, 2, 2, 1].map(|count| {
        let first = properties.flag(bit).then_some(next);
        next += first.map_or(0, |_| count);
        bit += 1;
        first
    });
    Ok(KernelInputs { scratch_descriptor, dispatch_packet, arguments, scratch_size })
}
