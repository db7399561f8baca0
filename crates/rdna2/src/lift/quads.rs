//! Reads within a pixel program's quad, and the derivatives that programs make of them.

use shadelift_ir::term::quad::{self, FINE_DERIVATIVES};
use shadelift_ir::term::with_code;
use shadelift_ir::{Op, Value};

use super::Wave;
use super::lanes::selected_lane;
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

/// By its result, the value and the selectors of each read within a quad.
pub(super) type QuadReads = rustc_hash::FxHashMap<Value, (Value, u8)>;

impl Wave<'_, '_> {
    /// `value` in the lane of the quad that this lane's two bits of `selectors` name.
    pub(super) fn read_in_quad(&mut self, value: Value, selectors: u8) -> Value {
        if self.builder.as_constant(value).is_some() {
            return value;
        }
        let read = if self.builder.interface.modes.idle_lanes {
            let (lane, selectors) = (self.lane(), self.builder.u32(selectors.into()));
            let source = selected_lane(self.builder, lane, 4, selectors, 2);
            self.shuffle(value, source)
        } else {
            with_code(self.builder, |code| {
                let ([own], place) = (code.terms(&[value]), quad::place(code));
                let beside = quad::neighbour(own, 0, place);
                // By the exclusive or of the two lanes' numbers. Those that no lane wants are dead.
                let others = [
                    own,
                    beside,
                    quad::neighbour(own, 1, place),
                    quad::neighbour(beside, 1, place),
                ];
                let read = [0, 1, 2, 3]
                    .map(|lane| others[usize::from(selectors >> (2 * lane) & 3 ^ lane)]);
                quad::own(read, place).value
            })
        };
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
            is_set = self.program.inputs.is_in_quad;
        }
        for op in FINE_DERIVATIVES {
            if self.builder.as_constant(is_set).is_none() && !self.is_whole_quads(is_set) {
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
