//! SPIR-V keeps to what a Vulkan host's profile says, and reflection lists what it needs.

use shadelift::options::{Api, Feature};
use shadelift::{ErrorKind, Host, Options, Result, Translation};

const OP_CAPABILITY: u32 = 17;
const OP_EXECUTION_MODE: u32 = 16;

fn translate(shader: &str, rest: &str, host: &Host, options: &str) -> Result<Translation> {
    let text = format!("shadelift-ir 1\nshader {shader}\n{rest}");
    shadelift::translate(text.as_bytes(), host, &Options::from_json(options).unwrap())
}

/// The operands of each instruction with this opcode.
fn operands(translation: &Translation, opcode: u32) -> Vec<&[u32]> {
    let (mut words, mut found) = (&translation.code.as_spirv().unwrap()[5..], Vec::new());
    while let Some(&first) = words.first() {
        let (instruction, rest) = words.split_at(first as usize >> 16);
        found.extend((first & 0xffff == opcode).then_some(&instruction[1..]));
        words = rest;
    }
    found
}

#[track_caller]
fn assert_refused(outcome: Result<Translation>, cause: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == ErrorKind::Unsupported && error.message().contains(cause), "{error}");
}

const COMPUTE: &str = r#"{"stage":"compute","modes":{"workgroup_size":[1,1,1]}}"#;

fn geometry(vertices: u32) -> String {
    format!(
        r#"{{"stage":"geometry","modes":{{"geometry":{{"input":"points","output":"points","max_vertices":{vertices},"invocations":1}}}}}}"#
    )
}

fn mesh(threads: u32, vertices: u32) -> String {
    format!(
        r#"{{"stage":"mesh","modes":{{"workgroup_size":[{threads},1,1],"mesh":{{"output":"points","max_vertices":{vertices},"max_primitives":1}}}}}}"#
    )
}

fn color(location: u32) -> String {
    format!(
        "varying {{\"direction\":\"output\",\"name\":\"\",\"slot\":{{\"location\":{{\"location\":{location},\"component\":0}}}},\"scalar\":\"float\",\"components\":4}}\nfunction\n"
    )
}

#[test]
fn a_geometry_shader_writes_a_point_size_only_with_the_feature() {
    const GEOMETRY_POINT_SIZE: &[u32] = &[24];
    let position = r#"varying {"direction":"output","name":"","slot":{"built_in":"position"},"scalar":"float","components":4}
function
"#;
    for has_feature in [false, true] {
        let mut host = Host::vulkan();
        host.features.set(Feature::GeometryPointSize, has_feature);
        let output = translate(&geometry(1), position, &host, r#"{"draws_points":true}"#).unwrap();
        assert_eq!(operands(&output, OP_CAPABILITY).contains(&GEOMETRY_POINT_SIZE), has_feature);
        assert_eq!(output.reflection.features.contains(Feature::GeometryPointSize), has_feature);
    }
}

#[test]
fn storage_buffers_are_counted() {
    let stores = |count: usize| {
        let declare = |n| {
            format!(
                "resource {{\"name\":\"u{n}\",\"kind\":{{\"storage_buffer\":{{}}}},\"writable\":true}}\n"
            )
        };
        let store = |n| format!("  store ${n}:0x401 _ 0:b32 7:b32\n");
        let lines =
            (0..count).map(declare).chain(["function\n".into()]).chain((0..count).map(store));
        translate(COMPUTE, &lines.collect::<String>(), &Host::minimal(Api::Vulkan1_3), "{}")
    };
    stores(4).unwrap();
    assert_refused(stores(5), "`storage_buffers` to be 5, and it is 4");
}

#[test]
fn each_stage_keeps_to_its_own_limits() {
    let (host, least) = (&Host::vulkan(), &Host::minimal(Api::Vulkan1_1));
    translate(&mesh(128, 256), "function\n", host, "{}").unwrap();
    assert_refused(translate(&mesh(129, 1), "function\n", host, "{}"), "128 threads");
    assert_refused(translate(&mesh(1, 257), "function\n", host, "{}"), "`mesh_vertices`");
    translate(&geometry(256), "function\n", host, "{}").unwrap();
    assert_refused(translate(&geometry(257), "function\n", host, "{}"), "`geometry_vertices`");
    translate(r#"{"stage":"pixel"}"#, &color(3), least, "{}").unwrap();
    translate(r#"{"stage":"pixel"}"#, &color(7), host, "{}").unwrap();
    assert_refused(translate(r#"{"stage":"pixel"}"#, &color(4), least, "{}"), "`color_targets`");
}

#[test]
fn a_stored_profile_has_no_limit_that_it_did_not_know() {
    let stored = r#"{"version": 1, "api": "vulkan1.1", "features": ["mesh_shaders", "geometry_shaders"],
        "limits": {"workgroup_threads": 256, "workgroup_size": [256, 256, 64], "workgroup_bytes": 16384,
        "push_constant_bytes": 128, "uniform_buffer_bytes": 65536, "storage_buffer_alignment": 256,
        "storage_buffers": 8, "subgroup_sizes": [32, 32]}}"#;
    let host = &Host::from_json(stored).unwrap();
    translate(&geometry(1024), "function\n", host, "{}").unwrap();
    translate(r#"{"stage":"pixel"}"#, &color(7), host, "{}").unwrap();
    let output = translate(&mesh(256, 1), "function\n", host, "{}").unwrap();
    assert_eq!(output.code.as_spirv().unwrap()[1], 0x1_0400, "mesh shaders need SPIR-V 1.4");
}

#[test]
fn the_desktop_preset_gives_halves_and_doubles_the_same_controls() {
    const DENORM_PRESERVE: u32 = 4459;
    const ROUNDING_MODE_RTE: u32 = 4462;
    let halves = r#"resource {"name":"out","kind":{"storage_buffer":{}},"writable":true}
function
  %loaded = load.b32 $0:0x401 _ 0:b32
  %x = extract.b32 $0 %loaded
  %half = truncate.b16 %x
  %sum = fadd.b16 %half %half
  %word = zero_extend.b32 %sum
  store $0:0x401 _ 0:b32 %word
"#;
    let output = translate(COMPUTE, halves, &Host::vulkan(), "{}").unwrap();
    let modes = operands(&output, OP_EXECUTION_MODE);
    for mode in [DENORM_PRESERVE, ROUNDING_MODE_RTE] {
        let widths = modes.iter().filter(|it| it[1] == mode).map(|it| it[2]);
        assert_eq!(widths.filter(|&width| width != 32).collect::<Vec<_>>(), [16, 64]);
    }
}
