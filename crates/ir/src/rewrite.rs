//! Passes. A pass copies each function through the [`Builder`], and replaces instructions on the way.
//!
//! The copy turns every phi into a variable, which the builder turns back. So a pass may add or fold
//! control flow freely, and never touches a phi. An instruction that a [`Pass`] keeps is folded again
//! only if one of its operands has changed.

use crate::{
    Builder, Flags, Function, Instruction, Label, Op, Result, Shader, Type, Value, ValueMap,
    Variable,
};

/// A rewrite of single instructions.
pub trait Pass {
    /// Emits a replacement for an instruction and gives its value (any value, if it has no result), or
    /// gives `None` to keep it. `operands` are already in the new function, and the builder has the
    /// instruction's origin and float flags. Control flow and phis do not come here.
    fn replace(
        &mut self,
        builder: &mut Builder,
        instruction: &Instruction,
        operands: &[Value],
    ) -> Result<Option<Value>>;

    /// Whether values of this type must cross phis and calls as 32-bit words.
    fn splits(&self, _ty: Type) -> bool {
        false
    }
}

impl<F: FnMut(&mut Builder, &Instruction, &[Value]) -> Result<Option<Value>>> Pass for F {
    fn replace(
        &mut self,
        builder: &mut Builder,
        instruction: &Instruction,
        operands: &[Value],
    ) -> Result<Option<Value>> {
        self(builder, instruction, operands)
    }
}

/// Runs `pass` over every function of `shader`, and over the routines that it calls for.
pub fn apply(shader: &mut Shader, builder: &mut Builder, pass: &mut impl Pass) -> Result<()> {
    rebuild(shader, builder, usize::MAX, &mut |copier, builder| {
        copier.split = [Type::B8, Type::B16, Type::B64].map(|ty| pass.splits(ty));
        copier.copy_all(builder, pass)
    })
}

