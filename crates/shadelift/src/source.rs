//! The source formats: telling them apart, and handing each to its front end.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use shadelift_ir::reflection::SourceLine;
#[cfg(feature = "unstable-ir")]
use shadelift_ir::text;
use shadelift_ir::{Builder, Interface, Shader};

use crate::{Error, Host, Listing, Names, Options, Result, Stage};

/// A format that shadelift reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SourceFormat {
    /// A Direct3D container with shader model 4.0 to 5.1.
    #[cfg(feature = "dxbc")]
    Dxbc,
    /// RDNA2 machine code: raw, in a `.sb` file, or in an AMDGPU code object.
    #[cfg(feature = "rdna2")]
    Rdna2,
    /// A Metal library, or one module of AIR as bitcode or text.
    #[cfg(feature = "air")]
    Air,
    /// The text form of the IR. It is a debugging view: each release reads only its own.
    #[cfg(feature = "unstable-ir")]
    Ir,
}

impl SourceFormat {
    /// The format of `bytes`. The error names what they are instead, where that can be told.
    #[cfg_attr(not(feature = "rdna2"), allow(unused_variables))]
    pub fn detect(bytes: &[u8], options: &Options) -> Result<Self> {
        match bytes {
            #[cfg(feature = "dxbc")]
            _ if shadelift_dxbc::recognizes(bytes) => Ok(Self::Dxbc),
            #[cfg(feature = "air")]
            _ if shadelift_air::recognizes(bytes) => Ok(Self::Air),
            #[cfg(feature = "unstable-ir")]
            _ if text::recognizes(bytes) => Ok(Self::Ir),
            #[cfg(feature = "rdna2")]
            _ if shadelift_rdna2::recognizes(bytes) => Ok(Self::Rdna2),
            #[cfg(feature = "rdna2")]
            [_, ..] if options.rdna2.is_some() => Ok(Self::Rdna2),
            _ => Err(Error::malformed(describe_foreign(bytes)).at(0)),
        }
    }

    pub(crate) fn is_direct3d(self) -> bool {
        #[cfg(feature = "dxbc")]
        return self == Self::Dxbc;
        #[cfg(not(feature = "dxbc"))]
        false
    }

    /// As [`FrontEnds::name_instruction`], with nothing kept.
    pub(crate) fn name_instruction(self, error: Error, bytes: &[u8], options: &Options) -> Error {
        FrontEnds::default().name_instruction(self, error, bytes, options)
    }
}

impl fmt::Display for SourceFormat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            #[cfg(feature = "dxbc")]
            Self::Dxbc => "dxbc",
            #[cfg(feature = "air")]
            Self::Air => "air",
            #[cfg(feature = "rdna2")]
            Self::Rdna2 => "rdna2",
            #[cfg(feature = "unstable-ir")]
            Self::Ir => "ir",
        })
    }
}

fn describe_foreign(bytes: &[u8]) -> &'static str {
    const SEARCHED_BYTES: usize = 1 << 16;
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(SEARCHED_BYTES)]);
    let is_text = !start.contains('\0');
    match bytes {
        [] => "the file is empty",
        [0x03, 0x02, 0x23, 0x07, ..] | [0x07, 0x23, 0x02, 0x03, ..] => {
            "this is SPIR-V, which shadelift writes but does not read"
        }
        [0..=4, 1..=3, 0xfe | 0xff, 0xff, ..] => {
            "this is Direct3D 9 bytecode; shadelift reads shader model 4.0 and later"
        }
        [0xff, 0xfe, _, 0, ..] | [0xfe, 0xff, 0, ..] => {
            "this is UTF-16 text; shadelift reads compiled shaders, and LLVM text in UTF-8"
        }
        _ if is_text && start.lines().any(|line| line.trim_start().starts_with("dcl_")) => {
            "this is a listing of Direct3D bytecode; shadelift reads the compiled file"
        }
        _ if !cfg!(feature = "air") && start.lines().any(|line| line.starts_with("define ")) => {
            "this is LLVM text, and this build leaves out Metal's AIR"
        }
        // Every shading language has a function with parameters and a body.
        _ if is_text && ['(', ')', '{', '}'].iter().all(|&mark| start.contains(mark)) => {
            "this is shader source text; shadelift reads compiled shaders"
        }
        _ => {
            "this is no shader in a format that this build reads; raw RDNA2 code needs the `rdna2` options"
        }
    }
}

