//! The sound shaders under some folders, which mutations start from.

use std::collections::{BTreeMap, HashMap};
use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use shadelift::options::Rdna2Options;
use shadelift::{Options, SourceFormat};
use walkdir::WalkDir;

/// Of a file with more entry points, this many are taken, evenly spaced.
const MOST_ENTRIES: usize = 100;
/// A Metal library up to this size is also kept whole.
const SMALL_LIBRARY_BYTES: usize = 32 << 10;

/// One entry point.
pub struct Sample {
    pub name: String,
    pub bytes: Arc<[u8]>,
    pub options: Options,
}

/// The samples of each format, by its name, in a stable order.
pub type Corpus = BTreeMap<String, Vec<Sample>>;

/// What a job says of raw RDNA2 code, which cannot be told from its content.
#[derive(Deserialize)]
struct RawCodeJob {
    shader: PathBuf,
    workgroup_size: Option<[u32; 3]>,
    rdna2: Rdna2Options,
}

pub fn load(folders: &[impl AsRef<Path>]) -> Result<Corpus, Box<dyn Error + Send + Sync>> {
    let mut paths = Vec::new();
    for entry in folders.iter().flat_map(|folder| WalkDir::new(folder).sort_by_file_name()) {
        paths.push(entry?.into_path());
    }
    paths.retain(|path| path.is_file());
    let raw_code: HashMap<_, _> = paths.iter().filter_map(|path| raw_code_of_job(path)).collect();
    let mut corpus = Corpus::new();
    for path in paths {
        let options = raw_code.get(&path).cloned().unwrap_or_default();
        let bytes: Arc<[u8]> = std::fs::read(&path)?.into();
        if let Ok(format) = SourceFormat::detect(&bytes, &options) {
            let samples = samples_of(&path, &bytes, format, &options);
            corpus.entry(format.to_string()).or_default().extend(samples);
        }
    }
    corpus.retain(|_, samples| !samples.is_empty());
    if corpus.is_empty() { Err("the folders hold no shader".into()) } else { Ok(corpus) }
}

fn raw_code_of_job(path: &Path) -> Option<(PathBuf, Options)> {
    path.extension().filter(|extension| *extension == "json")?;
    let job: RawCodeJob = serde_json::from_slice(&std::fs::read(path).ok()?).ok()?;
    let mut options = Options::default();
    (options.workgroup_size, options.rdna2) = (job.workgroup_size, Some(job.rdna2));
    Some((path.with_file_name(job.shader), options))
}

fn samples_of(
    path: &Path,
    bytes: &Arc<[u8]>,
    format: SourceFormat,
    options: &Options,
) -> Vec<Sample> {
    let entries = shadelift::entry_points(bytes, options).unwrap_or_default();
    let mut samples = Vec::new();
    for entry in entries.iter().step_by(entries.len().div_ceil(MOST_ENTRIES).max(1)) {
        let name = format!("{} {}", path.display(), entry.name);
        let mut options = options.clone();
        options.entry = Some(entry.name.clone()).filter(|_| entries.len() > 1);
        // Damage to a large library would seldom meet the one function that is translated.
        let is_large_library = format == SourceFormat::Air && bytes.len() > SMALL_LIBRARY_BYTES;
        let bytes = match is_large_library.then(|| shadelift_air::extract(bytes, &options)) {
            Some(Ok(module)) => module.into(),
            _ => Arc::clone(bytes),
        };
        samples.push(Sample { name, bytes, options });
    }
    samples
}
