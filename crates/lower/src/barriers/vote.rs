//! Asks whether a condition holds anywhere in the workgroup, with an answer that is provably uniform.
//!
//! Votes are numbered, and an invocation says yes by writing the number to one word of workgroup memory.
//! So the word is never cleared, and a vote costs only the two barriers of a uniform load.

use shadelift_ir::analysis::UNIFORM_LOAD_BARRIER;
use shadelift_ir::interface::{Resource, ResourceKind, Space};
use shadelift_ir::{AtomicOp, Builder, Flags, Instruction, Op, ResourceId, Type, Value, Variable};

#[derive(Clone, Copy)]
pub(super) struct Vote {
    word: ResourceId,
    number: Variable,
    /// `atomic`, or its lowered form.
    atomic: Op,
}

impl Vote {
    /// It must come before all control flow.
    pub fn new(builder: &mut Builder, atomic: Op) -> Self {
        let name = if atomic == Op::Atomic { "wave_vote" } else { "vote" };
        let kind = ResourceKind::Memory { space: Space::Workgroup, size: Type::B32.bytes() };
        let word = builder.add_resource(Resource::new(name, kind));
        let zero = builder.u32(0);
        let vote = Self { word, number: builder.variable(zero), atomic };
        vote.access(builder, AtomicOp::Store, zero);
        builder.barrier(UNIFORM_LOAD_BARRIER);
        vote
    }

    /// The whole workgroup must run this together.
    pub fn any(self, builder: &mut Builder, condition: Value) -> Value {
        let previous = builder.get(self.number);
        let number = builder.binary_with(Op::Add, previous, 1);
        builder.set(self.number, number);
        builder.when(condition, |builder| self.access(builder, AtomicOp::Store, number));
        builder.barrier(UNIFORM_LOAD_BARRIER);
        let last_yes = self.access(builder, AtomicOp::Load, Value::NONE);
        builder.barrier(UNIFORM_LOAD_BARRIER);
        builder.equal(last_yes, number)
    }

    fn access(self, builder: &mut Builder, op: AtomicOp, operand: Value) -> Value {
        let instruction = Instruction::new(self.atomic, Type::B32).on(self.word, op as u16);
        let start = builder.u32(0);
        builder.emit(
            instruction.with_flags(Flags::IN_BOUNDS),
            &[Value::NONE, start, operand, Value::NONE],
        )
    }
}
