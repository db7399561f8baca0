//! Lane masks become booleans again, and branches on them ordinary branches.
//!
//! A lockstep program is lifted literally: every branch is uniform in the wave, and EXEC is a number made
//! of ballots. [`booleans`] computes each mask's own bit in each lane, which leaves `any` at the
//! branches. [`proof`] then shows, vote by vote, that a lane would do the same if it ignored the other
//! lanes. A vote that it cannot clear stays, so the result is exact whatever the program does.

mod booleans;
mod proof;
mod uniform;
mod votes;

use shadelift_ir::{Op, Result, Shader, rewrite};

use crate::Context;

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    if !shader.interface.modes.lockstep || !shader.census().has(Op::Ballot) {
        return Ok(());
    }
    booleans::run(shader, context.builder)?;
    if !shader.census().has(Op::Any) {
        return Ok(());
    }
    let answers = votes::decide(&shader.interface, shader.entry());
    rewrite::rebuild_entry(shader, context.builder, |copier, builder| {
        for (index, answer) in answers.iter().enumerate() {
            let Some(answer) = answer else {
                copier.copy(builder, index);
                continue;
            };
            let mut own = copier.prepare(builder, index)[0];
            if answer.when_idle {
                let is_running = copier.value(answer.running);
                let is_idle = builder.not(is_running);
                own = builder.or(own, is_idle);
            }
            copier.define(index, own);
        }
        Ok(())
    })
}
