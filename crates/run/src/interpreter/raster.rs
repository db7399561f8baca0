//! Which places a point, a line or a triangle covers, and the weights of its vertices there.

/// Corners snap to this fraction of a pixel, as in Direct3D.
const SUBPIXELS: f64 = 256.0;

/// A vertex in clip space, or a mixture of vertices that clipping has made.
#[derive(Clone, Copy)]
struct Vertex {
    position: [f64; 4],
    shares: [f64; 3],
}

#[derive(Clone, Copy)]
struct Corner {
    /// In pixels, from the upper left.
    window: [f64; 2],
    depth: f64,
    inverse_w: f64,
    /// Of each original vertex: in clip space, and in window space.
    shares: [[f64; 3]; 2],
}

/// What the first one, two or three vertices make.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Point {
        size: f64,
    },
    /// One pixel wide: along its minor axis, or else as a rectangle.
    Line {
        is_rectangle: bool,
    },
    Triangle,
}

/// A primitive in window coordinates. One with fewer corners repeats its last.
pub(super) struct Primitive {
    kind: Kind,
    corners: [Corner; 3],
    /// Twice the area of a triangle, positive if it is clockwise.
    area: f64,
}

/// What is left of a polygon where `distance` is not negative.
fn clip(polygon: &[Vertex], distance: fn([f64; 4]) -> f64) -> Vec<Vertex> {
    let mut kept = Vec::new();
    for (from, to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let (start, end) = (distance(from.position), distance(to.position));
        if start >= 0.0 {
            kept.push(*from);
        }
        if (start >= 0.0) != (end >= 0.0) {
            let mix = |from: f64, to: f64| from + (to - from) * start / (start - end);
            kept.push(Vertex {
                position: std::array::from_fn(|axis| mix(from.position[axis], to.position[axis])),
                shares: std::array::from_fn(|index| mix(from.shares[index], to.shares[index])),
            });
        }
    }
    kept
}

impl Primitive {
    /// The pieces that can be seen. Only what passes behind the eye is cut: the rest of clipping is
    /// done for each sample.
    pub fn pieces(kind: Kind, positions: [[f32; 4]; 3], viewport: [f32; 4]) -> Vec<Self> {
        if !positions.as_flattened().iter().all(|number| number.is_finite()) {
            return Vec::new();
        }
        let count = match kind {
            Kind::Point { .. } => 1,
            Kind::Line { .. } => 2,
            Kind::Triangle => 3,
        };
        let vertex = |index: usize| Vertex {
            position: positions[index].map(f64::from),
            shares: std::array::from_fn(|other| f64::from(other == index)),
        };
        let mut polygon: Vec<_> = (0..count).map(vertex).collect();
        if polygon.iter().any(|vertex| vertex.position[3] <= 0.0) {
            polygon = clip(&clip(&polygon, |[_, _, z, _]| z), |[_, _, z, w]| w - z);
            polygon.dedup_by(|one, other| {
                (one.shares[0] - other.shares[0]).abs() < 1e-12 && count == 2
            });
            polygon.retain(|vertex| vertex.position[3] > 0.0);
        }
        let corner =
            |index: usize| Corner::new(polygon[index], positions.map(|it| it[3]), viewport);
        let pieces = match kind {
            _ if polygon.len() < count => Vec::new(),
            Kind::Triangle => (2..polygon.len()).map(|last| [0, last - 1, last]).collect(),
            _ => vec![[0, count - 1, count - 1]],
        };
        let pieces = pieces.into_iter().map(|indices| {
            let mut piece = Self { kind, corners: indices.map(corner), area: 0.0 };
            piece.area = piece.edge(0, piece.corners[0].window);
            piece
        });
        pieces.filter(|piece| kind != Kind::Triangle || piece.area != 0.0).collect()
    }

    /// `None` unless it is a triangle.
    pub fn is_clockwise(&self) -> Option<bool> {
        (self.kind == Kind::Triangle).then_some(self.area > 0.0)
    }

    /// The ends of the edge that lies opposite a corner.
    fn ends(&self, corner: usize) -> [[f64; 2]; 2] {
        [1, 2].map(|step| self.corners[(corner + step) % 3].window)
    }

    fn edge(&self, corner: usize, [x, y]: [f64; 2]) -> f64 {
        let [from, to] = self.ends(corner);
        (to[0] - from[0]) * (y - from[1]) - (to[1] - from[1]) * (x - from[0])
    }

