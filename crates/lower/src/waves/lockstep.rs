//! Lanes that run in lockstep share workgroup memory without barriers, and compilers rely on it. This pass
//! puts a wave barrier between any two accesses whose order another lane could see.
//!
//! A barrier joins only the lanes that reach it. So one goes in front of a whole construct if that holds
//! a conflicting access, and in front of any exit that would take lanes with unordered accesses away.

use shadelift_ir::interface::{ResourceKind, Space};
use shadelift_ir::{
    AtomicOp, BarrierScope, Function, Instruction, Interface, Op, Result, Shader, rewrite,
};

use crate::Context;

/// A set of kinds of access.
type Accesses = u8;

const READ: Accesses = 1;
const WRITE: Accesses = 1 << 1;
/// An atomic whose order among others of its kind cannot be seen, such as a sum that nobody reads back.
const ACCUMULATE: Accesses = 1 << 2;
/// Leaving the loop or the shader.
const EXIT: Accesses = 1 << 3;

fn conflict(earlier: Accesses, later: Accesses) -> bool {
    let both = earlier | later;
    earlier != 0 && later != 0 && both != READ && both != ACCUMULATE
}

fn access(interface: &Interface, instruction: &Instruction, is_used: bool) -> Accesses {
    let is_shared = || {
        matches!(
            interface[instruction.resource()].kind,
            ResourceKind::Memory { space: Space::Workgroup, .. }
        )
    };
    match instruction.op {
        Op::Load if is_shared() => READ,
        Op::Atomic if is_shared() && !is_used && instruction.detail() == AtomicOp::Add as u16 => {
            ACCUMULATE
        }
        Op::Store | Op::Atomic if is_shared() => WRITE,
        _ => 0,
    }
}

fn is_ordering(instruction: &Instruction) -> bool {
    let scope = BarrierScope(instruction.immediate);
    let waits = scope.contains(BarrierScope::WORKGROUP) || scope.contains(BarrierScope::WAVE);
    instruction.op == Op::Barrier && waits && scope.contains(BarrierScope::SHARED_MEMORY)
}

/// What each instruction does; for the start of a construct, what is done in it before its first barrier.
fn summarize(interface: &Interface, function: &Function) -> Vec<Accesses> {
    let code = &function.instructions;
    let mut is_used = vec![false; code.len()];
    code.iter()
        .flat_map(|it| function.operands(it))
        .filter_map(|it| it.instruction())
        .for_each(|index| is_used[index] = true);
    let mut accesses: Vec<Accesses> =
        code.iter().zip(is_used).map(|(it, is_used)| access(interface, it, is_used)).collect();
    let last_access = accesses.iter().rposition(|&kinds| kinds != 0).unwrap_or(0);
    // For each open construct: its start, and whether its current arm has passed a barrier.
    let (mut open, mut open_loops): (Vec<(usize, bool)>, usize) = (Vec::new(), 0);
    for (index, instruction) in code.iter().enumerate() {
        let mut done = accesses[index];
        match (instruction.op, open.last_mut()) {
            (Op::If | Op::Loop, _) => open.push((index, false)),
            (Op::Else, Some((_, is_ordered))) => *is_ordered = false,
            (Op::Barrier, Some((_, is_ordered))) => *is_ordered |= is_ordering(instruction),
            (Op::EndIf | Op::EndLoop, _) => {
                done = open.pop().map_or(0, |(start, _)| accesses[start])
            }
            (Op::Break | Op::Continue | Op::Return, _) if index < last_access || open_loops > 0 => {
                done = EXIT
            }
            _ => {}
        }
        open_loops = open_loops + usize::from(instruction.op == Op::Loop)
            - usize::from(instruction.op == Op::EndLoop);
        if let Some(&(start, false)) = open.last() {
            accesses[start] |= done;
        }
    }
    accesses
}

/// The indices of the instructions that need a barrier in front.
fn place_barriers(function: &Function, accesses: &[Accesses]) -> Vec<usize> {
    let (mut places, mut pending) = (Vec::new(), 0);
    // For each open construct: what was pending on entry, and what its finished paths leave pending.
    let mut open: Vec<(Accesses, Accesses)> = Vec::new();
    for (index, instruction) in function.instructions.iter().enumerate() {
        let is_round_again = matches!(instruction.op, Op::EndLoop | Op::Continue);
        let next = accesses[if is_round_again { instruction.partner() } else { index }];
        if conflict(pending, next) {
            places.push(index);
            pending = 0;
        }
        match (instruction.op, open.last_mut()) {
            (Op::If | Op::Loop, _) => open.push((pending, 0)),
            (Op::Else, Some((entry, left))) => *left |= std::mem::replace(&mut pending, *entry),
            (Op::EndIf | Op::EndLoop, _) => pending |= open.pop().map_or(0, |(_, left)| left),
            _ if is_ordering(instruction) => pending = 0,
            _ => pending |= accesses[index],
        }
    }
    places
}

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    let interface = &shader.interface;
    if !interface.modes.lockstep
        || shader.entry().landmarks().all(|it| access(interface, it, true) == 0)
    {
        return Ok(());
    }
    let places = place_barriers(shader.entry(), &summarize(interface, shader.entry()));
    if places.is_empty() {
        return Ok(());
    }
    rewrite::rebuild_entry(shader, context.builder, |copier, builder| {
        let mut places = places.iter().peekable();
        for index in 0..copier.source.instructions.len() {
            if places.next_if_eq(&&index).is_some() {
                builder.barrier(BarrierScope::WAVE | BarrierScope::SHARED_MEMORY);
            }
            copier.copy(builder, index);
        }
        Ok(())
    })
}
