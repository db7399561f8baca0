//! Decides who computes each float operation: the host, the host at 32 bits, or software.
//!
//! Afterwards, conversions to and from integers are between 32 and 64-bit types that the host has. Halves
//! are left only in `fadd`, `fsub`, `fmul`, `fdiv`, `ffma`, `fneg`, `fabs` and, if the host's is exact,
//! in `fconvert` to and from singles.

use shadelift_ir::Type::{B8, B16, B32, B64};
use shadelift_ir::options::Feature;
use shadelift_ir::rewrite::{self, Pass};
use shadelift_ir::{
    Builder, Class, Flags, Function, Instruction, Op, OpSet, Result, Shader, Type, Value,
};

use super::software;
use super::term::{Term, compute};
use crate::Context;

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    let mut floats = Floats::new(shader, context);
    rewrite::apply_if_needed(shader, context.builder, &mut floats)
}

/// The operations that the shader may have in a form that not every host takes.
fn suspects(shader: &Shader, is_strict: bool) -> OpSet {
    const ALL: OpSet =
        OpSet::FLOAT.union(OpSet::between(Op::DerivativeXCoarse, Op::DerivativeYFine));
    let census = shader.census();
    if is_strict || [B8, B16, B64].into_iter().all(|ty| !census.has_type(ty)) {
        return ALL.when(is_strict);
    }
    let mut suspects = ALL;
    for &op in Op::ALL.iter().filter(|op| op.is_float_to_same()) {
        if !census.has_at(op, B16) && !census.has_at(op, B64) {
            suspects = suspects.without(OpSet::of(&[op]));
        }
    }
    suspects
}

pub(crate) struct Floats {
    operations: OpSet,
    is_strict: bool,
    has_halves: bool,
    converts_halves: bool,
    rounds_firmly: bool,
    has_doubles: bool,
    has_long_integers: bool,
}

impl Pass for Floats {
    fn operations(&self) -> OpSet {
        self.operations
    }

    #[inline]
    fn may_replace(&self, function: &Function, instruction: &Instruction) -> bool {
        self.changes(function, instruction, function.operands(instruction))
    }

    fn replace(
        &mut self,
        builder: &mut Builder,
        instruction: &Instruction,
        operands: &[Value],
    ) -> Result<Option<Value>> {
        let Instruction { op, ty, flags, .. } = *instruction;
        if !self.changes(builder.function(), instruction, operands) {
            return Ok(None);
        }
        let flushes =
            self.is_strict && flags.contains(Flags::FLUSH) && !matches!(op, Op::FNeg | Op::FAbs);
        let definition = op.definition();
        Ok(compute(builder, operands, |[first, second, third, _]| {
            let flush = |term, class| {
                if flushes && class == Class::Float { software::flushed(term) } else { term }
            };
            let operands = [first, second, third].map(|term| flush(term, definition.operand_class));
            Some(flush(self.evaluate(op, ty, operands), definition.result_class))
        }))
    }
}

impl Floats {
    pub fn new(shader: &Shader, context: &Context<'_>) -> Self {
        let (host, is_strict) = (context.host, context.options.strict);
        let has_halves = !is_strict && host.has(Feature::Float16);
        Self {
            operations: suspects(shader, is_strict),
            is_strict,
            has_halves,
            converts_halves: has_halves && host.has(Feature::ExactFloat16),
            rounds_firmly: host.has(Feature::FirmRounding),
            has_doubles: !is_strict && host.has(Feature::Float64) && host.has(Feature::Int64),
            has_long_integers: host.has(Feature::Int64),
        }
    }

    /// Whether this is float arithmetic that the host cannot take as it is.
    #[inline]
    pub fn changes(
        &self,
        function: &Function,
        instruction: &Instruction,
        operands: &[Value],
    ) -> bool {
        let Instruction { op, ty, flags, .. } = *instruction;
        if !op.is_float() {
            return ty == B16 && op.is_derivative();
        }
        let is_everyday = ty == B32 && op.is_float_to_same() && !self.is_strict;
        !is_everyday
            && !flags.contains(Flags::IN_BOUNDS)
            && !self.is_for_host(function, op, ty, operands[0])
    }

    fn is_for_host(&self, function: &Function, op: Op, ty: Type, first: Value) -> bool {
        match (op, function.type_of(first), ty) {
            (Op::FConvert, B16, B32) => self.converts_halves,
            (Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FFma, B16, _) => self.has_halves,
            (Op::FNeg | Op::FAbs, B16, _) => {
                function.definition(first).is_some_and(|it| it.op.is_float())
            }
            (_, B8 | B16, _) | (_, _, B8 | B16) => false,
            (Op::FConvert, ..) => self.has_doubles,
            (Op::FToSigned | Op::FToUnsigned, source, _) => self.converts(source, ty),
            (Op::SignedToF | Op::UnsignedToF, source, _) => self.converts(ty, source),
            (_, source, _) => self.is_native(source),
        }
    }

