//! Sampling, gathering, and loads and stores of texels.

use shadelift_ir::interface::{Dimension, NoteKind, ResourceKind, Stage, Texture};
use shadelift_ir::{Error, Flags, Op, Result, TextureOperands, Value};

use super::bindings::Handle;
use super::buffers::writable;
use super::{sources, status_operand, unfit_resource};
use crate::decode::{Instruction, Operand};
use crate::isa::{File, Kind, Opcode};
use crate::lift::{Lanes, Lifting};

/// What a source of a sampling instruction is, beside its address, texture and sampler.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    /// It comes before the texture.
    Offsets,
    Reference,
    Level,
    Bias,
    GradientX,
    GradientY,
    MinimumLevel,
    /// No source: the level is zero.
    LevelZero,
}

/// The operation of a sampling instruction, and its other sources in order.
pub(super) fn sampling(opcode: Opcode) -> Option<(Op, &'static [Source])> {
    use Opcode::*;
    use Source::*;
    Some(match opcode {
        Sample => (Op::Sample, &[]),
        SampleClampStatus => (Op::Sample, &[MinimumLevel]),
        SampleB => (Op::Sample, &[Bias]),
        SampleBClampStatus => (Op::Sample, &[Bias, MinimumLevel]),
        SampleL | SampleLStatus => (Op::Sample, &[Level]),
        SampleD => (Op::Sample, &[GradientX, GradientY]),
        SampleDClampStatus => (Op::Sample, &[GradientX, GradientY, MinimumLevel]),
        SampleC => (Op::Sample, &[Reference]),
        SampleCClampStatus => (Op::Sample, &[Reference, MinimumLevel]),
        SampleCLz | SampleCLzStatus => (Op::Sample, &[Reference, LevelZero]),
        Gather4 | Gather4Status => (Op::Gather, &[]),
        Gather4C | Gather4CStatus => (Op::Gather, &[Reference]),
        Gather4Po | Gather4PoStatus => (Op::Gather, &[Offsets]),
        Gather4PoC | Gather4PoCStatus => (Op::Gather, &[Offsets, Reference]),
        Lod => (Op::QueryLod, &[]),
        _ => return None,
    })
}

/// The bits of a programmable gather offset that count.
const GATHER_OFFSET_BITS: u32 = 6;
/// Where the status is in the result of a texture operation.
const STATUS_COMPONENT: u32 = 4;

/// The mask of the first `count` components.
fn first(count: usize) -> u8 {
    (1 << count) - 1
}

