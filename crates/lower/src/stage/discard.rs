//! Discarding on a host that can only end the invocation, which would take it out of its neighbours' derivatives.
//!
//! `demote` raises a flag instead, which holds back writes to memory, and is acted on where the shader returns.
//! WGSL promises that `discard` leaves a helper, but naga ends the invocation.

use shadelift_ir::interface::{ResourceKind, Space};
use shadelift_ir::options::{Api, Feature};
use shadelift_ir::{
    Builder, Effect, Function, Instruction, Op, Result, Shader, TextureOperands, Type, Value,
    Variable, rewrite,
};

use crate::Context;

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    if !shader.census().has(Op::Demote) {
        return Ok(());
    }
    let host = context.host;
    let may_be_naga = host.api == Api::WebGpu && !host.has(Feature::SubgroupsDirective);
    if host.has(Feature::Demote) && !(may_be_naga && needs_helpers(shader.entry())) {
        return Ok(());
    }
    rewrite::rebuild_entry(shader, context.builder, |copier, builder| {
        let (no, yes) = (builder.bool(false), builder.bool(true));
        let is_discarded = builder.function_variable(Type::B1, no);
        for (index, instruction) in copier.source.instructions.iter().enumerate() {
            match instruction.op {
                Op::Demote => builder.set(is_discarded, yes),
                Op::IsHelper => {
                    let (was_helper, is_discarded) =
                        (builder.emit(*instruction, &[]), builder.get(is_discarded));
                    copier.define(index, builder.or(was_helper, is_discarded));
                }
                Op::Return => {
                    end_if_discarded(builder, is_discarded);
                    copier.copy(builder, index);
                }
                _ if writes_outside(builder, instruction) => {
                    let operands = copier.prepare(builder, index);
                    let result = unless_discarded(builder, is_discarded, instruction, operands);
                    copier.define(index, result);
                }
                _ => copier.copy(builder, index),
            }
        }
        end_if_discarded(builder, is_discarded);
        Ok(())
    })
}

/// Whether anything that reads a neighbour may run after a `demote`.
fn needs_helpers(function: &Function) -> bool {
    let (mut depth, mut has_demoted, mut loop_has_read) = (0, false, false);
    function.instructions.iter().any(|instruction| {
        let op = instruction.op;
        let reads = op.is_derivative()
            || op.is_cross_lane()
            || (matches!(op, Op::Sample | Op::QueryLod)
                && TextureOperands::from_operands(function.operands(instruction))
                    .has_implicit_level());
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

fn unless_discarded(
    builder: &mut Builder,
    is_discarded: Variable,
    instruction: &Instruction,
    operands: &[Value],
) -> Value {
    let is_discarded = builder.get(is_discarded);
    let is_kept = builder.not(is_discarded);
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
