//! Every arithmetic operation at every width, on edge values and seeded random ones.
//!
//! The expected bits are the operation table's, which computes with the CPU's own integers and floats.

use fastrand::Rng;
use shadelift_ir::Type::{B1, B8, B16, B32, B64};
use shadelift_ir::interface::BuiltIn;
use shadelift_ir::{
    Class, Flags, Instruction, Op, Place, Shader, Signature, Type, evaluate, float,
};
use shadelift_run::Via;

use crate::runner::{INPUT, RESULTS, Runner, begin_kernel, job, pick};

const THREADS: usize = 64;
/// Each operation also runs with this many constants as its last operand, which lowering treats apart.
const CONSTANTS: usize = 2;

/// One operation at one set of widths.
#[derive(Clone, Copy, Debug)]
struct Case {
    op: Op,
    source: Type,
    result: Type,
    flags: Flags,
}

impl Case {
    fn all() -> Vec<Self> {
        let mut cases = Vec::new();
        for &op in Op::ALL.iter().filter(|op| op.is_arithmetic()) {
            for (source, result) in widths(op) {
                cases.push(Self { op, source, result, flags: Flags::KEEP_NAN.when(op.is_float()) });
                if op.is_float() && (source == B32 || result == B32) {
                    cases.push(Self { op, source, result, flags: Flags::FLUSH });
                }
            }
        }
        cases
    }

    fn operand_types(self) -> Vec<Type> {
        match (self.op, self.op.signature()) {
            (Op::Select, _) => vec![B1, self.source, self.source],
            (_, Signature::Shift) => vec![self.source, B32],
            (_, Signature::Unary | Signature::Count | Signature::Convert) => vec![self.source],
            (_, Signature::Ternary) => vec![self.source; 3],
            (_, Signature::Quaternary) => vec![self.source; 4],
            _ => vec![self.source; 2],
        }
    }

    fn reads_floats(self) -> bool {
        self.op.definition().operand_class == Class::Float
    }

    fn expected(self, operands: [u64; 4]) -> u64 {
        evaluate(self.op, self.source, self.result, self.flags, operands).unwrap()
    }

    /// Thread `n` reads row `n` of four 64-bit operands, and writes one result for each variant.
    fn kernel(self, constants: [u64; CONSTANTS]) -> Shader {
        let mut builder = begin_kernel(THREADS as u32);
        let (thread, types) = (builder.built_in(BuiltIn::GlobalId, 0), self.operand_types());
        let place = |builder: &mut shadelift_ir::Builder, buffer, slots: usize, slot: usize| {
            let row = builder.binary_with(Op::Mul, thread, 8 * slots as u64);
            Place::new(buffer, builder.binary_with(Op::Add, row, 8 * slot as u64))
        };
        let mut operands = Vec::new();
        for (slot, &ty) in types.iter().enumerate() {
            let place = place(&mut builder, INPUT, 4, slot);
            let bits = builder.load(place, B64);
            operands.push(builder.resize(ty, bits));
        }
        for variant in 0..=CONSTANTS {
            if let Some(&bits) = constants.get(variant.wrapping_sub(1)) {
                operands[types.len() - 1] = builder.constant(types[types.len() - 1], bits);
            }
            let result = builder
                .emit(Instruction::new(self.op, self.result).with_flags(self.flags), &operands);
            let (bits, place) =
                (builder.resize(B64, result), place(&mut builder, RESULTS, CONSTANTS + 1, variant));
            builder.store(place, &[bits]);
        }
        builder.finish().unwrap()
    }
}

