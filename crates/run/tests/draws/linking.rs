//! Direct3D's stages meet by register and component: section 4.4.3.2 of the specification.

use serde_json::json;

use crate::scene::{On, Place, Scene};

draws! {
    a_register_may_be_cut_in_another_way,
    bits_pass_whatever_their_types,
    a_part_that_is_not_written_leaves_the_rest,
    a_system_value_is_read_as_a_plain_one,
    a_geometry_shader_reads_the_layer on vulkan,
    a_geometry_shader_sets_the_facing on vulkan,
    attributes_and_targets_keep_their_bits,
}

fn vertex(outputs: &str, code: &str) -> String {
    format!(
        "// Output signature:\n// ---\n// SV_Position 0 xyzw 0 POS float xyzw\n{outputs}\n//
        vs_5_0
        dcl_input v0.xyzw
        dcl_input v1.xyzw
        mov o0.xyzw, v0.xyzw
        {code}"
    )
}

fn pixel(inputs: &str, code: &str) -> String {
    format!("// Input signature:\n// ---\n{inputs}\n//\nps_5_0\ndcl_output o0.xyzw\n{code}")
}

const WHOLE: &str = "// A 0 xyzw 1 NONE float xyzw";
const PIECES: &str = "// C 0 x 1 NONE float x\n// B 0 yz 1 NONE float yz\n// A 0 w 1 NONE float w";

fn a_register_may_be_cut_in_another_way(on: On) {
    for (outputs, inputs) in [(WHOLE, PIECES), (PIECES, WHOLE)] {
        let reader = pixel(inputs, "dcl_input_ps linear v1.xyzw\nmov o0.xyzw, v1.xyzw");
        let scene = Scene::new(&[&vertex(outputs, "mov o1.xyzw, v1.xyzw"), &reader]);
        scene.run(on).show(Place::perspective);
    }
}

fn bits_pass_whatever_their_types(on: On) {
    let outputs = "// A 0 x 1 NONE float x\n// B 0 y 1 NONE uint y\n// C 0 xy 2 NONE int xy";
    let writer = vertex(outputs, "mov o1.xy, l(2.0, 3, 0, 0)\nmov o2.xy, v1.xyxx");
    let code =
        "dcl_input_ps constant v1.x\ndcl_input_ps linear v2.xy\nmov o0.xy, v2.xyxx\nmov o0.z, v1.x";
    let reader = pixel("// A 0 x 1 NONE float x\n// C 0 xy 2 NONE float xy", code);
    let pictures = Scene::new(&[&writer, &reader]).run(on);
    pictures.show(|at| [at.perspective()[0], at.perspective()[1], 2.0, 0.0]);
}

fn a_part_that_is_not_written_leaves_the_rest(on: On) {
    let inputs = format!(
        "{WHOLE}\n// B 0 xy 2 NONE float xy\n// C 0 x 3 NONE uint x\n// D 0 x 4 NONE uint x"
    );
    let code =
        "dcl_input_ps constant v1.xyzw\ndcl_input_ps linear v2.xy\ndcl_input_ps constant v3.x
        dcl_input_ps constant v4.x
        movc o0.xyzw, v1.xxxx, v1.yxyx, v1.zwzw
        movc o0.zw, v1.xxxx, v1.yyyy, v2.xxxy
        movc o0.w, v1.x, v1.x, v3.x";
    let writer = vertex("// A 0 xy 1 NONE float xy", "mov o1.xy, l(2.0, 3.0, 0, 0)");
    Scene::new(&[&writer, &pixel(&inputs, code)]).run(on).show(|_| [3.0, 2.0, 3.0, 2.0]);
}

fn a_system_value_is_read_as_a_plain_one(on: On) {
    let code = "dcl_input_ps linear v0.w\nmov o0.x, v0.w";
    let reader = pixel("// A 0 xyzw 0 NONE float xyzw", code);
    Scene::new(&[&reader]).run(on).show(|at| [at.w(), 0.0, 0.0, 0.0]);
}

fn geometry(declarations: &str, code: &str) -> String {
    let emit = |corner| format!("mov o0.xyzw, v[{corner}][0].xyzw\n{code}\nemit\n");
    format!(
        "gs_4_0
        dcl_input_siv v[3][0].xyzw, position
        dcl_inputprimitive triangle
        dcl_outputtopology trianglestrip
        dcl_output_siv o0.xyzw, position
        dcl_maxout 3
        {declarations}
        {}",
        [0, 1, 2].map(emit).concat()
    )
}

fn a_geometry_shader_reads_the_layer(on: On) {
    let writer = vertex("// SV_RenderTargetArrayIndex 0 x 1 RTINDEX uint x", "mov o1.x, l(1)");
    let declarations = "dcl_input_siv v[3][1].x, rendertarget_array_index
        dcl_output o1.xyzw
        dcl_output_siv o2.x, rendertarget_array_index";
    let middle = geometry(declarations, "mov o1.xyzw, l(1.0)\nmov o2.x, v[0][1].x");
    let scene =
        Scene::new(&[&writer, &middle]).with(json!({"textures": {"target": {"layers": 2}}}));
    scene.run(on).show(|at| [at.layer as f32; 4]);
}

fn a_geometry_shader_sets_the_facing(on: On) {
    let reader = "ps_4_0
        dcl_input_ps_sgv constant v1.x, is_front_face
        dcl_output o0.xyzw
        movc o0.xyzw, v1.xxxx, l(1.0), l(2.0)";
    for (facing, shown) in [(-1, 1.0), (0, 2.0)] {
        let middle =
            geometry("dcl_output_sgv o1.x, is_front_face", &format!("mov o1.x, l({facing})"));
        Scene::new(&[&middle, reader]).run(on).show(|_| [shown; 4]);
    }
}

fn attributes_and_targets_keep_their_bits(on: On) {
    for (attribute, target) in [("rgba32uint", "rgba32sint"), ("rgba32sint", "rgba32uint")] {
        let attributes = json!([
            {"location": 0, "buffer": "positions", "format": "rgba32float"},
            {"location": 1, "buffer": "values", "format": attribute},
        ]);
        let fields =
            json!({"draw": {"attributes": attributes}, "textures": {"target": {"format": target}}});
        Scene::new(&[]).with(fields).run(on).show(|_| [0.0, 0.0, 5.0, 1.0]);
    }
}
