//! Checks that each module lifts to the same shader from its bitcode as from `llvm-dis-19`'s text.
//!
//! Usage: `bitcode_against_text FILE...`

use std::io::Write;
use std::process::{Command, ExitCode, Stdio};

use shadelift_ir::{Builder, Host, Options};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// The text of a module, unless LLVM refuses it.
fn llvm_text(bitcode: &[u8]) -> Outcome<Option<Vec<u8>>> {
    let mut command = Command::new("llvm-dis-19");
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    child.stdin.take().ok_or("llvm-dis-19 has no input")?.write_all(bitcode)?;
    let output = child.wait_with_output()?;
    Ok(output.status.success().then_some(output.stdout))
}

/// The shader without its offsets in the input, or the kind of error.
fn lifted(input: &[u8], options: &Options) -> String {
    match shadelift_air::Lifter::default().lift(
        &mut Builder::default(),
        input,
        options,
        &Host::vulkan(),
    ) {
        Ok(mut shader) => {
            shader
                .functions
                .iter_mut()
                .flat_map(|function| &mut function.instructions)
                .for_each(|instruction| instruction.origin = 0);
            shader.interface.notes.iter_mut().for_each(|note| note.offset = None);
            shadelift_ir::text::print(&shader)
        }
        Err(error) => error.kind().to_string(),
    }
}

fn main() -> Outcome<ExitCode> {
    let (mut alike, mut different, mut refused) = (0, 0, 0);
    for path in std::env::args().skip(1) {
        let (file, mut options) = (std::fs::read(&path)?, Options::default());
        for (name, _) in shadelift_air::entry_points(&file, &options)? {
            options.entry = Some(name);
            let bitcode = shadelift_air::extract(&file, &options)?;
            match llvm_text(bitcode)? {
                None => refused += 1,
                Some(text) if lifted(&text, &options) == lifted(bitcode, &options) => alike += 1,
                Some(_) => {
                    println!("{path}: {:?} differs", options.entry.as_deref().unwrap_or_default());
                    different += 1;
                }
            }
        }
    }
    println!("{alike} alike, {different} different, {refused} that llvm-dis-19 refuses");
    Ok(if different == 0 && alike > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
