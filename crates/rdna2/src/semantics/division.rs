//! The steps of IEEE division and of range reduction that the hardware has as opcodes.
//!
//! AMD's guides print one factor for `v_div_fmas`, which cannot undo both of the scalings of
//! `v_div_scale`. The factors here are the ones that make the compilers' sequence divide correctly.

use shadelift_ir::interface::{Resource, ResourceKind};
use shadelift_ir::{Builder, Flags, Op, Place, Routine, Type as Width, Value, float};

use super::bits::funnel;
use super::compare::Classified;
use super::denormals::flushed;
use super::float::{bias, power_of_two, scale};
use super::nan::invalid;
use super::{Calculator, Sources};

/// The first 1,201 bits of 2/π, highest first.
const TWO_OVER_PI: [u32; 38] = [
    0xa2f9_836e,
    0x4e44_1529,
    0xfc27_57d1,
    0xf534_ddc0,
    0xdb62_9599,
    0x3c43_9041,
    0xfe51_63ab,
    0xdebb_c561,
    0xb724_6e3a,
    0x424d_d2e0,
    0x0649_2eea,
    0x09d1_921c,
    0xfe1d_eb1c,
    0xb129_a73e,
    0xe882_35f5,
    0x2ebb_4484,
    0xe99c_7026,
    0xb45f_7e41,
    0x3991_d639,
    0x8353_39f4,
    0x9c84_5f8b,
    0xbdf9_283b,
    0x1ff8_97ff,
    0xde05_980f,
    0xef2f_118b,
    0x5a0a_6d1f,
    0x6d36_7ecf,
    0x27cb_09b7,
    0x4f46_3f66,
    0x9e5f_ea2d,
    0x7527_bac7,
    0xebe5_f17b,
    0x3d07_39f7,
    0x8a52_92ea,
    0x6bfb_5fb1,
    0x1f8d_5d08,
    0x5603_3046,
    0xfc7b_0000,
];

/// A routine for each of f32 and f64. `T` in the lists is that width.
macro_rules! by_width {
    ($width:expr, $name:literal, $parameters:expr, $results:expr, $body:expr) => {{
        static SINGLE: Routine =
        by_width!(B32, concat!($name, "_single"), $parameters, $results => $body);
        static DOUBLE: Routine =
        by_width!(B64, concat!($name, "_double"), $parameters, $results => $body);
        if $width == Width::B64 { &DOUBLE } else { &SINGLE }
    }};
    ($variant:ident, $name:expr, $parameters:expr, $results:expr => $body:expr) => {{
        const T: Width = Width::$variant;
        Routine { name: $name, parameters: &$parameters, results: &$results, body: $body }
    }};
}

impl Calculator<'_> {
    /// The scaled operand, and whether the quotient will need scaling back.
    pub(crate) fn division_scale(&mut self, sources: Sources) -> (Value, Value) {
        let routine =
            by_width!(self.source.width(), "division_scale", [T; 3], [T, Width::B1], scale_operand);
        let sources = sources.map(|source| self.flushed_source(source));
        let [value, is_scaled] = self.builder.call(routine, &sources);
        (self.flushed_result(value), is_scaled)
    }

    pub(crate) fn division_multiply_add(
        &mut self,
        [left, right, addend]: Sources,
        is_scaled: Value,
    ) -> Value {
        let routine = by_width!(
            self.source.width(),
            "division_last_step",
            [T, T, T, Width::B1],
            [T],
            last_step
        );
        let [quotient] = self.builder.call(routine, &[left, right, addend, is_scaled]);
        // The routine keeps denormals, whatever the flags are here.
        let flushes = self.mode.flushes_results(self.source.width());
        let quotient = if flushes { flushed(self.builder, quotient) } else { quotient };
        self.with_nan_of([left, right, addend], quotient)
    }

    pub(super) fn division_fixup(&mut self, sources: Sources) -> Value {
        let quotient = self.fixed_quotient(sources);
        self.with_nan_of([sources[2], sources[1], Value::NONE], quotient)
    }

    fn fixed_quotient(&mut self, sources: Sources) -> Value {
        if self.source.bits() == 16 {
            return fixup(self.builder, sources);
        }
        let routine =
            by_width!(self.source.width(), "division_fixup", [T; 3], [T], |builder, values| {
                let quotient = fixup(builder, [values[0], values[1], values[2]]);
                builder.return_values(&[quotient]);
            });
        let [quotient] = self.builder.call(routine, &sources);
        quotient
    }
}

/// The exponent by which operands are scaled.
fn step(width: Width) -> i32 {
    if width == Width::B64 { 128 } else { 64 }
}

