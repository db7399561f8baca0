//! What ALU opcodes compute, as IR.
//!
//! Nothing here knows of lanes or memory. So the lifter uses it to build the shader, and the
//! analysis uses the same code to build the expressions of descriptors and jump targets.

pub(crate) mod address;
mod bits;
mod compare;
mod convert;
mod cube;
mod denormals;
mod division;
mod float;
mod integer;
mod modifiers;
mod nan;
mod rounding;
pub(crate) mod scalar;

pub(crate) use cube::cube;
use shadelift_ir::{Builder, Op, Type as Width, Value};

use crate::decode::{INLINE_FLOATS, Operand};
use crate::opcodes::{Operation, Type};
use crate::state::Mode;
pub(crate) use integer::{add_with_carry, subtract_with_borrow};

/// The operands of an operation, each as wide as its type. Absent ones are [`Value::NONE`].
pub(crate) type Sources = [Value; 3];

/// Applies operations to values of given types.
pub(crate) struct Calculator<'a> {
    pub(crate) builder: &'a mut Builder,
    /// The type of the first source.
    pub(crate) source: Type,
    pub(crate) result: Type,
    /// Integer results saturate. Floats are clamped afterwards, by [`Self::finish_float`].
    pub(crate) clamp: bool,
    mode: Mode,
    /// Denormals and NaNs have the hardware's bits, and not the host's.
    is_strict: bool,
}

impl<'a> Calculator<'a> {
    pub(crate) fn integer(builder: &'a mut Builder, source: Type, result: Type) -> Self {
        Self { builder, source, result, clamp: false, mode: Mode(0), is_strict: false }
    }

    /// It also sets the builder's float flags.
    pub(crate) fn floats(
        builder: &'a mut Builder,
        [source, result]: [Type; 2],
        mode: Mode,
        is_strict: bool,
    ) -> Self {
        builder.float_flags = mode.flags(!is_strict);
        Self { builder, source, result, clamp: false, mode, is_strict }
    }

    fn in_mode<T>(&mut self, mode: Mode, body: impl FnOnce(&mut Calculator) -> T) -> T {
        let (flags, types) = (self.builder.float_flags, [self.source, self.result]);
        let result = body(&mut Calculator::floats(self.builder, types, mode, self.is_strict));
        self.builder.float_flags = flags;
        result
    }

    /// As [`Builder::guarded`].
    fn guarded(
        &mut self,
        condition: Value,
        otherwise: Value,
        body: impl FnOnce(&mut Calculator) -> Value,
    ) -> Value {
        let Self { source, result, clamp, mode, is_strict, .. } = *self;
        self.builder.guarded(condition, otherwise, |builder| {
            body(&mut Calculator { builder, source, result, clamp, mode, is_strict })
        })
    }

    pub(crate) fn apply(&mut self, operation: Operation, sources: Sources) -> Value {
        let [first, second, third] = sources;
        let value = match operation {
            _ if self.source.is_float() => self.on_floats(operation, sources),
            Operation::Move => Some(first),
            Operation::Select => Some(self.builder.select(third, second, first)),
            _ => self
                .bitwise(operation, sources)
                .or_else(|| self.arithmetic(operation, sources))
                .or_else(|| self.conversion(operation, sources)),
        };
        value.unwrap_or_else(|| {
            let message = format!("{operation:?} has no meaning on {:?}", self.source);
            self.builder.fail(shadelift_ir::Error::internal(message));
            self.builder.constant(self.result.width(), 0)
        })
    }

    /// The signed or the unsigned form of an operation, as the source's type asks.
    fn by_sign(&self, signed: Op, unsigned: Op) -> Op {
        if self.source.is_signed() { signed } else { unsigned }
    }

    /// Truncates, or extends as the source's type asks.
    fn resize(&mut self, width: Width, value: Value) -> Value {
        if self.source.is_signed() {
            self.builder.resize_signed(width, value)
        } else {
            self.builder.resize(width, value)
        }
    }
}

impl Type {
    /// The IR type of one value, for types of up to 64 bits.
    pub(crate) fn width(self) -> Width {
        Width::from_bits(self.bits()).unwrap_or(Width::B32)
    }

    pub(crate) fn is_signed(self) -> bool {
        matches!(self.element(), Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }
}

/// The bits of a constant operand that is read as `kind`.
pub(crate) fn constant_bits(operand: Operand, kind: Type) -> Option<u64> {
    Some(match (operand, kind) {
        (Operand::Integer(value), _) => i64::from(value) as u64,
        (Operand::Float(index), _) => {
            let constant = &INLINE_FLOATS[usize::from(index)];
            match kind.element() {
                Type::F16 => constant.half.into(),
                _ if kind.bits() == 64 => constant.double.to_bits(),
                _ => constant.single.to_bits().into(),
            }
        }
        (Operand::Literal(value), Type::F64) => u64::from(value) << 32,
        (Operand::Literal(value), Type::I64) => i64::from(value as i32) as u64,
        (Operand::Literal(value), _) => value.into(),
        _ => return None,
    })
}

/// `count` bits of a word from bit `first`, extended to a word.
pub(crate) fn field(
    builder: &mut Builder,
    word: Value,
    first: u32,
    count: u32,
    signed: bool,
) -> Value {
    match (signed, first + count) {
        (true, 32) => builder.binary_with(Op::SShr, word, first.into()),
        (true, _) => {
            let (first, count) = (builder.u32(first), builder.u32(count));
            builder.ternary(Op::SField, word, first, count)
        }
        (false, _) => builder.bits(word, first, count),
    }
}

/// `word` with `count` bits from bit `first` replaced by the low bits of `part`.
pub(crate) fn insert(
    builder: &mut Builder,
    word: Value,
    part: Value,
    first: u32,
    count: u32,
) -> Value {
    let (part, first, count) =
        (builder.resize(Width::B32, part), builder.u32(first), builder.u32(count));
    builder.operation(Op::InsertField, Width::B32, &[word, part, first, count])
}

/// The low or high 16 bits of a word.
pub(crate) fn half(builder: &mut Builder, mut word: Value, high: bool) -> Value {
    // 16-bit code writes halves and reads them back all the time.
    for _ in 0..2 {
        let function = builder.function();
        let insertion = function.definition(word).filter(|made| made.op == Op::InsertField);
        let Some(&[base, part, first, count]) = insertion.map(|made| function.operands(made))
        else {
            break;
        };
        match (function.constant(first), function.constant(count)) {
            (Some(first), Some(16)) if first == 16 * u64::from(high) => {
                return builder.resize(Width::B16, part);
            }
            (Some(0 | 16), Some(16)) => word = base,
            _ => break,
        }
    }
    let shifted = builder.binary_with(Op::UShr, word, 16 * u64::from(high));
    builder.resize(Width::B16, shifted)
}

/// A word from the low 16 bits of each value.
pub(crate) fn join_halves(builder: &mut Builder, low: Value, high: Value) -> Value {
    let low = builder.resize(Width::B32, low);
    insert(builder, low, high, 16, 16)
}

/// Whether bit `index` of `value` is set.
pub(crate) fn bit_is_set(builder: &mut Builder, value: Value, index: Value) -> Value {
    let shifted = builder.binary(Op::UShr, value, index);
    builder.convert(Op::Truncate, Width::B1, shifted)
}

/// Whether any bit of `mask` is set in `value`.
pub(crate) fn any_set(builder: &mut Builder, value: Value, mask: u64) -> Value {
    let masked = builder.binary_with(Op::And, value, mask);
    builder.is_not_zero(masked)
}
