//! Arithmetic, against values worked out from chapter 22 of the Direct3D 11.3 specification.

use crate::harness::{doubles, evaluate, floats};

const ALL: u32 = u32::MAX;
const SIGN: u32 = 0x8000_0000;
const NAN: f32 = f32::NAN;
const INFINITY: f32 = f32::INFINITY;

#[test]
fn bit_fields_may_run_past_bit_31_and_use_five_bits() {
    let sources = [[20, 0, 36, 8], [16, 4, 36, 0], [SIGN, ALL, 0xa0, 0x180], [0x1234; 4]];
    let operands = "r0.xyzw, r1.xyzw, r2.xyzw, r3.xyzw";
    assert_eq!(evaluate(&format!("ibfe {operands}"), &sources)[0], [0xffff_8000, 0, !5, !0x7f]);
    assert_eq!(evaluate(&format!("ubfe {operands}"), &sources)[0], [0x8000, 0, 0xa, 0x80]);
    let inserted = evaluate(&format!("bfi {operands}, r4.xyzw"), &sources)[0];
    assert_eq!(inserted, [0x1234, 0x1234, 0x1204, 0x1280]);
}

#[test]
fn shifts_use_five_bits() {
    let sources = [[SIGN | 1; 4], [0, 31, 32, 33]];
    let shift = |name| evaluate(&format!("{name} r0.xyzw, r1.xyzw, r2.xyzw"), &sources)[0];
    assert_eq!(shift("ishl"), [SIGN | 1, SIGN, SIGN | 1, 2]);
    assert_eq!(shift("ushr"), [SIGN | 1, 1, SIGN | 1, 0x4000_0000]);
    assert_eq!(shift("ishr"), [SIGN | 1, ALL, SIGN | 1, 0xc000_0000]);
}

#[test]
fn bits_are_found_counted_and_reversed() {
    let unary = |name| evaluate(&format!("{name} r0.xyzw, r1.xyzw"), &[[0, 6, ALL, !0xff]])[0];
    assert_eq!(unary("firstbit_hi"), [ALL, 29, 0, 0]);
    assert_eq!(unary("firstbit_shi"), [ALL, 29, ALL, 24]);
    assert_eq!(unary("firstbit_lo"), [ALL, 1, 0, 8]);
    assert_eq!(unary("countbits"), [0, 2, 32, 24]);
    assert_eq!(unary("bfrev"), [0, 0x6000_0000, ALL, 0x00ff_ffff]);
}

#[test]
fn halves_round_toward_zero_and_never_overflow() {
    let sources = [floats([70000.0, INFINITY, -1.0009, 6.0e-8])];
    assert_eq!(evaluate("f32tof16 r0.xyzw, r1.xyzw", &sources)[0], [0x7bff, 0x7c00, 0xbc00, 1]);
    let widened = evaluate("f16tof32 r0.xyzw, r1.xyzw", &[[0xffff_3c00, 0xfc00, 1, 0x7bff]])[0];
    assert_eq!(widened, floats([1.0, -INFINITY, 2.0_f32.powi(-24), 65504.0]));
}

#[test]
fn conversions_to_integers_saturate() {
    let sources = [floats([INFINITY, -1.5, NAN, -3.0e9])];
    assert_eq!(evaluate("ftou r0.xyzw, r1.xyzw", &sources)[0], [ALL, 0, 0, 0]);
    assert_eq!(evaluate("ftoi r0.xyzw, r1.xyzw", &sources)[0], [SIGN - 1, ALL, 0, SIGN]);
}

#[test]
fn comparisons_give_all_ones_and_only_ne_holds_for_nan() {
    let sources = [floats([NAN, 1.0, -0.0, 2.0]), floats([NAN, 2.0, 0.0, 1.0])];
    let compare = |name| evaluate(&format!("{name} r0.xyzw, r1.xyzw, r2.xyzw"), &sources)[0];
    assert_eq!(compare("eq"), [0, 0, ALL, 0]);
    assert_eq!(compare("ne"), [ALL, ALL, 0, ALL]);
    assert_eq!(compare("lt"), [0, ALL, 0, 0]);
    assert_eq!(compare("ge"), [0, 0, ALL, ALL]);
    assert_eq!(compare("ilt"), [0, ALL, ALL, 0]);
    assert_eq!(compare("uge"), [ALL, 0, ALL, ALL]);
}

#[test]
fn conditions_test_bits_and_moves_keep_them() {
    let sources = [[SIGN, 0, 1, 0], [0x7f80_0001; 4], [1; 4]];
    let chosen = evaluate("movc r0.xyzw, r1.xyzw, r2.xyzw, r3.xyzw", &sources)[0];
    assert_eq!(chosen, [0x7f80_0001, 1, 0x7f80_0001, 1]);
}

