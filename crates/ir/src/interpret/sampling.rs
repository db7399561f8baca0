//! Filtering, by "Image Operations" in the Vulkan specification, with exact weights and no anisotropy.

use super::image::Texel;
use super::{Image, Variation, codec};
use crate::Type;
use crate::interface::{
    AddressMode, BorderColor, Comparison, Dimension, Filter, Number, SamplerState, Scalar,
};

pub(super) const CUBE_FACES: u32 = 6;

/// Hosts keep 8 bits of a position within a texel, and approximate the level from gradients.
const WEIGHT_ERROR: f32 = 1.0 / 128.0;
const PRODUCT_ERROR: f32 = 1.0 / 512.0;
const LEVEL_ERROR: f32 = 0.6;
/// Where a quad spans faces, hosts project its gradients in their own ways.
const CUBE_LEVEL_ERROR: f32 = 2.0;

/// For each face of a cube, the axis and sign of its s, its t and its normal.
const FACES: [[(usize, f32); 3]; CUBE_FACES as usize] = [
    [(2, -1.0), (1, -1.0), (0, 1.0)],
    [(2, 1.0), (1, -1.0), (0, -1.0)],
    [(0, 1.0), (2, 1.0), (1, 1.0)],
    [(0, 1.0), (2, -1.0), (1, -1.0)],
    [(0, 1.0), (1, -1.0), (2, 1.0)],
    [(0, -1.0), (1, -1.0), (2, -1.0)],
];

/// A texture seen through a sampler.
pub(super) struct View<'a> {
    pub image: Image,
    pub bytes: &'a [u8],
    pub dimension: Dimension,
    pub sampler: SamplerState,
    pub variation: Variation,
}

/// Where a shader samples.
pub(super) struct Lookup {
    pub coordinates: [f32; 3],
    pub layer: f32,
    pub offsets: [i32; 3],
    pub reference: Option<f32>,
}

/// The texels around a point of one level.
struct Footprint {
    level: u32,
    /// Of a cube, its first face.
    layer: u32,
    face: usize,
    corner: [i64; 3],
    /// How far the point is from the corner's texel towards the next.
    fractions: [f32; 3],
    reference: Option<f32>,
}

fn face_of(direction: [f32; 3]) -> usize {
    let [x, y, z] = direction.map(f32::abs);
    let axis = if z >= x && z >= y { 2 } else { usize::from(y >= x) };
    2 * axis + usize::from(direction[axis] < 0.0)
}

fn on_face(face: usize, vector: [f32; 3]) -> [f32; 3] {
    FACES[face].map(|(axis, sign)| vector[axis] * sign)
}

fn project(face: usize, direction: [f32; 3]) -> [f32; 3] {
    let [s, t, normal] = on_face(face, direction);
    [0.5 * s / normal + 0.5, 0.5 * t / normal + 0.5, 0.0]
}

/// The texel that `index` stands for, or `None` on the border.
fn wrap(mode: AddressMode, index: i64, size: u32) -> Option<u32> {
    let size = i64::from(size.max(1));
    let mirrored = index.rem_euclid(2 * size);
    let index = match mode {
        AddressMode::Clamp => index.clamp(0, size - 1),
        AddressMode::Repeat => index.rem_euclid(size),
        AddressMode::Mirror => mirrored.min(2 * size - 1 - mirrored),
        AddressMode::Border => index,
    };
    (0..size).contains(&index).then_some(index as u32)
}

/// Whether `reference` passes against a stored depth.
pub fn passes(comparison: Comparison, reference: f32, stored: f32) -> bool {
    match comparison {
        Comparison::Never => false,
        Comparison::Less => reference < stored,
        Comparison::Equal => reference == stored,
        Comparison::LessEqual => reference <= stored,
        Comparison::Greater => reference > stored,
        Comparison::NotEqual => reference != stored,
        Comparison::GreaterEqual => reference >= stored,
        Comparison::Always => true,
    }
}

/// The weighted sum of float texels. One that has all the weight keeps its bits.
fn blend(texels: impl Iterator<Item = (f32, [u32; 4])>) -> [u32; 4] {
    let mut sum = [0.0; 4];
    for (weight, texel) in texels.filter(|&(weight, _)| weight != 0.0) {
        if weight == 1.0 {
            return texel;
        }
        for (sum, channel) in sum.iter_mut().zip(texel) {
            *sum += f64::from(weight) * f64::from(f32::from_bits(channel));
        }
    }
    sum.map(|sum| (sum as f32).to_bits())
}

