//! The ways in which the invocations of a quad pool values. The whole quad must run each together.

use shadelift_ir::term::{quad, with_code};
use shadelift_ir::{Builder, Op, Type, Value};

use super::QUAD;

#[derive(Clone, Copy)]
pub(super) struct Quad {
    /// Whether this pixel is at the right, and whether it is below.
    place: [Value; 2],
    pub lane: Value,
}

/// Applies `exchange` to each word of a value of any width.
fn in_words<const N: usize>(
    builder: &mut Builder,
    value: Value,
    exchange: impl Fn(&mut Builder, Value) -> [Value; N],
) -> [Value; N] {
    if builder.as_constant(value).is_some() {
        return [value; N];
    }
    let ty = builder.type_of(value);
    if ty == Type::B64 {
        let [low, high] = builder.unpack(value).map(|word| exchange(builder, word));
        return std::array::from_fn(|position| builder.pack(low[position], high[position]));
    }
    let word = builder.resize(Type::B32, value);
    exchange(builder, word).map(|word| builder.resize(ty, word))
}

impl Quad {
    pub fn new(builder: &mut Builder) -> Self {
        let place = with_code(builder, |code| quad::place(code).map(|term| term.value));
        let [right, lower] = place.map(|is_second| builder.resize(Type::B32, is_second));
        let row = builder.binary_with(Op::Shl, lower, 1);
        Self { place, lane: builder.or(row, right) }
    }

    /// `value` in each of the four lanes.
    pub fn gather(self, builder: &mut Builder, value: Value) -> [Value; QUAD] {
        in_words(builder, value, |builder, word| {
            with_code(builder, |code| {
                let ([word], place) = (code.terms(&[word]), code.terms(&self.place));
                let pair = |own, axis: usize| {
                    let other = quad::neighbour(own, axis, place);
                    [own.unless(place[axis], other), other.unless(place[axis], own)]
                };
                let [[first, third], [second, fourth]] =
                    pair(word, 0).map(|column| pair(column, 1));
                [first, second, third, fourth].map(|term| term.value)
            })
        })
    }

    /// The bits that `value` has in any of the four lanes.
    pub fn union(self, builder: &mut Builder, value: Value) -> Value {
        let [all] = in_words(builder, value, |builder, word| {
            with_code(builder, |code| {
                let ([word], place) = (code.terms(&[word]), code.terms(&self.place));
                [(0..2).fold(word, |all, axis| all | quad::neighbour(all, axis, place)).value]
            })
        });
        all
    }

    pub fn ballot(self, builder: &mut Builder, condition: Value) -> Value {
        let one = builder.u32(1);
        let own = builder.binary(Op::Shl, one, self.lane);
        let own = builder.keep_if(condition, own);
        let own = builder.bits(own, 0, QUAD as u32);
        let all = self.union(builder, own);
        builder.bits(all, 0, QUAD as u32)
    }

    /// The one of four values that is this lane's.
    pub fn own(self, builder: &mut Builder, values: &[Value]) -> Value {
        with_code(builder, |code| quad::own(code.terms(values), code.terms(&self.place)).value)
    }

    /// Whether this is the first of the quad that can write to memory.
    pub fn is_first_covered(self, builder: &mut Builder) -> Value {
        let is_helper = builder.operation(Op::IsHelper, Type::B1, &[]);
        let is_covered = builder.not(is_helper);
        let covered = self.ballot(builder, is_covered);
        let first = builder.unary(Op::LowestBit, covered);
        builder.equal(first, self.lane)
    }
}
