//! `shadelift rectangles`.

use std::path::PathBuf;

use shadelift::Translator;

use super::translate::files_of;
use crate::arguments::{HostArgument, OptionArguments, Target};
use crate::files::outputs::Outputs;
use crate::report::{Failure, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// The locations of the vertex shader's outputs, each of four floats
    #[arg(long, value_name = "N,..", value_delimiter = ',', value_parser = location())]
    parameters: Vec<u32>,
    /// The locations of more outputs, which are not interpolated
    #[arg(long, value_name = "N,..", value_delimiter = ',', value_parser = location())]
    flat: Vec<u32>,
    /// The folder for `rectangles.hull.spv` and `rectangles.domain.spv`
    #[arg(short, long, value_name = "DIR", default_value = ".")]
    output: PathBuf,
    #[command(flatten)]
    host: HostArgument,
    /// Write reflection as JSON beside each output
    #[arg(long)]
    reflect: bool,
    #[command(flatten)]
    options: OptionArguments,
}

fn location() -> clap::builder::RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(0..32)
}

pub fn run(arguments: &Arguments) -> Result {
    let (host, options) = (arguments.host.load(Some(Target::Spirv))?, arguments.options.load()?);
    let mask = |locations: &[u32]| locations.iter().fold(0, |mask, location| mask | 1 << location);
    let stages = Translator::new()
        .rectangle_stages(mask(&arguments.parameters), mask(&arguments.flat), &host, &options)
        .map_err(|error| Failure::Failed(error.to_string()))?;
    let mut files = Vec::new();
    for stage in stages {
        let path =
            arguments.output.join(format!("rectangles.{}.spv", stage.reflection.stage.name()));
        files.extend(files_of(&stage, path, arguments.reflect)?);
    }
    Outputs::sparing(arguments.options.file.iter().chain(&arguments.host.profile)).write(&files)
}
