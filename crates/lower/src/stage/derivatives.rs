//! Takes derivatives out of control flow in which the pixels of a quad may part.
//!
//! Both targets leave them undefined there. Direct3D defines those of inputs (section 16.8.2), and GPUs
//! give those of any value that was computed before the branch. So each one moves to the last place
//! where the quad is together, with the arithmetic that it needs. A sample stays, and gets gradients:
//!
//! ```text
//! if c                        uv = input v1;  dx, dy = derivatives of uv
//!     uv = input v1     =>    if c
//!     sample t0, uv               sample t0, uv, dx, dy
//! ```
//!
//! What depends on the branch itself has no derivative in any source, and is left alone.

use shadelift_ir::analysis::{Spread, Uniformity, is_harmless};
use shadelift_ir::interface::{Interpolation, Slot, Stage, Varying};
use shadelift_ir::rewrite::{self, Copier};
use shadelift_ir::{
    Builder, Flags, Function, Instruction, Interface, Op, Result, Shader, TextureOperands, Value,
};

use crate::Context;

/// The most instructions that may move for one derivative, counting each as often as it is used.
const MOST_MOVED: u32 = 128;
const FIXED: u32 = u32::MAX;

type Gradients = [[Value; 3]; 2];

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    hoist(shader, context.builder)
}

pub(crate) fn hoist(shader: &mut Shader, builder: &mut Builder) -> Result<()> {
    let is_at_risk = shader.interface.stage == Stage::Pixel
        && shader.census().has_any(&[Op::If, Op::Loop])
        && has_enclosed_derivative(shader.entry());
    if !is_at_risk {
        return Ok(());
    }
    let moves = plan(&shader.interface, shader.entry());
    if moves.is_empty() {
        return Ok(());
    }
    rewrite::rebuild_entry(shader, builder, |copier, builder| {
        let mut done = vec![None; copier.source.instructions.len()];
        let mut moves = moves.iter().peekable();
        for index in 0..done.len() {
            while let Some(step) = moves.next_if(|step| step.anchor == index) {
                done[step.index] = Some(match step.part {
                    Part::Whole => {
                        copier.copy(builder, step.index);
                        None
                    }
                    Part::Gradients => Some(gradients(copier, builder, step.index)),
                });
            }
            match done[index] {
                None => copier.copy(builder, index),
                Some(None) => {}
                Some(Some(gradients)) => sample_with(copier, builder, index, gradients),
            }
        }
        Ok(())
    })
}

pub(super) fn takes_derivatives(function: &Function, instruction: &Instruction) -> bool {
    instruction.op.is_derivative()
        || (matches!(instruction.op, Op::Sample | Op::QueryLod)
            && TextureOperands::from_operands(function.operands(instruction)).has_implicit_level())
}

fn has_enclosed_derivative(function: &Function) -> bool {
    let (mut depth, mut has_returned) = (0, false);
    function.landmarks().any(|instruction| {
        match instruction.op {
            Op::If | Op::Loop => depth += 1,
            Op::EndIf | Op::EndLoop => depth -= 1,
            Op::Return => has_returned = true,
            _ => return (depth > 0 || has_returned) && takes_derivatives(function, instruction),
        }
        false
    })
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Whole,
    Gradients,
}

/// The instruction at `index`, or a part of it, goes before the one at `anchor`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Move {
    anchor: usize,
    index: usize,
    part: Part,
}

/// The pixels of a quad have one primitive, and are in one wave.
fn in_a_quad(interface: &Interface, instruction: &Instruction) -> Spread {
    let is_flat = |input: &Varying| {
        input.interpolation == Interpolation::Flat && matches!(input.slot, Slot::Location { .. })
    };
    match instruction.op {
        Op::Ballot | Op::Any | Op::ReadFirstLane | Op::Reduce => Spread::Same,
        Op::Input if is_flat(&interface[instruction.varying()]) => Spread::Same,
        op if op.has_varying() || op == Op::LaneBit => Spread::Varies,
        op if op.is_control() || is_harmless(interface, instruction) => Spread::AsOperands,
        _ => Spread::Varies,
    }
}

/// Whether each `loop`, by its index, may run twice. Many are only blocks to break out of.
fn repeating_loops(function: &Function) -> Vec<bool> {
    let mut repeats = vec![false; function.instructions.len()];
    for pair in function.instructions.windows(2) {
        let is_left = matches!(pair[0].op, Op::Break | Op::Return);
        if pair[1].op == Op::Continue || (pair[1].op == Op::EndLoop && !is_left) {
            repeats[pair[1].partner()] = true;
        }
    }
    repeats
}

