//! Boolean functions of unknown facts, as reduced ordered decision diagrams (Bryant, 1986): equal
//! functions have equal handles. Newer unknowns are nearer the root, so that a new condition in front of
//! an old path adds one node.
//!
//! An unknown is *junk* if it may have another value in the wave than in the output. No operation
//! fails: one that takes too long gives a new unknown, which stands for its result and says nothing of it.

const MOST_STEPS: u32 = 1024;
const DEEPEST: u32 = 128;
/// All operations together may take so many steps for each instruction, and so many in any case.
const STEPS_PER_INSTRUCTION: usize = 16;
const FREE_STEPS: usize = 1 << 18;
/// Each step may make a node.
const ALL_STEPS: usize = 1 << 21;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Condition(u32);

pub(super) const NEVER: Condition = Condition(0);
pub(super) const ALWAYS: Condition = Condition(1);

/// No choice that is remembered has a constant condition, so other results are kept under these.
const QUANTIFYING: Condition = NEVER;
const FORCING: Condition = ALWAYS;

impl Condition {
    pub fn as_constant(self) -> Option<bool> {
        (self.0 <= ALWAYS.0).then_some(self == ALWAYS)
    }
}

impl From<bool> for Condition {
    fn from(holds: bool) -> Self {
        Self(holds.into())
    }
}

/// An unknown goes by the number of the node that holds just where it does.
#[derive(Clone, Copy)]
struct Node {
    unknown: u32,
    newest_junk: u32,
    /// If the unknown is false, and if it is true.
    branches: [Condition; 2],
    /// The node that was first in its bucket before it.
    next: u32,
}

#[derive(Clone, Copy, Default)]
struct Remembered {
    operands: [Condition; 3],
    result: Condition,
    /// The aside that it belongs to, or 0.
    aside: u32,
}

pub(super) struct Conditions {
    nodes: Vec<Node>,
    buckets: Vec<u32>,
    results: Vec<Remembered>,
    /// The number of the current aside and its first node, or zeros.
    aside: u32,
    first_of_aside: u32,
    asides: u32,
    steps_left: usize,
    /// Those of the current operation.
    own_steps_left: u32,
}

fn place(key: [u32; 3], length: usize) -> usize {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let mix =
        |state: u64, word| (state.rotate_left(23) ^ u64::from(word)).wrapping_mul(GOLDEN_RATIO);
    (key.into_iter().fold(0, mix) >> 32) as usize & (length - 1)
}

impl Conditions {
    /// For a function of this many instructions.
    pub fn new(instructions: usize) -> Self {
        let leaf = |leaf| Node { unknown: 0, newest_junk: 0, branches: [leaf; 2], next: 0 };
        let size = instructions.next_power_of_two();
        Self {
            nodes: vec![leaf(NEVER), leaf(ALWAYS)],
            buckets: vec![0; size],
            results: vec![Remembered::default(); size.clamp(64, 1 << 14)],
            aside: 0,
            first_of_aside: 0,
            asides: 0,
            steps_left: (FREE_STEPS + instructions * STEPS_PER_INSTRUCTION).min(ALL_STEPS),
            own_steps_left: 0,
        }
    }

    /// Until [`Self::end_aside`], only new junk counts as junk.
    pub fn begin_aside(&mut self) {
        self.asides += 1;
        (self.aside, self.first_of_aside) = (self.asides, self.nodes.len() as u32);
    }

    /// Forgets every condition that was made in the aside.
    pub fn end_aside(&mut self) {
        for node in self.nodes.drain(self.first_of_aside as usize..).rev() {
            if node.branches != [NEVER, ALWAYS] {
                let key = [node.unknown, node.branches[0].0, node.branches[1].0];
                let bucket = place(key, self.buckets.len());
                self.buckets[bucket] = node.next;
            }
        }
        (self.aside, self.first_of_aside) = (0, 0);
    }

    pub fn unknown(&mut self) -> Condition {
        self.new_unknown(false)
    }

    pub fn junk(&mut self) -> Condition {
        self.new_unknown(true)
    }

