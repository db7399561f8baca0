//! The times that are compared with one another: DXBC to either target, its peer, and RDNA2.

use shadelift::Host;

use crate::dxbc::{self, Peer};
use crate::measure::{Tally, Times, files_under, read};
use crate::{Arguments, Part, Result, rdna2};

/// Prints one line, and gives the time in it.
fn report(title: &str, (times, tally): (Times, Tally)) -> Option<f64> {
    times.median().inspect(|seconds| println!("{title}: {:.1} ms, {tally}", seconds * 1e3))
}

fn read_all(arguments: &Arguments, folder: &str) -> Result<Vec<Vec<u8>>> {
    files_under(&arguments.corpus.join(folder))?.iter().map(|path| read(path)).collect()
}

/// The contestants take turns, so that a change in the machine's load reaches them all.
pub fn measure(arguments: &Arguments) -> Result<()> {
    let mut shaders = read_all(arguments, "dxbc")?;
    shaders.retain(|bytes| bytes.starts_with(b"DXBC"));
    let has_rocrand = arguments.includes(Part::Rocrand);
    let objects = if has_rocrand { read_all(arguments, "rdna2/rocrand")? } else { Vec::new() };
    let mut programs = Vec::new();
    for object in &objects {
        programs.extend(shadelift::rdna2::programs(object)?);
    }
    let mut peer =
        arguments.peer.as_deref().map(|program| Peer::new(program, &shaders)).transpose()?;
    let [mut spirv, mut wgsl, mut theirs, mut rocrand] = <[(Times, Tally); 4]>::default();
    let mut instructions = 0;
    for _ in 0..arguments.rounds {
        if arguments.includes(Part::Spirv) {
            spirv.1 = spirv.0.measure(|| dxbc::translate_all(&shaders, &Host::vulkan()))?;
        }
        if arguments.includes(Part::Wgsl) {
            wgsl.1 = wgsl.0.measure(|| dxbc::translate_all(&shaders, &Host::chrome()))?;
        }
        if let Some(peer) = &mut peer {
            theirs.1 = peer.run(&mut theirs.0)?;
        }
        if has_rocrand {
            (rocrand.1, instructions) = rocrand.0.measure(|| rdna2::translate_all(&programs))??;
        }
    }
    let spirv = report("DXBC to SPIR-V", spirv);
    let dxbc_instructions = dxbc::instruction_count(&shaders)?;
    let dxbc_each = spirv.map(|seconds| seconds * 1e6 / dxbc_instructions as f64);
    dxbc_each
        .inspect(|each| println!("  {each:.2} µs for each of {dxbc_instructions} instructions"));
    if let Some((theirs, ours)) = report("DXBC to SPIR-V by the peer", theirs).zip(spirv) {
        println!("  ours takes {:.2} of the peer's time", ours / theirs);
    }
    if let Some((wgsl, spirv)) = report("DXBC to WGSL", wgsl).zip(spirv) {
        println!("  {:.2} times the time of SPIR-V", wgsl / spirv);
    }
    let bytes_each = rocrand.1.bytes as f64 / instructions as f64;
    if let Some(seconds) = report("rocRAND to SPIR-V", rocrand) {
        let each = seconds * 1e6 / instructions as f64;
        println!(
            "  {each:.2} µs and {bytes_each:.1} bytes for each of {instructions} instructions"
        );
        dxbc_each.inspect(|dxbc| println!("  {:.2} times DXBC's time for each", each / dxbc));
    }
    Ok(())
}
