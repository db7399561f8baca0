//! Debugging probes, and the report of faults.

use serde_json::json;
use shadelift_rdna2::WaveSize;
use shadelift_run::{Device, DeviceOptions, Via};

use crate::graphics::pixels::{EXPORT, INTERPOLATE, draw};
use crate::support::devices::{check, check_on, shader};

/// Listings give offsets in the file, and this is where the assembler puts the code.
const CODE: u32 = 0x40;

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn a_pixel_shows_a_colour_or_its_registers() {
    let folder = tempfile::tempdir().unwrap();
    // The four steps of interpolation take 16 bytes.
    let pixel = format!("{INTERPOLATE}; v_mov_b32 v4, 0; v_mov_b32 v5, 0; {EXPORT}");
    let run = |state: serde_json::Value, expected: fn(f32, f32) -> [f32; 2]| {
        let mut job = draw(&folder, &pixel, &[], expected);
        let options = job["draw"]["pixel"]["options"]["rdna2"].as_object_mut().unwrap();
        options.extend(state.as_object().unwrap().clone());
        check(&state.to_string(), job);
    };
    let color = json!([{ "color": [255, 51, 0, 0] }]);
    run(json!({ "probes": color }), |_, _| [1.0, 0.2]);
    run(json!({ "probes": color, "probed_code": 1 }), |_, _| [0.0; 2]);
    let show = json!([{ "show": { "offset": CODE + 16, "registers": [{ "v": 5 }, { "v": 4 }] } }]);
    run(json!({ "probes": show }), |x, y| [10.0 + y, 10.0 + x]);
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn records_count_the_active_lanes_and_keep_a_register() {
    let folder = tempfile::tempdir().unwrap();
    // Each instruction has four bytes.
    let text =
        "v_add_nc_u32 v1, 7, v0; v_cmpx_gt_u32 3, v0; s_cbranch_execnz end; s_nop 0; end: s_endpgm";
    let mut words = vec![0; 2 * 65];
    words[..4].copy_from_slice(&[3, 7, 8, 9]);
    let probes = json!([{ "record": { "offset": CODE + 8, "register": { "v": 1 } } }, { "record": { "offset": CODE + 12 } }]);
    let job = json!({
        "shader": shader(&folder, WaveSize::Wave32, text),
        "workgroups": [1, 1, 1],
        "workgroup_size": [32, 1, 1],
        "rdna2": { "wave_size": 32, "user_sgpr_count": 0, "probes": probes },
        "buffers": { "probes": { "zeros": 4 * words.len() } },
        "expect": { "probes": { "u32": words } },
    });
    check(text, job);
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn unmapped_accesses_are_reported() {
    // The first load is of the last word that is mapped.
    let text = "v_mov_b32 v1, 4; global_load_dword v2, v1, s[0:1]; global_load_dword v3, v1, s[0:1] offset:4
        v_add_nc_u32 v2, v2, v3; global_store_dword v1, v2, s[0:1] offset:-4";
    let folder = tempfile::tempdir().unwrap();
    let job = json!({
        "shader": shader(&folder, WaveSize::Wave32, text),
        "workgroups": [1, 1, 1],
        "workgroup_size": [1, 1, 1],
        "options": { "report_faults": true },
        "rdna2": { "wave_size": 32, "user_sgprs": [0x1000, 3] },
        "buffers": { "data": { "address": 0x3_0000_1000_u64, "u32": [1, 2] }, "faults": { "zeros": 24 } },
        "expect": { "data": { "u32": [2, 2] }, "faults": { "u32": [1, 0, 0x1008, 3, 0, 0] } },
    });
    check_on(Device::open(Via::Vulkan, DeviceOptions::default()).unwrap(), text, job);
}
