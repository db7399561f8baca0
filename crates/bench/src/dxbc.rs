//! Translating the DXBC corpus, by shadelift and by a peer.

use std::path::{Path, PathBuf};
use std::process::Command;

use shadelift::{Host, Options, Translator};
use tempfile::TempDir;

use crate::Result;
use crate::measure::{Tally, Times, files_under};

/// Another translator, with copies of the shaders under names that cannot collide.
pub struct Peer {
    command: Command,
    output: PathBuf,
    shader_count: usize,
    _folder: TempDir,
}

impl Peer {
    pub fn new(program: &Path, shaders: &[Vec<u8>]) -> Result<Self> {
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

    pub fn run(&mut self, times: &mut Times) -> Result<Tally> {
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

pub fn translate_all(shaders: &[Vec<u8>], host: &Host) -> Tally {
    let (mut translator, options, mut tally) =
        (Translator::new(), Options::default(), Tally::default());
    for shader in shaders {
        tally.count(&translator.translate(shader, host, &options));
    }
    tally
}

/// Declarations count too, as they do for the peers.
pub fn instruction_count(shaders: &[Vec<u8>]) -> Result<usize> {
    let count = |shader: &Vec<u8>| {
        Ok(shadelift::disassemble(shader, &Options::default())?.source_map.len())
    };
    shaders.iter().map(count).sum()
}