/// For each instruction that a part of the quad may reach: the last `if` or `loop` in scope that all do.
fn anchors(interface: &Interface, function: &Function) -> Vec<Option<usize>> {
    let uniformity = Uniformity::by_rule(function, |_, it| in_a_quad(interface, it));
    let (repeats, mut anchor) = (repeating_loops(function), None::<usize>);
    // Where the pixels that have jumped away from the others join them again.
    let mut reunion = 0;
    let anchor_of = |(index, instruction): (usize, &Instruction)| {
        let partner = instruction.partner();
        match (instruction.op, anchor) {
            (op @ (Op::If | Op::Loop), None) => {
                let parts = uniformity.diverges(index) && (op == Op::If || repeats[index]);
                anchor = parts.then_some(index);
            }
            (Op::Break | Op::Continue, Some(_)) => reunion = reunion.max(function.end_of(partner)),
            (Op::Return, Some(_)) => reunion = usize::MAX,
            (Op::Else, Some(inner)) => {
                anchor = Some(inner.min(function.instructions[partner].partner()));
            }
            (Op::EndIf | Op::EndLoop, Some(inner)) if inner >= partner => {
                anchor = (reunion > index).then_some(partner);
            }
            _ => {}
        }
        anchor
    };
    function.instructions.iter().enumerate().map(anchor_of).collect()
}

/// Whether every pixel may run it, whatever led to it.
fn may_move(interface: &Interface, function: &Function, instruction: &Instruction) -> bool {
    let rests_on_a_guard = instruction.flags.contains(Flags::IN_BOUNDS)
        && function.operands(instruction).iter().any(|operand| operand.instruction().is_some());
    instruction.op.is_derivative() || (is_harmless(interface, instruction) && !rests_on_a_guard)
}

/// In the order in which they are made.
fn plan(interface: &Interface, function: &Function) -> Vec<Move> {
    let anchors = anchors(interface, function);
    let (mut costs, mut parts) = (vec![FIXED; anchors.len()], vec![None; anchors.len()]);
    for (index, instruction) in function.instructions.iter().enumerate() {
        let Some(anchor) = anchors[index] else { continue };
        let cost_of = |values: &[Value]| {
            let inside = values.iter().filter_map(|it| it.instruction()).filter(|&it| it >= anchor);
            inside.map(|operand| costs[operand]).fold(1, u32::saturating_add)
        };
        let cost = cost_of(function.operands(instruction));
        if takes_derivatives(function, instruction) {
            let access = TextureOperands::from_operands(function.operands(instruction));
            let is_input = |value: &Value| {
                let tuple = function.operands_of(*value, Op::Extract).map_or(*value, |it| it[0]);
                function.definition(tuple).is_none_or(|it| it.op == Op::Input)
            };
            // Not every host compares with gradients, so that is the last resort.
            let is_sample = instruction.op == Op::Sample;
            parts[index] = if is_sample && access.reference.is_none() {
                (cost_of(&access.coordinates) <= MOST_MOVED).then_some(Part::Gradients)
            } else if cost <= MOST_MOVED {
                Some(Part::Whole)
            } else {
                (is_sample && access.coordinates.iter().all(is_input)).then_some(Part::Gradients)
            };
        }
        if may_move(interface, function, instruction) {
            costs[index] = cost;
        }
    }
    let mut moves = Vec::new();
    for index in (0..parts.len()).rev() {
        let Some((part, anchor)) = parts[index].zip(anchors[index]) else { continue };
        let coordinates = TextureOperands::from_operands(function.operands_at(index)).coordinates;
        let needed = if part == Part::Whole { function.operands_at(index) } else { &coordinates };
        for operand in needed.iter().filter_map(|it| it.instruction()).filter(|&it| it >= anchor) {
            parts[operand] = Some(Part::Whole);
        }
        moves.push(Move { anchor, index, part });
    }
    moves.sort_unstable();
    moves
}

fn gradients(copier: &mut Copier<'_>, builder: &mut Builder, sample: usize) -> Gradients {
    let coordinates = TextureOperands::from_operands(copier.prepare(builder, sample)).coordinates;
    [Op::DerivativeXCoarse, Op::DerivativeYCoarse]
        .map(|op| coordinates.map(|it| it.present().map_or(it, |it| builder.unary(op, it))))
}

/// A sample with gradients takes no bias, so they are scaled by it.
fn sample_with(
    copier: &mut Copier<'_>,
    builder: &mut Builder,
    index: usize,
    mut gradients: Gradients,
) {
    let sample = copier.source.instructions[index];
    let mut operands = TextureOperands::from_operands(copier.prepare(builder, index));
    if let Some(bias) = std::mem::take(&mut operands.bias).present() {
        builder.float_flags = Flags::CONTRACT;
        let scale = builder.unary(Op::FExp2, bias);
        for gradient in gradients.as_flattened_mut().iter_mut().filter(|it| it.is_some()) {
            *gradient = builder.binary(Op::FMul, *gradient, scale);
        }
    }
    [operands.gradient_x, operands.gradient_y] = gradients;
    let texel =
        builder.texture(Op::Sample, sample.resource(), sample.detail(), sample.flags, &operands);
    copier.define(index, texel);
}
