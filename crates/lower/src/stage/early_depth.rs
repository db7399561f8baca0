//! A forced early depth test, on a host that may test after the shader has run.

use shadelift_ir::interface::{BuiltIn, Direction, Note, NoteKind};
use shadelift_ir::options::{Api, Feature};
use shadelift_ir::{Effect, Instruction, Op, Result, Shader};

use crate::Context;

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    let interface = &shader.interface;
    if !interface.modes.early_depth_test
        || context.host.api != Api::WebGpu
        || context.take(Feature::WgslEarlyDepthTest)
    {
        return Ok(());
    }
    let is_seen = |it: &Instruction| {
        it.op == Op::Demote
            || (it.op.has_resource()
                && it.op.effect() == Effect::Writes
                && interface[it.resource()].is_bound())
    };
    let writes = |built_in| interface.find_built_in(Direction::Output, built_in).is_some();
    if shader.entry().landmarks().any(is_seen)
        || writes(BuiltIn::Depth)
        || writes(BuiltIn::SampleMask)
    {
        if !context.options.allow_late_depth_test {
            return Err(Feature::WgslEarlyDepthTest.missing(
                "a shader that stores or discards behind an early depth test, unless `allow_late_depth_test` is set,",
            ));
        }
        let message =
            "depth may be tested after the shader has run, as WGSL cannot ask for it before";
        shader.interface.notes.push(Note::new(NoteKind::Approximation, message, None));
    }
    shader.interface.modes.early_depth_test = false;
    Ok(())
}
