//! What a Direct3D pixel shader writes: sections 16.9 and 17 of the specification.

use serde_json::json;

use crate::scene::{On, Scene, only_if};

draws! {
    targets_go_by_register,
    written_depth_is_tested_and_kept,
    conservative_depth_is_written,
    an_early_test_keeps_the_depth_of_discarded_pixels on interpreter vulkan webgpu,
    written_coverage_masks_samples,
    a_written_stencil_reference_replaces_the_draws on interpreter vulkan,
    the_second_source_is_a_blend_factor on interpreter vulkan webgpu,
    a_discarded_pixel_stores_nothing,
}

fn targets_go_by_register(on: On) {
    let pixel = "ps_5_0
        dcl_output o0.xyzw
        dcl_output o2.xy
        mov o0.xyzw, l(1.0, 2.0, 3.0, 4.0)
        mov o2.xy, l(5.0, 6.0, 0.0, 0.0)";
    let scene = Scene::new(&[pixel]).with(json!({
        "draw": {"colors": ["target", null, "third"]},
        "textures": {"third": {"format": "rg32float", "size": [4, 4]}},
    }));
    scene.run(on).show(|_| [1.0, 2.0, 3.0, 4.0]).show_in("third", |_| [5.0, 6.0]);
}

fn with_depth(pixel: &str, clear: f32) -> Scene {
    Scene::new(&[pixel]).with(json!({
        "draw": {"depth": {"texture": "depth", "clear": clear, "compare": "less"}},
        "textures": {"depth": {"format": "depth32float", "size": [4, 4]}},
    }))
}

fn writing_depth(register: &str, code: &str) -> String {
    format!(
        "ps_5_0
        dcl_input_ps_siv linear noperspective centroid v0.xz, position
        dcl_output o0.xyzw
        dcl_output {register}
        mov o0.xyzw, l(1.0, 1.0, 1.0, 1.0)
        {code}"
    )
}

/// Depth is clamped to the viewport's range.
fn written_depth_is_tested_and_kept(on: On) {
    let pixel = writing_depth("oDepth", "mad oDepth, v0.x, l(0.25), l(-0.25)");
    let pictures = with_depth(&pixel, 0.5).run(on);
    pictures.show(|at| only_if(at.x < 3.0, [1.0; 4]));
    pictures.show_in("depth", |at| [(at.x * 0.25 - 0.25).clamp(0.0, 0.5)]);
}

fn conservative_depth_is_written(on: On) {
    for (register, step) in [("oDepthGE", 0.125), ("oDepthLE", -0.125)] {
        let pixel = writing_depth(register, &format!("add {register}, v0.z, l({step})"));
        with_depth(&pixel, 1.0).run(on).show_in("depth", |at| [at.depth() + step]);
    }
}

fn an_early_test_keeps_the_depth_of_discarded_pixels(on: On) {
    let pixel =
        |flags| format!("ps_5_0\ndcl_globalFlags {flags}\ndcl_output o0.xyzw\ndiscard_z l(0)");
    let early = with_depth(&pixel("refactoringAllowed | forceEarlyDepthStencil"), 1.0);
    early.run(on).show_in("depth", |at| [at.depth()]);
    with_depth(&pixel("refactoringAllowed"), 1.0).run(on).show_in("depth", |_| [1.0]);
}

fn written_coverage_masks_samples(on: On) {
    let pixel = "ps_5_0
        dcl_input_ps_siv linear noperspective v0.xy, position
        dcl_output o0.xyzw
        dcl_output oMask
        dcl_temps 1
        ftou r0.xy, v0.xyxx
        imad oMask, r0.y, l(4), r0.x
        mov o0.xyzw, l(1.0, 1.0, 1.0, 1.0)";
    let pictures = Scene::new(&[pixel]).multisampled().run(on);
    pictures.show(|at| only_if((4 * at.row() + at.column()) >> at.sample & 1 == 1, [1.0; 4]));
}

fn a_written_stencil_reference_replaces_the_draws(on: On) {
    let pixel = "ps_5_0
        dcl_input_ps_siv linear noperspective v0.x, position
        dcl_output oStencilRef
        ftou oStencilRef, v0.x";
    let scene = Scene::new(&[pixel]).with(json!({
        "draw": {"stencil": {"texture": "stencil", "reference": 9, "pass": "replace"}},
        "textures": {"stencil": {"format": "r8uint", "size": [4, 4]}},
    }));
    scene.run(on).show_in("stencil", |at| [at.x.floor()]);
}

fn the_second_source_is_a_blend_factor(on: On) {
    let pixel = "ps_5_0
        dcl_output o0.xyzw
        dcl_output o1.xyzw
        mov o0.xyzw, l(1.0, 1.0, 0.5, 0.0)
        mov o1.xyzw, l(0.25, 0.5, 1.0, 0.75)";
    let scene = Scene::new(&[pixel]).with(json!({
        "draw": {"blend": ["src1", "one-minus-src1"]},
        "textures": {"target": {"format": "rgba8unorm", "u8": ([0, 51, 255, 255].repeat(16))}},
    }));
    scene.run(on).show(|_| [0.25, 0.6, 0.5, 0.25]);
}

fn a_discarded_pixel_stores_nothing(on: On) {
    let pixel = "ps_5_0
        dcl_uav_raw u1
        dcl_input_ps_siv linear noperspective v0.x, position
        dcl_output o0.xyzw
        dcl_temps 1
        atomic_iadd u1, l(0), l(1)
        lt r0.x, l(1.0), v0.x
        discard_nz r0.x
        atomic_iadd u1, l(4), l(1)";
    let scene = Scene::new(&[pixel]).with(json!({"buffers": {"u1": {"zeros": 8}}}));
    assert_eq!(scene.run(on).outcome.words("u1"), [16, 4]);
}