/// A function that can be translated.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct EntryPoint {
    /// What [`Options::entry`] takes. Empty if the format has one entry point and no name for it.
    pub name: String,
    /// Its stage.
    pub stage: Stage,
}

/// The entry points of a file, found without translating any.
///
/// ```
/// # let bytes = &std::fs::read("../../examples/ripples.ll")?;
/// use shadelift::{Host, Options, Translator};
///
/// let (mut translator, mut options) = (Translator::new(), Options::default());
/// for entry in shadelift::entry_points(bytes, &options)? {
///     options.entry = Some(entry.name);
///     let translation = translator.translate(bytes, &Host::vulkan(), &options)?;
///     assert_eq!(translation.reflection.stage, entry.stage);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn entry_points(bytes: &[u8], options: &Options) -> Result<Vec<EntryPoint>> {
    let entries = match SourceFormat::detect(bytes, options)? {
        #[cfg(feature = "dxbc")]
        SourceFormat::Dxbc => shadelift_dxbc::entry_points(bytes, options)?,
        #[cfg(feature = "air")]
        SourceFormat::Air => shadelift_air::entry_points(bytes, options)?,
        #[cfg(feature = "rdna2")]
        SourceFormat::Rdna2 => shadelift_rdna2::entry_points(bytes, options)?,
        #[cfg(feature = "unstable-ir")]
        SourceFormat::Ir => text::parse(bytes)
            .map(|shader| vec![(shader.interface.name, shader.interface.stage)])?,
    };
    Ok(entries.into_iter().map(|(name, stage)| EntryPoint { name, stage }).collect())
}

/// Lists the entry point that the options name, or else all of them.
///
/// ```
/// # let bytes = &std::fs::read("../../examples/histogram.dxbc")?;
/// let listing = shadelift::disassemble(bytes, &Default::default())?;
/// assert!(listing.text.contains("dcl_thread_group 16, 16, 1"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn disassemble(bytes: &[u8], options: &Options) -> Result<Listing> {
    match SourceFormat::detect(bytes, options)? {
        #[cfg(feature = "dxbc")]
        SourceFormat::Dxbc => {
            check_only_entry("", options)?;
            shadelift_dxbc::disassemble(bytes, options)
        }
        #[cfg(feature = "air")]
        SourceFormat::Air => shadelift_air::disassemble(bytes, options),
        #[cfg(feature = "rdna2")]
        SourceFormat::Rdna2 => shadelift_rdna2::disassemble(bytes, options),
        #[cfg(feature = "unstable-ir")]
        SourceFormat::Ir => {
            let shader = text::parse(bytes)?;
            check_only_entry(&shader.interface.name, options)?;
            Ok(Listing::new(text::print(&shader), &[]))
        }
    }
}

/// The front ends, with their buffers.
#[derive(Default)]
pub(crate) struct FrontEnds {
    #[cfg(feature = "dxbc")]
    dxbc: shadelift_dxbc::Lifter,
    #[cfg(feature = "air")]
    air: shadelift_air::Lifter,
    #[cfg(feature = "rdna2")]
    rdna2: shadelift_rdna2::Directory,
    /// Of the shader last lifted: its format, and the workgroup size that its file fixes.
    format: Option<SourceFormat>,
    own_size: Option<[u32; 3]>,
}

impl FrontEnds {
    /// Numbers the instructions in the source map of the shader last lifted, if its format numbers them.
    #[cfg_attr(not(feature = "dxbc"), allow(unused_variables))]
    pub fn number_instructions(&self, format: SourceFormat, source_map: &mut [SourceLine]) {
        #[cfg(feature = "dxbc")]
        if format == SourceFormat::Dxbc {
            for entry in source_map {
                entry.instruction = self.dxbc.instruction_index(entry.offset);
            }
        }
    }

