//! Every ALU opcode against a model in plain Rust, written from AMD's pseudocode.
//!
//! The model knows an opcode only by its mnemonic, and shares nothing with the table or the lifter.

mod scalar;
mod vector;

use shadelift_rdna2::{Target, WaveSize, disassemble_code};

use crate::support::half;
use crate::support::machine::{BUFFER, Machine, bytes_of};
use crate::support::random::Random;

const CASES: usize = 256;
/// The words of one case in memory.
const RECORD: usize = 16;
/// It follows each instruction: as a literal it is -1.0, and otherwise it is `s_nop`.
const LITERAL: u32 = 0xbf80_0000;
const END: u32 = 0xbf81_0000;
const VCC: u32 = 106;

/// Opcodes that do more than compute, each of which an assembled test has to contain.
const TESTED_ELSEWHERE: &[&str] = &[
    "movrel",
    "swap",
    "lane",
    "mbcnt",
    "div_scale",
    "div_fmas",
    "pc_b64",
    "call",
    "etreg",
    "subvector",
];
/// Opcodes with no result, and those that compute programs lack or that are refused.
const NOT_ARITHMETIC: &[&str] =
    &["nop", "pipeflush", "clrexcp", "version", "waitcnt", "interp", "rfe"];

/// A mnemonic, as its operation and the types at its end.
pub struct Name<'a> {
    pub operation: &'a str,
    pub types: Vec<Kind>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Kind {
    pub letter: char,
    pub bits: u32,
}

impl<'a> Name<'a> {
    fn new(mnemonic: &'a str) -> Self {
        let mut name = Self { operation: &mnemonic[2..], types: Vec::new() };
        while let Some((rest, last)) = name.operation.rsplit_once('_')
            && let (letter @ ("b" | "i" | "u" | "f"), Ok(bits)) = (&last[..1], last[1..].parse())
        {
            name.types.insert(0, Kind { letter: letter.chars().next().unwrap(), bits });
            name.operation = rest;
        }
        name
    }

    pub fn source(&self) -> Kind {
        self.types[self.types.len() - 1]
    }
}

impl Kind {
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    pub fn integer(self, bits: u64) -> i128 {
        let spare = 64 - self.bits;
        if self.letter == 'i' {
            ((bits << spare) as i64 >> spare).into()
        } else {
            (bits & self.mask()).into()
        }
    }

    pub fn saturate(self, number: i128) -> u64 {
        let half = 1 << (self.bits - 1);
        (if self.letter == 'i' {
            number.clamp(-half, half - 1)
        } else {
            number.clamp(0, 2 * half - 1)
        }) as u64
            & self.mask()
    }

