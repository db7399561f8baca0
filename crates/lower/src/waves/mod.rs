//! Waves, by the cheapest exact means that the host has. Reflection names the rung:
//!
//! 1. No cross-lane operation is left once [`masks`] are folded: plain code for any host.
//! 2. The host's subgroup is the wave's size, or a multiple: [`native`] operations.
//! 3. Waves of 64 on subgroups of 32: two lanes are [`paired`] in each invocation.
//! 4. Any other workgroup: [`exchange`] through its memory.
//! 5. A graphics stage on narrower subgroups: each is a partly filled wave.

mod exchange;
mod identity;
pub(crate) mod lockstep;
pub(crate) mod masks;
mod native;
mod paired;

use shadelift_ir::interface::{BuiltIn, Direction, Note, NoteKind, Stage};
use shadelift_ir::options::Feature;
use shadelift_ir::reflection::Waves;
use shadelift_ir::{
    BarrierScope, Builder, Error, Host, Instruction, Op, Result, Shader, Type, Value, rewrite,
};

use crate::Context;

/// Whether this build reads a format that knows of lanes. DXBC's waves are only barriers, in a workgroup.
pub(crate) const HAS_LANES: bool = shadelift_ir::HAS_AIR || shadelift_ir::HAS_RDNA2;

/// Whether it makes the lanes of a wave wait for one another, or look at one another.
fn needs_wave(instruction: &Instruction) -> bool {
    let scope = BarrierScope(instruction.immediate);
    let is_wave_barrier =
        scope.contains(BarrierScope::WAVE) && !scope.contains(BarrierScope::WORKGROUP);
    instruction.op.is_cross_lane() || (instruction.op == Op::Barrier && is_wave_barrier)
}

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    let Some(size) = shader.interface.modes.wave_size else { return Ok(()) };
    let is_wide =
        |it: &Instruction| it.op.is_cross_lane() && !matches!(it.ty, Type::B1 | Type::B32);
    if HAS_LANES && shader.entry().landmarks().any(is_wide) {
        rewrite::apply(shader, context.builder, &mut exchange_words)?;
    }
    let mut waves = Waves::default();
    (waves.size, waves.rung) = (size, 1);
    shader.interface.modes.lockstep = false;
    let may_use_subgroups = shader.interface.stage == Stage::Compute
        || !context.host.has(Feature::FragileMeshSubgroups);
    if !shader.entry().landmarks().any(needs_wave) {
        without_subgroups(shader, context, size)?;
    } else if HAS_LANES && !shader.interface.stage.has_workgroups() {
        waves.rung = in_graphics_stage(shader, context, size)?;
    } else if let Some(subgroup) =
        guaranteed_subgroup(context.host, size).filter(|_| may_use_subgroups)
    {
        (waves.rung, waves.subgroup_size) = (2, Some(subgroup));
        native::in_workgroup(shader, context, size, subgroup)?;
    } else if let Some(plan) = (may_use_subgroups && can_pair(context.host, size))
        .then(|| paired::Plan::new(shader))
        .flatten()
    {
        (waves.rung, waves.subgroup_size) = (3, Some(paired::SUBGROUP));
        paired::run(shader, context.builder, &plan)?;
    } else {
        waves.rung = 4;
        exchange::run(shader, context, size)?;
        without_subgroups(shader, context, size)?;
    }
    if waves.subgroup_size.is_some() {
        context.take(Feature::Subgroups);
        context.take(Feature::SubgroupSizeControl);
    }
    context.reflection.waves = Some(waves);
    Ok(())
}

/// A size of at least `wanted` that the subgroups are certain to have.
pub(crate) fn guaranteed_subgroup(host: &Host, wanted: u32) -> Option<u32> {
    let [smallest, largest] = host.limits.subgroup_sizes;
    let is_chosen = smallest == largest || host.has(Feature::SubgroupSizeControl);
    let size = wanted.max(smallest);
    (host.has(Feature::Subgroups)
        && is_chosen
        && size <= largest.min(128)
        && size.is_power_of_two())
    .then_some(size)
}

fn can_pair(host: &Host, size: u32) -> bool {
    size == paired::WAVE && guaranteed_subgroup(host, paired::SUBGROUP) == Some(paired::SUBGROUP)
}

/// Lanes are only numbers now: consecutive invocations of the workgroup.
fn without_subgroups(shader: &mut Shader, context: &mut Context<'_>, size: u32) -> Result<()> {
    let reads = |built_in| shader.interface.find_built_in(Direction::Input, built_in).is_some();
    let uses_lanes = || {
        shader.census().has(Op::LaneBit) || reads(BuiltIn::LaneIndex) || reads(BuiltIn::WaveIndex)
    };
    if HAS_LANES && uses_lanes() {
        rewrite::apply(
            shader,
            context.builder,
            &mut |builder: &mut Builder, instruction: &Instruction, operands: &[Value]| {
                Ok(identity::replace_lane_use(
                    builder,
                    instruction,
                    operands,
                    size,
                    identity::plain_index,
                ))
            },
        )?;
    }
    shader.interface.modes.wave_size = None;
    Ok(())
}

fn in_graphics_stage(shader: &mut Shader, context: &mut Context<'_>, size: u32) -> Result<u32> {
    context.require(Feature::Subgroups, "a cross-lane operation in a graphics stage")?;
    let [smallest, largest] = context.host.limits.subgroup_sizes;
    native::in_graphics_stage(shader, context, size, largest.clamp(1, 128).next_power_of_two())?;
    if smallest >= size {
        return Ok(2);
    }
    let message = format!(
        "a subgroup of {smallest} stands for a partly filled wave of {size}: other lanes are absent"
    );
    shader.interface.notes.push(Note::new(NoteKind::Approximation, message, None));
    Ok(5)
}

/// Values of other widths cross lanes as words.
fn exchange_words(
    builder: &mut Builder,
    instruction: &Instruction,
    operands: &[Value],
) -> Result<Option<Value>> {
    if !instruction.op.is_cross_lane() || matches!(instruction.ty, Type::B1 | Type::B32) {
        return Ok(None);
    }
    if !matches!(instruction.op, Op::Shuffle | Op::ReadFirstLane) {
        return Err(Error::unsupported(format!(
            "a reduction of {} bits over a wave",
            instruction.ty.bits()
        )));
    }
    let wide = builder.resize(Type::B64, operands[0]);
    let [low, high] = builder.unpack(wide).map(|word| {
        builder
            .emit(Instruction::new(instruction.op, Type::B32), &[&[word], &operands[1..]].concat())
    });
    let whole = builder.pack(low, high);
    Ok(Some(builder.resize(instruction.ty, whole)))
}
