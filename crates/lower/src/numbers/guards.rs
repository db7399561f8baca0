//! The IR's operations are total, and a host's instructions are not. This pass adds what closes the
//! gap, unless the known bits of the operands rule it out. The longer guards are routines.
//!
//! Arithmetic with the flag `in_bounds` is the host's own instruction, and gets no guard.

use std::f64::consts::{PI, TAU};

use shadelift_ir::Type::{B32, B64};
use shadelift_ir::options::{Api, Feature};
use shadelift_ir::rewrite::{self, Pass};
use shadelift_ir::{
    Builder, Flags, Function, Instruction, Op, OpSet, Result, Routine, Shader, Type, Value, float,
};

use super::float_ranges;
use super::term::{Term, apply, compute, define};
use crate::Context;

const EXTREMES: OpSet = OpSet::of(&[Op::FMin, Op::FMax, Op::FSaturate]);

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    let mut guards = Guards::new(context);
    rewrite::apply_if_needed(shader, context.builder, &mut guards)
}

/// Whether `function` is a guard, which adds no gap to those of the instruction that it stands for.
pub(super) fn is_guard(function: &Function) -> bool {
    let mut guards =
        CONVERSIONS.iter().chain(BY_BITS.iter()).chain(BY_ORDER.iter()).chain([&ANGLE]);
    guards.any(|routine| routine.name == function.name)
}

pub(crate) struct Guards {
    /// Division gives something for every divisor. WGSL also says that shifts wrap, but naga does not see to it.
    is_total: bool,
    /// Minimum and maximum are meant to skip NaN. Vulkan still lets them assume that there is none, and no
    /// infinity, whatever `preserve_nan` says. So they serve only where the source allows that too.
    skips_nan: bool,
    keeps_nan: bool,
    has_high_multiply: bool,
    has_long_integers: bool,
}

impl Guards {
    pub fn new(context: &Context<'_>) -> Self {
        Self {
            is_total: context.host.api == Api::WebGpu,
            skips_nan: context.host.has(Feature::NanAwareMinMax),
            keeps_nan: context.host.has(Feature::PreserveNan),
            has_high_multiply: context.host.has(Feature::HighMultiply),
            has_long_integers: context.host.has(Feature::Int64),
        }
    }

    /// Whether early guards may take the place of instructions that have gaps.
    pub fn hides_gaps(&self, shader: &Shader) -> bool {
        let census = shader.census();
        (!self.skips_nan || census.has_flag(Flags::KEEP_NAN))
            && census.has_any(&[Op::FMin, Op::FMax, Op::FSaturate])
    }

    /// Whether an instruction may need a guard that can come before the other passes on numbers: it is
    /// at a width that stays.
    #[inline]
    pub fn needs_early(
        &self,
        function: &Function,
        instruction: &Instruction,
        operands: &[Value],
    ) -> bool {
        let is_product = matches!(instruction.op, Op::UMulHigh | Op::SMulHigh);
        let is_native = |ty| ty == B32 || (ty == B64 && self.has_long_integers && !is_product);
        self.may_need(function, instruction, operands)
            && is_native(instruction.ty)
            && is_native(function.type_of(operands[0]))
            && (instruction.ty == B32 || !EXTREMES.contains(instruction.op))
    }

    /// A quick test, which spares most shaders the pass.
    #[inline(always)]
    fn may_need(&self, function: &Function, instruction: &Instruction, operands: &[Value]) -> bool {
        let constant = |position: usize| function.constant(operands[position]);
        let is_partial = match instruction.op {
            Op::Shl | Op::UShr | Op::SShr => constant(1).is_none(),
            Op::UDiv | Op::URem => constant(1).is_none_or(|divisor| divisor == 0),
            Op::UField | Op::SField | Op::InsertField => {
                let field = constant(operands.len() - 2).zip(constant(operands.len() - 1));
                field.is_none_or(|(offset, count)| offset.max(count) > 31 || offset + count > 32)
            }
            Op::SDiv | Op::SRem | Op::FToSigned | Op::FToUnsigned | Op::FFract => true,
            Op::FSin | Op::FCos => true,
            Op::UMulHigh | Op::SMulHigh => !self.has_high_multiply,
            Op::FMin | Op::FMax | Op::FSaturate => {
                !self.skips_nan || instruction.flags.contains(Flags::KEEP_NAN)
            }
            Op::FEqual | Op::FLessEqual => {
                let is_kept = self.keeps_nan && instruction.flags.contains(Flags::KEEP_NAN);
                operands[0] == operands[1] && !is_kept
            }
            _ => false,
        };
        is_partial && !instruction.flags.contains(Flags::IN_BOUNDS)
    }

