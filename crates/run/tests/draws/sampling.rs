//! Every way in which a Direct3D shader reads a texture: sections 7.18 and 22.4 of the specification.
//!
//! A colour texel holds its own x, y, level, and layer or slice, so a result says what was read.

use serde_json::{Value, json};

use crate::scene::{On, Place, Scene};

draws! {
    the_level_comes_from_derivatives_a_bias_gradients_or_the_shader,
    a_clamp_raises_the_level,
    offsets_count_texels_of_the_level,
    layers_round_to_even_and_are_clamped,
    lines_and_volumes_are_filtered,
    a_direction_picks_the_face_of_a_cube,
    the_level_is_told_clamped_and_not,
    comparisons_are_filtered,
    gathers_go_round_from_the_lower_left,
    gathers_compare_each_texel,
    loads_out_of_range_are_zero,
    samples_are_loaded_one_by_one,
    a_texture_of_one_sample_is_a_plain_one,
    sizes_of_a_missing_level_are_zero,
    vertex_shaders_sample_too,
}

/// 8 texels along each axis, and 3 levels.
pub fn numbered(axes: usize, layers: u32) -> Value {
    let mut texels = Vec::new();
    for level in 0..3 {
        let [width, height, depth] = [0, 1, 2].map(|axis| if axis < axes { 8 >> level } else { 1 });
        for index in 0..width * height * depth * layers {
            texels.extend([index % width, index / width % height, level, index / width / height]);
        }
    }
    json!({"format": "rgba32float", "size": vec![8; axes], "layers": layers, "levels": 3, "f32": texels})
}

/// 8 by 8 texels of (x + 8y) / 64, and then a level of ones.
pub fn depths() -> Value {
    let texels: Vec<_> = (0..80).map(|index| (index as f32 / 64.0).min(1.0)).collect();
    json!({"format": "depth32float", "size": [8, 8], "levels": 2, "f32": texels})
}

/// In `code`, `r0.xy` goes from 0 to 1 across the target, so a pixel is two texels of the first level.
pub fn reading(dimension: &str, texture: Value, code: &str) -> Scene {
    let compares = code.contains("_c ") || code.contains("_c_");
    let pixel = format!(
        "ps_5_0
        dcl_resource_{dimension} (float,float,float,float) t0
        dcl_sampler s0, mode_{}
        dcl_input_ps_siv linear noperspective v0.xy, position
        dcl_output o0.xyzw
        dcl_temps 2
        mul r0.xy, v0.xyxx, l(0.25, 0.25, 0.0, 0.0)
        {code}",
        if compares { "comparison" } else { "default" }
    );
    let sampler = json!({"filter": "linear", "compare": compares.then_some("less")});
    Scene::new(&[&pixel]).with(json!({"textures": {"t0": texture}, "samplers": {"s0": sampler}}))
}

fn flat(code: &str) -> Scene {
    reading("texture2d", numbered(2, 1), code)
}

/// What linear filtering gives at one level, with an offset in its texels.
pub fn filtered(at: Place, level: u32, offset: [f32; 2]) -> [f32; 4] {
    let size = (8 >> level) as f32;
    let along =
        |pixel: f32, offset: f32| (pixel / 4.0 * size - 0.5 + offset).clamp(0.0, size - 1.0);
    [along(at.x, offset[0]), along(at.y, offset[1]), level as f32, 0.0]
}

fn the_level_comes_from_derivatives_a_bias_gradients_or_the_shader(on: On) {
    for (code, level) in [
        ("sample o0.xyzw, r0.xyxx, t0.xyzw, s0", 1),
        ("sample_b o0.xyzw, r0.xyxx, t0.xyzw, s0, l(-1.0)", 0),
        ("sample_b o0.xyzw, r0.xyxx, t0.xyzw, s0, l(1.0)", 2),
        ("sample_l o0.xyzw, r0.xyxx, t0.xyzw, s0, l(9.0)", 2),
        ("sample_l_s o0.xyzw, null, r0.xyxx, t0.xyzw, s0, l(0.0)", 0),
        (
            "sample_d o0.xyzw, r0.xyxx, t0.xyzw, s0, l(0.125, 0.0, 0.0, 0.0), l(0.0, 0.5, 0.0, 0.0)",
            2,
        ),
    ] {
        flat(code).run(on).show(|at| filtered(at, level, [0.0; 2]));
    }
    flat("sample_l o0.xyzw, r0.xyxx, t0.zzzz, s0, l(0.25)").run(on).show(|_| [0.25; 4]);
}

fn a_clamp_raises_the_level(on: On) {
    for (code, level) in [
        ("sample_cl_s o0.xyzw, null, r0.xyxx, t0.xyzw, s0, l(2.0)", 2),
        ("sample_b_cl_s o0.xyzw, null, r0.xyxx, t0.xyzw, s0, l(-1.0), l(1.0)", 1),
        (
            "sample_d_cl_s o0.xyzw, null, r0.xyxx, t0.xyzw, s0, l(0.5, 0.0, 0.0, 0.0), l(0.0), l(1.0)",
            2,
        ),
    ] {
        flat(code).run(on).show(|at| filtered(at, level, [0.0; 2]));
    }
}

