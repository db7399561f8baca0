//! Shapes of RDNA2 code, in waves of 64. Values go round in v1 and s8.

use shadelift::options::{Target, WaveSize};
use shadelift::{Options, Stage};

use super::{File, MANY, Shape, call_tree};

const V_ADD_V1_V0: u32 = 0x4a02_0300;
const V_MUL_V1_V1: u32 = 0x1602_0301;
const V_READFIRSTLANE_S8: u32 = 0x7e10_0501;
const V_CMP_NE_VCC: u32 = 0x7d8a_0280;
const V_CMPX_NE: u32 = 0x7daa_0280;
const S_BITCMP1_S8: u32 = 0xbf0d_8008;
const S_MUL_S8_S8: u32 = 0x9308_0808;
const S_ADD_S0_32: u32 = 0x8000_a000;
const S_SAVE_EXEC: u32 = 0xbe8c_246a;
const S_RESTORE_EXEC: u32 = 0xbefe_040c;
const S_MOV_M0_S8: u32 = 0xbefc_0308;
const S_BARRIER: u32 = 0xbf8a_0000;
const S_NOP: u32 = 0xbf80_0000;
const S_ENDPGM: u32 = 0xbf81_0000;
const S_CBRANCH_SCC0: u32 = 0xbf84_0000;
const S_CBRANCH_VCCZ: u32 = 0xbf86_0000;
const S_CBRANCH_EXECZ: u32 = 0xbf88_0000;
const S_CALL: u32 = 0xbb00_0000;
const S_SETPC: u32 = 0xbe80_2000;
const LOAD: [u32; 2] = [0xe030_1000, 0x8000_0101];
const STORE: [u32; 2] = [0xe070_1000, 0x8000_0100];
const DPP_ROW_SHIFT: [u32; 2] = [0x7e02_02fa, 0xff01_1101];
const DS_WRITE: [u32; 2] = [0xd834_0000, 0x101];
const DS_READ: [u32; 2] = [0xd8d8_0000, 0x100_0001];
const S_LOAD_BUFFER: [u32; 2] = [0xf408_0100, 0xfa00_0010];
const S_LOAD_IMAGE: [u32; 2] = [0xf40c_0100, 0xfa00_0010];
const IMAGE_SAMPLE_LZ: [u32; 2] = [0xf09c_0f08, 0x1_0101];

fn code() -> Vec<(&'static str, Vec<u32>)> {
    let parts: [(&str, &[&[u32]]); 21] = [
        ("nothing", &[&[S_NOP]]),
        ("sums", &[&[V_MUL_V1_V1, V_ADD_V1_V0]]),
        // buffer_load_format_xyzw through a descriptor that is not traced
        ("formats", &[&[V_READFIRSTLANE_S8, 0xe00c_2000, 0x8002_0101]]),
        // v_fma_f64, v_sin_f32, v_div_fixup_f32
        ("floats", &[&[0xd54c_0001, 0x40e_0301, 0x7e02_6b01, 0xd55f_0001, 0x40e_0501]]),
        // buffer_store_byte
        ("bytes", &[&LOAD, &[0xe060_1000, 0x8000_0101]]),
        // flat_load_dword, global_atomic_add
        ("pointers", &[&[0xdc30_0000, 0x17d_0001, 0xdcc9_8000, 0x17d_0101]]),
        ("exchanges", &[&DS_WRITE, &DS_READ]),
        ("shuffles", &[&DPP_ROW_SHIFT, &[V_ADD_V1_V0]]),
        ("votes", &[&[V_CMP_NE_VCC, S_CBRANCH_VCCZ | 2], &LOAD]),
        ("masks", &[&[V_CMP_NE_VCC, S_SAVE_EXEC, S_CBRANCH_EXECZ | 2], &LOAD, &[S_RESTORE_EXEC]]),
        ("narrowing", &[&[V_CMPX_NE], &LOAD]),
        ("ends", &[&[V_CMP_NE_VCC, S_CBRANCH_VCCZ | 1, S_ENDPGM, S_BARRIER], &LOAD]),
        ("loops", &[&LOAD, &[V_CMP_NE_VCC, S_CBRANCH_VCCZ | 0xfffc]]),
        ("waits", &[&DPP_ROW_SHIFT, &[S_BARRIER, V_CMP_NE_VCC, S_CBRANCH_VCCZ | 0xfffb]]),
        // v_movreld_b32 v2, v_movrels_b32, s_movreld_b32 s4
        ("relative", &[&[V_READFIRSTLANE_S8, S_MOV_M0_S8, 0x7e04_8501, 0x7e02_8702, 0xbe84_3008]]),
        // v_writelane_b32, v_readlane_b32
        ("spills", &[&[0xd761_0005, 0x1_0608, 0xd760_0008, 0x1_0705, S_MUL_S8_S8]]),
        // s_load_dwordx4 s[0:3], s[0:1]
        ("chase", &[&[0xf408_0000, 0xfa00_0010], &LOAD]),
        // buffer_load_dword through s[4:7]
        ("buffers", &[&[S_ADD_S0_32], &S_LOAD_BUFFER, &[0xe030_1000, 0x8001_0101]]),
        ("images", &[&[S_ADD_S0_32], &S_LOAD_IMAGE, &IMAGE_SAMPLE_LZ]),
        (
            "choices",
            &[&[S_BITCMP1_S8, S_CBRANCH_SCC0 | 3, S_ADD_S0_32], &S_LOAD_IMAGE, &IMAGE_SAMPLE_LZ],
        ),
        // image_bvh_intersect_ray
        ("rays", &[&[0xf198_9f01, 0x0000_0101]]),
    ];
    parts.into_iter().map(|(name, parts)| (name, parts.concat())).collect()
}

