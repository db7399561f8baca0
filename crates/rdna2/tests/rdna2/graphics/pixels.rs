//! Draws with a pass-through NGG vertex program and assembled pixel programs.

use serde_json::{Value, json};
use shadelift_ir::interface::{BuiltIn, Slot, Stage};
use shadelift_ir::{Builder, Host, Instruction};
use shadelift_rdna2::WaveSize;
use shadelift_run::Device;

use crate::support::devices::{check, check_on, shader};
use crate::support::machine::{BUFFER, descriptor, wave64};

const WIDTH: usize = 4;
const HEIGHT: usize = 2;
const INPUT_ENABLE: u32 = 0x1b3;
const INPUT_ADDRESS: u32 = 0x1b4;
const FIRST_INTERPOLATOR: u32 = 0x191;
const COLOR_FORMATS: u32 = 0x1c5;

/// As RADV writes them. A vertex is its position and two numbers, which become parameters 0 and 1.
const VERTEX: &str = "
    s_bfe_u32 s0, s2, 0x9000c; s_bfe_u32 s1, s2, 0x90016; s_lshl_b32 s1, s1, 12; s_or_b32 m0, s0, s1; s_sendmsg 9
    s_lshr_b32 s0, s3, 8; s_bfm_b64 exec, s0, 0; exp prim v0, off, off, off done
    s_bfm_b64 exec, s3, 0; s_cbranch_execz end
    buffer_load_dwordx4 v[10:13], v5, s[8:11], 0 idxen; buffer_load_dwordx2 v[14:15], v5, s[8:11], 0 idxen offset:16
    exp pos0 v10, v11, v12, v13 done; exp param0 v14, v15, off, off; exp param1 v14, v15, off, off
    end: s_endpgm";

/// One triangle covers the target. Its parameter is ten more than the position in pixels.
const VERTICES: [[f32; 6]; 3] = [
    [-1.0, 1.0, 0.5, 1.0, 10.0, 10.0],
    [3.0, 1.0, 0.5, 1.0, 18.0, 10.0],
    [-1.0, -3.0, 0.5, 1.0, 10.0, 14.0],
];

pub const INTERPOLATE: &str = "v_interp_p1_f32 v4, v0, attr0.x; v_interp_p1_f32 v5, v0, attr0.y; v_interp_p2_f32 v4, v1, attr0.x; v_interp_p2_f32 v5, v1, attr0.y";
pub const EXPORT: &str = "exp mrt0 v4, v5, off, off done vm";

