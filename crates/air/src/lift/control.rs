//! Blocks, phis and calls. A call is inlined by pushing a [`Frame`], so the depth of calls costs no stack.

use std::ops::Range;
use std::rc::Rc;

use shadelift_ir::structure::{Event, Walk};
use shadelift_ir::{Error, Op, Result, Value};

use super::Lifter;
use super::memory::{Access, Junction, RootKey, RootSet};
use super::plan::{Plan, successors};
use super::values::{Run, Slot, mismatch};
use crate::llvm::{Function, Instruction, List, Opcode, TypeId, ValueId, ValueKind};

/// One open call.
struct Frame<'a> {
    function: &'a Function,
    /// The function's index in the module.
    index: usize,
    call: u32,
    plan: Rc<Plan>,
    walk: Walk,
    block: u32,
    /// The instructions of `block` that are still to be lifted.
    rest: Range<usize>,
    result_type: TypeId,
    result: List,
    locals: Vec<RootKey>,
}

/// Stands for a call's result among its [`Junction`]s.
const RESULT: ValueId = ValueId(u32::MAX);

impl<'a> Lifter<'a> {
    /// Lifts a call of the function with this index, and gives its result.
    pub(super) fn run_function(&mut self, index: usize, arguments: &[Run]) -> Result<Run> {
        let mut is_open = vec![false; self.module.functions.len()];
        let mut callers = Vec::new();
        let mut frame = self.enter(index, (0, index), arguments)?;
        loop {
            is_open[frame.index] = true;
            self.call = frame.call;
            if let Some(position) = frame.rest.next() {
                let callee = self
                    .step(&mut frame, position, &is_open)
                    .map_err(|error| self.locate(error, &frame, position))?;
                callers.extend(callee.map(|callee| std::mem::replace(&mut frame, callee)));
                continue;
            }
            match frame.walk.next(&frame.plan.structure, self.builder)? {
                Some(Event::Declare(block)) => self.declare_phis(frame.function, block)?,
                Some(Event::Edge { from, to }) => self.take_edge(&frame, from, to)?,
                Some(Event::Block(block)) => {
                    (frame.block, frame.rest) =
                        (block, self.module.blocks(frame.function)[block as usize].range())
                }
                None => {
                    is_open[frame.index] = false;
                    let result = self.leave(&frame)?;
                    let Some(caller) = callers.pop() else { return Ok(result) };
                    frame = caller;
                    let position = frame.rest.start - 1;
                    self.finish_instruction(position, result)
                        .map_err(|error| self.locate(error, &frame, position))?;
                }
            }
        }
    }

    fn locate(&self, error: Error, frame: &Frame<'_>, position: usize) -> Error {
        let instruction = &self.module.instructions[position];
        error
            .at(instruction.offset as usize)
            .in_instruction(self.module.quote(frame.function, instruction))
    }

