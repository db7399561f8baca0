//! Translation speed, output size and peak memory on a corpus, in one run on one thread.
//!
//! `docs/performance.md` gives the command, the method and the current figures.

mod air;
mod dxbc;
mod measure;
mod rdna2;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Spirv,
    Wgsl,
    Rocrand,
    Resolve,
    Mlx,
}

#[derive(Parser)]
struct Arguments {
    /// A folder with `dxbc/`, `rdna2/rocrand/` and `mlx/mlx.metallib`.
    corpus: PathBuf,
    /// A program to compare with. `PEER FOLDER FILE...` must write each DXBC file's SPIR-V to the folder.
    #[arg(long)]
    peer: Option<PathBuf>,
    /// Measures only these parts.
    #[arg(long, value_delimiter = ',')]
    only: Vec<Part>,
    /// How often each part but MLX runs. The median counts.
    #[arg(long, default_value_t = 11, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
}

impl Arguments {
    fn includes(&self, part: Part) -> bool {
        self.only.is_empty() || self.only.contains(&part)
    }
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    if arguments.includes(Part::Spirv) || arguments.includes(Part::Wgsl) {
        dxbc::translate(&arguments)?;
    }
    if arguments.includes(Part::Rocrand) {
        rdna2::translate(&arguments)?;
    }
    if arguments.includes(Part::Resolve) {
        rdna2::resolve(&arguments)?;
    }
    // Last, as the peak memory of a process never falls.
    if arguments.includes(Part::Mlx) {
        air::translate(&arguments)?;
    }
    Ok(())
}
