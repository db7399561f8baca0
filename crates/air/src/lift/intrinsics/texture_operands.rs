//! Reads the arguments of texture intrinsics. One name has several signatures over the AIR versions,
//! so optional arguments are told apart by their types.

use shadelift_ir::interface::{Dimension, Texture};
use shadelift_ir::{Error, Op, Result, TextureOperands, Value};

use super::Call;
use crate::lift::Lifter;
use crate::lift::numbers::Sign;
use crate::lift::values::{Kind, Lanes, Scalar, mismatch};
use crate::llvm::ValueId;

pub(super) const CUBE_FACES: u64 = 6;

/// The arguments that are still to be read.
pub(super) struct Arguments<'a>(&'a [ValueId]);

impl<'a> Arguments<'a> {
    /// Starts after the texture.
    pub fn new(call: &Call<'a>) -> Self {
        Self(call.arguments.get(1..).unwrap_or_default())
    }

    pub fn next(&mut self) -> Result<ValueId> {
        self.0
            .split_off_first()
            .copied()
            .ok_or_else(|| Error::malformed("the call has too few arguments"))
    }

    fn next_if(
        &mut self,
        lifter: &mut Lifter<'_>,
        accepts: impl Fn(Lanes) -> bool,
    ) -> Result<Option<Lanes>> {
        let Some(&next) = self.0.first() else { return Ok(None) };
        let lanes = Some(lifter.lanes(next)?).filter(|&lanes| accepts(lanes));
        self.0 = &self.0[usize::from(lanes.is_some())..];
        Ok(lanes)
    }

    fn integers(
        &mut self,
        lifter: &mut Lifter<'_>,
        count: usize,
        sign: Sign,
    ) -> Result<[Value; 3]> {
        let lanes = lifter.lanes(self.next()?)?;
        spread(lanes, count, |lane| lifter.word(lanes, lane, sign))
    }

    fn floats(&mut self, lifter: &mut Lifter<'_>, count: usize) -> Result<[Value; 3]> {
        let lanes = lifter.lanes(self.next()?)?;
        spread(lanes, count, |lane| lifter.float32(lanes, lane))
    }

    pub fn integer(&mut self, lifter: &mut Lifter<'_>) -> Result<Value> {
        Ok(self.integers(lifter, 1, Sign::Unsigned)?[0])
    }

    fn optional_float(&mut self, lifter: &mut Lifter<'_>) -> Result<Value> {
        let lanes = self.next_if(lifter, |lanes| lanes.kind.is_float())?;
        lanes.map_or(Ok(Value::NONE), |lanes| lifter.float32(lanes, 0))
    }

    /// A flag and then the offsets, which count only if it is set.
    fn offsets(&mut self, lifter: &mut Lifter<'_>, shape: &Texture) -> Result<[Value; 3]> {
        if shape.dimension == Dimension::Cube {
            return Ok([Value::NONE; 3]);
        }
        let (applies, 1) = lifter.integer(self.next()?)? else { return mismatch() };
        let offsets = self.integers(lifter, shape.dimension.coordinates(), Sign::Signed)?;
        let offsets = offsets.map(|offset| {
            offset.present().map_or(offset, |offset| lifter.builder.keep_if(applies, offset))
        });
        let is_idle = offsets.iter().all(|&offset| lifter.unless_zero(offset).is_none());
        Ok(if is_idle { [Value::NONE; 3] } else { offsets })
    }

    /// The sampler, the coordinates, the layer, and the reference of a comparison.
    pub fn sampled_place(
        &mut self,
        lifter: &mut Lifter<'_>,
        shape: &Texture,
        compares: bool,
    ) -> Result<(Scalar, TextureOperands)> {
        let sampler = lifter.pointer(self.next()?)?;
        let _depth_format = self.next_if(lifter, |lanes| !lanes.kind.is_float())?;
        let mut operands = TextureOperands {
            coordinates: self.floats(lifter, shape.dimension.coordinates())?,
            ..Default::default()
        };
        if shape.arrayed {
            let layer = self.integer(lifter)?;
            operands.layer =
                lifter.builder.convert(Op::UnsignedToF, shadelift_ir::Type::B32, layer);
        }
        if compares {
            operands.reference = self.floats(lifter, 1)?[0];
        }
        Ok((sampler, operands))
    }

