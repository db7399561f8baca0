//! A shader and its functions.

use std::ops::Range;

use super::{Flags, Instruction, Op, Type, Value};
use crate::Interface;

/// One entry point, with everything that it needs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shader {
    pub interface: Interface,
    /// The entry point, then its routines. A routine is pure: it reads only its parameters and read-only
    /// memory, and never calls itself.
    pub functions: Vec<Function>,
}

impl Shader {
    pub fn entry(&self) -> &Function {
        &self.functions[0]
    }

    /// The components of the tuple that an instruction of `function` gives.
    pub fn tuple_length(&self, function: &Function, instruction: &Instruction) -> usize {
        match instruction.op {
            Op::Call => self.functions[instruction.immediate as usize].results.len(),
            _ => self.interface.tuple_length(instruction, function.operands(instruction)),
        }
    }

    /// Whether `test` holds for any instruction of any function.
    #[inline]
    pub fn has_instruction(&self, test: impl Fn(&Function, &Instruction) -> bool) -> bool {
        self.functions
            .iter()
            .any(|function| function.instructions.iter().any(|it| test(function, it)))
    }

    /// What occurs in any of the functions.
    pub fn census(&self) -> Census {
        self.functions.iter().fold(Census::default(), |all, function| all.union(function.census))
    }
}

/// A flat list of instructions in program order, with markers for its two constructs:
///
/// ```text
/// if c ... else ... end_if  phi...          phi operands: then, else
/// loop  phi... ... end_loop  phi...         first phis: entry, each continue, end_loop; last phis: each break
/// ```
///
/// - Scope is lexical: a value made inside a construct leaves it only through a phi.
/// - `break`, `continue` and `return` end their arm, and no unreachable instruction exists, markers aside.
/// - The entry point returns by running off its end, or by `return`. A routine ends in `return`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    /// Empty for the entry point.
    pub name: String,
    pub parameters: Vec<Type>,
    pub results: Vec<Type>,
    pub instructions: Vec<Instruction>,
    pub constants: Vec<(Type, u64)>,
    pub(crate) pool: Vec<Value>,
    pub census: Census,
    /// Values whose users may fold further, as those were built before it was known what the value is.
    pub(crate) unsettled: Vec<Value>,
}

/// A way into a group of phis.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The indices of the phis.
    pub phis: Range<usize>,
    /// Which operand of each belongs to this edge.
    pub position: usize,
}

impl Function {
    /// The operands of one of this function's instructions.
    #[inline]
    pub fn operands<'a>(&'a self, instruction: &'a Instruction) -> &'a [Value] {
        if instruction.is_pooled() {
            &self.pool[instruction.slots[0].0 as usize..][..instruction.slots[1].0 as usize]
        } else {
            &instruction.slots[..usize::from(instruction.count)]
        }
    }

    /// The operands of the instruction at `index`.
    #[inline]
    pub fn operands_at(&self, index: usize) -> &[Value] {
        self.operands(&self.instructions[index])
    }

    /// The instruction that gives `value`, unless it is a constant or absent.
    #[inline]
    pub fn definition(&self, value: Value) -> Option<&Instruction> {
        self.instructions.get(value.0 as usize)
    }

    /// The first three operands of `value`, if `op` gives it.
    #[inline]
    pub fn operands_of(&self, value: Value, op: Op) -> Option<[Value; 3]> {
        let instruction = self.definition(value).filter(|instruction| instruction.op == op)?;
        if instruction.is_pooled() {
            self.operands(instruction).first_chunk().copied()
        } else {
            Some(instruction.slots)
        }
    }

