//! Builds the graph of blocks while it works out what the scalar registers hold, since each needs
//! the other. A function's blocks appear once for each call, which inlines it.
//!
//! A register at the start of a block only ever goes from one expression to unknown, so this ends.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use rustc_hash::FxHashMap;
use shadelift_ir::interface::{Note, NoteKind};
use shadelift_ir::{Error, Op, Result, Value};

use super::Block;
use super::code::{Code, Line};
use super::graph::depends;
use super::wave::{Registers, Wave};
use crate::decode::{Alu, Fields, Operand, register};
use crate::opcodes::{Control, LaneOperation, Meaning, Type};
use crate::semantics::scalar::{SCC, ScalarUnit, joined};

/// The most calls in progress at once.
const DEEPEST_CALL: usize = 64;

/// A call in progress. The entry point is frame 0.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Frame {
    caller: u32,
    return_position: u64,
    /// The first of the registers that were given that address.
    link: u8,
}

struct Node {
    frame: u32,
    entry: Registers,
    is_queued: bool,
}

pub(super) struct Explorer<'a> {
    pub(super) wave: Wave<'a>,
    pub(super) code: Code,
    pub(super) blocks: Vec<Block>,
    user_data: &'a [u32],
    nodes: Vec<Node>,
    /// By frame and first instruction.
    block_at: FxHashMap<(u32, u32), u32>,
    frames: Vec<Frame>,
    frame_numbers: FxHashMap<Frame, u32>,
    /// In the order of the code, which visits most blocks after those that lead to them.
    queue: BinaryHeap<Reverse<(u64, u32)>>,
}

impl<'a> Explorer<'a> {
    pub(super) fn new(wave: Wave<'a>, user_data: &'a [u32]) -> Self {
        Self {
            wave,
            code: Code::default(),
            blocks: Vec::new(),
            user_data,
            nodes: Vec::new(),
            block_at: FxHashMap::default(),
            frames: vec![Frame { caller: 0, return_position: 0, link: register::NULL }],
            frame_numbers: FxHashMap::default(),
            queue: BinaryHeap::new(),
        }
    }

    /// Explores from `entry`, with the wave's registers as they are.
    pub(super) fn explore(&mut self, entry: u64, work_limit: usize) -> Result<()> {
        self.reach(0, entry)?;
        let mut changes_scalar_memory = self.code.usage.changes_scalar_memory;
        while let Some(Reverse((_, block))) = self.queue.pop() {
            self.nodes[block as usize].is_queued = false;
            self.visit(block as usize)?;
            self.check_work(work_limit)?;
            // Code that was found late makes the loads that were traced before it unstable.
            if changes_scalar_memory != self.code.usage.changes_scalar_memory {
                changes_scalar_memory = true;
                (0..self.blocks.len() as u32).for_each(|block| self.enqueue(block));
            }
        }
        self.trace_descriptors(work_limit)
    }

    pub(super) fn check_work(&self, limit: usize) -> Result<()> {
        if self.wave.work > limit {
            return Err(Error::limit(format!(
                "tracing the scalar registers takes more than {limit} steps"
            )));
        }
        Ok(())
    }

    /// The registers after a block that has been visited. Only those that it has made unknown are absent.
    pub(super) fn exit_of(&mut self, block: u32) -> Registers {
        self.wave.enter(block, &self.nodes[block as usize].entry);
        for number in 0..SCC {
            self.wave.get(number);
        }
        let lines = &self.code.lines[self.blocks[block as usize].lines.clone()];
        self.wave.work += lines.len() + usize::from(SCC);
        for line in lines.iter().filter(|line| line.control().is_none()) {
            self.wave.next_position = line.next_position();
            // The visit has already met any error.
            _ = self.wave.execute(line, &self.code.usage);
        }
        self.wave.registers.clone()
    }

    fn enqueue(&mut self, block: u32) {
        if !std::mem::replace(&mut self.nodes[block as usize].is_queued, true) {
            let first = self.blocks[block as usize].lines.start;
            self.queue.push(Reverse((self.code.lines[first].position, block)));
        }
    }

