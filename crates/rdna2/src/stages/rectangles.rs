//! The fourth corner of a rectangle, from the three that the guest gives.
//!
//! The three form a right angle, in any order. The fourth lies opposite that angle, and has the
//! values that the plane through the three has there.

use shadelift_ir::interface::{Interpolation, Varying};
use shadelift_ir::term::{Term, with_code};
use shadelift_ir::{Builder, Flags, Op, Value};

use super::assembler::digit;

/// Stands for the corner that is not given.
const FOURTH: u64 = 3;

/// One corner of one rectangle.
pub(crate) struct Rectangle {
    /// The given vertices, from the provoking one.
    order: [usize; 3],
    /// What each of those adds to the fourth corner: with perspective, and without.
    weights: [[Value; 3]; 2],
    /// Which of those this corner is, or [`FOURTH`].
    choice: Value,
}

impl Rectangle {
    /// `place` counts round the rectangle from the provoking vertex, the way that the given three wind.
    pub(super) fn new(
        builder: &mut Builder,
        position: [[Value; 3]; 4],
        provoking: usize,
        place: Value,
    ) -> Self {
        builder.float_flags = Flags::KEEP_NAN;
        let order = [0, 1, 2].map(|step| (provoking + step) % 3);
        let (weights, ring) = with_code(builder, |code| {
            let [x, y, _, w] = position.map(|given| code.terms::<3>(&order.map(|it| given[it])));
            let on_screen = |axis: [_; 3]| [0, 1, 2].map(|it| float(Op::FDiv, axis[it], w[it]));
            let (x, y) = (on_screen(x), on_screen(y));
            // Of the three edges only the diagonal spans an area.
            let areas = [0, 1, 2].map(|opposite| {
                let [from, to] = [1, 2].map(|step| (opposite + step) % 3);
                let sides = [x, y].map(|axis| float(Op::FSub, axis[to], axis[from]));
                float(Op::FMul, sides[0], sides[1]).unary(Op::FAbs)
            });
            let beats = |it: usize, other: usize| float(Op::FLess, areas[other], areas[it]);
            let is_last = beats(2, 0) & beats(2, 1);
            let is_middle = beats(1, 0) & !is_last;
            let is_angle = [!(is_middle | is_last), is_middle, is_last];
            // A value over w is linear on the screen.
            let shares = [0, 1, 2].map(|it| {
                let share = float(Op::FDiv, w[0], w[it]);
                share.unless(is_angle[it], share.unary(Op::FNeg))
            });
            let ring = w[0].like(0x2310).unless(is_middle, 0x3210).unless(is_last, 0x2130);
            let one = w[0].like(1f32.to_bits().into());
            let signs = is_angle.map(|is_angle| one.unless(is_angle, one.unary(Op::FNeg)).value);
            ([shares.map(|share| float(Op::FDiv, share, sum(shares)).value), signs], ring.value)
        });
        Self { order, weights, choice: digit(builder, ring, place) }
    }

    /// One of the six vertices of two triangles. Both have the provoking vertex, so flat values need no care.
    pub(crate) fn for_triangles(
        builder: &mut Builder,
        position: [[Value; 3]; 4],
        provoking: usize,
        vertex: Value,
    ) -> Self {
        let places = builder.u32(if provoking == 0 { 0x32_0210 } else { 0x03_2021 });
        let place = digit(builder, places, vertex);
        Self::new(builder, position, provoking, place)
    }

    /// One channel of an output at this corner.
    pub(crate) fn channel(
        &self,
        builder: &mut Builder,
        varying: &Varying,
        given: [Value; 3],
    ) -> Value {
        let given = self.order.map(|it| given[it]);
        if varying.interpolation == Interpolation::Flat {
            return given[0];
        }
        with_code(builder, |code| {
            let weights =
                &self.weights[usize::from(varying.interpolation == Interpolation::Linear)];
            let (given, weights) = (code.terms::<3>(&given), code.terms::<3>(weights));
            let [choice] = code.terms(&[self.choice]);
            let fourth = sum([0, 1, 2].map(|it| float(Op::FMul, given[it], weights[it])));
            let chosen =
                given[0].unless(choice.equals(1), given[1]).unless(choice.equals(2), given[2]);
            chosen.unless(choice.equals(FOURTH), fourth).value
        })
    }
}

fn float<'a>(op: Op, left: Term<'a>, right: Term<'a>) -> Term<'a> {
    left.binary(op, right)
}

fn sum([first, second, third]: [Term<'_>; 3]) -> Term<'_> {
    first.binary(Op::FAdd, second).binary(Op::FAdd, third)
}
