//! Random wave-wide reductions, in the ways that compilers write them, over waves that are partly filled.
//! How pixels are packed into waves is the hardware's choice, but a quad is never split.

use serde_json::json;
use shadelift_ir::Host;
use shadelift_rdna2::WaveSize;
use shadelift_run::Device;

use crate::support::devices::{check_on, shader};
use crate::support::random::Random;

const SIZE: u32 = super::SIZE as u32;

/// A right triangle with legs to the right and down. It is inside the target, since clipping may split a quad.
fn triangle(corner: [f32; 2], legs: [f32; 2]) -> String {
    let (start, end) =
        (super::clip(corner), super::clip([corner[0] + legs[0], corner[1] + legs[1]]));
    let [x, y, right, down] = [start[0], start[1], end[0], end[1]].map(f32::to_bits);
    format!(
        "s_mov_b32 m0, 0x1003; s_sendmsg 9; exp prim v0, off, off, off done
         v_mov_b32 v1, {right}; v_cmp_eq_u32 vcc, 1, v5; v_mov_b32 v3, {x}; v_cndmask_b32 v1, v3, v1, vcc
         v_mov_b32 v2, {down}; v_cmp_eq_u32 vcc, 2, v5; v_mov_b32 v3, {y}; v_cndmask_b32 v2, v3, v2, vcc
         v_mov_b32 v3, 1.0; exp pos0 v1, v2, v3, v3 done; s_endpgm"
    )
}

