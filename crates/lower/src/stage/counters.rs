//! A workaround for Mesa's compiler, which all its drivers share.
//!
//! It bounds the rounds of a loop that ends on an unsigned comparison by assuming that the counter starts
//! at zero or above, and unrolls that many. LLVM starts counters one step below zero, and then the last
//! round is lost. The same comparison with both signs flipped is left alone.

use shadelift_ir::{Function, Op, Result, Shader, Type, Value, rewrite};

use crate::Context;

const SIGN: u64 = 1 << 31;

/// Whether `value` is a negative constant, or one was among the last few things added to it.
fn may_be_negative(function: &Function, value: Value, depth: u32) -> bool {
    match function.operands_of(value, Op::Add).filter(|_| depth > 0) {
        Some([left, right, _]) => {
            [left, right].iter().any(|&it| may_be_negative(function, it, depth - 1))
        }
        None => function.constant(value) >= Some(SIGN),
    }
}

/// The next values of the counters that may start below zero.
fn wrapping_counters(function: &Function) -> Vec<Value> {
    let counters = function.landmark_values().filter_map(|(phi, instruction)| {
        let is_carried = instruction.op == Op::Phi
            && instruction.ty == Type::B32
            && function.instructions[instruction.partner()].op == Op::Loop;
        let (&first, later) =
            function.operands(instruction).split_first().filter(|_| is_carried)?;
        let next = *later.last()?;
        let [stepped, step, _] = function.operands_of(next, Op::Add)?;
        let rises = stepped == phi && function.constant(step).is_some_and(|step| step < SIGN);
        (rises && may_be_negative(function, first, 3)).then_some(next)
    });
    let mut counters: Vec<Value> = counters.collect();
    counters.sort_unstable();
    counters
}

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    let function = shader.entry();
    let counters =
        if function.census.has(Op::Loop) { wrapping_counters(function) } else { Vec::new() };
    let is_exposed = |function: &Function, index: usize| {
        let operands = function.operands_at(index);
        matches!(function.instructions[index].op, Op::ULess | Op::ULessEqual)
            && operands.iter().any(|operand| counters.binary_search(operand).is_ok())
            && operands.iter().any(|&operand| function.constant(operand).is_some())
    };
    if counters.is_empty()
        || !(0..function.instructions.len()).any(|index| is_exposed(function, index))
    {
        return Ok(());
    }
    rewrite::rebuild_entry(shader, context.builder, |copier, builder| {
        for (index, instruction) in copier.source.instructions.iter().enumerate() {
            if !is_exposed(copier.source, index) {
                copier.copy(builder, index);
                continue;
            }
            let operands = copier.prepare(builder, index);
            let [left, right] =
                [0, 1].map(|side| builder.binary_with(Op::Xor, operands[side], SIGN));
            let signed = if instruction.op == Op::ULess { Op::SLess } else { Op::SLessEqual };
            copier.define(index, builder.binary(signed, left, right));
        }
        Ok(())
    })
}
