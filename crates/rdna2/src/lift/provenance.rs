//! Proves where a register's value came from, in the lanes that read it.
//!
//! Masked writes leave a tree of selects and phis. Their masks are Boolean functions of a few unknown
//! ones, and a truth table over those shows which leaves a lane can reach.

use shadelift_ir::{Function, Instruction, Op, Type as Width, Value};

use crate::WaveSize;

const MOST_UNKNOWNS: usize = 12;
const WORDS: usize = 1 << (MOST_UNKNOWNS - 6);
/// For a whole program. What takes more is not proved.
const MOST_STEPS: u32 = 1 << 18;
const DEEPEST: u32 = 96;

/// A bit for each choice of the unknown masks.
#[derive(Clone, Copy, PartialEq)]
struct Lanes([u64; WORDS]);

impl Lanes {
    const NONE: Self = Self([0; WORDS]);
    const ALL: Self = Self([u64::MAX; WORDS]);

    fn of_unknown(number: usize) -> Self {
        let within = || (0..64).fold(0, |word, bit| word | (bit >> number & 1) << bit);
        match number.checked_sub(6) {
            None => Self([within(); WORDS]),
            Some(bit) => Self(std::array::from_fn(|word| (word as u64 >> bit & 1).wrapping_neg())),
        }
    }

    fn with(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|word| combine(self.0[word], other.0[word])))
    }

    fn and(self, other: Self) -> Self {
        self.with(other, |left, right| left & right)
    }

    fn or(self, other: Self) -> Self {
        self.with(other, |left, right| left | right)
    }

    fn without(self, other: Self) -> Self {
        self.with(other, |left, right| left & !right)
    }
}

/// The `if` or `loop` of a phi, in code that is not swept. An `if` that needed no marker has none.
pub(super) fn construct(function: &Function, phi: &Instruction) -> Option<Op> {
    function.instructions.get(phi.partner()).map(|start| start.op)
}

pub(super) struct Prover<'a> {
    /// Complete, but not swept.
    function: &'a Function,
    words: usize,
    /// Of a mask, the one that has the lane in question.
    word: usize,
    unknowns: usize,
    masks: Vec<(Value, Lanes)>,
    /// The phis of loops that the walk is inside.
    open: Vec<Value>,
    steps: u32,
    /// Only lanes that meet a condition of each list that has any are asked about.
    pub(super) within: [&'a [Value]; 2],
}

impl<'a> Prover<'a> {
    pub(super) fn new(function: &'a Function, wave_size: WaveSize) -> Self {
        let words = wave_size.mask_words() as usize;
        Self {
            function,
            words,
            word: 0,
            unknowns: 0,
            masks: Vec::new(),
            open: Vec::new(),
            steps: 0,
            within: [&[]; 2],
        }
    }

    /// Whether, in the `active` lanes, `value` is always one that `judge` accepts.
    /// Where `judge` does not say, a select or a phi is looked through, and any other value fails.
    pub(super) fn proves(
        &mut self,
        value: Value,
        active: Value,
        judge: &impl Fn(Value) -> Option<bool>,
    ) -> bool {
        (0..self.words).all(|word| {
            (self.word, self.unknowns) = (word, 0);
            self.masks.clear();
            self.open.clear();
            self.lanes_in_question(active)
                .and_then(|lanes| self.walk(value, lanes, judge, 0))
                .is_some()
        })
    }

    fn lanes_in_question(&mut self, active: Value) -> Option<Lanes> {
        let mut lanes = self.mask(active, 0)?;
        for list in self.within.into_iter().filter(|list| !list.is_empty()) {
            let any =
                list.iter().try_fold(Lanes::NONE, |any, &it| Some(any.or(self.mask(it, 0)?)))?;
            lanes = lanes.and(any);
        }
        Some(lanes)
    }

    fn step(&mut self, depth: u32) -> Option<()> {
        self.steps = self.steps.saturating_add(1);
        (self.steps < MOST_STEPS && depth < DEEPEST).then_some(())
    }

    fn walk(
        &mut self,
        value: Value,
        lanes: Lanes,
        judge: &impl Fn(Value) -> Option<bool>,
        depth: u32,
    ) -> Option<()> {
        if lanes == Lanes::NONE || value.is_none() || self.open.contains(&value) {
            return Some(());
        }
        if let Some(is_accepted) = judge(value) {
            return is_accepted.then_some(());
        }
        self.step(depth)?;
        let function = self.function;
        let made = function.definition(value)?;
        let (condition, arms) = match (made.op, function.operands(made)) {
            (Op::Alias, &[same]) => return self.walk(same, lanes, judge, depth + 1),
            (Op::Select, [condition, arms @ ..]) => (*condition, arms),
            (Op::Phi, arms) if construct(function, made) == Some(Op::If) => {
                (function.operands_at(made.partner())[0], arms)
            }
            (Op::Phi, [first, rest @ ..]) => {
                self.walk(*first, lanes, judge, depth + 1)?;
                self.open.push(value);
                // This round's masks say nothing of an earlier one.
                rest.iter().try_for_each(|&it| self.walk(it, Lanes::ALL, judge, depth + 1))?;
                return self.open.pop().map(drop);
            }
            _ => return None,
        };
        arms.iter().zip([true, false]).try_for_each(|(&arm, holds)| {
            let lanes = lanes.and(self.where_it(condition, holds)?);
            self.walk(arm, lanes, judge, depth + 1)
        })
    }