    /// Takes an edge with the wave's registers, and gives the block that it leads to.
    fn reach(&mut self, frame: u32, position: u64) -> Result<u32> {
        let mut split = Vec::new();
        let first = self.code.discover(self.wave.origin, position, &mut split)?;
        for start in split {
            self.wave.work += self.frames.len();
            for frame in 0..self.frames.len() as u32 {
                if let Some(&block) = self.block_at.get(&(frame, start)) {
                    self.enqueue(block);
                }
            }
        }
        let block = *self.block_at.entry((frame, first)).or_insert(self.blocks.len() as u32);
        if block as usize == self.blocks.len() {
            self.blocks.push(Block { lines: first as usize..first as usize, ..Block::default() });
            self.nodes.push(Node { frame, entry: self.wave.registers.clone(), is_queued: false });
        } else if !self.nodes[block as usize].entry.meet(&self.wave.registers) {
            return Ok(block);
        }
        self.enqueue(block);
        Ok(block)
    }

    fn visit(&mut self, index: usize) -> Result<()> {
        /// What a visit costs beside its instructions, in instructions.
        const VISIT_WORK: usize = 8;
        self.wave.enter(index as u32, &self.nodes[index].entry);
        let mut block = std::mem::take(&mut self.blocks[index]);
        block.lines.end = self.code.block_end(block.lines.start as u32) as usize;
        self.blocks[index].lines = block.lines.clone();
        block.mode = self.wave.mode();
        block.facts.clear();
        block.successors.clear();
        self.wave.work += block.lines.len() + VISIT_WORK;
        let state = self.wave.origin.state;
        for position in block.lines.clone() {
            let line = &self.code.lines[position];
            self.wave.next_position = line.next_position();
            self.wave.graph.builder.origin = line.instruction.offset;
            if line.control().is_none() {
                let fact = self.wave.execute(line, &self.code.usage);
                let fact = self
                    .wave
                    .graph
                    .builder
                    .check()
                    .and(fact)
                    .map_err(|error| line.locate(error, state))?;
                block.facts.extend(fact.map(|fact| (position, fact)));
            }
        }
        let last = self.code.lines[block.lines.end - 1];
        self.leave(&mut block, self.nodes[index].frame, &last)
            .map_err(|error| last.locate(error, state))?;
        self.blocks[index] = block;
        Ok(())
    }

    fn leave(&mut self, block: &mut Block, frame: u32, last: &Line) -> Result<()> {
        let next = last.next_position();
        let Some((control, alu)) = last.control() else {
            block.successors.push(self.reach(frame, next)?);
            return Ok(());
        };
        let is_indirect = matches!(control, Control::JumpIndirect | Control::CallIndirect);
        if is_indirect {
            block.targets = self.indirect_targets(control, alu, frame, block.lines.clone())?;
        }
        // No branch on a mask says anything about a descriptor, so it is not worth an expression.
        let condition = match control {
            Control::Branch(..) if !self.code.usage.jumps_indirectly => Value::NONE,
            _ => self.wave.branch(control, alu),
        };
        match control {
            Control::End => {}
            Control::Jump => block.successors.push(self.reach(frame, last.target(alu))?),
            Control::Call => {
                let callee = self.call(frame, next, alu)?;
                block.successors.push(self.reach(callee, last.target(alu))?);
            }
            Control::JumpIndirect | Control::CallIndirect => {
                let Frame { caller, return_position, .. } = self.frames[frame as usize];
                for &target in &block.targets {
                    let frame = match control {
                        Control::CallIndirect => self.call(frame, next, alu)?,
                        _ if frame != 0 && target == return_position => caller,
                        _ => frame,
                    };
                    block.successors.push(self.reach(frame, target)?);
                }
            }
            Control::Branch(..) | Control::HalvesBegin | Control::HalvesEnd => {
                let values = self.wave.registers.values;
                for (position, holds) in [(last.target(alu), true), (next, false)] {
                    self.assume(condition, holds);
                    block.successors.push(self.reach(frame, position)?);
                    self.wave.registers.values = values;
                }
            }
        }
        self.wave.graph.builder.check()
    }

