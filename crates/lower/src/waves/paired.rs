//! Waves of 64 on subgroups of 32: each invocation is two lanes, one from each half of its wave.
//!
//! The constructs around cross-lane operations and barriers form the spine. It must be uniform in the wave,
//! so it runs once for both lanes. Everything else is emitted twice.

use shadelift_ir::interface::{BuiltIn, ResourceKind, Space};
use shadelift_ir::rewrite::{self, Copier};
use shadelift_ir::{
    Builder, Effect, Flags, Function, Instruction, Label, Op, Reduction, ResourceId, Result,
    Shader, Value,
};

use super::spine::{self, Spine};
use super::{agreement, identity, native};

pub(super) const SUBGROUP: u32 = 32;
pub(super) const WAVE: u32 = 64;

pub(super) struct Plan {
    size: [u32; 3],
    spine: Spine,
}

fn is_meeting(instruction: &Instruction) -> bool {
    instruction.op.is_cross_lane() || instruction.op == Op::Barrier
}

impl Plan {
    /// `None` unless every wave is full and the spine is uniform.
    pub fn new(shader: &Shader) -> Option<Self> {
        let (function, modes) = (shader.entry(), &shader.interface.modes);
        let size = modes
            .workgroup_size
            .filter(|_| modes.workgroup_threads().is_some_and(|threads| threads % WAVE == 0))?;
        let spine = Spine::around(function, |index| is_meeting(&function.instructions[index]));
        let uniformity = agreement::in_wave(&shader.interface, function);
        let parts = |start: usize| spine.includes[start] && uniformity.diverges(start);
        (!(0..spine.tail).any(parts)).then_some(Self { size, spine })
    }
}

pub(super) fn run(
    shader: &mut Shader,
    builder: &mut Builder,
    plan: &Plan,
    shape: [u32; 3],
) -> Result<()> {
    let modes = &mut shader.interface.modes;
    modes.workgroup_size = Some(shape);
    modes.wave_size = Some(SUBGROUP);
    rewrite::rebuild_entry(shader, builder, |copier, builder| {
        let mut upper = copier.twin(builder);
        let upper_resources =
            builder.interface.resource_ids().map(|id| second_copy(builder, id)).collect();
        let source = copier.source;
        let mut pair =
            Pair { plan, source, halves: [copier, &mut upper], upper_resources, loops: Vec::new() };
        let mut index = 0;
        while index < plan.spine.tail {
            index = pair.step(builder, index);
        }
        for half in 0..2 {
            let exit = builder.begin_block();
            (plan.spine.tail..source.instructions.len())
                .for_each(|index| pair.copy_lane(builder, half, index, Some(exit)));
            builder.end_block();
        }
        Ok(())
    })
}

/// The upper lane's own copy of private memory, or else the resource itself.
fn second_copy(builder: &mut Builder, id: ResourceId) -> ResourceId {
    let mut resource = builder.interface[id].clone();
    if !matches!(resource.kind, ResourceKind::Memory { space: Space::Private, .. }) {
        return id;
    }
    resource.name.push_str("_upper");
    builder.add_resource(resource)
}

struct Pair<'a, 'b> {
    plan: &'b Plan,
    source: &'a Function,
    halves: [&'b mut Copier<'a>; 2],
    upper_resources: Vec<ResourceId>,
    loops: Vec<Label>,
}

impl Pair<'_, '_> {
    /// Emits one instruction of the spine, or one whole construct beside it, and gives the next index.
    fn step(&mut self, builder: &mut Builder, index: usize) -> usize {
        let instruction = &self.source.instructions[index];
        let end = match instruction.op {
            Op::If | Op::Loop if !self.plan.spine.includes[index] => {
                spine::extent(self.source, index).end
            }
            Op::Phi => index + 1,
            op if op.effect() == Effect::Control => {
                self.control(builder, index, op);
                return index + 1;
            }
            _ if is_meeting(instruction) => {
                self.meet(builder, index, instruction);
                return index + 1;
            }
            _ => index + 1,
        };
        for half in 0..2 {
            (index..end).for_each(|index| self.copy_lane(builder, half, index, None));
        }
        end
    }