/// The types of the first operand and of the result at which `op` exists.
fn widths(op: Op) -> Vec<(Type, Type)> {
    let of_class =
        |class| if class == Class::Float { &[B16, B32, B64][..] } else { &[B8, B16, B32, B64] };
    let (sources, results) =
        (of_class(op.definition().operand_class), of_class(op.definition().result_class));
    let pairs =
        sources.iter().flat_map(|&source| results.iter().map(move |&result| (source, result)));
    let exists = |&(source, result): &(Type, Type)| match (op, op.signature()) {
        (Op::Pack, _) => (source, result) == (B32, B64),
        (Op::High, _) => (source, result) == (B64, B32),
        (Op::FToHalfTowardZero, _) => (source, result) == (B32, B16),
        (Op::UField | Op::SField | Op::InsertField, _) => (source, result) == (B32, B32),
        (Op::ZeroExtend | Op::SignExtend, _) => source < result,
        (Op::Truncate, _) => source > result,
        (Op::FConvert, _) => source != result,
        (_, Signature::Convert) => true,
        (_, Signature::Count | Signature::Compare) => result == B32,
        _ => source == result && !(op.is_transcendental() && source == B64),
    };
    let is_comparison = op.signature() == Signature::Compare;
    pairs
        .filter(exists)
        .map(|(source, result)| (source, if is_comparison { B1 } else { result }))
        .collect()
}

fn edges(ty: Type, is_float: bool) -> Vec<u64> {
    let magnitudes = if is_float {
        let (infinity, smallest_normal) = (float::infinity(ty), 1 << float::fraction_bits(ty));
        let one = float::encode(ty, 1.0);
        let numbers = [
            0.5,
            1.5,
            2.5,
            255.5,
            65520.0,
            2f64.powi(-25),
            2f64.powi(31),
            2f64.powi(32),
            2f64.powi(63),
            2f64.powi(64),
        ];
        let special = [0, 1, smallest_normal - 1, smallest_normal, one - 1, one, one + 1];
        let top = [infinity - 1, infinity, infinity + 1, float::nan(ty)];
        [&special[..], &top, &numbers.map(|number| float::encode(ty, number))].concat()
    } else {
        vec![
            0,
            1,
            2,
            3,
            7,
            8,
            16,
            31,
            32,
            33,
            63,
            64,
            0x100_0001,
            0xffff_ffff,
            1 << 32,
            ty.sign_bit() - 1,
            ty.sign_bit(),
        ]
    };
    let negated = |bits: u64| if is_float { bits ^ ty.sign_bit() } else { bits.wrapping_neg() };
    magnitudes
        .into_iter()
        .flat_map(|bits| [bits, negated(bits)])
        .map(|bits| bits & ty.mask())
        .collect()
}

/// Random bits that often make ties, carries, denormals and small quotients.
fn random_operand(random: &mut Rng, ty: Type, is_float: bool) -> u64 {
    let width = u64::from(ty.bits());
    let bits = (random.u64(..) >> random.u64(..width) << random.u64(..width))
        ^ pick(random, &[0, 0, u64::MAX]);
    if !is_float {
        return (bits & ty.mask()) >> random.u64(..width).saturating_sub(width / 3);
    }
    let unit = 1 << float::fraction_bits(ty);
    let (bias, near) = (float::encode(ty, 1.0) / unit, random.u64(..24));
    let centre = pick(
        random,
        &[
            12,
            bias / 2 + 5,
            bias,
            bias,
            bias + 20,
            bias.saturating_sub(20),
            bias.saturating_sub(135),
            2 * bias - 10,
        ],
    );
    let field = (centre + near).saturating_sub(12).min(2 * bias);
    (random.u64(..) & ty.sign_bit()) | (field * unit) | (bits & (unit - 1))
}

