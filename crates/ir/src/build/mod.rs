//! The builder: the only way to make code.
//!
//! It folds constants and identities, merges equal values, drops unreachable code, and turns
//! [`Variable`]s into phis. So a front end or a pass emits the plain, literal thing, and nothing is
//! ever optimised "until it stops changing".
//!
//! ```
//! use shadelift_ir::{Builder, Interface, Op};
//!
//! let mut builder = Builder::default();
//! builder.begin(Interface::default());
//! let (two, three) = (builder.u32(2), builder.u32(3));
//! let sum = builder.binary(Op::Add, two, three);
//! assert_eq!(builder.as_constant(sum), Some(5));
//! assert!(builder.finish().unwrap().entry().instructions.is_empty());
//! ```

mod arithmetic;
mod constants;
mod control;
mod fold;
mod known;
mod numbering;
mod reopen;
mod resources;
mod routine;
mod samples;
mod sweep;
mod variables;

pub use control::Label;
pub use resources::Place;
pub use routine::Routine;
pub use variables::Variable;

use self::numbering::Links;
use crate::{
    Effect, Error, Flags, Function, Head, Instruction, Interface, Op, Result, Shader, Type, Value,
};

/// Builds one shader at a time, and keeps its buffers from one to the next.
#[derive(Default)]
pub struct Builder {
    /// The interface of the shader being built.
    pub interface: Interface,
    /// The offset in the input that new instructions are marked with.
    pub origin: u32,
    /// The flags that new float arithmetic gets.
    pub float_flags: Flags,
    /// A function that grows past this many instructions is refused. Zero means no limit.
    pub instruction_limit: usize,
    function: Function,
    /// For each instruction of `function`.
    links: Vec<Links>,
    constants: constants::Index,
    numbering: numbering::Table,
    control: control::State,
    variables: variables::State,
    routines: routine::Directory,
    lookups: resources::Lookups,
    sweep: sweep::Buffers,
    spare: Vec<Function>,
    /// The first error met in a method that has no way to return one.
    error: Option<Error>,
    pub(crate) rewrite_buffers: crate::rewrite::Buffers,
}

impl Builder {
    /// Sets [`Self::instruction_limit`] for the next step of a translation.
    pub fn set_limit(&mut self, instructions: u32) {
        self.instruction_limit = instructions as usize;
    }

    /// Whether its buffers are far larger than a usual shader needs.
    pub fn has_grown_large(&self) -> bool {
        const INSTRUCTIONS: usize = 1 << 16;
        self.links.capacity().max(self.variables.capacity()) > INSTRUCTIONS
    }

    /// Starts the entry point of a new shader. Whatever was being built is dropped.
    pub fn begin(&mut self, interface: Interface) {
        self.interface = interface;
        self.error = None;
        self.routines.restart(&[]);
        self.lookups.clear();
        self.begin_function();
    }

    /// Ends the entry point, builds the routines that it called, and removes dead code.
    pub fn finish(&mut self) -> Result<Shader> {
        let mut functions = vec![self.finish_function()?];
        self.build_routines(&mut functions)?;
        Ok(Shader { interface: std::mem::take(&mut self.interface), functions })
    }

    /// Takes back the buffers of a shader that is no longer needed.
    pub fn recycle(&mut self, shader: Shader) {
        shader.functions.into_iter().rev().for_each(|function| self.recycle_function(function));
    }

    pub(crate) fn recycle_function(&mut self, function: Function) {
        const KEPT: usize = 16;
        if self.spare.len() < KEPT {
            self.spare.push(function);
        }
    }

    pub(crate) fn begin_function(&mut self) {
        self.function.clear();
        self.links.clear();
        self.constants.clear();
        self.numbering.clear();
        self.control.clear();
        self.variables.clear();
        self.sweep.clear();
        self.origin = 0;
        self.float_flags = Flags::NONE;
    }

    /// The code so far, to look at the definitions of values. Its markers are not linked yet.
    #[inline]
    pub fn function(&self) -> &Function {
        &self.function
    }

