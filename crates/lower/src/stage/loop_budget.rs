//! The optional bound on how often an invocation goes round its loops, so that none can hang the device.

use shadelift_ir::interface::NoteKind;
use shadelift_ir::{Op, Result, Shader, Type, rewrite};

use crate::Context;

/// An invocation that has spent its budget leaves each loop that it is in or comes to, with zeros for
/// what the loop would have given. It still reaches the barriers after them.
pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    let Some(budget) = context.options.loop_budget.filter(|_| shader.entry().census.has(Op::Loop))
    else {
        return Ok(());
    };
    rewrite::rebuild_entry(shader, context.builder, |copier, builder| {
        builder
            .note(NoteKind::Approximation, format!("loops end early after {budget} rounds in all"));
        let (source, budget) = (copier.source, builder.u32(budget));
        let left = builder.function_variable(Type::B32, budget);
        for (index, instruction) in source.instructions.iter().enumerate() {
            copier.copy(builder, index);
            let Some(label) = builder.innermost_loop().filter(|_| instruction.op == Op::Loop)
            else {
                continue;
            };
            let rounds = builder.get(left);
            let is_spent = builder.is_zero(rounds);
            builder.when(is_spent, |builder| {
                copier.zero_phis(builder, source.end_of(index));
                builder.break_from(label);
            });
            let fewer = builder.binary_with(Op::Sub, rounds, 1);
            builder.set(left, fewer);
        }
        Ok(())
    })
}
