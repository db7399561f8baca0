//! A draw's buffers and targets, found and checked so that no device reads outside them.

use shadelift::reflection::{Format, RuntimeValue, Scalar, Slot};
use shadelift::{Reflection, Stage};
use shadelift_ir::interpret::codec;

use super::Span;
use super::memory::Memory;
use super::shaders::Translated;
use super::targets::Targets;
use crate::job::{Attribute, Draw, IndexFormat, Topology};
use crate::{Error, Result};

/// Of one draw, over all instances.
const MOST_VERTICES: u64 = 1 << 24;
/// Every device has this much.
const LARGEST_VIEWPORT: f32 = 4096.0;
const MOST_PATCH_POINTS: u32 = 32;

pub(crate) struct BoundDraw {
    pub state: Draw,
    /// The vertex index of each vertex drawn, with the base added.
    pub vertex_indices: Vec<u32>,
    pub instances: std::ops::Range<u32>,
    pub index_buffer: Option<(Span, IndexFormat, i32)>,
    /// Those that the vertex shader reads, each with the bytes from its first value on.
    pub attributes: Vec<(Attribute, Span)>,
    pub targets: Targets,
    /// The buffers of stream output, by slot.
    pub streams: Vec<Option<Span>>,
    pub patch_points: u32,
}

pub(super) fn wrong<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::Job(message.into()))
}

impl BoundDraw {
    pub(super) fn new(state: &Draw, shaders: &[Translated], memory: &mut Memory) -> Result<Self> {
        let count = state.instances.unwrap_or(1);
        let instances = state.first_instance..state.first_instance.saturating_add(count);
        if u64::from(state.vertices) * u64::from(count.max(1)) > MOST_VERTICES {
            return wrong(format!("a draw may have {MOST_VERTICES} vertices in all"));
        }
        let hull = shaders.iter().find(|shader| shader.reflection.stage == Stage::Hull);
        let declared_points = hull.and_then(|it| Some(it.reflection.tessellation?.input_points));
        let mut draw = Self {
            state: state.clone(),
            vertex_indices: (state.first..state.first.saturating_add(state.vertices)).collect(),
            instances,
            index_buffer: None,
            attributes: Vec::new(),
            targets: Targets::new(state, memory)?,
            streams: Vec::new(),
            patch_points: state.patch_points.or(declared_points).unwrap_or(0),
        };
        draw.bind_indices(memory)?;
        if state.vertex.is_some() {
            draw.bind_attributes(&shaders[0].reflection, memory)?;
        }
        draw.bind_stream_output(shaders, memory)?;
        draw.check_stages(shaders, memory)?;
        Ok(draw)
    }

    pub(super) fn runtime_value(&self, value: &RuntimeValue) -> Option<u32> {
        match value {
            RuntimeValue::BaseVertex => Some(self.base_vertex()),
            RuntimeValue::BaseInstance => Some(self.instances.start),
            RuntimeValue::RasterizerSamples => Some(self.targets.shape.samples),
            _ => None,
        }
    }

    /// Left, top, width and height.
    pub fn viewport(&self) -> [f32; 4] {
        let [width, height] = self.targets.shape.size.map(|size| size as f32);
        self.state.viewport.unwrap_or([0.0, 0.0, width, height])
    }

    pub fn base_vertex(&self) -> u32 {
        self.index_buffer.as_ref().map_or(self.state.first, |&(_, _, base)| base as u32)
    }

    fn bind_indices(&mut self, memory: &Memory) -> Result<()> {
        let Some(indices) = &self.state.indices else { return Ok(()) };
        let span = buffer(memory, &indices.buffer)?;
        let format =
            if indices.format == IndexFormat::Uint16 { Format::R16Uint } else { Format::R32Uint };
        let width = format.layout().bytes() as usize;
        for vertex in &mut self.vertex_indices {
            let Some(bytes) = memory.bytes(&span).chunks_exact(width).nth(*vertex as usize) else {
                return wrong(format!("`{}` has too few indices", indices.buffer));
            };
            *vertex =
                codec::decode(format.layout(), bytes)[0].wrapping_add_signed(indices.base_vertex);
        }
        self.index_buffer = Some((span, indices.format, indices.base_vertex));
        Ok(())
    }

