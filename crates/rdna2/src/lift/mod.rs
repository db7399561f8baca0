//! The third step: machine code to IR, for one key.
//!
//! The lifting is literal. Every invocation is a lane, and runs every instruction of its wave.
//! Scalar registers hold the same number in each lane, EXEC among them. A vector write is a select
//! on the lane's bit of EXEC, and a memory access is in an `if` on that bit. Lowering turns this
//! back into ordinary branches wherever no instruction can tell the difference.

mod access;
mod atomics;
mod buffer;
mod data_share;
mod entry;
mod export;
mod flat;
mod format;
mod guesses;
mod image;
mod interpolation;
mod lanes;
mod pixel;
mod probes;
mod provenance;
mod quads;
mod registers;
mod resources;
mod scalar_memory;
mod stages;
mod vector;

use rustc_hash::FxHashMap;
use shadelift_ir::interface::{Stage, Varying};
use shadelift_ir::options::Feature;
use shadelift_ir::structure::{self, Structure};
use shadelift_ir::{
    BarrierScope, Builder, Error, ErrorKind, Host, Op, Result, Shader, Type as Width, Value,
    Variable,
};

use crate::Analysis;
use crate::analysis::{Block, Fact, Line, Spill};
use crate::decode::Fields;
use crate::opcodes::{CacheLevel, Control, Family, Flag, Meaning, Operation, Type};
use crate::resources::{Binding, Key};
use crate::semantics::scalar::{REGISTER_COUNT, ScalarUnit};
use crate::stages::Form;
use crate::state::Mode;

pub(crate) use format::{buffer_format_bytes, image_layout, image_scalar};

const VECTOR_REGISTER_COUNT: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lanes {
    Literal,
    Apart,
}

impl Analysis {
    /// If `block` branches on EXEC, the position of the successor that is taken while lanes are left.
    fn successor_with_lanes(&self, block: &Block) -> Option<usize> {
        match self.code.lines[block.lines.clone().last()?].instruction.opcode.meaning {
            Meaning::Flow(Control::Branch(Flag::Exec, is_taken)) => Some(usize::from(!is_taken)),
            _ => None,
        }
    }

    /// Lifts the program for `key`, which [`Self::resolve`] or [`Self::default_key`] made, now or earlier.
    #[doc(hidden)]
    pub fn emit(
        &self,
        key: &Key,
        options: &shadelift_ir::Options,
        host: &Host,
        builder: &mut Builder,
    ) -> Result<Shader> {
        self.emit_lanes(Lanes::Literal, key, options, host, builder)
    }

    /// A pixel program as if its wave were full and every lane had a covered pixel, which is quicker to
    /// translate. It is right only if lowering then finds that no lane can tell.
    #[doc(hidden)]
    pub fn emit_apart(
        &self,
        key: &Key,
        options: &shadelift_ir::Options,
        host: &Host,
        builder: &mut Builder,
    ) -> Result<Option<Shader>> {
        let is_pixel = self.state.stage == Stage::Pixel;
        is_pixel.then(|| self.emit_lanes(Lanes::Apart, key, options, host, builder)).transpose()
    }

    fn emit_lanes(
        &self,
        lanes: Lanes,
        key: &Key,
        options: &shadelift_ir::Options,
        host: &Host,
        builder: &mut Builder,
    ) -> Result<Shader> {
        self.check_key(key)?;
        self.check_options(options)?;
        let successors = |block: u32| self.blocks[block as usize].successors.iter().copied();
        let latch = |block: u32| self.successor_with_lanes(&self.blocks[block as usize]);
        let (count, nesting) = (self.blocks.len() as u32, options.limits.nesting);
        let structure = Structure::with_latches(count, successors, latch, nesting)?;
        let mut emit = |form| {
            let mut per_vertex = 0;
            loop {
                let (shader, wanted) = self.emit_as(
                    (form, lanes, per_vertex),
                    &structure,
                    key,
                    options,
                    host,
                    builder,
                )?;
                if wanted & !per_vertex == 0 {
                    return self.refuse_guesses(shader, form, key);
                }
                per_vertex |= wanted;
            }
        };
        let form = Form::cheapest(self, key, host)?;
        emit(form).or_else(|error: Error| match form.fallback(&self.state, host) {
            Some(other) if error.kind() == ErrorKind::Unsupported => emit(other),
            _ => Err(error),
        })
    }

