//! Passes that carry texels which a device cannot copy: every sample of a multisampled texture, and
//! WebGPU's 32-bit depth. A draw puts them in, and a dispatch takes them out, as four words each.

use std::collections::BTreeSet;

use shadelift::Stage;
use shadelift::reflection::{BuiltIn, Comparison, Direction, Slot, Texture, Varying};
use shadelift_ir::interface::{Resource, ResourceKind};
use shadelift_ir::interpret::{Image, codec};
use shadelift_ir::{
    Builder, Flags, Interface, Op, Place, ResourceId, TextureOperands, Type, Value, text,
};

use super::memory::{Item, Memory};
use super::{Block, Partner, Pass, Span, TextureUse};
use crate::job::{Depth, Draw, DrawShader, Stencil, StencilOperation, to_bytes, to_words, zeros};
use crate::{Job, Result};

/// The two resources of each pass. The job's own are set aside meanwhile.
const TEXTURE: &str = "transferred texture";
const WORDS: &str = "transferred words";
const CHANNELS: usize = 4;
const TEXEL_BYTES: usize = CHANNELS * size_of::<u32>();

#[derive(Default)]
pub(crate) struct Transfers {
    pub before: Vec<Pass>,
    pub after: Vec<Pass>,
    /// Each texture's block, and the block that gets its words.
    results: Vec<[usize; 2]>,
}

type MakePass<'a> = &'a mut dyn FnMut(&Job, &mut Memory) -> Result<Pass>;

impl Transfers {
    /// `needs_drawing` tells the blocks of single samples that cannot be copied in.
    pub(super) fn new(
        memory: &mut Memory,
        needs_drawing: impl Fn(usize, &TextureUse) -> bool,
        make: MakePass,
    ) -> Result<Self> {
        let (mut transfers, items) = (Self::default(), std::mem::take(&mut memory.items));
        memory.is_transferring = true;
        for block in 0..memory.blocks.len() {
            let Some(texture) = memory.blocks[block].texture else { continue };
            let is_multisampled = texture.image.samples > 1;
            if is_multisampled || needs_drawing(block, &texture) {
                transfers.fill(memory, block, &texture, make)?;
            }
            if is_multisampled && (texture.is_target || texture.is_storage) {
                transfers.empty(memory, block, &texture, make)?;
            }
        }
        memory.items = items;
        Ok(transfers)
    }

    fn fill(
        &mut self,
        memory: &mut Memory,
        block: usize,
        texture: &TextureUse,
        make: MakePass,
    ) -> Result<()> {
        let (image, layout) = (texture.image, texture.image.format.layout());
        for level in 0..image.levels {
            let range = image.level_offset(level)..image.level_offset(level + 1);
            let bytes = memory.blocks[block].bytes[range].to_vec();
            for (layer, bytes) in (0..).zip(bytes.chunks(bytes.len() / image.layers as usize)) {
                let texels = bytes.chunks(layout.bytes() as usize);
                let words: Vec<_> = texels.flat_map(|texel| codec::decode(layout, texel)).collect();
                set_items(memory, block, image, to_bytes(&words))?;
                // A shader cannot write stencil everywhere, so each value takes a draw.
                let references: BTreeSet<_> = match texture.partner {
                    Partner::Depth(_) => bytes.iter().copied().map(Some).collect(),
                    _ => [None].into(),
                };
                for reference in references {
                    let mut job = Job::default();
                    job.draw = Some(filling_draw(&image, [level, layer], reference)?);
                    self.before.push(make(&job, memory)?);
                }
            }
        }
        Ok(())
    }

    fn empty(
        &mut self,
        memory: &mut Memory,
        block: usize,
        texture: &TextureUse,
        make: MakePass,
    ) -> Result<()> {
        let image = texture.image;
        let texels = image.bytes() / image.format.layout().bytes() as usize;
        let words = set_items(memory, block, image, zeros(WORDS, texels * TEXEL_BYTES)?)?;
        let job = Job::new(reading_shader(&image)?, [image.size[0], image.size[1], image.layers]);
        self.after.push(make(&job, memory)?);
        self.results.push([block, words]);
        Ok(())
    }

    /// Puts what the passes took out back in the textures' blocks.
    pub(super) fn finish(&self, blocks: &mut [Block]) {
        for &[block, words] in &self.results {
            let Some(texture) = blocks[block].texture else { continue };
            let (layout, words) = (texture.image.format.layout(), to_words(&blocks[words].bytes));
            let texels = blocks[block].bytes.chunks_exact_mut(layout.bytes() as usize);
            for (texel, &channels) in texels.zip(words.as_chunks().0) {
                codec::encode(layout, channels, texel);
            }
        }
    }
}

/// Gives the block of the words.
fn set_items(memory: &mut Memory, block: usize, image: Image, words: Vec<u8>) -> Result<usize> {
    memory.items.clear();
    let item = Item::texture(Span { block, range: 0..image.bytes() }, image);
    memory.items.insert(TEXTURE.to_owned(), item);
    Ok(memory.add_item(WORDS, words)?.span.block)
}

