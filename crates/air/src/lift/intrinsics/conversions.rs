//! `air.convert`, whose name has the kind and type of the result, then those of the operand, and may have
//! a rounding direction and `sat`: `air.convert.f.v4f16.f.v4f8e4m3`, `air.convert.u.i8.f.f32.rte.sat`.

use shadelift_ir::Type::{B8, B32, B64};
use shadelift_ir::term::{Term, with_code};
use shadelift_ir::{Error, Flags, Op, Result, Value, float};

use super::Call;
use crate::lift::Lifter;
use crate::lift::numbers::Sign;
use crate::lift::values::{Kind, Run, mismatch};
use crate::llvm::FloatKind;

const SINGLE: Kind = Kind::Float(FloatKind::Single);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rounding {
    NearestEven,
    TowardZero,
    Up,
    Down,
}

/// Each direction's word, and what rounds a float to a whole number that way.
const ROUNDINGS: [(&str, Rounding, Op); 4] = [
    ("rte", Rounding::NearestEven, Op::FRoundEven),
    ("rtz", Rounding::TowardZero, Op::FTrunc),
    ("rtp", Rounding::Up, Op::FCeil),
    ("rtn", Rounding::Down, Op::FFloor),
];

/// A float of 8 bits, which LLVM sees as an `i8`.
#[derive(Clone, Copy)]
struct Float8 {
    fraction_bits: u64,
    bias: u64,
    /// The bits of the largest number. Past them come infinity, if it has one, and the NaNs.
    largest: u64,
    has_infinity: bool,
}

const FLOAT8S: [(&str, Float8); 3] = [
    ("f8e5m2", Float8 { fraction_bits: 2, bias: 15, largest: 0x7b, has_infinity: true }),
    ("f8e4m3", Float8 { fraction_bits: 3, bias: 7, largest: 0x77, has_infinity: true }),
    ("f8e4m3fn", Float8 { fraction_bits: 3, bias: 7, largest: 0x7e, has_infinity: false }),
];

impl Float8 {
    const SIGN: u64 = 0x80;
    const NAN: u64 = 0x7f;

    /// The bits of a single that this format lacks.
    fn lost_bits(self) -> u64 {
        u64::from(float::fraction_bits(B32)) - self.fraction_bits
    }

    /// What makes its exponent field that of a single.
    fn added_bias(self) -> u64 {
        127 - self.bias
    }

