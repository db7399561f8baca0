//! The DXBC container: a header, then chunks that each have a four-character tag.
//!
//! Only the code chunk is required. The checksum is not verified, since shipped shaders have wrong
//! ones, and unknown chunks and bytes past the stated size are passed over.

mod bindings;
mod bytes;
mod classes;
pub(crate) mod signature;

use shadelift_ir::{Error, Result};

pub(crate) use bindings::NamedBinding;
pub(crate) use bytes::Bytes;
pub(crate) use classes::Classes;
use signature::{Element, Layout, Side};

pub(crate) const MAGIC: &[u8; 4] = b"DXBC";
const SIZE_OFFSET: usize = 24;
const CHUNK_COUNT_OFFSET: usize = 28;
pub(crate) const HEADER_BYTES: usize = 32;
pub(crate) const CHUNK_HEADER_BYTES: usize = 8;

/// Whether the bytes begin as a DXBC container does.
pub fn recognizes(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// The chunks of one file. Each is parsed when it is asked for.
#[derive(Debug)]
pub(crate) struct Container<'a> {
    pub code: Bytes<'a>,
    signatures: [Option<(Bytes<'a>, Layout)>; Side::ALL.len()],
    bindings: Option<Bytes<'a>>,
    classes: Option<Bytes<'a>>,
    features: Option<Bytes<'a>>,
}

impl<'a> Container<'a> {
    pub fn parse(data: &'a [u8]) -> Result<Self> {
        if !recognizes(data) {
            return Err(Error::malformed("the file does not begin with `DXBC`").at(0));
        }
        let file = Bytes { data, start: 0, label: "container" };
        let file = file.slice(0, file.size(SIZE_OFFSET)?)?;

        let (mut code, mut bindings, mut classes, mut features) = (None, None, None, None);
        let mut signatures = [None; Side::ALL.len()];
        let mut missing_code = "the container has no shader code (no SHDR or SHEX chunk)";
        for entry in file.records(HEADER_BYTES, file.size(CHUNK_COUNT_OFFSET)?, 4)? {
            let offset = entry.size(0)?;
            let header = file.slice(offset, CHUNK_HEADER_BYTES)?;
            let body = file.slice(offset + CHUNK_HEADER_BYTES, header.size(4)?)?;
            let chunk = |label| Bytes { label, ..body };
            match &header.u32(0)?.to_le_bytes() {
                b"SHDR" | b"SHEX" => code = Some(chunk("code chunk")),
                b"RDEF" => bindings = Some(chunk("RDEF chunk")),
                b"IFCE" => classes = Some(chunk("IFCE chunk")),
                b"SFI0" => features = Some(chunk("SFI0 chunk")),
                b"DXIL" => {
                    let message = "the container holds DXIL (shader model 6); \
                                   only DXBC, shader models 4.0 to 5.1, is read";
                    return Err(Error::unsupported(message).at(offset));
                }
                b"FX10" => missing_code = "the container is an effect; extract its shaders first",
                b"LIBF" | b"LIBH" => missing_code = "the container is a library; link it first",
                tag => {
                    if let Some((side, layout)) = signature::chunk_kind(tag) {
                        signatures[side as usize] = Some((chunk("signature chunk"), layout));
                    }
                }
            }
        }
        let code = code.ok_or_else(|| Error::malformed(missing_code).at(CHUNK_COUNT_OFFSET))?;
        Ok(Self { code, signatures, bindings, classes, features })
    }

    /// The elements of one signature; none if its chunk is absent.
    pub fn signature(&self, side: Side) -> Result<Vec<Element<'a>>> {
        match self.signatures[side as usize] {
            Some((chunk, layout)) => signature::parse(chunk, layout),
            None => Ok(Vec::new()),
        }
    }

    /// The source names of the bindings; none if the file was stripped.
    pub fn bindings(&self) -> Result<Vec<NamedBinding<'a>>> {
        self.bindings.map_or(Ok(Vec::new()), bindings::parse)
    }

    /// The classes of a shader that has interfaces.
    pub fn classes(&self) -> Result<Option<Classes<'a>>> {
        self.classes.map(classes::parse).transpose()
    }

    /// The names of the optional Direct3D features that the shader says it needs.
    pub fn features(&self) -> Result<impl Iterator<Item = &'static str>> {
        let flags = self.features.map_or(Ok(0), |chunk| chunk.u32(0))?;
        let features = FEATURES.into_iter().enumerate();
        Ok(features.filter(move |(bit, _)| flags >> bit & 1 != 0).map(|(_, name)| name))
    }
}

/// The bits of the SFI0 chunk, from the lowest.
const FEATURES: [&str; 14] = [
    "doubles",
    "raw and structured buffers in shader model 4",
    "UAVs at every stage",
    "64 UAV slots",
    "minimum precision",
    "double extensions of 11.1",
    "shader extensions of 11.1",
    "comparison filtering at feature level 9",
    "tiled resources",
    "stencil reference output",
    "inner coverage",
    "typed UAV loads of additional formats",
    "rasterizer-ordered views",
    "viewport and layer output from any stage before the rasterizer",
];
