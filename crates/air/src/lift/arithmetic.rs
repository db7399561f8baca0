//! LLVM's operators: arithmetic, comparisons, casts and selects.

use shadelift_ir::{Error, Flags, Op, Result, Type, Value};

use super::memory::RootSet;
use super::numbers::Sign;
use super::values::{Kind, Lanes, Run, Scalar, mismatch};
use super::{Lifter, math};
use crate::llvm::{self, Binary, Cast, Instruction, Opcode, Predicate, TypeId, ValueId};

impl Lifter<'_> {
    /// Lifts an instruction that only computes, or a constant expression.
    pub(super) fn compute(&mut self, instruction: &Instruction) -> Result<Run> {
        let ty = instruction.ty;
        self.builder.float_flags = float_flags(instruction.flags);
        match (instruction.opcode, self.module.operands(instruction)) {
            (Opcode::Binary(Binary::Subtract), _)
                if self.module.subtracted_pointers(instruction).is_some() =>
            {
                self.pointer_difference(instruction)
            }
            (Opcode::Binary(operator), &[left, right]) => {
                let (left, right) = self.pair(left, right)?;
                self.collect(left.len(), |lifter, lane| lifter.binary(operator, left, right, lane))
            }
            (Opcode::Compare(predicate), &[left, right]) => {
                let (left, right) = self.pair(left, right)?;
                self.collect(left.len(), |lifter, lane| {
                    lifter.compare(predicate, left, right, lane)
                })
            }
            (Opcode::Negate, &[operand]) => {
                let operand = self.lanes(operand)?;
                self.collect(operand.len(), |lifter, lane| lifter.negate(operand, lane))
            }
            (Opcode::Cast(cast), &[source]) => self.cast(cast, source, ty),
            (Opcode::Freeze, &[operand]) => self.operand(operand),
            (Opcode::Select, &[condition, if_true, if_false]) => {
                self.select(condition, [if_true, if_false], ty)
            }
            (Opcode::GetElementPointer(source), [base, indices @ ..]) => {
                self.element_pointer(source, *base, indices)
            }
            _ => self.access_member(instruction),
        }
    }

    fn pair(&mut self, left: ValueId, right: ValueId) -> Result<(Lanes, Lanes)> {
        let (left, right) = (self.lanes(left)?, self.lanes(right)?);
        if left.kind == right.kind && left.len() == right.len() {
            Ok((left, right))
        } else {
            mismatch()
        }
    }

    fn binary(
        &mut self,
        operator: Binary,
        left: Lanes,
        right: Lanes,
        lane: usize,
    ) -> Result<Value> {
        let (op, sign) = match operator {
            Binary::Add => (Op::Add, Sign::Unsigned),
            Binary::Subtract => (Op::Sub, Sign::Unsigned),
            Binary::Multiply => (Op::Mul, Sign::Unsigned),
            Binary::UnsignedDivide => (Op::UDiv, Sign::Unsigned),
            Binary::SignedDivide => (Op::SDiv, Sign::Signed),
            Binary::UnsignedRemainder => (Op::URem, Sign::Unsigned),
            Binary::SignedRemainder => (Op::SRem, Sign::Signed),
            Binary::ShiftLeft => (Op::Shl, Sign::Unsigned),
            Binary::LogicalShiftRight => (Op::UShr, Sign::Unsigned),
            Binary::ArithmeticShiftRight => (Op::SShr, Sign::Signed),
            Binary::And => (Op::And, Sign::Unsigned),
            Binary::Or => (Op::Or, Sign::Unsigned),
            Binary::Xor => (Op::Xor, Sign::Unsigned),
            Binary::FloatAdd => (Op::FAdd, Sign::Signed),
            Binary::FloatSubtract => (Op::FSub, Sign::Signed),
            Binary::FloatMultiply => (Op::FMul, Sign::Signed),
            Binary::FloatDivide => (Op::FDiv, Sign::Signed),
            Binary::FloatRemainder => {
                let operands = [self.float32(left, lane)?, self.float32(right, lane)?];
                let remainder = math::remainder(self.builder, operands);
                return self.round_to(left.kind, remainder);
            }
        };
        if op.is_float() {
            let operands = (self.float(left, lane)?, self.float(right, lane)?);
            let result = self.builder.binary(op, operands.0, operands.1);
            return self.round_to(left.kind, result);
        }
        let Kind::Integer(bits) = left.kind else { return mismatch() };
        let (left, right) = (self.lane(left, lane).value, self.lane(right, lane).value);
        if matches!(op, Op::And | Op::Or | Op::Xor) {
            return Ok(self.builder.binary(op, left, right));
        }
        let left = self.widen(left, bits, sign);
        let right = match op {
            Op::Shl | Op::UShr | Op::SShr => self.builder.resize(Type::B32, right),
            _ => self.widen(right, bits, sign),
        };
        let result = self.builder.binary(op, left, right);
        Ok(self.narrow(result, bits))
    }

    fn negate(&mut self, operand: Lanes, lane: usize) -> Result<Value> {
        let value = self.lane(operand, lane).value;
        match operand.kind {
            Kind::Float(llvm::FloatKind::Brain) => {
                Ok(self.builder.binary_with(Op::Xor, value, Type::B16.sign_bit()))
            }
            Kind::Float(_) => Ok(self.builder.unary(Op::FNeg, value)),
            _ => mismatch(),
        }
    }

    fn compare(
        &mut self,
        predicate: Predicate,
        left: Lanes,
        right: Lanes,
        lane: usize,
    ) -> Result<Value> {
        let (op, is_swapped) = match predicate {
            Predicate::Equal => (Op::Equal, false),
            Predicate::NotEqual => (Op::NotEqual, false),
            Predicate::UnsignedLess => (Op::ULess, false),
            Predicate::UnsignedLessEqual => (Op::ULessEqual, false),
            Predicate::UnsignedGreater => (Op::ULess, true),
            Predicate::UnsignedGreaterEqual => (Op::ULessEqual, true),
            Predicate::SignedLess => (Op::SLess, false),
            Predicate::SignedLessEqual => (Op::SLessEqual, false),
            Predicate::SignedGreater => (Op::SLess, true),
            Predicate::SignedGreaterEqual => (Op::SLessEqual, true),
            _ => {
                let operands = (self.float(left, lane)?, self.float(right, lane)?);
                return Ok(self.compare_floats(predicate, operands.0, operands.1));
            }
        };
        let mut operands = [self.lane(left, lane), self.lane(right, lane)];
        if is_swapped {
            operands.reverse();
        }
        match left.kind {
            // LLVM also moves pointers as integers.
            Kind::Integer(64) if operands.iter().any(|it| it.roots != RootSet::EMPTY) => {
                self.compare_moved_pointers(op, operands)
            }
            Kind::Integer(bits) => {
                let sign = if matches!(op, Op::SLess | Op::SLessEqual) {
                    Sign::Signed
                } else {
                    Sign::Unsigned
                };
                let [left, right] = operands.map(|operand| self.widen(operand.value, bits, sign));
                Ok(self.builder.binary(op, left, right))
            }
            Kind::Pointer(_) => self.compare_pointers(op, operands),
            Kind::Float(_) => mismatch(),
        }
    }

    /// Each unordered predicate is the opposite of an ordered one.
    fn compare_floats(&mut self, predicate: Predicate, left: Value, right: Value) -> Value {
        use Predicate::*;
        let builder = &mut *self.builder;
        let result = match predicate {
            OrderedEqual | UnorderedNotEqual => builder.binary(Op::FEqual, left, right),
            OrderedLess | UnorderedGreaterEqual => builder.binary(Op::FLess, left, right),
            OrderedLessEqual | UnorderedGreater => builder.binary(Op::FLessEqual, left, right),
            OrderedGreater | UnorderedLessEqual => builder.binary(Op::FLess, right, left),
            OrderedGreaterEqual | UnorderedLess => builder.binary(Op::FLessEqual, right, left),
            OrderedNotEqual | UnorderedEqual => {
                let orders = (
                    builder.binary(Op::FLess, left, right),
                    builder.binary(Op::FLess, right, left),
                );
                builder.or(orders.0, orders.1)
            }
            Ordered | Unordered => {
                let nans = (builder.is_nan(left), builder.is_nan(right));
                let either = builder.or(nans.0, nans.1);
                builder.not(either)
            }
            _ => builder.bool(false),
        };
        let holds_for_nan = (Unordered as u8..=Always as u8).contains(&(predicate as u8));
        if holds_for_nan { builder.not(result) } else { result }
    }

    fn cast(&mut self, cast: Cast, source: ValueId, ty: TypeId) -> Result<Run> {
        let source = self.lanes(source)?;
        let kind = self.lane_kind(ty)?;
        let sign = match (cast, source.kind, kind) {
            (Cast::Bits | Cast::AddressSpace, Kind::Pointer(_), Kind::Pointer(_)) => {
                return Ok(source.run);
            }
            (Cast::Bits, ..) => return self.reinterpret(source, ty),
            (Cast::PointerToInteger, Kind::Pointer(space), Kind::Integer(bits)) => {
                return self.collect(source.len(), |lifter, lane| {
                    let address = lifter.pointer_to_integer(lifter.lane(source, lane), space)?;
                    Ok(lifter.narrow(address, bits))
                });
            }
            (Cast::IntegerToPointer, Kind::Integer(_), Kind::Pointer(space)) => {
                return self.collect(source.len(), |lifter, lane| {
                    lifter.integer_to_pointer(lifter.lane(source, lane), space)
                });
            }
            (Cast::SignExtend | Cast::SignedToFloat | Cast::FloatToSigned, ..) => Sign::Signed,
            _ => Sign::Unsigned,
        };
        self.collect(source.len(), |lifter, lane| {
            lifter.convert(lifter.lane(source, lane).value, (source.kind, sign), (kind, sign))
        })
    }

    /// Cuts the bits of all lanes, lowest lane first, into lanes of another width.
    fn reinterpret(&mut self, source: Lanes, ty: TypeId) -> Result<Run> {
        let count = self.leaves_of(ty)?.len();
        let (from, to) = (source.kind.bits() as usize, self.lane_kind(ty)?.bits() as usize);
        // Of a matrix, a thread has only its own elements, which come first.
        let lengths = [source.len().min(count), source.len().max(count)];
        let matrix = if count < source.len() { self.lane_kind(ty)? } else { source.kind };
        if from == to && matrix.is_float() && lengths == [llvm::MATRIX_ELEMENTS_PER_THREAD, 64] {
            return self.collect(count, |lifter, lane| match lane < lengths[0] {
                true => Ok(lifter.lane(source, lane).value),
                false => Ok(lifter.builder.constant(source.kind.width(), 0)),
            });
        }
        if source.kind.is_pointer() || source.len() * from != count * to {
            return mismatch();
        }
        if from == to {
            return Ok(source.run);
        }
        self.collect(count, |lifter, lane| {
            let start = lane * to;
            let parts = start / from..(start + to).div_ceil(from);
            if (from, to) == (32, 64) {
                return Ok(lifter.builder.pack(
                    lifter.at(source.run, parts.start).value,
                    lifter.at(source.run, parts.start + 1).value,
                ));
            }
            let width = Kind::Integer(to as u32).width().max(Type::B8);
            let mut joined = lifter.builder.constant(width, 0);
            for part in parts {
                let moved = lifter.move_bits(
                    lifter.at(source.run, part).value,
                    (part * from) as i64 - start as i64,
                    width,
                );
                joined = lifter.builder.or(joined, moved);
            }
            Ok(lifter.narrow(joined, to as u32))
        })
    }

    /// `value` as the type `ty`, with its bits moved up by `distance`, or down if that is negative.
    pub(super) fn move_bits(&mut self, value: Value, distance: i64, ty: Type) -> Value {
        let builder = &mut *self.builder;
        let lowered = if distance < 0 {
            builder.binary_with(Op::UShr, value, distance.unsigned_abs())
        } else {
            value
        };
        let resized = builder.resize(ty, lowered);
        if distance > 0 {
            builder.binary_with(Op::Shl, resized, distance.unsigned_abs())
        } else {
            resized
        }
    }

    fn select(
        &mut self,
        condition: ValueId,
        [if_true, if_false]: [ValueId; 2],
        ty: TypeId,
    ) -> Result<Run> {
        let condition = self.lanes(condition)?;
        let (if_true, if_false) = (self.operand_as(if_true, ty)?, self.operand_as(if_false, ty)?);
        if condition.kind != Kind::Integer(1) || ![1, if_true.len()].contains(&condition.len()) {
            return Err(Error::malformed("the condition of a select is not i1"));
        }
        self.collect(if_true.len(), |lifter, lane| {
            lifter.select_scalar(
                lifter.lane(condition, lane).value,
                lifter.at(if_true, lane),
                lifter.at(if_false, lane),
            )
        })
    }

    pub(super) fn select_scalar(
        &mut self,
        condition: Value,
        if_true: Scalar,
        if_false: Scalar,
    ) -> Result<Scalar> {
        if let Some(truth) = self.builder.truth_of(condition) {
            return Ok(if truth { if_true } else { if_false });
        }
        let roots = self.roots.union(if_true.roots, if_false.roots)?;
        let tag = match if_true.tag.present() {
            Some(tag) => self
                .fixed_tag(roots)
                .unwrap_or_else(|| self.builder.select(condition, tag, if_false.tag)),
            None => Value::NONE,
        };
        Ok(Scalar {
            value: self.builder.select(condition, if_true.value, if_false.value),
            tag,
            roots,
        })
    }
}

pub(super) fn float_flags(flags: llvm::Flags) -> Flags {
    let is_finite = flags.contains(llvm::Flags::NO_NANS.with(llvm::Flags::NO_INFINITIES));
    Flags::CONTRACT.when(flags.contains(llvm::Flags::CONTRACT)) | Flags::KEEP_NAN.when(!is_finite)
}