    fn widen(self, byte: Term<'_>) -> Term<'_> {
        let byte = byte.resize(B32);
        let magnitude = byte & (Self::SIGN - 1);
        let step = 2f64.powi(1 - (self.bias + self.fraction_bits) as i32);
        let denormal =
            magnitude.operation(Op::UnsignedToF, B32, &[]).binary(Op::FMul, byte.float(step));
        let first_special = if self.has_infinity { float::infinity(B32) } else { float::nan(B32) };
        let single = ((magnitude + (self.added_bias() << self.fraction_bits)) << self.lost_bits())
            .unless(magnitude.below(1 << self.fraction_bits), denormal)
            .unless(magnitude.above(self.largest), float::nan(B32))
            .unless(magnitude.equals(self.largest + 1), first_special);
        single | ((byte & Self::SIGN) << 24)
    }

    /// Rounds to nearest even. What is too large becomes infinity, or NaN in a format that has none.
    fn narrow(self, single: Term<'_>) -> Term<'_> {
        let magnitude = single & (B32.sign_bit() - 1);
        let (field, least_normal) = (magnitude >> 23, self.added_bias() + 1);
        // Below the least normal exponent, the significand loses one more bit for each step.
        let kept_field = field.max(least_normal);
        let lost = (kept_field - field + self.lost_bits()).min(31);
        let significand = (magnitude & 0x7f_ffff) | 0x80_0000;
        let under_half = (single.like(1) << (lost - 1)) - 1;
        let rounded = (significand + under_half + ((significand >> lost) & 1)) >> lost;
        let bits = (((kept_field - least_normal) << self.fraction_bits) + rounded)
            .min(self.largest + 1)
            .unless(magnitude.above(float::infinity(B32)), Self::NAN);
        (bits | ((single >> 24) & Self::SIGN)).resize(B8)
    }
}

/// The operand's or the result's side of a conversion.
#[derive(Clone, Copy)]
struct Side {
    kind: Kind,
    sign: Sign,
    float8: Option<Float8>,
}

impl Side {
    /// `None` unless the two words of the name fit `kind`.
    fn new(class: &str, ty: &str, kind: Kind) -> Option<Self> {
        let lane = ty
            .strip_prefix('v')
            .map_or(ty, |rest| rest.trim_start_matches(|it: char| it.is_ascii_digit()));
        let float8 = FLOAT8S.iter().find(|row| row.0 == lane).map(|row| row.1);
        let fits = match (class, kind) {
            ("f", Kind::Integer(8)) => float8.is_some(),
            ("f", Kind::Float(FloatKind::Brain)) => lane == "bf16",
            ("f", Kind::Float(_)) => lane.strip_prefix('f')?.parse() == Ok(kind.bits()),
            ("s" | "u", Kind::Integer(_)) => lane.strip_prefix('i')?.parse::<u32>().is_ok(),
            _ => false,
        };
        let sign = if class == "s" { Sign::Signed } else { Sign::Unsigned };
        fits.then_some(Self { kind, sign, float8 })
    }

    fn is_float(self) -> bool {
        self.kind.is_float() || self.float8.is_some()
    }
}

#[derive(Clone, Copy)]
struct Conversion {
    from: Side,
    to: Side,
    rounding: Option<(Rounding, Op)>,
    saturates: bool,
}

impl Conversion {
    fn new(suffix: &str, from: Kind, to: Kind) -> Option<Self> {
        let (mut rounding, mut saturates, mut words, mut count) = (None, false, [""; 4], 0);
        for word in suffix.split('.') {
            match ROUNDINGS.iter().find(|row| row.0 == word) {
                Some(row) if rounding.is_none() => rounding = Some((row.1, row.2)),
                None if word == "sat" => saturates = true,
                _ => (*words.get_mut(count)?, count) = (word, count + 1),
            }
        }
        let (to, from) = (Side::new(words[0], words[1], to)?, Side::new(words[2], words[3], from)?);
        // Only integers and 8-bit floats saturate, and a double would be rounded twice.
        let rounds_twice = from.kind == Kind::Float(FloatKind::Double) && to.float8.is_some();
        let is_unknown = rounds_twice || (saturates && to.kind.is_float());
        (!is_unknown).then_some(Self { from, to, rounding, saturates })
    }

    /// The direction of rounding to a float, unless it is the usual one.
    fn direction(self) -> Option<Rounding> {
        self.rounding.map(|it| it.0).filter(|&it| it != Rounding::NearestEven)
    }
}

impl Rounding {
    /// Whether an inexact result gets the larger magnitude.
    fn goes_outward(self, is_negative: Term<'_>) -> Term<'_> {
        match self {
            Self::Down => is_negative,
            Self::Up => !is_negative,
            _ => is_negative.like(0),
        }
    }
}

impl Lifter<'_> {
    pub(super) fn convert_call(&mut self, call: &Call<'_>) -> Result<Run> {
        let (([source], count), kind) = (self.lanewise(call)?, self.lane_kind(call.ty)?);
        let conversion = Conversion::new(call.suffix, source.kind, kind).ok_or_else(|| {
            Error::unsupported(format!(
                "the conversion `{}` is not known for these types",
                call.suffix
            ))
        })?;
        self.collect(count, |lifter, lane| {
            lifter.convert_lane(lifter.lane(source, lane).value, conversion)
        })
    }

    fn formula<const N: usize>(
        &mut self,
        operands: [Value; N],
        formula: impl for<'a> FnOnce([Term<'a>; N]) -> Term<'a>,
    ) -> Value {
        with_code(self.builder, |code| formula(code.terms(&operands)).value)
    }

    fn convert_lane(&mut self, mut value: Value, mut conversion: Conversion) -> Result<Value> {
        if let Some(format) = conversion.from.float8.take() {
            value = self.formula([value], |[byte]| format.widen(byte));
            conversion.from.kind = SINGLE;
        }
        let Conversion { from, to, .. } = conversion;
        match (from.kind, to.kind) {
            _ if to.is_float() => self.convert_to_float(value, conversion),
            (Kind::Integer(_), Kind::Integer(1)) => Ok(self.builder.is_not_zero(value)),
            (Kind::Integer(source), Kind::Integer(bits)) if conversion.saturates => {
                let wide = self.extend(value, source, from.sign, B64);
                let highest = u64::MAX >> (u64::BITS - bits + to.sign.pick(0, 1));
                let clamped = self.formula([wide], |[wide]| match from.sign {
                    Sign::Unsigned => wide.min(highest),
                    Sign::Signed => wide
                        .binary(Op::SMin, highest.min(i64::MAX as u64))
                        .binary(Op::SMax, to.sign.pick(0, !highest)),
                });
                Ok(self.narrow(clamped, bits))
            }
            (Kind::Float(_), Kind::Integer(1)) => {
                let float = self.computable(value, from.kind)?;
                let is_zero = self.builder.binary_with(Op::FEqual, float, 0);
                Ok(self.builder.not(is_zero))
            }
            _ => {
                if let Some((_, op)) = conversion.rounding.filter(|_| from.is_float()) {
                    let float = self.computable(value, from.kind)?;
                    let whole = self.builder.unary(op, float);
                    value = self.round_to(from.kind, whole)?;
                }
                self.convert(value, (from.kind, from.sign), (to.kind, to.sign))
            }
        }
    }