/// Every pair of edge values, then random rows up to a whole number of workgroups.
fn rows(case: Case, random: &mut Rng, random_rows: usize) -> Vec<[u64; 4]> {
    let (types, is_float) = (case.operand_types(), case.reads_floats());
    let edges: Vec<Vec<u64>> = types.iter().map(|&ty| edges(ty, is_float)).collect();
    let row_of = |operand: &mut dyn FnMut(usize) -> u64| {
        std::array::from_fn(|slot| if slot < types.len() { operand(slot) } else { 0 })
    };
    let mut rows = Vec::new();
    for &first in &edges[0] {
        for &second in edges.get(1).map_or(&[0][..], Vec::as_slice) {
            rows.push(row_of(&mut |slot| {
                [first, second].get(slot).copied().unwrap_or_else(|| pick(random, &edges[slot]))
            }));
        }
    }
    for number in rows.len()..(rows.len() + random_rows).next_multiple_of(THREADS) {
        let mut row: [u64; 4] = row_of(&mut |slot| random_operand(random, types[slot], is_float));
        // Sums that nearly cancel are where rounding goes wrong.
        match (case.op, number % 3) {
            (Op::FFma, 0) => {
                row[2] = Case { op: Op::FMul, ..case }.expected(row)
                    ^ case.source.sign_bit()
                    ^ random.u64(..4)
            }
            (Op::FAdd | Op::FSub, 0) => {
                row[1] = row[0] ^ case.source.sign_bit() ^ random.u64(..256)
            }
            _ => {}
        }
        rows.push(row);
    }
    rows
}

/// The error that the manual states for transcendentals under `strict`.
fn is_within_stated_error(case: Case, operand: u64, expected: u64, found: u64) -> bool {
    let [operand, wanted, number] =
        [operand, expected, found].map(|bits| float::decode(case.source, bits));
    let (units, error) = (expected.abs_diff(found), (wanted - number).abs());
    let is_flushed_edge =
        case.flags.contains(Flags::FLUSH) && error <= f64::from(f32::MIN_POSITIVE) * 1.001;
    match case.op {
        _ if wanted.is_nan() || number.is_nan() => false,
        Op::FSin | Op::FCos if operand.abs() > 2f64.powi(20) => number.abs() <= 1.0,
        Op::FSin | Op::FCos => error <= 2f64.powi(if case.source == B16 { -10 } else { -11 }),
        Op::FLog2 => units <= 4 || error <= 2f64.powi(-21),
        Op::FExp2 => units <= 5 || is_flushed_edge,
        _ => units <= 2,
    }
}

