//! Other runs that a host would be allowed. A result that they change is not determined by the shader.

use super::PATTERN;
use super::wave::{Wave, lanes};
use crate::interface::{Layout, Number};
use crate::{Flags, Function, Instruction, Op, Type, Value, evaluate, float};

/// How a run departs from the plain one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Variation {
    #[default]
    None,
    /// Workgroups and waves run in reverse order, more pixels run in lockstep, and
    /// what the IR leaves open holds another pattern.
    Order,
    /// Each word that the IR leaves open holds this. A pattern is out of range as an index, and too large as
    /// a count, where a host's zero is neither.
    Fresh(u32),
    /// Where several lanes store to one place at once, the first one wins, and not the last.
    FirstStore,
    /// Whatever a host may round in its own way is a little off, by amounts that this seed picks.
    Rounding(u32),
    /// Arithmetic that would give a NaN gives the number that this seed picks. WGSL lets any host assume
    /// that there are no NaNs, and Vulkan one that was not asked to preserve them.
    NoNan(u32),
    /// A sum of rounded terms that all but cancel is zero, as it may be under another rounding of them.
    Cancellation,
}

/// What [`Variation::NoNan`] puts in the place of a NaN.
const STAND_INS: [f64; Variation::NO_NAN_SEEDS as usize] = [0.0, 1.0, -1.0, 0.25];

/// The relative error of arithmetic, in units of the last place.
const ARITHMETIC_ERROR: f64 = 4.0;
/// Vulkan allows sine and cosine an absolute error of 2^-11, and a logarithm near one 2^-21.
const TRIGONOMETRIC_ERROR: f64 = 1.0 / 2048.0;
const LOGARITHM_ERROR: f64 = 1.0 / 2_097_152.0;
/// Of a half float, in which hosts may do relaxed arithmetic and filter halves.
const HALF_ERROR: f64 = 1.0 / 1024.0;
/// Vulkan and WGSL bound the error of a division only up to this divisor, 2^126.
const LARGEST_DIVISOR: f64 = (1_u128 << 126) as f64;
/// What is left of the terms of a sum that all but cancel, in units of their last place.
const CANCELLED: f64 = 4.0 * ARITHMETIC_ERROR;
const INTERPOLATION_ERROR: f64 = 1e-5;

impl Variation {
    /// How many different runs [`Self::NoNan`] has.
    pub const NO_NAN_SEEDS: u32 = 4;

    pub(super) fn pattern(self) -> u64 {
        match self {
            Self::Order => !PATTERN,
            Self::Fresh(word) => u64::from(word) << 32 | u64::from(word),
            _ => PATTERN,
        }
    }

    pub(super) fn order(self, count: u64) -> impl Iterator<Item = u64> {
        (0..count).map(move |number| if self == Self::Order { count - 1 - number } else { number })
    }

    /// What a host may run in place of `instruction`: it may keep or flush denormals, and its coarse
    /// derivatives may be fine.
    #[inline]
    pub(super) fn alternative(self, instruction: &Instruction) -> Instruction {
        let Self::Rounding(seed) = self else { return *instruction };
        let mut other = instruction
            .with_flags(instruction.flags.without(Flags::FLUSH) | Flags::FLUSH.when(seed % 2 == 0));
        other.op = match instruction.op {
            Op::DerivativeXCoarse => Op::DerivativeXFine,
            Op::DerivativeYCoarse => Op::DerivativeYFine,
            op => op,
        };
        other
    }

    /// The derivatives from which a sample takes its level.
    pub(super) fn implicit_derivatives(self) -> [Op; 2] {
        match self {
            Self::Rounding(seed) if seed / 2 % 2 == 1 => [Op::DerivativeXFine, Op::DerivativeYFine],
            _ => [Op::DerivativeXCoarse, Op::DerivativeYCoarse],
        }
    }

    /// Whether this is one of the runs in which a NaN arises, or fails to, where hosts disagree.
    pub(super) fn is_extreme(self) -> bool {
        matches!(self, Self::Rounding(seed) if seed % 4 == 3)
    }

