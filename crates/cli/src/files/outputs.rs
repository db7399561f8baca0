//! Writes each output whole or not at all, and never over an input, another output or a file of another kind.

use std::collections::HashSet;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use super::interrupts;
use super::kinds::Kind;
use crate::report::{self, Failure, Result};

/// The path that stands for standard output.
pub const STANDARD_OUTPUT: &str = "-";

pub struct Output {
    pub path: PathBuf,
    pub kind: Kind,
    pub bytes: Vec<u8>,
}

pub struct Outputs {
    inputs: Vec<PathBuf>,
    /// Of the inputs. They matter only once an output is found to exist.
    identities: OnceLock<HashSet<Identity>>,
    taken: Mutex<HashSet<PathBuf>>,
    draft_prefix: String,
    drafts: AtomicUsize,
}

/// What tells a file from all others, whatever path leads to it.
#[cfg(unix)]
type Identity = (u64, u64);
#[cfg(not(unix))]
type Identity = PathBuf;

#[cfg(unix)]
fn identity(_: &Path, metadata: &Metadata) -> Option<Identity> {
    use std::os::unix::fs::MetadataExt;
    Some((metadata.dev(), metadata.ino()))
}

#[cfg(not(unix))]
fn identity(path: &Path, _: &Metadata) -> Option<Identity> {
    fs::canonicalize(path).ok()
}

/// A finished file beside its place. It is removed unless it has been moved there.
struct Draft(Option<PathBuf>);

impl Draft {
    fn move_to(mut self, path: &Path) -> io::Result<()> {
        self.0.iter().try_for_each(|draft| fs::rename(draft, path))?;
        self.0 = None;
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        _ = self.0.take().map(fs::remove_file);
    }
}

impl Outputs {
    pub fn sparing(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self {
            inputs: inputs.into_iter().map(|path| path.as_ref().to_owned()).collect(),
            identities: OnceLock::new(),
            taken: Mutex::default(),
            draft_prefix: format!(".shadelift-{}", std::process::id()),
            drafts: 0.into(),
        }
    }

    /// None of the files appears until all are complete.
    pub fn write(&self, files: &[Output]) -> Result {
        let mut regular = Vec::new();
        for file @ Output { path, bytes, .. } in files {
            if path == Path::new(STANDARD_OUTPUT) {
                report::print(bytes)?;
                continue;
            }
            match fs::metadata(path).ok() {
                Some(old) if self.is_input(path, &old) => {
                    return Err(Failure::at(path, "this is an input, and is not overwritten"));
                }
                // A pipe or a device cannot be replaced, so it is written at once.
                Some(old) if !old.is_file() => {
                    fs::write(path, bytes).map_err(|error| Failure::at(path, error))?;
                }
                old => regular.push((file, old.map(|old| old.len()))),
            }
        }
        let _until_no_draft_is_left = interrupts::put_off();
        let mut drafts = Vec::new();
        for (Output { path, kind, bytes }, old_length) in regular {
            let failed = |error| Failure::at(path, error);
            drafts.push((self.draft(path, bytes).map_err(failed)?, path));
            if !self.taken.lock().unwrap_or_else(PoisonError::into_inner).insert(path.clone()) {
                return Err(Failure::at(path, "two outputs have this name"));
            }
            if let Some(length) = old_length
                && !kind.may_replace(path, length, bytes).map_err(failed)?
            {
                let kind = kind.name();
                return Err(Failure::at(
                    path,
                    format_args!("this is not {kind}, and is not overwritten"),
                ));
            }
        }
        drafts.into_iter().try_for_each(|(draft, path)| {
            draft.move_to(path).map_err(|error| Failure::at(path, error))
        })
    }

    fn is_input(&self, path: &Path, metadata: &Metadata) -> bool {
        let of_input = |input: &PathBuf| identity(input, &fs::metadata(input).ok()?);
        let inputs =
            self.identities.get_or_init(|| self.inputs.iter().filter_map(of_input).collect());
        identity(path, metadata).is_some_and(|output| inputs.contains(&output))
    }

    fn draft(&self, path: &Path, bytes: &[u8]) -> io::Result<Draft> {
        let number = self.drafts.fetch_add(1, Ordering::Relaxed);
        let name = path.with_file_name(format!("{}-{number}", self.draft_prefix));
        let mut file = match File::create_new(&name) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                path.parent().map_or(Ok(()), fs::create_dir_all)?;
                File::create_new(&name)?
            }
            created => created?,
        };
        let draft = Draft(Some(name));
        file.write_all(bytes)?;
        Ok(draft)
    }
}
