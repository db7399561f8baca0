//! Values in text: names, numbers, aggregates and constant expressions, nested on a stack.

use shadelift_ir::{Error, Result};

use super::Parser;
use super::lexer::{Token, unescape};
use crate::llvm::{
    FloatKind, Instruction, List, Opcode, Type, TypeId, ValueId, ValueKind, low_bits,
};

/// `splat` is a few characters for any number of lanes.
const MAX_SPLAT_LANES: u32 = 1024;

/// A constant whose operands are being read.
struct Open {
    ty: TypeId,
    form: Form,
    operands: Vec<ValueId>,
}

enum Form {
    /// Holds the brackets that close it.
    Aggregate(&'static str),
    Splat,
    Expression(Instruction),
}

impl Parser<'_> {
    /// Whether a value starts here, and not one more attribute.
    pub(super) fn at_value(&self) -> bool {
        match self.token() {
            Token::Word(
                "true" | "false" | "null" | "undef" | "poison" | "zeroinitializer" | "splat" | "c",
            ) => true,
            Token::Word(word) => {
                word.starts_with(|first: char| first.is_ascii_digit() || first == '-')
                    || Opcode::from_name(word).is_some()
            }
            Token::Local(_) | Token::Global(_) | Token::Symbol('<' | '[' | '{') => true,
            _ => false,
        }
    }

    pub(super) fn read_typed_value(&mut self) -> Result<ValueId> {
        let ty = self.read_type()?;
        self.read_value(ty)
    }

    pub(super) fn read_value(&mut self, mut ty: TypeId) -> Result<ValueId> {
        let mut open: Vec<Open> = Vec::new();
        loop {
            let mut finished = self.start_value(ty, &mut open)?;
            while let Some(value) = finished.take() {
                let Some(outer) = open.last_mut() else { return Ok(value) };
                outer.operands.push(value);
                if !self.eat_symbol(',')? {
                    finished = open.pop().map(|outer| self.close_constant(outer)).transpose()?;
                }
            }
            ty = self.read_type()?;
        }
    }

    /// Reads a whole simple value, or else the opening of one with operands.
    fn start_value(&mut self, ty: TypeId, open: &mut Vec<Open>) -> Result<Option<ValueId>> {
        if !self.at_value() {
            return self.expected("a value");
        }
        let offset = self.lexer.offset;
        let form = match self.token() {
            Token::Local(name) => {
                let value = self.local(name, ty);
                return self.lexer.advance().map(|_| Some(value));
            }
            Token::Global(name) => {
                let value = self.global(name, ty);
                return self.lexer.advance().map(|_| Some(value));
            }
            _ => match self.lexer.advance()? {
                Token::Word("splat") => self.expect_symbol('(').map(|()| Form::Splat)?,
                Token::Word(word) => match Opcode::from_name(word) {
                    Some(opcode) => self.start_expression(opcode, ty, offset)?,
                    None => {
                        let kind =
                            self.simple_constant(word, ty).map_err(|error| error.at(offset))?;
                        return Ok(Some(self.module.add_value(ty, kind)));
                    }
                },
                Token::Symbol('[') => Form::Aggregate("]"),
                Token::Symbol('{') => Form::Aggregate("}"),
                _ if self.eat_symbol('{')? => Form::Aggregate("}>"),
                _ => Form::Aggregate(">"),
            },
        };
        let constant = Open { ty, form, operands: Vec::new() };
        if matches!(self.token(), Token::Symbol(']' | '}')) {
            return self.close_constant(constant).map(Some);
        }
        open.push(constant);
        Ok(None)
    }

    fn start_expression(&mut self, opcode: Opcode, ty: TypeId, offset: usize) -> Result<Form> {
        let mut expression = self.read_modifiers(opcode, ty)?;
        expression.offset = offset as u32;
        self.expect_symbol('(')?;
        match opcode {
            Opcode::GetElementPointer(_) => {
                expression.opcode = Opcode::GetElementPointer(self.read_type()?);
                self.expect_symbol(',')?;
            }
            Opcode::Binary(_) | Opcode::Cast(_) | Opcode::Compare(_) | Opcode::Select => {}
            _ => {
                return Err(Error::unsupported(format!(
                    "`{}` is used as a constant",
                    opcode.name()
                ))
                .at(offset));
            }
        }
        Ok(Form::Expression(expression))
    }

