//! Control flow that a whole workgroup must go through together.
//!
//! A source's barrier waits only for the invocations that have not ended. A host's is undefined unless all
//! arrive, and WGSL accepts one only where it can prove that. Otherwise the control flow around the barrier
//! is [predicated](predicate): every invocation walks through it, and a flag says which of them are active.

pub(crate) mod nesting;
mod plan;
mod predicate;
mod vote;

use std::ops::Range;

use shadelift_ir::analysis::Uniformity;
use shadelift_ir::interface::NoteKind;
use shadelift_ir::options::Feature;
use shadelift_ir::rewrite::{self, Copier};
use shadelift_ir::{BarrierScope, Builder, Host, Instruction, Op, Result, Shader, Value};

use self::plan::Plan;
pub(crate) use self::plan::enclosing;
use self::vote::Vote;
use crate::Context;
use crate::waves::agreement;

/// Instructions that every invocation of the workgroup must reach together.
pub(crate) trait Meeting {
    fn includes(&self, instruction: &Instruction) -> bool;

    /// Emits, and defines in `copier`, a run of adjacent instructions that it includes. The whole
    /// workgroup runs this code. `is_active` holds in the invocations that would have; the others have
    /// operands of any value, and their results are never looked at.
    fn emit(
        &mut self,
        copier: &mut Copier<'_>,
        builder: &mut Builder,
        run: Range<usize>,
        is_active: Value,
    ) -> Result<()>;
}

/// Predicates control flow until the workgroup reaches each instruction of `meeting` together.
/// It is for code whose memory accesses are not lowered yet.
pub(crate) fn converge(
    shader: &mut Shader,
    builder: &mut Builder,
    meeting: &mut impl Meeting,
) -> Result<()> {
    converge_with(shader, builder, meeting, Op::Atomic)
}

fn converge_with(
    shader: &mut Shader,
    builder: &mut Builder,
    meeting: &mut impl Meeting,
    atomic: Op,
) -> Result<()> {
    let plan = Plan::around_meetings(shader, |instruction| meeting.includes(instruction));
    rewrite::rebuild_entry(shader, builder, |copier, builder| {
        let vote = plan.needs_votes.then(|| Vote::new(builder, atomic));
        predicate::walk(copier, builder, &plan, vote, meeting)
    })
}

fn waits_for_workgroup(instruction: &Instruction) -> bool {
    instruction.op == Op::Barrier
        && BarrierScope(instruction.immediate).contains(BarrierScope::WORKGROUP)
}

struct Barriers;

impl Meeting for Barriers {
    fn includes(&self, instruction: &Instruction) -> bool {
        waits_for_workgroup(instruction)
    }

    fn emit(
        &mut self,
        copier: &mut Copier<'_>,
        builder: &mut Builder,
        run: Range<usize>,
        _: Value,
    ) -> Result<()> {
        run.for_each(|index| copier.copy(builder, index));
        Ok(())
    }
}

/// For a host that asks no proof: repairs only the barriers that some invocations may in fact not reach.
pub(crate) fn gather_stragglers(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    if !shader.census().has(Op::Barrier)
        || !shader.interface.stage.has_workgroups()
        || !context.host.has(Feature::UnprovenBarriers)
        || agreement::is_reached_together(shader, waits_for_workgroup)
    {
        return Ok(());
    }
    converge(shader, context.builder, &mut Barriers)
}

/// The workgroup memory that repair may yet take for its vote, asked before memory is laid out.
pub(crate) fn reserved_bytes(shader: &Shader, host: &Host) -> u32 {
    /// WebGPU rounds each variable up to this.
    const VOTE_BYTES: u32 = 16;
    let census = shader.census();
    let may_vote = !host.has(Feature::UnprovenBarriers)
        && census.has(Op::Barrier)
        && census.has(Op::Loop)
        && Plan::around_meetings(shader, |it| it.op == Op::Barrier).needs_votes;
    if may_vote { VOTE_BYTES } else { 0 }
}

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    if !shader.census().has(Op::Barrier) {
        return Ok(());
    }
    if !context.host.has(Feature::MemoryBarriers) && shader.entry().landmarks().any(is_fence) {
        replace_fences(shader, context.builder)?;
    }
    if context.host.has(Feature::UnprovenBarriers) {
        return Ok(());
    }
    let uniformity = Uniformity::of(&shader.interface, shader.entry(), |_| false);
    let mut instructions = shader.entry().instructions.iter().enumerate();
    if instructions.any(|(index, it)| it.op == Op::Barrier && !uniformity.is_together(index)) {
        converge_with(shader, context.builder, &mut Barriers, Op::AtomicElement)?;
    }
    Ok(())
}

/// Whether it is a barrier that does not wait for the workgroup, or orders memory beyond it.
fn is_fence(instruction: &Instruction) -> bool {
    let scope = BarrierScope(instruction.immediate);
    instruction.op == Op::Barrier
        && (!scope.contains(BarrierScope::WORKGROUP) || scope.contains(BarrierScope::DEVICE))
}

/// Waiting for the workgroup is more than a fence asks, and all that such a host has.
fn replace_fences(shader: &mut Shader, builder: &mut Builder) -> Result<()> {
    let mut replace = |builder: &mut Builder, instruction: &Instruction, _: &[Value]| {
        if !is_fence(instruction) {
            return Ok(None);
        }
        let scope = BarrierScope(instruction.immediate);
        if !builder.interface.stage.has_workgroups() {
            builder.note(NoteKind::Approximation, "this stage has no memory barriers on this host");
            return Ok(Some(Value::NONE));
        }
        if scope.contains(BarrierScope::DEVICE) {
            let message = "a barrier for the whole device orders memory only within the workgroup";
            builder.note(NoteKind::Approximation, message);
        }
        let memory = BarrierScope::SHARED_MEMORY | BarrierScope::RESOURCES;
        builder.barrier(BarrierScope(scope.0 & memory.0) | BarrierScope::WORKGROUP);
        Ok(Some(Value::NONE))
    };
    rewrite::apply(shader, builder, &mut replace)
}
