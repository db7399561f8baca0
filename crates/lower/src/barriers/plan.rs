//! Decides what predication does with each instruction, should the walk come to it.

use shadelift_ir::analysis::{Uniformity, is_harmless, is_uniform_load};
use shadelift_ir::{Effect, Flags, Function, Instruction, Op, Shader};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Treatment {
    /// Every invocation computes it, so that it stays uniform. A construct keeps its branches, and
    /// the walk goes into it.
    Uniform,
    /// Every invocation may compute it, or only the active ones.
    Harmless,
    /// Only active invocations run it. A construct is copied whole.
    Guarded,
    /// A construct that every invocation goes through, with a flag in place of its branches.
    Flattened,
    Meeting,
    /// Part of an earlier meeting: every invocation runs it, in its place.
    Fixed,
}

pub(super) struct Plan {
    pub treatments: Vec<Treatment>,
    /// From here on, outside all control flow, nothing needs predicating.
    pub end: usize,
    pub needs_votes: bool,
}

/// For each `if` and `loop`, whether an instruction inside it is marked. Marked ones stay so.
pub(crate) fn enclosing(function: &Function, mut marks: Vec<bool>) -> Vec<bool> {
    let mut open = Vec::new();
    for (index, instruction) in function.instructions.iter().enumerate() {
        let finished = match instruction.op {
            Op::If | Op::Loop => {
                open.push(index);
                continue;
            }
            Op::EndIf | Op::EndLoop => open.pop().unwrap_or(index),
            _ => index,
        };
        if let Some(&parent) = open.last() {
            marks[parent] |= marks[finished];
        }
    }
    marks
}

/// The index after the last marked instruction or construct, and after that construct's phis.
fn end_of_marks(function: &Function, marks: &[bool]) -> usize {
    let end = |index: usize| match function.instructions[index].op {
        Op::If | Op::Loop => function.phis_after(function.end_of(index)).end,
        _ => index + 1,
    };
    (0..marks.len()).filter(|&index| marks[index]).map(end).max().unwrap_or(0)
}

impl Plan {
    /// Keeps every branch that is provably uniform, and flattens the others around a meeting.
    pub fn around_meetings(shader: &Shader, is_meeting: impl Fn(&Instruction) -> bool) -> Self {
        let (interface, function) = (&shader.interface, shader.entry());
        let code = &function.instructions;
        let meets = enclosing(function, code.iter().map(&is_meeting).collect());
        // What only active invocations run has no value in the others.
        let is_guarded = |index: usize| match code[index].op {
            Op::Loop => !meets[index],
            // The promise may rest on a branch that inactive invocations did not take.
            Op::Load if code[index].flags.contains(Flags::IN_BOUNDS) => {
                function.constant(function.operands_at(index)[1]).is_none()
            }
            _ => false,
        };
        let is_result = |index: usize| meets[index] && code[index].op.effect() != Effect::Control;
        let uniformity =
            Uniformity::of(interface, function, |index| is_guarded(index) || is_result(index));
        let treatment = |(index, instruction): (usize, &Instruction)| match instruction.op {
            _ if is_result(index) => Treatment::Meeting,
            _ if is_uniform_load(interface, function, index) => Treatment::Fixed,
            _ if !uniformity.diverges(index) => Treatment::Uniform,
            Op::If | Op::Loop if meets[index] => Treatment::Flattened,
            _ if is_harmless(interface, instruction) && !is_guarded(index) => Treatment::Harmless,
            _ => Treatment::Guarded,
        };
        let is_voted = |index: usize| {
            code[index].op == Op::Loop && meets[index] && !uniformity.is_together(index)
        };
        Self {
            treatments: code.iter().enumerate().map(treatment).collect(),
            end: end_of_marks(function, &meets),
            needs_votes: (0..code.len()).any(is_voted),
        }
    }

    /// Flattens the marked constructs and those around them, for each invocation on its own.
    pub fn flattening(function: &Function, marks: Vec<bool>) -> Self {
        let marks = enclosing(function, marks);
        let treatment =
            |&is_marked: &bool| if is_marked { Treatment::Flattened } else { Treatment::Guarded };
        Self {
            treatments: marks.iter().map(treatment).collect(),
            end: end_of_marks(function, &marks),
            needs_votes: false,
        }
    }
}
