//! Filters and comparisons that some host's samplers lack: sections 7.18 and 22.4 of the specification.

use serde_json::{Value, json};

use crate::sampling::{compared, depths, filtered, numbered, reading};
use crate::scene::{On, Place, Scene};

draws! {
    a_colour_texture_is_compared,
    each_comparison_passes_as_it_is_named,
    fractions_clamp_the_reference,
    depth_is_filtered_within_and_between_levels,
    depth_has_only_red,
    one_sampler_filters_depth_and_colour,
    a_comparison_takes_a_clamp,
    every_shape_is_filtered_without_the_host,
    alpha_out_of_range_depends_on_the_format,
}

fn colors() -> Value {
    let mut texture = depths();
    texture["format"] = "r32float".into();
    texture
}

fn a_colour_texture_is_compared(on: On) {
    let share = |at, offset| [compared(at, offset).iter().sum::<f32>() / 4.0; 4];
    let run = |code: &str| reading("texture2d", colors(), &format!("{code}, l(0.29)")).run(on);
    run("sample_c_lz o0.xyzw, r0.xyxx, t0.xxxx, s0").show(|at| share(at, [0, 0]));
    run("sample_c_lz_aoffimmi(1,-1,0) o0.xyzw, r0.xyxx, t0.xxxx, s0").show(|at| share(at, [1, -1]));
    run("sample_c o0.xyzw, r0.xyxx, t0.xxxx, s0").show(|_| [1.0; 4]);
    run("gather4_c o0.xyzw, r0.xyxx, t0.xyzw, s0.x").show(|at| compared(at, [0, 0]));
}

/// The columns hold 0, 1, 2 and 3, and the reference is 1.
fn each_comparison_passes_as_it_is_named(on: On) {
    let texture = json!({"format": "r32float", "size": [4, 1], "f32": [0, 1, 2, 3]});
    for (compare, passes) in [
        ("never", [0., 0., 0., 0.]),
        ("less", [0., 0., 1., 1.]),
        ("equal", [0., 1., 0., 0.]),
        ("less_equal", [0., 1., 1., 1.]),
        ("greater", [1., 0., 0., 0.]),
        ("not_equal", [1., 0., 1., 1.]),
        ("greater_equal", [1., 1., 0., 0.]),
        ("always", [1., 1., 1., 1.]),
    ] {
        reading("texture2d", texture.clone(), "sample_c_lz o0.xyzw, r0.xyxx, t0.xxxx, s0, l(1.0)")
            .with(json!({"samplers": {"s0": {"filter": "nearest", "compare": compare}}}))
            .run(on)
            .show(|at| [passes[at.column()]; 4]);
    }
}

fn fractions_clamp_the_reference(on: On) {
    let texture = json!({"format": "r16unorm", "size": [2, 1], "u32": [0xffff_0000_u32]});
    reading("texture2d", texture, "sample_c_lz o0.xyzw, r0.xyxx, t0.xxxx, s0, l(7.0)")
        .with(json!({"samplers": {"s0": {"filter": "nearest", "compare": "less_equal"}}}))
        .run(on)
        .show(|at| [f32::from(at.x > 2.0); 4]);
}

fn depth_at(at: Place, offset: [f32; 2]) -> f32 {
    let [x, y, ..] = filtered(at, 0, offset);
    (x + 8.0 * y) / 64.0
}

fn depth_is_filtered_within_and_between_levels(on: On) {
    let scene = |code| reading("texture2d", depths(), code);
    let first = scene("sample_l_aoffimmi(-2,1,0) o0.xyzw, r0.xyxx, t0.xyzw, s0, l(0.0)");
    first.run(on).show(|at| [depth_at(at, [-2.0, 1.0]), 0.0, 0.0, 1.0]);
    let between = || scene("sample_l o0.xyzw, r0.xyxx, t0.xxxx, s0, l(0.25)");
    between().run(on).show(|at| [0.75 * depth_at(at, [0.0; 2]) + 0.25; 4]);
    let whole = between().with(json!({"samplers": {"s0": {"mip_filter": "nearest"}}}));
    whole.run(on).show(|at| [depth_at(at, [0.0; 2]); 4]);
    scene("sample o0.xyzw, r0.xyxx, t0.xxxx, s0").run(on).show(|_| [1.0; 4]);
    // The corner lies between the texels 0, 7, 56 and 63.
    let wrapped = scene("sample_l o0.xyzw, l(0.0), t0.xxxx, s0, l(0.0)");
    wrapped
        .with(json!({"samplers": {"s0": {"address": "repeat"}}}))
        .run(on)
        .show(|_| [31.5 / 64.0; 4]);
}

