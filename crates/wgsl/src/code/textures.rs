//! Texture functions. Lowering has left only forms that WGSL has, and any other is refused by name.

use shadelift_ir::interface::{Dimension, ResourceKind, Stage, Texture};
use shadelift_ir::{Flags, Instruction, Op, Result, TextureOperands, Value};

use super::Body;
use crate::inexpressible;
use crate::scalar::Kind;

/// What a constant offset in texels may be.
const OFFSETS: std::ops::RangeInclusive<i32> = -8..=7;

impl Body<'_, '_> {
    pub(super) fn texture(&mut self, instruction: &Instruction) -> Result<()> {
        let operands = TextureOperands::from_operands(self.function.operands(instruction));
        let Some(texture) = self.interface[instruction.resource()].texture() else { return Ok(()) };
        let name = self.module.names.resource(instruction.resource());
        if instruction.flags.contains(Flags::RESIDENCY) || operands.minimum_level.is_some() {
            return Err(inexpressible("tiled resources"));
        }
        // A depth texture gives one channel, where the IR wants four.
        let is_padded = texture.depth
            && operands.reference.is_none()
            && matches!(instruction.op, Op::Sample | Op::TexelLoad);
        self.text.push(if is_padded { "vec4f(" } else { "" });
        match instruction.op {
            Op::Sample | Op::Gather => self.sample(instruction, texture, &operands)?,
            Op::TexelLoad | Op::TexelStore => self.texel(instruction, texture, &operands)?,
            Op::TextureSize => self.size(name, texture, operands.level)?,
            Op::TextureLevels if texture.storage || texture.multisampled => {
                self.opaque(1, Kind::U32)
            }
            Op::TextureSamples if !texture.multisampled => self.opaque(1, Kind::U32),
            Op::TextureLevels => {
                self.text.push("textureNumLevels(").push(name).push(")");
            }
            Op::TextureSamples => {
                self.text.push("textureNumSamples(").push(name).push(")");
            }
            op => {
                return Err(inexpressible(format_args!(
                    "`{}` operation on this texture",
                    op.name()
                )));
            }
        }
        self.text.push(if is_padded { ", 0.0, 0.0, 1.0)" } else { "" });
        Ok(())
    }

    /// Writes `, value` if the value is present.
    fn further(&mut self, values: &[Value], kind: Kind) -> Result<()> {
        if values[0].is_some() {
            self.text.push(", ");
            self.vector(values, kind)?;
        }
        Ok(())
    }

    /// Writes `, i32(value)` for a float that holds a whole number, if it is present.
    fn whole(&mut self, value: Value) -> Result<()> {
        if let Some(bits) = self.function.constant(value) {
            self.text
                .push(", ")
                .number(f32::from_bits(bits as u32).min(f32::from(u16::MAX)) as u32);
        } else if value.is_some() {
            self.text.push(", i32(");
            self.argument(value, Kind::F32)?;
            self.text.push(")");
        }
        Ok(())
    }

    fn sample(
        &mut self,
        instruction: &Instruction,
        texture: &Texture,
        operands: &TextureOperands,
    ) -> Result<()> {
        let sampler = &self.interface[instruction.sampler()].kind;
        if operands.reference.is_none()
            && *sampler == (ResourceKind::Sampler { is_comparison: true })
        {
            return Err(inexpressible("plain sampling through a comparison sampler"));
        }
        let is_at_base = self
            .function
            .constant(operands.level)
            .is_some_and(|bits| f32::from_bits(bits as u32) == 0.0);
        let function = sampling_function(instruction.op, texture, operands, is_at_base)?;
        if instruction.op == Op::Sample && operands.has_implicit_level() {
            if self.interface.stage != Stage::Pixel {
                return Err(inexpressible("derivatives outside pixel shaders"));
            }
            self.module.helpers.takes_derivatives = true;
        }
        let names = self.module.names;
        self.text.push(function).push("(");
        if instruction.op == Op::Gather && !texture.depth {
            self.text
                .number(self.function.constant(operands.sample).unwrap_or(0) as u32)
                .push(", ");
        }
        self.text.push(names.resource(instruction.resource())).push(", ");
        self.text.push(names.resource(instruction.sampler()));
        self.further(&operands.coordinates, Kind::F32)?;
        self.whole(operands.layer)?;
        if operands.reference.is_some() {
            self.further(&[operands.reference], Kind::F32)?;
        } else if instruction.op == Op::Sample && texture.depth {
            self.whole(operands.level)?;
        } else if instruction.op == Op::Sample {
            for values in [
                &[operands.level][..],
                &[operands.bias],
                &operands.gradient_x,
                &operands.gradient_y,
            ] {
                self.further(values, Kind::F32)?;
            }
        }
        self.offsets(texture, &operands.offsets)?;
        self.text.push(")");
        Ok(())
    }

