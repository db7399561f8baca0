//! The instruction set as tables: opcodes, register files and the bit fields of tokens.
//!
//! The numbers are those of Microsoft's `d3d12TokenizedProgramFormat.hpp`, and the spellings those
//! of its compiler's listings.

pub(crate) mod fields;
mod files;
mod form;
mod opcodes;

pub(crate) use files::File;
pub(crate) use form::{Kind, Part};
pub(crate) use opcodes::Opcode;

/// The letters of the four components of a register.
pub(crate) const COMPONENT_NAMES: [char; 4] = ['x', 'y', 'z', 'w'];

/// The components in a four-bit mask, from x up.
#[inline]
pub(crate) fn components(mask: u8) -> impl Iterator<Item = usize> {
    let mut rest = mask & 0xf;
    std::iter::from_fn(move || {
        let component = (rest != 0).then(|| rest.trailing_zeros() as usize & 3)?;
        rest &= rest - 1;
        Some(component)
    })
}
