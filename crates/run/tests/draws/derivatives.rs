//! Derivatives in control flow that only some pixels of a quad take: section 16.8.2 of the specification.

use serde_json::{Value, json};

use crate::sampling::{depths, filtered, numbered};
use crate::scene::{On, Place, Scene, only_if};

draws! {
    an_input_has_derivatives_in_any_control_flow,
    a_sample_of_an_input_finds_its_level,
    a_comparison_of_an_input_finds_its_level,
}

/// Ways to run `BODY` only where `r0.x` is set.
const FLOWS: [&str; 8] = [
    "if_nz r0.x\nBODY\nendif",
    "if_z r0.x\nmov o0.w, l(0)\nelse\nif_nz r0.y\nBODY\nendif\nendif",
    "retc_z r0.x\nBODY",
    "resinfo_uint r1.y, l(0), t0.xxxx\nif_nz r1.y\nretc_z r0.x\nendif\nBODY",
    "loop\nloop\nretc_z r0.x\nbreak\nendloop\nbreak\nendloop\nBODY",
    "loop\nbreakc_z r0.x\nBODY\nmov r0.x, l(0)\nendloop",
    "switch r0.x\ncase l(1)\nBODY\nbreak\ndefault\nbreak\nendswitch",
    "callc_nz r0.x, l0\nret\nlabel l0\nBODY\nret",
];

fn is_chosen(at: Place) -> bool {
    at.column() & at.row() & 1 == 1
}

/// `v1.xy` goes from 0 to 1 across the target, and one pixel of each quad runs `body`.
fn branching(flow: &str, body: &str, texture: Value) -> Scene {
    let compares = body.contains("_c ");
    let pixel = format!(
        "ps_5_0
        dcl_resource_texture2d (float,float,float,float) t0
        dcl_sampler s0, mode_{}
        dcl_input_ps_siv linear noperspective v0.xy, position
        dcl_input_ps linear v1.xy
        dcl_output o0.xyzw
        dcl_temps 2
        ftou r0.xy, v0.xyxx
        and r0.x, r0.x, r0.y
        and r0.x, r0.x, l(1)
        {}",
        if compares { "comparison" } else { "default" },
        flow.replace("BODY", body)
    );
    Scene::new(&[&pixel]).through(&[[0.0, 0.0], [8.0, 0.0], [0.0, 8.0]]).with(json!({
        "buffers": {"values": {"f32": [0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 0]}},
        "textures": {"t0": texture},
        "samplers": {"s0": {"filter": "linear", "compare": compares.then_some("less")}},
    }))
}

fn an_input_has_derivatives_in_any_control_flow(on: On) {
    let body = "deriv_rtx_fine o0.xy, -v1.xyxx\nderiv_rty_coarse o0.zw, v1.xxxy";
    for flow in FLOWS {
        let pictures = branching(flow, body, numbered(2, 1)).run(on);
        pictures.show(|at| only_if(is_chosen(at), [-0.25, 0.0, 0.0, 0.25]));
    }
}

fn a_sample_of_an_input_finds_its_level(on: On) {
    // The bias is -1, and comes from the branch.
    let biased = "ld r1.x, l(1, 0, 0, 0), t0.xyzw
        loop\nbreakc_z r0.y\nmov r0.y, l(0)\nmov r1.x, -r1.x\nendloop
        sample_b o0.xyzw, v1.xyxx, t0.xyzw, s0, r1.x";
    for flow in FLOWS {
        for (body, level) in [("sample o0.xyzw, v1.xyxx, t0.xyzw, s0", 1), (biased, 0)] {
            let pictures = branching(flow, body, numbered(2, 1)).run(on);
            pictures.show(|at| only_if(is_chosen(at), filtered(at, level, [0.0; 2])));
        }
    }
    let pictures = branching(FLOWS[0], "lod o0.xyzw, v1.xyxx, t0.xyzw, s0", numbered(2, 1)).run(on);
    pictures.show(|at| only_if(is_chosen(at), [1.0, 1.0, 0.0, 0.0]));
}

/// Only the second level is past the reference everywhere.
fn a_comparison_of_an_input_finds_its_level(on: On) {
    let from_the_branch = "loop\nbreakc_z r0.y\nmov r0.y, l(0)\nmov r1.x, l(0.995)\nendloop";
    for reference in ["mov r1.x, l(0.995)", from_the_branch] {
        let body = format!("{reference}\nsample_c o0.xyzw, v1.xyxx, t0.xxxx, s0, r1.x");
        branching(FLOWS[0], &body, depths()).run(on).show(|at| only_if(is_chosen(at), [1.0; 4]));
    }
}
