//! Which values and branches are provably the same in every invocation of a workgroup.
//!
//! It proves no more than WGSL's uniformity analysis does of the code that the WGSL writer prints, so a
//! barrier that it passes is one that Tint accepts. Facts form a graph, along which divergence spreads
//! once from its sources.

use crate::interface::{BuiltIn, ResourceKind, Slot, Space};
use crate::{AtomicOp, BarrierScope, Effect, Flags, Function, Instruction, Interface, Op};

/// The barrier on each side of a uniform load.
pub const UNIFORM_LOAD_BARRIER: BarrierScope =
    BarrierScope(BarrierScope::WORKGROUP.0 | BarrierScope::SHARED_MEMORY.0);

/// Whether the instruction at `index` is an atomic load of a fixed word of workgroup memory, with a
/// barrier right before and after. Every invocation gets one value: it is WGSL's `workgroupUniformLoad`.
pub fn is_uniform_load(interface: &Interface, function: &Function, index: usize) -> bool {
    let Some([before, load, after]) =
        function.instructions.get(index.wrapping_sub(1)..).and_then(<[_]>::first_chunk)
    else {
        return false;
    };
    let is_barrier =
        |it: &Instruction| it.op == Op::Barrier && it.immediate == UNIFORM_LOAD_BARRIER.0;
    matches!(load.op, Op::Atomic | Op::AtomicElement)
        && load.detail() == AtomicOp::Load as u16
        && is_barrier(before)
        && is_barrier(after)
        && matches!(
            interface[load.resource()].kind,
            ResourceKind::Memory { space: Space::Workgroup, .. }
        )
        && function.constant(function.operands(load)[1]).is_some()
}

/// Whether an invocation that would not have reached `instruction` may run it all the same, with any operands.
pub fn is_harmless(interface: &Interface, instruction: &Instruction) -> bool {
    if !instruction.op.has_resource() {
        return instruction.op.effect() == Effect::Pure;
    }
    let resource = &interface[instruction.resource()];
    let is_constant = instruction.op == Op::BufferSize || !resource.writable;
    matches!(instruction.op.effect(), Effect::Pure | Effect::Reads)
        && is_constant
        && resource.array.is_none()
        && !instruction.flags.contains(Flags::VOLATILE)
        && !matches!(resource.kind, ResourceKind::AddressSpace { .. })
}

fn is_source(interface: &Interface, instruction: &Instruction) -> bool {
    use BuiltIn::{WorkgroupCount, WorkgroupId, WorkgroupSize};
    match instruction.op {
        Op::Input => !matches!(
            interface[instruction.varying()].slot,
            Slot::BuiltIn(WorkgroupId | WorkgroupCount | WorkgroupSize)
        ),
        op if op.has_varying() => true,
        Op::LaneBit | Op::Parameter => true,
        op => op.effect() != Effect::Control && !is_harmless(interface, instruction),
    }
}

/// The facts about one instruction, each of which is a node of the graph.
#[derive(Clone, Copy)]
enum Fact {
    /// Its result may differ. Of an `if` or a `loop`: invocations that enter together may part.
    Diverges,
    /// Of an `if`: it diverges, or one around it in the same loop does.
    PartsFromLoop,
    /// Of a construct: it diverges, or one around it does.
    PartsFromAll,
    /// Of a loop: some invocations may return from inside it while others go on.
    Returns,
}

const FACTS: usize = 4;

fn node(index: usize, fact: Fact) -> u32 {
    (index * FACTS + fact as usize) as u32
}

/// The result of the analysis for one function.
pub struct Uniformity {
    holds: Vec<bool>,
    /// For each instruction, whether every invocation reaches it together.
    is_together: Vec<bool>,
}

#[derive(Default)]
struct Graph {
    /// If the first fact holds, so does the second.
    implications: Vec<(u32, u32)>,
    given: Vec<u32>,
}

impl Graph {
    fn imply(&mut self, cause: Option<usize>, fact: Fact, effect: u32) {
        self.implications.extend(cause.map(|cause| (node(cause, fact), effect)));
    }

