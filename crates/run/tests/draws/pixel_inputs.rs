//! What a Direct3D pixel shader reads: sections 16.3 to 16.5 and 22.5 of the specification.

use serde_json::json;

use crate::scene::{On, Place, SAMPLES, Scene, only_if};

draws! {
    position_has_w_and_not_its_inverse,
    position_is_the_centre_even_for_each_sample,
    position_can_be_the_sample,
    each_mode_interpolates_at_the_centre,
    sample_modes_interpolate_at_each_sample,
    centroid_modes_stay_inside_the_triangle,
    an_input_is_evaluated_at_an_offset,
    an_input_is_evaluated_at_a_sample_or_the_centroid,
    position_can_be_the_centroid,
    depth_is_the_centres_even_for_each_sample,
    semantics_share_a_register,
    floats_and_integers_share_a_register,
    a_discarded_pixel_still_feeds_derivatives,
    fine_derivatives_differ_by_row,
    front_faces_are_all_ones,
    primitives_are_numbered_in_each_instance on interpreter vulkan webgpu,
    coverage_has_a_bit_for_each_sample,
    the_rasterizer_tells_its_samples,
}

fn position_has_w_and_not_its_inverse(on: On) {
    let pixel = "ps_5_0
        dcl_input_ps_siv linear noperspective v0.xyzw, position
        dcl_output o0.xyzw
        mov o0.xyzw, v0.xyzw";
    Scene::new(&[pixel]).run(on).show(|at| [at.x, at.y, at.depth(), at.w()]);
}

fn position_is_the_centre_even_for_each_sample(on: On) {
    let pixel = "ps_5_0
        dcl_input_ps_siv linear noperspective v0.xy, position
        dcl_input_ps_sgv constant v2.x, sampleIndex
        dcl_output o0.xyzw
        mov o0.xy, v0.xyxx
        utof o0.z, v2.x";
    Scene::new(&[pixel]).multisampled().run(on).show(|at| [at.x, at.y, at.sample as f32, 0.0]);
}

fn position_can_be_the_sample(on: On) {
    let pixel = "ps_5_0
        dcl_input_ps_siv linear noperspective sample v0.xy, position
        dcl_output o0.xyzw
        mov o0.xy, v0.xyxx";
    let pictures = Scene::new(&[pixel]).multisampled().run(on);
    pictures.show(|at| [at.at_sample().x, at.at_sample().y, 0.0, 0.0]);
}

fn showing(mode: &str, instruction: &str) -> Scene {
    Scene::new(&[&format!(
        "ps_5_0\ndcl_input_ps {mode} v1.xyzw\ndcl_output o0.xyzw\n{instruction}"
    )])
}

const COPY: &str = "mov o0.xyzw, v1.xyzw";

fn each_mode_interpolates_at_the_centre(on: On) {
    showing("constant", COPY).run(on).show(|_| [0.0, 0.0, 5.0, 1.0]);
    showing("linear", COPY).run(on).show(Place::perspective);
    showing("linear noperspective", COPY).run(on).show(Place::linear);
    showing("linear", COPY).multisampled().run(on).show(Place::perspective);
    showing("linear centroid", COPY).multisampled().run(on).show(Place::perspective);
}

fn sample_modes_interpolate_at_each_sample(on: On) {
    showing("linear sample", COPY).multisampled().run(on).show(|at| at.at_sample().perspective());
    let linear = showing("linear noperspective sample", COPY);
    linear.multisampled().run(on).show(|at| at.at_sample().linear());
}

/// It covers the first column, and only sample 2 of the second.
fn with_edge(scene: Scene) -> Scene {
    scene.multisampled().through(&[[1.25, -20.0], [1.25, 20.0], [-20.0, 2.0]])
}

fn is_left_of_edge(at: Place) -> bool {
    at.at_sample().x < 1.25
}

fn at_centroid(at: Place) -> [f32; 4] {
    let centroid = if at.column() == 0 { at } else { at.within(SAMPLES[2]) };
    only_if(is_left_of_edge(at), [centroid.x, centroid.y, 0.0, 1.0])
}

