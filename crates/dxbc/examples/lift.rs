//! Lifts every `.dxbc` file under a corpus folder, verifies the IR, and times the front end.

mod corpus;

use std::error::Error;
use std::fs;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use shadelift_dxbc::Lifter;
use shadelift_ir::{Builder, Host, Options, verify};

const TIMED_ROUNDS: usize = 20;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let paths = corpus::shaders()?;
    let (mut lifter, mut builder) = (Lifter::default(), Builder::default());
    let (options, host) = (Options::default(), Host::vulkan());
    let (mut lifted, mut instructions) = (Vec::new(), 0);
    for path in &paths {
        let bytes = fs::read(path)?;
        let shader = lifter.lift(&mut builder, &bytes, &options, &host);
        match shader.and_then(|shader| verify(&shader).map(|()| shader)) {
            Ok(shader) => {
                instructions += shader.entry().instructions.len();
                lifted.push(bytes);
            }
            Err(error) => println!("{}: {error}", path.display()),
        }
    }
    println!("{} of {} shaders lift, to {instructions} IR instructions", lifted.len(), paths.len());

    let mut best = Duration::MAX;
    for _ in 0..TIMED_ROUNDS {
        let start = Instant::now();
        for bytes in &lifted {
            let shader = lifter.lift(&mut builder, bytes, &options, &host)?;
            builder.recycle(shader);
        }
        best = best.min(start.elapsed());
    }
    println!("the best of {TIMED_ROUNDS} rounds took {best:.1?}");
    Ok(if lifted.len() == paths.len() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