fn offsets_count_texels_of_the_level(on: On) {
    let implicit = flat("sample_aoffimmi(1,-2,0) o0.xyzw, r0.xyxx, t0.xyzw, s0");
    implicit.run(on).show(|at| filtered(at, 1, [1.0, -2.0]));
    let explicit = flat("sample_l_aoffimmi(-3,2,0) o0.xyzw, r0.xyxx, t0.xyzw, s0, l(0.0)");
    explicit.run(on).show(|at| filtered(at, 0, [-3.0, 2.0]));
}

/// The columns ask for the layers 0.5, 1.5, 2.5 and 3.5.
fn layers_round_to_even_and_are_clamped(on: On) {
    let code = "mov r0.z, v0.x\nsample o0.xyzw, r0.xyzx, t0.wwww, s0";
    reading("texture2darray", numbered(2, 4), code)
        .run(on)
        .show(|at| [[0., 2., 2., 3.][at.column()]; 4]);
    let code = "mov r0.y, v0.x\nsample o0.xyzw, r0.xyxx, t0.wwww, s0";
    reading("texture1darray", numbered(1, 4), code)
        .run(on)
        .show(|at| [[0., 2., 2., 3.][at.column()]; 4]);
}

fn lines_and_volumes_are_filtered(on: On) {
    let line = reading("texture1d", numbered(1, 1), "sample o0.xyzw, r0.xxxx, t0.xyzw, s0");
    line.run(on).show(|at| [at.x - 0.5, 0.0, 1.0, 0.0]);
    let code = "mov r0.z, l(0.5)\nsample_l_aoffimmi(0,0,1) o0.xyzw, r0.xyzx, t0.xyzw, s0, l(0.0)";
    reading("texture3d", numbered(3, 1), code)
        .run(on)
        .show(|at| [2.0 * at.x - 0.5, 2.0 * at.y - 0.5, 0.0, 4.5]);
}

/// Each direction is a quarter of its face along s from the centre, and an eighth back along t.
fn a_direction_picks_the_face_of_a_cube(on: On) {
    let directions = [
        "1.0, 0.25, -0.5",
        "-1.0, 0.25, 0.5",
        "0.5, 1.0, -0.25",
        "0.5, -1.0, 0.25",
        "0.5, 0.25, 1.0",
        "-0.5, 0.25, -1.0",
    ];
    for (face, direction) in directions.into_iter().enumerate() {
        let code = format!("sample_l o0.xyzw, l({direction}, 1.0), t0.xyzw, s0, l(0.0)");
        let (dimension, cube) = [("texturecube", 0), ("texturecubearray", 1)][face % 2];
        let scene = reading(dimension, numbered(2, 6 + 6 * cube), &code);
        scene.run(on).show(|_| [5.5, 2.5, 0.0, face as f32 + 6.0 * cube as f32]);
    }
}

fn the_level_is_told_clamped_and_not(on: On) {
    for (scale, expected) in [(8.0, [2.0, 4.0, 0.0, 0.0]), (0.125, [0.0, -2.0, 0.0, 0.0])] {
        let code = format!("mul r0.xy, r0.xyxx, l({scale:?})\nlod o0.xyzw, r0.xyxx, t0.xyzw, s0");
        flat(&code).run(on).show(|_| expected);
    }
}

/// The four texels around a pixel's centre, moved by an offset, in the order of a gather.
pub fn around(at: Place, [right, down]: [i32; 2]) -> [[f32; 2]; 4] {
    let [left, top] = [2 * at.column() as i32 + right, 2 * at.row() as i32 + down];
    [[0, 1], [1, 1], [1, 0], [0, 0]]
        .map(|[x, y]| [left + x, top + y].map(|it| it.clamp(0, 7) as f32))
}

/// It lies between texels 18 and 19.
const REFERENCE: &str = "l(0.29)";

pub fn compared(at: Place, offset: [i32; 2]) -> [f32; 4] {
    around(at, offset).map(|[x, y]| f32::from(x + 8.0 * y > 18.5))
}

fn comparisons_are_filtered(on: On) {
    let share = |at, offset| [compared(at, offset).iter().sum::<f32>() / 4.0; 4];
    let comparing = |opcode| {
        reading(
            "texture2d",
            depths(),
            &format!("{opcode} o0.xyzw, r0.xyxx, t0.xxxx, s0, {REFERENCE}"),
        )
    };
    comparing("sample_c_lz").run(on).show(|at| share(at, [0, 0]));
    comparing("sample_c_lz_aoffimmi(1,-1,0)").run(on).show(|at| share(at, [1, -1]));
    comparing("sample_c").run(on).show(|_| [1.0; 4]);
}

