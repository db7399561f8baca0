//! The texels around a point of one level, and their weights. A corner has one bit for each axis.

use shadelift_ir::interface::Dimension;
use shadelift_ir::{Builder, Op, Type, Value};

use super::{Access, sampling};

pub(super) struct Footprint {
    axes: Vec<Axis>,
    face: Option<Face>,
}

struct Axis {
    size: Value,
    /// The first texel, as a float.
    start: Value,
    /// The weight of the second.
    fraction: Value,
}

/// The face of a cube. Its two axes are the coordinates that are not the largest, in order. A texel past
/// its edge is a direction that meets the next face.
struct Face {
    is_along_x: Value,
    is_along_z: Value,
    /// The direction, scaled so that its largest coordinate is 1 or -1.
    point: [Value; 3],
}

fn with(builder: &mut Builder, op: Op, left: Value, right: f32) -> Value {
    let right = builder.f32(right);
    builder.binary(op, left, right)
}

/// A weight of zero leaves `near` as it is, even beside an infinity.
pub(super) fn lerp(builder: &mut Builder, near: Value, far: Value, fraction: Value) -> Value {
    let one = builder.f32(1.0);
    let rest = builder.binary(Op::FSub, one, fraction);
    let (kept, added) =
        (builder.binary(Op::FMul, near, rest), builder.binary(Op::FMul, far, fraction));
    let (sum, is_near) =
        (builder.binary(Op::FAdd, kept, added), with(builder, Op::FEqual, fraction, 0.0));
    builder.select(is_near, near, sum)
}

impl Face {
    fn new(builder: &mut Builder, direction: [Value; 3]) -> Self {
        let [x, y, z] = direction.map(|coordinate| builder.unary(Op::FAbs, coordinate));
        let flat = builder.binary(Op::FMax, x, y);
        let major = builder.binary(Op::FMax, flat, z);
        let (is_along_z, others) =
            (builder.binary(Op::FLessEqual, flat, z), builder.binary(Op::FMax, y, z));
        let is_along_x = builder.binary(Op::FLess, others, x);
        Self {
            is_along_x,
            is_along_z,
            point: direction.map(|it| builder.binary(Op::FDiv, it, major)),
        }
    }

    /// From 0 to 1.
    fn coordinates(&self, builder: &mut Builder) -> [Value; 3] {
        let [x, y, z] = self.point;
        let pair = [builder.select(self.is_along_x, y, x), builder.select(self.is_along_z, y, z)];
        let [first, second] = pair.map(|signed| {
            let shifted = with(builder, Op::FAdd, signed, 1.0);
            with(builder, Op::FMul, shifted, 0.5)
        });
        [first, second, Value::NONE]
    }

    fn direction(&self, builder: &mut Builder, coordinates: [Value; 2]) -> [Value; 3] {
        let [first, second] = coordinates.map(|unit| {
            let doubled = with(builder, Op::FMul, unit, 2.0);
            with(builder, Op::FSub, doubled, 1.0)
        });
        let [x, y, z] = self.point;
        let y = builder.select(self.is_along_z, second, y);
        [
            builder.select(self.is_along_x, x, first),
            builder.select(self.is_along_x, first, y),
            builder.select(self.is_along_z, z, second),
        ]
    }
}

impl Footprint {
    /// Unless `is_linear`, the first corner is the nearest texel and has all the weight.
    pub fn new(builder: &mut Builder, access: &Access, level: Value, is_linear: Value) -> Self {
        let (dimension, operands) = (access.texture.dimension, &access.operands);
        let face = (dimension == Dimension::Cube).then(|| Face::new(builder, operands.coordinates));
        let point = face.as_ref().map_or(operands.coordinates, |face| face.coordinates(builder));
        let (sizes, half) = (sampling::float_sizes(builder, access, level), builder.f32(0.5));
        let reach = builder.keep_if(is_linear, half);
        let axis = |axis: usize| {
            let texels = builder.binary(Op::FMul, point[axis], sizes[axis]);
            let texels = builder.binary(Op::FSub, texels, reach);
            let mut start = builder.unary(Op::FFloor, texels);
            let fraction = builder.binary(Op::FSub, texels, start);
            if let Some(offset) = operands.offsets[axis].present() {
                let offset = builder.convert(Op::SignedToF, Type::B32, offset);
                start = builder.binary(Op::FAdd, start, offset);
            }
            Axis { size: sizes[axis], start, fraction: builder.keep_if(is_linear, fraction) }
        };
        Self { axes: (0..dimension.sizes()).map(axis).collect(), face }
    }

    /// In texels.
    fn centre(&self, builder: &mut Builder, corner: usize, axis: usize) -> Value {
        with(builder, Op::FAdd, self.axes[axis].start, (corner >> axis & 1) as f32 + 0.5)
    }

    /// Where a sampler finds the centre of a corner's texel.
    pub fn coordinates(&self, builder: &mut Builder, corner: usize) -> [Value; 3] {
        let mut point = [Value::NONE; 3];
        for (axis, Axis { size, .. }) in self.axes.iter().enumerate() {
            let centre = self.centre(builder, corner, axis);
            point[axis] = builder.binary(Op::FDiv, centre, *size);
        }
        self.face.as_ref().map_or(point, |face| face.direction(builder, [point[0], point[1]]))
    }

    /// Whether a corner's texel lies in the texture along the axes that count.
    pub fn is_inside(&self, builder: &mut Builder, corner: usize, counts: [bool; 3]) -> Value {
        let (mut is_inside, zero) = (builder.bool(true), builder.f32(0.0));
        for axis in (0..self.axes.len()).filter(|&axis| counts[axis]) {
            let centre = self.centre(builder, corner, axis);
            for (low, high) in [(zero, centre), (centre, self.axes[axis].size)] {
                let holds = builder.binary(Op::FLess, low, high);
                is_inside = builder.and(is_inside, holds);
            }
        }
        is_inside
    }

    /// The weighted sum of what `read` gives for each corner.
    pub fn weigh(
        &self,
        builder: &mut Builder,
        mut read: impl FnMut(&mut Builder, usize) -> [Value; 4],
    ) -> [Value; 4] {
        let mut texels: Vec<_> =
            (0..1 << self.axes.len()).map(|corner| read(builder, corner)).collect();
        for axis in &self.axes {
            let blend = |pair: &[[Value; 4]]| {
                std::array::from_fn(|it| lerp(builder, pair[0][it], pair[1][it], axis.fraction))
            };
            texels = texels.chunks(2).map(blend).collect();
        }
        texels[0]
    }
}
