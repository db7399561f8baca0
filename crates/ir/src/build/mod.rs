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
mod control;
mod fold;
mod known;
mod numbering;
mod resources;
mod routine;
mod samples;
mod sweep;
mod variables;

use rustc_hash::FxHashMap;

pub use control::Label;
pub use resources::Place;
pub use routine::Routine;
pub use variables::Variable;

use crate::{
    Effect, Error, Flags, Function, Instruction, Interface, Op, Result, Shader, Type, Value,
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
    /// The scope of each instruction of `function`.
    scope_of: Vec<u32>,
    constants: FxHashMap<(Type, u64), Value>,
    numbering: numbering::Table,
    control: control::State,
    variables: variables::State,
    routines: routine::Directory,
    sweep: sweep::Buffers,
    spare: Vec<Function>,
    /// The first error met in a method that has no way to return one.
    error: Option<Error>,
    pub(crate) copier_buffers: crate::rewrite::Buffers,
}

impl Builder {
    /// Starts the entry point of a new shader. Whatever was being built is dropped.
    pub fn begin(&mut self, interface: Interface) {
        self.interface = interface;
        self.error = None;
        self.routines.restart(&[]);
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
        self.scope_of.clear();
        self.constants.clear();
        self.numbering.clear();
        self.control.clear();
        self.variables.clear();
        self.sweep.header_phis.clear();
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
    pub fn check(&self) -> Result<()> {
        self.error.clone().map_or(Ok(()), Err)
    }

    /// The constant with the low bits of `bits`.
    #[inline]
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let key = (ty, bits & ty.mask());
        *self.constants.entry(key).or_insert_with(|| {
            self.function.constants.push(key);
            Value::pooled(self.function.constants.len() - 1)
        })
    }

    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        self.function.constant(value)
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

    /// As [`Self::emit`], for an instruction that holds its operands.
    pub(crate) fn emit_inline(&mut self, mut instruction: Instruction) -> Value {
        if !self.is_reachable() {
            return self.constant(instruction.ty, 0);
        }
        let is_arithmetic = instruction.op.is_arithmetic();
        let folded = match is_arithmetic {
            true => self.fold_arithmetic(&mut instruction),
            false => self.fold_special(&instruction),
        };
        match folded {
            Some(value) => value,
            None if is_arithmetic || self.may_merge(&instruction) => self.merge(instruction),
            None => self.append(instruction),
        }
    }

    fn emit_pooled(&mut self, instruction: Instruction, operands: &[Value]) -> Value {
        if !self.is_reachable() {
            return self.constant(instruction.ty, 0);
        }
        if let Some(value) = self.evaluated(&instruction, operands) {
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
        let index = self.function.instructions.len();
        self.function.instructions.push(Instruction { origin: self.origin, ..instruction });
        self.scope_of.push(self.control.scope());
        if index + 1 == self.instruction_limit {
            self.fail_for_size();
        }
        Value::result_of(index)
    }

    fn append_with(&mut self, instruction: Instruction, operands: &[Value]) -> Value {
        let instruction = self.function.attach(instruction, operands);
        self.append(instruction)
    }

    #[cold]
    fn fail_for_size(&mut self) {
        let limit = self.instruction_limit;
        self.fail(Error::limit(format!("the shader grows past {limit} IR instructions")));
    }

    /// Whether `value` may be used here.
    #[inline]
    pub fn is_in_scope(&self, value: Value) -> bool {
        value.instruction().is_none_or(|index| self.control.is_open(self.scope_of[index]))
    }
}
