//! The meaning of operations, against values from numpy, from specifications and from the CPU.

use fastrand::Rng;
use shadelift_ir::Type::{B1, B8, B16, B32, B64};
use shadelift_ir::{Flags, Op, Type, evaluate};

/// The operation, the types of its first operand and its result, the operands, and the result.
type Case = (Op, Type, Type, &'static [u64], u64);

/// Ties, overflow and denormals at 16 bits, and the transcendentals of 2.5.
const FROM_NUMPY: &[Case] = &[
    (Op::FAdd, B16, B16, &[0x3c00, 0x1000], 0x3c00),
    (Op::FAdd, B16, B16, &[0x3c01, 0x1000], 0x3c02),
    (Op::FAdd, B16, B16, &[0x7bff, 0x4c00], 0x7c00),
    (Op::FAdd, B16, B16, &[0x7bff, 0x4bff], 0x7bff),
    (Op::FSub, B16, B16, &[0x0400, 0x0001], 0x03ff),
    (Op::FMul, B16, B16, &[0x0001, 0x3800], 0x0000),
    (Op::FMul, B16, B16, &[0x0003, 0x3800], 0x0002),
    (Op::FMul, B16, B16, &[0x8001, 0x3400], 0x8000),
    (Op::FMul, B16, B16, &[0x3555, 0x4200], 0x3c00),
    (Op::FDiv, B16, B16, &[0x3c00, 0x4200], 0x3555),
    (Op::FDiv, B16, B16, &[0xbc00, 0x0000], 0xfc00),
    (Op::FSqrt, B16, B16, &[0x4000], 0x3da8),
    (Op::FConvert, B32, B16, &[0x477f_efff], 0x7bff),
    (Op::FConvert, B32, B16, &[0x477f_f000], 0x7c00),
    (Op::FConvert, B32, B16, &[0x3300_0000], 0x0000),
    (Op::FConvert, B32, B16, &[0x3300_0347], 0x0001),
    (Op::FConvert, B32, B16, &[0x3dcc_cccd], 0x2e66),
    (Op::FConvert, B32, B16, &[0x387f_da40], 0x03ff),
    (Op::FConvert, B64, B16, &[0x3ff0_0200_0000_1000], 0x3c01),
    (Op::UnsignedToF, B32, B16, &[2049], 0x6800),
    (Op::UnsignedToF, B32, B16, &[2051], 0x6802),
    (Op::UnsignedToF, B32, B16, &[65519], 0x7bff),
    (Op::UnsignedToF, B32, B16, &[65520], 0x7c00),
    (Op::FExp2, B32, B32, &[0x4020_0000], 0x40b5_04f3),
    (Op::FLog2, B32, B32, &[0x4020_0000], 0x3fa9_34f1),
    (Op::FSin, B32, B32, &[0x4020_0000], 0x3f19_3578),
    (Op::FCos, B32, B32, &[0x4020_0000], 0xbf4d_17bf),
    (Op::FRsqrt, B32, B32, &[0x4020_0000], 0x3f21_e89b),
];

/// What the Direct3D 11.3 functional specification, IEEE 754 or the operation table lays down.
const SPECIFIED: &[Case] = &[
    (Op::UDiv, B32, B32, &[7, 0], 0xffff_ffff),
    (Op::URem, B32, B32, &[7, 0], 0xffff_ffff),
    (Op::SDiv, B8, B8, &[0x80, 0xff], 0x80),
    (Op::SDiv, B16, B16, &[0x8000, 0], 0xffff),
    (Op::SRem, B64, B64, &[1 << 63, u64::MAX], 0),
    (Op::SRem, B8, B8, &[0xf9, 3], 0xff),
    (Op::Shl, B8, B8, &[1, 9], 2),
    (Op::SShr, B16, B16, &[0x8000, 31], 0xffff),
    (Op::UMulHigh, B64, B64, &[u64::MAX, u64::MAX], u64::MAX - 1),
    (Op::SMulHigh, B64, B64, &[1 << 63, 2], u64::MAX),
    (Op::HighestBit, B64, B32, &[0], 0xffff_ffff),
    (Op::HighestBit, B64, B32, &[1 << 40 | 1], 40),
    (Op::LowestBit, B16, B32, &[0], 0xffff_ffff),
    (Op::BitReverse, B8, B8, &[0b1101], 0b1011_0000),
    (Op::UField, B32, B32, &[0xabcd_1234, 24, 16], 0xab),
    (Op::UField, B32, B32, &[0xabcd_1234, 4, 32], 0),
    (Op::SField, B32, B32, &[0xabcd_1234, 24, 16], 0xffff_ffab),
    (Op::SField, B32, B32, &[0xabcd_1234, 48, 4], 0xffff_fffd),
    (Op::InsertField, B32, B32, &[0x1111_1111, 0xabc, 24, 12], 0xbc11_1111),
    (Op::SignExtend, B8, B32, &[0x80], 0xffff_ff80),
    (Op::FMin, B32, B32, &[NAN, ONE], ONE),
    (Op::FMax, B32, B32, &[ONE, NAN], ONE),
    (Op::FMin, B32, B32, &[0, NEGATIVE], NEGATIVE),
    (Op::FMax, B32, B32, &[NEGATIVE, 0], 0),
    (Op::FSaturate, B32, B32, &[NAN], 0),
    (Op::FSaturate, B32, B32, &[INFINITY], ONE),
    (Op::FSub, B32, B32, &[INFINITY, INFINITY], NAN),
    (Op::FNeg, B32, B32, &[NAN | 1], NEGATIVE | NAN | 1),
    (Op::FFract, B32, B32, &[NEGATIVE | 1], ONE - 1),
    (Op::FEqual, B32, B1, &[0, NEGATIVE], 1),
    (Op::FLessEqual, B32, B1, &[NAN, NAN], 0),
    (Op::FToSigned, B32, B32, &[NAN], 0),
    (Op::FToSigned, B32, B8, &[NEGATIVE | INFINITY], 0x80),
    (Op::FToUnsigned, B32, B16, &[INFINITY], 0xffff),
    (Op::FToHalfTowardZero, B32, B16, &[INFINITY - 1], 0x7bff),
    (Op::FToHalfTowardZero, B32, B16, &[INFINITY], 0x7c00),
    (Op::FToHalfTowardZero, B32, B16, &[ONE - 1], 0x3bff),
];

const ONE: u64 = 0x3f80_0000;
const NEGATIVE: u64 = 0x8000_0000;
const INFINITY: u64 = 0x7f80_0000;
const NAN: u64 = 0x7fc0_0000;

fn result(op: Op, source: Type, ty: Type, flags: Flags, operands: &[u64]) -> u64 {
    let bits = std::array::from_fn(|position| operands.get(position).copied().unwrap_or(0));
    evaluate(op, source, ty, flags, bits).unwrap()
}

fn check(op: Op, source: Type, ty: Type, operands: &[u64], expected: u64) {
    let found = result(op, source, ty, Flags::NONE, operands);
    assert_eq!(found, expected, "{op:?} of {operands:x?} gave {found:#x}, not {expected:#x}");
}

#[test]
fn edge_cases_give_their_known_values() {
    for &(op, source, ty, operands, expected) in FROM_NUMPY.iter().chain(SPECIFIED) {
        check(op, source, ty, operands, expected);
    }
}

#[test]
fn flushing_zeroes_denormal_operands_and_results_of_32_bits() {
    const SMALLEST_NORMAL: u64 = 0x0080_0000;
    const HALF: u64 = 0x3f00_0000;
    let flushed = |op, ty, operands: [u64; 2]| result(op, ty, ty, Flags::FLUSH, &operands);
    assert_eq!(flushed(Op::FAdd, B32, [SMALLEST_NORMAL, 1]), SMALLEST_NORMAL);
    assert_eq!(flushed(Op::FMul, B32, [NEGATIVE | SMALLEST_NORMAL, HALF]), NEGATIVE);
    assert_eq!(flushed(Op::FAdd, B16, [1, 1]), 2);
}

/// The IR computes these in 64 bits and rounds again, which must not show.
#[test]
fn single_floats_give_what_the_cpu_gives() {
    let bits = |number: f32| if number.is_nan() { NAN } else { number.to_bits().into() };
    let mut random = Rng::with_seed(0);
    for _ in 0..20_000 {
        // Short significands make ties likely.
        let mask = u32::MAX << random.u32(..16);
        let [left, right, other] = std::array::from_fn(|_| f32::from_bits(random.u32(..) & mask));
        let addend =
            random.choice([other, -(left * right), left * right * 2f32.powi(-60)]).unwrap();
        let operands = [left, right, addend].map(|number| u64::from(number.to_bits()));
        for (op, expected) in [
            (Op::FAdd, left + right),
            (Op::FSub, left - right),
            (Op::FMul, left * right),
            (Op::FDiv, left / right),
            (Op::FFma, left.mul_add(right, addend)),
            (Op::FSqrt, left.sqrt()),
            (Op::FFloor, left.floor()),
            (Op::FCeil, left.ceil()),
            (Op::FTrunc, left.trunc()),
            (Op::FRoundEven, left.round_ties_even()),
        ] {
            check(op, B32, B32, &operands, bits(expected));
        }
        check(Op::FToSigned, B32, B32, &operands, (left as i32).cast_unsigned().into());
        check(Op::FToUnsigned, B32, B64, &operands, left as u64);
        let integer = random.u64(..) >> random.u32(..40);
        check(Op::UnsignedToF, B64, B32, &[integer], bits(integer as f32));
        check(Op::SignedToF, B64, B64, &[integer], (integer.cast_signed() as f64).to_bits());
    }
}

#[test]
fn narrow_integers_give_what_the_cpu_gives() {
    let mut random = Rng::with_seed(0);
    for _ in 0..5000 {
        let (left, right) = (random.i16(..), random.i16(..) >> random.u32(..16) | 1);
        let [wide_left, wide_right] = [left, right].map(i32::from);
        let operands = [left, right].map(|number| u64::from(number.cast_unsigned()));
        for (op, expected) in [
            (Op::Add, left.wrapping_add(right)),
            (Op::Sub, left.wrapping_sub(right)),
            (Op::Mul, left.wrapping_mul(right)),
            (Op::SMulHigh, ((wide_left * wide_right) >> 16) as i16),
            (Op::SDiv, left.wrapping_div(right)),
            (Op::SRem, left.wrapping_rem(right)),
            (Op::Shl, left.wrapping_shl(wide_right.cast_unsigned())),
            (Op::SShr, left.wrapping_shr(wide_right.cast_unsigned())),
            (Op::SMin, left.min(right)),
            (Op::SMax, left.max(right)),
            (Op::BitReverse, left.reverse_bits()),
        ] {
            check(op, B16, B16, &operands, expected.cast_unsigned().into());
        }
        check(Op::SLess, B16, B1, &operands, (left < right).into());
        check(Op::PopCount, B16, B32, &operands, left.count_ones().into());
    }
}
