//! Atomics: the host's own where it has them, and otherwise a loop around compare-exchange.

use shadelift_ir::options::Feature;
use shadelift_ir::{AtomicOp, Builder, Flags, Instruction, Op, Result, Type, Value};

use super::Memory;
use super::homes::Home;

impl Memory<'_> {
    pub(super) fn atomic(
        &mut self,
        builder: &mut Builder,
        instruction: &Instruction,
        operands: &[Value],
    ) -> Result<Value> {
        let (op, ty) = (AtomicOp::from_detail(instruction.detail()), instruction.ty);
        let site = self.site(builder, instruction, operands, ty.bytes(), ty.bytes());
        if matches!(site.home, Home::Array { is_shared: false, .. }) {
            return Ok(self.private_atomic(builder, instruction, operands));
        }
        if ty == Type::B64 && !(self.host.has(Feature::Int64) && self.take(Feature::Int64Atomics)) {
            return Err(Feature::Int64Atomics.missing("a 64-bit atomic"));
        }
        let element = self.element(builder, &site, ty.bytes() / 4, 0);
        let mut native = |builder: &mut Builder, op: AtomicOp, data: [Value; 2]| {
            let atomic = site.instruction(Op::AtomicElement, ty, &element, op as u16);
            builder.emit(atomic, &[site.index, element.position, data[0], data[1]])
        };
        let is_buffer = !matches!(site.home, Home::Array { .. });
        let is_native = is_everywhere(op)
            || (op == AtomicOp::FAdd
                && ty == Type::B32
                && is_buffer
                && !self.is_strict
                && self.take(Feature::FloatAtomicAdd));
        let zero = builder.constant(ty, 0);
        Ok(builder.guarded(element.is_inside, zero, |builder| match op {
            _ if is_native => native(builder, op, [operands[2], operands[3]]),
            _ => exchange_until_won(builder, op, operands[2], &mut native),
        }))
    }

    /// Nobody else can see it, so a load and a store will do.
    fn private_atomic(
        &mut self,
        builder: &mut Builder,
        instruction: &Instruction,
        operands: &[Value],
    ) -> Value {
        let (op, ty) = (AtomicOp::from_detail(instruction.detail()), instruction.ty);
        let access = shadelift_ir::Access { count: 1, alignment: ty.bytes() as u8 };
        let plain = Instruction::new(Op::Load, ty).on(instruction.resource(), access.detail());
        let loaded = self.load(builder, &plain, operands);
        let old = builder.extract(loaded, 0);
        let new = updated(builder, op, old, [operands[2], operands[3]]);
        self.store(builder, &plain, &[operands[0], operands[1], new]);
        old
    }
}

/// Whether every host has it.
pub(crate) fn is_everywhere(op: AtomicOp) -> bool {
    use AtomicOp::{DecrementWrap, FAdd, FMax, FMin, IncrementWrap, SubSaturate};
    !matches!(op, IncrementWrap | DecrementWrap | SubSaturate | FAdd | FMin | FMax)
}

/// Does `op` with the load and the compare-exchange that `native` emits, and gives the old value.
pub(crate) fn exchange_until_won(
    builder: &mut Builder,
    op: AtomicOp,
    operand: Value,
    native: &mut dyn FnMut(&mut Builder, AtomicOp, [Value; 2]) -> Value,
) -> Value {
    let first_guess = native(builder, AtomicOp::Load, [Value::NONE; 2]);
    let guess = builder.variable(first_guess);
    let retry = builder.begin_loop();
    let expected = builder.get(guess);
    let new = updated(builder, op, expected, [operand, Value::NONE]);
    let found = native(builder, AtomicOp::CompareExchange, [new, expected]);
    builder.set(guess, found);
    let is_done = builder.equal(found, expected);
    builder.break_if(retry, is_done);
    builder.end_loop();
    builder.get(guess)
}

/// What `op` leaves in memory.
fn updated(
    builder: &mut Builder,
    op: AtomicOp,
    old: Value,
    [operand, comparand]: [Value; 2],
) -> Value {
    builder.float_flags = Flags::KEEP_NAN;
    if let Some(arithmetic) = op.arithmetic() {
        return builder.binary(arithmetic, old, operand);
    }
    match op {
        AtomicOp::Load => old,
        AtomicOp::CompareExchange => {
            let matches = builder.equal(old, comparand);
            builder.select(matches, operand, old)
        }
        AtomicOp::IncrementWrap => {
            let (is_below, next) =
                (builder.binary(Op::ULess, old, operand), builder.binary_with(Op::Add, old, 1));
            builder.keep_if(is_below, next)
        }
        AtomicOp::DecrementWrap => {
            // Zero wraps to all ones, which is past any operand.
            let previous = builder.binary_with(Op::Sub, old, 1);
            builder.binary(Op::UMin, previous, operand)
        }
        AtomicOp::SubSaturate => {
            let taken = builder.binary(Op::UMin, old, operand);
            builder.sub(old, taken)
        }
        _ => operand,
    }
}
