//! A workaround for lavapipe, which mishandles the exits of loops.
//!
//! Version 22 computes a value from inside a loop again for lanes that have left, with their loads masked
//! to zero. Version 26 counts a round too few when an unsigned counter starts at all ones. Neither happens
//! if each `break` becomes a `continue` with a flag, and the loop is left at its top.

use shadelift_ir::options::Feature;
use shadelift_ir::{Function, Op, Result, Shader, Variable, rewrite};

use crate::Context;

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    if !context.host.has(Feature::FragileLoopExits) || !shader.entry().census.has(Op::Break) {
        return Ok(());
    }
    rewrite::rebuild_entry(shader, context.builder, |copier, builder| {
        let (no, yes) = (builder.bool(false), builder.bool(true));
        // For each open loop that goes round, the flag that says it is done.
        let mut flags: Vec<Option<Variable>> = Vec::new();
        for (index, instruction) in copier.source.instructions.iter().enumerate() {
            match (instruction.op, flags.last().copied().flatten().zip(builder.innermost_loop())) {
                (Op::Loop, _) if !goes_round(copier.source, index) => {
                    flags.push(None);
                    copier.copy(builder, index);
                }
                (Op::Loop, _) => {
                    let flag = builder.variable(no);
                    flags.push(Some(flag));
                    copier.copy(builder, index);
                    let is_done = builder.get(flag);
                    if let Some(label) = builder.innermost_loop() {
                        builder.break_if(label, is_done);
                    }
                }
                (Op::Break, Some((flag, label))) => {
                    copier.take_edge(builder, index);
                    builder.set(flag, yes);
                    builder.continue_at(label);
                }
                (op, _) => {
                    flags.truncate(flags.len() - usize::from(op == Op::EndLoop));
                    copier.copy(builder, index);
                }
            }
        }
        Ok(())
    })
}

fn goes_round(function: &Function, start: usize) -> bool {
    let end = function.end_of(start);
    let has_continue = function.edge(end).is_none_or(|edge| edge.position > 1);
    has_continue || function.instructions[end - 1].op != Op::Break
}
