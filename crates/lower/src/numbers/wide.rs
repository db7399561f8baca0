//! Computes 64-bit integers in pairs of words.
//!
//! Each wide value becomes the `pack` of two words. Its users look through that, so every `pack` dies. A
//! host with 64-bit integers still has no bit counts, reversal or high products at that width.

use shadelift_ir::Type::{B32, B64};
use shadelift_ir::options::Feature;
use shadelift_ir::rewrite::{self, Pass};
use shadelift_ir::{
    Builder, Function, Instruction, Op, OpSet, Result, Routine, Shader, Type, Value,
};

use super::pair::Pair;
use super::term::{Term, call, compute, define, repeat};
use crate::Context;

const ALWAYS_IN_HALVES: [Op; 6] =
    [Op::PopCount, Op::HighestBit, Op::LowestBit, Op::BitReverse, Op::UMulHigh, Op::SMulHigh];

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    let (census, is_native) = (shader.census(), context.host.has(Feature::Int64));
    if census.has(Op::Clock) {
        context.require(Feature::Int64, "reading the clock")?;
    }
    let is_in_halves =
        |function: &Function, it: &Instruction| function.type_of(function.operands(it)[0]) == B64;
    let may_be_in_halves = census.has_any(&ALWAYS_IN_HALVES);
    if census.has_type(B64)
        && (!is_native
            || may_be_in_halves
                && shader.has_instruction(OpSet::of(&ALWAYS_IN_HALVES), is_in_halves))
    {
        rewrite::apply(shader, context.builder, &mut Wide { is_native })?;
    }
    Ok(())
}

struct Wide {
    is_native: bool,
}

impl Pass for Wide {
    fn replace(
        &mut self,
        builder: &mut Builder,
        instruction: &Instruction,
        operands: &[Value],
    ) -> Result<Option<Value>> {
        let Instruction { op, ty, .. } = *instruction;
        let is_concerned = ty == B64 || builder.type_of(operands[0]) == B64;
        Ok(is_concerned.then(|| compute(builder, operands, |terms| in_pairs(op, terms))).flatten())
    }

    fn operations(&self) -> OpSet {
        if self.is_native {
            OpSet::of(&ALWAYS_IN_HALVES)
        } else {
            OpSet::INTEGER.union(OpSet::FLOAT)
        }
    }

    fn splits(&self, ty: Type) -> bool {
        ty == B64 && !self.is_native
    }
}

fn in_pairs<'a>(op: Op, [first, second, third, _]: [Term<'a>; 4]) -> Option<Term<'a>> {
    let pair = match op {
        Op::Pack | Op::High | Op::Truncate => return None,
        Op::ZeroExtend => Pair::zero_extended(first),
        Op::SignExtend => Pair { low: first, high: first.binary(Op::SShr, 31) },
        Op::Select => Pair::of(third).unless(first, Pair::of(second)),
        Op::Shl => Pair::of(first).shifted_left(second),
        Op::UShr | Op::SShr => Pair::of(first).shifted_right(op, second),
        _ if second.value.is_none() => return unary(op, Pair::of(first)),
        _ => return binary(op, Pair::of(first), Pair::of(second)),
    };
    Some(pair.whole())
}