fn file(code: &[u32], stage: Stage) -> File {
    let mut options = Options::default();
    options.workgroup_size = Some([128, 1, 1]);
    let state = options.rdna2.get_or_insert_default();
    (state.target, state.wave_size) = (Some(Target::Gfx1030), Some(WaveSize::Wave64));
    (state.stage, state.user_sgpr_count) = (Some(stage), Some(12));
    (state.lds_bytes, state.vgpr_count) = (Some(1024), Some(256));
    (code.iter().flat_map(|word| word.to_le_bytes()).collect(), options)
}

fn whole(body: &[u32]) -> Vec<u32> {
    [&[V_ADD_V1_V0], body, &STORE, &[S_ENDPGM]].concat()
}

fn distance(from: usize, to: usize) -> u32 {
    u32::from(to.wrapping_sub(from + 1) as u16)
}

/// Each level returns through a pair of registers of its own.
fn called(count: usize, leaf: &[u32]) -> Vec<u32> {
    let (levels, called) = call_tree(count);
    let called: Vec<_> = called.collect();
    let mut code = whole(&vec![S_NOP; called.len()]);
    let first = code.len();
    let start = |level: usize| first + 3 * (levels - 1 - level);
    let pair = |level: usize| 20 + 2 * level as u32;
    let call = |from, level| S_CALL | pair(level) << 16 | distance(from, start(level));
    for (position, &level) in (1..).zip(&called) {
        code[position] = call(position, level);
    }
    for level in (1..levels).rev() {
        code.extend([
            call(code.len(), level - 1),
            call(code.len() + 1, level - 1),
            S_SETPC | pair(level),
        ]);
    }
    [&code, leaf, &[S_SETPC | pair(0)]].concat()
}

/// Changes every vector register, or so many scalar ones, each from the next.
fn rotate(is_scalar: bool) -> Vec<u32> {
    const S_ADD: u32 = 0x8000_0000;
    const V_ADD: u32 = 0x4a00_0100;
    match is_scalar {
        true => (8..100).map(|to| S_ADD | to << 16 | to << 8 | (to + 1)).collect(),
        false => (1..255).map(|to| V_ADD | to << 17 | to << 9 | (to + 1)).collect(),
    }
}

/// Blocks that each end in a branch to the block that `target` picks, given its own number and their count.
fn graph(count: usize, block: &[u32], branch: u32, target: fn(usize, usize) -> usize) -> Vec<u32> {
    let size = block.len() + 1;
    // A branch reaches 32,767 words, so a long program is several graphs.
    let most = 32_000 / size;
    let one = |count: usize| {
        (0..count).flat_map(move |number| {
            let branch =
                branch | distance(number * size + block.len(), target(number, count) * size);
            block.iter().copied().chain([branch])
        })
    };
    (0..count).step_by(most).flat_map(|first| one((count - first).min(most))).collect()
}

pub fn shapes() -> Vec<Shape> {
    let mut shapes = Vec::new();
    for (name, code) in code() {
        let leaf = code.clone();
        let build = move |size| file(&called(size, &leaf), Stage::Compute);
        shapes.push(Shape::new(format!("rdna2 called {name}"), MANY, build));
        let stages: &[Stage] = match name {
            "votes" | "shuffles" | "loops" => &[Stage::Compute, Stage::Pixel],
            "masks" => &[Stage::Compute, Stage::Pixel, Stage::Vertex],
            _ => &[Stage::Compute],
        };
        for &stage in stages {
            let (code, most) = (code.clone(), 260_000 / code.len());
            let build = move |size| file(&whole(&code.repeat(size)), stage);
            shapes.push(Shape::new(format!("rdna2 {} row of {name}", stage.name()), most, build));
        }
    }
    type Picker = fn(usize, usize) -> usize;
    let targets: [(&str, Picker); 7] = [
        ("exits", |_, count| count),
        ("rounds", |_, _| 0),
        ("nested branches", |number, count| (count - number).max(number + 1)),
        ("nested loops", |number, _| {
            number / 1800 * 1800
                + if number % 1800 < 900 { number % 1800 + 1 } else { 1799 - number % 1800 }
        }),
        ("ladder", |number, count| (number + 2).min(count)),
        ("ladder back", |number, _| number.saturating_sub(1)),
        ("tangle", |number, count| (number * 7919 + 13) % count),
    ];
    for (name, target) in targets {
        let scalar = vec![S_MUL_S8_S8, S_BITCMP1_S8, V_MUL_V1_V1];
        for (kind, block, branch, around) in [
            ("scalar", scalar.clone(), S_CBRANCH_SCC0, Vec::new()),
            ("voting", vec![V_MUL_V1_V1, V_CMP_NE_VCC], S_CBRANCH_VCCZ, Vec::new()),
            ("live", [rotate(true), rotate(false), scalar].concat(), S_CBRANCH_SCC0, rotate(false)),
        ] {
            let most = 260_000 / (block.len() + 1);
            let build = move |size| {
                let sum: Vec<u32> = around.iter().rev().copied().collect();
                file(&whole(&[graph(size, &block, branch, target), sum].concat()), Stage::Compute)
            };
            shapes.push(Shape::new(format!("rdna2 {kind} {name}"), most, build));
        }
    }
    shapes
}