    fn bind_attributes(&mut self, vertex: &Reflection, memory: &Memory) -> Result<()> {
        for input in &vertex.inputs {
            let Slot::Location { location, .. } = input.slot else { continue };
            let Some(attribute) = self.state.attributes.iter().find(|it| it.location == location)
            else {
                return wrong(format!(
                    "the vertex shader reads location {location} ({}), which `attributes` lacks",
                    input.name
                ));
            };
            let (layout, mut span) =
                (attribute.format.layout(), buffer(memory, &attribute.buffer)?);
            if layout.scalar() != input.scalar {
                return wrong(format!(
                    "location {location} is read as {:?}, and cannot be {}",
                    input.scalar,
                    attribute.format.name()
                ));
            }
            let last = if attribute.per_instance {
                self.instances.clone().next_back()
            } else {
                self.vertex_indices.iter().copied().max()
            };
            let start = u64::from(last.unwrap_or(0)) * u64::from(attribute.stride())
                + u64::from(attribute.offset);
            if start + u64::from(layout.bytes()) > span.range.len() as u64 {
                return wrong(format!("the draw reads past the end of `{}`", attribute.buffer));
            }
            span.range.start += attribute.offset as usize;
            if self.attributes.iter().all(|(known, _)| known.location != location) {
                self.attributes.push((attribute.clone(), span));
            }
        }
        Ok(())
    }

    fn bind_stream_output(&mut self, shaders: &[Translated], memory: &Memory) -> Result<()> {
        for name in &self.state.stream_output {
            self.streams.push(name.as_ref().map(|name| buffer(memory, name)).transpose()?);
        }
        let outputs = shaders.iter().flat_map(|shader| &shader.reflection.outputs);
        for capture in outputs.filter_map(|output| output.capture) {
            if !matches!(self.streams.get(capture.buffer as usize), Some(Some(_))) {
                return wrong(format!("`stream_output` has no buffer in slot {}", capture.buffer));
            }
        }
        Ok(())
    }

    fn check_stages(&self, shaders: &[Translated], memory: &Memory) -> Result<()> {
        let state = &self.state;
        if [state.hull.is_some(), state.domain.is_some()]
            != [state.topology == Topology::PatchList; 2]
        {
            return wrong("`patch-list`, a hull shader and a domain shader go together");
        }
        let is_sound = |[left, top, width, height]: [f32; 4]| {
            left.abs().max(top.abs()) <= LARGEST_VIEWPORT
                && [width, height].iter().all(|size| (1.0..=LARGEST_VIEWPORT).contains(size))
        };
        if !state.viewport.is_none_or(is_sound) {
            return wrong(format!(
                "`viewport` needs sizes from 1, and no number past {LARGEST_VIEWPORT}"
            ));
        }
        if state.mesh.is_some() != state.workgroups.is_some() {
            return wrong("a mesh shader and the draw's `workgroups` go together");
        }
        if state.hull.is_some() && !(1..=MOST_PATCH_POINTS).contains(&self.patch_points) {
            return wrong(format!("`patch_points` must be from 1 to {MOST_PATCH_POINTS}"));
        }
        let pixel = shaders.iter().filter(|shader| shader.reflection.stage == Stage::Pixel);
        let outputs = pixel.flat_map(|shader| &shader.reflection.outputs);
        let reads_second = state.reads_second_source();
        if reads_second && !outputs.clone().any(|output| output.slot == Slot::SecondBlendSource) {
            return wrong("`blend` reads a second source, which the pixel shader does not write");
        }
        for output in outputs {
            let Slot::Location { location, .. } = output.slot else { continue };
            let Some(Some(name)) = state.colors.get(location as usize) else { continue };
            let scalar = memory.items[name].format.map(|format| format.layout().scalar());
            if scalar != Some(output.scalar)
                || (state.blend.is_some() && output.scalar != Scalar::Float)
            {
                return wrong(format!(
                    "`{name}` cannot take or blend the {:?} that the pixel shader writes",
                    output.scalar
                ));
            }
        }
        Ok(())
    }
}

fn buffer(memory: &Memory, name: &str) -> Result<Span> {
    let item = memory.items.get(name).filter(|item| item.image.is_none());
    item.map_or_else(
        || wrong(format!("the job has no buffer `{name}`")),
        |item| Ok(item.span.clone()),
    )
}
