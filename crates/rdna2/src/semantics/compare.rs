//! Comparisons.

use shadelift_ir::{Builder, Op, Type as Width, Value, float};

use super::{Calculator, any_set, bit_is_set};
use crate::opcodes::Condition;

impl Calculator<'_> {
    /// As [`Self::compare`], on floats as the mode sees them.
    pub(crate) fn compare_flushed(
        &mut self,
        condition: Condition,
        left: Value,
        right: Value,
    ) -> Value {
        let flushes = self.source.is_float() && condition != Condition::Class;
        let [left, right] =
            [left, right].map(|it| if flushes { self.flushed_source(it) } else { it });
        self.compare(condition, left, right)
    }

    pub(super) fn compare(&mut self, condition: Condition, left: Value, right: Value) -> Value {
        let is_float = self.source.is_float();
        let (equal, less, less_or_equal) = if is_float {
            (Op::FEqual, Op::FLess, Op::FLessEqual)
        } else {
            (
                Op::Equal,
                self.by_sign(Op::SLess, Op::ULess),
                self.by_sign(Op::SLessEqual, Op::ULessEqual),
            )
        };
        let builder = &mut *self.builder;
        let opposite = match condition {
            Condition::Never | Condition::Always => {
                return builder.bool(condition == Condition::Always);
            }
            Condition::Equal => return builder.binary(equal, left, right),
            Condition::Less => return builder.binary(less, left, right),
            Condition::LessOrEqual => return builder.binary(less_or_equal, left, right),
            Condition::Greater => return builder.binary(less, right, left),
            Condition::GreaterOrEqual => return builder.binary(less_or_equal, right, left),
            Condition::Different if is_float => {
                let (below, above) =
                    (builder.binary(less, left, right), builder.binary(less, right, left));
                return builder.or(below, above);
            }
            Condition::Different => return builder.not_equal(left, right),
            Condition::Unordered => {
                let [left, right] = [left, right].map(|value| is_nan(builder, value));
                return builder.or(left, right);
            }
            Condition::Class => return class(builder, left, right),
            Condition::BitSet => return bit_is_set(builder, left, right),
            Condition::BitClear => Condition::BitSet,
            Condition::Ordered => Condition::Unordered,
            Condition::NotLess => Condition::Less,
            Condition::NotEqual => Condition::Equal,
            Condition::NotLessOrEqual => Condition::LessOrEqual,
            Condition::NotGreater => Condition::Greater,
            Condition::NotDifferent => Condition::Different,
            Condition::NotGreaterOrEqual => Condition::GreaterOrEqual,
        };
        let holds = self.compare(opposite, left, right);
        self.builder.not(holds)
    }
}

/// A float as one word that has the same class, so that no test needs 16 or 64-bit integers.
pub(super) struct Classified {
    word: Value,
    magnitude: Value,
    /// Where the exponent starts.
    fraction_bits: u32,
}

impl Classified {
    pub(super) fn new(builder: &mut Builder, value: Value) -> Self {
        let width = builder.type_of(value);
        let word = if width == Width::B64 {
            let [low, high] = builder.unpack(value);
            let sticky = builder.binary_with(Op::UMin, low, 1);
            builder.or(high, sticky)
        } else {
            let word = builder.resize(Width::B32, value);
            builder.binary_with(Op::Shl, word, (32 - width.bits()).into())
        };
        let magnitude = builder.binary_with(Op::And, word, i32::MAX as u64);
        Self { word, magnitude, fraction_bits: float::fraction_bits(width) + 32 - width.bits() }
    }

    fn infinity(&self) -> u64 {
        (1 << 31) - (1 << self.fraction_bits)
    }

    pub(super) fn is_negative(&self, builder: &mut Builder) -> Value {
        builder.binary_with(Op::SLess, self.word, 0)
    }

    pub(super) fn is_zero(&self, builder: &mut Builder) -> Value {
        builder.is_zero(self.magnitude)
    }

    /// Whether it is zero or denormal.
    pub(super) fn is_tiny(&self, builder: &mut Builder) -> Value {
        builder.binary_with(Op::ULess, self.magnitude, 1 << self.fraction_bits)
    }

    pub(super) fn is_finite(&self, builder: &mut Builder) -> Value {
        builder.binary_with(Op::ULess, self.magnitude, self.infinity())
    }

    pub(super) fn is_infinite(&self, builder: &mut Builder) -> Value {
        builder.binary_with(Op::Equal, self.magnitude, self.infinity())
    }

    pub(super) fn is_nan(&self, builder: &mut Builder) -> Value {
        let infinity = builder.constant(Width::B32, self.infinity());
        builder.binary(Op::ULess, infinity, self.magnitude)
    }

    /// The exponent as it is stored.
    pub(super) fn exponent(&self, builder: &mut Builder) -> Value {
        builder.binary_with(Op::UShr, self.magnitude, self.fraction_bits.into())
    }

    fn is_between(&self, builder: &mut Builder, first: u64, end: u64) -> Value {
        let distance = builder.binary_with(Op::Sub, self.magnitude, first);
        builder.binary_with(Op::ULess, distance, end - first)
    }
}

pub(super) fn is_nan(builder: &mut Builder, value: Value) -> Value {
    Classified::new(builder, value).is_nan(builder)
}

/// From bit 0 the mask has: signalling NaN, quiet NaN, the negative classes from infinity to zero,
/// and the positive ones from zero to infinity.
fn class(builder: &mut Builder, value: Value, mask: Value) -> Value {
    let mask = builder.resize(Width::B32, mask);
    let value = Classified::new(builder, value);
    let smallest_normal = 1 << value.fraction_bits;
    let is_negative = value.is_negative(builder);
    let is_quiet = any_set(builder, value.word, smallest_normal >> 1);
    let classes = [
        (value.is_nan(builder), is_quiet, 1, 0),
        (value.is_infinite(builder), is_negative, 2, 9),
        (value.is_between(builder, smallest_normal, value.infinity()), is_negative, 3, 8),
        (value.is_between(builder, 1, smallest_normal), is_negative, 4, 7),
        (value.is_zero(builder), is_negative, 5, 6),
    ];
    let mut result = builder.bool(false);
    for (belongs, variant, bit_if_so, bit_if_not) in classes {
        let [if_so, if_not] = [bit_if_so, bit_if_not].map(|bit| any_set(builder, mask, 1 << bit));
        let is_wanted = builder.select(variant, if_so, if_not);
        let matches = builder.and(belongs, is_wanted);
        result = builder.or(result, matches);
    }
    result
}
