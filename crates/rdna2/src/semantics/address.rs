//! The addresses of scalar memory instructions.

use shadelift_ir::{Builder, Op, Type as Width, Value};

use super::add_with_carry;
use super::scalar::{ScalarUnit, Words, joined};
use crate::decode::{Operand, ScalarMemory};
use crate::opcodes::Type;

pub(crate) fn code_address_plus(builder: &mut Builder, [low, high]: Words, position: u64) -> Words {
    let [position_low, position_high] =
        [position, position >> 32].map(|word| builder.u32(word as u32));
    let (low, carry) = add_with_carry(builder, [low, position_low, Value::NONE]);
    [low, add_with_carry(builder, [high, position_high, carry]).0]
}

/// The 64-bit address of an access through a pointer. The register offset counts `unit_bytes`.
pub(crate) fn scalar_address(
    unit: &mut impl ScalarUnit,
    fields: &ScalarMemory,
    unit_bytes: u64,
) -> Value {
    let (base, offset) = (
        unit.words(Operand::Scalar(fields.base), Type::U64),
        unit.scalar(fields.register_offset, 0),
    );
    let builder = unit.builder();
    let (base, offset) = (joined(builder, base), builder.resize(Width::B64, offset));
    let offset = builder.binary_with(Op::Mul, offset, unit_bytes);
    let address = builder.add(base, offset);
    builder.binary_with(Op::Add, address, i64::from(fields.offset) as u64)
}

/// The offset of an access through a descriptor, and the bytes that the descriptor covers.
pub(crate) fn scalar_buffer(
    unit: &mut impl ScalarUnit,
    fields: &ScalarMemory,
    descriptor: [Value; 3],
) -> (Value, Value) {
    let offset = unit.scalar(fields.register_offset, 0);
    let builder = unit.builder();
    let offset = builder.binary_with(Op::Add, offset, fields.offset as u64);
    let offset = builder.binary_with(Op::And, offset, !3);
    let stride = builder.bits(descriptor[1], 16, 14);
    let stride = builder.binary_with(Op::UMax, stride, 1);
    let size = builder.mul(descriptor[2], stride);
    if builder.as_constant(stride) == Some(1) {
        return (offset, size);
    }
    let excess = builder.binary(Op::UMulHigh, descriptor[2], stride);
    let is_huge = builder.is_not_zero(excess);
    (offset, builder.replace_if(is_huge, u64::MAX, size))
}
