//! The standard multisample patterns, which Direct3D, Metal and Vulkan share.

use super::{Builder, Place};
use crate::interface::{BuiltIn, NoteKind, Resource, ResourceKind, RuntimeValue};
use crate::{Op, Type, Value};

const TABLE_NAME: &str = "sample_positions";
const ROW_BYTES: u64 = 8;

/// In sixteenths of a pixel from its centre. The pattern of `n` samples starts at index `n`.
#[rustfmt::skip]
const POSITIONS: [[i8; 2]; 32] = [
    [0, 0],
    [0, 0],
    [4, 4], [-4, -4],
    [-2, -6], [6, -2], [-6, 2], [2, 6],
    [1, -3], [-1, 3], [5, 1], [-3, -5], [-5, 5], [-7, -1], [3, 7], [7, -7],
    [1, 1], [-1, -3], [-3, 2], [4, -1], [-5, -2], [2, 5], [5, 3], [3, -5],
    [-2, 6], [0, -7], [-4, -6], [-6, 4], [-8, 0], [7, -4], [6, 7], [-7, -8],
];

impl Builder {
    /// What [`Self::sample_position`] gives for numbers that are known.
    pub fn standard_sample_offset(count: u32, sample: u32) -> [f32; 2] {
        let row = POSITIONS.get(count as usize + sample as usize).filter(|_| sample < count);
        row.unwrap_or(&[0; 2]).map(|sixteenths| f32::from(sixteenths) / 16.0)
    }

    /// Where the centroid lies, in pixels from the centre. As in Direct3D, it is the centre if every
    /// sample is covered, and otherwise the first that is.
    pub fn centroid_offset(&mut self) -> [Value; 2] {
        let count = self.runtime_value(RuntimeValue::RasterizerSamples);
        let coverage = self.built_in(BuiltIn::SampleMask, 0);
        let (covered, first) =
            (self.unary(Op::PopCount, coverage), self.unary(Op::LowestBit, coverage));
        let is_whole = self.binary(Op::ULessEqual, count, covered);
        let sample = self.select(is_whole, count, first);
        self.sample_position(count, sample)
    }

    /// What a value that is linear on the screen is at an offset in pixels.
    pub fn moved_on_screen(&mut self, value: Value, offset: [Value; 2]) -> Value {
        let steps = [Op::DerivativeXFine, Op::DerivativeYFine].into_iter().zip(offset);
        steps.fold(value, |sum, (derivative, distance)| {
            let slope = self.unary(derivative, value);
            let change = self.binary(Op::FMul, slope, distance);
            self.binary(Op::FAdd, sum, change)
        })
    }

    /// Where one of `count` samples lies, in pixels from the centre. One that does not exist is there.
    pub fn sample_position(&mut self, count: Value, sample: Value) -> [Value; 2] {
        self.note(NoteKind::AssumedDefault, "sample positions are those of the standard patterns");
        let known = self.find_resource(|resource| resource.name == TABLE_NAME);
        let table = known.unwrap_or_else(|| {
            let words = POSITIONS
                .as_flattened()
                .iter()
                .map(|&sixteenths| (f32::from(sixteenths) / 16.0).to_bits());
            self.add_resource(Resource::new(
                TABLE_NAME,
                ResourceKind::Table { words: words.collect() },
            ))
        });
        let (exists, row) = (self.binary(Op::ULess, sample, count), self.add(count, sample));
        let row = self.keep_if(exists, row);
        let row = self.binary_with(Op::UMin, row, POSITIONS.len() as u64);
        let offset = self.binary_with(Op::Mul, row, ROW_BYTES);
        let position = self.load_tuple(Place::new(table, offset), Type::B32, 2);
        [0, 1].map(|axis| self.extract(position, axis))
    }
}