    /// The bits of `value`, if it is a constant.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<u64> {
        value.constant_index().map(|index| self.constants[index].1)
    }

    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        match self.definition(value) {
            Some(instruction) => instruction.ty,
            None => value.constant_index().map_or(Type::Void, |index| self.constants[index].0),
        }
    }

    /// The phis that follow the `loop`, `end_if` or `end_loop` at `marker`.
    pub fn phis_after(&self, marker: usize) -> Range<usize> {
        let count =
            self.instructions[marker + 1..].iter().take_while(|next| next.op == Op::Phi).count();
        marker + 1..marker + 1 + count
    }

    /// The `end_if` or `end_loop` of the `if` or `loop` at `start`.
    pub fn end_of(&self, start: usize) -> usize {
        let partner = self.instructions[start].partner();
        if self.instructions[start].op == Op::If {
            self.instructions[partner].partner()
        } else {
            partner
        }
    }

    /// For each instruction, the `if` or `loop` around it. A construct holds its own later markers.
    pub fn parents(&self) -> Vec<Option<usize>> {
        let mut open = Vec::new();
        let parent = |(index, instruction): (usize, &Instruction)| {
            let parent = open.last().copied();
            match instruction.op {
                Op::If | Op::Loop => open.push(index),
                Op::EndIf | Op::EndLoop => drop(open.pop()),
                _ => {}
            }
            parent
        };
        self.instructions.iter().enumerate().map(parent).collect()
    }

    /// The edge taken on reaching the marker at `index`, if it is one that leads to phis.
    pub fn edge(&self, index: usize) -> Option<Edge> {
        let instruction = &self.instructions[index];
        let numbered = instruction.slots[0].0 as usize;
        let (marker, position) = match instruction.op {
            Op::Else => (instruction.partner(), 0),
            Op::EndIf => (index, 1),
            Op::Loop => (index, 0),
            Op::Continue | Op::EndLoop => (instruction.partner(), numbered),
            Op::Break => (self.end_of(instruction.partner()), numbered),
            _ => return None,
        };
        Some(Edge { phis: self.phis_after(marker), position })
    }

    /// Every constant and every result.
    pub(crate) fn values(&self) -> impl Iterator<Item = Value> + use<> {
        let results = (0..self.instructions.len()).map(Value::result_of);
        (0..self.constants.len()).map(Value::pooled).chain(results)
    }

    /// `instruction` with `operands`, which go to the pool if they are many.
    #[inline]
    pub(crate) fn attach(&mut self, instruction: Instruction, operands: &[Value]) -> Instruction {
        instruction
            .with_operands(operands)
            .unwrap_or_else(|| self.attach_pooled(instruction, operands.iter().copied()))
    }

    pub(crate) fn attach_pooled(
        &mut self,
        instruction: Instruction,
        operands: impl Iterator<Item = Value>,
    ) -> Instruction {
        let start = self.pool.len();
        self.pool.extend(operands);
        let slots = [Value(start as u32), Value((self.pool.len() - start) as u32), Value::NONE];
        Instruction { count: Instruction::POOLED, slots, ..instruction }
    }

    /// Points markers and phis at their partners, numbers the edges and takes the census.
    /// The markers must be balanced.
    pub(crate) fn link(&mut self) {
        struct OpenLoop {
            start: usize,
            breaks: u32,
            entries: u32,
        }
        let (mut arms, mut loops) = (Vec::new(), Vec::<OpenLoop>::new());
        let mut last_marker = 0;
        let mut census = Census::default();
        self.constants.iter().for_each(|&(ty, _)| census.record_type(ty));
        self.instructions.iter().for_each(|instruction| census.record(self, instruction));
        self.census = census;
        if !census.has_any(&[Op::If, Op::Loop]) {
            return;
        }
        for index in 0..self.instructions.len() {
            let op = self.instructions[index].op;
            if !op.is_control() {
                continue;
            }
            let (partner, position) = match (op, loops.last_mut()) {
                (Op::If, _) => {
                    arms.push(index);
                    continue;
                }
                (Op::Else, _) => {
                    let start = arms[arms.len() - 1];
                    self.instructions[start].immediate = index as u32;
                    continue;
                }
                (Op::EndIf, _) => {
                    let start = arms.pop().unwrap_or_default();
                    let middle = self.instructions[start].partner();
                    self.instructions[middle].immediate = index as u32;
                    self.instructions[index].immediate = start as u32;
                    last_marker = index;
                    continue;
                }
                (Op::Loop, _) => {
                    loops.push(OpenLoop { start: index, breaks: 0, entries: 1 });
                    last_marker = index;
                    continue;
                }
                (Op::Phi, _) => {
                    self.instructions[index].immediate = last_marker as u32;
                    continue;
                }
                (Op::Break, Some(open)) => (open.start, post_increment(&mut open.breaks)),
                (Op::Continue | Op::EndLoop, Some(open)) => {
                    (open.start, post_increment(&mut open.entries))
                }
                _ => continue,
            };
            self.instructions[index].immediate = partner as u32;
            self.instructions[index].slots[0] = Value(position);
            if op == Op::EndLoop {
                self.instructions[partner].immediate = index as u32;
                loops.pop();
                last_marker = index;
            }
        }
    }

    pub(crate) fn clear(&mut self) {
        self.name.clear();
        self.parameters.clear();
        self.results.clear();
        self.instructions.clear();
        self.constants.clear();
        self.pool.clear();
        self.unsettled.clear();
    }
}

fn post_increment(counter: &mut u32) -> u32 {
    *counter += 1;
    *counter - 1
}

/// What occurs in a function, so that a pass with nothing to do is skipped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Census {
    ops: [u64; 3],
    types: u8,
    float_types: u8,
    flags: Flags,
}

impl Census {
    #[inline]
    fn record(&mut self, function: &Function, instruction: &Instruction) {
        self.ops[instruction.op as usize / 64] |= 1 << (instruction.op as usize % 64);
        self.record_type(instruction.ty);
        self.flags = self.flags | instruction.flags;
        if instruction.op.is_float_to_same() {
            self.float_types |= 1 << instruction.ty as u8;
        } else if instruction.op.is_float() {
            let source = function.type_of(instruction.slots[0]);
            self.record_float(instruction.op, instruction.ty, source);
        }
    }

    #[inline]
    fn record_type(&mut self, ty: Type) {
        self.types |= 1 << ty as u8;
    }

    #[inline]
    fn record_float(&mut self, op: Op, result: Type, source: Type) {
        let definition = op.definition();
        if definition.operand_class == super::Class::Float {
            self.float_types |= 1 << source as u8;
        }
        if definition.result_class == super::Class::Float {
            self.float_types |= 1 << result as u8;
        }
    }

    fn union(self, other: Self) -> Self {
        Self {
            ops: std::array::from_fn(|word| self.ops[word] | other.ops[word]),
            types: self.types | other.types,
            float_types: self.float_types | other.float_types,
            flags: self.flags | other.flags,
        }
    }

    pub fn has(&self, op: Op) -> bool {
        self.ops[op as usize / 64] >> (op as usize % 64) & 1 == 1
    }

    pub fn has_any(&self, ops: &[Op]) -> bool {
        ops.iter().any(|&op| self.has(op))
    }

    /// Whether any result or constant has this type.
    pub fn has_type(&self, ty: Type) -> bool {
        self.types >> ty as u8 & 1 == 1
    }

    /// Whether any arithmetic reads or gives a float of this width.
    pub fn has_float(&self, ty: Type) -> bool {
        self.float_types >> ty as u8 & 1 == 1
    }

    pub fn has_flag(&self, flag: Flags) -> bool {
        self.flags.contains(flag)
    }
}
