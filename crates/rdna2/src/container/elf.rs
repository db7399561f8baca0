//! The parts of little-endian ELF64 that shader files use: sections, symbols and notes.

use shadelift_ir::{Error, Result};

use super::bytes::Bytes;

pub(super) const MAGIC: &[u8] = b"\x7fELF";
const LITTLE_ENDIAN_64: u64 = 0x0102;
const SECTION_HEADER_BYTES: u64 = 64;
const SYMBOL_BYTES: usize = 24;
/// Bounds the search for a name's end, which many symbols may share.
const MAX_NAME_BYTES: usize = 4096;

pub(super) mod section_kind {
    pub(crate) const SYMBOLS: u32 = 2;
    pub(crate) const RELOCATIONS_WITH_ADDENDS: u32 = 4;
    pub(crate) const NOTES: u32 = 7;
    pub(crate) const ZEROS: u32 = 8;
    pub(crate) const RELOCATIONS: u32 = 9;
    pub(crate) const DYNAMIC_SYMBOLS: u32 = 11;
}

pub(super) struct Elf<'a> {
    pub(super) machine: u64,
    pub(super) flags: u32,
    pub(super) sections: Vec<Section<'a>>,
    names: usize,
}

pub(super) struct Section<'a> {
    name: u32,
    pub(super) kind: u32,
    pub(super) is_loaded: bool,
    pub(super) address: u64,
    pub(super) contents: Bytes<'a>,
    link: usize,
    /// For relocations, the section that they change.
    pub(super) subject: usize,
}

pub(super) struct Symbol<'a> {
    pub(super) name: &'a [u8],
    pub(super) is_function: bool,
    pub(super) section: usize,
    pub(super) address: u64,
}

impl<'a> Elf<'a> {
    pub(super) fn read(file: Bytes<'a>) -> Result<Self> {
        if file.number(4, 2)? != LITTLE_ENDIAN_64 {
            return Err(Error::malformed("the ELF file is not 64-bit and little-endian").at(4));
        }
        let size = file.number(0x3c, 2)? * SECTION_HEADER_BYTES;
        let headers = file.part(file.number(0x28, 8)?, size, "the section table")?;
        let sections = headers.records(SECTION_HEADER_BYTES as usize);
        Ok(Self {
            machine: file.number(0x12, 2)?,
            flags: file.word(0x30)?,
            sections: sections.map(|header| Section::read(file, header)).collect::<Result<_>>()?,
            names: file.number(0x3e, 2)? as usize,
        })
    }

    pub(super) fn section(&self, index: usize) -> Result<&Section<'a>> {
        let section = self.sections.get(index);
        section.ok_or_else(|| Error::malformed(format!("the ELF file has no section {index}")))
    }

    pub(super) fn named(&self, name: &str) -> Option<&Section<'a>> {
        let names = self.sections.get(self.names)?;
        let is_it =
            |section: &&Section| names.string(section.name).is_ok_and(|own| own == name.as_bytes());
        self.sections.iter().find(is_it)
    }

    fn of_kind(&self, kind: u32) -> Option<&Section<'a>> {
        self.sections.iter().find(|section| section.kind == kind)
    }

    pub(super) fn symbols(&self) -> Result<Vec<Symbol<'a>>> {
        const FUNCTION: u64 = 2;
        let table =
            self.of_kind(section_kind::SYMBOLS).or(self.of_kind(section_kind::DYNAMIC_SYMBOLS));
        let Some(table) = table else { return Ok(Vec::new()) };
        let names = self.section(table.link)?;
        let read = |record: Bytes<'a>| {
            Ok(Symbol {
                name: names.string(record.word(0)?)?,
                is_function: record.number(4, 1)? & 0xf == FUNCTION,
                section: record.number(6, 2)? as usize,
                address: record.number(8, 8)?,
            })
        };
        table.contents.records(SYMBOL_BYTES).map(read).collect()
    }

    /// The contents of the first note of this type.
    pub(super) fn note(&self, kind: u32) -> Result<Option<Bytes<'a>>> {
        const HEADER_BYTES: u64 = 12;
        let Some(section) = self.of_kind(section_kind::NOTES) else { return Ok(None) };
        let notes = section.contents;
        let mut offset = 0;
        while offset < notes.len() {
            let start = offset + HEADER_BYTES + notes.number(offset, 4)?.next_multiple_of(4);
            let contents = notes.part(start, notes.number(offset + 4, 4)?, "a note")?;
            if notes.word(offset + 8)? == kind {
                return Ok(Some(contents));
            }
            offset = start + contents.len().next_multiple_of(4);
        }
        Ok(None)
    }
}

impl<'a> Section<'a> {
    fn read(file: Bytes<'a>, header: Bytes<'a>) -> Result<Self> {
        const ALLOCATED: u64 = 2;
        let kind = header.word(4)?;
        let contents = match kind {
            section_kind::ZEROS => Bytes::new(&[]),
            _ => file.part(header.number(0x18, 8)?, header.number(0x20, 8)?, "a section")?,
        };
        Ok(Self {
            name: header.word(0)?,
            kind,
            is_loaded: header.number(8, 8)? & ALLOCATED != 0,
            address: header.number(0x10, 8)?,
            contents,
            link: header.word(0x28)? as usize,
            subject: header.word(0x2c)? as usize,
        })
    }

    /// Everything from an address in the section.
    pub(super) fn at(&self, address: u64) -> Result<Bytes<'a>> {
        self.contents.rest(address.wrapping_sub(self.address), "a symbol")
    }

    fn string(&self, offset: u32) -> Result<&'a [u8]> {
        let rest = self.contents.rest(offset.into(), "a name")?;
        match rest.data.iter().take(MAX_NAME_BYTES).position(|&byte| byte == 0) {
            Some(length) => Ok(&rest.data[..length]),
            None => {
                Err(Error::malformed(format!("a name has no end within {MAX_NAME_BYTES} bytes"))
                    .at(rest.start))
            }
        }
    }
}
