//! `shadelift-stress seed`: the small shaders of a corpus, as inputs of the fuzz targets.

use std::fs;
use std::path::{Path, PathBuf};

use shadelift::{Host, Translator};
use shadelift_ir::text;
use shadelift_stress::corpus::{self, Sample};

use crate::Result;

/// Larger inputs make a fuzzer slow, and show it little more.
const MOST_BYTES: usize = 8 << 10;
/// One shader in so many is also given as text.
const TEXT_EVERY: usize = 3;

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
    let (mut translator, host) = (Translator::new(), Host::vulkan());
    for (format, samples) in corpus::load(&arguments.folders)? {
        for (index, Sample { bytes, options, .. }) in samples.iter().enumerate() {
            let save = |target: &str, form: &str, bytes: &[u8]| {
                let folder = arguments.output.join(target);
                save_input(&folder.join(format!("{format}-{index}-{form}")), index, bytes)
            };
            save(&format, "file", bytes)?;
            if !index.is_multiple_of(TEXT_EVERY) {
                continue;
            }
            if let ("air", Ok(listing)) = (&*format, shadelift::disassemble(bytes, options)) {
                save(&format, "text", listing.text.as_bytes())?;
            }
            if let Ok(shader) = translator.lift(bytes, &host, options) {
                save("ir", "lifted", text::print(&shader).as_bytes())?;
            }
        }
    }
    Ok(())
}

/// The inputs take the hosts in turn.
fn save_input(path: &Path, index: usize, bytes: &[u8]) -> Result {
    if bytes.len() <= MOST_BYTES {
        let settings = (index as u16 % 8).to_le_bytes();
        path.parent().map(fs::create_dir_all).transpose()?;
        fs::write(path, [&settings, bytes].concat())?;
    }
    Ok(())
}
