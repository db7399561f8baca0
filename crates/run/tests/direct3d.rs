//! What Direct3D shaders ask of a host that has told the translator nothing.

use serde_json::{Value, json};
use shadelift::options::{Api, Feature};
use shadelift::reflection::{Format, Role, RuntimeValue, Slot, Varying};
use shadelift::{Host, Options, Result, Translation, Translator};
use shadelift_ir::interpret::{Binding, Bindings, Image, Settings, dispatch};
use shadelift_run::job::DrawShader;
use shadelift_run::{Device, DeviceOptions, Job, Via};

fn translate(listing: &str, host: &Host, options: &str) -> Result<Translation> {
    shadelift::translate(&shadelift_dxbc::assemble(listing)?, host, &Options::from_json(options)?)
}

fn located(varyings: &[Varying]) -> Vec<(Slot, u8, String)> {
    let located = varyings.iter().filter(|it| matches!(it.slot, Slot::Location { .. }));
    located.map(|it| (it.slot, it.components, format!("{:?}", it.scalar))).collect()
}

fn on_vulkan(job: &Job) {
    let options = DeviceOptions { validate: true, ..DeviceOptions::default() };
    let outcome = Device::open(Via::Vulkan, options).unwrap().run(job).unwrap();
    assert_eq!(outcome.mismatches(job).unwrap(), []);
}

fn job(fields: &Value) -> Job {
    serde_json::from_str(&fields.to_string()).unwrap()
}

const MIXED_VERTEX: &str = "// Output signature:
    // ---
    // SV_Position 0 xyzw 0 POS float xyzw
    // A 0 x 1 NONE float x
    // B 0 y 1 NONE uint y
    // C 0 xyz 2 NONE float xyz
    //
    vs_5_0
    dcl_input_sgv v0.x, vertex_id
    dcl_temps 1
    ieq r0.xy, v0.xxxx, l(1, 2, 0, 0)
    movc o0.xyzw, r0.xyzz, l(3.0), l(-1.0, -1.0, 0.5, 1.0)
    mov o1.xy, l(2.5, 3, 0, 0)
    mov o2.xyz, l(4.0, 5.0, 6.0, 0)";

fn reader(second: &str, code: &str) -> String {
    format!(
        "// Input signature:\n// ---\n// A 0 x 1 NONE float x\n{second}\n//
        ps_5_0
        dcl_input_ps constant v1.x
        dcl_output o0.xyzw
        mov o0.x, v1.x
        {code}"
    )
}

fn narrower_reader() -> String {
    let code = "dcl_input_ps constant v1.y\ndcl_input_ps linear v2.xy\nutof o0.y, v1.y\nmov o0.zw, v2.xxxy";
    reader("// B 0 y 1 NONE uint y\n// C 0 xy 2 NONE float xy", code)
}

