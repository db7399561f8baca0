//! The ways in which a job gives bytes.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use shadelift::Options;
use shadelift_rdna2::join_halves;

use super::is_default;
use crate::{Error, Result};

/// The most that a job may ask for without bringing the bytes itself.
const MOST_BYTES: usize = 1 << 30;

/// A file, or what would be in it. JSON has only the path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "expected a path")]
pub enum Source {
    /// Absolute, or relative to the job.
    Path(PathBuf),
    #[serde(skip)]
    Bytes(Vec<u8>),
}

impl Source {
    /// Its bytes. A relative path starts from `folder`.
    pub fn load(&self, folder: &Path) -> Result<Vec<u8>> {
        match self {
            Self::Path(path) => read(&folder.join(path)),
            Self::Bytes(bytes) => Ok(bytes.clone()),
        }
    }

    /// As [`Self::load`], but the first half of an RDNA2 program is joined with its second.
    pub fn load_shader(&self, folder: &Path, options: &Options) -> Result<Vec<u8>> {
        let bytes = self.load(folder)?;
        let Self::Path(path) = self else { return Ok(bytes) };
        Ok(match back_half(&folder.join(path), options) {
            Some(back) => join_halves(&bytes, &read(&back)?),
            None => bytes,
        })
    }
}

/// The file that the options name as the second half of `front`, or the `X_back.sb` beside an `X_front.sb`.
pub fn back_half(front: &Path, options: &Options) -> Option<PathBuf> {
    match options.rdna2.as_ref().and_then(|state| state.back_half.as_ref()) {
        Some(name) => Some(front.parent()?.join(name)),
        None => sibling(front, "_front.sb", "_back.sb"),
    }
}

/// The `X_front.sb` beside an `X_back.sb`.
pub fn front_half(back: &Path) -> Option<PathBuf> {
    sibling(back, "_back.sb", "_front.sb")
}

fn sibling(path: &Path, own_ending: &str, ending: &str) -> Option<PathBuf> {
    let stem = path.file_name()?.to_str()?.strip_suffix(own_ending)?;
    Some(path.with_file_name(format!("{stem}{ending}"))).filter(|other| other.is_file())
}

pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|cause| Error::Read { path: path.to_owned(), cause })
}

/// Little-endian bytes, given in exactly one way.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Contents {
    #[serde(skip_serializing_if = "is_default")]
    pub file: Option<Source>,
    /// Its pixels, as 8-bit RGBA.
    #[serde(skip_serializing_if = "is_default")]
    pub png: Option<Source>,
    #[serde(skip_serializing_if = "is_default")]
    pub zeros: Option<usize>,
    #[serde(skip_serializing_if = "is_default")]
    pub u8: Option<Vec<u8>>,
    #[serde(skip_serializing_if = "is_default")]
    pub u32: Option<Vec<u32>>,
    #[serde(skip_serializing_if = "is_default")]
    pub f32: Option<Vec<f32>>,
}

impl Contents {
    pub fn bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self { u8: Some(bytes.into()), ..Self::default() }
    }

    pub fn words(words: &[u32]) -> Self {
        Self { u32: Some(words.to_vec()), ..Self::default() }
    }

    pub fn floats(floats: &[f32]) -> Self {
        Self { f32: Some(floats.to_vec()), ..Self::default() }
    }

    pub fn zeros(bytes: usize) -> Self {
        Self { zeros: Some(bytes), ..Self::default() }
    }

    /// The bytes that loading will add to those in memory, as far as a look tells. What is over the limit or
    /// missing is for loading to report.
    pub(super) fn size_hint(&self, folder: &Path) -> usize {
        let size = |file: &Source| match file {
            Source::Path(path) => {
                std::fs::metadata(folder.join(path)).map_or(0, |it| it.len() as usize)
            }
            Source::Bytes(bytes) => bytes.len(),
        };
        let pixels =
            self.png.as_ref().and_then(|file| crate::picture::size(file.load(folder).ok()?));
        let made = self.zeros.or(pixels).filter(|&count| count <= MOST_BYTES);
        made.or_else(|| self.file.as_ref().map(size)).unwrap_or(0)
    }

    /// The bytes. `name` is for errors, and a relative path starts from `folder`.
    pub fn load(&self, name: &str, folder: &Path) -> Result<Vec<u8>> {
        let mut given = [
            self.file.as_ref().map(|file| file.load(folder)),
            self.png.as_ref().map(|file| crate::picture::decode(name, file.load(folder)?)),
            self.zeros.map(|count| zeros(name, count)),
            self.u8.clone().map(Ok),
            self.u32.as_ref().map(|words| Ok(to_bytes(words))),
            self.f32
                .as_ref()
                .map(|floats| Ok(floats.iter().flat_map(|float| float.to_le_bytes()).collect())),
        ]
        .into_iter()
        .flatten();
        match (given.next(), given.next()) {
            (Some(bytes), None) => bytes,
            _ => Err(Error::Job(format!(
                "`{name}` needs exactly one of `file`, `png`, `zeros`, `u8`, `u32` and `f32`"
            ))),
        }
    }
}

pub(crate) fn zeros(name: &str, count: usize) -> Result<Vec<u8>> {
    if count > MOST_BYTES {
        return Err(Error::Job(format!(
            "`{name}` would take {count} bytes, and the limit is 1 GiB"
        )));
    }
    let mut bytes = Vec::new();
    let short = |_| Error::Job(format!("memory is short of the {count} bytes of `{name}`"));
    bytes.try_reserve_exact(count).map_err(short)?;
    bytes.resize(count, 0);
    Ok(bytes)
}

pub(crate) fn to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub(crate) fn to_words(bytes: &[u8]) -> Vec<u32> {
    words(bytes).collect()
}

/// A last, partial word is filled with zeros.
pub(crate) fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
    bytes.chunks(size_of::<u32>()).map(word)
}
