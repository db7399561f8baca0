//! Buffers, textures, arrays, shared memory and atomics, run in the interpreter.

use crate::harness::{Dispatch, floats};

const ALL: u32 = u32::MAX;

/// One thread for each word of `t0`, which it has in `r0.x`. It stores `r1` to its row of `u0`.
fn for_each(declarations: &str, code: &str, inputs: &[u32]) -> Dispatch {
    let listing = format!(
        "cs_5_0
        dcl_resource_structured t0, 4
        dcl_uav_structured u0, 16
        dcl_input vThreadID.x
        dcl_temps 3
        dcl_thread_group {}, 1, 1
        {declarations}
        ld_structured r0.x, vThreadID.x, l(0), t0.xxxx
        {code}
        store_structured u0.xyzw, vThreadID.x, l(0), r1.xyzw",
        inputs.len()
    );
    Dispatch::new(&listing).buffer("t0", inputs).buffer("u0", &vec![0xcd; 4 * inputs.len()])
}

#[test]
fn a_constant_buffer_is_bounded_by_what_is_bound() {
    let rows: Vec<u32> = (1..=16).collect();
    let dispatch = for_each(
        "dcl_constantbuffer cb0[2], dynamicIndexed",
        "mov r1.xyzw, cb0[r0.x + 1].wzyx",
        &[ALL, 2, 3, 0x1000_0000],
    );
    assert_eq!(
        dispatch.buffer("cb0", &rows).rows("u0"),
        [[4, 3, 2, 1], [16, 15, 14, 13], [0; 4], [0; 4]]
    );
}

#[test]
fn a_structure_index_is_checked_before_it_is_scaled() {
    let code = "ld_structured r1.xy, r0.x, l(4), u1.yxxx\nstore_structured u1.x, r0.x, l(0), l(9)";
    let dispatch = for_each("dcl_uav_structured u1, 12", code, &[1, 2, 0x4000_0000])
        .buffer("u1", &[1, 2, 3, 4, 5, 6]);
    assert_eq!(dispatch.rows("u0"), [[6, 5, 0, 0], [0; 4], [0; 4]]);
    assert_eq!(dispatch.run("u1"), [1, 2, 3, 9, 5, 6]);
}

#[test]
fn each_word_of_a_raw_access_is_bounded_and_offsets_do_not_wrap() {
    let code = "ld_raw r1.xy, r0.x, u1.yzzz\nstore_raw u1.xyzw, r0.x, l(7, 8, 9, 10)";
    let dispatch = for_each("dcl_uav_raw u1", code, &[8, ALL - 3]).buffer("u1", &[1, 2, 3, 4]);
    assert_eq!(dispatch.rows("u0"), [[4, 0, 0, 0], [0; 4]]);
    assert_eq!(dispatch.run("u1"), [1, 2, 7, 8]);
}

#[test]
fn a_store_out_of_range_changes_no_temporary() {
    let code = "mov x0[r0.x + 0].xz, l(5, 0, 6, 0)\nmov r1.xyz, x0[0].xyzx\nmov r1.w, x1[0].x";
    let dispatch = for_each(
        "dcl_indexableTemp x0[4], 4\ndcl_indexableTemp x1[4], 1",
        code,
        &[0, 4, 7, 0x1000_0000],
    );
    assert_eq!(dispatch.rows("u0"), [[5, 0, 6, 0], [0; 4], [0; 4], [0; 4]]);
}

#[test]
fn immediate_constants_are_indexed_and_bounded() {
    let table = "dcl_immediateConstantBuffer { { 1, 2, 3, 4}, { 5, 6, 7, 8} }";
    let dispatch = for_each(table, "mov r1.xyz, icb[r0.x + 0].wzyx\nmov r1.w, icb[1].x", &[1, 2]);
    assert_eq!(dispatch.rows("u0"), [[8, 7, 6, 5], [0, 0, 0, 5]]);
}

#[test]
fn atomics_give_the_old_value_and_mind_the_sign() {
    let code = "imm_atomic_imax r1.x, u1, l(0), l(-5)
        imm_atomic_imin r1.y, u1, l(4), l(-5)
        atomic_imax u1, l(8), l(-1)
        atomic_umax u1, l(12), l(-1)
        imm_atomic_cmp_exch r1.z, u1, l(16), l(3), l(9)
        imm_atomic_cmp_exch r1.w, u1, l(16), l(3), l(11)";
    let dispatch = for_each("dcl_uav_raw u1", code, &[0]).buffer("u1", &[3, 3, !6, 3, 3]);
    assert_eq!(dispatch.rows("u0"), [[3, 3, 3, 9]]);
    assert_eq!(dispatch.run("u1"), [3, !4, ALL, ALL, 9]);
}