fn signed(builder: &mut Builder, number: i32) -> Value {
    builder.u32(number as u32)
}

/// The cases are those that were measured. They go by stored exponents, and differ from the guide's.
fn scale_operand(builder: &mut Builder, parameters: &[Value]) {
    builder.float_flags = Flags::KEEP_NAN;
    let (operand, denominator, numerator) = (parameters[0], parameters[1], parameters[2]);
    let width = builder.type_of(operand);
    let (far, tiny_numerator) = if width == Width::B64 { (768, 53) } else { (96, 24) };
    let [below, above] = [denominator, numerator].map(|value| Classified::new(builder, value));
    let (below_exponent, above_exponent) = (below.exponent(builder), above.exponent(builder));
    let gap = builder.sub(above_exponent, below_exponent);
    let limit = signed(builder, far);
    let quotient_is_huge = builder.binary(Op::SLessEqual, limit, gap);
    let quotient_is_tiny = builder.binary_with(Op::SLessEqual, gap, -far as u64);
    let limit = signed(builder, 2 * bias(width) - 1);
    let inverse_is_tiny = builder.binary(Op::SLessEqual, limit, below_exponent);
    let both_are_tiny = builder.and(inverse_is_tiny, quotient_is_tiny);
    let numerator_is_tiny = builder.binary_with(Op::ULessEqual, above_exponent, tiny_numerator);
    let is_denominator = builder.equal(operand, denominator);
    let is_numerator = builder.not(is_denominator);
    let (always, up) = (builder.bool(true), step(width));
    // When each case holds, whether it scales this operand, by what, and whether only one is scaled.
    let cases = [
        (quotient_is_huge, is_denominator, up, true),
        (below.is_tiny(builder), always, up, false),
        (both_are_tiny, is_denominator, -up, true),
        (inverse_is_tiny, always, -up, false),
        (quotient_is_tiny, is_numerator, up, true),
        (numerator_is_tiny, always, up, false),
    ];
    let (mut exponent, mut is_scaled) = (builder.u32(0), builder.bool(false));
    for (holds, applies, amount, is_one_sided) in cases.into_iter().rev() {
        let amount = signed(builder, amount);
        let amount = builder.keep_if(applies, amount);
        exponent = builder.select(holds, amount, exponent);
        is_scaled = builder.replace_if(holds, is_one_sided.into(), is_scaled);
    }
    let factor = power_of_two(builder, width, exponent);
    let scaled = builder.binary(Op::FMul, operand, factor);
    let is_nan = builder.is_nan(operand);
    let scaled = builder.select(is_nan, operand, scaled);
    let (below_is_zero, above_is_zero) = (below.is_zero(builder), above.is_zero(builder));
    let has_zero = builder.or(below_is_zero, above_is_zero);
    let scaled = builder.replace_if(has_zero, invalid(width), scaled);
    builder.return_values(&[scaled, is_scaled]);
}

fn last_step(builder: &mut Builder, parameters: &[Value]) {
    builder.float_flags = Flags::KEEP_NAN;
    let &[left, right, addend, is_scaled] = parameters else { return };
    let width = builder.type_of(left);
    let sum = builder.ternary(Op::FFma, left, right, addend);
    let is_plain = builder.not(is_scaled);
    builder.when(is_plain, |builder| builder.return_values(&[sum]));
    let [up, down] =
        [step(width), -step(width)].map(|exponent| builder.float(width, 2f64.powi(exponent)));
    let stored = Classified::new(builder, addend).exponent(builder);
    let is_small = builder.binary_with(Op::ULessEqual, stored, bias(width) as u64);
    let is_large = builder.not(is_small);
    builder.when(is_large, |builder| {
        let quotient = builder.binary(Op::FMul, sum, up);
        builder.return_values(&[quotient]);
    });
    // A denormal result rounds a second time. That is wrong only on a tie that the first rounding made.
    let quotient = builder.binary(Op::FMul, sum, down);
    let restored = builder.binary(Op::FMul, quotient, up);
    let dropped = builder.binary(Op::FSub, sum, restored);
    let rest = builder.binary(Op::FSub, addend, sum);
    let error = builder.ternary(Op::FFma, left, right, rest);
    let half_unit = builder.float(width, float::decode(width, 1) * 2f64.powi(step(width) - 1));
    let size = builder.unary(Op::FAbs, dropped);
    let is_tie = builder.binary(Op::FEqual, size, half_unit);
    let direction = builder.binary(Op::FDiv, error, dropped);
    let zero = builder.constant(width, 0);
    let is_beyond = builder.binary(Op::FLess, zero, direction);
    let is_wrong = builder.and(is_tie, is_beyond);
    let other = builder.binary(Op::FAdd, sum, dropped);
    let other = builder.binary(Op::FMul, other, down);
    let quotient = builder.select(is_wrong, other, quotient);
    builder.return_values(&[quotient]);
}

