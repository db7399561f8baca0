//! Float arithmetic.

use std::f64::consts::TAU;

use shadelift_ir::{Builder, Flags, Op, Routine, Type as Width, Value, float};

use super::compare::{Classified, is_nan};
use super::division::two_over_pi;
use super::{Calculator, Sources, half};
use crate::opcodes::Operation;
use crate::state::Mode;

impl Calculator<'_> {
    pub(super) fn on_floats(&mut self, operation: Operation, sources: Sources) -> Option<Value> {
        use Operation::*;
        let mode = match operation {
            // These flush singles in every mode.
            MultiplyAdd | LegacyMultiplyAdd => Mode(self.mode.0 & !Mode::SINGLE_DENORMALS),
            Exp2 | Log2 | Reciprocal | SquareRoot | InverseSquareRoot if self.is_strict => {
                Mode(self.mode.0 & !Mode::SINGLE_DENORMALS)
            }
            // It quiets a NaN in every mode.
            Dot(_) => Mode(self.mode.0 | Mode::IEEE),
            _ => self.mode,
        };
        self.in_mode(mode, |this| {
            let sources = this.flushed_sources(operation, sources);
            this.compound(operation, sources)
                .or_else(|| this.function(operation, sources[0]))
                .or_else(|| this.conversion(operation, sources))
        })
    }

    /// The operations with one source and a result of its type.
    fn function(&mut self, operation: Operation, source: Value) -> Option<Value> {
        let builder = &mut *self.builder;
        let mut value = match operation {
            Operation::Move => source,
            Operation::Truncate => builder.unary(Op::FTrunc, source),
            Operation::Ceiling => builder.unary(Op::FCeil, source),
            Operation::Floor => builder.unary(Op::FFloor, source),
            Operation::RoundEven => builder.unary(Op::FRoundEven, source),
            Operation::Fraction => builder.unary(Op::FFract, source),
            Operation::Exp2 => builder.unary(Op::FExp2, source),
            Operation::Log2 => builder.unary(Op::FLog2, source),
            Operation::SquareRoot => builder.unary(Op::FSqrt, source),
            Operation::Reciprocal => reciprocal(builder, source),
            Operation::InverseSquareRoot if self.source.bits() < 64 => {
                builder.unary(Op::FRsqrt, source)
            }
            Operation::InverseSquareRoot => {
                let root = builder.unary(Op::FSqrt, source);
                reciprocal(builder, root)
            }
            Operation::Cosine => sine(builder, source, true),
            Operation::Sine if self.is_strict => {
                let is_zero = Classified::new(builder, source).is_zero(builder);
                let sine = sine(builder, source, false);
                builder.select(is_zero, source, sine)
            }
            Operation::Sine => sine(builder, source, false),
            Operation::Mantissa => self.split(source)[0],
            _ => return None,
        };
        if operation != Operation::Move {
            value = self.flushed_result(value);
        }
        Some(self.with_nan_of([source, Value::NONE, Value::NONE], value))
    }

    fn compound(&mut self, operation: Operation, sources: Sources) -> Option<Value> {
        let [first, second, third] = sources;
        Some(match operation {
            Operation::Add => self.rounded(Op::FAdd, sources),
            Operation::Subtract => self.rounded(Op::FSub, sources),
            // A NaN in the first source still wins.
            Operation::SubtractReversed if self.is_strict => {
                let opposite = self.builder.unary(Op::FNeg, first);
                self.rounded(Op::FAdd, [opposite, second, third])
            }
            Operation::SubtractReversed => self.rounded(Op::FSub, [second, first, third]),
            Operation::Multiply => self.rounded(Op::FMul, sources),
            Operation::FusedMultiplyAdd => self.rounded(Op::FFma, sources),
            Operation::MultiplyAdd => {
                let product = self.rounded(Op::FMul, sources);
                self.rounded(Op::FAdd, [product, third, Value::NONE])
            }
            Operation::LegacyMultiply => self.legacy(Operation::Multiply, sources)?,
            Operation::LegacyMultiplyAdd => self.legacy(Operation::MultiplyAdd, sources)?,
            Operation::LegacyFusedMultiplyAdd => {
                self.legacy(Operation::FusedMultiplyAdd, sources)?
            }
            Operation::LightingMultiply => self.lighting(sources)?,
            Operation::Dot(_) => [false, true].into_iter().fold(third, |sum, high| {
                let [left, right] = [first, second].map(|word| {
                    let part = half(self.builder, word, high);
                    let part = self.flushed_source(part);
                    self.widened(Width::B32, part)
                });
                let value = self.builder.ternary(Op::FFma, left, right, sum);
                let value = self.flushed_result(value);
                self.with_nan_of([left, right, sum], value)
            }),
            Operation::Min => self.most(Op::FMin, sources),
            Operation::Max => self.most(Op::FMax, sources),
            Operation::Median => {
                if !self.is_strict
                    && let Some(clamped) = self.clamped_to_constants(Op::FMin, Op::FMax, sources)
                {
                    return Some(clamped);
                }
                let (median, least) =
                    (self.median(Op::FMin, Op::FMax, sources), self.most(Op::FMin, sources));
                let nans = sources.map(|source| is_nan(self.builder, source));
                let any_nan = self.fold(Op::Or, nans);
                self.builder.select(any_nan, least, median)
            }
            Operation::Exponent => {
                let [_, exponent] = self.split(first);
                self.builder.resize(self.result.width(), exponent)
            }
            Operation::ScaleByPowerOfTwo => {
                let exponent = self.builder.resize_signed(Width::B32, second);
                self.scaled(first, exponent)
            }
            Operation::Cube(part) => self.cube(part, sources),
            Operation::DivisionFixup => self.division_fixup(sources),
            Operation::TwoOverPi => {
                let bits = two_over_pi(self.builder, first, second);
                self.flushed_result(bits)
            }
            _ => return None,
        })
    }

    fn most(&mut self, op: Op, [first, second, third]: Sources) -> Value {
        let value = self.extreme(op, first, second);
        third.present().map_or(value, |third| self.extreme(op, value, third))
    }

    /// `operation`, with a product that is +0 if either factor is zero.
    fn legacy(&mut self, operation: Operation, [left, right, addend]: Sources) -> Option<Value> {
        let [left_is_zero, right_is_zero] =
            [left, right].map(|factor| self.builder.binary_with(Op::FEqual, factor, 0));
        let is_zero = self.builder.or(left_is_zero, right_is_zero);
        let [left, right] = [left, right].map(|factor| self.builder.replace_if(is_zero, 0, factor));
        self.compound(operation, [left, right, addend])
    }

    fn lighting(&mut self, sources: Sources) -> Option<Value> {
        let product = self.legacy(Operation::Multiply, sources)?;
        let (lowest, zero) = (self.builder.f32(f32::MIN), self.builder.f32(0.0));
        let has_logarithm = self.builder.binary(Op::FLess, lowest, sources[1]);
        let is_lit = self.builder.binary(Op::FLess, zero, sources[2]);
        let is_product = self.builder.and(has_logarithm, is_lit);
        Some(self.builder.select(is_product, product, lowest))
    }

    fn split(&mut self, value: Value) -> [Value; 2] {
        static SPLIT_DOUBLE: Routine = Routine {
            name: "split_double",
            parameters: &[Width::B64],
            results: &[Width::B64, Width::B32],
            body: |builder, parameters| {
                let parts = split(builder, parameters[0]);
                builder.return_values(&parts);
            },
        };
        if self.source.bits() == 64 {
            self.builder.call(&SPLIT_DOUBLE, &[value])
        } else {
            split(self.builder, value)
        }
    }
}

