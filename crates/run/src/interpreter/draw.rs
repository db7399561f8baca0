//! A draw of points or triangles: the fixed stages around the vertex and the pixel shader.

use shadelift::Stage;
use shadelift::reflection::{BuiltIn, Slot};
use shadelift_ir::Interface;
use shadelift_ir::interface::{Layout, Number};
use shadelift_ir::interpret::{codec, invoke, passes};

use super::Session;
use super::raster::{Primitive, weigh};
use super::stages::{Outputs, Pixels, Surface, Vertices, centre};
use crate::job::{BlendFactor, Face, Topology};
use crate::plan::BoundDraw;
use crate::{Error, Result};

/// The corners of each primitive, among `count` vertices.
fn assemble(topology: Topology, count: usize) -> Result<Vec<[usize; 3]>> {
    let in_strip = |first: usize| [first, first + 1 + first % 2, first + 2 - first % 2];
    Ok(match topology {
        Topology::PointList => (0..count).map(|vertex| [vertex; 3]).collect(),
        Topology::TriangleList => {
            (0..count / 3).map(|triangle| [0, 1, 2].map(|corner| 3 * triangle + corner)).collect()
        }
        Topology::TriangleStrip => (0..count.saturating_sub(2)).map(in_strip).collect(),
        other => return Err(Error::Unsupported(format!("the topology {other:?}"))),
    })
}

impl Session<'_> {
    pub(super) fn draw(&mut self, draw: &BoundDraw) -> Result<()> {
        let (plan, count) = (self.plan, draw.vertex_indices.len());
        if draw.state.hull.is_some() || draw.state.geometry.is_some() || draw.state.mesh.is_some() {
            return Err(Error::Unsupported("geometry, tessellation and mesh stages".to_owned()));
        }
        let primitives = assemble(draw.state.topology, count)?;
        for instance in draw.instances.clone() {
            let shader = self.select(&plan.shaders[0])?;
            let mut vertices =
                Vertices { plan, draw, instance, outputs: Outputs::new(&shader.interface, count) };
            invoke(shader, &mut self.bindings, count, &mut vertices, &self.settings)?;
            for (number, &corners) in (0..).zip(&primitives) {
                if let Some(surface) = set_up(draw, &vertices.outputs, corners, number)? {
                    self.fill(draw, &surface)?;
                }
            }
        }
        Ok(())
    }

    fn fill(&mut self, draw: &BoundDraw, surface: &Surface) -> Result<()> {
        let shader =
            self.plan.shader(Stage::Pixel).map(|shader| self.select(shader)).transpose()?;
        let no_shader = Interface::default();
        let interface = shader.map_or(&no_shader, |shader| &shader.interface);
        let (mut positions, mut is_live) = (Vec::new(), Vec::new());
        for [x, y] in surface.primitive.quads(draw.size) {
            let quad = [[x, y], [x + 1, y], [x, y + 1], [x + 1, y + 1]];
            let covered = quad.map(|position| {
                let depth = self.depth_at(surface, position);
                is_covered(draw, surface, position)
                    && (!interface.modes.early_depth_test || self.test_depth(draw, position, depth))
            });
            if covered.contains(&true) {
                positions.extend(quad);
                is_live.extend(covered);
            }
        }
        let count = positions.len();
        let mut pixels =
            Pixels { surface, positions, is_live, outputs: Outputs::new(interface, count) };
        if let Some(shader) = shader {
            invoke(shader, &mut self.bindings, count, &mut pixels, &self.settings)?;
        }
        for pixel in (0..count).filter(|&pixel| pixels.is_live[pixel]) {
            let (position, outputs) = (pixels.positions[pixel], &pixels.outputs);
            let written =
                |built_in| outputs.at(pixel, Slot::BuiltIn(built_in)).map(|values| values[0]);
            let depth =
                written(BuiltIn::Depth).map_or(self.depth_at(surface, position), f32::from_bits);
            if written(BuiltIn::SampleMask).is_none_or(|mask| mask & 1 == 1)
                && (interface.modes.early_depth_test || self.test_depth(draw, position, depth))
            {
                self.write_colors(draw, position, outputs, pixel);
            }
        }
        Ok(())
    }

    fn depth_at(&self, surface: &Surface, position: [u32; 2]) -> f32 {
        self.settings.variation.interpolated(surface.primitive.depth(centre(position)) as f32)
    }

    fn texel(&mut self, block: usize, [x, y]: [u32; 2]) -> (Layout, &mut [u8]) {
        let image = self.plan.texture(block).image;
        let (layout, index) =
            (image.format.layout(), y as usize * image.size[0] as usize + x as usize);
        let bytes = layout.bytes() as usize;
        (layout, &mut self.bindings.bytes_mut(self.buffers[block])[index * bytes..][..bytes])
    }

    /// Writes the depth if it passes.
    fn test_depth(&mut self, draw: &BoundDraw, position: [u32; 2], depth: f32) -> bool {
        let Some((block, test)) = draw.depth.zip(draw.state.depth.as_ref()) else { return true };
        let (layout, texel) = self.texel(block, position);
        let encoded = &mut [0; 4][..texel.len()];
        codec::encode(layout, [depth.clamp(0.0, 1.0).to_bits(); 4], encoded);
        let [new, old] =
            [&*encoded, &*texel].map(|bytes| f32::from_bits(codec::decode(layout, bytes)[0]));
        let has_passed = passes(test.compare, new, old);
        if has_passed {
            texel.copy_from_slice(encoded);
        }
        has_passed
    }

    fn write_colors(
        &mut self,
        draw: &BoundDraw,
        position: [u32; 2],
        outputs: &Outputs,
        pixel: usize,
    ) {
        for (target, block) in (0..).zip(&draw.colors) {
            let (Some(block), mask) = (*block, self.plan.written_channels(target)) else {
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
            let (layout, texel) = self.texel(block, position);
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

fn set_up<'a>(
    draw: &BoundDraw,
    vertices: &'a Outputs,
    corners: [usize; 3],
    number: u32,
) -> Result<Option<Surface<'a>>> {
    let positions = corners.map(|corner| {
        let position =
            vertices.at(corner, Slot::BuiltIn(BuiltIn::Position)).and_then(<[u32]>::first_chunk);
        position.copied().unwrap_or_default().map(f32::from_bits)
    });
    let is_point = draw.state.topology == Topology::PointList;
    let Some(primitive) = Primitive::new(positions, is_point, draw.size)? else { return Ok(None) };
    let is_front = primitive
        .is_clockwise()
        .is_none_or(|is_clockwise| is_clockwise != draw.state.counter_clockwise);
    let surface = Surface { primitive, vertices, corners, number, is_front };
    let is_culled =
        !is_point && draw.state.cull == Some(if is_front { Face::Front } else { Face::Back });
    let is_outside = surface
        .distances(BuiltIn::CullDistance)
        .any(|plane| plane.iter().all(|&distance| distance < 0.0));
    Ok((!is_culled && !is_outside).then_some(surface))
}

/// Clipping is done for each pixel.
fn is_covered(draw: &BoundDraw, surface: &Surface, position: [u32; 2]) -> bool {
    let (primitive, place) = (&surface.primitive, centre(position));
    let is_inside = |plane| weigh(primitive.perspective_weights(place), plane) >= 0.0;
    position[0] < draw.size[0]
        && position[1] < draw.size[1]
        && primitive.covers(place)
        && (0.0..=1.0).contains(&(primitive.depth(place) as f32))
        && surface.distances(BuiltIn::ClipDistance).all(is_inside)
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