    /// Also gives the parameters that a pixel shader must interpolate itself.
    fn emit_as(
        &self,
        (form, lanes, per_vertex_parameters): (Form, Lanes, u32),
        structure: &Structure,
        key: &Key,
        options: &shadelift_ir::Options,
        host: &Host,
        builder: &mut Builder,
    ) -> Result<(Shader, u32)> {
        builder.begin(entry::interface(self, form, key));
        builder.interface.modes.idle_lanes = form == Form::Pixel && lanes == Lanes::Literal;
        builder.instruction_limit = options.limits.ir_instructions as usize;
        let uses_pointers = self.sources.uses_pointers
            || !key.refused_reads.is_empty()
            || key.buffers.contains(&Binding::None);
        let mut program = Emission {
            analysis: self,
            form,
            key,
            host,
            is_strict: options.strict,
            pixel_inputs: options.rdna2.as_ref().map_or(&[], |own| &own.pixel_inputs),
            // Without device addresses, pointers reach a copy of memory that a binding would not see.
            binds_buffers: !uses_pointers || host.has(Feature::DeviceAddresses),
            scalars: std::array::from_fn(|number| registers::declare_scalar(builder, number)),
            vectors: std::array::from_fn(|_| builder.function_variable(Width::B32, Value::NONE)),
            spills: FxHashMap::default(),
            resources: resources::Resources::new(key),
            inputs: pixel::Inputs::new(
                per_vertex_parameters,
                form == Form::Pixel && !host.has(Feature::Barycentrics),
            ),
            cubes: FxHashMap::default(),
            quad_reads: FxHashMap::default(),
            probes: probes::Probes::new(self, options)?,
            outputs: export::Outputs::default(),
            allocation: stages::Allocation::default(),
        };
        program.run(builder, structure)?;
        program.size_own_memory(builder)?;
        if form == Form::Pixel {
            program.inputs.check_provenance(builder.function(), self.state.wave_size);
        }
        let mut shader = builder.finish()?;
        if form == Form::Pixel && !host.has(Feature::Barycentrics) {
            program.inputs.drop_stale_barycentrics(&mut shader, builder)?;
        }
        shader.drop_unused_runtime_data();
        self.name_runtime_data(&mut shader.interface);
        let per_vertex = interpolation::parameters_to_redo(&shader, &program.inputs);
        Ok((shader, per_vertex))
    }
}

/// What lasts while a program is lifted.
struct Emission<'a> {
    analysis: &'a Analysis,
    form: Form,
    key: &'a Key,
    host: &'a Host,
    is_strict: bool,
    pixel_inputs: &'a [Varying],
    binds_buffers: bool,
    scalars: [Variable; REGISTER_COUNT],
    vectors: [Variable; VECTOR_REGISTER_COUNT],
    /// The scalars that `v_writelane` has put in a fixed lane.
    spills: FxHashMap<Spill, Variable>,
    resources: resources::Resources,
    inputs: pixel::Inputs,
    cubes: image::Cubes,
    quad_reads: quads::QuadReads,
    probes: probes::Probes<'a>,
    outputs: export::Outputs,
    allocation: stages::Allocation,
}

impl structure::Lifter for Emission<'_> {
    fn block(&mut self, builder: &mut Builder, block: u32) -> Result<Value> {
        let analysis = self.analysis;
        let block = &analysis.blocks[block as usize];
        let mut wave = Wave::new(builder, self);
        wave.mode = block.mode;
        let mut choice = Value::NONE;
        for (line, fact) in block.lines_and_facts(&analysis.code) {
            wave.builder.origin = line.instruction.offset;
            wave.next_position = line.next_position();
            let lifted = wave.line(block, line, fact);
            choice = wave
                .builder
                .check()
                .and(lifted)
                .map_err(|error| line.locate(error, &analysis.state))?;
        }
        Ok(choice)
    }
}

/// Lifts the instructions of one block.
struct Wave<'a, 'b> {
    builder: &'a mut Builder,
    program: &'a mut Emission<'b>,
    mode: Option<Mode>,
    /// This lane's bit of EXEC, once it has been asked for.
    active: Value,
    next_position: u64,
}

impl<'a, 'b> Wave<'a, 'b> {
    fn new(builder: &'a mut Builder, program: &'a mut Emission<'b>) -> Self {
        Self { builder, program, mode: None, active: Value::NONE, next_position: 0 }
    }

    /// The host's, which the program becomes.
    fn stage(&self) -> Stage {
        self.program.form.stage()
    }

    /// A vertex is the only lane of a wave of its own.
    fn is_alone(&self) -> bool {
        matches!(self.stage(), Stage::Vertex | Stage::Domain)
    }

