//! Direct3D's hull shader, tessellator and domain shader: sections 10 to 12 of the specification.

use serde_json::json;

use crate::scene::{On, Place, Scene, only_if};

draws! {
    quad_factors_go_to_their_edges on vulkan,
    triangle_factors_go_to_their_edges on vulkan,
    isolines_have_a_density_and_a_detail on vulkan,
    partitioning_rounds_factors on vulkan,
    triangles_wind_as_declared on vulkan,
    phases_pass_on_control_points_and_constants on vulkan,
}

const QUAD: [&str; 6] = [
    "finalQuadUeq0EdgeTessFactor",
    "finalQuadVeq0EdgeTessFactor",
    "finalQuadUeq1EdgeTessFactor",
    "finalQuadVeq1EdgeTessFactor",
    "finalQuadUInsideTessFactor",
    "finalQuadVInsideTessFactor",
];
const TRIANGLE: [&str; 4] = [
    "finalTriUeq0EdgeTessFactor",
    "finalTriVeq0EdgeTessFactor",
    "finalTriWeq0EdgeTessFactor",
    "finalTriInsideTessFactor",
];
const ISOLINE: [&str; 2] = ["finalLineDensityTessFactor", "finalLineDetailTessFactor"];

/// A hull shader of three control points that it passes through, up to the end of its first fork phase.
pub fn hull(domain: &str, partitioning: &str, output: &str, factors: &[f32]) -> String {
    let names: &[&str] = match domain {
        "quad" => &QUAD,
        "tri" => &TRIANGLE,
        _ => &ISOLINE,
    };
    let write = |(register, (name, factor)): (usize, (&&str, &f32))| {
        format!("dcl_output_siv o{register}.x, {name}\nmov o{register}.x, l({factor:?})\n")
    };
    format!(
        "hs_5_0
        hs_decls
        dcl_input_control_point_count 3
        dcl_output_control_point_count 3
        dcl_tessellator_domain domain_{domain}
        dcl_tessellator_partitioning partitioning_{partitioning}
        dcl_tessellator_output_primitive output_{output}
        hs_fork_phase
        {}",
        names.iter().zip(factors).enumerate().map(write).collect::<String>()
    )
}

/// Puts (u, v) at the centre of the pixel (12u, 12v).
fn grid(domain: &str, hull: &str) -> Scene {
    let domain = format!(
        "ds_5_0
        dcl_input_control_point_count 3
        dcl_tessellator_domain domain_{domain}
        dcl_input vDomain.xy
        dcl_output_siv o0.xyzw, position
        dcl_output o1.xyzw
        mad o0.xy, vDomain.xyxx, l({span}, -{span}, 0.0, 0.0), l(-{start}, {start}, 0.0, 0.0)
        mov o0.zw, l(0.0, 0.0, 0.5, 1.0)
        mov o1.xyzw, l(1.0, 1.0, 1.0, 1.0)",
        span = 24.0 / 13.0,
        start = 12.0 / 13.0
    );
    let fields =
        json!({"draw": {"topology": "patch-list"}, "textures": {"target": {"size": [13, 13]}}});
    Scene::new(&[hull, &domain]).fitted().with(fields)
}

fn points(is_point: impl Fn(usize, usize) -> bool) -> impl Fn(Place) -> [f32; 4] {
    move |at| only_if(is_point(at.column(), at.row()), [1.0; 4])
}

fn quad_factors_go_to_their_edges(on: On) {
    let hull = hull("quad", "integer", "point", &[1.0, 2.0, 3.0, 6.0, 2.0, 4.0]);
    grid("quad", &hull).run(on).show(points(|u, v| match (u, v) {
        (0, _) => v % 12 == 0,
        (_, 0) => u % 6 == 0,
        (12, _) => v % 4 == 0,
        (_, 12) => u % 2 == 0,
        _ => u % 6 == 0 && v % 3 == 0,
    }));
}

fn triangle_factors_go_to_their_edges(on: On) {
    let hull = hull("tri", "integer", "point", &[2.0, 3.0, 4.0, 2.0]);
    grid("tri", &hull).run(on).show(points(|u, v| match (u, v) {
        (0, _) => v % 6 == 0,
        (_, 0) => u % 4 == 0,
        _ if u + v == 12 => u % 3 == 0,
        _ => (u, v) == (4, 4),
    }));
}

fn isolines_have_a_density_and_a_detail(on: On) {
    let dots = hull("isoline", "integer", "point", &[2.0, 3.0]);
    grid("isoline", &dots).run(on).show(points(|u, v| u % 4 == 0 && [0, 6].contains(&v)));
    let lines = hull("isoline", "integer", "line", &[3.0, 1.0]);
    grid("isoline", &lines).run(on).show(points(|u, v| u < 12 && [0, 4, 8].contains(&v)));
}