fn centroid_modes_stay_inside_the_triangle(on: On) {
    for mode in ["linear centroid", "linear noperspective centroid"] {
        with_edge(showing(mode, COPY)).run(on).show(at_centroid);
    }
    let outside = |at: Place| only_if(is_left_of_edge(at), [at.x, at.y, 0.0, 1.0]);
    with_edge(showing("linear", COPY)).run(on).show(outside);
}

fn an_input_is_evaluated_at_an_offset(on: On) {
    // Four signed bits of each count sixteenths: -8 and 4.
    let scene = showing("linear noperspective", "eval_snapped o0.xyzw, v1.xyzw, l(8, 20, 0, 0)");
    scene.multisampled().run(on).show(|at| at.within([0.0, 0.75]).linear());
    let scene = showing("linear", "eval_snapped o0.xyzw, v1.xyzw, l(8, 20, 0, 0)");
    scene.multisampled().run(on).show(|at| at.within([0.0, 0.75]).perspective());
}

fn an_input_is_evaluated_at_a_sample_or_the_centroid(on: On) {
    let scene = showing("linear centroid", "eval_sample_index o0.xyzw, v1.xyzw, l(1)");
    scene.multisampled().run(on).show(|at| at.within(SAMPLES[1]).perspective());
    with_edge(showing("linear", "eval_centroid o0.xyzw, v1.xyzw")).run(on).show(at_centroid);
}

fn position_can_be_the_centroid(on: On) {
    let pixel = "ps_5_0
        dcl_input_ps_siv linear noperspective centroid v0.xyzw, position
        dcl_output o0.xyzw
        mad o0.xyzw, v0.xyzw, l(1.0, 1.0, 0.0, 1.0), l(0.0)";
    with_edge(Scene::new(&[pixel])).run(on).show(at_centroid);
}

fn depth_is_the_centres_even_for_each_sample(on: On) {
    let pixel = "ps_5_0
        dcl_input_ps_siv linear noperspective v0.z, position
        dcl_input_ps_sgv constant v2.x, sampleIndex
        dcl_output o0.xyzw
        mul o0.x, v0.z, l(8.0)
        utof o0.z, v2.x";
    let pictures = Scene::new(&[pixel]).multisampled().run(on);
    pictures.show(|at| [8.0 * at.depth(), 0.0, at.sample as f32, 0.0]);
}

const PACKED_VERTEX: &str = "// Input signature:
    // ---
    // POSITION 0 xyzw 0 NONE float xyzw
    // VALUE 0 xyzw 1 NONE float xyzw
    //
    // Output signature:
    // ---
    // SV_Position 0 xyzw 0 POS float xyzw
    // A 0 x 1 NONE float x
    // B 0 yz 1 NONE float yz
    // C 0 w 1 NONE float w
    // D 0 x 2 NONE float x
    // E 0 y 2 NONE int y
    // F 0 zw 2 NONE uint zw
    //
    vs_5_0
    dcl_input v0.xyzw
    dcl_input v1.xyzw
    dcl_output_siv o0.xyzw, position
    dcl_output o1.xyzw
    dcl_output o2.xyzw
    mov o0.xyzw, v0.xyzw
    mov o1.xyzw, v1.wyxz
    mov o2.x, v1.z
    ftoi o2.y, -v1.z
    mov o2.zw, l(0, 0, 0x7fc00123, 1)";

fn packed_pixel(code: &str) -> String {
    let (start, end) =
        (PACKED_VERTEX.find("// Output").unwrap(), PACKED_VERTEX.find("vs_5").unwrap());
    let inputs = PACKED_VERTEX[start..end].replace("Output", "Input");
    format!("{inputs}ps_5_0\ndcl_output o0.xyzw\n{code}")
}

fn semantics_share_a_register(on: On) {
    let pixel = packed_pixel("dcl_input_ps linear v1.zw\nmov o0.xyzw, v1.zwzw");
    Scene::new(&[PACKED_VERTEX, &pixel]).run(on).show(|at| {
        let [x, _, z, _] = at.perspective();
        [x, z, x, z]
    });
}

