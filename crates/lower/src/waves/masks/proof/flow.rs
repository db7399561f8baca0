//! The two runs through branches and loops.
//!
//! Both arms of an `if` are followed, each under its condition. A loop is followed for its first round, and then
//! for one that stands for all the others: a phi is its first value, except where it may have changed, and that place is a
//! condition on what was known before that round. The round is repeated until those conditions stop growing.

use shadelift_ir::{Instruction, Op, Type};

use super::conditions::{ALWAYS, Condition, NEVER};
use super::facts::Fact;
use super::{Both, Prover, Seen};

/// What the edges into a phi have brought so far.
#[derive(Clone, Copy, Default)]
pub(super) struct Incoming {
    fact: Option<Fact>,
    is_mixed: bool,
}

/// The edges that have arrived at a group of phis.
#[derive(Clone, Copy, Default)]
struct Arrivals {
    /// When each run takes any of them.
    path: Both,
    /// When the second run takes one that the first does not.
    apart: Condition,
}

/// A phi at the start of a loop.
#[derive(Clone, Copy)]
struct Carried {
    first: Fact,
    may_change: Condition,
    may_differ: Condition,
}

#[derive(Default)]
pub(super) struct Frame {
    start: usize,
    /// The path into the second arm of an `if`; the path after a loop.
    later_path: Both,
    exits: Arrivals,
    back_edges: Arrivals,
    /// Absent in the first round.
    round: Option<Round>,
    holds_vote: bool,
}

/// The round that stands for all.
struct Round {
    path: Both,
    /// How many unknowns there were before it.
    earlier_unknowns: u32,
    carried: Vec<Carried>,
    /// The exits from the first round.
    earlier_exits: (Arrivals, Vec<Incoming>),
}

