//! The shape of a texture, and where each of its texels lies.

use std::ops::Range;

use crate::interface::Format;

/// A tightly packed texture: by level, then layer, slice, row, texel and sample. A cube is six layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    pub format: Format,
    /// Width, height and depth of level 0. A texel buffer has only a width.
    pub size: [u32; 3],
    pub layers: u32,
    pub levels: u32,
    pub samples: u32,
}

/// One texel of an [`Image`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Texel {
    pub position: [u32; 3],
    pub layer: u32,
    pub level: u32,
    pub sample: u32,
}

impl Image {
    /// An image of one layer, level and sample.
    pub fn new(format: Format, size: [u32; 3]) -> Self {
        Self { format, size, layers: 1, levels: 1, samples: 1 }
    }

    pub fn level_size(&self, level: u32) -> [u32; 3] {
        self.size.map(|size| size.checked_shr(level).unwrap_or(0).max(size.min(1)))
    }

    /// The bytes before `level`. For the number of levels, that is all of them.
    pub fn level_offset(&self, level: u32) -> usize {
        let level_bytes = |level| {
            let factors = [self.layers, self.samples, self.format.layout().bytes()];
            let factors = self.level_size(level).into_iter().chain(factors);
            factors.fold(1, |product: usize, factor| product.saturating_mul(factor as usize))
        };
        (0..level).map(level_bytes).fold(0, usize::saturating_add)
    }

    pub fn bytes(&self) -> usize {
        self.level_offset(self.levels)
    }

    /// The bytes of `texel`, if it exists.
    pub(super) fn locate(&self, texel: Texel) -> Option<Range<usize>> {
        if texel.level >= self.levels {
            return None;
        }
        let ([x, y, z], [width, height, depth]) = (texel.position, self.level_size(texel.level));
        let axes = [
            (texel.layer, self.layers),
            (z, depth),
            (y, height),
            (x, width),
            (texel.sample, self.samples),
        ];
        let index = axes.into_iter().try_fold(0, |index, (position, size)| {
            (position < size).then(|| index * size as usize + position as usize)
        })?;
        let bytes = self.format.layout().bytes() as usize;
        let start = self.level_offset(texel.level) + index * bytes;
        Some(start..start + bytes)
    }
}
