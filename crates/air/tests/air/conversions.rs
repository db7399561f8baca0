//! `air.convert` with 8-bit floats, rounding directions and saturation, against a search of every value.

use shadelift_ir::{ErrorKind, Type, float};

use crate::kernel::{Kernel, map, random};

/// Each 8-bit float, with the bits of its fraction, its bias, and the bits of its largest number.
const FLOAT8S: [(&str, i32, i32, u64); 3] =
    [("f8e5m2", 2, 15, 0x7b), ("f8e4m3", 3, 7, 0x77), ("f8e4m3fn", 3, 7, 0x7e)];

fn convert(name: &str, from: &str, to: &str, operands: &[u64]) -> Vec<u64> {
    let rows: Vec<_> = operands.iter().map(|&bits| [bits; 4]).collect();
    map(from, to, &format!("%r = call {to} @air.convert.{name}({from} %a)"), &rows)
}

fn magnitude(bits: u64, fraction_bits: i32, bias: i32) -> f64 {
    let (field, fraction) = ((bits >> fraction_bits) as i32, (bits % (1 << fraction_bits)) as f64);
    let significand = fraction / 2f64.powi(fraction_bits) + f64::from(field.min(1));
    significand * 2f64.powi(field.max(1) - bias)
}

/// The position in rising `magnitudes` that `number` rounds to. The last one stands for overflow.
fn search(magnitudes: &[f64], number: f64, rounding: &str) -> u64 {
    let lower = magnitudes.partition_point(|&it| it <= number.abs()).min(magnitudes.len() - 1) - 1;
    let (down, up) = (number.abs() - magnitudes[lower], magnitudes[lower + 1] - number.abs());
    let grows = match rounding {
        ".rtz" => false,
        ".rtp" => down > 0.0 && number > 0.0,
        ".rtn" => down > 0.0 && number < 0.0,
        _ => up < down || (up == down && lower % 2 == 1),
    };
    lower as u64 + u64::from(grows)
}

/// Each value, each tie, and the singles next to those, with both signs.
fn probes(magnitudes: &[f64], step: usize) -> Vec<u64> {
    let points =
        magnitudes.windows(2).step_by(step).flat_map(|it| [it[0], (it[0] + it[1]) / 2.0, it[1]]);
    let bits = points.chain([1e30]).map(|point| u64::from((point as f32).to_bits()));
    bits.flat_map(|bits| [bits.saturating_sub(1), bits, bits + 1])
        .flat_map(|it| [it, it | 1 << 31])
        .collect()
}

#[test]
fn every_8_bit_float_widens() {
    for (name, fraction_bits, bias, largest) in FLOAT8S {
        let bytes: Vec<u64> = (0..256).collect();
        for (ty, spelled, word) in [(Type::B32, "float", "f32"), (Type::B16, "half", "f16")] {
            for (byte, bits) in
                (0..).zip(convert(&format!("f.{word}.f.{name}"), "i8", spelled, &bytes))
            {
                let (got, own) = (float::decode(ty, bits), byte & 0x7f);
                if own > largest + 1 || own == 0x7f {
                    assert!(got.is_nan(), "{name} {byte:#x}");
                    continue;
                }
                let wanted =
                    if own > largest { f64::INFINITY } else { magnitude(own, fraction_bits, bias) };
                assert_eq!(
                    (got.abs(), got.is_sign_negative()),
                    (wanted, byte > 0x7f),
                    "{name} {byte:#x}"
                );
            }
        }
    }
}

#[test]
fn singles_narrow_in_each_direction() {
    let formats =
        FLOAT8S.map(|(name, fraction, bias, largest)| (name, "i8", fraction, bias, largest));
    for (name, ty, fraction_bits, bias, largest) in
        formats.into_iter().chain([("f16", "half", 10, 15, 0x7bff)])
    {
        let magnitudes: Vec<f64> =
            (0..=largest + 1).map(|bits| magnitude(bits, fraction_bits, bias)).collect();
        let (singles, sign) =
            if ty == "i8" { (probes(&magnitudes, 1), 7) } else { (probes(&magnitudes, 211), 15) };
        for rounding in
            ["", ".rtz", ".rtp", ".rtn", ".sat"].into_iter().take(4 + usize::from(ty == "i8"))
        {
            let results = convert(&format!("f.{name}.f.f32{rounding}"), "float", ty, &singles);
            for (&single, got) in singles.iter().zip(results) {
                let number = float::decode(Type::B32, single);
                let wanted = search(&magnitudes, number, rounding)
                    .min(largest + u64::from(rounding != ".sat"));
                assert_eq!(got, wanted | single >> 31 << sign, "{name}{rounding} of {number:e}");
            }
        }
    }
}

#[test]
fn integers_round_to_singles_in_each_direction() {
    let mut next = random(1);
    let integers: Vec<u64> = (0..192).map(|turn| (next() as i64 >> (turn % 64)) as u64).collect();
    for rounding in ["rtz", "rtp", "rtn"] {
        let results = convert(&format!("f.f32.s.i64.{rounding}"), "i64", "float", &integers);
        for (&integer, got) in integers.iter().zip(results) {
            let (exact, nearest) = (i128::from(integer as i64), integer as i64 as f32);
            let goes_up = rounding == "rtp" || (rounding == "rtz" && exact < 0);
            let wanted = match (nearest as i128).cmp(&exact) {
                std::cmp::Ordering::Less if goes_up => nearest.next_up(),
                std::cmp::Ordering::Greater if !goes_up => nearest.next_down(),
                _ => nearest,
            };
            assert_eq!(got, u64::from(wanted.to_bits()), "{rounding} of {exact}");
        }
    }
}

#[test]
fn integers_are_rounded_and_saturated() {
    let singles = [2.5f32, -2.5, 3.5, 300.0].map(|it| it.to_bits().into());
    assert_eq!(convert("s.i8.f.f32.rte.sat", "float", "i8", &singles), [2, 0xfe, 4, 127]);
    assert_eq!(convert("s.i8.f.f32.sat.rtp", "float", "i8", &singles), [3, 0xfe, 4, 127]);
    assert_eq!(convert("u.i8.f.f32.sat.rtn", "float", "i8", &singles), [2, 0, 3, 255]);
    let words = [5, 300, -300i32 as u32].map(u64::from);
    assert_eq!(convert("u.i8.s.i32.sat", "i32", "i8", &words), [5, 255, 0]);
    assert_eq!(convert("s.i8.s.i32.sat", "i32", "i8", &words), [5, 127, 0x80]);
    assert_eq!(convert("s.i32.u.i32.sat", "i32", "i32", &words), [5, 300, 0x7fff_ffff]);
}

#[test]
fn a_name_that_is_not_understood_is_refused() {
    for name in [
        "f.f32.f.f8e3m4",
        "f.f32.f.i8",
        "f.f32.u.i8.rto",
        "f.f32.x.i8",
        "f.f32.u.i8.rte.rtz",
        "f.f32",
    ] {
        let kernel = Kernel::new(format!("%r = call float @air.convert.{name}(i8 1)"));
        assert_eq!(kernel.lift().unwrap_err().kind(), ErrorKind::Unsupported, "{name}");
    }
}
