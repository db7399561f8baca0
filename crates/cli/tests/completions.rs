//! The completion script, run by the shell that it is for.

use std::process::Command;

#[test]
#[ignore = "needs bash"]
fn bash_completes_a_target() {
    let script = r#"
        source <("$0" completions bash)
        COMP_WORDS=(shadelift translate --to w) COMP_CWORD=3
        _shadelift shadelift w --to
        echo "${COMPREPLY[@]}"
    "#;
    let output =
        Command::new("bash").args(["-c", script, env!("CARGO_BIN_EXE_shadelift")]).output();
    assert_eq!(String::from_utf8_lossy(&output.expect("bash is missing").stdout), "wgsl\n");
}
