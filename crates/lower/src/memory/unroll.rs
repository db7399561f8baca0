//! Unrolls the loops that count through a private array, in a shader that shuffles.
//!
//! Drivers unroll such loops themselves, but merge no shuffles. Tiles of simdgroup matrices are kept this
//! way, and once their elements are values, each is fetched from another lane once and not once for each use.

use rustc_hash::FxHashMap;
use shadelift_ir::interface::{ResourceKind, Space};
use shadelift_ir::rewrite::{self, Copier};
use shadelift_ir::{Builder, Flags, Function, Label, Op, Result, Shader, Type, Value, evaluate};

use crate::Context;
use crate::waves::HAS_LANES;
use crate::waves::guaranteed_subgroup;

const MOST_ROUNDS: u32 = 64;
/// A loop with no more rounds is unrolled with the one around it, as that makes it no longer.
const FEW_ROUNDS: u32 = 2;
/// The instructions that unrolling may add.
const MOST_GROWTH: usize = 1 << 14;
/// For following one value back. It bounds both time and recursion.
const MOST_STEPS: u32 = 48;
/// A loop that carries more values has none of them followed.
const MOST_PHIS: usize = 32;

/// The rounds of loops, by their starts.
type Rounds = FxHashMap<usize, u32>;

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    let census = shader.entry().census;
    let has_array = || shader.interface.resources.iter().any(|it| is_private(&it.kind));
    if !HAS_LANES || !census.has(Op::Shuffle) || !census.has(Op::Loop) || !has_array() {
        return Ok(());
    }
    // Elsewhere each copy of a shuffle brings barriers, which drivers take very long to compile.
    let wave_size = shader.interface.modes.wave_size;
    if wave_size.and_then(|size| guaranteed_subgroup(context.host, size)).is_none() {
        return Ok(());
    }
    let chosen = choose(shader);
    if chosen.is_empty() {
        return Ok(());
    }
    rewrite::rebuild_entry(shader, context.builder, |copier, builder| {
        copy_unrolled(copier, builder, &chosen);
        Ok(())
    })
}

fn is_private(kind: &ResourceKind) -> bool {
    matches!(kind, ResourceKind::Memory { space: Space::Private, .. })
}

/// The loops whose counters make up the offsets into some array that has no other computed ones.
fn choose(shader: &Shader) -> Rounds {
    let (function, mut counted) = (shader.entry(), Rounds::default());
    let mut needed = vec![Some(Vec::new()); shader.interface.resources.len()];
    for (index, instruction) in function.instructions.iter().enumerate() {
        match instruction.op {
            Op::Loop => counted.extend(count_rounds(function, index).map(|count| (index, count))),
            Op::Load | Op::Store if is_private(&shader.interface[instruction.resource()].kind) => {
                let slot = &mut needed[usize::from(instruction.resource().0)];
                let offset = function.operands(instruction)[1];
                slot.take_if(|loops| {
                    !find_counters(function, offset, &counted, loops, &mut { MOST_STEPS })
                });
            }
            _ => {}
        }
    }
    let mut chosen: Rounds =
        needed.into_iter().flatten().flatten().map(|start| (start, counted[&start])).collect();
    // For each open loop, how often its body is copied.
    let (mut copies, mut growth) = (vec![1_usize], 0_usize);
    for (index, instruction) in function.instructions.iter().enumerate() {
        let current = copies[copies.len() - 1];
        growth = growth.saturating_add(current - 1);
        if instruction.op == Op::Loop {
            let few = counted.get(&index).filter(|&&count| count <= FEW_ROUNDS && current > 1);
            chosen.extend(few.map(|&count| (index, count)));
            copies.push(current.saturating_mul(chosen.get(&index).map_or(1, |&it| it as usize)));
        } else if instruction.op == Op::EndLoop {
            copies.pop();
        }
    }
    if growth > MOST_GROWTH { Rounds::default() } else { chosen }
}

/// Whether `value` is made of constants and the counters of counted loops, whose starts are added to `loops`.
fn find_counters(
    function: &Function,
    value: Value,
    counted: &Rounds,
    loops: &mut Vec<usize>,
    steps: &mut u32,
) -> bool {
    let Some(instruction) = function.definition(value) else { return true };
    let operands = function.operands(instruction);
    let Some(left) = steps.checked_sub(1) else { return false };
    *steps = left;
    if instruction.op != Op::Phi {
        return instruction.op.is_arithmetic()
            && operands.iter().all(|&it| find_counters(function, it, counted, loops, steps));
    }
    loops.push(instruction.partner());
    counted.contains_key(&instruction.partner()) && function.constant(operands[0]).is_some()
}

