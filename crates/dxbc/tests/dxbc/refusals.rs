//! Programs that break Direct3D's rules or pass a limit.

use shadelift_dxbc::{Lifter, assemble, entry_points, instruction_at};
use shadelift_ir::interface::Stage;
use shadelift_ir::{Builder, Error, ErrorKind, Host, Options};

use crate::harness::lift_with;

fn compute(code: &str) -> String {
    format!(
        "cs_5_0\ndcl_temps 1\ndcl_uav_raw u0\ndcl_resource_raw t0\ndcl_thread_group 1, 1, 1\n{code}"
    )
}

fn refusal(code: &str) -> Error {
    lift_with(&compute(code), "{}").unwrap_err()
}

#[test]
fn a_malformed_program_is_refused_at_its_instruction() {
    let cases = [
        ("mov r1.x, l(0)", "mov r1.x, l(0)", "r1 is not declared"),
        ("mov r0.x, cb2[0].x", "mov r0.x, cb2[0].x", "cb2 is not declared"),
        ("loop\nendif", "endif", "does not match"),
        ("if_z r0.x\nelse\nelse\nendif", "else", "does not match"),
        ("nop\nloop\nret", "loop", "no end"),
        ("break", "break", "no loop or switch"),
        ("switch r0.x\ndefault\ncontinue\nendswitch", "continue", "no loop to continue"),
        ("switch r0.x\ndefault\ndefault\nendswitch", "default", "a default already"),
        ("call l0\nret\nlabel l0\ncall l0\nret", "call l0", "recurse"),
        ("call l7", "call l7", "no label l7"),
        ("discard_z r0.x", "discard_z r0.x", "a compute shader cannot"),
        ("deriv_rtx r0.x, r0.x", "deriv_rtx r0.x, r0.x", "a compute shader cannot"),
        ("store_raw t0.x, l(0), l(0)", "store_raw t0.x, l(0), l(0)", "only u# and g#"),
        ("ld r0.x, r0.xxxx, t0.xxxx", "ld r0.x, r0.xxxx, t0.xxxx", "not of a kind"),
        ("dmov r0.yz, r0.xyxy", "dmov r0.yz, r0.xyxy", "one or two doubles"),
        ("dcl_uav_raw u0", "dcl_uav_raw u0", "declared already"),
        ("dcl_tgsm_raw g0, 6", "dcl_tgsm_raw g0, 6", "whole words"),
    ];
    for (code, instruction, cause) in cases {
        let error = refusal(code);
        assert_eq!((error.kind(), error.instruction()), (ErrorKind::Malformed, Some(instruction)));
        assert!(error.message().contains(cause), "{error}");
        let (bytes, offset) = (assemble(&compute(code)).unwrap(), error.offset().unwrap());
        let found = instruction_at(&bytes, &Options::default(), offset as u32);
        assert_eq!(found.as_deref(), Some(instruction));
    }
}

#[test]
fn nesting_and_sizes_are_limited() {
    assert_eq!(
        refusal(&("loop\n".repeat(1001) + &"endloop\n".repeat(1001))).kind(),
        ErrorKind::Limit
    );
    assert_eq!(refusal("dcl_indexableTemp x0[4000000000], 4").kind(), ErrorKind::Limit);
}

#[test]
fn inlining_that_doubles_at_each_level_meets_the_limit() {
    let routines =
        (0..30).map(|level| format!("label l{level}\ncall l{0}\ncall l{0}\nret\n", level + 1));
    let code = format!("call l0\nret\n{}label l30\nret", routines.collect::<String>());
    let error = lift_with(&compute(&code), r#"{"limits": {"instructions": 10000}}"#).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
}

#[test]
fn a_stage_must_declare_its_state() {
    for (profile, stage) in [("cs", Stage::Compute), ("gs", Stage::Geometry), ("ds", Stage::Domain)]
    {
        let listing = format!("{profile}_5_0\nret");
        let found = entry_points(&assemble(&listing).unwrap(), &Options::default());
        assert_eq!(found, Ok(vec![(String::new(), stage)]));
        assert!(lift_with(&listing, "{}").unwrap_err().message().contains("does not declare"));
    }
}

#[test]
fn a_refusal_leaves_nothing_behind_for_the_next_shader() {
    let good = compute("loop\niadd r0.x, r0.x, l(1)\nstore_raw u0.x, r0.x, r0.x\nendloop");
    let bad = compute("loop\niadd r0.xyzw, r0.xyzw, r9.xyzw\nendloop");
    let (mut lifter, mut builder) = (Lifter::default(), Builder::default());
    let outcomes = [&good, &bad, &good].map(|listing| {
        lifter.lift(&mut builder, &assemble(listing).unwrap(), &Options::default(), &Host::vulkan())
    });
    assert!(outcomes[0].is_ok() && outcomes[1].is_err());
    assert_eq!(outcomes[0], outcomes[2]);
}
