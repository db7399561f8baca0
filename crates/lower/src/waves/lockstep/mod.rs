//! Lanes that run in lockstep share memory without barriers, and programs and their compilers rely on it.
//! This pass puts a wave barrier between any two accesses whose order another lane could see: in workgroup
//! memory, buffers and textures, and behind pointers. [`hazards`] says which those are.
//!
//! A barrier joins only the lanes that reach it. So one goes in front of a whole construct if that holds
//! a conflicting access, and in front of any exit that would take lanes with unordered accesses away.
//! Arms that lanes take apart run one after the other, so two that conflict become two branches.

mod footprint;
mod hazards;
mod overlap;

use shadelift_ir::analysis::Uniformity;
use shadelift_ir::{BarrierScope, Function, Instruction, Interface, Op, Result, Shader, rewrite};

use self::hazards::{Classes, Hazards};
use super::agreement;
use crate::Context;

/// Accesses on one side of a point in the code.
#[derive(Clone, Copy, Default)]
struct Accesses {
    /// With no loop going round on the way.
    near: Classes,
    far: Classes,
}

impl Accesses {
    fn all(self) -> Classes {
        self.near | self.far
    }

    fn add(&mut self, other: Self) {
        *self = Self { near: self.near | other.near, far: self.far | other.far };
    }

    fn without(self, classes: Classes) -> Self {
        Self { near: self.near & !classes, far: self.far & !classes }
    }

    fn distant(self) -> Self {
        Self { near: 0, far: self.all() }
    }
}

fn waits(instruction: &Instruction) -> bool {
    let scope = BarrierScope(instruction.immediate);
    instruction.op == Op::Barrier
        && (scope.contains(BarrierScope::WORKGROUP) || scope.contains(BarrierScope::WAVE))
}

struct Placement<'a> {
    function: &'a Function,
    uniformity: &'a Uniformity,
    hazards: Hazards<'a>,
    /// The memory that the shader's own barriers order, besides what they say.
    widened: BarrierScope,
}

impl Placement<'_> {
    fn classes_in(&self, scope: BarrierScope) -> Classes {
        let in_workgroup = self.hazards.in_workgroup;
        [(BarrierScope::SHARED_MEMORY, in_workgroup), (BarrierScope::RESOURCES, !in_workgroup)]
            .into_iter()
            .filter_map(|(memory, classes)| scope.contains(memory).then_some(classes))
            .sum()
    }

    fn scope_of(&self, classes: Classes) -> BarrierScope {
        let memories = [BarrierScope::SHARED_MEMORY, BarrierScope::RESOURCES].into_iter();
        memories
            .filter(|&it| self.classes_in(it) & classes != 0)
            .fold(BarrierScope(0), |all, it| all | it)
    }

    fn ordered_by(&self, instruction: &Instruction) -> Classes {
        match waits(instruction) {
            true => self.classes_in(BarrierScope(instruction.immediate) | self.widened),
            false => 0,
        }
    }

    /// What each instruction does; for the start of a construct, what is done in it before a barrier
    /// that every lane passes; and for an exit that only some lanes take, what the others go on to do.
    fn summarize(&self, contents: &[Classes]) -> Vec<Accesses> {
        let code = &self.function.instructions;
        let mut summaries: Vec<Accesses> =
            self.hazards.accesses.iter().map(|&near| Accesses { near, far: 0 }).collect();
        let mut rest = self.hazards.accesses.clone();
        (1..rest.len()).rev().for_each(|index| rest[index - 1] |= rest[index]);
        // For each open construct: its start, and what a barrier in its current arm has ordered.
        let (mut open, mut loops): (Vec<(usize, Classes)>, Vec<usize>) = (Vec::new(), Vec::new());
        for (index, instruction) in code.iter().enumerate() {
            let is_apart = !self.uniformity.is_together(index);
            let mut finished = index;
            match (instruction.op, open.last_mut()) {
                (Op::If, _) => open.push((index, 0)),
                (Op::Loop, _) => {
                    open.push((index, 0));
                    loops.push(index);
                }
                (Op::Else, Some((_, ordered))) => *ordered = 0,
                (Op::Barrier, Some((start, ordered))) if !self.uniformity.diverges(*start) => {
                    *ordered |= self.ordered_by(instruction);
                }
                (Op::EndIf | Op::EndLoop, _) => {
                    finished = open.pop().map_or(index, |(start, _)| start);
                    loops.pop_if(|start| *start == finished);
                }
                (Op::Break | Op::Continue, _)
                    if self.uniformity.diverges(instruction.partner()) =>
                {
                    summaries[index].far = contents[instruction.partner()];
                }
                (Op::Return, _) if is_apart => {
                    let far = loops.first().map_or(0, |&outermost| contents[outermost]);
                    summaries[index] = Accesses { near: rest[index], far };
                }
                _ => {}
            }
            if let Some(&(start, ordered)) = open.last().filter(|(start, _)| *start != index) {
                let done = summaries[finished].without(ordered);
                summaries[start].add(done);
                let middle = code[start].partner();
                if code[start].op == Op::If && index > middle && self.uniformity.diverges(start) {
                    summaries[middle].add(done);
                }
            }
        }
        summaries
    }

    /// The instructions that need a barrier in front, with the memory that it must order.
    fn barriers(&mut self) -> Vec<(usize, BarrierScope)> {
        let contents = crate::barriers::enclosing(self.function, self.hazards.accesses.clone());
        let summaries = self.summarize(&contents);
        let (mut places, mut pending) = (Vec::new(), Accesses::default());
        // For each open construct: what was pending on entry, and what its finished paths leave pending.
        let (mut open, mut loops): (Vec<[Accesses; 2]>, Vec<usize>) = (Vec::new(), Vec::new());
        for (index, instruction) in self.function.instructions.iter().enumerate() {
            let mut next = summaries[index];
            if matches!(instruction.op, Op::EndLoop | Op::Continue) {
                next.add(summaries[instruction.partner()].distant());
            }
            let conflicting = self.hazards.between(pending.near, next.near, false)
                | self.hazards.between(pending.far, next.near, true)
                | self.hazards.between(pending.all(), next.far, true);
            if conflicting != 0 {
                let scope = self.scope_of(conflicting);
                places.push((index, scope));
                pending = pending.without(self.classes_in(scope));
            }
            match (instruction.op, open.last_mut()) {
                (Op::If, _) => open.push([pending, Accesses::default()]),
                (Op::Loop, _) => {
                    loops.push(open.len());
                    open.push([pending, Accesses::default()]);
                }
                (Op::Else, Some([entry, left])) => {
                    left.add(std::mem::replace(&mut pending, *entry))
                }
                (Op::Break | Op::Continue, _) => {
                    let taken = std::mem::take(&mut pending);
                    loops.last().into_iter().for_each(|&depth| open[depth][1].add(taken));
                }
                (Op::EndIf | Op::EndLoop, _) => {
                    pending.add(open.pop().unwrap_or_default()[1]);
                    // A barrier inside has not joined the lanes that were elsewhere.
                    if self.uniformity.diverges(instruction.partner()) {
                        pending.near |= contents[instruction.partner()];
                    }
                    if loops.pop_if(|depth| *depth == open.len()).is_some() {
                        pending = pending.distant();
                    }
                }
                _ => {
                    pending = pending.without(self.ordered_by(instruction));
                    pending.near |= self.hazards.accesses[index];
                }
            }
        }
        places
    }
}

