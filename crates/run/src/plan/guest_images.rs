//! The views of a job's textures that image descriptors ask for.
//!
//! A view may have another format or shape than its texture, or a part of it. So each is a copy, and
//! what the work changes in it goes back to the texture afterwards.

use std::ops::Range;

use shadelift::reflection::{Dimension, Format};
use shadelift_ir::interpret::Image;
use shadelift_ir::mirror;

use super::memory::Memory;
use super::{Block, Span};
use crate::job::to_bytes;
use crate::{Error, Result};

#[derive(Clone, PartialEq)]
pub(super) struct Part {
    /// The job's name for the texture.
    pub texture: String,
    pub levels: Range<u32>,
    pub layers: Range<u32>,
    pub format: Format,
    /// Absent for a texel mirror.
    pub dimension: Option<Dimension>,
}

pub(super) struct GuestView {
    part: Part,
    image: Image,
    copy: Span,
    /// Where the copy's texels come from, in order.
    pieces: Vec<Span>,
    before: Vec<u8>,
}

impl Memory {
    /// The texels of a view, and its shape. A mirror has its header in front of them.
    pub(super) fn view(&mut self, part: Part) -> Result<(Span, Image)> {
        if let Some(known) = self.views.iter().find(|view| view.part == part) {
            return Ok((known.copy.clone(), known.image));
        }
        let item = &self.items[&part.texture];
        let fits = |whole: &Image| {
            whole.format.layout().bytes() == part.format.layout().bytes()
                && part.levels.end <= whole.levels
                && part.layers.end <= whole.layers
        };
        let Some(whole) = item.image.filter(fits) else {
            let Part { texture, levels, layers, format, .. } = part;
            return Err(Error::Job(format!(
                "`{texture}` cannot be seen as {} in levels {levels:?} and layers {layers:?}, as a descriptor asks",
                format.name()
            )));
        };
        let piece = |level: u32| {
            let start = whole.level_offset(level);
            let layer_bytes = (whole.level_offset(level + 1) - start) / whole.layers as usize;
            let at = |layer: u32| item.span.range.start + start + layer as usize * layer_bytes;
            Span { block: item.span.block, range: at(part.layers.start)..at(part.layers.end) }
        };
        let pieces: Vec<_> = part.levels.clone().map(piece).collect();
        let before: Vec<u8> = pieces.iter().flat_map(|piece| self.bytes(piece)).copied().collect();
        let image = Image {
            format: part.format,
            size: whole.level_size(part.levels.start),
            layers: part.layers.len() as u32,
            levels: part.levels.len() as u32,
            ..whole
        };
        let header = match part.dimension {
            None => to_bytes(&mirror::header(image.size, image.layers)),
            Some(_) => Vec::new(),
        };
        let mut copy = self.add([header.as_slice(), &before].concat());
        copy.range.start = header.len();
        self.views.push(GuestView { part, image, copy: copy.clone(), pieces, before });
        Ok((copy, image))
    }
}

impl GuestView {
    pub(super) fn write_back(&self, blocks: &mut [Block]) {
        let after = blocks[self.copy.block].bytes[self.copy.range.clone()].to_vec();
        let places =
            self.pieces.iter().flat_map(|piece| piece.range.clone().map(|at| (piece.block, at)));
        for ((block, at), (new, old)) in places.zip(after.iter().zip(&self.before)) {
            if new != old {
                blocks[block].bytes[at] = *new;
            }
        }
    }
}
