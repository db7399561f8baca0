//! Blocks and phis. The IR's constructs map one to one onto SPIR-V's.

use std::ops::Range;

use shadelift_ir::{Instruction, Op, Value};
use spirv::{LoopControl, SelectionControl};

use super::Body;
use crate::module::Id;

/// The edges taken so far into one block: for each, its own block and then a value for each phi.
#[derive(Default)]
struct Arrivals(Vec<Id>);

#[derive(Default)]
struct Construct {
    /// What the table of values gave when its first arm began.
    first_arm: usize,
    merge: Id,
    arrivals: Arrivals,
    /// The `else` block of an `if`, unless it is empty; the continue block of a loop.
    second: Id,
    header: Id,
    back_edges: Arrivals,
    /// Where in the code the loop's phis start.
    first_phi_word: usize,
}

#[derive(Default)]
pub(super) struct State {
    /// The block being written, unless it has ended.
    block: Option<Id>,
    open: Vec<Construct>,
    /// The positions in `open` of the loops.
    loops: Vec<usize>,
    spare: Vec<Arrivals>,
}

impl State {
    fn arrivals(&mut self) -> Arrivals {
        let mut arrivals = self.spare.pop().unwrap_or_default();
        arrivals.0.clear();
        arrivals
    }
}

impl Body<'_, '_> {
    pub(super) fn begin_blocks(&mut self) {
        self.locals.control.open.clear();
        self.locals.control.loops.clear();
        self.begin_new_block();
    }

    pub(super) fn end_blocks(&mut self) {
        self.terminate(spirv::Op::Return, &[]);
    }

    pub(super) fn begin_new_block(&mut self) {
        let label = self.module().id();
        self.begin_block(label);
    }

    fn begin_block(&mut self, label: Id) {
        self.module().code.push(spirv::Op::Label, &[label]);
        self.locals.control.block = Some(label);
        self.locals.handles.clear();
    }

    #[inline]
    pub(super) fn terminate(&mut self, op: spirv::Op, operands: &[u32]) {
        if self.locals.control.block.take().is_some() {
            self.module().code.push(op, operands);
        }
    }

    pub(super) fn control(&mut self, instruction: &Instruction) {
        let operands = self.function.operands(instruction);
        match instruction.op {
            Op::If => self.begin_if(operands[0], instruction.partner()),
            Op::Else => self.begin_else(),
            Op::EndIf => self.end_if(),
            Op::Loop => self.begin_loop(),
            Op::Break | Op::Continue => self.leave_round(instruction.op),
            Op::EndLoop => self.end_loop(instruction.partner()),
            Op::Return => self.return_values(operands),
            _ => {}
        }
    }

    /// Adds the edge of the marker at `marker` to `arrivals`, from the current block.
    fn arrive(&mut self, marker: usize, arrivals: &mut Arrivals) {
        let (Some(block), Some(edge)) = (self.locals.control.block, self.function.edge(marker))
        else {
            return;
        };
        arrivals.0.push(block);
        for phi in edge.phis {
            let value =
                self.value(self.function.operands_at(phi)[edge.position], self.kind_at(phi));
            arrivals.0.push(value);
        }
    }

    /// Takes the edge of the current marker to the end of the construct at `level`, or to its continue block.
    fn branch(&mut self, level: usize, is_back_edge: bool) {
        fn target(construct: &mut Construct, is_back_edge: bool) -> (Id, &mut Arrivals) {
            if is_back_edge {
                (construct.second, &mut construct.back_edges)
            } else {
                (construct.merge, &mut construct.arrivals)
            }
        }
        let mut arrivals =
            std::mem::take(target(&mut self.locals.control.open[level], is_back_edge).1);
        self.arrive(self.index, &mut arrivals);
        let (label, place) = target(&mut self.locals.control.open[level], is_back_edge);
        *place = arrivals;
        self.terminate(spirv::Op::Branch, &[label]);
    }

    /// The value of the phi at `position` among `phis`, at the start of the block that `arrivals` lead to.
    fn merge_value(
        &mut self,
        phis: &Range<usize>,
        position: usize,
        arrivals: &Arrivals,
    ) -> Option<Id> {
        let width = 1 + phis.len();
        if arrivals.0.len() <= width {
            return arrivals.0.get(1 + position).copied();
        }
        let kind = self.kind_at(phis.start + position);
        let edges = arrivals.0.chunks_exact(width).map(|edge| [edge[1 + position], edge[0]]);
        Some(self.module().phi(kind, edges))
    }

