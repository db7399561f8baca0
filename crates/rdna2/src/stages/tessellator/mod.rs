//! The tessellator, as IR, for the domain programs that become mesh shaders.
//!
//! It gives the points, the primitives and the order of Direct3D 11's fixed-point tessellator. That one
//! is a sequential walk; here a thread finds any one corner of any one primitive by itself.
//!
//! A triangle or a quad is a nest of rings. Ring 0 is the boundary, whose sides follow the outer factors,
//! and the others follow the inner ones. A band of triangles joins each side to that of the next ring.

mod bands;
mod division;

use division::{Division, ONE};
use shadelift_ir::interface::{Domain, Partitioning, Tessellation, Winding};
use shadelift_ir::term::{Code, Term, repeat, with_code};
use shadelift_ir::{Builder, Flags, Op, Type, Value};

use super::rings::Factors;

const ONE_THIRD: u64 = 0x5555;
const TWO_THIRDS: u64 = 0xaaaa;

/// The points, lines or triangles of a patch.
pub(crate) fn primitive_count(
    builder: &mut Builder,
    modes: Tessellation,
    factors: Factors,
) -> Value {
    with_code(builder, |code| {
        let factors = terms(code, factors);
        let count = match modes.domain {
            Some(Domain::Isolines) => {
                let [lines, detail] = isolines(modes, factors);
                lines.segments() * (detail.segments() + u64::from(modes.points))
            }
            _ => Nest::new(modes, factors).primitive_count(),
        };
        let outer = factors[..4].iter().map(|&factor| factor.float(0.0).binary(Op::FLess, factor));
        outer.fold(count, Term::only_if).value
    })
}

/// The u and v of one corner of one of those.
pub(crate) fn domain_point(
    builder: &mut Builder,
    modes: Tessellation,
    factors: Factors,
    [primitive, corner]: [Value; 2],
) -> [Value; 2] {
    with_code(builder, |code| {
        let (factors, [primitive, corner]) =
            (terms(code, factors), code.terms(&[primitive, corner]));
        let point = if modes.domain == Some(Domain::Isolines) {
            let [lines, detail] = isolines(modes, factors);
            let in_line = detail.segments() + u64::from(modes.points);
            [detail.place(primitive % in_line + corner), lines.place(primitive / in_line)]
        } else {
            let nest = Nest::new(modes, factors);
            let is_reversed = modes.winding == Some(Winding::CounterClockwise);
            let corner = if is_reversed { (corner * 2) % 3 } else { corner };
            nest.coordinates(match modes.points {
                true => nest.find(primitive, |ring, side| nest.length(ring, side)),
                false => bands::corner(&nest, primitive, corner),
            })
        };
        point.map(|fixed| {
            let whole = fixed.operation(Op::UnsignedToF, Type::B32, &[]);
            whole.binary(Op::FMul, whole.float(1.0 / ONE as f64)).value
        })
    })
}

fn terms(code: Code<'_>, factors: Factors) -> [Term<'_>; 6] {
    code.with(|builder| builder.float_flags = Flags::NONE);
    code.terms(&factors)
}

fn partitioning(modes: Tessellation) -> Partitioning {
    modes.partitioning.unwrap_or(Partitioning::Integer)
}

/// Across the lines, and along each.
fn isolines(modes: Tessellation, factors: [Term<'_>; 6]) -> [Division<'_>; 2] {
    [
        Division::new(Partitioning::Integer, factors[0]),
        Division::new(partitioning(modes), factors[1]),
    ]
}

/// A place on a ring. Sides go clockwise from the one where u is least, and so do steps.
#[derive(Clone, Copy)]
struct Spot<'a> {
    ring: Term<'a>,
    side: Term<'a>,
    step: Term<'a>,
}

