//! Textures, samplers and arrays of bindings, in the forms that the host has.

pub(crate) mod arrays;
pub(crate) mod borders;
mod declarations;
mod facts;
pub(crate) mod filtering;
mod footprint;
pub(crate) mod layout;
mod open_formats;
mod sampling;
mod texel_memory;
mod texels;

use shadelift_ir::interface::{BuiltIn, Dimension, NoteKind, Stage, Texture};
use shadelift_ir::options::{Feature, Features};
use shadelift_ir::rewrite::Pass;
use shadelift_ir::{
    Builder, Flags, Host, Instruction, Interface, Op, Result, Shader, TextureOperands, Type, Value,
};

use crate::Context;
use declarations::Declaration;
use texels::Loads;

const TILES_ARE_MAPPED: &str = "the status of a tiled resource always reads as fully mapped";

/// Afterwards every texture operation is in range unless the host checks it, and has only operands that
/// the host takes. Texel buffers and atomic textures that it lacks have become memory.
pub(crate) struct Textures<'a> {
    /// By resource.
    declarations: Vec<Declaration>,
    /// Likewise.
    loads: Vec<Loads>,
    may_read_runtime_data: bool,
    host: &'a Host,
    pub used: Features,
}

/// One texture instruction on its way to the host.
#[derive(Clone, Copy)]
struct Access {
    instruction: Instruction,
    /// As the host will see it.
    texture: Texture,
    operands: TextureOperands,
}

impl Access {
    fn new(builder: &Builder, instruction: &Instruction, operands: &[Value]) -> Self {
        let texture =
            builder.interface[instruction.resource()].texture().copied().unwrap_or_default();
        Self {
            instruction: *instruction,
            texture,
            operands: TextureOperands::from_operands(operands),
        }
    }

    fn emit(&self, builder: &mut Builder) -> Value {
        let Instruction { op, flags, .. } = self.instruction;
        builder.texture(
            op,
            self.instruction.resource(),
            self.instruction.detail(),
            flags.without(Flags::IN_BOUNDS),
            &self.operands,
        )
    }

    /// The host's own answer to a question about this texture.
    fn query(&self, builder: &mut Builder, op: Op, level: Value) -> Value {
        let level =
            if op == Op::TextureSize && self.texture.has_levels() { level } else { Value::NONE };
        let operands = TextureOperands {
            texture_index: self.operands.texture_index,
            level,
            ..Default::default()
        };
        builder.texture(
            op,
            self.instruction.resource(),
            0,
            self.instruction.flags.only(Flags::NON_UNIFORM),
            &operands,
        )
    }
}

/// The first `N` components of a tuple, of which `count` exist.
fn components<const N: usize>(builder: &mut Builder, tuple: Value, count: usize) -> [Value; N] {
    std::array::from_fn(|position| {
        if position < count { builder.extract(tuple, position as u32) } else { Value::NONE }
    })
}

impl<'a> Textures<'a> {
    /// Settles how each texture is declared, and gives the pass unless it has no work.
    pub fn for_shader(shader: &mut Shader, context: &mut Context<'a>) -> Result<Option<Self>> {
        if !shader.interface.resources.iter().any(|resource| resource.texture().is_some()) {
            return Ok(None);
        }
        let declarations = declarations::adapt(shader, context)?;
        let (host, loads) = (context.host, texels::loads(shader, context));
        let may_read_runtime_data = loads.iter().any(|loads| loads.ask_for_the_format())
            || (shader.census().has(Op::QueryLod) && !host.has(Feature::LodQueries));
        let pass =
            Self { declarations, loads, may_read_runtime_data, host, used: Features::default() };
        let entry = shader.entry();
        let has_work = entry.landmarks().any(|instruction| {
            instruction.op.is_texture()
                && !pass.is_plain(&shader.interface, instruction, entry.operands(instruction))
        });
        Ok(has_work.then_some(pass))
    }

    pub fn emits_memory_accesses(&self) -> bool {
        self.may_read_runtime_data
            || self
                .declarations
                .iter()
                .any(|declaration| matches!(declaration, Declaration::Memory(_)))
    }

    /// Whether the host has `feature`, on which the output then relies.
    fn take(&mut self, feature: Feature) -> bool {
        self.used.set(feature, self.used.contains(feature) || self.host.has(feature));
        self.host.has(feature)
    }

    /// Whether this is the everyday sample of a pixel shader, which every host takes as it is.
    fn is_plain(
        &self,
        interface: &Interface,
        instruction: &Instruction,
        operands: &[Value],
    ) -> bool {
        let operands = TextureOperands::from_operands(operands);
        let extras =
            [operands.layer, operands.reference, operands.minimum_level, operands.offsets[0]];
        let is_depth = interface[instruction.resource()].texture().is_some_and(|it| it.depth);
        instruction.op == Op::Sample
            && (!is_depth || self.host.has(Feature::GeneralComparisons))
            && (interface.stage == Stage::Pixel || !operands.has_implicit_level())
            && !instruction.flags.contains(Flags::RESIDENCY)
            && extras.iter().all(|operand| operand.is_none())
            && self.declarations[usize::from(instruction.resource().0)] == Declaration::Native
    }

