//! Computes 8 and 16-bit integers in words.
//!
//! Each narrow value becomes the `truncate` of a word whose upper bits may be anything. Its users look
//! through that, and clean the upper bits only if they depend on them, so every `truncate` dies but
//! those that feed the host's 16-bit floats. Those floats come back through `zero_extend`.

use shadelift_ir::Type::{B8, B16, B32, B64};
use shadelift_ir::rewrite::{self, Pass};
use shadelift_ir::{
    Builder, Function, Instruction, Op, OpSet, Result, Shader, Signature, Type, Value,
};

use super::pair::Pair;
use super::term::{Term, compute};
use crate::Context;

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    if has_work(shader) { rewrite::apply(shader, context.builder, &mut Narrow) } else { Ok(()) }
}

fn has_work(shader: &Shader) -> bool {
    const NOT_FLOAT: OpSet = OpSet::ALL.without(OpSet::FLOAT);
    // Other arithmetic with a narrow operand has a narrow result too.
    const MIXED: OpSet = NOT_FLOAT
        .without(OpSet::between(Op::Add, Op::SMax))
        .without(OpSet::of(&[Op::Select, Op::Extract]));
    let census = shader.census();
    if census.has_type(B8) || !census.has_type(B16) {
        return census.has_type(B8);
    }
    let gives_halves =
        |&op: &Op| NOT_FLOAT.contains(op) && !MIXED.contains(op) && census.has_at(op, B16);
    Op::ALL.iter().any(gives_halves) || shader.has_instruction(MIXED, is_narrow_work)
}

/// Whether an instruction holds 16 bits other than as the host's float, or on its way to or from one.
fn is_narrow_work(function: &Function, instruction: &Instruction) -> bool {
    let is_host_float = |value| function.definition(value).is_some_and(|it| it.op.is_float());
    match (instruction.op, function.operands(instruction)) {
        (Op::Truncate, &[word]) if function.type_of(word) == B32 => false,
        (Op::ZeroExtend, &[half]) if instruction.ty == B32 && is_host_float(half) => false,
        (_, operands) => {
            instruction.ty == B16
                || operands.iter().any(|&operand| function.type_of(operand) == B16)
        }
    }
}

struct Narrow;

impl Pass for Narrow {
    fn replace(
        &mut self,
        builder: &mut Builder,
        instruction: &Instruction,
        operands: &[Value],
    ) -> Result<Option<Value>> {
        let Instruction { op, ty, .. } = *instruction;
        let is_concerned = self.splits(ty) || self.splits(builder.type_of(operands[0]));
        Ok(is_concerned
            .then(|| compute(builder, operands, |terms| in_words(op, ty, terms)))
            .flatten())
    }

    fn operations(&self) -> OpSet {
        OpSet::INTEGER
    }

    #[inline]
    fn may_replace(&self, function: &Function, instruction: &Instruction) -> bool {
        self.splits(instruction.ty)
            || self.splits(function.type_of(function.operands(instruction)[0]))
    }

    fn splits(&self, ty: Type) -> bool {
        matches!(ty, B8 | B16)
    }
}

/// A word with `narrow` in its low bits, and anything above them.
fn loose(narrow: Term<'_>) -> Term<'_> {
    match narrow.origin() {
        Some((Op::Truncate, wider)) => wider.resize(B32),
        _ => narrow.resize(B32),
    }
}

fn unsigned(narrow: Term<'_>) -> Term<'_> {
    loose(narrow) & narrow.ty().mask()
}

fn signed(narrow: Term<'_>) -> Term<'_> {
    let word = loose(narrow);
    if word.upper_bound() < narrow.ty().sign_bit() {
        return word;
    }
    word.operation(Op::SField, B32, &[word.like(0), word.like(narrow.ty().bits().into())])
}

fn in_words<'a>(op: Op, ty: Type, [first, second, third, _]: [Term<'a>; 4]) -> Option<Term<'a>> {
    let bits = u64::from(first.ty().bits());
    let extend = match op {
        Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Not | Op::Shl => loose,
        Op::SMulHigh | Op::SDiv | Op::SRem | Op::SShr | Op::SMin | Op::SMax => signed,
        Op::SLess | Op::SLessEqual | Op::SignExtend => signed,
        _ => unsigned,
    };
    let word = match (op, op.signature()) {
        (Op::Select, _) => loose(third).unless(first, loose(second)),
        (Op::Truncate, _) => loose(first),
        (Op::UMulHigh | Op::SMulHigh, _) => (extend(first) * extend(second)) >> bits,
        (Op::BitReverse, _) => loose(first).unary(op) >> (32 - bits),
        (Op::ZeroExtend, _) if ty == B64 => {
            return Some(Pair::zero_extended(extend(first)).whole());
        }
        (Op::SignExtend, _) => return Some(extend(first).resize_signed(ty)),
        (_, Signature::Convert) => extend(first),
        (_, Signature::Shift) => extend(first).binary(op, second & (bits - 1)),
        (_, Signature::Unary | Signature::Count) => extend(first).unary(op),
        _ => extend(first).binary(op, extend(second)),
    };
    Some(word.resize(ty))
}
