//! Proves where a register's value came from, in the lanes that read it.
//!
//! Masked writes leave a tree of selects and phis. Their masks are Boolean functions of a few unknown
//! ones, and a truth table over those shows which leaves a lane can reach.

use std::rc::Rc;

use shadelift_ir::{Function, Instruction, Op, Type as Width, Value};

use crate::WaveSize;

const MOST_UNKNOWNS: usize = 12;
const WORDS: usize = 1 << (MOST_UNKNOWNS - 6);
/// For a whole program. What takes more is not proved.
const MOST_STEPS: u32 = 1 << 18;
const DEEPEST: u32 = 96;

/// A bit for each choice of the unknown masks. It is on the heap, since the walks recurse.
#[derive(Clone, PartialEq)]
struct Lanes(Rc<[u64; WORDS]>);

impl Lanes {
    fn from_words(word: impl Fn(usize) -> u64) -> Self {
        Self(Rc::new(std::array::from_fn(word)))
    }

    fn none() -> Self {
        Self::from_words(|_| 0)
    }

    fn all() -> Self {
        Self::from_words(|_| u64::MAX)
    }

    fn of_unknown(number: usize) -> Self {
        match number.checked_sub(6) {
            None => {
                let within = (0..64).fold(0, |word, bit| word | (bit >> number & 1) << bit);
                Self::from_words(|_| within)
            }
            Some(bit) => Self::from_words(|word| (word as u64 >> bit & 1).wrapping_neg()),
        }
    }

    /// Also those that differ from one of these only in an unknown.
    fn forgetting(&self, number: usize) -> Self {
        let set = Self::of_unknown(number).0[0];
        Self::from_words(|index| match (self.0[index], number.checked_sub(6)) {
            (word, Some(bit)) => word | self.0[index ^ 1 << bit],
            (word, None) => word | (word & set) >> (1 << number) | (word & !set) << (1 << number),
        })
    }

    fn with(&self, other: &Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self::from_words(|word| combine(self.0[word], other.0[word]))
    }

    fn and(&self, other: &Self) -> Self {
        self.with(other, |left, right| left & right)
    }

    fn or(&self, other: &Self) -> Self {
        self.with(other, |left, right| left | right)
    }

    fn without(&self, other: &Self) -> Self {
        self.with(other, |left, right| left & !right)
    }

    fn opposite(&self) -> Self {
        Self::from_words(|word| !self.0[word])
    }

    fn is_empty(&self) -> bool {
        self.0.iter().all(|&word| word == 0)
    }
}

/// The `if` or `loop` of a phi, in code that is not swept. One after a loop has none.
pub(super) fn construct(function: &Function, phi: &Instruction) -> Option<Op> {
    function.instructions.get(phi.partner()).map(|start| start.op)
}

