//! Values with Rust's operators, so that a formula reads as one and not as a list of builder calls.
//!
//! A number on the right of an operator is a constant of the left side's width. Shifts and the
//! comparisons without `signed` in their name are unsigned.

pub mod quad;

use std::cell::RefCell;
use std::ops;

use crate::{Builder, Flags, Instruction, Op, Routine, Signature, Type, Value};

/// The builder, shared by the terms of a formula.
#[derive(Clone, Copy)]
pub struct Code<'a>(&'a RefCell<&'a mut Builder>);

/// A value, with the builder that it is in.
#[derive(Clone, Copy)]
pub struct Term<'a> {
    pub code: Code<'a>,
    pub value: Value,
}

/// Evaluates `formula` on up to four operands. Those that are missing are absent.
pub fn compute(
    builder: &mut Builder,
    operands: &[Value],
    formula: impl for<'a> FnOnce([Term<'a>; 4]) -> Option<Term<'a>>,
) -> Option<Value> {
    let shared = RefCell::new(builder);
    formula(Code(&shared).terms(operands)).map(|term| term.value)
}

/// Runs `formula` with a builder that its terms share.
pub fn with_code<T>(builder: &mut Builder, formula: impl for<'a> FnOnce(Code<'a>) -> T) -> T {
    formula(Code(&RefCell::new(builder)))
}

/// Builds the body of a routine that returns what `formula` gives.
pub fn define<const PARAMETERS: usize, const RESULTS: usize>(
    builder: &mut Builder,
    parameters: &[Value],
    formula: impl for<'a> FnOnce([Term<'a>; PARAMETERS]) -> [Term<'a>; RESULTS],
) {
    let shared = RefCell::new(builder);
    let results = formula(Code(&shared).terms(parameters)).map(|term| term.value);
    shared.borrow_mut().return_values(&results);
}

/// Calls a routine.
pub fn call<'a, const PARAMETERS: usize, const RESULTS: usize>(
    routine: &'static Routine,
    arguments: [Term<'a>; PARAMETERS],
) -> [Term<'a>; RESULTS] {
    let code = arguments[0].code;
    let results = code.with(|builder| builder.call(routine, &arguments.map(|term| term.value)));
    results.map(|value| Term { code, value })
}

/// Calls a routine that has one result.
pub fn apply<'a, const PARAMETERS: usize>(
    routine: &'static Routine,
    arguments: [Term<'a>; PARAMETERS],
) -> Term<'a> {
    let [result] = call(routine, arguments);
    result
}

/// Applies `step` to `state` as often as `rounds` says, which is at least once.
pub fn repeat<'a, const N: usize>(
    rounds: Term<'a>,
    state: [Term<'a>; N],
    step: impl FnOnce([Term<'a>; N]) -> [Term<'a>; N],
) -> [Term<'a>; N] {
    let code = rounds.code;
    let declare = |term: Term<'_>| code.with(|builder| builder.variable(term.value));
    let read = |variable| code.term(|builder| builder.get(variable));
    let (counter, variables) = (declare(rounds), state.map(declare));
    let label = code.with(Builder::begin_loop);
    let next = step(variables.map(read));
    let remaining = read(counter) - 1;
    let is_done = remaining.equals(0);
    code.with(|builder| {
        builder.set(counter, remaining.value);
        for (&variable, term) in variables.iter().zip(next) {
            builder.set(variable, term.value);
        }
        builder.break_if(label, is_done.value);
        builder.end_loop();
    });
    variables.map(read)
}

impl<'a> Code<'a> {
    pub fn with<T>(self, action: impl FnOnce(&mut Builder) -> T) -> T {
        action(&mut self.0.borrow_mut())
    }

    pub fn term(self, make: impl FnOnce(&mut Builder) -> Value) -> Term<'a> {
        Term { code: self, value: self.with(make) }
    }

    pub fn constant(self, ty: Type, bits: u64) -> Term<'a> {
        self.term(|builder| builder.constant(ty, bits))
    }

    pub fn terms<const N: usize>(self, values: &[Value]) -> [Term<'a>; N] {
        std::array::from_fn(|position| Term {
            code: self,
            value: values.get(position).copied().unwrap_or_default(),
        })
    }
}

/// A term, or a constant that takes its width from its use.
pub trait Operand: Copy {
    fn value(self, builder: &mut Builder, ty: Type) -> Value;
}

impl Operand for Term<'_> {
    fn value(self, _: &mut Builder, _: Type) -> Value {
        self.value
    }
}

