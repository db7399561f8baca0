//! Linking a vertex shader and a pixel shader.

use shadelift::reflection::{BindingLayout, Slot};
use shadelift::{Host, Pipeline, Result, Stage};

use crate::support::{PIXEL, VERTEX, assert_has, options, validated, varying};

fn constants(size: u32) -> String {
    format!(
        "resource {{\"name\":\"cb0\",\"kind\":{{\"uniform_buffer\":{{\"size\":{size},\"is_indexed\":false}}}}}}\n"
    )
}

const READ_CONSTANT: &str =
    "function\n%row = load.b32 $0:0x401 _ 0:b32\n%x = extract.b32 $0 %row\n";

/// The pixel shader reads `wanted`, at another location than the vertex shader's `Color`.
fn link(host: &Host, wanted: &str, [for_vertex, for_pixel]: [&str; 2]) -> Result<Pipeline> {
    let vertex = [
        VERTEX,
        &constants(16),
        &varying("output", "Unread", [0, 0], r#""scalar":"uint","components":1"#),
        &varying("output", "Color", [1, 0], r#""scalar":"float","components":3"#),
        READ_CONSTANT,
        "output $1 _ %x %x %x",
    ];
    let mode = r#""scalar":"float","components":2,"interpolation":"linear","sampling":"centroid""#;
    let pixel = [
        PIXEL,
        &constants(64),
        &varying("input", wanted, [0, 0], mode),
        &varying("output", "Target", [0, 0], r#""scalar":"float","components":2"#),
        READ_CONSTANT,
        "%color = input.b32 $0 _\n%green = extract.b32 $1 %color\noutput $1 _ %green %x",
    ];
    let (vertex, pixel) = (vertex.concat(), pixel.concat());
    shadelift::link(
        &[(pixel.as_bytes(), &options(for_pixel)), (vertex.as_bytes(), &options(for_vertex))],
        host,
    )
}

#[test]
fn both_stages_declare_a_location_alike() {
    let pipeline = link(&Host::wgpu(), "COLOR", ["{}"; 2]).unwrap();
    assert_has(
        validated(&pipeline.stages[0]),
        "@location(1) @interpolate(linear, centroid) in_COLOR: vec4f",
    );
    assert_has(
        validated(&pipeline.stages[1]),
        "@location(1) @interpolate(linear, centroid) Color: vec4f",
    );

    let pipeline = link(&Host::vulkan(), "COLOR", ["{}"; 2]).unwrap();
    let input = &pipeline.stages[0].reflection.inputs[0];
    assert_eq!((input.slot, input.components), (Slot::Location { location: 1, component: 0 }, 3));
}

#[test]
fn an_input_that_nothing_writes_is_an_error() {
    let error = link(&Host::wgpu(), "Normal", ["{}"; 2]).unwrap_err();
    assert_eq!(
        error.message(),
        "the pixel shader reads `Normal`, but the vertex shader does not write it"
    );
}

#[test]
fn each_stage_has_its_own_registers() {
    for host in [Host::wgpu(), Host::vulkan()] {
        let pipeline = link(&host, "Color", ["{}"; 2]).unwrap();
        let places: Vec<_> =
            pipeline.bindings.iter().map(|it| (it.binding, it.users.clone())).collect();
        let user = |stage| vec![(stage, "cb0".to_owned())];
        assert_eq!(places, [(0, user(Stage::Vertex)), (1, user(Stage::Pixel))]);
    }
    assert_has(
        validated(&link(&Host::wgpu(), "Color", ["{}"; 2]).unwrap().stages[0]),
        "@binding(1) var<uniform> cb0",
    );
}

#[test]
fn a_plan_may_share_a_binding_where_the_stages_agree() {
    let plan = r#"{"resources":{"cb0":{"group":1,"binding":4}}}"#;
    let pipeline = link(&Host::wgpu(), "Color", [plan; 2]).unwrap();
    let [shared] = &pipeline.bindings[..] else { panic!("{:?}", pipeline.bindings) };
    let entry = shared.entry.unwrap();
    assert_eq!((shared.group, entry.binding, entry.visibility), (1, 4, 3));
    assert!(matches!(entry.layout, BindingLayout::Buffer { min_binding_size: 64, .. }));

    // The pixel shader's constants no longer fit a uniform buffer, and become storage.
    let mut host = Host::wgpu();
    host.limits.uniform_buffer_bytes = 32;
    assert_has(
        link(&host, "Color", [plan; 2]).unwrap_err().message(),
        "group 1, binding 4 cannot hold both `cb0`",
    );
}

#[test]
fn stages_must_form_a_pipeline() {
    let (pixel, none) = ([PIXEL, "function"].concat(), options("{}"));
    let error = shadelift::link(&[(pixel.as_bytes(), &none); 2], &Host::vulkan()).unwrap_err();
    assert_has(error.message(), "a pixel shader cannot follow a pixel shader");
    let error =
        shadelift::link(&[(pixel.as_bytes(), &none), (b"", &none)], &Host::vulkan()).unwrap_err();
    assert_has(error.message(), "stage 1: ");
}
