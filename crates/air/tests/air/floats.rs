//! Float functions against Rust's doubles, within the error bounds of the Metal Shading Language.

use std::f64::consts::PI;

use crate::kernel::{map, random};

const SPECIAL: [f32; 18] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.5,
    -0.5,
    2.0,
    -2.0,
    3.0,
    -3.0,
    2.5,
    1.0e-40,
    88.7,
    f32::MAX,
    f32::MIN_POSITIVE,
    f32::INFINITY,
    f32::NEG_INFINITY,
    f32::NAN,
];

/// Every pair of special values, then any bits, then numbers of everyday sizes.
fn pairs() -> Vec<[f32; 2]> {
    let mut next = random(1);
    let mut pairs: Vec<_> = SPECIAL.iter().flat_map(|&x| SPECIAL.map(|y| [x, y])).collect();
    pairs.extend((0..700).map(|_| [(); 2].map(|()| f32::from_bits(next() as u32))));
    for scale in [1.0, 4.0, 100.0] {
        pairs.extend(
            (0..700).map(|_| [(); 2].map(|()| next() as i32 as f32 / 2f32.powi(31) * scale)),
        );
    }
    pairs.extend((0..300).map(|_| [1.0 + next() as i8 as f32 * 1.0e-5, next() as i16 as f32]));
    pairs
}

fn check(instruction: &str, ulps: f64, reference: impl Fn(f64, f64) -> f64) {
    let pairs = pairs();
    let rows: Vec<_> =
        pairs.iter().map(|[x, y]| [x.to_bits().into(), y.to_bits().into(), 0, 0]).collect();
    for ([x, y], bits) in
        pairs.into_iter().zip(map("float", "float", &format!("%r = {instruction}"), &rows))
    {
        let (actual, exact) = (f32::from_bits(bits as u32), reference(x.into(), y.into()));
        let rounded = exact as f32;
        let is_right = if exact == 0.0 || !rounded.is_finite() || ulps == 0.0 {
            actual.to_bits() == rounded.to_bits() || (actual.is_nan() && rounded.is_nan())
        } else {
            (f64::from(actual) - exact).abs()
                <= ulps * f64::from(rounded.abs() - rounded.abs().next_down())
        };
        assert!(is_right, "`{instruction}` of {x:e} and {y:e} gave {actual:e}, and not {exact:e}");
    }
}

fn unary(name: &str, ulps: f64, reference: fn(f64) -> f64) {
    check(&format!("call float @air.{name}.f32(float %a)"), ulps, |x, _| reference(x));
}

fn binary(name: &str, ulps: f64, reference: fn(f64, f64) -> f64) {
    check(&format!("call float @air.{name}.f32(float %a, float %b)"), ulps, reference);
}

#[test]
fn exponentials_and_logarithms_are_precise() {
    unary("exp", 2.0, f64::exp);
    unary("exp2", 2.0, f64::exp2);
    unary("exp10", 3.0, |x| 10f64.powf(x));
    unary("log", 2.0, f64::ln);
    unary("log2", 2.0, f64::log2);
    unary("log10", 2.0, f64::log10);
    binary("pow", 16.0, f64::powf);
}

#[test]
fn trigonometry_is_precise_for_any_argument() {
    unary("sin", 4.0, f64::sin);
    unary("cos", 4.0, f64::cos);
    unary("tan", 6.0, f64::tan);
    unary("asin", 4.0, f64::asin);
    unary("acos", 4.0, f64::acos);
    unary("atan", 5.0, f64::atan);
    binary("atan2", 6.0, f64::atan2);
}

#[test]
fn half_turns_are_exact_at_whole_numbers() {
    let rows = [0.25f32, 1.0, -2.5, 1.0e9].map(|x| [x.to_bits().into(), 0, 0, 0]);
    let sines = map("float", "float", "%r = call float @air.sinpi.f32(float %a)", &rows);
    let sines: Vec<f32> = sines.into_iter().map(|bits| f32::from_bits(bits as u32)).collect();
    assert!((f64::from(sines[0]) - (PI / 4.0).sin()).abs() < 1.0e-7);
    assert_eq!(sines[1..], [0.0, -1.0, 0.0]);
}