fn partitioning_rounds_factors(on: On) {
    let cases = [
        ("integer", 2.25, 4),
        ("pow2", 4.0, 3),
        ("fractional_even", 1.0, 6),
        ("fractional_odd", 1.0, 12),
    ];
    for (partitioning, detail, step) in cases {
        let hull = hull("isoline", partitioning, "point", &[1.0, detail]);
        grid("isoline", &hull).run(on).show(points(|u, v| u % step == 0 && v == 0));
    }
    let limited = hull("isoline", "integer", "point", &[1.0, 12.0])
        .replace("hs_fork_phase", "dcl_hs_max_tessfactor l(3.0)\nhs_fork_phase");
    grid("isoline", &limited).run(on).show(points(|u, v| u % 4 == 0 && v == 0));
    let culled = hull("isoline", "integer", "point", &[1.0, 0.0]);
    grid("isoline", &culled).run(on).show(points(|_, _| false));
}

/// Clockwise is with u to the right and v down, in both domains.
fn triangles_wind_as_declared(on: On) {
    for (domain, output) in [("quad", "cw"), ("quad", "ccw"), ("tri", "cw"), ("tri", "ccw")] {
        let hull = hull(domain, "integer", &format!("triangle_{output}"), &[1.0; 6]);
        let pictures = grid(domain, &hull).with(json!({"draw": {"cull": "back"}})).run(on);
        let near_the_origin = pictures.floats("target")[4 * (13 * 2 + 2)];
        assert_eq!(near_the_origin, f32::from(output == "cw"), "{domain} {output}");
    }
}

/// The control point phase doubles the values, and a join phase adds to what a fork phase made of them.
fn phases_pass_on_control_points_and_constants(on: On) {
    let control_points = "hs_control_point_phase
        dcl_input vOutputControlPointID
        dcl_input_siv v[3][0].xyzw, position
        dcl_input v[3][1].xyzw
        dcl_output o0.xyzw
        dcl_output o1.xyzw
        dcl_temps 1
        mov r0.x, vOutputControlPointID
        mov o0.xyzw, v[r0.x + 0][0].xyzw
        add o1.xyzw, v[r0.x + 0][1].xyzw, v[r0.x + 0][1].xyzw
        ret
        hs_fork_phase";
    let hull = hull("tri", "integer", "triangle_cw", &[3.0; 4])
        .replace("hs_fork_phase", control_points)
        + "hs_fork_phase
        dcl_hs_fork_phase_instance_count 3
        dcl_input vForkInstanceID
        dcl_input vocp[3][1].z
        dcl_output o0.y
        dcl_output o1.y
        dcl_output o2.y
        dcl_temps 1
        dcl_indexrange o0.y 3
        mov r0.x, vForkInstanceID.x
        mov o[r0.x + 0].y, vocp[r0.x + 0][1].z
        hs_join_phase
        dcl_input vpc2.y
        dcl_input vicp[3][1].z
        dcl_output o4.x
        add o4.x, vpc2.y, vicp[1][1].z";
    let domain = "ds_5_0
        dcl_input_control_point_count 3
        dcl_tessellator_domain domain_tri
        dcl_input vDomain.xyz
        dcl_input vicp[3][0].xyzw
        dcl_input vicp[3][1].xyzw
        dcl_input vpc0.y
        dcl_input vpc4.x
        dcl_input_siv vpc3.x, finalTriInsideTessFactor
        dcl_output_siv o0.xyzw, position
        dcl_output o1.xyzw
        dcl_temps 1
        mul r0.xyzw, vDomain.xxxx, vicp[0][0].xyzw
        mad r0.xyzw, vDomain.yyyy, vicp[1][0].xyzw, r0.xyzw
        mad o0.xyzw, vDomain.zzzz, vicp[2][0].xyzw, r0.xyzw
        mul r0.x, vDomain.x, vicp[0][1].x
        mad r0.x, vDomain.y, vicp[1][1].x, r0.x
        mad o1.x, vDomain.z, vicp[2][1].x, r0.x
        mov o1.y, vpc0.y
        mov o1.z, vpc4.x
        mov o1.w, vpc3.x";
    let pixel = "ps_5_0\ndcl_input_ps linear v1.xyzw\ndcl_output o0.xyzw\nmov o0.xyzw, v1.xyzw";
    let scene = Scene::new(&[&hull, domain, pixel]);
    let pictures = scene.with(json!({"draw": {"topology": "patch-list", "cull": "back"}})).run(on);
    pictures.show(|at| [2.0 * at.perspective()[0], 10.0, 20.0, 3.0]);
}