/// Builds the entry point anew, for a pass that drives the [`Copier`] itself to change control flow.
pub fn rebuild_entry(
    shader: &mut Shader,
    builder: &mut Builder,
    mut body: impl FnMut(&mut Copier<'_>, &mut Builder) -> Result<()>,
) -> Result<()> {
    rebuild(shader, builder, 1, &mut body)
}

fn rebuild(
    shader: &mut Shader,
    builder: &mut Builder,
    function_count: usize,
    body: &mut dyn FnMut(&mut Copier<'_>, &mut Builder) -> Result<()>,
) -> Result<()> {
    builder.resume(std::mem::take(&mut shader.interface), &shader.functions);
    let mut index = 0;
    while index < shader.functions.len().min(function_count) {
        builder.begin_function();
        let mut copier = Copier::new(&shader.functions, index, builder);
        body(&mut copier, builder)?;
        let mut function = builder.finish_function()?;
        function.name.push_str(&copier.source.name);
        function
            .parameters
            .extend(copier.source.parameters.iter().flat_map(|&ty| copier.carriers(ty)));
        function.results.extend(copier.source.results.iter().flat_map(|&ty| copier.carriers(ty)));
        builder.copier_buffers = copier.buffers;
        // Callers that come later still need the old signature, so it changes only at the end.
        std::mem::swap(&mut function.parameters, &mut shader.functions[index].parameters);
        std::mem::swap(&mut function.results, &mut shader.functions[index].results);
        let old = std::mem::replace(&mut shader.functions[index], function);
        builder.copier_buffers.signatures.push((old.parameters.clone(), old.results.clone()));
        builder.recycle_function(old);
        builder.build_routines(&mut shader.functions)?;
        index += 1;
    }
    for (function, signature) in
        shader.functions.iter_mut().zip(builder.copier_buffers.signatures.drain(..))
    {
        (function.parameters, function.results) = signature;
    }
    shader.interface = std::mem::take(&mut builder.interface);
    Ok(())
}

/// Whether it holds its operands, and is copied the same way in every pass.
#[inline]
fn is_plain(instruction: &Instruction) -> bool {
    let is_special =
        instruction.op.is_control() || matches!(instruction.op, Op::Call | Op::Parameter);
    !instruction.is_pooled() && !is_special
}

#[derive(Default)]
pub(crate) struct Buffers {
    values: ValueMap<Value>,
    /// Whether a value is now something else than its users were folded with.
    is_changed: ValueMap<bool>,
    /// For each phi, the first of its variables in `variables`.
    first_variable: Vec<u32>,
    variables: Vec<Variable>,
    operands: Vec<Value>,
    labels: Vec<Label>,
    signatures: Vec<(Vec<Type>, Vec<Type>)>,
}

/// Copies instructions of a function into the builder, and remembers what became of each value.
pub struct Copier<'a> {
    pub source: &'a Function,
    functions: &'a [Function],
    /// Whether 8, 16 and 64-bit values cross phis and calls as words.
    split: [bool; 3],
    buffers: Buffers,
}

impl<'a> Copier<'a> {
    fn new(functions: &'a [Function], index: usize, builder: &mut Builder) -> Self {
        let (source, mut buffers) =
            (&functions[index], std::mem::take(&mut builder.copier_buffers));
        buffers.values.reset(source, Value::NONE);
        for (index, &(ty, bits)) in source.constants.iter().enumerate() {
            buffers.values[Value::pooled(index)] = builder.constant(ty, bits);
        }
        buffers.is_changed.reset(source, false);
        source.unsettled.iter().for_each(|&value| buffers.is_changed[value] = true);
        buffers.first_variable.resize(source.instructions.len(), 0);
        buffers.variables.clear();
        buffers.labels.clear();
        buffers.signatures.truncate(index);
        Self { source, functions, split: [false; 3], buffers }
    }

    /// A second copier of the entry point, for a pass that emits it twice over.
    pub fn twin(&self, builder: &mut Builder) -> Self {
        Self::new(self.functions, 0, builder)
    }

    /// What a value of the source is in the new function.
    #[inline]
    pub fn value(&self, old: Value) -> Value {
        self.buffers.values[old]
    }

    /// Says what the result of the source's instruction at `index` is from now on.
    #[inline]
    pub fn define(&mut self, index: usize, value: Value) {
        self.buffers.values[Value::result_of(index)] = value;
        self.buffers.is_changed[Value::result_of(index)] = true;
    }

    /// Gives the builder the origin and float flags of an instruction, and translates its operands.
    #[inline]
    pub fn prepare(&mut self, builder: &mut Builder, index: usize) -> &mut [Value] {
        let instruction = &self.source.instructions[index];
        builder.origin = instruction.origin;
        builder.float_flags = instruction.flags.only(Flags::FLOAT);
        let Buffers { operands, values, .. } = &mut self.buffers;
        operands.clear();
        operands.extend(self.source.operands(instruction).iter().map(|&operand| values[operand]));
        operands
    }

    /// Copies the whole function, with what `pass` replaces.
    pub fn copy_all(&mut self, builder: &mut Builder, pass: &mut impl Pass) -> Result<()> {
        for (index, instruction) in self.source.instructions.iter().enumerate() {
            if instruction.op.is_control() {
                self.copy(builder, index);
                continue;
            }
            let outcome = if is_plain(instruction) {
                self.offer_inline(builder, pass, index, instruction)
            } else {
                self.offer(builder, pass, index)
            };
            outcome.map_err(|error| error.at(instruction.origin as usize))?;
        }
        Ok(())
    }

    /// Copies an instruction, unless `pass` replaces it.
    fn offer(&mut self, builder: &mut Builder, pass: &mut impl Pass, index: usize) -> Result<()> {
        let instruction = &self.source.instructions[index];
        let operands = self.prepare(builder, index);
        match pass.replace(builder, instruction, operands)? {
            Some(value) => self.define(index, value),
            None => self.copy_prepared(builder, index),
        }
        Ok(())
    }

    /// As [`Self::offer`], for the common instruction that holds its operands.
    #[inline(always)]
    fn offer_inline(
        &mut self,
        builder: &mut Builder,
        pass: &mut impl Pass,
        index: usize,
        instruction: &Instruction,
    ) -> Result<()> {
        let slots = self.prepare_inline(builder, instruction);
        match pass.replace(builder, instruction, &slots[..instruction.count.into()])? {
            Some(value) => self.define(index, value),
            None => self.copy_inline(builder, index, instruction, slots),
        }
        Ok(())
    }

    #[inline(always)]
    fn prepare_inline(&self, builder: &mut Builder, instruction: &Instruction) -> [Value; 3] {
        builder.origin = instruction.origin;
        builder.float_flags = instruction.flags.only(Flags::FLOAT);
        let ([first, second, third], values) = (instruction.slots, &self.buffers.values);
        [values[first], values[second], values[third]]
    }

    #[inline(always)]
    fn copy_inline(
        &mut self,
        builder: &mut Builder,
        index: usize,
        instruction: &Instruction,
        slots: [Value; 3],
    ) {
        let ([first, second, third], is_changed) = (instruction.slots, &self.buffers.is_changed);
        let copy = Instruction { slots, ..*instruction };
        if is_changed[first] | is_changed[second] | is_changed[third] || !builder.is_reachable() {
            let value = builder.emit_inline(copy);
            self.define_copy(builder, index, value);
        } else {
            self.buffers.values[Value::result_of(index)] = builder.append(copy);
        }
    }

    /// As [`Self::define`], for what the builder made of a copy, which may be just that copy.
    #[inline]
    fn define_copy(&mut self, builder: &Builder, index: usize, value: Value) {
        let code = &builder.function().instructions;
        let is_same = value.0 as usize + 1 == code.len()
            && code[value.0 as usize].op == self.source.instructions[index].op;
        self.buffers.values[Value::result_of(index)] = value;
        self.buffers.is_changed[Value::result_of(index)] |= !is_same;
    }

    /// Copies any instruction. Markers must be copied in balance.
    #[inline]
    pub fn copy(&mut self, builder: &mut Builder, index: usize) {
        let instruction = &self.source.instructions[index];
        if instruction.op == Op::Phi {
            self.read_phi(builder, index);
        } else if is_plain(instruction) {
            let slots = self.prepare_inline(builder, instruction);
            self.copy_inline(builder, index, instruction, slots);
        } else {
            self.copy_rare(builder, index, instruction);
        }
    }

    fn copy_rare(&mut self, builder: &mut Builder, index: usize, instruction: &Instruction) {
        self.prepare(builder, index);
        if matches!(instruction.op, Op::If | Op::Loop) {
            self.declare_phis(builder, index);
        }
        self.take_edge(builder, index);
        match (instruction.op, self.buffers.labels.last()) {
            (Op::If, _) => builder.begin_if(self.buffers.operands[0]),
            (Op::Else, _) => builder.begin_else(),
            (Op::EndIf, _) => builder.end_if(),
            (Op::Loop, _) => self.buffers.labels.push(builder.begin_loop()),
            (Op::EndLoop, _) => {
                self.buffers.labels.pop();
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
            self.buffers.first_variable[phi] = self.buffers.variables.len() as u32;
            for ty in self.carriers(source.instructions[phi].ty) {
                self.buffers.variables.push(builder.unset_variable(ty));
            }
        }
    }

    /// Copies the `loop` at `start`, whose phis [`Self::declare_phis`] has declared further out.
    pub fn begin_loop(&mut self, builder: &mut Builder, start: usize) {
        self.take_edge(builder, start);
        self.buffers.labels.push(builder.begin_loop());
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
            let first = self.buffers.first_variable[phi] as usize;
            if !self.is_split(ty) {
                builder.set(self.buffers.variables[first], value);
                continue;
            }
            let parts =
                if value.is_some() { self.split_value(builder, value) } else { [Value::NONE; 2] };
            let count = self.carriers(ty).count();
            for (&variable, part) in self.buffers.variables[first..][..count].iter().zip(parts) {
                builder.set(variable, part);
            }
        }
    }

    /// Assigns zero to the phis after the marker at `index`, for an edge that the source does not have.
    pub fn zero_phis(&mut self, builder: &mut Builder, index: usize) {
        for phi in self.source.phis_after(index) {
            let variable = self.buffers.variables[self.buffers.first_variable[phi] as usize];
            let zero = builder.constant(builder.variable_type(variable), 0);
            builder.set(variable, zero);
        }
    }

    /// Gives the phi at `index` the value that its variable has here.
    pub fn read_phi(&mut self, builder: &mut Builder, index: usize) {
        let variables = &self.buffers.variables[self.buffers.first_variable[index] as usize..];
        let ty = self.source.instructions[index].ty;
        let value =
            self.join_value(builder, ty, |builder, part| builder.get(variables[part as usize]));
        self.define(index, value);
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
