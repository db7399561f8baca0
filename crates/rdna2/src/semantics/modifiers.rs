//! What happens to a float result: the output multiplier, the clamping of half overflows, and `clamp`.

use shadelift_ir::term::with_code;
use shadelift_ir::{Op, Type as Width, Value, float};

use super::compare::{Classified, is_nan};
use super::{Calculator, Sources};
use crate::opcodes::Operation;
use crate::state::{Mode, Rounding};

/// The power of two that each output multiplier is, from the first.
const OUTPUT_EXPONENTS: [i32; 3] = [1, 2, -1];

impl Calculator<'_> {
    pub(crate) fn finish_float(
        &mut self,
        operation: Operation,
        sources: Sources,
        mut value: Value,
        output_scale: u8,
    ) -> Value {
        let width = self.builder.type_of(value);
        let takes_scale =
            self.mode.flushes_results(width) || matches!(operation, Operation::Cube(_));
        if output_scale != 0 && takes_scale && !self.mode.has(Mode::IEEE) {
            value = self.multiplied(value, OUTPUT_EXPONENTS[usize::from(output_scale - 1)]);
        }
        if width == Width::B16 && self.mode.has(Mode::HALF_OVERFLOW_CLAMPS) {
            let is_infinite = Classified::new(self.builder, value).is_infinite(self.builder);
            let is_exact = self.has_exact_infinity(operation, sources);
            let largest = self.builder.binary_with(Op::Sub, value, 1);
            let limit = self.builder.select(is_exact, value, largest);
            value = self.builder.select(is_infinite, limit, value);
        }
        if !self.clamp {
            return value;
        }
        let saturated = self.builder.unary(Op::FSaturate, value);
        if self.mode.has(Mode::DX10_CLAMP) {
            return saturated;
        }
        let is_nan = is_nan(self.builder, value);
        self.builder.select(is_nan, value, saturated)
    }

    /// Any zero becomes +0, but a halved value that underflows is a zero of its own sign.
    fn multiplied(&mut self, value: Value, exponent: i32) -> Value {
        let width = self.builder.type_of(value);
        let rounding = self.mode.rounding(width);
        if !self.is_strict && rounding == Rounding::NearestEven {
            let [factor, zero] = [2f64.powi(exponent), 0.0].map(|it| self.builder.float(width, it));
            let product = self.builder.ternary(Op::FFma, value, factor, zero);
            return self.flushed_result(product);
        }
        let (smallest, infinity) = (1 << float::fraction_bits(width), float::infinity(width));
        with_code(self.builder, |code| {
            let [value] = code.terms(&[value]);
            let size = value & (width.mask() >> 1);
            let limit = |away| if rounding.may_reach(away) { infinity } else { infinity - 1 };
            let limit =
                size.like(limit(Rounding::Up)).unless(value.is_negative(), limit(Rounding::Down));
            let moved = size + (exponent as u64).wrapping_mul(smallest);
            let scaled = (value ^ size) | moved.min(limit).only_if(moved.at_least(smallest));
            scaled.only_if(size.at_least(smallest)).unless(size.at_least(infinity), value).value
        })
    }

    /// Whether an infinite result is no overflow.
    fn has_exact_infinity(&mut self, operation: Operation, sources: Sources) -> Value {
        let mut is_exact = self.builder.bool(false);
        for (index, source) in sources.into_iter().enumerate().filter(|(_, it)| it.is_some()) {
            let source = match (operation, index) {
                _ if !self.source.is_float() => continue,
                (Operation::DivisionFixup, 0) | (Operation::ScaleByPowerOfTwo, 1) => continue,
                (Operation::DivisionFixup, 1) => self.flushed_source(source),
                _ => source,
            };
            let class = Classified::new(self.builder, source);
            let gives_it = match (operation, index) {
                (Operation::DivisionFixup, 1) => class.is_zero(self.builder),
                _ => class.is_infinite(self.builder),
            };
            is_exact = self.builder.or(is_exact, gives_it);
        }
        is_exact
    }
}
