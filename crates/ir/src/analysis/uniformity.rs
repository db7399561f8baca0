//! Which values and branches are the same in every invocation of a workgroup, or of a wave.
//!
//! Facts form a graph, along which divergence spreads once from the sources that a rule names.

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

/// What makes the result of an instruction differ between invocations.
#[derive(Clone, Copy)]
pub enum Spread {
    Varies,
    Same,
    AsOperands,
    AsOperand(usize),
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

struct Graph {
    holds: Vec<bool>,
    /// For each fact that does not hold yet, one more than the place of its latest implication.
    latest: Vec<u32>,
    /// What then holds too, and the like of the implication before.
    implications: Vec<(u32, u32)>,
    pending: Vec<u32>,
}

impl Graph {
    fn new(nodes: usize) -> Self {
        let (implications, pending) = (Vec::with_capacity(nodes / FACTS), Vec::new());
        Self { holds: vec![false; nodes], latest: vec![0; nodes], implications, pending }
    }

    #[inline]
    fn imply(&mut self, cause: Option<usize>, fact: Fact, effect: u32) {
        let Some(cause) = cause.filter(|_| !self.holds[effect as usize]) else { return };
        let cause = node(cause, fact) as usize;
        if self.holds[cause] {
            return self.establish(effect);
        }
        self.implications.push((effect, self.latest[cause]));
        self.latest[cause] = self.implications.len() as u32;
    }

    fn establish(&mut self, fact: u32) {
        let mut next = Some(fact);
        while let Some(fact) = next {
            self.holds[fact as usize] = true;
            let mut link = std::mem::take(&mut self.latest[fact as usize]) as usize;
            while let Some(&(effect, before)) = self.implications.get(link.wrapping_sub(1)) {
                self.pending.push(effect);
                link = before as usize;
            }
            next = self.pending.pop();
        }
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
    /// No more than WGSL's uniformity analysis proves of the code that the WGSL writer prints, so a barrier
    /// that this passes is one that Tint accepts. `is_assumed` names instructions and constructs that
    /// count as divergent whatever they depend on.
    pub fn of(
        interface: &Interface,
        function: &Function,
        is_assumed: impl Fn(usize) -> bool,
    ) -> Self {
        Self::by_rule(function, |index, instruction| {
            let varies = is_assumed(index)
                || (is_source(interface, instruction)
                    && !is_uniform_load(interface, function, index));
            if varies { Spread::Varies } else { Spread::AsOperands }
        })
    }

    pub fn by_rule(function: &Function, rule: impl Fn(usize, &Instruction) -> Spread) -> Self {
        let (mut graph, mut nest) =
            (Graph::new(function.instructions.len() * FACTS), Nest::default());
        for (index, instruction) in function.instructions.iter().enumerate() {
            let (diverges, operands) =
                (node(index, Fact::Diverges), function.operands(instruction));
            let sources = match rule(index, instruction) {
                Spread::Varies => {
                    graph.establish(diverges);
                    &[]
                }
                Spread::Same => &[],
                Spread::AsOperands => operands,
                Spread::AsOperand(position) => &operands[position..=position],
            };
            for source in sources {
                graph.imply(source.instruction(), Fact::Diverges, diverges);
            }
            if instruction.op.effect() == Effect::Control {
                graph.add_control(function, index, &nest);
                nest.step(index, instruction.op);
            }
        }
        let holds = graph.holds;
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