    /// A number from -1 to 1 that stays away from 0, or 0 if rounding does not vary.
    pub(super) fn noise(self, key: u64) -> f64 {
        let Self::Rounding(seed) = self else { return 0.0 };
        let mixed = [0x9e37_79b9_7f4a_7c15_u64; 2]
            .into_iter()
            .fold(key ^ u64::from(seed / 2) << 40, |bits, odd| {
                (bits ^ bits >> 31).wrapping_add(odd).wrapping_mul(odd)
            });
        // Each pair of seeds goes both ways.
        let sign = if (mixed >> 63) as u32 == seed % 2 { 1.0 } else { -1.0 };
        sign * (0.5 + f64::from((mixed >> 40) as u8) / 512.0)
    }

    /// Moves a float by up to `absolute` and a few units in its last place. Even seeds flush a denormal.
    /// A NaN gets other bits.
    pub(super) fn disturb(self, ty: Type, bits: u64, key: u64, absolute: f64) -> u64 {
        let number = float::decode(ty, bits);
        if matches!(self, Self::Rounding(_)) && number.is_nan() {
            return bits | ty.sign_bit();
        }
        if !matches!(self, Self::Rounding(_)) || !number.is_finite() {
            return bits;
        }
        if bits & float::infinity(ty) == 0 && absolute == 0.0 {
            return if matches!(self, Self::Rounding(seed) if seed % 2 == 0) {
                bits & ty.sign_bit()
            } else {
                bits
            };
        }
        let relative = ARITHMETIC_ERROR / (1_u64 << float::fraction_bits(ty)) as f64;
        float::encode(ty, number + self.noise(key ^ bits) * (number.abs() * relative + absolute))
    }

    /// What a host may make of a value that it interpolates over a primitive.
    pub fn interpolated(self, value: f32) -> f32 {
        f32::from_bits(
            self.disturb(Type::B32, value.to_bits().into(), 0, INTERPOLATION_ERROR) as u32
        )
    }

    /// Disturbs the channels that a host converts to floats. Some filter those in fixed point.
    pub(super) fn disturb_texel(
        self,
        layout: Layout,
        mut channels: [u32; 4],
        absolute: f64,
    ) -> [u32; 4] {
        let is_filtered_half =
            layout.number == Number::Float && layout.bits[0] < 32 && absolute != 0.0;
        let absolute = if is_filtered_half { HALF_ERROR } else { absolute };
        if is_filtered_half || matches!(layout.number, Number::Unorm | Number::Snorm | Number::Srgb)
        {
            for bits in &mut channels[..layout.channels()] {
                *bits = self.disturb(Type::B32, (*bits).into(), 0, absolute) as u32;
            }
        }
        channels
    }

    /// Disturbs one step of a sum or product across lanes, unless it is exact.
    pub(super) fn disturb_step(self, op: Op, ty: Type, operands: [u64; 2], result: u64) -> u64 {
        if !matches!(self, Self::Rounding(_)) || !is_rounded(op) {
            return result;
        }
        let [left, right] = operands.map(|bits| float::decode(ty, bits).to_bits());
        let exact = evaluate(op, Type::B64, Type::B64, Flags::NONE, [left, right, 0, 0]);
        if exact == Some(float::decode(ty, result).to_bits()) {
            result
        } else {
            self.disturb(ty, result, 0, 0.0)
        }
    }