    fn offsets(&mut self, texture: &Texture, offsets: &[Value; 3]) -> Result<()> {
        let constant = |&offset: &Value| self.function.constant(offset).map(|bits| bits as i32);
        let mut present = offsets.iter().filter(|offset| offset.is_some());
        if present.clone().all(|offset| constant(offset) == Some(0)) {
            return Ok(());
        }
        let takes_offsets = matches!(texture.dimension, Dimension::Two | Dimension::Three);
        if !takes_offsets
            || !present.all(|offset| constant(offset).is_some_and(|it| OFFSETS.contains(&it)))
        {
            return Err(inexpressible(
                "such texel offset: it takes constants from -8 to 7, in 2D and 3D",
            ));
        }
        self.further(offsets, Kind::I32)
    }

    fn texel(
        &mut self,
        instruction: &Instruction,
        texture: &Texture,
        operands: &TextureOperands,
    ) -> Result<()> {
        if operands.offsets[0].is_some() {
            return Err(inexpressible("offsets on texel loads"));
        }
        let function =
            if instruction.op == Op::TexelLoad { "textureLoad(" } else { "textureStore(" };
        self.text.push(function).push(self.module.names.resource(instruction.resource()));
        self.further(&operands.coordinates, Kind::U32)?;
        self.further(&[operands.layer], Kind::U32)?;
        if instruction.op == Op::TexelStore {
            self.further(&operands.data, texture.scalar.into())?;
        } else if !texture.storage {
            self.text.push(", ");
            self.argument(
                if texture.multisampled { operands.sample } else { operands.level },
                Kind::U32,
            )?;
        }
        self.text.push(")");
        Ok(())
    }

    fn size(&mut self, name: &str, texture: &Texture, level: Value) -> Result<()> {
        self.text
            .push(if texture.arrayed { "vec3u(" } else { "" })
            .push("textureDimensions(")
            .push(name);
        if !texture.storage && !texture.multisampled {
            self.further(&[level], Kind::U32)?;
        }
        self.text.push(")");
        if texture.arrayed {
            self.text.push(", textureNumLayers(").push(name).push("))");
        }
        Ok(())
    }
}

fn sampling_function(
    op: Op,
    texture: &Texture,
    operands: &TextureOperands,
    is_at_base: bool,
) -> Result<&'static str> {
    let compares = operands.reference.is_some();
    let (has_bias, has_gradients) = (operands.bias.is_some(), operands.gradient_x[0].is_some());
    let is_plain = !has_bias && operands.has_implicit_level();
    Ok(match op {
        _ if compares && !texture.depth => {
            return Err(inexpressible("comparison on a colour texture"));
        }
        _ if texture.dimension == Dimension::One && !(op == Op::Sample && is_plain) => {
            return Err(inexpressible("such sampling of a 1D texture"));
        }
        Op::Gather if texture.dimension == Dimension::Three => {
            return Err(inexpressible("gather from a 3D texture"));
        }
        Op::Gather if compares => "textureGatherCompare",
        Op::Gather => "textureGather",
        _ if Kind::from(texture.scalar) != Kind::F32 => {
            return Err(inexpressible("sampling of integer textures"));
        }
        _ if compares && is_plain => "textureSampleCompare",
        _ if compares && is_at_base => "textureSampleCompareLevel",
        _ if compares => return Err(inexpressible("comparison with a bias, gradients or a level")),
        _ if is_plain => "textureSample",
        _ if operands.level.is_some() => "textureSampleLevel",
        _ if texture.depth => return Err(inexpressible("bias or gradients on a depth texture")),
        _ if has_gradients => "textureSampleGrad",
        _ => "textureSampleBias",
    })
}
