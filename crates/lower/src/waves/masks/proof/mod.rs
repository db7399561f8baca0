//! The proof that an idle lane does the same whatever a vote gives.
//!
//! It follows two runs of one lane from the vote onward, symbolically: in the first the vote gives false,
//! in the second true. All later votes have their own answers, so by induction from the last vote of a
//! run, all can be replaced together.
//!
//! The proof fails if anything that can be seen from outside (a write, a barrier, another lane's view) may
//! happen in one run only, or with other operands. It succeeds once the runs are together and no value on
//! which they may differ is live. As the lane is idle, a masked write keeps the old value and a guarded
//! store is never reached, so most proofs end with the region that the vote skips. What compilers leave
//! undefined in idle lanes lives longer, and is cleared by the conditions under which it is used.

mod conditions;
mod facts;
mod flow;

use conditions::{ALWAYS, Condition, Conditions, NEVER};
use facts::Fact;
use flow::{Frame, Incoming};
use rustc_hash::FxHashMap;
use shadelift_ir::{Effect, Function, Instruction, Op};

use super::votes::Answer;

/// The steps that all proofs together may take: so many for each instruction, and so many in any case.
/// Past that, votes stay.
const STEPS_PER_INSTRUCTION: usize = 256;
const FREE_STEPS: usize = 1 << 21;

/// A condition in the first run, and in the second.
type Both = [Condition; 2];

pub(super) struct Prover<'a> {
    function: &'a Function,
    /// For each instruction: the construct around it, and the last place where its value is used.
    parents: Vec<Option<usize>>,
    last_uses: Vec<usize>,
    steps_left: usize,
    /// The number of the proof under way, which marks its entries in `facts`.
    proof: u32,
    facts: Vec<(u32, Fact)>,
    incoming: Vec<Incoming>,
    conditions: Conditions,
    /// The unknown for each comparison, by its symbol.
    comparisons: FxHashMap<u64, Condition>,
    symbols: u64,
    frames: Vec<Frame>,
    /// That the lane is idle at the vote.
    idle: Condition,
    /// When each run is at the current instruction.
    path: Both,
    /// The runs agree on everything that is used after this instruction.
    horizon: usize,
    /// The run in which the vote gives its answer.
    chosen_run: usize,
}

/// The proof has failed.
struct Seen;

impl<'a> Prover<'a> {
    pub fn new(function: &'a Function) -> Self {
        let count = function.instructions.len();
        let mut last_uses = vec![0; count];
        for (index, instruction) in function.instructions.iter().enumerate() {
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
            parents: function.parents(),
            last_uses,
            steps_left: FREE_STEPS + count * STEPS_PER_INSTRUCTION,
            proof: 0,
            facts: vec![Default::default(); count],
            incoming: vec![Incoming::default(); count],
            conditions: Conditions::default(),
            comparisons: FxHashMap::default(),
            symbols: 0,
            frames: Vec::new(),
            idle: ALWAYS,
            path: [NEVER; 2],
            horizon: 0,
            chosen_run: 0,
        }
    }

    /// The starts of the constructs that hold the instruction at `index`, from the innermost.
    pub fn constructs_around(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.parents[index], |&start| self.parents[start])
    }

    /// Whether the vote at `vote` may have the answer that `answers` gives it.
    pub fn is_harmless(&mut self, vote: usize, answers: &[Option<Answer>]) -> bool {
        let Some(answer) = answers[vote].filter(|_| self.steps_left > 0) else { return false };
        let around: Vec<usize> = self.constructs_around(vote).collect();
        self.steps_left = self.steps_left.saturating_sub(around.len() + self.conditions.restart());
        (self.proof, self.horizon, self.chosen_run) = (self.proof + 1, 0, answer.when_idle.into());
        self.comparisons.clear();
        self.frames.clear();
        self.idle = ALWAYS;
        let [is_running, _] = self.fact(answer.running).truth;
        self.idle = self.conditions.not(is_running);
        self.path = [self.idle; 2];
        around.iter().rev().for_each(|&start| self.enter_midway(start));
        let outcomes = self.boolean([NEVER, ALWAYS]);
        self.define(vote, outcomes);
        self.follow(vote + 1, answers).is_ok() && !self.conditions.has_overflowed
    }

    fn follow(&mut self, mut index: usize, answers: &[Option<Answer>]) -> Result<(), Seen> {
        while index < self.function.instructions.len()
            && (self.is_parted() || index <= self.horizon)
        {
            self.steps_left = self
                .steps_left
                .checked_sub(1)
                .filter(|_| !self.conditions.has_overflowed)
                .ok_or(Seen)?;
            let instruction = &self.function.instructions[index];
            index = match instruction.op {
                Op::Phi => index + 1,
                op if op.effect() == Effect::Control => self.control(index, instruction)?,
                _ => {
                    let fact = self.evaluate(instruction, answers[index])?;
                    self.define(index, fact);
                    index + 1
                }
            };
        }
        Ok(())
    }

    fn is_parted(&self) -> bool {
        self.path[0] != self.path[1]
    }

    fn define(&mut self, index: usize, fact: Fact) {
        let fact = self.coarsened(fact, self.function.instructions[index].ty);
        self.facts[index] = (self.proof, fact);
        if self.last_uses[index] > self.horizon
            && self.conditions.and(fact.differs, self.path[1]) != NEVER
        {
            self.horizon = self.last_uses[index];
        }
    }

    /// Applies `operation` to the two runs, once if they are alike.
    fn in_both<const N: usize>(
        &mut self,
        operands: [Both; N],
        operation: impl Fn(&mut Conditions, [Condition; N]) -> Condition,
    ) -> Both {
        let [first, second] = [0, 1].map(|run| operands.map(|operand| operand[run]));
        let result = operation(&mut self.conditions, first);
        [result, if first == second { result } else { operation(&mut self.conditions, second) }]
    }
}