impl Lifting<'_> {
    pub(super) fn texture_of(&self, handle: Handle) -> Result<Texture> {
        self.builder.interface[handle.resource].texture().copied().ok_or_else(unfit_resource)
    }

    /// The coordinates and the layer in an address.
    fn address(
        &mut self,
        handle: Handle,
        operand: &Operand,
        kind: Kind,
        has_layer: bool,
    ) -> Result<TextureOperands> {
        let count = self.texture_of(handle)?.dimension.coordinates();
        let lanes = self.read(operand, kind, first(count + usize::from(has_layer)))?;
        let mut operands = TextureOperands {
            texture_index: handle.index,
            layer: lanes[count],
            ..Default::default()
        };
        operands.coordinates[..count].copy_from_slice(&lanes[..count]);
        Ok(operands)
    }

    pub(super) fn texel_address(
        &mut self,
        handle: Handle,
        operand: &Operand,
    ) -> Result<TextureOperands> {
        match self.texture_of(handle)? {
            Texture { dimension: Dimension::Cube, .. } => Err(unfit_resource()),
            Texture { arrayed, .. } => self.address(handle, operand, Kind::Int, arrayed),
        }
    }

    pub(super) fn lift_sampling(
        &mut self,
        instruction: &Instruction<'_>,
        op: Op,
        layout: &[Source],
    ) -> Result<()> {
        let sources = sources(instruction);
        let (before, rest) =
            sources[1..].split_at(usize::from(layout.first() == Some(&Source::Offsets)));
        let (resource, sampler_operand, after) = (&rest[0], &rest[1], &rest[2..]);
        let (handle, sampler) = (self.handle(resource)?, self.handle(sampler_operand)?);
        let texture = self.texture_of(handle)?;
        if sampler_operand.file != File::Sampler || !can_sample(texture, op, layout) {
            return Err(unfit_resource());
        }

        let mut operands =
            self.address(handle, &sources[0], Kind::Float, texture.arrayed && op != Op::QueryLod)?;
        operands.sampler_index = sampler.index;
        let count = texture.dimension.coordinates();
        let offsets = &instruction.extensions.texel_offsets()[..count];
        if offsets.iter().any(|&offset| offset != 0)
            && texture.dimension != Dimension::Cube
            && op != Op::QueryLod
        {
            for (operand, &offset) in operands.offsets.iter_mut().zip(offsets) {
                *operand = self.builder.u32(offset as u32);
            }
        }
        for (&source, operand) in layout.iter().zip(before.iter().chain(after)) {
            self.read_source(source, operand, count, &mut operands)?;
        }
        if layout.contains(&Source::LevelZero) {
            operands.level = self.builder.f32(0.0);
        }
        if op == Op::Gather {
            operands.sample = self.gathered_channel(sampler_operand, operands.reference.is_some());
        } else if operands.has_implicit_level() {
            self.require_stage(&[Stage::Pixel])?;
        }
        if let ResourceKind::Texture(texture) = &mut self.builder.interface[handle.resource].kind {
            texture.depth |= operands.reference.is_some();
        }

        let flags = handle.flags
            | sampler.flags
            | Flags::RESIDENCY.when(status_operand(instruction).is_some());
        let result =
            self.builder.texture(op, handle.resource, sampler.resource.0, flags, &operands);
        let mask = resource.components_read(instruction.operands[0].written());
        let fetched = match op {
            Op::Sample if operands.reference.is_some() => [self.builder.extract(result, 0); 4],
            Op::QueryLod => self.extract_components(result, mask & first(2)),
            _ => self.extract_components(result, mask),
        };
        let status = self.status(result, flags);
        self.write_fetched(instruction, resource, fetched, status)
    }

    fn read_source(
        &mut self,
        source: Source,
        operand: &Operand,
        count: usize,
        operands: &mut TextureOperands,
    ) -> Result<()> {
        let spatial = |[x, y, z, _]: Lanes| [x, y, z];
        match source {
            Source::Offsets => {
                let lanes = self.read(operand, Kind::Int, first(2))?;
                let (start, width) = (self.builder.u32(0), self.builder.u32(GATHER_OFFSET_BITS));
                for (offset, &lane) in operands.offsets.iter_mut().zip(&lanes[..2]) {
                    *offset = self.builder.ternary(Op::SField, lane, start, width);
                }
            }
            Source::GradientX => {
                operands.gradient_x = spatial(self.read(operand, Kind::Float, first(count))?)
            }
            Source::GradientY => {
                operands.gradient_y = spatial(self.read(operand, Kind::Float, first(count))?)
            }
            Source::Reference => operands.reference = self.read_scalar(operand, Kind::Float)?,
            Source::Level => operands.level = self.read_scalar(operand, Kind::Float)?,
            Source::Bias => operands.bias = self.read_scalar(operand, Kind::Float)?,
            // Compilers write a clamp of zero, which does nothing, when they want only the status.
            Source::MinimumLevel => {
                let level = self.read_scalar(operand, Kind::Float)?;
                if self.builder.as_constant(level) != Some(0) {
                    operands.minimum_level = level;
                }
            }
            Source::LevelZero => {}
        }
        Ok(())
    }

    fn gathered_channel(&mut self, sampler: &Operand, is_comparison: bool) -> Value {
        let channel = sampler.component(0) as u32;
        if is_comparison && channel != 0 {
            self.builder
                .note(NoteKind::Approximation, "a comparing gather reads the first channel");
        }
        self.builder.u32(if is_comparison { 0 } else { channel })
    }

    fn status(&mut self, result: Value, flags: Flags) -> Value {
        match flags.contains(Flags::RESIDENCY) {
            true => self.builder.extract(result, STATUS_COMPONENT),
            false => Value::NONE,
        }
    }

    pub(super) fn lift_texel_load(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        const LEVEL_LANE: usize = 3;
        let sources = sources(instruction);
        let (address, resource) = (&sources[0], &sources[1]);
        let handle = self.handle(resource)?;
        let texture = self.texture_of(handle)?;
        let mut operands = self.texel_address(handle, address)?;
        for (coordinate, offset) in
            operands.coordinates.iter_mut().zip(instruction.extensions.texel_offsets())
        {
            if coordinate.is_some() && offset != 0 {
                *coordinate = self.builder.binary_with(Op::Add, *coordinate, offset as u64);
            }
        }
        match (texture.multisampled, sources.get(2)) {
            (true, Some(sample)) => operands.sample = self.read_scalar(sample, Kind::Int)?,
            // It has one sample and one level, so any other is out of range either way.
            (false, Some(sample)) if texture.dimension == Dimension::Two && has_levels(texture) => {
                operands.level = self.read_scalar(sample, Kind::Int)?;
            }
            (false, None) if has_levels(texture) => {
                operands.level = self.read(address, Kind::Int, 1 << LEVEL_LANE)?[LEVEL_LANE];
            }
            (false, None) => {}
            _ => {
                return Err(Error::malformed(
                    "`ldms` is for multisampled textures, and only it is",
                ));
            }
        }
        let has_status =
            status_operand(instruction).is_some() && texture.dimension != Dimension::Buffer;
        let flags = handle.flags | Flags::RESIDENCY.when(has_status);
        let result = self.builder.texture(Op::TexelLoad, handle.resource, 0, flags, &operands);
        let fetched = self.extract_components(
            result,
            resource.components_read(instruction.operands[0].written()),
        );
        let status = self.status(result, flags);
        self.write_fetched(instruction, resource, fetched, status)
    }

    pub(super) fn lift_texel_store(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        let handle = self.handle(writable(&instruction.operands[0])?)?;
        let mut operands = self.texel_address(handle, &instruction.operands[1])?;
        operands.data = self.read(&instruction.operands[2], Kind::Bits, first(4))?;
        self.builder.texture(Op::TexelStore, handle.resource, 0, handle.flags, &operands);
        Ok(())
    }
}

pub(super) fn has_levels(texture: Texture) -> bool {
    !texture.storage && !texture.multisampled && texture.dimension != Dimension::Buffer
}

fn can_sample(texture: Texture, op: Op, layout: &[Source]) -> bool {
    let fits_dimension = match texture.dimension {
        Dimension::Two => true,
        Dimension::Cube => !layout.contains(&Source::Offsets),
        Dimension::Three => op != Op::Gather && !layout.contains(&Source::Reference),
        _ => op != Op::Gather,
    };
    has_levels(texture) && fits_dimension
}
