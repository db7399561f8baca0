//! The console's inline vertex fetch, through its attribute table.

use serde_json::json;
use shadelift_ir::interface::Slot;
use shadelift_run::Device;
use tempfile::TempDir;

use super::*;
use crate::support::machine::{bytes_of, descriptor};

const ATTRIBUTE_TABLE: u32 = 0x1000;
const BUFFER_TABLE: u32 = 0x2000;
const VERTICES: u64 = 0x3000;
const INSTANCES: u64 = 0x4000;

const TWO_BYTES_UNORM: u32 = 14;
const TWO_HALVES_SCALED: u32 = 25;
const FOUR_BYTES_UNORM: u32 = 56;
const FOUR_FLOATS: u32 = 77;

/// s[8:9] is the attribute table and s[10:11] the buffer table. A word with no format keeps its buffer's.
fn fetch(attribute: u32, registers: &str) -> String {
    format!(
        "s_load_dword s14, s[8:9], {offset}; s_and_b32 vcc_lo, s14, 31; s_lshl_b32 vcc_lo, vcc_lo, 4
         s_load_dwordx4 s[16:19], s[10:11], vcc_lo; s_bfe_u32 vcc_lo, s14, 0x70007; s_lshl_b32 vcc_lo, vcc_lo, 12
         s_andn2_b32 vcc_hi, s19, 0x7f000; s_or_b32 vcc_hi, vcc_hi, vcc_lo; s_cmp_eq_u32 vcc_lo, 0; s_cselect_b32 s19, s19, vcc_hi
         s_bfe_u32 s15, s14, 0xc000e; s_bitcmp1_b32 s14, 26; s_cselect_b64 vcc, 0, exec; v_cndmask_b32 v9, v8, v5, vcc
         buffer_load_format_xyzw {registers}, v9, s[16:19], s15 idxen",
        offset = 4 * attribute
    )
}

fn attribute(buffer: u32, format: u32, offset: u32, per_instance: bool) -> u32 {
    buffer | format << 7 | offset << 14 | u32::from(per_instance) << 26
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn fetches_run_as_written_or_as_attributes() {
    let (folder, mut devices) = (TempDir::new().unwrap(), [Device::interpreter(), vulkan()]);
    // The draw's bases are in s12 and s13.
    let program = pass_through(&format!(
        "v_sad_u32 v5, s12, 0, v5; v_add_nc_u32 v8, s13, v8; {}; {}; {}
         exp pos0 v10, v11, v12, v13 done; exp param0 v14, v15, off, off; exp param1 v18, v19, off, off",
        fetch(0, "v[10:13]"),
        fetch(1, "v[14:17]"),
        fetch(2, "v[18:21]"),
    ));
    // After two unused vertices, one triangle covers the target. Each vertex ends with its place in pixels.
    let vertex = |[x, y]: [u32; 2]| {
        let [left, up] = clip([x as f32, y as f32]);
        [left.to_bits(), up.to_bits(), 0, 1f32.to_bits(), x | y << 16]
    };
    let vertices = [[1, 1], [2, 2], [0, 0], [16, 0], [0, 16]].map(vertex);
    let buffers = [(INSTANCES, 8, 3), (VERTICES, 20, 5)].map(|(address, stride, count)| {
        descriptor(address, stride, count, FOUR_FLOATS << 12 | 0o7654)
    });
    let instances: Vec<u8> = (0..32).map(|byte| 5 * byte).collect();

    // The last instance's record is number 2, unless the base takes it out of the buffer.
    for (format, offset, base_instance, bytes, attributes) in [
        (FOUR_BYTES_UNORM, 4, 1, [100, 105], 3),
        (FOUR_BYTES_UNORM, 4, 2, [0, 0], 3),
        (FOUR_BYTES_UNORM, 1, 1, [85, 90], 2),
        (TWO_BYTES_UNORM, 0, 1, [80, 85], 2),
    ] {
        let table = [
            attribute(1, 0, 0, false),
            attribute(1, TWO_HALVES_SCALED, 16, false),
            attribute(0, format, offset, true),
        ];
        let [blue, alpha] = bytes.map(|byte: u8| f32::from(byte) / 255.0);
        for as_attributes in [false, true] {
            let state = json!({
                "stage": "vertex", "context_registers": [[STAGES, PASS_THROUGH]], "vertex_attributes": as_attributes,
                "user_sgprs": [ATTRIBUTE_TABLE, 0, BUFFER_TABLE, 0, 2, base_instance],
            });
            let job = scene(
                &folder,
                json!({ "vertex": stage(&folder, &program, state), "vertices": 3, "instances": 2 }),
                json!({
                    "attributes": { "address": ATTRIBUTE_TABLE, "u32": table },
                    "buffers": { "address": BUFFER_TABLE, "u32": buffers.as_flattened() },
                    "vertices": { "address": VERTICES, "u8": bytes_of(vertices.as_flattened()) },
                    "instances": { "address": INSTANCES, "u8": instances },
                }),
                &picture(|x, y| [x, y, blue, alpha]),
            );
            for device in &mut devices {
                let about = format!("format {format} at {offset}, as attributes: {as_attributes}");
                let vertex = &run(device, &about, job.clone()).reflections[0];
                let inputs =
                    vertex.inputs.iter().filter(|it| matches!(it.slot, Slot::Location { .. }));
                let bound = vertex.bindings.iter().filter(|it| it.name.starts_with("buffer"));
                let expected = if as_attributes { attributes } else { 0 };
                assert_eq!((inputs.count(), bound.count()), (expected, 3 - expected), "{about}");
            }
        }
    }
}