impl Operand for u64 {
    fn value(self, builder: &mut Builder, ty: Type) -> Value {
        builder.constant(ty, self)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $op:ident),*) => {$(
        impl<R: Operand> ops::$operator<R> for Term<'_> {
            type Output = Self;

            fn $method(self, right: R) -> Self {
                self.binary(Op::$op, right)
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Sub, Mul mul Mul, Div div UDiv, Rem rem URem);
operators!(Shl shl Shl, Shr shr UShr);
operators!(BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);

impl ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(Op::Not)
    }
}

impl ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.like(0) - self
    }
}

impl Term<'_> {
    pub fn ty(self) -> Type {
        self.code.with(|builder| builder.type_of(self.value))
    }

    pub fn upper_bound(self) -> u64 {
        self.code.with(|builder| builder.upper_bound(self.value))
    }

    pub fn as_constant(self) -> Option<u64> {
        self.code.with(|builder| builder.as_constant(self.value))
    }

    /// The operation that gives it, and that one's first operand.
    pub fn origin(self) -> Option<(Op, Self)> {
        self.code.with(|builder| {
            let definition = builder.function().definition(self.value)?;
            let value = *builder.function().operands(definition).first()?;
            Some((definition.op, Self { value, ..self }))
        })
    }

    /// A constant of the same width.
    pub fn like(self, bits: u64) -> Self {
        self.code.constant(self.ty(), bits)
    }

    /// A float constant of the same width.
    pub fn float(self, number: f64) -> Self {
        self.like(crate::float::encode(self.ty(), number))
    }

    pub fn unary(self, op: Op) -> Self {
        self.code.term(|builder| builder.unary(op, self.value))
    }

    pub fn binary(self, op: Op, right: impl Operand) -> Self {
        let ty = if op.signature() == Signature::Shift { Type::B32 } else { self.ty() };
        self.code.term(|builder| {
            let right = right.value(builder, ty);
            builder.binary(op, self.value, right)
        })
    }

    /// Any operation, with this term as its first operand.
    pub fn operation(self, op: Op, ty: Type, others: &[Self]) -> Self {
        let flags = self.code.with(|builder| builder.float_flags.when(op.is_float()));
        self.emit(Instruction::new(op, ty).with_flags(flags), others)
    }

    /// The host's own instruction, for operands that suit it. Later passes leave it alone.
    pub fn native(self, op: Op, ty: Type, others: &[Self]) -> Self {
        self.emit(Instruction::new(op, ty).with_flags(Flags::IN_BOUNDS), others)
    }

    fn emit(self, instruction: Instruction, others: &[Self]) -> Self {
        let mut operands = [self.value; 4];
        for (operand, other) in operands[1..].iter_mut().zip(others) {
            *operand = other.value;
        }
        self.code.term(|builder| builder.emit(instruction, &operands[..=others.len()]))
    }

    pub fn resize(self, ty: Type) -> Self {
        self.code.term(|builder| builder.resize(ty, self.value))
    }

    pub fn resize_signed(self, ty: Type) -> Self {
        self.code.term(|builder| builder.resize_signed(ty, self.value))
    }

    /// This term, but `replacement` where `condition` holds.
    pub fn unless(self, condition: Self, replacement: impl Operand) -> Self {
        let ty = self.ty();
        self.code.term(|builder| {
            let replacement = replacement.value(builder, ty);
            builder.select(condition.value, replacement, self.value)
        })
    }

    /// This term where `condition` holds, and else zero.
    pub fn only_if(self, condition: Self) -> Self {
        self.like(0).unless(condition, self)
    }

    pub fn equals(self, right: impl Operand) -> Self {
        self.binary(Op::Equal, right)
    }

    pub fn differs(self, right: impl Operand) -> Self {
        self.binary(Op::NotEqual, right)
    }

    pub fn below(self, right: impl Operand) -> Self {
        self.binary(Op::ULess, right)
    }

    pub fn above(self, right: impl Operand) -> Self {
        self.operand(right).below(self)
    }

    pub fn at_least(self, right: impl Operand) -> Self {
        self.operand(right).binary(Op::ULessEqual, self)
    }

    pub fn signed_below(self, right: impl Operand) -> Self {
        self.binary(Op::SLess, right)
    }

    /// Whether the highest bit is set.
    pub fn is_negative(self) -> Self {
        self.at_least(self.ty().sign_bit())
    }

    pub fn is_nan(self) -> Self {
        self.code.term(|builder| builder.is_nan(self.value))
    }

    pub fn min(self, right: impl Operand) -> Self {
        self.binary(Op::UMin, right)
    }

    pub fn max(self, right: impl Operand) -> Self {
        self.binary(Op::UMax, right)
    }

    fn operand(self, operand: impl Operand) -> Self {
        let ty = self.ty();
        self.code.term(|builder| operand.value(builder, ty))
    }
}
