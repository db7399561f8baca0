//! Terms whose operators are those of floats.

use std::ops;

use shadelift_ir::term::Term;
use shadelift_ir::{Op, Type as Width};

#[derive(Clone, Copy)]
pub(super) struct Float<'a>(pub(super) Term<'a>);

macro_rules! operators {
    ($($operator:ident $method:ident $op:ident),*) => {$(
        impl ops::$operator for Float<'_> {
            type Output = Self;

            fn $method(self, right: Self) -> Self {
                Self(self.0.binary(Op::$op, right.0))
            }
        }

        impl ops::$operator<f64> for Float<'_> {
            type Output = Self;

            fn $method(self, right: f64) -> Self {
                ops::$operator::$method(self, self.like(right))
            }
        }
    )*};
}

operators!(Add add FAdd, Sub sub FSub, Mul mul FMul, Div div FDiv);

impl<'a> Float<'a> {
    pub(super) fn from_signed(integer: Term<'a>) -> Self {
        Self(integer.operation(Op::SignedToF, Width::B32, &[]))
    }

    pub(super) fn to_unsigned(self) -> Term<'a> {
        self.0.operation(Op::FToUnsigned, Width::B32, &[])
    }

    pub(super) fn like(self, number: f64) -> Self {
        Self(self.0.float(number))
    }

    pub(super) fn floor(self) -> Self {
        Self(self.0.unary(Op::FFloor))
    }

    pub(super) fn min(self, other: Self) -> Self {
        Self(self.0.binary(Op::FMin, other.0))
    }

    pub(super) fn max(self, other: Self) -> Self {
        Self(self.0.binary(Op::FMax, other.0))
    }

    pub(super) fn below(self, other: Self) -> Term<'a> {
        self.0.binary(Op::FLess, other.0)
    }

    pub(super) fn at_most(self, other: Self) -> Term<'a> {
        self.0.binary(Op::FLessEqual, other.0)
    }

    pub(super) fn unless(self, condition: Term<'a>, replacement: Self) -> Self {
        Self(self.0.unless(condition, replacement.0))
    }
}