fn unary(op: Op, operand: Pair<'_>) -> Option<Term<'_>> {
    let (low, high) = (operand.low.unary(op), operand.high.unary(op));
    Some(match op {
        Op::Not => Pair { low, high }.whole(),
        Op::BitReverse => Pair { low: high, high: low }.whole(),
        Op::PopCount => low + high,
        Op::HighestBit => operand.highest_bit(),
        Op::LowestBit => low.min(high | 32),
        _ => return None,
    })
}

fn binary<'a>(op: Op, left: Pair<'a>, right: Pair<'a>) -> Option<Term<'a>> {
    let is_less = |high_op| left.compare(right, high_op, Op::ULess);
    let pair = match op {
        Op::Equal => return Some(left.equals(right)),
        Op::NotEqual => return Some(!left.equals(right)),
        Op::ULess | Op::SLess => return Some(is_less(op)),
        Op::ULessEqual | Op::SLessEqual => return Some(left.compare(right, op, Op::ULessEqual)),
        Op::And | Op::Or | Op::Xor => left.each(right, op),
        Op::Add => left.plus(right),
        Op::Sub => left.minus(right),
        Op::Mul => left.times(right),
        Op::UMin => right.unless(is_less(Op::ULess), left),
        Op::SMin => right.unless(is_less(Op::SLess), left),
        Op::UMax => left.unless(is_less(Op::ULess), right),
        Op::SMax => left.unless(is_less(Op::SLess), right),
        Op::UMulHigh => high_product(left, right),
        Op::SMulHigh => {
            let zero = Pair::zero_extended(left.low.like(0));
            high_product(left, right)
                .minus(zero.unless(left.high.is_negative(), right))
                .minus(zero.unless(right.high.is_negative(), left))
        }
        Op::UDiv | Op::URem | Op::SDiv | Op::SRem => {
            let routine = if matches!(op, Op::UDiv | Op::URem) { &DIVIDE } else { &DIVIDE_SIGNED };
            let [quotient, remainder] = divide_with(routine, left, right);
            if matches!(op, Op::UDiv | Op::SDiv) { quotient } else { remainder }
        }
        _ => return None,
    };
    Some(pair.whole())
}

static HIGH_PRODUCT: Routine = Routine {
    name: "u64_multiply_high",
    parameters: &[B32; 4],
    results: &[B32; 2],
    body: |builder, parameters| {
        define(builder, parameters, |[left_low, left_high, right_low, right_high]| {
            let extended = Pair::zero_extended;
            let carry = extended(left_low.binary(Op::UMulHigh, right_low));
            let first = Pair::product(left_high, right_low).plus(carry);
            let second = Pair::product(left_low, right_high).plus(extended(first.low));
            let top = Pair::product(left_high, right_high);
            let sum = top.plus(extended(first.high)).plus(extended(second.high));
            [sum.low, sum.high]
        });
    },
};

fn high_product<'a>(left: Pair<'a>, right: Pair<'a>) -> Pair<'a> {
    let [low, high] = call(&HIGH_PRODUCT, words([left, right]));
    Pair { low, high }
}

static DIVIDE: Routine = Routine {
    name: "u64_divide",
    parameters: &[B32; 4],
    results: &[B32; 4],
    body: |builder, parameters| define(builder, parameters, |terms| words(divide(pairs(terms)))),
};

static DIVIDE_SIGNED: Routine = Routine {
    name: "i64_divide",
    parameters: &[B32; 4],
    results: &[B32; 4],
    body: |builder, parameters| {
        define(builder, parameters, |terms| words(divide_signed(pairs(terms))));
    },
};

fn words([first, second]: [Pair<'_>; 2]) -> [Term<'_>; 4] {
    [first.low, first.high, second.low, second.high]
}

fn pairs(words: [Term<'_>; 4]) -> [Pair<'_>; 2] {
    [0, 2].map(|first| Pair { low: words[first], high: words[first + 1] })
}

/// The quotient and the remainder.
fn divide_with<'a>(routine: &'static Routine, left: Pair<'a>, right: Pair<'a>) -> [Pair<'a>; 2] {
    pairs(call(routine, words([left, right])))
}

/// Returns `results` at once if `condition` holds.
fn return_if(condition: Term<'_>, results: [Pair<'_>; 2]) {
    let results = words(results).map(|word| word.value);
    let leave = |builder: &mut Builder| builder.return_values(&results);
    condition.code.with(|builder| builder.when(condition.value, leave));
}

fn return_if_by_zero(divisor: Pair<'_>) {
    let ones = divisor.low.like(u64::MAX);
    return_if((divisor.low | divisor.high).equals(0), [Pair { low: ones, high: ones }; 2]);
}

fn divide([dividend, divisor]: [Pair<'_>; 2]) -> [Pair<'_>; 2] {
    let (zero, one) = (Pair::zero_extended(divisor.low.like(0)), divisor.low.like(1));
    return_if_by_zero(divisor);
    return_if(dividend.compare(divisor, Op::ULess, Op::ULess), [zero, dividend]);
    // Most 64-bit numbers are indices that would fit in a word.
    let in_words = [Op::UDiv, Op::URem].map(|op| dividend.low.binary(op, divisor.low));
    return_if(dividend.high.equals(0), in_words.map(Pair::zero_extended));

    let distance = dividend.highest_bit() - divisor.highest_bit();
    let start = [zero, dividend, divisor.shifted_left(distance)].map(Pair::whole);
    let [quotient, remainder, _] = repeat(distance + one, start, |[quotient, remainder, trial]| {
        let fits = remainder.at_least(trial);
        [(quotient << 1) | fits.resize(B64), remainder - trial.only_if(fits), trial >> 1]
    });
    [quotient, remainder].map(Pair::of)
}

fn divide_signed<'a>([dividend, divisor]: [Pair<'a>; 2]) -> [Pair<'a>; 2] {
    let zero = Pair::zero_extended(divisor.low.like(0));
    let with_sign =
        |pair: Pair<'a>, sign: Term<'a>| pair.unless(sign.is_negative(), zero.minus(pair));
    return_if_by_zero(divisor);
    let [quotient, remainder] =
        divide_with(&DIVIDE, with_sign(dividend, dividend.high), with_sign(divisor, divisor.high));
    [with_sign(quotient, dividend.high ^ divisor.high), with_sign(remainder, dividend.high)]
}