    fn new_unknown(&mut self, is_junk: bool) -> Condition {
        let unknown = self.nodes.len() as u32;
        let newest_junk = if is_junk { unknown } else { 0 };
        self.nodes.push(Node { unknown, newest_junk, branches: [NEVER, ALWAYS], next: 0 });
        Condition(unknown)
    }

    #[inline]
    pub fn has_junk(&self, condition: Condition) -> bool {
        self.nodes[condition.0 as usize].newest_junk >= self.first_of_aside.max(1)
    }

    pub fn not(&mut self, operand: Condition) -> Condition {
        self.choose(operand, NEVER, ALWAYS)
    }

    #[inline]
    pub fn and(&mut self, left: Condition, right: Condition) -> Condition {
        self.choose(left, right, NEVER)
    }

    pub fn and_not(&mut self, left: Condition, right: Condition) -> Condition {
        self.choose(right, NEVER, left)
    }

    #[inline]
    pub fn or(&mut self, left: Condition, right: Condition) -> Condition {
        self.choose(left, ALWAYS, right)
    }

    pub fn xor(&mut self, left: Condition, right: Condition) -> Condition {
        let opposite = self.not(right);
        self.choose(left, opposite, right)
    }

    /// `condition`, or a constant if it is one wherever `premise` holds.
    #[inline]
    pub fn given(&mut self, premise: Condition, condition: Condition) -> Condition {
        if condition.as_constant().is_some() {
            return condition;
        }
        self.own_steps_left = MOST_STEPS;
        self.forced([premise, condition], DEEPEST).unwrap_or(condition)
    }

    /// Whether `condition` is the constant `outcome` wherever `premise` holds.
    #[inline]
    pub fn forces(&mut self, premise: Condition, condition: Condition, outcome: Condition) -> bool {
        premise == NEVER || self.given(premise, condition) == outcome
    }

    /// The constant that a condition is under a premise. It builds nothing, and stops at the first case against.
    fn forced(&mut self, [premise, condition]: [Condition; 2], depth: u32) -> Option<Condition> {
        match condition {
            NEVER | ALWAYS => return Some(condition),
            _ if premise == condition => return Some(ALWAYS),
            _ if premise.as_constant().is_some() => return None,
            _ => {}
        }
        let key = [FORCING, premise, condition];
        if let Some(known) = self.recall(key) {
            return known.as_constant().map(Condition::from);
        }
        let (depth, (_, cases)) = (self.step(depth)?, self.split([premise, condition]));
        let outcome = match cases {
            [[NEVER, _], only] | [only, [NEVER, _]] => self.forced(only, depth),
            [first, second] => {
                self.forced(first, depth).filter(|&it| self.forced(second, depth) == Some(it))
            }
        };
        self.remember(key, outcome.unwrap_or(condition));
        outcome
    }

    /// The newest unknown in `operands`, and what they are if it is false and if it is true.
    #[inline]
    fn split<const N: usize>(&self, operands: [Condition; N]) -> (u32, [[Condition; N]; 2]) {
        let nodes = operands.map(|operand| self.nodes[operand.0 as usize]);
        let unknown = nodes.iter().fold(0, |newest, node| node.unknown.max(newest));
        let mut cases = [operands; 2];
        for (position, node) in nodes.iter().enumerate().filter(|(_, it)| it.unknown == unknown) {
            [cases[0][position], cases[1][position]] = node.branches;
        }
        (unknown, cases)
    }

    /// Where junk may decide `condition`, or more.
    pub fn decided_by_junk(&mut self, condition: Condition) -> Condition {
        if !self.has_junk(condition) {
            return NEVER;
        }
        let outcomes = [condition, self.not(condition)].map(|outcome| {
            self.own_steps_left = MOST_STEPS;
            self.for_some_junk(outcome, DEEPEST).unwrap_or(ALWAYS)
        });
        self.and(outcomes[0], outcomes[1])
    }