fn fixup(builder: &mut Builder, [quotient, denominator, numerator]: Sources) -> Value {
    let width = builder.type_of(quotient);
    let [estimate, below, above] =
        [quotient, denominator, numerator].map(|value| Classified::new(builder, value));
    let (below_is_zero, above_is_zero) = (below.is_zero(builder), above.is_zero(builder));
    let (below_is_infinite, above_is_infinite) =
        (below.is_infinite(builder), above.is_infinite(builder));
    let is_infinite = builder.or(below_is_zero, above_is_infinite);
    let is_zero = builder.or(below_is_infinite, above_is_zero);
    let (below_exponent, above_exponent) = (below.exponent(builder), above.exponent(builder));
    let gap = builder.sub(above_exponent, below_exponent);
    let underflow = -bias(width) - float::fraction_bits(width) as i32;
    let underflows = builder.binary_with(Op::SLess, gap, underflow as u64);
    // With ordinary operands, the estimate is NaN only if it overflowed on the way.
    let overflows = estimate.is_nan(builder);
    let mut value = builder.unary(Op::FAbs, quotient);
    let infinity = float::infinity(width);
    for (holds, bits) in
        [(overflows, infinity), (underflows, 0), (is_zero, 0), (is_infinite, infinity)]
    {
        value = builder.replace_if(holds, bits, value);
    }
    let signs = builder.xor(denominator, numerator);
    let sign = builder.binary_with(Op::And, signs, width.sign_bit());
    value = builder.or(value, sign);
    let is_undefined = builder.and(is_infinite, is_zero);
    value = builder.replace_if(is_undefined, invalid(width), value);
    for (class, operand) in [(below, denominator), (above, numerator)] {
        let (is_nan, quiet) =
            (class.is_nan(builder), builder.binary_with(Op::Or, operand, float::nan(width)));
        value = builder.select(is_nan, quiet, value);
    }
    value
}

/// 53 bits of 2/π: those that matter to `angle`, or the `segment`th after them.
pub(super) fn two_over_pi(builder: &mut Builder, angle: Value, segment: Value) -> Value {
    const NAME: &str = "two_over_pi";
    const BITS: u64 = 53;
    /// Above this stored exponent, leading bits give only whole turns.
    const WHOLE_TURNS: u64 = 1077;
    /// From this stored exponent the result is raised, so that it does not underflow.
    const RAISED: u64 = 1968;
    const RAISED_BY: u64 = 128;
    let known = builder.find_resource(|resource| resource.name == NAME);
    let table = known.unwrap_or_else(|| {
        builder
            .add_resource(Resource::new(NAME, ResourceKind::Table { words: TWO_OVER_PI.to_vec() }))
    });
    let exponent = Classified::new(builder, angle).exponent(builder);
    let skipped = builder.binary_with(Op::UMax, exponent, WHOLE_TURNS);
    let skipped = builder.binary_with(Op::Sub, skipped, WHOLE_TURNS);
    let segment = builder.bits(segment, 0, 5);
    let start = builder.binary_with(Op::Mul, segment, BITS);
    let start = builder.add(start, skipped);
    // The words that end the 64 bits from `start`, and the two before.
    let last = builder.binary_with(Op::Add, start, 63);
    let word = builder.binary_with(Op::UShr, last, 5);
    let [third, second, first] = [0, 1, 2].map(|back| {
        let index = builder.binary_with(Op::Sub, word, back);
        let offset = builder.binary_with(Op::Shl, index, 2);
        builder.load(Place::new(table, offset), Width::B32)
    });
    let amount = builder.not(last);
    let (low, high) =
        (funnel(builder, second, third, amount), funnel(builder, first, second, amount));
    let bits = builder.pack(low, high);
    let bits = builder.binary_with(Op::UShr, bits, 64 - BITS);
    let number = builder.convert(Op::UnsignedToF, Width::B64, bits);
    let is_ordinary = builder.binary_with(Op::ULess, exponent, RAISED);
    let raised = builder.u32((RAISED_BY - BITS) as u32);
    let base = builder.replace_if(is_ordinary, BITS.wrapping_neg(), raised);
    let exponent = builder.sub(base, start);
    scale(builder, number, exponent)
}
