//! Where a lane answers no to a vote, the wave may answer yes, and drag the lane through code that the
//! output skips: the rest of a loop, or an arm. That is a detour.
//!
//! Both answers are followed at once, under one junk unknown, until the two meet again and no flag that
//! steers them apart is left. All later votes of the wave may go either way. The lane is idle, so a masked
//! write keeps the old value and a guarded store is never reached. The detour fails if anything in it can be
//! seen. Otherwise its result is the values that it may leave different, such as a scalar that only the arm
//! sets. Compilers use those in running lanes only, which the checked walk then confirms.

use shadelift_ir::{Function, Instruction, Interface, Op, Type};

use super::flow::Carried;
use super::{Fact, Position, Stop, Walker};
use crate::waves::identity;
use crate::waves::masks::conditions::{ALWAYS, Condition, NEVER};
use crate::waves::masks::votes::Vote;

pub(super) struct Detour {
    vote: usize,
    /// The wave has answered yes.
    is_taken: Condition,
    /// It cannot end at or before this instruction.
    horizon: usize,
    /// The last use of a flag on which the two disagree.
    last_steering: usize,
    differing: Vec<usize>,
    later_votes: Vec<usize>,
}

/// What detours know of each instruction. Entries with the number of an earlier detour are stale.
#[derive(Default)]
pub(super) struct Notes {
    detour: u32,
    facts: Vec<(u32, Fact)>,
    carried: Vec<(u32, Carried)>,
    last_uses: Vec<usize>,
    steers: Vec<bool>,
    /// It is a vote that some detour has passed without being seen.
    is_crossed: Vec<bool>,
}

impl Notes {
    fn new(interface: &Interface, function: &Function) -> Self {
        let count = function.instructions.len();
        Self {
            detour: 0,
            facts: vec![Default::default(); count],
            carried: vec![Default::default(); count],
            last_uses: last_uses(function),
            steers: steering_flags(interface, function),
            is_crossed: vec![false; count],
        }
    }

    pub(super) fn is_crossed(&self, vote: usize) -> bool {
        self.is_crossed[vote]
    }
}

fn last_uses(function: &Function) -> Vec<usize> {
    let mut last_uses = vec![0; function.instructions.len()];
    for (index, instruction) in function.instructions.iter().enumerate() {
        let marker =
            (instruction.op == Op::Phi).then(|| &function.instructions[instruction.partner()]);
        let place = marker.filter(|it| it.op == Op::Loop).map_or(index, Instruction::partner);
        for operand in function.operands(instruction).iter().filter_map(|it| it.instruction()) {
            last_uses[operand] = last_uses[operand].max(place);
        }
    }
    last_uses
}

/// The votes, and the flags and selectors that branches are made from. Unlike masks, those are the same
/// in every lane of the wave. A wrong guess costs only a vote that could have gone.
fn steering_flags(interface: &Interface, function: &Function) -> Vec<bool> {
    let code = &function.instructions;
    let mut varies = vec![false; code.len()];
    for (index, instruction) in code.iter().enumerate() {
        let mut operands = function.operands(instruction).iter().filter_map(|it| it.instruction());
        varies[index] = !instruction.op.is_cross_lane()
            && (operands.any(|it| varies[it] || (it > index && instruction.ty == Type::B1))
                || identity::varies_by_itself(interface, instruction));
    }
    let mut steers: Vec<bool> = code.iter().map(|it| it.op == Op::Any).collect();
    for (index, instruction) in code.iter().enumerate().rev() {
        let is_logic = instruction.ty == Type::B1 && instruction.op != Op::Any;
        let passes_on = is_logic || matches!(instruction.op, Op::Phi | Op::Select);
        if instruction.op == Op::If || (steers[index] && passes_on) {
            let operands = function.operands(instruction).iter().filter_map(|it| it.instruction());
            operands.for_each(|operand| steers[operand] = !varies[operand]);
        }
    }
    steers
}

