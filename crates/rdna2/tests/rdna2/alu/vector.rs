//! The vector ALU. Each lane is one case.

use std::f64::consts::TAU;

use shadelift_rdna2::{Target, WaveSize};

use super::{CASES, END, Kind, LITERAL, Name, RECORD, VCC, holds, mnemonic, pair, records, run};
use crate::support::half;
use crate::support::machine::Machine;
use crate::support::random::Random;

/// Sources in v[16:17], v[18:19] and v[20:23], the destination in v[24:27], and VCC from v28.
const BEFORE: &[u32] = &[
    0xe038_2000,
    0x8000_1000, // buffer_load_dwordx4 v[16:19], v0, s[0:3], 0 idxen
    0xe038_2010,
    0x8000_1400, // buffer_load_dwordx4 v[20:23], v0, s[0:3], 0 idxen offset:16
    0xe038_2020,
    0x8000_1800, // buffer_load_dwordx4 v[24:27], v0, s[0:3], 0 idxen offset:32
    0xe030_2030,
    0x8000_1c00, // buffer_load_dword v28, v0, s[0:3], 0 idxen offset:48
    0x7d08_3880, // v_cmp_gt_i32 vcc, 0, v28
];
/// For the comparisons that write EXEC.
const EXEC_TO_VCC: &[u32] = &[0xbeea_047e, 0xbefe_04c1];
const AFTER: &[u32] = &[
    0xd501_001c,
    0x01a9_8280, // v_cndmask_b32 v28, 0, -1, vcc
    0xe078_2020,
    0x8000_1800, // buffer_store_dwordx4 v[24:27], v0, s[0:3], 0 idxen offset:32
    0xe070_2030,
    0x8000_1c00, // buffer_store_dword v28, v0, s[0:3], 0 idxen offset:48
    END,
];
const CLAMP: u32 = 1 << 15;

const F16: Kind = Kind { letter: 'f', bits: 16 };
const F32: Kind = Kind { letter: 'f', bits: 32 };

/// The start of 2/π, as in Sun's fdlibm.
const TWO_OVER_PI: [u32; 12] = [
    0xa2f983, 0x6e4e44, 0x1529fc, 0x2757d1, 0xf534dd, 0xc0db62, 0x95993c, 0x439041, 0xfe5163,
    0xabdebb, 0xc561b7, 0x246e3a,
];

#[derive(Clone, Copy)]
struct Case {
    sources: [u64; 3],
    /// Four words.
    third: u128,
    old: u128,
    vcc: bool,
    flushes: bool,
    clamp: bool,
}

fn wide(words: &[u32]) -> u128 {
    u128::from(pair(words)) | u128::from(pair(&words[2..])) << 64
}

/// What the destination's low bits become.
struct Outcome {
    value: u128,
    bits: u32,
    /// The type of the floats in it, whose NaNs may differ.
    float: Option<Kind>,
    vcc: Option<bool>,
}

impl Case {
    fn flushed(&self, kind: Kind, number: f64) -> f64 {
        if self.flushes && kind == F32 && (number as f32).is_subnormal() {
            0f64.copysign(number)
        } else {
            number
        }
    }

    fn number(&self, kind: Kind, bits: u64) -> f64 {
        self.flushed(kind, kind.number(bits))
    }

    fn round(&self, kind: Kind, number: f64) -> f64 {
        self.number(kind, kind.nearest(number))
    }

    fn float(&self, kind: Kind, mut number: f64) -> Outcome {
        number = self.round(kind, number);
        if self.clamp {
            number = if number > 0.0 { number.min(1.0) } else { 0.0 };
        }
        Outcome { float: Some(kind), ..bits(kind.bits, kind.nearest(number)) }
    }

    fn integer(&self, kind: Kind, number: i128) -> Outcome {
        bits(kind.bits, if self.clamp { kind.saturate(number) } else { number as u64 })
    }
}

fn bits(count: u32, value: u64) -> Outcome {
    Outcome { value: value.into(), bits: count, float: None, vcc: None }
}

fn flag(vcc: bool) -> Outcome {
    Outcome { vcc: Some(vcc), ..bits(0, 0) }
}

fn halves([low, high]: [Outcome; 2]) -> Outcome {
    Outcome { value: low.value & 0xffff | high.value << 16, bits: 32, ..low }
}

