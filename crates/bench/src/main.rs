//! Translation speed, output size and peak memory on a corpus, and what the output costs a driver and a GPU.
//!
//! `docs/performance.md` gives the command, the method and the current figures.

mod air;
mod dxbc;
mod measure;
mod output;
mod rdna2;
mod translation;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Spirv,
    Wgsl,
    Rocrand,
    Resolve,
    Mlx,
    Cores,
    Driver,
    RunRdna2,
    RunDxbc,
    RunMlx,
    RoundTrip,
}

#[derive(Parser)]
struct Arguments {
    /// A folder with `dxbc/`, `rdna2/rocrand/` and `mlx/mlx.metallib`.
    corpus: PathBuf,
    /// A program to compare with. `PEER FOLDER FILE...` must write each DXBC file's SPIR-V to the folder.
    #[arg(long)]
    peer: Option<PathBuf>,
    /// The same for AIR. `AIR_PEER FILE OUTPUT` must write the SPIR-V of a bitcode file.
    #[arg(long)]
    air_peer: Option<PathBuf>,
    /// A folder with `histogram.cs_5_0.dxbc` and `chunk_sort.cs_5_0.dxbc`, whose run time is measured.
    #[arg(long)]
    shaders: Option<PathBuf>,
    /// Measures only these parts.
    #[arg(long, value_delimiter = ',')]
    only: Vec<Part>,
    /// How often each part but MLX runs. The median counts.
    #[arg(long, default_value_t = 11, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// Drivers and devices get only the shaders whose name has this in it.
    #[arg(long, default_value = "")]
    filter: String,
    /// A folder for details: each pipeline's build time, and the round trip's counts and listings.
    #[arg(long)]
    details: Option<PathBuf>,
}

impl Arguments {
    fn includes(&self, part: Part) -> bool {
        self.only.is_empty() || self.only.contains(&part)
    }

    fn save(&self, name: &str, text: &str) -> Result<()> {
        let Some(folder) = &self.details else { return Ok(()) };
        std::fs::create_dir_all(folder)?;
        Ok(std::fs::write(folder.join(name), text)?)
    }
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    if [Part::Spirv, Part::Wgsl, Part::Rocrand].into_iter().any(|part| arguments.includes(part)) {
        translation::measure(&arguments)?;
    }
    if arguments.includes(Part::Resolve) {
        rdna2::resolve(&arguments)?;
    }
    // After the other translations and before any driver, as the peak memory of a process never falls.
    if arguments.includes(Part::Mlx) {
        air::translate(&arguments)?;
    }
    if arguments.includes(Part::Cores) {
        air::scale(&arguments)?;
    }
    output::measure(&arguments)
}
