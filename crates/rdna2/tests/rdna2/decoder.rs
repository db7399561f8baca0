//! The decoder against LLVM's, on random words for every opcode number of every encoding.
//!
//! LLVM disassembles the words and assembles its text, which leaves legal instructions. We
//! disassemble those, and our text must assemble to the same bytes.

use std::collections::BTreeSet;

use shadelift_rdna2::{Target, WaveSize, disassemble_code};

use crate::support::random::Random;
use crate::support::tools::llvm_mc;

/// What a field is filled with.
#[derive(Clone, Copy)]
enum Fill {
    Opcode,
    /// Mostly aligned, so that wide operands are legal.
    Register,
    Source,
    Number,
    /// Mostly zero, since few opcodes allow any one modifier.
    Modifier,
    Fixed(u64),
}
use Fill::*;

/// An encoding's name, and the width and filling of each field from bit 0.
type Encoding = (&'static str, &'static [(u32, Fill)]);

#[rustfmt::skip]
const ENCODINGS: &[Encoding] = &[
    ("SOP1", &[(8, Source), (8, Opcode), (7, Register), (9, Fixed(0x17d))]),
    ("SOP2", &[(8, Source), (8, Source), (7, Register), (7, Opcode), (2, Fixed(2))]),
    ("SOPK", &[(16, Number), (7, Register), (5, Opcode), (4, Fixed(0xb))]),
    ("SOPC", &[(8, Source), (8, Source), (7, Opcode), (9, Fixed(0x17e))]),
    ("SOPP", &[(16, Number), (7, Opcode), (9, Fixed(0x17f))]),
    ("SMEM", &[(6, Register), (7, Register), (1, Fixed(0)), (1, Modifier), (1, Fixed(0)), (1, Modifier),
        (1, Fixed(0)), (8, Opcode), (6, Fixed(0x3d)), (21, Number), (4, Fixed(0)), (7, Register)]),
    ("VOP1", &[(9, Source), (8, Opcode), (8, Register), (7, Fixed(0x3f))]),
    ("VOP2", &[(9, Source), (8, Register), (8, Register), (6, Opcode), (1, Fixed(0))]),
    ("VOPC", &[(9, Source), (8, Register), (8, Opcode), (7, Fixed(0x3e))]),
    ("VOP3", &[(8, Register), (3, Modifier), (4, Modifier), (1, Modifier), (10, Opcode), (6, Fixed(0x35)),
        (9, Source), (9, Source), (9, Source), (2, Modifier), (3, Modifier)]),
    ("VOP3P", &[(8, Register), (3, Modifier), (3, Modifier), (1, Number), (1, Modifier), (7, Opcode),
        (9, Fixed(0x198)), (9, Source), (9, Source), (9, Source), (2, Number), (3, Modifier)]),
    ("VINTRP", &[(8, Register), (2, Number), (6, Number), (2, Opcode), (8, Register), (6, Fixed(0x32))]),
    ("DS", &[(16, Number), (1, Fixed(0)), (1, Number), (8, Opcode), (6, Fixed(0x36)),
        (8, Register), (8, Register), (8, Register), (8, Register)]),
    // And ds_nop these.
    ("DS", &[(32, Fixed(0xd850_0000)), (32, Fixed(0))]),
    ("MUBUF", &[(12, Number), (2, Number), (2, Number), (1, Modifier), (1, Fixed(0)), (8, Opcode),
        (6, Fixed(0x38)), (8, Register), (8, Register), (5, Number), (1, Fixed(0)), (2, Modifier), (8, Source)]),
    ("MTBUF", &[(12, Number), (2, Number), (2, Number), (3, Opcode), (7, Number), (6, Fixed(0x3a)),
        (8, Register), (8, Register), (5, Number), (1, Opcode), (2, Modifier), (8, Source)]),
    ("FLAT", &[(12, Number), (2, Modifier), (2, Opcode), (2, Number), (7, Opcode), (7, Fixed(0x6e)),
        (8, Register), (8, Register), (7, Register), (1, Fixed(0)), (8, Register)]),
    ("MIMG", &[(1, Opcode), (2, Modifier), (3, Number), (1, Fixed(0)), (1, Modifier), (4, Number), (2, Number),
        (1, Fixed(0)), (3, Modifier), (7, Opcode), (1, Modifier), (6, Fixed(0x3c)),
        (8, Register), (8, Register), (5, Register), (5, Register), (4, Fixed(0)), (2, Modifier)]),
    // The ray intersection opcodes want these fields exactly so.
    ("MIMG", &[(1, Fixed(1)), (2, Number), (15, Fixed(0x13e0)), (1, Opcode), (13, Fixed(0x1e33)),
        (8, Register), (8, Register), (5, Register), (9, Fixed(0)), (1, Number), (1, Fixed(0))]),
    ("EXP", &[(4, Number), (6, Number), (3, Number), (19, Fixed(0x7c000)), (32, Number)]),
];

