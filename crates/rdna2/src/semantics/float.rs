//! Float arithmetic.

use std::f64::consts::TAU;

use shadelift_ir::{Builder, Flags, Op, Routine, Type as Width, Value, float};

use super::compare::{Classified, is_nan};
use super::division::two_over_pi;
use super::{Calculator, Sources, half};
use crate::opcodes::{CubePart, Operation};
use crate::state::Mode;

impl Calculator<'_> {
    pub(super) fn float(&mut self, operation: Operation, sources: Sources) -> Option<Value> {
        let unary = match operation {
            Operation::Truncate => Op::FTrunc,
            Operation::Ceiling => Op::FCeil,
            Operation::Floor => Op::FFloor,
            Operation::RoundEven => Op::FRoundEven,
            Operation::Fraction => Op::FFract,
            Operation::Exp2 => Op::FExp2,
            Operation::Log2 => Op::FLog2,
            Operation::SquareRoot => Op::FSqrt,
            Operation::InverseSquareRoot if self.source.bits() < 64 => Op::FRsqrt,
            _ => return self.compound(operation, sources),
        };
        Some(self.builder.unary(unary, sources[0]))
    }

    fn compound(&mut self, operation: Operation, sources: Sources) -> Option<Value> {
        let [first, second, third] = sources;
        Some(match operation {
            Operation::Add => self.rounded(Op::FAdd, sources),
            Operation::Subtract => self.rounded(Op::FSub, sources),
            Operation::Multiply => self.rounded(Op::FMul, sources),
            Operation::FusedMultiplyAdd => self.rounded(Op::FFma, sources),
            Operation::MultiplyAdd => {
                // It flushes denormals in every mode.
                self.builder.float_flags = self.builder.float_flags | Flags::FLUSH;
                let product = self.rounded(Op::FMul, sources);
                self.rounded(Op::FAdd, [product, third, Value::NONE])
            }
            Operation::LegacyMultiply => self.legacy(Operation::Multiply, sources),
            Operation::LegacyMultiplyAdd => {
                self.builder.float_flags = self.builder.float_flags | Flags::FLUSH;
                self.legacy(Operation::MultiplyAdd, sources)
            }
            Operation::LegacyFusedMultiplyAdd => self.legacy(Operation::FusedMultiplyAdd, sources),
            Operation::LightingMultiply => self.lighting(sources),
            Operation::Dot(_) => [false, true].into_iter().fold(third, |sum, high| {
                let [left, right] = [first, second].map(|word| {
                    let part = half(self.builder, word, high);
                    self.builder.convert(Op::FConvert, Width::B32, part)
                });
                self.builder.ternary(Op::FFma, left, right, sum)
            }),
            Operation::Min => self.fold(Op::FMin, sources),
            Operation::Max => self.fold(Op::FMax, sources),
            Operation::Median => {
                if let Some(clamped) = self.clamped_to_constants(Op::FMin, Op::FMax, sources) {
                    return Some(clamped);
                }
                let (median, least) =
                    (self.median(Op::FMin, Op::FMax, sources), self.fold(Op::FMin, sources));
                let nans = sources.map(|source| is_nan(self.builder, source));
                let any_nan = self.fold(Op::Or, nans);
                self.builder.select(any_nan, least, median)
            }
            Operation::Reciprocal => reciprocal(self.builder, first),
            Operation::InverseSquareRoot => {
                let root = self.builder.unary(Op::FSqrt, first);
                reciprocal(self.builder, root)
            }
            Operation::Sine | Operation::Cosine => {
                sine(self.builder, first, operation == Operation::Cosine)
            }
            Operation::Mantissa => self.split(first)[0],
            Operation::Exponent => {
                let [_, exponent] = self.split(first);
                self.builder.resize(self.result.width(), exponent)
            }
            Operation::ScaleByPowerOfTwo => {
                let exponent = self.builder.resize_signed(Width::B32, second);
                let value = self.flushed(first);
                let scaled = scale(self.builder, value, exponent);
                self.flushed(scaled)
            }
            Operation::Cube(part) => cube(self.builder, part, sources),
            Operation::DivisionFixup => self.division_fixup(sources),
            Operation::TwoOverPi => two_over_pi(self.builder, first, second),
            _ => return None,
        })
    }

    /// `value`, or a zero of its sign if it is denormal and the mode flushes its width.
    pub(crate) fn flushed(&mut self, value: Value) -> Value {
        let width = self.builder.type_of(value);
        if !self.mode.flushes(width) {
            return value;
        }
        let is_tiny = Classified::new(self.builder, value).is_tiny(self.builder);
        let zero = self.builder.binary_with(Op::And, value, width.sign_bit());
        self.builder.select(is_tiny, zero, value)
    }

    /// Applies the output multiplier, the clamp, and the modes that IR flags do not cover.
    pub(crate) fn finish_float(
        &mut self,
        mut value: Value,
        output_scale: u8,
        sources: Sources,
    ) -> Value {
        let width = self.builder.type_of(value);
        if output_scale != 0 && self.mode.flushes(width) && !self.mode.has(Mode::IEEE) {
            let factor = self.builder.float(width, [2.0, 4.0, 0.5][usize::from(output_scale - 1)]);
            value = self.builder.binary(Op::FMul, value, factor);
        }
        if width != Width::B32 {
            value = self.flushed(value);
        }
        if width == Width::B16 && self.mode.has(Mode::HALF_OVERFLOW_CLAMPS) {
            let mut overflowed = Classified::new(self.builder, value).is_infinite(self.builder);
            for source in
                sources.into_iter().filter(|source| source.is_some() && self.source.is_float())
            {
                let is_finite = Classified::new(self.builder, source).is_finite(self.builder);
                overflowed = self.builder.and(overflowed, is_finite);
            }
            let largest = self.builder.binary_with(Op::Sub, value, 1);
            value = self.builder.select(overflowed, largest, value);
        }
        if !self.clamp {
            return value;
        }
        let saturated = self.builder.unary(Op::FSaturate, value);
        if self.mode.has(Mode::DX10_CLAMP) {
            return saturated;
        }
        let is_nan = is_nan(self.builder, value);
        self.builder.select(is_nan, value, saturated)
    }

    /// `operation`, with a product that is +0 if either factor is zero.
    fn legacy(&mut self, operation: Operation, [left, right, addend]: Sources) -> Value {
        let [left_is_zero, right_is_zero] =
            [left, right].map(|factor| self.builder.binary_with(Op::FEqual, factor, 0));
        let is_zero = self.builder.or(left_is_zero, right_is_zero);
        let [left, right] = [left, right].map(|factor| self.builder.replace_if(is_zero, 0, factor));
        self.apply(operation, [left, right, addend])
    }

    fn lighting(&mut self, sources: Sources) -> Value {
        let product = self.legacy(Operation::Multiply, sources);
        let (lowest, zero) = (self.builder.f32(f32::MIN), self.builder.f32(0.0));
        let has_logarithm = self.builder.binary(Op::FLess, lowest, sources[1]);
        let is_lit = self.builder.binary(Op::FLess, zero, sources[2]);
        let is_product = self.builder.and(has_logarithm, is_lit);
        self.builder.select(is_product, product, lowest)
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
        let value = self.flushed(value);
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
    let turn = builder.float(Width::B32, TAU);
    let radians = builder.binary(Op::FMul, folded, turn);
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

pub(crate) fn cube(builder: &mut Builder, part: CubePart, [x, y, z]: Sources) -> Value {
    let [size_x, size_y, size_z] = [x, y, z].map(|axis| builder.unary(Op::FAbs, axis));
    let y_beats_x = builder.binary(Op::FLessEqual, size_x, size_y);
    let [z_beats_x, z_beats_y] =
        [size_x, size_y].map(|size| builder.binary(Op::FLessEqual, size, size_z));
    let z_is_major = builder.and(z_beats_x, z_beats_y);
    let by_axis = |builder: &mut Builder, [for_x, for_y, for_z]: [Value; 3]| {
        let other = builder.select(y_beats_x, for_y, for_x);
        builder.select(z_is_major, for_z, other)
    };
    let major = by_axis(builder, [x, y, z]);
    let [minus_x, minus_y, minus_z] = [x, y, z].map(|axis| builder.unary(Op::FNeg, axis));
    let (positive, negative) = match part {
        CubePart::MajorAxis => return builder.binary(Op::FAdd, major, major),
        CubePart::Face => (
            [0.0, 2.0, 4.0].map(|face| builder.f32(face)),
            [1.0, 3.0, 5.0].map(|face| builder.f32(face)),
        ),
        CubePart::Across => ([minus_z, x, x], [z, x, minus_x]),
        CubePart::Down => ([minus_y, z, minus_y], [minus_y, minus_z, minus_y]),
    };
    let (positive, negative) = (by_axis(builder, positive), by_axis(builder, negative));
    let is_negative = builder.binary_with(Op::FLess, major, 0);
    builder.select(is_negative, negative, positive)
}