pub(super) struct Prover<'a> {
    /// Complete, but not swept.
    function: &'a Function,
    words: usize,
    /// Of a mask, the one that has the lane in question.
    word: usize,
    unknowns: Vec<Value>,
    masks: Vec<(Value, Lanes)>,
    /// The phis of loops that the walk is inside, each with the lanes that it is taken to be proved for.
    open: Vec<(Value, Lanes)>,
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
            unknowns: Vec::new(),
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
            self.word = word;
            self.unknowns.clear();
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
                list.iter().try_fold(Lanes::none(), |any, &it| Some(any.or(&self.mask(it, 0)?)))?;
            lanes = lanes.and(&any);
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
        if lanes.is_empty() || value.is_none() {
            return Some(());
        }
        if let Some((_, proved)) = self.open.iter().find(|open| open.0 == value) {
            return (lanes.without(proved).is_empty()).then_some(());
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
            (Op::Phi, _) if construct(function, made) == Some(Op::Loop) => {
                return self.induct(value, lanes, judge, depth);
            }
            (Op::Phi, arms) => {
                let exits =
                    self.exits(value.instruction()?).filter(|exits| exits.len() == arms.len());
                let exits = exits.unwrap_or_else(|| vec![Vec::new(); arms.len()]);
                return arms.iter().zip(exits).try_for_each(|(&arm, conditions)| {
                    let narrow = |lanes: Lanes, (condition, holds)| {
                        Some(lanes.and(&self.where_it(condition, holds)?))
                    };
                    let lanes = conditions.into_iter().try_fold(lanes.clone(), narrow)?;
                    self.walk(arm, lanes, judge, depth + 1)
                });
            }
            _ => return None,
        };
        arms.iter().zip([true, false]).try_for_each(|(&arm, holds)| {
            let lanes = lanes.and(&self.where_it(condition, holds)?);
            self.walk(arm, lanes, judge, depth + 1)
        })
    }

    /// Proves a loop's own phi for every round. The hypothesis keeps what `lanes` says of the masks from
    /// before the loop, and that a lane has left one of the loop's own, if it has.
    fn induct(
        &mut self,
        phi: Value,
        lanes: Lanes,
        judge: &impl Fn(Value) -> Option<bool>,
        depth: u32,
    ) -> Option<()> {
        let function = self.function;
        let made = function.definition(phi)?;
        let is_inside =
            |value: &Value| value.instruction().is_some_and(|index| index > made.partner());
        let inside = self
            .unknowns
            .iter()
            .take(MOST_UNKNOWNS)
            .enumerate()
            .filter(|(_, value)| is_inside(value));
        let lasting = inside.fold(lanes.clone(), |lanes, (number, _)| lanes.forgetting(number));
        let left = self.masks.iter().find_map(|(value, mask)| {
            let other = function.definition(*value)?;
            let is_sibling = (other.op, other.partner()) == (Op::Phi, made.partner())
                && function.operands(other).len() == function.operands(made).len();
            (is_sibling && lanes.and(mask).is_empty())
                .then(|| (function.operands(other), mask.clone()))
        });
        let (edges, gone) = left.unzip();
        self.open.push((phi, lasting.without(&gone.unwrap_or_else(Lanes::none))));
        for (edge, &arm) in function.operands(made).iter().enumerate() {
            let staying = edges.map_or(Some(Lanes::none()), |edges| self.mask(edges[edge], 0))?;
            self.walk(arm, lasting.without(&staying), judge, depth + 1)?;
        }
        self.open.pop().map(drop)
    }

    /// For each `break` of the loop that a phi follows, the conditions that lead to it.
    fn exits(&mut self, phi: usize) -> Option<Vec<Vec<(Value, bool)>>> {
        let code = &self.function.instructions[..phi];
        let end = code.iter().rposition(|it| !matches!(it.op, Op::Phi | Op::Alias));
        let end = end.filter(|&end| code[end].op == Op::EndLoop)?;
        let mut nesting = 1;
        let start = code[..end].iter().rposition(|it| {
            nesting += i32::from(it.op == Op::EndLoop) - i32::from(it.op == Op::Loop);
            nesting == 0
        })?;
        self.steps = self.steps.saturating_add(((phi - start) / 64) as u32);
        let (mut conditions, mut exits) = (Vec::new(), Vec::new());
        // For each open `if`: its place among the conditions, and the arm that has jumped away.
        let mut branches: Vec<(usize, Option<bool>)> = Vec::new();
        for (index, made) in code[..end].iter().enumerate().skip(start + 1) {
            match made.op {
                Op::Loop => nesting += 1,
                Op::EndLoop => nesting -= 1,
                _ if nesting > 0 => {}
                Op::If => {
                    branches.push((conditions.len(), None));
                    conditions.push((self.function.operands_at(index)[0], true));
                }
                Op::Else | Op::EndIf => {
                    let (place, jumped) = *branches.last()?;
                    let (condition, _) = conditions.drain(place..).next()?;
                    if made.op == Op::Else {
                        conditions.push((condition, false));
                    } else {
                        branches.pop();
                        conditions.extend(jumped.map(|arm| (condition, !arm)));
                    }
                }
                Op::Break | Op::Continue | Op::Return => {
                    exits.extend((made.op == Op::Break).then(|| conditions.clone()));
                    if let Some((place, jumped)) = branches.last_mut() {
                        *jumped = Some(conditions[*place].1);
                    }
                }
                _ => {}
            }
        }
        Some(exits)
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
                return Some(if is_empty { self.mask(own, 0)?.opposite() } else { Lanes::all() });
            }
        }
        let lanes = self.mask(condition, 0)?;
        Some(if holds { lanes } else { lanes.opposite() })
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
            return Some(known.1.clone());
        }
        self.step(depth)?;
        let function = self.function;
        let ones = if function.type_of(value) == Width::B1 { 1 } else { u32::MAX.into() };
        let made = function.definition(value);
        let operands = made.map_or(&[][..], |made| function.operands(made));
        let own = self.word;
        let mut operand = |position: usize| self.mask(operands[position], depth + 1);
        let lanes = match made.map(|made| (made.op, made.immediate as usize)) {
            None if function.constant(value) == Some(0) => Lanes::none(),
            None if function.constant(value) == Some(ones) => Lanes::all(),
            Some((Op::Alias, _)) => operand(0)?,
            Some((Op::Ballot, word)) if word == own => operand(0)?,
            Some((Op::LaneBit, _)) => operand(own)?,
            Some((Op::Not, _)) => operand(0)?.opposite(),
            Some((Op::And, _)) => operand(0)?.and(&operand(1)?),
            Some((Op::Or, _)) => operand(0)?.or(&operand(1)?),
            Some((Op::Xor, _)) => operand(0)?.with(&operand(1)?, |left, right| left ^ right),
            Some((Op::Select, _)) => {
                let condition = operand(0)?;
                condition.and(&operand(1)?).or(&operand(2)?.without(&condition))
            }
            Some((Op::Phi, _)) => self.shrinking(value, operands, depth)?,
            _ => self.unknown(value)?,
        };
        self.masks.push((value, lanes.clone()));
        Some(lanes)
    }

    /// A phi is unknown. But if its other operands are within it, as in a loop that lanes leave, it is within its first.
    fn shrinking(&mut self, phi: Value, operands: &[Value], depth: u32) -> Option<Lanes> {
        let own = self.unknown(phi)?;
        let (known, unknowns) = (self.masks.len(), self.unknowns.len());
        self.masks.push((phi, own.clone()));
        let shrinks = operands[1..].iter().all(|&it| {
            it.is_none() || self.mask(it, depth + 1).is_some_and(|it| it.without(&own).is_empty())
        });
        self.masks.truncate(known);
        self.unknowns.truncate(unknowns);
        Some(if shrinks && operands[0].is_some() {
            own.and(&self.mask(operands[0], depth + 1)?)
        } else {
            own
        })
    }

    fn unknown(&mut self, value: Value) -> Option<Lanes> {
        let number = self.unknowns.len();
        self.unknowns.push(value);
        (number < MOST_UNKNOWNS).then(|| Lanes::of_unknown(number))
    }
}