fn gathers_go_round_from_the_lower_left(on: On) {
    for (code, offset, channel) in [
        ("gather4 o0.xyzw, r0.xyxx, t0.xyzw, s0.x", [0, 0], 0),
        ("gather4_aoffimmi(-1,2,0) o0.xyzw, r0.xyxx, t0.xyzw, s0.y", [-1, 2], 1),
        // Six signed bits of each count: 1 and -3.
        ("gather4_po o0.xyzw, r0.xyxx, l(65, 61, 0, 0), t0.xyzw, s0.y", [1, -3], 1),
    ] {
        flat(code).run(on).show(|at| around(at, offset).map(|texel| texel[channel]));
    }
    let code = "ftoi r1.x, -v0.y\ngather4_po o0.xyzw, r0.xyxx, r1.xyxx, t0.xyzw, s0.x";
    flat(code).run(on).show(|at| around(at, [-(at.row() as i32), 0]).map(|[x, _]| x));
    let code = "mov r0.z, l(1.0)\ngather4 o0.xyzw, r0.xyzx, t0.xyzw, s0.w";
    reading("texture2darray", numbered(2, 2), code).run(on).show(|_| [1.0; 4]);
    let code = "gather4 o0.xyzw, l(0.5, 0.25, 1.0, 0.0), t0.xyzw, s0.x";
    reading("texturecube", numbered(2, 6), code).run(on).show(|_| [5.0, 6.0, 6.0, 5.0]);
}

fn gathers_compare_each_texel(on: On) {
    let code = format!("gather4_c o0.xyzw, r0.xyxx, t0.xyzw, s0.x, {REFERENCE}");
    reading("texture2d", depths(), &code).run(on).show(|at| compared(at, [0, 0]));
    let code = format!(
        "ftoi r1.x, v0.y\ngather4_po_c o0.xyzw, r0.xyxx, r1.xyxx, t0.xyzw, s0.x, {REFERENCE}"
    );
    reading("texture2d", depths(), &code).run(on).show(|at| compared(at, [at.row() as i32, 0]));
}

/// The rows load from the levels 0 to 3, of 8, 4, 2 and no texels.
fn loads_out_of_range_are_zero(on: On) {
    let code = "ftoi r1.xw, v0.xxxy\nld_aoffimmi(-1,1,0) o0.xyzw, r1.xyzw, t0.xyzw";
    flat(code).run(on).show(|at| match (at.column(), at.row()) {
        (0, _) | (_, 3) | (3, 2) => [0.0; 4],
        (column, level) => [column as f32 - 1.0, 1.0, level as f32, 0.0],
    });
}

fn samples_are_loaded_one_by_one(on: On) {
    let values: Vec<_> = (0..64).collect();
    let texture = json!({"format": "r8unorm", "size": [4, 4], "samples": 4, "u8": values});
    let code = "ftoi r1.xy, v0.xyxx
        ldms r0.x, r1.xyzz, t0.xyzw, r1.y
        mul o0.x, r0.x, l(255.0)
        sampleinfo o0.y, t0.xxxx
        samplepos o0.zw, t0.xxxy, l(3)";
    reading("texture2dms(4)", texture, code)
        .run(on)
        .show(|at| [(16 * at.row() + 4 * at.column() + at.row()) as f32, 4.0, 0.125, 0.375]);
}

fn a_texture_of_one_sample_is_a_plain_one(on: On) {
    let texture = json!({"format": "r32float", "size": [4, 1], "f32": [5, 6, 7, 8]});
    let code = "ftoi r1.x, v0.x\nldms o0.x, r1.xyzz, t0.xyzw, l(0)\nsampleinfo o0.y, t0.xxxx";
    reading("texture2dms(1)", texture, code).run(on).show(|at| [at.x + 4.5, 1.0, 0.0, 0.0]);
}

fn sizes_of_a_missing_level_are_zero(on: On) {
    let code = "ftou r1.x, v0.x\nresinfo o0.xyzw, r1.x, t0.xyzw";
    reading("texture2darray", numbered(2, 5), code).run(on).show(|at| match at.column() {
        3 => [0.0, 0.0, 0.0, 3.0],
        level => [(8 >> level) as f32, (8 >> level) as f32, 5.0, 3.0],
    });
}

fn vertex_shaders_sample_too(on: On) {
    let vertex = "vs_5_0
        dcl_resource_texture2d (float,float,float,float) t0
        dcl_sampler s0, mode_default
        dcl_input v0.xyzw
        dcl_output_siv o0.xyzw, position
        dcl_output o1.xyzw
        mov o0.xyzw, v0.xyzw
        sample_l o1.xyzw, l(0.5, 0.25, 0.0, 0.0), t0.xyzw, s0, l(1.0)";
    let fields =
        json!({"textures": {"t0": numbered(2, 1)}, "samplers": {"s0": {"filter": "linear"}}});
    Scene::new(&[vertex]).with(fields).run(on).show(|_| [1.5, 0.5, 1.0, 0.0]);
}
