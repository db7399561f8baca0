//! The comparisons that the branches around an instruction, and the exits before it, have decided.

use shadelift_ir::{Function, Op, Value};

/// How a value stands to another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Relation {
    Below { is_signed: bool, gap: u8 },
    Above { is_signed: bool, gap: u8 },
    Unequal,
}

#[derive(Clone, Copy)]
pub(super) struct Condition {
    value: Value,
    pub relation: Relation,
    pub other: Value,
    /// It holds after the first of these indices, up to and at the second.
    reach: [usize; 2],
}

/// Sorted by value, and then by where they start to hold. Empty until they are collected.
#[derive(Default)]
pub(super) struct Conditions {
    all: Vec<Condition>,
    is_collected: bool,
}

impl Conditions {
    /// Whether this has added any.
    pub fn collect_once(&mut self, function: &Function) -> bool {
        if std::mem::replace(&mut self.is_collected, true) {
            return false;
        }
        let code = &function.instructions;
        let exits = |end: usize| matches!(code[end - 1].op, Op::Break | Op::Continue | Op::Return);
        let mut arm_ends = Vec::new();
        for (index, instruction) in code.iter().enumerate() {
            match instruction.op {
                Op::If => {
                    let (middle, end) = (instruction.partner(), function.end_of(index));
                    let rest = arm_ends.last().copied().unwrap_or(usize::MAX);
                    let condition = function.operands(instruction)[0];
                    self.add(function, condition, true, [index, middle], 0);
                    self.add(function, condition, false, [middle, end], 0);
                    if exits(middle) != exits(end) {
                        self.add(function, condition, exits(end), [end, rest], 0);
                    }
                    arm_ends.push(middle);
                }
                Op::Loop => arm_ends.push(instruction.partner()),
                Op::Else => {
                    arm_ends.last_mut().into_iter().for_each(|it| *it = instruction.partner())
                }
                Op::EndIf | Op::EndLoop => drop(arm_ends.pop()),
                _ => {}
            }
        }
        self.all.sort_by_key(|condition| (condition.value, condition.reach[0]));
        !self.all.is_empty()
    }

    fn add(
        &mut self,
        function: &Function,
        condition: Value,
        holds: bool,
        reach: [usize; 2],
        depth: u32,
    ) {
        const DEEPEST: u32 = 4;
        let Some(instruction) = function.definition(condition).filter(|_| depth <= DEEPEST) else {
            return;
        };
        let (op, operands) = (instruction.op, function.operands(instruction));
        let relations = match (op, holds) {
            (Op::Not, _) => return self.add(function, operands[0], !holds, reach, depth + 1),
            (Op::And, true) | (Op::Or, false) => {
                return operands
                    .iter()
                    .for_each(|&it| self.add(function, it, holds, reach, depth + 1));
            }
            (Op::Equal, false) | (Op::NotEqual, true) => [Relation::Unequal; 2],
            (Op::ULess | Op::ULessEqual | Op::SLess | Op::SLessEqual, _) => {
                let is_signed = matches!(op, Op::SLess | Op::SLessEqual);
                let gap = u8::from(matches!(op, Op::ULess | Op::SLess) == holds);
                let [below, above] =
                    [Relation::Below { is_signed, gap }, Relation::Above { is_signed, gap }];
                if holds { [below, above] } else { [above, below] }
            }
            _ => return,
        };
        for (side, relation) in relations.into_iter().enumerate() {
            let (value, other) = (operands[side], operands[1 - side]);
            if value.instruction().is_some() {
                self.all.push(Condition { value, relation, other, reach });
            }
        }
    }

    /// The nearest few conditions on `value` that hold at `index`, outermost first.
    pub fn on(&self, value: Value, index: usize) -> impl Iterator<Item = &Condition> + Clone {
        const MOST: usize = 12;
        let end = self.all.partition_point(|it| (it.value, it.reach[0]) < (value, index));
        let nearest = self.all[end.saturating_sub(MOST)..end].iter();
        nearest.filter(move |condition| condition.value == value && index <= condition.reach[1])
    }
}
