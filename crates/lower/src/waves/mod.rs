//! Waves, by the cheapest exact means that the host has. Reflection names the rung:
//!
//! 1. No cross-lane operation is left once [`masks`] are folded: plain code for any host.
//! 2. The host's subgroup is the wave's size, or a multiple: [`native`] operations.
//! 3. Waves of 64 on subgroups of 32: two lanes are [`paired`] in each invocation.
//! 4. Any other workgroup: [`exchange`] through its memory.
//! 5. Pixels as partly filled waves: [`quads`] for a machine's program, and else narrower subgroups.

pub(crate) mod agreement;
mod exchange;
mod identity;
pub(crate) mod lockstep;
pub(crate) mod masks;
mod native;
mod paired;
pub(crate) mod quads;
mod spine;

use shadelift_ir::interface::{BuiltIn, Direction, Note, NoteKind, Stage};
use shadelift_ir::options::{Api, Feature};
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
    shader.interface.modes.lockstep = None;
    let Some(size) = shader.interface.modes.wave_size else { return Ok(()) };
    let is_wide =
        |it: &Instruction| it.op.is_cross_lane() && !matches!(it.ty, Type::B1 | Type::B32);
    if HAS_LANES && shader.entry().landmarks().any(is_wide) {
        rewrite::apply(shader, context.builder, &mut exchange_words)?;
    }
    let mut waves = Waves::default();
    (waves.size, waves.rung) = (size, 1);
    if !shader.entry().landmarks().any(needs_wave) {
        without_subgroups(shader, context, size)?;
    } else if HAS_LANES && !shader.interface.stage.has_workgroups() {
        waves.rung = in_graphics_stage(shader, context, size)?;
    } else {
        (waves.rung, waves.subgroup_size) = in_workgroup(shader, context, size)?;
    }
    if waves.subgroup_size.is_some() {
        context.take(Feature::Subgroups);
        context.take(Feature::SubgroupSizeControl);
    }
    context.reflection.waves = Some(waves);
    Ok(())
}

/// Gives the rung, and the size of its subgroups.
fn in_workgroup(
    shader: &mut Shader,
    context: &mut Context<'_>,
    size: u32,
) -> Result<(u32, Option<u32>)> {
    let (host, threads) = (context.host, shader.interface.modes.workgroup_threads());
    if let Some(subgroup) = guaranteed_subgroup(host, size)
        && let shape = threads.and_then(|threads| rows_of_subgroups(host, threads, subgroup))
        && shape.is_some() == threads.is_some()
        && suits_subgroups(shader, host)
    {
        native::in_workgroup(shader, context, size, subgroup, shape)?;
        return Ok((2, Some(subgroup)));
    }
    if size == paired::WAVE
        && guaranteed_subgroup(host, paired::SUBGROUP) == Some(paired::SUBGROUP)
        && let Some(shape) =
            threads.and_then(|threads| rows_of_subgroups(host, threads / 2, paired::SUBGROUP))
        && suits_subgroups(shader, host)
        && let Some(plan) = paired::Plan::new(shader)
    {
        paired::run(shader, context.builder, &plan, shape)?;
        return Ok((3, Some(paired::SUBGROUP)));
    }
    exchange::run(shader, context, size)?;
    without_subgroups(shader, context, size)?;
    Ok((4, None))
}

fn suits_subgroups(shader: &Shader, host: &Host) -> bool {
    let interface = &shader.interface;
    // For barriers alone, a workgroup that the pipeline sizes is not made to fit subgroups.
    let is_worth_it = interface.modes.workgroup_size.is_some()
        || shader.entry().landmarks().any(|instruction| instruction.op.is_cross_lane());
    is_worth_it
        && (interface.stage == Stage::Compute || !host.has(Feature::FragileMeshSubgroups))
        // Without the feature, a subgroup is sure to be together only where its whole workgroup is.
        && (host.has(Feature::MaximalReconvergence) || agreement::is_reached_together(shader, needs_wave))
}

/// A size of at least `wanted` that the subgroups are certain to have, and to fill. Only a pipeline's
/// flag promises full subgroups, or SPIR-V 1.6.
pub(crate) fn guaranteed_subgroup(host: &Host, wanted: u32) -> Option<u32> {
    let [smallest, largest] = host.limits.subgroup_sizes;
    let is_full = match host.api {
        Api::WebGpu => false,
        api => {
            host.has(Feature::SubgroupSizeControl) || (api == Api::Vulkan1_3 && smallest == largest)
        }
    };
    let size = wanted.max(smallest);
    (host.has(Feature::Subgroups) && is_full && size <= largest.min(128) && size.is_power_of_two())
        .then_some(size)
}

/// A workgroup that has room for `threads`, and that the host allows. Subgroups are full only along x.
fn rows_of_subgroups(host: &Host, threads: u32, subgroup: u32) -> Option<[u32; 3]> {
    let (limits, all) = (&host.limits, threads.checked_next_multiple_of(subgroup)?);
    let longest = all.min(limits.workgroup_size[0]) / subgroup;
    let row = (1..=longest).rev().map(|count| count * subgroup).find(|row| all % row == 0)?;
    (all <= limits.workgroup_threads && all / row <= limits.workgroup_size[1]).then_some([
        row,
        all / row,
        1,
    ])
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
