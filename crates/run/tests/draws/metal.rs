//! Metal's vertex and fragment functions: sections 2.18, 5.2.3 and 6.12 of the Metal Shading Language.

use serde_json::json;
use shadelift::Stage;

use crate::sampling::{around, compared, depths, filtered, numbered};
use crate::scene::{On, Place, SAMPLES, Scene, only_if};

draws! {
    position_is_from_the_upper_left_and_has_the_inverse_of_w,
    a_flip_turns_the_picture_over on lowered vulkan webgpu,
    ids_include_their_base,
    each_qualifier_interpolates,
    an_interpolant_is_pulled on interpreter vulkan,
    winding_is_the_pipelines,
    depth_and_coverage_are_written,
    the_second_index_is_a_blend_factor on interpreter vulkan webgpu,
    a_discarded_fragment_still_feeds_derivatives,
    a_simdgroup_of_fragments_may_be_partly_filled on interpreter lowered vulkan,
    clip_distances_clip on interpreter vulkan webgpu,
    points_have_a_size_and_coordinates on interpreter vulkan,
    textures_are_sampled_gathered_and_read,
    depth_is_compared,
    a_post_tessellation_function_follows_a_hull_shader on vulkan,
    a_mesh_function_culls_and_counts_its_primitives on vulkan,
}