const SDWA: u64 = 249;
const DPP16: u64 = 250;
const DPP8: [u64; 2] = [233, 234];

fn fill(random: &mut Random, width: u32, fill: Fill) -> u64 {
    match fill {
        Fixed(value) => value,
        Modifier if !random.one_in(5) => 0,
        _ if random.one_in(4) => 0,
        Register if random.one_in(8) => random.pick(&[106, 107, 124, 125, 125, 125, 126, 127]),
        Register if !random.one_in(4) => 4 * random.below(24),
        Source => match random.below(8) {
            0 => 4 * random.below(24),
            1 => random.pick(&[255, 106, 126, 124]),
            2 => Some(random.below(256)).filter(|&code| code != SDWA).unwrap_or(0),
            _ if width == 9 => 256 + random.below(250),
            _ => 4 * random.below(24),
        },
        Number if random.one_in(4) => 1 << random.below(width.into()),
        _ => random.next(),
    }
}

/// Five words, the longest instruction, that start with the given opcode.
fn random_words(random: &mut Random, (name, fields): Encoding, mut number: u64) -> Vec<u8> {
    let (mut bits, mut position) = (0u64, 0);
    for &(width, kind) in fields {
        let mut value = fill(random, width, kind);
        if let Opcode = kind {
            (value, number) = (number, number >> width);
        }
        bits |= (value & ((1 << width) - 1)) << position;
        position += width;
    }
    if position == 32 {
        let mut second = random.next() & random.pick(&[0xffff, 0xffff_ffff]);
        if matches!(name, "VOP1" | "VOP2" | "VOPC") && random.one_in(2) {
            let escape = random.pick(&[SDWA, SDWA, SDWA, DPP16, DPP16, DPP8[0], DPP8[1]]);
            bits = bits & !0x1ff | escape;
            second = extension_word(random, escape, name == "VOP1");
        }
        bits |= second << 32;
    }
    let tail = [random.next() & random.pick(&[0xffff, u64::MAX]), random.next()];
    let words = [bits, tail[0], tail[1]];
    let mut bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).take(20).collect();
    // LLVM goes on to decode the words that are left over, which must not be reserved SDWA either.
    for byte in bytes.iter_mut().step_by(4).skip(1).filter(|byte| u64::from(**byte) == SDWA) {
        *byte = 0;
    }
    bytes
}

fn extension_word(random: &mut Random, escape: u64, one_source: bool) -> u64 {
    let sparse = random.next() & random.next() & random.next();
    match escape {
        // LLVM's disassembler crashes on the reserved selections.
        SDWA => {
            let second = if one_source { 0 } else { random.below(7) << 24 | sparse & 0xb800_0000 };
            let destination = random.below(7) << 8 | random.below(3) << 11;
            random.below(256) | destination | random.below(7) << 16 | sparse & 0xb8_e000 | second
        }
        DPP16 => random.next() & 0xff0c_00ff | random.below(0x170) << 8 | sparse & 0xf0_0000,
        _ => random.next() & 0xffff_ffff,
    }
}

struct Chip(Target, WaveSize);

impl Chip {
    /// The first line that LLVM prints for each input, or an empty one where it refuses.
    fn each(&self, mode: &str, separator: &str, inputs: &[String]) -> Vec<String> {
        let input: String = inputs.iter().map(|line| format!("{line}\n{separator}\n")).collect();
        let output = llvm_mc(self.0, self.1, mode, &input).stdout;
        let output = String::from_utf8(output).unwrap();
        let mut results = vec![String::new()];
        for line in output.lines().map(str::trim).filter(|line| *line != ".text") {
            match results.last_mut() {
                _ if line.starts_with("s_nop 0x3039") => results.push(String::new()),
                Some(last) if last.is_empty() => *last = line.to_owned(),
                _ => {}
            }
        }
        results.pop();
        assert_eq!(results.len(), inputs.len(), "llvm-mc-19 stopped early");
        results
    }

    fn llvm_texts(&self, samples: &[Vec<u8>]) -> Vec<String> {
        let inputs: Vec<_> = samples.iter().map(|bytes| format!("{bytes:?}")).collect();
        self.each("-disassemble", "[0x39 0x30 0x80 0xbf]", &inputs)
    }

    fn encodings(&self, texts: &[String]) -> Vec<Vec<u8>> {
        let bytes = |line: &String| {
            let list = line.split("encoding: [").nth(1).unwrap_or("");
            let digits = list.split("0x").skip(1);
            digits.map(|digits| u8::from_str_radix(&digits[..2], 16).unwrap()).collect()
        };
        self.each("-show-encoding", "s_nop 0x3039", texts).iter().map(bytes).collect()
    }

