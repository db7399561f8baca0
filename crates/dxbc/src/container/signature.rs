//! Signatures: the semantic, type and components of each input and output register.

use std::borrow::Cow;

use shadelift_ir::Result;

use super::Bytes;

/// Which signature of a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Input,
    Output,
    Patch,
}

impl Side {
    pub const ALL: [Self; 3] = [Self::Patch, Self::Input, Self::Output];

    /// The heading of this signature in a listing.
    pub fn heading(self) -> &'static str {
        match self {
            Self::Input => "Input signature:",
            Self::Output => "Output signature:",
            Self::Patch => "Patch Constant signature:",
        }
    }
}

/// Which optional fields a chunk's records have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    Plain,
    Stream,
    StreamAndPrecision,
}

impl Layout {
    pub fn record_bytes(self) -> usize {
        match self {
            Self::Plain => 24,
            Self::Stream => 28,
            Self::StreamAndPrecision => 32,
        }
    }
}

pub(crate) const CHUNKS: [(&[u8; 4], Side, Layout); 7] = [
    (b"ISGN", Side::Input, Layout::Plain),
    (b"OSGN", Side::Output, Layout::Plain),
    (b"PCSG", Side::Patch, Layout::Plain),
    (b"OSG5", Side::Output, Layout::Stream),
    (b"ISG1", Side::Input, Layout::StreamAndPrecision),
    (b"OSG1", Side::Output, Layout::StreamAndPrecision),
    (b"PSG1", Side::Patch, Layout::StreamAndPrecision),
];

pub(super) fn chunk_kind(tag: &[u8; 4]) -> Option<(Side, Layout)> {
    CHUNKS.iter().find(|(name, ..)| *name == tag).map(|&(_, side, layout)| (side, layout))
}

/// The register of an element that lives in a register of its own kind, as depth does.
pub(crate) const NO_REGISTER: u32 = u32::MAX;

/// `D3D_NAME`, as listings spell it.
pub(crate) const SYSTEM_VALUES: [(u32, &str); 24] = [
    (0, "NONE"),
    (1, "POS"),
    (2, "CLIPDST"),
    (3, "CULLDST"),
    (4, "RTINDEX"),
    (5, "VPINDEX"),
    (6, "VERTID"),
    (7, "PRIMID"),
    (8, "INSTID"),
    (9, "FFACE"),
    (10, "SAMPLE"),
    (11, "QUADEDGE"),
    (12, "QUADINT"),
    (13, "TRIEDGE"),
    (14, "TRIINT"),
    (15, "LINEDET"),
    (16, "LINEDEN"),
    (64, "TARGET"),
    (65, "DEPTH"),
    (66, "COVERAGE"),
    (67, "DEPTHGE"),
    (68, "DEPTHLE"),
    (69, "STENCILREF"),
    (70, "INNERCOV"),
];

pub(crate) const UINT: u32 = 1;
pub(crate) const SINT: u32 = 2;
pub(crate) const FLOAT: u32 = 3;

/// A component type and a minimum precision, as listings spell the pair.
pub(crate) const FORMATS: [((u32, u32), &str); 7] = [
    ((UINT, 0), "uint"),
    ((SINT, 0), "int"),
    ((FLOAT, 0), "float"),
    ((FLOAT, 1), "min16f"),
    ((FLOAT, 2), "min2_8f"),
    ((SINT, 4), "min16i"),
    ((UINT, 5), "min16u"),
];

/// One semantic, in some components of one register.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Element<'a> {
    pub stream: u32,
    pub name: Cow<'a, str>,
    pub index: u32,
    /// One of [`SYSTEM_VALUES`].
    pub system_value: u32,
    /// [`UINT`], [`SINT`] or [`FLOAT`].
    pub component_type: u32,
    pub register: u32,
    pub mask: u8,
    /// For an input the components always read; for an output those never written.
    pub usage: u8,
    pub precision: u32,
}

pub(super) fn parse(chunk: Bytes<'_>, layout: Layout) -> Result<Vec<Element<'_>>> {
    let records = chunk.records(chunk.size(4)?, chunk.size(0)?, layout.record_bytes())?;
    let mut elements = Vec::with_capacity(records.len());
    for record in records {
        let (stream, start) = if layout == Layout::Plain { (0, 0) } else { (record.u32(0)?, 4) };
        elements.push(Element {
            stream,
            name: chunk.name(record.size(start)?)?,
            index: record.u32(start + 4)?,
            system_value: record.u32(start + 8)?,
            component_type: record.u32(start + 12)?,
            register: record.u32(start + 16)?,
            mask: record.u8(start + 20)? & 0xf,
            usage: record.u8(start + 21)? & 0xf,
            precision: if layout == Layout::StreamAndPrecision { record.u32(28)? } else { 0 },
        });
    }
    Ok(elements)
}
