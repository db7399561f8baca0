//! Builds a DXBC container from listing text, so that tests can be written as listings.
//!
//! It reads what the disassembler and Microsoft's compiler print. A literal with a point or an
//! exponent is a float and any other an integer, whatever the instruction. Spaces and commas between
//! parts are free. The checksum is left zero.

mod instruction;
mod operand;
mod scanner;
mod signatures;

use shadelift_ir::{Error, Result};

use crate::container::signature::Side;
use crate::container::{Bytes, CHUNK_HEADER_BYTES, HEADER_BYTES, MAGIC};
use crate::decode::{Program, Version};
use crate::isa::fields;
use scanner::Scanner;

/// The container for a listing.
///
/// Signatures come from the listing's comment tables. A listing with no table gets them from its
/// declarations: the register `v3` or `o3` is then the float `TEXCOORD3`, or a pixel shader's
/// `SV_Target3`. The offset of an error is that of its line in the text.
pub fn assemble(listing: &str) -> Result<Vec<u8>> {
    let code = assemble_code(listing)?;
    let mut program = Program::default();
    program.decode(Bytes { data: &code, start: 0, label: "code chunk" })?;
    let mut elements = signatures::from_comments(listing, program.version)?;
    if elements.is_empty() {
        elements = signatures::from_declarations(&program);
    }
    let mut chunks = Vec::from(Side::ALL.map(|side| signatures::chunk(side, &elements)));
    chunks.push((if program.version.model().0 == 4 { b"SHDR" } else { b"SHEX" }, code));
    Ok(container(&chunks))
}

fn assemble_code(listing: &str) -> Result<Vec<u8>> {
    let mut statements = statements(listing).into_iter();
    let (offset, first) = statements.next().unwrap_or_default();
    let version = version(&first).ok_or_else(|| {
        Error::malformed("a listing begins with its profile, such as `cs_5_0`").at(offset)
    })?;
    let mut words = vec![version.token, 0];
    for (offset, statement) in statements {
        words.extend(instruction::encode(&statement, version).ok_or_else(|| {
            Error::malformed("this is no instruction").at(offset).in_instruction(statement.trim())
        })?);
    }
    words[1] = words.len() as u32;
    Ok(words.into_iter().flat_map(u32::to_le_bytes).collect())
}

/// The statements without comments, each with its offset. One goes on while a brace is open.
fn statements(listing: &str) -> Vec<(usize, String)> {
    let mut statements = Vec::<(usize, String)>::new();
    let (mut offset, mut open_braces) = (0, 0_usize);
    for line in listing.split_inclusive('\n') {
        let is_message = line.contains('"') && !line.trim_start().starts_with("//");
        let code = if is_message { line } else { line.split("//").next().unwrap_or_default() };
        let code = code.trim_start_matches('\u{feff}').trim();
        match statements.last_mut() {
            Some((_, statement)) if open_braces > 0 => statement.push_str(code),
            _ if code.is_empty() => {}
            _ => statements.push((offset, code.to_owned())),
        }
        if !is_message {
            open_braces += code.matches('{').count();
            open_braces = open_braces.saturating_sub(code.matches('}').count());
        }
        offset += line.len();
    }
    statements
}

fn version(text: &str) -> Option<Version> {
    let mut scanner = Scanner::new(text);
    let mut token = scanner.field(fields::STAGE)?;
    for field in [fields::MAJOR_VERSION, fields::MINOR_VERSION] {
        scanner.expect("_")?;
        token |= scanner.field(field)?;
    }
    Version::from_token(token).ok().filter(|_| scanner.is_done())
}

fn container(chunks: &[(&[u8; 4], Vec<u8>)]) -> Vec<u8> {
    const CHECKSUM: [u32; 4] = [0; 4];
    const FORMAT_VERSION: u32 = 1;
    let mut offsets = Vec::new();
    let mut size = HEADER_BYTES + 4 * chunks.len();
    for (_, body) in chunks {
        offsets.push(size as u32);
        size += CHUNK_HEADER_BYTES + body.len();
    }
    let counts = [FORMAT_VERSION, size as u32, chunks.len() as u32];
    let mut bytes = MAGIC.to_vec();
    bytes.extend(CHECKSUM.into_iter().chain(counts).chain(offsets).flat_map(u32::to_le_bytes));
    for (tag, body) in chunks {
        bytes.extend(*tag);
        bytes.extend((body.len() as u32).to_le_bytes());
        bytes.extend(body);
    }
    bytes
}
