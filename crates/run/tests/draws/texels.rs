//! Typed loads and stores, in and out of range: sections 3.2 and 22.4 of the specification.

use serde_json::json;
use shadelift::reflection::Override;
use shadelift::{Host, Options};
use shadelift_ir::interpret::codec;

use crate::scene::{On, Scene};

draws! {
    what_is_written_out_of_range_cannot_be_read,
    narrow_buffers_end_inside_a_word,
    halves_round_toward_zero_and_do_not_overflow,
    the_pipeline_gives_the_format_of_a_buffer on lowered webgpu,
}

fn pixel(declarations: &str, code: &str) -> String {
    format!("ps_5_0\n{declarations}\ndcl_output o0.xyzw\ndcl_temps 2\n{code}")
}

fn what_is_written_out_of_range_cannot_be_read(on: On) {
    let code = "store_uav_typed u1.xyzw, l(9, 0, 0, 0), l(7, 7, 7, 7)
        ld_uav_typed r0.x, l(9, 0, 0, 0), u1.xyzw
        imm_atomic_iadd r0.y, u1, l(9, 0, 0, 0), l(3)
        imm_atomic_iadd r0.z, u1, l(9, 0, 0, 0), l(3)
        ld_uav_typed r0.w, l(9, 0, 0, 0), u1.xxxx
        utof o0.xyzw, r0.xyzw";
    for (shape, resource) in [
        ("buffer", json!({"buffers": {"u1": {"format": "r32uint", "u32": [5]}}})),
        (
            "texture2d",
            json!({"textures": {"u1": {"format": "r32uint", "size": [1, 1], "u32": [5]}}}),
        ),
    ] {
        let declaration = format!("dcl_uav_typed_{shape} (uint,uint,uint,uint) u1");
        let pictures = Scene::new(&[&pixel(&declaration, code)]).with(resource).run(on);
        assert_eq!(pictures.show(|_| [0.0; 4]).outcome.words("u1"), [5]);
    }
}

fn narrow_buffers_end_inside_a_word(on: On) {
    let code = "store_uav_typed u1.xyzw, l(3, 0, 0, 0), l(7, 7, 7, 7)
        ld_uav_typed r0.xw, l(3, 0, 0, 0), u1.xyzw
        ld_uav_typed r0.y, l(2, 0, 0, 0), u1.xxxx
        bufinfo r0.z, u1.xxxx
        utof o0.xyzw, r0.xyzw";
    let shader = pixel("dcl_uav_typed_buffer (uint,uint,uint,uint) u1", code);
    for buffer in [
        json!({"format": "r8uint", "u8": [4, 5, 6]}),
        json!({"format": "r16uint", "u8": [4, 0, 5, 0, 6, 0]}),
    ] {
        Scene::new(&[&shader])
            .with(json!({"buffers": {"u1": buffer}}))
            .run(on)
            .show(|_| [0.0, 6.0, 3.0, 1.0]);
    }
}

fn halves_round_toward_zero_and_do_not_overflow(on: On) {
    let declarations = "dcl_constantbuffer cb0[1], immediateIndexed
        dcl_uav_typed_buffer (float,float,float,float) u1";
    let scene = Scene::new(&[&pixel(declarations, "store_uav_typed u1.xyzw, l(0), cb0[0].xyzw")]);
    let values = [70000.0, -1e30, 1.000_9, f32::INFINITY].map(f32::to_bits);
    let buffers = json!({"cb0": {"u32": values}, "u1": {"format": "rgba16float", "zeros": 8}});
    let pictures = scene.with(json!({"buffers": buffers})).run(on);
    assert_eq!(pictures.outcome.words("u1"), [0xfbff_7bff, 0x7c00_3c00]);

    let declarations = declarations.replace("typed_buffer", "typed_texture2d");
    let scene = Scene::new(&[&pixel(&declarations, "store_uav_typed u1.xyzw, l(0), cb0[0].xyzw")]);
    let texture = json!({"format": "rgba16float", "size": [1, 1]});
    let fields = json!({"buffers": {"cb0": {"u32": values}}, "textures": {"u1": texture}});
    assert_eq!(scene.with(fields).run(on).outcome.words("u1"), [0xfbff_7bff, 0x7c00_3c00]);
}

/// Copies the second element of `t0` to the second of `u1`, and its count to `u2`.
fn the_pipeline_gives_the_format_of_a_buffer(on: On) {
    let bytes: Vec<u8> = (0..48).map(|index| 0x21 + 5 * index % 23).collect();
    for kind in ["uint", "sint", "float"] {
        let returns = [kind; 4].join(",");
        let declarations = format!(
            "dcl_resource_buffer ({returns}) t0\ndcl_uav_typed_buffer ({returns}) u1\ndcl_uav_raw u2"
        );
        let code = "ld r0.xyzw, l(1), t0.xyzw
            store_uav_typed u1.xyzw, l(1), r0.xyzw
            store_raw u2.xyzw, l(0), r0.xyzw
            bufinfo r1.x, t0.xxxx
            store_raw u2.x, l(16), r1.x";
        let shader = pixel(&declarations, code);
        let assembled = shadelift_dxbc::assemble(&shader).unwrap();
        let translation =
            shadelift::translate(&assembled, &Host::chrome(), &Options::default()).unwrap();
        let overrides = &translation.reflection.overrides;
        assert!(translation.code.as_wgsl().unwrap().contains("override t0_format: u32;"));
        assert!(
            overrides.len() == 2 && overrides.iter().all(|it| it.required && it.formats.len() >= 7)
        );
        for (choice, format) in overrides[0].formats.iter().enumerate() {
            let chosen: Vec<_> =
                overrides.iter().map(|Override { source, .. }| (source, choice)).collect();
            let buffers = json!({"t0": {"u8": bytes}, "u1": {"zeros": 48}, "u2": {"zeros": 20}});
            let pictures = Scene::new(&[&shader])
                .with(json!({"overrides": chosen, "buffers": buffers}))
                .run(on);
            let size = format.layout().bytes() as usize;
            let mut copied = vec![0; 48];
            copied[size..2 * size].copy_from_slice(&bytes[size..2 * size]);
            assert_eq!(pictures.outcome.contents["u1"], copied, "{format:?}");
            let read = pictures.outcome.words("u2");
            for (found, expected) in
                read.iter().zip(codec::decode(format.layout(), &bytes[size..2 * size]))
            {
                // The host's division may be a little off.
                assert!(
                    found.abs_diff(expected) <= 3 * u32::from(kind == "float"),
                    "{format:?}: {read:x?}"
                );
            }
            assert_eq!(read[4] as usize, 48 / size, "{format:?}");
        }
    }
}
