//! The number types that the IR lacks, `bfloat` and odd-width integers, and conversions between all types.

use shadelift_ir::{Error, Op, Result, Type, Value};

use super::Lifter;
use super::values::{Kind, Lanes, mismatch};
use crate::llvm::{FloatKind, low_bits};

/// A `bfloat` is the upper half of a `float`.
const BFLOAT_SHIFT: u64 = 16;
const BFLOAT_QUIET_NAN: u64 = 0x7fc0;

/// How an integer's top bit is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sign {
    Unsigned,
    Signed,
}

impl Sign {
    pub fn pick<T>(self, unsigned: T, signed: T) -> T {
        if self == Self::Signed { signed } else { unsigned }
    }
}

impl Lifter<'_> {
    /// Extends or truncates an integer of `bits` bits to a whole IR type.
    pub(super) fn extend(&mut self, value: Value, bits: u32, sign: Sign, ty: Type) -> Value {
        if sign == Sign::Unsigned {
            return self.builder.resize(ty, value);
        }
        let unused = u64::from(self.builder.type_of(value).bits() - bits);
        let mut value = value;
        if unused != 0 {
            value = self.builder.binary_with(Op::Shl, value, unused);
            value = self.builder.binary_with(Op::SShr, value, unused);
        }
        self.builder.resize_signed(ty, value)
    }

    /// An integer in the narrowest type that the IR does arithmetic in.
    pub(super) fn widen(&mut self, value: Value, bits: u32, sign: Sign) -> Value {
        let ty = Kind::Integer(bits).width().max(Type::B8);
        if ty.bits() == bits { value } else { self.extend(value, bits, sign, ty) }
    }

    /// The low `bits` bits of an integer, or the integer zero-extended to them.
    pub(super) fn narrow(&mut self, value: Value, bits: u32) -> Value {
        let ty = Kind::Integer(bits).width();
        let value =
            if self.builder.type_of(value) == ty { value } else { self.builder.resize(ty, value) };
        if ty.bits() == bits {
            value
        } else {
            self.builder.binary_with(Op::And, value, low_bits(u64::MAX, bits))
        }
    }

    /// One lane of an integer operand, as 32 bits.
    pub(super) fn word(&mut self, lanes: Lanes, lane: usize, sign: Sign) -> Result<Value> {
        let Kind::Integer(bits) = lanes.kind else { return mismatch() };
        Ok(self.extend(self.lane(lanes, lane).value, bits, sign, Type::B32))
    }

    /// One lane of a float operand, in a type that the IR does arithmetic in.
    pub(super) fn float(&mut self, lanes: Lanes, lane: usize) -> Result<Value> {
        self.computable(self.lane(lanes, lane).value, lanes.kind)
    }

    /// One lane of a float operand, as 32 bits.
    pub(super) fn float32(&mut self, lanes: Lanes, lane: usize) -> Result<Value> {
        if lanes.kind == Kind::Float(FloatKind::Double) {
            return Err(Error::unsupported(
                "a library function is given a double, which Metal does not have",
            ));
        }
        let value = self.float(lanes, lane)?;
        Ok(self.builder.convert(Op::FConvert, Type::B32, value))
    }

    pub(super) fn computable(&mut self, value: Value, kind: Kind) -> Result<Value> {
        match kind {
            Kind::Float(FloatKind::Brain) => {
                let bits = self.builder.resize(Type::B32, value);
                Ok(self.builder.binary_with(Op::Shl, bits, BFLOAT_SHIFT))
            }
            Kind::Float(_) => Ok(value),
            _ => mismatch(),
        }
    }

    /// Rounds an IR float to the float type `kind`.
    pub(super) fn round_to(&mut self, kind: Kind, value: Value) -> Result<Value> {
        match kind {
            Kind::Float(FloatKind::Brain) => {
                let single = self.builder.convert(Op::FConvert, Type::B32, value);
                Ok(self.round_to_bfloat(single))
            }
            Kind::Float(_) if self.builder.type_of(value) == kind.width() => Ok(value),
            Kind::Float(_) => Ok(self.builder.convert(Op::FConvert, kind.width(), value)),
            _ => mismatch(),
        }
    }

    /// Adds just under half a step, and one more if the kept part is odd, so that ties go to even.
    fn round_to_bfloat(&mut self, single: Value) -> Value {
        let builder = &mut *self.builder;
        let is_odd = builder.bits(single, BFLOAT_SHIFT as u32, 1);
        let bias = builder.binary_with(Op::Add, is_odd, (1 << (BFLOAT_SHIFT - 1)) - 1);
        let sum = builder.add(single, bias);
        let rounded = builder.binary_with(Op::UShr, sum, BFLOAT_SHIFT);
        let is_nan = builder.is_nan(single);
        let bits = builder.replace_if(is_nan, BFLOAT_QUIET_NAN, rounded);
        builder.resize(Type::B16, bits)
    }

    /// Converts a number by its value. The signs say how to read and write integers.
    pub(super) fn convert(
        &mut self,
        value: Value,
        from: (Kind, Sign),
        to: (Kind, Sign),
    ) -> Result<Value> {
        match (from.0, to.0) {
            (Kind::Integer(source), Kind::Integer(bits)) => {
                let ty = to.0.width().max(from.0.width());
                let wide = self.extend(value, source, from.1, ty);
                Ok(self.narrow(wide, bits))
            }
            (Kind::Integer(bits), Kind::Float(kind)) => {
                let integer = self.extend(value, bits, from.1, from.0.width().max(Type::B32));
                // A float holds every integer that does not overflow a half, so that rounds only once.
                let ty = if kind == FloatKind::Double { Type::B64 } else { Type::B32 };
                let float =
                    self.builder.convert(from.1.pick(Op::UnsignedToF, Op::SignedToF), ty, integer);
                self.round_to(to.0, float)
            }
            (Kind::Float(_), Kind::Integer(bits)) => {
                let float = self.computable(value, from.0)?;
                let op = to.1.pick(Op::FToUnsigned, Op::FToSigned);
                let integer = self.builder.convert(op, to.0.width().max(Type::B8), float);
                Ok(self.narrow(integer, bits))
            }
            (Kind::Float(_), Kind::Float(_)) if from.0 == to.0 => Ok(value),
            _ => {
                let float = self.computable(value, from.0)?;
                self.round_to(to.0, float)
            }
        }
    }

    /// The 32 bits that stand for a number in a varying, a texel or a wave operation.
    pub(super) fn widen_to_word(&mut self, lanes: Lanes, lane: usize, sign: Sign) -> Result<Value> {
        if lanes.kind.is_float() { self.float32(lanes, lane) } else { self.word(lanes, lane, sign) }
    }

    /// The inverse of [`Self::widen_to_word`].
    pub(super) fn narrow_from_word(&mut self, kind: Kind, word: Value) -> Result<Value> {
        match kind {
            Kind::Integer(bits) => Ok(self.narrow(word, bits)),
            _ if self.builder.type_of(word) == Type::B32 => self.round_to(kind, word),
            _ => mismatch(),
        }
    }
}
