//! A shader and its functions.

use std::ops::Range;

use super::{Census, Instruction, Op, OpSet, Type, Value};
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

    /// Whether `test` holds for any instruction of any function, among those with one of `ops`.
    #[inline]
    pub fn has_instruction(
        &self,
        ops: OpSet,
        test: impl Fn(&Function, &Instruction) -> bool,
    ) -> bool {
        ops != OpSet::EMPTY
            && self.functions.iter().any(|function| {
                function.instructions.iter().any(|it| ops.contains(it.op) && test(function, it))
            })
    }

    /// What occurs in any of the functions.
    #[inline]
    pub fn census(&self) -> Census {
        let mut census = self.entry().census;
        self.functions[1..].iter().for_each(|routine| census.include(&routine.census));
        census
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
    /// The indices of the [`Self::landmarks`].
    pub(crate) landmarks: Vec<u32>,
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

    #[inline]
    pub(crate) fn operands_mut(&mut self, index: usize) -> &mut [Value] {
        let instruction = &mut self.instructions[index];
        if instruction.is_pooled() {
            &mut self.pool[instruction.slots[0].0 as usize..][..instruction.slots[1].0 as usize]
        } else {
            &mut instruction.slots[..usize::from(instruction.count)]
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

    /// The component that an instruction takes, if it is the `extract` of a `bundle`.
    #[inline]
    pub(crate) fn bundled(&self, extract: &Instruction) -> Option<Value> {
        let tuple = self.definition(extract.slots[0]).filter(|_| extract.op == Op::Extract)?;
        let components = (tuple.op == Op::Bundle).then(|| self.operands(tuple))?;
        components.get(extract.immediate as usize).copied()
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

    /// The instructions other than `extract` and arithmetic within one class, in order. They are the
    /// few that most questions about a finished function are about.
    #[inline]
    pub fn landmarks(&self) -> impl Iterator<Item = &Instruction> + Clone {
        self.landmarks.iter().map(|&index| &self.instructions[index as usize])
    }

    /// The same, each with its result.
    #[inline]
    pub fn landmark_values(&self) -> impl Iterator<Item = (Value, &Instruction)> {
        self.landmarks.iter().map(|&index| Value(index)).zip(self.landmarks())
    }

    /// The phis that follow the `loop`, `end_if` or `end_loop` at `marker`.
    #[inline]
    pub fn phis_after(&self, marker: usize) -> Range<usize> {
        let count =
            self.instructions[marker + 1..].iter().take_while(|next| next.op == Op::Phi).count();
        marker + 1..marker + 1 + count
    }

    /// The `end_if` or `end_loop` of the `if` or `loop` at `start`.
    #[inline]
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
    #[inline]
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

    /// Each constant, with its bits.
    pub fn constant_values(&self) -> impl Iterator<Item = (Value, u64)> {
        (0..).map(Value::pooled).zip(self.constants.iter().map(|&(_, bits)| bits))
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

    /// Finds the landmarks, takes the census, and links the markers, which must be balanced.
    pub(crate) fn link(&mut self) {
        let mut census = Census::default();
        self.landmarks.resize(self.instructions.len(), 0);
        let (landmarks, mut count) = (self.landmarks.as_mut_slice(), 0);
        for (index, instruction) in (0..).zip(&self.instructions) {
            census.record(instruction);
            // Without a branch, which would be mispredicted for most landmarks.
            landmarks[count] = index;
            count += usize::from(instruction.op.is_landmark());
        }
        self.landmarks.truncate(count);
        for instruction in self.landmarks().filter(|it| it.op.is_float()) {
            census.record_mixed(instruction, self.type_of(instruction.slots[0]));
        }
        census.complete(&self.constants);
        self.census = census;
        if census.has_any(&[Op::If, Op::Loop]) {
            self.link_markers();
        }
    }

    /// Points markers and phis at their partners, and numbers the edges.
    fn link_markers(&mut self) {
        struct OpenLoop {
            start: usize,
            breaks: u32,
            entries: u32,
        }
        let (mut arms, mut loops) = (Vec::new(), Vec::<OpenLoop>::new());
        let mut last_marker = 0;
        for index in self.landmarks.iter().map(|&index| index as usize) {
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

    /// Takes the name and the signature of the function that this one replaces.
    pub(crate) fn take_heading(&mut self, old: &mut Self) {
        std::mem::swap(&mut self.name, &mut old.name);
        std::mem::swap(&mut self.parameters, &mut old.parameters);
        std::mem::swap(&mut self.results, &mut old.results);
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