fn model(name: &Name, mut case: Case) -> Option<Outcome> {
    let mut operation = name.operation;
    let [first, second, _] = case.sources;
    (operation, case.sources) = match operation {
        "mac" | "fmac" | "mac_legacy" | "fmac_legacy" | "dot2c" | "dot4c" | "pk_fmac" => {
            (operation, [first, second, case.old as u64])
        }
        "madmk" | "fmamk" => (&operation[..3], [first, LITERAL.into(), second]),
        "madak" | "fmaak" => (&operation[..3], [first, second, LITERAL.into()]),
        _ if operation.contains("rev") && operation != "bfrev" => (operation, [second, first, 0]),
        _ => (operation, case.sources),
    };
    if let Some(operation) = operation.strip_prefix("pk_") {
        let half = |first: u32| {
            operate(
                operation,
                name,
                Case { sources: case.sources.map(|source| source >> first & 0xffff), ..case },
            )
        };
        return Some(halves([half(0)?, half(16)?]));
    }
    operate(operation, name, case)
}

/// `None` where the model has no answer.
fn operate(operation: &str, name: &Name, case: Case) -> Option<Outcome> {
    if let Some(index) = operation.strip_prefix("cvt_f32_ubyte") {
        return Some(
            case.float(F32, (case.sources[0] >> (8 * index.parse::<u32>().unwrap()) & 0xff) as f64),
        );
    }
    let (source, [first, second, _]) = (name.source(), case.sources);
    Some(match (operation.split_once('_'), source.letter) {
        (Some(("cmp" | "cmpx", "class")), _) => flag(second >> class(source, first) & 1 == 1),
        (Some(("cmp" | "cmpx", condition)), 'f') => {
            flag(holds(condition, case.number(source, first), case.number(source, second)))
        }
        (Some(("cmp" | "cmpx", condition)), _) => {
            flag(holds(condition, source.integer(first), source.integer(second)))
        }
        _ if operation.starts_with("cvt") => convert(operation, name, case),
        _ if operation == "trig_preop" => {
            return two_over_pi(first, second).map(|number| case.float(source, number));
        }
        (_, 'f') => float(operation, name, case),
        _ => integer(operation, name, case),
    })
}

fn smallest_normal(kind: Kind) -> f64 {
    2f64.powi(match kind.bits {
        16 => -14,
        32 => -126,
        _ => -1022,
    })
}

fn class(kind: Kind, bits: u64) -> u32 {
    let number = kind.number(bits);
    let quiet_nan = kind.nearest(f64::NAN);
    let from_zero = match number.abs() {
        size if size.is_nan() => return u32::from(bits & quiet_nan == quiet_nan),
        0.0 => 0,
        size if size < smallest_normal(kind) => 1,
        f64::INFINITY => 3,
        _ => 2,
    };
    if number.is_sign_negative() { 5 - from_zero } else { 6 + from_zero }
}

fn scale(number: f64, exponent: i128) -> f64 {
    // An exact product, then one that rounds.
    let (mantissa, own) = split(number);
    let total = (exponent + i128::from(own)).clamp(-1100, 1100) as i32;
    mantissa * 2f64.powi(total / 2) * 2f64.powi(total - total / 2)
}

fn split(number: f64) -> (f64, i32) {
    let (mut mantissa, mut exponent) = (number, 0);
    while mantissa.is_finite() && mantissa != 0.0 && !(0.5..1.0).contains(&mantissa.abs()) {
        (mantissa, exponent) = if mantissa.abs() < 0.5 {
            (mantissa * 2.0, exponent - 1)
        } else {
            (mantissa / 2.0, exponent + 1)
        };
    }
    (mantissa, exponent)
}

fn two_over_pi(angle: u64, segment: u64) -> Option<f64> {
    let exponent = angle >> 52 & 0x7ff;
    let start = ((segment & 31) * 53 + exponent.saturating_sub(1077)) as usize;
    let bit = |index: usize| Some(u64::from(TWO_OVER_PI.get(index / 24)? >> (23 - index % 24) & 1));
    let bits = (start..start + 53).try_fold(0, |all, index| Some(2 * all + bit(index)?))?;
    Some(scale(bits as f64, -53 - start as i128))
}

fn least(left: f64, right: f64) -> f64 {
    if left == right && left.is_sign_negative() || left < right || right.is_nan() {
        left
    } else {
        right
    }
}

fn greatest(left: f64, right: f64) -> f64 {
    -least(-left, -right)
}

