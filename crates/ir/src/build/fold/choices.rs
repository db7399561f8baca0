//! Conditions, selects, and the masks of all ones that are made from them.

use crate::{Builder, Instruction, Op, Type, Value};

impl Builder {
    /// The condition and the arms of `value`, if it selects between two constants.
    #[inline]
    pub(super) fn choice(&self, value: Value) -> Option<(Value, u64, u64)> {
        let [condition, if_true, if_false] = self.function.operands_of(value, Op::Select)?;
        Some((condition, self.as_constant(if_true)?, self.as_constant(if_false)?))
    }

    pub(super) fn choose(
        &mut self,
        ty: Type,
        condition: Value,
        if_true: u64,
        if_false: u64,
    ) -> Value {
        let (if_true, if_false) = (self.constant(ty, if_true), self.constant(ty, if_false));
        self.select(condition, if_true, if_false)
    }

    /// The condition of `value`, if it is all ones where that holds and else zero.
    pub(super) fn mask_condition(&self, value: Value) -> Option<Value> {
        let (condition, if_true, if_false) = self.choice(value)?;
        (if_true == self.type_of(value).mask() && if_false == 0).then_some(condition)
    }

    pub(super) fn fold_logic(&mut self, op: Op, left: Value, right: Value) -> Option<Value> {
        if matches!(op, Op::Equal | Op::NotEqual) {
            let differ = self.xor(left, right);
            return Some(if op == Op::Equal { self.not(differ) } else { differ });
        }
        for (known, other) in [(left, right), (right, left)] {
            if let Some(truth) = self.truth_of(known) {
                return self.fold_with_constant(op, other, truth.into());
            }
            let Some(&Instruction { op: inner, slots: [first, second, _], .. }) =
                self.function.definition(known)
            else {
                continue;
            };
            let contains_other = first == other || second == other;
            match (op, inner) {
                (_, Op::Not) if contains_other => return Some(self.bool(op != Op::And)),
                (Op::And, Op::And) | (Op::Or, Op::Or) if contains_other => return Some(known),
                (Op::And, Op::Or) | (Op::Or, Op::And) if contains_other => return Some(other),
                _ => {}
            }
        }
        None
    }

    /// Logic on all-ones masks goes back to the conditions that made them.
    pub(super) fn fold_masks(&mut self, op: Op, left: Value, right: Value) -> Option<Value> {
        Some(match (self.mask_condition(left), self.mask_condition(right)) {
            (Some(first), Some(second)) => {
                let condition = self.binary(op, first, second);
                self.choose(self.type_of(left), condition, u64::MAX, 0)
            }
            (Some(condition), None) if op == Op::And => self.keep_if(condition, right),
            (None, Some(condition)) if op == Op::And => self.keep_if(condition, left),
            _ => return None,
        })
    }

    pub(super) fn fold_select(
        &mut self,
        condition: Value,
        if_true: Value,
        if_false: Value,
    ) -> Option<Value> {
        if let Some(truth) = self.truth_of(condition) {
            return Some(if truth { if_true } else { if_false });
        }
        if if_true == if_false {
            return Some(if_true);
        }
        if self.type_of(if_true) == Type::B1 {
            return self.fold_logical_select(condition, if_true, if_false);
        }
        let is_mask = self.as_constant(if_false) == Some(0) && self.as_constant(if_true).is_some();
        if !is_mask && let Some([opposite, ..]) = self.function.operands_of(condition, Op::Not) {
            return Some(self.select(opposite, if_false, if_true));
        }
        // One level each, so that a long chain of selects cannot make this recurse.
        let arm = |value: Value, position: usize| match self.function.operands_of(value, Op::Select)
        {
            Some(inner) if inner[0] == condition => inner[position],
            _ => value,
        };
        let arms = [arm(if_true, 1), arm(if_false, 2)];
        if arms[0] == arms[1] {
            return Some(arms[0]);
        }
        Some(self.unfolded(Op::Select, self.type_of(if_true), [condition, arms[0], arms[1]]))
    }

    fn fold_logical_select(
        &mut self,
        condition: Value,
        if_true: Value,
        if_false: Value,
    ) -> Option<Value> {
        Some(match (self.truth_of(if_true), self.truth_of(if_false)) {
            (Some(true), _) => self.or(condition, if_false),
            (_, Some(false)) => self.and(condition, if_true),
            (Some(false), _) => {
                let opposite = self.not(condition);
                self.and(opposite, if_false)
            }
            (_, Some(true)) => {
                let opposite = self.not(condition);
                self.or(opposite, if_true)
            }
            _ => return None,
        })
    }
}
