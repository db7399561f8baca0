//! Copies the shader for the invocation's own lane, with what the [`Plan`] wants of the others.

use std::ops::Range;

use rustc_hash::FxHashMap;
use shadelift_ir::interface::BuiltIn;
use shadelift_ir::rewrite::Copier;
use shadelift_ir::term::quad;
use shadelift_ir::{
    Builder, Effect, Flags, Function, Instruction, Op, ResourceId, Result, Signature, Type, Value,
    Variable,
};

use super::QUAD;
use super::plan::{self, Plan};
use super::talk::Quad;
use crate::waves::{identity, spine};

struct Wave<'a, 'b> {
    plan: &'b Plan,
    source: &'a Function,
    size: usize,
    quad: Quad,
    own: &'b mut Copier<'a>,
    /// Copies a construct again, for one other lane after another.
    other: Copier<'a>,
    /// By instruction, its value in each lane that is wanted. These are the same in all four invocations.
    lanes: FxHashMap<usize, Vec<Value>>,
    /// By phi of the spine, a variable for each idle lane.
    variables: FxHashMap<usize, Vec<Variable>>,
    /// By private memory and idle lane, that lane's copy.
    idle_memory: FxHashMap<(ResourceId, usize), ResourceId>,
    is_first_covered: Value,
}

pub(super) fn run(
    plan: &Plan,
    size: usize,
    own: &mut Copier<'_>,
    builder: &mut Builder,
) -> Result<()> {
    let (source, other, quad) = (own.source, own.twin(builder), Quad::new(builder));
    let (lanes, variables) = (FxHashMap::default(), FxHashMap::default());
    let mut wave = Wave {
        plan,
        source,
        size,
        quad,
        own,
        other,
        lanes,
        variables,
        idle_memory: FxHashMap::default(),
        is_first_covered: Value::NONE,
    };
    let mut index = 0;
    while index < source.instructions.len() {
        index = wave.step(builder, index);
        builder.check()?;
    }
    Ok(())
}

impl Wave<'_, '_> {
    /// Emits one instruction of the spine, or one whole construct beside it, and gives the next index.
    fn step(&mut self, builder: &mut Builder, index: usize) -> usize {
        let (op, step) = (self.source.instructions[index].op, self.plan.steps[index]);
        let is_construct = matches!(op, Op::If | Op::Loop) && !self.plan.spine.includes[index];
        if op.is_control() && op != Op::Phi && !is_construct {
            self.lead_into_phis(builder, index);
            self.own.copy(builder, index);
            return index + 1;
        }
        let item = spine::extent(self.source, index);
        let results = if is_construct {
            self.source.phis_after(self.source.end_of(index))
        } else {
            item.clone()
        };
        if step.is_serial {
            self.is_first_covered = self.quad.is_first_covered(builder);
            (0..QUAD).for_each(|lane| self.copy_for(builder, lane, item.clone(), results.clone()));
            for result in
                results.clone().filter(|&it| self.source.instructions[it].ty != Type::Void)
            {
                self.own.define(result, self.quad.own(builder, &self.lanes[&result]));
            }
        } else if op.is_cross_lane() {
            self.meet(builder, index);
        } else {
            item.clone().for_each(|index| self.copy_own(builder, index));
            for result in results.clone().filter(|&it| self.plan.steps[it].is_wanted_of_quad) {
                self.share(builder, result);
            }
        }
        for lane in (QUAD..self.size).filter(|_| step.is_wanted_of_idle) {
            if is_construct || step.is_serial {
                self.copy_for(builder, lane, item.clone(), results.clone());
            } else {
                let value = self.work_out(builder, index, lane);
                self.record(index, lane, value);
            }
        }
        item.end
    }

    fn record(&mut self, index: usize, lane: usize, value: Value) {
        self.lanes.entry(index).or_insert_with(|| vec![Value::NONE; self.size])[lane] = value;
    }

    /// What a value of the spine is in `lane`. It is absent unless the plan wants it.
    fn in_lane(&self, builder: &mut Builder, value: Value, lane: usize) -> Value {
        let Some(index) = value.instruction() else { return value };
        let step = &self.plan.steps[index];
        match step.in_idle.filter(|_| lane >= QUAD) {
            _ if step.is_same_in_wave => self.own.value(value),
            Some(bits) => builder.constant(self.source.type_of(value), bits),
            None => self.lanes.get(&index).map_or(Value::NONE, |lanes| lanes[lane]),
        }
    }

    fn copy_own(&mut self, builder: &mut Builder, index: usize) {
        let instruction = &self.source.instructions[index];
        let replacement = match instruction.op {
            Op::IsIdle => Some(builder.bool(false)),
            Op::Input | Op::LaneBit => {
                let operands = self.own.prepare(builder, index);
                identity::replace_lane_use(builder, instruction, operands, self.size as u32, |_| {
                    self.quad.lane
                })
            }
            _ => None,
        };
        match replacement {
            Some(value) => self.own.define(index, value),
            None => self.own.copy(builder, index),
        }
    }