    fn close_constant(&mut self, Open { mut ty, form, mut operands }: Open) -> Result<ValueId> {
        if matches!(form, Form::Splat) {
            let lanes = self.module.types.lanes(ty).1;
            match operands[..] {
                [element] if lanes <= MAX_SPLAT_LANES => operands.resize(lanes as usize, element),
                _ => return Err(Error::malformed("a splat needs one value and a short vector")),
            }
        }
        let operands = List::append(&mut self.module.operands, operands);
        let (kind, brackets) = match form {
            Form::Aggregate(brackets) => (ValueKind::Aggregate(operands), brackets),
            Form::Splat => (ValueKind::Aggregate(operands), ")"),
            Form::Expression(expression) => {
                if matches!(expression.opcode, Opcode::Cast(_)) {
                    self.expect_word("to")?;
                    ty = self.read_type()?;
                }
                (self.module.add_expression(Instruction { operands, ty, ..expression }), ")")
            }
        };
        brackets.chars().try_for_each(|bracket| self.expect_symbol(bracket))?;
        Ok(self.module.add_value(ty, kind))
    }

    fn simple_constant(&mut self, word: &str, ty: TypeId) -> Result<ValueKind> {
        let bits = match (word, self.module.types[ty]) {
            ("undef", _) => return Ok(ValueKind::Undefined),
            ("poison", _) => return Ok(ValueKind::Poison),
            ("null" | "zeroinitializer", _) => return Ok(ValueKind::Zero),
            ("c", Type::Array { .. }) => {
                let Token::String(text) = self.lexer.advance()? else {
                    return self.expected("a string");
                };
                let bytes = unescape(text);
                return Ok(ValueKind::Data(List::append(
                    &mut self.module.data,
                    bytes.iter().map(|&byte| byte.into()),
                )));
            }
            ("true" | "false", Type::Integer(1)) => Some(u64::from(word == "true")),
            (_, Type::Integer(width)) if width > u64::BITS => {
                return Err(Error::unsupported(format!("a constant has {width} bits")));
            }
            (_, Type::Integer(width)) => {
                word.parse::<i128>().ok().map(|number| low_bits(number as u64, width))
            }
            (_, Type::Float(kind)) => float_bits(word, kind),
            _ => None,
        };
        bits.map(ValueKind::Bits)
            .ok_or_else(|| Error::malformed(format!("`{word}` is not a value of its type")))
    }
}

/// Apart from `0xH` and `0xR`, a float of any type is written as the double with its value.
fn float_bits(word: &str, kind: FloatKind) -> Option<u64> {
    let double = match (word.strip_prefix("0x"), kind) {
        (Some(digits), FloatKind::Half) if digits.starts_with('H') => {
            return parse_sixteen_bits(digits);
        }
        (Some(digits), FloatKind::Brain) if digits.starts_with('R') => {
            return parse_sixteen_bits(digits);
        }
        (Some(digits), _) => u64::from_str_radix(digits, 16).ok()?,
        (None, FloatKind::Single) => {
            return word.parse::<f32>().ok().map(|number| number.to_bits().into());
        }
        (None, _) => word.parse::<f64>().ok()?.to_bits(),
    };
    if kind == FloatKind::Double { Some(double) } else { narrow_exactly(double, kind) }
}

fn parse_sixteen_bits(digits: &str) -> Option<u64> {
    u16::from_str_radix(&digits[1..], 16).ok().map(u64::from)
}

/// The bits of the narrower float that equals a double, if there is one.
fn narrow_exactly(double: u64, kind: FloatKind) -> Option<u64> {
    const DOUBLE_BIAS: i64 = 1023;
    const DOUBLE_MAX_EXPONENT: i64 = 0x7ff;
    let (wide, narrow) = (FloatKind::Double.fraction_bits(), kind.fraction_bits());
    let max_exponent = (1 << (kind.bits() - 1 - narrow)) - 1;
    let sign = (double >> 63) << (kind.bits() - 1);
    let fraction = low_bits(double, wide);
    let stored_exponent = (double >> wide) as i64 & DOUBLE_MAX_EXPONENT;
    let exponent = stored_exponent - DOUBLE_BIAS + max_exponent / 2;
    let (exponent, significand, dropped) = match stored_exponent {
        0 if fraction == 0 => return Some(sign),
        DOUBLE_MAX_EXPONENT => (max_exponent, fraction, wide - narrow),
        _ if exponent >= max_exponent => return None,
        _ if exponent > 0 => (exponent, fraction, wide - narrow),
        _ => (0, fraction | 1 << wide, wide - narrow + (1 - exponent) as u32),
    };
    let is_exact = low_bits(significand, dropped) == 0;
    is_exact.then(|| sign | (exponent as u64) << narrow | significand >> dropped)
}
