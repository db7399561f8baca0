//! Prints operands and literals.

use std::fmt::{self, Formatter, Write};

use crate::decode::{Operand, Program, Selection};
use crate::isa::{COMPONENT_NAMES, File, Kind, components, fields};

/// Integers up to this size print in decimal, and larger ones in hexadecimal.
const MAX_DECIMAL: u32 = 10_000;

/// The letters of a mask.
pub(super) struct Letters(pub u8);

impl fmt::Display for Letters {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        components(self.0)
            .try_for_each(|component| formatter.write_char(COMPONENT_NAMES[component]))
    }
}

/// A word, spelled for its kind. A float always has a point or an exponent, and an integer never.
pub(super) struct Literal(pub u32, pub Kind);

impl fmt::Display for Literal {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let Self(bits, kind) = *self;
        let (float, integer) = (f32::from_bits(bits), bits as i32);
        match kind {
            Kind::Float if float.is_finite() => write!(formatter, "{float:?}"),
            Kind::Bits if float.is_normal() => write!(formatter, "{float:?}"),
            _ if integer.unsigned_abs() <= MAX_DECIMAL => write!(formatter, "{integer}"),
            _ => write!(formatter, "{bits:#010x}"),
        }
    }
}

pub(super) struct OperandText<'a> {
    pub program: &'a Program,
    pub operand: &'a Operand,
    pub kind: Kind,
    /// For a source, the modifiers of the destination, whose precision it is converted to.
    pub used_as: Option<u32>,
}

impl fmt::Display for OperandText<'_> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let operand = self.operand;
        let sign = if operand.is_negated() { "-" } else { "" };
        let bar = if operand.is_absolute() { "|" } else { "" };
        write!(formatter, "{sign}{bar}")?;
        if operand.file.is_immediate() {
            self.immediate(formatter)?;
        } else {
            self.register(formatter)?;
            self.components(formatter)?;
        }
        formatter.write_str(bar)?;
        self.annotations(formatter)
    }
}

impl OperandText<'_> {
    fn immediate(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let operand = self.operand;
        let is_scalar = operand.selection == Selection::Scalar;
        let words = [0, 1, 2, 3].map(|component| operand.values[operand.component(component)]);
        write!(formatter, "{}(", operand.file.name())?;
        let width = if operand.file == File::Immediate64 { 2 } else { 1 };
        for (place, value) in words.chunks(width).take(if is_scalar { 1 } else { 4 }).enumerate() {
            formatter.write_str(if place == 0 { "" } else { ", " })?;
            let &[low, high] = value else {
                write!(formatter, "{}", Literal(value[0], self.kind))?;
                continue;
            };
            let bits = u64::from(high) << 32 | u64::from(low);
            match f64::from_bits(bits) {
                double if double.is_finite() => write!(formatter, "{double:?}l")?,
                _ => write!(formatter, "{bits:#018x}")?,
            }
        }
        formatter.write_char(')')
    }

    fn register(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let operand = self.operand;
        if operand.file.is_bound() && self.program.version.has_ranges() {
            formatter.write_str(&operand.file.name().to_ascii_uppercase())?;
        } else {
            formatter.write_str(operand.file.name())?;
        }
        // The first index joins the name, as in `r0`, unless it is a place in an array.
        let is_array = match operand.file {
            File::ImmediateConstants | File::This => true,
            File::Input | File::InputControlPoint | File::OutputControlPoint => {
                operand.index_count > 1
            }
            _ => false,
        };
        for dimension in 0..usize::from(operand.index_count) {
            let constant = operand.values[dimension];
            match self.program.relative_index(operand, dimension) {
                Some(operand) => {
                    let register = Self { operand, kind: Kind::Int, used_as: None, ..*self };
                    write!(formatter, "[{register} + {}]", constant as i32)?;
                }
                None if dimension == 0 && !is_array => write!(formatter, "{constant}")?,
                None => write!(formatter, "[{constant}]")?,
            }
        }
        Ok(())
    }

    fn components(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let operand = self.operand;
        match operand.selection {
            Selection::Mask | Selection::Select if operand.mask != 0 => {
                write!(formatter, ".{}", Letters(operand.mask))
            }
            Selection::Swizzle => {
                let [x, y, z, w] =
                    [0, 1, 2, 3].map(|lane| COMPONENT_NAMES[operand.component(lane)]);
                write!(formatter, ".{x}{y}{z}{w}")
            }
            _ => Ok(()),
        }
    }

    fn annotations(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let operand = self.operand;
        let own = fields::PRECISION.name(operand.modifiers);
        match self.used_as.map(|modifiers| fields::PRECISION.name(modifiers)) {
            Some(target) if target != own => write!(formatter, " {{{own} as {target}}}")?,
            _ if operand.precision() != 0 => write!(formatter, " {{{own}}}")?,
            _ => {}
        }
        if operand.is_non_uniform() {
            formatter.write_str(" {nonuniform}")?;
        }
        Ok(())
    }
}
