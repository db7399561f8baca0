//! What happens to one sample of the targets: the stencil and depth tests, and blending.

use shadelift::reflection::Slot;
use shadelift_ir::interface::{Layout, Number};
use shadelift_ir::interpret::{codec, passes};

use super::Session;
use super::stages::Outputs;
use crate::job::{BlendFactor, StencilOperation};
use crate::plan::BoundDraw;

#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub position: [u32; 2],
    pub layer: u32,
    pub number: u32,
}

impl Session<'_> {
    fn texel(&mut self, draw: &BoundDraw, block: usize, sample: Sample) -> (Layout, &mut [u8]) {
        let (image, shape) = (self.plan.texture(block).image, &draw.targets.shape);
        let ([x, y], [width, height]) = (sample.position, shape.size);
        let axes = [(y, height), (x, width), (sample.number, shape.samples)];
        let index = axes.into_iter().fold(sample.layer as usize, |index, (position, size)| {
            index * size as usize + position as usize
        });
        let layout = image.format.layout();
        let bytes = layout.bytes() as usize;
        let start = image.level_offset(shape.level) + index * bytes;
        (layout, &mut self.bindings.bytes_mut(self.buffers[block])[start..][..bytes])
    }

    /// Whether a sample passes both tests, which write what they must. `reference` is the shader's own.
    pub(super) fn test(
        &mut self,
        draw: &BoundDraw,
        sample: Sample,
        depth: f32,
        reference: Option<u32>,
    ) -> bool {
        let Some((block, test)) = draw.targets.stencil.zip(draw.state.stencil.as_ref()) else {
            return self.test_depth(draw, sample, depth);
        };
        let reference = reference.map_or(test.reference, |reference| reference as u8);
        let old = self.texel(draw, block, sample).1[0];
        let (has_passed, operation) = if !passes(test.compare, reference.into(), old.into()) {
            (false, test.fail)
        } else if self.test_depth(draw, sample, depth) {
            (true, test.pass)
        } else {
            (false, test.depth_fail)
        };
        self.texel(draw, block, sample).1[0] = match operation {
            StencilOperation::Keep => old,
            StencilOperation::Zero => 0,
            StencilOperation::Replace => reference,
            StencilOperation::Invert => !old,
            StencilOperation::IncrementClamp => old.saturating_add(1),
            StencilOperation::DecrementClamp => old.saturating_sub(1),
            StencilOperation::IncrementWrap => old.wrapping_add(1),
            StencilOperation::DecrementWrap => old.wrapping_sub(1),
        };
        has_passed
    }

    fn test_depth(&mut self, draw: &BoundDraw, sample: Sample, depth: f32) -> bool {
        let Some((block, test)) = draw.targets.depth.zip(draw.state.depth.as_ref()) else {
            return true;
        };
        let (layout, texel) = self.texel(draw, block, sample);
        let encoded = &mut [0; 4][..texel.len()];
        let depth = if depth.is_nan() { 0.0 } else { depth.clamp(0.0, 1.0) };
        codec::encode(layout, [depth.to_bits(); 4], encoded);
        let [new, old] =
            [&*encoded, &*texel].map(|bytes| f32::from_bits(codec::decode(layout, bytes)[0]));
        let has_passed = passes(test.compare, new, old);
        if has_passed {
            texel.copy_from_slice(encoded);
        }
        has_passed
    }

    pub(super) fn write_colors(
        &mut self,
        draw: &BoundDraw,
        sample: Sample,
        outputs: &Outputs,
        pixel: usize,
    ) {
        for (target, block) in (0..).zip(&draw.targets.colors) {
            let (Some(block), mask) = (*block, self.plan.main.written_channels(target)) else {
                continue;
            };
            let (mut color, mut second) = ([0; 4], [0; 4]);
            for (output, values) in outputs.of(pixel) {
                let (channels, first) = match output.slot {
                    Slot::Location { location, component } if location == target => {
                        (&mut color, component)
                    }
                    Slot::SecondBlendSource => (&mut second, 0),
                    _ => continue,
                };
                let channels = channels.iter_mut().skip(first.into());
                channels.zip(values).for_each(|(channel, &value)| *channel = value);
            }
            let (layout, texel) = self.texel(draw, block, sample);
            let old = codec::decode(layout, texel);
            let color = draw
                .state
                .blend
                .map_or(color, |factors| blend(factors, layout, [color, second, old]));
            codec::encode(
                layout,
                std::array::from_fn(|channel| {
                    if mask >> channel & 1 == 1 { color[channel] } else { old[channel] }
                }),
                texel,
            );
        }
    }
}

fn blend(factors: [BlendFactor; 2], layout: Layout, colors: [[u32; 4]; 3]) -> [u32; 4] {
    let [source, second, destination] = colors.map(|color| {
        color.map(f32::from_bits).map(|channel| match layout.number {
            Number::Float => channel,
            Number::Snorm => channel.clamp(-1.0, 1.0),
            _ => channel.clamp(0.0, 1.0),
        })
    });
    std::array::from_fn(|channel| {
        let [of_source, of_destination] = factors.map(|factor| match factor {
            BlendFactor::Zero => 0.0,
            BlendFactor::One => 1.0,
            BlendFactor::SrcAlpha => source[3],
            BlendFactor::OneMinusSrcAlpha => 1.0 - source[3],
            BlendFactor::Src1 => second[channel],
            BlendFactor::OneMinusSrc1 => 1.0 - second[channel],
        });
        (source[channel] * of_source + destination[channel] * of_destination).to_bits()
    })
}
