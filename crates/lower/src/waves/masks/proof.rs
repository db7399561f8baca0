//! The proof that an idle lane does the same whatever a vote gives.
//!
//! It follows two runs of one lane from the vote onward, which differ only in that answer. All later
//! votes have their own answers, so by induction from the last vote of a run, all can be replaced together.
//!
//! A value is a symbol, with a taint if the runs may disagree on it. A tainted condition lets the runs
//! part until its construct ends. The proof fails if anything can be seen from outside (a write, a
//! barrier, another lane's view) while they are apart, or with a tainted operand. It succeeds once they
//! are together and no taint is live. Knowing that the lane is idle makes a masked write keep the old
//! symbol and a guarded store unreachable, so that ordinary compiled code leaves no taint at all.

use shadelift_ir::{Effect, Function, Instruction, Op, Type, Value};

use super::votes::Answer;

/// The steps that all proofs together may take for each instruction. Past that, votes stay.
const STEPS_PER_INSTRUCTION: usize = 256;
/// How far back the lane's idleness is carried into conditions from before the vote.
const LOOK_BACK: u32 = 4;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Fact {
    /// Equal symbols are equal values. It is a hash of how the value was computed.
    symbol: u64,
    is_tainted: bool,
}

const FALSE: Fact = Fact { symbol: 0, is_tainted: false };
const TRUE: Fact = Fact { symbol: 1, is_tainted: false };

fn truth(holds: bool) -> Fact {
    if holds { TRUE } else { FALSE }
}

fn mix(state: u64, word: u64) -> u64 {
    let product =
        u128::from(state ^ 0x243f_6a88_85a3_08d3) * u128::from(word ^ 0x9e37_79b9_7f4a_7c15);
    (product as u64 ^ (product >> 64) as u64).wrapping_add(state.rotate_left(31))
}

/// Flipping the lowest bit makes `not` its own inverse, and takes false to true.
fn not(fact: Fact) -> Fact {
    Fact { symbol: fact.symbol ^ 1, ..fact }
}

fn and(left: Fact, right: Fact) -> Fact {
    match () {
        () if left == FALSE || right == FALSE || left == not(right) => FALSE,
        () if left == TRUE || left == right => right,
        () if right == TRUE => left,
        () => combined(Op::And, left, right),
    }
}

fn or(left: Fact, right: Fact) -> Fact {
    not(and(not(left), not(right)))
}

fn xor(left: Fact, right: Fact) -> Fact {
    or(and(left, not(right)), and(not(left), right))
}

fn combined(op: Op, left: Fact, right: Fact) -> Fact {
    let symbol = mix(mix(op as u64, left.symbol.min(right.symbol)), left.symbol.max(right.symbol));
    Fact { symbol, is_tainted: left.is_tainted || right.is_tainted }
}

/// What the edges into a phi have brought so far.
#[derive(Clone, Copy, Default)]
struct Incoming {
    fact: Option<Fact>,
    is_mixed: bool,
}

struct Frame {
    start: usize,
    /// The runs may be at different places in it, or in different rounds.
    is_parted: bool,
    /// Some path reaches its end.
    is_left: bool,
    /// For an `if`: the second arm can run. For a loop: this round reached a back edge.
    goes_on: bool,
    /// For a loop: the vote is in it, and how many rounds have been followed from its start.
    holds_vote: bool,
    rounds: u32,
    was_parted: bool,
}

pub(super) struct Prover<'a> {
    function: &'a Function,
    /// For each instruction: the construct around it, and the last place where its value is used.
    parents: Vec<Option<usize>>,
    last_uses: Vec<usize>,
    /// Each with the number of the proof that it belongs to.
    facts: Vec<(u32, Fact)>,
    incoming: Vec<Incoming>,
    proof: u32,
    steps_left: usize,
    frames: Vec<Frame>,
    parted_frames: usize,
    /// One run may have returned.
    is_parted_for_good: bool,
    is_reachable: bool,
    /// No tainted value is used after this instruction.
    horizon: usize,
}

/// The proof has failed.
struct Seen;

