//! Whether the lanes that come to a vote together agree on its condition.
//!
//! Compilers branch on a uniform condition through a mask, as in `s_and vcc, exec, s0`. Idle lanes hold
//! anything, so each value is asked about under a premise: the lanes in question are among those where it holds.

use rustc_hash::FxHashMap;
use shadelift_ir::{Function, Op, Type, Value};

use super::conditions::{Condition, NEVER};
use super::votes::Vote;
use super::walk::{Fact, Stop, Trace, Walker};
use crate::waves::identity;

/// A question that needs more steps than this is answered no.
const MOST_STEPS: usize = 8192;

pub(super) struct Uniformity<'a, 'b> {
    function: &'b Function,
    trace: &'a Trace,
    walker: &'a mut Walker<'b>,
    /// For each instruction: no premise makes it uniform. This ends most questions at once.
    varies: Vec<bool>,
    pending: Vec<(Value, Condition)>,
    steps: usize,
    /// The values that the current question has asked about, the settled ones too.
    asked: usize,
}

impl<'a, 'b> Uniformity<'a, 'b> {
    pub fn new(trace: &'a Trace, walker: &'a mut Walker<'b>) -> Self {
        let (interface, function) = (walker.interface, walker.function);
        let mut varies = vec![false; function.instructions.len()];
        for (index, instruction) in function.instructions.iter().enumerate() {
            let operands = function.operands(instruction);
            let differs = |value: &Value| value.instruction().is_some_and(|it| varies[it]);
            varies[index] = match instruction.op {
                Op::Select => operands[1..].iter().all(differs),
                Op::Phi => operands.iter().all(differs),
                op if op.is_cross_lane() || instruction.ty == Type::B1 => false,
                _ if identity::varies_by_itself(interface, instruction) => true,
                _ => operands.iter().any(|it| differs(it) && function.type_of(*it) != Type::B1),
            };
        }
        Self { function, trace, walker, varies, pending: Vec::new(), steps: 0, asked: 0 }
    }

    /// Moves the vote at `index` down, if it is taken for uniform and is not.
    pub fn check(&mut self, index: usize) -> Result<(), Stop> {
        (self.steps, self.asked) = (0, 0);
        self.pending.clear();
        let (condition, path) = (self.function.operands_at(index)[0], self.trace.paths[index]);
        if self.walker.votes[index] == Vote::Uniform && !self.is_uniform(condition, path) {
            self.walker.votes[index] = Vote::Own;
        }
        self.walker.spend(self.steps.max(self.asked + self.pending.len()))
    }

    fn is_uniform(&mut self, value: Value, premise: Condition) -> bool {
        self.pending.push((value, premise));
        // A value that is met again is taken on trust, which is induction on the rounds of its loop.
        let mut asked = FxHashMap::default();
        while let Some((value, premise)) = self.pending.pop() {
            self.asked += 1;
            if self.asked + self.pending.len() > 8 * MOST_STEPS {
                return false;
            }
            let Some(index) = value.instruction().filter(|_| premise != NEVER) else { continue };
            let earlier = asked.entry(index).or_insert(NEVER);
            let premise = self.walker.conditions.or(*earlier, premise);
            if std::mem::replace(earlier, premise) == premise
                || matches!(self.trace.facts[index], Fact::Bit(_))
                    && self.truth(value, premise).as_constant().is_some()
            {
                continue;
            }
            self.steps += 1;
            if self.varies[index] || self.steps > MOST_STEPS || !self.ask_sources(index, premise) {
                return false;
            }
        }
        true
    }

    /// When `value` is true, as far as `premise` leaves that open. A wider value is an unknown.
    fn truth(&mut self, value: Value, premise: Condition) -> Condition {
        match value.instruction().map(|index| self.trace.facts[index]) {
            Some(Fact::Bit(truth)) => self.walker.conditions.given(premise, truth),
            _ => self.walker.conditions.unknown(),
        }
    }

    fn ask(&mut self, values: &[Value], premise: Condition) {
        self.pending.extend(values.iter().map(|&value| (value, premise)));
    }

    /// Asks about the values that must be uniform for the one at `index` to be, unless it cannot be.
    fn ask_sources(&mut self, index: usize, premise: Condition) -> bool {
        let instruction = &self.function.instructions[index];
        let operands = self.function.operands(instruction);
        match instruction.op {
            Op::Select => {
                let truth = self.truth(operands[0], premise);
                let conditions = &mut self.walker.conditions;
                let premises = [conditions.and(premise, truth), conditions.and_not(premise, truth)];
                self.pending.extend(operands[1..].iter().copied().zip(premises));
                self.ask(&operands[..1], premise);
            }
            Op::Phi => return self.ask_edges(instruction.partner(), operands, premise),
            Op::Any if self.walker.votes[index] != Vote::Kept => self.ask(operands, premise),
            Op::Any | Op::Ballot | Op::ReadFirstLane | Op::Reduce => {}
            Op::Shuffle => self.ask(&operands[1..], premise),
            _ if identity::varies_by_itself(self.walker.interface, instruction) => return false,
            _ => self.ask(operands, premise),
        }
        true
    }

    /// The same for a phi that follows `marker`.
    fn ask_edges(&mut self, marker: usize, operands: &[Value], premise: Condition) -> bool {
        let (code, paths) = (&self.function.instructions, &self.trace.paths);
        let partner = code[marker].partner();
        match (code[marker].op, operands) {
            (Op::EndIf, _) => {
                let edges = [code[partner].partner(), marker];
                let premises = edges.map(|edge| self.walker.conditions.and(premise, paths[edge]));
                self.pending.extend(operands.iter().copied().zip(premises));
                if !premises.contains(&NEVER) && !operands.contains(&Value::NONE) {
                    self.ask(self.function.operands_at(partner), premise);
                }
            }
            // The premise says nothing of the round before, but each lane came through its end.
            (Op::Loop, &[first, next]) => {
                self.pending.extend([(first, premise), (next, paths[partner])])
            }
            (Op::Loop, _) => return false,
            _ => return self.ask_exits(partner, operands, premise),
        }
        true
    }

    /// Lanes agree after the loop at `start` only if they leave it in the same round, by the same way.
    fn ask_exits(&mut self, start: usize, operands: &[Value], premise: Condition) -> bool {
        let (code, paths) = (&self.function.instructions, &self.trace.paths);
        let (mut branches, mut operands, mut index) = (Vec::new(), operands.iter(), start + 1);
        while index < code[start].partner() {
            match code[index].op {
                Op::Loop => index = code[index].partner(),
                Op::If => branches.push(index),
                Op::EndIf => drop(branches.pop()),
                Op::Continue => return false,
                _ if self.steps > MOST_STEPS => return false,
                Op::Break => {
                    let premise = self.walker.conditions.and(premise, paths[index]);
                    self.pending.extend(operands.next().map(|&value| (value, premise)));
                    for &branch in branches.iter().filter(|_| paths[index] != NEVER) {
                        self.ask(self.function.operands_at(branch), paths[branch]);
                    }
                    self.steps += branches.len();
                }
                _ => {}
            }
            (index, self.steps) = (index + 1, self.steps + 1);
        }
        true
    }
}
