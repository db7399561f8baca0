//! Every kernel of MLX to SPIR-V: on one core, beside a peer, and on two.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use shadelift::{Host, Options, Translator};
use tempfile::TempDir;

use crate::measure::{MEGABYTE, Tally, Times, own_time, peak_memory, read};
use crate::{Arguments, Result};

/// The peer gets one kernel in so many.
const SAMPLE_STEP: usize = 180;
/// One core and two take turns so often, and the best time of each counts.
const SCALING_ROUNDS: usize = 3;

fn read_library(arguments: &Arguments) -> Result<(Vec<u8>, Vec<String>)> {
    let library = read(&arguments.corpus.join("mlx/mlx.metallib"))?;
    let entries = shadelift::entry_points(&library, &Options::default())?;
    Ok((library, entries.into_iter().map(|entry| entry.name).collect()))
}

fn options_for(name: &str) -> Options {
    let mut options = Options::default();
    options.entry = Some(name.to_owned());
    options
}

fn translate_all<'a>(library: &[u8], names: impl Iterator<Item = &'a String>) -> Tally {
    let (mut translator, host, mut tally) = (Translator::new(), Host::vulkan(), Tally::default());
    names.for_each(|name| tally.count(&translator.translate(library, &host, &options_for(name))));
    tally
}

pub fn translate(arguments: &Arguments) -> Result<()> {
    let ((library, names), mut times) = (read_library(arguments)?, Times::default());
    let tally = times.measure(|| translate_all(&library, names.iter()))?;
    let seconds = times.median().unwrap_or_default();
    println!("MLX to SPIR-V: {seconds:.1} s, {tally}");
    println!(
        "  peak memory {:.0} MB, of which {:.0} MB are the file",
        peak_memory()? / MEGABYTE,
        library.len() as f64 / MEGABYTE
    );
    arguments.air_peer.iter().try_for_each(|peer| compare(peer, &library, &names))
}

/// Only the kernels that the peer translates count, and none of the time of the programs that it starts.
fn compare(peer: &Path, library: &[u8], names: &[String]) -> Result<()> {
    let (folder, mut translator, host) = (TempDir::new()?, Translator::new(), Host::vulkan());
    let (input, output) = (folder.path().join("kernel.air"), folder.path().join("kernel.spv"));
    let (mut ours, mut theirs, mut count) = (0.0, 0.0, 0);
    let sample = names.iter().step_by(SAMPLE_STEP);
    // The first call indexes the library.
    translator.translate(library, &host, &options_for(&names[0]))?;
    for name in sample.clone() {
        std::fs::write(&input, shadelift_air::extract(library, &options_for(name))?)?;
        let mut command = Command::new(peer);
        command.args([&input, &output]).env("TMPDIR", folder.path());
        let (status, seconds) = own_time(command.stdout(Stdio::null()).stderr(Stdio::null()))?;
        if status.success() {
            let (mut times, options) = (Times::default(), options_for(name));
            times.measure(|| translator.translate(library, &host, &options))??;
            ours += times.median().unwrap_or_default();
            (theirs, count) = (theirs + seconds, count + 1);
        }
    }
    if count == 0 {
        return Err("the AIR peer translated nothing".into());
    }
    let [ours, theirs] = [ours, theirs].map(|seconds| seconds * 1e3 / f64::from(count));
    println!("  the peer translates {count} of {} in {theirs:.1} ms each", sample.len());
    println!(
        "  ours takes {ours:.2} ms for each of those, 1/{:.0} of the peer's time",
        theirs / ours
    );
    Ok(())
}

/// The only figure in wall time. Each thread has a translator, and takes the next kernel when it is free.
pub fn scale(arguments: &Arguments) -> Result<()> {
    let (library, names) = read_library(arguments)?;
    let time_on = |threads| {
        let (next, start) = (AtomicUsize::new(0), Instant::now());
        let take = || names.get(next.fetch_add(1, Ordering::Relaxed));
        std::thread::scope(|scope| {
            for _ in 0..threads {
                scope.spawn(|| translate_all(&library, std::iter::from_fn(take)));
            }
        });
        start.elapsed().as_secs_f64()
    };
    let [mut one, mut two] = [f64::INFINITY; 2];
    for _ in 0..SCALING_ROUNDS {
        (one, two) = (one.min(time_on(1)), two.min(time_on(2)));
    }
    println!("MLX on one core: {one:.1} s; on two: {two:.1} s, {:.2} times as fast", one / two);
    Ok(())
}