    fn lower(
        &mut self,
        builder: &mut Builder,
        mut access: Access,
        declaration: Declaration,
    ) -> Result<Value> {
        let op = access.instruction.op;
        if matches!(op, Op::TexelLoad | Op::TexelStore | Op::TexelAtomic) {
            let operands = &mut access.operands;
            for (coordinate, offset) in
                operands.coordinates.iter_mut().zip(std::mem::take(&mut operands.offsets))
            {
                *coordinate =
                    if offset.is_some() { builder.add(*coordinate, offset) } else { *coordinate };
            }
        }
        Ok(match declaration {
            Declaration::Native => self.lower_native(builder, access),
            Declaration::Widened => self.lower_widened(builder, access),
            Declaration::OneSample => self.lower_one_sample(builder, access),
            Declaration::Attachment => self.lower_attachment(builder, access),
            Declaration::Memory(memory) => memory.lower(builder, &access)?,
        })
    }

    fn lower_native(&mut self, builder: &mut Builder, access: Access) -> Value {
        match access.instruction.op {
            Op::Sample | Op::Gather => self.sample(builder, access),
            Op::QueryLod => self.query_lod(builder, &access),
            Op::TexelLoad | Op::TexelStore | Op::TexelAtomic => self.texel(builder, access),
            Op::TextureSize => texels::size(builder, &access),
            Op::TextureLevels if !access.texture.has_levels() => builder.u32(1),
            Op::TextureSamples if !access.texture.multisampled => builder.u32(1),
            _ => access.emit(builder),
        }
    }

    /// A one-dimensional texture that is bound as a two-dimensional one of height 1.
    fn lower_widened(&mut self, builder: &mut Builder, mut access: Access) -> Value {
        let (zero, operands) = (builder.u32(0), &mut access.operands);
        let row = if access.instruction.op.has_sampler() { builder.f32(0.5) } else { zero };
        let axes = [
            &mut operands.coordinates,
            &mut operands.offsets,
            &mut operands.gradient_x,
            &mut operands.gradient_y,
        ];
        for (values, second) in
            axes.into_iter().zip([row, zero, zero, zero]).filter(|(values, _)| values[0].is_some())
        {
            values[1] = second;
        }
        let result = self.lower_native(builder, access);
        if access.instruction.op != Op::TextureSize || !access.texture.arrayed {
            return result;
        }
        let sizes = [builder.extract(result, 0), builder.extract(result, 2)];
        builder.bundle(&sizes)
    }

    /// A multisampled texture that is bound as a plain one. Other samples are as absent as other levels.
    fn lower_one_sample(&mut self, builder: &mut Builder, mut access: Access) -> Value {
        let sample = std::mem::take(&mut access.operands.sample);
        match access.instruction.op {
            Op::TextureLevels => return builder.u32(1),
            _ if access.texture.has_levels() => {
                access.operands.level = sample.present().unwrap_or_else(|| builder.u32(0));
            }
            _ => {}
        }
        self.lower_native(builder, access)
    }

    /// An input attachment that is bound as a texture with a copy of the target.
    fn lower_attachment(&mut self, builder: &mut Builder, mut access: Access) -> Value {
        for axis in 0..2 {
            let position = builder.built_in(BuiltIn::PixelPosition, axis);
            access.operands.coordinates[axis as usize] =
                builder.convert(Op::FToUnsigned, Type::B32, position);
        }
        access.instruction.flags = access.instruction.flags | Flags::IN_BOUNDS;
        self.lower_native(builder, access)
    }
}

impl Pass for Textures<'_> {
    fn replace(
        &mut self,
        builder: &mut Builder,
        instruction: &Instruction,
        operands: &[Value],
    ) -> Result<Option<Value>> {
        if !instruction.op.is_texture() {
            return Ok(None);
        }
        builder.float_flags = Flags::CONTRACT;
        let declaration = self.declarations[usize::from(instruction.resource().0)];
        let mut access = Access::new(builder, instruction, operands);
        let has_status = instruction.flags.contains(Flags::RESIDENCY);
        let is_buffer = matches!(declaration, Declaration::Memory(_))
            || access.texture.dimension == Dimension::Buffer;
        if !has_status || (!is_buffer && self.take(Feature::Residency)) {
            return self.lower(builder, access, declaration).map(Some);
        }
        builder.note(NoteKind::Approximation, TILES_ARE_MAPPED);
        access.instruction.flags = instruction.flags.without(Flags::RESIDENCY);
        let texel = self.lower(builder, access, declaration)?;
        let is_one_channel = instruction.op == Op::Sample && access.operands.reference.is_some();
        let mut all = [builder.u32(1); 5];
        for (channel, position) in all.iter_mut().zip(0..4) {
            *channel = builder.extract(texel, if is_one_channel { 0 } else { position });
        }
        Ok(Some(builder.bundle(&all)))
    }
}
