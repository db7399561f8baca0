//! Rectangle lists, through the helper stages and in the vertex stage.

use serde_json::{Value, json};
use shadelift_ir::interface::Stage;
use shadelift_run::Device;
use tempfile::TempDir;

use super::*;
use crate::support::machine::{BUFFER, descriptor};

/// A vertex is its position, two numbers for parameter 0, one for parameter 1, and its layer.
const FETCH: &str = "
    buffer_load_dwordx4 v[10:13], v5, s[8:11], 0 idxen; buffer_load_dwordx4 v[14:17], v5, s[8:11], 0 idxen offset:16
    v_cvt_f32_u32 v18, v8; v_cvt_u32_f32 v17, v17; v_add_nc_u32 v17, v17, v8
    exp pos0 v10, v11, v12, v13; exp pos1 off, off, v17, off done; exp param0 v14, v15, off, off; exp param1 v16, v18, off, off";

/// Three corners of the rectangle from (1, 2) to (7, 5). The first has the right angle, and they wind clockwise.
const CORNERS: [[f32; 2]; 3] = [[1.0, 2.0], [7.0, 2.0], [1.0, 5.0]];

fn is_inside(x: f32, y: f32) -> bool {
    (1.0..7.0).contains(&x) && (2.0..5.0).contains(&y)
}

/// Parameter 0 is the place in pixels, and parameter 1 is ten more than the vertex's number.
fn vertices(corners: &[[f32; 2]]) -> Vec<[f32; 8]> {
    let vertex = |(number, &[x, y]): (usize, &[f32; 2])| {
        let [left, up] = clip([x, y]);
        [left, up, 0.5, 1.0, x, y, 10.0 + number as f32, 0.0]
    };
    corners.iter().enumerate().map(vertex).collect()
}

fn job(folder: &TempDir, vertices: &[[f32; 8]], in_vertex_stage: bool, picture: &[f32]) -> Value {
    let state = json!({
        "stage": "vertex", "topology": "rectangle-list", "rectangles_in_vertex_stage": in_vertex_stage,
        "context_registers": [[STAGES, PASS_THROUGH]], "user_sgprs": descriptor(BUFFER, 32, vertices.len() as u32, 0),
    });
    let draw =
        json!({ "vertex": stage(folder, &pass_through(FETCH), state), "vertices": vertices.len() });
    let buffers = json!({ "vertices": { "address": BUFFER, "f32": vertices.as_flattened() } });
    scene(folder, draw, buffers, picture)
}

fn add_register(job: &mut Value, offset: u32, value: u32) {
    let registers = &mut job["draw"]["vertex"]["options"]["rdna2"]["context_registers"];
    registers.as_array_mut().unwrap().push(json!([offset, value]));
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn corners_come_in_any_order_and_keep_their_winding() {
    let (folder, mut device) = (TempDir::new().unwrap(), vulkan());
    let whole = picture(|x, y| if is_inside(x, y) { [x, y, 10.0, 0.0] } else { [0.0; 4] });
    for (order, is_clockwise) in [
        ([0, 1, 2], true),
        ([1, 2, 0], true),
        ([2, 0, 1], true),
        ([0, 2, 1], false),
        ([2, 1, 0], false),
        ([1, 0, 2], false),
    ] {
        for in_vertex_stage in [false, true] {
            let mut job =
                job(&folder, &vertices(&order.map(|it| CORNERS[it])), in_vertex_stage, &whole);
            job["draw"]["cull"] = json!(if is_clockwise { "back" } else { "front" });
            let about = format!("{order:?}, in the vertex stage: {in_vertex_stage}");
            let stages = run(&mut device, &about, job.clone()).reflections;
            assert_eq!(stages.iter().any(|it| it.stage == Stage::Hull), !in_vertex_stage);
            if in_vertex_stage {
                run(&mut Device::interpreter(), &about, job);
            }
        }
    }
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn several_rectangles_from_indices() {
    let (folder, mut device) = (TempDir::new().unwrap(), vulkan());
    let corners = [&[[0.0; 2]], &CORNERS[..], &[[8.0, 8.0], [4.0, 8.0], [4.0, 4.0]]].concat();
    let expected = picture(|x, y| match (x > 4.0 && y > 4.0, is_inside(x, y)) {
        (true, _) => [x, y, 16.0, 0.0],
        (_, true) => [x, y, 12.0, 0.0],
        _ => [0.0; 4],
    });
    for in_vertex_stage in [false, true] {
        let mut job = job(&folder, &vertices(&corners), in_vertex_stage, &expected);
        // The last index is left over.
        job["buffers"]["order"] = json!({ "u8": [0, 0, 1, 0, 0, 0, 2, 0, 5, 0, 3, 0, 4, 0, 0, 0] });
        job["draw"]["indices"] = json!({ "buffer": "order", "format": "uint16", "base_vertex": 1 });
        job["draw"]["first"] = json!(1);
        run(&mut device, &format!("in the vertex stage: {in_vertex_stage}"), job);
    }
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn the_fourth_corner_lies_in_the_plane_of_the_others() {
    let (folder, mut device) = (TempDir::new().unwrap(), vulkan());
    // One over w is linear on the screen, and so is the parameter over w.
    let nearness = |x: f32, y: f32| 1.0 + (x - 1.0) / 6.0 + (y - 2.0);
    let mut given = vertices(&CORNERS);
    for (vertex, [x, y]) in given.iter_mut().zip(CORNERS) {
        vertex[..6].iter_mut().for_each(|value| *value /= nearness(x, y));
    }
    let colour = |x: f32, y: f32| [x / nearness(x, y), y / nearness(x, y), 10.0, 0.0];
    let expected = picture(|x, y| if is_inside(x, y) { colour(x, y) } else { [0.0; 4] });
    for in_vertex_stage in [false, true] {
        run(&mut device, "perspective", job(&folder, &given, in_vertex_stage, &expected));
    }
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn layers_and_the_last_provoking_vertex() {
    const VERTEX_OUTPUTS: u32 = 0x207;
    const LAYER: u32 = 1 << 18 | 1 << 21;
    let (folder, mut device) = (TempDir::new().unwrap(), vulkan());
    let layer = |flat: f32, instance: f32| {
        picture(|x, y| if is_inside(x, y) { [x, y, flat, instance] } else { [0.0; 4] })
    };
    let layers = [picture(|_, _| [0.0; 4]), layer(10.0, 1.0), layer(10.0, 2.0)].concat();
    let mut layered = job(&folder, &vertices(&CORNERS), false, &layers);
    add_register(&mut layered, VERTEX_OUTPUTS, LAYER);
    (layered["draw"]["instances"], layered["draw"]["first_instance"]) = (json!(2), json!(1));
    run(&mut device, "layers", layered);

    let mut last = job(&folder, &vertices(&CORNERS), false, &layer(12.0, 0.0));
    add_register(&mut last, RASTERIZER_MODE, LAST_VERTEX_PROVOKES);
    run(&mut device, "the last vertex", last);
}
