//! The `shadelift-stress` program. `docs/limits.md` is its manual.

mod growth;
mod headroom;
mod hostile;
mod measure;
mod mutations;
mod replay;
mod seeds;
mod validate;
mod worker;

use std::path::PathBuf;

use clap::Parser;
use shadelift_stress::{corpus, determinism};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Feeds shadelift damaged, generated and growing shaders.
#[derive(Parser)]
enum Command {
    /// Translate seeded mutations of the shaders in some folders, and validate the output
    Mutate(mutations::Arguments),
    /// Measure how time and memory grow with a shader
    Growth(growth::Arguments),
    /// Search small files for the most time and memory that they can take
    Hostile(hostile::Arguments),
    /// Find how much of each limit the shaders in some folders need
    Headroom(headroom::Arguments),
    /// Compare the output of fresh and reused translators, on one thread and on eight
    Repeat {
        /// Folders of shaders
        #[arg(required = true)]
        folders: Vec<PathBuf>,
    },
    /// Write the first inputs of the fuzz targets
    Seed(seeds::Arguments),
    /// Validate the output for the inputs that the fuzz targets have kept
    Replay(replay::Arguments),
    /// Check cases for `mutate`, in a process that may die
    #[command(hide = true)]
    Work(worker::Arguments),
}

fn main() -> std::process::ExitCode {
    let outcome = match Command::parse() {
        Command::Mutate(arguments) => mutations::run(&arguments),
        Command::Growth(arguments) => growth::run(&arguments),
        Command::Hostile(arguments) => hostile::run(&arguments),
        Command::Headroom(arguments) => headroom::run(&arguments),
        Command::Repeat { folders } => repeat(&folders),
        Command::Seed(arguments) => seeds::run(&arguments),
        Command::Replay(arguments) => replay::run(&arguments),
        Command::Work(arguments) => worker::run(&arguments),
    };
    u8::from(outcome.inspect_err(|error| eprintln!("error: {error}")).is_err()).into()
}

fn repeat(folders: &[PathBuf]) -> Result {
    let compared = determinism::compare(&corpus::load(folders)?)?;
    println!("{compared} translations are the same each way");
    Ok(())
}