    fn evaluate<'a>(&self, op: Op, ty: Type, operands: [Term<'a>; 3]) -> Term<'a> {
        let first = operands[0];
        match op {
            Op::FConvert => self.convert(first, ty),
            // The builder has a short form of the two together, whose result needs no rounding.
            Op::FToHalfTowardZero if self.converts_halves => {
                self.convert(first.operation(op, ty, &[]).operation(Op::FConvert, B32, &[]), ty)
            }
            Op::FToHalfTowardZero => software::half_toward_zero(first),
            Op::FToSigned | Op::FToUnsigned => self.integer_of(op, first, ty),
            Op::SignedToF | Op::UnsignedToF => self.float_of(op, first, ty),
            _ if first.ty() == B16 => self.on_halves(op, ty, operands),
            _ if self.is_native(first.ty()) || op.is_derivative() => by_host(op, ty, operands),
            _ => software::evaluate(op, operands)
                .unwrap_or_else(|| software::transcendental(op, first)),
        }
    }

    /// Whether the host computes singles or doubles.
    fn is_native(&self, ty: Type) -> bool {
        if ty == B64 { self.has_doubles } else { !self.is_strict }
    }

    fn on_halves<'a>(&self, op: Op, ty: Type, operands: [Term<'a>; 3]) -> Term<'a> {
        let is_host_value = operands[0].origin().is_some_and(|(made_by, _)| made_by.is_float());
        let in_software = match op {
            Op::FNeg | Op::FAbs if is_host_value => return by_host(op, ty, operands),
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FFma if self.has_halves => {
                return by_host(op, ty, operands);
            }
            Op::FNeg | Op::FAbs => true,
            // These cost less on the bits than two conversions do.
            Op::FEqual | Op::FLess | Op::FLessEqual | Op::FMin | Op::FMax | Op::FSaturate => {
                !self.converts_halves
            }
            _ => self.is_strict,
        };
        if in_software && let Some(result) = software::evaluate(op, operands) {
            return result;
        }
        // A single has more than twice the digits, so rounding again does no harm.
        let singles =
            operands.map(|half| if half.value.is_some() { self.convert(half, B32) } else { half });
        if ty == Type::B1 {
            return self.evaluate(op, ty, singles);
        }
        let result = self.convert(self.evaluate(op, B32, singles), B16);
        if op != Op::FFract {
            return result;
        }
        let one = result.float(1.0);
        result.unless(result.equals(one), one - 1)
    }

    fn convert<'a>(&self, number: Term<'a>, ty: Type) -> Term<'a> {
        let is_native = match (number.ty(), ty) {
            (B16, B64) => return self.convert(self.convert(number, B32), ty),
            (B16, B32) | (B32, B16) => self.converts_halves,
            (B64, B16) => false,
            _ => self.has_doubles,
        };
        let is_constant = number.as_constant().is_some();
        if is_native && ty == B16 && !is_constant {
            rounded_to_half(number, self.rounds_firmly)
        } else if is_native || is_constant {
            number.operation(Op::FConvert, ty, &[])
        } else {
            software::convert(number, ty)
        }
    }

    fn converts(&self, float: Type, integer: Type) -> bool {
        self.is_native(float) && (integer == B32 || self.has_long_integers)
    }

    fn integer_of<'a>(&self, op: Op, number: Term<'a>, ty: Type) -> Term<'a> {
        let is_signed = op == Op::FToSigned;
        if number.ty() == B16 {
            self.integer_of(op, self.convert(number, B32), ty)
        } else if ty < B32 && is_signed {
            let word = self.integer_of(op, number, B32);
            let largest = ty.sign_bit() - 1;
            word.binary(Op::SMin, largest).binary(Op::SMax, !largest).resize(ty)
        } else if ty < B32 {
            self.integer_of(op, number, B32).min(ty.mask()).resize(ty)
        } else if self.converts(number.ty(), ty) {
            number.operation(op, ty, &[])
        } else {
            software::to_integer(number, is_signed, ty)
        }
    }

    fn float_of<'a>(&self, op: Op, integer: Term<'a>, ty: Type) -> Term<'a> {
        let is_signed = op == Op::SignedToF;
        if ty == B16 {
            // Every integer that a single must round is far past the largest half.
            self.convert(self.float_of(op, integer, B32), ty)
        } else if integer.ty() < B32 {
            let word = if is_signed { integer.resize_signed(B32) } else { integer.resize(B32) };
            self.float_of(op, word, ty)
        } else if self.converts(ty, integer.ty()) {
            integer.operation(op, ty, &[])
        } else {
            software::from_integer(integer, is_signed, ty)
        }
    }
}

/// NVIDIA's driver 580 skips a rounding that is widened again, even if told not to. So unless the host is
/// firm, the half passes through an integer operation, which changes only the payload of a NaN.
fn rounded_to_half(single: Term<'_>, is_firm: bool) -> Term<'_> {
    const NEGATIVE_QUIET_NAN: u64 = 0xfe00;
    let half = single.code.term(|builder| {
        let flags = builder.float_flags | Flags::IN_BOUNDS;
        builder.emit(Instruction::new(Op::FConvert, B16).with_flags(flags), &[single.value])
    });
    if is_firm { half } else { half.resize(B32).min(NEGATIVE_QUIET_NAN).resize(B16) }
}

fn by_host<'a>(op: Op, ty: Type, operands: [Term<'a>; 3]) -> Term<'a> {
    let count = operands.iter().filter(|operand| operand.value.is_some()).count();
    operands[0].operation(op, ty, &operands[1..count])
}