    /// Gives each invocation the quad's four values of an instruction that it has copied.
    fn share(&mut self, builder: &mut Builder, index: usize) {
        let (step, own) = (self.plan.steps[index], self.own.value(Value::result_of(index)));
        builder.float_flags = Flags::NONE;
        let values = match step {
            _ if step.is_derived => std::array::from_fn(|lane| self.work_out(builder, index, lane)),
            _ if step.is_same_in_quad => [own; QUAD],
            // What is taken from it is passed round later.
            _ if self.source.instructions[index].op.signature() == Signature::Tuple => [own; QUAD],
            _ => self.quad.gather(builder, own),
        };
        (0..QUAD).for_each(|lane| self.record(index, lane, values[lane]));
    }

    /// The result in `lane` of an instruction of the spine, from its operands there.
    fn work_out(&mut self, builder: &mut Builder, index: usize, lane: usize) -> Value {
        let (instruction, operands) =
            (&self.source.instructions[index], self.source.operands_at(index));
        self.own.prepare(builder, index);
        if let Some(chosen) = self.plan.choice_of_idle(self.source, index).filter(|_| lane >= QUAD)
        {
            return self.in_lane(builder, chosen, lane);
        }
        match instruction.op {
            Op::Phi => builder.get(self.variables[&index][lane - QUAD]),
            Op::Shuffle => {
                let source = self.in_lane(builder, operands[1], lane);
                self.read_lane(builder, operands[0], source)
            }
            op if op.is_derivative() => {
                let [far, near] = quad::derivative_lanes(op, lane)
                    .map(|it| self.in_lane(builder, operands[0], it));
                builder.binary(Op::FSub, far, near)
            }
            _ => {
                let operands: Vec<Value> =
                    operands.iter().map(|&it| self.in_lane(builder, it, lane)).collect();
                self.emit_in(builder, instruction, &operands, lane)
            }
        }
    }

    fn emit_in(
        &mut self,
        builder: &mut Builder,
        instruction: &Instruction,
        operands: &[Value],
        lane: usize,
    ) -> Value {
        if lane >= QUAD && plan::is_private(&builder.interface, instruction) {
            let memory = instruction.resource();
            let copy = self.idle_memory.entry((memory, lane)).or_insert_with(|| {
                let mut copy = builder.interface[memory].clone();
                copy.name = format!("{}_lane{lane}", copy.name);
                builder.add_resource(copy)
            });
            let immediate = instruction.immediate & !0xffff | u32::from(copy.0);
            return builder.emit(instruction.with_immediate(immediate), operands);
        }
        let number = |builder: &mut Builder| builder.u32(lane as u32);
        identity::replace_lane_use(builder, instruction, operands, self.size as u32, number)
            .unwrap_or_else(|| builder.emit(*instruction, operands))
    }

    /// `value` in the lane `source`. Neighbours that have one value take one test.
    fn read_lane(&self, builder: &mut Builder, value: Value, source: Value) -> Value {
        let source = builder.binary_with(Op::URem, source, self.size as u64);
        if let Some(lane) = builder.as_constant(source) {
            return self.in_lane(builder, value, lane as usize);
        }
        let last = (builder.upper_bound(source) as usize).min(self.size - 1);
        let mut later = self.in_lane(builder, value, last);
        (0..last).rev().fold(later, |picked, lane| {
            let own = self.in_lane(builder, value, lane);
            if std::mem::replace(&mut later, own) == own {
                return picked;
            }
            let is_within = builder.binary_with(Op::ULess, source, lane as u64 + 1);
            builder.select(is_within, own, picked)
        })
    }

    fn meet(&mut self, builder: &mut Builder, index: usize) {
        let (instruction, operands) =
            (&self.source.instructions[index], self.source.operands_at(index));
        let own = self.own.prepare(builder, index)[0];
        let result = match instruction.op {
            Op::Ballot => self.ballot(builder, operands[0], own, instruction.immediate as usize),
            Op::Any => {
                let words: Vec<Value> = (0..self.size / 32)
                    .map(|word| self.ballot(builder, operands[0], own, word))
                    .collect();
                identity::any_set(builder, &words)
            }
            _ => {
                self.share(builder, index);
                self.quad.own(builder, &self.lanes[&index])
            }
        };
        self.own.define(index, result);
    }

    fn ballot(&self, builder: &mut Builder, condition: Value, own: Value, word: usize) -> Value {
        let is_same = condition.instruction().is_none_or(|it| self.plan.steps[it].is_same_in_quad);
        let all = builder.u32(if word == 0 { 0xf } else { 0 });
        let quad = if is_same || word > 0 {
            builder.keep_if(own, all)
        } else {
            self.quad.ballot(builder, own)
        };
        let idle = (32 * word).max(QUAD)..(32 * (word + 1)).min(self.size);
        // Lanes that have one condition take one select.
        let mut masks: Vec<(Value, u32)> = Vec::new();
        for lane in idle {
            let holds = self.in_lane(builder, condition, lane);
            match masks.iter_mut().find(|(known, _)| *known == holds) {
                Some((_, mask)) => *mask |= 1 << (lane % 32),
                None => masks.push((holds, 1 << (lane % 32))),
            }
        }
        masks.into_iter().fold(quad, |bits, (holds, mask)| {
            let mask = builder.u32(mask);
            let set = builder.keep_if(holds, mask);
            builder.or(bits, set)
        })
    }