    /// Makes [`Self::finish`] fail with `error`, unless an earlier one is waiting. Nothing more is built.
    #[cold]
    pub fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error.at(self.origin as usize));
        self.control.abandon();
    }

    /// The error that [`Self::finish`] will give, so that a long job can stop early.
    #[inline]
    pub fn check(&self) -> Result<()> {
        self.error.as_ref().map_or(Ok(()), |error| Err(error.clone()))
    }

    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        self.function.type_of(value)
    }

    /// Adds any instruction but control flow, or finds a value that makes it needless.
    /// Where the code is unreachable nothing is added, and the result is a zero.
    #[inline]
    pub fn emit(&mut self, instruction: Instruction, operands: &[Value]) -> Value {
        debug_assert!(
            instruction.op.effect() != Effect::Control,
            "{:?} has its own method",
            instruction.op
        );
        match instruction.with_operands(operands) {
            Some(instruction) => self.emit_inline(instruction),
            None => self.emit_pooled(instruction, operands),
        }
    }

    /// As [`Self::emit`], for an instruction that holds its operands. It goes on in registers: an
    /// instruction that is put together in memory stalls the first load of more than a field.
    #[inline]
    pub(crate) fn emit_inline(&mut self, instruction: Instruction) -> Value {
        let (head, [first, second, third]) = (instruction.head(), instruction.slots);
        match head.count {
            2 if head.op.is_float() => self.emit_float_binary(head, first, second),
            2 if head.op.is_arithmetic() => self.emit_integer_binary(head, first, second),
            _ if head.op.is_arithmetic() => self.emit_arithmetic(head, first, second, third),
            _ => self.emit_special(head, first, second, third),
        }
    }

    #[inline(never)]
    fn emit_float_binary(&mut self, head: Head, first: Value, second: Value) -> Value {
        let [left, right] = fold::in_order(head.op, first, second);
        let is_negated = |value| self.function.operands_of(value, Op::FNeg).is_some();
        let may_fold = left.later(right).instruction().is_none()
            || (head.op == Op::FAdd && (is_negated(left) || is_negated(right)));
        match may_fold || !self.is_reachable() {
            true => self.emit_arithmetic(head, left, right, Value::NONE),
            false => self.merge(head, left, right, Value::NONE),
        }
    }

    #[inline(never)]
    fn emit_integer_binary(&mut self, head: Head, first: Value, second: Value) -> Value {
        let [left, right] = fold::in_order(head.op, first, second);
        if left.later(right).instruction().is_none() || !self.is_reachable() {
            return self.emit_arithmetic(head, left, right, Value::NONE);
        }
        let folded = self.fold_binary(head.op, left, right);
        folded.unwrap_or_else(|| self.merge(head, left, right, Value::NONE))
    }

    /// Any arithmetic, with its operands in order.
    #[inline(never)]
    fn emit_arithmetic(
        &mut self,
        mut head: Head,
        first: Value,
        second: Value,
        third: Value,
    ) -> Value {
        if !self.is_reachable() {
            return self.constant(head.ty, 0);
        }
        if matches!(head.op, Op::FNeg | Op::FAbs) {
            head.flags = Flags::NONE;
        }
        let folded = self.fold_arithmetic(head, [first, second, third]);
        folded.unwrap_or_else(|| self.merge(head, first, second, third))
    }

    #[inline(never)]
    fn emit_special(&mut self, head: Head, first: Value, second: Value, third: Value) -> Value {
        if !self.is_reachable() {
            return self.constant(head.ty, 0);
        }
        let instruction = head.with_slots([first, second, third]);
        match self.fold_special(&instruction) {
            Some(value) => value,
            None if self.may_merge(&instruction) => self.merge(head, first, second, third),
            None => self.append(instruction),
        }
    }

    fn emit_pooled(&mut self, instruction: Instruction, operands: &[Value]) -> Value {
        if !self.is_reachable() {
            return self.constant(instruction.ty, 0);
        }
        if let Some(value) = self.evaluated(instruction.head(), operands) {
            return value;
        }
        if self.may_merge(&instruction) {
            self.merge_pooled(instruction, operands)
        } else {
            self.append_with(instruction, operands)
        }
    }

    #[inline]
    fn may_merge(&self, instruction: &Instruction) -> bool {
        match instruction.op.effect() {
            Effect::Pure => instruction.op != Op::Bundle,
            // The lanes that get here together were all at the earlier one, and the others may give anything.
            Effect::Convergent => instruction.op == Op::Shuffle,
            Effect::Reads if instruction.op == Op::BufferSize => true,
            Effect::Reads if instruction.op.has_resource() => {
                !self.interface[instruction.resource()].writable
                    && !instruction.flags.contains(Flags::VOLATILE)
            }
            _ => false,
        }
    }

    /// Adds an instruction that has its operands, as it is.
    #[inline]
    pub(crate) fn append(&mut self, instruction: Instruction) -> Value {
        let links = Links::new(self.control.scope());
        self.push(Instruction { origin: self.origin, ..instruction }, links)
    }

    /// Whether one more instruction can be added with no call, which would cost the caller its registers.
    #[inline(always)]
    fn has_room(&self) -> bool {
        let code = &self.function.instructions;
        code.len() != code.capacity()
            && self.links.len() != self.links.capacity()
            && code.len() + 1 != self.instruction_limit
    }

    #[inline(always)]
    fn push(&mut self, instruction: Instruction, links: Links) -> Value {
        let index = self.function.instructions.len();
        self.function.instructions.push(instruction);
        self.links.push(links);
        if index + 1 == self.instruction_limit {
            self.fail_for_size();
        }
        Value::result_of(index)
    }

    #[inline]
    fn append_with(&mut self, instruction: Instruction, operands: &[Value]) -> Value {
        let instruction = self.function.attach(instruction, operands);
        self.append(instruction)
    }

    #[cold]
    fn fail_for_size(&mut self) {
        let limit = self.instruction_limit;
        self.fail(Error::limit(format!(
            "the shader grows past the {limit} of `limits.ir_instructions`"
        )));
    }

    /// Whether `value` may be used here.
    #[inline]
    pub fn is_in_scope(&self, value: Value) -> bool {
        value.instruction().is_none_or(|index| self.control.is_open(self.links[index].scope))
    }
}

const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

/// A place among `count`, which is a power of two, by Fibonacci hashing.
#[inline]
fn scatter(key: u64, count: usize) -> usize {
    (key.wrapping_mul(GOLDEN_RATIO) >> (64 - count.ilog2())) as usize
}
