//! A machine's wave of pixels, on any host: each quad is a wave of its own, with no other pixels in it.
//!
//! The hardware's wave has all its lanes however few pixels it holds, and programs switch the idle ones on
//! to pass values through them. A subgroup has only some lanes, and may leave its helpers out. So the first
//! four lanes are the quad, which talks through derivatives, and every invocation works out the idle lanes
//! as far as the quad can see them. A minimum over the wave goes in as:
//!
//! ```text
//! v = select(is_live, x, 0xffffffff)      lanes 0 to 3 are gathered: a, b, c, d. The others are all ones.
//! v = umin(v, shuffle(v, lane - 1)) ...   each lane's source is a constant, so this only picks values
//! s = shuffle(v, 31)                      and the builder leaves umin(umin(a, b), umin(c, d))
//! ```
//!
//! Each invocation has its own copy of the wave's memory, and makes all lanes' writes to it. A write that
//! a helper or an idle lane makes to other memory is made for it by a pixel that is covered.

mod emit;
mod known;
mod plan;
mod talk;

use shadelift_ir::interface::{BuiltIn, ResourceKind, Space};
use shadelift_ir::reflection::Waves;
use shadelift_ir::{Builder, Op, Result, Shader, rewrite};

use self::plan::Plan;
use super::{identity, lockstep, masks};
use crate::Context;

const QUAD: usize = 4;

/// Folds the masks of a pixel shader that was lifted as if each lane were a covered pixel, and tells whether
/// that made no difference: no lane sees another, or knows which it is.
pub fn separate_lanes(shader: &mut Shader, builder: &mut Builder) -> Result<bool> {
    let knows_lanes = |shader: &Shader| {
        shader.entry().landmarks().any(|it| {
            it.op == Op::Shuffle
                || identity::reads(&shader.interface, it) == Some(BuiltIn::LaneIndex)
                || plan::is_in_wave_memory(&shader.interface, it)
        })
    };
    if knows_lanes(shader) {
        return Ok(false);
    }
    masks::fold(shader, builder)?;
    let sees_others =
        shader.entry().landmarks().any(|it| it.op.is_cross_lane() || it.op == Op::LaneBit);
    Ok(!sees_others && !plan::writes_for_others(&shader.interface, shader.entry()).contains(&true))
}

pub(super) fn run(shader: &mut Shader, context: &mut Context<'_>, wave: u32) -> Result<()> {
    masks::booleans::run(shader, context.builder)?;
    let mut folded = shader.clone();
    masks::fold_votes(&mut folded, context.builder)?;
    let prepare = |has_own_memory: bool| {
        let [mut whole, mut folded] = [&*shader, &folded].map(Shader::clone);
        if has_own_memory {
            [&mut whole, &mut folded].into_iter().for_each(make_memory_private);
        }
        // Lanes that take turns must do so at each instruction, and not at a whole branch.
        let takes_turns =
            plan::writes_for_others(&folded.interface, folded.entry()).contains(&true);
        let chosen = if takes_turns { whole } else { folded };
        Plan::new(&chosen.interface, chosen.entry()).map(|plan| (chosen, plan))
    };
    let are_apart = lockstep::keeps_lanes_apart(&folded.interface, folded.entry(), wave);
    let (mut chosen, mut plan) = prepare(are_apart)?;
    // One memory for the wave is less than one for each idle lane.
    if are_apart && plan.has_idle_memory {
        (chosen, plan) = prepare(false)?;
    }
    *shader = chosen;
    rewrite::rebuild_entry(shader, context.builder, |copier, builder| {
        emit::run(&plan, wave as usize, copier, builder)
    })?;
    make_memory_private(shader);
    let mut waves = Waves::default();
    (waves.size, waves.rung) = (wave, if plan.has_meetings { 5 } else { 1 });
    context.reflection.waves = Some(waves);
    let modes = &mut shader.interface.modes;
    (modes.wave_size, modes.lane_masks, modes.idle_lanes) = (None, false, false);
    Ok(())
}

fn make_memory_private(shader: &mut Shader) {
    for resource in &mut shader.interface.resources {
        if let ResourceKind::Memory { space, .. } = &mut resource.kind {
            *space = Space::Private;
        }
    }
}
