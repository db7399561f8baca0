//! Branches and loops.
//!
//! Both arms of an `if` are followed, each under its condition. One round of a loop stands for all: each
//! phi at its start is taken to keep its first value, and the round is repeated while that proves wrong.

use shadelift_ir::{Instruction, Op, Type};

use super::{Fact, Stop, Walker};
use crate::waves::masks::conditions::{ALWAYS, Condition, NEVER};

/// What the rounds of a loop do to a phi at its start.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Carried {
    #[default]
    Unchanged,
    /// It is junk only where its first value is.
    Changed,
    Junk,
}

/// The edges that have arrived at a group of phis.
#[derive(Clone, Default)]
struct Arrivals {
    path: Condition,
    facts: Vec<Fact>,
}

/// An open construct.
#[derive(Default)]
pub(super) struct Frame {
    pub start: usize,
    /// The path into it, and the `return`s and other exits that were reached before.
    entry: Condition,
    earlier_returns: u32,
    exits: Arrivals,
    /// Of an `if`: its condition, the path into each arm, and how many arms kept theirs to the end.
    condition: Condition,
    arms: [Condition; 2],
    whole_arms: u8,
    /// Of a loop: the edges into the round that stands for all, and the exits before that round.
    first: Arrivals,
    earlier_exits: Arrivals,
    /// A detour began inside it, so this is the rest of a round.
    is_partial: bool,
    must_repeat: bool,
}