fn begin(stage: Stage) -> (Builder, ResourceId) {
    let mut builder = Builder::default();
    builder.begin(Interface::new(stage));
    let words = Resource::new(WORDS, ResourceKind::StorageBuffer { stride: None });
    let words = builder.add_resource(Resource { writable: stage == Stage::Compute, ..words });
    (builder, words)
}

/// Where a texel's words lie, given its position along each axis and the axis's size.
fn offset(builder: &mut Builder, axes: &[(Value, u32)]) -> Value {
    let index = axes.iter().fold(builder.u32(0), |index, &(position, size)| {
        let start = builder.binary_with(Op::Mul, index, size.into());
        builder.add(start, position)
    });
    builder.binary_with(Op::Mul, index, TEXEL_BYTES as u64)
}

fn filling_draw(image: &Image, [level, layer]: [u32; 2], stencil: Option<u8>) -> Result<Draw> {
    let mut draw = Draw { vertices: 3, level, layer: Some(layer), ..Draw::default() };
    let (mut builder, words) = begin(Stage::Pixel);
    let [x, y] = [0, 1].map(|axis| {
        let position = builder.built_in(BuiltIn::PixelPosition, axis);
        builder.convert(Op::FToUnsigned, Type::B32, position)
    });
    let sample = match image.samples {
        1 => builder.u32(0),
        _ => builder.built_in(BuiltIn::SampleIndex, 0),
    };
    let [width, height, _] = image.level_size(level);
    let offset = offset(&mut builder, &[(y, height), (x, width), (sample, image.samples)]);
    let texel = builder.load_tuple(Place::new(words, offset), Type::B32, CHANNELS);
    let channels = [0, 1, 2, 3].map(|channel| builder.extract(texel, channel));
    if let Some(reference) = stencil {
        let is_other = builder.binary_with(Op::NotEqual, channels[0], reference.into());
        builder.when(is_other, |builder| builder.effect(Op::Demote, 0, &[]));
        let pass = StencilOperation::Replace;
        draw.stencil = Some(Stencil { reference, pass, ..Stencil::new(TEXTURE) });
    } else if image.format.is_depth() {
        let depth = builder.built_in_varying(Direction::Output, BuiltIn::Depth);
        builder.output(depth, Value::NONE, &channels[..1]);
        draw.depth = Some(Depth::new(TEXTURE, None, Comparison::Always));
    } else {
        let (slot, scalar) =
            (Slot::Location { location: 0, component: 0 }, image.format.layout().scalar());
        let color = builder.add_varying(Varying::new(Direction::Output, slot, scalar, 4));
        builder.output(color, Value::NONE, &channels);
        draw.colors.push(Some(TEXTURE.to_owned()));
    }
    draw.pixel = Some(DrawShader::new(text::print(&builder.finish()?)));
    draw.vertex = Some(DrawShader::new(covering_shader()?));
    Ok(draw)
}

/// One triangle over the whole target.
fn covering_shader() -> Result<String> {
    let (mut builder, _) = begin(Stage::Vertex);
    let corner = builder.built_in(BuiltIn::VertexIndex, 0);
    let (near, far) = (builder.f32(-1.0), builder.f32(3.0));
    let [x, y] = [1, 2].map(|number| {
        let is_far = builder.binary_with(Op::Equal, corner, number);
        builder.select(is_far, far, near)
    });
    let position = [x, y, builder.f32(0.5), builder.f32(1.0)];
    let output = builder.built_in_varying(Direction::Output, BuiltIn::Position);
    builder.output(output, Value::NONE, &position);
    Ok(text::print(&builder.finish()?))
}

fn reading_shader(image: &Image) -> Result<String> {
    let (mut builder, words) = begin(Stage::Compute);
    builder.interface.modes.workgroup_size = Some([1; 3]);
    let mut declared = Texture::default();
    (declared.multisampled, declared.arrayed) = (true, image.layers > 1);
    (declared.depth, declared.scalar) = (image.format.is_depth(), image.format.layout().scalar());
    let texture = builder.add_resource(Resource::new(TEXTURE, ResourceKind::Texture(declared)));
    let [x, y, layer] = [0, 1, 2].map(|axis| builder.built_in(BuiltIn::GlobalId, axis));
    let ([width, height, _], samples) = (image.size, image.samples);
    for sample in 0..samples {
        let sample = builder.u32(sample);
        let operands = TextureOperands {
            coordinates: [x, y, Value::NONE],
            layer: if declared.arrayed { layer } else { Value::NONE },
            sample,
            ..TextureOperands::default()
        };
        let texel = builder.texture(Op::TexelLoad, texture, 0, Flags::IN_BOUNDS, &operands);
        let channels = [0, 1, 2, 3].map(|channel| builder.extract(texel, channel));
        let axes = [(layer, image.layers), (y, height), (x, width), (sample, samples)];
        let offset = offset(&mut builder, &axes);
        builder.store(Place::new(words, offset), &channels);
    }
    Ok(text::print(&builder.finish()?))
}
