//! The scalar ALU. Each workgroup is one case.

use shadelift_rdna2::{Target, WaveSize};

use super::{CASES, END, Kind, LITERAL, Name, holds, mnemonic, pair, records, run};
use crate::support::machine::Machine;
use crate::support::random::Random;

const IMMEDIATE: u16 = 0x8123;

/// Sources in s[16:17] and s[18:19], the destination in s[20:21], EXEC in s[22:23] and SCC in s24.
const BEFORE: &[u32] = &[
    0x8f05_8604, // s_lshl_b32 s5, s4, 6
    0xf430_0400,
    0x0a00_0000, // s_buffer_load_dwordx16 s[16:31], s[0:3], s5
    0xbefe_0416, // s_mov_b64 exec, s[22:23]
    0xbf0d_8018, // s_bitcmp1_b32 s24, 0
];
const AFTER: &[u32] = &[
    0x8518_8081, // s_cselect_b32 s24, 1, 0
    0xbe96_047e, // s_mov_b64 s[22:23], exec
    0xf468_0500,
    0x0a00_0010, // s_buffer_store_dwordx4 s[20:23], s[0:3], s5 offset:16
    0xf460_0600,
    0x0a00_0020, // s_buffer_store_dword s24, s[0:3], s5 offset:32
    END,
];

#[derive(Clone, Copy, Debug, PartialEq)]
struct Registers {
    destination: u64,
    exec: u64,
    scc: bool,
}

impl Registers {
    fn new(record: &[u32]) -> Self {
        Self { destination: pair(&record[4..]), exec: pair(&record[6..]), scc: record[8] & 1 == 1 }
    }
}

fn logic(operation: &str, left: u64, right: u64) -> Option<u64> {
    Some(match operation {
        "and" => left & right,
        "or" => left | right,
        "xor" => left ^ right,
        "andn1" => !left & right,
        "orn1" => !left | right,
        "andn2" => left & !right,
        "orn2" => left | !right,
        "nand" => !(left & right),
        "nor" => !(left | right),
        "xnor" => !(left ^ right),
        _ => return None,
    })
}

fn model(name: &Name, left: u64, right: u64, mut state: Registers) -> Registers {
    let (source, result) = (name.source(), name.types[0]);
    let immediate = Kind { bits: 16, ..source }.integer(IMMEDIATE.into());
    let merged = |old: u64, new: u64| old & !result.mask() | new & result.mask();
    let (value, scc) = match name.operation.split_once('_') {
        Some(("cmp", condition)) => {
            (state.destination, Some(holds(condition, source.integer(left), source.integer(right))))
        }
        Some(("cmpk", condition)) => (
            state.destination,
            Some(holds(condition, source.integer(state.destination), immediate)),
        ),
        Some((operation, kind @ ("saveexec" | "wrexec"))) => {
            let (old, new) = (state.exec, logic(operation, left, state.exec).unwrap());
            state.exec = merged(old, new);
            (if kind == "saveexec" { old } else { new }, Some(new & result.mask() != 0))
        }
        _ => match name.operation {
            "movk" | "cmovk" | "addk" | "mulk" => {
                let (left, right) = if name.operation.contains("mov") {
                    (immediate as u64, 0)
                } else {
                    (state.destination, immediate as u64)
                };
                arithmetic(name.operation.trim_end_matches('k'), name, left, right, state)
            }
            operation => arithmetic(operation, name, left, right, state),
        },
    };
    Registers {
        destination: merged(state.destination, value),
        exec: state.exec,
        scc: scc.unwrap_or(state.scc),
    }
}

