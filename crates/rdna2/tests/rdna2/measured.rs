//! The float rules that were measured on hardware, beyond the one case of each that is a job.

use shadelift_rdna2::{Target, WaveSize};

use crate::modifiers::check;
use crate::support::machine::{Machine, wave32};

const ONE: u32 = 0x3f80_0000;
const SIGN: u32 = 1 << 31;
const SMALLEST: u32 = 0x0080_0000;
const INFINITY: u32 = 0x7f80_0000;
const INVALID: u32 = 0xffc0_0000;
const QUIET: u32 = 0x7fc1_2345;
const SIGNALLING: u32 = 0x7f81_2345;
/// The half of v1 that a 16-bit result leaves.
const KEPT: u32 = 0x1111_0000;
/// Ends a case whose result is the double in v[4:5].
const HIGH: &str = "; v_mov_b32 v1, v5";

/// The text, its sources, and its result in each of the modes.
type Case<'a, const MODES: usize> = (&'a str, &'a [u32], [u32; MODES]);

#[track_caller]
fn check_strict<const MODES: usize>(modes: [&str; MODES], cases: &[Case<MODES>]) {
    let mut machine = wave32();
    (machine.options.strict, machine.options.workgroup_size) = (true, Some([1; 3]));
    for (text, sources, results) in cases {
        for (mode, &expected) in modes.iter().zip(results) {
            check(&machine, &format!("{mode}; {text}"), sources, expected);
        }
    }
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn each_side_flushes_by_its_own_bit() {
    let modes = ["s_denorm_mode 0", "s_denorm_mode 5", "s_denorm_mode 10", "s_denorm_mode 15"];
    let half = |results: [u32; 4]| results.map(|bits| KEPT | bits);
    let halved = format!("v_mul_f64 v[4:5], v[2:3], 0.5{HIGH}");
    check_strict(
        modes,
        &[
            ("v_add_f32 v1, v2, v3", &[SMALLEST - 1, 1], [0, SMALLEST, 0, SMALLEST]),
            ("v_sub_f32 v1, v2, v3", &[SMALLEST, SMALLEST + 1], [SIGN, SIGN, SIGN | 1, SIGN | 1]),
            ("v_max_f32 v1, v2, v3", &[3, 5], [0, 5, 0, 5]),
            ("v_med3_f32 v1, v2, -1.0, 1.0", &[SIGN | 3], [SIGN, SIGN | 3, SIGN, SIGN | 3]),
            ("v_min3_f16 v1, v2, v3, 1.0", &[3, 5], half([0, 3, 0, 3])),
            ("v_cmp_lt_f32 vcc_lo, 0, v2; v_cndmask_b32 v1, 0, 1, vcc_lo", &[1], [0, 1, 0, 1]),
            ("v_cvt_flr_i32_f32 v1, v2", &[SIGN | 1], [0, !0, 0, !0]),
            ("v_fract_f32 v1, v2", &[7], [0, 0, 0, 7]),
            ("v_pack_b32_f16 v1, v2, v2", &[7], [0, 0x7_0007, 0, 0x7_0007]),
            ("v_div_fixup_f16 v1, v2, 1.0, 1.0", &[7], half([7; 4])),
            (
                "v_div_scale_f32 v1, vcc_lo, v2, v2, 1.0",
                &[1],
                [INVALID, 0x1500_0000, INVALID, 0x1500_0000],
            ),
            ("v_div_scale_f32 v1, vcc_lo, v3, v2, v3", &[SMALLEST, 0x0c00_0000], [0x2c00_0000; 4]),
            ("v_cubesc_f32 v1, v2, v2, -v2 clamp", &[7], [7; 4]),
            ("v_cubema_f32 v1, v2, v2, -v2", &[7], [0; 4]),
            ("v_cubeid_f32 v1, v2, v2, -v2 mul:2", &[7], [0x4100_0000; 4]),
            ("v_mad_f32 v1, v2, 1.0, v2", &[SMALLEST - 1], [0; 4]),
            (&halved, &[0, 0x10_0000], [0, 0, 0x8_0000, 0x8_0000]),
            // Each is below the smallest normal, and rounds up to it among denormals.
            ("v_mul_f32 v1, v2, v3", &[ONE - 1, SMALLEST], [0, 0, SMALLEST, SMALLEST]),
            (
                "v_fma_f32 v1, v2, -v3, 0",
                &[ONE - 1, SMALLEST],
                [0, 0, SMALLEST, SMALLEST].map(|it| it | SIGN),
            ),
            ("v_mul_f16 v1, v2, v3", &[0x3bff, 0x400], half([0, 0, 0x400, 0x400])),
            ("v_ldexp_f16 v1, v2, -1", &[0x7ff], half([0, 0, 0x400, 0x400])),
            ("v_ldexp_f32 v1, v2, -1", &[2 * SMALLEST - 1], [0, 0, SMALLEST, SMALLEST]),
            ("v_cvt_f16_f32 v1, v2", &[0x387f_e000], half([0, 0, 0x400, 0x400])),
            // These round up to it at full precision too.
            ("v_mul_f32 v1, v2, v3", &[ONE - 2, SMALLEST + 1], [SMALLEST; 4]),
            ("v_cvt_f16_f32 v1, v2", &[0x387f_f000], half([0x400; 4])),
            (
                "v_mul_f32 v1, v2, 1.0 div:2",
                &[2 * SMALLEST - 1],
                [0, 0, 2 * SMALLEST - 1, 2 * SMALLEST - 1],
            ),
            (
                "v_mul_f32 v1, -v2, 1.0 div:2",
                &[SMALLEST],
                [0, 0, SMALLEST, SMALLEST].map(|it| it | SIGN),
            ),
            (
                "v_mul_f32 v1, v2, 1.0 mul:4",
                &[INFINITY - 1],
                [INFINITY, INFINITY, INFINITY - 1, INFINITY - 1],
            ),
            ("v_sin_f16 v1, v2", &[0x3e00], half([0; 4])),
            ("v_sin_f32 v1, v2", &[SIGN], [SIGN; 4]),
            ("ds_write_b32 v9, v2; ds_add_f32 v9, v3; ds_read_b32 v1, v9", &[3, 5], [0, 0, 0, 8]),
            (
                "ds_write_b32 v9, v2; ds_cmpst_f32 v9, v3, v4; ds_read_b32 v1, v9",
                &[3, 5, 9],
                [9, 3, 9, 3],
            ),
        ],
    );
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn the_first_nan_comes_through() {
    let (root, widened) =
        (format!("v_sqrt_f64 v[4:5], -1.0{HIGH}"), format!("v_cvt_f64_f32 v[4:5], v2{HIGH}"));
    check_strict(
        ["s_nop 0", "s_setreg_imm32_b32 hwreg(1, 9, 1), 1"],
        &[
            ("v_add_f32 v1, v2, v3", &[SIGNALLING, INVALID], [SIGNALLING, QUIET]),
            ("v_sub_f32 v1, 1.0, v2", &[QUIET], [SIGN | QUIET; 2]),
            ("v_subrev_f32 v1, v2, v3", &[QUIET, 0x7fc0_0001], [SIGN | QUIET; 2]),
            ("v_fma_f32 v1, v2, 0, v3", &[INFINITY, QUIET], [INVALID; 2]),
            ("v_fma_f32 v1, v2, 1.0, v3", &[INFINITY, QUIET], [QUIET; 2]),
            ("v_mad_legacy_f32 v1, v2, 0, v3", &[INVALID, QUIET], [QUIET; 2]),
            ("v_rsq_f32 v1, -v2", &[ONE], [INVALID; 2]),
            ("v_floor_f32 v1, v2", &[SIGNALLING], [SIGNALLING, QUIET]),
            ("v_ldexp_f32 v1, v2, v3", &[SIGNALLING, 3], [SIGNALLING, QUIET]),
            ("v_div_fixup_f32 v1, 1.0, v2, v3", &[INVALID, SIGNALLING], [SIGNALLING, QUIET]),
            ("v_cubetc_f32 v1, 1.0, v2, 0", &[SIGNALLING], [SIGN | SIGNALLING, SIGN | QUIET]),
            ("v_min_f32 v1, 1.0, v2", &[SIGNALLING], [ONE, QUIET]),
            ("v_max_f32 v1, v2, v3", &[QUIET, INVALID], [QUIET; 2]),
            ("v_med3_f32 v1, v2, 0, 1.0", &[SIGNALLING], [0, ONE]),
            ("v_pk_mul_f16 v1, v2, v3", &[0x7c01_7c00, 0], [0x7c01_fe00, 0x7e01_fe00]),
            ("v_cvt_f16_f32 v1, v2", &[SIGNALLING], [KEPT | 0x7e09; 2]),
            ("v_fma_mixlo_f16 v1, 1.0, 1.0, v2", &[SIGNALLING], [KEPT | 0x7e09; 2]),
            ("v_cvt_rpi_i32_f32 v1, v2", &[INVALID], [SIGN; 2]),
            (&root, &[], [0xfff8_0000; 2]),
            (&widened, &[SIGNALLING], [0x7ff0_2468, 0x7ff8_2468]),
            (
                "ds_write_b32 v9, v2; ds_max_f32 v9, v3; ds_read_b32 v1, v9",
                &[ONE, SIGNALLING],
                [QUIET; 2],
            ),
            ("ds_write_b32 v9, v2; ds_min_f32 v9, v3; ds_read_b32 v1, v9", &[QUIET, ONE], [ONE; 2]),
        ],
    );
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn every_result_rounds_as_the_mode_says() {
    let modes = [0, 5, 10, 15].map(|mode| format!("s_denorm_mode 15; s_round_mode {mode}"));
    let [square, sum, raised] = [
        "v_mul_f64 v[4:5], v[2:3], v[2:3]",
        "v_add_f64 v[4:5], v[2:3], v[2:3]",
        "v_ldexp_f64 v[4:5], -v[2:3], 64",
    ]
    .map(|text| format!("{text}{HIGH}"));
    let [overflow, negative] = [
        [0x7ff0_0000, 0x7ff0_0000, 0x7fef_ffff, 0x7fef_ffff],
        [0xfff0_0000, 0xffef_ffff, 0xfff0_0000, 0xffef_ffff],
    ];
    check_strict(
        modes.each_ref().map(String::as_str),
        &[
            ("v_cvt_pk_u8_f32 v1, v2, 0, 0", &[12.75f32.to_bits()], [13, 13, 12, 12]),
            ("v_ldexp_f32 v1, v2, -1", &[3], [2, 2, 1, 1]),
            (
                "v_ldexp_f32 v1, -v2, v3",
                &[ONE, 999],
                [0, 1, 0, 1].map(|less| SIGN | (INFINITY - less)),
            ),
            ("v_ldexp_f16 v1, v2, -64", &[0x3c00], [0, 1, 0, 0].map(|bits| KEPT | bits)),
            // 1 + 2^-11 is a tie between halves, which the addend decides.
            (
                "v_fma_mixhi_f16 v1, v2, 1.0, v3",
                &[0x3f80_1000, SMALLEST],
                [1, 1, 0, 0].map(|more| (0x3c00 + more) << 16 | 0x2222),
            ),
            (&square, &[0, 0x7000_0000], overflow),
            (&sum, &[0, 0x7fe0_0000], overflow),
            (&raised, &[0, 0x7fe0_0000], negative),
            ("v_mul_f64 v[4:5], v[2:3], v[2:3]; v_mov_b32 v1, v4", &[0, 0x1000_0000], [0, 1, 0, 0]),
            ("v_mul_f64 v[4:5], v[2:3], 0.5; v_mov_b32 v1, v4", &[3, 0], [2, 2, 1, 1]),
            ("v_fma_f64 v[4:5], v[2:3], -v[2:3], 1.0; v_mov_b32 v1, v4", &[1, 0], [0, 0, !0, !0]),
        ],
    );
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn what_the_console_alone_does_stays_off_other_chips() {
    let text = "s_mov_b64 s[8:9], src_shared_base; s_getreg_b32 s8, hwreg(15); v_mov_b32 v1, s8; v_xor_b32 v1, s9, v1";
    for (target, private) in [(Target::Gfx1013, 0x7000), (Target::Gfx1030, 0x2000)] {
        check(&Machine::new(target, WaveSize::Wave32), text, &[], private);
    }
}
