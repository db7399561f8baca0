//! The 77 buffer formats. LLVM names each number, and the name gives the expected values.

use shadelift_rdna2::{Target, WaveSize};

use crate::support::half;
use crate::support::machine::{Machine, descriptor, wave64};
use crate::support::random::Random;
use crate::support::tools::llvm_mc;

const TEXELS: u64 = 0x4_0000_0000;
const CHANNELS: u64 = 0x5_0000_0000;
const IDENTITY: u32 = 0o7654;

struct Format {
    number: u32,
    /// From bit 0.
    widths: Vec<u32>,
    kind: String,
}

fn formats() -> Vec<Format> {
    let text: String = (1..=77)
        .map(|number| format!("tbuffer_load_format_x v0, off, s[0:3], 0 format:{number}\n"))
        .collect();
    let listing =
        String::from_utf8(llvm_mc(Target::Gfx1013, WaveSize::Wave64, "-assemble", &text).stdout)
            .unwrap();
    let format = |(number, line): (u32, &str)| {
        // LLVM leaves out the default.
        let name =
            line.split_once("BUF_FMT_").map_or("8_UNORM", |(_, rest)| rest.trim_end_matches(']'));
        let (widths, kind) = name.rsplit_once('_').unwrap();
        Format {
            number,
            widths: widths.split('_').rev().map(|width| width.parse().unwrap()).collect(),
            kind: kind.to_owned(),
        }
    };
    let formats: Vec<_> =
        (1..).zip(listing.lines().filter(|line| line.contains("tbuffer"))).map(format).collect();
    assert_eq!(formats.len(), 77);
    formats
}

impl Format {
    fn decode(&self, texel: u128) -> [u32; 4] {
        let mut channels = [0, 0, 0, if self.kind.ends_with("INT") { 1 } else { 1f32.to_bits() }];
        let mut rest = texel;
        for (channel, &width) in channels.iter_mut().zip(&self.widths) {
            let unsigned = rest as u32 & u32::MAX >> (32 - width);
            let signed = (unsigned << (32 - width)) as i32 >> (32 - width);
            *channel = match (&*self.kind, width) {
                ("UINT", _) | ("FLOAT", 32) => unsigned,
                ("SINT", _) => signed as u32,
                ("USCALED", _) => (unsigned as f32).to_bits(),
                ("SSCALED", _) => (signed as f32).to_bits(),
                ("UNORM", _) => (unsigned as f32 / ((1 << width) - 1) as f32).to_bits(),
                ("SNORM", _) => {
                    (signed as f32 / ((1 << (width - 1)) - 1) as f32).max(-1.0).to_bits()
                }
                (_, 16) => (half::to_number(unsigned as u16) as f32).to_bits(),
                _ => (half::to_number((unsigned << (15 - width)) as u16) as f32).to_bits(),
            };
            rest >>= width;
        }
        channels
    }
}

/// Texels 16 bytes apart in s[0:3], and room for four channels of each lane in s[4:7].
fn machine(texels: &[u32], channels: &[u32], last_word: u32) -> Machine {
    let mut machine = wave64();
    machine.map(TEXELS, texels);
    machine.map(CHANNELS, channels);
    machine.state().user_sgprs =
        [descriptor(TEXELS, 16, 63, last_word), descriptor(CHANNELS, 16, 64, 0)].concat();
    machine
}