    fn add_control(&mut self, function: &Function, index: usize, nest: &Nest) {
        let instruction = &function.instructions[index];
        let diverges = node(index, Fact::Diverges);
        let (parent, parent_loop) = (nest.constructs.last().copied(), nest.loops.last().copied());
        let parent_if = parent.filter(|_| parent != parent_loop);
        if matches!(instruction.op, Op::If | Op::Loop) {
            self.imply(Some(index), Fact::Diverges, node(index, Fact::PartsFromAll));
            self.imply(parent, Fact::PartsFromAll, node(index, Fact::PartsFromAll));
        }
        match (instruction.op, parent_loop) {
            (Op::If, _) => {
                self.imply(Some(index), Fact::Diverges, node(index, Fact::PartsFromLoop));
                self.imply(parent_if, Fact::PartsFromLoop, node(index, Fact::PartsFromLoop));
            }
            (Op::Loop, outer) => {
                self.imply(Some(index), Fact::Returns, diverges);
                if let Some(outer) = outer {
                    self.imply(Some(index), Fact::Returns, node(outer, Fact::Returns));
                }
            }
            (Op::Break | Op::Continue, Some(target)) => {
                self.imply(parent_if, Fact::PartsFromLoop, node(target, Fact::Diverges));
            }
            (Op::Return, Some(inside)) => {
                self.imply(parent, Fact::PartsFromAll, node(inside, Fact::Returns));
            }
            (Op::Phi, _) => {
                let marker = &function.instructions[instruction.partner()];
                let start =
                    if marker.op == Op::Loop { instruction.partner() } else { marker.partner() };
                self.imply(Some(start), Fact::Diverges, diverges);
            }
            _ => {}
        }
    }

    fn spread(mut self, nodes: usize) -> Vec<bool> {
        self.implications.sort_unstable();
        let mut holds = vec![false; nodes];
        while let Some(cause) = self.given.pop() {
            if !std::mem::replace(&mut holds[cause as usize], true) {
                let first = self.implications.partition_point(|edge| edge.0 < cause);
                let edges = self.implications[first..].iter().take_while(|edge| edge.0 == cause);
                self.given.extend(edges.map(|edge| edge.1));
            }
        }
        holds
    }
}

/// The constructs that are open at some point of a walk.
#[derive(Default)]
struct Nest {
    constructs: Vec<usize>,
    loops: Vec<usize>,
}

impl Nest {
    fn step(&mut self, index: usize, op: Op) {
        match op {
            Op::If | Op::Loop => self.constructs.push(index),
            Op::EndIf | Op::EndLoop => drop(self.constructs.pop()),
            _ => {}
        }
        match op {
            Op::Loop => self.loops.push(index),
            Op::EndLoop => drop(self.loops.pop()),
            _ => {}
        }
    }
}

impl Uniformity {
    /// `is_assumed` names instructions and constructs that count as divergent whatever they depend on.
    pub fn of(
        interface: &Interface,
        function: &Function,
        is_assumed: impl Fn(usize) -> bool,
    ) -> Self {
        let (mut graph, mut nest) = (Graph::default(), Nest::default());
        for (index, instruction) in function.instructions.iter().enumerate() {
            let diverges = node(index, Fact::Diverges);
            if is_assumed(index)
                || (is_source(interface, instruction)
                    && !is_uniform_load(interface, function, index))
            {
                graph.given.push(diverges);
            }
            for operand in function.operands(instruction) {
                graph.imply(operand.instruction(), Fact::Diverges, diverges);
            }
            if instruction.op.effect() == Effect::Control {
                graph.add_control(function, index, &nest);
                nest.step(index, instruction.op);
            }
        }
        let holds = graph.spread(function.instructions.len() * FACTS);
        let mut some_have_returned = false;
        let is_together = |(index, instruction): (usize, &Instruction)| {
            let parts = |&start: &usize| holds[node(start, Fact::PartsFromAll) as usize];
            nest.step(index, instruction.op);
            let is_apart = nest.constructs.last().is_some_and(parts);
            some_have_returned |= is_apart && instruction.op == Op::Return;
            !is_apart && !some_have_returned
        };
        let is_together = function.instructions.iter().enumerate().map(is_together).collect();
        Self { holds, is_together }
    }

    /// Whether the result of the instruction at `index` may differ between the invocations that reach it.
    /// Of an `if` or a `loop`: whether invocations that enter together may part.
    pub fn diverges(&self, index: usize) -> bool {
        self.holds[node(index, Fact::Diverges) as usize]
    }

    /// Whether the whole workgroup reaches the instruction at `index` together. Of an `if` or a `loop`:
    /// whether it also stays together inside.
    pub fn is_together(&self, index: usize) -> bool {
        self.is_together[index]
    }
}
