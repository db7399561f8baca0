//! Texture intrinsics in the signatures of several AIR versions.

use shadelift_ir::interface::{
    AddressMode, Comparison, Filter, Format, ResourceKind, Role, SamplerState,
};
use shadelift_ir::interpret::{Binding, Image};

use crate::kernel::Kernel;

/// Clamps to the edge and filters linearly, with no mip levels.
const LINEAR: u64 = 0x807b_ff00_0008_0a49;
const IN_PIXELS: u64 = 1 << 15;
const NO_OFFSET: &str = "i1 true, <2 x i32> zeroinitializer";
const CENTRE: &str = "<2 x float> <float 0.5, float 0.5>";

fn texture(slot: u32, type_name: &str, access: &str) -> String {
    format!(
        r#"!"air.texture", !"air.location_index", i32 {slot}, i32 2, !"air.{access}", !"air.arg_type_name", !"{type_name}""#
    )
}

/// Binds 2x2 layers whose texels count up from `first`.
fn bind(kernel: &mut Kernel, name: &str, first: u32, layers: u32) {
    let texels =
        (first..first + 4 * layers).flat_map(|texel| (texel as f32).to_le_bytes()).collect();
    kernel.bindings.bind_image(
        name,
        Image { layers, ..Image::new(Format::R32Float, [2, 2, 1]) },
        texels,
    );
}

/// A kernel that stores the result `%r` of `instructions`, with the texture `%image` and the sampler `@s`.
fn kernel(type_name: &str, sampler: u64, instructions: &str) -> Kernel {
    let body = format!("{instructions}\nstore <4 x float> %r, device %out")
        .replace("@s,", "@__air_sampler_state,");
    let mut kernel = Kernel::new(body)
        .with(&format!(
            "@__air_sampler_state = addrspace(2) constant [2 x i64] [i64 {sampler}, i64 0]"
        ))
        .argument(
            "device %image",
            &texture(
                0,
                type_name,
                if type_name.contains("write") { "read_write" } else { "sample" },
            ),
        );
    bind(
        &mut kernel,
        "texture0",
        1,
        if type_name.contains("cube") { 6 } else { 1 + u32::from(type_name.contains("d_array")) },
    );
    kernel
}

fn result(mut kernel: Kernel) -> Vec<f32> {
    kernel.run(1, &[], 4).into_iter().map(f32::from_bits).collect()
}

#[test]
fn a_constexpr_sampler_is_a_binding_with_its_state() {
    let old = format!(
        "%r = call <4 x float> @air.sample_texture_2d.v4f32(device %image, ptr @s, {CENTRE}, {NO_OFFSET}, i1 false, float 0.0, i32 0)"
    );
    let resources =
        kernel("texture2d<float, sample>", LINEAR, &old).lift().unwrap().interface.resources;
    let Role::StaticSampler(state) = resources.last().unwrap().role else {
        panic!("{resources:?}")
    };
    assert_eq!(
        (state.magnify, state.mip, state.address, state.compare),
        (Filter::Linear, None, [AddressMode::Clamp; 3], None)
    );
    assert_eq!(result(kernel("texture2d<float, sample>", LINEAR, &old)), [2.5, 0.0, 0.0, 1.0]);
    assert_eq!(result(kernel("texture2d<float, sample>", LINEAR | IN_PIXELS, &old))[0], 1.0);
}

#[test]
fn a_layer_follows_the_coordinates() {
    let call = format!(
        "%pair = call {{ <4 x float>, i8 }} @air.sample_texture_2d_array.v4f32(device %image, ptr @s, {CENTRE}, i32 1, {NO_OFFSET}, i1 true, float 0.0, float 0.0, i32 0)
         %r = extractvalue {{ <4 x float>, i8 }} %pair, 0"
    );
    assert_eq!(result(kernel("texture2d_array<float, sample>", LINEAR, &call))[0], 6.5);
}

#[test]
fn a_gather_goes_counterclockwise_from_the_lower_left() {
    let call = format!(
        "%r = call <4 x float> @air.gather_texture_2d.v4f32(device %image, ptr @s, {CENTRE}, {NO_OFFSET}, i32 0, i32 0)"
    );
    assert_eq!(result(kernel("texture2d<float, sample>", LINEAR, &call)), [3.0, 4.0, 2.0, 1.0]);
}

