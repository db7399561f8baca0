//! Ray intersection, against nodes whose answers can be worked out by hand.

use crate::support::machine::{BUFFER, wave32};

const NODES: u64 = 0x5_0000_0000;
const NONE: u32 = u32::MAX;
const SORTS: u32 = 1 << 31;
const GIVES_WEIGHTS: u32 = 1 << 24;
/// Node pointers: the offset over eight, and the type.
const TRIANGLE: u32 = 0;
const FLOAT_BOXES: u32 = 8 | 5;
const HALF_BOXES: u32 = 24 | 4;
/// The first triangle's weights are those of its second and third vertices.
const TRIANGLE_ID: u32 = 0b1001;

fn nodes() -> Vec<u32> {
    // A square at z = 4, as two triangles that share their second and third vertices.
    let vertices = [[0, 0, 4], [8, 0, 4], [0, 8, 4], [8, 8, 4], [0, 0, 0]];
    let triangles = vertices.as_flattened().iter().map(|&number| (number as f32).to_bits());
    // Along the ray: the far one, one to the side, the near one, and one beyond the extent.
    let boxes = [[0, 0, 8, 4, 4, 16], [4, 0, 1, 8, 4, 2], [0, 0, 2, 4, 4, 4], [0, 0, 32, 4, 4, 64]];
    let floats = boxes.as_flattened().iter().map(|&number| (number as f32).to_bits());
    // Each number is zero or a power of two.
    let half = |number: u32| number.checked_ilog2().map_or(0, |power| (15 + power) << 10);
    let halves = boxes.as_flattened().chunks(2).map(|pair| half(pair[0]) | half(pair[1]) << 16);
    let children = [100, 101, 102, 103];
    let float_node = children.into_iter().chain(floats).chain([0; 4]);
    triangles.chain([TRIANGLE_ID]).chain(float_node).chain(children).chain(halves).collect()
}

/// The ray starts at (x, 2, 0), goes along z, and has an extent of 20.
fn intersect(instruction: &str, pointer: u32, x: f32, [second, fourth]: [u32; 2]) -> [u32; 4] {
    let mut machine = wave32().with_buffer(&[0; 4]);
    machine.options.workgroup_size = Some([1; 3]);
    machine.map(NODES, &nodes());
    machine.state().user_sgprs.extend([(NODES >> 8) as u32, second, 3, 8 << 28 | fourth]);
    let ray =
        [20.0, x, 2.0, 0.0, 0.0, 0.0, 1.0, f32::INFINITY, f32::INFINITY, 1.0].map(f32::to_bits);
    // From v22, the last six again as halves.
    let values = [&[pointer, 0][..], &ray, &[0, 0x7c00_3c00, 0x3c00_7c00]].concat();
    let moves: String = (10..)
        .zip(values)
        .map(|(number, value)| format!("v_mov_b32 v{number}, {value}; "))
        .collect();
    let text = format!("{moves}{instruction}; buffer_store_dwordx4 v[4:7], off, s[0:3], 0");
    machine.run(&machine.assemble(&text)).unwrap().words(BUFFER).try_into().unwrap()
}

const FORMS: [&str; 3] = [
    "v_mov_b32 v11, v10; image_bvh_intersect_ray v[4:7], v[11:21], s[4:7]",
    "image_bvh64_intersect_ray v[4:7], v[10:21], s[4:7]",
    "image_bvh_intersect_ray v[4:7], [v10, v12, v13, v14, v15, v22, v23, v24], s[4:7] a16",
];

#[test]
#[ignore = "needs llvm-mc-19"]
fn boxes_are_tested_and_sorted() {
    for (form, pointer) in FORMS.into_iter().zip([FLOAT_BOXES, HALF_BOXES, FLOAT_BOXES]) {
        assert_eq!(intersect(form, pointer, 1.0, [0, 0]), [100, NONE, 102, NONE], "{form}");
        assert_eq!(intersect(form, pointer, 1.0, [SORTS, 0]), [102, 100, NONE, NONE], "{form}");
    }
    assert_eq!(intersect(FORMS[0], 32 | 5, 1.0, [0, 0]), [NONE; 4], "beyond the last node");
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn triangles_give_fractions() {
    for form in FORMS {
        let [distance, scale, i, j] =
            intersect(form, TRIANGLE, 1.0, [0, GIVES_WEIGHTS]).map(f32::from_bits);
        assert_eq!([distance, i, j].map(|it| it / scale), [4.0, 0.125, 0.25], "{form}");
    }
    for (pointer, x, hits) in [(0, 1.0, true), (0, 7.0, false), (1, 7.0, true), (1, 1.0, false)] {
        let [distance, scale, id, hit] = intersect(FORMS[0], pointer, x, [0, 0]);
        let expected = if hits { 4.0 } else { f32::INFINITY };
        assert_eq!(
            (f32::from_bits(distance) / f32::from_bits(scale), id, hit),
            (expected, TRIANGLE_ID, hits.into())
        );
    }
}