    /// How far along a line `place` is, from 0 to 1, and how many pixels beside it.
    fn along_line(&self, place: [f64; 2], is_rectangle: bool) -> [f64; 2] {
        let [from, to] = self.ends(2);
        let [span, step] = [to, place].map(|end| [end[0] - from[0], end[1] - from[1]]);
        if is_rectangle {
            let length = span[0].hypot(span[1]);
            let along = (step[0] * span[0] + step[1] * span[1]) / length.powi(2);
            return [along, self.edge(2, place) / length];
        }
        let major = usize::from(span[1].abs() > span[0].abs());
        let along = step[major] / span[major];
        [along, step[1 - major] - along * span[1 - major]]
    }

    /// A place on an edge is covered if that is a top or a left edge.
    pub fn covers(&self, place: [f64; 2]) -> bool {
        match self.kind {
            Kind::Point { .. } => {
                self.point_coordinate(place).iter().all(|it| (0.0..1.0).contains(it))
            }
            Kind::Line { is_rectangle } => {
                let [along, beside] = self.along_line(place, is_rectangle);
                (0.0..1.0).contains(&along) && (-0.5..0.5).contains(&beside)
            }
            Kind::Triangle => (0..3).all(|corner| {
                let sign = self.area.signum();
                let ([from, to], distance) = (self.ends(corner), self.edge(corner, place) * sign);
                let [right, down] = [0, 1].map(|axis| (to[axis] - from[axis]) * sign);
                distance > 0.0 || (distance == 0.0 && (down < 0.0 || (down == 0.0 && right > 0.0)))
            }),
        }
    }

    fn width(&self) -> f64 {
        if let Kind::Point { size } = self.kind { size } else { 1.0 }
    }

    /// The upper left pixel of each quad that it may touch.
    pub fn quads(&self, size: [u32; 2]) -> impl Iterator<Item = [u32; 2]> {
        let [columns, rows] = [0, 1].map(|axis| {
            let along = self.corners.map(|corner| corner.window[axis]);
            let first = (along.into_iter().fold(f64::MAX, f64::min) - self.width()) as u32 & !1;
            let last = along.into_iter().fold(0.0, f64::max) + self.width();
            (first..(last.ceil() as u32).min(size[axis])).step_by(2)
        });
        rows.flat_map(move |y| columns.clone().map(move |x| [x, y]))
    }

    /// Of the corners, in window space.
    fn corner_weights(&self, place: [f64; 2]) -> [f64; 3] {
        match self.kind {
            Kind::Point { .. } => [1.0, 0.0, 0.0],
            Kind::Line { .. } => {
                let [along, _] = self.along_line(place, true);
                [1.0 - along, along, 0.0]
            }
            Kind::Triangle => [0, 1, 2].map(|corner| self.edge(corner, place) / self.area),
        }
    }

    fn vertex_weights(&self, of_corners: [f64; 3], space: usize) -> [f64; 3] {
        [0, 1, 2].map(|vertex| weigh(of_corners, self.corners.map(|it| it.shares[space][vertex])))
    }

    /// Of the vertices, in window space.
    pub fn linear_weights(&self, place: [f64; 2]) -> [f64; 3] {
        self.vertex_weights(self.corner_weights(place), 1)
    }

    pub fn perspective_weights(&self, place: [f64; 2]) -> [f64; 3] {
        let (linear, total) = (self.corner_weights(place), self.inverse_w(place));
        let weights =
            [0, 1, 2].map(|corner| linear[corner] * self.corners[corner].inverse_w / total);
        self.vertex_weights(weights, 0)
    }

    pub fn depth(&self, place: [f64; 2]) -> f64 {
        weigh(self.corner_weights(place), self.corners.map(|corner| corner.depth))
    }

    pub fn inverse_w(&self, place: [f64; 2]) -> f64 {
        weigh(self.corner_weights(place), self.corners.map(|corner| corner.inverse_w))
    }

    /// Where `place` lies in a point, from 0 to 1.
    pub fn point_coordinate(&self, place: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| (place[axis] - self.corners[0].window[axis]) / self.width() + 0.5)
    }
}

impl Corner {
    fn new(
        Vertex { position: [x, y, z, w], shares }: Vertex,
        all_w: [f32; 3],
        viewport: [f32; 4],
    ) -> Self {
        let [left, top, width, height] = viewport.map(f64::from);
        let window = [left + (1.0 + x / w) * width / 2.0, top + (1.0 - y / w) * height / 2.0];
        let window = window.map(|pixels| (pixels * SUBPIXELS).round_ties_even() / SUBPIXELS);
        let in_window = [0, 1, 2].map(|vertex| shares[vertex] * f64::from(all_w[vertex]) / w);
        Self { window, depth: z / w, inverse_w: 1.0 / w, shares: [shares, in_window] }
    }
}

pub(super) fn weigh(weights: [f64; 3], values: [f64; 3]) -> f64 {
    let terms = weights.into_iter().zip(values).filter(|&(weight, _)| weight != 0.0);
    terms.map(|(weight, value)| weight * value).sum()
}