    pub fn number(self, bits: u64) -> f64 {
        match self.bits {
            16 => half::to_number(bits as u16),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    pub fn nearest(self, number: f64) -> u64 {
        match self.bits {
            16 => half::nearest(number).into(),
            32 => (number as f32).to_bits().into(),
            _ => number.to_bits(),
        }
    }

    /// 64 bits of values of this type, many of them at its edges.
    fn sample(self, random: &mut Random) -> u64 {
        let bits = if matches!(self.bits, 16 | 64) { self.bits } else { 32 };
        let kind = Self { bits, ..self };
        (0..64)
            .step_by(bits as usize)
            .fold(0, |all, first| all | (kind.one_sample(random) & kind.mask()) << first)
    }

    fn one_sample(self, random: &mut Random) -> u64 {
        let sign = 1 << (self.bits - 1);
        let either_sign = random.pick(&[0, sign]);
        match (self.letter, random.below(6)) {
            (_, 0) => random.next(),
            (_, 1) => random.below(70),
            ('f', 2) => {
                either_sign
                    | self.nearest(random.pick(&[
                        0.0,
                        0.0,
                        0.25,
                        0.5,
                        1.0,
                        2.5,
                        255.5,
                        65520.0,
                        4e9,
                        f64::INFINITY,
                        f64::NAN,
                    ]))
            }
            ('f', 3) => {
                either_sign | (self.nearest(f64::INFINITY) - 1) >> random.below(self.bits.into())
            }
            ('f', _) => {
                either_sign
                    | self.nearest(
                        random.below(1 << 30) as f64 / (1u64 << (20 + random.below(12))) as f64,
                    )
            }
            (_, 2) => random.pick(&[0, 1, u64::MAX, sign, sign - 1]),
            (_, 3) => random.next() >> random.below(64),
            (_, 4) => random.below(300).wrapping_neg(),
            _ => random.next() & random.next() & 0x7f_ffff,
        }
    }
}

/// The mnemonic of an instruction that the model should know.
fn mnemonic(words: &[u32], target: Target) -> Option<String> {
    let listing =
        disassemble_code(&bytes_of(&[words, &[LITERAL]].concat()), target, WaveSize::Wave64);
    let name = listing.split(' ').next().unwrap();
    let is_left_out = TESTED_ELSEWHERE.iter().chain(NOT_ARITHMETIC).any(|part| name.contains(part));
    (name != ".long" && !is_left_out && !name.ends_with("_e64"))
        .then(|| name.trim_end_matches("_e32").to_owned())
}

/// Runs `code` with the cases as a buffer of records, and gives the records afterwards.
fn run(
    mut machine: Machine,
    code: &[u32],
    records: &[[u32; RECORD]],
    stride: u32,
) -> Vec<[u32; RECORD]> {
    machine = machine.with_buffer(records.as_flattened());
    machine.lowers = false;
    machine.state().user_sgprs[1] |= stride << 16;
    machine.run(&bytes_of(code)).unwrap().words(BUFFER).as_chunks().0.to_vec()
}

fn pair(words: &[u32]) -> u64 {
    u64::from(words[0]) | u64::from(words[1]) << 32
}

/// Four operands of two words each, then random words. The second operand often equals the first.
fn records(kind: Kind, random: &mut Random) -> Vec<[u32; RECORD]> {
    let record = |_| {
        let mut record: [u32; RECORD] = std::array::from_fn(|_| random.next() as u32);
        for operand in record[..8].chunks_mut(2) {
            let kind = if random.one_in(4) { Kind { letter: 'i', bits: 32 } } else { kind };
            let bits = kind.sample(random);
            operand.copy_from_slice(&[bits as u32, (bits >> 32) as u32]);
        }
        if random.one_in(8) {
            record.copy_within(..2, 2);
        }
        record
    };
    (0..CASES).map(record).collect()
}

pub fn holds<T: PartialOrd>(condition: &str, left: T, right: T) -> bool {
    use std::cmp::Ordering::*;
    let order = left.partial_cmp(&right);
    match condition {
        "f" => false,
        "t" | "tru" => true,
        "lt" => order == Some(Less),
        "eq" => order == Some(Equal),
        "gt" => order == Some(Greater),
        "le" => left <= right,
        "ge" => left >= right,
        "lg" | "ne" => matches!(order, Some(Less | Greater)),
        "o" => order.is_some(),
        "u" => order.is_none(),
        _ => !holds(condition.strip_prefix('n').unwrap(), left, right),
    }
}

#[test]
fn the_opcodes_without_a_model_have_assembled_tests() {
    let tests =
        [include_str!("../lanes.rs"), include_str!("../flow.rs"), include_str!("../modifiers.rs")]
            .concat();
    let table = shadelift_rdna2::opcode_table();
    let names = table.split('`').filter(|word| word.starts_with("v_") || word.starts_with("s_"));
    let names = names.filter(|name| {
        !name.contains("atomic") && TESTED_ELSEWHERE.iter().any(|part| name.contains(part))
    });
    let missing: Vec<_> = names.filter(|name| !tests.contains(&format!("{name} "))).collect();
    assert_eq!(missing, [""; 0]);
}