#[test]
fn a_comparison_makes_its_sampler_one() {
    let call = format!(
        "%r = call <4 x float> @air.gather_compare_depth_2d.f32(device %image, ptr %given, i32 1, {CENTRE}, float 0.5, {NO_OFFSET}, i32 0)"
    );
    let mut kernel = kernel("depth2d<float, sample>", LINEAR, &call).argument(
        "ptr addrspace(2) %given",
        r#"!"air.sampler", !"air.location_index", i32 3, i32 1"#,
    );
    let mut state = SamplerState::default();
    state.compare = Some(Comparison::Less);
    kernel.bindings.bind("sampler3", Binding::Sampler(state));
    assert_eq!(
        kernel.lift().unwrap().interface.resources.last().unwrap().kind,
        ResourceKind::Sampler { is_comparison: true }
    );
    assert_eq!(result(kernel), [1.0; 4]);
}

#[test]
fn reads_take_both_signatures() {
    let old = "%r = call <4 x float> @air.read_texture_2d.v4f32(device %image, <2 x i16> <i16 1, i16 1>, i16 0, i32 1)";
    let new = "%none = call ptr addrspace(2) @air.get_read_sampler()
        %r = call <4 x float> @air.read_texture_2d.v4f32(device %image, ptr addrspace(2) %none, <2 x i32> <i32 1, i32 0>, <2 x i32> <i32 0, i32 1>, i32 0, i32 1)";
    for call in [old, new] {
        assert_eq!(result(kernel("texture2d<float, read>", LINEAR, call))[0], 4.0);
    }
}

#[test]
fn the_faces_of_a_written_cube_are_layers() {
    let call = "call void @air.write_texture_cube.v4f32(device %image, <2 x i32> zeroinitializer, i32 4, <4 x float> splat (float 9.5), i32 0, i32 3)
        %new = call <4 x float> @air.read_texture_cube.v4f32(device %image, <2 x i32> zeroinitializer, i32 4, i32 0, i32 3)
        %old = call <4 x float> @air.read_texture_cube.v4f32(device %image, <2 x i32> zeroinitializer, i32 5, i32 0, i32 3)
        %r = shufflevector <4 x float> %new, <4 x float> %old, <4 x i32> <i32 0, i32 4, i32 1, i32 1>";
    assert_eq!(result(kernel("texturecube<float, read_write>", LINEAR, call))[..2], [9.5, 21.0]);
}

#[test]
fn a_texture_is_chosen_from_an_array_or_by_a_select() {
    let body = "%slot = getelementptr device , ptr %images, i32 %t\n%member = load device , ptr %slot
        %last = icmp eq i32 %t, 2\n%image = select i1 %last, device %other, device %member
        %texel = call <4 x float> @air.read_texture_2d.v4f32(device %image, <2 x i32> zeroinitializer, i32 0, i32 1)
        %red = extractelement <4 x float> %texel, i32 0\n%own = getelementptr float, device %out, i32 %t\nstore float %red, device %own";
    let mut kernel = Kernel::new(body)
        .argument("ptr %images", &texture(0, "array<texture2d<float, read>, 2>", "read"))
        .argument("device %other", &texture(2, "texture2d<float, read>", "read"));
    for (name, first) in [("texture0", 10), ("texture0", 20), ("texture2", 30)] {
        bind(&mut kernel, name, first, 1);
    }
    assert_eq!(kernel.run(3, &[], 3), [10.0f32, 20.0, 30.0].map(f32::to_bits));
}

#[test]
fn a_handle_leaves_an_argument_buffer_as_an_integer() {
    let body = "%slot = getelementptr { i64, [2 x i64] }, ptr addrspace(2) %arguments, i32 0, i32 1, i32 %t
        %bits = load i64, ptr addrspace(2) %slot\n%image = inttoptr i64 %bits to ptr addrspace(1)
        %texel = call <4 x float> @air.read_texture_2d.v4f32(device %image, <2 x i32> zeroinitializer, i32 0, i32 1)
        %red = extractelement <4 x float> %texel, i32 0\n%own = getelementptr float, device %out, i32 %t\nstore float %red, device %own";
    let fields = format!(
        r#"!100 = !{{i32 8, i32 16, i32 0, !"array", !"images", !"air.indirect_argument", !{{i32 0, {}}}}}"#,
        texture(4, "array<texture2d<float, read>, 2>", "read")
    );
    let description = r#"!"air.indirect_buffer", !"air.buffer_size", i32 24, !"air.location_index", i32 2, i32 1, !"air.struct_type_info", !100"#;
    let mut kernel =
        Kernel::new(body).with(&fields).argument("ptr addrspace(2) %arguments", description);
    kernel.bindings.bind_words("buffer2", &[0; 6]);
    for first in [10, 20] {
        bind(&mut kernel, "buffer2.texture4", first, 1);
    }
    assert_eq!(kernel.run(2, &[], 2), [10.0f32, 20.0].map(f32::to_bits));
}

