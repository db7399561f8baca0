//! `air.atomic.global.*` and `air.atomic.local.*`. Metal's atomics are relaxed, as are the IR's.

use shadelift_ir::{AtomicOp, Error, Result, Type, Value};

use super::Access;
use crate::lift::Lifter;
use crate::lift::intrinsics::Call;
use crate::lift::numbers::Sign;
use crate::lift::values::{Kind, Run, mismatch};

impl Lifter<'_> {
    /// The operation of this name, on numbers of the given kind.
    pub(in crate::lift) fn atomic_operation(
        name: &str,
        sign: Sign,
        kind: Kind,
    ) -> Result<AtomicOp> {
        Ok(match (name, kind.is_float()) {
            ("load", _) => AtomicOp::Load,
            ("store", _) => AtomicOp::Store,
            ("xchg" | "exchange", _) => AtomicOp::Exchange,
            ("cmpxchg" | "compare_exchange_weak", _) => AtomicOp::CompareExchange,
            ("add", false) => AtomicOp::Add,
            ("sub", false) => AtomicOp::Sub,
            ("and", false) => AtomicOp::And,
            ("or", false) => AtomicOp::Or,
            ("xor", false) => AtomicOp::Xor,
            ("min", false) => sign.pick(AtomicOp::UMin, AtomicOp::SMin),
            ("max", false) => sign.pick(AtomicOp::UMax, AtomicOp::SMax),
            ("add" | "sub", true) => AtomicOp::FAdd,
            ("min", true) => AtomicOp::FMin,
            ("max", true) => AtomicOp::FMax,
            _ => {
                return Err(Error::unsupported(format!(
                    "the atomic operation `{name}` is not known"
                )));
            }
        })
    }

    pub(in crate::lift) fn atomic(&mut self, call: &Call<'_>) -> Result<Run> {
        let name = call.suffix.split('.').nth(1).unwrap_or_default();
        let pointer = self.pointer(call.argument(0)?)?;
        let operand = match name {
            "load" => None,
            "cmpxchg" => Some(call.argument(2)?),
            _ => Some(call.argument(1)?),
        };
        let ty = operand.map_or(call.ty, |operand| self.type_of(operand));
        let kind = self.lane_kind(ty)?;
        let op = Self::atomic_operation(name, call.sign(), kind)?;
        if kind.is_pointer() || ![32, 64].contains(&kind.bits()) || self.leaves_of(ty)?.len() != 1 {
            return mismatch();
        }
        let mut operand = operand
            .map(|operand| self.operand(operand))
            .transpose()?
            .map_or(Value::NONE, |run| self.at(run, 0).value);
        if name == "sub" && kind.is_float() {
            operand = self.builder.unary(shadelift_ir::Op::FNeg, operand);
        }
        // Compare-exchange keeps the expected value in a variable, which gets the one that was found.
        let expected = match op {
            AtomicOp::CompareExchange => {
                Some(Access::new(self.pointer(call.argument(1)?)?, kind.bytes()))
            }
            _ => None,
        };
        let comparand = expected
            .map(|access| self.load(access, ty))
            .transpose()?
            .map_or(Value::NONE, |run| self.at(run, 0).value);
        let old = self.through(pointer, ty, &mut |lifter, root| {
            lifter.give_memory(root);
            lifter.mark_written(root)?;
            let place = lifter.place(root, Access::new(pointer, kind.bytes()))?;
            let old = lifter.builder.atomic(op, place, kind.width(), operand, comparand);
            Ok(lifter.single(if op == AtomicOp::Store { operand } else { old }))
        })?;
        if let Some(expected) = expected {
            self.store(expected, old, ty)?;
        }
        let result = self.leaves_of(call.ty)?;
        Ok(match self.leaves[result.range()] {
            [] => Run::default(),
            [leaf] if leaf.kind.width() == Type::B1 && comparand.is_some() => {
                let succeeded = self.builder.equal(self.at(old, 0).value, comparand);
                self.single(succeeded)
            }
            _ => old,
        })
    }
}
