//! Texture instructions: their operands, texel access and queries.

use super::image::Texel;
use super::lanes::{QUAD, require_quads};
use super::memory::{Storage, update};
use super::sampling::{CUBE_FACES, Lookup, View};
use super::wave::{Wave, first_lanes, lanes};
use super::{Binding, Image, Variation, codec};
use crate::interface::{Dimension, SamplerState, Texture};
use crate::term::quad;
use crate::{
    AtomicOp, Error, Flags, Instruction, Op, Result, Signature, TextureOperands, Type, Value,
};

/// The operands of one lane.
struct Lane<'a> {
    wave: &'a Wave<'a>,
    lane: usize,
    operands: &'a TextureOperands,
}

impl Lane<'_> {
    /// An absent operand is zero.
    fn word(&self, value: Value) -> u32 {
        self.wave.read_word(value, self.lane).unwrap_or(0)
    }

    fn float(&self, value: Value) -> Option<f32> {
        self.wave.read_word(value, self.lane).map(f32::from_bits)
    }

    fn floats(&self, values: [Value; 3]) -> [f32; 3] {
        values.map(|value| self.float(value).unwrap_or(0.0))
    }

    fn texel(&self, texture: &Texture) -> Texel {
        let operands = self.operands;
        let [x, y, z] = std::array::from_fn(|axis| {
            self.word(operands.coordinates[axis]).wrapping_add(self.word(operands.offsets[axis]))
        });
        let layer = self.word(operands.layer);
        let (position, layer) = match texture.dimension {
            Dimension::Cube => ([x, y, 0], layer.saturating_mul(CUBE_FACES).saturating_add(z)),
            _ => ([x, y, z], layer),
        };
        Texel {
            position,
            layer,
            level: self.word(operands.level),
            sample: self.word(operands.sample),
        }
    }

    fn lookup(&self) -> Lookup {
        Lookup {
            coordinates: self.floats(self.operands.coordinates),
            layer: self.float(self.operands.layer).unwrap_or(0.0),
            offsets: self.operands.offsets.map(|offset| self.word(offset) as i32),
            reference: self.float(self.operands.reference),
        }
    }

    fn gradients(&self, variation: Variation) -> Result<[[f32; 3]; 2]> {
        let operands = self.operands;
        if !operands.has_implicit_level() {
            return Ok([self.floats(operands.gradient_x), self.floats(operands.gradient_y)]);
        }
        require_quads(self.wave)?;
        let quad = first_lanes(QUAD) << (self.lane - self.lane % QUAD);
        if self.wave.active & quad != quad {
            return Ok([[f32::from_bits(self.wave.pattern as u32); 3]; 2]);
        }
        Ok(variation.implicit_derivatives().map(|op| {
            operands.coordinates.map(|coordinate| {
                let read =
                    |lane| f32::from_bits(self.wave.read_word(coordinate, lane).unwrap_or(0));
                let [far, near] = quad::derivative_lanes(op, self.lane).map(read);
                far - near
            })
        }))
    }

    fn sample(&self, op: Op, view: &View) -> Result<[u32; 4]> {
        let (lookup, operands) = (self.lookup(), self.operands);
        if op == Op::Gather {
            return Ok(view.gather(&lookup, self.word(operands.sample) as usize));
        }
        let level = match self.float(operands.level) {
            Some(level) => level,
            None => {
                view.level_of_detail(&lookup, self.gradients(view.variation)?)
                    + self.float(operands.bias).unwrap_or(0.0)
            }
        };
        if op == Op::QueryLod {
            return Ok([view.level_reached(level).to_bits(), level.to_bits(), 0, 0]);
        }
        Ok(view.sample(
            &lookup,
            self.float(operands.minimum_level).map_or(level, |least| level.max(least)),
        ))
    }

    fn size(&self, texture: &Texture, image: &Image) -> [u32; 4] {
        let (level, count) = (self.word(self.operands.level), texture.dimension.sizes());
        let mut sizes = [0; 4];
        if level < image.levels {
            let faces = if texture.dimension == Dimension::Cube { CUBE_FACES } else { 1 };
            sizes[..count].copy_from_slice(&image.level_size(level)[..count]);
            sizes[count] = image.layers / faces;
        }
        sizes
    }
}

impl Storage<'_> {
    pub fn texture_operation(
        &mut self,
        wave: &mut Wave,
        instruction: &Instruction,
        operands: &[Value],
    ) -> Result<()> {
        let operands = &TextureOperands::from_operands(operands);
        let texture = self.interface[instruction.resource()].texture().copied().unwrap_or_default();
        if matches!(texture.dimension, Dimension::Attachment(_)) {
            return Err(Error::unsupported("the interpreter has no input attachments"));
        }
        let count = match instruction.op {
            op if op.signature() != Signature::Tuple => 1,
            Op::QueryLod => 2,
            Op::TextureSize => texture.dimension.sizes() + usize::from(texture.arrayed),
            _ if instruction.flags.contains(Flags::RESIDENCY) => 5,
            Op::Sample if operands.reference.is_some() => 1,
            _ => 4,
        };
        for lane in lanes(wave.active) {
            let [x, y, z, w] =
                self.texture_result(instruction, &texture, &Lane { wave, lane, operands })?;
            // Every texel is mapped.
            wave.write_words(lane, &[x, y, z, w, 1][..count]);
        }
        Ok(())
    }

    fn texture_result(
        &mut self,
        instruction: &Instruction,
        texture: &Texture,
        lane: &Lane,
    ) -> Result<[u32; 4]> {
        let element =
            self.element(instruction.resource(), lane.word(lane.operands.texture_index))?;
        let Some(&Binding::Image(buffer, start, image)) = element else { return Ok([0; 4]) };
        if instruction.op.has_sampler() {
            let sampler = self.sampler(instruction, lane)?;
            let bytes = &self.bindings.bytes(buffer)[start..];
            return lane.sample(
                instruction.op,
                &View {
                    image,
                    bytes,
                    dimension: texture.dimension,
                    sampler,
                    variation: self.variation,
                },
            );
        }
        let layout = image.format.layout();
        let bytes = &mut self.bindings.bytes_mut(buffer)[start..];
        let texel = image.locate(lane.texel(texture)).map(|range| &mut bytes[range]);
        let data = lane.operands.data.map(|value| lane.word(value));
        Ok(match (instruction.op, texel) {
            (Op::TextureSize, _) => lane.size(texture, &image),
            (Op::TextureLevels, _) => [image.levels; 4],
            (Op::TextureSamples, _) => [image.samples; 4],
            (Op::TexelLoad, texel) => self.variation.disturb_texel(
                layout,
                codec::decode(layout, texel.as_deref().unwrap_or(&[])),
                0.0,
            ),
            _ if lane.wave.is_muted(lane.lane) => [0; 4],
            (_, None) => [0; 4],
            (Op::TexelStore, Some(texel)) => {
                codec::encode(layout, data, texel);
                [0; 4]
            }
            (_, Some(texel)) if texel.len() == size_of::<u32>() => {
                let op = AtomicOp::from_detail(instruction.detail());
                [update(op, Type::B32, texel, data[0].into(), data[1].into()) as u32; 4]
            }
            _ => return Err(Error::malformed("an atomic operation needs texels of 32 bits")),
        })
    }

    fn sampler(&self, instruction: &Instruction, lane: &Lane) -> Result<SamplerState> {
        match self.element(instruction.sampler(), lane.word(lane.operands.sampler_index))? {
            Some(&Binding::Sampler(state)) => Ok(state),
            _ => Ok(SamplerState::default()),
        }
    }
}
