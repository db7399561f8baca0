//! A draw: the fixed stages around the vertex and the pixel shader.

use shadelift::Stage;
use shadelift::reflection::{BuiltIn, Slot, Varying};
use shadelift_ir::interpret::invoke;
use shadelift_ir::{Builder, Interface, Shader};

use super::Session;
use super::merge::Sample;
use super::raster::{Kind, Primitive, weigh};
use super::stages::{Outputs, Pixels, Surface, Vertices, place};
use crate::job::{Face, Topology, to_bytes};
use crate::plan::BoundDraw;
use crate::{Error, Result};

/// The vertices of each primitive, among `count`. Those that only adjoin it are left out.
fn assemble(topology: Topology, count: usize) -> Result<Vec<Vec<usize>>> {
    let (span, step, corners): (usize, usize, &[usize]) = match topology {
        Topology::PointList => (1, 1, &[0]),
        Topology::LineList => (2, 2, &[0, 1]),
        Topology::LineStrip => (2, 1, &[0, 1]),
        Topology::TriangleList => (3, 3, &[0, 1, 2]),
        Topology::TriangleStrip => (3, 1, &[0, 1, 2]),
        Topology::TriangleFan => {
            return Ok((2..count).map(|last| vec![last - 1, last, 0]).collect());
        }
        Topology::LineListAdjacency => (4, 4, &[1, 2]),
        Topology::LineStripAdjacency => (4, 1, &[1, 2]),
        Topology::TriangleListAdjacency => (6, 6, &[0, 2, 4]),
        Topology::TriangleStripAdjacency => (6, 2, &[0, 2, 4]),
        Topology::PatchList => return Err(Error::Unsupported("patches".to_owned())),
    };
    let firsts = (0..(count + 1).saturating_sub(span)).step_by(step).enumerate();
    let primitives = firsts.map(|(number, first)| {
        let mut vertices: Vec<_> = corners.iter().map(|corner| first + corner).collect();
        // Every other triangle of a strip turns round.
        if vertices.len() == 3 && step < span && number % 2 == 1 {
            vertices.swap(1, 2);
        }
        vertices
    });
    Ok(primitives.collect())
}

impl Session<'_> {
    pub(super) fn draw(&mut self, draw: &BoundDraw) -> Result<()> {
        let (plan, count) = (self.plan, draw.vertex_indices.len());
        if draw.state.hull.is_some() || draw.state.geometry.is_some() || draw.state.mesh.is_some() {
            return Err(Error::Unsupported("geometry, tessellation and mesh stages".to_owned()));
        }
        let (primitives, mut streamed) = (assemble(draw.state.topology, count)?, 0);
        for instance in draw.instances.clone() {
            let shader = self.select(&plan.main.shaders[0])?;
            let mut vertices =
                Vertices { plan, draw, instance, outputs: Outputs::new(&shader.interface, count) };
            invoke(shader, &mut self.bindings, count, &mut vertices, &self.settings)?;
            for (number, corners) in (0..).zip(&primitives) {
                streamed += self.stream_out(draw, &vertices.outputs, corners, streamed);
                for surface in set_up(draw, &vertices.outputs, corners, number) {
                    self.fill(draw, &surface)?;
                }
            }
        }
        Ok(())
    }

    /// Writes a primitive after `written` vertices if every buffer has room, and tells how many it wrote.
    fn stream_out(
        &mut self,
        draw: &BoundDraw,
        outputs: &Outputs,
        corners: &[usize],
        written: usize,
    ) -> usize {
        let destination = |output: &Varying| {
            let capture = output.capture?;
            Some((capture, draw.streams.get(capture.buffer as usize)?.as_ref()?))
        };
        let mut captures = outputs.interface.varyings.iter().filter_map(destination);
        let end = written + corners.len();
        if captures.any(|(capture, span)| end * capture.stride as usize > span.range.len()) {
            return 0;
        }
        for (vertex, &corner) in (written..).zip(corners) {
            for (output, values) in outputs.of(corner) {
                let Some((capture, span)) = destination(output) else { continue };
                let buffer =
                    &mut self.bindings.bytes_mut(self.buffers[span.block])[span.range.clone()];
                let start = vertex * capture.stride as usize + capture.offset as usize;
                let bytes = buffer.iter_mut().skip(start);
                bytes.zip(to_bytes(values)).for_each(|(byte, value)| *byte = value);
            }
        }
        corners.len()
    }

    fn fill(&mut self, draw: &BoundDraw, surface: &Surface) -> Result<()> {
        // Without a pixel shader, nothing else looks at the time.
        if self.settings.stop.load(std::sync::atomic::Ordering::Relaxed) {
            return Err(Error::Job("the run was stopped".to_owned()));
        }
        let bound = self.plan.main.shader(Stage::Pixel);
        let shader = bound.map(|bound| self.select(bound)).transpose()?;
        if bound.is_some_and(|bound| bound.reflection.inputs.iter().any(Varying::is_per_sample)) {
            (0..draw.targets.shape.samples)
                .try_for_each(|sample| self.shade(draw, surface, shader, Some(sample)))
        } else {
            self.shade(draw, surface, shader, None)
        }
    }

    /// Runs the pixel shader for all samples of each pixel, or for one.
    fn shade(
        &mut self,
        draw: &BoundDraw,
        surface: &Surface,
        shader: Option<&Shader>,
        sample: Option<u32>,
    ) -> Result<()> {
        let (no_shader, shape) = (Interface::default(), &draw.targets.shape);
        let interface = shader.map_or(&no_shader, |shader| &shader.interface);
        let is_early = interface.modes.early_depth_test;
        let numbers = sample.map_or(0..shape.samples, |sample| sample..sample + 1);
        let samples = |position| {
            numbers.clone().map(move |number| Sample { position, layer: surface.layer, number })
        };
        let (mut positions, mut coverage) = (Vec::new(), Vec::new());
        for [x, y] in surface.primitive.quads(shape.size) {
            let quad = [[x, y], [x + 1, y], [x, y + 1], [x + 1, y + 1]];
            let masks: [u32; 4] = quad.map(|position| {
                let covered = samples(position).filter(|&sample| {
                    is_covered(draw, surface, sample)
                        && (!is_early
                            || self.test(draw, sample, self.depth_at(draw, surface, sample), None))
                });
                covered.map(|sample| 1 << sample.number).sum()
            });
            if masks != [0; 4] {
                positions.extend(quad);
                coverage.extend(masks);
            }
        }
        let (count, outputs) = (positions.len(), Outputs::new(interface, positions.len()));
        let mut pixels =
            Pixels { surface, positions, coverage, samples: shape.samples, sample, outputs };
        if let Some(shader) = shader {
            invoke(shader, &mut self.bindings, count, &mut pixels, &self.settings)?;
        }
        for pixel in 0..count {
            let written = |built_in| {
                pixels.outputs.at(pixel, Slot::BuiltIn(built_in)).map(|values| values[0])
            };
            let mask = pixels.coverage[pixel] & written(BuiltIn::SampleMask).unwrap_or(u32::MAX);
            for sample in samples(pixels.positions[pixel]).filter(|it| mask >> it.number & 1 == 1) {
                let depth = written(BuiltIn::Depth)
                    .map_or(self.depth_at(draw, surface, sample), f32::from_bits);
                if is_early || self.test(draw, sample, depth, written(BuiltIn::StencilReference)) {
                    self.write_colors(draw, sample, &pixels.outputs, pixel);
                }
            }
        }
        Ok(())
    }

    fn depth_at(&self, draw: &BoundDraw, surface: &Surface, sample: Sample) -> f32 {
        self.settings.variation.interpolated(surface.primitive.depth(place_of(draw, sample)) as f32)
    }
}

