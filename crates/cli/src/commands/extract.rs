//! `shadelift extract`.

use std::path::PathBuf;

use shadelift::Options;

use crate::files::kinds::Kind;
use crate::files::outputs::{Output, Outputs};
use crate::files::read_shader;
use crate::report::{Failure, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// A Metal library
    library: PathBuf,
    /// The function, where the library holds several
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// The output file, or `-` for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

pub fn run(Arguments { library, entry, output }: &Arguments) -> Result {
    let (bytes, mut options) = (read_shader(library, &Options::default())?, Options::default());
    if !shadelift_air::recognizes(&bytes) {
        return Err(Failure::at(library, "this is no Metal library"));
    }
    options.entry.clone_from(entry);
    let module =
        shadelift_air::extract(&bytes, &options).map_err(|error| Failure::at(library, error))?;
    Outputs::sparing([library]).write(&[Output {
        path: output.clone(),
        kind: Kind::AirModule,
        bytes: module.to_vec(),
    }])
}
