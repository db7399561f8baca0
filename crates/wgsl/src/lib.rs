//! Writes lowered IR as WGSL that a person can read, and that both Tint and naga accept.
//!
//! The functions are written first, since they decide the types of buffers and which helpers and
//! extensions are needed. The declarations then go in front of them.

mod code;
mod compatibility;
mod declare;
mod layout;
mod names;
mod plan;
mod ports;
mod scalar;
mod text;

use shadelift_ir::analysis::Usage;
use shadelift_ir::interface::{Note, NoteKind, ResourceKind, Stage};
use shadelift_ir::options::Feature;
use shadelift_ir::reflection::{Reflection, SourceLine, WebGpu};
use shadelift_ir::{Error, Host, Options, ResourceId, Result, Shader};

use crate::declare::Helpers;
use crate::names::Names;
use crate::plan::{Plan, Types};
use crate::text::Text;

/// Writes one module at a time, and keeps its buffers from one to the next.
#[derive(Default)]
pub struct Writer {
    buffers: Buffers,
    plan: Plan,
}

#[derive(Default)]
struct Buffers {
    names: Names,
    types: Types,
    helpers: Helpers,
    code: Text,
    declarations: Text,
}

/// Everything that writing one module needs.
struct Module<'a> {
    shader: &'a Shader,
    reflection: &'a mut Reflection,
    host: &'a Host,
    usage: Usage,
    names: &'a Names,
    types: &'a mut Types,
    helpers: &'a mut Helpers,
    /// Lines count from the start of the functions, until the declarations are known.
    source_map: Vec<SourceLine>,
    most_lines: u32,
}

impl Module<'_> {
    /// Tells the user of an approximation.
    fn note(&mut self, message: &str) {
        self.reflection.notes.push(Note::new(NoteKind::Approximation, message, None));
    }

    /// Tells the user that `what` is larger than WGSL promises. A compiler that minds refuses the module.
    fn note_limit(&mut self, what: &str, bytes: u64) {
        let message = format!(
            "{what} take {bytes} bytes, where WGSL promises 8192: Safari will refuse the module"
        );
        self.reflection.notes.push(Note::new(NoteKind::AssumedDefault, message, None));
    }

    /// Whether an array holds atomics. Only those are coherent between workgroups.
    fn is_atomic(&self, id: ResourceId) -> bool {
        let (resource, uses) = (&self.shader.interface[id], self.usage.resource(id));
        let is_watched = uses.is_written && (resource.coherent || uses.is_volatile);
        uses.is_atomic
            || (is_watched && matches!(resource.kind, ResourceKind::StorageBuffer { .. }))
    }

    /// Relies on `feature`, or fails with an error that names it and what needs it.
    fn require(&mut self, feature: Feature, user: &str) -> Result<()> {
        self.reflection.features.set(feature, true);
        if self.host.has(feature) { Ok(()) } else { Err(feature.missing(user)) }
    }
}

/// The error for what WGSL has no words for.
fn inexpressible(what: impl std::fmt::Display) -> Error {
    Error::unsupported(format!("WebGPU has no {what}"))
}

impl Writer {
    /// Gives the module's text. It adds the features that it uses to `reflection`, and fills in its WebGPU part.
    pub fn write(
        &mut self,
        shader: &Shader,
        reflection: &mut Reflection,
        host: &Host,
        options: &Options,
    ) -> Result<String> {
        let stage = shader.interface.stage;
        if !matches!(stage, Stage::Vertex | Stage::Pixel | Stage::Compute) {
            return Err(inexpressible(format_args!("{} shaders", stage.name())));
        }
        let Buffers { names, types, helpers, code, declarations } = &mut self.buffers;
        let usage = Usage::of(shader);
        types.begin(shader, &usage);
        names.choose(shader, &usage, types);
        helpers.begin(&shader.interface, &usage);
        code.clear();
        declarations.clear();
        let source_map = Vec::new();
        let most_lines = options.limits.ir_instructions;
        let mut module = Module {
            shader,
            reflection,
            host,
            usage,
            names,
            types,
            helpers,
            source_map,
            most_lines,
        };
        compatibility::check(&module, options)?;
        code::write_functions(&mut module, &mut self.plan, code)?;

        declare::note_memory(&mut module);

        let mut webgpu = WebGpu::default();
        webgpu.bindings = layout::bindings(&mut module, options)?;
        declare::write_declarations(&module, &webgpu.bindings, declarations)?;
        layout::add_requirements(&module, &mut webgpu)?;
        webgpu.source_map = module.source_map;
        webgpu.source_map.iter_mut().for_each(|entry| entry.line += declarations.lines());
        reflection.webgpu = Some(webgpu);
        Ok([declarations.as_str(), code.as_str()].concat())
    }
}
