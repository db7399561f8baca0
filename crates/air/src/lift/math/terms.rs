//! Operators on IR values, so that a formula reads as a formula.

use std::cell::RefCell;
use std::ops;

use shadelift_ir::{Builder, Op, Routine, Type, Value, float};

/// The stored bits of a 32-bit float's significand.
pub(super) const FRACTION_BITS: u64 = 23;
pub(super) const FRACTION_MASK: u64 = (1 << FRACTION_BITS) - 1;
pub(super) const EXPONENT_BIAS: u64 = 127;
/// Keeps 12 bits of a significand, so that a product of two such numbers is exact.
const LEADING_MASK: u32 = 0xffff_f000;

type Shared<'a> = &'a RefCell<&'a mut Builder>;

/// A value read as a float.
#[derive(Clone, Copy)]
pub(in crate::lift) struct Float<'a>(Shared<'a>, pub Value);

/// A value read as an integer, or a truth.
#[derive(Clone, Copy)]
pub(in crate::lift) struct Bits<'a>(Shared<'a>, pub Value);

/// Builds what `formula` makes of `operands`.
pub(in crate::lift) fn evaluate<const N: usize, const M: usize>(
    builder: &mut Builder,
    operands: [Value; N],
    formula: impl for<'a> FnOnce([Float<'a>; N]) -> [Float<'a>; M],
) -> [Value; M] {
    let shared = RefCell::new(builder);
    formula(operands.map(|value| Float(&shared, value))).map(|result| result.1)
}

/// The first 12 bits of a constant, and the rest.
pub(super) const fn split(number: f64) -> (f64, f64) {
    let leading = f32::from_bits((number as f32).to_bits() & LEADING_MASK) as f64;
    (leading, number - leading)
}

/// A term, or a literal that takes the type of the term beside it.
pub(in crate::lift) trait Operand<T>: Copy {
    fn beside(self, other: T) -> T;
}

impl<'a> Operand<Float<'a>> for Float<'a> {
    fn beside(self, _: Self) -> Self {
        self
    }
}

impl<'a> Operand<Float<'a>> for f64 {
    fn beside(self, other: Float<'a>) -> Float<'a> {
        other.with(|builder| builder.float(builder.type_of(other.1), self))
    }
}

impl<'a> Operand<Bits<'a>> for Bits<'a> {
    fn beside(self, _: Self) -> Self {
        self
    }
}

impl<'a> Operand<Bits<'a>> for u64 {
    fn beside(self, other: Bits<'a>) -> Bits<'a> {
        other.with(|builder| builder.constant(builder.type_of(other.1), self))
    }
}

macro_rules! operators {
    ($term:ident: $($name:ident $method:ident $op:ident),*) => {
        impl<'a> $term<'a> {
            pub fn with(self, make: impl FnOnce(&mut Builder) -> Value) -> Self {
                let value = make(&mut self.0.borrow_mut());
                Self(self.0, value)
            }

            pub fn unary(self, op: Op) -> Self {
                self.with(|builder| builder.unary(op, self.1))
            }

            pub fn binary(self, op: Op, other: impl Operand<Self>) -> Self {
                let other = other.beside(self);
                self.with(|builder| builder.binary(op, self.1, other.1))
            }

            pub fn test(self, op: Op, other: impl Operand<Self>) -> Bits<'a> {
                Bits(self.0, self.binary(op, other).1)
            }

            /// `replacement` where `condition` holds, and otherwise this.
            pub fn unless(self, condition: Bits<'a>, replacement: impl Operand<Self>) -> Self {
                let replacement = replacement.beside(self);
                self.with(|builder| builder.select(condition.1, replacement.1, self.1))
            }

            pub fn constant(self, number: impl Operand<Self>) -> Self {
                number.beside(self)
            }
        }

        $(impl<'a, T: Operand<$term<'a>>> ops::$name<T> for $term<'a> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(Op::$op, other)
            }
        })*
    };
}

operators!(Float: Add add FAdd, Sub sub FSub, Mul mul FMul, Div div FDiv);
operators!(Bits: Add add Add, Sub sub Sub, Mul mul Mul, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor,
    Shl shl Shl, Shr shr UShr);

impl ops::Neg for Float<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Op::FNeg)
    }
}

impl ops::Not for Bits<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(Op::Not)
    }
}

impl<'a> Bits<'a> {
    /// The float with these bits.
    pub fn as_float(self) -> Float<'a> {
        Float(self.0, self.1)
    }

    /// The 32-bit float nearest to this number. `op` says whether it is signed.
    pub fn to_float(self, op: Op) -> Float<'a> {
        self.with(|builder| builder.convert(op, Type::B32, self.1)).as_float()
    }

    pub fn equals(self, other: impl Operand<Self>) -> Self {
        self.test(Op::Equal, other)
    }

    pub fn is_below(self, other: impl Operand<Self>) -> Self {
        self.test(Op::ULess, other)
    }

    /// Clamps a signed number to `-limit..=limit`.
    pub fn within(self, limit: u64) -> Self {
        self.binary(Op::SMin, limit).binary(Op::SMax, limit.wrapping_neg())
    }

    /// Two to this power, which must be that of a normal 32-bit float.
    pub fn power_of_two(self) -> Float<'a> {
        ((self + EXPONENT_BIAS) << FRACTION_BITS).as_float()
    }
}

