//! Signatures for an assembled shader, from its comment tables or from its declarations.

use shadelift_ir::{Error, Result};

use super::scanner::{Scanner, mask_of};
use crate::container::signature::{
    CHUNKS, Element, FORMATS, Layout, NO_REGISTER, SYSTEM_VALUES, Side,
};
use crate::decode::{Program, Version, implied_elements};

pub(super) fn from_comments(listing: &str, version: Version) -> Result<Vec<(Side, Element<'_>)>> {
    let mut elements = Vec::new();
    let (mut side, mut in_table) = (None, false);
    for line in listing.lines() {
        let comment = line.trim().strip_prefix("//").unwrap_or_default().trim();
        if let Some(heading) = Side::ALL.into_iter().find(|side| side.heading() == comment) {
            (side, in_table) = (Some(heading), false);
        } else if comment.starts_with("---") {
            in_table = true;
        } else if in_table && (comment.is_empty() || comment.starts_with("no ")) {
            (side, in_table) = (None, false);
        } else if let (Some(side), true) = (side, in_table) {
            let element = row(comment, side.is_read_by(version));
            let error = || Error::malformed("this is no signature row").in_instruction(comment);
            elements.push((side, element.ok_or_else(error)?));
        }
    }
    Ok(elements)
}

fn row(text: &str, is_input: bool) -> Option<Element<'_>> {
    let columns: Vec<_> = text.split_whitespace().collect();
    let [name, index, mask, register, system_value, format, used @ ..] = columns.as_slice() else {
        return None;
    };
    let (stream, name) = match name.strip_prefix('m').and_then(|rest| rest.split_once(':')) {
        Some((stream, name)) => (stream.parse().ok()?, name),
        None => (0, *name),
    };
    let mask_in = |text: &str| match text {
        "N/A" | "YES" => 1,
        _ => mask_of(&Scanner::new(text).components()) as u8,
    };
    let (mask, used) = (mask_in(mask), mask_in(&used.concat()));
    let (component_type, precision) = FORMATS.iter().find(|(_, name)| name == format)?.0;
    Some(Element {
        stream,
        name: name.into(),
        index: index.parse().ok()?,
        system_value: SYSTEM_VALUES.iter().find(|(_, name)| name == system_value)?.0,
        component_type,
        register: register.parse().unwrap_or(NO_REGISTER),
        mask,
        usage: if is_input { used } else { !used & 0xf },
        precision,
    })
}

pub(super) fn from_declarations(program: &Program) -> Vec<(Side, Element<'static>)> {
    let mut elements = Vec::<(Side, Element<'static>)>::new();
    for (side, mut element) in implied_elements(program.instructions()) {
        let is_input = side.is_read_by(program.version);
        element.usage = if is_input { element.mask } else { 0 };
        let key = |element: &Element<'_>| (element.stream, element.register, element.system_value);
        match elements.iter_mut().find(|(at, other)| *at == side && key(other) == key(&element)) {
            Some((_, other)) => {
                other.mask |= element.mask;
                other.usage |= element.usage;
            }
            None => elements.push((side, element)),
        }
    }
    elements
}

/// The tag and the bytes of one side's chunk, in the oldest layout that holds its elements.
pub(super) fn chunk(side: Side, elements: &[(Side, Element<'_>)]) -> (&'static [u8; 4], Vec<u8>) {
    const HEADER_BYTES: usize = 8;
    let elements: Vec<_> =
        elements.iter().filter(|(at, _)| *at == side).map(|(_, it)| it).collect();
    let is_plain = elements.iter().all(|element| element.stream == 0 && element.precision == 0);
    let layout = if is_plain { Layout::Plain } else { Layout::StreamAndPrecision };
    let names_offset = HEADER_BYTES + elements.len() * layout.record_bytes();

    let mut words = vec![elements.len() as u32, HEADER_BYTES as u32];
    let mut names = Vec::new();
    for element in elements {
        let masks = u32::from_le_bytes([element.mask, element.usage, 0, 0]);
        words.extend((!is_plain).then_some(element.stream));
        words.extend([(names_offset + names.len()) as u32, element.index, element.system_value]);
        words.extend([element.component_type, element.register, masks]);
        words.extend((!is_plain).then_some(element.precision));
        names.extend(element.name.bytes().chain([0]));
    }
    names.resize(names.len().next_multiple_of(4), 0);
    let kind = CHUNKS.iter().find(|chunk| (chunk.1, chunk.2) == (side, layout));
    let tag = kind.expect("every side has a chunk in both layouts").0;
    (tag, words.into_iter().flat_map(u32::to_le_bytes).chain(names).collect())
}
