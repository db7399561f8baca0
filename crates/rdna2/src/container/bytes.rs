//! Checked reads from a file.

use shadelift_ir::{Error, Result};

/// A part of a file, which knows where it is for the sake of errors.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bytes<'a> {
    pub(crate) data: &'a [u8],
    /// The offset of `data` in the file.
    pub(crate) start: usize,
}

impl<'a> Bytes<'a> {
    pub(crate) fn new(data: &'a [u8]) -> Self {
        Self { data, start: 0 }
    }

    pub(crate) fn len(self) -> u64 {
        self.data.len() as u64
    }

    pub(crate) fn part(self, offset: u64, size: u64, what: &str) -> Result<Self> {
        match offset.checked_add(size) {
            Some(end) if end <= self.len() => Ok(Self {
                data: &self.data[offset as usize..end as usize],
                start: self.start + offset as usize,
            }),
            _ => Err(Error::malformed(format!("{what} runs past the end of what holds it"))
                .at(self.start + offset.min(self.len()) as usize)),
        }
    }

    pub(crate) fn rest(self, offset: u64, what: &str) -> Result<Self> {
        self.part(offset, self.len().saturating_sub(offset), what)
    }

    /// What follows `offset`, unless that is past the end.
    pub(crate) fn after(self, offset: u64) -> Option<Self> {
        let offset = usize::try_from(offset).ok()?;
        Some(Self { data: self.data.get(offset..)?, start: self.start + offset })
    }

    /// Records of one size. A shorter remainder is left out.
    pub(crate) fn records(self, size: usize) -> impl Iterator<Item = Self> {
        let records = self.data.chunks_exact(size).enumerate();
        records.map(move |(index, data)| Self { data, start: self.start + index * size })
    }

    /// A little-endian number of up to eight bytes.
    pub(crate) fn number(self, offset: u64, size: u64) -> Result<u64> {
        let bytes = self.part(offset, size, "a field")?.data;
        Ok(bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    pub(crate) fn word(self, offset: u64) -> Result<u32> {
        Ok(self.number(offset, 4)? as u32)
    }
}