#[test]
fn negation_follows_the_type_of_the_instruction() {
    let code = "iadd r0.x, -r1.x, l(0)\nmov r0.y, -r1.y\nmov r0.z, -|r1.z|\nmov r0.w, |r1.z|";
    let sources = [[5, 1.0_f32.to_bits(), (-2.0_f32).to_bits(), 0]];
    assert_eq!(evaluate(code, &sources)[0], [!4, 0xbf80_0000, 0xc000_0000, 0x4000_0000]);
}

#[test]
fn minimum_maximum_and_saturation_skip_nan() {
    let sources = [floats([NAN, 3.0, -1.0, 0.5]), floats([2.0, NAN, 4.0, 0.25])];
    assert_eq!(
        evaluate("min r0.xyzw, r1.xyzw, r2.xyzw", &sources)[0],
        floats([2.0, 3.0, -1.0, 0.25])
    );
    assert_eq!(
        evaluate("max r0.xyzw, r1.xyzw, r2.xyzw", &sources)[0],
        floats([2.0, 3.0, 4.0, 0.5])
    );
    assert_eq!(evaluate("mov_sat r0.xyzw, r1.xyzw", &sources)[0], floats([0.0, 1.0, 0.0, 0.5]));
}

#[test]
fn mad_equals_mul_then_add() {
    let factor = 1.0 + 2.0_f32.powi(-12);
    let sources = [floats([factor, -1.0 - 2.0_f32.powi(-11), 0.0, 0.0])];
    let code = "mad r0.x, r1.x, r1.x, r1.y\nmul r0.y, r1.x, r1.x\nadd r0.y, r0.y, r1.y";
    let [fused, separate, ..] = evaluate(code, &sources)[0];
    assert_eq!(fused, separate);
}

#[test]
fn floats_round_and_take_products() {
    let sources = [floats([2.5, -1.5, -0.25, 4.0]), floats([2.0, 4.0, 8.0, 0.5])];
    let unary = |name| evaluate(&format!("{name} r0.xyzw, r1.xyzw"), &sources)[0];
    assert_eq!(unary("round_ne"), floats([2.0, -2.0, -0.0, 4.0]));
    assert_eq!(unary("round_ni"), floats([2.0, -2.0, -1.0, 4.0]));
    assert_eq!(unary("round_pi"), floats([3.0, -1.0, -0.0, 4.0]));
    assert_eq!(unary("round_z"), floats([2.0, -1.0, -0.0, 4.0]));
    assert_eq!(unary("frc"), floats([0.5, 0.5, 0.75, 0.0]));
    let dots =
        "dp2 r0.x, r1.xyzw, r2.xyzw\ndp3 r0.yz, r1.xyzw, r2.xyzw\ndp4 r0.w, r1.xyzw, r2.xyzw";
    assert_eq!(evaluate(dots, &sources)[0], floats([-1.0, -3.0, -3.0, -1.0]));
    let powers = "exp r0.x, r1.w\nlog r0.y, r1.w\nrsq r0.z, r1.w\nrcp r0.w, r1.w";
    assert_eq!(evaluate(powers, &sources)[0], floats([16.0, 2.0, 0.5, 0.25]));
    assert_eq!(evaluate("sincos r0.x, r0.y, r1.x", &[[0; 4]])[0], floats([0.0, 1.0, 0.0, 0.0]));
}

#[test]
fn division_by_zero_gives_all_ones_twice() {
    let results =
        evaluate("udiv r0.xyzw, r5.xyzw, r1.xyzw, r2.xyzw", &[[7, 0, ALL, 9], [0, 0, 2, 3]]);
    assert_eq!(results, [[ALL, ALL, SIGN - 1, 3], [ALL, ALL, 1, 0]]);
}

#[test]
fn wide_products_carries_and_borrows() {
    let sources = [[ALL, SIGN, 3, 0], [ALL, 2, 5, 1], [1; 4]];
    let pair = |name| evaluate(&format!("{name} r0.xyzw, r5.xyzw, r1.xyzw, r2.xyzw"), &sources);
    assert_eq!(pair("umul"), [[ALL - 1, 1, 0, 0], [1, 0, 15, 0]]);
    assert_eq!(pair("imul"), [[0, ALL, 0, 0], [1, 0, 15, 0]]);
    assert_eq!(pair("uaddc"), [[ALL - 1, SIGN + 2, 8, 1], [1, 0, 0, 0]]);
    assert_eq!(pair("usubb"), [[0, SIGN - 2, ALL - 1, ALL], [0, 0, 1, 1]]);
    assert_eq!(evaluate("umad r0.xyzw, r1.xyzw, r2.xyzw, r3.xyzw", &sources)[0], [2, 1, 16, 1]);
}

