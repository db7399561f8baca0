//! What the four pixels of a quad show one another.
//!
//! It all goes through derivatives. Those need no subgroups, and hosts promise that helpers take part
//! in them, which they do not promise of shuffles. The whole quad must run this code together.

use crate::interface::BuiltIn;
use crate::term::{Code, Term};
use crate::{Op, Type};

/// By axis.
pub const FINE_DERIVATIVES: [Op; 2] = [Op::DerivativeXFine, Op::DerivativeYFine];

/// Whether this pixel is the right one of its row, and whether it is in the lower row, wherever the host
/// starts its quads.
pub fn place(code: Code<'_>) -> [Term<'_>; 2] {
    [0, 1].map(|axis| {
        let position = code.term(|builder| builder.built_in(BuiltIn::PixelPosition, axis as u32));
        let parity = position.operation(Op::FToUnsigned, Type::B32, &[]) & 1;
        let slope = parity.operation(Op::UnsignedToF, Type::B32, &[]).unary(FINE_DERIVATIVES[axis]);
        parity.equals(1) ^ slope.binary(Op::FLess, 0)
    })
}

/// A word in the other pixel along `axis`. Each half is a float that differences leave exact.
pub fn neighbour<'a>(word: Term<'a>, axis: usize, place: [Term<'a>; 2]) -> Term<'a> {
    let half = |half: Term<'a>| {
        if half.as_constant().is_some() {
            return half;
        }
        let slope = half.operation(Op::UnsignedToF, Type::B32, &[]).unary(FINE_DERIVATIVES[axis]);
        let step = slope.operation(Op::FToSigned, Type::B32, &[]);
        (half + step).unless(place[axis], half - step)
    };
    half(word & 0xffff) | half(word >> 16) << 16
}

/// The one of four that belongs to this pixel. They go from the upper left to the lower right.
pub fn own<'a>(
    [first, second, third, fourth]: [Term<'a>; 4],
    [is_right, is_lower]: [Term<'a>; 2],
) -> Term<'a> {
    first.unless(is_right, second).unless(is_lower, third.unless(is_right, fourth))
}

/// The two lanes whose difference is the derivative `op` in `lane`, where each four lanes are a quad.
pub fn derivative_lanes(op: Op, lane: usize) -> [usize; 2] {
    let corner = lane & !3;
    match op {
        Op::DerivativeXCoarse => [corner + 1, corner],
        Op::DerivativeYCoarse => [corner + 2, corner],
        Op::DerivativeXFine => [lane | 1, lane & !1],
        _ => [lane | 2, lane & !2],
    }
}
