//! The textures that a draw renders to.

use std::ops::Range;

use shadelift::reflection::{Dimension, Format};
use shadelift_ir::interpret::{Image, codec};

use super::draw::wrong;
use super::memory::Memory;
use super::{Partner, TextureUse};
use crate::Result;
use crate::job::{Draw, zeros};

/// Their blocks, and the shape that they share.
#[derive(Default)]
pub(crate) struct Targets {
    pub colors: Vec<Option<usize>>,
    /// Present with `stencil` too, since devices keep both in one texture.
    pub depth: Option<usize>,
    pub stencil: Option<usize>,
    pub shape: Shape,
}

/// The part of each target that is drawn to.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Shape {
    pub size: [u32; 2],
    pub level: u32,
    pub layers: Range<u32>,
    pub samples: u32,
}

impl Default for Shape {
    fn default() -> Self {
        Self { size: [1; 2], level: 0, layers: 0..1, samples: 1 }
    }
}

impl Targets {
    pub(super) fn new(draw: &Draw, memory: &mut Memory) -> Result<Self> {
        let mut targets = Self::default();
        for name in &draw.colors {
            let fits = |format: Format| !format.is_depth();
            let block = name.as_ref().map(|name| targets.add(draw, memory, name, fits));
            targets.colors.push(block.transpose()?);
        }
        if let Some(depth) = &draw.depth {
            let fits = |format: Format| match draw.stencil {
                Some(_) => format == Format::Depth32Float,
                None => format.is_depth(),
            };
            let block = targets.add(draw, memory, &depth.texture, fits)?;
            targets.depth = Some(block);
            depth.clear.map(|clear| clear_depth(memory, block, clear)).transpose()?;
        }
        if let Some(stencil) = &draw.stencil {
            let block = targets.add(draw, memory, &stencil.texture, |it| it == Format::R8Uint)?;
            targets.pair_with_depth(memory, block)?;
        }
        if targets.is_empty() && draw.stream_output.is_empty() {
            return wrong("a draw needs one of `colors`, `depth`, `stencil` and `stream_output`");
        }
        Ok(targets)
    }

    pub fn is_empty(&self) -> bool {
        self.attachments().next().is_none()
    }

    /// The blocks that own a texture of the device: colours, then depth.
    pub fn attachments(&self) -> impl Iterator<Item = usize> {
        self.colors.iter().flatten().chain(&self.depth).copied()
    }

    fn add(
        &mut self,
        draw: &Draw,
        memory: &mut Memory,
        name: &str,
        fits: impl Fn(Format) -> bool,
    ) -> Result<usize> {
        let found = memory.items.get(name).and_then(|item| Some((item.span.block, item.image?)));
        let Some((block, image)) = found else {
            return wrong(format!("the job has no texture `{name}`"));
        };
        let [width, height, depth] = image.level_size(draw.level);
        let layers = draw.layer.map_or(0..image.layers, |layer| layer..layer.saturating_add(1));
        let shape =
            Shape { size: [width, height], level: draw.level, layers, samples: image.samples };
        let cause = if !fits(image.format) {
            "its format does not fit"
        } else if depth > 1 || shape.level >= image.levels || shape.layers.end > image.layers {
            "it is a volume, or lacks the level or the layer"
        } else if !self.is_empty() && shape != self.shape {
            "its size, layers or samples differ from those of the others"
        } else if memory.blocks[block].texture.is_some() && !memory.is_transferring {
            "it is another one already"
        } else {
            let fresh = TextureUse::new(image, Dimension::Two);
            memory.blocks[block].texture.get_or_insert(fresh).is_target = true;
            self.shape = shape;
            return Ok(block);
        };
        wrong(format!("`{name}` cannot be this target: {cause}"))
    }

    /// A draw that has only stencil gets a depth texture that nothing looks at.
    fn pair_with_depth(&mut self, memory: &mut Memory, stencil: usize) -> Result<()> {
        let Some(used) = memory.blocks[stencil].texture else { return Ok(()) };
        let image = Image { format: Format::Depth32Float, ..used.image };
        let depth = match (used.partner, self.depth) {
            (Partner::Depth(depth), _) | (_, Some(depth)) => depth,
            _ => memory.add(zeros("depth", image.bytes())?).block,
        };
        let owner = memory.blocks[depth].texture.get_or_insert(TextureUse { image, ..used });
        if owner.image != image {
            return wrong("the depth and the stencil texture differ in shape");
        }
        owner.partner = Partner::Stencil;
        memory.blocks[stencil].texture =
            Some(TextureUse { partner: Partner::Depth(depth), ..used });
        (self.depth, self.stencil) = (Some(depth), Some(stencil));
        Ok(())
    }
}

fn clear_depth(memory: &mut Memory, block: usize, depth: f32) -> Result<()> {
    let block = &mut memory.blocks[block];
    let Some(texture) = block.texture.filter(|_| (0.0..=1.0).contains(&depth)) else {
        return wrong("depth is cleared to a value from 0 to 1");
    };
    let layout = texture.image.format.layout();
    for texel in block.bytes.chunks_exact_mut(layout.bytes() as usize) {
        codec::encode(layout, [depth.to_bits(); 4], texel);
    }
    Ok(())
}