    fn guard<'a>(&self, op: Op, ty: Type, operands: [Term<'a>; 4]) -> Option<Term<'a>> {
        let [first, second, third, fourth] = operands;
        Some(match op {
            Op::Shl | Op::UShr | Op::SShr => {
                first.native(op, ty, &[second & u64::from(ty.bits() - 1)])
            }
            Op::UDiv | Op::URem | Op::SDiv | Op::SRem => self.divide(op, first, second),
            Op::UField | Op::SField => extract_field(op, first, second & 31, third & 31),
            Op::InsertField => insert_field(first, second, third & 31, fourth & 31),
            Op::UMulHigh => apply(&HIGH_PRODUCT, [first, second]),
            Op::SMulHigh => {
                apply(&HIGH_PRODUCT, [first, second])
                    - second.only_if(first.is_negative())
                    - first.only_if(second.is_negative())
            }
            Op::FToSigned | Op::FToUnsigned
                if first.code.with(|builder| float_ranges::fits(builder, op, ty, first.value)) =>
            {
                first.native(op, ty, &[])
            }
            Op::FToSigned | Op::FToUnsigned => {
                let position = [first.ty() == B64, ty == B64, op == Op::FToUnsigned];
                let index = position.into_iter().fold(0, |index, bit| 2 * index + usize::from(bit));
                apply(&CONVERSIONS[index], [first])
            }
            Op::FFract if is_never_negative(first) => first.unary(op),
            Op::FFract => {
                let (fraction, one) = (first.unary(op), first.float(1.0));
                fraction.unless(one.binary(Op::FLessEqual, fraction), one - 1)
            }
            Op::FSin | Op::FCos
                if first.code.with(|builder| float_ranges::is_within(builder, first.value, PI)) =>
            {
                first.unary(op)
            }
            Op::FSin | Op::FCos => apply(&ANGLE, [first]).unary(op),
            Op::FMin | Op::FMax | Op::FSaturate => return self.skipping_nan(op, first, second),
            Op::FEqual | Op::FLessEqual => !first.is_nan(),
            _ => return None,
        })
    }

    /// `fmin`, `fmax` or `fsaturate`, where the host's own may give anything for NaN.
    fn skipping_nan<'a>(&self, op: Op, first: Term<'a>, second: Term<'a>) -> Option<Term<'a>> {
        if is_finite(first) && (op == Op::FSaturate || is_finite(second)) {
            return None;
        }
        let (routines, formula): (_, Extreme) =
            if self.keeps_nan { (&BY_ORDER, by_order) } else { (&BY_BITS, by_bits) };
        Some(match op {
            _ if first.ty() != B32 => formula(op, first, second),
            Op::FSaturate => apply(&routines[2], [first]),
            _ if self.keeps_nan && second.as_constant().is_some() => by_order(op, first, second),
            _ => apply(&routines[usize::from(op == Op::FMax)], [first, second]),
        })
    }

    fn divide<'a>(&self, op: Op, dividend: Term<'a>, divisor: Term<'a>) -> Term<'a> {
        let (ty, by_zero) = (dividend.ty(), divisor.equals(0));
        let is_signed = matches!(op, Op::SDiv | Op::SRem);
        let safe = if self.is_total {
            divisor
        } else if is_signed {
            let overflows = dividend.equals(ty.sign_bit()) & divisor.equals(ty.mask());
            divisor.unless(by_zero | overflows, 1)
        } else {
            divisor.unless(by_zero, 1)
        };
        // Vulkan leaves the remainder of a negative number undefined.
        let result = if op == Op::SRem {
            dividend - dividend.native(Op::SDiv, ty, &[safe]) * safe
        } else {
            dividend.native(op, ty, &[safe])
        };
        result.unless(by_zero, ty.mask())
    }
}

impl Pass for Guards {
    fn operations(&self) -> OpSet {
        use Op::*;
        const PARTIAL: OpSet = OpSet::between(UDiv, SRem)
            .union(OpSet::between(UField, InsertField))
            .union(OpSet::of(&[Shl, UShr, SShr, FToSigned, FToUnsigned, FFract, FSin, FCos]))
            .union(OpSet::of(&[FEqual, FLessEqual]))
            .union(EXTREMES);
        PARTIAL.union(const { OpSet::of(&[UMulHigh, SMulHigh]) }.when(!self.has_high_multiply))
    }

