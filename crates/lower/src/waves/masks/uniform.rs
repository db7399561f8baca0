//! Whether a value is the same in all the lanes that are running.
//!
//! Compilers branch on a uniform condition through a mask, as in `s_and vcc, exec, s0`. Idle lanes hold
//! anything, so the question is asked of the lanes where a given condition holds.

use rustc_hash::FxHashMap;
use shadelift_ir::{Function, Interface, Op, Value};

use crate::waves::identity;

/// A query that needs more steps than this, or a deeper implication, answers no.
const MOST_STEPS: usize = 8192;
const DEEPEST_IMPLICATION: usize = 160;

pub(super) struct Among<'a> {
    interface: &'a Interface,
    function: &'a Function,
    /// The condition of the lanes in question; absent for all lanes.
    running: Value,
    /// What the branches around the question say of their conditions.
    decided: &'a [(Value, bool)],
    steps: usize,
    implications: FxHashMap<(Value, Value), bool>,
}

impl<'a> Among<'a> {
    pub fn new(
        interface: &'a Interface,
        function: &'a Function,
        running: Value,
        decided: &'a [(Value, bool)],
    ) -> Self {
        Self { interface, function, running, decided, steps: 0, implications: FxHashMap::default() }
    }

    pub fn is_uniform(&mut self, value: Value) -> bool {
        // With each value goes the start of the outermost loop whose earlier rounds it may come from.
        // A condition inside that loop says nothing of those rounds.
        let mut pending = vec![(value, usize::MAX)];
        let mut visited = FxHashMap::default();
        while let Some((value, mut trusted_below)) = pending.pop() {
            let Some(index) = value.instruction() else { continue };
            if visited.get(&index).is_some_and(|&earlier| earlier <= trusted_below) {
                continue;
            }
            visited.insert(index, trusted_below);
            self.steps += 1;
            let Some(sources) =
                self.sources(index, &mut trusted_below).filter(|_| self.steps < MOST_STEPS)
            else {
                return false;
            };
            pending.extend(sources.into_iter().map(|source| (source, trusted_below)));
        }
        true
    }

    /// The values that must be uniform for the one at `index` to be, unless it cannot be.
    fn sources(&mut self, index: usize, trusted_below: &mut usize) -> Option<Vec<Value>> {
        let function = self.function;
        let (instruction, operands) = (&function.instructions[index], function.operands_at(index));
        let decided = self.decided;
        let trusted = *trusted_below;
        let arm_taken = |condition: Value| {
            let known = decided
                .iter()
                .find(|(known, _)| *known == condition && known.instruction() < Some(trusted));
            known.map(|&(_, holds)| usize::from(!holds))
        };
        let mut holds = |condition: Value| {
            condition.instruction().is_some_and(|index| index < *trusted_below)
                && self.implies(self.running, condition, 0)
        };
        if instruction.ty == shadelift_ir::Type::B1 && holds(Value::result_of(index)) {
            return Some(Vec::new());
        }
        Some(match instruction.op {
            Op::Select if holds(operands[0]) => vec![operands[1]],
            Op::Select => {
                arm_taken(operands[0]).map_or(operands.to_vec(), |arm| vec![operands[1 + arm]])
            }
            Op::Phi => {
                let marker = &function.instructions[instruction.partner()];
                let condition =
                    (marker.op == Op::EndIf).then(|| function.operands_at(marker.partner())[0]);
                if let Some(arm) = condition.and_then(|it| arm_taken(it).or(holds(it).then_some(0)))
                {
                    return Some(vec![operands[arm]]);
                }
                if marker.op == Op::Loop {
                    *trusted_below = instruction.partner().min(*trusted_below);
                }
                operands.iter().copied().chain(condition).collect()
            }
            Op::Any | Op::Ballot | Op::ReadFirstLane | Op::Reduce => Vec::new(),
            Op::Shuffle => vec![operands[1]],
            _ if identity::varies_by_itself(self.interface, instruction) => return None,
            _ => operands.to_vec(),
        })
    }

    /// Whether `consequence` holds in every lane where `premise` does. A loop's phi is taken to imply it
    /// while its own operands are checked, which is induction on the rounds.
    fn implies(&mut self, premise: Value, consequence: Value, depth: usize) -> bool {
        if premise == consequence || self.function.constant(premise) == Some(0) {
            return true;
        }
        let Some(instruction) = self.function.definition(premise).filter(|_| premise > consequence)
        else {
            return false;
        };
        if let Some(&known) = self.implications.get(&(premise, consequence)) {
            return known;
        }
        self.steps += 1;
        if depth == DEEPEST_IMPLICATION || self.steps >= MOST_STEPS {
            return false;
        }
        let operands = self.function.operands(instruction);
        self.implications.insert((premise, consequence), true);
        let mut follows =
            |&operand: &Value| operand.is_none() || self.implies(operand, consequence, depth + 1);
        let result = match instruction.op {
            Op::And => operands.iter().any(follows),
            Op::Or | Op::Xor | Op::Phi => operands.iter().all(follows),
            Op::Select => operands[1..].iter().all(&mut follows),
            _ => false,
        };
        if !result && instruction.op == Op::Phi {
            // What was found while this phi was taken on trust may be wrong.
            self.implications.retain(|_, known| !*known);
        }
        self.implications.insert((premise, consequence), result);
        result
    }
}
