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

/// The values of `D3D_NAME` that share numbered registers with ordinary semantics.
pub(crate) mod system_value {
    pub const NONE: u32 = 0;
    pub const POSITION: u32 = 1;
    pub const CLIP_DISTANCE: u32 = 2;
    pub const CULL_DISTANCE: u32 = 3;
    pub const LAYER: u32 = 4;
    pub const VIEWPORT: u32 = 5;
    pub const VERTEX_ID: u32 = 6;
    pub const PRIMITIVE_ID: u32 = 7;
    pub const INSTANCE_ID: u32 = 8;
    pub const FRONT_FACE: u32 = 9;
    pub const SAMPLE_INDEX: u32 = 10;
    pub const QUAD_EDGE: u32 = 11;
    pub const QUAD_INSIDE: u32 = 12;
    pub const TRIANGLE_EDGE: u32 = 13;
    pub const TRIANGLE_INSIDE: u32 = 14;
    pub const LINE_DETAIL: u32 = 15;
    pub const LINE_DENSITY: u32 = 16;
}

/// `D3D_NAME`, as listings spell it.
pub(crate) const SYSTEM_VALUES: [(u32, &str); 24] = [
    (system_value::NONE, "NONE"),
    (system_value::POSITION, "POS"),
    (system_value::CLIP_DISTANCE, "CLIPDST"),
    (system_value::CULL_DISTANCE, "CULLDST"),
    (system_value::LAYER, "RTINDEX"),
    (system_value::VIEWPORT, "VPINDEX"),
    (system_value::VERTEX_ID, "VERTID"),
    (system_value::PRIMITIVE_ID, "PRIMID"),
    (system_value::INSTANCE_ID, "INSTID"),
    (system_value::FRONT_FACE, "FFACE"),
    (system_value::SAMPLE_INDEX, "SAMPLE"),
    (system_value::QUAD_EDGE, "QUADEDGE"),
    (system_value::QUAD_INSIDE, "QUADINT"),
    (system_value::TRIANGLE_EDGE, "TRIEDGE"),
    (system_value::TRIANGLE_INSIDE, "TRIINT"),
    (system_value::LINE_DETAIL, "LINEDET"),
    (system_value::LINE_DENSITY, "LINEDEN"),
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
