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

/// A marker of control flow, a barrier or an access.
#[derive(Clone, Copy)]
struct Event {
    index: usize,
    /// By the instruction, or anywhere in the construct that it starts.
    touched: Classes,
    /// What must be ordered after all that is pending here. Of a construct or an arm: what is done in it
    /// before a barrier that every lane passes. Of an exit that only some lanes take: what the others do.
    next: Accesses,
}

struct Construct {
    start: Event,
    on_entry: Accesses,
    /// What its finished paths leave pending.
    left: Accesses,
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

    /// The markers, barriers and accesses of the code, with what each construct holds.
    fn events(&self) -> Vec<Event> {
        let (mut events, mut open) = (Vec::<Event>::new(), Vec::new());
        let mut accesses = self.hazards.accesses.iter().peekable();
        for (value, instruction) in self.function.landmark_values() {
            let (op, index) = (instruction.op, value.instruction().unwrap_or_default());
            let mut touched =
                accesses.next_if(|access| access.0 == index).map_or(0, |access| access.1);
            if touched == 0 && op != Op::Barrier && (op == Op::Phi || !op.is_control()) {
                continue;
            }
            events.push(Event { index, touched, next: Accesses { near: touched, far: 0 } });
            match op {
                Op::If | Op::Loop => open.push(events.len() - 1),
                Op::EndIf | Op::EndLoop => {
                    touched = open.pop().map_or(0, |start| events[start].touched)
                }
                _ => {}
            }
            open.last().into_iter().for_each(|&start| events[start].touched |= touched);
        }
        events
    }

    /// Completes what comes `next` at each event.
    fn look_ahead(&self, events: &mut [Event]) {
        let code = &self.function.instructions;
        let mut rest: Vec<Classes> = events.iter().map(|event| event.next.near).collect();
        (1..rest.len()).rev().for_each(|position| rest[position - 1] |= rest[position]);
        // For each open construct: its start, that of its arm, and what a barrier in the arm has ordered.
        let (mut open, mut loops): (Vec<(usize, usize, Classes)>, Vec<usize>) =
            (Vec::new(), Vec::new());
        for position in 0..events.len() {
            let (index, mut finished) = (events[position].index, position);
            let parts = |start: usize| self.uniformity.diverges(events[start].index);
            match (code[index].op, open.last_mut(), loops.last()) {
                (op @ (Op::If | Op::Loop), ..) => {
                    open.push((position, position, 0));
                    loops.extend((op == Op::Loop).then_some(position));
                    continue;
                }
                (Op::Else, Some((start, arm, ordered)), _) => {
                    (*arm, *ordered) = (if parts(*start) { position } else { *start }, 0);
                }
                (Op::Barrier, Some((start, _, ordered)), _) if !parts(*start) => {
                    *ordered |= self.ordered_by(&code[index]);
                }
                (Op::EndIf | Op::EndLoop, ..) => {
                    finished = open.pop().map_or(position, |(start, ..)| start);
                    loops.pop_if(|start| *start == finished);
                }
                (Op::Break | Op::Continue, _, Some(&start)) if parts(start) => {
                    events[position].next.far = events[start].touched;
                }
                (Op::Return, ..) if !self.uniformity.is_together(index) => {
                    let far = loops.first().map_or(0, |&outermost| events[outermost].touched);
                    events[position].next = Accesses { near: rest[position], far };
                }
                _ => {}
            }
            if let Some(&(start, arm, ordered)) = open.last() {
                let done = events[finished].next.without(ordered);
                [start, arm].into_iter().for_each(|it| events[it].next.add(done));
            }
        }
    }

    /// The instructions that need a barrier in front, with the memory that it must order.
    fn barriers(&mut self) -> Vec<(usize, BarrierScope)> {
        let mut events = self.events();
        self.look_ahead(&mut events);
        let (mut places, mut pending) = (Vec::new(), Accesses::default());
        let (mut open, mut loops): (Vec<Construct>, Vec<usize>) = (Vec::new(), Vec::new());
        for &event in &events {
            let (instruction, mut next) = (&self.function.instructions[event.index], event.next);
            if let (Op::EndLoop | Op::Continue, Some(&depth)) = (instruction.op, loops.last()) {
                next.add(open[depth].start.next.distant());
            }
            let conflicting = self.hazards.between(pending.near, next.near, false)
                | self.hazards.between(pending.far, next.near, true)
                | self.hazards.between(pending.all(), next.far, true);
            if conflicting != 0 {
                let scope = self.scope_of(conflicting);
                places.push((event.index, scope));
                pending = pending.without(self.classes_in(scope));
            }
            match (instruction.op, open.last_mut()) {
                (op @ (Op::If | Op::Loop), _) => {
                    loops.extend((op == Op::Loop).then_some(open.len()));
                    open.push(Construct {
                        start: event,
                        on_entry: pending,
                        left: Accesses::default(),
                    });
                }
                (Op::Else, Some(branch)) => {
                    branch.left.add(std::mem::replace(&mut pending, branch.on_entry))
                }
                (Op::Break | Op::Continue, _) => {
                    let taken = std::mem::take(&mut pending);
                    loops.last().into_iter().for_each(|&depth| open[depth].left.add(taken));
                }
                (Op::EndIf | Op::EndLoop, Some(&mut Construct { start, left, .. })) => {
                    open.pop();
                    pending.add(left);
                    // A barrier inside has not joined the lanes that were elsewhere.
                    if self.uniformity.diverges(start.index) {
                        pending.near |= start.touched;
                    }
                    if loops.pop_if(|depth| *depth == open.len()).is_some() {
                        pending = pending.distant();
                    }
                }
                _ => {
                    pending = pending.without(self.ordered_by(instruction));
                    pending.near |= event.touched;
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
    let wanted = places.iter().fold(placement.widened, |all, &(_, scope)| all | scope);
    if function.landmarks().any(|it| waits(it) && !BarrierScope(it.immediate).contains(wanted)) {
        placement.widened = wanted;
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