    /// Opens a call. `site` is the number of the caller's own call, and of the calling instruction.
    fn enter(&mut self, index: usize, site: (u32, usize), arguments: &[Run]) -> Result<Frame<'a>> {
        let module = self.module;
        let function = &module.functions[index];
        let (result_type, parameters) = module.types.signature(function.ty)?;
        if function.blocks.len() == 0 || parameters.len() != arguments.len() {
            return Err(Error::malformed(
                "a call has the wrong number of arguments, or a callee with no body",
            ));
        }
        let plan = match &self.plans[index] {
            Some(plan) => Rc::clone(plan),
            None => Rc::clone(self.plans[index].insert(Rc::new(Plan::new(
                module,
                function,
                self.options.limits.nesting,
            )?))),
        };
        self.spend(function.values.len() / 8 + function.blocks.len())?;
        for value in function.values.range() {
            if matches!(module.values[value].kind, ValueKind::Result(_) | ValueKind::Parameter(_)) {
                self.slots[value] = Slot::default();
            }
        }
        for (value, &argument) in function.values.range().zip(arguments) {
            self.define(ValueId(value as u32), argument)?;
        }
        for &value in &plan.carried {
            self.slots[value.index()].carriers = Some(self.declare_carriers(self.type_of(value))?);
        }
        let next_number = self.calls.len() as u32 + 1;
        Ok(Frame {
            function,
            index,
            call: *self.calls.entry(site).or_insert(next_number),
            walk: plan.structure.walk(),
            plan,
            block: 0,
            rest: 0..0,
            result_type,
            result: self.declare_carriers(result_type)?,
            locals: Vec::new(),
        })
    }

    fn leave(&mut self, frame: &Frame<'_>) -> Result<Run> {
        frame.locals.iter().for_each(|&key| self.end_local(key));
        self.receive(frame.result, RESULT, frame.result_type)
    }

    /// Lifts one instruction, or opens the call that it makes.
    fn step(
        &mut self,
        frame: &mut Frame<'a>,
        position: usize,
        is_open: &[bool],
    ) -> Result<Option<Frame<'a>>> {
        let instruction = &self.module.instructions[position];
        if !self.builder.is_reachable() {
            frame.rest.start = frame.rest.end;
            frame.walk.choose(self.builder.u32(0));
            return self.builder.check().map(|()| None);
        }
        self.instructions += 1;
        if self.instructions > self.options.limits.instructions {
            return Err(Error::limit(format!(
                "the shader has over {} instructions",
                self.options.limits.instructions
            )));
        }
        self.spend(1)?;
        self.builder.origin = instruction.offset;
        let operands = self.module.operands(instruction);
        if instruction.opcode == Opcode::Call
            && let Some(callee) = self
                .module
                .function(operands[0])
                .filter(|&callee| self.module.functions[callee].blocks.len() > 0)
        {
            if is_open[callee] {
                return Err(Error::unsupported("a function calls itself, which no host can do"));
            }
            return self.call_function(instruction, callee, (frame.call, position)).map(Some);
        }
        if instruction.opcode.is_terminator() {
            let choice = self.terminate(frame, instruction)?;
            frame.walk.choose(choice);
        } else {
            let result = self.execute(frame, instruction)?;
            self.finish_instruction(position, result)?;
        }
        Ok(None)
    }

    #[inline]
    fn finish_instruction(&mut self, position: usize, result: Run) -> Result<()> {
        self.module.instructions[position].result.map_or(Ok(()), |value| self.define(value, result))
    }

    fn execute(&mut self, frame: &mut Frame<'a>, instruction: &Instruction) -> Result<Run> {
        match (instruction.opcode, self.module.operands(instruction), instruction.result) {
            (Opcode::Call, ..) => self.intrinsic(instruction),
            (Opcode::Phi, _, Some(phi)) => match self.slots[phi.index()].incoming {
                Some(incoming) => self.receive(incoming, phi, instruction.ty),
                None => Err(Error::malformed("a phi is not at the start of its block")),
            },
            (Opcode::Alloca(ty), &[count], Some(value)) => {
                let key = RootKey::Value { call: self.call, value };
                frame.locals.push(key);
                self.alloca(key, ty, count, frame.block == 0 && !self.is_indexed[value.index()])
            }
            (Opcode::Load, &[pointer], _) => {
                let pointer = self.pointer(pointer)?;
                self.load(self.stated_access(instruction, pointer, instruction.ty), instruction.ty)
            }
            (Opcode::Store, &[value, pointer], _) => {
                let (run, ty, pointer) =
                    (self.operand(value)?, self.type_of(value), self.pointer(pointer)?);
                self.store(self.stated_access(instruction, pointer, ty), run, ty)
                    .map(|()| Run::default())
            }
            _ => self.compute(instruction),
        }
    }

    fn call_function(
        &mut self,
        call: &Instruction,
        callee: usize,
        site: (u32, usize),
    ) -> Result<Frame<'a>> {
        let (mut arguments, mut copies) = (Vec::new(), Vec::new());
        for (&argument, position) in self.module.operands(call)[1..].iter().zip(0..) {
            let attributes = self.module.argument_attributes(call, position);
            let Some(ty) = attributes.by_value else {
                arguments.push(self.operand(argument)?);
                continue;
            };
            let key =
                RootKey::Copy { call: site.0, instruction: site.1 as u32, argument: position };
            let root = self.add_local(key, ty, 1, true)?;
            let (copy, source) = (self.pointer_to(root), self.pointer(argument)?);
            let length = self.builder.u32(self.module.types.layout(ty).size as u32);
            self.copy(
                Access::new(copy, 1),
                Access::new(source, attributes.align.max(1)),
                length,
                false,
            )?;
            copies.push(key);
            arguments.push(self.single(copy));
        }
        Ok(Frame { locals: copies, ..self.enter(callee, site, &arguments)? })
    }

    /// Gives what chooses among the block's successors.
    fn terminate(&mut self, frame: &Frame<'_>, terminator: &Instruction) -> Result<Value> {
        match (terminator.opcode, self.module.operands(terminator)) {
            (Opcode::Return, &[value]) => {
                let run = self.operand_as(value, frame.result_type)?;
                self.send(frame.result, RESULT, run)?;
            }
            (Opcode::Return, []) if frame.result.len() > 0 => return mismatch(),
            (Opcode::Branch, &[condition]) => {
                return match self.integer(condition)? {
                    (condition, 1) => Ok(condition),
                    _ => mismatch(),
                };
            }
            (Opcode::Switch, [selector, cases @ ..]) => {
                return self.switch_choice(terminator, *selector, cases);
            }
            _ => {}
        }
        Ok(Value::NONE)
    }

    fn switch_choice(
        &mut self,
        switch: &Instruction,
        selector: ValueId,
        cases: &[ValueId],
    ) -> Result<Value> {
        let (selector, _) = self.integer(selector)?;
        let (targets, blocks) = (successors(self.module, switch), self.module.numbers(switch));
        let position = |block: u32| targets.partition_point(|&target| target < block) as u32;
        let mut choice = self.builder.u32(position(blocks[0]));
        self.spend(cases.len())?;
        for (&case, &block) in cases.iter().zip(&blocks[1..]) {
            let case = self
                .module
                .constant_bits(case)
                .ok_or_else(|| Error::malformed("a case is not a constant"))?;
            let matches = self.builder.binary_with(Op::Equal, selector, case);
            choice = self.builder.replace_if(matches, position(block).into(), choice);
        }
        Ok(choice)
    }

    fn declare_phis(&mut self, function: &Function, block: u32) -> Result<()> {
        let instructions =
            &self.module.instructions[self.module.blocks(function)[block as usize].range()];
        let phis = instructions.iter().take_while(|instruction| instruction.opcode == Opcode::Phi);
        for phi in phis.filter_map(|phi| phi.result) {
            self.slots[phi.index()].incoming = Some(self.declare_carriers(self.type_of(phi))?);
        }
        Ok(())
    }

    /// A phi's own value is not its incoming variable, so the order of the moves does not matter.
    fn take_edge(&mut self, frame: &Frame<'_>, from: u32, to: u32) -> Result<()> {
        for entry in frame.plan.moves(from, to) {
            let is_undefined = matches!(
                self.module.value(entry.source).kind,
                ValueKind::Undefined | ValueKind::Poison
            );
            if let Some(incoming) = self.slots[entry.phi.index()].incoming
                && self.builder.is_reachable()
                && !is_undefined
            {
                let run = self.operand_as(entry.source, self.type_of(entry.phi))?;
                self.send(incoming, entry.phi, run)?;
            }
        }
        Ok(())
    }

    fn junction(&self, value: ValueId, position: usize) -> Junction {
        Junction::Scalar { call: self.call, value, position: position as u32 }
    }

    /// Passes a value to a phi, or out of a call.
    fn send(&mut self, carriers: List, receiver: ValueId, run: Run) -> Result<()> {
        self.spend(run.len())?;
        self.set_carriers(carriers, run);
        (0..run.len()).try_for_each(|position| {
            self.roots.write(self.junction(receiver, position), self.at(run, position).roots)
        })
    }

    fn receive(&mut self, carriers: List, receiver: ValueId, ty: TypeId) -> Result<Run> {
        let leaves = self.leaves_of(ty)?;
        self.collect(leaves.len(), |lifter, position| {
            let may_point = lifter.leaf(leaves, position).kind.bits() == u64::BITS;
            let roots = if may_point {
                lifter.roots.read(lifter.junction(receiver, position))
            } else {
                RootSet::EMPTY
            };
            Ok(lifter.get_carrier(carriers, position, roots))
        })
    }
}