/// A vertex function whose `body` may set `%extra`, of the type that `result` describes.
fn vertex(arguments: &[(&str, &str)], body: &str, result: Option<(&str, &str)>) -> String {
    let attribute = |number| {
        format!(r#"!"air.vertex_input", !"air.location_index", i32 {number}, i32 1, {FLOAT4}"#)
    };
    let attributes = [attribute(0), attribute(1)];
    let mut all =
        vec![("<4 x float> %position", &*attributes[0]), ("<4 x float> %given", &attributes[1])];
    all.extend(arguments);
    let (position, value) = (
        format!(r#"!"air.position", {FLOAT4}"#),
        format!(r#"!"air.vertex_output", !"user(value)", {FLOAT4}"#),
    );
    let value_name = if body.contains("%value =") { "%value" } else { "%given" };
    let mut results =
        vec![("<4 x float>", "%position", &*position), ("<4 x float>", value_name, &value)];
    results.extend(result.map(|(ty, description)| (ty, "%extra", description)));
    function("vertex", &all, body, &results)
}

const FLOAT4: &str = r#"!"air.arg_type_name", !"float4""#;
const COLOR: (&str, &str, &str) = (
    "<4 x float>",
    "%color",
    r#"!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4""#,
);
const POSITION: (&str, &str) = (
    "<4 x float> %position",
    r#"!"air.position", !"air.center", !"air.no_perspective", !"air.arg_type_name", !"float4""#,
);

/// Arguments are a declaration and a description; results a type, a value and a description.
fn function(
    kind: &str,
    arguments: &[(&str, &str)],
    body: &str,
    results: &[(&str, &str, &str)],
) -> String {
    let list = |items: &mut dyn Iterator<Item = String>| items.collect::<Vec<_>>().join(", ");
    let ty = format!("<{{ {} }}>", list(&mut results.iter().map(|result| result.0.to_owned())));
    let mut text = format!(
        "define {ty} @{kind}({}) {{\n{body}\n",
        list(&mut arguments.iter().map(|it| it.0.to_owned()))
    );
    let mut last = "undef".to_owned();
    for (index, (field, value, _)) in results.iter().enumerate() {
        text += &format!("%result{index} = insertvalue {ty} {last}, {field} {value}, {index}\n");
        last = format!("%result{index}");
    }
    let outputs = list(&mut results.iter().map(|result| format!("!{{{}}}", result.2)));
    let inputs = list(
        &mut arguments.iter().enumerate().map(|(index, it)| format!("!{{i32 {index}, {}}}", it.1)),
    );
    let node = kind.len();
    text + &format!(
        "ret {ty} {last}\n}}\n!air.{kind} = !{{!{node}}}\n!{node} = !{{ptr @{kind}, !{{{outputs}}}, !{{{inputs}}}}}\n"
    )
}

/// Declares each intrinsic that the functions call. The reader takes a call's types from the call.
fn module(functions: &[&str]) -> Scene {
    let mut text = functions.concat();
    let calls = text.lines().filter_map(|line| line.split_once("call ")?.1.split_once('('));
    let declaration = |(start, arguments): (&str, &str)| {
        let mut depth = 0;
        let arguments = arguments.trim_end_matches(')').split(|letter| {
            depth += i32::from(letter == '<') - i32::from(letter == '>');
            letter == ',' && depth == 0
        });
        let types = arguments.filter(|it| !it.is_empty()).map(|argument| {
            let argument = argument.trim();
            let end = if argument.starts_with('<') {
                argument.find('>').unwrap() + 1
            } else {
                argument.rfind(' ').unwrap()
            };
            &argument[..end]
        });
        format!("declare {start}({})\n", types.collect::<Vec<_>>().join(", "))
    };
    let declarations: std::collections::BTreeSet<_> = calls.map(declaration).collect();
    text.extend(declarations);
    Scene::metal(&text)
}

fn fragment(arguments: &[(&str, &str)], body: &str) -> Scene {
    module(&[&vertex(&[], "", None), &function("fragment", arguments, body, &[COLOR])])
}

fn input(qualifiers: &str) -> String {
    let qualifiers: String = qualifiers.split(' ').map(|it| format!(r#"!"air.{it}", "#)).collect();
    format!(r#"!"air.fragment_input", !"user(value)", {qualifiers}{FLOAT4}"#)
}

fn showing(qualifiers: &str) -> String {
    function("fragment", &[("<4 x float> %color", &input(qualifiers))], "", &[COLOR])
}

fn plain(qualifiers: &str) -> Scene {
    module(&[&vertex(&[], "", None), &showing(qualifiers)])
}

/// Sets `name` to four of a float.
fn splat(name: &str, scalar: &str) -> String {
    format!(
        "{name}.x = insertelement <4 x float> undef, float {scalar}, i32 0
        {name} = shufflevector <4 x float> {name}.x, <4 x float> undef, <4 x i32> zeroinitializer"
    )
}

fn position_is_from_the_upper_left_and_has_the_inverse_of_w(on: On) {
    let scene = fragment(&[("<4 x float> %color", POSITION.1)], "");
    scene.run(on).show(|at| [at.x, at.y, at.depth(), 1.0 / at.w()]);
}

fn a_flip_turns_the_picture_over(on: On) {
    let scene = plain("center perspective")
        .with(json!({"options": {"flip_y": true}, "draw": {"viewport": [-32, -28, 64, 64]}}));
    scene.run(on).show(|at| Place { y: 4.0 - at.y, ..at }.perspective());
}

fn ids_include_their_base(on: On) {
    let roles = ["vertex_id", "instance_id", "base_vertex", "base_instance"];
    let texts = roles.map(|role| {
        (format!("i32 %{role}"), format!(r#"!"air.{role}", !"air.arg_type_name", !"uint""#))
    });
    let arguments =
        texts.each_ref().map(|(declaration, description)| (&**declaration, &**description));
    let body = "%a = insertelement <4 x i32> undef, i32 %vertex_id, i32 0
        %b = insertelement <4 x i32> %a, i32 %instance_id, i32 1
        %c = insertelement <4 x i32> %b, i32 %base_vertex, i32 2
        %d = insertelement <4 x i32> %c, i32 %base_instance, i32 3
        %value = uitofp <4 x i32> %d to <4 x float>";
    let places = [[0., 0.], [0., 0.], [0., 0.], [0., 0.], [8., 0.], [0., 8.]];
    let scene = module(&[&vertex(&arguments, body, None), &showing("flat")]).through(&places);
    let scene = scene.with(json!({
        "draw": {"vertices": 3, "instances": 2, "first_instance": 5, "indices": {"buffer": "indices", "base_vertex": 2}},
        "buffers": {"indices": {"u32": [1, 2, 3]}},
    }));
    scene.run(on).show(|_| [3.0, 6.0, 2.0, 5.0]);
}

const EDGE: [[f32; 2]; 3] = [[1.25, -20.0], [1.25, 20.0], [-20.0, 2.0]];

fn each_qualifier_interpolates(on: On) {
    plain("flat").run(on).show(|_| [0.0, 0.0, 5.0, 1.0]);
    plain("center perspective").run(on).show(Place::perspective);
    plain("center no_perspective").run(on).show(Place::linear);
    plain("sample perspective").multisampled().run(on).show(|at| at.at_sample().perspective());
    plain("sample no_perspective").multisampled().run(on).show(|at| at.at_sample().linear());
    for qualifiers in ["centroid perspective", "centroid no_perspective"] {
        plain(qualifiers).multisampled().through(&EDGE).run(on).show(|at| {
            let centroid = if at.column() == 0 { at } else { at.at_sample() };
            only_if(at.at_sample().x < 1.25, [centroid.x, centroid.y, 0.0, 1.0])
        });
    }
}

/// An offset is from the pixel's corner.
fn an_interpolant_is_pulled(on: On) {
    let description = r#"!"air.fragment_input", !"user(value)", !"air.perspective", !"air.arg_type_name", !"interpolant<float4, interpolation::perspective>""#;
    for (call, place) in [
        (
            "offset_perspective.v4f32(ptr addrspace(1) %value, <2 x float> <float 0.25, float 0.875>)",
            [0.25, 0.875],
        ),
        ("sample_perspective.v4f32(ptr addrspace(1) %value, i32 1)", SAMPLES[1]),
        ("center_perspective.v4f32(ptr addrspace(1) %value)", [0.5, 0.5]),
    ] {
        let body = format!("%color = call <4 x float> @air.interpolate_{call}");
        let scene = fragment(&[("ptr addrspace(1) %value", description)], &body).multisampled();
        scene.run(on).show(|at| at.within(place).perspective());
    }
}

fn winding_is_the_pipelines(on: On) {
    let facing = ("i1 %front", r#"!"air.front_facing", !"air.arg_type_name", !"bool""#);
    let body =
        format!("%sign = select i1 %front, float 1.0, float -1.0\n{}", splat("%color", "%sign"));
    for (counter_clockwise, sign) in [(false, 1.0), (true, -1.0)] {
        let scene = fragment(&[facing], &body)
            .with(json!({"draw": {"counter_clockwise": counter_clockwise}}));
        scene.run(on).show(|_| [sign; 4]);
    }
}

fn depth_and_coverage_are_written(on: On) {
    let results = [
        ("<4 x float>", "%position", COLOR.2),
        (
            "float",
            "0.125",
            r#"!"air.depth", !"air.depth_qualifier", !"air.less", !"air.arg_type_name", !"float""#,
        ),
        ("i32", "6", r#"!"air.sample_mask", !"air.arg_type_name", !"uint""#),
    ];
    let scene = module(&[&vertex(&[], "", None), &function("fragment", &[POSITION], "", &results)]);
    let scene = scene.multisampled().with(json!({
        "draw": {"depth": {"texture": "depth", "clear": 1, "compare": "less"}},
        "textures": {"depth": {"format": "depth32float", "size": [4, 4], "samples": 4}},
    }));
    let is_kept = |at: Place| [1, 2].contains(&at.sample);
    let pictures = scene.run(on);
    pictures.show(|at| only_if(is_kept(at), [at.x, at.y, at.depth(), 1.0 / at.w()]));
    pictures.show_in("depth", |at| [if is_kept(at) { 0.125 } else { 1.0 }]);
}

fn the_second_index_is_a_blend_factor(on: On) {
    let second = COLOR.2.replace("i32 0, i32 0", "i32 0, i32 1");
    let results = [
        ("<4 x float>", "<float 1.0, float 1.0, float 0.5, float 0.0>", COLOR.2),
        ("<4 x float>", "<float 0.25, float 0.5, float 1.0, float 0.75>", &second),
    ];
    let scene =
        module(&[&vertex(&[], "", None), &function("fragment", &[], "", &results)]).with(json!({
            "draw": {"blend": ["src1", "one-minus-src1"]},
            "textures": {"target": {"format": "rgba8unorm", "u8": ([0, 51, 255, 255].repeat(16))}},
        }));
    scene.run(on).show(|_| [0.25, 0.6, 0.5, 0.25]);
}

fn a_discarded_fragment_still_feeds_derivatives(on: On) {
    let body = "%x = extractelement <4 x float> %position, i32 0
        %is_left = fcmp olt float %x, 1.0
        br i1 %is_left, label %discard, label %rest
        discard:
        call void @air.discard_fragment()
        br label %rest
        rest:
        %place = shufflevector <4 x float> %position, <4 x float> undef, <4 x i32> <i32 0, i32 1, i32 0, i32 1>
        %square = fmul <4 x float> %place, %place
        %across = call <4 x float> @air.dfdx.v4f32(<4 x float> %square)
        %down = call <4 x float> @air.dfdy.v4f32(<4 x float> %square)
        %color = shufflevector <4 x float> %across, <4 x float> %down, <4 x i32> <i32 0, i32 1, i32 4, i32 5>";
    let slope = |pixel: usize| if pixel < 2 { 2.0 } else { 6.0 };
    fragment(&[POSITION], body)
        .run(on)
        .show(|at| only_if(at.x > 1.0, [slope(at.column()), 0.0, 0.0, slope(at.row())]));
}

fn a_simdgroup_of_fragments_may_be_partly_filled(on: On) {
    // The last lane may be absent. It is read all the same, and then not looked at.
    let body = "%x = extractelement <4 x float> %position, i32 0
        %beside = call float @air.quad_shuffle_xor.f32(float %x, i16 1)
        %mask = call i64 @air.simd_active_threads_mask.i64()
        %lanes = call i64 @llvm.ctpop.i64(i64 %mask)
        %count = trunc i64 %lanes to i32
        %sum = call i32 @air.simd_sum.u.i32(i32 1)
        %excess = sub i32 %sum, %count
        %last = call i32 @air.simd_shuffle.u.i32(i32 %sum, i16 31)
        %has_last = icmp uge i64 %mask, 2147483648
        %shown = select i1 %has_last, i32 %last, i32 %sum
        %other = sub i32 %shown, %sum
        %green = uitofp i32 %excess to float
        %blue = uitofp i32 %other to float
        %first = insertelement <4 x float> zeroinitializer, float %beside, i32 0
        %second = insertelement <4 x float> %first, float %green, i32 1
        %color = insertelement <4 x float> %second, float %blue, i32 2";
    fragment(&[POSITION], body).run(on).show(|at| [(at.column() ^ 1) as f32 + 0.5, 0.0, 0.0, 0.0]);
}

fn clip_distances_clip(on: On) {
    let body = "%x = extractelement <4 x float> %given, i32 0
        %y = extractelement <4 x float> %given, i32 1
        %right = fsub float %x, 1.0
        %above = fsub float 3.0, %y
        %first = insertvalue [2 x float] undef, float %right, 0
        %extra = insertvalue [2 x float] %first, float %above, 1";
    let distances = r#"!"air.clip_distance", !"air.clip_distance_array_size", i32 2, !"air.arg_type_name", !"float""#;
    let scene = module(&[&vertex(&[], body, Some(("[2 x float]", distances))), &showing("flat")]);
    let pictures = scene.through(&[[0., 0.], [8., 0.], [0., 8.]]).run(on);
    pictures.show(|at| only_if(at.x > 1.0 && at.y < 3.0, [0.0, 0.0, 0.0, 1.0]));
}

fn points_have_a_size_and_coordinates(on: On) {
    let size = ("float", r#"!"air.point_size", !"air.arg_type_name", !"float""#);
    let coordinates = ("<2 x float> %at", r#"!"air.point_coord", !"air.arg_type_name", !"float2""#);
    let body = "%color = shufflevector <2 x float> %at, <2 x float> zeroinitializer, <4 x i32> <i32 0, i32 1, i32 2, i32 3>";
    let functions = [
        vertex(&[], "%extra = fadd float 1.0, 1.0", Some(size)),
        function("fragment", &[coordinates], body, &[COLOR]),
    ];
    let scene = module(&[&functions.concat()]).through(&[[3.0, 1.0]]);
    scene
        .with(json!({"draw": {"topology": "point-list"}}))
        .run(on)
        .show(|at| only_if(at.x > 2.0 && at.y < 2.0, [at.x / 2.0 - 1.0, at.y / 2.0, 0.0, 0.0]));
}

/// In `body`, `%at` goes from 0 to 1 across the target, and `BOTH` is the texture and the sampler.
fn reading(ty: &str, texture: serde_json::Value, body: &str) -> Scene {
    let description = format!(
        r#"!"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"{ty}<float, sample>""#
    );
    let sampler =
        r#"!"air.sampler", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"sampler""#;
    let arguments = [
        POSITION,
        ("ptr addrspace(1) %texture", &description),
        ("ptr addrspace(2) %sampler", sampler),
    ];
    let compare = body.contains("compare").then_some("less");
    let body = format!(
        "%pixel = shufflevector <4 x float> %position, <4 x float> undef, <2 x i32> <i32 0, i32 1>
        %at = fmul <2 x float> %pixel, <float 0.25, float 0.25>
        {}",
        body.replace("BOTH", "ptr addrspace(1) %texture, ptr addrspace(2) %sampler")
    );
    let fields = json!({"textures": {"texture0": texture}, "samplers": {"sampler0": {"filter": "linear", "compare": compare}}});
    fragment(&arguments, &body).with(fields)
}

const NO_OFFSET: &str = "i1 false, <2 x i32> zeroinitializer";
const OFFSET: &str = "i1 true, <2 x i32> <i32 1, i32 -1>";

fn textures_are_sampled_gathered_and_read(on: On) {
    let calling = |call: &str| {
        reading("texture2d", numbered(2, 1), &format!("%color = call <4 x float> @air.{call}"))
            .run(on)
    };
    let sample = |options: String| {
        calling(&format!("sample_texture_2d.v4f32(BOTH, <2 x float> %at, {options}, i32 0)"))
    };
    sample(format!("{OFFSET}, i1 false, float 0.0, float 0.0"))
        .show(|at| filtered(at, 1, [1.0, -1.0]));
    sample(format!("{NO_OFFSET}, i1 false, float -1.0, float 0.0"))
        .show(|at| filtered(at, 0, [0.0; 2]));
    sample(format!("{NO_OFFSET}, i1 true, float 2.0, float 0.0"))
        .show(|at| filtered(at, 2, [0.0; 2]));
    sample(format!("{NO_OFFSET}, i1 false, float 0.0, float 2.0"))
        .show(|at| filtered(at, 2, [0.0; 2]));
    let gradients = "<2 x float> <float 0.5, float 0.0>, <2 x float> zeroinitializer, float 0.0";
    calling(&format!(
        "sample_texture_2d_grad.v4f32(BOTH, <2 x float> %at, {gradients}, {NO_OFFSET}, i32 0)"
    ))
    .show(|at| filtered(at, 2, [0.0; 2]));
    calling(&format!("gather_texture_2d.v4f32(BOTH, <2 x float> %at, {OFFSET}, i32 1, i32 0)"))
        .show(|at| around(at, [1, -1]).map(|[_, y]| y));
    calling(
        "read_texture_2d.v4f32(ptr addrspace(1) %texture, <2 x i32> <i32 3, i32 2>, i32 1, i32 0)",
    )
    .show(|_| [3.0, 2.0, 1.0, 0.0]);
    let face = "%color = call <4 x float> @air.read_texture_cube.v4f32(ptr addrspace(1) %texture, <2 x i32> <i32 3, i32 2>, i32 4, i32 1, i32 0)";
    reading("texturecube", numbered(2, 6), face).run(on).show(|_| [3.0, 2.0, 1.0, 4.0]);
}

fn depth_is_compared(on: On) {
    let place = "BOTH, i32 1, <2 x float> %at, float 0.2890625";
    let gather = format!(
        "%color = call <4 x float> @air.gather_compare_depth_2d.f32({place}, {OFFSET}, i32 0)"
    );
    reading("depth2d", depths(), &gather).run(on).show(|at| compared(at, [1, -1]));
    let sample = format!(
        "%share = call float @air.sample_compare_depth_2d.f32({place}, {NO_OFFSET}, i1 true, float 0.0, float 0.0, i32 0)\n{}",
        splat("%color", "%share")
    );
    reading("depth2d", depths(), &sample)
        .run(on)
        .show(|at| [compared(at, [0, 0]).iter().sum::<f32>() / 4.0; 4]);
}

/// The patch is the target, with u to the right and v down.
fn a_post_tessellation_function_follows_a_hull_shader(on: On) {
    let place = ("<2 x float> %at", r#"!"air.position_in_patch", !"air.arg_type_name", !"float2""#);
    let body = "%value = shufflevector <2 x float> %at, <2 x float> <float 0.0, float 1.0>, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
        %scaled = fmul <4 x float> %value, <float 2.0, float -2.0, float 1.0, float 1.0>
        %position = fadd <4 x float> %scaled, <float -1.0, float 1.0, float 0.0, float 0.0>";
    let results = [
        ("<4 x float>", "%position", &*format!(r#"!"air.position", {FLOAT4}"#)),
        ("<4 x float>", "%value", &format!(r#"!"air.vertex_output", !"user(value)", {FLOAT4}"#)),
    ];
    let domain = function("vertex", &[place], body, &results);
    let domain = format!(
        "{}, {}}}\n",
        domain.trim_end().strip_suffix('}').unwrap(),
        r#"!{!"air.patch", !"quad", !"air.patch_control_point", i32 3}"#
    );
    let hull = crate::tessellation::hull("quad", "integer", "triangle_cw", &[3.0; 6]);
    let scene = module(&[&domain, &showing("center perspective")]).with_listing(&hull).fitted();
    scene
        .with(json!({"draw": {"topology": "patch-list"}}))
        .run(on)
        .show(|at| [at.x / 4.0, at.y / 4.0, 0.0, 1.0]);
}

fn a_mesh_function_culls_and_counts_its_primitives(on: On) {
    let scene = Scene::metal(include_str!("mesh.ll")).without(Stage::Vertex).fitted().with(json!({
        "draw": {"workgroups": [1, 1, 1], "vertices": 0, "attributes": []},
        "workgroup_size": [4, 1, 1],
        "textures": {"target": {"size": [4, 1]}},
    }));
    scene.run(on).show(|at| only_if([0, 2].contains(&at.column()), [1.0; 4]));
}