impl<'a> Prover<'a> {
    pub fn new(function: &'a Function) -> Self {
        let count = function.instructions.len();
        let (mut parents, mut last_uses, mut open) =
            (Vec::with_capacity(count), vec![0; count], Vec::new());
        for (index, instruction) in function.instructions.iter().enumerate() {
            parents.push(open.last().copied());
            match instruction.op {
                Op::If | Op::Loop => open.push(index),
                Op::EndIf | Op::EndLoop => drop(open.pop()),
                _ => {}
            }
            let marker =
                (instruction.op == Op::Phi).then(|| &function.instructions[instruction.partner()]);
            let place =
                marker.filter(|marker| marker.op == Op::Loop).map_or(index, Instruction::partner);
            for operand in
                function.operands(instruction).iter().filter_map(|operand| operand.instruction())
            {
                last_uses[operand] = last_uses[operand].max(place);
            }
        }
        Self {
            function,
            parents,
            last_uses,
            facts: vec![Default::default(); count],
            incoming: vec![Incoming::default(); count],
            proof: 0,
            steps_left: count * STEPS_PER_INSTRUCTION,
            frames: Vec::new(),
            parted_frames: 0,
            is_parted_for_good: false,
            is_reachable: true,
            horizon: 0,
        }
    }

    /// Whether the vote at `vote` may have the answer that `answers` gives it.
    pub fn is_harmless(&mut self, vote: usize, answers: &[Option<Answer>]) -> bool {
        let Some(answer) = answers[vote].filter(|_| self.steps_left > 0) else { return false };
        self.proof += 1;
        self.frames.clear();
        (self.parted_frames, self.is_parted_for_good, self.is_reachable, self.horizon) =
            (0, false, true, 0);
        let around: Vec<usize> =
            std::iter::successors(self.parents[vote], |&start| self.parents[start]).collect();
        self.steps_left = self.steps_left.saturating_sub(around.len());
        for &start in around.iter().rev() {
            self.open(start, false, true);
        }
        self.assume(answer.running, false, LOOK_BACK);
        let noise = Fact { is_tainted: true, ..self.fresh() };
        self.define(vote, noise);
        self.follow(vote + 1, answers).is_ok()
    }

    fn follow(&mut self, mut index: usize, answers: &[Option<Answer>]) -> Result<(), Seen> {
        while index < self.function.instructions.len()
            && (self.is_parted() || index <= self.horizon)
        {
            self.steps_left = self.steps_left.checked_sub(1).ok_or(Seen)?;
            let instruction = &self.function.instructions[index];
            index = match instruction.op {
                Op::Phi => index + 1,
                op if op.effect() == Effect::Control => self.control(index, instruction)?,
                _ => {
                    let fact = self.evaluate(index, instruction, answers[index])?;
                    self.define(index, fact);
                    index + 1
                }
            };
        }
        Ok(())
    }

    fn is_parted(&self) -> bool {
        self.parted_frames > 0 || self.is_parted_for_good
    }

    fn fresh(&mut self) -> Fact {
        self.steps_left = self.steps_left.saturating_sub(1);
        Fact { symbol: mix(u64::MAX, self.steps_left as u64), is_tainted: self.is_parted() }
    }

    fn define(&mut self, index: usize, fact: Fact) {
        self.facts[index] = (self.proof, fact);
        if fact.is_tainted {
            self.horizon = self.horizon.max(self.last_uses[index]);
        }
    }

    fn assume(&mut self, condition: Value, holds: bool, depth: u32) {
        let Some(index) = condition.instruction() else { return };
        self.define(index, truth(holds));
        let operands = self.function.operands_at(index);
        match (self.function.instructions[index].op, holds) {
            _ if depth == 0 => {}
            (Op::Not, _) => self.assume(operands[0], !holds, depth - 1),
            (Op::And, true) | (Op::Or, false) => {
                operands.iter().for_each(|&it| self.assume(it, holds, depth - 1))
            }
            _ => {}
        }
    }

    fn fact(&self, value: Value) -> Fact {
        self.fact_looking_back(value, LOOK_BACK)
    }