    pub fn sample_options(
        &mut self,
        lifter: &mut Lifter<'_>,
        shape: &Texture,
        has_gradients: bool,
        operands: &mut TextureOperands,
    ) -> Result<()> {
        if has_gradients {
            operands.gradient_x = self.floats(lifter, shape.dimension.coordinates())?;
            operands.gradient_y = self.floats(lifter, shape.dimension.coordinates())?;
            let minimum = self.optional_float(lifter)?;
            operands.minimum_level = lifter.unless_zero(minimum);
        }
        operands.offsets = self.offsets(lifter, shape)?;
        if has_gradients {
            return Ok(());
        }
        let is_level = lifter.module.constant_bits(self.next()?);
        let is_level = is_level.ok_or_else(|| {
            Error::unsupported("a sample chooses between a bias and a level at run time")
        })? != 0;
        let (value, minimum) = (self.floats(lifter, 1)?[0], self.optional_float(lifter)?);
        let minimum = lifter.unless_zero(minimum);
        // Without derivatives the level is 0, so a bias is the level itself.
        if is_level || !lifter.has_derivatives() {
            operands.level = minimum
                .present()
                .map_or(value, |minimum| lifter.builder.binary(Op::FMax, value, minimum));
        } else {
            (operands.bias, operands.minimum_level) = (lifter.unless_zero(value), minimum);
        }
        Ok(())
    }

    pub fn gather_options(
        &mut self,
        lifter: &mut Lifter<'_>,
        shape: &Texture,
        operands: &mut TextureOperands,
    ) -> Result<()> {
        operands.offsets = self.offsets(lifter, shape)?;
        operands.sample = if shape.depth { lifter.builder.u32(0) } else { self.integer(lifter)? };
        match lifter.builder.as_constant(operands.sample) {
            Some(0..4) => Ok(()),
            _ => Err(Error::malformed("a gather's channel is not a constant from 0 to 3")),
        }
    }

    /// The whole-number position of a read, a write or an atomic. A cube's faces are layers.
    pub fn texel_place(
        &mut self,
        lifter: &mut Lifter<'_>,
        shape: &Texture,
    ) -> Result<TextureOperands> {
        let has_sampler = self.next_if(lifter, |lanes| lanes.kind.is_pointer())?.is_some();
        if shape.depth {
            let _depth_format = self.next_if(lifter, |lanes| lanes.len() == 1)?;
        }
        let count = shape.dimension.sizes();
        let mut operands = TextureOperands {
            coordinates: self.integers(lifter, count, Sign::Unsigned)?,
            ..Default::default()
        };
        if shape.dimension == Dimension::Cube {
            operands.layer = self.integer(lifter)?;
        }
        if shape.arrayed {
            let layer = self.integer(lifter)?;
            operands.layer = operands.layer.present().map_or(layer, |face| {
                let first = lifter.builder.binary_with(Op::Mul, layer, CUBE_FACES);
                lifter.builder.add(first, face)
            });
        }
        // An offset comes with the sampler, before the level and the access.
        let has_offset = has_sampler && self.0.len() > 2;
        let is_offset = |lanes: Lanes| {
            has_offset && lanes.len() == count && matches!(lanes.kind, Kind::Integer(_))
        };
        if let Some(offsets) = self.next_if(lifter, is_offset)? {
            for (axis, coordinate) in operands.coordinates[..count].iter_mut().enumerate() {
                let offset = lifter.word(offsets, axis, Sign::Signed)?;
                *coordinate = lifter.builder.add(*coordinate, offset);
            }
        }
        Ok(operands)
    }

    /// The level, or the sample of a multisampled texture. A texel buffer has neither.
    pub fn level_or_sample(
        &mut self,
        lifter: &mut Lifter<'_>,
        shape: &Texture,
        operands: &mut TextureOperands,
    ) -> Result<()> {
        if shape.multisampled {
            operands.sample = self.integer(lifter)?;
        } else if shape.dimension != Dimension::Buffer {
            operands.level =
                if self.0.is_empty() { lifter.builder.u32(0) } else { self.integer(lifter)? };
        }
        Ok(())
    }
}

fn spread(
    lanes: Lanes,
    count: usize,
    mut read: impl FnMut(usize) -> Result<Value>,
) -> Result<[Value; 3]> {
    if lanes.len() != count {
        return mismatch();
    }
    let mut values = [Value::NONE; 3];
    for (lane, value) in values[..count].iter_mut().enumerate() {
        *value = read(lane)?;
    }
    Ok(values)
}

impl Lifter<'_> {
    /// Leaves out an operand that is zero.
    pub(super) fn unless_zero(&self, value: Value) -> Value {
        if self.builder.as_constant(value) == Some(0) { Value::NONE } else { value }
    }
}