fn float(operation: &str, name: &Name, mut case: Case) -> Outcome {
    let (kind, result) = (name.source(), name.types[0]);
    let is_unfused = operation.starts_with("ma") && !operation.starts_with("max");
    case.flushes |= is_unfused;
    let [mut first, mut second, third] = case.sources.map(|bits| case.number(kind, bits));
    if (operation.ends_with("legacy") || operation == "mullit") && (first == 0.0 || second == 0.0) {
        (first, second) = (0.0, 0.0);
    }
    let fused = |left: f64, right: f64, addend: f64, kind: Kind| match kind.bits {
        32 => (left as f32).mul_add(right as f32, addend as f32).into(),
        _ => left.mul_add(right, addend),
    };
    let half = |index: usize, first: u32| F16.number(case.sources[index] >> first);
    let number = match operation.trim_end_matches("_legacy") {
        "add" => first + second,
        "sub" | "subrev" => first - second,
        "mul" => first * second,
        _ if is_unfused => case.round(kind, first * second) + third,
        "fma" | "fmac" => fused(first, second, third, kind),
        "fma_mix" => fused(half(0, 0), half(1, 0), half(2, 0), F32),
        "fma_mixlo" | "fma_mixhi" => {
            let outcome = case.float(F16, half(0, 0).mul_add(half(1, 0), half(2, 0)));
            let old = Outcome { float: Some(F16), ..bits(16, case.old as u64) };
            return if operation == "fma_mixhi" { halves([old, outcome]) } else { outcome };
        }
        "dot2" | "dot2c" => {
            [0, 16].into_iter().fold(case.number(F32, case.sources[2]), |sum, first| {
                case.round(F32, fused(half(0, first), half(1, first), sum, F32))
            })
        }
        "mullit" if third > 0.0 && kind.number(case.sources[1]) > f32::MIN.into() => first * second,
        "mullit" => f32::MIN.into(),
        "min" => least(first, second),
        "max" => greatest(first, second),
        "min3" => least(least(first, second), third),
        "max3" => greatest(greatest(first, second), third),
        "med3" if first.is_nan() || second.is_nan() || third.is_nan() => {
            least(least(first, second), third)
        }
        "med3" => {
            let mut sorted = [first, second, third];
            sorted.sort_by(f64::total_cmp);
            sorted[1]
        }
        "trunc" => first.trunc(),
        "ceil" => first.ceil(),
        "floor" => first.floor(),
        "rndne" => first.round_ties_even(),
        "fract" if case.round(kind, first - first.floor()) == 1.0 => {
            kind.number(kind.nearest(1.0) - 1)
        }
        "fract" => first - first.floor(),
        "exp" => first.exp2(),
        "log" => first.log2(),
        "rcp" | "rcp_iflag" => 1.0 / first,
        "rsq" => 1.0 / first.sqrt(),
        "sqrt" => first.sqrt(),
        "sin" => (first.fract() * TAU).sin(),
        "cos" => (first.fract() * TAU).cos(),
        "frexp_mant" => split(first).0,
        "frexp_exp" => return bits(result.bits, split(first).1 as u64),
        "ldexp" => {
            scale(first, Kind { letter: 'i', bits: kind.bits.min(32) }.integer(case.sources[1]))
        }
        "pack" => return halves([first, second].map(|number| case.float(F16, number))),
        // The quotient is not flushed, but `clamp` does flush it.
        "div_fixup" => {
            case.flushes &= case.clamp;
            fixup(kind, kind.number(case.sources[0]), second, third)
        }
        _ => cube(operation, first, second, third),
    };
    case.float(result, number)
}

fn fixup(kind: Kind, quotient: f64, denominator: f64, numerator: f64) -> f64 {
    let is_ordinary = |number: f64| number.is_finite() && number != 0.0;
    let exponent = |number: f64| {
        if number.abs() < smallest_normal(kind) {
            split(smallest_normal(kind)).1 - 1
        } else {
            split(number).1
        }
    };
    let underflow = match kind.bits {
        16 => -25,
        32 => -150,
        _ => -1075,
    };
    let size = match quotient.abs() {
        _ if !is_ordinary(numerator) || !is_ordinary(denominator) => {
            return numerator / denominator;
        }
        _ if exponent(numerator) - exponent(denominator) < underflow => 0.0,
        size if size.is_nan() => f64::INFINITY,
        size => size,
    };
    size * numerator.signum() * denominator.signum()
}

