//! Copies a function through the [`Builder`].
//!
//! The copy turns every phi into a variable, which the builder turns back. So a pass may add or fold
//! control flow freely, and never touches a phi.

use super::{Pass, Successor, is_opaque};
use crate::{
    Builder, Flags, Function, Instruction, Label, Op, OpSet, Result, Type, Value, Variable,
};

/// What drives a copier through its function.
pub(super) type Body<'a> = dyn FnMut(&mut Copier<'_>, &mut Builder) -> Result<()> + 'a;

/// Replaces the function at `index` by what `body` builds. It keeps its signature for now. The result is
/// the parameters and results that it has with the types of `split` in words.
pub(super) fn run(
    functions: &mut [Function],
    index: usize,
    split: [bool; 3],
    builder: &mut Builder,
    body: &mut Body<'_>,
) -> Result<[Vec<Type>; 2]> {
    builder.begin_function();
    let mut copier = Copier { split, ..Copier::new(functions, index, builder) };
    body(&mut copier, builder)?;
    let mut function = builder.finish_function()?;
    let signature = [&copier.source.parameters, &copier.source.results]
        .map(|types| types.iter().flat_map(|&ty| copier.carriers(ty)).collect());
    builder.rewrite_buffers = copier.buffers;
    function.take_heading(&mut functions[index]);
    builder.recycle_function(std::mem::replace(&mut functions[index], function));
    Ok(signature)
}

/// The operations that the copier has its own ways with.
const STRUCTURAL: OpSet = OpSet::between(Op::If, Op::Call);

#[derive(Default)]
pub(super) struct Buffers {
    /// For each phi, the first of its variables in `variables`.
    first_variable: Vec<u32>,
    variables: Vec<Variable>,
    labels: Vec<Label>,
}

/// Copies instructions of a function into the builder, and remembers what became of each value.
pub struct Copier<'a> {
    pub source: &'a Function,
    functions: &'a [Function],
    /// Whether 8, 16 and 64-bit values cross phis and calls as words.
    split: [bool; 3],
    /// The first value that the builder made for the instruction at hand, or for the marker before a phi.
    first_fresh: Value,
    buffers: super::Buffers,
}

impl<'a> Copier<'a> {
    fn new(functions: &'a [Function], index: usize, builder: &mut Builder) -> Self {
        let (source, mut buffers) =
            (&functions[index], std::mem::take(&mut builder.rewrite_buffers));
        builder.adopt_constants(&source.constants);
        buffers.successors.reset(source, Successor::default());
        for constant in (0..source.constants.len()).map(Value::pooled) {
            buffers.successors[constant].value = constant;
        }
        source.unsettled.iter().for_each(|&value| buffers.successors[value].is_changed = true);
        buffers.copy.first_variable.resize(source.instructions.len(), 0);
        buffers.copy.variables.clear();
        buffers.copy.labels.clear();
        Self { source, functions, split: [false; 3], first_fresh: Value::NONE, buffers }
    }

    /// A second copier of the entry point, for a pass that emits it twice over.
    pub fn twin(&self, builder: &mut Builder) -> Self {
        Self::new(self.functions, 0, builder)
    }

    /// What a value of the source is in the new function.
    #[inline]
    pub fn value(&self, old: Value) -> Value {
        self.buffers.successors[old].value
    }

    /// Says what the result of the source's instruction at `index` is from now on.
    #[inline]
    pub fn define(&mut self, index: usize, value: Value) {
        self.buffers.successors[Value::result_of(index)] = Successor { value, is_changed: true };
    }

    /// As [`Self::define`], for a value that may be new, and tell its users nothing that they could fold.
    #[inline]
    fn define_replacement(&mut self, builder: &Builder, index: usize, value: Value) {
        self.define_unless(builder, index, value, is_opaque);
    }

    /// As [`Self::define`], for what the builder made of a copy, which may be just that copy.
    #[inline]
    fn define_copy(&mut self, builder: &Builder, index: usize, value: Value) {
        let op = self.source.instructions[index].op;
        self.define_unless(builder, index, value, |new| new.op == op);
    }

    #[inline]
    fn define_unless(
        &mut self,
        builder: &Builder,
        index: usize,
        value: Value,
        is_alike: impl Fn(&Instruction) -> bool,
    ) {
        let fresh = builder.function().definition(value).filter(|_| value >= self.first_fresh);
        let successor = &mut self.buffers.successors[Value::result_of(index)];
        successor.value = value;
        successor.is_changed |= !fresh.is_some_and(is_alike);
    }

    #[inline]
    fn begin_step(&mut self, builder: &mut Builder, instruction: &Instruction) {
        builder.origin = instruction.origin;
        builder.float_flags = instruction.flags.only(Flags::FLOAT);
        self.first_fresh = Value::result_of(builder.function().instructions.len());
    }

