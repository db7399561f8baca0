//! What all waves share, and the loop that runs one of them.

use super::memory::Storage;
use super::wave::{Code, Wave, first_lanes, lanes};
use super::{Bindings, Invocations, PATTERN, Settings, Variation, control, lanes as cross_lane};
use crate::interface::{BuiltIn, Interpolation, Sampling, Slot, Stage, Varying};
use crate::{
    BarrierScope, Effect, Error, Instruction, Op, Result, Shader, Signature, Value, evaluate,
};

/// The registers and private memory of one workgroup may take this much.
const MOST_WORKGROUP_BYTES: usize = 1 << 31;

/// A shader with registers assigned.
pub(super) struct Program<'a> {
    pub shader: &'a Shader,
    registers: Vec<Vec<usize>>,
    register_count: usize,
}

impl<'a> Program<'a> {
    pub fn new(shader: &'a Shader) -> Self {
        let mut program = Self { shader, registers: Vec::new(), register_count: 0 };
        for function in &shader.functions {
            let mut registers: Vec<usize> = Vec::with_capacity(function.instructions.len());
            for instruction in &function.instructions {
                let tuple = function.operands(instruction).first().and_then(|it| it.instruction());
                if let (Op::Extract, Some(tuple)) = (instruction.op, tuple) {
                    registers.push(registers[tuple] + instruction.immediate as usize);
                    continue;
                }
                registers.push(program.register_count);
                program.register_count += match instruction.op.signature() {
                    Signature::Tuple => shader.tuple_length(function, instruction),
                    _ => 1,
                };
            }
            program.registers.push(registers);
        }
        program
    }

    pub fn code(&self, function: usize) -> Code<'_> {
        Code { function: &self.shader.functions[function], registers: &self.registers[function] }
    }
}

/// Why a wave stopped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stop {
    Barrier,
    End,
}

pub(super) struct Machine<'a> {
    pub program: &'a Program<'a>,
    pub settings: &'a Settings,
    pub storage: Storage<'a>,
    /// The values on their way to a group of phis.
    pub moved: Vec<u64>,
    steps: u64,
    held_bytes: usize,
    spare_waves: Vec<Wave<'a>>,
}

impl<'a> Machine<'a> {
    pub fn new(
        program: &'a Program,
        bindings: &'a mut Bindings,
        settings: &'a Settings,
    ) -> Result<Self> {
        let storage = Storage::new(&program.shader.interface, bindings, settings.variation)?;
        let (moved, spare_waves) = (Vec::new(), Vec::new());
        Ok(Self { program, settings, storage, moved, steps: 0, held_bytes: 0, spare_waves })
    }

