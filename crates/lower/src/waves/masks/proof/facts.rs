//! What is known of each value in the two runs.

use shadelift_ir::{Effect, Instruction, Op, Signature, Type, Value};

use super::conditions::{ALWAYS, Condition, NEVER};
use super::{Answer, Both, Prover, Seen};

/// How far the code in front of the vote is followed. What lies further back is unknown.
const LOOK_BACK: u32 = 8;
/// In nodes.
const LARGEST_CONDITION: usize = 1024;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Fact {
    /// The value in the first run, as a hash of how it was computed: equal symbols are equal values.
    pub symbol: u64,
    /// When the second run may have another value.
    pub differs: Condition,
    /// For a 1-bit value, when it is true.
    pub truth: Both,
}

fn mix(state: u64, word: u64) -> u64 {
    let product =
        u128::from(state ^ 0x243f_6a88_85a3_08d3) * u128::from(word ^ 0x9e37_79b9_7f4a_7c15);
    (product as u64 ^ (product >> 64) as u64).wrapping_add(state.rotate_left(31))
}

fn constant_symbol(ty: Type, bits: u64) -> u64 {
    mix(ty as u64, bits)
}

impl Prover<'_> {
    pub(super) fn boolean(&mut self, truth: Both) -> Fact {
        Fact { symbol: truth[0].0.into(), differs: self.conditions.xor(truth[0], truth[1]), truth }
    }

    /// A value of which nothing is known, but when the runs may differ on it.
    pub(super) fn unknown(&mut self, ty: Type, differs: Condition) -> Fact {
        self.symbols += 1;
        self.named(ty, mix(u64::MAX, self.symbols), differs)
    }

    fn named(&mut self, ty: Type, symbol: u64, differs: Condition) -> Fact {
        if ty != Type::B1 {
            return Fact { symbol, differs, ..Fact::default() };
        }
        let first = *self.comparisons.entry(symbol).or_insert_with(|| self.conditions.unknown());
        let other = if differs == NEVER { first } else { self.conditions.unknown() };
        let second = self.conditions.choose(differs, other, first);
        self.boolean([first, second])
    }

    /// Says less of a value whose conditions have grown large. Those are leftovers in unused masks, mostly.
    pub(super) fn coarsened(&mut self, fact: Fact, ty: Type) -> Fact {
        if self.conditions.is_larger_than(fact.truth[0], LARGEST_CONDITION)
            || self.conditions.is_larger_than(fact.differs, LARGEST_CONDITION)
        {
            let differs = self.conditions.and(fact.differs, self.path[1]);
            let differs = if self.conditions.is_larger_than(differs, LARGEST_CONDITION) {
                ALWAYS
            } else {
                differs
            };
            return self.unknown(ty, differs);
        }
        fact
    }

    pub(super) fn fact(&mut self, value: Value) -> Fact {
        self.fact_looking_back(value, LOOK_BACK)
    }

    fn fact_looking_back(&mut self, value: Value, depth: u32) -> Fact {
        let (function, ty) = (self.function, self.function.type_of(value));
        let Some(index) = value.instruction() else {
            let bits = function.constant(value).unwrap_or(0);
            return if ty == Type::B1 {
                self.boolean([Condition(bits as u32); 2])
            } else {
                self.named(ty, constant_symbol(ty, bits), NEVER)
            };
        };
        if self.facts[index].0 != self.proof {
            let earlier = depth.checked_sub(1).and_then(|depth| self.earlier(index, depth));
            let fact = earlier.unwrap_or_else(|| self.unknown(ty, NEVER));
            self.facts[index] = (self.proof, fact);
        }
        self.facts[index].1
    }

    /// What is known of an instruction in front of the vote. In an idle lane, masked writes changed nothing.
    fn earlier(&mut self, index: usize, depth: u32) -> Option<Fact> {
        let (function, instruction) = (self.function, &self.function.instructions[index]);
        match (instruction.op, function.operands(instruction)) {
            (Op::Select, &[condition, _, old]) if instruction.ty != Type::B1 => {
                let [writes, _] = self.fact_looking_back(condition, depth).truth;
                (self.conditions.and(writes, self.idle) == NEVER)
                    .then(|| self.fact_looking_back(old, depth))
            }
            (Op::Phi, &[first, second])
                if function.instructions[instruction.partner()].op == Op::EndIf =>
            {
                let arms = [first.present()?, second.present()?]
                    .map(|arm| self.fact_looking_back(arm, depth));
                if instruction.ty != Type::B1 {
                    return (arms[0] == arms[1]).then_some(arms[0]);
                }
                let start = function.instructions[instruction.partner()].partner();
                let [condition, _] =
                    self.fact_looking_back(function.operands_at(start)[0], depth).truth;
                let truth = self.conditions.choose(condition, arms[0].truth[0], arms[1].truth[0]);
                Some(self.boolean([truth; 2]))
            }
            _ => self.logic(instruction, depth),
        }
    }

    fn logic(&mut self, instruction: &Instruction, depth: u32) -> Option<Fact> {
        if instruction.op.signature() == Signature::Compare && !instruction.op.is_float() {
            return Some(self.comparison(instruction));
        }
        if instruction.ty != Type::B1
            || !matches!(instruction.op, Op::Not | Op::And | Op::Or | Op::Xor | Op::Select)
        {
            return None;
        }
        let mut operands = [[NEVER; 2]; 3];
        for (truth, &operand) in operands.iter_mut().zip(self.function.operands(instruction)) {
            *truth = self.fact_looking_back(operand, depth).truth;
        }
        let truth =
            self.in_both(operands, |conditions, [first, second, third]| match instruction.op {
                Op::Not => conditions.not(first),
                Op::And => conditions.and(first, second),
                Op::Or => conditions.or(first, second),
                Op::Xor => conditions.xor(first, second),
                _ => conditions.choose(first, second, third),
            });
        Some(self.boolean(truth))
    }

    /// Compilers test a condition and its opposite with two instructions, so both get one unknown.
    fn comparison(&mut self, instruction: &Instruction) -> Fact {
        let (function, operands) = (self.function, self.function.operands(instruction));
        let (op, [left, right], mut is_opposite) = match instruction.op {
            Op::NotEqual => (Op::Equal, [operands[0], operands[1]], true),
            Op::ULessEqual => (Op::ULess, [operands[1], operands[0]], true),
            Op::SLessEqual => (Op::SLess, [operands[1], operands[0]], true),
            op => (op, [operands[0], operands[1]], false),
        };
        let (ty, facts) = (function.type_of(left), [self.fact(left), self.fact(right)]);
        let largest = if op == Op::SLess { ty.mask() >> 1 } else { ty.mask() };
        let mut symbols = facts.map(|fact| fact.symbol);
        if let Some(bound) =
            function.constant(left).filter(|&bound| op != Op::Equal && bound != largest)
        {
            // `c < x` is the opposite of `x < c + 1`.
            symbols = [symbols[1], constant_symbol(ty, bound.wrapping_add(1) & ty.mask())];
            is_opposite = !is_opposite;
        }
        let differs = self.conditions.or(facts[0].differs, facts[1].differs);
        let truth =
            self.named(Type::B1, mix(mix(op as u64, symbols[0]), symbols[1]), differs).truth;
        let truth = self.in_both(
            [truth],
            |conditions, [truth]| if is_opposite { conditions.not(truth) } else { truth },
        );
        self.boolean(truth)
    }

    /// `ALWAYS` or `NEVER`, if that is what a condition is in each run that comes here.
    fn decided(&mut self, truth: Both) -> Option<Condition> {
        match self
            .in_both([self.path, truth], |conditions, [path, truth]| conditions.and(path, truth))
        {
            [NEVER, NEVER] => Some(NEVER),
            holds => (holds == self.path).then_some(ALWAYS),
        }
    }

    pub(super) fn evaluate(
        &mut self,
        instruction: &Instruction,
        answer: Option<Answer>,
    ) -> Result<Fact, Seen> {
        let operands = self.function.operands(instruction);
        if let Some(Answer { running, when_idle }) = answer {
            let (own, running) = (self.fact(operands[0]).truth, self.fact(running).truth);
            let idle = if when_idle { ALWAYS } else { NEVER };
            let truth = self.in_both([running, own], |conditions, [running, own]| {
                conditions.choose(running, own, idle)
            });
            return Ok(self.boolean(truth));
        }
        if let Some(fact) = self.logic(instruction, LOOK_BACK) {
            return Ok(self
                .decided(fact.truth)
                .map_or(fact, |constant| self.boolean([constant; 2])));
        }
        if let (Op::Select, &[condition, if_true, if_false]) = (instruction.op, operands) {
            return Ok(self.select(condition, [if_true, if_false]));
        }
        let kind =
            instruction.op as u64 | (instruction.ty as u64) << 8 | instruction.flags.bits() << 16;
        let (mut symbol, mut differs) = (mix(kind, instruction.immediate.into()), NEVER);
        for &operand in operands {
            let operand = self.fact(operand);
            (symbol, differs) =
                (mix(symbol, operand.symbol), self.conditions.or(differs, operand.differs));
        }
        match instruction.op.effect() {
            Effect::Pure => Ok(self.named(instruction.ty, symbol, differs)),
            Effect::Reads => Ok(self.unknown(instruction.ty, differs)),
            _ if self.is_parted() || self.conditions.and(self.path[1], differs) != NEVER => {
                Err(Seen)
            }
            _ => Ok(self.unknown(instruction.ty, NEVER)),
        }
    }

    fn select(&mut self, condition: Value, arms: [Value; 2]) -> Fact {
        let condition = self.fact(condition);
        if let Some(constant) = self.decided(condition.truth) {
            return self.fact(arms[usize::from(constant == NEVER)]);
        }
        let [if_true, if_false] = arms.map(|arm| self.fact(arm));
        let differs = self.conditions.choose(condition.truth[1], if_true.differs, if_false.differs);
        if if_true.symbol == if_false.symbol {
            return Fact { differs, ..if_true };
        }
        let symbol = mix(mix(condition.symbol, if_true.symbol), if_false.symbol);
        Fact { symbol, differs: self.conditions.or(differs, condition.differs), ..Fact::default() }
    }
}