    /// Gives the builder the origin and float flags of an instruction, and translates its operands.
    #[inline]
    pub fn prepare(&mut self, builder: &mut Builder, index: usize) -> &mut [Value] {
        let instruction = &self.source.instructions[index];
        self.begin_step(builder, instruction);
        let super::Buffers { operands, successors, .. } = &mut self.buffers;
        operands.clear();
        operands.extend(self.source.operands(instruction).iter().map(|&old| successors[old].value));
        operands
    }

    /// Copies the whole function, with what `pass` replaces.
    pub fn copy_all(
        &mut self,
        builder: &mut Builder,
        pass: &mut (impl Pass + ?Sized),
    ) -> Result<()> {
        let offered = pass.operations();
        for (index, instruction) in self.source.instructions.iter().enumerate() {
            if offered.contains(instruction.op) && !instruction.op.is_control() {
                let outcome = self.offer(builder, pass, index);
                outcome.map_err(|error| error.at(instruction.origin as usize))?;
            } else {
                self.copy(builder, index);
            }
        }
        Ok(())
    }

    /// Copies an instruction, unless `pass` replaces it.
    fn offer(
        &mut self,
        builder: &mut Builder,
        pass: &mut (impl Pass + ?Sized),
        index: usize,
    ) -> Result<()> {
        let instruction = &self.source.instructions[index];
        let operands = self.prepare(builder, index);
        match pass.replace(builder, instruction, operands)? {
            Some(value) => self.define_replacement(builder, index, value),
            None => self.copy(builder, index),
        }
        Ok(())
    }

    /// Copies any instruction. Markers must be copied in balance.
    pub fn copy(&mut self, builder: &mut Builder, index: usize) {
        let instruction = &self.source.instructions[index];
        if instruction.op == Op::Phi {
            return self.read_phi(builder, index);
        } else if STRUCTURAL.contains(instruction.op) || instruction.is_pooled() {
            return self.copy_structural(builder, index, instruction);
        }
        self.begin_step(builder, instruction);
        let ([first, second, third], successors) =
            (instruction.slots, &mut self.buffers.successors);
        let [first, second, third] = [successors[first], successors[second], successors[third]];
        let copy = Instruction { slots: [first.value, second.value, third.value], ..*instruction };
        if first.is_changed | second.is_changed | third.is_changed || !builder.is_reachable() {
            let value = builder.emit_inline(copy);
            self.define_copy(builder, index, value);
        } else {
            successors[Value::result_of(index)].value = builder.append(copy);
        }
    }

    fn copy_structural(&mut self, builder: &mut Builder, index: usize, instruction: &Instruction) {
        self.prepare(builder, index);
        if matches!(instruction.op, Op::If | Op::Loop) {
            self.declare_phis(builder, index);
        }
        self.take_edge(builder, index);
        match (instruction.op, self.buffers.copy.labels.last()) {
            (Op::If, _) => builder.begin_if(self.buffers.operands[0]),
            (Op::Else, _) => builder.begin_else(),
            (Op::EndIf, _) => builder.end_if(),
            (Op::Loop, _) => self.buffers.copy.labels.push(builder.begin_loop()),
            (Op::EndLoop, _) => {
                self.buffers.copy.labels.pop();
                builder.end_loop();
            }
            (Op::Break, Some(&label)) => builder.break_from(label),
            (Op::Continue, Some(&label)) => builder.continue_at(label),
            (Op::Return, _) => {
                let results = self.split_operands(builder);
                builder.return_values(&results);
            }
            _ => self.copy_prepared(builder, index),
        }
    }

    /// Copies an instruction that is not control flow, with the operands that [`Self::prepare`] gave.
    #[inline]
    pub fn copy_prepared(&mut self, builder: &mut Builder, index: usize) {
        let instruction = self.source.instructions[index];
        let value = match instruction.op {
            Op::Call | Op::Parameter if self.split != [false; 3] => {
                self.copy_split(builder, instruction)
            }
            _ => builder.emit(instruction, &self.buffers.operands),
        };
        self.define_copy(builder, index, value);
    }

    /// Declares the variables that stand for the phis of the `if` or `loop` at `start`.
    pub fn declare_phis(&mut self, builder: &mut Builder, start: usize) {
        let source = self.source;
        for phi in source.phis_after(start).chain(source.phis_after(source.end_of(start))) {
            self.buffers.copy.first_variable[phi] = self.buffers.copy.variables.len() as u32;
            for ty in self.carriers(source.instructions[phi].ty) {
                self.buffers.copy.variables.push(builder.unset_variable(ty));
            }
        }
    }

