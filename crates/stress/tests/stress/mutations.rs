//! A quick slice of the mutation run.

use std::process::Command;

use crate::FIXTURES;

fn mutate(arguments: &[&str]) {
    let findings = tempfile::tempdir().unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_shadelift-stress"))
        .args(["mutate", "--most-seconds", "inf", "--output"])
        .arg(findings.path())
        .args(arguments)
        .args(FIXTURES)
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{report}");
    for format in ["air", "dxbc", "generated", "ir", "rdna2"] {
        let summary = report.lines().find(|line| line.starts_with(format));
        assert!(summary.is_some_and(|line| !line.contains(" 0 translated")), "{report}");
    }
}

#[test]
fn damage_gives_output_or_a_refusal() {
    mutate(&["--count", "200", "--no-validation"]);
}

#[test]
#[ignore = "needs spirv-val and Dawn"]
fn damage_gives_only_valid_output() {
    mutate(&["--first", "200", "--count", "400"]);
}
