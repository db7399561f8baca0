//! Instructions that read other lanes, against the formulas of AMD's guide.

use crate::support::machine::{wave32, wave64};

/// v2 is 100 more than the lane, v1 is 7, and every lane but each fifth is active.
const START: &str = "v_add_nc_u32 v2, 100, v0; v_mov_b32 v1, 7; s_mov_b32 exec_lo, 0xbdef7bde; s_mov_b32 exec_hi, 0xef7bdef7";
const OLD: u32 = 7;

fn is_active(lane: u32) -> bool {
    !lane.is_multiple_of(5)
}

/// What a lane gets from `source`, if that exists.
fn permuted(lane: u32, source: Option<u32>, fetch_inactive: bool, zero_missing: bool) -> u32 {
    match source.filter(|&source| fetch_inactive || is_active(source)) {
        _ if !is_active(lane) => OLD,
        Some(source) => 100 + source,
        None if zero_missing => 0,
        None => OLD,
    }
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn dpp16_patterns() {
    type Pattern = fn(u32) -> u32;
    let patterns: [(&str, Pattern); 9] = [
        ("quad_perm:[2,3,0,1]", |index| index ^ 2),
        ("quad_perm:[3,3,0,1]", |index| index & 12 | [3, 3, 0, 1][index as usize % 4]),
        ("row_shl:3", |index| index + 3),
        ("row_shr:2", |index| index.wrapping_sub(2)),
        ("row_ror:5", |index| (index + 11) % 16),
        ("row_mirror", |index| 15 - index),
        ("row_half_mirror", |index| index & 8 | (7 - index % 8)),
        ("row_share:9", |_| 9),
        ("row_xmask:6", |index| index ^ 6),
    ];
    for (name, pattern) in patterns {
        for (controls, fetch_inactive, zero_missing) in [
            ("", false, false),
            ("bound_ctrl:1", false, true),
            ("fi:1", true, false),
            ("bound_ctrl:1 fi:1", true, true),
        ] {
            let text = format!(
                "{START}; v_mov_b32_dpp v1, v2 {name} row_mask:0xb bank_mask:0xd {controls}"
            );
            wave64().expect(&text, |lane| {
                let source = Some(pattern(lane % 16))
                    .filter(|&index| index < 16)
                    .map(|index| lane & !15 | index);
                let is_masked = lane / 16 == 2 || lane / 4 % 4 == 1;
                if is_masked { OLD } else { permuted(lane, source, fetch_inactive, zero_missing) }
            });
        }
    }
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn dpp8_and_row_permutes() {
    for (control, fetch_inactive) in [("", false), ("fi:1", true)] {
        wave64().expect(
            &format!("{START}; v_mov_b32_dpp v1, v2 dpp8:[7,0,0,2,5,4,1,3] {control}"),
            |lane| {
                permuted(
                    lane,
                    Some(lane & !7 | [7, 0, 0, 2, 5, 4, 1, 3][lane as usize % 8]),
                    fetch_inactive,
                    true,
                )
            },
        );
    }
    for (instruction, other_row) in [("v_permlane16_b32 v1", 0), ("v_permlanex16_b32 v1", 16)] {
        for (fetch_inactive, zero_missing) in [(0, 0), (1, 0), (0, 1)] {
            let text = format!(
                "{START}; s_mov_b32 s8, 0x87654321; s_mov_b32 s9, 0x0fedcba9; {instruction}, v2, s8, s9 op_sel:[{fetch_inactive},{zero_missing}]"
            );
            wave64().expect(&text, |lane| {
                permuted(
                    lane,
                    Some((lane & !15 ^ other_row) | ((lane + 1) % 16)),
                    fetch_inactive == 1,
                    zero_missing == 1,
                )
            });
        }
        let text = format!(
            "{START}; s_mov_b32 s8, 0xefcdab89; s_mov_b32 s9, 0x67452301; {instruction}, v2, s8, s9"
        );
        wave64().expect(&text, |lane| permuted(lane, Some(lane ^ 9 ^ other_row), false, false));
    }
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn swizzles() {
    type Pattern = fn(u32) -> u32;
    let patterns: [(u32, Pattern); 7] = [
        (0x15 << 10 | 0x1f, |index| index ^ 0x15),
        (0x1c << 10 | 2 << 5 | 0x1b, |index| (index & 0x1b | 2) ^ 0x1c),
        (0x801b, |index| index ^ 3),
        (0xc020, |index| (index + 1) % 32),
        (0xc441, |index| index & 1 | ((index + 30) % 32) & !1),
        (0xe000, |index| index.reverse_bits() >> 27),
        (0xe010, |index| index & 16 | index.reverse_bits() >> 28),
    ];
    for (offset, pattern) in patterns {
        wave64().expect(&format!("{START}; ds_swizzle_b32 v1, v2 offset:{offset}"), |lane| {
            permuted(lane, Some(lane & 32 | pattern(lane % 32)), false, true)
        });
    }
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn permutes_stay_within_32_lanes() {
    let named = |lane: u32| lane & 32 | ((lane * 6 + 2) % 32);
    let start = format!("v_mul_u32_u24 v3, 24, v0; {START}");
    wave64().expect(&format!("{start}; ds_bpermute_b32 v1, v3, v2 offset:8"), |lane| {
        permuted(lane, Some(named(lane)), false, true)
    });
    wave64().expect(&format!("{start}; ds_permute_b32 v1, v3, v2 offset:8"), |lane| {
        permuted(
            lane,
            (0..64).rfind(|&sender| is_active(sender) && named(sender) == lane),
            false,
            true,
        )
    });
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn lane_reads_and_writes_ignore_exec() {
    let broadcast = "s_mov_b64 exec, -1; v_mov_b32 v1, s8";
    for (text, expected) in [
        ("v_readlane_b32 s8, v2, 35", 135),
        ("s_mov_b32 s9, 69; v_readlane_b32 s8, v2, s9", 105),
        ("v_readfirstlane_b32 s8, v2", 101),
        ("s_mov_b32 exec_lo, 0; v_readfirstlane_b32 s8, v2", 132),
        ("s_mov_b64 exec, 0; v_mov_b32 v2, 1; v_readfirstlane_b32 s8, v2", 100),
        ("v_writelane_b32 v2, 9, 6; v_mov_b32 v2, 3; v_readlane_b32 s8, v2, 6", 3),
        ("v_writelane_b32 v2, 9, 5; v_mov_b32 v2, 3; v_readlane_b32 s8, v2, 5", 9),
        (
            "v_writelane_b32 v2, 9, 5; s_mov_b32 m0, 5; v_writelane_b32 v2, 4, m0; v_readlane_b32 s8, v2, 5",
            4,
        ),
        ("s_cbranch_execnz skip; v_writelane_b32 v2, 9, 5; skip: v_readlane_b32 s8, v2, 5", 105),
    ] {
        wave64().expect(&format!("{START}; {text}; {broadcast}"), |_| expected);
    }
    wave64().expect(&format!("{START}; v_writelane_b32 v1, 9, 40"), |lane| {
        if lane == 40 { 9 } else { OLD }
    });
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn mask_counts() {
    let count =
        |mask: &str| format!("v_mbcnt_lo_u32_b32 v1, {mask}, 3; v_mbcnt_hi_u32_b32 v1, {mask}, v1");
    for machine in [wave32(), wave64()] {
        machine.expect(&count("-1"), |lane| 3 + lane);
        machine.expect(&count("0x11111111"), |lane| 3 + lane.div_ceil(4));
    }
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn lanes_without_a_thread_pass_values_on() {
    let mut machine = wave32();
    machine.options.workgroup_size = Some([20, 1, 1]);
    let text = "s_bcnt1_i32_b32 s8, exec_lo; s_mov_b32 exec_lo, -1; v_mov_b32 v2, s8; v_mbcnt_lo_u32_b32 v0, -1, 0
                v_mov_b32_dpp v1, v2 row_mirror row_mask:0xf bank_mask:0xf";
    machine.expect(text, |_| 20);
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn registers_at_the_start_of_a_wave() {
    let mut machine = wave32();
    machine.options.workgroup_size = Some([96, 1, 1]);
    machine.state().workgroup_id_sgprs = Some(Vec::new());
    machine.state().wave_info_sgpr = Some(true);
    machine.expect("v_mov_b32 v1, s4", |thread| {
        [0x8000_0003, 0x10_0043, 0x20_0083][thread as usize / 32]
    });
    machine.expect("s_get_waveid_in_workgroup s8; v_mov_b32 v1, s8", |thread| thread / 32);
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn a_vector_made_from_a_mask_is_compared_lane_by_lane() {
    let text = "v_cmp_gt_u32 s8, 2, v0; v_and_b32 v2, s8, v0; v_cmp_ne_u32 vcc_lo, 0, v2; v_cndmask_b32 v1, 5, 9, vcc_lo";
    wave32().expect(text, |lane| if lane & 3 != 0 { 9 } else { 5 });
}
