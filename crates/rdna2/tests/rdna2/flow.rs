//! Control flow: jump tables, calls, odd graphs, and what is refused.

use shadelift_ir::ErrorKind;

use crate::support::machine::{Machine, bytes_of, wave32, wave64};

fn with_input(input: u32) -> Machine {
    let mut machine = wave64();
    machine.state().user_sgprs = vec![input];
    machine
}

/// Puts the address of `label` in s[8:9].
fn address_of(label: &str) -> String {
    format!(
        "s_getpc_b64 s[8:9]; 1: s_add_u32 s8, s8, {label}-1b; s_addc_u32 s9, s9, ({label}-1b)>>32"
    )
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn jump_tables() {
    let cases = "table: .quad zero-base, one-base, two-base, one-base
        zero: v_mov_b32 v1, 10; s_branch done; one: v_add_nc_u32 v1, 1, v1; two: v_add_nc_u32 v1, 2, v1; done:";
    let jump = "s_getpc_b64 s[12:13]; base: s_add_u32 s10, s10, s12; s_addc_u32 s11, s11, s13; s_setpc_b64 s[10:11]";
    let table = address_of("table");
    let by_offset = format!("s_lshl_b32 s5, s5, 3; {table}; s_load_dwordx2 s[10:11], s[8:9], s5");
    let by_pointer = format!(
        "s_lshl_b32 s5, s5, 3; {table}; s_add_u32 s8, s8, s5; s_addc_u32 s9, s9, 0; s_load_dwordx2 s[10:11], s[8:9], 0"
    );
    let bounds = [
        "s_min_u32 s5, s4, 3",
        "s_and_b32 s5, s4, 3",
        "s_mov_b32 s5, s4; s_cmp_gt_u32 s5, 3; s_cbranch_scc1 done",
        "v_mov_b32 v2, s4; v_readfirstlane_b32 s5, v2",
    ];
    for load in [by_offset, by_pointer] {
        for bound in bounds {
            for (input, expected) in (0..).zip([10, 23, 22, 23]) {
                with_input(input)
                    .expect(&format!("v_mov_b32 v1, 20; {bound}; {load}; {jump}; {cases}"), |_| {
                        expected
                    });
            }
        }
    }
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn calls_are_inlined() {
    let text = format!(
        "v_mov_b32 v1, v0; s_mov_b32 s20, 3
         again: s_call_b64 s[30:31], outer; s_sub_u32 s20, s20, 1; s_cmp_lg_u32 s20, 0; s_cbranch_scc1 again
         s_call_b64 s[30:31], inner; s_branch done
         outer: v_writelane_b32 v9, s30, 0; v_writelane_b32 v9, s31, 1
         {}; s_swappc_b64 s[30:31], s[8:9]; v_add_nc_u32 v1, 1, v1
         v_readlane_b32 s30, v9, 0; v_readlane_b32 s31, v9, 1; s_setpc_b64 s[30:31]
         inner: v_lshlrev_b32 v1, 1, v1; s_setpc_b64 s[30:31]; .long -1; done:",
        address_of("inner")
    );
    wave64().expect(&text, |lane| 2 * (8 * lane + 7));
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn a_select_of_functions_is_followed() {
    let text = format!(
        "{}; s_mov_b64 s[10:11], s[8:9]; {}; s_cmp_eq_u32 s4, 5; s_cselect_b64 s[8:9], s[8:9], s[10:11]
         s_swappc_b64 s[30:31], s[8:9]; s_branch done
         first: v_mov_b32 v1, 1; s_setpc_b64 s[30:31]; second: v_mov_b32 v1, 2; s_setpc_b64 s[30:31]; done:",
        address_of("first"),
        address_of("second")
    );
    with_input(5).expect(&text, |_| 2);
    with_input(6).expect(&text, |_| 1);
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn a_callee_in_guest_memory_is_read() {
    const CALLEE: u64 = 0x5_0000_1000;
    let mut machine = wave64();
    // v_add_nc_u32 v1, 9, v0; s_setpc_b64 s[30:31]
    machine.map(CALLEE, &[0x4a02_0089, 0xbe80_201e]);
    machine.state().user_sgprs = vec![CALLEE as u32, (CALLEE >> 32) as u32];
    machine.expect("s_swappc_b64 s[30:31], s[4:5]", |lane| lane + 9);

    let analysis = machine.analyse(&machine.assemble("s_swappc_b64 s[30:31], s[0:1]")).unwrap();
    let error = analysis.resolve(&[0, 6], 0, &machine.memory, &mut Default::default()).unwrap_err();
    assert!(error.message().contains("analyse it again"), "{error}");
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn irreducible_loops_and_code_after_the_end() {
    let text = "v_mov_b32 v1, 0; s_cmp_eq_u32 s4, 3; s_cbranch_scc1 second; s_branch first; s_endpgm; .long -1
        first: v_lshl_or_b32 v1, v1, 4, 1
        second: v_lshl_or_b32 v1, v1, 4, 2; s_sub_u32 s4, s4, 1; s_cmp_lg_u32 s4, 0; s_cbranch_scc1 first";
    with_input(3).expect(text, |_| 0x21212);
    with_input(2).expect(text, |_| 0x1212);
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn subvector_loops_run_once_for_each_half_with_lanes() {
    let body = "s_mov_b32 s9, 0; s_subvector_loop_begin s8, after; top: s_add_u32 s9, s9, 1; v_mov_b32 v1, s9
        s_subvector_loop_end s8, top; after: v_add_nc_u32 v1, 16, v1";
    for (low, high, expected) in
        [(-1, -1, [17, 18]), (0, -1, [0, 17]), (-1, 0, [17, 0]), (0, 0, [0, 0])]
    {
        let text =
            format!("v_mov_b32 v1, 0; s_mov_b32 exec_lo, {low}; s_mov_b32 exec_hi, {high}; {body}");
        wave64().expect(&text, |lane| expected[lane as usize / 32]);
    }
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn constants_in_the_code_are_read() {
    let start = format!("s_branch over; data: .long 11, 22, 33, 44; over: {}", address_of("data"));
    wave64().expect(&format!("{start}; s_load_dword s10, s[8:9], 8; v_mov_b32 v1, s10"), |_| 33);
    let gather = "v_and_b32 v2, 12, v0; global_load_dword v1, v2, s[8:9]";
    wave64().expect(&format!("{start}; {gather}"), |lane| 11 * (lane / 4 % 4 + 1));
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn there_is_no_debugger_and_no_trap_handler() {
    let text = "v_mov_b32 v1, 1; s_trap 1; s_sethalt 0; s_setkill 0; s_cbranch_cdbgsys end; v_mov_b32 v1, 2; end: s_nop 0";
    wave64().expect(text, |_| 2);
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn refusals_name_the_instruction_and_the_cause() {
    for (text, kind, cause) in [
        ("s_rfe_b64 s[0:1]", ErrorKind::Unsupported, "privileged"),
        ("s_sethalt 1", ErrorKind::Unsupported, "debugger"),
        ("s_getreg_b32 s0, hwreg(4)", ErrorKind::Unsupported, "hardware register 4"),
        ("self: s_call_b64 s[30:31], self", ErrorKind::Unsupported, "recursive"),
        ("s_setpc_b64 s[20:21]", ErrorKind::Unsupported, "cannot be traced"),
        ("s_branch 100", ErrorKind::Malformed, "leaves the code"),
        ("exp mrt0 v0, v0, v0, v0", ErrorKind::Malformed, "compute program"),
    ] {
        let machine = wave64().with_buffer(&[0]);
        let error = machine.run(&machine.assemble(text)).err().unwrap();
        assert!(error.kind() == kind && error.message().contains(cause), "{text}: {error}");
        assert!(
            error.offset().is_some()
                && text.contains(error.instruction().unwrap().split(' ').next().unwrap()),
            "{error}"
        );
    }
}

#[test]
fn deep_and_long_programs_need_little_stack() {
    const DEPTH: u32 = 990;
    // s_bitcmp1_b32 s4, 0; s_cbranch_scc1 to the matching v_add_nc_u32 v1, 1, v1.
    let opening = (0..DEPTH).flat_map(|level| {
        [0xbf0d_8004 + (level % 32) * 0x100, 0xbf85_0000 | (3 * (DEPTH - level) - 2)]
    });
    let code: Vec<u32> = opening.chain(std::iter::repeat_n(0x4a02_0281, 50_000)).collect();
    let run = move || wave32().with_buffer(&[0]).run(&bytes_of(&code)).map(drop);
    std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap().unwrap();
}