#[test]
fn msad_skips_zero_reference_bytes_and_saturates() {
    let sources =
        [[0x0010_ff01, 0, 0xff, 0x0505], [0xff20_0003, ALL, 0, 0x0307], [100, 7, ALL - 3, 0]];
    let sums = evaluate("msad r0.xyzw, r1.xyzw, r2.xyzw, r3.xyzw", &sources)[0];
    assert_eq!(sums, [100 + 2 + 255 + 16, 7, ALL, 4]);
}

#[test]
fn all_sources_are_read_before_any_destination_is_written() {
    let code = "mov r1.xy, r1.yxxx\nswapc r2.x, r2.y, l(1), r2.y, r2.x\nudiv r3.x, r3.y, r3.x, r3.y
        mov r0.xy, r1.xyxx\nmov r0.zw, r2.xxxy\nmov r5.xyzw, r3.xyzw";
    let results = evaluate(code, &[[1, 2, 0, 0], [3, 4, 0, 0], [17, 5, 0, 0]]);
    assert_eq!(results, [[2, 1, 3, 4], [3, 2, 0, 0]]);
}

#[test]
fn unwritten_registers_are_zero_and_markers_do_nothing() {
    assert_eq!(
        evaluate("nop\ndebug_break\niadd r0.xyzw, r5.xyzw, l(1, 2, 3, 4)", &[])[0],
        [1, 2, 3, 4]
    );
}

#[test]
fn a_double_fills_two_components() {
    let sources = [doubles([0.1, -4.0]), doubles([0.2, 0.5]), doubles([1.0, 2.0])];
    let binary = |name| evaluate(&format!("{name} r0.xyzw, r1.xyzw, r2.xyzw"), &sources)[0];
    assert_eq!(binary("dadd"), doubles([0.1 + 0.2, -3.5]));
    assert_eq!(binary("dmul"), doubles([0.1 * 0.2, -2.0]));
    assert_eq!(binary("ddiv"), doubles([0.5, -8.0]));
    assert_eq!(binary("dmin"), doubles([0.1, -4.0]));
    assert_eq!(binary("dmax_sat"), doubles([0.2, 0.5]));
    assert_eq!(evaluate("drcp r0.zw, -r1.xyzw", &sources)[0], doubles([0.0, 0.25]));
    assert_eq!(evaluate("dmov r0.xyzw, |r1.zwxy|", &sources)[0], doubles([4.0, 0.1]));
    let fused = evaluate("dfma r0.xyzw, r1.xyzw, d(10.0, 3.0), -r3.xyzw", &sources)[0];
    assert_eq!(fused, doubles([2.0_f64.powi(-54), -14.0]));
}

#[test]
fn narrow_results_of_doubles_fill_the_mask_in_order() {
    let sources = [doubles([-2.5, 5.0e9]), doubles([f64::NAN, 5.0e9]), [0, 1, 0, 0]];
    assert_eq!(evaluate("dge r0.yw, r1.xyzw, r2.xyzw", &sources)[0], [0, 0, 0, ALL]);
    assert_eq!(evaluate("dne r0.zw, r1.xyzw, r2.xyzw", &sources)[0], [0, 0, ALL, 0]);
    assert_eq!(evaluate("dtoi r0.yz, r1.xyzw", &sources)[0], [0, !1, SIGN - 1, 0]);
    assert_eq!(evaluate("dtou r0.xw, r2.xyzw", &sources)[0], [0, 0, 0, ALL]);
    assert_eq!(evaluate("dtof r0.w, r1.xyzw", &sources)[0], floats([0.0, 0.0, 0.0, -2.5]));
    let chosen = evaluate("dmovc r0.xyzw, r3.xyzw, r1.xyxy, r1.zwzw", &sources)[0];
    assert_eq!(chosen, doubles([5.0e9, -2.5]));
}

#[test]
fn widening_reads_the_first_two_components() {
    assert_eq!(evaluate("itod r0.xyzw, r1.xyzw", &[[ALL, 7, 1, 1]])[0], doubles([-1.0, 7.0]));
    assert_eq!(evaluate("utod r0.xy, r1.xyzw", &[[ALL, 7, 1, 1]])[0], doubles([4294967295.0, 0.0]));
    assert_eq!(
        evaluate("ftod r0.zw, -r1.yyyy", &[floats([1.0, 0.5, 2.0, 3.0])])[0],
        doubles([0.0, -0.5])
    );
}
