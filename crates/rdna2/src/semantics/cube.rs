//! The projection of a direction onto a cube.
//!
//! In every mode a denormal counts as zero in the choice of the face, and is not flushed from a coordinate.

use shadelift_ir::{Builder, Op, Value};

use super::denormals::flushed;
use super::{Calculator, Sources};
use crate::opcodes::CubePart;

impl Calculator<'_> {
    pub(super) fn cube(&mut self, part: CubePart, direction: Sources) -> Value {
        let compared =
            direction.map(|it| if self.is_strict { flushed(self.builder, it) } else { it });
        let value = chosen(self.builder, part, direction, compared);
        match part {
            CubePart::MajorAxis => {
                let terms = doubling(self.builder, value);
                self.rounded(Op::FFma, terms)
            }
            _ => self.with_nan_of([value, Value::NONE, Value::NONE], value),
        }
    }
}

/// The same in the host's own arithmetic.
pub(crate) fn cube(builder: &mut Builder, part: CubePart, direction: Sources) -> Value {
    let value = chosen(builder, part, direction, direction);
    if part != CubePart::MajorAxis {
        return value;
    }
    let [major, two, zero] = doubling(builder, value);
    builder.ternary(Op::FFma, major, two, zero)
}

/// The terms of a multiply-add that doubles `major`, and makes -0 into +0.
fn doubling(builder: &mut Builder, major: Value) -> Sources {
    [major, builder.f32(2.0), builder.f32(0.0)]
}

fn chosen(builder: &mut Builder, part: CubePart, [x, y, z]: Sources, compared: Sources) -> Value {
    let [size_x, size_y, size_z] = compared.map(|axis| builder.unary(Op::FAbs, axis));
    let y_beats_x = builder.binary(Op::FLessEqual, size_x, size_y);
    let [z_beats_x, z_beats_y] =
        [size_x, size_y].map(|size| builder.binary(Op::FLessEqual, size, size_z));
    let z_is_major = builder.and(z_beats_x, z_beats_y);
    let by_axis = |builder: &mut Builder, [for_x, for_y, for_z]: [Value; 3]| {
        let other = builder.select(y_beats_x, for_y, for_x);
        builder.select(z_is_major, for_z, other)
    };
    let major = by_axis(builder, compared);
    let [minus_x, minus_y, minus_z] = [x, y, z].map(|axis| builder.unary(Op::FNeg, axis));
    let (positive, negative) = match part {
        CubePart::MajorAxis => return major,
        CubePart::Face => (
            [0.0, 2.0, 4.0].map(|face| builder.f32(face)),
            [1.0, 3.0, 5.0].map(|face| builder.f32(face)),
        ),
        CubePart::Across => ([minus_z, x, x], [z, x, minus_x]),
        CubePart::Down => ([minus_y, z, minus_y], [minus_y, minus_z, minus_y]),
    };
    let (positive, negative) = (by_axis(builder, positive), by_axis(builder, negative));
    let is_negative = builder.binary_with(Op::FLess, major, 0);
    builder.select(is_negative, negative, positive)
}
