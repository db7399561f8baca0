//! Follows one lane through the program, symbolically, as if it answered each vote by itself.
//!
//! A 1-bit value is a [`Condition`]. Of any other, the walk knows which earlier value it is, and when it
//! may be junk. There are three kinds of walk, which differ only in what they do at a vote:
//!
//! - A plain walk gives the facts of the output.
//! - A checked walk also takes the [`detour`] of each vote, spoils the values that this finds, and lists
//!   the places where junk can be seen from outside.
//! - A detour follows the output and the wave together, from a vote until they meet again.

mod detour;
mod flow;
mod values;

use flow::{Carried, Frame};
use rustc_hash::FxHashMap;
use shadelift_ir::{Function, Instruction, Interface, Op, Type, Value};
pub(super) use values::Fact;

use super::conditions::{ALWAYS, Condition, Conditions, NEVER};
use super::votes::Vote;

/// All walks together may visit so many instructions for each that there is, and so many in any case.
const STEPS_PER_INSTRUCTION: usize = 64;
const FREE_STEPS: usize = 1 << 18;
/// However long the program is.
const ALL_STEPS: usize = 1 << 22;

/// Why a walk has ended early.
pub(super) enum Stop {
    /// The detour does something that the output does not.
    Seen,
    OutOfSteps,
}

/// What a walk through the whole program has found.
#[derive(Default)]
pub(super) struct Trace {
    pub facts: Vec<Fact>,
    /// When the lane comes to each instruction. A fact holds only there.
    pub paths: Vec<Condition>,
    /// For each phi at the start of a loop, what the rounds do to it.
    carried: Vec<Carried>,
}

/// Where a walk stands.
#[derive(Default)]
struct Position {
    path: Condition,
    frames: Vec<Frame>,
    /// How many `return`s have been reached.
    returns: u32,
}

pub(super) struct Walker<'a> {
    pub interface: &'a Interface,
    pub function: &'a Function,
    pub conditions: Conditions,
    /// For each instruction, its answer if it is a vote.
    pub votes: Vec<Vote>,
    /// Whether a checked walk is due, as none has run or an answer that it relied on has changed.
    pub is_outdated: bool,
    trace: Trace,
    position: Position,
    steps_left: usize,
    last_symbol: u32,
    /// The unknown that a comparison shares with its opposite.
    comparisons: FxHashMap<values::Comparison, Condition>,
    /// Present in a checked walk.
    checks: Option<Checks>,
    detour: Option<detour::Detour>,
    notes: detour::Notes,
}

#[derive(Default)]
struct Checks {
    /// For each vote, when the output answers no.
    idle: FxHashMap<usize, Condition>,
    /// For each instruction, the votes whose detours may leave another value in it.
    spoilers: Vec<Vec<usize>>,
    seen: Vec<Value>,
}

impl<'a> Walker<'a> {
    pub fn new(interface: &'a Interface, function: &'a Function, votes: Vec<Vote>) -> Self {
        let count = function.instructions.len();
        Self {
            interface,
            function,
            conditions: Conditions::new(count),
            votes,
            is_outdated: true,
            trace: Trace::default(),
            position: Position::default(),
            steps_left: (FREE_STEPS + count * STEPS_PER_INSTRUCTION).min(ALL_STEPS),
            last_symbol: 0,
            comparisons: FxHashMap::default(),
            checks: None,
            detour: None,
            notes: detour::Notes::default(),
        }
    }

    /// Pays for `steps`.
    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<(), Stop> {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(Stop::OutOfSteps)?;
        Ok(())
    }

    pub fn plain(&mut self) -> Result<Trace, Stop> {
        self.walk(vec![Carried::Unchanged; self.function.instructions.len()])?;
        Ok(std::mem::take(&mut self.trace))
    }

    /// Keeps each vote whose detour can be seen, by itself or through the junk that it leaves.
    pub fn check(&mut self, plain: &Trace) -> Result<(), Stop> {
        let spoilers = vec![Vec::new(); self.function.instructions.len()];
        self.checks = Some(Checks { spoilers, ..Checks::default() });
        self.walk(plain.carried.clone())?;
        let Checks { mut spoilers, seen: mut pending, .. } = self.checks.take().unwrap_or_default();
        self.is_outdated |= !pending.is_empty();
        while let Some(value) = pending.pop() {
            let Some(index) = value.instruction() else { continue };
            let has_junk = match std::mem::take(&mut self.trace.facts[index]) {
                Fact::Absent => false,
                Fact::Bit(truth) => self.conditions.has_junk(truth),
                Fact::Word { junk, .. } => junk != NEVER,
            };
            if has_junk && self.function.instructions[index].op == Op::Ballot {
                self.votes[index] = Vote::Kept;
            } else if has_junk {
                spoilers[index].drain(..).for_each(|vote| self.votes[vote] = Vote::Kept);
                pending.extend(self.function.operands_at(index));
            }
        }
        Ok(())
    }