/// Whether no lane ever touches a byte of workgroup memory that another writes.
pub(super) fn keeps_lanes_apart(interface: &Interface, function: &Function, wave: u32) -> bool {
    let uniformity = agreement::in_wave(interface, function);
    let mut hazards = Hazards::new(interface, function, &uniformity, wave);
    let classes = hazards.in_workgroup;
    hazards.between(classes, classes, true) == 0
}

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    let (interface, function) = (&shader.interface, shader.entry());
    let Some(wave) = interface.modes.lockstep.filter(|_| interface.stage.has_workgroups()) else {
        return Ok(());
    };
    if interface.modes.workgroup_threads() == Some(1) || !hazards::are_possible(interface, function)
    {
        return Ok(());
    }
    let uniformity = &agreement::in_wave(interface, function);
    let hazards = Hazards::new(interface, function, uniformity, wave);
    let mut placement = Placement { function, uniformity, hazards, widened: BarrierScope(0) };
    let mut places = placement.barriers();
    // The shader's own barriers cost less than new ones, though they may name too little memory.
    if !places.is_empty() && function.landmarks().any(waits) {
        placement.widened = places.iter().fold(placement.widened, |all, &(_, scope)| all | scope);
        places = placement.barriers();
    }
    let widened = placement.widened;
    for barrier in shader.functions[0].instructions.iter_mut().filter(|it| waits(it)) {
        barrier.immediate |= widened.0;
    }
    if places.is_empty() {
        return Ok(());
    }
    shader.interface.modes.wave_size = Some(wave);
    rewrite::rebuild_entry(shader, context.builder, |copier, builder| {
        let mut places = places.iter().peekable();
        let source = copier.source;
        for (index, instruction) in source.instructions.iter().enumerate() {
            match places.next_if(|&&(place, _)| place == index) {
                Some(&(_, memory)) if instruction.op == Op::Else => {
                    copier.take_edge(builder, index);
                    builder.end_if();
                    builder.barrier(BarrierScope::WAVE | memory);
                    let start = source.instructions[instruction.partner()].partner();
                    let opposite = builder.not(copier.value(source.operands_at(start)[0]));
                    builder.begin_if(opposite);
                    continue;
                }
                Some(&(_, memory)) => builder.barrier(BarrierScope::WAVE | memory),
                None => {}
            }
            copier.copy(builder, index);
        }
        Ok(())
    })
}