const LEAST: u64 = 1 << 58;
const GREATEST: u64 = 2 << 58;

fn sample_at(x: f32, y: f32, level: f32) -> String {
    format!(
        "%r = call <4 x float> @air.sample_texture_2d.v4f32(device %image, ptr @s, <2 x float> <float {x:?}, float {y:?}>, {NO_OFFSET}, i1 true, float {level:?}, i32 0)"
    )
}

#[test]
fn a_reduction_takes_only_the_texels_that_have_weight() {
    const REPEATS: u64 = LINEAR & !0x1ff | 0o222;
    for (sampler, x, y, wanted) in [
        (LINEAR | LEAST, 0.5, 0.5, 1.0),
        (LINEAR | GREATEST, 0.5, 0.5, 4.0),
        (LINEAR | GREATEST, 0.5, 0.25, 2.0),
        (LINEAR | LEAST, 0.75, 0.75, 4.0),
        (LINEAR | LEAST, 0.875, 0.75, 4.0),
        (REPEATS | LEAST, 0.875, 0.75, 3.0),
        (LINEAR | GREATEST | IN_PIXELS, 0.5, 1.0, 3.0),
    ] {
        let kernel = kernel("texture2d<float, sample>", sampler, &sample_at(x, y, 0.0));
        assert_eq!(result(kernel)[0], wanted, "{sampler:#x} at {x}, {y}");
    }
}

#[test]
fn a_reduction_spans_levels_and_faces() {
    const BLENDS_LEVELS: u64 = 2 << 13;
    for (level, wanted) in [(0.0, 4.0), (0.25, 9.0), (5.0, 9.0)] {
        let sampler = LINEAR | GREATEST | BLENDS_LEVELS;
        let mut kernel = kernel("texture2d<float, sample>", sampler, &sample_at(0.5, 0.5, level));
        let texels = [1f32, 2.0, 3.0, 4.0, 9.0].into_iter().flat_map(f32::to_le_bytes).collect();
        let image = Image { levels: 2, ..Image::new(Format::R32Float, [2, 2, 1]) };
        kernel.bindings = Default::default();
        kernel.bindings.bind_image("texture0", image, texels);
        assert_eq!(result(kernel)[0], wanted, "level {level}");
    }
    // The face +x holds 1 to 4. Its left edge meets the right one of +z, which holds 17 to 20.
    for (z, wanted) in [(0.0, 4.0), (0.5, 3.0), (0.875, 20.0)] {
        let call = format!(
            "%r = call <4 x float> @air.sample_texture_cube.v4f32(device %image, ptr @s, <3 x float> <float 1.0, float 0.0, float {z:?}>, i1 true, float 0.0, i32 0)"
        );
        assert_eq!(
            result(kernel("texturecube<float, sample>", LINEAR | GREATEST, &call))[0],
            wanted
        );
    }
}

#[test]
fn a_writable_texture_is_reached_only_at_the_level_that_is_bound() {
    let read = |level: &str, given: &str| {
        let call = format!(
            "%r = call <4 x float> @air.read_texture_2d.v4f32(device %image, <2 x i32> zeroinitializer, i32 {level}, i32 3)"
        );
        let mut kernel = kernel("texture2d<float, read_write>", LINEAR, &call);
        let options = format!(r#"{{"resources": {{"texture0": {{"level": {given}}}}}}}"#);
        kernel.options = shadelift_ir::Options::from_json(&options).unwrap();
        kernel
            .lift()
            .map(drop)
            .map_err(|error| error.message().contains("`resources.texture0.level`"))
    };
    assert_eq!([read("0", "null"), read("2", "2"), read("%t", "1")], [Ok(()); 3]);
    assert_eq!([read("1", "null"), read("%t", "null"), read("0", "1")], [Err(true); 3]);
}