    /// Copies the `loop` at `start`, whose phis [`Self::declare_phis`] has declared further out.
    pub fn begin_loop(&mut self, builder: &mut Builder, start: usize) {
        self.take_edge(builder, start);
        self.buffers.copy.labels.push(builder.begin_loop());
    }

    /// Assigns the phis that the marker at `index` leads to, if any.
    pub fn take_edge(&mut self, builder: &mut Builder, index: usize) {
        let Some(edge) = self.source.edge(index) else { return };
        for phi in edge.phis {
            let mut value = self.value(self.source.operands_at(phi)[edge.position]);
            let ty = self.source.instructions[phi].ty;
            if ty == Type::B1
                && let Some(truth) = builder.truth_of(value)
            {
                value = builder.bool(truth);
            }
            let first = self.buffers.copy.first_variable[phi] as usize;
            if !self.is_split(ty) {
                builder.set(self.buffers.copy.variables[first], value);
                continue;
            }
            let parts =
                if value.is_some() { self.split_value(builder, value) } else { [Value::NONE; 2] };
            let count = self.carriers(ty).count();
            for (&variable, part) in self.buffers.copy.variables[first..][..count].iter().zip(parts)
            {
                builder.set(variable, part);
            }
        }
    }

    /// Assigns zero to the phis after the marker at `index`, for an edge that the source does not have.
    pub fn zero_phis(&mut self, builder: &mut Builder, index: usize) {
        for phi in self.source.phis_after(index) {
            let variable =
                self.buffers.copy.variables[self.buffers.copy.first_variable[phi] as usize];
            let zero = builder.constant(builder.variable_type(variable), 0);
            builder.set(variable, zero);
        }
    }

    /// Gives the phi at `index` the value that its variable has here.
    pub fn read_phi(&mut self, builder: &mut Builder, index: usize) {
        let variables =
            &self.buffers.copy.variables[self.buffers.copy.first_variable[index] as usize..];
        let ty = self.source.instructions[index].ty;
        let value =
            self.join_value(builder, ty, |builder, part| builder.get(variables[part as usize]));
        self.define_replacement(builder, index, value);
    }

    fn is_split(&self, ty: Type) -> bool {
        match ty {
            Type::B8 => self.split[0],
            Type::B16 => self.split[1],
            Type::B64 => self.split[2],
            _ => false,
        }
    }

    /// The types in which a value crosses a phi or a call.
    fn carriers(&self, ty: Type) -> impl Iterator<Item = Type> + use<> {
        let (carrier, count) =
            if self.is_split(ty) { (Type::B32, ty.bits().div_ceil(32)) } else { (ty, 1) };
        std::iter::repeat_n(carrier, count as usize)
    }

    fn split_value(&self, builder: &mut Builder, value: Value) -> [Value; 2] {
        match builder.type_of(value) {
            ty if !self.is_split(ty) => [value, Value::NONE],
            Type::B64 => builder.unpack(value),
            _ => [builder.resize(Type::B32, value), Value::NONE],
        }
    }

    fn join_value(
        &self,
        builder: &mut Builder,
        ty: Type,
        mut part: impl FnMut(&mut Builder, u32) -> Value,
    ) -> Value {
        let low = part(builder, 0);
        match ty {
            _ if !self.is_split(ty) => low,
            Type::B64 => {
                let high = part(builder, 1);
                builder.pack(low, high)
            }
            _ => builder.resize(ty, low),
        }
    }

    fn split_operands(&self, builder: &mut Builder) -> Vec<Value> {
        let parts =
            self.buffers.operands.iter().flat_map(|&operand| self.split_value(builder, operand));
        parts.filter(|part| part.is_some()).collect()
    }

    fn copy_split(&self, builder: &mut Builder, instruction: Instruction) -> Value {
        let carrier = |ty: Type| self.carriers(ty).next().unwrap_or(ty);
        let words_before = |types: &[Type], position: usize| {
            types[..position].iter().map(|&ty| self.carriers(ty).count() as u32).sum::<u32>()
        };
        if instruction.op == Op::Parameter {
            let first = words_before(&self.source.parameters, instruction.immediate as usize);
            let part = |builder: &mut Builder, part: u32| {
                builder.parameter(carrier(instruction.ty), first + part)
            };
            return self.join_value(builder, instruction.ty, part);
        }
        let arguments = self.split_operands(builder);
        let call =
            builder.emit(Instruction { ty: carrier(instruction.ty), ..instruction }, &arguments);
        let types = &self.functions[instruction.immediate as usize].results;
        let results: Vec<Value> = (0..types.len())
            .map(|position| {
                let (ty, first) = (types[position], words_before(types, position));
                self.join_value(builder, ty, |builder, part| {
                    builder.extract_as(carrier(ty), call, first + part)
                })
            })
            .collect();
        builder.bundle(&results)
    }
}
