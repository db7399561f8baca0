//! Metal's float functions. A `fast_` one uses the host's own approximation where there is one. The
//! others are routines that keep to Metal's error bounds and give C's special values on any host.

mod exact;
mod exponential;
mod terms;
mod trigonometric;

use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};

use shadelift_ir::{Op, Routine};

pub(super) use exact::{remainder, scale, take_apart};
use exponential::{ACOSH, ASINH, ATANH, EXP, EXP2, EXP10, LOG, LOG2, LOG10, POW, SINH_COSH};
pub(super) use terms::{Float, evaluate};
use trigonometric::{ATAN2, SIN_COS, SIN_COS_PI, other_side};

/// A function of up to three floats.
pub(super) type Formula = for<'a> fn([Float<'a>; 3]) -> Float<'a>;

pub(super) struct Function {
    pub operands: usize,
    /// It works at any width. The others are computed in 32 bits and then rounded.
    pub is_any_width: bool,
    pub formula: Formula,
}

/// The function with this name in AIR or LLVM.
pub(super) fn function(name: &str, is_fast: bool) -> Option<Function> {
    if let Some((operands, formula)) = at_any_width(name) {
        return Some(Function { operands, is_any_width: true, formula });
    }
    let (operands, formula) = is_fast.then(|| fast(name)).flatten().or_else(|| precise(name))?;
    Some(Function { operands, is_any_width: false, formula })
}

/// The formulas of `sincos`.
pub(super) fn sine_and_cosine(is_fast: bool) -> [Formula; 2] {
    match is_fast {
        true => [|[x, ..]| x.unary(Op::FSin), |[x, ..]| x.unary(Op::FCos)],
        false => [|[x, ..]| first(&SIN_COS, x, &[]), |[x, ..]| second(&SIN_COS, x)],
    }
}

fn at_any_width(name: &str) -> Option<(usize, Formula)> {
    Some(match name {
        "fabs" => (1, |[x, ..]| x.abs()),
        "floor" => (1, |[x, ..]| x.unary(Op::FFloor)),
        "ceil" => (1, |[x, ..]| x.unary(Op::FCeil)),
        "trunc" => (1, |[x, ..]| x.unary(Op::FTrunc)),
        "rint" | "nearbyint" | "roundeven" => (1, |[x, ..]| x.nearest_whole()),
        "round" => (1, |[x, ..]| exact::round(x)),
        "fract" => (1, |[x, ..]| x.unary(Op::FFract)),
        "sqrt" => (1, |[x, ..]| x.sqrt()),
        "saturate" => (1, |[x, ..]| x.unary(Op::FSaturate)),
        "sign" => (1, |[x, ..]| {
            x.constant(1.0).with_sign_of(x).unless(x.is_zero(), x).unless(x.is_nan(), 0.0)
        }),
        "fmin" | "minnum" => (2, |[x, y, _]| x.min(y)),
        "fmax" | "maxnum" => (2, |[x, y, _]| x.max(y)),
        "minimum" => (2, |[x, y, _]| x.min(y).unless(x.is_nan() | y.is_nan(), f64::NAN)),
        "maximum" => (2, |[x, y, _]| x.max(y).unless(x.is_nan() | y.is_nan(), f64::NAN)),
        "copysign" => (2, |[x, y, _]| x.with_sign_of(y)),
        "divide" => (2, |[x, y, _]| x / y),
        "fdim" => (2, |[x, y, _]| (x - y).unless(x.test(Op::FLessEqual, y), 0.0)),
        "nextafter" => (2, |[x, y, _]| exact::next_after(x, y)),
        "step" => (2, |[edge, x, _]| x.constant(1.0).unless(x.is_less(edge), 0.0)),
        "fmin3" => (3, |[x, y, z]| x.min(y).min(z)),
        "fmax3" => (3, |[x, y, z]| x.max(y).max(z)),
        "fmedian3" => (3, |[x, y, z]| x.min(y).max(x.max(y).min(z))),
        "clamp" => (3, |[x, low, high]| x.max(low).min(high)),
        "mix" => (3, |[x, y, amount]| x + (y - x) * amount),
        "fma" | "fmuladd" => {
            (3, |[x, y, z]| x.with(|builder| builder.ternary(Op::FFma, x.1, y.1, z.1)))
        }
        "smoothstep" => (3, |[low, high, x]| {
            let amount = ((x - low) / (high - low)).unary(Op::FSaturate);
            amount * amount * (x.constant(3.0) - amount * 2.0)
        }),
        _ => return None,
    })
}

