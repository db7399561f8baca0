//! Atomic updates: the IR's own where it has them, and otherwise a loop around compare-exchange.

use shadelift_ir::{AtomicOp, Builder, Error, Op, Value};

use super::Wave;
use crate::opcodes::{Condition, Operation, Type, Update};
use crate::semantics::Calculator;
use crate::state::Mode;

/// An update of a value in memory.
#[derive(Clone, Copy)]
pub(super) struct Atomic {
    pub(super) update: Update,
    pub(super) kind: Type,
    /// For floats under `strict`, the mode that they follow to the bit.
    exact: Option<Mode>,
}

impl Wave<'_, '_> {
    pub(super) fn atomic(&mut self, update: Update, kind: Type) -> Atomic {
        let is_exact = kind.is_float() && self.program.is_strict;
        if is_exact && self.mode.is_none() {
            self.builder.fail(unknown_mode());
        }
        Atomic { update, kind, exact: self.mode.filter(|_| is_exact) }
    }
}

pub(super) fn unknown_mode() -> Error {
    Error::unsupported("the float mode here depends on the path taken, or on data")
}

impl Atomic {
    /// Gives the old value. `emit` emits one of the IR's atomics with its operands.
    pub(super) fn perform(
        self,
        builder: &mut Builder,
        operands: [Value; 2],
        emit: impl FnOnce(&mut Builder, AtomicOp, [Value; 2]) -> Value,
    ) -> Value {
        if let Some(op) = self.native() {
            let second = if op.operand_count() == 2 { operands[1] } else { Value::NONE };
            return emit(builder, op, [operands[0], second]);
        }
        let guess = builder.constant(builder.type_of(operands[0]), 0);
        let seen = builder.variable(guess);
        let retry = builder.begin_loop();
        let old = builder.get(seen);
        let new = match self.exact {
            Some(mode) => self.updated_float(builder, mode, old, operands),
            None => updated(builder, self.update, old, operands[0], operands[1]),
        };
        let found = emit(builder, AtomicOp::CompareExchange, [new, old]);
        builder.set(seen, found);
        // Out of range it finds zero, so that ends too.
        let is_done = builder.equal(found, old);
        builder.break_if(retry, is_done);
        builder.end_loop();
        builder.get(seen)
    }

    fn native(self) -> Option<AtomicOp> {
        let by_type = |float, signed, unsigned| match self.kind {
            kind if kind.is_float() => float,
            kind if kind.is_signed() => signed,
            _ => unsigned,
        };
        Some(match self.update {
            Update::Exchange => AtomicOp::Exchange,
            _ if self.exact.is_some() => return None,
            Update::CompareExchange if !self.kind.is_float() => AtomicOp::CompareExchange,
            Update::Add => by_type(AtomicOp::FAdd, AtomicOp::Add, AtomicOp::Add),
            Update::Min => by_type(AtomicOp::FMin, AtomicOp::SMin, AtomicOp::UMin),
            Update::Max => by_type(AtomicOp::FMax, AtomicOp::SMax, AtomicOp::UMax),
            Update::Subtract => AtomicOp::Sub,
            Update::SubtractClamped => AtomicOp::SubSaturate,
            Update::And => AtomicOp::And,
            Update::Or => AtomicOp::Or,
            Update::Xor => AtomicOp::Xor,
            Update::Increment => AtomicOp::IncrementWrap,
            Update::Decrement => AtomicOp::DecrementWrap,
            _ => return None,
        })
    }

    /// As measured: denormals follow the mode, but NaNs are as in IEEE mode, and sums round to nearest.
    fn updated_float(
        self,
        builder: &mut Builder,
        mode: Mode,
        old: Value,
        [operand, second]: [Value; 2],
    ) -> Value {
        let mode = Mode(mode.0 & !Mode::ROUNDING | Mode::IEEE);
        let mut calculator = Calculator::floats(builder, [self.kind; 2], mode, true);
        let operation = match self.update {
            Update::Add => Operation::Add,
            Update::Min => Operation::Min,
            Update::Max => Operation::Max,
            _ => {
                let is_equal = calculator.compare_flushed(Condition::Equal, old, second);
                return builder.select(is_equal, operand, old);
            }
        };
        calculator.apply(operation, [operand, old, Value::NONE])
    }
}

fn updated(
    builder: &mut Builder,
    update: Update,
    old: Value,
    operand: Value,
    second: Value,
) -> Value {
    match update {
        Update::CompareExchange => {
            let is_equal = builder.binary(Op::FEqual, old, second);
            builder.select(is_equal, operand, old)
        }
        Update::MaskOr => {
            let kept = builder.not(operand);
            let kept = builder.and(old, kept);
            builder.or(kept, second)
        }
        Update::Wrap => {
            let (lowered, raised) = (builder.sub(old, operand), builder.add(old, second));
            let fits = builder.binary(Op::ULessEqual, operand, old);
            builder.select(fits, lowered, raised)
        }
        Update::ExchangeMarked => {
            let (old, new) = (builder.unpack(old), builder.unpack(operand));
            let [low, high] = [0, 1].map(|index| {
                let (is_marked, bare) = (
                    builder.binary_with(Op::SLess, new[index], 0),
                    builder.bits(new[index], 0, 31),
                );
                builder.select(is_marked, bare, old[index])
            });
            builder.pack(low, high)
        }
        _ => builder.sub(operand, old),
    }
}
