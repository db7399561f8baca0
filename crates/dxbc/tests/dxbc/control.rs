//! Control flow, subroutines and class linkage, run in the interpreter.

use crate::harness::{Dispatch, evaluate};

/// The final `r0.x` of the code for each first value of `r1.x`.
fn results<const N: usize>(code: &str, inputs: [u32; N]) -> [u32; N] {
    inputs.map(|input| evaluate(code, &[[input, 0, 0, 0]])[0][0])
}

#[test]
fn branches_merge_the_registers_that_they_write() {
    let code = "mov r0.x, l(1)
        if_nz r1.x
          mov r0.y, l(10)
          ieq r2.x, r1.x, l(2)
          if_z r2.x
            mov r0.x, l(2)
          endif
        else
          mov r0.z, l(100)
        endif
        iadd r0.x, r0.x, r0.y
        iadd r0.x, r0.x, r0.z";
    assert_eq!(results(code, [0, 1, 2]), [101, 12, 11]);
}

#[test]
fn loops_break_and_continue() {
    // The sum of the odd numbers up to the input.
    let code = "loop
          uge r2.y, r2.x, r1.x
          breakc_nz r2.y
          iadd r2.x, r2.x, l(1)
          and r2.y, r2.x, l(1)
          continuec_z r2.y
          iadd r0.x, r0.x, r2.x
        endloop";
    assert_eq!(results(code, [0, 1, 6, 7]), [0, 1, 9, 16]);
}

#[test]
fn registers_that_rotate_in_a_loop_keep_their_order() {
    let code = "mov r0.xy, l(0, 1, 0, 0)
        loop
          breakc_z r1.x
          iadd r0.z, r0.x, r0.y
          mov r0.xy, r0.yzxx
          iadd r1.x, r1.x, l(-1)
        endloop";
    assert_eq!(results(code, [0, 1, 10]), [0, 1, 55]);
}

#[test]
fn a_switch_shares_labels_falls_through_and_has_its_default_anywhere() {
    let code = "switch r1.x
          case l(1)
          case l(2)
            iadd r0.x, r0.x, l(1)
          case l(3)
            iadd r0.x, r0.x, l(10)
            break
          default
          case l(4)
            iadd r0.x, r0.x, l(100)
            breakc_z r1.x
          case l(-1)
            iadd r0.x, r0.x, l(1000)
        endswitch";
    assert_eq!(results(code, [1, 2, 3, 4, 9, 0, u32::MAX]), [11, 11, 10, 1100, 1100, 100, 1000]);
}

#[test]
fn separate_cases_nest_and_may_be_many() {
    let code = "switch r1.x
          default
            mov r0.x, l(7)
            break
          case l(1)
          case l(2)
            switch r1.x
              case l(2)
                mov r0.x, l(20)
                break
              default
                loop
                  break
                endloop
                mov r0.x, l(10)
            endswitch
            iadd r0.x, r0.x, l(1)
            break
          case l(3)
            break
        endswitch";
    assert_eq!(results(code, [0, 1, 2, 3, 4]), [7, 11, 21, 0, 7]);
    for count in 20..28 {
        let case = |label| format!("case l({label})\nmov r0.x, l({})\nbreak\n", label + 100);
        let code = format!("switch r1.x\n{}endswitch", (0..count).map(case).collect::<String>());
        assert_eq!(results(&code, [0, count - 1, count]), [100, count + 99, 0]);
    }
}

#[test]
fn continue_passes_through_a_switch_and_break_does_not() {
    let code = "loop
          breakc_z r1.x
          iadd r1.x, r1.x, l(-1)
          switch r1.x
            case l(1)
              continue
            case l(2)
              iadd r0.x, r0.x, l(100)
              break
          endswitch
          iadd r0.x, r0.x, l(1)
        endloop";
    assert_eq!(results(code, [1, 2, 4]), [1, 1, 103]);
}

const CALLER: &str = "cs_5_0
    dcl_uav_structured u0, 4
    dcl_input vThreadID.x
    dcl_temps 2
    dcl_thread_group 4, 1, 1";

#[test]
fn subroutines_share_registers_and_return_from_any_depth() {
    let listing = format!(
        "{CALLER}
        mov r0.x, vThreadID.x
        call l0
        callc_nz vThreadID.x, l1
        ieq r1.x, vThreadID.x, l(3)
        retc_nz r1.x
        store_structured u0.x, vThreadID.x, l(0), r0.y
        ret
        label l0
        loop
          retc_z r0.x
          iadd r0.x, r0.x, l(-1)
          call l1
        endloop
        ret
        label l1
        iadd r0.y, r0.y, l(10)
        ret"
    );
    assert_eq!(Dispatch::new(&listing).buffer("u0", &[7; 4]).run("u0"), [0, 20, 30, 7]);
}

#[test]
fn the_deepest_calls_fit_a_small_stack() {
    let routines =
        (0..31).map(|level| format!("label l{level}\ncallc_nz vThreadID.x, l{}\nret\n", level + 1));
    let last = "label l31\nstore_structured u0.x, vThreadID.x, l(0), l(1)\nret";
    let listing = format!("{CALLER}\ncall l0\nret\n{}{last}", routines.collect::<String>());
    let run = move || Dispatch::new(&listing).buffer("u0", &[7; 4]).run("u0");
    let thread = std::thread::Builder::new().stack_size(256 * 1024);
    assert_eq!(thread.spawn(run).unwrap().join().unwrap(), [7, 1, 1, 1]);
}

#[test]
fn a_thousand_levels_of_nesting_fit_a_small_stack() {
    let opening = "if_nz r1.x\niadd r0.x, r0.x, l(1)\n".repeat(1000);
    let code = opening + &"endif\n".repeat(1000);
    let thread = std::thread::Builder::new().stack_size(256 * 1024);
    assert_eq!(thread.spawn(move || results(&code, [0, 1])).unwrap().join().unwrap(), [0, 1000]);
}