    fn convert_to_float(&mut self, value: Value, conversion: Conversion) -> Result<Value> {
        let Conversion { from, to, .. } = conversion;
        let direction = conversion.direction();
        if direction.is_none() && to.float8.is_none() {
            return self.convert(value, (from.kind, from.sign), (to.kind, to.sign));
        }
        self.builder.float_flags = Flags::KEEP_NAN;
        // Rounding twice in one direction is rounding once. An integer that a single must round is past
        // every 8-bit float.
        let is_double = [from.kind, to.kind].contains(&Kind::Float(FloatKind::Double));
        let wide = if is_double { Kind::Float(FloatKind::Double) } else { SINGLE };
        let exact = match (from.kind, direction) {
            (Kind::Integer(_), Some(direction)) => {
                self.round_integer(value, from, wide, direction)?
            }
            _ => self.convert(value, (from.kind, from.sign), (wide, to.sign))?,
        };
        let (mut result, back) = match to.float8 {
            Some(format) => {
                let byte = self.formula([exact], |[single]| format.narrow(single));
                (byte, self.formula([byte], |[byte]| format.widen(byte)))
            }
            None => {
                let nearest = self.round_to(to.kind, exact)?;
                (nearest, self.convert(nearest, (to.kind, to.sign), (wide, to.sign))?)
            }
        };
        if let Some(direction) = direction {
            result = self.formula([result, back, exact], |terms| redirect(terms, direction));
        }
        if let Some(format) = to.float8.filter(|_| conversion.saturates) {
            result = self.formula([result, exact], |[byte, exact]| {
                let largest = (byte & Float8::SIGN) | format.largest;
                byte.unless(byte.above(largest) & !exact.is_nan(), largest)
            });
        }
        Ok(result)
    }

    /// Cuts off the digits that the float lacks, so that the host converts it exactly.
    fn round_integer(
        &mut self,
        value: Value,
        from: Side,
        to: Kind,
        direction: Rounding,
    ) -> Result<Value> {
        let Kind::Integer(bits) = from.kind else { return mismatch() };
        let integer = self.extend(value, bits, from.sign, from.kind.width().max(B32));
        let (ty, fraction_bits) = (to.width(), u64::from(float::fraction_bits(to.width())));
        Ok(self.formula([integer], |[integer]| {
            let is_negative = integer.is_negative() & from.sign.pick(0, 1);
            let magnitude = integer.unless(is_negative, -integer);
            let highest = (magnitude | 1).unary(Op::HighestBit).resize(B32);
            let lost = highest.max(fraction_bits) - fraction_bits;
            let kept = (magnitude >> lost) << lost;
            let grows = direction.goes_outward(is_negative) & kept.differs(magnitude);
            let float = kept.operation(Op::UnsignedToF, ty, &[]) + grows.resize(ty);
            float | float.like(ty.sign_bit()).only_if(is_negative)
        }))
    }
}

/// Moves the `nearest` float one step if it lies on the wrong side of `exact`. `back` is its value at the
/// width of `exact`. Magnitudes are ordered as their bits are.
fn redirect([nearest, back, exact]: [Term<'_>; 3], direction: Rounding) -> Term<'_> {
    let ty = exact.ty();
    let [got, wanted] = [back, exact].map(|number| number & (ty.sign_bit() - 1));
    let (is_finite, outward) =
        (wanted.below(float::infinity(ty)), direction.goes_outward(exact.is_negative()));
    nearest
        .unless(is_finite & outward & got.below(wanted), nearest + 1)
        .unless(is_finite & !outward & got.above(wanted), nearest - 1)
}
