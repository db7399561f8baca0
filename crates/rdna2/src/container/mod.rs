//! Files to [`Program`]s: code, with whatever its container says of its state.

mod agc;
mod bytes;
mod code_object;
mod directory;
mod elf;
mod halves;
mod metadata;

use std::borrow::Cow;
use std::sync::Arc;

use shadelift_ir::interface::Stage;
use shadelift_ir::{Error, Result, offer_nearest};

use crate::Options;
use crate::state::State;
use bytes::Bytes;
pub(crate) use code_object::{KernelInputs, SCRATCH_MARK};
pub use directory::Directory;
use elf::Elf;
use halves::Back;
pub use halves::join_halves;

/// Whether `file` starts like one of the containers. Raw code cannot be recognised.
pub fn recognizes(file: &[u8]) -> bool {
    file.starts_with(agc::MAGIC) || file.starts_with(elf::MAGIC) || file.ends_with(halves::MAGIC)
}

/// The programs in a `.sb` file of either kind, a code object, or two joined halves. Anything else is raw code.
pub fn programs(file: &[u8]) -> Result<Vec<Program<'_>>> {
    if file.ends_with(halves::MAGIC) {
        return Ok(vec![halves::read(Bytes::new(file))?]);
    }
    read_container(Bytes::new(file))
}

fn read_container(bytes: Bytes<'_>) -> Result<Vec<Program<'_>>> {
    let file = bytes.data;
    if file.starts_with(agc::MAGIC) {
        return Ok(vec![agc::read_flat_file(bytes)?]);
    }
    if !file.starts_with(elf::MAGIC) {
        return Ok(vec![Program::from_code(bytes)]);
    }
    let elf = Elf::read(bytes)?;
    match (elf.named(".shader_header"), elf.named(".shader_text")) {
        (Some(header), Some(code)) => {
            Ok(vec![agc::read(header.contents, agc::Pointers::Relative, code.contents)?])
        }
        _ if elf.machine == code_object::MACHINE => code_object::read(&elf),
        _ => {
            Err(Error::malformed("the ELF file is neither an AMDGPU code object nor a `.sb` file"))
        }
    }
}

/// The name and stage of each program in the file. Only a code object's have names.
pub fn entry_points(file: &[u8], options: &shadelift_ir::Options) -> Result<Vec<(String, Stage)>> {
    let describe = |program: &Program| {
        (
            program.name().unwrap_or_default().to_owned(),
            program.state_with(&crate::own_options(options)).stage,
        )
    };
    Ok(programs(file)?.iter().map(describe).collect())
}

/// The program that the options' `entry` names, or the only one.
pub fn find_program<'a>(file: &'a [u8], options: &shadelift_ir::Options) -> Result<Program<'a>> {
    choose(programs(file)?, options)
}

fn choose<'a>(
    mut programs: Vec<Program<'a>>,
    options: &shadelift_ir::Options,
) -> Result<Program<'a>> {
    let position = match &options.entry {
        None if programs.len() == 1 => 0,
        None => {
            let count = programs.len();
            let message = format!("the file has {count} entry points, and `entry` names none");
            return Err(Error::malformed(message));
        }
        Some(entry) => {
            let mut names = programs.iter().map(|program| program.name().unwrap_or_default());
            names.clone().rposition(|name| name == entry).ok_or_else(|| {
                let offer = offer_nearest(entry, &mut names);
                Error::malformed(format!("the file has no entry point `{entry}`{offer}"))
            })?
        }
    };
    programs.swap_remove(position).with_back_from(&crate::own_options(options))
}

/// The hardware stage that a program is written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A compute shader or kernel.
    Compute,
    /// A pixel shader.
    Pixel,
    /// A merged vertex and geometry program. Plain vertex shaders are of this kind too.
    Geometry,
    /// A merged vertex and hull program.
    Hull,
    /// The first half of a geometry program.
    GeometryFront,
    /// The first half of a hull program.
    HullFront,
    /// The second half of a geometry program.
    GeometryBack,
    /// The second half of a hull program.
    HullBack,
    /// Code that other programs call.
    Function,
}

