//! Decides which values each invocation must also have for other lanes, and which code lanes run in turn.

use shadelift_ir::analysis::{Spread, Uniformity};
use shadelift_ir::interface::{BuiltIn, ResourceKind, Space};
use shadelift_ir::{Effect, Error, Function, Instruction, Interface, Op, Result, Value, evaluate};

use super::QUAD;
use super::known::{Known, Lanes};
use crate::barriers::enclosing;
use crate::waves::spine::{self, Spine};
use crate::waves::{agreement, identity};

/// What is known of one instruction.
#[derive(Clone, Copy, Default)]
pub(super) struct Step {
    /// It is inside a construct that is not part of the spine, and is copied with it.
    pub is_inner: bool,
    /// It is a construct, or a single instruction, that each lane runs in turn.
    pub is_serial: bool,
    pub is_same_in_wave: bool,
    pub is_same_in_quad: bool,
    /// It follows from the lanes' numbers or from shuffles, so it is worked out and not gathered.
    pub is_derived: bool,
    pub is_reached_by_idle: bool,
    /// What it is in every idle lane.
    pub in_idle: Option<u64>,
    pub is_wanted_of_quad: bool,
    pub is_wanted_of_idle: bool,
}

pub(super) struct Plan {
    pub steps: Vec<Step>,
    pub spine: Spine,
    pub has_meetings: bool,
    /// Values pass through the private memory of idle lanes.
    pub has_idle_memory: bool,
}

fn space(interface: &Interface, instruction: &Instruction) -> Option<Space> {
    match instruction.op.has_resource().then(|| &interface[instruction.resource()].kind)? {
        ResourceKind::Memory { space, .. } => Some(*space),
        _ => None,
    }
}

pub(super) fn is_in_wave_memory(interface: &Interface, instruction: &Instruction) -> bool {
    space(interface, instruction) == Some(Space::Workgroup)
}

pub(super) fn is_private(interface: &Interface, instruction: &Instruction) -> bool {
    space(interface, instruction) == Some(Space::Private)
}

/// For each instruction, whether it is a write that some lane cannot make for itself. Empty if none writes.
pub(super) fn writes_for_others(interface: &Interface, function: &Function) -> Vec<bool> {
    let is_write = |it: &Instruction| {
        it.op.has_resource() && it.op.effect() == Effect::Writes && !is_private(interface, it)
    };
    if !function.landmarks().any(is_write) {
        return Vec::new();
    }
    let uncovered = Known::new(interface, function, Lanes::Uncovered);
    let uniformity = agreement::in_wave(interface, function);
    let is_for_others = |(index, instruction): (usize, &Instruction)| {
        let is_made_by_all = instruction.op == Op::Store
            && uniformity.is_together(index)
            && function
                .operands(instruction)
                .iter()
                .filter_map(|it| it.instruction())
                .all(|it| !uniformity.diverges(it));
        is_write(instruction)
            && !is_made_by_all
            && (uncovered.is_reached[index] || is_in_wave_memory(interface, instruction))
    };
    function.instructions.iter().enumerate().map(is_for_others).collect()
}

impl Plan {
    pub fn new(interface: &Interface, function: &Function) -> Result<Self> {
        let code = &function.instructions;
        let in_wave = agreement::in_wave(interface, function);
        let in_quad = Uniformity::by_rule(function, |_, instruction| match instruction.op {
            Op::IsIdle => Spread::Same,
            _ => agreement::spread_in_wave(interface, instruction),
        });
        let mut writes = writes_for_others(interface, function);
        writes.resize(code.len(), false);
        let is_meeting =
            |index: usize| code[index].op.is_cross_lane() || code[index].op.is_derivative();
        let around_lanes = Spine::around(function, is_meeting);
        // Lanes take turns at the outermost branch that they take apart.
        let (has_writes, mut takes_turns, mut index) =
            (enclosing(function, writes), vec![false; code.len()], 0);
        while index < code.len() {
            let is_entered = matches!(code[index].op, Op::If | Op::Loop)
                && (around_lanes.includes[index] || !in_wave.diverges(index));
            takes_turns[index] = has_writes[index] && !is_entered;
            index = if is_entered { index + 1 } else { spine::extent(function, index).end };
        }
        let spine = Spine::around(function, |index| is_meeting(index) || takes_turns[index]);

        let idle = Known::new(interface, function, Lanes::Idle);
        let (mut steps, mut inner_end) = (Vec::<Step>::with_capacity(code.len()), 0);
        for (index, instruction) in code.iter().enumerate() {
            let is_inner = index < inner_end;
            let is_construct = matches!(instruction.op, Op::If | Op::Loop);
            let is_item = !is_inner && !spine.includes[index];
            if is_item && is_construct {
                inner_end = function.end_of(index) + 1;
            }
            let is_derived = |value: &Value| {
                value
                    .instruction()
                    .is_some_and(|it| steps[it].is_derived && !steps[it].is_same_in_wave)
            };
            let is_derived = match instruction.op {
                Op::Shuffle | Op::LaneBit => true,
                Op::Input => identity::reads(interface, instruction) == Some(BuiltIn::LaneIndex),
                op if op.is_arithmetic() || op == Op::Extract => {
                    function.operands(instruction).iter().any(is_derived)
                }
                _ => false,
            };
            steps.push(Step {
                is_inner,
                is_serial: is_item && has_writes[index],
                is_same_in_wave: !in_wave.diverges(index),
                is_same_in_quad: !in_quad.diverges(index),
                is_derived,
                is_reached_by_idle: idle.is_reached[index],
                in_idle: idle.constant(Value::result_of(index)),
                ..Step::default()
            });
        }
        let has_meetings =
            takes_turns.contains(&true) || function.landmarks().any(|it| it.op.is_cross_lane());
        let mut plan = Self { steps, spine, has_meetings, has_idle_memory: false };
        Wants { interface, function, plan: &mut plan, pending: Vec::new() }.spread()?;
        Ok(plan)
    }

