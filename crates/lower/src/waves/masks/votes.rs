//! Deciding which votes a lane can answer by itself.

use shadelift_ir::{Function, Interface, Op};

use super::conditions::Conditions;
use super::uniform::Uniformity;
use super::walk::{Stop, Trace, Walker};

/// What becomes of `any(condition)`. An answer only ever moves down this list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Vote {
    /// The lanes that come to it in the output agree on the condition, so that is the answer.
    Uniform,
    /// The condition is this lane's answer, as it makes no difference to a lane where it is false.
    /// Of a ballot: it is only what a register held before, and any number will do.
    Own,
    Kept,
}

/// The answers, and the facts of a program that has them.
pub(super) struct Decision {
    /// For each instruction.
    pub votes: Vec<Vote>,
    pub trace: Trace,
    pub conditions: Conditions,
}

/// Each walk takes the answers as given, so all start at their best, and a walk is repeated when one that
/// it relied on has changed.
pub(super) fn decide(interface: &Interface, function: &Function) -> Result<Decision, Stop> {
    let code = &function.instructions;
    let votes: Vec<usize> = (0..code.len()).filter(|&index| code[index].op == Op::Any).collect();
    let mut walker = Walker::new(interface, function, best_answers(function));
    loop {
        let trace = walker.plain()?;
        let earlier = walker.votes.clone();
        if votes.iter().any(|&vote| earlier[vote] == Vote::Uniform) {
            let mut uniformity = Uniformity::new(&trace, &mut walker);
            votes.iter().try_for_each(|&vote| uniformity.check(vote))?;
        }
        let traced = walker.votes.clone();
        let must_check = std::mem::take(&mut walker.is_outdated) || traced != earlier;
        if must_check && traced.contains(&Vote::Own) {
            walker.check(&trace)?;
        }
        if walker.votes == traced && !walker.is_outdated {
            return Ok(Decision { votes: traced, trace, conditions: walker.conditions });
        }
    }
}

/// A ballot that goes into arithmetic, with no choice on the way, is plainly needed.
fn best_answers(function: &Function) -> Vec<Vote> {
    let mut answers = vec![Vote::Uniform; function.instructions.len()];
    if !function.census.has(Op::Ballot) {
        return answers;
    }
    let mut is_number = vec![false; answers.len()];
    for (index, instruction) in function.instructions.iter().enumerate().rev() {
        let needs_operands = match instruction.op {
            Op::Phi | Op::Select | Op::LaneBit => false,
            Op::And | Op::Or | Op::Xor | Op::Not => is_number[index],
            _ => true,
        };
        let operands = function.operands(instruction).iter().filter_map(|it| it.instruction());
        operands.for_each(|operand| is_number[operand] |= needs_operands);
        if instruction.op == Op::Ballot {
            answers[index] = if is_number[index] { Vote::Kept } else { Vote::Own };
        }
    }
    answers
}