/// The most rounds that the loop at `start` begins, if an exit at its own level depends on constants alone.
fn count_rounds(function: &Function, start: usize) -> Option<u32> {
    let (code, phis, end) =
        (&function.instructions, function.phis_after(start), function.end_of(start));
    if phis.is_empty() || phis.len() > MOST_PHIS || function.operands_at(phis.start).len() != 2 {
        return None;
    }
    // Each condition, and the value at which it leaves.
    let (mut exits, mut index) = (Vec::new(), phis.end);
    while index < end && exits.len() < MOST_PHIS {
        if code[index].op == Op::If {
            let starts = [(index, 1), (code[index].partner(), 0)].into_iter();
            let leaving = starts.filter(|(arm, _)| code[arm + 1].op == Op::Break);
            exits.extend(leaving.map(|(_, truth)| (function.operands_at(index)[0], truth)));
        }
        index = 1 + if matches!(code[index].op, Op::If | Op::Loop) {
            function.end_of(index)
        } else {
            index
        };
    }
    let mut round = Round { function, first_phi: phis.start, phis: Vec::new() };
    round.phis = phis.clone().map(|phi| function.constant(function.operands_at(phi)[0])).collect();
    let value_of = |round: &Round, value| round.value(value, &mut { MOST_STEPS });
    exits.retain(|&(condition, _)| value_of(&round, condition).is_some());
    for count in (1..=MOST_ROUNDS).take_while(|_| !exits.is_empty()) {
        if exits.iter().any(|&(condition, truth)| value_of(&round, condition) == Some(truth)) {
            return Some(count);
        }
        round.phis =
            phis.clone().map(|phi| value_of(&round, function.operands_at(phi)[1])).collect();
    }
    None
}

/// What is known of a loop's phis in one round.
struct Round<'a> {
    function: &'a Function,
    first_phi: usize,
    phis: Vec<Option<u64>>,
}

impl Round<'_> {
    fn value(&self, value: Value, steps: &mut u32) -> Option<u64> {
        let Some(index) = value.instruction() else { return self.function.constant(value) };
        let instruction = &self.function.instructions[index];
        if !instruction.op.is_arithmetic() || instruction.op.is_float() {
            return *self.phis.get(index.checked_sub(self.first_phi)?)?;
        }
        *steps = steps.checked_sub(1)?;
        let (operands, mut bits) = (self.function.operands(instruction), [0; 4]);
        for (bits, &operand) in bits.iter_mut().zip(operands) {
            *bits = self.value(operand, steps)?;
        }
        let source: Type = self.function.type_of(operands[0]);
        evaluate(instruction.op, source, instruction.ty, Flags::NONE, bits)
    }
}

/// An unrolled loop is a block, which the copy of its last round is certain to leave.
fn copy_unrolled(copier: &mut Copier<'_>, builder: &mut Builder, chosen: &Rounds) {
    let code = &copier.source.instructions;
    let (mut open, mut index): (Vec<(usize, Label, u32)>, usize) = (Vec::new(), 0);
    while let Some(instruction) = code.get(index) {
        let is_repeated = !open.is_empty();
        let innermost = open.last_mut().filter(|(start, ..)| *start == instruction.partner());
        match (instruction.op, innermost) {
            (Op::Loop, _) if chosen.contains_key(&index) => {
                copier.declare_phis(builder, index);
                copier.take_edge(builder, index);
                open.push((index, builder.begin_block(), chosen[&index]));
            }
            (Op::Break, Some((_, label, _))) => {
                copier.take_edge(builder, index);
                builder.break_from(*label);
            }
            (Op::EndLoop, Some((start, _, rounds @ 2..))) => {
                copier.take_edge(builder, index);
                (index, *rounds) = (*start, *rounds - 1);
            }
            (Op::EndLoop, Some(_)) => {
                builder.end_block();
                open.pop();
            }
            // A plain copy is not merged with that of an earlier round.
            (op, _) if op.is_arithmetic() && is_repeated => {
                let operands = copier.prepare(builder, index);
                let value = builder.emit(*instruction, operands);
                copier.define(index, value);
            }
            _ => copier.copy(builder, index),
        }
        index += 1;
    }
}
