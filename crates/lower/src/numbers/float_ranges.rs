//! Bounds on a single that is certain not to be NaN, which spare its conversion to an integer the guard.

use shadelift_ir::interface::{BuiltIn, Slot};
use shadelift_ir::{Builder, Op, Type, Value};

/// How many definitions are looked through. It bounds both time and recursion.
const DEPTH: u32 = 7;
/// Far more than a host's arithmetic may be off by, relative to the result.
const SLACK: f64 = 1e-5;
/// No host has a target nearly this large.
const FARTHEST_PIXEL: f64 = (1 << 20) as f64;

#[derive(Clone, Copy)]
struct Range {
    low: f64,
    high: f64,
}

/// Whether `op`, which converts `number` to an integer of the type `ty`, never has to saturate.
pub(super) fn fits(builder: &Builder, op: Op, ty: Type, number: Value) -> bool {
    let is_signed = op == Op::FToSigned;
    let end = 2f64.powi((ty.bits() - u32::from(is_signed)) as i32);
    let start = if is_signed { -end } else { -1.0 };
    range(builder, number, DEPTH).is_some_and(|range| range.low > start && range.high < end)
}

/// Whether `number` is certain to lie no further than `bound` from zero.
pub(super) fn is_within(builder: &Builder, number: Value, bound: f64) -> bool {
    range(builder, number, DEPTH).is_some_and(|range| range.high.max(-range.low) <= bound)
}

fn range(builder: &Builder, value: Value, depth: u32) -> Option<Range> {
    let function = builder.function();
    if function.type_of(value) != Type::B32 {
        return None;
    }
    let Some(instruction) = function.definition(value) else {
        let number = f64::from(f32::from_bits(function.constant(value)? as u32));
        return number.is_finite().then_some(Range { low: number, high: number });
    };
    let (operands, depth) = (function.operands(instruction), depth.checked_sub(1)?);
    let operand = |position: usize| range(builder, operands[position], depth);
    match instruction.op {
        Op::FSaturate => Some(Range { low: 0.0, high: 1.0 }),
        Op::UnsignedToF => rounded([0.0, builder.upper_bound(operands[0]) as f64]),
        Op::FFloor | Op::FCeil | Op::FTrunc | Op::FRoundEven => {
            operand(0).map(|it| Range { low: it.low.floor(), high: it.high.ceil() })
        }
        Op::FAdd => operand(0).zip(operand(1)).and_then(|(left, right)| sum(left, right)),
        Op::FMul => product(operand(0)?, operand(1)?),
        Op::FFma => sum(product(operand(0)?, operand(1)?)?, operand(2)?),
        // A constant is on the right. These skip NaN, so one bounded operand is enough.
        Op::FMin => {
            let (limit, other) = (operand(1)?, operand(0));
            let low = other.map_or(f64::NEG_INFINITY, |other| other.low.min(limit.low));
            Some(Range { low: low.min(0.0), high: limit.high.max(0.0) })
        }
        Op::FMax => {
            let (limit, other) = (operand(1)?, operand(0));
            let high = other.map_or(f64::INFINITY, |other| other.high.max(limit.high));
            Some(Range { low: limit.low.min(0.0), high: high.max(0.0) })
        }
        Op::Select => {
            let (first, second) = (operand(1)?, operand(2)?);
            Some(Range { low: first.low.min(second.low), high: first.high.max(second.high) })
        }
        Op::Extract if instruction.immediate < 2 => {
            let input = function.definition(operands[0]).filter(|it| it.op == Op::Input)?;
            let is_position =
                builder.interface[input.varying()].slot == Slot::BuiltIn(BuiltIn::PixelPosition);
            is_position.then_some(Range { low: 0.0, high: FARTHEST_PIXEL })
        }
        _ => None,
    }
}

fn sum(left: Range, right: Range) -> Option<Range> {
    rounded([left.low + right.low, left.high + right.high])
}

fn product(left: Range, right: Range) -> Option<Range> {
    rounded([
        left.low * right.low,
        left.low * right.high,
        left.high * right.low,
        left.high * right.high,
    ])
}

/// What holds these exact results once they are rounded or flushed, unless one may overflow.
fn rounded<const N: usize>(results: [f64; N]) -> Option<Range> {
    if !results.iter().all(|result| result.is_finite()) {
        return None;
    }
    let [low, high] =
        [f64::min, f64::max].map(|pick| results.into_iter().fold(0.0, pick) * (1.0 + SLACK));
    (high.max(-low) < f32::MAX.into()).then_some(Range { low, high })
}
