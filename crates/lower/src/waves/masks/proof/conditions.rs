//! Boolean functions of unknown facts, as reduced ordered decision diagrams (Bryant, 1986): equal
//! functions have equal handles. Newer unknowns are nearer the root, so that a masked write, which puts
//! new conditions in front of an old value, adds few nodes.

use rustc_hash::FxHashMap;

/// Past either, the diagrams are given up.
const MOST_NODES: usize = 1 << 17;
const DEEPEST: u32 = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Condition(pub u32);

pub(super) const NEVER: Condition = Condition(0);
pub(super) const ALWAYS: Condition = Condition(1);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    unknown: u32,
    /// If it is false, and if it is true.
    branches: [Condition; 2],
}

#[derive(Default)]
pub(super) struct Conditions {
    nodes: Vec<Node>,
    unique: FxHashMap<Node, Condition>,
    choices: FxHashMap<[Condition; 3], Condition>,
    /// For each node, the last walk that met it.
    visits: Vec<u64>,
    walk: u64,
    /// How many unknowns have been made. They are numbered from 1.
    pub unknowns: u32,
    /// A limit was passed, and every answer since is meaningless.
    pub has_overflowed: bool,
}

impl Conditions {
    /// Forgets everything, and gives the work that was done.
    pub fn restart(&mut self) -> usize {
        const KEPT_CAPACITY: usize = 256;
        let work = self.choices.len();
        self.nodes.clear();
        self.nodes.extend([NEVER, ALWAYS].map(|leaf| Node { unknown: 0, branches: [leaf; 2] }));
        self.unique.clear();
        self.unique.shrink_to(KEPT_CAPACITY);
        self.choices.clear();
        self.choices.shrink_to(KEPT_CAPACITY);
        (self.unknowns, self.has_overflowed) = (0, false);
        work
    }

    pub fn unknown(&mut self) -> Condition {
        self.unknowns += 1;
        self.node(Node { unknown: self.unknowns, branches: [NEVER, ALWAYS] })
    }

    fn node(&mut self, node: Node) -> Condition {
        if node.branches[0] == node.branches[1] {
            return node.branches[0];
        }
        *self.unique.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            Condition(self.nodes.len() as u32 - 1)
        })
    }

    /// Whether its diagram has more than `most` nodes.
    pub fn is_larger_than(&mut self, condition: Condition, most: usize) -> bool {
        if condition.0 as usize <= most {
            return false;
        }
        self.walk += 1;
        self.visits.resize(self.nodes.len(), 0);
        let (mut pending, mut count) = (vec![condition], 0);
        while let Some(Condition(node)) = pending.pop().filter(|_| count <= most) {
            if std::mem::replace(&mut self.visits[node as usize], self.walk) != self.walk {
                count += 1;
                pending.extend(self.nodes[node as usize].branches);
            }
        }
        count > most
    }

    pub fn not(&mut self, operand: Condition) -> Condition {
        self.choose(operand, NEVER, ALWAYS)
    }

    pub fn and(&mut self, left: Condition, right: Condition) -> Condition {
        self.choose(left, right, NEVER)
    }

    pub fn and_not(&mut self, left: Condition, right: Condition) -> Condition {
        self.choose(right, NEVER, left)
    }

    pub fn or(&mut self, left: Condition, right: Condition) -> Condition {
        self.choose(left, ALWAYS, right)
    }

    pub fn xor(&mut self, left: Condition, right: Condition) -> Condition {
        if left == right {
            return NEVER;
        }
        let opposite = self.not(right);
        self.choose(left, opposite, right)
    }

    #[inline]
    pub fn choose(
        &mut self,
        condition: Condition,
        if_true: Condition,
        if_false: Condition,
    ) -> Condition {
        self.choose_within([condition, if_true, if_false], DEEPEST)
    }

    fn choose_within(&mut self, operands: [Condition; 3], depth: u32) -> Condition {
        match operands {
            [ALWAYS, result, _] | [NEVER, _, result] | [result, ALWAYS, NEVER] => return result,
            [_, if_true, if_false] if if_true == if_false => return if_true,
            _ => {}
        }
        if let Some(&known) = self.choices.get(&operands) {
            return known;
        }
        self.has_overflowed |= depth == 0 || self.choices.len() > MOST_NODES;
        if self.has_overflowed {
            return NEVER;
        }
        let nodes = operands.map(|operand| self.nodes[operand.0 as usize]);
        let unknown = nodes[0].unknown.max(nodes[1].unknown).max(nodes[2].unknown);
        let branches = [0, 1].map(|branch| {
            let restricted = [0, 1, 2].map(|it| {
                if nodes[it].unknown == unknown { nodes[it].branches[branch] } else { operands[it] }
            });
            self.choose_within(restricted, depth - 1)
        });
        let result = self.node(Node { unknown, branches });
        self.choices.insert(operands, result);
        result
    }

    /// Where some values of the unknowns after the first `kept` make `condition` hold.
    pub fn forget_after(&mut self, kept: u32, condition: Condition) -> Condition {
        self.forget_within(kept, condition, DEEPEST)
    }

    fn forget_within(&mut self, kept: u32, condition: Condition, depth: u32) -> Condition {
        let node = self.nodes[condition.0 as usize];
        if node.unknown <= kept {
            return condition;
        }
        // No choice that is looked up has a constant condition, so these keys are free.
        let key = [NEVER, condition, Condition(kept)];
        if let Some(&known) = self.choices.get(&key) {
            return known;
        }
        self.has_overflowed |= depth == 0;
        if self.has_overflowed {
            return ALWAYS;
        }
        let [if_false, if_true] =
            node.branches.map(|branch| self.forget_within(kept, branch, depth - 1));
        let result = self.or(if_false, if_true);
        self.choices.insert(key, result);
        result
    }
}
