//! Assembled draws, for what RADV does not emit. Each picture is worked out by formula.

mod assembler;
mod attributes;
mod groups;
pub mod pixels;
mod rectangles;
mod waves;

use serde_json::{Value, json};
use shadelift_rdna2::WaveSize;
use shadelift_run::{Device, DeviceOptions, Job, Outcome, Via};
use tempfile::TempDir;

use crate::support::devices::shader;

/// The pixels along each side of the target.
const SIZE: usize = 8;

const STAGES: u32 = 0x2d5;
const NGG: u32 = 1 << 13;
const PASS_THROUGH: u32 = NGG | 1 << 25;
const GEOMETRY: u32 = NGG | 1 << 5;
const RASTERIZER_MODE: u32 = 0x205;
const LAST_VERTEX_PROVOKES: u32 = 1 << 19;

/// As the console's compiler does it: EXEC is all ones shifted right, and VCC holds ordinary numbers.
const ALLOCATE: &str = "s_bfe_u32 vcc_lo, s2, 0x9000c; s_bfe_u32 vcc_hi, s2, 0x90016; s_lshl_b32 vcc_hi, vcc_hi, 12; s_or_b32 m0, vcc_lo, vcc_hi; s_sendmsg 9";
const FOR_PRIMITIVES: &str =
    "s_bfe_u32 vcc_lo, s3, 0x80008; s_sub_i32 vcc_hi, 64, vcc_lo; s_lshr_b64 exec, -1, vcc_hi";
const FOR_VERTICES: &str =
    "s_and_b32 vcc_lo, s3, 0xff; s_sub_i32 vcc_hi, 64, vcc_lo; s_lshr_b64 exec, -1, vcc_hi";

/// Red and green are the first two channels of parameter 0. Blue and alpha are those of parameter 1, flat.
const PIXEL: &str = "
    v_interp_p1_f32 v4, v0, attr0.x; v_interp_p1_f32 v5, v0, attr0.y; v_interp_p2_f32 v4, v1, attr0.x; v_interp_p2_f32 v5, v1, attr0.y
    v_interp_mov_f32 v6, p0, attr1.x; v_interp_mov_f32 v7, p0, attr1.y; exp mrt0 v4, v5, v6, v7 done vm";

fn pass_through(body: &str) -> String {
    format!("{ALLOCATE}; {FOR_PRIMITIVES}; exp prim v0, off, off, off done; {FOR_VERTICES}; {body}")
}

fn stage(folder: &TempDir, text: &str, state: Value) -> Value {
    json!({ "shader": shader(folder, WaveSize::Wave64, text), "options": { "rdna2": state } })
}

/// The x and y in clip space of a place that is given in pixels from the top left.
fn clip([x, y]: [f32; 2]) -> [f32; 2] {
    [x * 2.0 / SIZE as f32 - 1.0, 1.0 - y * 2.0 / SIZE as f32]
}

/// `expected` gives the colour from the pixel's centre.
fn picture(expected: impl Fn(f32, f32) -> [f32; 4]) -> Vec<f32> {
    let centres = (0..SIZE * SIZE).map(|at| [at % SIZE, at / SIZE].map(|place| place as f32 + 0.5));
    centres.flat_map(|[x, y]| expected(x, y)).collect()
}

/// Adds [`PIXEL`] and the target to a draw.
fn scene(folder: &TempDir, mut draw: Value, buffers: Value, picture: &[f32]) -> Value {
    let state = json!({ "stage": "pixel", "user_sgpr_count": 0, "context_registers": [[0x192, 1 | 1 << 10]], "code_address": 1u64 << 40 });
    (draw["pixel"], draw["colors"]) = (stage(folder, PIXEL, state), json!(["target"]));
    let layers = picture.len() / (4 * SIZE * SIZE);
    json!({
        "draw": draw,
        "buffers": buffers,
        "textures": { "target": { "format": "rgba32float", "size": [SIZE, SIZE], "layers": layers, "zeros": 4 * picture.len() } },
        "expect": { "target": { "f32": picture, "tolerance": 1e-4 } },
    })
}

fn vulkan() -> Device {
    Device::open(Via::Vulkan, DeviceOptions::default()).unwrap()
}

/// The job must give what it expects.
#[track_caller]
fn run(device: &mut Device, about: &str, job: Value) -> Outcome {
    let job: Job = serde_json::from_value(job).unwrap();
    let outcome = device.run(&job).unwrap_or_else(|error| panic!("{about}: {error}"));
    if let Some(mismatch) = outcome.mismatches(&job).unwrap().first() {
        panic!("{about} on {}: {mismatch}", device.name());
    }
    outcome
}