    fn control(&mut self, builder: &mut Builder, index: usize, op: Op) {
        for half in &mut self.halves {
            if matches!(op, Op::If | Op::Loop) {
                half.declare_phis(builder, index);
            }
            half.take_edge(builder, index);
        }
        let condition = self.halves[0].prepare(builder, index).first().copied().unwrap_or_default();
        match (op, self.loops.last()) {
            (Op::If, _) => builder.begin_if(condition),
            (Op::Else, _) => builder.begin_else(),
            (Op::EndIf, _) => builder.end_if(),
            (Op::Loop, _) => self.loops.push(builder.begin_loop()),
            (Op::EndLoop, _) => {
                self.loops.pop();
                builder.end_loop();
            }
            (Op::Break, Some(&label)) => builder.break_from(label),
            (Op::Continue, Some(&label)) => builder.continue_at(label),
            _ => builder.return_values(&[]),
        }
    }

    /// Copies an instruction for one lane. In the tail, `exit` stands for returning.
    fn copy_lane(&mut self, builder: &mut Builder, half: usize, index: usize, exit: Option<Label>) {
        let (copier, mut instruction) = (&mut *self.halves[half], self.source.instructions[index]);
        match (instruction.op, exit) {
            (Op::Return, Some(exit)) => return builder.break_from(exit),
            (op, _) if op.effect() == Effect::Control => return copier.copy(builder, index),
            (op, _) if op.has_resource() && half == 1 => {
                instruction = instruction.on(
                    self.upper_resources[usize::from(instruction.resource().0)],
                    instruction.detail(),
                );
            }
            _ => {}
        }
        let (operands, size) = (copier.prepare(builder, index), Some(self.plan.size));
        let thread = |builder: &mut Builder| thread_index(builder, half as u32);
        let value = identity::replace_lane_use(builder, &instruction, operands, WAVE, thread)
            .or_else(|| native::replace_id(builder, &instruction, size, thread))
            .unwrap_or_else(|| builder.emit(instruction, operands));
        copier.define(index, value);
    }

    fn meet(&mut self, builder: &mut Builder, index: usize, instruction: &Instruction) {
        if instruction.op == Op::Barrier {
            return self.halves[0].copy(builder, index);
        }
        let operands = [0, 1].map(|half| self.halves[half].prepare(builder, index).to_vec());
        let values = [operands[0][0], operands[1][0]];
        let results = match instruction.op {
            Op::Ballot => {
                let word = values
                    .get(instruction.immediate as usize)
                    .map(|&condition| builder.ballot(condition, 0));
                [word.unwrap_or_else(|| builder.u32(0)); 2]
            }
            Op::Any => {
                let either = builder.or(values[0], values[1]);
                let word = builder.ballot(either, 0);
                [builder.is_not_zero(word); 2]
            }
            Op::ReadFirstLane => [builder.emit(*instruction, &values[..1]); 2],
            Op::Shuffle if operands[0][1] == operands[1][1] => {
                [shuffle(builder, values, operands[0][1]); 2]
            }
            Op::Shuffle => operands.map(|operands| shuffle(builder, values, operands[1])),
            _ => reduce(builder, instruction, values),
        };
        self.halves.iter_mut().zip(results).for_each(|(half, result)| half.define(index, result));
    }
}

fn thread_index(builder: &mut Builder, half: u32) -> Value {
    let (subgroup, lane) =
        (builder.built_in(BuiltIn::WaveIndex, 0), builder.built_in(BuiltIn::LaneIndex, 0));
    let wave_start = builder.binary_with(Op::Mul, subgroup, WAVE.into());
    let in_wave = builder.binary_with(Op::Or, lane, (half * SUBGROUP).into());
    builder.or(wave_start, in_wave)
}

fn shuffle(builder: &mut Builder, values: [Value; 2], lane: Value) -> Value {
    let (source, half) = (
        builder.binary_with(Op::URem, lane, SUBGROUP.into()),
        builder.binary_with(Op::And, lane, SUBGROUP.into()),
    );
    let ([lower, upper], is_lower) =
        (values.map(|value| builder.binary(Op::Shuffle, value, source)), builder.is_zero(half));
    builder.select(is_lower, lower, upper)
}

fn reduce(builder: &mut Builder, instruction: &Instruction, values: [Value; 2]) -> [Value; 2] {
    let combine =
        Reduction::from_immediate(instruction.immediate).map_or(Op::Add, |reduction| reduction.0);
    builder.float_flags = Flags::KEEP_NAN;
    let (lower_total, upper) =
        (builder.reduce(Op::Reduce, combine, values[0]), builder.emit(*instruction, &values[1..]));
    let upper = builder.binary(combine, lower_total, upper);
    [
        if instruction.op == Op::Reduce { upper } else { builder.emit(*instruction, &values[..1]) },
        upper,
    ]
}
