//! Checked little-endian reads from a part of the file, with errors that give the file offset.

use std::borrow::Cow;

use shadelift_ir::{Error, Result};

/// The longest name that is read. Records may share a name, so this keeps the work linear.
const MAX_NAME_BYTES: usize = 1024;

/// A part of the input.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bytes<'a> {
    pub data: &'a [u8],
    /// Where `data` starts in the file.
    pub start: usize,
    /// What the part is, for messages.
    pub label: &'static str,
}

impl<'a> Bytes<'a> {
    pub fn slice(self, offset: usize, length: usize) -> Result<Self> {
        match self.data.get(offset..).and_then(|rest| rest.get(..length)) {
            Some(data) => Ok(Self { data, start: self.start + offset, ..self }),
            None => Err(self.overrun(offset, length)),
        }
    }

    pub fn u8(self, offset: usize) -> Result<u8> {
        self.array(offset).map(u8::from_le_bytes)
    }

    pub fn u16(self, offset: usize) -> Result<u16> {
        self.array(offset).map(u16::from_le_bytes)
    }

    pub fn u32(self, offset: usize) -> Result<u32> {
        self.array(offset).map(u32::from_le_bytes)
    }

    /// A 32-bit count or offset.
    pub fn size(self, offset: usize) -> Result<usize> {
        Ok(self.u32(offset)? as usize)
    }

    /// `count` records of `size` bytes each, all checked to lie in this part.
    pub fn records(
        self,
        offset: usize,
        count: usize,
        size: usize,
    ) -> Result<impl ExactSizeIterator<Item = Self>> {
        let offset = if count == 0 { 0 } else { offset };
        let table = self.slice(offset, count.saturating_mul(size))?;
        let records = table.data.chunks_exact(size).enumerate();
        Ok(records.map(move |(index, data)| Self {
            data,
            start: table.start + index * size,
            ..table
        }))
    }

    /// A name that ends in a zero byte.
    pub fn name(self, offset: usize) -> Result<Cow<'a, str>> {
        let rest = self.data.get(offset..).ok_or_else(|| self.overrun(offset, 1))?;
        match rest.iter().take(MAX_NAME_BYTES).position(|&byte| byte == 0) {
            Some(length) => Ok(String::from_utf8_lossy(&rest[..length])),
            None => Err(Error::malformed(format!("a name in the {} has no end", self.label))
                .at(self.start + offset)),
        }
    }

    fn array<const N: usize>(self, offset: usize) -> Result<[u8; N]> {
        let bytes = self.data.get(offset..).and_then(<[u8]>::first_chunk);
        bytes.copied().ok_or_else(|| self.overrun(offset, N))
    }

    #[cold]
    fn overrun(self, offset: usize, length: usize) -> Error {
        let (label, size) = (self.label, self.data.len());
        let message =
            format!("the {label} has {size} bytes, too few for {length} at byte {offset}");
        Error::malformed(message).at(self.start + offset.min(size))
    }
}