impl<'a> Float<'a> {
    pub fn bits(self) -> Bits<'a> {
        Bits(self.0, self.1)
    }

    fn ty(self) -> Type {
        self.0.borrow().type_of(self.1)
    }

    /// The bits without the sign, which order as the magnitudes do. Tests on these hold even on a
    /// host that assumes NaN and infinity away.
    pub fn magnitude(self) -> Bits<'a> {
        self.bits() & (self.ty().mask() >> 1)
    }

    pub fn is_nan(self) -> Bits<'a> {
        self.bits().with(|builder| builder.is_nan(self.1))
    }

    pub fn is_infinite(self) -> Bits<'a> {
        self.magnitude().equals(float::infinity(self.ty()))
    }

    pub fn is_finite(self) -> Bits<'a> {
        self.magnitude().is_below(float::infinity(self.ty()))
    }

    pub fn is_zero(self) -> Bits<'a> {
        self.test(Op::FEqual, 0.0)
    }

    /// Whether the sign bit is set.
    pub fn is_negative(self) -> Bits<'a> {
        self.bits().test(Op::SLess, 0)
    }

    pub fn is_less(self, other: impl Operand<Self>) -> Bits<'a> {
        self.test(Op::FLess, other)
    }

    pub fn with_sign_of(self, other: Self) -> Self {
        (self.magnitude() | (other.bits() & self.ty().sign_bit())).as_float()
    }

    pub fn negated_if(self, condition: Bits<'a>) -> Self {
        self.unless(condition, -self)
    }

    pub fn abs(self) -> Self {
        self.unary(Op::FAbs)
    }

    pub fn sqrt(self) -> Self {
        self.unary(Op::FSqrt)
    }

    pub fn nearest_whole(self) -> Self {
        self.unary(Op::FRoundEven)
    }

    pub fn min(self, other: impl Operand<Self>) -> Self {
        self.binary(Op::FMin, other)
    }

    pub fn max(self, other: impl Operand<Self>) -> Self {
        self.binary(Op::FMax, other)
    }

    pub fn to_signed(self) -> Bits<'a> {
        self.with(|builder| builder.convert(Op::FToSigned, Type::B32, self.1)).bits()
    }

    /// The first 12 bits of a 32-bit float.
    pub fn leading(self) -> Self {
        (self.bits() & u64::from(LEADING_MASK)).as_float()
    }

    /// The sum of `coefficient(n) * self^n` for `n` below `terms`.
    pub fn series(self, terms: u32, coefficient: impl Fn(u32) -> f64) -> Self {
        (0..terms - 1).rev().fold(self.constant(coefficient(terms - 1)), |sum, power| {
            sum * self + coefficient(power)
        })
    }

    /// Calls a routine on this and `others`.
    pub fn call<const M: usize>(self, routine: &'static Routine, others: &[Self]) -> [Self; M] {
        let mut arguments = [self.1; 3];
        arguments[1..].iter_mut().zip(others).for_each(|(argument, other)| *argument = other.1);
        let results = self.0.borrow_mut().call(routine, &arguments[..=others.len()]);
        results.map(|value| Self(self.0, value))
    }
}

/// Declares a routine on 32-bit floats from a formula.
macro_rules! routine {
    ($(#[$comment:meta])* $constant:ident, $name:literal, [$($parameter:ident),*] -> $results:literal $body:block) => {
        $(#[$comment])*
        pub(super) static $constant: shadelift_ir::Routine = shadelift_ir::Routine {
            name: $name,
            parameters: &[shadelift_ir::Type::B32; [$(stringify!($parameter)),*].len()],
            results: &[shadelift_ir::Type::B32; $results],
            body: |builder, parameters| {
                builder.float_flags = shadelift_ir::Flags::KEEP_NAN;
                let operands = std::array::from_fn(|position| parameters[position]);
                let results: [_; $results] = super::terms::evaluate(builder, operands, |[$($parameter),*]| $body);
                builder.return_values(&results);
            },
        };
    };
}

pub(super) use routine;

pub(super) fn inverse_factorial(number: u32) -> f64 {
    1.0 / (1..=number).map(f64::from).product::<f64>()
}

/// 1 for even numbers, and -1 for odd ones.
pub(super) fn alternating(number: u32) -> f64 {
    if number.is_multiple_of(2) { 1.0 } else { -1.0 }
}