#[test]
fn stages_that_are_apart_declare_alike_or_ask_for_maintenance4() {
    let reflect = |listing: &str, host: &Host| translate(listing, host, "{}").unwrap().reflection;
    let (old, new) = (Host::minimal(Api::Vulkan1_1), Host::vulkan());
    let (vertex, pixel) = (reflect(MIXED_VERTEX, &old), reflect(&narrower_reader(), &old));
    assert_eq!(located(&vertex.outputs), located(&pixel.inputs));
    assert!(reflect(&narrower_reader(), &new).features.contains(Feature::NarrowerInputs));
    let shorter = reflect(&reader("//", ""), &new);
    assert_eq!(located(&shorter.inputs), located(&reflect(MIXED_VERTEX, &new).outputs)[..1]);
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer"]
fn stages_that_are_apart_run_together() {
    let mut old = Host::vulkan();
    old.features.set(Feature::NarrowerInputs, false);
    let readers =
        [(narrower_reader(), [2.5, 3.0, 4.0, 5.0]), (reader("//", ""), [2.5, 0.0, 0.0, 0.0])];
    for (host, (pixel, expected)) in
        [Host::vulkan(), old].iter().flat_map(|host| readers.iter().map(move |it| (host, it)))
    {
        let mut job = job(&json!({
            "draw": {"vertices": 3, "colors": ["target"]},
            "textures": {"target": {"format": "rgba32float", "size": [1, 1], "zeros": 16}},
            "expect": {"target": {"f32": expected}},
        }));
        let module = |listing| {
            Some(DrawShader::new(translate(listing, host, "{}").unwrap().code.to_bytes()))
        };
        let draw = job.draw.as_mut().unwrap();
        (draw.vertex, draw.pixel) = (module(MIXED_VERTEX), module(pixel));
        on_vulkan(&job);
    }
}

#[test]
#[ignore = "needs a Vulkan driver with tessellation and the validation layer"]
fn patch_constants_reach_a_domain_shader_with_a_shorter_signature() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/apart/apart.json");
    let mut job = Job::read(path.as_ref()).unwrap();
    on_vulkan(&job);
    // With no ready module among them, the stages are linked.
    job.draw.as_mut().unwrap().vertex =
        Some(DrawShader::new(include_bytes!("apart/apart.vs.dxbc").to_vec()));
    on_vulkan(&job);
    // A domain shader may take the position for a plain value, and a patch constant in pieces.
    let domain = include_str!("apart/apart.ds.asm")
        .replacen("SV_Position 0 xyzw 0 POS", "PLACE 0 xyzw 0 NONE", 1)
        .replace(
            "TINT 0 xyzw 4 NONE float xyzw",
            "A 0 x 4 NONE uint x\n// B 0 yzw 4 NONE float yzw",
        );
    job.draw.as_mut().unwrap().domain =
        Some(DrawShader::new(shadelift_dxbc::assemble(&domain).unwrap()));
    on_vulkan(&job);
}

#[test]
fn the_position_has_the_same_code_in_every_shader_model() {
    let position = |heading: &str, precise: &str| {
        let listing = format!(
            "{heading}
            dcl_input v0.xyzw
            dcl_output_siv o0.xyzw, position
            dcl_temps 1
            mad {precise} r0.xyzw, v0.xyzw, v0.yzwx, v0.zwxy
            mad o0.xyzw, r0.xyzw, v0.xxxx, v0.wwww"
        );
        translate(&listing, &Host::vulkan(), "{}").unwrap().code
    };
    let (old, new) = (position("vs_4_0", ""), "vs_5_0\ndcl_globalFlags refactoringAllowed");
    assert_eq!(position(new, ""), old);
    assert_eq!(position(new, "[precise]"), old);
}

const LOAD_ALPHA: &str = "cs_5_0
    dcl_resource_texture2d (uint,uint,uint,uint) t0
    dcl_uav_raw u0
    dcl_temps 1
    dcl_thread_group 1, 1, 1
    ld r0.x, l(4, 0, 0, 0), t0.wwww
    store_raw u0.x, l(0), r0.x";