    /// The lanes that are possible where `condition` holds, or where it does not.
    fn where_it(&mut self, condition: Value, holds: bool) -> Option<Lanes> {
        let function = self.function;
        if let Some([opposite, ..]) = function.operands_of(condition, Op::Not) {
            return self.where_it(opposite, !holds);
        }
        let compared = |op| function.operands_of(condition, op).map(|operands| (op, operands));
        if let Some((op, [all, zero, _])) = compared(Op::Equal).or(compared(Op::NotEqual))
            && function.constant(zero) == Some(0)
        {
            let words = match function.operands_of(all, Op::Or) {
                Some([low, high, _]) if self.words == 2 => [low, high],
                _ => [all; 2],
            };
            if let Some(own) = words.into_iter().find(|&word| self.is_mask(word, 0)) {
                // A branch on whether a mask is empty.
                let is_empty = holds == (op == Op::Equal);
                return Some(if is_empty {
                    Lanes::ALL.without(self.mask(own, 0)?)
                } else {
                    Lanes::ALL
                });
            }
        }
        let lanes = self.mask(condition, 0)?;
        Some(if holds { lanes } else { Lanes::ALL.without(lanes) })
    }

    /// Whether it looks like the word in question of a mask. Only the reach of proofs depends on that.
    fn is_mask(&self, value: Value, depth: u32) -> bool {
        self.function.definition(value).is_some_and(|made| match made.op {
            Op::Ballot => made.immediate as usize == self.word,
            Op::And | Op::Or | Op::Xor | Op::Not | Op::Alias | Op::Phi if depth < 4 => {
                self.function.operands(made).iter().take(2).any(|&it| self.is_mask(it, depth + 1))
            }
            _ => false,
        })
    }

    /// The lanes in which a condition holds, or whose bit is in a word.
    fn mask(&mut self, value: Value, depth: u32) -> Option<Lanes> {
        if let Some(known) = self.masks.iter().rfind(|known| known.0 == value) {
            return Some(known.1);
        }
        self.step(depth)?;
        let function = self.function;
        let ones = if function.type_of(value) == Width::B1 { 1 } else { u32::MAX.into() };
        let made = function.definition(value);
        let operands = made.map_or(&[][..], |made| function.operands(made));
        let own = self.word;
        let mut operand = |position: usize| self.mask(operands[position], depth + 1);
        let lanes = match made.map(|made| (made.op, made.immediate as usize)) {
            None if function.constant(value) == Some(0) => Lanes::NONE,
            None if function.constant(value) == Some(ones) => Lanes::ALL,
            Some((Op::Alias, _)) => operand(0)?,
            Some((Op::Ballot, word)) if word == own => operand(0)?,
            Some((Op::LaneBit, _)) => operand(own)?,
            Some((Op::Not, _)) => Lanes::ALL.without(operand(0)?),
            Some((Op::And, _)) => operand(0)?.and(operand(1)?),
            Some((Op::Or, _)) => operand(0)?.or(operand(1)?),
            Some((Op::Xor, _)) => operand(0)?.with(operand(1)?, |left, right| left ^ right),
            Some((Op::Select, _)) => {
                let condition = operand(0)?;
                condition.and(operand(1)?).or(operand(2)?.without(condition))
            }
            Some((Op::Phi, _)) => self.shrinking(value, operands, depth)?,
            _ => self.unknown()?,
        };
        self.masks.push((value, lanes));
        Some(lanes)
    }

    /// A phi is unknown. But if its other operands are within it, as in a loop that lanes leave, it is within its first.
    fn shrinking(&mut self, phi: Value, operands: &[Value], depth: u32) -> Option<Lanes> {
        let own = self.unknown()?;
        let (known, unknowns) = (self.masks.len(), self.unknowns);
        self.masks.push((phi, own));
        let shrinks = operands[1..].iter().all(|&it| {
            it.is_none()
                || self.mask(it, depth + 1).is_some_and(|it| it.without(own) == Lanes::NONE)
        });
        self.masks.truncate(known);
        self.unknowns = unknowns;
        Some(if shrinks && operands[0].is_some() {
            own.and(self.mask(operands[0], depth + 1)?)
        } else {
            own
        })
    }

    fn unknown(&mut self) -> Option<Lanes> {
        self.unknowns += 1;
        (self.unknowns <= MOST_UNKNOWNS).then(|| Lanes::of_unknown(self.unknowns - 1))
    }
}