pub(super) fn bias(width: Width) -> i32 {
    (float::infinity(width) >> float::fraction_bits(width) >> 1) as i32
}

fn reciprocal(builder: &mut Builder, value: Value) -> Value {
    let one = builder.float(builder.type_of(value), 1.0);
    builder.binary(Op::FDiv, one, value)
}

/// The angle is folded into a quarter turn either way, exactly, where hosts are accurate.
fn sine(builder: &mut Builder, turns: Value, is_cosine: bool) -> Value {
    let width = builder.type_of(turns);
    let turns = builder.convert(Op::FConvert, Width::B32, turns);
    let whole = builder.unary(Op::FRoundEven, turns);
    let part = builder.binary(Op::FSub, turns, whole);
    let size = builder.unary(Op::FAbs, part);
    let folded = if is_cosine {
        let quarter = builder.f32(0.25);
        builder.binary(Op::FSub, quarter, size)
    } else {
        let half = builder.f32(0.5);
        let rest = builder.binary(Op::FSub, half, size);
        let nearest = builder.binary(Op::FMin, size, rest);
        let sign = builder.binary_with(Op::And, part, Width::B32.sign_bit());
        builder.or(nearest, sign)
    };
    // Adding zero makes the sine of any number of half turns +0.
    let [turn, zero] = [TAU, 0.0].map(|number| builder.float(Width::B32, number));
    let radians = builder.ternary(Op::FFma, folded, turn, zero);
    let sine = builder.unary(Op::FSin, radians);
    builder.convert(Op::FConvert, width, sine)
}

