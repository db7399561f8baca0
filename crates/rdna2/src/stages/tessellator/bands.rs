//! The triangles between two rows of points.

use shadelift_ir::Op;
use shadelift_ir::term::{Term, repeat};

use super::{Nest, Spot};

/// A corner is the current point of the outer or the inner row, or the one after it.
const OUTER: u64 = 0;
const NEXT_OUTER: u64 = 1;
const INNER: u64 = 2;
const NEXT_INNER: u64 = 3;

/// Two bits for each corner, clockwise. The first provokes.
const fn shape(first: u64, second: u64, third: u64) -> u64 {
    first | second << 2 | third << 4
}

const OUTER_STEP: u64 = shape(OUTER, NEXT_OUTER, INNER);
const INNER_STEP: u64 = shape(INNER, OUTER, NEXT_INNER);
/// The two halves of a cell, for each of its diagonals.
const FROM_OUTER: [u64; 2] =
    [shape(OUTER, NEXT_INNER, INNER), shape(OUTER, NEXT_OUTER, NEXT_INNER)];
const FROM_INNER: [u64; 2] =
    [shape(INNER, OUTER, NEXT_OUTER), shape(INNER, NEXT_OUTER, NEXT_INNER)];
const UNDIVIDED_QUAD: [u64; 2] =
    [shape(NEXT_OUTER, NEXT_INNER, OUTER), shape(NEXT_INNER, INNER, OUTER)];

#[derive(Clone, Copy)]
struct Triangle<'a> {
    /// The current point of each row.
    outer: Term<'a>,
    inner: Term<'a>,
    shape: Term<'a>,
}

impl<'a> Triangle<'a> {
    fn unless(self, condition: Term<'a>, other: Self) -> Self {
        Self {
            outer: self.outer.unless(condition, other.outer),
            inner: self.inner.unless(condition, other.inner),
            shape: self.shape.unless(condition, other.shape),
        }
    }

    /// Whether a corner is in the inner row, and its point there.
    fn corner(self, corner: Term<'a>) -> (Term<'a>, Term<'a>) {
        let kind = (self.shape >> (corner * 2)) & 3;
        let is_inner = kind.at_least(INNER);
        (is_inner, self.outer.unless(is_inner, self.inner) + (kind & 1))
    }
}

/// Of two shapes, the second if `number` is odd.
fn half_of_cell<'a>(number: Term<'a>, [first, second]: [u64; 2]) -> Term<'a> {
    number.like(first).unless((number & 1).equals(1), second)
}

/// One corner of one of the patch's triangles.
pub(super) fn corner<'a>(nest: &Nest<'a>, triangle: Term<'a>, corner: Term<'a>) -> Spot<'a> {
    // The last ring has no band, and keeps its triangles on its first side.
    let Spot { ring, side, step } = nest.find(triangle, |ring, side| {
        let band = nest.length(ring, side) + nest.length(ring + 1, side);
        band.unless(ring.equals(nest.last_ring), u64::from(u16::MAX))
    });
    let (outer, inner) = (nest.length(ring, side), nest.length(ring + 1, side));
    let triangle = regular(step, inner).unless(ring.equals(0), transition(step, outer, inner));
    let (is_inner, point) = triangle.corner(corner);
    let (centre, is_centre) = (in_centre(nest, step, corner), ring.equals(nest.last_ring));
    Spot {
        ring: ring.unless(is_inner & !is_centre, ring + 1),
        side: side.unless(is_centre, centre.side),
        step: point.unless(is_centre, centre.step),
    }
}

/// Between two inner rings: a triangle at each end, and cells whose diagonals mirror about the middle.
fn regular<'a>(number: Term<'a>, inner_length: Term<'a>) -> Triangle<'a> {
    let in_cells = number - 1;
    let (cell, is_first) = (in_cells / 2, number.equals(0));
    let is_early = cell.below((inner_length + 1) / 2);
    let shape =
        half_of_cell(in_cells, FROM_INNER).unless(is_early, half_of_cell(in_cells, FROM_OUTER));
    Triangle {
        outer: (cell + 1).unless(is_first, 0),
        inner: cell.unless(is_first, 0),
        shape: shape.unless(is_first | cell.equals(inner_length), OUTER_STEP),
    }
}