struct Nest<'a> {
    sides: u64,
    gives_points: bool,
    outer: [Division<'a>; 4],
    /// Along u and along v.
    inner: [Division<'a>; 2],
    /// The number of the innermost. It may be a row or a single point.
    last_ring: Term<'a>,
}

impl<'a> Nest<'a> {
    fn new(modes: Tessellation, factors: [Term<'a>; 6]) -> Self {
        let (spacing, is_quad) = (partitioning(modes), modes.domain == Some(Domain::Quads));
        let divisions = factors.map(|factor| Division::new(spacing, factor));
        let [left, top, right, bottom, along_u, along_v] = divisions;
        let most = divisions.iter().fold(factors[0].like(0), |most, it| most.max(it.segments()));
        // Once any edge is divided, there is a ring inside the boundary.
        let inner = [along_u, if is_quad { along_v } else { along_u }].map(|division| {
            let is_too_coarse = most.above(1) & division.segments().equals(1);
            division.unless(is_too_coarse, Division::finer_than_one(spacing, most.code))
        });
        Self {
            sides: if is_quad { 4 } else { 3 },
            gives_points: modes.points,
            outer: [left, top, right, bottom],
            inner,
            last_ring: inner[0].segments().min(inner[1].segments()) / 2,
        }
    }

    fn each_side(&self) -> impl Iterator<Item = Term<'a>> + use<'a> {
        let word = self.last_ring;
        (0..self.sides).map(move |side| word.like(side))
    }

    /// What divides a side of a ring.
    fn division(&self, ring: Term<'a>, side: Term<'a>) -> Division<'a> {
        let outer = (1..self.sides).fold(self.outer[0], |it, other| {
            it.unless(side.equals(other), self.outer[other as usize])
        });
        self.inner_along(side).unless(ring.equals(0), outer)
    }

    fn inner_along(&self, side: Term<'a>) -> Division<'a> {
        self.inner[0].unless((side & 1).equals(0), self.inner[1])
    }

    /// The segments of a side of a ring.
    fn length(&self, ring: Term<'a>, side: Term<'a>) -> Term<'a> {
        self.division(ring, side).segments() - ring * 2
    }

    fn primitive_count(&self) -> Term<'a> {
        let (zero, rings) = (self.last_ring.like(0), self.last_ring);
        let boundary = self.each_side().fold(zero, |sum, side| sum + self.length(zero, side));
        let [along_u, along_v] = self.inner.map(Division::segments);
        let inside = match self.sides {
            4 => (along_u - 1) * (along_v - 1),
            _ => rings * (along_u - rings - 1) * 3 + (!along_u & 1),
        };
        // Euler's formula gives the triangles.
        if self.gives_points { boundary + inside } else { boundary + inside * 2 - 2 }
    }

    /// Where item `number` is, if each side of each ring has `count` items. The last ring takes all that are left.
    fn find(&self, number: Term<'a>, count: impl Fn(Term<'a>, Term<'a>) -> Term<'a>) -> Spot<'a> {
        let zero = number.like(0);
        let [ring, mut step] = repeat(self.last_ring.max(1), [zero, number], |[ring, rest]| {
            let whole = self.each_side().fold(zero, |sum, side| sum + count(ring, side));
            let is_past = rest.at_least(whole) & ring.below(self.last_ring);
            [ring.unless(is_past, ring + 1), rest.unless(is_past, rest - whole)]
        });
        let mut side = zero;
        for earlier in self.each_side().take(self.sides as usize - 1) {
            let whole = count(ring, earlier);
            let is_past = side.equals(earlier) & step.at_least(whole);
            (side, step) = (side.unless(is_past, side + 1), step.unless(is_past, step - whole));
        }
        Spot { ring, side, step }
    }

    fn coordinates(&self, Spot { ring, side, step }: Spot<'a>) -> [Term<'a>; 2] {
        // A corner belongs to the side that starts there, so that it is rounded in one way only.
        let length = self.length(ring, side);
        let is_end = step.equals(length);
        let (side, step) = (side.unless(is_end, (side + 1) % self.sides), step.unless(is_end, 0));
        let one = step.like(ONE);
        let along = self.division(ring, side).place(ring + step);
        let across = self.inner_along(side + 1).place(ring);
        if self.sides == 4 {
            let along = along.unless(side.equals(0) | side.equals(3), one - along);
            let (across, is_level) =
                (across.unless(side.above(1), one - across), (side & 1).equals(1));
            return [across.unless(is_level, along), along.unless(is_level, across)];
        }
        let across = (across * TWO_THIRDS + ONE / 2) >> 16;
        let along = (one - along).unless(side.equals(1), along) - (across + 1) / 2;
        let v = along.unless(side.equals(1), across).unless(side.equals(2), one - along - across);
        [along.unless(side.equals(0), across), v].map(|it| it.unless(length.equals(0), ONE_THIRD))
    }
}
