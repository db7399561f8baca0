//! Deciding which votes a lane can answer by itself.

use shadelift_ir::{Function, Interface, Op, Value};

use super::proof::Prover;
use super::uniform::Among;

/// How many conjuncts of a vote's condition are tried as the running lanes.
const MOST_CONJUNCTS: usize = 6;
const MOST_BRANCHES: usize = 32;

/// What replaces `any(condition)`: the condition itself in the lanes that are running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Answer {
    /// The lanes in which the condition is the wave's answer. The others are idle.
    pub running: Value,
    /// What an idle lane answers. It makes no difference but to how soon it leaves a loop.
    pub when_idle: bool,
}

/// For each instruction, its answer if it is a vote that can go.
///
/// Each proof takes the answers of the other votes as given. So all start as answered, and proofs are
/// repeated until no answer changes.
pub(super) fn decide(interface: &Interface, function: &Function) -> Vec<Option<Answer>> {
    let code = &function.instructions;
    let mut prover = Prover::new(function);
    let mut answers = vec![None; code.len()];
    // For each vote that needs a proof, from the last: the answers that are still to be tried, best last.
    let mut votes = Vec::new();
    for index in (0..code.len()).rev().filter(|&index| code[index].op == Op::Any) {
        let condition = function.operands_at(index)[0];
        let decided = decided_at(function, index, prover.constructs_around(index));
        if Among::new(interface, function, Value::NONE, &decided).is_uniform(condition) {
            answers[index] = Some(Answer { running: condition, when_idle: false });
            continue;
        }
        let mut candidates = candidates(interface, function, condition, &decided);
        answers[index] = candidates.pop();
        votes.push((index, candidates));
    }
    let mut is_settled = false;
    while !std::mem::replace(&mut is_settled, true) {
        for (index, candidates) in &mut votes {
            while answers[*index].is_some() && !prover.is_harmless(*index, &answers) {
                answers[*index] = candidates.pop();
                is_settled = !function.census.has(Op::Loop);
            }
        }
    }
    answers
}

/// The conditions of the innermost branches around the instruction at `index`, with their values there.
fn decided_at(
    function: &Function,
    index: usize,
    around: impl Iterator<Item = usize>,
) -> Vec<(Value, bool)> {
    let branches =
        around.take(MOST_BRANCHES).filter(|&start| function.instructions[start].op == Op::If);
    let decide = |start: usize| {
        let (condition, holds) =
            (function.operands_at(start)[0], index < function.instructions[start].partner());
        function
            .operands_of(condition, Op::Not)
            .map_or((condition, holds), |[opposite, ..]| (opposite, !holds))
    };
    branches.map(decide).collect()
}

fn candidates(
    interface: &Interface,
    function: &Function,
    condition: Value,
    decided: &[(Value, bool)],
) -> Vec<Answer> {
    let mut conjuncts = vec![condition];
    for next in 0..MOST_CONJUNCTS {
        if let Some([left, right, _]) =
            conjuncts.get(next).and_then(|&it| function.operands_of(it, Op::And))
        {
            conjuncts.extend([left, right]);
        }
    }
    let is_running =
        |&running: &Value| Among::new(interface, function, running, decided).is_uniform(condition);
    let uniform_among = conjuncts[1..].iter().copied().filter(is_running);
    let answers = uniform_among
        .flat_map(|running| [false, true].map(|when_idle| Answer { running, when_idle }));
    let mut answers: Vec<Answer> =
        answers.chain([Answer { running: condition, when_idle: false }]).collect();
    answers.reverse();
    answers
}