/// C's `frexp`: a mantissa from 0.5 to 1 and an exponent, or the value and 0 if it has none.
pub(super) fn split(builder: &mut Builder, value: Value) -> [Value; 2] {
    let width = builder.type_of(value);
    let fraction_bits = float::fraction_bits(width);
    let fraction_mask = (1 << fraction_bits) - 1;
    let class = Classified::new(builder, value);
    // A denormal's highest bit moves up to the place of the hidden one.
    let magnitude = builder.binary_with(Op::And, value, width.mask() >> 1);
    let highest = builder.unary(Op::HighestBit, magnitude);
    let hidden = builder.u32(fraction_bits);
    let missing = builder.sub(hidden, highest);
    let shift = builder.binary_with(Op::SMax, missing, 0);
    let normal = builder.binary(Op::Shl, magnitude, shift);
    let fraction = builder.binary_with(Op::And, normal, fraction_mask);
    let sign = builder.binary_with(Op::And, value, width.sign_bit());
    let mantissa = builder.or(sign, fraction);
    let mantissa = builder.binary_with(Op::Or, mantissa, float::encode(width, 0.5));
    let stored = class.exponent(builder);
    let stored = builder.binary_with(Op::UMax, stored, 1);
    let exponent = builder.sub(stored, shift);
    let exponent = builder.binary_with(Op::Sub, exponent, (bias(width) - 1) as u64);
    let (is_finite, is_zero) = (class.is_finite(builder), class.is_zero(builder));
    let is_not_zero = builder.not(is_zero);
    let has_parts = builder.and(is_finite, is_not_zero);
    [builder.select(has_parts, mantissa, value), builder.keep_if(has_parts, exponent)]
}

/// C's `ldexp`.
pub(super) fn scale(builder: &mut Builder, value: Value, exponent: Value) -> Value {
    const fn routine(name: &'static str, parameters: &'static [Width]) -> Routine {
        Routine { name, parameters, results: parameters.split_at(1).0, body: scale_in_steps }
    }
    static SINGLE: Routine = routine("scale_single", &[Width::B32, Width::B32]);
    static DOUBLE: Routine = routine("scale_double", &[Width::B64, Width::B32]);
    let width = builder.type_of(value);
    if builder
        .as_constant(exponent)
        .is_some_and(|bits| (bits as i32).unsigned_abs() < bias(width) as u32)
    {
        let factor = power_of_two(builder, width, exponent);
        return builder.binary(Op::FMul, value, factor);
    }
    if width == Width::B16 {
        let value = builder.convert(Op::FConvert, Width::B32, value);
        let [scaled] = builder.call(&SINGLE, &[value, exponent]);
        return builder.convert(Op::FConvert, width, scaled);
    }
    let [scaled] =
        builder.call(if width == Width::B32 { &SINGLE } else { &DOUBLE }, &[value, exponent]);
    scaled
}

/// For an exponent of a normal number.
pub(super) fn power_of_two(builder: &mut Builder, width: Width, exponent: Value) -> Value {
    let stored = builder.binary_with(Op::Add, exponent, bias(width) as u64);
    let top = builder.binary_with(Op::Shl, stored, (float::fraction_bits(width) % 32).into());
    if width == Width::B64 {
        let zero = builder.u32(0);
        builder.pack(zero, top)
    } else {
        builder.resize(width, top)
    }
}

/// Three products. The last is as large as it can be, so only that one rounds a result that is not zero.
fn scale_in_steps(builder: &mut Builder, parameters: &[Value]) {
    builder.float_flags = Flags::KEEP_NAN;
    let (value, mut rest) = (parameters[0], parameters[1]);
    let width = builder.type_of(value);
    let mut factors = [Value::NONE; 3];
    for factor in &mut factors {
        let step = builder.binary_with(Op::SMin, rest, bias(width) as u64);
        let step = builder.binary_with(Op::SMax, step, (1 - bias(width)) as u64);
        rest = builder.sub(rest, step);
        *factor = power_of_two(builder, width, step);
    }
    let scaled =
        factors.into_iter().rfold(value, |value, factor| builder.binary(Op::FMul, value, factor));
    builder.return_values(&[scaled]);
}