    /// Disturbs the results of the arithmetic that the wave has just done, unless they are exact.
    pub(super) fn disturb_arithmetic(
        self,
        wave: &mut Wave,
        instruction: &Instruction,
        operands: &[Value],
    ) {
        let (op, ty, position) = (instruction.op, instruction.ty, wave.position);
        if !is_rounded(op) {
            return;
        }
        match self {
            Self::NoNan(seed) => {
                return replace_nans(wave, ty, STAND_INS[seed as usize % STAND_INS.len()]);
            }
            Self::Cancellation => return cancel(wave, instruction, operands),
            _ => {}
        }
        let is_power = may_become_power(wave.code.function, instruction, operands);
        for lane in lanes(wave.active) {
            // Doubles round correctly everywhere, but not every host keeps their denormals.
            if ty == Type::B64 && *wave.component(position, 0, lane) & float::infinity(ty) != 0 {
                continue;
            }
            let mut widened = [0; 4];
            for (wide, &operand) in widened.iter_mut().zip(operands) {
                *wide = float::decode(ty, wave.read(operand, lane)).to_bits();
            }
            let exact = evaluate(op, Type::B64, Type::B64, instruction.flags, widened);
            let result = wave.component(position, 0, lane);
            let absolute = match op {
                Op::FSin | Op::FCos => TRIGONOMETRIC_ERROR,
                Op::FLog2 => LOGARITHM_ERROR,
                Op::FFma => error_of_product(ty, widened),
                _ => 0.0,
            };
            let is_denormal = *result & float::infinity(ty) == 0;
            if instruction.flags.contains(Flags::RELAXED) {
                let largest = widened.map(f64::from_bits).into_iter().map(f64::abs);
                let largest = largest.fold(float::decode(ty, *result).abs(), f64::max);
                *result =
                    self.disturb(ty, *result, position as u64, absolute + largest * HALF_ERROR);
                continue;
            }
            let is_nan = float::decode(ty, *result).is_nan();
            let has_zero =
                widened[..operands.len()].iter().any(|&bits| f64::from_bits(bits) == 0.0);
            let is_lost = op == Op::FDiv
                && ty == Type::B32
                && f64::from_bits(widened[1]).abs() > LARGEST_DIVISOR;
            if ((is_power && is_nan && has_zero) || is_lost) && self.is_extreme() {
                *result = 0;
                continue;
            }
            if is_approximate(op)
                || absolute != 0.0
                || is_denormal
                || is_nan
                || exact != Some(float::decode(ty, *result).to_bits())
            {
                *result = self.disturb(ty, *result, position as u64, absolute);
            }
        }
    }
}

/// What a host loses if it rounds the product of a multiply-add, as Vulkan and WGSL allow. The sum may be
/// exact all the same.
fn error_of_product(ty: Type, [left, right, ..]: [u64; 4]) -> f64 {
    let product = f64::from_bits(left) * f64::from_bits(right);
    let error = (product - float::decode(ty, float::encode(ty, product))).abs();
    if error.is_finite() { error } else { 0.0 }
}

fn is_approximate(op: Op) -> bool {
    op.is_transcendental() || matches!(op, Op::FDiv | Op::FSqrt)
}

fn is_rounded(op: Op) -> bool {
    matches!(op, Op::FAdd | Op::FSub | Op::FMul | Op::FFma) || is_approximate(op)
}

/// Where the source allows it, hosts turn `exp2(log2(x) * y)` into a power. Neither GLSL.std.450 nor WGSL
/// defines that for an exponent of zero, unless the base is positive.
fn may_become_power(function: &Function, product: &Instruction, operands: &[Value]) -> bool {
    product.op == Op::FMul
        && product.flags.contains(Flags::CONTRACT)
        && operands.iter().any(|&operand| function.operands_of(operand, Op::FLog2).is_some())
}

fn replace_nans(wave: &mut Wave, ty: Type, number: f64) {
    for lane in lanes(wave.active) {
        let result = wave.component(wave.position, 0, lane);
        if float::decode(ty, *result).is_nan() {
            *result = float::encode(ty, number);
        }
    }
}

fn cancel(wave: &mut Wave, sum: &Instruction, operands: &[Value]) {
    let (function, ty) = (wave.code.function, sum.ty);
    let is_computed = |&operand: &Value| {
        let term = function.operands_of(operand, Op::FNeg).map_or(operand, |[term, ..]| term);
        function.definition(term).is_some_and(|it| is_rounded(it.op))
    };
    let has_rounded_term = match sum.op {
        Op::FAdd | Op::FSub => operands.iter().any(is_computed),
        op => op == Op::FFma,
    };
    for lane in lanes(wave.active).filter(|_| has_rounded_term) {
        let term = float::decode(ty, wave.read(operands[operands.len() - 1], lane));
        let result = wave.component(wave.position, 0, lane);
        let left = CANCELLED * term.abs() / (1_u64 << float::fraction_bits(ty)) as f64;
        if float::decode(ty, *result).abs() < left {
            *result = 0;
        }
    }
}
