//! Stages that share one array of storage buffers.

use serde_json::json;

use crate::scene::{On, Scene};

draws! {
    each_stage_starts_at_its_own_element on vulkan,
}

fn each_stage_starts_at_its_own_element(on: On) {
    let vertex = "vs_5_0
        dcl_resource_raw t0
        dcl_resource_raw t1
        dcl_input v0.xyzw
        dcl_output_siv o0.xyzw, position
        dcl_output o1.xyzw
        mov o0.xyzw, v0.xyzw
        ld_raw o1.x, l(0), t0.xxxx
        ld_raw o1.y, l(0), t1.xxxx";
    let pixel = "ps_5_0
        dcl_resource_raw t0
        dcl_resource_raw t1
        dcl_input_ps constant v1.xyzw
        dcl_output o0.xyzw
        mov o0.xy, v1.xyxx
        ld_raw o0.z, l(0), t0.xxxx
        ld_raw o0.w, l(4), t1.xxxx";
    let stage = |first: u32| {
        let resources = json!({"storage_buffers": {"binding": 3}});
        let options =
            json!({"array_per_kind": true, "first_buffer_element": first, "resources": resources});
        json!({"shader": "", "options": options})
    };
    for (firsts, expected) in [([0, 2], [0, 1, 2, 3]), ([2, 0], [2, 3, 0, 1])] {
        let scene = Scene::new(&[vertex, pixel]).with(json!({
            "draw": {"vertex": stage(firsts[0]), "pixel": stage(firsts[1])},
            "buffers": {
                "vertex.t0": {"f32": [1]}, "vertex.t1": {"f32": [2]},
                "pixel.t0": {"f32": [3]}, "pixel.t1": {"f32": [0, 4]},
            },
        }));
        let pictures = scene.run(on);
        pictures.show(|_| [1.0, 2.0, 3.0, 4.0]);
        let bindings = pictures.outcome.reflections.iter().flat_map(|stage| &stage.bindings);
        let places: Vec<_> = bindings.map(|it| (it.binding, it.first_element())).collect();
        assert_eq!(places, expected.map(|element| (3, Some(element))));
    }
}