/// `expected` gives red and green from the pixel's centre.
pub fn draw(
    folder: &tempfile::TempDir,
    pixel: &str,
    registers: &[(u32, u32)],
    expected: impl Fn(f32, f32) -> [f32; 2],
) -> Value {
    let centres = (0..WIDTH * HEIGHT)
        .map(|index| [index % WIDTH, index / WIDTH].map(|place| place as f32 + 0.5));
    let picture: Vec<_> = centres.flat_map(|[x, y]| expected(x, y)).collect();
    let stage = |text: &str, state: Value| json!({ "shader": shader(folder, WaveSize::Wave64, text), "options": { "rdna2": state } });
    let image = [0x1000_u32, 22 << 20, 0, 9 << 28 | 0o7654, 0, 0, 0, 0, 0, 0, 0, 0];
    json!({
        "draw": {
            "vertex": stage(VERTEX, json!({ "stage": "vertex", "user_sgprs": descriptor(BUFFER, 24, 3, 0) })),
            "pixel": stage(pixel, json!({ "stage": "pixel", "context_registers": registers, "user_sgprs": image, "code_address": 1u64 << 40 })),
            "colors": ["target"],
            "vertices": 3,
        },
        "buffers": { "vertices": { "address": BUFFER, "f32": VERTICES.as_flattened() } },
        "textures": { "target": { "format": "rg32float", "size": [WIDTH, HEIGHT], "zeros": 8 * WIDTH * HEIGHT } },
        "expect": { "target": { "f32": picture, "tolerance": 1e-5 } },
    })
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn inputs_and_exports() {
    const POSITION_AND_FACE: u32 = 0x1b00;
    type Case = (String, Vec<(u32, u32)>, fn(f32, f32) -> [f32; 2]);
    let interpolated = format!("{INTERPOLATE}; {EXPORT}");
    let cases: [Case; 7] = [
        (interpolated.clone(), vec![], |x, y| [10.0 + x, 10.0 + y]),
        (interpolated.clone(), vec![(FIRST_INTERPOLATOR, 1 | 1 << 10)], |_, _| [10.0, 10.0]),
        (interpolated, vec![(FIRST_INTERPOLATOR, 1 << 5 | 2 << 8)], |_, _| [1.0, 1.0]),
        (
            format!("v_interp_mov_f32 v4, p0, attr1.x; v_interp_mov_f32 v5, p0, attr1.w; {EXPORT}"),
            vec![],
            |_, _| [10.0, 1.0],
        ),
        // The barycentrics have registers, though they are not enabled.
        (
            "v_mul_f32 v4, v4, v5; v_mul_f32 v5, v3, v4; exp mrt0 v2, v5, off, off done vm"
                .to_owned(),
            vec![(INPUT_ADDRESS, POSITION_AND_FACE | 2), (INPUT_ENABLE, POSITION_AND_FACE)],
            |x, y| [x, y],
        ),
        (
            format!(
                "{INTERPOLATE}; v_cvt_pkrtz_f16_f32 v4, v4, v5; exp mrt0 v4, v4, off, off done compr vm"
            ),
            vec![(COLOR_FORMATS, 4)],
            |x, y| [10.0 + x, 10.0 + y],
        ),
        (
            "v_mov_b32 v4, 0x3333ffff; exp mrt0 v4, v4, off, off done compr vm".to_owned(),
            vec![(COLOR_FORMATS, 5)],
            |_, _| [1.0, 0.2],
        ),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (pixel, registers, expected) in cases {
        check(&pixel, draw(&folder, &pixel, &registers, expected));
    }
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn discards_and_whole_quads() {
    let folder = tempfile::tempdir().unwrap();
    let discard = format!("{INTERPOLATE}; v_cmpx_lt_f32 11.0, v4");
    let pixel = format!("{discard}; {EXPORT}");
    check(
        &pixel,
        draw(&folder, &pixel, &[], |x, y| if x < 1.0 { [0.0; 2] } else { [10.0 + x, 10.0 + y] }),
    );

    // The discarded column comes back to compute coordinates, whose slope chooses the second level.
    let pixel = format!(
        "{discard}; s_mov_b64 s[20:21], exec; s_wqm_b64 exec, exec; v_mul_f32 v6, 0.5, v4; v_mul_f32 v7, 0.5, v5
         s_mov_b64 exec, s[20:21]; image_sample v4, v[6:7], s[0:7], s[8:11] dmask:1 dim:2D; {EXPORT}"
    );
    let mut job =
        draw(&folder, &pixel, &[], |x, y| if x < 1.0 { [0.0; 2] } else { [2.0, 10.0 + y] });
    let levels = [vec![1; 16], vec![2; 4], vec![3]].concat();
    job["textures"]["image0"] =
        json!({ "format": "r32float", "size": [4, 4], "levels": 3, "f32": levels });
    job["samplers"] = json!({ "sampler0": { "filter": "nearest", "address": "repeat" } });
    check(&pixel, job);
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn depth_and_the_map_of_colour_slots() {
    let folder = tempfile::tempdir().unwrap();
    let pixel = format!(
        "{INTERPOLATE}; v_mov_b32 v6, 0.25; exp mrtz v6, off, off, off; exp mrt0 v6, v6, off, off; exp mrt2 v4, v5, off, off done vm"
    );
    let mut job = draw(&folder, &pixel, &[], |x, y| [10.0 + x, 10.0 + y]);
    job["draw"]["pixel"]["options"]["rdna2"]["color_targets"] =
        json!([null, null, { "location": 0 }]);
    job["draw"]["depth"] = json!({ "texture": "depth", "clear": 1.0, "compare": "less" });
    job["textures"]["depth"] =
        json!({ "format": "depth32float", "size": [WIDTH, HEIGHT], "zeros": 4 * WIDTH * HEIGHT });
    job["expect"]["depth"] = json!({ "f32": vec![0.25; WIDTH * HEIGHT] });
    check(&pixel, job);
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn the_stencil_reference_is_exported_whole_or_compressed() {
    const DEPTH_CONTROL: u32 = 0x203;
    let folder = tempfile::tempdir().unwrap();
    // The reference is ten more than the column. The byte above it is a value for the operation.
    let reference = "v_cvt_u32_f32 v6, v4; v_or_b32 v6, 0x5500, v6";
    let exported = [10, 11, 12, 13];
    for (export, control, row) in [
        ("exp mrtz off, v6, off, off", 2, exported),
        ("v_lshlrev_b32 v6, 16, v6; exp mrtz v6, v6, off, off compr", 2, exported),
        // The register does not enable it, so the draw's own reference stays.
        ("exp mrtz off, v6, off, off", 0, [9; WIDTH]),
    ] {
        let pixel = format!("{INTERPOLATE}; {reference}; {export}; {EXPORT}");
        let registers = [(DEPTH_CONTROL, control)];
        let mut job = draw(&folder, &pixel, &registers, |x, y| [10.0 + x, 10.0 + y]);
        job["draw"]["stencil"] = json!({ "texture": "stencil", "reference": 9, "pass": "replace" });
        job["textures"]["stencil"] =
            json!({ "format": "r8uint", "size": [WIDTH, HEIGHT], "zeros": WIDTH * HEIGHT });
        job["expect"]["stencil"] = json!({ "u8": row.repeat(HEIGHT) });
        check(&pixel, job);
    }
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn channels_are_reordered_and_the_ancillary_word_comes_apart() {
    let folder = tempfile::tempdir().unwrap();
    let pixel = format!("{INTERPOLATE}; exp mrt0 v4, v4, v5, v4 done vm");
    let mut job = draw(&folder, &pixel, &[], |x, y| [10.0 + y, 10.0 + x]);
    job["draw"]["pixel"]["options"]["rdna2"]["color_targets"] =
        json!([{ "channels": [2, 1, 0, 3] }]);
    check(&pixel, job);

    // To read the sample's number is to run for each sample, and WebGPU has no layer to read.
    let mut machine = wave64();
    machine.state().stage = Some(Stage::Pixel);
    machine.state().context_registers = vec![(INPUT_ADDRESS, 1 << 13), (INPUT_ENABLE, 1 << 13)];
    for (first_bit, built_in) in [(16, BuiltIn::Layer), (8, BuiltIn::SampleIndex)] {
        let code = machine.assemble(&format!("v_bfe_u32 v4, v0, {first_bit}, 4; {EXPORT}"));
        let shader = shadelift_rdna2::lift(
            &mut Builder::default(),
            &code,
            &machine.options,
            &Host::vulkan(),
        )
        .unwrap();
        let reads = shader.entry().instructions.iter().filter(|it| it.op.has_varying());
        let slots = reads.map(|it| shader.interface[it.varying()].slot);
        let built_ins: Vec<_> = slots.filter(|slot| matches!(slot, Slot::BuiltIn(_))).collect();
        assert_eq!(built_ins, [Slot::BuiltIn(built_in)]);
    }
}

/// lavapipe has neither barycentrics nor the values of single vertices.
#[test]
#[ignore = "needs llvm-mc-19"]
fn attributes_that_the_host_cannot_interpolate() {
    const PASSES_THROUGH: u32 = 1 << 5 | 1 << 10;
    const HALVES: u32 = 1 << 19;
    const BOTH_KINDS: u32 = 1 << 1 | 1 << 5;
    const PULL_MODEL: u32 = 1 << 3;
    let inputs = |bits: u32| vec![(INPUT_ADDRESS, bits), (INPUT_ENABLE, bits)];
    let vertices = "v_interp_mov_f32 v4, p10, attr0.x; v_interp_mov_f32 v5, p20, attr0.y";
    // The high halves of 10, 18 and 10 as floats, read as halves, are 2.5625, 2.78125 and 2.5625.
    let halves = "v_interp_p1ll_f16 v4, v0, attr0.x high; v_interp_p2_f16 v4, v1, attr0.x, v4 high
        v_cvt_f32_f16 v4, v4; v_mov_b32 v5, 0";
    let two_ways = "v_interp_p1_f32 v4, v0, attr0.x; v_interp_p2_f32 v4, v1, attr0.x
        v_interp_p1_f32 v5, v2, attr0.y; v_interp_p2_f32 v5, v3, attr0.y";
    let pulled =
        format!("v_rcp_f32 v2, v2; v_mul_f32 v0, v0, v2; v_mul_f32 v1, v1, v2; {INTERPOLATE}");
    type Case<'a> = (&'a str, Vec<(u32, u32)>, fn(f32, f32) -> [f32; 2]);
    let cases: [Case; 6] = [
        (vertices, vec![], |_, _| [8.0, 4.0]),
        (vertices, vec![(FIRST_INTERPOLATOR, PASSES_THROUGH)], |_, _| [18.0, 14.0]),
        ("v_mov_b32 v4, v0; v_mov_b32 v5, v1", vec![], |x, y| [x / 8.0, y / 4.0]),
        (halves, vec![(FIRST_INTERPOLATOR, HALVES)], |x, _| [2.5625 + 0.21875 * x / 8.0, 0.0]),
        (two_ways, inputs(BOTH_KINDS), |x, y| [10.0 + x, 10.0 + y]),
        (&pulled, inputs(PULL_MODEL), |x, y| [10.0 + x, 10.0 + y]),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (text, registers, expected) in cases {
        check_on(
            Device::interpreter(),
            text,
            draw(&folder, &format!("{text}; {EXPORT}"), &registers, expected),
        );
    }
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn a_pixel_spills_to_its_own_word_of_lds() {
    // M0 asks for the signed byte at address 257.
    let pixel = format!(
        "{INTERPOLATE}; v_mbcnt_lo_u32_b32 v6, -1, 0; v_mbcnt_hi_u32_b32 v6, -1, v6; v_lshlrev_b32 v6, 2, v6
         ds_write_b32 v6, v4; ds_read_b32 v5, v6; v_mov_b32 v6, 256; v_mov_b32 v7, 0xfe00
         ds_write_b32 v6, v7; s_mov_b32 m0, 0x40101; v_cvt_f32_i32 v4, src_lds_direct; {EXPORT}"
    );
    let folder = tempfile::tempdir().unwrap();
    let mut job = draw(&folder, &pixel, &[], |x, _| [-2.0, 10.0 + x]);
    job["draw"]["pixel"]["options"]["rdna2"]["lds_bytes"] = json!(512);
    job["draw"]["pixel"]["options"]["rdna2"]["wave_size"] = json!(64);
    check(&pixel, job);
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn a_masked_write_to_a_barycentric_counts_only_where_it_is_read() {
    let folder = tempfile::tempdir().unwrap();
    let right = format!(
        "{INTERPOLATE}; v_cmp_lt_f32 vcc, 12.0, v4; s_and_saveexec_b64 s[20:21], vcc; s_cbranch_execz other
         v_mov_b32 v0, 0; v_mul_f32 v1, 0, v4; other:"
    );
    let (left, join) = (
        "s_andn2_b64 exec, s[20:21], exec; s_cbranch_execz join",
        "join: s_mov_b64 exec, s[20:21]",
    );
    type Case = (String, bool, fn(f32, f32) -> [f32; 2]);
    let rows = |write: &str| {
        format!(
            "{INTERPOLATE}; s_mov_b64 s[20:21], exec
             again: v_readfirstlane_b32 s24, v5; v_cmp_eq_u32 vcc, s24, v5; s_and_saveexec_b64 s[22:23], vcc
             {write}; s_xor_b64 exec, exec, s[22:23]; s_cbranch_execnz again; {join}; v_mul_f32 v5, 8.0, v0"
        )
    };
    let cases: [Case; 7] = [
        (rows("v_mov_b32 v0, s24"), false, |x, y| [10.0 + x, 80.0 + 8.0 * y]),
        (rows("v_cmp_lt_f32 vcc, 12.0, v4; s_mov_b64 s[26:27], exec; s_mov_b64 exec, vcc; v_mov_b32 v0, 0; s_mov_b64 exec, s[26:27]"), true, |x, _| {
            [10.0 + x, if x > 2.0 { 0.0 } else { x }]
        }),
        (
            format!(
                "s_mov_b64 s[20:21], exec; s_wqm_b64 exec, exec; s_mov_b64 s[22:23], exec; {INTERPOLATE}
                 v_cmp_gt_f32 vcc, 12.0, v4; s_andn2_b64 s[20:21], s[20:21], vcc; s_mov_b64 exec, s[20:21]
                 v_mov_b32 v0, v5; s_mov_b64 exec, s[22:23]; v_add_f32 v5, v0, v0; s_mov_b64 exec, s[20:21]"
            ),
            false,
            |x, y| if x > 2.0 { [10.0 + x, 20.0 + 2.0 * y] } else { [0.0; 2] },
        ),
        (format!("{right} {left}; {INTERPOLATE}; {join}"), false, |x, y| [10.0 + x, 10.0 + y]),
        (
            format!("{right} {left}; v_mov_b32 v1, v5; {join}; v_add_f32 v5, v1, v1"),
            false,
            |x, y| [10.0 + x, if x > 2.0 { 0.0 } else { 20.0 + 2.0 * y }],
        ),
        (format!("{right} {join}; {INTERPOLATE}"), true, |x, y| {
            if x > 2.0 { [10.0; 2] } else { [10.0 + x, 10.0 + y] }
        }),
        (format!("{right} {join}; v_mul_f32 v5, 8.0, v0"), true, |x, _| {
            [10.0 + x, if x > 2.0 { 0.0 } else { x }]
        }),
    ];
    for (text, needs_barycentrics, expected) in cases {
        let text = format!("{text}; {EXPORT}");
        let mut machine = wave64();
        machine.state().stage = Some(Stage::Pixel);
        let code = machine.assemble(&text);
        let shader =
            shadelift_rdna2::lift(&mut Builder::default(), &code, &machine.options, &Host::wgpu())
                .unwrap();
        let reads_them = |it: &Instruction| {
            it.op.has_varying()
                && shader.interface[it.varying()].slot == Slot::BuiltIn(BuiltIn::Barycentrics)
        };
        assert_eq!(
            shader.entry().instructions.iter().any(reads_them),
            needs_barycentrics,
            "{text}"
        );
        let job = draw(&folder, &text, &[], expected);
        if needs_barycentrics {
            check_on(Device::interpreter(), &text, job)
        } else {
            check(&text, job)
        }
    }
}