    fn our_line(&self, bytes: &[u8]) -> String {
        disassemble_code(bytes, self.0, self.1).lines().next().unwrap().to_owned()
    }
}

/// The name without its encoding, except that the three long interpolation opcodes count apart.
fn mnemonic(text: &str) -> &str {
    let name = text.split(' ').next().unwrap();
    if name.starts_with("v_interp") {
        return name;
    }
    ["_e32", "_e64", "_sdwa", "_dpp"]
        .iter()
        .find_map(|form| name.strip_suffix(form))
        .unwrap_or(name)
}

/// A few random instructions for every opcode number, and `count` more for those that are wanted.
fn samples(chip: &Chip, count: usize, wanted: impl Fn(&str) -> bool) -> Vec<Vec<u8>> {
    let random = &mut Random(count as u64);
    let mut samples = Vec::new();
    for &encoding in ENCODINGS {
        let fields = encoding.1.iter().filter(|field| matches!(field.1, Opcode));
        for number in 0..1 << fields.map(|field| field.0).sum::<u32>() {
            let mut batch = |count| -> Vec<_> {
                (0..count).map(|_| random_words(random, encoding, number)).collect()
            };
            let few = batch(4);
            let lines = few.iter().map(|bytes| chip.our_line(bytes));
            if lines.filter(|line| !line.starts_with(".long")).any(|line| wanted(mnemonic(&line))) {
                samples.extend(batch(count));
            }
            samples.extend(few);
        }
    }
    samples
}

/// Compares the two decoders, and returns the mnemonics that were compared.
fn compare_all(chip: &Chip) -> BTreeSet<String> {
    let mut compared = compare(chip, &samples(chip, 48, |_| true));
    // LLVM accepts some opcodes only with many fields at zero.
    compared.extend(compare(chip, &samples(chip, 2000, |name| !compared.contains(name))));
    compared
}

fn compare(chip: &Chip, samples: &[Vec<u8>]) -> BTreeSet<String> {
    let mut theirs = chip.llvm_texts(samples);
    theirs.retain(|text| !text.is_empty() && !text.contains("/*"));
    // LLVM lets a comparison write to a read-only source, and has a name for the zero word.
    theirs.retain(|text| {
        text != "v_illegal" && !(text.starts_with("v_cmp_") && text.contains("_e64 src_"))
    });
    let legal: Vec<_> =
        theirs.iter().zip(chip.encodings(&theirs)).filter(|(_, bytes)| !bytes.is_empty()).collect();
    let ours: Vec<_> = legal.iter().map(|(_, bytes)| chip.our_line(bytes)).collect();
    let mut compared = BTreeSet::new();
    let mut differences = Vec::new();
    for (((text, bytes), our_text), our_bytes) in legal.iter().zip(&ours).zip(chip.encodings(&ours))
    {
        compared.insert(mnemonic(text).to_owned());
        if *bytes != our_bytes {
            differences.push(format!("LLVM: {text}\nours: {our_text}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    compared
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn every_opcode_agrees_with_llvm() {
    let console = compare_all(&Chip(Target::Gfx1013, WaveSize::Wave64));
    let desktop = compare_all(&Chip(Target::Gfx1030, WaveSize::Wave32));
    assert_eq!((console.len(), desktop.len()), (1232, 1141));
    // Two of the 1,245 numbers have another mnemonic on each chip.
    assert_eq!(console.union(&desktop).count(), 1245 + 2);
}

#[test]
fn unused_source_fields_are_ignored() {
    let code = [0xd569_0000_u32, 0x0202_008c].map(u32::to_le_bytes).concat();
    let listing = disassemble_code(&code, Target::Gfx1013, WaveSize::Wave32);
    assert!(listing.starts_with("v_mul_lo_u32 v0, 12, v0 "), "{listing}");
}

#[test]
fn any_bytes_are_listed_in_full() {
    let mut random = Random(1);
    let code: Vec<u8> = (0..100_001).map(|_| random.next() as u8).collect();
    let listing = disassemble_code(&code, Target::Gfx1030, WaveSize::Wave64);
    let listed_words = |line: &str| {
        let words = line.rsplit_once("// ").map_or("", |(_, comment)| comment);
        words.split(' ').skip(1).take_while(|word| !word.starts_with('(')).count()
    };
    assert_eq!(listing.lines().map(listed_words).sum::<usize>(), 25_000);
    assert!(listing.lines().last().unwrap().starts_with(".byte"));
}

#[test]
fn the_opcode_page_is_up_to_date() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/rdna2-opcodes.md");
    let page = shadelift_rdna2::opcode_table();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &page).unwrap();
    }
    let stored = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(stored == page, "run this test with UPDATE_DOCS=1");
    assert!(page.matches("| refused: ").count() <= 30);
}
