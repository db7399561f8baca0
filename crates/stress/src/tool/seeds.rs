//! `shadelift-stress seed`: the small shaders of a corpus, as inputs of the fuzz targets.

use std::fs;
use std::path::PathBuf;

use shadelift_stress::corpus;

use crate::Result;

/// Larger inputs make a fuzzer slow, and show it little more.
const MOST_BYTES: usize = 8 << 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders of shaders
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// Gets a folder for each target
    #[arg(short, long, default_value = "fuzz/corpus")]
    output: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result {
    for (format, samples) in corpus::load(&arguments.folders)? {
        let folder = arguments.output.join(&format);
        fs::create_dir_all(&folder)?;
        for (index, sample) in samples.iter().enumerate() {
            let listing = shadelift::disassemble(&sample.bytes, &sample.options).ok();
            let listing = listing.filter(|_| format == "air" && index % 4 == 0);
            let forms = [
                ("", Some(&*sample.bytes)),
                (".ll", listing.as_ref().map(|it| it.text.as_bytes())),
            ];
            for (extension, bytes) in forms {
                let Some(bytes) = bytes.filter(|bytes| bytes.len() <= MOST_BYTES) else { continue };
                let settings = (index as u16 % 8).to_le_bytes();
                fs::write(folder.join(format!("{index}{extension}")), [&settings, bytes].concat())?;
            }
        }
    }
    Ok(())
}
