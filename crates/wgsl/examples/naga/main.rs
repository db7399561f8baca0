//! Validates every `.wgsl` file under a folder with naga 29 and 31, the compiler of wgpu and Firefox.
//!
//! ```sh
//! cargo run --release -p shadelift-wgsl --example naga FOLDER
//! ```

mod validate;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use validate::validate;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let folder = std::env::args_os().nth(1).ok_or("usage: naga FOLDER")?;
    let (mut pending, mut valid, mut invalid) = (vec![PathBuf::from(folder)], 0, 0);
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            for entry in path.read_dir()? {
                pending.push(entry?.path());
            }
        } else if path.extension().is_some_and(|extension| extension == "wgsl") {
            match validate(&std::fs::read_to_string(&path)?) {
                Ok(()) => valid += 1,
                Err(message) => {
                    println!("{}: {message}", path.display());
                    invalid += 1;
                }
            }
        }
    }
    println!("{valid} valid, {invalid} invalid");
    Ok(if valid > 0 && invalid == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