fn depth_has_only_red(on: On) {
    for (channel, value) in [("y", 0.0), ("z", 0.0), ("w", 1.0)] {
        let code = format!("gather4 o0.xyzw, r0.xyxx, t0.xyzw, s0.{channel}");
        reading("texture2d", depths(), &code).run(on).show(|_| [value; 4]);
    }
}

fn one_sampler_filters_depth_and_colour(on: On) {
    let code = "dcl_resource_texture2d (float,float,float,float) t1
        sample_l o0.xyz, r0.xyxx, t1.xyzw, s0, l(0.0)
        sample_l o0.w, r0.xyxx, t0.xxxx, s0, l(0.0)";
    let scene =
        reading("texture2d", depths(), code).with(json!({"textures": {"t1": numbered(2, 1)}}));
    scene.run(on).show(|at| [2.0 * at.x - 0.5, 2.0 * at.y - 0.5, 0.0, depth_at(at, [0.0; 2])]);
}

/// The coordinates alone ask for the first level, where nothing passes.
fn a_comparison_takes_a_clamp(on: On) {
    let code = "mul r0.xy, r0.xyxx, l(0.125)\nsample_c_cl_s o0.xyzw, null, r0.xyxx, t0.xxxx, s0, l(0.9), l(1.0)";
    reading("texture2d", depths(), code).run(on).show(|_| [1.0; 4]);
}

fn every_shape_is_filtered_without_the_host(on: On) {
    let unfilterable = |dimension, texture, code: &str| -> Scene {
        reading(dimension, texture, code)
            .with(json!({"options": {"resources": {"t0": {"filterable": false}}}}))
    };
    let line = unfilterable("texture1d", numbered(1, 1), "sample o0.xyzw, r0.xxxx, t0.xyzw, s0");
    line.run(on).show(|at| [at.x - 0.5, 0.0, 1.0, 0.0]);
    let code = "mov r0.z, l(0.5)\nsample_l_aoffimmi(0,0,1) o0.xyzw, r0.xyzx, t0.xyzw, s0, l(0.0)";
    let volume = unfilterable("texture3d", numbered(3, 1), code);
    volume.run(on).show(|at| [2.0 * at.x - 0.5, 2.0 * at.y - 0.5, 0.0, 4.5]);
    for (direction, expected) in [
        ("1.0, 0.25, -0.5", [5.5, 2.5, 0.0, 6.0]),
        ("0.5, -1.0, 0.25", [5.5, 2.5, 0.0, 9.0]),
        ("-1.0, 0.5, -2.0", [5.5, 2.5, 0.0, 11.0]),
        // On the edge between the last column of +z and the first of +x.
        ("1.0, 0.125, 1.0", [3.5, 3.0, 0.0, 8.0]),
    ] {
        let code = format!("sample_l o0.xyzw, l({direction}, 1.0), t0.xyzw, s0, l(0.0)");
        unfilterable("texturecubearray", numbered(2, 12), &code).run(on).show(|_| expected);
    }
}

fn alpha_out_of_range_depends_on_the_format(on: On) {
    for (format, alpha) in [("r32float", 1.0), ("rgba8unorm", 0.0)] {
        let texture = json!({"format": format, "size": [1, 1], "u32": [u32::MAX >> 2]});
        let scene =
            reading("texture2dms(0)", texture, "ldms o0.xyzw, l(5, 0, 0, 0), t0.xyzw, l(0)");
        scene.run(on).show(|_| [0.0, 0.0, 0.0, alpha]);
    }
}
