//! Layout entries, features and limits. The expected JSON is spelled as in the WebGPU specification.

use serde_json::{Value, json};
use shadelift::Host;

use crate::support::{COMPUTE, assert_has, translate, validated};

const RESOURCES: &str = r#"resource {"name":"cb0","kind":{"uniform_buffer":{"size":40,"is_indexed":false}}}
resource {"name":"t0","kind":{"texture":{"dimension":"2d"}}}
resource {"name":"s0","kind":{"sampler":{"is_comparison":false}}}
resource {"name":"u0","kind":{"texture":{"dimension":"3d","storage":true}},"writable":true}
function
  %row = load.b32 $0:0x401 _ 0:b32
  %x = extract.b32 $0 %row
  %texel = sample.b32 $1:2 _ %x %x _ _ %x
  %red = extract.b32 $0 %texel
  texel_store $3 _ 0:b32 0:b32 0:b32 _ _ _ _ _ _ _ %red %red %red %red"#;

fn reflected(parts: &[&str], options: &str) -> Value {
    let translation = translate(parts, &Host::chrome(), options).unwrap();
    validated(&translation);
    serde_json::to_value(translation.reflection.webgpu).unwrap()
}

fn entries(webgpu: &Value) -> Vec<Value> {
    webgpu["bindings"].as_array().unwrap().iter().map(|binding| binding["entry"].clone()).collect()
}

#[test]
fn entries_are_ready_for_the_api() {
    let webgpu = reflected(
        &[COMPUTE, RESOURCES],
        r#"{"resources":{"u0":{"format":"r8unorm","group":5,"binding":7}}}"#,
    );
    let texture = json!({"sampleType": "float", "viewDimension": "2d", "multisampled": false});
    let storage = json!({"access": "write-only", "format": "r8unorm", "viewDimension": "3d"});
    let expected = [
        json!({"binding": 0, "visibility": 4, "buffer": {"type": "uniform", "minBindingSize": 48}}),
        json!({"binding": 1, "visibility": 4, "texture": texture}),
        json!({"binding": 2, "visibility": 4, "sampler": {"type": "filtering"}}),
        json!({"binding": 7, "visibility": 4, "storageTexture": storage}),
    ];
    assert_eq!(entries(&webgpu), expected);
    assert_eq!(webgpu["bindings"][3]["type"], "texture_storage_3d<r8unorm, write>");
    assert_eq!(webgpu["required_features"], json!(["texture-formats-tier1"]));
    assert_eq!(webgpu["required_language_features"], json!(["texture_formats_tier1"]));
    assert_eq!(webgpu["required_limits"], json!({"maxBindGroups": 6}));
}

#[test]
fn a_texture_that_cannot_be_filtered_has_a_sampler_that_does_not() {
    let entries =
        entries(&reflected(&[COMPUTE, RESOURCES], r#"{"resources":{"t0":{"format":"r32float"}}}"#));
    assert_eq!(entries[1]["texture"]["sampleType"], "unfilterable-float");
    assert_eq!(entries[2]["sampler"]["type"], "non-filtering");
}

#[test]
fn limits_above_the_defaults_are_required_or_refused() {
    let large = COMPUTE.replace("[4,1,1]", "[512,1,1]");
    let limits = json!({"maxComputeInvocationsPerWorkgroup": 512, "maxComputeWorkgroupSizeX": 512});
    assert_eq!(reflected(&[&large, "function"], "{}")["required_limits"], limits);

    let (mut buffers, mut stores) = (String::new(), String::from("function\n"));
    for number in 0..9 {
        buffers += &format!(
            "resource {{\"name\":\"u{number}\",\"kind\":{{\"storage_buffer\":{{}}}},\"writable\":true}}\n"
        );
        stores += &format!("store ${number}:0x401 _ 0:b32 1:b32\n");
    }
    let error = translate(&[COMPUTE, &buffers, &stores], &Host::preset("webgpu").unwrap(), "{}")
        .unwrap_err();
    assert_has(error.message(), "`maxStorageBuffersPerShaderStage` of 9");
}

#[test]
fn sixteen_bit_fractions_have_no_filter_and_need_a_feature() {
    let options = r#"{"resources":{"t0":{"format":"rgba16unorm"},"u0":{"format":"r32float"}}}"#;
    let webgpu = reflected(&[COMPUTE, RESOURCES], options);
    assert_eq!(entries(&webgpu)[1]["texture"]["sampleType"], "unfilterable-float");
    assert_eq!(webgpu["required_features"], json!(["texture-formats-tier1"]));
    assert_eq!(webgpu["required_language_features"], json!([]));
}

#[test]
fn depth_is_filtered_through_a_second_sampler() {
    let options = r#"{"resources":{"t0":{"depth":true},"s0":{"filterable":true}}}"#;
    let webgpu = reflected(&[COMPUTE, RESOURCES], options);
    let mut bindings = webgpu["bindings"].as_array().unwrap().iter();
    let nearest = bindings.find(|binding| binding["name"] == "s0_nearest").unwrap();
    assert_eq!(nearest["entry"]["sampler"]["type"], "non-filtering");
}
