//! Integer instructions and intrinsics in every width, against 128-bit arithmetic.

use crate::kernel::{map, random};

/// The exact result, given the operands as the signed or unsigned numbers that they stand for.
type Reference = fn([i128; 3], Range) -> Option<i128>;

#[derive(Clone, Copy)]
struct Range {
    bits: u32,
    is_signed: bool,
}

impl Range {
    fn read(self, bits: u64) -> i128 {
        let raised = u128::from(bits) << (128 - self.bits);
        if self.is_signed {
            raised as i128 >> (128 - self.bits)
        } else {
            (raised >> (128 - self.bits)) as i128
        }
    }

    fn clamp(self, number: i128) -> i128 {
        let lowest = if self.is_signed { -(1 << (self.bits - 1)) } else { 0 };
        number.clamp(lowest, lowest + (1 << self.bits) - 1)
    }

    fn unsigned(self, number: i128) -> u64 {
        number as u64 & u64::MAX >> (64 - self.bits)
    }
}

/// In `template`, `T` is the type and `S` the letter of the sign.
fn check(template: &str, widths: &[u32], reference: Reference) {
    for range in
        widths.iter().flat_map(|&bits| [false, true].map(|is_signed| Range { bits, is_signed }))
    {
        let mut next = random(range.bits.into());
        let edges = [0, 1, 2, u64::MAX, 1 << (range.bits - 1), (1 << (range.bits - 1)) - 1];
        let mut pick =
            || edges.get(next() as usize % 12).copied().unwrap_or_else(|| next() >> (next() % 64));
        let rows: Vec<[u64; 4]> =
            (0..128).map(|_| [(); 4].map(|()| range.unsigned(pick().into()))).collect();
        let ty = format!("i{}", range.bits);
        let instructions =
            template.replace('T', &ty).replace('S', if range.is_signed { "s" } else { "u" });
        for (row, actual) in rows.iter().zip(map(&ty, &ty, &instructions, &rows)) {
            let operands = [0, 1, 2].map(|position| range.read(row[position]));
            if let Some(expected) = reference(operands, range) {
                assert_eq!(actual, range.unsigned(expected), "`{instructions}` of {operands:?}");
            }
        }
    }
}

const WHOLE: &[u32] = &[8, 16, 32, 64];
const ANY: &[u32] = &[1, 5, 8, 24, 33, 64];

#[test]
fn instructions_work_in_odd_widths() {
    check("%r = add T %a, %b", ANY, |[a, b, _], _| Some(a + b));
    check("%r = mul T %a, %b", ANY, |[a, b, _], _| Some(a.wrapping_mul(b)));
    check("%r = Sdiv T %a, %b", ANY, |[a, b, _], _| a.checked_div(b));
    check("%r = Srem T %a, %b", ANY, |[a, b, _], _| a.checked_rem(b));
    check("%r = ashr T %a, 3", &ANY[1..], |[a, ..], range| range.is_signed.then_some(a >> 3));
    check("%less = icmp Slt T %a, %b\n%r = select i1 %less, T %a, T %c", ANY, |[a, b, c], _| {
        Some(if a < b { a } else { c })
    });
    check("%r = call T @llvm.Smax.T(T %a, T %b)", ANY, |[a, b, _], _| Some(a.max(b)));
    check("%r = call T @llvm.Sadd.sat.T(T %a, T %b)", ANY, |[a, b, _], range| {
        Some(range.clamp(a + b))
    });
}

#[test]
fn arithmetic_intrinsics_never_overflow_on_the_way() {
    let call = |name: &str| format!("%r = call T @air.{name}.S.T(T %a, T %b, T %c)");
    check(&call("abs"), WHOLE, |[a, ..], _| Some(a.abs()));
    check(&call("abs_diff"), WHOLE, |[a, b, _], _| Some((a - b).abs()));
    check(&call("hadd"), WHOLE, |[a, b, _], _| Some((a + b) >> 1));
    check(&call("rhadd"), WHOLE, |[a, b, _], _| Some((a + b + 1) >> 1));
    check(&call("sub_sat"), WHOLE, |[a, b, _], range| Some(range.clamp(a - b)));
    check(&call("mul_hi"), WHOLE, |[a, b, _], range| Some(a.wrapping_mul(b) >> range.bits));
    check(&call("mad_sat"), WHOLE, |[a, b, c], range| {
        Some(range.clamp(a.saturating_mul(b).saturating_add(c)))
    });
    check(&call("median3"), WHOLE, |[a, b, c], _| {
        Some(a + b + c - a.min(b).min(c) - a.max(b).max(c))
    });
    let overflows = "%pair = call {T, i1} @llvm.Smul.with.overflow.T(T %a, T %b)\n%flag = extractvalue {T, i1} %pair, 1\n%r = zext i1 %flag to T";
    check(overflows, WHOLE, |[a, b, _], range| {
        Some((range.clamp(a.saturating_mul(b)) != a.saturating_mul(b)).into())
    });
}

#[test]
fn bit_intrinsics_count_from_the_right_end() {
    check("%r = call T @air.clz.T(T %a, i1 false)", WHOLE, |[a, ..], range| {
        Some((range.unsigned(a).leading_zeros() - (64 - range.bits)).into())
    });
    check("%r = call T @air.ctz.T(T %a, i1 false)", WHOLE, |[a, ..], range| {
        Some(a.trailing_zeros().min(range.bits).into())
    });
    check("%r = call T @llvm.bswap.T(T %a)", &WHOLE[1..], |[a, ..], range| {
        Some((range.unsigned(a).swap_bytes() >> (64 - range.bits)).into())
    });
    check("%r = call T @llvm.fshl.T(T %a, T %b, T %c)", &[8, 24, 64], |[a, b, c], range| {
        let joined = u128::from(range.unsigned(a)) << range.bits | u128::from(range.unsigned(b));
        Some((joined << (range.unsigned(c) % u64::from(range.bits)) >> range.bits) as i128)
    });
    check("%r = call T @air.extract_bits.S.T(T %a, i32 2, i32 5)", WHOLE, |[a, ..], range| {
        Some(Range { bits: 5, ..range }.read((a >> 2) as u64))
    });
    check("%r = call T @air.insert_bits.S.T(T %a, T %b, i32 2, i32 5)", WHOLE, |[a, b, _], _| {
        Some(a & !0x7c | b << 2 & 0x7c)
    });
}

#[test]
fn bitcasts_put_the_first_lane_lowest() {
    let row = [[0x0807_0605_0403_0201, 0, 0, 0]];
    assert_eq!(
        map(
            "i64",
            "i16",
            "%v = bitcast i64 %a to <4 x i16>\n%r = extractelement <4 x i16> %v, i32 2",
            &row
        ),
        [0x0605]
    );
    assert_eq!(map("<3 x i8>", "i24", "%r = bitcast <3 x i8> %a to i24", &row), [0x03_0201]);
    let mask = "%odd = trunc <4 x i8> %a to <4 x i1>\n%r = bitcast <4 x i1> %odd to i4";
    assert_eq!(map("<4 x i8>", "i4", mask, &row), [0b0101]);
}