    /// Does for the idle lanes of the spine's phis what the copier does for the invocation's own.
    fn lead_into_phis(&mut self, builder: &mut Builder, index: usize) {
        let (source, steps) = (self.source, &self.plan.steps);
        if matches!(source.instructions[index].op, Op::If | Op::Loop) {
            let phis = source.phis_after(index).chain(source.phis_after(source.end_of(index)));
            for phi in phis.filter(|&phi| steps[phi].is_wanted_of_idle) {
                let variables =
                    (QUAD..self.size).map(|_| builder.unset_variable(source.instructions[phi].ty));
                self.variables.insert(phi, variables.collect());
            }
        }
        let Some(edge) = source.edge(index) else { return };
        for phi in edge.phis.filter(|&phi| steps[phi].is_wanted_of_idle) {
            for (lane, &variable) in (QUAD..).zip(&self.variables[&phi]) {
                let value = self.in_lane(builder, source.operands_at(phi)[edge.position], lane);
                builder.set(variable, value);
            }
        }
    }

    /// Copies `item` for another lane, and records its `results`.
    fn copy_for(
        &mut self,
        builder: &mut Builder,
        lane: usize,
        item: Range<usize>,
        results: Range<usize>,
    ) {
        let source = self.source;
        for &operand in item.clone().flat_map(|index| source.operands_at(index)) {
            if let Some(outer) = operand.instruction().filter(|&it| it < item.start) {
                let value = self.in_lane(builder, operand, lane);
                self.other.define(outer, value);
            }
        }
        for index in item {
            let (instruction, step) = (&source.instructions[index], self.plan.steps[index]);
            let is_marker = instruction.op.is_control() && instruction.op != Op::Phi;
            let value = match (step.in_idle, self.plan.choice_of_idle(source, index)) {
                _ if is_marker || (lane < QUAD && instruction.op == Op::Phi) => None,
                _ if lane < QUAD => Some(self.stand_in(builder, index, lane)),
                (Some(bits), _) if instruction.ty != Type::Void => {
                    Some(builder.constant(instruction.ty, bits))
                }
                _ if !step.is_wanted_of_idle => Some(Value::NONE),
                _ if instruction.op == Op::Phi => None,
                (_, Some(chosen)) => Some(self.other.value(chosen)),
                _ => Some(self.stand_in(builder, index, lane)),
            };
            match value {
                Some(value) => self.other.define(index, value),
                None => self.other.copy(builder, index),
            }
        }
        results.for_each(|result| {
            self.record(result, lane, self.other.value(Value::result_of(result)))
        });
    }

    /// Runs an instruction for `lane`, in all four invocations, or in the one that can and for them all.
    fn stand_in(&mut self, builder: &mut Builder, index: usize, lane: usize) -> Value {
        let (instruction, interface) = (&self.source.instructions[index], &builder.interface);
        let is_personal = |it: &Instruction| {
            let is_input =
                it.op.has_varying() && identity::reads(interface, it) != Some(BuiltIn::LaneIndex);
            is_input
                || lane < QUAD && plan::is_private(interface, it)
                || matches!(it.op, Op::IsHelper | Op::IsIdle | Op::Demote)
        };
        let is_own = match self
            .source
            .operands_of(Value::result_of(index), Op::Extract)
            .and_then(|it| it[0].instruction())
        {
            Some(tuple) => {
                let step = self.plan.steps[tuple];
                let is_outer =
                    lane < QUAD && !step.is_inner && !step.is_derived && !step.is_same_in_quad;
                is_outer || is_personal(&self.source.instructions[tuple])
            }
            None => is_personal(instruction) && instruction.op.signature() != Signature::Tuple,
        };
        let is_outside = instruction.op.effect() == Effect::Writes
            && !plan::is_in_wave_memory(interface, instruction)
            && !plan::is_private(interface, instruction);
        let operands = self.other.prepare(builder, index).to_vec();
        let is_chosen = match instruction.op {
            Op::IsIdle => return builder.bool(false),
            _ if is_own => builder.binary_with(Op::Equal, self.quad.lane, lane as u64),
            _ if is_outside => self.is_first_covered,
            _ => return self.emit_in(builder, instruction, &operands, lane),
        };
        if instruction.ty == Type::Void {
            return builder.when(is_chosen, |builder| builder.emit(*instruction, &operands));
        }
        let zero = builder.constant(instruction.ty, 0);
        let result =
            builder.guarded(is_chosen, zero, |builder| builder.emit(*instruction, &operands));
        self.quad.union(builder, result)
    }
}