    pub fn lift(
        &mut self,
        builder: &mut Builder,
        bytes: &[u8],
        host: &Host,
        options: &Options,
    ) -> Result<Shader> {
        let format = SourceFormat::detect(bytes, options)?;
        (self.format, self.own_size) = (Some(format), None);
        #[cfg(any(feature = "dxbc", feature = "unstable-ir"))]
        let mut alone = |shader: Shader| {
            self.own_size = shader.interface.modes.workgroup_size;
            check_only_entry(&shader.interface.name, options).map(|()| shader)
        };
        match format {
            #[cfg(feature = "dxbc")]
            SourceFormat::Dxbc => alone(self.dxbc.lift(builder, bytes, options, host)?),
            #[cfg(feature = "air")]
            SourceFormat::Air => self.air.lift(builder, bytes, options, host),
            #[cfg(feature = "rdna2")]
            SourceFormat::Rdna2 => {
                let program = self.rdna2.find(bytes, options)?;
                self.own_size = program.workgroup_size();
                let options = &crate::rdna2::with_own_size(&program, options);
                let analysis = shadelift_rdna2::Analysis::new(&program, options, None, builder)?;
                crate::rdna2::lift(&analysis, &analysis.default_key(), host, options, builder)
            }
            #[cfg(feature = "unstable-ir")]
            SourceFormat::Ir => alone(text::parse(bytes)?),
        }
    }

    /// Adds what the shader last lifted declares.
    pub fn add_names(&self, interface: &Interface, options: &Options, names: &mut Names) {
        names.add_size(self.own_size, options);
        if options.has_names() {
            names.add_interface(interface);
            #[cfg(feature = "air")]
            if self.format == Some(SourceFormat::Air) {
                names.add_air(&self.air.declared, interface);
            }
        }
    }

    /// Adds the source instruction at the error's offset, if it names none yet.
    pub fn name_instruction(
        &mut self,
        format: SourceFormat,
        error: Error,
        bytes: &[u8],
        options: &Options,
    ) -> Error {
        let Some(offset) = error.offset().filter(|_| error.instruction().is_none()) else {
            return error;
        };
        let instruction: Option<String> = match format {
            #[cfg(feature = "dxbc")]
            SourceFormat::Dxbc => shadelift_dxbc::instruction_at(bytes, options, offset as u32),
            #[cfg(feature = "air")]
            SourceFormat::Air => self.air.instruction_at(bytes, options, offset as u32),
            #[cfg(feature = "rdna2")]
            SourceFormat::Rdna2 => self.rdna2.find(bytes, options).ok().and_then(|program| {
                shadelift_rdna2::instruction_at(&program, bytes, options, offset as u32)
            }),
            #[cfg(feature = "unstable-ir")]
            SourceFormat::Ir => None,
        };
        instruction.into_iter().fold(error, Error::in_instruction)
    }

    #[cfg_attr(not(any(feature = "air", feature = "rdna2")), allow(unused_variables))]
    pub fn offer(&mut self, file: &Arc<Vec<u8>>) {
        #[cfg(feature = "air")]
        self.air.kept.offer(file);
        #[cfg(feature = "rdna2")]
        self.rdna2.kept.offer(file);
    }

    /// Keeps only what is known of the last file.
    pub fn without_buffers(self) -> Self {
        Self {
            #[cfg(feature = "dxbc")]
            dxbc: shadelift_dxbc::Lifter::default(),
            ..self
        }
    }
}

/// For a format with one entry point, whose name is `own`.
#[cfg(any(feature = "dxbc", feature = "unstable-ir"))]
fn check_only_entry(own: &str, options: &Options) -> Result<()> {
    match options.entry.as_deref().filter(|&entry| entry != own) {
        None => Ok(()),
        Some(entry) if own.is_empty() => Err(Error::malformed(format!(
            "the file has no entry point `{entry}`: its only one has no name, so leave `entry` out"
        ))),
        Some(entry) => {
            Err(Error::malformed(format!("the file has no entry point `{entry}`, only `{own}`")))
        }
    }
}