    #[inline]
    pub fn choose(
        &mut self,
        condition: Condition,
        if_true: Condition,
        if_false: Condition,
    ) -> Condition {
        let operands = [condition, if_true, if_false];
        evident(operands).unwrap_or_else(|| {
            self.own_steps_left = MOST_STEPS;
            self.choose_within(operands, DEEPEST).unwrap_or_else(|| {
                self.new_unknown(operands.iter().any(|&operand| self.has_junk(operand)))
            })
        })
    }

    fn choose_within(&mut self, operands: [Condition; 3], depth: u32) -> Option<Condition> {
        if let Some(result) = evident(operands).or_else(|| self.recall(operands)) {
            return Some(result);
        }
        let (depth, (unknown, cases)) = (self.step(depth)?, self.split(operands));
        let if_false = self.choose_within(cases[0], depth)?;
        let if_true = self.choose_within(cases[1], depth)?;
        let result = self.node(unknown, [if_false, if_true]);
        Some(self.remember(operands, result))
    }

    /// Where some values of the junk make `condition` hold.
    fn for_some_junk(&mut self, condition: Condition, depth: u32) -> Option<Condition> {
        if !self.has_junk(condition) {
            return Some(condition);
        }
        let key = [QUANTIFYING, condition, Condition(self.aside)];
        if let Some(result) = self.recall(key) {
            return Some(result);
        }
        let (depth, node) = (self.step(depth)?, self.nodes[condition.0 as usize]);
        let if_false = self.for_some_junk(node.branches[0], depth)?;
        let if_true = self.for_some_junk(node.branches[1], depth)?;
        let result = if self.has_junk(Condition(node.unknown)) {
            self.choose_within([if_false, ALWAYS, if_true], depth)?
        } else {
            self.node(node.unknown, [if_false, if_true])
        };
        Some(self.remember(key, result))
    }

    /// Pays for a step, and gives the depth that is left below it.
    fn step(&mut self, depth: u32) -> Option<u32> {
        self.own_steps_left = self.own_steps_left.checked_sub(1)?;
        self.steps_left = self.steps_left.checked_sub(1)?;
        depth.checked_sub(1)
    }

    fn recall(&self, operands: [Condition; 3]) -> Option<Condition> {
        let known = &self.results[place(operands.map(|it| it.0), self.results.len())];
        let is_current = known.aside == 0 || known.aside == self.aside;
        (known.operands == operands && is_current).then_some(known.result)
    }

    fn remember(&mut self, operands: [Condition; 3], result: Condition) -> Condition {
        let place = place(operands.map(|it| it.0), self.results.len());
        self.results[place] = Remembered { operands, result, aside: self.aside };
        result
    }

    fn node(&mut self, unknown: u32, branches: [Condition; 2]) -> Condition {
        match branches {
            [NEVER, ALWAYS] => return Condition(unknown),
            [if_false, if_true] if if_false == if_true => return if_true,
            _ => {}
        }
        let parts = [unknown, branches[0].0, branches[1].0];
        let bucket = place(parts, self.buckets.len());
        let mut candidate = self.buckets[bucket];
        while candidate != 0 {
            let node = &self.nodes[candidate as usize];
            if (node.unknown, node.branches) == (unknown, branches) {
                return Condition(candidate);
            }
            candidate = node.next;
        }
        let newest_junk =
            parts.iter().fold(0, |newest, &part| self.nodes[part as usize].newest_junk.max(newest));
        let number = self.nodes.len() as u32;
        let next = std::mem::replace(&mut self.buckets[bucket], number);
        self.nodes.push(Node { unknown, newest_junk, branches, next });
        Condition(number)
    }
}

/// The result of a choice that needs no look at its operands.
#[inline]
fn evident(operands: [Condition; 3]) -> Option<Condition> {
    match operands {
        [ALWAYS, result, _] | [NEVER, _, result] | [result, ALWAYS, NEVER] => Some(result),
        [_, result, same] | [result, same, NEVER] | [result, ALWAYS, same] if result == same => {
            Some(result)
        }
        _ => None,
    }
}
