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

/// Each walk takes the answers as given, so all start at their best, and the walks are repeated until
/// none changes.
pub(super) fn decide(interface: &Interface, function: &Function) -> Result<Decision, Stop> {
    let code = &function.instructions;
    let votes: Vec<usize> = (0..code.len()).filter(|&index| code[index].op == Op::Any).collect();
    let mut walker = Walker::new(interface, function);
    for (vote, _) in walker.votes.iter_mut().zip(code).filter(|(_, it)| it.op == Op::Ballot) {
        *vote = Vote::Own;
    }
    loop {
        let trace = walker.plain()?;
        if votes.iter().any(|&vote| walker.votes[vote] == Vote::Uniform) {
            let mut uniformity = Uniformity::new(&trace, &mut walker);
            votes.iter().try_for_each(|&vote| uniformity.check(vote))?;
        }
        if walker.votes.contains(&Vote::Own) {
            walker.check(&trace)?;
        }
        if !std::mem::take(&mut walker.is_outdated) {
            return Ok(Decision { votes: walker.votes, trace, conditions: walker.conditions });
        }
    }
}