fn place_of(draw: &BoundDraw, sample: Sample) -> [f64; 2] {
    place(
        sample.position,
        Builder::standard_sample_offset(draw.targets.shape.samples, sample.number),
    )
}

/// The pieces of one primitive that reach the rasterizer.
fn set_up<'a>(
    draw: &BoundDraw,
    vertices: &'a Outputs,
    corners: &[usize],
    number: u32,
) -> Vec<Surface<'a>> {
    let shape = &draw.targets.shape;
    let of_first = |built_in| vertices.at(corners[0], Slot::BuiltIn(built_in)).map(|it| it[0]);
    let kind = match corners.len() {
        1 => Kind::Point {
            size: of_first(BuiltIn::PointSize).map_or(1.0, f32::from_bits).max(1.0).into(),
        },
        2 => Kind::Line { is_rectangle: shape.samples > 1 },
        _ => Kind::Triangle,
    };
    let layer = of_first(BuiltIn::Layer).filter(|&layer| layer < shape.layers.len() as u32);
    let layer = shape.layers.start + layer.unwrap_or(0);
    let corners: [usize; 3] = std::array::from_fn(|corner| corners[corner.min(corners.len() - 1)]);
    let positions = corners.map(|corner| {
        let position =
            vertices.at(corner, Slot::BuiltIn(BuiltIn::Position)).and_then(<[u32]>::first_chunk);
        position.copied().unwrap_or_default().map(f32::from_bits)
    });
    let surfaces =
        Primitive::pieces(kind, positions, draw.viewport()).into_iter().map(|primitive| {
            let is_front = primitive
                .is_clockwise()
                .is_none_or(|is_clockwise| is_clockwise != draw.state.counter_clockwise);
            Surface { primitive, vertices, corners, number, is_front, layer }
        });
    let is_drawn = |surface: &Surface| {
        let face = if surface.is_front { Face::Front } else { Face::Back };
        let is_culled = kind == Kind::Triangle && draw.state.cull == Some(face);
        let is_outside = surface
            .distances(BuiltIn::CullDistance)
            .any(|plane| plane.iter().all(|&distance| distance < 0.0));
        !is_culled && !is_outside && !draw.targets.is_empty()
    };
    surfaces.filter(is_drawn).collect()
}

/// Clipping is done for each sample.
fn is_covered(draw: &BoundDraw, surface: &Surface, sample: Sample) -> bool {
    let (primitive, place) = (&surface.primitive, place_of(draw, sample));
    let is_inside = |plane| weigh(primitive.perspective_weights(place), plane) >= 0.0;
    let viewport = draw.viewport().map(f64::from);
    let is_in_view = |axis: usize| {
        sample.position[axis] < draw.targets.shape.size[axis]
            && (0.0..viewport[axis + 2]).contains(&(place[axis] - viewport[axis]))
    };
    (0..2).all(is_in_view)
        && primitive.covers(place)
        && (0.0..=1.0).contains(&(primitive.depth(place) as f32))
        && surface.distances(BuiltIn::ClipDistance).all(is_inside)
}