impl View<'_> {
    fn is_float(&self) -> bool {
        self.image.format.layout().scalar() == Scalar::Float
    }

    /// The level that these derivatives of the coordinates ask for, before any clamp.
    pub fn level_of_detail(&self, lookup: &Lookup, gradients: [[f32; 3]; 2]) -> f32 {
        let length = |mut gradient: [f32; 3]| {
            if self.dimension == Dimension::Cube {
                let face = face_of(lookup.coordinates);
                let (point, change) = (on_face(face, lookup.coordinates), on_face(face, gradient));
                gradient = std::array::from_fn(|axis| {
                    0.5 * (point[2] * change[axis] - point[axis] * change[2]) / point[2].powi(2)
                });
            }
            let texels = |axis: usize| gradient[axis] * self.image.size[axis] as f32;
            (0..self.dimension.sizes()).map(texels).fold(0.0, f32::hypot)
        };
        let lengths = gradients.map(length);
        let level = lengths[0].max(lengths[1]).log2();
        match self.variation {
            // Where a NaN is sampled is up to the host.
            Variation::Rounding(seed) if lengths.iter().any(|length| length.is_nan()) => {
                (seed % self.image.levels.max(1)) as f32
            }
            // Hosts give some finite level where the coordinates do not change.
            Variation::Rounding(_) if level == f32::NEG_INFINITY => f32::MIN_EXP as f32,
            _ => {
                let is_cube = self.dimension == Dimension::Cube;
                let error = if is_cube { CUBE_LEVEL_ERROR } else { LEVEL_ERROR };
                level + self.variation.noise(level.to_bits().into()) as f32 * error
            }
        }
    }

    fn clamped(&self, level: f32) -> f32 {
        level.max(self.sampler.min_level).min(self.sampler.max_level)
    }

    /// The level that is read, with a fraction if two are blended.
    pub fn level_reached(&self, level: f32) -> f32 {
        let level = self.clamped(level).clamp(0.0, self.image.levels.saturating_sub(1) as f32);
        match self.sampler.mip {
            None => 0.0,
            Some(Filter::Linear) if self.is_float() => level,
            // Vulkan lets a tie go either way, and Direct3D takes the smaller level of the texture.
            Some(_) => (level + 0.5).floor(),
        }
    }

    pub fn sample(&self, lookup: &Lookup, level: f32) -> [u32; 4] {
        let filter = match self.clamped(level) {
            _ if !self.is_float() => Filter::Nearest,
            ..=0.0 => self.sampler.magnify,
            _ => self.sampler.minify,
        };
        let level = self.level_reached(level);
        let levels = [(1.0 - level.fract(), level as u32), (level.fract(), level.ceil() as u32)];
        blend(
            levels
                .into_iter()
                .map(|(weight, level)| (weight, self.filtered(lookup, level, filter))),
        )
    }

    pub fn gather(&self, lookup: &Lookup, channel: usize) -> [u32; 4] {
        let footprint = self.footprint(lookup, 0, Filter::Linear);
        [[0, 1, 0], [1, 1, 0], [1, 0, 0], [0, 0, 0]]
            .map(|step| self.fetch(&footprint, step)[channel])
    }

    fn filtered(&self, lookup: &Lookup, level: u32, filter: Filter) -> [u32; 4] {
        let footprint = self.footprint(lookup, level, filter);
        self.weigh((0..1 << self.dimension.sizes()).map(|corner| {
            let step = [corner & 1, corner >> 1 & 1, corner >> 2];
            let weights = footprint.fractions.into_iter().zip(step);
            let weights =
                weights.map(|(fraction, step)| if step == 1 { fraction } else { 1.0 - fraction });
            (weights.product(), self.fetch(&footprint, step))
        }))
    }

    /// As [`blend`]. A host rounds each weight, so it is off by a part of the range of the texels, even
    /// where moving the point changes nothing.
    fn weigh(&self, texels: impl Iterator<Item = (f32, [u32; 4])>) -> [u32; 4] {
        let mut ranges = [(f32::INFINITY, f32::NEG_INFINITY); 4];
        let mut sum = blend(texels.inspect(|&(weight, texel)| {
            for (range, bits) in ranges.iter_mut().zip(texel).filter(|_| weight != 0.0) {
                *range = (range.0.min(f32::from_bits(bits)), range.1.max(f32::from_bits(bits)));
            }
        }));
        for (bits, (least, most)) in sum.iter_mut().zip(ranges) {
            let error = f64::from((most - least) * PRODUCT_ERROR);
            if error > 0.0 && error.is_finite() {
                *bits = self.variation.disturb(Type::B32, (*bits).into(), 0, error) as u32;
            }
        }
        sum
    }

    fn footprint(&self, lookup: &Lookup, level: u32, filter: Filter) -> Footprint {
        const FAR: f32 = (1_u64 << 40) as f32;
        let face = match self.variation {
            Variation::Rounding(seed) if lookup.coordinates.iter().any(|it| it.is_nan()) => {
                (seed % CUBE_FACES) as usize
            }
            _ => face_of(lookup.coordinates),
        };
        let (face, faces, point) = match (self.dimension, face) {
            (Dimension::Cube, face) => (face, CUBE_FACES, project(face, lookup.coordinates)),
            _ => (0, 1, lookup.coordinates),
        };
        let last_layer = (self.image.layers / faces).saturating_sub(1);
        let layer = (lookup.layer.round_ties_even() as u32).min(last_layer) * faces;
        let (size, mut corner, mut fractions) = (self.image.level_size(level), [0; 3], [0.0; 3]);
        for axis in 0..self.dimension.sizes() {
            // What a NaN samples is up to the host.
            let unit = if point[axis].is_nan() {
                self.variation.noise(axis as u64).abs() as f32
            } else {
                point[axis]
            };
            let texels = unit * size[axis] as f32;
            let error = self.variation.noise(u64::from(texels.to_bits())) as f32 * WEIGHT_ERROR;
            let mut texels = texels.clamp(-FAR, FAR) + error;
            if filter == Filter::Linear {
                texels -= 0.5;
                let is_lost = !point[axis].is_finite() && self.variation.is_extreme();
                fractions[axis] = if is_lost { f32::NAN } else { texels - texels.floor() };
            } else if self.dimension == Dimension::Cube {
                texels = texels.min(size[axis] as f32 - 1.0);
            }
            corner[axis] = texels.floor() as i64 + i64::from(lookup.offsets[axis]);
        }
        Footprint { level, layer, face, corner, fractions, reference: lookup.reference }
    }

    fn fetch(&self, footprint: &Footprint, step: [i64; 3]) -> [u32; 4] {
        let index: [i64; 3] = std::array::from_fn(|axis| footprint.corner[axis] + step[axis]);
        let size = self.image.level_size(footprint.level);
        if self.dimension == Dimension::Cube {
            return self.fetch_from_cube(footprint, [index[0], index[1]], size[0].max(1).into());
        }
        match std::array::from_fn(|axis| wrap(self.sampler.address[axis], index[axis], size[axis]))
        {
            [Some(x), Some(y), Some(z)] => self.read(footprint, footprint.layer, [x, y, z]),
            _ => self.compared(footprint, self.border()),
        }
    }

    /// Past an edge lies the next face, and past a corner the mean of the three texels that meet there.
    fn fetch_from_cube(&self, footprint: &Footprint, index: [i64; 2], size: i64) -> [u32; 4] {
        let read = |[x, y]: [i64; 2]| {
            let centre = |index: i64| (2 * index + 1 - size) as f32 / size as f32;
            let mut direction = [0.0; 3];
            for ((axis, sign), part) in
                FACES[footprint.face].into_iter().zip([centre(x), centre(y), 1.0])
            {
                direction[axis] = part * sign;
            }
            let face = face_of(direction);
            let position = project(face, direction)
                .map(|unit| ((unit * size as f32) as u32).min(size as u32 - 1));
            self.read(footprint, footprint.layer + face as u32, position)
        };
        let ([x, y], inside) = (index, index.map(|index| index.clamp(0, size - 1)));
        if x == inside[0] || y == inside[1] {
            read(index)
        } else if self.is_float() {
            self.weigh(
                [inside, [x, inside[1]], [inside[0], y]]
                    .into_iter()
                    .map(|index| (1.0 / 3.0, read(index))),
            )
        } else {
            read(inside)
        }
    }

    fn read(&self, footprint: &Footprint, layer: u32, position: [u32; 3]) -> [u32; 4] {
        let range = self.image.locate(Texel { position, layer, level: footprint.level, sample: 0 });
        let channels =
            codec::decode(self.image.format.layout(), &self.bytes[range.unwrap_or_default()]);
        let is_blended = footprint.fractions != [0.0; 3] && footprint.reference.is_none();
        let error = if is_blended { WEIGHT_ERROR.into() } else { 0.0 };
        self.compared(
            footprint,
            self.variation.disturb_texel(self.image.format.layout(), channels, error),
        )
    }

    fn border(&self) -> [u32; 4] {
        let one = if self.is_float() { 1.0_f32.to_bits() } else { 1 };
        let mut color = match self.sampler.border {
            BorderColor::TransparentBlack => [0; 4],
            BorderColor::OpaqueBlack => [0, 0, 0, one],
            BorderColor::OpaqueWhite => [one; 4],
        };
        let channels = self.image.format.layout().channels();
        color[channels..].copy_from_slice(&[0, 0, 0, one][channels..]);
        color
    }

    fn compared(&self, footprint: &Footprint, channels: [u32; 4]) -> [u32; 4] {
        let Some(mut reference) = footprint.reference else { return channels };
        if self.image.format.layout().number == Number::Unorm {
            reference = reference.clamp(0.0, 1.0);
        }
        let comparison = self.sampler.compare.unwrap_or(Comparison::Never);
        [f32::from(passes(comparison, reference, f32::from_bits(channels[0]))).to_bits(); 4]
    }
}