#[test]
fn alloc_gives_the_old_count_and_consume_the_new() {
    let code = "imm_atomic_alloc r1.x, u1\nimm_atomic_alloc r1.y, u1\nimm_atomic_consume r1.z, u1\nbufinfo r1.w, u1.xxxx";
    let dispatch = for_each("dcl_uav_structured u1, 8", code, &[0])
        .buffer("u1", &[0; 6])
        .buffer("u1_counter", &[5]);
    assert_eq!(dispatch.rows("u0"), [[5, 6, 6, 3]]);
    assert_eq!(dispatch.run("u1_counter"), [6]);
}

#[test]
fn threads_exchange_through_shared_memory_across_a_barrier() {
    let code = "store_structured g0.x, vThreadID.x, l(4), r0.x
        sync_g_t
        iadd r0.y, vThreadID.x, l(1)
        ld_structured r1.x, r0.y, l(4), g0.xxxx";
    let rows = for_each("dcl_tgsm_structured g0, 8, 3", code, &[10, 20, 30]).rows("u0");
    assert_eq!(rows, [[20, 0, 0, 0], [30, 0, 0, 0], [0; 4]]);
}

const TEXTURE: &str = "dcl_resource_texture2d (float,float,float,float) t1";

#[test]
fn a_missing_level_has_no_size_and_the_true_level_count() {
    let size = |suffix: &str| {
        let dispatch =
            for_each(TEXTURE, &format!("resinfo{suffix} r1.xyzw, r0.x, t1.xyzw"), &[0, 1]);
        dispatch.texture("t1", [4, 2], &[0.0; 8]).rows("u0")
    };
    assert_eq!(size("_uint"), [[4, 2, 0, 1], [0, 0, 0, 1]]);
    assert_eq!(
        size("_rcpFloat"),
        [[0.25, 0.5, 0.0, 1.0], [f32::INFINITY, f32::INFINITY, 0.0, 1.0]].map(floats)
    );
}

#[test]
fn a_texel_takes_offsets_swizzles_and_the_defaults_of_its_format() {
    let code = "ld_aoffimmi(-1,1,0) r1.xyzw, r0.xyyy, t1.wxyx";
    let rows =
        for_each(TEXTURE, code, &[2, 0]).texture("t1", [2, 2], &[1.0, 2.0, 3.0, 4.0]).rows("u0");
    assert_eq!(rows, [[1.0, 4.0, 0.0, 4.0], [1.0, 0.0, 0.0, 0.0]].map(floats));
}

#[test]
fn a_gather_goes_counter_clockwise_from_the_lower_left() {
    let declarations = format!("{TEXTURE}\ndcl_sampler s0, mode_default");
    // Only six bits of the offset count, so 63 is -1.
    let code = "gather4_po r1.xyzw, l(1.0, 0.5, 0.0, 0.0), r0.xyyy, t1.xyzw, s0.x";
    let dispatch =
        for_each(&declarations, code, &[63]).texture("t1", [2, 2], &[1.0, 2.0, 3.0, 4.0]);
    assert_eq!(dispatch.sampler("s0").rows("u0"), [floats([3.0, 4.0, 2.0, 1.0])]);
}

const CLASSES: &str = "dcl_constantbuffer cb0[2], immediateIndexed
    dcl_constantbuffer cb1[2], immediateIndexed
    dcl_function_body fb0
    dcl_function_body fb1
    dcl_function_table ft0 = {fb0}
    dcl_function_table ft1 = {fb1}
    dcl_interface_dynamicindexed fp0[3][1] = {ft0, ft1}";

#[test]
fn class_instances_come_from_a_buffer_or_from_the_options() {
    let code = "fcall fp0[r0.x + 0][0]
        store_structured u0.xyzw, vThreadID.x, l(0), r1.xyzw
        ret
        label fb0
        mov r1.x, l(77)
        ret
        label fb1
        mov r2.xy, this[r0.x + 0].xyxx
        mov r1.xyzw, cb[r2.x + 0][r2.y + 0].xyzw
        ret";
    let dispatch = || {
        let rows = [[1, 2, 3, 4, 5, 6, 7, 8], [11, 12, 13, 14, 15, 16, 17, 18]];
        for_each(CLASSES, code, &[0, 1, 2]).buffer("cb0", &rows[0]).buffer("cb1", &rows[1])
    };
    let expected = [[11, 12, 13, 14], [77, 0, 0, 0], [5, 6, 7, 8]];
    let records = [[1, 0, 0, 0, 1, 0, 0, 0], [0; 8], [0, 1, 0, 0, 1, 0, 0, 0]];
    assert_eq!(dispatch().buffer("class_instances", records.as_flattened()).rows("u0"), expected);
    let options = r#"{"dxbc": {"class_instances": [
        {"function_table": 1, "constant_buffer": 1}, {}, {"function_table": 1, "row": 1}
    ]}}"#;
    assert_eq!(dispatch().options(options).rows("u0"), expected);
}