    fn begin_merge_block(&mut self, construct: Construct) {
        self.locals.values.end_arm(construct.first_arm);
        self.begin_block(construct.merge);
        let phis = self.function.phis_after(self.index);
        for (position, phi) in phis.clone().enumerate() {
            if let Some(id) = self.merge_value(&phis, position, &construct.arrivals) {
                self.define_as(phi, id, self.kind_at(phi));
            }
        }
        if construct.arrivals.0.is_empty() {
            self.terminate(spirv::Op::Unreachable, &[]);
        }
        self.locals.control.spare.push(construct.arrivals);
    }

    fn begin_if(&mut self, condition: Value, middle: usize) {
        let condition = self.integer(condition);
        let (first, merge) = (self.module().id(), self.module().id());
        let arrivals = self.locals.control.arrivals();
        let mut construct = Construct { merge, second: merge, arrivals, ..Construct::default() };
        if self.function.instructions[middle].partner() == middle + 1 {
            self.arrive(middle + 1, &mut construct.arrivals);
        } else {
            construct.second = self.module().id();
        }
        self.module().code.push(spirv::Op::SelectionMerge, &[merge, SelectionControl::NONE.bits()]);
        self.terminate(spirv::Op::BranchConditional, &[condition, first, construct.second]);
        construct.first_arm = self.locals.values.begin_arm();
        self.open(construct);
        self.begin_block(first);
    }

    fn begin_else(&mut self) {
        let level = self.locals.control.open.len() - 1;
        self.branch(level, false);
        let construct = &mut self.locals.control.open[level];
        self.locals.values.end_arm(construct.first_arm);
        if construct.second != construct.merge {
            let second = construct.second;
            self.begin_block(second);
        }
    }

    fn end_if(&mut self) {
        self.branch(self.locals.control.open.len() - 1, false);
        let construct = self.locals.control.open.pop().unwrap_or_default();
        self.begin_merge_block(construct);
    }

    fn begin_loop(&mut self) {
        let [header, second, merge, body] = [(); 4].map(|()| self.module().id());
        let mut entry = self.locals.control.arrivals();
        self.arrive(self.index, &mut entry);
        self.terminate(spirv::Op::Branch, &[header]);
        self.begin_block(header);
        let first_phi_word = self.module().code.0.len();
        for (phi, &initial) in self.function.phis_after(self.index).zip(&entry.0[1..]) {
            let kind = self.kind_at(phi);
            // `end_loop` replaces the third operand with the value from the continue block.
            let id =
                self.module().scalar(spirv::Op::Phi, kind, &[initial, entry.0[0], initial, second]);
            self.define_as(phi, id, kind);
        }
        self.module().code.push(spirv::Op::LoopMerge, &[merge, second, LoopControl::NONE.bits()]);
        self.terminate(spirv::Op::Branch, &[body]);
        self.begin_block(body);
        let state = &mut self.locals.control;
        state.loops.push(state.open.len());
        state.spare.push(entry);
        let (arrivals, back_edges) = (state.arrivals(), state.arrivals());
        let first_arm = self.locals.values.begin_arm();
        let construct =
            Construct { first_arm, merge, arrivals, second, header, back_edges, first_phi_word };
        self.open(construct);
    }

    fn open(&mut self, construct: Construct) {
        let (open, sizes) = (&mut self.locals.control.open, &mut self.emitter.module.sizes);
        open.push(construct);
        sizes.nesting = sizes.nesting.max(open.len());
    }

    fn leave_round(&mut self, op: Op) {
        if let Some(&level) = self.locals.control.loops.last() {
            self.branch(level, op == Op::Continue);
        }
    }

    fn end_loop(&mut self, start: usize) {
        const PHI_WORDS: usize = 7;
        const CARRIED_VALUE_WORD: usize = 5;
        self.leave_round(Op::Continue);
        self.locals.control.loops.pop();
        let mut construct = self.locals.control.open.pop().unwrap_or_default();
        self.begin_block(construct.second);
        let phis = self.function.phis_after(start);
        for position in 0..phis.len() {
            if let Some(id) = self.merge_value(&phis, position, &construct.back_edges) {
                self.module().code.0
                    [construct.first_phi_word + position * PHI_WORDS + CARRIED_VALUE_WORD] = id;
            }
        }
        self.terminate(spirv::Op::Branch, &[construct.header]);
        self.locals.control.spare.push(std::mem::take(&mut construct.back_edges));
        self.begin_merge_block(construct);
    }

    fn return_values(&mut self, results: &[Value]) {
        let ids: Vec<Id> = results.iter().map(|&result| self.integer(result)).collect();
        let returned = match ids[..] {
            [] => return self.terminate(spirv::Op::Return, &[]),
            [only] => only,
            _ => {
                let ty = self.locals.result_type(self.emitter.module, &self.function.results);
                self.module().result(spirv::Op::CompositeConstruct, ty, &ids)
            }
        };
        self.terminate(spirv::Op::ReturnValue, &[returned]);
    }
}