    #[inline]
    fn may_replace(&self, function: &Function, instruction: &Instruction) -> bool {
        self.may_need(function, instruction, function.operands(instruction))
    }

    fn replace(
        &mut self,
        builder: &mut Builder,
        instruction: &Instruction,
        operands: &[Value],
    ) -> Result<Option<Value>> {
        if !self.may_need(builder.function(), instruction, operands) {
            return Ok(None);
        }
        let stays = matches!(instruction.op, Op::FFract | Op::FSin | Op::FCos);
        builder.float_flags = builder.float_flags | Flags::IN_BOUNDS.when(stays);
        Ok(compute(builder, operands, |terms| self.guard(instruction.op, instruction.ty, terms)))
    }
}

/// A field that may run past bit 31 is shifted down first. Clamping its count would do, but NVIDIA's
/// driver 580 then reads the wrong bits.
fn extract_field<'a>(op: Op, word: Term<'a>, offset: Term<'a>, count: Term<'a>) -> Term<'a> {
    if offset.upper_bound() + count.upper_bound() <= 32 {
        return word.native(op, B32, &[offset, count]);
    }
    let shifted = word.native(if op == Op::SField { Op::SShr } else { Op::UShr }, B32, &[offset]);
    shifted.native(op, B32, &[offset.like(0), count])
}

fn insert_field<'a>(
    base: Term<'a>,
    inserted: Term<'a>,
    offset: Term<'a>,
    count: Term<'a>,
) -> Term<'a> {
    if offset.upper_bound() + count.upper_bound() <= 32 {
        return base.native(Op::InsertField, B32, &[inserted, offset, count]);
    }
    let shifted = |word: Term<'a>, amount| word.native(Op::Shl, B32, &[amount]);
    let ones = shifted(base.like(1), count) - 1;
    if base.as_constant() == Some(0) {
        return shifted(inserted & ones, offset);
    }
    base ^ ((base ^ shifted(inserted, offset)) & shifted(ones, offset))
}

fn is_never_negative(number: Term<'_>) -> bool {
    matches!(number.origin(), Some((Op::FAbs | Op::FSaturate | Op::UnsignedToF, _)))
}

fn is_finite(number: Term<'_>) -> bool {
    let is_small = |bits| float::decode(number.ty(), bits).is_finite();
    number.as_constant().is_some_and(is_small)
        || matches!(number.origin(), Some((Op::SignedToF | Op::UnsignedToF | Op::FSaturate, _)))
}

type Extreme = for<'a> fn(Op, Term<'a>, Term<'a>) -> Term<'a>;

/// For a host that may assume NaN away in any float operation.
fn by_bits<'a>(op: Op, left: Term<'a>, right: Term<'a>) -> Term<'a> {
    if op == Op::FSaturate {
        return left.native(op, left.ty(), &[]).unless(left.is_nan(), 0);
    }
    left.native(op, left.ty(), &[right]).unless(left.is_nan(), right).unless(right.is_nan(), left)
}

/// For a host with `preserve_nan`, which covers comparisons and choices.
fn by_order<'a>(op: Op, left: Term<'a>, right: Term<'a>) -> Term<'a> {
    left.code.with(|builder| builder.float_flags = Flags::KEEP_NAN);
    let less = |left: Term<'a>, right: Term<'a>| left.binary(Op::FLess, right);
    if op == Op::FSaturate {
        let (positive, one) = (left.only_if(less(left.like(0), left)), left.float(1.0));
        return positive.unless(less(one, positive), one);
    }
    let (lesser, greater) = if op == Op::FMin { (left, right) } else { (right, left) };
    if let Some(bound) = right.as_constant().filter(|_| is_finite(right)) {
        // Of two zeros, the negative one is the lesser.
        let wins_ties = bound == if op == Op::FMin { 0 } else { left.ty().sign_bit() };
        let order = if wins_ties { Op::FLessEqual } else { Op::FLess };
        return right.unless(lesser.binary(order, greater), left);
    }
    let wins_tie = left.binary(Op::FEqual, right) & lesser.is_negative();
    right.unless(less(lesser, greater) | wins_tie | !right.binary(Op::FEqual, right), left)
}