impl Prover<'_> {
    /// Opens a construct that the vote lies in.
    pub(super) fn enter_midway(&mut self, start: usize) {
        let is_loop = self.function.instructions[start].op == Op::Loop;
        self.open(start, if is_loop { self.path } else { [NEVER; 2] }, true);
    }

    fn open(&mut self, start: usize, later_path: Both, holds_vote: bool) {
        let function = self.function;
        for phis in [function.phis_after(start), function.phis_after(function.end_of(start))] {
            self.incoming[phis].fill(Incoming::default());
        }
        self.frames.push(Frame { start, later_path, holds_vote, ..Frame::default() });
    }

    /// Follows a marker, and gives the index of the next instruction.
    pub(super) fn control(
        &mut self,
        index: usize,
        instruction: &Instruction,
    ) -> Result<usize, Seen> {
        let level = self.frames.len().wrapping_sub(1);
        match instruction.op {
            Op::If => {
                let operands = [self.path, self.fact(self.function.operands(instruction)[0]).truth];
                let otherwise = self
                    .in_both(operands, |conditions, [path, holds]| conditions.and_not(path, holds));
                self.open(index, otherwise, false);
                self.path =
                    self.in_both(operands, |conditions, [path, holds]| conditions.and(path, holds));
                if otherwise[0] != otherwise[1] {
                    self.horizon = self.horizon.max(self.function.end_of(index));
                }
            }
            Op::Else => {
                self.leave(index, level, false);
                self.path = self.frames[level].later_path;
            }
            Op::EndIf => {
                self.leave(index, level, false);
                self.path = self.frames[level].exits.path;
                self.close(index);
            }
            Op::Loop => {
                self.open(index, self.path, false);
                self.horizon = self.horizon.max(self.function.end_of(index));
                for phi in self.function.phis_after(index) {
                    let first = self.function.operands_at(phi)[0];
                    let fact = if first.is_some() {
                        self.fact(first)
                    } else {
                        self.merged(phi, Arrivals::default())
                    };
                    self.define(phi, fact);
                }
            }
            Op::EndLoop => return self.end_round(index, level),
            Op::Return => {
                let is_in_loop = self
                    .frames
                    .iter()
                    .any(|frame| self.function.instructions[frame.start].op == Op::Loop);
                if self.is_parted() && is_in_loop {
                    return Err(Seen);
                }
                self.horizon = if self.is_parted() { usize::MAX } else { self.horizon };
                self.path = [NEVER; 2];
            }
            op => {
                let level = self
                    .frames
                    .iter()
                    .rposition(|frame| frame.start == instruction.partner())
                    .ok_or(Seen)?;
                self.leave(index, level, op == Op::Continue);
            }
        }
        Ok(self.next(index))
    }

    /// The instruction after `index`, or the end of the arm if neither run can get there.
    fn next(&self, index: usize) -> usize {
        let code = &self.function.instructions;
        match self.frames.last() {
            _ if self.path != [NEVER; 2] => index + 1,
            Some(frame) if index < code[frame.start].partner() => code[frame.start].partner(),
            Some(frame) => self.function.end_of(frame.start),
            None => code.len(),
        }
    }

    /// Takes the edge at `index` to the end of the construct at `level`, or to its start.
    fn leave(&mut self, index: usize, level: usize, is_to_start: bool) {
        let Some(edge) = self.function.edge(index).filter(|_| self.path != [NEVER; 2]) else {
            return;
        };
        let (path, frame) = (self.path, &self.frames[level]);
        let earlier = if is_to_start { frame.back_edges } else { frame.exits };
        if self.is_parted() {
            self.horizon = self.horizon.max(self.function.end_of(frame.start));
        }
        for phi in edge.phis {
            // An absent operand is never looked at, so whatever else arrives may stand for it.
            if let Some(value) = self.function.operands_at(phi)[edge.position].present() {
                let fact = self.fact(value);
                self.incoming[phi] =
                    self.add_incoming(self.incoming[phi], fact, self.function.instructions[phi].ty);
            }
        }
        let alone = self.conditions.and_not(path[1], path[0]);
        let arrivals = Arrivals {
            path: self.in_both([earlier.path, path], |conditions, [earlier, path]| {
                conditions.or(earlier, path)
            }),
            apart: self.conditions.or(earlier.apart, alone),
        };
        let frame = &mut self.frames[level];
        *(if is_to_start { &mut frame.back_edges } else { &mut frame.exits }) = arrivals;
        self.path = [NEVER; 2];
    }

    /// The edges into one group of phis exclude one another in each run.
    fn add_incoming(&mut self, incoming: Incoming, fact: Fact, ty: Type) -> Incoming {
        let Some(earlier) = incoming.fact else {
            return Incoming { fact: Some(fact), is_mixed: false };
        };
        if ty == Type::B1 {
            let operands = [self.path, fact.truth, earlier.truth];
            let truth = self.in_both(operands, |conditions, [path, new, old]| {
                conditions.choose(path, new, old)
            });
            return Incoming { fact: Some(self.boolean(truth)), is_mixed: false };
        }
        let differs = self.conditions.choose(self.path[1], fact.differs, earlier.differs);
        Incoming {
            fact: Some(Fact { differs, ..earlier }),
            is_mixed: incoming.is_mixed || earlier.symbol != fact.symbol,
        }
    }

    /// The value of a phi, once all its edges have arrived.
    fn merged(&mut self, phi: usize, arrivals: Arrivals) -> Fact {
        let ty = self.function.instructions[phi].ty;
        match self.incoming[phi] {
            Incoming { fact: None, .. } => self.unknown(ty, NEVER),
            Incoming { fact: Some(fact), is_mixed: false } => fact,
            Incoming { fact: Some(fact), .. } => {
                let differs = self.conditions.or(fact.differs, arrivals.apart);
                self.unknown(ty, differs)
            }
        }
    }

    fn close(&mut self, end: usize) {
        let exits = self.frames.pop().unwrap_or_default().exits;
        for phi in self.function.phis_after(end) {
            let mut fact = self.merged(phi, exits);
            // Where the second run does not come here, it may as well agree with the first.
            fact.differs = self.conditions.and(fact.differs, exits.path[1]);
            fact.truth[1] = self.conditions.choose(exits.path[1], fact.truth[1], fact.truth[0]);
            self.define(phi, fact);
        }
    }

    /// Starts the round that stands for all, from what has arrived at the loop's start.
    fn begin_rounds(&mut self, start: usize) -> usize {
        let (function, level) = (self.function, self.frames.len() - 1);
        let arrivals = self.frames[level].back_edges;
        let carry = |phi: usize| {
            let first = self.merged(phi, arrivals);
            Carried {
                first,
                may_change: NEVER,
                may_differ: self.conditions.and(first.differs, arrivals.path[1]),
            }
        };
        let carried = function.phis_after(start).map(carry).collect();
        let earlier_exits = (
            self.frames[level].exits,
            self.incoming[function.phis_after(function.end_of(start))].to_vec(),
        );
        let round = Round {
            path: arrivals.path,
            earlier_unknowns: self.conditions.unknowns,
            carried,
            earlier_exits,
        };
        self.begin_round(start, round)
    }

    fn begin_round(&mut self, start: usize, round: Round) -> usize {
        let (function, level) = (self.function, self.frames.len() - 1);
        let end = function.end_of(start);
        self.path = round.path;
        for (phi, &Carried { first, may_change, may_differ }) in
            function.phis_after(start).zip(&round.carried)
        {
            let ty = function.instructions[phi].ty;
            let mut fact = if may_change == NEVER {
                Fact { differs: may_differ, ..first }
            } else {
                self.unknown(ty, may_differ)
            };
            if ty == Type::B1 {
                let operands = [[may_change; 2], fact.truth, first.truth];
                let truth = self.in_both(operands, |conditions, [changed, new, first]| {
                    conditions.choose(changed, new, first)
                });
                fact = self.boolean(truth);
            }
            self.define(phi, fact);
            self.incoming[phi] = Incoming::default();
        }
        // A value from outside is used in every round, not only up to its last use in the code.
        self.horizon = self.horizon.max(end);
        self.incoming[function.phis_after(end)].copy_from_slice(&round.earlier_exits.1);
        let frame = &mut self.frames[level];
        (frame.exits, frame.back_edges, frame.round) =
            (round.earlier_exits.0, Arrivals::default(), Some(round));
        start + 1
    }

    fn end_round(&mut self, end: usize, level: usize) -> Result<usize, Seen> {
        self.leave(end, level, true);
        let Frame { start, back_edges, holds_vote, later_path, .. } = self.frames[level];
        match self.frames[level].round.take() {
            _ if back_edges.path == [NEVER; 2] => {}
            None if !holds_vote && !self.goes_round_safely(later_path, back_edges.path, false) => {
                return Err(Seen);
            }
            None => return Ok(self.begin_rounds(start)),
            Some(mut round) => {
                if !self.goes_round_safely(round.path, back_edges.path, holds_vote) {
                    return Err(Seen);
                }
                if self.widen(start, &mut round, back_edges) {
                    return Ok(self.begin_round(start, round));
                }
            }
        }
        let frame = &self.frames[level];
        self.path = if frame.exits.path == [NEVER; 2] { [NEVER; 2] } else { frame.later_path };
        self.close(end);
        Ok(self.next(end))
    }

    /// The runs must go round together while both are in the loop. And the run that the output will take
    /// must not stay behind in the vote's own loop, as nothing shows that it would ever leave.
    fn goes_round_safely(&mut self, inside: Both, again: Both, holds_vote: bool) -> bool {
        let (apart, both_inside) =
            (self.conditions.xor(again[0], again[1]), self.conditions.and(inside[0], inside[1]));
        let stays_behind = self.conditions.and(apart, again[self.chosen_run]);
        self.conditions.and(apart, both_inside) == NEVER && (!holds_vote || stays_behind == NEVER)
    }

    /// Makes the round cover what its back edges brought, and says whether that changed it.
    fn widen(&mut self, start: usize, round: &mut Round, back_edges: Arrivals) -> bool {
        let mut has_grown = false;
        for (phi, carried) in self.function.phis_after(start).zip(&mut round.carried) {
            if self.incoming[phi].fact.is_none() {
                continue;
            }
            let next = self.merged(phi, back_edges);
            let is_other = match self.function.instructions[phi].ty {
                Type::B1 => self
                    .in_both([next.truth, carried.first.truth], |conditions, [next, first]| {
                        conditions.xor(next, first)
                    }),
                _ => [if next.symbol == carried.first.symbol { NEVER } else { ALWAYS }; 2],
            };
            let [first, second] = self
                .in_both([back_edges.path, is_other], |conditions, [path, is_other]| {
                    conditions.and(path, is_other)
                });
            let found = [
                self.conditions.or(first, second),
                self.conditions.and(back_edges.path[1], next.differs),
            ];
            for (known, found) in
                [&mut carried.may_change, &mut carried.may_differ].into_iter().zip(found)
            {
                let before_loop = self.conditions.forget_after(round.earlier_unknowns, found);
                let wider = self.conditions.or(*known, before_loop);
                has_grown |= std::mem::replace(known, wider) != wider;
            }
        }
        has_grown
    }
}
