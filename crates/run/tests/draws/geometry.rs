//! Direct3D's geometry shader: sections 13 and 14 of the specification.

use serde_json::json;

use crate::scene::{On, Scene, only_if};

draws! {
    instances_emit_to_their_own_layers on vulkan,
    a_cut_ends_a_strip on vulkan,
    adjacent_vertices_arrive_in_order on vulkan,
    each_stream_has_its_own_outputs on vulkan,
}

fn instances_emit_to_their_own_layers(on: On) {
    let geometry = "gs_5_0
        dcl_input_siv v[3][0].xyzw, position
        dcl_input vGSInstanceID
        dcl_input vPrim
        dcl_temps 2
        dcl_gsinstances 3
        dcl_inputprimitive triangle
        dcl_stream m0
        dcl_outputtopology trianglestrip
        dcl_output_siv o0.xyzw, position
        dcl_output_siv o1.x, rendertarget_array_index
        dcl_output_sgv o1.y, primitive_id
        dcl_maxout 3
        loop
          uge r1.x, r0.x, l(3)
          breakc_nz r1.x
          mov o0.xyzw, v[r0.x + 0][0].xyzw
          iadd o1.x, -vGSInstanceID.x, l(2)
          imad o1.y, vGSInstanceID.x, l(10), vPrim
          emit_stream m0
          iadd r0.x, r0.x, l(1)
        endloop";
    let pixel = "ps_5_0
        dcl_input_ps_siv constant v1.x, rendertarget_array_index
        dcl_input_ps_sgv constant v1.y, primitive_id
        dcl_output o0.xyzw
        utof o0.xy, v1.xyxx";
    let halves = [[2., -20.], [2., 20.], [-20., 2.], [2., -20.], [2., 20.], [20., 2.]];
    let scene = Scene::new(&[geometry, pixel]).through(&halves);
    scene.with(json!({"textures": {"target": {"layers": 3}}})).run(on).show(|at| {
        [at.layer as f32, (2 - at.layer) as f32 * 10.0 + f32::from(at.x > 2.0), 0.0, 0.0]
    });
}

/// Two strips, over the first and the last column. Joined, they would cover the rest.
fn a_cut_ends_a_strip(on: On) {
    let strip = |left: f32| {
        let corners = [[left, 1.0], [left + 0.5, 1.0], [left, -1.0], [left + 0.5, -1.0]];
        let emit = |[x, y]: [f32; 2]| {
            format!("mov o0.xyzw, l({x:?}, {y:?}, 0.5, 1.0)\nmov o1.xyzw, v[0][1].xyzw\nemit\n")
        };
        corners.map(emit).concat() + "cut\n"
    };
    let geometry = format!(
        "gs_4_0
        dcl_input v[1][1].xyzw
        dcl_inputprimitive point
        dcl_outputtopology trianglestrip
        dcl_output_siv o0.xyzw, position
        dcl_output o1.xyzw
        dcl_maxout 8
        {}{}",
        strip(-1.0),
        strip(0.5)
    );
    let scene = Scene::new(&[&geometry])
        .fitted()
        .with(json!({"draw": {"topology": "point-list", "vertices": 1}}));
    scene.run(on).show(|at| only_if([0, 3].contains(&at.column()), [0.0, 0.0, 5.0, 1.0]));
}

/// Each input vertex becomes a point that shows its number.
fn adjacent_vertices_arrive_in_order(on: On) {
    let places = [[0.5, 0.5], [1.5, 0.5], [2.5, 0.5], [3.5, 0.5], [0.5, 1.5], [1.5, 1.5]];
    let kinds =
        [("lineadj", "line-list-adjacency", 4), ("triangleadj", "triangle-list-adjacency", 6)];
    for (primitive, topology, count) in kinds {
        let emit =
            |vertex| format!("mov o0.xyzw, v[{vertex}][0].xyzw\nmov o1.x, l({vertex}.5)\nemit\n");
        let geometry = format!(
            "gs_4_0
            dcl_input_siv v[{count}][0].xyzw, position
            dcl_inputprimitive {primitive}
            dcl_outputtopology pointlist
            dcl_output_siv o0.xyzw, position
            dcl_output o1.xyzw
            dcl_maxout 6
            {}",
            (0..count).map(emit).collect::<String>()
        );
        let scene = Scene::new(&[&geometry]).through(&places[..count]);
        scene.with(json!({"draw": {"topology": topology}})).run(on).show(|at| {
            let number = 4 * at.row() + at.column();
            only_if(number < count, [number as f32 + 0.5, 0.0, 0.0, 0.0])
        });
    }
}

fn each_stream_has_its_own_outputs(on: On) {
    let geometry = "gs_5_0
        dcl_input_siv v[1][0].xyzw, position
        dcl_input v[1][1].xyzw
        dcl_inputprimitive point
        dcl_stream m0
        dcl_outputtopology pointlist
        dcl_output_siv o0.xyzw, position
        dcl_output o1.xyzw
        dcl_stream m2
        dcl_outputtopology pointlist
        dcl_output o0.xy
        dcl_maxout 3
        mov o0.xy, v[0][1].yxxx
        emit_stream m2
        mov o0.xyzw, v[0][0].xyzw
        mov o1.xyzw, v[0][1].xyzw
        emit_stream m0
        mov o0.xy, -v[0][1].xyxx
        emit_stream m2";
    let scene = Scene::new(&[geometry]).through(&[[0.5, 1.5], [2.5, 3.5]]).with(json!({
        "draw": {"topology": "point-list", "stream_output": ["first", "third"], "geometry": {
            "shader": "",
            "options": {"dxbc": {"stream_output": [
                {"semantic": "TEXCOORD", "index": 1, "components": 1},
                {"stream": 2, "semantic": "TEXCOORD", "components": 2, "buffer": 1},
            ]}},
        }},
        "buffers": {"first": {"zeros": 12}, "third": {"zeros": 32}},
    }));
    let pictures = scene.run(on);
    pictures.show(|at| only_if(at.y == at.x + 1.0 && at.column() % 2 == 0, [at.x, at.y, 0.0, 1.0]));
    assert_eq!(pictures.floats("first"), [0.5, 2.5, 0.0]);
    assert_eq!(pictures.floats("third"), [1.5, 0.5, -0.5, -1.5, 3.5, 2.5, -2.5, -3.5]);
}
