//! What the four lanes of a pixel program's quad show one another.
//!
//! It all goes through derivatives. Those need no subgroups, and hosts promise that helpers take part
//! in them, which they do not promise of shuffles.

use shadelift_ir::interface::BuiltIn;
use shadelift_ir::term::{Term, with_code};
use shadelift_ir::{Op, Type as Width, Value};

use super::Wave;
use crate::decode::Alu;
use crate::opcodes::Type;
use crate::semantics::scalar::{SCC, ScalarUnit, any_bit};

/// The selectors of the two reads whose difference each derivative is, two bits to a lane.
const DERIVATIVES: [(Op, u8, u8); 4] = [
    (Op::DerivativeXCoarse, 0b01_01_01_01, 0),
    (Op::DerivativeYCoarse, 0b10_10_10_10, 0),
    (Op::DerivativeXFine, 0b11_11_01_01, 0b10_10_00_00),
    (Op::DerivativeYFine, 0b11_10_11_10, 0b01_00_01_00),
];
const FINE: [Op; 2] = [Op::DerivativeXFine, Op::DerivativeYFine];

/// By its result, the value and the selectors of each read within a quad.
pub(super) type QuadReads = rustc_hash::FxHashMap<Value, (Value, u8)>;

/// Whether this lane is the second of its quad along `axis`, wherever the host starts its quads.
fn is_second(position: Term<'_>, axis: usize) -> Term<'_> {
    let parity = position.operation(Op::FToUnsigned, Width::B32, &[]) & 1;
    let slope = parity.operation(Op::UnsignedToF, Width::B32, &[]).unary(FINE[axis]);
    parity.equals(1) ^ slope.binary(Op::FLess, 0)
}

/// `value` in the other lane along `axis`. Each half is a float that differences leave exact.
fn neighbour<'a>(value: Term<'a>, axis: usize, is_second: Term<'a>) -> Term<'a> {
    let half = |half: Term<'a>| {
        if half.as_constant().is_some() {
            return half;
        }
        let slope = half.operation(Op::UnsignedToF, Width::B32, &[]).unary(FINE[axis]);
        let step = slope.operation(Op::FToSigned, Width::B32, &[]);
        (half + step).unless(is_second, half - step)
    };
    half(value & 0xffff) | half(value >> 16) << 16
}

impl Wave<'_, '_> {
    /// `value` in the lane of the quad that this lane's two bits of `selectors` name.
    pub(super) fn read_in_quad(&mut self, value: Value, selectors: u8) -> Value {
        if self.builder.as_constant(value).is_some() {
            return value;
        }
        let position = [0, 1].map(|axis| self.builder.built_in(BuiltIn::PixelPosition, axis));
        let read = with_code(self.builder, |code| {
            let [x, y, own] = code.terms(&[position[0], position[1], value]);
            let (is_right, is_lower) = (is_second(x, 0), is_second(y, 1));
            let beside = neighbour(own, 0, is_right);
            // By the exclusive or of the two lanes' numbers. Those that no lane wants are dead.
            let others = [own, beside, neighbour(own, 1, is_lower), neighbour(beside, 1, is_lower)];
            let [first, second, third, fourth] =
                [0, 1, 2, 3].map(|lane| others[usize::from(selectors >> (2 * lane) & 3 ^ lane)]);
            first.unless(is_right, second).unless(is_lower, third.unless(is_right, fourth)).value
        });
        if read != value {
            self.program.quad_reads.insert(read, (value, selectors));
        }
        read
    }

    /// `minuend - subtrahend`, if that is a derivative.
    pub(super) fn derivative(&mut self, minuend: Value, subtrahend: Value) -> Option<Value> {
        let reads = &self.program.quad_reads;
        let (&(value, far), &(same, near)) = reads.get(&minuend).zip(reads.get(&subtrahend))?;
        let &(op, ..) =
            DERIVATIVES.iter().find(|it| (it.1, it.2) == (far, near) && value == same)?;
        Some(self.builder.unary(op, value))
    }

    /// `s_wqm`.
    pub(super) fn whole_quads(&mut self, alu: &Alu) {
        let mask = self.words(alu.sources[0], Type::Mask);
        let mut is_set = self.lane_bit(mask);
        if self.was_live(is_set) {
            is_set = self.builder.bool(true);
        }
        for op in FINE {
            if self.builder.as_constant(is_set).is_none() {
                let (zero, one) = (self.builder.f32(0.0), self.builder.f32(1.0));
                let number = self.builder.select(is_set, one, zero);
                let slope = self.builder.unary(op, number);
                let slope = self.builder.unary(Op::FAbs, slope);
                let differs = self.builder.binary(Op::FLess, zero, slope);
                is_set = self.builder.or(is_set, differs);
            }
        }
        let mask = self.ballot(is_set);
        self.set_words(alu.destination, mask);
        let any = any_bit(self.builder, mask);
        self.set(SCC, any);
    }
}
