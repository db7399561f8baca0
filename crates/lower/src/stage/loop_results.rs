//! A workaround for lavapipe 22, which computes a value from inside a loop again for lanes that have
//! already left it, with their loads masked to zero. Only the phis at a loop's start keep their values there.
//!
//! So each `break` that carries values becomes a `continue` with a flag, and the loop is left at its top.

use shadelift_ir::options::Feature;
use shadelift_ir::{Function, Op, Result, Shader, Variable, rewrite};

use crate::Context;

fn has_results(function: &Function, start: usize) -> bool {
    function.instructions[start].op == Op::Loop
        && !function.phis_after(function.end_of(start)).is_empty()
}

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    let entry = shader.entry();
    if !context.host.has(Feature::LosesLoopResults)
        || !(0..entry.instructions.len()).any(|start| has_results(entry, start))
    {
        return Ok(());
    }
    rewrite::rebuild_entry(shader, context.builder, |copier, builder| {
        let (source, no, yes) = (copier.source, builder.bool(false), builder.bool(true));
        // For each open loop that is rewritten, the flag that says it is done.
        let mut flags: Vec<Option<Variable>> = Vec::new();
        for (index, instruction) in source.instructions.iter().enumerate() {
            match (instruction.op, flags.last().copied().flatten(), builder.innermost_loop()) {
                (Op::Loop, ..) => {
                    let flag = has_results(source, index).then(|| builder.variable(no));
                    flags.push(flag);
                    copier.copy(builder, index);
                    if let Some((flag, label)) = flag.zip(builder.innermost_loop()) {
                        let is_done = builder.get(flag);
                        builder.break_if(label, is_done);
                    }
                }
                (Op::Break, Some(flag), Some(label)) => {
                    copier.take_edge(builder, index);
                    builder.set(flag, yes);
                    builder.continue_at(label);
                }
                (op, ..) => {
                    flags.truncate(flags.len() - usize::from(op == Op::EndLoop));
                    copier.copy(builder, index);
                }
            }
        }
        Ok(())
    })
}
