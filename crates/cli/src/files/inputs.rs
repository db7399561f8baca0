//! From the paths on the command line to the entry points that they hold.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;
use shadelift::{Options, SourceFormat};
use shadelift_ir::offer_nearest;
use shadelift_run::job::{back_half, front_half};
use walkdir::WalkDir;

use super::names::{self, Stem};
use super::{foreign, read_any, read_shader, scan};
use crate::report::{Failure, Result};

/// A file with entry points to work on.
pub struct Input {
    pub path: PathBuf,
    pub units: Vec<Unit>,
    /// The entry points that are not wanted.
    passed_over: Vec<String>,
    /// Its bytes, if the search had room to keep them.
    kept: Option<Arc<Vec<u8>>>,
}

/// What a search may keep of the files that it has read. The others are read again.
const MOST_KEPT_BYTES: usize = 256 << 20;

impl Input {
    pub fn bytes(&self, options: &Options) -> Result<Arc<Vec<u8>>> {
        match &self.kept {
            Some(bytes) => Ok(Arc::clone(bytes)),
            None => read_any(&self.path, options).map(Arc::new),
        }
    }
}

/// One entry point.
pub struct Unit {
    /// Its container, within the file.
    range: Range<usize>,
    /// Empty if its format has no names.
    pub entry: String,
    /// Where its outputs go under the output folder, without their extension.
    pub stem: PathBuf,
}

impl Unit {
    pub fn bytes<'a>(&self, file: &'a [u8]) -> &'a [u8] {
        file.get(self.range.clone()).unwrap_or_default()
    }

    pub fn options(&self, common: &Options) -> Options {
        let mut options = common.clone();
        options.entry = Some(self.entry.clone()).filter(|entry| !entry.is_empty());
        options
    }

    /// The file, and as much more as tells this entry point from the others.
    pub fn label(&self, path: &Path) -> String {
        let offset =
            if self.range.start == 0 { String::new() } else { format!("+{:#x}", self.range.start) };
        let separator = if self.entry.is_empty() { "" } else { ": " };
        format!("{}{offset}{separator}{}", path.display(), self.entry)
    }
}

/// What to look for.
pub struct Search<'a> {
    pub options: &'a Options,
    /// All entry points, if it is empty and the options name none.
    pub entries: &'a [String],
    /// Look for containers inside files that are no shaders themselves.
    pub scan: bool,
}

struct Candidate {
    path: PathBuf,
    /// Its path as the outputs mirror it.
    relative: PathBuf,
    is_in_folder: bool,
}