    /// A wave at the start of the shader. All waves of a machine have one width.
    pub fn start_wave(
        &mut self,
        width: usize,
        invocations: std::ops::Range<usize>,
    ) -> Result<Wave<'a>> {
        let register_count = self.program.register_count.saturating_mul(width);
        let private_bytes = self.storage.private_bytes.saturating_mul(width);
        let (registers, mut private, frames) = match self.spare_waves.pop() {
            Some(spare) => (spare.registers, spare.private, spare.frames),
            None => {
                let bytes = register_count.saturating_mul(8).saturating_add(private_bytes);
                self.held_bytes = self.held_bytes.saturating_add(bytes);
                if self.held_bytes > MOST_WORKGROUP_BYTES {
                    return Err(Error::limit("the interpreter needs over 2 GiB for one workgroup"));
                }
                (vec![PATTERN; register_count], vec![0; private_bytes], Vec::new())
            }
        };
        self.storage.start_threads(&mut private);
        self.count_step()?;
        let present = first_lanes(invocations.len());
        Ok(Wave {
            width,
            first_invocation: invocations.start,
            code: self.program.code(0),
            position: 0,
            frames,
            active: present,
            present,
            helpers: 0,
            idle: 0,
            helpers_write: false,
            pattern: self.settings.variation.pattern(),
            is_reversed: false,
            registers,
            private,
        })
    }

    /// Takes back a wave that has ended.
    pub fn retire(&mut self, wave: Wave<'a>) {
        self.spare_waves.push(wave);
    }

    #[inline]
    fn count_step(&mut self) -> Result<()> {
        self.steps += 1;
        if self.settings.stop.load(std::sync::atomic::Ordering::Relaxed) {
            return Err(Error::limit("the run was stopped"));
        }
        if self.steps > self.settings.step_limit {
            let limit = self.settings.step_limit;
            return Err(Error::limit(format!("the shader runs for more than {limit} steps")));
        }
        Ok(())
    }

    /// Runs `wave` to its end, or past its next workgroup barrier.
    pub fn run(&mut self, wave: &mut Wave<'a>, invocations: &mut dyn Invocations) -> Result<Stop> {
        while let Some(instruction) = wave.code.function.instructions.get(wave.position) {
            let located = |error: Error| error.at(instruction.origin as usize);
            self.count_step().map_err(located)?;
            match instruction.op {
                // An `extract` names a register of its tuple, and the edge taken has set each phi.
                Op::Extract | Op::Phi => {}
                op if op == Op::Call || op.effect() == Effect::Control => {
                    self.control(wave, instruction);
                    continue;
                }
                Op::Barrier => {
                    if BarrierScope(instruction.immediate).contains(BarrierScope::WORKGROUP) {
                        wave.position += 1;
                        return Ok(Stop::Barrier);
                    }
                }
                _ => self.execute(wave, instruction, invocations).map_err(located)?,
            }
            wave.position += 1;
        }
        Ok(Stop::End)
    }

    #[inline]
    fn execute(
        &mut self,
        wave: &mut Wave<'a>,
        instruction: &Instruction,
        invocations: &mut dyn Invocations,
    ) -> Result<()> {
        let operands = wave.code.function.operands_at(wave.position);
        let number = instruction.immediate as usize;
        match instruction.op {
            op if op.is_arithmetic() => {
                let instruction = &self.settings.variation.alternative(instruction);
                arithmetic(wave, instruction, operands);
                let variation = self.settings.variation;
                if !matches!(variation, Variation::None | Variation::Order) {
                    variation.disturb_arithmetic(wave, instruction, operands);
                }
            }
            op if op.is_texture() => self.storage.texture_operation(wave, instruction, operands)?,
            op if op.has_resource() => {
                self.storage.memory_operation(wave, instruction, operands, self.settings)?;
            }
            op if op.is_cross_lane() || op == Op::LaneBit => {
                if op == Op::Shuffle && self.settings.checks_lanes {
                    cross_lane::check_sources(wave, operands[1])?;
                }
                cross_lane::across_wave(wave, instruction, operands, self.settings.variation);
            }
            op if op.is_derivative() => cross_lane::derivative(
                wave,
                &self.settings.variation.alternative(instruction),
                operands[0],
            )?,
            Op::Parameter => control::read_parameter(wave, number),
            Op::Override => {
                let bits = self.override_value(number);
                wave.write_each(|_, _| bits.into());
            }
            Op::Input | Op::InputAtCentroid | Op::InputAtSample | Op::InputAtOffset => {
                self.input(wave, instruction, operands, invocations)?
            }
            Op::Output => output(wave, instruction, &operands[1..], invocations),
            Op::Demote => wave.helpers |= wave.active,
            Op::IsHelper => wave.write_each(|wave, lane| wave.is_helper(lane).into()),
            Op::IsIdle => wave.write_each(|wave, lane| (wave.idle >> lane & 1) as u64),
            Op::Clock => wave.write_each(|_, _| self.steps),
            // Waves never overlap in time.
            Op::BeginInterlock | Op::EndInterlock => {}
            op => {
                let message = format!("the interpreter does not run `{}`", op.name());
                return Err(Error::unsupported(message));
            }
        }
        Ok(())
    }

    pub fn override_value(&self, number: usize) -> u32 {
        let default = self.program.shader.interface.overrides[number].default;
        self.settings.overrides.get(&number).copied().unwrap_or(default)
    }

    fn input(
        &self,
        wave: &mut Wave,
        instruction: &Instruction,
        operands: &[Value],
        invocations: &dyn Invocations,
    ) -> Result<()> {
        let (varying, interface) = (instruction.varying(), &self.program.shader.interface);
        let count = usize::from(interface[varying].components);
        let is_interpolated = interface.stage == Stage::Pixel
            && matches!(
                interface[varying].interpolation,
                Interpolation::Perspective | Interpolation::Linear
            );
        let is_position = interface[varying].slot == Slot::BuiltIn(BuiltIn::PixelPosition);
        let is_lane_index = interface[varying].slot == Slot::BuiltIn(BuiltIn::LaneIndex);
        for lane in lanes(wave.active) {
            if is_lane_index || wave.idle >> lane & 1 == 1 {
                let word = if is_lane_index { lane as u32 } else { 0 };
                wave.write_words(lane, &[word; Varying::MOST_COMPONENTS][..count]);
                continue;
            }
            let operand = |position: usize| wave.read_word(operands[position], lane).unwrap_or(0);
            let invocation = wave.first_invocation + lane;
            let offset = match (instruction.op, interface[varying].sampling) {
                (Op::InputAtOffset, _) => [0, 1].map(operand).map(f32::from_bits),
                (Op::InputAtSample, _) => invocations.sample_offset(invocation, Some(operand(0))),
                (Op::InputAtCentroid, _) | (_, Sampling::Centroid) => {
                    invocations.centroid(invocation)
                }
                (_, Sampling::Sample) => invocations.sample_offset(invocation, None),
                _ => [0.0; 2],
            };
            let vertex = if instruction.op == Op::Input { operand(0) } else { 0 };
            let mut components = invocations.input(invocation, varying, vertex, offset)?;
            let exact = if !is_interpolated {
                count
            } else if is_position {
                2
            } else {
                0
            };
            for bits in components[..count].iter_mut().skip(exact) {
                *bits = self.settings.variation.interpolated(f32::from_bits(*bits)).to_bits();
            }
            wave.write_words(lane, &components[..count]);
        }
        Ok(())
    }
}

#[inline]
fn arithmetic(wave: &mut Wave, instruction: &Instruction, operands: &[Value]) {
    let source = wave.code.function.type_of(operands[0]);
    let mut bits = [0; 4];
    wave.write_each(|wave, lane| {
        for position in 0..operands.len() {
            bits[position] = wave.read(operands[position], lane);
        }
        evaluate(instruction.op, source, instruction.ty, instruction.flags, bits).unwrap_or(PATTERN)
    });
}

fn output(
    wave: &Wave,
    instruction: &Instruction,
    values: &[Value],
    invocations: &mut dyn Invocations,
) {
    for lane in lanes(wave.active & !wave.idle) {
        for (component, &value) in values.iter().enumerate() {
            if let Some(bits) = wave.read_word(value, lane) {
                invocations.output(
                    wave.first_invocation + lane,
                    instruction.varying(),
                    component,
                    bits,
                );
            }
        }
    }
}
