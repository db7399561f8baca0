//! Helper invocations, on hosts that promise less of them than the IR does.
//!
//! - A host that can only end the invocation would take it out of its neighbours' derivatives. `demote` raises
//!   a flag instead, which holds back writes to memory, and is acted on where the shader returns. WGSL promises
//!   that `discard` leaves a helper, but naga ends the invocation.
//! - Without Vulkan's demotion, `is_helper` tells only how the invocation started, and needs that flag too.
//!   WGSL does not have it at all, but there a helper covers no sample.
//! - A helper's atomics give any value, so it must stay out of those that are retried until they win.

use shadelift_ir::interface::{BuiltIn, Resource, ResourceKind, Role, Space, Stage};
use shadelift_ir::options::{Api, Feature};
use shadelift_ir::{
    AtomicOp, Builder, Effect, Function, Instruction, Op, Place, Result, Shader, Type, Value,
    Variable, rewrite,
};

use super::derivatives::takes_derivatives;
use crate::Context;
use crate::memory::atomics;

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    if shader.interface.stage != Stage::Pixel {
        return Ok(());
    }
    let (host, census) = (context.host, shader.census());
    let is_wgsl = host.api == Api::WebGpu;
    let may_be_naga = is_wgsl && !host.has(Feature::SubgroupsDirective);
    let defers = census.has(Op::Demote)
        && (!host.has(Feature::Demote) || (may_be_naga && needs_helpers(shader.entry())));
    let has_retries = census.has_any(&[Op::Atomic, Op::TexelAtomic])
        && shader.entry().landmarks().any(may_be_retried);
    if !(defers || has_retries || (is_wgsl && census.has(Op::IsHelper))) {
        return Ok(());
    }
    rewrite::rebuild_entry(shader, context.builder, |copier, builder| {
        let (no, yes) = (builder.bool(false), builder.bool(true));
        let is_discarded = builder.function_variable(Type::B1, no);
        let started_as_helper = is_wgsl.then(|| {
            let is_fragile = host.has(Feature::FragileSampleMask) && census.has(Op::IsHelper);
            if is_fragile { is_muted(builder) } else { covers_nothing(builder) }
        });
        let is_helper = |builder: &mut Builder| {
            let at_start =
                started_as_helper.unwrap_or_else(|| builder.operation(Op::IsHelper, Type::B1, &[]));
            let is_discarded = builder.get(is_discarded);
            builder.or(at_start, is_discarded)
        };
        for (index, instruction) in copier.source.instructions.iter().enumerate() {
            match instruction.op {
                Op::Demote => {
                    builder.set(is_discarded, yes);
                    if !defers {
                        copier.copy(builder, index);
                    }
                }
                Op::IsHelper => copier.define(index, is_helper(builder)),
                Op::Return if defers => {
                    end_if_discarded(builder, is_discarded);
                    copier.copy(builder, index);
                }
                _ if writes_outside(builder, instruction)
                    && (defers || may_be_retried(instruction)) =>
                {
                    let operands = copier.prepare(builder, index);
                    let is_muted = if may_be_retried(instruction) {
                        is_helper(builder)
                    } else {
                        builder.get(is_discarded)
                    };
                    let result = unless(builder, is_muted, instruction, operands);
                    copier.define(index, result);
                }
                _ => copier.copy(builder, index),
            }
        }
        if defers {
            end_if_discarded(builder, is_discarded);
        }
        Ok(())
    })
}

fn covers_nothing(builder: &mut Builder) -> Value {
    let coverage = builder.built_in(BuiltIn::SampleMask, 0);
    builder.is_zero(coverage)
}

/// Whether this invocation fails to get back a word that it writes, and that all others write too.
fn is_muted(builder: &mut Builder) -> Value {
    const MARK: u32 = 0x5c3a_96e1;
    let (role, kind) =
        (Role::Scratch { bytes_per_workgroup: 4 }, ResourceKind::StorageBuffer { stride: None });
    let scratch =
        builder.add_resource(Resource { role, writable: true, ..Resource::new("scratch", kind) });
    let (place, mark) = (Place::new(scratch, builder.u32(0)), builder.u32(MARK));
    let [_, found] =
        [(); 2].map(|()| builder.atomic(AtomicOp::Exchange, place, Type::B32, mark, Value::NONE));
    builder.not_equal(found, mark)
}

fn may_be_retried(instruction: &Instruction) -> bool {
    matches!(instruction.op, Op::Atomic | Op::TexelAtomic) && {
        let op = AtomicOp::from_detail(instruction.detail());
        op == AtomicOp::CompareExchange || !atomics::is_everywhere(op)
    }
}

/// Whether anything that reads a neighbour may run after a `demote`.
fn needs_helpers(function: &Function) -> bool {
    let (mut depth, mut has_demoted, mut loop_has_read) = (0, false, false);
    function.instructions.iter().any(|instruction| {
        let op = instruction.op;
        let reads = op.is_cross_lane() || takes_derivatives(function, instruction);
        depth += i32::from(op == Op::Loop) - i32::from(op == Op::EndLoop);
        has_demoted |= op == Op::Demote;
        loop_has_read = depth > 0 && (loop_has_read || reads);
        has_demoted && (reads || loop_has_read)
    })
}

fn writes_outside(builder: &Builder, instruction: &Instruction) -> bool {
    instruction.op.has_resource()
        && instruction.op.effect() == Effect::Writes
        && !matches!(
            builder.interface[instruction.resource()].kind,
            ResourceKind::Memory { space: Space::Private, .. }
        )
}

fn unless(
    builder: &mut Builder,
    is_muted: Value,
    instruction: &Instruction,
    operands: &[Value],
) -> Value {
    let is_kept = builder.not(is_muted);
    if instruction.ty == Type::Void {
        return builder.when(is_kept, |builder| builder.emit(*instruction, operands));
    }
    let zero = builder.constant(instruction.ty, 0);
    builder.guarded(is_kept, zero, |builder| builder.emit(*instruction, operands))
}

fn end_if_discarded(builder: &mut Builder, is_discarded: Variable) {
    let is_discarded = builder.get(is_discarded);
    builder.when(is_discarded, |builder| builder.effect(Op::Demote, 0, &[]));
}
