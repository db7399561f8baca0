//! Lane masks become booleans again, and branches on them ordinary branches.
//!
//! A lockstep program is lifted literally: every branch is uniform in the wave, and EXEC is a number made
//! of ballots. [`booleans`] computes each mask's own bit in each lane, which leaves `any` at the
//! branches. [`votes`] then proves, for as many as it can, that a lane does the same if it ignores the
//! other lanes. The rest stay, so the result is exact whatever the program does.

pub(super) mod booleans;
mod conditions;
mod simplify;
mod uniform;
mod votes;
mod walk;

use shadelift_ir::{Builder, Op, Result, Shader, rewrite};

use crate::Context;

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    let modes = &shader.interface.modes;
    match modes.wave_size.filter(|_| shadelift_ir::HAS_RDNA2 && modes.idle_lanes) {
        Some(wave) => super::quads::run(shader, context, wave),
        None => fold(shader, context.builder),
    }
}

pub(super) fn fold(shader: &mut Shader, builder: &mut Builder) -> Result<()> {
    let has_masks = std::mem::take(&mut shader.interface.modes.lane_masks);
    if !shadelift_ir::HAS_RDNA2 || !has_masks || !shader.census().has(Op::Ballot) {
        return Ok(());
    }
    booleans::run(shader, builder)?;
    fold_votes(shader, builder)
}

pub(super) fn fold_votes(shader: &mut Shader, builder: &mut Builder) -> Result<()> {
    // Out of steps, every vote stays.
    let Ok(mut decision) = votes::decide(&shader.interface, shader.entry()) else { return Ok(()) };
    rewrite::rebuild_entry(shader, builder, |copier, builder| {
        simplify::run(&mut decision, copier, builder);
        Ok(())
    })
}
