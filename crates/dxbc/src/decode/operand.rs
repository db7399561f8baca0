//! An operand: a register or an immediate, with its indices, components and modifiers.

use std::hint::select_unpredictable;
use std::num::NonZeroU32;

use shadelift_ir::{Error, Result};

use super::Tokens;
use crate::isa::fields::{self, EXTENDED, EXTENSION_KIND};
use crate::isa::{File, components};

/// How deep indices may nest. Direct3D allows `cb0[x0[1].x]`, which is one level.
const MAX_INDEX_DEPTH: u32 = 4;
const IDENTITY_SWIZZLE: u8 = 0b11_10_01_00;
/// Times a component, the swizzle that repeats it.
const REPEAT: u8 = 0b01_01_01_01;

/// How an operand's token chooses components.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Selection {
    /// The register has no components.
    None,
    /// The register has one component.
    Scalar,
    Mask,
    Swizzle,
    /// One component of four.
    Select,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Operand {
    pub file: File,
    pub selection: Selection,
    /// The components that the operand covers as a destination.
    pub mask: u8,
    /// What each component reads as a source, in two bits each.
    swizzle: u8,
    pub index_count: u8,
    /// The extension token, or zero.
    pub modifiers: u32,
    /// The words of an immediate, or else the constant part of each index.
    pub values: [u32; 4],
    /// For each index, one more than the place of its register among the index operands.
    pub(super) relative: [Option<NonZeroU32>; 3],
}

impl Operand {
    /// The component of the register that is read for this component of the result.
    #[inline]
    pub fn component(&self, component: usize) -> usize {
        usize::from(self.swizzle >> (2 * component) & 3)
    }

    /// The components of the register that are read for the components of a mask.
    #[inline]
    pub fn components_read(&self, mask: u8) -> u8 {
        components(mask).fold(0, |read, lane| read | 1 << self.component(lane))
    }

    /// The components that a destination takes: none if it is `null`.
    #[inline]
    pub fn written(&self) -> u8 {
        if self.file == File::Null { 0 } else { self.mask }
    }

    /// Whether a register is added to this index.
    pub fn is_relative(&self, dimension: usize) -> bool {
        self.relative[dimension].is_some()
    }

    pub fn is_negated(&self) -> bool {
        fields::NEGATE.is_set(self.modifiers)
    }

    pub fn is_absolute(&self) -> bool {
        fields::ABSOLUTE.is_set(self.modifiers)
    }

    pub fn is_non_uniform(&self) -> bool {
        fields::NON_UNIFORM.is_set(self.modifiers)
    }

    /// The minimum precision, or zero for full precision.
    pub fn precision(&self) -> u32 {
        fields::PRECISION.get(self.modifiers)
    }

    const NULL: Self = Self {
        file: File::Null,
        selection: Selection::None,
        mask: 0,
        swizzle: 0,
        index_count: 0,
        modifiers: 0,
        values: [0; 4],
        relative: [None; 3],
    };

    /// An operand with no modifier and only constant indices, if `words` start with one, and its length.
    /// Nearly all are such, and the branches of [`Self::decode`] are mispredicted for every other one.
    #[inline(always)]
    pub(super) fn plain(words: &[[u8; 4]; 5]) -> Option<(Self, usize)> {
        /// By their number, which of the words after the token belong to the operand.
        static KEPT: [[u32; 4]; 5] =
            [[0; 4], [!0, 0, 0, 0], [!0, !0, 0, 0], [!0, !0, !0, 0], [!0; 4]];
        let [token, following @ ..] = words.map(u32::from_le_bytes);
        let file = File::from_number(fields::FILE.get(token))?;
        let (selection, mask, swizzle) = SELECTIONS[fields::COMPONENT_CHOICE.get(token) as usize]?;
        let (index_count, is_immediate) =
            (fields::INDEX_COUNT.get(token), fields::FILE.get(token) == File::Immediate32 as u32);
        let is_odd = is_immediate & ((index_count != 0) | (selection == Selection::None));
        if fields::BEYOND_INDEX_COUNT.is_set(token) | (file == File::Immediate64) | is_odd {
            return None;
        }
        // From the token itself, as the next operand cannot be read before this is known.
        let is_scalar = fields::COMPONENT_COUNT.get(token) == fields::ONE_COMPONENT;
        let count = select_unpredictable(
            is_immediate,
            select_unpredictable(is_scalar, 1, 4),
            index_count as usize,
        );
        let is_repeated = is_immediate & is_scalar;
        let repeated = following[0] * u32::from(is_repeated);
        let values = std::array::from_fn(|place| following[place] & KEPT[count][place] | repeated);
        let swizzle = swizzle | (IDENTITY_SWIZZLE * u8::from(is_repeated));
        let index_count = index_count as u8;
        Some((
            Self { file, selection, mask, swizzle, index_count, values, ..Self::NULL },
            1 + count,
        ))
    }

