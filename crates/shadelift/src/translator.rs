//! The pipeline: lift, lower for the host, write.

use std::fmt;
use std::sync::Arc;

use shadelift_ir::options::Api;
use shadelift_ir::{Builder, Shader};

use crate::source::FrontEnds;
use crate::{Error, Host, Names, Options, Reflection, Result, SourceFormat};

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

/// Translates one shader after another, and keeps its buffers between them, unless one made them huge.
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
        let translation = self.lift(bytes, host, options).and_then(|shader| {
            let names = self.names_if_unknown(&shader, options);
            self.emit_checking(shader, names, host, options)
        });
        let translation = translation.map(|mut translation| {
            self.number_instructions(format, &mut translation.reflection);
            translation
        });
        self.give_back_excess();
        translation.map_err(|error| self.front_ends.name_instruction(format, error, bytes, options))
    }

    /// Says that the next calls are for entry points of `file`.
    ///
    /// A translator reads a module or a code object with many entry points once, and compares each later file
    /// with a copy of it. This spares it the copy and the comparisons, which show from some thousand kernels on.
    pub fn expect_file(&mut self, file: &Arc<Vec<u8>>) {
        self.front_ends.offer(file);
    }

    /// What the shader last lifted declares, unless that is all that the options name.
    fn names_if_unknown(&self, shader: &Shader, options: &Options) -> Option<Names> {
        let mut names = Names::matter(options).then(Names::default)?;
        self.add_names(shader, options, &mut names);
        (!names.cover(options)).then_some(names)
    }

    pub(crate) fn add_names(&self, shader: &Shader, options: &Options, names: &mut Names) {
        self.front_ends.add_names(&shader.interface, options, names);
    }

    /// Lowering may yet make a binding that the options name. If it fails, a misspelt name is the likely cause.
    pub(crate) fn emit_checking(
        &mut self,
        shader: Shader,
        names: Option<Names>,
        host: &Host,
        options: &Options,
    ) -> Result<Translation> {
        let translation = self.emit(shader, host, options);
        if let Some(mut names) = names {
            translation.iter().for_each(|it| names.add_reflection(&it.reflection));
            names.check(options)?;
        }
        translation
    }

    /// Every buffer grows with the builder's work, so that tells when they are too large to keep.
    pub(crate) fn give_back_excess(&mut self) {
        if self.builder.has_grown_large() {
            let front_ends = std::mem::take(&mut self.front_ends).without_buffers();
            *self = Self { front_ends, ..Self::default() };
        }
    }

    /// The builder, under the limits of these options and not of the call before.
    pub(crate) fn builder(&mut self, options: &Options) -> &mut Builder {
        self.builder.set_limit(options.limits.ir_instructions);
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
        self.builder(options);
        let shader = self.front_ends.lift(&mut self.builder, bytes, host, options)?;
        if cfg!(debug_assertions) {
            shadelift_ir::verify(&shader)?;
        }
        Ok(shader)
    }

    /// What options may name in a shader, for a caller that checks them against several.
    pub fn names(&mut self, bytes: &[u8], host: &Host, options: &Options) -> Result<Names> {
        let (mut shader, mut names) = (self.lift(bytes, host, options)?, Names::default());
        self.add_names(&shader, options, &mut names);
        if !names.cover(options)
            && let Ok(reflection) = self.lower(&mut shader, host, options)
        {
            names.add_reflection(&reflection);
        }
        self.give_back_excess();
        Ok(names)
    }

    /// All of lowering that the interpreter needs.
    pub fn settle(&mut self, shader: &mut Shader, options: &Options) -> Result<()> {
        shadelift_lower::settle(shader, self.builder(options), options)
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
