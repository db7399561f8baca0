//! Conversions to and from floats.

use shadelift_ir::{Op, Type as Width, Value};

use super::compare::is_nan;
use super::{Calculator, Sources, field};
use crate::opcodes::Operation;
use crate::state::Rounding;

impl Calculator<'_> {
    pub(super) fn conversion(&mut self, operation: Operation, sources: Sources) -> Option<Value> {
        let [value, second, third] = sources;
        let builder = &mut *self.builder;
        Some(match operation {
            Operation::Convert => match (self.source.is_float(), self.result.is_float()) {
                (true, true) => self.converted(Op::FConvert, value),
                (true, false) => self.truncated(value),
                (false, _) => self.converted(self.by_sign(Op::SignedToF, Op::UnsignedToF), value),
            },
            Operation::ConvertFloor | Operation::ConvertHalfUp => {
                let mut floor = builder.unary(Op::FFloor, value);
                if operation == Operation::ConvertHalfUp {
                    let (half, fraction) =
                        (builder.f32(0.5), builder.binary(Op::FSub, value, floor));
                    let rounds_up = builder.binary(Op::FLessEqual, half, fraction);
                    let ceiling = builder.unary(Op::FCeil, value);
                    floor = builder.select(rounds_up, ceiling, floor);
                }
                // Unlike other conversions, these take a NaN for the infinity of its sign.
                let (is_nan, sign) = (is_nan(builder, value), builder.bits(value, 31, 1));
                let limit = builder.binary_with(Op::Add, sign, i32::MAX as u64);
                let number = self.truncated(floor);
                self.builder.select(is_nan, limit, number)
            }
            Operation::ConvertTowardZero => {
                let half = builder.convert(Op::FToHalfTowardZero, Width::B16, value);
                let half = self.flushed_result(half);
                self.with_converted_nan(value, half)
            }
            Operation::ConvertSixteenths => {
                let sixteenths = field(builder, value, 0, 4, true);
                let number = builder.convert(Op::SignedToF, Width::B32, sixteenths);
                let unit = builder.f32(1.0 / 16.0);
                builder.binary(Op::FMul, number, unit)
            }
            Operation::ConvertByte(index) => {
                let byte = builder.bits(value, 8 * u32::from(index), 8);
                builder.convert(Op::UnsignedToF, Width::B32, byte)
            }
            Operation::Normalize => self.normalized(value),
            Operation::InsertFloatAsByte => {
                let op = match self.mode.rounding(Width::B32) {
                    Rounding::NearestEven => Op::FRoundEven,
                    Rounding::Up => Op::FCeil,
                    Rounding::Down | Rounding::TowardZero => Op::FTrunc,
                };
                let rounded = builder.unary(op, value);
                let number = builder.convert(Op::FToUnsigned, Width::B32, rounded);
                let byte = builder.binary_with(Op::UMin, number, u8::MAX.into());
                let (first, count) = (builder.binary_with(Op::Shl, second, 3), builder.u32(8));
                builder.operation(Op::InsertField, Width::B32, &[third, byte, first, count])
            }
            _ => return None,
        })
    }

    fn truncated(&mut self, value: Value) -> Value {
        let op = if self.result.is_signed() { Op::FToSigned } else { Op::FToUnsigned };
        self.builder.convert(op, self.result.element().width(), value)
    }

    fn normalized(&mut self, value: Value) -> Value {
        let builder = &mut *self.builder;
        let value = builder.convert(Op::FConvert, Width::B32, value);
        let (limited, largest) = if self.result.is_signed() {
            let (lowest, highest) = (builder.f32(-1.0), builder.f32(1.0));
            let limited = builder.binary(Op::FMax, value, lowest);
            let limited = builder.binary(Op::FMin, limited, highest);
            let is_nan = is_nan(builder, value);
            (builder.replace_if(is_nan, 0, limited), f32::from(i16::MAX))
        } else {
            (builder.unary(Op::FSaturate, value), f32::from(u16::MAX))
        };
        let largest = builder.f32(largest);
        let scaled = builder.binary(Op::FMul, limited, largest);
        let rounded = builder.unary(Op::FRoundEven, scaled);
        self.truncated(rounded)
    }
}
