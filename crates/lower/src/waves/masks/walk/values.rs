//! What is known of each value.

use shadelift_ir::{Effect, Instruction, Op, Signature, TextureOperands, Type, Value};

use super::{Stop, Walker};
use crate::waves::masks::conditions::{ALWAYS, Condition, NEVER};

/// How many masked writes in front of a detour are looked through.
const LOOK_BACK: usize = 8;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::waves::masks) enum Fact {
    /// It is never looked at.
    #[default]
    Absent,
    /// When it is true.
    Bit(Condition),
    /// Equal symbols are equal values. Outside `junk`, the wave and the output agree on it.
    Word { symbol: Symbol, junk: Condition },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::waves::masks) enum Symbol {
    /// A constant, or a value as it was before the detour.
    Given(Value),
    Made(u32),
}

/// Two values that are equal, or the first less than the second.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Comparison(Op, Value, Operand);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Operand {
    Value(Value),
    Constant(u64),
}

impl Walker<'_> {
    /// What is known of `value` on the current path.
    pub(super) fn fact(&mut self, value: Value) -> Fact {
        match self.recorded(value) {
            Fact::Bit(truth) => Fact::Bit(self.conditions.given(self.position.path, truth)),
            Fact::Word { symbol: Symbol::Given(value), .. } => self.before_masked_writes(value),
            fact => fact,
        }
    }

    #[inline(always)]
    fn recorded(&self, value: Value) -> Fact {
        let given = Fact::Word { symbol: Symbol::Given(value), junk: NEVER };
        match (value.instruction(), self.function.constant(value)) {
            (Some(index), _) if self.detour.is_none() => self.trace.facts[index],
            (Some(index), _) => match (self.fact_in_detour(index), self.trace.facts[index]) {
                (Some(fact), _) | (None, fact @ Fact::Bit(_)) => fact,
                _ => given,
            },
            (_, Some(bits)) if self.function.type_of(value) == Type::B1 => {
                Fact::Bit((bits != 0).into())
            }
            (_, Some(_)) => given,
            _ => Fact::Absent,
        }
    }

    /// The builder merges selects on one condition, so what a region leaves alone in an idle lane may go
    /// by an older name there than on the edge that skips it.
    fn before_masked_writes(&mut self, mut value: Value) -> Fact {
        for _ in 0..LOOK_BACK {
            let Some([condition, arms @ ..]) = self.function.operands_of(value, Op::Select) else {
                break;
            };
            let Some(Fact::Bit(truth)) = condition.instruction().map(|it| self.trace.facts[it])
            else {
                break;
            };
            match self.conditions.given(self.position.path, truth).as_constant() {
                Some(holds) => value = arms[usize::from(!holds)],
                None => break,
            }
        }
        Fact::Word { symbol: Symbol::Given(value), junk: NEVER }
    }

    pub(super) fn truth(&mut self, value: Value) -> Condition {
        match self.fact(value) {
            Fact::Bit(truth) => truth,
            _ => self.conditions.unknown(),
        }
    }

    #[inline]
    pub(super) fn junk_in(&mut self, fact: Fact) -> Condition {
        match fact {
            Fact::Absent => NEVER,
            Fact::Bit(truth) => self.conditions.decided_by_junk(truth),
            Fact::Word { junk, .. } => junk,
        }
    }

    /// Whether the wave and the output, both being here, may disagree on it.
    pub(super) fn may_be_junk(&mut self, fact: Fact) -> bool {
        match fact {
            Fact::Bit(truth) if self.conditions.has_junk(truth) => {
                let here = self.conditions.and(self.position.path, truth);
                self.conditions.has_junk(here)
            }
            Fact::Word { junk, .. } => !self.conditions.forces(self.position.path, junk, NEVER),
            _ => false,
        }
    }

    /// A value of which nothing is known, but when it may be junk.
    #[inline]
    pub(super) fn fresh(&mut self, ty: Type, junk: Condition) -> Fact {
        if ty == Type::B1 {
            let truth = self.conditions.unknown();
            return self.spoiled(Fact::Bit(truth), junk);
        }
        self.last_symbol += 1;
        Fact::Word { symbol: Symbol::Made(self.last_symbol), junk }
    }

    /// `fact`, but junk where `spoiled` holds.
    pub(super) fn spoiled(&mut self, fact: Fact, spoiled: Condition) -> Fact {
        match fact {
            _ if spoiled == NEVER => fact,
            Fact::Bit(truth) => {
                let junk = self.conditions.junk();
                Fact::Bit(self.conditions.choose(spoiled, junk, truth))
            }
            _ => {
                let junk = self.junk_in(fact);
                let junk = self.conditions.or(junk, spoiled);
                self.fresh(Type::B32, junk)
            }
        }
    }

    /// The result of a select, or of a phi.
    pub(super) fn either(&mut self, condition: Condition, if_true: Fact, if_false: Fact) -> Fact {
        match (if_true, if_false) {
            (fact, Fact::Absent) | (Fact::Absent, fact) => fact,
            (Fact::Bit(first), Fact::Bit(second)) => {
                Fact::Bit(self.conditions.choose(condition, first, second))
            }
            _ if if_true == if_false => if_true,
            _ => {
                let [first, second] = [if_true, if_false].map(|arm| self.junk_in(arm));
                let chosen = self.conditions.choose(condition, first, second);
                let choice = self.conditions.decided_by_junk(condition);
                let junk = self.conditions.or(chosen, choice);
                self.fresh(Type::B32, junk)
            }
        }
    }

    pub(super) fn evaluate(&mut self, instruction: &Instruction) -> Result<Fact, Stop> {
        let (op, ty, operands) =
            (instruction.op, instruction.ty, self.function.operands(instruction));
        if ty == Type::B1 && matches!(op, Op::Not | Op::And | Op::Or | Op::Xor) {
            return Ok(Fact::Bit(self.logic(op, operands)));
        }
        if let (Op::Select, &[condition, if_true, if_false]) = (op, operands) {
            return Ok(match self.truth(condition) {
                ALWAYS => self.fact(if_true),
                NEVER => self.fact(if_false),
                truth => {
                    let arms = [self.fact(if_true), self.fact(if_false)];
                    self.either(truth, arms[0], arms[1])
                }
            });
        }
        if is_seen(instruction, operands) {
            self.expose(operands)?;
            return Ok(self.fresh(ty, NEVER));
        }
        let junk = self.junk_among(operands);
        if op.signature() == Signature::Compare && !op.is_float() && self.detour.is_none() {
            let truth = self.comparison(op, operands[0], operands[1]);
            return Ok(self.spoiled(Fact::Bit(truth), junk));
        }
        Ok(self.fresh(ty, junk))
    }

    #[inline(always)]
    pub(super) fn junk_among(&mut self, operands: &[Value]) -> Condition {
        if self.checks.is_none() {
            return NEVER;
        }
        if self.is_parted() {
            return ALWAYS;
        }
        let junk = operands.iter().fold(NEVER, |all, &operand| {
            let junk = self.junk_in(self.recorded(operand));
            self.conditions.or(all, junk)
        });
        self.conditions.given(self.position.path, junk)
    }

    fn logic(&mut self, op: Op, operands: &[Value]) -> Condition {
        let left = self.truth(operands[0]);
        let right = operands.get(1).map_or(ALWAYS, |&operand| self.truth(operand));
        match op {
            Op::And => self.conditions.and(left, right),
            Op::Or => self.conditions.or(left, right),
            _ => self.conditions.xor(left, right),
        }
    }

    /// Compilers test a condition and its opposite with two instructions, so both get one unknown.
    fn comparison(&mut self, op: Op, left: Value, right: Value) -> Condition {
        let (op, left, right, is_opposite) = match op {
            Op::NotEqual => (Op::Equal, left, right, true),
            Op::ULessEqual => (Op::ULess, right, left, true),
            Op::SLessEqual => (Op::SLess, right, left, true),
            _ => (op, left, right, false),
        };
        let (function, mask) = (self.function, self.function.type_of(left).mask());
        let largest = if op == Op::SLess { mask >> 1 } else { mask };
        let (key, is_opposite) = match (function.constant(left), function.constant(right)) {
            // `c < x` is the opposite of `x < c + 1`.
            (Some(bound), _) if op != Op::Equal && bound != largest => {
                let next = Operand::Constant(bound.wrapping_add(1) & mask);
                (Comparison(op, right, next), !is_opposite)
            }
            (_, Some(bound)) => (Comparison(op, left, Operand::Constant(bound)), is_opposite),
            _ => (Comparison(op, left, Operand::Value(right)), is_opposite),
        };
        let truth = *self.comparisons.entry(key).or_insert_with(|| self.conditions.unknown());
        self.conditions.xor(truth, is_opposite.into())
    }
}

/// Whether memory or another lane can tell that this lane runs `instruction`, or with what.
fn is_seen(instruction: &Instruction, operands: &[Value]) -> bool {
    match instruction.op.effect() {
        Effect::Pure | Effect::Reads => false,
        _ if instruction.op == Op::Sample => {
            TextureOperands::from_operands(operands).has_implicit_level()
        }
        _ => true,
    }
}