/// The face, and for each of its two coordinates the source and the sign.
fn cube_face(x: f64, y: f64, z: f64) -> (usize, [(usize, f64); 2]) {
    let axis =
        if z.abs() >= x.abs() && z.abs() >= y.abs() { 2 } else { usize::from(y.abs() >= x.abs()) };
    let face = 2 * axis + usize::from([x, y, z][axis] < 0.0);
    let across = [(2, -1.0), (2, 1.0), (0, 1.0), (0, 1.0), (0, 1.0), (0, -1.0)];
    let down = [(1, -1.0), (1, -1.0), (2, 1.0), (2, -1.0), (1, -1.0), (1, -1.0)];
    (face, [across[face], down[face]])
}

fn cube(operation: &str, x: f64, y: f64, z: f64) -> f64 {
    let (face, coordinates) = cube_face(x, y, z);
    let (source, sign) = coordinates[usize::from(operation == "cubetc")];
    match operation {
        "cubeid" => face as f64,
        "cubema" => 2.0 * [x, y, z][face / 2] + 0.0,
        "cubesc" | "cubetc" => sign * [x, y, z][source],
        _ => panic!("no model of v_{operation}"),
    }
}

fn convert(operation: &str, name: &Name, case: Case) -> Outcome {
    let (source, result) = (name.source(), name.types[0]);
    let number = |bits: u64| {
        if source.letter == 'f' { case.number(source, bits) } else { source.integer(bits) as f64 }
    };
    let [first, second, third] = case.sources;
    let saturated = |number: f64| bits(result.bits, result.saturate(number as i128));
    let normalized = |bits: u64| {
        let largest = result.saturate(i128::MAX) as f32;
        saturated((number(bits).clamp(-1.0, 1.0) as f32 * largest).round_ties_even().into())
    };
    match operation {
        "cvt" if result.letter == 'f' => case.float(result, number(first)),
        "cvt" => saturated(number(first)),
        "cvt_off" => case.float(result, number(first) / 16.0),
        "cvt_rpi" | "cvt_flr" if number(first).is_nan() => {
            bits(32, 0x7fff_ffff + (first >> 31 & 1))
        }
        "cvt_rpi" => saturated((number(first) + 0.5).floor()),
        "cvt_flr" => saturated(number(first).floor()),
        "cvt_norm" => normalized(first),
        "cvt_pknorm" => halves([first, second].map(normalized)),
        "cvt_pkrtz" => halves([first, second].map(|bits| {
            Case { clamp: false, ..case }
                .float(F16, half::to_number(half::toward_zero(number(bits))))
        })),
        "cvt_pk" if result.bits == 16 => {
            halves([first, second].map(|bits| saturated(number(bits))))
        }
        "cvt_pk" => {
            let mut bytes = (third as u32).to_le_bytes();
            bytes[second as usize % 4] = number(first).round_ties_even() as u8;
            bits(32, u32::from_le_bytes(bytes).into())
        }
        _ => panic!("no model of v_{operation}"),
    }
}

