//! Every kernel of MLX to SPIR-V.

use shadelift::{Host, Options, Translator};

use crate::measure::{MEGABYTE, Tally, Times, peak_memory, read};
use crate::{Arguments, Result};

fn translate_all(library: &[u8]) -> Result<Tally> {
    let (mut translator, host) = (Translator::new(), Host::vulkan());
    let (mut options, mut tally) = (Options::default(), Tally::default());
    for entry in shadelift::entry_points(library, &options)? {
        options.entry = Some(entry.name);
        tally.count(&translator.translate(library, &host, &options));
    }
    Ok(tally)
}

pub fn translate(arguments: &Arguments) -> Result<()> {
    let library = read(&arguments.corpus.join("mlx/mlx.metallib"))?;
    let mut times = Times::default();
    let tally = times.measure(|| translate_all(&library))??;
    println!("MLX to SPIR-V: {:.1} s, {tally}", times.median().unwrap_or_default());
    println!(
        "  peak memory {:.0} MB, of which {:.0} MB are the file",
        peak_memory()? / MEGABYTE,
        library.len() as f64 / MEGABYTE
    );
    Ok(())
}
