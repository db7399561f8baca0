//! Writes lowered IR as SPIR-V for Vulkan 1.1 to 1.3, word by word.
//!
//! Types, constants and variables are declared on first use, and so are capabilities: the module has
//! only what its code needs. A capability that the host lacks is an error that names its feature.

mod capabilities;
mod code;
mod declare;
mod limits;
mod module;

use shadelift_ir::analysis::Usage;
use shadelift_ir::reflection::Reflection;
use shadelift_ir::{Host, Options, Result, Shader};

use crate::module::Module;

/// Writes one module at a time, and keeps its buffers from one to the next.
#[derive(Default)]
pub struct Writer {
    module: Module,
    globals: declare::Globals,
    locals: code::Locals,
}

/// Everything that writing one module needs.
struct Emitter<'a> {
    shader: &'a Shader,
    reflection: &'a Reflection,
    usage: Usage,
    host: &'a Host,
    options: &'a Options,
    module: &'a mut Module,
    globals: &'a mut declare::Globals,
}

impl Writer {
    /// Gives the module's words, and adds the features that it uses to `reflection`.
    pub fn write(
        &mut self,
        shader: &Shader,
        reflection: &mut Reflection,
        host: &Host,
        options: &Options,
    ) -> Result<Vec<u32>> {
        limits::check_host(reflection, &host.limits)?;
        self.module.begin(host.api, &shader.interface);
        self.globals.begin(&shader.interface);
        let (module, globals) = (&mut self.module, &mut self.globals);
        let mut emitter = Emitter {
            shader,
            reflection,
            usage: Usage::of(shader),
            host,
            options,
            module,
            globals,
        };
        let entry = code::write_functions(&mut emitter, &mut self.locals)?;
        emitter.declare_entry_point(entry);
        self.module.capabilities.check(host, &mut reflection.features)?;
        self.module.sizes().check()?;
        Ok(self.module.finish())
    }
}