    pub(super) fn decode(
        tokens: &mut Tokens<'_>,
        index_operands: &mut Vec<Self>,
        depth: u32,
    ) -> Result<Self> {
        let mut operand = Self::NULL;
        let token = tokens.next()?;
        let number = fields::FILE.get(token);
        operand.file = File::from_number(number).ok_or_else(|| unknown("register file", number))?;
        (operand.selection, operand.mask, operand.swizzle) = decode_selection(token)?;
        operand.index_count = fields::INDEX_COUNT.get(token) as u8;
        if EXTENDED.is_set(token) {
            operand.modifiers = decode_modifiers(tokens)?;
        }
        for dimension in 0..usize::from(operand.index_count) {
            match fields::INDEX_FORM.nth(dimension).get(token) {
                fields::INDEX_IMMEDIATE => operand.values[dimension] = tokens.next()?,
                form => {
                    (operand.values[dimension], operand.relative[dimension]) =
                        decode_index(form, tokens, index_operands, depth)?;
                }
            }
        }
        if operand.file.is_immediate() {
            operand.decode_immediate(tokens)?;
        }
        Ok(operand)
    }

    fn decode_immediate(&mut self, tokens: &mut Tokens<'_>) -> Result<()> {
        let first = tokens.next()?;
        self.values = match (self.selection, self.file) {
            (Selection::None, _) => return Err(Error::malformed("an immediate has no components")),
            (Selection::Scalar, File::Immediate32) => [first; 4],
            (Selection::Scalar, _) => {
                let high = tokens.next()?;
                [first, high, first, high]
            }
            _ => [first, tokens.next()?, tokens.next()?, tokens.next()?],
        };
        if self.selection == Selection::Scalar {
            self.swizzle = IDENTITY_SWIZZLE;
        }
        Ok(())
    }
}

/// The selection, the mask and the swizzle of an operand token.
fn decode_selection(token: u32) -> Result<(Selection, u8, u8)> {
    SELECTIONS[fields::COMPONENT_CHOICE.get(token) as usize]
        .ok_or_else(|| unknown("choice of components", fields::COMPONENT_CHOICE.get(token)))
}

/// A table, since branching on these bits is mispredicted for every other operand.
static SELECTIONS: [Option<(Selection, u8, u8)>; CHOICES] = {
    let mut table = [None; CHOICES];
    let mut bits = 0;
    while bits < CHOICES {
        table[bits] = selection_of(bits as u32);
        bits += 1;
    }
    table
};
const CHOICES: usize = fields::COMPONENT_CHOICE.max() as usize + 1;

const fn selection_of(token: u32) -> Option<(Selection, u8, u8)> {
    let component = fields::COMPONENT.get(token) as u8;
    Some(match (fields::COMPONENT_COUNT.get(token), fields::SELECTION_MODE.get(token)) {
        (0, _) => (Selection::None, 1, 0),
        (fields::ONE_COMPONENT, _) => (Selection::Scalar, 1, 0),
        (fields::FOUR_COMPONENTS, fields::MASK_MODE) => {
            (Selection::Mask, fields::MASK.get(token) as u8, IDENTITY_SWIZZLE)
        }
        (fields::FOUR_COMPONENTS, fields::SWIZZLE_MODE) => {
            (Selection::Swizzle, 0xf, fields::SWIZZLE.get(token) as u8)
        }
        (fields::FOUR_COMPONENTS, fields::SELECT_MODE) => {
            (Selection::Select, 1 << component, component * REPEAT)
        }
        _ => return None,
    })
}

fn decode_modifiers(tokens: &mut Tokens<'_>) -> Result<u32> {
    let mut modifiers = 0;
    loop {
        let token = tokens.next()?;
        match EXTENSION_KIND.get(token) {
            0 => {}
            fields::MODIFIER_EXTENSION => modifiers |= token,
            kind => return Err(unknown("operand extension", kind)),
        }
        if !EXTENDED.is_set(token) {
            return Ok(modifiers);
        }
    }
}

/// The constant part and the register of an index.
fn decode_index(
    form: u32,
    tokens: &mut Tokens<'_>,
    index_operands: &mut Vec<Operand>,
    depth: u32,
) -> Result<(u32, Option<NonZeroU32>)> {
    let constant = match form {
        fields::INDEX_RELATIVE => 0,
        fields::INDEX_SUM => tokens.next()?,
        fields::INDEX_IMMEDIATE64 | fields::INDEX_SUM64 => match (tokens.next()?, tokens.next()?) {
            (0, low) => low,
            _ => return Err(Error::malformed("an index does not fit 32 bits")),
        },
        _ => return Err(unknown("index form", form)),
    };
    if form == fields::INDEX_IMMEDIATE64 {
        return Ok((constant, None));
    }
    if depth == MAX_INDEX_DEPTH {
        return Err(Error::limit(format!("indices nest more than {MAX_INDEX_DEPTH} deep")));
    }
    let register = Operand::decode(tokens, index_operands, depth + 1)?;
    index_operands.push(register);
    Ok((constant, NonZeroU32::new(index_operands.len() as u32)))
}

#[cold]
fn unknown(what: &str, number: u32) -> Error {
    Error::malformed(format!("there is no {what} {number}"))
}