    /// For a branch, gives what chooses among the block's successors.
    fn line(&mut self, block: &Block, line: &Line, fact: Option<Fact>) -> Result<Value> {
        let instruction = &line.instruction;
        self.probe(instruction.offset);
        self.builder.float_flags = self.mode.unwrap_or(Mode(Mode::FLOAT_MODE)).flags(true);
        match (instruction.opcode.meaning, &instruction.fields) {
            (Meaning::Flow(control), Fields::Alu(alu)) => {
                let is_indirect = matches!(control, Control::JumpIndirect | Control::CallIndirect);
                let choice = is_indirect.then(|| self.words(alu.sources[0], Type::U64)[0]);
                let is_taken = self.branch(control, alu);
                return Ok(choice
                    .map_or(is_taken, |address| self.index_of_target(address, &block.targets)));
            }
            (Meaning::Nothing, _) => {}
            (Meaning::Barrier, _) => self.barrier(),
            // Waiting for stores is how a wave releases them.
            (Meaning::Wait, _) if instruction.family == Family::Sopk => self.device_fence(),
            (Meaning::InvalidateCache(CacheLevel::Device), _) => self.device_fence(),
            (Meaning::InvalidateCache(CacheLevel::Workgroup), _) => self.dropped_barrier(),
            (Meaning::Wait | Meaning::InvalidateCache(_), _) => {}
            (_, Fields::Image(fields)) => self.image(instruction, fields, fact)?,
            (_, Fields::Export(fields)) => self.export(fields)?,
            (Meaning::Interpolate(step), Fields::Alu(alu)) => {
                self.interpolate(step, instruction.opcode, alu)?
            }
            (Meaning::SendMessage, Fields::Alu(alu)) => self.send_message(alu)?,
            (Meaning::Scalar(Operation::WholeQuads, _), Fields::Alu(alu))
                if self.stage() == Stage::Pixel
                    && instruction.opcode.sources[0].registers()
                        == self.wave_size().mask_words() =>
            {
                self.whole_quads(alu)
            }
            (_, Fields::Alu(alu)) if instruction.family.is_scalar_alu() => {
                self.execute_scalar(instruction, alu)?;
                if let Some(Fact::Mode(mode)) = fact {
                    self.mode = mode;
                }
            }
            (Meaning::Lane(operation), Fields::Alu(alu)) => {
                self.lane_operation(operation, alu, fact)
            }
            (_, Fields::Alu(alu)) => self.vector(instruction.opcode, alu)?,
            (_, Fields::ScalarMemory(fields)) => {
                self.scalar_memory(instruction.opcode, fields, fact)
            }
            (_, Fields::DataShare(fields)) => self.data_share(instruction.opcode, fields),
            (_, Fields::Buffer(fields)) => self.buffer(instruction.opcode, fields, fact)?,
            (_, Fields::Flat(fields)) => self.flat(instruction, fields),
        }
        Ok(Value::NONE)
    }

    /// The index in `targets`, which rise, of the address whose low word is `address`.
    fn index_of_target(&mut self, address: Value, targets: &[u64]) -> Value {
        let mut index = self.builder.u32(0);
        if targets.len() > 1 {
            let position = self.position_of(address);
            for (number, &target) in (0..).zip(targets).skip(1) {
                let is_it = self.builder.binary_with(Op::Equal, position, target);
                index = self.builder.replace_if(is_it, number, index);
            }
        }
        index
    }

    fn barrier(&mut self) {
        if !self.stage().has_workgroups() {
            return;
        }
        let scope = BarrierScope::WORKGROUP | BarrierScope::SHARED_MEMORY;
        let writes = self.program.analysis.code.usage.writes_memory;
        self.builder.barrier(if writes { scope | BarrierScope::RESOURCES } else { scope });
    }

    /// Of a barrier in a workgroup of one wave, compilers leave only the fence.
    fn dropped_barrier(&mut self) {
        let threads = self.builder.interface.modes.workgroup_threads();
        if threads.is_none_or(|threads| (2..=self.wave_size().lanes()).contains(&threads))
            && self.program.analysis.code.usage.writes_memory
        {
            self.builder.barrier(BarrierScope::WAVE | BarrierScope::RESOURCES);
        }
    }

    fn device_fence(&mut self) {
        if self.program.analysis.code.usage.synchronises_workgroups {
            self.builder.barrier(BarrierScope::RESOURCES | BarrierScope::DEVICE);
        }
    }
}