impl Walker<'_> {
    /// Gives the live values that the detour from `vote` may leave different, for a lane that is `idle` there.
    pub(super) fn take_detour(&mut self, vote: usize, idle: Condition) -> Result<Vec<usize>, Stop> {
        self.spend(self.position.frames.len())?;
        if self.notes.facts.is_empty() {
            self.notes = Notes::new(self.interface, self.function);
        }
        self.notes.detour += 1;
        self.conditions.begin_aside();
        let position = Position { path: idle, ..Position::default() };
        let position = std::mem::replace(&mut self.position, position);
        position.frames.iter().for_each(|frame| self.enter_midway(frame.start));
        let is_taken = self.conditions.junk();
        self.detour = Some(Detour {
            vote,
            is_taken,
            horizon: vote,
            last_steering: vote,
            differing: Vec::new(),
            later_votes: Vec::new(),
        });
        self.define(vote, Fact::Bit(is_taken));
        let end = self.follow_detour(vote + 1);
        self.conditions.end_aside();
        self.position = position;
        let Detour { mut differing, later_votes, .. } = self.detour.take().ok_or(Stop::Seen)?;
        let end = end?;
        later_votes.into_iter().for_each(|vote| self.notes.is_crossed[vote] = true);
        differing.retain(|&value| self.notes.last_uses[value] >= end);
        Ok(differing)
    }

    /// Gives the index at which the wave and the output go on together.
    fn follow_detour(&mut self, mut index: usize) -> Result<usize, Stop> {
        while let (Some(next), Some(detour)) = (self.function.instructions.get(index), &self.detour)
        {
            let may_end = index > detour.horizon && next.op != Op::Phi && !self.is_parted();
            if may_end && (index > detour.last_steering || self.ends_partial_round(index)) {
                break;
            }
            index = self.step(index)?;
        }
        Ok(index)
    }

    /// Keeps a detour going to the end of the construct at `start`.
    pub(super) fn extend_detour(&mut self, start: usize) {
        if let Some(detour) = &mut self.detour {
            detour.horizon = detour.horizon.max(self.function.end_of(start));
        }
    }

    /// Whether the output cannot be here.
    pub(super) fn is_wave_alone(&mut self) -> bool {
        let is_taken = self.detour.as_ref().map_or(NEVER, |detour| detour.is_taken);
        self.conditions.forces(self.position.path, is_taken, ALWAYS)
    }

    pub(super) fn vote_in_detour(&mut self, index: usize, own: Condition) -> Condition {
        let Some(Detour { vote, is_taken, ref mut later_votes, .. }) = self.detour else {
            return own;
        };
        later_votes.push(index);
        if self.votes[index] == Vote::Uniform {
            if !self.is_parted() && !self.may_be_junk(Fact::Bit(own)) {
                return own;
            }
            // The lanes that are not on a detour agree, but this one may outvote them.
            let in_wave = self.conditions.and(self.position.path, is_taken);
            if !self.conditions.forces(in_wave, own, NEVER) {
                self.votes[index] = Vote::Own;
                self.is_outdated |= index < vote;
            }
        }
        let others = self.conditions.junk();
        let others = self.conditions.and(is_taken, others);
        self.conditions.or(own, others)
    }

    #[inline]
    pub(super) fn fact_in_detour(&self, index: usize) -> Option<Fact> {
        let (detour, fact) = self.notes.facts[index];
        (detour == self.notes.detour).then_some(fact)
    }

    #[inline]
    pub(super) fn define_in_detour(&mut self, index: usize, fact: Fact) {
        self.notes.facts[index] = (self.notes.detour, fact);
        // What is made while the two are apart can leave only through a phi, before the horizon.
        if !self.is_parted()
            && self.may_be_junk(fact)
            && let Some(detour) = &mut self.detour
        {
            detour.differing.push(index);
            if self.notes.steers[index] {
                detour.last_steering = detour.last_steering.max(self.notes.last_uses[index]);
            }
        }
    }

    pub(super) fn carried(&self, phi: usize) -> Carried {
        match self.detour.as_ref().map(|_| self.notes.carried[phi]) {
            None => self.trace.carried[phi],
            Some((detour, carried)) if detour == self.notes.detour => carried,
            Some(_) => Carried::Unchanged,
        }
    }

    pub(super) fn set_carried(&mut self, phi: usize, carried: Carried) {
        match self.detour {
            None => self.trace.carried[phi] = carried,
            Some(_) => self.notes.carried[phi] = (self.notes.detour, carried),
        }
    }
}