    /// The operand that a select gives in every idle lane, if there is one.
    pub fn choice_of_idle(&self, function: &Function, index: usize) -> Option<Value> {
        let [condition, if_true, if_false] =
            function.operands_of(Value::result_of(index), Op::Select)?;
        let holds = self.steps[condition.instruction()?].in_idle?;
        Some(if holds == 0 { if_false } else { if_true })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Whose {
    Quad,
    Idle,
}

/// Follows values back from where other lanes see them.
struct Wants<'a> {
    interface: &'a Interface,
    function: &'a Function,
    plan: &'a mut Plan,
    pending: Vec<(usize, Whose)>,
}

impl Wants<'_> {
    fn want(&mut self, value: Value, whose: Whose) {
        let Some(index) = value.instruction() else { return };
        let step = &self.plan.steps[index];
        if (step.is_inner || !step.is_same_in_wave)
            && (whose == Whose::Quad || step.in_idle.is_none())
        {
            self.mark(index, whose);
        }
    }

    fn mark(&mut self, index: usize, whose: Whose) {
        let step = &mut self.plan.steps[index];
        let mark = if whose == Whose::Quad {
            &mut step.is_wanted_of_quad
        } else {
            &mut step.is_wanted_of_idle
        };
        if !std::mem::replace(mark, true) {
            self.pending.push((index, whose));
        }
    }

    fn want_operands(&mut self, index: usize, whose: Whose) {
        self.function.operands_at(index).iter().for_each(|&operand| self.want(operand, whose));
    }

    /// `value` in `lane`, if that follows from the lane's number in so many steps.
    fn in_lane(&self, value: Value, lane: u64, depth: u32) -> Option<u64> {
        let Some(instruction) = self.function.definition(value) else {
            return self.function.constant(value);
        };
        let operands = self.function.operands(instruction);
        if instruction.op == Op::Extract {
            let built_in = identity::reads(self.interface, self.function.definition(operands[0])?);
            return (built_in == Some(BuiltIn::LaneIndex)).then_some(lane);
        }
        let (depth, mut bits) =
            (depth.checked_sub(1).filter(|_| instruction.op.is_arithmetic())?, [0; 4]);
        for (bits, &operand) in bits.iter_mut().zip(operands) {
            *bits = self.in_lane(operand, lane, depth)?;
        }
        evaluate(
            instruction.op,
            self.function.type_of(operands[0]),
            instruction.ty,
            instruction.flags,
            bits,
        )
    }

    fn spread(&mut self) -> Result<()> {
        let (function, mut item) = (self.function, 0);
        // For each instruction, the construct that it is copied with, or itself.
        let mut items = Vec::with_capacity(function.instructions.len());
        for (index, instruction) in function.instructions.iter().enumerate() {
            let is_result =
                instruction.op == Op::Phi && self.plan.steps[instruction.partner()].is_inner;
            if !self.plan.steps[index].is_inner && !is_result {
                item = index;
            }
            items.push(item);
            let operands = function.operands(instruction);
            match instruction.op {
                _ if self.plan.steps[item].is_serial => {
                    self.want_operands(index, Whose::Quad);
                    if self.plan.steps[index].is_reached_by_idle
                        && instruction.op.effect() == Effect::Writes
                    {
                        self.mark(index, Whose::Idle);
                    }
                }
                Op::Ballot | Op::Any => self.want(operands[0], Whose::Idle),
                Op::Shuffle => {
                    self.want_operands(index, Whose::Quad);
                    let stays = |lane| {
                        self.in_lane(operands[1], lane, 8).is_some_and(|it| it < QUAD as u64)
                    };
                    if !(0..QUAD as u64).all(stays) {
                        self.want(operands[0], Whose::Idle);
                    }
                }
                op if op.is_cross_lane() => {
                    return Err(Error::unsupported(format!(
                        "`{}` in a machine's pixel program",
                        op.name()
                    )));
                }
                _ => {}
            }
        }
        while let Some((index, whose)) = self.pending.pop() {
            let instruction = &function.instructions[index];
            if whose == Whose::Quad {
                if self.plan.steps[index].is_derived {
                    self.want_operands(index, whose);
                }
                continue;
            }
            if is_private(self.interface, instruction) && instruction.op != Op::Store {
                self.want_idle_memory();
            }
            self.mark(items[index], whose);
            match self.plan.choice_of_idle(function, index) {
                Some(chosen) => self.want(chosen, whose),
                None if matches!(instruction.op, Op::If | Op::Loop) => self.want_conditions(index),
                None => self.want_operands(index, whose),
            }
        }
        Ok(())
    }

    /// Idle lanes read their private memory, so they must also make their writes to it.
    fn want_idle_memory(&mut self) {
        if std::mem::replace(&mut self.plan.has_idle_memory, true) {
            return;
        }
        for (index, instruction) in self.function.instructions.iter().enumerate() {
            if is_private(self.interface, instruction)
                && instruction.op.effect() == Effect::Writes
                && self.plan.steps[index].is_reached_by_idle
            {
                self.mark(index, Whose::Idle);
            }
        }
    }

    /// Idle lanes go through a copy of the construct at `start`.
    fn want_conditions(&mut self, start: usize) {
        for index in start..self.function.end_of(start) {
            if self.function.instructions[index].op == Op::If {
                self.want_operands(index, Whose::Idle);
            }
        }
    }
}
