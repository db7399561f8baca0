//! How one factor divides the span from 0 to 1. Numbers have 16 bits after the point.

use shadelift_ir::interface::Partitioning;
use shadelift_ir::term::{Code, Term};
use shadelift_ir::{Op, Type};

pub(super) const ONE: u64 = 1 << 16;

/// The two halves of a span mirror one another. An odd number of segments has one across the middle.
#[derive(Clone, Copy)]
pub(super) struct Division<'a> {
    /// The segments that start in the first half. A fraction is a segment that is still growing.
    half: Term<'a>,
    /// 1 or 0.
    odd: Term<'a>,
}

impl<'a> Division<'a> {
    pub(super) fn new(spacing: Partitioning, factor: Term<'a>) -> Self {
        let (smallest, largest) = match spacing {
            Partitioning::FractionalEven => (2.0, 64.0),
            Partitioning::FractionalOdd => (1.0, 63.0),
            _ => (1.0, 64.0),
        };
        let mut factor =
            factor.binary(Op::FMax, factor.float(smallest)).binary(Op::FMin, factor.float(largest));
        if spacing == Partitioning::Integer {
            factor = factor.unary(Op::FCeil);
        }
        let scaled = factor.binary(Op::FMul, factor.float(ONE as f64)).unary(Op::FRoundEven);
        Self::from_fixed(spacing, scaled.operation(Op::FToUnsigned, Type::B32, &[]))
    }

    /// The coarsest that has a point inside.
    pub(super) fn finer_than_one(spacing: Partitioning, code: Code<'a>) -> Self {
        let factor = if spacing == Partitioning::FractionalOdd { ONE + 1 } else { 2 * ONE };
        Self::from_fixed(spacing, code.constant(Type::B32, factor))
    }

    fn from_fixed(spacing: Partitioning, factor: Term<'a>) -> Self {
        let odd = match spacing {
            Partitioning::Integer => (factor >> 16) & 1,
            _ => factor.like((spacing == Partitioning::FractionalOdd).into()),
        };
        Self { half: (factor + 1) / 2 + odd * (ONE / 2), odd }
    }

    pub(super) fn unless(self, condition: Term<'a>, other: Self) -> Self {
        Self {
            half: self.half.unless(condition, other.half),
            odd: self.odd.unless(condition, other.odd),
        }
    }

    fn started(self) -> Term<'a> {
        (self.half + (ONE - 1)) >> 16
    }

    pub(super) fn segments(self) -> Term<'a> {
        self.started() * 2 - self.odd
    }

    /// Where a point is: between its places in the whole divisions below and above the factor.
    pub(super) fn place(self, point: Term<'a>) -> Term<'a> {
        let (one, started, segments) = (point.like(ONE), self.started(), self.segments());
        let is_mirrored = point.at_least(started);
        let point = point.unless(is_mirrored, segments - point);
        let (grown, fraction) = (self.half >> 16, self.half & (ONE - 1));
        // New points come between the old ones, as the marks of a ruler do.
        let old = grown - self.odd;
        let in_generation = old - (old.like(1) << old.unary(Op::HighestBit));
        let parent = (in_generation * 2 + 1).unless(old.equals(0), 0);
        let old_point = point.unless(point.above(parent) & fraction.differs(0), point - 1);
        let size = |segments: Term<'a>| (one + segments / 2) / segments;
        let (below, above) = (old_point * size(grown * 2 - self.odd), point * size(segments));
        let place = (below * (one - fraction) + above * fraction + ONE / 2) >> 16;
        place.unless(is_mirrored, one - place).unless(point.equals(started), ONE / 2)
    }
}
