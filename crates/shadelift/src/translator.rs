//! The pipeline: lift, lower for the host, write.

use std::fmt;

use shadelift_ir::options::Api;
use shadelift_ir::{Builder, Shader};

use crate::source::FrontEnds;
use crate::{Error, Host, Options, Reflection, Result, SourceFormat};

/// A translated shader. Its entry point is called `main`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Code {
    /// A module for Vulkan.
    Spirv(Vec<u32>),
    /// A module for WebGPU.
    Wgsl(String),
}

impl Code {
    /// The words, if it is SPIR-V.
    pub fn as_spirv(&self) -> Option<&[u32]> {
        if let Self::Spirv(words) = self { Some(words) } else { None }
    }

    /// The text, if it is WGSL.
    pub fn as_wgsl(&self) -> Option<&str> {
        if let Self::Wgsl(text) = self { Some(text) } else { None }
    }

    /// The contents of its file: little-endian words, or UTF-8.
    pub fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::Spirv(words) => words.iter().flat_map(|word| word.to_le_bytes()).collect(),
            Self::Wgsl(text) => text.as_bytes().to_vec(),
        }
    }
}

/// The output for one entry point.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Translation {
    /// SPIR-V or WGSL, as the host's API wants.
    pub code: Code,
    /// What it takes to run the code.
    pub reflection: Reflection,
}

/// Translates one shader after another, and keeps its buffers between them.
/// What it translated before never changes an output, even after an error.
#[derive(Default)]
pub struct Translator {
    builder: Builder,
    front_ends: FrontEnds,
    #[cfg(feature = "spirv")]
    spirv: shadelift_spirv::Writer,
    #[cfg(feature = "wgsl")]
    wgsl: shadelift_wgsl::Writer,
}

impl fmt::Debug for Translator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Translator").finish_non_exhaustive()
    }
}

impl Translator {
    /// A translator with empty buffers.
    pub fn new() -> Self {
        Self::default()
    }

    /// Translates one entry point for `host`. The format is told from the content.
    pub fn translate(
        &mut self,
        bytes: &[u8],
        host: &Host,
        options: &Options,
    ) -> Result<Translation> {
        let format = SourceFormat::detect(bytes, options)?;
        let translation =
            self.lift(bytes, host, options).and_then(|shader| self.emit(shader, host, options));
        let mut translation =
            translation.map_err(|error| format.name_instruction(error, bytes, options))?;
        self.number_instructions(format, &mut translation.reflection);
        Ok(translation)
    }

    /// The builder, under the limits of these options and not of the call before.
    pub(crate) fn builder(&mut self, options: &Options) -> &mut Builder {
        self.builder.instruction_limit = options.limits.ir_instructions as usize;
        &mut self.builder
    }

    /// Completes the source map of the shader last lifted.
    pub(crate) fn number_instructions(&self, format: SourceFormat, reflection: &mut Reflection) {
        if let Some(webgpu) = &mut reflection.webgpu {
            self.front_ends.number_instructions(format, &mut webgpu.source_map);
        }
    }

    pub(crate) fn write(
        &mut self,
        shader: &Shader,
        reflection: &mut Reflection,
        host: &Host,
        options: &Options,
    ) -> Result<Code> {
        match host.api {
            #[cfg(feature = "spirv")]
            Api::Vulkan1_1 | Api::Vulkan1_2 | Api::Vulkan1_3 => {
                self.spirv.write(shader, reflection, host, options).map(Code::Spirv)
            }
            #[cfg(feature = "wgsl")]
            Api::WebGpu => self.wgsl.write(shader, reflection, host, options).map(Code::Wgsl),
            _ => Err(Error::unsupported(
                "this build of shadelift leaves out the writer for this API",
            )),
        }
    }
}

/// The steps one by one, for the command line and the tests. The IR is not part of the public API.
#[doc(hidden)]
impl Translator {
    pub fn lift(&mut self, bytes: &[u8], host: &Host, options: &Options) -> Result<Shader> {
        self.builder.instruction_limit = options.limits.ir_instructions as usize;
        let shader = self.front_ends.lift(&mut self.builder, bytes, host, options)?;
        if cfg!(debug_assertions) {
            shadelift_ir::verify(&shader)?;
        }
        Ok(shader)
    }

    pub fn lower(
        &mut self,
        shader: &mut Shader,
        host: &Host,
        options: &Options,
    ) -> Result<Reflection> {
        shadelift_lower::lower(shader, self.builder(options), host, options)
    }

    /// Lowers and writes.
    pub fn emit(
        &mut self,
        mut shader: Shader,
        host: &Host,
        options: &Options,
    ) -> Result<Translation> {
        let mut reflection = self.lower(&mut shader, host, options)?;
        let code = self.write(&shader, &mut reflection, host, options)?;
        self.builder.recycle(shader);
        Ok(Translation { code, reflection })
    }
}