/// The vector opcode, the scalar one, the one on LDS, the identity, and the meaning.
type Operation = (&'static str, &'static str, &'static str, u32, fn(u32, u32) -> u32);
const OPERATIONS: [Operation; 4] = [
    ("v_add_nc_u32", "s_add_u32", "ds_add_u32", 0, u32::wrapping_add),
    ("v_min_u32", "s_min_u32", "ds_min_u32", u32::MAX, u32::min),
    ("v_max_u32", "s_max_u32", "ds_max_u32", 0, u32::max),
    ("v_xor_b32", "s_xor_b32", "ds_xor_b32", 0, |left, right| left ^ right),
];

/// Leaves in s12 the reduction of v7 over the active lanes.
fn reduction(
    random: &mut Random,
    (vector, scalar, shared, identity, _): Operation,
    wave: WaveSize,
) -> String {
    let (bits, saved, exec) = match wave {
        WaveSize::Wave64 => (64, "s[30:31]", "exec"),
        _ => (32, "s30", "exec_lo"),
    };
    let with_dpp = |controls: [&str; 4]| {
        controls
            .map(|control| format!("{vector}_dpp v6, v6, v6 {control} row_mask:0xf bank_mask:0xf"))
            .join("; ")
    };
    let rows = match random.below(5) {
        0 => with_dpp(["row_shr:1", "row_shr:2", "row_shr:4", "row_shr:8"]),
        1 => with_dpp([
            "quad_perm:[1,0,3,2]",
            "quad_perm:[2,3,0,1]",
            "row_half_mirror",
            "row_mirror",
        ]),
        2 => with_dpp(["row_xmask:8", "row_xmask:4", "row_xmask:2", "row_xmask:1"]),
        3 => [1, 2, 4, 8]
            .map(|bit| {
                format!("ds_swizzle_b32 v10, v6 offset:swizzle(SWAP,{bit}); {vector} v6, v6, v10")
            })
            .join("; "),
        _ => {
            return format!(
                "v_mov_b32 v9, 8; v_mov_b32 v6, {identity}; ds_write_b32 v9, v6; {shared} v9, v7
                 ds_read_b32 v6, v9; v_readfirstlane_b32 s12, v6"
            );
        }
    };
    let fill = match random.one_in(2) {
        true => format!("s_or_saveexec_b{bits} {saved}, -1; v_cndmask_b32_e64 v6, {identity}, v7, {saved}"),
        false => format!(
            "v_mov_b32 v6, v7; s_not_b{bits} {exec}, {exec}; v_mov_b32 v6, {identity}; s_not_b{bits} {exec}, {exec}
             s_or_saveexec_b{bits} {saved}, -1"
        ),
    };
    let upper = if bits == 64 {
        format!("v_readlane_b32 s13, v6, 63; {scalar} s12, s12, s13")
    } else {
        String::new()
    };
    format!(
        "{fill}; {rows}; v_permlanex16_b32 v10, v6, -1, -1; {vector} v6, v6, v10
         v_readlane_b32 s12, v6, 31; {upper}; s_mov_b{bits} {exec}, {saved}"
    )
}

fn check(seed: u64, device: Device) {
    let random = &mut Random(seed);
    let (wave, folder) =
        (random.pick(&[WaveSize::Wave32, WaveSize::Wave64]), tempfile::tempdir().unwrap());
    let (is_one_quad, scale) = (!random.one_in(3), random.next() as u32 | 1);
    let corner = [(); 2].map(|()| random.below(2) as f32 * 2.0);
    let legs = match is_one_quad {
        true => random.pick(&[[1.25, 1.25], [3.25, 1.125], [1.125, 3.25], [2.5, 2.5]]),
        false => [(); 2].map(|()| random.below(4) as f32 + 2.5).map(|leg| leg + 1.0 / 16.0),
    };
    let is_covered = |pixel: &u32| {
        let [x, y] = [pixel % SIZE, pixel / SIZE].map(|place| place as f32 + 0.5);
        x > corner[0]
            && y > corner[1]
            && (x - corner[0]) / legs[0] + (y - corner[1]) / legs[1] < 1.0
    };
    let covered: Vec<u32> = (0..SIZE * SIZE).filter(is_covered).collect();
    let (text, expected) = if is_one_quad {
        let operation = random.pick(&OPERATIONS);
        let offer = format!(
            "v_cvt_u32_f32 v4, v2; v_cvt_u32_f32 v5, v3; v_mad_u32_u24 v7, v5, {SIZE}, v4; v_mul_lo_u32 v7, v7, {scale}"
        );
        let all =
            covered.iter().map(|pixel| pixel.wrapping_mul(scale)).fold(operation.3, operation.4);
        (format!("{offer}; {}", reduction(random, operation, wave)), all)
    } else {
        // In any wave, the sum of one for each pixel is their number.
        let count = if wave == WaveSize::Wave64 {
            "s_bcnt1_i32_b64 s14, exec"
        } else {
            "s_bcnt1_i32_b32 s14, exec_lo"
        };
        let sum = reduction(random, OPERATIONS[0], wave);
        (
            format!(
                "v_mov_b32 v7, 1; {count}; {sum}; s_sub_u32 s12, s12, s14; s_add_u32 s12, s12, 5"
            ),
            5,
        )
    };
    let text = format!("{text}; v_mov_b32 v1, s12; exp mrt0 v1, v1, v1, v1 done vm; s_endpgm");
    let state = json!({
        "stage": "pixel", "wave_size": wave.lanes(), "user_sgpr_count": 0, "code_address": 4096, "lds_bytes": 512,
        "context_registers": [[0x1b3, 0x302], [0x1b4, 0x302], [0x1c5, 9]],
        "color_targets": [{ "location": 0, "scalar": "uint", "channels": [0, 1, 2, 3] }],
    });
    let vertex = json!({ "stage": "vertex", "wave_size": 64, "user_sgpr_count": 0 });
    let picture: Vec<u32> =
        (0..SIZE * SIZE).map(|pixel| if covered.contains(&pixel) { expected } else { 0 }).collect();
    let job = json!({
        "draw": {
            "vertex": { "shader": shader(&folder, WaveSize::Wave64, &triangle(corner, legs)), "options": { "rdna2": vertex } },
            "pixel": { "shader": shader(&folder, wave, &text), "options": { "rdna2": state } },
            "vertices": 3, "colors": ["target"],
        },
        "textures": { "target": { "format": "r32uint", "size": [SIZE, SIZE], "zeros": 4 * SIZE * SIZE } },
        "expect": { "target": { "u32": picture } },
    });
    check_on(device, &format!("seed {seed}"), job);
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn reductions_in_the_interpreter() {
    for seed in 0..40 {
        check(seed, Device::interpreter());
        check(seed, Device::interpreter_for(Host::vulkan()));
    }
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn reductions_on_vulkan() {
    (0..20).for_each(|seed| check(seed, super::vulkan()));
}