#[test]
fn hyperbolic_functions_are_precise() {
    unary("sinh", 4.0, f64::sinh);
    unary("cosh", 4.0, f64::cosh);
    unary("tanh", 5.0, f64::tanh);
    unary("asinh", 4.0, f64::asinh);
    unary("acosh", 4.0, f64::acosh);
    unary("atanh", 5.0, f64::atanh);
}

#[test]
fn exact_functions_are_exact() {
    unary("round", 0.0, f64::round);
    unary("rint", 0.0, f64::round_ties_even);
    binary("fmod", 0.0, |x, y| x % y);
    check("frem float %a, %b", 0.0, |x, y| x % y);
    check("call float @air.ldexp.f32(float %a, i32 140)", 0.0, |x, _| x * 2f64.powi(140));
    binary("nextafter", 0.0, |x, y| match x.partial_cmp(&y) {
        Some(std::cmp::Ordering::Less) => (x as f32).next_up().into(),
        Some(std::cmp::Ordering::Greater) => (x as f32).next_down().into(),
        Some(std::cmp::Ordering::Equal) => y,
        None => f64::NAN,
    });
}

#[test]
fn a_second_result_goes_through_its_pointer() {
    let rows = [[(-12.5f32).to_bits().into(), 0, 0, 0]];
    let second = |name: &str| {
        let call = format!(
            "%v = alloca i32\n%first = call float @air.{name}.f32(float %a, ptr %v)\n%r = load i32, ptr %v"
        );
        map("float", "i32", &call, &rows)[0] as u32
    };
    assert_eq!(second("frexp"), 4);
    assert_eq!(f32::from_bits(second("modf")), -12.0);
    assert!((f32::from_bits(second("sincos")) - 12.5f32.cos()).abs() < 1.0e-6);
}

#[test]
fn every_comparison_treats_nan_as_its_name_says() {
    let numbers = [1.0f32, 2.0, f32::NAN];
    let pairs: Vec<_> = numbers.iter().flat_map(|&x| numbers.map(|y| (x, y))).collect();
    let rows: Vec<_> =
        pairs.iter().map(|(x, y)| [x.to_bits().into(), y.to_bits().into(), 0, 0]).collect();
    // In this order, the bits of a predicate's number say whether it holds for =, >, < and unordered.
    let names = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true";
    for (number, name) in names.split(' ').enumerate() {
        let bit = |&(x, y): &(f32, f32)| {
            [x == y, x > y, x < y].iter().position(|&holds| holds).unwrap_or(3)
        };
        let expected: Vec<u64> =
            pairs.iter().map(|pair| (number >> bit(pair)) as u64 & 1).collect();
        assert_eq!(
            map("float", "i1", &format!("%r = fcmp {name} float %a, %b"), &rows),
            expected,
            "{name}"
        );
    }
}

#[test]
fn bfloat_rounds_to_even_and_keeps_nan() {
    let singles = [0x3f80_8000, 0x3f81_8000, 0x3f80_8001, 0x7f7f_ffff, 0x7f80_0001];
    let rounded = map(
        "float",
        "bfloat",
        "%r = fptrunc float %a to bfloat",
        &singles.map(|bits| [bits, 0, 0, 0]),
    );
    assert_eq!(rounded, [0x3f80, 0x3f82, 0x3f81, 0x7f80, 0x7fc0]);
    // 1.5 * -3 = -4.5
    assert_eq!(
        map("bfloat", "bfloat", "%r = fmul bfloat %a, %b", &[[0x3fc0, 0xc040, 0, 0]]),
        [0xc090]
    );
}

#[test]
fn normalized_channels_pack_and_unpack() {
    let pack = |name: &str| {
        let call = format!(
            "%r = call i32 @air.pack.{name}.v4f32(<4 x float> <float 1.0, float -1.0, float 0.5, float 0.25>)"
        );
        map("i32", "i32", &call, &[[0; 4]])[0]
    };
    assert_eq!(pack("unorm4x8"), 0x4080_00ff);
    assert_eq!(pack("snorm4x8"), 0x2040_817f);
    assert_eq!(pack("unorm4x8.srgb"), 0x40bc_00ff);
    assert_eq!(pack("unorm.rgb10a2"), 1 << 30 | 512 << 20 | 1023);
    let unpack = "%r = call <2 x float> @air.unpack.snorm2x16.v2f32(i32 %a)";
    assert_eq!(
        map("i32", "<2 x float>", unpack, &[[0x8000_7fff, 0, 0, 0]]),
        [0xbf80_0000_3f80_0000]
    );
}