#[test]
fn only_a_load_of_alpha_asks_for_the_format() {
    let words = |listing: &str, host: Host, options| {
        translate(listing, &host, options).unwrap().reflection.runtime_data.map(|data| data.words)
    };
    let asked = Some(vec![RuntimeValue::FormatTraits("t0".to_owned())]);
    assert_eq!(words(LOAD_ALPHA, Host::chrome(), "{}"), asked);
    assert_eq!(words(LOAD_ALPHA, Host::vulkan(), "{}"), None);
    assert_eq!(words(&LOAD_ALPHA.replace("wwww", "zzzz"), Host::chrome(), "{}"), None);
    assert_eq!(
        words(LOAD_ALPHA, Host::chrome(), r#"{"resources":{"t0":{"format":"r8uint"}}}"#),
        None
    );
}

#[test]
fn webgpu_asks_whether_a_loaded_green_is_that_of_depth() {
    let asks = |listing: &str, host: Host, options| {
        translate(listing, &host, options).unwrap().reflection.runtime_data.is_some()
    };
    let green = LOAD_ALPHA.replace("uint", "float").replace("wwww", "yyyy");
    assert!(asks(&green, Host::chrome(), "{}"));
    assert!(!asks(&green, Host::chrome(), r#"{"resources":{"t0":{"depth":false}}}"#));
    assert!(!asks(&green.replace("yyyy", "xxxx"), Host::chrome(), "{}"));
    assert!(!asks(&green, Host::vulkan_guarded(), "{}"));
}

/// The colour texture stands in for a view of depth on a device that repeats red.
#[test]
fn run_time_data_takes_the_other_channels_from_depth() {
    let listing = LOAD_ALPHA
        .replace("uint", "float")
        .replace("r0.x, l(4, 0, 0, 0), t0.wwww", "r0.xyzw, l(0, 0, 0, 0), t0.xyzw")
        .replace("u0.x, l(0), r0.x", "u0.xyzw, l(0), r0.xyzw");
    let (mut translator, host, options) = (Translator::new(), Host::chrome(), Options::default());
    let bytes = shadelift_dxbc::assemble(&listing).unwrap();
    let mut shader = translator.lift(&bytes, &host, &options).unwrap();
    translator.lower(&mut shader, &host, &options).unwrap();
    let words = &shader.interface[shader.interface.find_role(&Role::RuntimeData).unwrap()].name;
    let to_bytes = |floats: [f32; 4]| floats.map(f32::to_le_bytes).concat();
    for (traits, expected) in [(0_u32, [0.5; 4]), (5, [0.5, 0.0, 0.0, 1.0])] {
        let mut bindings = Bindings::default();
        let [texel, result] = [[0.5; 4], [9.0; 4]].map(|it| bindings.add_buffer(to_bytes(it)));
        bindings.bind("t0", Binding::Image(texel, 0, Image::new(Format::Rgba32Float, [1; 3])));
        bindings.bind("u0", Binding::Buffer(result, 0..16));
        bindings.bind_buffer(words, [traits, 0, 0, 0].map(u32::to_le_bytes).concat());
        dispatch(&shader, &mut bindings, [1; 3], &Settings::default()).unwrap();
        assert_eq!(bindings.bytes(result), to_bytes(expected));
    }
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer"]
fn the_longest_immediate_constant_buffer_runs() {
    let rows: Vec<_> = (0..4096).map(|row| format!("{{ {row}, 0, 0, {} }}", row * 3)).collect();
    let listing = format!(
        "cs_5_0
        dcl_immediateConstantBuffer {{ {} }}
        dcl_uav_raw u0
        dcl_temps 1
        dcl_thread_group 1, 1, 1
        ld_raw r0.x, l(0), u0.xxxx
        store_raw u0.x, l(0), icb[r0.x + 0].w",
        rows.join(", ")
    );
    let mut job = job(&json!({
        "workgroups": [1, 1, 1],
        "buffers": {"u0": {"u32": [4095]}},
        "expect": {"u0": {"u32": [12285]}},
    }));
    job.shader = Job::new(shadelift_dxbc::assemble(&listing).unwrap(), [1; 3]).shader;
    on_vulkan(&job);
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer"]
fn run_time_data_gives_the_alpha_out_of_range() {
    let module = translate(LOAD_ALPHA, &Host::vulkan_guarded(), "{}").unwrap().code.to_bytes();
    for (format, traits, alpha) in [("r32uint", 1, 1), ("rgba8uint", 0, 0)] {
        let mut job = job(&json!({
            "workgroups": [1, 1, 1],
            "bindings": {"t0": [0, 0], "u0": [0, 1]},
            "textures": {"t0": {"format": format, "size": [1, 1], "u32": [u32::MAX]}},
            "buffers": {"u0": {"u32": [9]}, "push_constants": {"u32": [traits, 0, 0, 0]}},
            "expect": {"u0": {"u32": [alpha]}},
        }));
        job.shader = Job::new(module.clone(), [1; 3]).shader;
        on_vulkan(&job);
    }
}

#[track_caller]
fn assert_needs(option: &str, listing: &str, host: &Host, options: &str) {
    let error = translate(listing, host, "{}").unwrap_err();
    assert!(error.message().contains(option), "{error}");
    translate(listing, host, options).unwrap();
}

const STORE: &str = "ps_5_0
    dcl_globalFlags forceEarlyDepthStencil
    dcl_uav_typed_texture2d (float,float,float,float) u0
    store_uav_typed u0.xyzw, l(0), l(1.0)";

#[test]
fn what_no_api_would_catch_is_refused_by_its_option() {
    let mut vulkan = Host::vulkan();
    vulkan.features.set(Feature::WriteWithoutFormat, false);
    assert_needs(
        "`resources.u0.format`",
        STORE,
        &vulkan,
        r#"{"resources":{"u0":{"format":"r32float"}}}"#,
    );
    assert_needs(
        "`allow_late_depth_test`",
        STORE,
        &Host::chrome(),
        r#"{"allow_late_depth_test":true}"#,
    );
    let mut compatible = Host::minimal(Api::WebGpu);
    compatible.features.set(Feature::CompatibilityMode, true);
    let (flat, allowed) = (reader("//", ""), r#"{"allow_any_provoking_vertex":true}"#);
    assert_needs("`allow_any_provoking_vertex`", &flat, &compatible, allowed);
    let translation = translate(&flat, &compatible, allowed).unwrap();
    assert!(translation.code.as_wgsl().unwrap().contains("@interpolate(flat, either)"));
}

#[test]
fn gather_offsets_keep_to_the_range_of_the_host() {
    let listing = "ps_5_0
        dcl_resource_texture2d (float,float,float,float) t0
        dcl_sampler s0, mode_default
        dcl_input_ps constant v0.xyzw
        dcl_output o0.xyzw
        gather4_po o0.xyzw, v0.xyxx, v0.zwzz, t0.xyzw, s0.x";
    let mut host = Host::vulkan();
    for is_wide in [true, false] {
        host.features.set(Feature::WideGatherOffsets, is_wide);
        let features = translate(listing, &host, "{}").unwrap().reflection.features;
        assert_eq!(features.contains(Feature::GatherOffsets), is_wide);
    }
}

#[test]
fn a_sample_gets_gradients_only_where_its_quad_may_have_parted() {
    let sample = "sample r1.xyzw, v1.xyxx, t0.xyzw, s0\nadd o0.xyzw, r0.xyzw, r1.xyzw";
    for (flow, has_gradients) in [
        ("if_nz v1.x\nSAMPLE\nendif", true),
        ("retc_nz v1.x\nSAMPLE", true),
        ("if_nz cb0[0].x\nSAMPLE\nendif", false),
        ("if_nz v2.x\nSAMPLE\nendif", false),
        ("SAMPLE\nretc_nz v1.x\nmov o0.x, v1.y", false),
        ("if_nz v1.x\nmov r0.x, v1.y\nendif\nif_nz cb0[0].x\nSAMPLE\nendif", false),
    ] {
        let listing = format!(
            "ps_5_0
            dcl_constantbuffer cb0[1], immediateIndexed
            dcl_resource_texture2d (float,float,float,float) t0
            dcl_sampler s0, mode_default
            dcl_input_ps linear v1.xy
            dcl_input_ps constant v2.x
            dcl_output o0.xyzw
            dcl_temps 2
            {}",
            flow.replace("SAMPLE", sample)
        );
        let code = translate(&listing, &Host::chrome(), "{}").unwrap().code;
        assert_eq!(code.as_wgsl().unwrap().contains("textureSampleGrad"), has_gradients, "{flow}");
    }
}
