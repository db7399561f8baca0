//! Runs outside programs.

use std::io::{Seek, Write};
use std::process::{Command, Output};

use shadelift_rdna2::{Target, WaveSize};

/// Runs a program from PATH with `input` as its standard input, whatever its exit status.
pub fn run(program: &str, arguments: &[&str], input: &[u8]) -> Output {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input).unwrap();
    file.rewind().unwrap();
    let output = Command::new(program).args(arguments).stdin(file).output();
    output.unwrap_or_else(|error| panic!("this test needs {program} on PATH: {error}"))
}

pub fn llvm_mc(target: Target, wave_size: WaveSize, mode: &str, input: &str) -> Output {
    let processor = format!("-mcpu={target}");
    let wave = format!("-mattr=+wavefrontsize{}", wave_size.lanes());
    run("llvm-mc-19", &["-triple=amdgcn", &processor, &wave, mode], input.as_bytes())
}

/// As [`run`], but the program must succeed. Gives its standard output.
pub fn output_of(program: &str, arguments: &[&str], input: &[u8]) -> Vec<u8> {
    let output = run(program, arguments, input);
    assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// An object file whose one function is `text`. A semicolon ends a line.
pub fn assemble(target: Target, wave_size: WaveSize, text: &str) -> Vec<u8> {
    let source = format!(".type main,@function\nmain:\n{}\n", text.replace(';', "\n"));
    let output = llvm_mc(target, wave_size, "-filetype=obj", &source);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}
