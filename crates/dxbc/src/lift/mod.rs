//! Lifts a decoded program to the IR.
//!
//! `outline` checks the nesting and finds the routines. The declarations then make the interface, and
//! each instruction is lifted once for each time that it is inlined. Every component of a register is
//! a 32-bit variable of the builder, which makes the SSA form and folds comparison masks back into
//! conditions, so instructions are lifted literally.

mod arithmetic;
mod calls;
mod control;
mod invariance;
mod operands;
mod outline;
mod resources;
mod stage;
mod temporaries;

use shadelift_ir::interface::{NoteKind, Stage};
use shadelift_ir::options::{Api, Feature};
use shadelift_ir::{Builder, Error, Flags, Host, Interface, Op, Options, Result, Shader, Value};

use crate::container::Container;
use crate::decode::{Instruction, Program, Version};
use crate::isa::{Opcode, fields};
use outline::{Outline, Routine};

/// The values of the four components of a register. Those not asked for are [`Value::NONE`].
type Lanes = [Value; 4];

/// The bytes of a component.
const WORD_BYTES: u32 = 4;

/// The one entry point of a container, which has no name, and its stage.
pub fn entry_points(bytes: &[u8], _options: &Options) -> Result<Vec<(String, Stage)>> {
    let version = Version::of_code(Container::parse(bytes)?.code)?;
    Ok(vec![(String::new(), stage::of_version(version))])
}

/// Lifts DXBC shaders, and keeps its buffers from one to the next.
#[derive(Debug, Default)]
pub struct Lifter {
    program: Program,
    outline: Outline,
}

impl Lifter {
    /// The IR of the shader in a DXBC container.
    /// What the host lacks is left to lowering, except where it decides the shape of the interface.
    pub fn lift(
        &mut self,
        builder: &mut Builder,
        bytes: &[u8],
        options: &Options,
        host: &Host,
    ) -> Result<Shader> {
        let container = Container::parse(bytes)?;
        self.program.decode(container.code)?;
        self.outline.trace(&self.program, options.limits)?;

        let stage = stage::of_version(self.program.version);
        builder.begin(Interface::new(stage));
        builder.origin = container.code.start as u32;
        let mut lifting = Lifting {
            builder,
            program: &self.program,
            outline: &self.outline,
            options,
            stage,
            may_refactor: false,
            needs_equal_widths: host.api != Api::WebGpu && !host.has(Feature::NarrowerInputs),
            instructions_left: options.limits.instructions as usize,
            control: control::State::default(),
            classes: calls::Classes::default(),
            temporaries: temporaries::Temporaries::default(),
            bindings: resources::Bindings::default(),
            varyings: stage::Varyings::default(),
        };
        let outcome = lifting.declare(&container).and_then(|()| lifting.lift_entry_point());
        outcome.map_err(|error| error.at(container.code.start))?;
        let mut shader = builder.finish()?;
        invariance::settle_position(&mut shader, builder)?;
        Ok(shader)
    }

    /// The position, declarations included, of the instruction at `offset` in the shader last lifted.
    pub fn instruction_index(&self, offset: u32) -> Option<u32> {
        self.program.index_at(offset).map(|index| index as u32)
    }
}

/// The state of one shader's lifting. Each module adds the methods of its subject.
struct Lifting<'a> {
    builder: &'a mut Builder,
    program: &'a Program,
    outline: &'a Outline,
    options: &'a Options,
    stage: Stage,
    /// Whether the shader lets float arithmetic be fused and reordered.
    may_refactor: bool,
    /// Whether the host wants an input to have all the components of the output that it reads.
    needs_equal_widths: bool,
    instructions_left: usize,
    control: control::State,
    classes: calls::Classes,
    temporaries: temporaries::Temporaries,
    bindings: resources::Bindings,
    varyings: stage::Varyings<'a>,
}

/// Gives an error the place of an instruction.
#[cold]
fn locate(error: Error, instruction: &Instruction<'_>) -> Error {
    error.at(instruction.offset as usize).in_instruction(instruction)
}

impl<'a> Lifting<'a> {
    /// Makes the interface. The fixed state comes first, as inputs and outputs depend on it.
    fn declare(&mut self, container: &Container<'a>) -> Result<()> {
        self.each_declaration(Self::declare_state)?;
        self.check_state()?;
        self.each_declaration(Self::declare_resource)?;
        self.mark_written_views();
        self.each_declaration(Self::declare_class_linkage)?;
        self.bind_class_instances(container)?;
        self.read_signatures(container)?;
        self.each_declaration(Self::declare_varying)?;
        self.declare_stream_output()?;
        self.read_binding_names(container);
        Ok(())
    }

