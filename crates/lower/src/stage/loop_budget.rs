//! The optional bound on how often an invocation goes round its loops, so that none can hang the device.

use shadelift_ir::interface::NoteKind;
use shadelift_ir::{Instruction, Op, Result, Shader, Type, rewrite};

use crate::Context;

/// An invocation that has spent its budget leaves each loop that it is in or comes to, with zeros for
/// what the loop would have given. Loops in which invocations meet have a budget of their own, which
/// those that go through them together spend together.
pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    let Some(budget) = context.options.loop_budget.filter(|_| shader.entry().census.has(Op::Loop))
    else {
        return Ok(());
    };
    rewrite::rebuild_entry(shader, context.builder, |copier, builder| {
        builder
            .note(NoteKind::Approximation, format!("loops end early after {budget} rounds in all"));
        let (source, budget) = (copier.source, builder.u32(budget));
        let budgets = [(); 2].map(|()| builder.function_variable(Type::B32, budget));
        let is_meeting = |it: &Instruction| {
            it.op == Op::Barrier || it.op.is_cross_lane() || it.op.is_derivative()
        };
        let meets = crate::barriers::enclosing(
            source,
            source.instructions.iter().map(is_meeting).collect(),
        );
        for (index, instruction) in source.instructions.iter().enumerate() {
            copier.copy(builder, index);
            let Some(label) = builder.innermost_loop().filter(|_| instruction.op == Op::Loop)
            else {
                continue;
            };
            let left = budgets[usize::from(meets[index])];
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
