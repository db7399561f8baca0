//! Finds DXBC containers and Metal libraries inside other files.

use std::ops::Range;

use shadelift::Options;

/// Each format's magic number, with the place and the bytes of the field that gives its length.
const HEADERS: [(&[u8], usize, usize); 2] = [(b"DXBC", 24, 4), (b"MTLB", 16, 8)];

/// The parts of `bytes` that have a header, fit, and hold an entry point. They do not overlap.
pub fn embedded_shaders(bytes: &[u8], options: &Options) -> Vec<Range<usize>> {
    let (mut found, mut start) = (Vec::new(), 0);
    while start < bytes.len() {
        let holds_shader = |part: &&[u8]| {
            shadelift::entry_points(part, options).is_ok_and(|entries| !entries.is_empty())
        };
        match stated_extent(&bytes[start..]).filter(holds_shader) {
            Some(part) => {
                found.push(start..start + part.len());
                start += part.len();
            }
            None => start += 1,
        }
    }
    found
}

fn stated_extent(bytes: &[u8]) -> Option<&[u8]> {
    let &(_, place, width) = HEADERS.iter().find(|(magic, ..)| bytes.starts_with(magic))?;
    let field = bytes.get(place..place + width)?;
    let length = field.iter().rev().fold(0, |length, &byte| length << 8 | u64::from(byte));
    bytes.get(..usize::try_from(length).ok()?).filter(|part| part.len() > place)
}
