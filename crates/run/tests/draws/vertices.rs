//! What a Direct3D vertex shader reads and writes: sections 8, 14 and 15.4 of the specification.

use serde_json::{Value, json};

use crate::scene::{On, PLAIN_VERTEX, Scene, only_if};

draws! {
    ids_leave_out_the_first_vertex_and_instance,
    the_vertex_id_of_an_indexed_draw_is_the_index,
    missing_channels_of_an_attribute_have_defaults,
    clip_distances_of_two_semantics_all_clip on interpreter vulkan webgpu,
    a_cull_distance_drops_whole_primitives on interpreter vulkan,
    a_vertex_picks_its_layer on interpreter vulkan,
    outputs_are_streamed_in_parts on interpreter vulkan,
}

/// One point for each vertex of each instance, at their two ids, which shows what they fetch.
fn grid(draw: Value) -> Scene {
    let vertex = "vs_5_0
        dcl_input v0.x
        dcl_input v1.x
        dcl_input_sgv v2.x, vertex_id
        dcl_input_sgv v3.x, instance_id
        dcl_output_siv o0.xyzw, position
        dcl_output o1.xyzw
        dcl_temps 1
        utof r0.x, v2.x
        utof r0.y, v3.x
        mad o0.xy, r0.xyxx, l(0.5, -0.5, 0.0, 0.0), l(-0.75, 0.75, 0.0, 0.0)
        mov o0.zw, l(0.0, 0.0, 0.5, 1.0)
        mov o1.x, v0.x
        mov o1.y, v1.x";
    let scene = Scene::new(&[vertex]).fitted().with(json!({
        "draw": {"topology": "point-list", "instances": 2, "first_instance": 5, "attributes": [
            {"location": 0, "buffer": "counting", "format": "r32float"},
            {"location": 1, "buffer": "counting", "format": "r32float", "per_instance": true},
        ]},
        "buffers": {"counting": {"f32": [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]}, "indices": {"u32": [0, 3, 1]}},
    }));
    scene.with(json!({"draw": draw}))
}

fn ids_leave_out_the_first_vertex_and_instance(on: On) {
    grid(json!({"vertices": 3, "first": 4})).run(on).show(|at| {
        only_if(at.x < 3.0 && at.y < 2.0, [at.x.floor() + 4.0, at.y.floor() + 5.0, 0.0, 0.0])
    });
}

fn the_vertex_id_of_an_indexed_draw_is_the_index(on: On) {
    let draw =
        json!({"vertices": 2, "first": 1, "indices": {"buffer": "indices", "base_vertex": 6}});
    grid(draw).run(on).show(|at| {
        only_if(
            at.column() % 2 == 1 && at.y < 2.0,
            [at.x.floor() + 6.0, at.y.floor() + 5.0, 0.0, 0.0],
        )
    });
}

fn missing_channels_of_an_attribute_have_defaults(on: On) {
    let scene = Scene::new(&[]).with(json!({
        "draw": {"attributes": [
            {"location": 0, "buffer": "positions", "format": "rgba32float"},
            {"location": 1, "buffer": "bytes", "format": "rg8unorm", "stride": 4},
        ]},
        "buffers": {"bytes": {"u8": ([51, 102, 7, 7].repeat(3))}},
    }));
    scene.run(on).show(|_| [0.2, 0.4, 0.0, 1.0]);
}

fn clip_distances_of_two_semantics_all_clip(on: On) {
    let vertex = format!(
        "{PLAIN_VERTEX}
        dcl_output_siv o2.xy, clip_distance
        dcl_output_siv o3.x, clip_distance
        add o2.xy, v1.xyxx, l(-1.0, -2.0, 0.0, 0.0)
        add o3.x, -v1.x, l(3.0)"
    );
    let scene = Scene::new(&[&vertex]).through(&[[0., 0.], [8., 0.], [0., 8.]]);
    scene.run(on).show(|at| only_if((1.0..3.0).contains(&at.x) && at.y > 2.0, [0., 0., 0., 1.]));
}

fn a_cull_distance_drops_whole_primitives(on: On) {
    let vertex =
        format!("{PLAIN_VERTEX}\ndcl_output_siv o2.x, cull_distance\nadd o2.x, v1.x, l(-3.0)");
    let halves = [[2., -20.], [2., 20.], [-20., 2.], [2., -20.], [2., 20.], [20., 2.]];
    Scene::new(&[&vertex])
        .through(&halves)
        .run(on)
        .show(|at| only_if(at.x > 2.0, [2., -20., 0., 1.]));
}

fn a_vertex_picks_its_layer(on: On) {
    let vertex = format!(
        "{PLAIN_VERTEX}
        dcl_input_sgv v2.x, instance_id
        dcl_output_siv o2.x, rendertarget_array_index
        ishl o2.x, v2.x, l(1)"
    );
    let scene = Scene::new(&[&vertex]);
    let scene =
        scene.with(json!({"draw": {"instances": 2}, "textures": {"target": {"layers": 3}}}));
    scene.run(on).show(|at| only_if(at.layer != 1, [0., 0., 5., 1.]));
}

fn outputs_are_streamed_in_parts(on: On) {
    let scene = Scene::new(&[]).without(shadelift::Stage::Pixel).with(json!({
        "options": {"dxbc": {"stream_output": [
            {"semantic": "TEXCOORD", "index": 1, "first_component": 1, "components": 2},
            {"components": 1},
            {"semantic": "SV_Position", "first_component": 3, "components": 1},
        ]}},
        "draw": {"colors": [], "stream_output": ["streamed"]},
        "buffers": {"streamed": {"f32": ([-1; 12])}},
    }));
    let expected = [0., 5., -1., 1., 0., 6., -1., 2., 8., 7., -1., 4.];
    assert_eq!(scene.run(on).floats("streamed"), expected);
}