impl Walker<'_> {
    /// Opens a construct that a detour begins in.
    pub(super) fn enter_midway(&mut self, start: usize) {
        let entry = self.position.path;
        self.position.frames.push(Frame { start, entry, is_partial: true, ..Frame::default() });
    }

    /// Whether the instruction at `index` starts another round of a loop that a detour began in.
    pub(super) fn ends_partial_round(&self, index: usize) -> bool {
        self.function.instructions[index].op == Op::EndLoop
            && self.position.frames.last().is_some_and(|frame| frame.is_partial)
    }

    /// Follows a marker, and gives the index of the next instruction.
    pub(super) fn control(&mut self, index: usize, marker: &Instruction) -> Result<usize, Stop> {
        let (entry, earlier_returns) = (self.position.path, self.position.returns);
        let opened = Frame { start: index, entry, earlier_returns, ..Frame::default() };
        match marker.op {
            Op::If => self.begin_if(opened)?,
            Op::Else | Op::EndIf => self.end_arm(index, marker.op == Op::Else),
            Op::Loop => self.begin_loop(opened),
            Op::EndLoop => return self.end_round(index),
            Op::Return => {
                self.position.returns += 1;
                self.position.path = NEVER;
            }
            op => {
                let frames = &mut self.position.frames;
                let level = frames.iter().rposition(|frame| frame.start == marker.partner());
                let level = level.ok_or(Stop::Seen)?;
                let mut frame = std::mem::take(&mut frames[level]);
                match op {
                    Op::Break => self.leave(index, entry, &mut frame),
                    _ => self.go_round(index, &mut frame)?,
                }
                self.position.frames[level] = frame;
            }
        }
        Ok(self.next(index))
    }

    /// The instruction after `index`, or the end of the arm if the lane cannot get there.
    fn next(&self, index: usize) -> usize {
        let code = &self.function.instructions;
        match self.position.frames.last() {
            _ if self.position.path != NEVER => index + 1,
            Some(frame) if index < code[frame.start].partner() => code[frame.start].partner(),
            Some(frame) => self.function.end_of(frame.start),
            None => code.len(),
        }
    }

    fn begin_if(&mut self, mut frame: Frame) -> Result<(), Stop> {
        let operands = self.function.operands_at(frame.start);
        frame.condition = self.truth(operands[0]);
        if self.detour.is_none() && self.may_be_junk(Fact::Bit(frame.condition)) {
            self.expose(operands)?;
            frame.condition = self.conditions.unknown();
        }
        frame.arms = [
            self.conditions.and(frame.entry, frame.condition),
            self.conditions.and_not(frame.entry, frame.condition),
        ];
        if frame.arms.iter().any(|&arm| self.conditions.has_junk(arm)) {
            self.extend_detour(frame.start);
        }
        self.position.path = frame.arms[0];
        self.position.frames.push(frame);
        Ok(())
    }

    fn end_arm(&mut self, index: usize, is_first: bool) {
        let Some(mut frame) = self.position.frames.pop() else { return };
        let is_whole =
            !frame.is_partial && self.position.path == frame.arms[usize::from(!is_first)];
        frame.whole_arms += u8::from(is_whole);
        let chosen = if is_first { ALWAYS } else { self.conditions.not(frame.condition) };
        self.leave(index, chosen, &mut frame);
        if is_first {
            self.position.path = frame.arms[1];
            return self.position.frames.push(frame);
        }
        self.position.path = if frame.whole_arms == 2 { frame.entry } else { frame.exits.path };
        self.define_phis(index, frame.exits);
    }

    /// Takes the edge at `index` to the end of `frame`. `chosen` tells it from the earlier edges.
    fn leave(&mut self, index: usize, chosen: Condition, frame: &mut Frame) {
        if self.is_parted() {
            self.extend_detour(frame.start);
        }
        self.arrive(index, chosen, &mut frame.exits);
    }

    fn arrive(&mut self, index: usize, chosen: Condition, arrivals: &mut Arrivals) {
        let Some(edge) = self.function.edge(index).filter(|_| self.position.path != NEVER) else {
            return;
        };
        arrivals.facts.resize(edge.phis.len(), Fact::Absent);
        for (phi, earlier) in edge.phis.zip(&mut arrivals.facts) {
            if self.ignores(self.function.instructions[phi].ty) {
                continue;
            }
            let mut fact = self.fact(self.function.operands_at(phi)[edge.position]);
            if self.function.instructions[index].op == Op::Break && self.detour.is_none() {
                fact = self.without_other_rounds(fact);
            }
            *earlier = self.either(chosen, fact, *earlier);
        }
        arrivals.path = self.conditions.or(arrivals.path, self.position.path);
        self.position.path = NEVER;
    }

    /// The path after a loop forgets how it was left, so junk that only other rounds have must go here.
    fn without_other_rounds(&mut self, fact: Fact) -> Fact {
        match fact {
            Fact::Bit(truth) if self.conditions.has_junk(truth) => {
                Fact::Bit(self.conditions.and(self.position.path, truth))
            }
            Fact::Word { symbol, junk } => {
                Fact::Word { symbol, junk: self.conditions.and(self.position.path, junk) }
            }
            _ => fact,
        }
    }

    fn define_phis(&mut self, marker: usize, arrivals: Arrivals) {
        for (phi, mut fact) in (marker + 1..).zip(arrivals.facts) {
            if fact == Fact::Absent {
                fact = self.fresh(self.function.instructions[phi].ty, NEVER);
            }
            self.define(phi, fact);
        }
    }

    fn begin_loop(&mut self, mut frame: Frame) {
        self.extend_detour(frame.start);
        self.arrive(frame.start, ALWAYS, &mut frame.first);
        self.begin_round(frame);
    }

    fn begin_round(&mut self, mut frame: Frame) {
        self.position.path = frame.first.path;
        for (phi, &first) in (frame.start + 1..).zip(&frame.first.facts) {
            let ty = self.function.instructions[phi].ty;
            if self.carried(phi) == Carried::Unchanged && !self.may_stay(phi, first) {
                self.note_change(phi);
            }
            let fact = match self.carried(phi) {
                Carried::Unchanged => first,
                Carried::Changed => {
                    let junk = self.junk_in(first);
                    self.fresh(ty, junk)
                }
                Carried::Junk => self.fresh(ty, ALWAYS),
            };
            self.define(phi, fact);
        }
        (frame.exits, frame.must_repeat) = (frame.earlier_exits.clone(), false);
        self.position.frames.push(frame);
    }

    /// Whether it is worth a try that the phi keeps its first value. Only a detour asks which word is which.
    fn may_stay(&self, phi: usize, first: Fact) -> bool {
        let last = self.function.operands_at(phi).last();
        let last = last.and_then(|&value| self.function.definition(value));
        let is_masked = last.is_none_or(|it| matches!(it.op, Op::Select | Op::Phi));
        let is_bit = self.function.instructions[phi].ty == Type::B1;
        if is_bit { first != Fact::Absent } else { is_masked && self.detour.is_some() }
    }

    fn note_change(&mut self, phi: usize) {
        self.set_carried(phi, if self.is_parted() { Carried::Junk } else { Carried::Changed });
    }

    /// Takes the edge at `index` to the start of the loop of `frame`.
    fn go_round(&mut self, index: usize, frame: &mut Frame) -> Result<(), Stop> {
        let path = self.position.path;
        let Some(edge) = self.function.edge(index).filter(|_| path != NEVER) else { return Ok(()) };
        // Nothing shows that the output would ever leave a loop that it goes round without the wave.
        if (frame.is_partial || self.is_parted()) && !self.is_wave_alone() {
            return Err(Stop::Seen);
        }
        if frame.is_partial {
            self.arrive(index, path, &mut frame.first);
            return Ok(());
        }
        for (phi, &first) in edge.phis.zip(&frame.first.facts) {
            let next = self.fact(self.function.operands_at(phi)[edge.position]);
            match self.carried(phi) {
                Carried::Unchanged if !self.is_same(first, next) => self.note_change(phi),
                Carried::Changed if self.brings_junk(first, next) => {
                    self.set_carried(phi, Carried::Junk)
                }
                _ => continue,
            }
            frame.must_repeat = true;
        }
        self.position.path = NEVER;
        Ok(())
    }

    fn is_same(&mut self, first: Fact, next: Fact) -> bool {
        match (first, next) {
            (Fact::Bit(first), Fact::Bit(next)) => {
                let differs = self.conditions.xor(first, next);
                self.conditions.forces(self.position.path, differs, NEVER)
            }
            _ => next == first || next == Fact::Absent,
        }
    }

    fn brings_junk(&mut self, first: Fact, next: Fact) -> bool {
        let [known, found] = [first, next].map(|fact| self.junk_in(fact));
        let found = self.conditions.and(found, self.position.path);
        !self.conditions.forces(found, known, ALWAYS)
    }

    fn end_round(&mut self, end: usize) -> Result<usize, Stop> {
        let Some(mut frame) = self.position.frames.pop() else { return Ok(end + 1) };
        self.go_round(end, &mut frame)?;
        if frame.is_partial && frame.first.path != NEVER {
            (frame.is_partial, frame.must_repeat) = (false, true);
            frame.earlier_exits = std::mem::take(&mut frame.exits);
            self.extend_detour(frame.start);
        }
        if frame.must_repeat {
            let start = frame.start;
            self.begin_round(frame);
            return Ok(start + 1);
        }
        // Every loop is taken to end, so a lane that enters and does not return comes out.
        let comes_out = frame.exits.path != NEVER && frame.earlier_returns == self.position.returns;
        self.position.path = if comes_out { frame.entry } else { frame.exits.path };
        self.define_phis(end, frame.exits);
        Ok(self.next(end))
    }
}
