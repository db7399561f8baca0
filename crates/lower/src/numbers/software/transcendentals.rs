//! Transcendentals of singles under `strict`. The host's instruction sees only the range in which it
//! is accurate; special values, denormals and the reduction to that range are exact.
//!
//! The float arithmetic in these routines becomes software in its turn.

use std::f64::consts::{PI, TAU};

use shadelift_ir::Type::B32;
use shadelift_ir::{Op, Routine};

use super::Format;
use crate::numbers::term::{Term, apply, define};

macro_rules! routines {
    ($($routine:ident $name:literal $formula:expr;)*) => {$(
        static $routine: Routine = Routine {
            name: $name,
            parameters: &[B32],
            results: &[B32],
            body: |builder, parameters| define(builder, parameters, $formula),
        };
    )*};
}

routines! {
    RECIPROCAL_ROOT "f32_reciprocal_root" |[x]| [x.float(1.0).binary(Op::FDiv, x.unary(Op::FSqrt))];
    EXP2 "f32_exp2" |[x]| [exp2(x)];
    LOG2 "f32_log2" |[x]| [log2(x)];
    SINE "f32_sine" |[x]| [periodic(Op::FSin, x)];
    COSINE "f32_cosine" |[x]| [periodic(Op::FCos, x)];
}

pub(in crate::numbers) fn transcendental(op: Op, number: Term<'_>) -> Term<'_> {
    let routine = match op {
        Op::FExp2 => &EXP2,
        Op::FLog2 => &LOG2,
        Op::FSin => &SINE,
        Op::FCos => &COSINE,
        _ => &RECIPROCAL_ROOT,
    };
    apply(routine, [number])
}

fn exp2(number: Term<'_>) -> Term<'_> {
    /// Past this the result is zero or infinity, and half of it is still a normal exponent.
    const REACH: f64 = 200.0;
    let single = Format::of(B32);
    let clamped =
        number.binary(Op::FMax, number.float(-REACH)).binary(Op::FMin, number.float(REACH));
    let whole = clamped.unary(Op::FRoundEven);
    let near_one = clamped.binary(Op::FSub, whole).native(Op::FExp2, B32, &[]);
    let power = whole.operation(Op::FToSigned, B32, &[]);
    let first_step = power.binary(Op::SShr, 1);
    let scaled = [first_step, power - first_step].into_iter().fold(near_one, |scaled, step| {
        scaled.binary(Op::FMul, (step + single.bias()) << single.fraction_bits())
    });
    scaled.unless(single.is_nan(number), single.nan())
}

fn log2(number: Term<'_>) -> Term<'_> {
    /// The power of two that makes every denormal normal.
    const LIFT: i32 = 24;
    let single = Format::of(B32);
    let is_denormal = (number & single.infinity()).equals(0);
    let normal = number.unless(is_denormal, number.binary(Op::FMul, number.float(2f64.powi(LIFT))));
    normal
        .native(Op::FLog2, B32, &[])
        .binary(Op::FSub, number.float(LIFT.into()).only_if(is_denormal))
        .unless(number.equals(single.infinity()), number)
        .unless(number.above(single.infinity()), single.nan())
        .unless(single.is_zero(number), number.float(f64::NEG_INFINITY))
}

/// Takes whole turns off the angle, with a turn in two parts (Cody and Waite's reduction).
fn periodic(op: Op, angle: Term<'_>) -> Term<'_> {
    /// Below this, sine is the angle and cosine is 1, to the last bit.
    const TINY: f64 = 1.0 / 4096.0;
    let single = Format::of(B32);
    let coarse = f64::from(TAU as f32);
    // The first count of turns is itself rounded, which leaves a large angle past π.
    let reduced = (0..2).fold(angle, |angle, _| {
        let turns = angle.binary(Op::FMul, angle.float(1.0 / TAU)).unary(Op::FRoundEven);
        [coarse, TAU - coarse]
            .into_iter()
            .fold(angle, |rest, part| turns.operation(Op::FFma, B32, &[angle.float(-part), rest]))
    });
    let half_turn = f64::from((PI as f32).next_down());
    let bounded =
        reduced.binary(Op::FMax, angle.float(-half_turn)).binary(Op::FMin, angle.float(half_turn));
    let magnitude = single.magnitude(angle);
    let near_zero = if op == Op::FSin { angle } else { angle.float(1.0) };
    bounded
        .native(op, B32, &[])
        .unless(magnitude.below(angle.float(TINY)), near_zero)
        .unless(magnitude.at_least(single.infinity()), single.nan())
}