/// Between the boundary and the first inner ring, which may have any two lengths.
fn transition<'a>(
    number: Term<'a>,
    outer_length: Term<'a>,
    inner_length: Term<'a>,
) -> Triangle<'a> {
    let (outer_half, inner_half) = (outer_length / 2, inner_length / 2);
    let from_end = outer_length + inner_length - 1 - number;
    let early = first_half(number.min(from_end), outer_half, inner_half);
    let is_outer = early.shape.equals(OUTER_STEP);
    let (outer, inner) = (outer_length - early.outer, inner_length - early.inner);
    let late = Triangle {
        outer: outer.unless(is_outer, outer - 1),
        inner: (inner - 1).unless(is_outer, inner),
        shape: early.shape,
    };
    // Each row of odd length has a segment across the middle.
    let in_half = outer_half + inner_half;
    let after_inner = shape(NEXT_INNER, OUTER, NEXT_OUTER);
    let with_inner = half_of_cell(number - in_half, [INNER_STEP, after_inner]);
    let shape = with_inner.unless((inner_length & 1).equals(0), FROM_INNER[0]);
    let middle = Triangle { outer: outer_half, inner: inner_half, shape };
    middle.unless(number.below(in_half), early).unless(from_end.below(in_half), late)
}

/// Both rows advance along the 32 marks of a ruler, each over the marks that its length has reached.
fn first_half<'a>(number: Term<'a>, outer_half: Term<'a>, inner_half: Term<'a>) -> Triangle<'a> {
    const MARKS: u64 = 32;
    let zero = number.like(0);
    let start = [number.like(MARKS), zero, zero, zero];
    let [_, outer, inner, shape] = repeat(start[0], start, |[mark, outer, inner, mut shape]| {
        // The marks in the order in which they appear: the start, the middle, the quarters, and so on.
        let rank = mark >> (mark.unary(Op::LowestBit) + 1);
        let mut points = [inner, outer];
        // The inner row lacks the first mark.
        let rows =
            [((rank - 1).below(inner_half), INNER_STEP), (rank.below(outer_half), OUTER_STEP)];
        for (row, (has_mark, step)) in rows.into_iter().enumerate() {
            let (steps, is_wanted) =
                (has_mark & shape.equals(0), (points[0] + points[1]).equals(number));
            shape = shape.unless(steps & is_wanted, step);
            points[row] = points[row].unless(steps & !is_wanted, points[row] + 1);
        }
        [mark + 1, points[1], points[0], shape]
    });
    Triangle { outer, inner, shape }
}

/// Inside the last ring: one triangle, or a row of cells between two opposite sides.
fn in_centre<'a>(nest: &Nest<'a>, number: Term<'a>, corner: Term<'a>) -> Spot<'a> {
    let (ring, zero) = (nest.last_ring, number.like(0));
    if nest.sides == 3 {
        return Spot { ring, side: corner, step: zero };
    }
    let side = zero.unless(nest.inner[0].segments().above(nest.inner[1].segments()), 1);
    let (cell, cells) = (number / 2, nest.length(ring, side));
    let around_middle = half_of_cell(number, [OUTER_STEP, FROM_INNER[1]])
        .unless(cell.equals(cells / 2), half_of_cell(number, FROM_OUTER));
    let shape = half_of_cell(number, FROM_INNER)
        .unless(side.equals(0) & (cells & 1).equals(1), around_middle)
        .unless(ring.equals(0), half_of_cell(number, UNDIVIDED_QUAD));
    let (is_opposite, point) = Triangle { outer: cell, inner: cell, shape }.corner(corner);
    Spot {
        ring,
        side: side.unless(is_opposite, side + 2),
        step: point.unless(is_opposite, cells - point),
    }
}
