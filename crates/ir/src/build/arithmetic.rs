//! Shorthands for arithmetic. Result types follow from the operation's signature.

use super::Builder;
use crate::{Flags, Instruction, Op, Signature, Type, Value, float};

macro_rules! binary_shorthands {
    ($($method:ident $op:ident),* $(,)?) => {$(
        #[inline]
        pub fn $method(&mut self, left: Value, right: Value) -> Value {
            self.binary(Op::$op, left, right)
        }
    )*};
}

impl Builder {
    #[inline]
    pub fn bool(&mut self, truth: bool) -> Value {
        self.constant(Type::B1, truth.into())
    }

    #[inline]
    pub fn u32(&mut self, bits: u32) -> Value {
        self.constant(Type::B32, bits.into())
    }

    #[inline]
    pub fn f32(&mut self, number: f32) -> Value {
        self.u32(number.to_bits())
    }

    /// The float of any width that is nearest to `number`.
    pub fn float(&mut self, ty: Type, number: f64) -> Value {
        self.constant(ty, float::encode(ty, number))
    }

    /// Emits `op` with the result type `ty`. Float arithmetic gets [`Builder::float_flags`].
    #[inline]
    pub fn operation(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let flags = if op.is_float() { self.float_flags } else { Flags::NONE };
        self.emit(Instruction::new(op, ty).with_flags(flags), operands)
    }

    /// An operation with the signature `Unary` or `Count`.
    #[inline]
    pub fn unary(&mut self, op: Op, operand: Value) -> Value {
        let ty = if op.signature() == Signature::Count { Type::B32 } else { self.type_of(operand) };
        self.operation(op, ty, &[operand])
    }

    /// An operation with the signature `Binary`, `Commutative`, `Shift` or `Compare`.
    #[inline]
    pub fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        let ty = if op.signature() == Signature::Compare { Type::B1 } else { self.type_of(left) };
        self.operation(op, ty, &[left, right])
    }

    /// As [`Self::binary`], with a constant on the right.
    #[inline]
    pub fn binary_with(&mut self, op: Op, left: Value, right: u64) -> Value {
        let ty = if op.signature() == Signature::Shift { Type::B32 } else { self.type_of(left) };
        let right = self.constant(ty, right);
        self.binary(op, left, right)
    }

    #[inline]
    pub fn ternary(&mut self, op: Op, first: Value, second: Value, third: Value) -> Value {
        self.operation(op, self.type_of(first), &[first, second, third])
    }

    /// An operation with the signature `Convert`. It may also go from or to 1 bit, or change nothing.
    #[inline]
    pub fn convert(&mut self, op: Op, ty: Type, operand: Value) -> Value {
        self.operation(op, ty, &[operand])
    }

    /// Truncates or zero-extends, as `ty` needs.
    pub fn resize(&mut self, ty: Type, operand: Value) -> Value {
        self.convert(
            if ty < self.type_of(operand) { Op::Truncate } else { Op::ZeroExtend },
            ty,
            operand,
        )
    }

    /// Truncates or sign-extends, as `ty` needs.
    pub fn resize_signed(&mut self, ty: Type, operand: Value) -> Value {
        self.convert(
            if ty < self.type_of(operand) { Op::Truncate } else { Op::SignExtend },
            ty,
            operand,
        )
    }

    #[inline]
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.operation(Op::Select, self.type_of(if_true), &[condition, if_true, if_false])
    }

    /// As [`Self::select`], with a constant for when the condition holds.
    pub fn replace_if(&mut self, condition: Value, bits: u64, otherwise: Value) -> Value {
        let replacement = self.constant(self.type_of(otherwise), bits);
        self.select(condition, replacement, otherwise)
    }

    /// `value` if the condition holds, and else zero.
    pub fn keep_if(&mut self, condition: Value, value: Value) -> Value {
        let zero = self.constant(self.type_of(value), 0);
        self.select(condition, value, zero)
    }

    binary_shorthands!(add Add, sub Sub, mul Mul, and And, or Or, xor Xor, equal Equal, not_equal NotEqual);

    #[inline]
    pub fn not(&mut self, operand: Value) -> Value {
        self.unary(Op::Not, operand)
    }

    /// Two's complement negation.
    pub fn negate(&mut self, operand: Value) -> Value {
        let zero = self.constant(self.type_of(operand), 0);
        self.sub(zero, operand)
    }

    pub fn is_zero(&mut self, operand: Value) -> Value {
        self.binary_with(Op::Equal, operand, 0)
    }

    pub fn is_not_zero(&mut self, operand: Value) -> Value {
        self.binary_with(Op::NotEqual, operand, 0)
    }

    /// Tests the bits, which no host can assume away.
    pub fn is_nan(&mut self, operand: Value) -> Value {
        let ty = self.type_of(operand);
        let magnitude = self.binary_with(Op::And, operand, ty.mask() >> 1);
        let infinity = self.constant(ty, float::infinity(ty));
        self.binary(Op::ULess, infinity, magnitude)
    }

    /// `count` bits from `offset` up, of a value of any width. `count` is at least 1.
    pub fn bits(&mut self, operand: Value, offset: u32, count: u32) -> Value {
        let shifted = self.binary_with(Op::UShr, operand, offset.into());
        self.binary_with(Op::And, shifted, u64::MAX >> (64 - count))
    }

    pub fn pack(&mut self, low: Value, high: Value) -> Value {
        self.operation(Op::Pack, Type::B64, &[low, high])
    }

    /// The low and the high half of a 64-bit value.
    pub fn unpack(&mut self, operand: Value) -> [Value; 2] {
        [self.convert(Op::Truncate, Type::B32, operand), self.unary(Op::High, operand)]
    }

    /// One component of a tuple.
    #[inline]
    pub fn extract(&mut self, tuple: Value, component: u32) -> Value {
        self.extract_as(self.type_of(tuple), tuple, component)
    }

    #[inline]
    pub(crate) fn extract_as(&mut self, ty: Type, tuple: Value, component: u32) -> Value {
        self.emit(Instruction::new(Op::Extract, ty).with_immediate(component), &[tuple])
    }

    /// A tuple of `components`, with which a pass replaces an instruction that gave one.
    pub fn bundle(&mut self, components: &[Value]) -> Value {
        self.emit(Instruction::new(Op::Bundle, self.type_of(components[0])), components)
    }
}
