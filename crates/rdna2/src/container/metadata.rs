//! A code object's MessagePack metadata, read for the workgroup sizes, which only it has.

use rustc_hash::FxHashMap;
use shadelift_ir::{Error, Result};

use super::bytes::Bytes;

#[derive(Clone, Copy, Default)]
pub(super) struct WorkgroupSizes {
    pub(super) required: Option<[u32; 3]>,
    pub(super) most_threads: Option<u32>,
}

/// By the symbol of each kernel's descriptor.
pub(super) fn workgroup_sizes(note: Bytes<'_>) -> Result<FxHashMap<&[u8], WorkgroupSizes>> {
    let mut reader = Reader { bytes: note, offset: 0 };
    let mut sizes = FxHashMap::default();
    for _ in 0..reader.entries()? {
        if reader.text()? != b"amdhsa.kernels" {
            reader.skip()?;
            continue;
        }
        for _ in 0..reader.entries()? {
            sizes.extend(reader.kernel()?);
        }
    }
    Ok(sizes)
}

enum Token<'a> {
    Number(u64),
    Text(&'a [u8]),
    Array(u64),
    Map(u64),
    Other,
}

struct Reader<'a> {
    bytes: Bytes<'a>,
    offset: u64,
}

impl<'a> Reader<'a> {
    fn kernel(&mut self) -> Result<Option<(&'a [u8], WorkgroupSizes)>> {
        let (mut symbol, mut sizes) = (None, WorkgroupSizes::default());
        for _ in 0..self.entries()? {
            match self.text()? {
                b".symbol" => symbol = Some(self.text()?),
                b".max_flat_workgroup_size" => sizes.most_threads = Some(self.number()?),
                b".reqd_workgroup_size" => {
                    if self.entries()? != 3 {
                        return Err(self.error("three workgroup sizes"));
                    }
                    sizes.required = Some([self.number()?, self.number()?, self.number()?]);
                }
                _ => self.skip()?,
            }
        }
        Ok(symbol.map(|symbol| (symbol, sizes)))
    }

    fn entries(&mut self) -> Result<u64> {
        match self.token()? {
            Token::Array(count) | Token::Map(count) => Ok(count),
            _ => Err(self.error("an array or a map")),
        }
    }

    fn text(&mut self) -> Result<&'a [u8]> {
        match self.token()? {
            Token::Text(text) => Ok(text),
            _ => Err(self.error("a string")),
        }
    }

    fn number(&mut self) -> Result<u32> {
        match self.token()? {
            Token::Number(number) if number <= u32::MAX.into() => Ok(number as u32),
            _ => Err(self.error("a 32-bit number")),
        }
    }

    fn skip(&mut self) -> Result<()> {
        let mut pending = 1u64;
        while pending > 0 {
            let children = match self.token()? {
                Token::Array(count) => count,
                Token::Map(count) => 2 * count,
                _ => 0,
            };
            pending = (pending - 1).saturating_add(children);
        }
        Ok(())
    }

    fn token(&mut self) -> Result<Token<'a>> {
        let tag = self.big_endian(1)?;
        Ok(match tag {
            0x00..=0x7f => Token::Number(tag),
            0x80..=0x8f => Token::Map(tag - 0x80),
            0x90..=0x9f => Token::Array(tag - 0x90),
            0xa0..=0xbf => Token::Text(self.take(tag - 0xa0)?),
            0xc0 | 0xc2 | 0xc3 | 0xe0..=0xff => Token::Other,
            0xcc..=0xcf => Token::Number(self.big_endian(1 << (tag - 0xcc))?),
            0xd0..=0xd3 => self.take(1 << (tag - 0xd0)).map(|_| Token::Other)?,
            0xd9..=0xdb => {
                let length = self.big_endian(1 << (tag - 0xd9))?;
                Token::Text(self.take(length)?)
            }
            0xdc | 0xdd => Token::Array(self.big_endian(2 << (tag - 0xdc))?),
            0xde | 0xdf => Token::Map(self.big_endian(2 << (tag - 0xde))?),
            _ => return Err(self.error("a value")),
        })
    }

    fn take(&mut self, size: u64) -> Result<&'a [u8]> {
        let part = self.bytes.part(self.offset, size, "the metadata")?;
        self.offset += size;
        Ok(part.data)
    }

    fn big_endian(&mut self, size: u64) -> Result<u64> {
        Ok(self.take(size)?.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    fn error(&self, expected: &str) -> Error {
        Error::malformed(format!("the code object's metadata should have {expected} here"))
            .at(self.bytes.start + self.offset as usize)
    }
}