fn texel(words: &[u32]) -> u128 {
    words.iter().rfold(0, |all, &word| all << 32 | u128::from(word))
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn every_format_loads_and_stores() {
    let load = wave64().assemble("buffer_load_format_xyzw v[4:7], v0, s[0:3], 0 idxen; buffer_store_dwordx4 v[4:7], v0, s[4:7], 0 idxen");
    let store = wave64().assemble("buffer_load_dwordx4 v[4:7], v0, s[4:7], 0 idxen; buffer_store_format_xyzw v[4:7], v0, s[0:3], 0 idxen");
    let mut random = Random(1);
    let texels: Vec<u32> = [[0; 4], [!0; 4], [0x8000_8080; 4]]
        .concat()
        .into_iter()
        .chain((12..256).map(|_| random.next() as u32))
        .collect();
    for (format, run_time) in formats().iter().flat_map(|format| [(format, false), (format, true)])
    {
        let run = |code: &[u8], texels: &[u32], channels: &[u32]| {
            let mut machine = machine(texels, channels, format.number << 12 | IDENTITY);
            machine.state().run_time_descriptors = run_time;
            machine.lowers = !run_time || format.number.is_multiple_of(16);
            machine.run(code).unwrap()
        };
        let channels = run(&load, &texels, &[7; 256]).words(CHANNELS);
        let stored = run(&store, &[0; 256], &channels).words(TEXELS);
        assert_eq!(
            [&channels[252..], &stored[252..]],
            [[0; 4]; 2],
            "the last record is out of range"
        );
        for first in (0..252).step_by(4) {
            let [before, found, after] =
                [&texels, &channels, &stored].map(|words| &words[first..][..4]);
            let is_nan = |bits: u32| format.kind == "FLOAT" && f32::from_bits(bits).is_nan();
            for texel in [before, after].map(texel) {
                let agrees = format
                    .decode(texel)
                    .iter()
                    .zip(found)
                    .all(|(&left, &right)| left == right || is_nan(left) && is_nan(right));
                assert!(agrees, "format {}: {texel:x} is not {found:x?}", format.number);
            }
            assert_eq!(texel(after).checked_shr(format.widths.iter().sum()).unwrap_or(0), 0);
        }
    }
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn selects_halves_and_limits() {
    const RGBA8_UNORM: u32 = 56 << 12;
    const RGBA8_SINT: u32 = 61 << 12;
    let [half, one, two, nan] = [0.5, 1.0, 2.0, f32::NAN].map(f32::to_bits);
    let loads = [
        ("buffer_load_format_xyzw v[4:7]", "", RGBA8_UNORM | 0o4017, [one, one, 0, 0]),
        (
            "buffer_load_format_d16_xyz v[4:5]",
            "",
            RGBA8_SINT | 0o0567,
            [0x0002_ffff, 0xffff_0001, !0, !0],
        ),
        ("buffer_load_format_d16_hi_x v4", "", RGBA8_UNORM | 7, [0x3c00_ffff, !0, !0, !0]),
        ("tbuffer_load_format_xyzw v[4:7]", "format:27", RGBA8_UNORM, [0x100, 0xff02, 0, 0]),
    ];
    for (load, format, last_word, expected) in loads {
        let machine = machine(&[0xff02_0100; 256], &[0; 256], last_word);
        let text = format!(
            "v_mov_b32 v4, -1; v_mov_b32 v5, -1; v_mov_b32 v6, -1; v_mov_b32 v7, -1
            {load}, v0, s[0:3], 0 {format} idxen; buffer_store_dwordx4 v[4:7], v0, s[4:7], 0 idxen"
        );
        assert_eq!(
            machine.run(&machine.assemble(&text)).unwrap().words(CHANNELS)[..4],
            expected,
            "{load}"
        );
    }
    let stores = [
        ("xyzw v[4:7]", RGBA8_UNORM | IDENTITY, [half, two, nan, one | 1 << 31], 0x0000_ff80),
        ("xyzw v[4:7]", RGBA8_SINT | 0o7456, [1, 300, -300i32 as u32, 4], 0x0401_7f80),
        ("d16_xy v4", RGBA8_SINT | IDENTITY, [0xfffe_0003, 0, 0, 0], 0xfe03),
        ("xyz v[4:6]", 36 << 12 | IDENTITY, [one, one | 1 << 31, two, 0], 0x8000_03c0),
    ];
    for (store, last_word, channels, expected) in stores {
        let machine = machine(&[!0; 256], &channels.repeat(64), last_word);
        let text = format!(
            "buffer_load_dwordx4 v[4:7], v0, s[4:7], 0 idxen; buffer_store_format_{store}, v0, s[0:3], 0 idxen"
        );
        assert_eq!(
            machine.run(&machine.assemble(&text)).unwrap().words(TEXELS)[..2],
            [expected, !0],
            "{store}"
        );
    }
}