impl Kind {
    fn stage(self) -> Stage {
        match self {
            Self::Compute | Self::Function => Stage::Compute,
            Self::Pixel => Stage::Pixel,
            Self::Geometry | Self::GeometryFront | Self::GeometryBack => Stage::Vertex,
            Self::Hull | Self::HullFront | Self::HullBack => Stage::Hull,
        }
    }
}

/// Bytes of the file that a program may read, by adding to its own address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Segment<'a> {
    /// From the address at which the program is loaded.
    pub offset: u64,
    /// The contents.
    pub bytes: &'a [u8],
}

/// One entry point, with its code and the state that its file gives it.
#[derive(Clone, Debug)]
pub struct Program<'a> {
    name: Option<Cow<'a, str>>,
    pub(crate) kind: Kind,
    pub(crate) code: Bytes<'a>,
    /// In bytes, from the start of `code`.
    pub(crate) entry: usize,
    /// Of `code`, from the address at which the program is loaded.
    pub(crate) code_offset: u64,
    pub(crate) back: Option<Back<'a>>,
    image: Option<Arc<[Segment<'a>]>>,
    pub(crate) state: State,
    /// In a workgroup, if nothing gives its size.
    pub(crate) default_threads: u32,
    pub(crate) kernel: Option<KernelInputs>,
}

impl<'a> Program<'a> {
    /// Compute code that starts at its first byte. The options give its state.
    pub fn raw(code: &'a [u8]) -> Self {
        Self::from_code(Bytes::new(code))
    }

    /// Code with an AGC header, which has its lists after it.
    ///
    /// Once the console has loaded a header its pointers are absolute: give its guest address
    /// then. With `None` each pointer is relative to its own field, as in a file.
    pub fn with_header(code: &'a [u8], header: &'a [u8], address: Option<u64>) -> Result<Self> {
        let pointers = address.map_or(agc::Pointers::Relative, agc::Pointers::Absolute);
        agc::read(Bytes::new(header), pointers, Bytes::new(code))
    }

    fn from_code(code: Bytes<'a>) -> Self {
        Self {
            name: None,
            kind: Kind::Compute,
            code,
            entry: 0,
            code_offset: 0,
            back: None,
            image: None,
            state: State::default(),
            default_threads: 64,
            kernel: None,
        }
    }

    /// The symbol, in a code object.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The stage that it is written for.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The code and the constant data beside it.
    pub fn segments(&self) -> Vec<Segment<'a>> {
        match &self.image {
            Some(image) => image.to_vec(),
            None => self.code_segments().collect(),
        }
    }

    /// The second half comes first, since it may start where the first ends.
    fn parts(&self) -> impl DoubleEndedIterator<Item = (u64, Bytes<'a>)> + use<'a> {
        let back = self.back.map(|back| (back.offset, back.code));
        back.into_iter().chain([(self.code_offset, self.code)])
    }

    fn code_segments(&self) -> impl Iterator<Item = Segment<'a>> + use<'a> {
        self.parts().rev().map(|(offset, code)| Segment { offset, bytes: code.data })
    }

    /// The code from a position to the end of its half.
    pub(crate) fn code_from(&self, position: u64) -> Option<Bytes<'a>> {
        self.parts().find_map(|(offset, code)| code.after(position.wrapping_sub(offset)))
    }

    /// Refuses what cannot be analysed.
    pub(crate) fn check(&self) -> Result<()> {
        if matches!(self.kind, Kind::GeometryBack | Kind::HullBack) {
            return Err(Error::malformed("this is the second half of a program: give its first"));
        }
        if self.parts().any(|(_, code)| code.start + code.data.len() > u32::MAX as usize) {
            return Err(Error::limit("the code ends past 4 GiB"));
        }
        Ok(())
    }

    /// `size` bytes of a segment, from an offset from the address at which the program is loaded.
    pub(crate) fn bytes_at(&self, position: u64, size: u64) -> Option<&'a [u8]> {
        let others = self.image.as_deref().unwrap_or_default().iter().copied();
        self.code_segments().chain(others).find_map(|segment| {
            let start = usize::try_from(position.wrapping_sub(segment.offset)).ok()?;
            segment.bytes.get(start..)?.get(..usize::try_from(size).ok()?)
        })
    }

    pub(crate) fn state_with(&self, options: &Options) -> State {
        let mut state = self.state.clone();
        state.apply(options);
        state
    }
}
