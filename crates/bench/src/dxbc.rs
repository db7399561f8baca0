//! The DXBC corpus to SPIR-V and WGSL, beside a peer.

use std::path::{Path, PathBuf};
use std::process::Command;

use shadelift::{Host, Options, Translator};
use tempfile::TempDir;

use crate::measure::{Tally, Times, files_under, read};
use crate::{Arguments, Part, Result};

/// Another translator, with copies of the shaders under names that cannot collide.
struct Peer {
    command: Command,
    output: PathBuf,
    shader_count: usize,
    _folder: TempDir,
}

impl Peer {
    fn new(program: &Path, shaders: &[Vec<u8>]) -> Result<Self> {
        let folder = TempDir::new()?;
        let (mut command, output) = (Command::new(program), folder.path().join("output"));
        std::fs::create_dir(&output)?;
        command.arg(&output);
        for (index, shader) in shaders.iter().enumerate() {
            let path = folder.path().join(format!("{index}.dxbc"));
            std::fs::write(&path, shader)?;
            command.arg(path);
        }
        Ok(Self { command, output, shader_count: shaders.len(), _folder: folder })
    }

    fn run(&mut self, times: &mut Times) -> Result<Tally> {
        let outcome = times.measure_children(|| self.command.output())??;
        if !outcome.status.success() {
            return Err(
                format!("the peer failed: {}", String::from_utf8_lossy(&outcome.stderr)).into()
            );
        }
        let files = files_under(&self.output)?;
        let mut tally = Tally::default();
        for file in &files {
            tally.bytes += file.metadata()?.len() as usize;
        }
        Ok(Tally { translated: files.len(), refused: self.shader_count - files.len(), ..tally })
    }
}

fn translate_all(shaders: &[Vec<u8>], host: &Host) -> Tally {
    let (mut translator, options, mut tally) =
        (Translator::new(), Options::default(), Tally::default());
    for shader in shaders {
        tally.count(&translator.translate(shader, host, &options));
    }
    tally
}

/// Prints one line, and gives the time in it.
fn report(title: &str, (times, tally): (Times, Tally)) -> Option<f64> {
    times.median().inspect(|seconds| println!("{title}: {:.1} ms, {tally}", seconds * 1e3))
}

/// The contestants take turns, so that a change in the machine's load reaches them all.
pub fn translate(arguments: &Arguments) -> Result<()> {
    let files = files_under(&arguments.corpus.join("dxbc"))?;
    let mut shaders = files.iter().map(|path| read(path)).collect::<Result<Vec<_>>>()?;
    shaders.retain(|bytes| bytes.starts_with(b"DXBC"));
    let mut peer =
        arguments.peer.as_deref().map(|program| Peer::new(program, &shaders)).transpose()?;
    let [mut spirv, mut wgsl, mut theirs] = <[(Times, Tally); 3]>::default();
    for _ in 0..arguments.rounds {
        if arguments.includes(Part::Spirv) {
            spirv.1 = spirv.0.measure(|| translate_all(&shaders, &Host::vulkan()))?;
        }
        if arguments.includes(Part::Wgsl) {
            wgsl.1 = wgsl.0.measure(|| translate_all(&shaders, &Host::chrome()))?;
        }
        if let Some(peer) = &mut peer {
            theirs.1 = peer.run(&mut theirs.0)?;
        }
    }
    let spirv = report("DXBC to SPIR-V", spirv);
    if let Some((theirs, ours)) = report("DXBC to SPIR-V by the peer", theirs).zip(spirv) {
        println!("  ours takes {:.2} of the peer's time", ours / theirs);
    }
    if let Some((wgsl, spirv)) = report("DXBC to WGSL", wgsl).zip(spirv) {
        println!("  {:.2} times the time of SPIR-V", wgsl / spirv);
    }
    Ok(())
}