impl Search<'_> {
    /// The inputs, in a stable order, and what could not be read or found.
    pub fn run(&self, paths: &[PathBuf]) -> (Vec<Input>, Vec<Failure>) {
        let mut candidates: Vec<_> =
            paths.iter().flat_map(|path| list(path, paths.len() > 1)).collect();
        self.pair_halves(&mut candidates);
        let kept_bytes = &AtomicUsize::new(0);
        let (mut inputs, mut failures, mut listed) = (Vec::new(), Vec::new(), Vec::new());
        for candidate in candidates {
            candidate.map_or_else(|failure| failures.push(failure), |it| listed.push(it));
        }
        let relative: Vec<_> = listed.iter().map(|it| it.relative.as_path()).collect();
        let stems = names::stems(&relative, self.options.rdna2.is_some());
        let candidates = listed.into_par_iter().zip(stems);
        let opened: Vec<_> =
            candidates.map(|(it, stem)| self.open(it, &stem, kept_bytes)).collect();
        for result in opened {
            match result {
                Ok(input) => inputs.extend(input),
                Err(failure) => failures.push(failure),
            }
        }
        // A file that could not be read may hold what is wanted, and has been counted already.
        let wanted = if failures.is_empty() { self.wanted() } else { &[] };
        let units = || inputs.iter().flat_map(|input: &Input| &input.units);
        for entry in wanted.iter().filter(|&entry| units().all(|unit| unit.entry != *entry)) {
            let others = inputs.iter().flat_map(|input| &input.passed_over);
            let offer = offer_nearest(entry, others.map(String::as_str));
            failures.push(Failure::Failed(format!(
                "no input has an entry point called `{entry}`{offer}"
            )));
        }
        if failures.is_empty() && units().next().is_none() {
            failures.push(Failure::Failed("the folders hold no shader".to_owned()));
        }
        (inputs, failures)
    }

    /// The first half of an RDNA2 program stands for both, whichever of them were named.
    fn pair_halves(&self, candidates: &mut Vec<Result<Candidate>>) {
        let resolved = |path: &Path| path.canonicalize().ok();
        let backs = candidates.iter().flatten().filter_map(|it| back_half(&it.path, self.options));
        let backs: HashSet<_> = backs.filter_map(|path| resolved(&path)).collect();
        let is_back = |path: &Path| resolved(path).is_some_and(|path| backs.contains(&path));
        if !backs.is_empty() && candidates.len() > 1 {
            candidates.retain(|it| !it.as_ref().is_ok_and(|candidate| is_back(&candidate.path)));
        }
        for candidate in candidates.iter_mut().flatten() {
            if let Some(front) = front_half(&candidate.path) {
                candidate.path = front;
            }
        }
    }

    fn wanted(&self) -> &[String] {
        if self.entries.is_empty() { self.options.entry.as_slice() } else { self.entries }
    }

    fn open(
        &self,
        candidate: Candidate,
        stem: &Stem,
        kept_bytes: &AtomicUsize,
    ) -> Result<Option<Input>> {
        let Candidate { path, is_in_folder, .. } = candidate;
        // Raw machine code cannot be told from its content.
        let is_raw = self.options.rdna2.is_some()
            && path.extension().is_some_and(|extension| extension == "bin");
        if is_in_folder && !is_raw && !self.scan && foreign(&path, &Options::default())?.is_some() {
            return Ok(None);
        }
        let bytes = if self.scan { read_any } else { read_shader }(&path, self.options)?;
        let is_container = SourceFormat::detect(&bytes, &Options::default()).is_ok();
        let mut ranges =
            if self.scan { scan::embedded_shaders(&bytes, self.options) } else { Vec::new() };
        let is_whole = matches!(ranges[..], [] | [Range { start: 0, .. }]);
        if is_whole {
            if is_in_folder && !is_container && !is_raw {
                return Ok(None);
            }
            ranges = Vec::from_iter(Some(0..bytes.len()));
        }
        let (mut units, mut passed_over) = (Vec::new(), Vec::new());
        for range in ranges {
            let entries = shadelift::entry_points(&bytes[range.clone()], self.options)
                .map_err(|error| Failure::at(&path, error))?;
            if entries.is_empty() && !is_in_folder {
                return Err(Failure::at(&path, "it holds no entry point"));
            }
            let place = match entries.len() {
                _ if !is_whole => stem.folder.join(format!("{:08x}", range.start)),
                1 => stem.file.clone(),
                _ => stem.folder.clone(),
            };
            let mut stems = vec![place];
            if entries.len() > 1 {
                stems =
                    entries.iter().map(|it| stems[0].join(names::file_name(&it.name))).collect();
                names::make_distinct(stems.iter_mut());
            }
            for (entry, stem) in entries.into_iter().map(|entry| entry.name).zip(stems) {
                if self.wanted().is_empty() || self.wanted().contains(&entry) {
                    units.push(Unit { range: range.clone(), entry, stem });
                } else {
                    passed_over.push(entry);
                }
            }
        }
        let has_room = |kept: usize| Some(kept + bytes.len()).filter(|&all| all <= MOST_KEPT_BYTES);
        let is_kept =
            !units.is_empty() && kept_bytes.fetch_update(Relaxed, Relaxed, has_room).is_ok();
        Ok(Some(Input { path, units, passed_over, kept: is_kept.then(|| Arc::new(bytes)) }))
    }
}

/// The file at `path`, or the regular files under it. A link back into the walk is passed over.
fn list(path: &Path, has_siblings: bool) -> Vec<Result<Candidate>> {
    let name = PathBuf::from(path.file_name().unwrap_or_default());
    if !path.is_dir() {
        return vec![Ok(Candidate { path: path.to_owned(), relative: name, is_in_folder: false })];
    }
    let prefix = if has_siblings { name } else { PathBuf::new() };
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let candidates = walk.filter_map(|entry| match entry {
        Ok(entry) if entry.file_type().is_file() => {
            let relative = prefix.join(entry.path().strip_prefix(path).ok()?);
            Some(Ok(Candidate { path: entry.into_path(), relative, is_in_folder: true }))
        }
        Ok(_) => None,
        Err(error) => {
            error.io_error().map(|cause| Err(Failure::at(error.path().unwrap_or(path), cause)))
        }
    });
    candidates.collect()
}
