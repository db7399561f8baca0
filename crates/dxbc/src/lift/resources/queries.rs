//! Queries of sizes, sample counts and sample positions.

use shadelift_ir::interface::{Dimension, ResourceKind, RuntimeValue};
use shadelift_ir::{Error, Op, Result, TextureOperands, Type, Value};

use super::bindings::Handle;
use super::textures::has_levels;
use super::unfit_resource;
use crate::decode::{Instruction, Operand};
use crate::isa::{File, Kind, fields};
use crate::lift::arithmetic::reciprocal;
use crate::lift::{Lanes, Lifting};

impl Lifting<'_> {
    fn query(&mut self, op: Op, handle: Handle, level: Value) -> Value {
        let operands = TextureOperands { texture_index: handle.index, level, ..Default::default() };
        self.builder.texture(op, handle.resource, 0, handle.flags, &operands)
    }

    fn float_of(&mut self, integer: Value) -> Value {
        self.builder.convert(Op::UnsignedToF, Type::B32, integer)
    }

    pub(super) fn lift_texture_size(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        let resource = &instruction.operands[2];
        let handle = self.handle(resource)?;
        let texture = self.texture_of(handle)?;
        if texture.dimension == Dimension::Buffer {
            return Err(unfit_resource());
        }
        let level = self.read_scalar(&instruction.operands[1], Kind::Uint)?;
        let (sizes, levels, exists) = if has_levels(texture) {
            let levels = self.query(Op::TextureLevels, handle, Value::NONE);
            (self.query(Op::TextureSize, handle, level), levels, self.builder.bool(true))
        } else {
            let sizes = self.query(Op::TextureSize, handle, Value::NONE);
            (sizes, self.builder.u32(1), self.builder.is_zero(level))
        };
        let mut lanes = [Value::NONE, Value::NONE, Value::NONE, levels];
        let extents = texture.dimension.sizes();
        for (component, lane) in (0..).zip(&mut lanes[..extents + usize::from(texture.arrayed)]) {
            let size = self.builder.extract(sizes, component);
            *lane = self.builder.keep_if(exists, size);
        }
        let reciprocals = match fields::RESINFO_RESULT.name(instruction.token) {
            "_uint" => return self.write_fetched(instruction, resource, lanes, Value::NONE),
            "_rcpFloat" => extents,
            "" => 0,
            _ => return Err(Error::malformed("there is no such result type")),
        };
        lanes = lanes.map(|lane| lane.present().map_or(lane, |size| self.float_of(size)));
        for lane in &mut lanes[..reciprocals] {
            *lane = reciprocal(self.builder, *lane);
        }
        self.write_fetched(instruction, resource, lanes, Value::NONE)
    }

    pub(super) fn lift_buffer_size(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        let handle = self.handle(&instruction.operands[1])?;
        let size = match self.builder.interface[handle.resource].kind {
            ResourceKind::StorageBuffer { stride } => {
                let bytes = self.builder.buffer_size(handle.resource, handle.index, handle.flags);
                self.builder.binary_with(Op::UDiv, bytes, stride.unwrap_or(1).into())
            }
            ResourceKind::Texture(texture) if texture.dimension == Dimension::Buffer => {
                let sizes = self.query(Op::TextureSize, handle, Value::NONE);
                self.builder.extract(sizes, 0)
            }
            _ => return Err(unfit_resource()),
        };
        self.write_result(instruction, [size; 4])
    }

    fn sample_count(&mut self, resource: &Operand) -> Result<Value> {
        if resource.file == File::Rasterizer {
            return Ok(self.builder.runtime_value(RuntimeValue::RasterizerSamples));
        }
        let handle = self.handle(resource)?;
        Ok(match self.texture_of(handle)?.multisampled {
            true => self.query(Op::TextureSamples, handle, Value::NONE),
            false => self.builder.u32(1),
        })
    }

    pub(super) fn lift_sample_count(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        let resource = &instruction.operands[1];
        let count = self.sample_count(resource)?;
        let mut lanes = Lanes::default();
        lanes[0] =
            if instruction.has(fields::SAMPLEINFO_UINT) { count } else { self.float_of(count) };
        self.write_fetched(instruction, resource, lanes, Value::NONE)
    }

    pub(super) fn lift_sample_position(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        let resource = &instruction.operands[1];
        let count = self.sample_count(resource)?;
        let sample = self.read_scalar(&instruction.operands[2], Kind::Uint)?;
        let ([x, y], zero) = (self.builder.sample_position(count, sample), self.builder.u32(0));
        let position = [x, y, zero, zero];
        self.write_fetched(instruction, resource, position, Value::NONE)
    }
}