    fn indirect_targets(
        &mut self,
        control: Control,
        alu: &Alu,
        frame: u32,
        lines: Range<usize>,
    ) -> Result<Vec<u64>> {
        let line = self.code.lines[lines.end - 1];
        let words = self.wave.words(alu.sources[0], Type::U64);
        let target = joined(self.wave.builder(), words);
        let program = self.wave.origin.program;
        let may_end_half = control == Control::JumpIndirect
            && frame == 0
            && self.wave.graph.dependencies(target) & depends::CODE == 0;
        if let Some(back) = program.back_after(line.position).filter(|_| may_end_half) {
            return Ok(vec![back]);
        }
        if let Some(targets) = self.wave.targets(target, self.user_data) {
            return Ok(targets);
        }
        let is_traced = self.wave.graph.is_traced(target);
        if control == Control::JumpIndirect
            && frame != 0
            && !is_traced
            && self.reloads_link(frame, alu, lines)
        {
            let message = "a jump through the link registers, just reloaded from a spill, is taken as its function's return";
            let notes = &mut self.wave.findings.notes;
            if notes.is_empty() {
                notes.push(Note::new(
                    NoteKind::AssumedDefault,
                    message,
                    Some(line.instruction.offset),
                ));
            }
            return Ok(vec![self.frames[frame as usize].return_position]);
        }
        Err(Error::unsupported(if may_end_half && program.is_lone_front() {
            "this is the first half of a program, and the second was not given"
        } else if is_traced {
            "the target is outside the program: analyse it with the user SGPRs and guest memory that lead there"
        } else {
            "the target cannot be traced to the code's address, a table in the code, or the user SGPRs"
        }))
    }

    /// Whether a block jumps through the registers that its caller linked, having read both from lanes.
    fn reloads_link(&self, frame: u32, jump: &Alu, lines: Range<usize>) -> bool {
        let link = self.frames[frame as usize].link;
        let is_reloaded = |number| {
            let mut writers = self.code.lines[lines.clone()].iter().filter(|line| {
                matches!(line.instruction.fields, Fields::Alu(alu) if alu.destination == Operand::Scalar(number))
            });
            writers.next_back().is_some_and(|line| {
                line.instruction.opcode.meaning == Meaning::Lane(LaneOperation::Read)
            })
        };
        jump.sources[0] == Operand::Scalar(link) && is_reloaded(link) && is_reloaded(link + 1)
    }

    fn call(&mut self, caller: u32, return_position: u64, alu: &Alu) -> Result<u32> {
        let outer = |&frame: &u32| Some(self.frames[frame as usize].caller);
        let active = std::iter::successors(Some(caller), outer).take_while(|&frame| frame != 0);
        for (depth, frame) in active.enumerate() {
            if self.frames[frame as usize].return_position == return_position {
                return Err(Error::unsupported("the call is recursive, and hosts have no stack"));
            }
            if depth == DEEPEST_CALL {
                return Err(Error::limit(format!("calls nest more than {DEEPEST_CALL} deep")));
            }
        }
        let link =
            if let Operand::Scalar(number) = alu.destination { number } else { register::NULL };
        let frame = Frame { caller, return_position, link };
        Ok(*self.frame_numbers.entry(frame).or_insert_with(|| {
            self.frames.push(frame);
            self.frames.len() as u32 - 1
        }))
    }

    /// Gives a register the bound that a branch has just checked, which a jump table may rely on.
    fn assume(&mut self, mut condition: Value, mut holds: bool) {
        let builder = &mut *self.wave.graph.builder;
        if let Some([opposite, ..]) = builder.function().operands_of(condition, Op::Not) {
            (condition, holds) = (opposite, !holds);
        }
        let compared =
            |op| builder.function().operands_of(condition, op).map(|operands| (op, operands));
        let Some((op, [left, right, _])) = compared(Op::ULess).or(compared(Op::ULessEqual)) else {
            return;
        };
        let (value, limit) = if holds { (left, right) } else { (right, left) };
        let is_strict = (op == Op::ULess) == holds;
        let Some(bound) =
            builder.as_constant(limit).and_then(|limit| limit.checked_sub(is_strict.into()))
        else {
            return;
        };
        let bounded = builder.binary_with(Op::UMin, value, bound);
        self.wave
            .registers
            .values
            .iter_mut()
            .filter(|held| **held == value)
            .for_each(|held| *held = bounded);
    }
}
