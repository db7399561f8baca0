//! The `.metallib` container: a header, a list of tagged records, and a module for each function.
//!
//! Only the header and the list are read. A module's own metadata has all that translation needs.

use std::ops::Range;

use shadelift_ir::{Error, Result};

use super::LibraryFunction;
use crate::entry::FunctionKind;

const MAGIC: &[u8] = b"MTLB";
pub(super) const HEADER_BYTES: usize = 88;
const FUNCTION_LIST_FIELD: usize = 24;
const BITCODE_SECTION_FIELD: usize = 72;

pub(super) fn recognizes(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

struct Cursor<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> Cursor<'a> {
    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        let taken = self.bytes.get(self.position..).and_then(|rest| rest.get(..length));
        let taken = taken.ok_or_else(|| {
            Error::malformed("the library, or a record in it, is cut short")
                .at(self.position.min(self.bytes.len()))
        })?;
        self.position += length;
        Ok(taken)
    }

    /// A little-endian number. One too large for memory is as good as the largest.
    fn number(&mut self, length: usize) -> Result<usize> {
        let number =
            self.take(length)?.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte));
        Ok(usize::try_from(number).unwrap_or(usize::MAX))
    }

    /// A cursor over the next `length` bytes alone.
    fn part(&mut self, length: usize) -> Result<Self> {
        let position = self.position;
        self.take(length)?;
        Ok(Self { bytes: &self.bytes[..self.position], position })
    }
}

fn bitcode_section(bytes: &[u8]) -> Result<Range<usize>> {
    let mut header = Cursor { bytes, position: BITCODE_SECTION_FIELD };
    let (start, length) = (header.number(8)?, header.number(8)?);
    let section = start..start.saturating_add(length);
    if section.end > bytes.len() {
        return Err(Error::malformed("the library's bitcode lies outside the file")
            .at(BITCODE_SECTION_FIELD));
    }
    Ok(section)
}

pub(super) fn list(bytes: &[u8]) -> Result<Vec<LibraryFunction<'_>>> {
    let section = bitcode_section(bytes)?;
    let mut list =
        Cursor { bytes, position: Cursor { bytes, position: FUNCTION_LIST_FIELD }.number(8)? };
    (0..list.number(4)?).map(|_| read_record(&mut list, &section)).collect()
}

/// Reads the record that starts at `offset`, and nothing else of the list.
pub(super) fn function_at(bytes: &[u8], offset: usize) -> Result<LibraryFunction<'_>> {
    read_record(&mut Cursor { bytes, position: offset }, &bitcode_section(bytes)?)
}

fn read_record<'a>(list: &mut Cursor<'a>, section: &Range<usize>) -> Result<LibraryFunction<'a>> {
    let offset = list.position;
    // The length counts itself.
    let length = list.number(4)?.saturating_sub(4);
    read_function(list.part(length)?, offset, section).map_err(|error| error.at(offset))
}

fn read_function<'a>(
    mut record: Cursor<'a>,
    offset: usize,
    section: &Range<usize>,
) -> Result<LibraryFunction<'a>> {
    let (mut name, mut start, mut length) = (None, None, None);
    let mut kind = FunctionKind::Callable;
    loop {
        let tag = record.take(4)?;
        if tag == b"ENDT" {
            break;
        }
        let body_length = record.number(2)?;
        let mut body = record.part(body_length)?;
        match tag {
            b"NAME" => name = body.take(body_length)?.split(|&byte| byte == 0).next(),
            b"TYPE" => kind = FunctionKind::from_library_number(body.take(1)?[0]),
            b"MDSZ" => length = Some(body.number(8)?),
            b"OFFT" => {
                let _metadata_offsets = body.take(16)?;
                start = Some(section.start.saturating_add(body.number(8)?));
            }
            _ => {}
        }
    }
    let (name, start) =
        name.zip(start).ok_or_else(|| Error::malformed("a function has no name or no module"))?;
    let end = length.map_or(section.end, |length| start.saturating_add(length));
    Ok(LibraryFunction {
        name: String::from_utf8_lossy(name),
        kind,
        record: offset,
        range: start..end,
        has_length: length.is_some(),
    })
}