/// Whether these bits are due without `strict`: the manual promises them, or they are a sum or a
/// product of normal numbers, which both APIs round correctly.
fn is_always_exact(case: Case, operands: [u64; 4]) -> bool {
    let is_ordinary = |bits: u64| !case.reads_floats() || bits & float::infinity(case.source) != 0;
    match case.op {
        Op::FMin | Op::FMax | Op::FEqual | Op::FLess | Op::FLessEqual => {
            operands[..2].iter().all(|&bits| is_ordinary(bits))
        }
        Op::FAdd | Op::FSub | Op::FMul => {
            let is_finite = |bits: u64| float::decode(case.source, bits).is_finite();
            let numbers = [operands[0], operands[1], case.expected(operands)];
            // The smallest normal number may have been rounded up from a denormal, which a host may flush.
            let is_normal = |bits: u64| is_ordinary(bits) && is_ordinary(bits - 1);
            numbers.into_iter().all(|bits| is_normal(bits) && is_finite(bits))
        }
        Op::FSaturate => is_ordinary(operands[0]),
        Op::FToSigned
        | Op::FToUnsigned
        | Op::SignedToF
        | Op::UnsignedToF
        | Op::FToHalfTowardZero => true,
        Op::FConvert => case.source != B64 && case.result != B64,
        op => !op.is_float(),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Promise {
    /// With `strict`: everything.
    Strict,
    /// Without it, on a host whose own arithmetic is the table's: everything but a half's `ffma`.
    IdealHost,
    /// Without it, on a real host.
    Default,
}

fn is_right(promise: Promise, case: Case, operands: [u64; 4], found: u64) -> bool {
    let expected = case.expected(operands);
    let is_nan = |bits| {
        case.op.definition().result_class == Class::Float
            && float::decode(case.result, bits).is_nan()
    };
    found == expected
        || (case.op.is_transcendental()
            && is_within_stated_error(case, operands[0], expected, found))
        || match promise {
            Promise::Strict => false,
            Promise::IdealHost => {
                (case.op, case.source) == (Op::FFma, B16) || (is_nan(found) && is_nan(expected))
            }
            Promise::Default => {
                !is_always_exact(case, operands) || (is_nan(found) && is_nan(expected))
            }
        }
}

fn check_case(
    runner: &mut Runner,
    promise: Promise,
    case: Case,
    random: &mut Rng,
) -> Result<(), String> {
    const RANDOM_ROWS: usize = 512;
    let rows = rows(case, random, RANDOM_ROWS);
    let last = case.operand_types().len() - 1;
    let constants = [pick(random, &rows)[last], rows[random.u64(..8) as usize][last]];
    let input: Vec<u32> =
        rows.iter().flatten().flat_map(|&bits| [bits as u32, (bits >> 32) as u32]).collect();
    let blank = vec![0; rows.len() * 2 * (CONSTANTS + 1)];
    let workgroups = (rows.len() / THREADS) as u32;
    let words = runner.results(&job(
        &case.kernel(constants),
        workgroups,
        &input,
        &blank,
        promise == Promise::Strict,
    ))?;
    for (position, halves) in words.chunks(2).enumerate() {
        let mut operands = rows[position / (CONSTANTS + 1)];
        operands[last] = constants
            .get((position % (CONSTANTS + 1)).wrapping_sub(1))
            .copied()
            .unwrap_or(operands[last]);
        let found = u64::from(halves[0]) | u64::from(halves[1]) << 32;
        if !is_right(promise, case, operands, found) {
            return Err(format!(
                "{:x?} gave {found:#x}, not {:#x}",
                &operands[..=last],
                case.expected(operands)
            ));
        }
    }
    Ok(())
}

fn check(mut runner: Runner, promise: Promise) {
    let mut random = Rng::with_seed(2);
    let is_promised = |case: &Case| match promise {
        Promise::Strict => true,
        _ if case.flags.contains(Flags::FLUSH) => false,
        Promise::IdealHost => true,
        Promise::Default => is_always_exact(
            *case,
            [3.0, 1.0, 1.0, 1.0].map(|number| float::encode(case.source.max(B16), number)),
        ),
    };
    let check = |case: Case| {
        let failure = check_case(&mut runner, promise, case, &mut random).err();
        failure.map(|failure| format!("{case:?}: {failure}"))
    };
    let failures: Vec<String> =
        Case::all().into_iter().filter(is_promised).filter_map(check).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn strict_lowering_for_a_minimal_host_keeps_every_bit() {
    check(Runner::interpreter("webgpu"), Promise::Strict);
}

#[test]
fn default_lowering_keeps_every_bit_that_the_host_does() {
    check(Runner::interpreter("vulkan"), Promise::IdealHost);
}

#[test]
fn default_lowering_with_inexact_halves_keeps_every_bit_that_the_host_does() {
    check(Runner::interpreter("chrome"), Promise::IdealHost);
}

macro_rules! on_devices {
    ($($name:ident $needs:literal $runner:expr, $promise:ident;)*) => {$(
        #[test]
        #[ignore = $needs]
        fn $name() {
            check($runner, Promise::$promise);
        }
    )*};
}

on_devices! {
    strict_on_vulkan "needs a Vulkan driver" Runner::device(Via::Vulkan, "vulkan"), Strict;
    strict_on_minimal_vulkan "needs a Vulkan driver" Runner::device(Via::Vulkan, "vulkan1.1"), Strict;
    default_on_vulkan "needs a Vulkan driver" Runner::device(Via::Vulkan, "vulkan"), Default;
    strict_on_dawn "needs Dawn" Runner::dawn("webgpu"), Strict;
    default_on_dawn "needs Dawn" Runner::dawn("chrome"), Default;
}

#[cfg(feature = "webgpu")]
on_devices! {
    strict_on_wgpu "needs a Vulkan driver" Runner::device(Via::WebGpu, "wgpu"), Strict;
    default_on_wgpu "needs a Vulkan driver" Runner::device(Via::WebGpu, "wgpu"), Default;
}
