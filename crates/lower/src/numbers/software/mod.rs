//! IEEE 754 arithmetic made of integer operations, which gives the interpreter's bits on any host.
//!
//! One algorithm serves every width. A float is computed in a *word*: 64 bits for a double, and else 32.
//! Each operation unpacks its operands, computes a significand whose lowest bit says whether anything was
//! lost below it (it is *sticky*), and rounds once.

mod arithmetic;
mod conversions;
mod format;
mod order;
mod transcendentals;

use shadelift_ir::{Op, Type};

pub(super) use conversions::{convert, from_integer, half_toward_zero, to_integer};
pub(super) use format::Format;
pub(super) use transcendentals::transcendental;

use super::term::{Term, apply};

/// Float arithmetic other than conversions and transcendentals, on operands of one width.
pub(super) fn evaluate<'a>(op: Op, operands: [Term<'a>; 3]) -> Option<Term<'a>> {
    let ty = operands[0].ty();
    let format = Format::of(ty);
    let [first, second, third] = operands
        .map(|operand| if operand.value.is_some() { operand.resize(format.word) } else { operand });
    let result = match op {
        Op::FAdd => apply(&format.add, [first, second]),
        Op::FSub => apply(&format.add, [first, second ^ format.sign_bit()]),
        Op::FMul => apply(&format.multiply, [first, second]),
        Op::FDiv => apply(&format.divide, [first, second]),
        Op::FFma => apply(&format.multiply_add, [first, second, third]),
        Op::FSqrt => apply(&format.square_root, [first]),
        Op::FNeg => first ^ format.sign_bit(),
        Op::FAbs => format.magnitude(first),
        Op::FMin | Op::FMax => order::extreme(format, op, first, second),
        Op::FSaturate => first.min(format.one()).unless(first.above(format.infinity()), 0),
        Op::FFloor | Op::FCeil | Op::FTrunc | Op::FRoundEven => order::integral(format, op, first),
        Op::FFract => {
            let floor = order::integral(format, Op::FFloor, first);
            let fraction = apply(&format.add, [first, floor ^ format.sign_bit()]);
            fraction.unless(fraction.equals(format.one()), format.one() - 1)
        }
        Op::FEqual | Op::FLess | Op::FLessEqual => {
            return Some(order::compare(format, op, first, second));
        }
        _ => return None,
    };
    Some(result.resize(ty))
}

/// A 32-bit denormal becomes zero of the same sign. Other widths stay as they are.
pub(super) fn flushed(number: Term<'_>) -> Term<'_> {
    if number.ty() != Type::B32 {
        return number;
    }
    let format = Format::of(Type::B32);
    number.unless((number & format.infinity()).equals(0), format.sign(number))
}