    fn walk(&mut self, carried: Vec<Carried>) -> Result<(), Stop> {
        let count = carried.len();
        self.trace = Trace { facts: vec![Fact::Absent; count], paths: vec![NEVER; count], carried };
        self.comparisons.clear();
        self.position = Position { path: ALWAYS, ..Position::default() };
        let mut index = 0;
        while index < count {
            self.trace.paths[index] = self.position.path;
            let instruction = &self.function.instructions[index];
            if self.ignores(instruction.ty) && !instruction.op.is_control() {
                self.spend(1)?;
                index += 1;
            } else {
                index = self.step(index)?;
            }
        }
        Ok(())
    }

    /// A plain walk has no junk, so it has nothing to say of words.
    fn ignores(&self, ty: Type) -> bool {
        ty != Type::B1 && self.checks.is_none()
    }

    /// Follows one instruction, and gives the index of the next.
    #[inline(always)]
    fn step(&mut self, index: usize) -> Result<usize, Stop> {
        self.spend(1)?;
        let instruction = &self.function.instructions[index];
        if instruction.ty == Type::B1
            || instruction.op == Op::Select
            || instruction.op.is_landmark()
        {
            return self.step_in_general(index, instruction);
        }
        let junk = self.junk_among(self.function.operands(instruction));
        let fact = self.fresh(Type::B32, junk);
        self.define(index, fact);
        Ok(index + 1)
    }

    fn step_in_general(&mut self, index: usize, instruction: &Instruction) -> Result<usize, Stop> {
        let fact = match instruction.op {
            Op::Phi => return Ok(index + 1),
            op if op.is_control() => return self.control(index, instruction),
            Op::Any => Fact::Bit(self.vote(index)?),
            Op::Ballot if self.votes[index] != Vote::Kept => self.unused_ballot(),
            _ => self.evaluate(instruction)?,
        };
        self.define(index, fact);
        Ok(index + 1)
    }

    fn vote(&mut self, index: usize) -> Result<Condition, Stop> {
        let operands = self.function.operands_at(index);
        let own = self.truth(operands[0]);
        if self.votes[index] == Vote::Kept {
            self.expose(operands)?;
        } else if self.detour.is_some() {
            return Ok(self.vote_in_detour(index, own));
        } else if self.checks.is_some() {
            self.expose(operands)?;
            self.check_vote(index, own)?;
        }
        if self.votes[index] != Vote::Kept {
            return Ok(own);
        }
        let others = self.conditions.unknown();
        Ok(self.conditions.or(own, others))
    }

    /// The output has any number in its place.
    fn unused_ballot(&mut self) -> Fact {
        self.fresh(Type::B32, self.checks.is_some().into())
    }

    fn check_vote(&mut self, index: usize, own: Condition) -> Result<(), Stop> {
        let idle = self.conditions.and_not(self.position.path, own);
        if self.votes[index] == Vote::Uniform || idle == NEVER {
            return Ok(());
        }
        match (self.take_detour(index, idle), &mut self.checks) {
            (Ok(spoiled), Some(checks)) => {
                checks.idle.insert(index, idle);
                spoiled.into_iter().for_each(|value| checks.spoilers[value].push(index));
            }
            (Err(Stop::OutOfSteps), _) => return Err(Stop::OutOfSteps),
            _ => {
                self.votes[index] = Vote::Kept;
                self.is_outdated |= self.notes.is_crossed(index);
            }
        }
        Ok(())
    }

    /// Something here shows `operands` to the outside, or to other lanes.
    fn expose(&mut self, operands: &[Value]) -> Result<(), Stop> {
        if self.checks.is_none() {
            return Ok(());
        }
        if self.is_parted() {
            return Err(Stop::Seen);
        }
        for &operand in operands {
            let fact = self.fact(operand);
            match (self.may_be_junk(fact), &self.detour, &mut self.checks) {
                (true, Some(_), _) => return Err(Stop::Seen),
                (true, None, Some(checks)) => checks.seen.push(operand),
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether only one of the wave and the output may be here. That happens only in a detour.
    #[inline]
    fn is_parted(&self) -> bool {
        self.conditions.has_junk(self.position.path)
    }

    #[inline(always)]
    fn define(&mut self, index: usize, fact: Fact) {
        if self.detour.is_some() {
            return self.define_in_detour(index, fact);
        }
        let is_spoiled = self.checks.as_ref().is_some_and(|it| !it.spoilers[index].is_empty());
        self.trace.facts[index] = if is_spoiled { self.after_detours(index, fact) } else { fact };
    }

    fn after_detours(&mut self, index: usize, fact: Fact) -> Fact {
        let Some(checks) = &self.checks else { return fact };
        let votes = checks.spoilers[index].iter();
        let spoiled = votes.fold(NEVER, |all, vote| self.conditions.or(all, checks.idle[vote]));
        self.spoiled(fact, spoiled)
    }
}