/// Takes whole turns off an angle, since hosts bound the error of sine only from -π to π. The first part
/// of a turn has few bits, so that its multiples are exact (Cody and Waite).
fn reduced_angle(angle: Term<'_>) -> Term<'_> {
    const COARSE: f64 = 6.28125;
    angle.code.with(|builder| builder.float_flags = Flags::NONE);
    // The first count of turns is itself rounded, which leaves a large angle outside.
    [&[COARSE, TAU - COARSE][..], &[TAU]].into_iter().fold(angle, |angle, parts| {
        let turns = angle.binary(Op::FMul, angle.float(1.0 / TAU)).unary(Op::FRoundEven);
        parts
            .iter()
            .fold(angle, |rest, part| turns.operation(Op::FFma, B32, &[rest.float(-part), rest]))
    })
}

fn high_product<'a>(left: Term<'a>, right: Term<'a>) -> Term<'a> {
    let halves = |word: Term<'a>| (word & 0xffff, word >> 16);
    let ((left_low, left_high), (right_low, right_high)) = (halves(left), halves(right));
    let (first_low, first_high) = halves(left_high * right_low + ((left_low * right_low) >> 16));
    left_high * right_high + first_high + ((left_low * right_high + first_low) >> 16)
}

/// Converts only numbers that fit, and gives the others their limit. It tests bits, as no host need compare
/// or clamp NaN and infinity.
fn saturating(op: Op, ty: Type, number: Term<'_>) -> Term<'_> {
    let (source, is_signed) = (number.ty(), op == Op::FToSigned);
    let past_end = float::encode(source, 2f64.powi((ty.bits() - u32::from(is_signed)) as i32));
    // With its sign, a negative number counts as past infinity, and gives 0 as NaN does.
    let magnitude = if is_signed { number & (source.sign_bit() - 1) } else { number };
    let converted = number.only_if(magnitude.below(past_end)).native(op, ty, &[]);
    let mut limit = converted.like(ty.mask() >> u32::from(is_signed));
    if is_signed {
        limit = limit.unless(number.is_negative(), ty.sign_bit());
    }
    converted.unless((magnitude - past_end).below(float::infinity(source) - past_end + 1), limit)
}

macro_rules! routine {
    ($name:literal $parameters:tt -> $result:ident, $formula:expr) => {
        Routine {
            name: $name,
            parameters: &$parameters,
            results: &[$result],
            body: |builder, parameters| define(builder, parameters, $formula),
        }
    };
}

static HIGH_PRODUCT: Routine =
    routine!("multiply_high" [B32, B32] -> B32, |[x, y]| [high_product(x, y)]);
static ANGLE: Routine = routine!("reduce_angle" [B32] -> B32, |[x]| [reduced_angle(x)]);

/// Minimum, maximum and saturation.
static BY_BITS: [Routine; 3] = [
    routine!("fmin" [B32, B32] -> B32, |[x, y]| [by_bits(Op::FMin, x, y)]),
    routine!("fmax" [B32, B32] -> B32, |[x, y]| [by_bits(Op::FMax, x, y)]),
    routine!("fsaturate" [B32] -> B32, |[x]| [by_bits(Op::FSaturate, x, x)]),
];
static BY_ORDER: [Routine; 3] = [
    routine!("fmin_by_order" [B32, B32] -> B32, |[x, y]| [by_order(Op::FMin, x, y)]),
    routine!("fmax_by_order" [B32, B32] -> B32, |[x, y]| [by_order(Op::FMax, x, y)]),
    routine!("fsaturate_by_order" [B32] -> B32, |[x]| [by_order(Op::FSaturate, x, x)]),
];

/// In the order of the float's width, the integer's width and its sign.
static CONVERSIONS: [Routine; 8] = [
    routine!("f32_to_i32" [B32] -> B32, |[x]| [saturating(Op::FToSigned, B32, x)]),
    routine!("f32_to_u32" [B32] -> B32, |[x]| [saturating(Op::FToUnsigned, B32, x)]),
    routine!("f32_to_i64" [B32] -> B64, |[x]| [saturating(Op::FToSigned, B64, x)]),
    routine!("f32_to_u64" [B32] -> B64, |[x]| [saturating(Op::FToUnsigned, B64, x)]),
    routine!("f64_to_i32" [B64] -> B32, |[x]| [saturating(Op::FToSigned, B32, x)]),
    routine!("f64_to_u32" [B64] -> B32, |[x]| [saturating(Op::FToUnsigned, B32, x)]),
    routine!("f64_to_i64" [B64] -> B64, |[x]| [saturating(Op::FToSigned, B64, x)]),
    routine!("f64_to_u64" [B64] -> B64, |[x]| [saturating(Op::FToUnsigned, B64, x)]),
];
