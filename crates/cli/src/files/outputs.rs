//! Writes each output whole or not at all, and never over an input.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::report::{self, Failure, Result};

/// The path that stands for standard output.
pub const STANDARD_OUTPUT: &str = "-";

pub struct Outputs {
    /// With links resolved.
    inputs: HashSet<PathBuf>,
    drafts: AtomicUsize,
}

/// A finished file beside its place. It is removed unless it has been moved there.
struct Draft(PathBuf);

impl Drop for Draft {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.0);
    }
}

impl Outputs {
    pub fn sparing(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let inputs = inputs.into_iter().filter_map(|path| fs::canonicalize(path).ok()).collect();
        Self { inputs, drafts: 0.into() }
    }

    /// None of the files appears until all are complete.
    pub fn write(&self, files: &[(PathBuf, impl AsRef<[u8]>)]) -> Result {
        let mut drafts = Vec::new();
        for (path, bytes) in files {
            if path == Path::new(STANDARD_OUTPUT) {
                report::print(bytes.as_ref())?;
            } else if fs::canonicalize(path).is_ok_and(|path| self.inputs.contains(&path)) {
                return Err(Failure::at(path, "this is an input, and is not overwritten"));
            } else {
                let draft =
                    self.draft(path, bytes.as_ref()).map_err(|error| Failure::at(path, error))?;
                drafts.extend(draft.map(|draft| (draft, path)));
            }
        }
        drafts.iter().try_for_each(|(draft, path)| {
            fs::rename(&draft.0, path).map_err(|error| Failure::at(path, error))
        })
    }

    /// A pipe or a device cannot be replaced, so it is written at once.
    fn draft(&self, path: &Path, bytes: &[u8]) -> io::Result<Option<Draft>> {
        if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            return fs::write(path, bytes).map(|()| None);
        }
        let number = self.drafts.fetch_add(1, Ordering::Relaxed);
        let draft = path.with_file_name(format!(".shadelift-{}-{number}", std::process::id()));
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let (mut file, draft) = (fs::File::create_new(&draft)?, Draft(draft));
        file.write_all(bytes)?;
        Ok(Some(draft))
    }
}