    fn declarations(&self) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        let program = self.program;
        self.outline.declarations.iter().map(|&index| program.instruction(index))
    }

    fn each_declaration(
        &mut self,
        declare: impl Fn(&mut Self, &Instruction<'a>) -> Result<()>,
    ) -> Result<()> {
        self.declarations().try_for_each(|instruction| {
            self.builder.origin = instruction.offset;
            declare(self, &instruction).map_err(|error| locate(error, &instruction))
        })
    }

    fn lift_entry_point(&mut self) -> Result<()> {
        let main = &self.outline.main;
        let is_ordered = self.bindings.has_rasterizer_order;
        match self.stage {
            Stage::Hull => return self.lift_hull_phases(),
            Stage::Compute | Stage::Geometry => return self.lift_instructions(main),
            _ => {}
        }
        if is_ordered {
            self.builder.effect(Op::BeginInterlock, 0, &[]);
        }
        self.lift_routine(main)?;
        if is_ordered {
            self.builder.effect(Op::EndInterlock, 0, &[]);
        }
        self.write_vertex_outputs(0, Value::NONE);
        Ok(())
    }

    fn lift_instructions(&mut self, routine: &Routine) -> Result<()> {
        // An empty routine costs one, so that calls to it are bounded too.
        self.spend(routine.instructions.len() + 1)?;
        for index in routine.instructions.clone() {
            let instruction = self.program.instruction(index);
            self.builder.origin = instruction.offset;
            self.lift_control(&instruction, index).map_err(|error| locate(error, &instruction))?;
        }
        Ok(())
    }

    /// Counts instructions against the limit, which bounds the work that inlining can make.
    fn spend(&mut self, instructions: usize) -> Result<()> {
        self.instructions_left =
            self.instructions_left.checked_sub(instructions).ok_or_else(|| {
                let limit = self.options.limits.instructions;
                Error::limit(format!(
                    "the shader has more than {limit} instructions, calls included"
                ))
            })?;
        Ok(())
    }

    /// Lifts anything but control flow.
    fn lift_operation(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        use Opcode::*;
        self.builder.float_flags = self.float_flags(instruction);
        if instruction.opcode == Mad && instruction.has(fields::PRECISE) {
            return self.lift_componentwise(instruction, &arithmetic::FUSED_MULTIPLY_ADD);
        }
        if let Some(recipe) = arithmetic::recipe(instruction.opcode) {
            return self.lift_componentwise(instruction, recipe);
        }
        match instruction.opcode {
            Dp2 => self.lift_dot_product(instruction, 0b11),
            Dp3 => self.lift_dot_product(instruction, 0b111),
            Dp4 => self.lift_dot_product(instruction, 0b1111),
            Discard => self.lift_discard(instruction),
            EvalCentroid | EvalSampleIndex | EvalSnapped => self.lift_evaluation(instruction),
            Emit | EmitStream | Cut | CutStream | EmitThenCut | EmitThenCutStream => {
                self.lift_emission(instruction)
            }
            Sync => self.lift_sync(instruction),
            DclTemps => self.declare_temporaries(instruction),
            DclIndexableTemp => self.declare_temporary_array(instruction),
            DclIndexRange => self.declare_index_range(instruction),
            CustomData if instruction.get(fields::DATA_CLASS) != fields::MESSAGE_CLASS => Ok(()),
            CustomData | Abort | DebugBreak => {
                let message = "`printf`, `errorf`, `abort` and `debug_break` do nothing, \
                               as they do without Direct3D's debug layer";
                self.builder.note(NoteKind::Approximation, message);
                Ok(())
            }
            opcode if opcode == Nop || opcode.form().is_declaration => Ok(()),
            _ => self.lift_resource_access(instruction),
        }
    }

    #[inline]
    fn float_flags(&self, instruction: &Instruction<'_>) -> Flags {
        let is_precise = !self.may_refactor || instruction.has(fields::PRECISE);
        let is_relaxed = instruction.operands.first().is_some_and(|first| first.precision() != 0);
        Flags::FLUSH
            | Flags::KEEP_NAN
            | Flags::CONTRACT.when(!is_precise)
            | Flags::RELAXED.when(is_relaxed)
    }

    fn require_stage(&self, stages: &[Stage]) -> Result<()> {
        if stages.contains(&self.stage) {
            return Ok(());
        }
        Err(Error::malformed(format!("a {} shader cannot have this", self.stage.name())))
    }

    /// Checks a declared size against the limit.
    fn declared_bytes(&self, count: u32, bytes_each: u32) -> Result<u32> {
        let limit = self.options.limits.declared_bytes;
        match count.checked_mul(bytes_each) {
            Some(0) => Err(Error::malformed("the array is empty")),
            Some(bytes) if bytes <= limit => Ok(bytes),
            _ => Err(Error::limit(format!("the array has more than {limit} bytes"))),
        }
    }
}