    fn fact_looking_back(&self, value: Value, depth: u32) -> Fact {
        let Some(index) = value.instruction() else {
            let (ty, bits) =
                (self.function.type_of(value), self.function.constant(value).unwrap_or(0));
            return if ty == Type::B1 {
                truth(bits != 0)
            } else {
                Fact { symbol: mix(ty as u64 + 256, bits), is_tainted: false }
            };
        };
        let (proof, fact) = self.facts[index];
        if proof == self.proof {
            return fact;
        }
        let earlier = (depth > 0)
            .then(|| self.logic(&self.function.instructions[index], depth - 1))
            .flatten();
        let is_decided = |fact: &Fact| *fact == TRUE || *fact == FALSE;
        earlier
            .filter(is_decided)
            .unwrap_or(Fact { symbol: mix(u64::MAX - 1, index as u64), is_tainted: false })
    }

    fn logic(&self, instruction: &Instruction, depth: u32) -> Option<Fact> {
        let operand = |position: usize| {
            self.fact_looking_back(self.function.operands(instruction)[position], depth)
        };
        Some(match instruction.op {
            _ if instruction.ty != Type::B1 => return None,
            Op::Not => not(operand(0)),
            Op::And => and(operand(0), operand(1)),
            Op::Or => or(operand(0), operand(1)),
            Op::Xor => xor(operand(0), operand(1)),
            _ => return None,
        })
    }

    fn evaluate(
        &mut self,
        index: usize,
        instruction: &Instruction,
        answer: Option<Answer>,
    ) -> Result<Fact, Seen> {
        let operands = self.function.operands_at(index);
        if let Some(Answer { running, when_idle }) = answer {
            return Ok(or(self.fact(operands[0]), and(truth(when_idle), not(self.fact(running)))));
        }
        if let Some(fact) = self.logic(instruction, LOOK_BACK) {
            return Ok(fact);
        }
        if let (Op::Select, &[condition, if_true, if_false]) = (instruction.op, operands) {
            let (condition, arms) =
                (self.fact(condition), [self.fact(if_true), self.fact(if_false)]);
            if condition == TRUE || condition == FALSE || arms[0] == arms[1] {
                return Ok(arms[usize::from(condition == FALSE)]);
            }
        }
        let head = mix(
            instruction.op as u64 | (instruction.ty as u64) << 8 | instruction.flags.bits() << 16,
            instruction.immediate.into(),
        );
        let computed =
            operands.iter().fold(Fact { symbol: head, is_tainted: false }, |so_far, &operand| {
                let operand = self.fact(operand);
                Fact {
                    symbol: mix(so_far.symbol, operand.symbol),
                    is_tainted: so_far.is_tainted || operand.is_tainted,
                }
            });
        let unknown = self.fresh();
        match instruction.op.effect() {
            Effect::Pure => Ok(computed),
            Effect::Reads => {
                Ok(Fact { is_tainted: unknown.is_tainted || computed.is_tainted, ..unknown })
            }
            _ if self.is_parted() || computed.is_tainted => Err(Seen),
            _ => Ok(unknown),
        }
    }

    fn open(&mut self, start: usize, goes_on: bool, holds_vote: bool) {
        for phi in self
            .function
            .phis_after(start)
            .chain(self.function.phis_after(self.function.end_of(start)))
        {
            self.incoming[phi] = Incoming::default();
        }
        self.frames.push(Frame {
            start,
            is_parted: false,
            is_left: false,
            goes_on,
            holds_vote,
            rounds: 0,
            was_parted: false,
        });
    }

    fn part(&mut self, level: usize) {
        self.parted_frames +=
            usize::from(!std::mem::replace(&mut self.frames[level].is_parted, true));
    }

    /// Brings the values of the edge at `index` to its phis.
    fn take_edge(&mut self, index: usize) {
        let Some(edge) = self.function.edge(index).filter(|_| self.is_reachable) else { return };
        for phi in edge.phis {
            let Some(value) = self.function.operands_at(phi)[edge.position].present() else {
                continue;
            };
            let (fact, incoming) = (self.fact(value), &mut self.incoming[phi]);
            let known = incoming.fact.get_or_insert(fact);
            incoming.is_mixed |= known.symbol != fact.symbol;
            known.is_tainted |= fact.is_tainted;
        }
    }

    /// Gives the phis after `marker` what has come in.
    fn merge(&mut self, marker: usize, is_parted: bool) {
        for phi in self.function.phis_after(marker) {
            let Incoming { fact, is_mixed } = self.incoming[phi];
            let unknown = self.fresh();
            let is_tainted =
                unknown.is_tainted || is_parted || fact.is_some_and(|fact| fact.is_tainted);
            self.define(phi, fact.filter(|_| !is_mixed).unwrap_or(Fact { is_tainted, ..unknown }));
        }
    }