fn integer(operation: &str, name: &Name, case: Case) -> Outcome {
    let (kind, result) = (name.source(), name.types[0]);
    let [first, second, third] = case.sources.map(|bits| kind.integer(bits));
    let (addend, carry) =
        (result.integer(case.sources[2]), i128::from(case.vcc && operation.ends_with("_ci")));
    let carrying = |number: i128| Outcome {
        vcc: Some(number >> result.bits & 1 == 1),
        ..case.integer(result, number)
    };
    let elements = |index: usize| {
        (0..32)
            .step_by(kind.bits as usize)
            .map(move |first| kind.integer(case.sources[index] >> first))
    };
    let amount = second as u32 % kind.bits;
    let number = match operation {
        "add" | "add_nc" => return case.integer(result, first + second),
        "sub" | "sub_nc" | "subrev_nc" => return case.integer(result, first - second),
        "add_co" | "add_co_ci" => return carrying(first + second + carry),
        "sub_co" | "sub_co_ci" | "subrev_co" | "subrev_co_ci" => {
            return carrying(first - second - carry);
        }
        "mad" if result.bits == 64 => return carrying(first * second + addend),
        "mad" => return case.integer(result, first * second + addend),
        "mul" | "mul_lo" if kind.bits < 32 && name.operation != "mul_lo" => {
            return case.integer(result, first * second);
        }
        "dot2" | "dot4" | "dot4c" | "dot8" => {
            return case.integer(
                result,
                elements(0).zip(elements(1)).fold(addend, |sum, pair| sum + pair.0 * pair.1),
            );
        }
        "mul_lo" => first * second,
        "mul_hi" => (first * second) >> 32,
        "min" => first.min(second),
        "max" => first.max(second),
        "min3" => first.min(second).min(third),
        "max3" => first.max(second).max(third),
        "med3" => {
            first + second + third - first.min(second).min(third) - first.max(second).max(third)
        }
        "mov" => first,
        "cndmask" => {
            if case.vcc {
                second
            } else {
                first
            }
        }
        "not" => !first,
        "and" => first & second,
        "or" => first | second,
        "xor" => first ^ second,
        "xnor" => !(first ^ second),
        "xor3" => first ^ second ^ third,
        "or3" => first | second | third,
        "and_or" => first & second | third,
        "add3" => first + second + third,
        "xad" => (first ^ second) + third,
        "lshlrev" => first << amount,
        "lshrrev" | "ashrrev" => first >> amount,
        "lshl_add" => (first << amount) + third,
        "lshl_or" => first << amount | third,
        "add_lshl" => (first + second) << (third % 32),
        "alignbit" => (first << 32 | second) >> (third % 32),
        "alignbyte" => (first << 32 | second) >> (third % 4 * 8),
        "bfi" => first & second | !first & third,
        "bfm" => ((1 << (first % 32)) - 1) << amount,
        "bfe" if third & 31 == 0 => 0,
        "bfe" => Kind { bits: third as u32 & 31, ..kind }.integer((first >> amount) as u64),
        "bfrev" => (first as u32).reverse_bits().into(),
        "bcnt" => i128::from(first.count_ones()) + second,
        "ffbl" => (0..32).find(|index| first >> index & 1 == 1).unwrap_or(-1),
        "ffbh" => {
            (0..32).find(|index| (first >> (31 - index) & 1 == 1) != (first < 0)).unwrap_or(-1)
        }
        _ => return bytewise(operation, name, case),
    };
    bits(result.bits, number as u64)
}

fn bytewise(operation: &str, name: &Name, case: Case) -> Outcome {
    const WORD: Kind = Kind { letter: 'u', bits: 32 };
    let (kind, [first, second, third]) = (name.source(), case.sources);
    let differences = |left: u64| -> i128 {
        let pairs = (0..32)
            .step_by(kind.bits as usize)
            .map(|start| (kind.integer(left >> start), kind.integer(second >> start)));
        pairs
            .filter(|pair| pair.1 != 0 || !operation.starts_with('m'))
            .map(|(left, right)| (left - right).abs())
            .sum()
    };
    let bytes =
        |byte: &dyn Fn(usize) -> u8| bits(32, u32::from_le_bytes(std::array::from_fn(byte)).into());
    let byte = |bits: u64, index: usize| bits.to_le_bytes()[index];
    match operation {
        "sad" | "msad" => case.integer(WORD, differences(first) + WORD.integer(third)),
        "sad_hi" => case.integer(WORD, (differences(first) << 16) + WORD.integer(third)),
        "qsad_pk" | "mqsad_pk" | "mqsad" => {
            let part = name.types[0];
            let sum = |index: u32| {
                let addend = part.integer((case.third >> (index * part.bits)) as u64);
                (case.integer(part, differences(first >> (8 * index)) + addend).value
                    & u128::from(part.mask()))
                    << (index * part.bits)
            };
            Outcome { value: (0..4).map(sum).sum(), ..bits(4 * part.bits, 0) }
        }
        "lerp" => bytes(&|index| {
            ((u16::from(byte(first, index))
                + u16::from(byte(second, index))
                + u16::from(byte(third, index) & 1))
                / 2) as u8
        }),
        "sat_pk" => bits(
            32,
            name.types[0].saturate(kind.integer(first))
                | name.types[0].saturate(kind.integer(first >> 16)) << 8,
        ),
        "perm" => bytes(&|index| match (
            first << 32 | second & WORD.mask(),
            usize::from(byte(third, index)),
        ) {
            (both, selector @ ..8) => byte(both, selector),
            (both, selector @ 8..12) => (byte(both, 2 * (selector - 8) + 1) as i8 >> 7) as u8,
            (_, selector) => {
                if selector == 12 {
                    0
                } else {
                    0xff
                }
            }
        }),
        _ => panic!("no model of v_{operation}"),
    }
}

