//! The driver's time to build the compute pipelines of the DXBC corpus.

use shadelift::{Options, Stage, Translator};
use shadelift_run::Device;

use super::{geometric_mean, translate_by_peer};
use crate::measure::{files_under, read};
use crate::{Arguments, Result};

/// Each module is built once, since a driver may keep a cache in memory that cannot be switched off.
pub fn build_times(arguments: &Arguments, device: &mut Device) -> Result<()> {
    let (host, mut translator) = (device.host(Stage::Compute), Translator::new());
    let (mut paths, mut sources, mut ours) = (Vec::new(), Vec::new(), Vec::new());
    for path in files_under(&arguments.corpus.join("dxbc"))? {
        let source = read(&path)?;
        if let Ok(translation) = translator.translate(&source, &host, &Options::default())
            && translation.reflection.stage == Stage::Compute
            && path.to_string_lossy().contains(&arguments.filter)
        {
            ours.push(translation.code.to_bytes().to_vec());
            sources.push(source);
            paths.push(path);
        }
    }
    let Some(peer) = &arguments.peer else {
        let times = ours.iter().map(|module| Ok(device.build_time(module)?.as_secs_f64()));
        println!("Building {} pipelines: {:.2} s", ours.len(), times.sum::<Result<f64>>()?);
        return Ok(());
    };
    let (mut totals, mut ratios, mut details) = ([0.0; 2], Vec::new(), String::new());
    for ((ours, theirs), path) in ours.iter().zip(translate_by_peer(peer, &sources)?).zip(paths) {
        let Some(theirs) = theirs else { continue };
        // Each goes first in turn.
        let mut times = [0.0; 2];
        for side in [ratios.len() % 2, 1 - ratios.len() % 2] {
            times[side] = device.build_time([ours, &theirs][side])?.as_secs_f64();
            totals[side] += times[side];
        }
        ratios.push(times[0] / times[1]);
        details += &format!("{:.4} {:.4} {}\n", times[0], times[1], path.display());
    }
    let [ours, theirs] = totals;
    println!("Building {} pipelines: {ours:.2} s, and {theirs:.2} s for the peer's", ratios.len());
    println!(
        "  {:.2} times in all, and {:.2} in the geometric mean",
        ours / theirs,
        geometric_mean(&ratios)
    );
    arguments.save("build-times.txt", &details)
}