    /// Follows a marker, and gives the index of the next instruction.
    fn control(&mut self, index: usize, instruction: &Instruction) -> Result<usize, Seen> {
        let level = self.frames.len().wrapping_sub(1);
        match instruction.op {
            Op::If => {
                let condition = self.fact(self.function.operands(instruction)[0]);
                self.open(index, condition != TRUE, false);
                if condition.is_tainted {
                    self.part(self.frames.len() - 1);
                }
                self.is_reachable = condition != FALSE;
            }
            Op::Else => {
                self.take_edge(index);
                let frame = &mut self.frames[level];
                frame.is_left |= std::mem::replace(&mut self.is_reachable, frame.goes_on);
            }
            Op::EndIf => {
                self.take_edge(index);
                self.frames[level].is_left |= self.is_reachable;
                self.close(index);
            }
            Op::Loop => {
                self.open(index, false, false);
                self.take_edge(index);
                return Ok(self.begin_round(index));
            }
            Op::EndLoop => return self.end_round(index),
            _ => self.exit(index, instruction),
        }
        Ok(self.next(index))
    }

    /// The instruction after `index`, or the end of the arm if that cannot be reached.
    fn next(&self, index: usize) -> usize {
        let code = &self.function.instructions;
        match self.frames.last() {
            _ if self.is_reachable => index + 1,
            Some(frame) if index < code[frame.start].partner() => code[frame.start].partner(),
            Some(frame) => self.function.end_of(frame.start),
            None => code.len(),
        }
    }

    fn exit(&mut self, index: usize, instruction: &Instruction) {
        self.take_edge(index);
        self.is_reachable = false;
        let target = self.frames.iter().rposition(|frame| frame.start == instruction.partner());
        let Some(level) = target.filter(|_| instruction.op != Op::Return) else {
            self.is_parted_for_good |= self.is_parted();
            return;
        };
        if self.frames[level..].iter().any(|frame| frame.is_parted) {
            self.part(level);
        }
        let frame = &mut self.frames[level];
        *(if instruction.op == Op::Break { &mut frame.is_left } else { &mut frame.goes_on }) = true;
    }

    fn close(&mut self, index: usize) {
        let Some(frame) = self.frames.pop() else { return };
        self.parted_frames -= usize::from(frame.is_parted);
        self.is_reachable = frame.is_left;
        self.merge(index, frame.is_parted);
    }

    fn begin_round(&mut self, start: usize) -> usize {
        let level = self.frames.len() - 1;
        let frame = &mut self.frames[level];
        (frame.rounds, frame.goes_on, frame.was_parted) =
            (frame.rounds + 1, false, frame.is_parted);
        self.is_reachable = true;
        self.merge(start, false);
        // A value from outside is used in every round, not only up to its last use in the code.
        self.horizon =
            self.horizon.max(self.function.end_of(start) * usize::from(self.horizon >= start));
        start + 1
    }

    /// Goes round again until the loop's phis say all that any round can bring.
    fn end_round(&mut self, index: usize) -> Result<usize, Seen> {
        let (level, start) = (self.frames.len() - 1, self.function.instructions[index].partner());
        self.take_edge(index);
        let frame = &self.frames[level];
        let is_covered = |phi: usize| {
            let (Incoming { fact, is_mixed }, current) = (self.incoming[phi], self.facts[phi].1);
            let keeps_symbol = fact.is_some_and(|fact| fact.symbol == current.symbol);
            !(is_mixed && keeps_symbol)
                && fact.is_none_or(|fact| current.is_tainted || !fact.is_tainted)
        };
        let is_steady = frame.rounds > 0
            && frame.is_parted == frame.was_parted
            && self.function.phis_after(start).all(is_covered);
        if self.is_reachable || frame.goes_on {
            if !is_steady {
                return Ok(self.begin_round(start));
            }
            // The lane now runs a loop that it has no part in, and nothing shows that it ever leaves.
            if frame.holds_vote && frame.is_parted {
                return Err(Seen);
            }
        }
        self.close(index);
        Ok(self.next(index))
    }
}