/// The result, and SCC if it is written.
fn arithmetic(
    operation: &str,
    name: &Name,
    left: u64,
    right: u64,
    state: Registers,
) -> (u64, Option<bool>) {
    let (source, result) = (name.source(), name.types[0]);
    let (first, second, carry) =
        (source.integer(left), source.integer(right), i128::from(state.scc));
    let exact = |number: i128| (number as u64, Some(result.integer(number as u64) != number));
    let tested = |bits: u64| (bits, Some(bits & result.mask() != 0));
    let amount = right as u32 % source.bits;
    let bit = |index: u32| left >> index & 1 == 1;
    let place = |index: Option<usize>| (index.map_or(u64::MAX, |index| index as u64), None);
    let from_bits = |count: u32, is_set: &dyn Fn(u32) -> bool| {
        (0..count).fold(0, |all, index| all | u64::from(is_set(index)) << index)
    };
    match operation {
        "add" => exact(first + second),
        "sub" => exact(first - second),
        "addc" => exact(first + second + carry),
        "subb" => exact(first - second - carry),
        "lshl1_add" | "lshl2_add" | "lshl3_add" | "lshl4_add" => {
            exact((first << operation[4..5].parse::<u32>().unwrap()) + second)
        }
        "mul" => ((first * second) as u64, None),
        "mul_hi" => (((first * second) >> 32) as u64, None),
        "min" => (first.min(second) as u64, Some(first < second)),
        "max" => (first.max(second) as u64, Some(first > second)),
        "abs" => tested(first.unsigned_abs() as u64),
        "absdiff" => tested(source.integer((first - second) as u64).unsigned_abs() as u64),
        "mov" | "sext" => (first as u64, None),
        "cmov" => (if state.scc { left } else { state.destination }, None),
        "cselect" => (if state.scc { left } else { right }, None),
        "not" => tested(!left),
        "lshl" => tested(left << amount),
        "lshr" | "ashr" => tested((first >> amount) as u64),
        "bfm" => (((1 << (left as u32 % source.bits)) - 1) << amount, None),
        "bfe" => match right as u32 >> 16 & 0x7f {
            0 => tested(0),
            bits => tested(
                Kind { bits: bits.min(source.bits), ..source }.integer((first >> amount) as u64)
                    as u64,
            ),
        },
        "pack_ll" => (left & 0xffff | right << 16, None),
        "pack_lh" => (left & 0xffff | right & 0xffff_0000, None),
        "pack_hh" => (left >> 16 & 0xffff | right & 0xffff_0000, None),
        "wqm" => tested(from_bits(source.bits, &|index| left >> (index & !3) & 15 != 0)),
        "quadmask" => tested(from_bits(source.bits / 4, &|index| left >> (4 * index) & 15 != 0)),
        "bitreplicate" => (from_bits(64, &|index| bit(index / 2)), None),
        "brev" => (from_bits(source.bits, &|index| bit(source.bits - 1 - index)), None),
        "bcnt0" | "bcnt1" => {
            tested((0..source.bits).filter(|&index| bit(index) == (operation == "bcnt1")).count()
                as u64)
        }
        "ff0" | "ff1" => {
            place((0..source.bits).position(|index| bit(index) == (operation == "ff1")))
        }
        "flbit" => place((0..source.bits).rev().position(|index| bit(index) != (first < 0))),
        "bitset0" => (state.destination & !(1 << (left as u32 % source.bits)), None),
        "bitset1" => (state.destination | 1 << (left as u32 % source.bits), None),
        "bitcmp0" | "bitcmp1" => (state.destination, Some(bit(amount) == (operation == "bitcmp1"))),
        _ => tested(
            logic(operation, left, right).unwrap_or_else(|| panic!("no model of s_{operation}")),
        ),
    }
}

#[test]
fn scalar_opcodes_follow_the_model() {
    let instructions = (0..0x60)
        .map(|number| 0x8014_1210 | number << 23)
        .chain((0..0x1d).map(|number| 0xb014_0000 | number << 23 | u32::from(IMMEDIATE)))
        .chain((0..0x100).map(|number| 0xbe94_0010 | number << 8))
        .chain((0..0x80).map(|number| 0xbf00_1210 | number << 16));
    let mut machine = Machine::new(Target::Gfx1013, WaveSize::Wave64);
    machine.options.workgroup_size = Some([1; 3]);
    machine.workgroups[0] = CASES as u32;
    let mut count = 0;
    for word in instructions {
        let Some(mnemonic) = mnemonic(&[word], Target::Gfx1013) else { continue };
        let name = Name::new(&mnemonic);
        let before = records(name.source(), &mut Random(word.into()));
        let after = run(machine.clone(), &[BEFORE, &[word, LITERAL], AFTER].concat(), &before, 0);
        for (before, after) in before.iter().zip(after) {
            let expected = model(&name, pair(before), pair(&before[2..]), Registers::new(before));
            assert_eq!(Registers::new(&after), expected, "{mnemonic} on {:x?}", &before[..9]);
        }
        count += 1;
    }
    assert_eq!(count, 141);
}
