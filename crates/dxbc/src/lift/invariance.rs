//! Makes equal arithmetic give equal positions in every shader.
//!
//! Games draw one mesh with several shaders and test for equal depth. The compiler writes `mad` in one
//! and `mul` and `add` in another, and only some allow refactoring. So all that the position depends on
//! is computed step by step, and the rest of the shader keeps its freedom.

use shadelift_ir::interface::{BuiltIn, Direction};
use shadelift_ir::{
    Builder, Flags, Function, Instruction, Interface, Op, Result, Shader, Type, VaryingId, rewrite,
};

pub(super) fn settle_position(shader: &mut Shader, builder: &mut Builder) -> Result<()> {
    let position = shader.interface.find_built_in(Direction::Output, BuiltIn::Position);
    let census = shader.census();
    let has_work = census.has_flag(Flags::CONTRACT) || census.has_at(Op::FFma, Type::B32);
    let Some(position) = position.filter(|_| has_work) else { return Ok(()) };
    let is_cause = causes(&shader.interface, shader.entry(), position);
    let is_fused = |it: &Instruction| it.op == Op::FFma && it.ty == Type::B32;
    let mut has_fused = false;
    for (instruction, &is_cause) in shader.functions[0].instructions.iter_mut().zip(&is_cause) {
        if is_cause {
            instruction.flags = instruction.flags.without(Flags::CONTRACT);
            has_fused |= is_fused(instruction);
        }
    }
    if !has_fused {
        return Ok(());
    }
    rewrite::rebuild_entry(shader, builder, |copier, builder| {
        for (index, instruction) in copier.source.instructions.iter().enumerate() {
            if is_cause[index] && is_fused(instruction) {
                let operands = copier.prepare(builder, index);
                let product = builder.binary(Op::FMul, operands[0], operands[1]);
                let sum = builder.binary(Op::FAdd, product, operands[2]);
                copier.define(index, sum);
            } else {
                copier.copy(builder, index);
            }
        }
        Ok(())
    })
}

/// For each instruction, whether `output` may depend on it. Every branch counts, and every store to what
/// the shader owns.
fn causes(interface: &Interface, function: &Function, output: VaryingId) -> Vec<bool> {
    let is_root = |instruction: &Instruction| match instruction.op {
        Op::Output => instruction.varying() == output,
        Op::Store => !interface[instruction.resource()].is_bound(),
        op => op == Op::If,
    };
    let roots = function.landmark_values().filter(|(_, instruction)| is_root(instruction));
    let mut pending: Vec<usize> = roots.filter_map(|(value, _)| value.instruction()).collect();
    let mut is_cause = vec![false; function.instructions.len()];
    while let Some(index) = pending.pop() {
        for operand in function.operands_at(index).iter().filter_map(|it| it.instruction()) {
            if !std::mem::replace(&mut is_cause[operand], true) {
                pending.push(operand);
            }
        }
    }
    is_cause
}
