//! Float functions and conversions, lane by lane. The formulas are in [`math`].

use shadelift_ir::{Flags, Op, Result, Value};

use super::Call;
use crate::lift::memory::Access;
use crate::lift::numbers::Sign;
use crate::lift::values::{Kind, Lanes, Run, mismatch};
use crate::lift::{Lifter, math};
use crate::llvm::FloatKind;

impl Lifter<'_> {
    pub(super) fn float_intrinsic(&mut self, call: &Call<'_>) -> Result<Option<Run>> {
        Ok(Some(match call.operation {
            "convert" => self.convert_call(call)?,
            "dot" => self.dot(call)?,
            "ldexp" => self.ldexp(call)?,
            "ilogb" => self.ilogb(call)?,
            "sincos" | "modf" | "frexp" => self.two_results(call)?,
            _ => match self.lane_kind(call.ty) {
                Ok(kind @ Kind::Float(_)) => {
                    // Halves have no `fast_` functions of their own.
                    let is_fast = call.is_fast || (self.is_fast_math && kind.bits() == 16);
                    let Some(function) = math::function(call.operation, is_fast) else {
                        return Ok(None);
                    };
                    self.apply(call, &function, kind)?
                }
                _ => return Ok(None),
            },
        }))
    }

    fn apply(&mut self, call: &Call<'_>, function: &math::Function, kind: Kind) -> Result<Run> {
        let (operands, count) = match function.operands {
            1 => self.lanewise(call).map(|([x], count)| ([x; 3], count))?,
            2 => self.lanewise(call).map(|([x, y], count)| ([x, y, y], count))?,
            _ => self.lanewise(call)?,
        };
        if operands.iter().any(|operand| operand.kind != kind) {
            return mismatch();
        }
        if call.operation == "fmuladd" {
            self.builder.float_flags = self.builder.float_flags | Flags::CONTRACT;
        }
        self.collect(count, |lifter, lane| {
            let mut values = [Value::NONE; 3];
            for (value, operand) in values.iter_mut().zip(operands) {
                *value = if function.is_any_width {
                    lifter.float(operand, lane)?
                } else {
                    lifter.float32(operand, lane)?
                };
            }
            let [result] =
                math::evaluate(lifter.builder, values, |terms| [(function.formula)(terms)]);
            lifter.round_to(kind, result)
        })
    }

    fn dot(&mut self, call: &Call<'_>) -> Result<Run> {
        let (left, right) = (self.lanes(call.argument(0)?)?, self.lanes(call.argument(1)?)?);
        if left.len() != right.len() {
            return mismatch();
        }
        self.builder.float_flags = self.builder.float_flags | Flags::CONTRACT;
        let mut sum = Value::NONE;
        for lane in 0..left.len() {
            let factors = (self.float32(left, lane)?, self.float32(right, lane)?);
            sum = match sum.present() {
                Some(sum) => self.builder.ternary(Op::FFma, factors.0, factors.1, sum),
                None => self.builder.binary(Op::FMul, factors.0, factors.1),
            };
        }
        let sum = self.round_to(self.lane_kind(call.ty)?, sum)?;
        Ok(self.single(sum))
    }

    fn ldexp(&mut self, call: &Call<'_>) -> Result<Run> {
        let ([numbers, powers], count) = self.lanewise(call)?;
        self.builder.float_flags = Flags::KEEP_NAN;
        self.collect(count, |lifter, lane| {
            let operands =
                [lifter.float32(numbers, lane)?, lifter.word(powers, lane, Sign::Signed)?];
            let [result] = math::evaluate(lifter.builder, operands, |[x, power]| {
                [math::scale(x, power.bits())]
            });
            lifter.round_to(numbers.kind, result)
        })
    }

    fn ilogb(&mut self, call: &Call<'_>) -> Result<Run> {
        let ([numbers], count) = self.lanewise(call)?;
        self.collect(count, |lifter, lane| {
            let operands = [lifter.float32(numbers, lane)?];
            let [result] = math::evaluate(lifter.builder, operands, |[x]| {
                let power = (math::take_apart(x).1 - 1).unless(x.is_infinite(), i32::MAX as u64);
                [power.unless(x.is_zero() | x.is_nan(), i32::MIN as u64).as_float()]
            });
            Ok(result)
        })
    }

    /// The functions that give a second result through a pointer.
    fn two_results(&mut self, call: &Call<'_>) -> Result<Run> {
        let (numbers, pointer) = (self.lanes(call.argument(0)?)?, self.pointer(call.argument(1)?)?);
        let formulas: [math::Formula; 2] = match call.operation {
            "modf" => [
                |[x, ..]| (x - x.unary(Op::FTrunc)).unless(x.is_infinite(), 0.0).with_sign_of(x),
                |[x, ..]| x.unary(Op::FTrunc),
            ],
            "frexp" => {
                [|[x, ..]| math::take_apart(x).0, |[x, ..]| math::take_apart(x).1.as_float()]
            }
            _ => math::sine_and_cosine(call.is_fast),
        };
        let second_kind =
            if call.operation == "frexp" { Kind::Float(FloatKind::Single) } else { numbers.kind };
        let second = self.map_floats(numbers, formulas[1], second_kind)?;
        self.store_lanes(
            Access::new(pointer, second_kind.bytes()),
            Lanes { run: second, kind: second_kind },
        )?;
        self.map_floats(numbers, formulas[0], numbers.kind)
    }

    fn map_floats(&mut self, numbers: Lanes, formula: math::Formula, kind: Kind) -> Result<Run> {
        self.collect(numbers.len(), |lifter, lane| {
            let operands = [lifter.float32(numbers, lane)?; 3];
            let [result] = math::evaluate(lifter.builder, operands, |terms| [formula(terms)]);
            lifter.round_to(kind, result)
        })
    }
}
