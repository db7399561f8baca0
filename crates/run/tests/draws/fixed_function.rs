//! The parts of a draw that no shader decides.

use serde_json::json;

use crate::scene::{On, Place, Scene, only_if};

draws! {
    lines_leave_out_their_last_pixel,
    strips_lead_with_their_first_vertex,
    fans_lead_with_their_rim on interpreter vulkan,
    adjacent_vertices_are_not_drawn on interpreter vulkan,
    a_triangle_that_passes_the_eye_is_clipped,
    stencil_and_depth_decide_each_sample,
    a_draw_goes_to_one_level_and_layer,
}

const LINEAR_PIXEL: &str = "ps_5_0
    dcl_input_ps linear v1.xyzw
    dcl_output o0.xyzw
    mov o0.xyzw, v1.xyzw";

fn lines_leave_out_their_last_pixel(on: On) {
    let scene = Scene::new(&[LINEAR_PIXEL]).through(&[[0.5, 0.5], [3.5, 0.5], [3.5, 3.5]]);
    scene.with(json!({"draw": {"topology": "line-strip"}})).run(on).show(|at| {
        only_if(at.row() == 0 || (at.column() == 3 && at.row() < 3), [at.x, at.y, 0.0, 1.0])
    });
}

fn strips_lead_with_their_first_vertex(on: On) {
    let scene = Scene::new(&[]).through(&[[0., 0.], [4.5, 0.], [0., 4.5], [4.5, 4.5]]);
    let scene = scene.with(json!({"draw": {"topology": "triangle-strip", "cull": "back"}}));
    scene.run(on).show(|at| [if at.x + at.y < 4.5 { 0.0 } else { 4.5 }, 0.0, 0.0, 1.0]);
}

fn fans_lead_with_their_rim(on: On) {
    let scene = Scene::new(&[]).through(&[[4.5, 0.], [4.5, 4.5], [0., 4.5], [0., 0.]]);
    let scene = scene.with(json!({"draw": {"topology": "triangle-fan", "cull": "back"}}));
    scene.run(on).show(|at| [if at.x + at.y < 4.5 { 0.0 } else { 4.5 }, 4.5, 0.0, 1.0]);
}

fn adjacent_vertices_are_not_drawn(on: On) {
    let far = [9.0, 9.0];
    let scene =
        Scene::new(&[LINEAR_PIXEL]).through(&[[0., 0.], far, [4.5, 0.], far, [0., 4.5], far]);
    let scene = scene.with(json!({"draw": {"topology": "triangle-list-adjacency"}}));
    scene.run(on).show(|at| only_if(at.x + at.y < 4.5, [at.x, at.y, 0.0, 1.0]));
}

/// A floor at y = -1 that starts at w = 8, with w as its value. A row at y / w shows w.
fn a_triangle_that_passes_the_eye_is_clipped(on: On) {
    let corners = [[-64.0, 8.0], [64.0, 8.0], [0.0, -8.0]];
    let positions = corners.map(|[x, w]: [f32; 2]| [x, -1.0, w - 0.5, w]);
    let values = corners.map(|[_, w]| [w; 4]);
    let scene = Scene::new(&[LINEAR_PIXEL]).fitted().with(json!({"buffers": {
        "positions": {"f32": positions.as_flattened()},
        "values": {"f32": values.as_flattened()},
    }}));
    scene.run(on).show(|at| only_if(at.y > 2.0, [1.0 / (at.y / 2.0 - 1.0); 4]));
}

/// Stencil passes in the odd samples, and depth in the right half.
fn stencil_and_depth_decide_each_sample(on: On) {
    for samples in [1, 4] {
        let stored: Vec<_> = (0..16 * samples).map(|index| 2 + index % 2).collect();
        let depths: Vec<_> = (0..16 * samples).map(|index| index / samples % 4 / 2).collect();
        let scene = Scene::new(&[]).multisampled().with(json!({
            "draw": {
                "depth": {"texture": "depth", "compare": "less"},
                "stencil": {
                    "texture": "stencil", "compare": "equal", "reference": 3,
                    "pass": "increment-wrap", "fail": "invert", "depth_fail": "zero",
                },
            },
            "textures": {
                "target": {"samples": samples},
                "depth": {"format": "depth32float", "size": [4, 4], "samples": samples, "f32": depths},
                "stencil": {"format": "r8uint", "size": [4, 4], "samples": samples, "u8": stored},
            },
        }));
        let is_odd = |at: Place| (at.column() * samples + at.sample) % 2 == 1;
        let passes = |at: Place| is_odd(at) && at.x > 2.0;
        let pictures = scene.run(on);
        pictures.show(|at| only_if(passes(at), [0.0, 0.0, 5.0, 1.0]));
        pictures.show_in("stencil", |at| {
            [if is_odd(at) { 4.0 * f32::from(passes(at)) } else { 253.0 }]
        });
        pictures.show_in("depth", |at| match (passes(at), samples) {
            (true, 1) => [at.depth()],
            (true, _) => [at.at_sample().depth()],
            _ => [f32::from(at.x > 2.0)],
        });
    }
}

fn a_draw_goes_to_one_level_and_layer(on: On) {
    let scene = Scene::new(&[]).with(json!({
        "draw": {"level": 1, "layer": 1},
        "textures": {"target": {"size": [2, 2], "layers": 2, "levels": 2, "zeros": 160}},
    }));
    let mut expected = vec![0.0; 36];
    expected.extend([0.0, 0.0, 5.0, 1.0]);
    assert_eq!(scene.run(on).floats("target"), expected);
}
