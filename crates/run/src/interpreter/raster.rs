//! Which pixels a point or a triangle covers, and the weights of its corners there.

use crate::{Error, Result};

/// Corners snap to this fraction of a pixel, as in Direct3D.
const SUBPIXELS: f64 = 256.0;

#[derive(Clone, Copy)]
struct Corner {
    /// In pixels, from the upper left.
    window: [f64; 2],
    depth: f64,
    inverse_w: f64,
}

/// A triangle in window coordinates. A point has three equal corners.
pub(super) struct Primitive {
    corners: [Corner; 3],
    /// Twice its area, positive if it is clockwise. It is zero for a point.
    area: f64,
}

impl Primitive {
    /// `None` if nothing can be seen of it.
    pub fn new(positions: [[f32; 4]; 3], is_point: bool, size: [u32; 2]) -> Result<Option<Self>> {
        let is_behind = |position: &[f32; 4]| position[3] <= 0.0;
        if positions.iter().all(is_behind)
            || !positions.as_flattened().iter().all(|number| number.is_finite())
        {
            return Ok(None);
        }
        if positions.iter().any(is_behind) {
            return Err(Error::Unsupported("a triangle that passes behind the eye".to_owned()));
        }
        let corners = positions.map(|position| {
            let [x, y, z, w] = position.map(f64::from);
            let window = [(1.0 + x / w) * f64::from(size[0]), (1.0 - y / w) * f64::from(size[1])];
            let window =
                window.map(|twice| (twice / 2.0 * SUBPIXELS).round_ties_even() / SUBPIXELS);
            Corner { window, depth: z / w, inverse_w: 1.0 / w }
        });
        let mut primitive = Self { corners, area: 0.0 };
        primitive.area = primitive.edge(0, corners[0].window);
        Ok((is_point || primitive.area != 0.0).then_some(primitive))
    }

    pub fn is_clockwise(&self) -> Option<bool> {
        (self.area != 0.0).then_some(self.area > 0.0)
    }

    /// The ends of the edge that lies opposite a corner.
    fn ends(&self, corner: usize) -> [[f64; 2]; 2] {
        [1, 2].map(|step| self.corners[(corner + step) % 3].window)
    }

    fn edge(&self, corner: usize, [x, y]: [f64; 2]) -> f64 {
        let [from, to] = self.ends(corner);
        (to[0] - from[0]) * (y - from[1]) - (to[1] - from[1]) * (x - from[0])
    }

    /// A place on an edge is covered if that is a top or a left edge.
    pub fn covers(&self, place: [f64; 2]) -> bool {
        if self.area == 0.0 {
            return (0..2)
                .all(|axis| (-0.5..0.5).contains(&(place[axis] - self.corners[0].window[axis])));
        }
        let sign = self.area.signum();
        (0..3).all(|corner| {
            let ([from, to], distance) = (self.ends(corner), self.edge(corner, place) * sign);
            let [right, down] = [0, 1].map(|axis| (to[axis] - from[axis]) * sign);
            distance > 0.0 || (distance == 0.0 && (down < 0.0 || (down == 0.0 && right > 0.0)))
        })
    }

    /// The upper left pixel of each quad that it may touch.
    pub fn quads(&self, size: [u32; 2]) -> impl Iterator<Item = [u32; 2]> {
        let [columns, rows] = [0, 1].map(|axis| {
            let along = self.corners.map(|corner| corner.window[axis]);
            let first = (along.into_iter().fold(f64::MAX, f64::min) - 1.0) as u32 & !1;
            (first..((along.into_iter().fold(0.0, f64::max) + 1.0) as u32).min(size[axis]))
                .step_by(2)
        });
        rows.flat_map(move |y| columns.clone().map(move |x| [x, y]))
    }

    /// The weights in window space.
    pub fn linear_weights(&self, place: [f64; 2]) -> [f64; 3] {
        if self.area == 0.0 {
            [1.0, 0.0, 0.0]
        } else {
            [0, 1, 2].map(|corner| self.edge(corner, place) / self.area)
        }
    }

    pub fn perspective_weights(&self, place: [f64; 2]) -> [f64; 3] {
        let (linear, total) = (self.linear_weights(place), self.inverse_w(place));
        [0, 1, 2].map(|corner| linear[corner] * self.corners[corner].inverse_w / total)
    }

    pub fn depth(&self, place: [f64; 2]) -> f64 {
        weigh(self.linear_weights(place), self.corners.map(|corner| corner.depth))
    }

    pub fn inverse_w(&self, place: [f64; 2]) -> f64 {
        weigh(self.linear_weights(place), self.corners.map(|corner| corner.inverse_w))
    }

    /// Where `place` lies in a point, from 0 to 1.
    pub fn point_coordinate(&self, place: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| place[axis] - self.corners[0].window[axis] + 0.5)
    }
}

pub(super) fn weigh(weights: [f64; 3], values: [f64; 3]) -> f64 {
    let terms = weights.into_iter().zip(values).filter(|&(weight, _)| weight != 0.0);
    terms.map(|(weight, value)| weight * value).sum()
}
