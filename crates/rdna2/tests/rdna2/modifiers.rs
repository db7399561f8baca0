//! Operand modifiers, float modes, relative registers and the division sequence.

use crate::support::machine::{BUFFER, Machine, wave64};
use crate::support::random::Random;

/// Runs `text` with `sources` in v2 to v4 and 0x1111_2222 in v1.
#[track_caller]
pub fn check(machine: &Machine, text: &str, sources: &[u32], expected: u32) {
    let moves: String = (2..)
        .zip(sources)
        .map(|(number, value)| format!("v_mov_b32 v{number}, {value:#x}; "))
        .collect();
    // Through memory, so that the shader computes it, and not the builder.
    let hide = "ds_write_b96 v9, v[2:4]; ds_read_b96 v[2:4], v9";
    machine.expect(
        &format!("v_mov_b32 v9, 0; {moves}{hide}; v_mov_b32 v1, 0x11112222; {text}"),
        |_| expected,
    );
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn source_and_destination_modifiers() {
    let [one, two, minus_three] = [1f32, 2.0, -3.0].map(f32::to_bits);
    let cases: &[(&str, &[u32], u32)] = &[
        ("v_add_f32 v1, -|v2|, -v3", &[minus_three, minus_three], 0),
        ("v_add_f32 v1, v2, v3 mul:4", &[one, two], 12f32.to_bits()),
        ("v_add_f32 v1, v2, v3 clamp div:2", &[one, 0], 0.5f32.to_bits()),
        ("v_add_f16 v1, v2, v2 mul:2", &[0x3c00], 0x1111_4000),
        ("v_cndmask_b32 v1, v2, -|v3|, exec", &[0, one], (-1f32).to_bits()),
        ("v_add_f16 v1, v2, 2.0", &[0x3c00], 0x1111_4200),
        ("v_fma_f16 v1, v2, v3, -v2 op_sel:[1,0,0,1]", &[0x4000_3c00, 0x4200], 0x4500_2222),
        ("v_mad_u32_u16 v1, v2, v3, 1 op_sel:[1,1,0,0]", &[0x0003_0009, 0x0005_0009], 16),
        (
            "v_pk_add_f16 v1, v2, v3 op_sel:[1,0] op_sel_hi:[0,0] neg_hi:[0,1]",
            &[0x4000_3c00, 0x4200],
            0xc000_4500,
        ),
        ("v_pk_add_f16 v1, v2, 1.0", &[0x4000_4000], 0x4000_4200),
        ("v_pk_add_i16 v1, v2, -1", &[0x0005_0003], 0x0004_0002),
        (
            "v_fma_mix_f32 v1, -|v2|, v3, 1.0 op_sel:[1,0,0] op_sel_hi:[1,0,1]",
            &[0xc000_0000, two],
            minus_three,
        ),
        ("v_add_f64 v[4:5], 0x40080000, 1.0; v_mov_b32 v1, v5", &[], 0x4010_0000),
        ("v_ashrrev_i64 v[4:5], 4, -16; v_mov_b32 v1, v5", &[], u32::MAX),
        ("s_mov_b64 s[8:9], 0x80000000; v_mov_b32 v1, s9", &[], 0),
        ("s_cmp_eq_u32 0, 0; s_mov_b64 vcc, 0; v_add_nc_u32 v1, src_scc, src_vccz", &[], 2),
        (
            "v_add_nc_u32_sdwa v1, sext(v2), v3 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_1 src1_sel:WORD_1",
            &[0xfe00, 0x0005_0000],
            0x1103_2222,
        ),
        (
            "v_mov_b32_sdwa v1, v2 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_3",
            &[0x8100_0000],
            0xffff_8100,
        ),
        (
            "v_mul_f16_sdwa v1, -v2, v2 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:WORD_1 src1_sel:WORD_0",
            &[0x4000_4200],
            0xc600_0000,
        ),
        (
            "v_add_f32_sdwa v1, v2, v2 clamp dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:DWORD src1_sel:DWORD",
            &[one],
            one,
        ),
        (
            "v_cmp_eq_u32_sdwa s[8:9], v2, v3 src0_sel:BYTE_0 src1_sel:BYTE_1; v_mov_b32 v1, s9",
            &[0x105, 0x500],
            u32::MAX,
        ),
    ];
    for &(text, sources, expected) in cases {
        check(&wave64(), text, sources, expected);
    }
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn modes() {
    let cases: &[(&str, &[u32], u32)] = &[
        ("v_add_f32 v1, v2, v2", &[1], 0),
        ("s_denorm_mode 15; v_add_f32 v1, v2, v2", &[1], 2),
        ("s_denorm_mode 3; v_add_f16 v1, v2, v2", &[1], 0x1111_0000),
        ("s_denorm_mode 15; v_add_f32 v1, v2, v2 mul:2", &[0x3f80_0000], 0x4000_0000),
        (
            "s_setreg_imm32_b32 hwreg(1, 9, 1), 1; v_add_f32 v1, v2, v2 mul:2",
            &[0x3f80_0000],
            0x4000_0000,
        ),
        ("v_max_f32 v1, v2, v2 clamp", &[0x7fc0_0000], 0),
        (
            "s_mov_b32 s8, 0; s_setreg_b32 hwreg(1, 8, 1), s8; v_max_f32 v1, v2, v2 clamp",
            &[0x7fc0_0000],
            0x7fc0_0000,
        ),
        ("s_setreg_imm32_b32 hwreg(1, 23, 1), 1; v_add_f16 v1, v2, v2", &[0x7bff], 0x1111_7bff),
        ("s_round_mode 6; s_getreg_b32 s8, hwreg(1, 1, 8); v_mov_b32 v1, s8", &[], 0xe3),
    ];
    for &(text, sources, expected) in cases {
        check(&wave64(), text, sources, expected);
    }
    let machine = wave64().with_buffer(&[0]);
    let error = machine
        .run(&machine.assemble("s_setreg_b32 hwreg(1, 0, 4), s0; v_add_f32 v1, v0, v0"))
        .err()
        .unwrap();
    assert!(error.message().contains("float mode"), "{error}");
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn rounding_directions() {
    let [one, tiny] = [1f32, 1e-30].map(f32::to_bits);
    const SIGN: u32 = 1 << 31;
    // Nearest, up, down and toward zero.
    let cases: &[(&str, &[u32], [u32; 4])] = &[
        ("v_add_f32 v1, v2, v3", &[one, tiny], [one, one + 1, one, one]),
        (
            "v_sub_f32 v1, v3, v2",
            &[one, tiny],
            [one, one - 1, one, one - 1].map(|bits| bits | SIGN),
        ),
        ("v_sub_f32 v1, v2, v2", &[one], [0, 0, SIGN, 0]),
        ("v_mul_f32 v1, v2, v3", &[one, 0], [0; 4]),
        ("v_mul_f32 v1, v2, v2", &[one + 1], [one + 2, one + 3, one + 2, one + 2]),
        (
            "v_mul_f32 v1, v2, v2",
            &[0x7f00_0000],
            [0x7f80_0000, 0x7f80_0000, 0x7f7f_ffff, 0x7f7f_ffff],
        ),
        ("v_fma_f32 v1, v2, -v2, 1.0", &[tiny], [one, one, one - 1, one - 1]),
        ("v_cvt_f32_u32 v1, v2", &[u32::MAX], [0x4f80_0000, 0x4f80_0000, 0x4f7f_ffff, 0x4f7f_ffff]),
        ("v_cvt_f16_f32 v1, v2", &[tiny], [0, 1, 0, 0].map(|bits| bits | 0x1111_0000)),
        (
            "v_add_f64 v[4:5], v[2:3], 1.0; v_mov_b32 v1, v4",
            &[0, 0xb000_0000],
            [0, 0, u32::MAX, u32::MAX],
        ),
    ];
    for (text, sources, results) in cases {
        for (mode, &expected) in results.iter().enumerate() {
            check(&wave64(), &format!("s_round_mode {}; {text}", 5 * mode), sources, expected);
        }
    }
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn relative_registers() {
    let start: String = (10..16)
        .map(|number| format!("v_mov_b32 v{number}, {number}; s_mov_b32 s{number}, {number}; "))
        .collect();
    let cases = [
        (2, "v_movrels_b32 v1, v10", 12),
        (2, "v_movreld_b32 v10, 5; v_add_nc_u32 v1, v12, v10", 15),
        (1, "v_movrelsd_b32 v10, v14; v_mov_b32 v1, v11", 15),
        (0x2_0001, "v_movrelsd_2_b32 v10, v14; v_mov_b32 v1, v12", 15),
        (0, "v_swap_b32 v10, v13; v_lshl_or_b32 v1, v10, 4, v13", 0xda),
        (0x2_0001, "v_swaprel_b32 v10, v14; v_lshl_or_b32 v1, v12, 4, v15", 0xfc),
        (3, "s_movrels_b32 s8, s10; v_mov_b32 v1, s8", 13),
        (2, "s_movrels_b64 s[8:9], s[10:11]; v_mov_b32 v1, s9", 13),
        (3, "s_movreld_b32 s10, 5; v_mov_b32 v1, s13", 5),
        (2, "s_movreld_b64 s[10:11], s[14:15]; v_mov_b32 v1, s13", 15),
        (0x2_0001, "s_movrelsd_2_b32 s10, s14; v_mov_b32 v1, s12", 15),
    ];
    for (offset, text, expected) in cases {
        let mut machine = wave64();
        machine.state().user_sgprs = vec![offset];
        machine.expect(&format!("{start}s_mov_b32 m0, s4; {text}"), |_| expected);
        machine.expect(&format!("{start}s_mov_b32 m0, {offset}; {text}"), |_| expected);
    }
}

/// LLVM's expansions of IEEE division: the numerator is first in memory, and the quotient replaces it.
const DIVIDE_SINGLE: &str = "
    s_denorm_mode 15; v_lshlrev_b32 v0, 4, v0; buffer_load_dwordx3 v[2:4], v0, s[0:3], 0 offen
    v_div_scale_f32 v5, s[8:9], v4, v4, v2; v_rcp_f32 v6, v5; v_div_scale_f32 v7, vcc, v2, v4, v2
    v_fma_f32 v8, -v5, v6, 1.0; v_fmac_f32 v6, v8, v6; v_mul_f32 v8, v7, v6
    v_fma_f32 v9, -v5, v8, v7; v_fmac_f32 v8, v9, v6; v_fma_f32 v5, -v5, v8, v7
    v_div_fmas_f32 v5, v5, v6, v8; v_div_fixup_f32 v2, v5, v4, v2
    buffer_store_dword v2, v0, s[0:3], 0 offen";
const DIVIDE_DOUBLE: &str = "
    v_lshlrev_b32 v0, 4, v0; buffer_load_dwordx4 v[2:5], v0, s[0:3], 0 offen
    v_div_scale_f64 v[6:7], s[8:9], v[4:5], v[4:5], v[2:3]; v_rcp_f64 v[8:9], v[6:7]
    v_fma_f64 v[10:11], -v[6:7], v[8:9], 1.0; v_fma_f64 v[8:9], v[8:9], v[10:11], v[8:9]
    v_fma_f64 v[10:11], -v[6:7], v[8:9], 1.0; v_fma_f64 v[8:9], v[8:9], v[10:11], v[8:9]
    v_div_scale_f64 v[10:11], vcc, v[2:3], v[4:5], v[2:3]; v_mul_f64 v[12:13], v[10:11], v[8:9]
    v_fma_f64 v[6:7], -v[6:7], v[12:13], v[10:11]; v_div_fmas_f64 v[6:7], v[6:7], v[8:9], v[12:13]
    v_div_fixup_f64 v[2:3], v[6:7], v[4:5], v[2:3]
    buffer_store_dwordx2 v[2:3], v0, s[0:3], 0 offen";

#[test]
#[ignore = "needs llvm-mc-19"]
fn the_division_sequence_divides_as_the_cpu_does() {
    let mut random = Random(1);
    let mut machine = wave64();
    machine.options.workgroup_size = Some([1024, 1, 1]);
    let [single, double] = [DIVIDE_SINGLE, DIVIDE_DOUBLE].map(|text| machine.assemble(text));
    for round in 0..12 {
        machine.lowers = round == 0;
        // Random exponents, with the extreme ones more often.
        let mut word = |_| {
            random.next() as u32 & random.pick(&[!0, !0, !0, 0x801f_ffff, 0x83ff_ffff, 0xfff0_0000])
                | random.pick(&[0, 0, 0, 0x7e00_0000])
        };
        let before: Vec<u32> = (0..4096).map(&mut word).collect();
        let [singles, doubles] = [&single, &double]
            .map(|code| machine.clone().with_buffer(&before).run(code).unwrap().words(BUFFER));
        for first in (0..before.len()).step_by(4) {
            let (expected, found) = (
                f32::from_bits(before[first]) / f32::from_bits(before[first + 2]),
                f32::from_bits(singles[first]),
            );
            assert!(
                expected.to_bits() == found.to_bits() || expected.is_nan() && found.is_nan(),
                "{:x?} gives {found:e}, not {expected:e}",
                &before[first..][..4]
            );
            let wide = |words: &[u32], first: usize| {
                f64::from_bits(u64::from(words[first]) | u64::from(words[first + 1]) << 32)
            };
            let (expected, found) =
                (wide(&before, first) / wide(&before, first + 2), wide(&doubles, first));
            assert!(
                expected.to_bits() == found.to_bits() || expected.is_nan() && found.is_nan(),
                "{:x?} gives {found:e}, not {expected:e}",
                &before[first..][..4]
            );
        }
    }
}