fn fast(name: &str) -> Option<(usize, Formula)> {
    Some(match name {
        "exp" => (1, |[x, ..]| (x * LOG2_E).unary(Op::FExp2)),
        "exp2" => (1, |[x, ..]| x.unary(Op::FExp2)),
        "exp10" => (1, |[x, ..]| (x * LOG2_10).unary(Op::FExp2)),
        "log" => (1, |[x, ..]| x.unary(Op::FLog2) * LN_2),
        "log2" => (1, |[x, ..]| x.unary(Op::FLog2)),
        "log10" => (1, |[x, ..]| x.unary(Op::FLog2) * LOG10_2),
        "sin" => (1, |[x, ..]| x.unary(Op::FSin)),
        "cos" => (1, |[x, ..]| x.unary(Op::FCos)),
        "tan" => (1, |[x, ..]| x.unary(Op::FSin) / x.unary(Op::FCos)),
        "powr" => (2, |[x, y, _]| fast_power(x, y)),
        "pow" => (2, |[x, y, _]| {
            let is_odd = (y * 0.5).unary(Op::FFract).test(Op::FEqual, 0.5);
            fast_power(x.abs(), y).negated_if(x.is_less(0.0) & is_odd)
        }),
        "fmod" => (2, |[x, y, _]| x - y * (x / y).unary(Op::FTrunc)),
        _ => return None,
    })
}

/// Hosts leave the logarithm of zero undefined, and shaders often raise zero to a power.
fn fast_power<'a>(base: Float<'a>, exponent: Float<'a>) -> Float<'a> {
    const LOGARITHM_OF_ZERO: f64 = -1.0e30;
    let logarithm = base.unary(Op::FLog2).unless(base.is_zero(), LOGARITHM_OF_ZERO);
    (logarithm * exponent).unary(Op::FExp2)
}

fn first<'a>(routine: &'static Routine, x: Float<'a>, others: &[Float<'a>]) -> Float<'a> {
    let [result] = x.call(routine, others);
    result
}

fn second<'a>(routine: &'static Routine, x: Float<'a>) -> Float<'a> {
    let [_, result] = x.call(routine, &[]);
    result
}

fn precise(name: &str) -> Option<(usize, Formula)> {
    Some(match name {
        "rsqrt" => (1, |[x, ..]| x.unary(Op::FRsqrt)),
        "exp" => (1, |[x, ..]| first(&EXP, x, &[])),
        "exp2" => (1, |[x, ..]| first(&EXP2, x, &[])),
        "exp10" => (1, |[x, ..]| first(&EXP10, x, &[])),
        "log" => (1, |[x, ..]| first(&LOG, x, &[])),
        "log2" => (1, |[x, ..]| first(&LOG2, x, &[])),
        "log10" => (1, |[x, ..]| first(&LOG10, x, &[])),
        "sin" => (1, |[x, ..]| first(&SIN_COS, x, &[])),
        "cos" => (1, |[x, ..]| second(&SIN_COS, x)),
        "tan" => (1, |[x, ..]| first(&SIN_COS, x, &[]) / second(&SIN_COS, x)),
        "sinpi" => (1, |[x, ..]| first(&SIN_COS_PI, x, &[])),
        "cospi" => (1, |[x, ..]| second(&SIN_COS_PI, x)),
        "tanpi" => (1, |[x, ..]| first(&SIN_COS_PI, x, &[]) / second(&SIN_COS_PI, x)),
        "asin" => (1, |[x, ..]| first(&ATAN2, x, &[other_side(x)])),
        "acos" => (1, |[x, ..]| first(&ATAN2, other_side(x), &[x])),
        "atan" => (1, |[x, ..]| first(&ATAN2, x, &[x.constant(1.0)])),
        "sinh" => (1, |[x, ..]| first(&SINH_COSH, x, &[])),
        "cosh" => (1, |[x, ..]| second(&SINH_COSH, x)),
        "tanh" => (1, |[x, ..]| exponential::tanh(x)),
        "asinh" => (1, |[x, ..]| first(&ASINH, x, &[])),
        "acosh" => (1, |[x, ..]| first(&ACOSH, x, &[])),
        "atanh" => (1, |[x, ..]| first(&ATANH, x, &[])),
        "atan2" => (2, |[y, x, _]| first(&ATAN2, y, &[x])),
        "pow" => (2, |[x, y, _]| first(&POW, x, &[y])),
        "powr" => (2, |[x, y, _]| first(&POW, x.abs(), &[y]).unless(x.is_less(0.0), f64::NAN)),
        "fmod" => (2, |[x, y, _]| first(&exact::FMOD, x, &[y])),
        _ => return None,
    })
}