fn agrees(operation: &str, expected: &Outcome, old: u128, found: u128) -> bool {
    let written = u128::MAX.checked_shr(128 - expected.bits).unwrap_or(0);
    let whole = old & !written | expected.value & written;
    let Some(kind) = expected.float else { return whole == found };
    let is_close = |first: u32| {
        let [expected, found] = [whole, found].map(|bits| kind.number((bits >> first) as u64));
        match operation {
            _ if expected.is_nan() => found.is_nan(),
            "sin" | "cos" => (expected - found).abs() <= if kind == F16 { 1e-3 } else { 2e-7 },
            // They only move a source, and the guide does not say whether that flushes it.
            "cubesc" | "cubetc" if expected == 0.0 => found.abs() < smallest_normal(kind),
            _ => expected.to_bits() == found.to_bits(),
        }
    };
    whole & !written == found & !written
        && (0..expected.bits).step_by(kind.bits as usize).all(is_close)
}

fn check(mnemonic: &str, target: Target, instruction: &[u32], flushes: bool, clamp: bool) {
    let name = Name::new(mnemonic);
    let mut machine = Machine::new(target, WaveSize::Wave64);
    machine.options.workgroup_size = Some([CASES as u32, 1, 1]);
    machine.state().float_mode = Some(if flushes { 0xc0 } else { 0xf0 });
    let kind = name.types.last().copied().unwrap_or(Kind { letter: 'u', bits: 32 });
    let before = records(
        if mnemonic.contains("mix") { F16 } else { kind },
        &mut Random(instruction[0].into()),
    );
    let restore = if mnemonic.contains("cmpx") { EXEC_TO_VCC } else { &[] };
    let after = run(
        machine,
        &[BEFORE, instruction, &[LITERAL], restore, AFTER].concat(),
        &before,
        4 * RECORD as u32,
    );
    let mut compared = 0;
    for (before, after) in before.iter().zip(after) {
        let sources = [0, 2, 4].map(|first| pair(&before[first..]));
        let case = Case {
            sources,
            third: wide(&before[4..]),
            old: wide(&before[8..]),
            vcc: before[12] >> 31 == 1,
            flushes,
            clamp,
        };
        let Some(expected) = model(&name, case) else { continue };
        let found = wide(&after[8..]);
        assert!(
            agrees(name.operation, &expected, case.old, found)
                && expected.vcc.unwrap_or(case.vcc) == (after[12] != 0),
            "{mnemonic} on {sources:x?}, flush {flushes}, clamp {clamp}: expected {:x} and {:?}, found {found:x} and {}",
            expected.value,
            expected.vcc,
            after[12] != 0,
        );
        compared += 1;
    }
    assert!(compared >= 16, "{mnemonic} was compared on {compared} cases");
}

/// Every opcode number, in its shortest encoding.
fn instructions() -> impl Iterator<Item = Vec<u32>> {
    const SOURCES: u32 = 0x110 | 0x112 << 9 | 0x114 << 18;
    let short = (0..0x3e).map(|number| 0x0030_2510 | number << 25).chain(
        (0..0x100).flat_map(|number| [0x7e30_0110 | number << 9, 0x7c00_2510 | number << 17]),
    );
    let long = (0x140..0x400).map(|number| vec![0xd400_0018 | number << 16, SOURCES]);
    let packed = (0..0x80).map(|number| vec![0xcc00_4018 | number << 16, SOURCES | 3 << 27]);
    short.map(|word| vec![word]).chain(long).chain(packed)
}

#[test]
fn vector_opcodes_follow_the_model() {
    let mut seen = std::collections::BTreeSet::new();
    for target in [Target::Gfx1013, Target::Gfx1030] {
        for mut words in instructions() {
            let Some(mnemonic) = mnemonic(&words, target).filter(|name| seen.insert(name.clone()))
            else {
                continue;
            };
            if words.len() == 2
                && (mnemonic.contains("_co_")
                    || mnemonic.contains("64_") && mnemonic.contains("mad"))
            {
                words[0] |= VCC << 8;
            }
            check(&mnemonic, target, &words, false, false);
            if mnemonic.contains("f32") {
                check(&mnemonic, target, &words, true, false);
            }
            if words.len() == 2 && !mnemonic.contains("pack") {
                words[0] |= CLAMP;
                check(&mnemonic, target, &words, false, true);
            }
        }
    }
    assert_eq!(seen.len(), 445);
}