/// A NaN and a denormal keep their bits.
fn floats_and_integers_share_a_register(on: On) {
    let pixel = packed_pixel(
        "dcl_input_ps constant v2.xyzw
        dcl_temps 1
        mov o0.x, v2.x
        and r0.yzw, v2.xyzw, l(0, -1, 0xfff, -1)
        itof o0.yzw, r0.xyzw",
    );
    Scene::new(&[PACKED_VERTEX, &pixel]).run(on).show(|_| [5.0, -5.0, 0x123 as f32, 1.0]);
}

fn a_discarded_pixel_still_feeds_derivatives(on: On) {
    let pixel = "ps_5_0
        dcl_input_ps_siv linear noperspective v0.xy, position
        dcl_output o0.xyzw
        dcl_temps 1
        ftou r0.x, v0.x
        and r0.x, r0.x, l(1)
        discard_nz r0.x
        mul r0.xy, v0.xyxx, l(3.0, 5.0, 0.0, 0.0)
        deriv_rtx_coarse o0.x, r0.x
        deriv_rty_coarse o0.y, r0.y
        deriv_rtx_fine o0.z, r0.x
        deriv_rty_fine o0.w, r0.y";
    Scene::new(&[pixel]).run(on).show(|at| only_if(at.column() % 2 == 0, [3.0, 5.0, 3.0, 5.0]));
}

fn fine_derivatives_differ_by_row(on: On) {
    let pixel = "ps_5_0
        dcl_input_ps_siv linear noperspective v0.xy, position
        dcl_output o0.xyzw
        dcl_temps 1
        mul r0.x, v0.x, v0.y
        deriv_rtx_fine o0.x, r0.x
        deriv_rty_fine o0.y, r0.x";
    Scene::new(&[pixel]).run(on).show(|at| [at.y, at.x, 0.0, 0.0]);
}

/// The left half clockwise, and then the right half the other way.
const HALVES: [[f32; 2]; 6] = [[2., -20.], [2., 20.], [-20., 2.], [2., -20.], [2., 20.], [20., 2.]];

fn front_faces_are_all_ones(on: On) {
    let pixel = "ps_5_0
        dcl_input_ps_sgv constant v2.x, is_front_face
        dcl_output o0.xyzw
        itof o0.xyzw, v2.xxxx";
    for counter_clockwise in [false, true] {
        let scene = Scene::new(&[pixel]).through(&HALVES);
        let pictures =
            scene.with(json!({"draw": {"counter_clockwise": counter_clockwise}})).run(on);
        pictures.show(|at| only_if((at.x < 2.0) != counter_clockwise, [-1.0; 4]));
    }
}

fn primitives_are_numbered_in_each_instance(on: On) {
    let pixel = "ps_5_0
        dcl_input_ps_sgv constant v2.x, primitive_id
        dcl_output o0.xyzw
        utof o0.xyzw, v2.xxxx";
    let scene = Scene::new(&[pixel]).through(&HALVES).with(json!({"draw": {"instances": 2}}));
    scene.run(on).show(|at| only_if(at.x > 2.0, [1.0; 4]));
}

fn coverage_has_a_bit_for_each_sample(on: On) {
    let pixel = "ps_5_0\ndcl_input vCoverage\ndcl_output o0.xyzw\nutof o0.xyzw, vCoverage.xxxx";
    let mask = |at: Place| if at.column() == 0 { 0b1111 } else { 0b0100 };
    with_edge(Scene::new(&[pixel]))
        .run(on)
        .show(|at| only_if(is_left_of_edge(at), [mask(at) as f32; 4]));
}

fn the_rasterizer_tells_its_samples(on: On) {
    let pixel = "ps_5_0
        dcl_input_ps_sgv constant v2.x, sampleIndex
        dcl_output o0.xyzw
        samplepos o0.xy, rasterizer.xyxx, v2.x
        sampleinfo o0.z, rasterizer.xxxx";
    Scene::new(&[pixel]).multisampled().run(on).show(|at| {
        let [x, y] = SAMPLES[at.sample];
        [x - 0.5, y - 0.5, 4.0, 0.0]
    });
}
