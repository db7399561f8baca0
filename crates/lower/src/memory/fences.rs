//! A barrier stops ordering buffers and textures where it has nothing to order.
//!
//! Machine code does not say which memory a barrier is for, and hosts pay dearly for the wider kind.

use shadelift_ir::interface::ResourceKind;
use shadelift_ir::{BarrierScope, Effect, Flags, Function, Interface, Op, Result, Shader};

use crate::Context;

/// The first and the last index at which something happens. It is empty, and reversed, if that is never.
#[derive(Clone, Copy)]
struct Span {
    first: usize,
    last: usize,
}

impl Span {
    const EMPTY: Self = Self { first: usize::MAX, last: 0 };

    fn add(&mut self, index: usize) {
        *self = Self { first: self.first.min(index), last: index };
    }
}

struct Fence {
    index: usize,
    /// Its outermost loop, in which all is both before and after it; or else itself.
    round: Span,
    /// All that follows it up to here is certain to have passed it, with the whole workgroup.
    arm_end: usize,
}

struct Survey {
    fences: Vec<Fence>,
    accesses: Span,
    writes: Span,
}

/// `None` if workgroups may talk to one another, since a barrier then passes on what others have done.
fn survey(interface: &Interface, function: &Function) -> Option<Survey> {
    let mut survey = Survey { fences: Vec::new(), accesses: Span::EMPTY, writes: Span::EMPTY };
    let (mut arm_ends, mut round) = (vec![usize::MAX], Span::EMPTY);
    for (index, instruction) in function.instructions.iter().enumerate() {
        match instruction.op {
            Op::If | Op::Loop => {
                arm_ends.push(instruction.partner());
                if instruction.op == Op::Loop && index >= round.last {
                    round = Span { first: index, last: instruction.partner() };
                }
            }
            Op::Else => *arm_ends.last_mut()? = instruction.partner(),
            Op::EndIf | Op::EndLoop => drop(arm_ends.pop()),
            Op::Barrier => {
                let scope = BarrierScope(instruction.immediate);
                if scope.contains(BarrierScope::DEVICE) {
                    return None;
                }
                let is_for_all = scope.contains(BarrierScope::WORKGROUP);
                if (is_for_all || scope.contains(BarrierScope::WAVE))
                    && scope.contains(BarrierScope::RESOURCES)
                {
                    let round =
                        if index < round.last { round } else { Span { first: index, last: index } };
                    let arm_end = if is_for_all { *arm_ends.last()? } else { index };
                    survey.fences.push(Fence { index, round, arm_end });
                }
            }
            op if op.has_resource() => {
                let resource = &interface[instruction.resource()];
                let writes = op.effect() == Effect::Writes;
                if resource.coherent || (instruction.flags.contains(Flags::VOLATILE) && !writes) {
                    return None;
                }
                if resource.writable && !matches!(resource.kind, ResourceKind::Memory { .. }) {
                    survey.accesses.add(index);
                    if writes {
                        survey.writes.add(index);
                    }
                }
            }
            _ => {}
        }
    }
    Some(survey)
}

pub(crate) fn run(shader: &mut Shader, _: &mut Context<'_>) -> Result<()> {
    if !shader.entry().census.has(Op::Barrier) || !shader.interface.stage.has_workgroups() {
        return Ok(());
    }
    let Some(Survey { fences, accesses, writes }) = survey(&shader.interface, shader.entry())
    else {
        return Ok(());
    };
    // One fence that every write comes after keeps all earlier reads from seeing them.
    let mut covers = fences.iter().filter(|it| it.index < writes.first && it.arm_end > writes.last);
    let cover = covers.next_back().map_or(0, |fence| fence.index);
    for Fence { index, round, .. } in fences {
        let follows_write = writes.first < round.last && accesses.last > round.first;
        let follows_read = accesses.first < round.last && writes.last > round.first;
        let is_needed = follows_write || (follows_read && index >= cover);
        if !is_needed {
            shader.functions[0].instructions[index].immediate &= !BarrierScope::RESOURCES.0;
        }
    }
    Ok(())
}
