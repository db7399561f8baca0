//! The inputs and outputs of vertex and pixel shaders.

use shadelift::reflection::{BuiltIn, Direction, Interpolation, Slot, Varying};
use shadelift_ir::interpret::{Components, Invocations, codec};
use shadelift_ir::{Builder, Error, Interface, Result, VaryingId};

use super::raster::{Primitive, weigh};
use crate::plan::{BoundDraw, Plan};

/// What the invocations of one stage wrote.
pub(super) struct Outputs<'a> {
    pub interface: &'a Interface,
    /// By invocation, then varying.
    values: Vec<Components>,
}

impl<'a> Outputs<'a> {
    pub fn new(interface: &'a Interface, invocations: usize) -> Self {
        Self {
            interface,
            values: vec![Components::default(); invocations * interface.varyings.len()],
        }
    }

    fn index(&self, invocation: usize, varying: VaryingId) -> usize {
        invocation * self.interface.varyings.len() + usize::from(varying.0)
    }

    /// Each output of an invocation.
    pub fn of(&self, invocation: usize) -> impl Iterator<Item = (&Varying, &[u32])> {
        let outputs = self
            .interface
            .varyings
            .iter()
            .zip(&self.values[self.index(invocation, VaryingId(0))..]);
        let outputs = outputs.filter(|(varying, _)| varying.direction == Direction::Output);
        outputs.map(|(varying, values)| (varying, &values[..varying.components.into()]))
    }

    pub fn at(&self, invocation: usize, slot: Slot) -> Option<&[u32]> {
        self.of(invocation).find(|(varying, _)| varying.slot == slot).map(|(_, values)| values)
    }

    fn set(&mut self, invocation: usize, varying: VaryingId, component: usize, bits: u32) {
        let index = self.index(invocation, varying);
        self.values[index][component] = bits;
    }
}

fn components(values: impl IntoIterator<Item = u32>) -> Components {
    let mut values = values.into_iter();
    std::array::from_fn(|_| values.next().unwrap_or(0))
}

fn floats(values: impl IntoIterator<Item = f64>) -> Components {
    components(values.into_iter().map(|value| (value as f32).to_bits()))
}

fn absent(input: &Varying) -> Error {
    Error::unsupported(format!("the interpreter has no input {:?} {}", input.slot, input.name))
}

/// The vertices of one instance.
pub(super) struct Vertices<'a> {
    pub plan: &'a Plan,
    pub draw: &'a BoundDraw,
    pub instance: u32,
    pub outputs: Outputs<'a>,
}

impl Invocations for Vertices<'_> {
    fn input(
        &self,
        invocation: usize,
        varying: VaryingId,
        _: u32,
        _: [f32; 2],
    ) -> Result<Components> {
        let (input, vertex) =
            (&self.outputs.interface[varying], self.draw.vertex_indices[invocation]);
        Ok(match input.slot {
            Slot::BuiltIn(BuiltIn::VertexIndex) => components([vertex]),
            Slot::BuiltIn(BuiltIn::InstanceIndex) => components([self.instance]),
            Slot::BuiltIn(BuiltIn::BaseVertex) => components([self.draw.base_vertex()]),
            Slot::BuiltIn(BuiltIn::BaseInstance) => components([self.draw.instances.start]),
            Slot::Location { location, component } => {
                let found = self
                    .draw
                    .attributes
                    .iter()
                    .find(|(attribute, _)| attribute.location == location);
                let (attribute, span) = found.ok_or_else(|| absent(input))?;
                let element = if attribute.per_instance { self.instance } else { vertex };
                let (layout, start) = (
                    attribute.format.layout(),
                    span.range.start + element as usize * attribute.stride() as usize,
                );
                let bytes = &self.plan.blocks[span.block].bytes[start..][..layout.bytes() as usize];
                components(codec::decode(layout, bytes).into_iter().skip(component.into()))
            }
            _ => return Err(absent(input)),
        })
    }

    fn output(&mut self, invocation: usize, varying: VaryingId, component: usize, bits: u32) {
        self.outputs.set(invocation, varying, component, bits);
    }
}

/// One primitive, with what the vertex shader wrote at its corners. The first corner provokes.
pub(super) struct Surface<'a> {
    pub primitive: Primitive,
    pub vertices: &'a Outputs<'a>,
    pub corners: [usize; 3],
    pub number: u32,
    pub is_front: bool,
    /// Of the targets.
    pub layer: u32,
}

impl Surface<'_> {
    /// The output that `input` reads, at each corner. Registers link by place, as does what has no name.
    fn source(&self, input: &Varying) -> Option<[&[u32]; 3]> {
        let feeds = |output: &Varying| match (input.slot, output.slot) {
            (Slot::Location { .. }, Slot::Location { .. })
                if input.register.and(output.register).is_none()
                    && !input.name.is_empty()
                    && !output.name.is_empty() =>
            {
                input.name.eq_ignore_ascii_case(&output.name)
            }
            (input, output) => input == output,
        };
        let [first, second, third] =
            self.corners.map(|corner| self.vertices.of(corner).find(|(output, _)| feeds(output)));
        Some([first?.1, second?.1, third?.1])
    }

    /// The clip or cull distances at each corner.
    pub fn distances(&self, built_in: BuiltIn) -> impl Iterator<Item = [f64; 3]> {
        let corners = self
            .corners
            .map(|corner| self.vertices.at(corner, Slot::BuiltIn(built_in)).unwrap_or_default());
        (0..corners[0].len())
            .map(move |plane| corners.map(|distances| f32::from_bits(distances[plane]).into()))
    }
}

/// The pixels of one primitive, in quads.
pub(super) struct Pixels<'a> {
    pub surface: &'a Surface<'a>,
    pub positions: Vec<[u32; 2]>,
    /// One bit for each sample that is covered. A helper, or a discarded pixel, has none.
    pub coverage: Vec<u32>,
    pub samples: u32,
    /// The one that these invocations run for, if the shader runs for each.
    pub sample: Option<u32>,
    pub outputs: Outputs<'a>,
}

/// The place at an offset from a pixel's centre.
pub(super) fn place(position: [u32; 2], offset: [f32; 2]) -> [f64; 2] {
    [0, 1].map(|axis| f64::from(position[axis]) + 0.5 + f64::from(offset[axis]))
}

impl Invocations for Pixels<'_> {
    fn input(
        &self,
        invocation: usize,
        varying: VaryingId,
        vertex: u32,
        offset: [f32; 2],
    ) -> Result<Components> {
        let (input, surface, primitive) =
            (&self.outputs.interface[varying], self.surface, &self.surface.primitive);
        let own_offset = self.sample_offset(invocation, None);
        let is_position = input.slot == Slot::BuiltIn(BuiltIn::PixelPosition);
        let place =
            place(self.positions[invocation], if is_position { own_offset } else { offset });
        Ok(match (input.slot, surface.source(input)) {
            (Slot::BuiltIn(BuiltIn::PixelPosition), _) => {
                floats([place[0], place[1], primitive.depth(place), primitive.inverse_w(place)])
            }
            (Slot::BuiltIn(BuiltIn::FrontFacing), _) => components([surface.is_front.into()]),
            (Slot::BuiltIn(BuiltIn::PrimitiveId), _) => components([surface.number]),
            (Slot::BuiltIn(BuiltIn::PointCoordinate), _) => {
                floats(primitive.point_coordinate(place))
            }
            (Slot::BuiltIn(BuiltIn::SamplePosition), _) => {
                floats(own_offset.map(|offset| f64::from(offset) + 0.5))
            }
            (Slot::BuiltIn(BuiltIn::SampleMask), _) => components([self.coverage[invocation]]),
            (Slot::BuiltIn(BuiltIn::Barycentrics), _) => {
                floats(primitive.perspective_weights(place))
            }
            (Slot::BuiltIn(BuiltIn::LinearBarycentrics), _) => {
                floats(primitive.linear_weights(place))
            }
            (Slot::BuiltIn(BuiltIn::SampleIndex), _) => components(self.sample),
            (Slot::BuiltIn(BuiltIn::Layer | BuiltIn::Viewport), None) => components([0]),
            (Slot::Location { .. }, None) if input.register.is_some() => components([]),
            (_, None) => return Err(absent(input)),
            (_, Some(corners)) => {
                let weights = match input.interpolation {
                    Interpolation::Perspective => primitive.perspective_weights(place),
                    Interpolation::Linear => primitive.linear_weights(place),
                    _ => return Ok(components(corners[vertex as usize % 3].iter().copied())),
                };
                let at_corners = |component: usize| {
                    corners.map(|values| f32::from_bits(values[component]).into())
                };
                floats((0..corners[0].len()).map(|component| weigh(weights, at_corners(component))))
            }
        })
    }

    fn output(&mut self, invocation: usize, varying: VaryingId, component: usize, bits: u32) {
        self.outputs.set(invocation, varying, component, bits);
    }

    /// As in Direct3D: the centre if all samples are covered, and otherwise the first that is.
    fn centroid(&self, invocation: usize) -> [f32; 2] {
        match self.coverage[invocation] {
            mask if mask == 0 || mask.count_ones() == self.samples => [0.0; 2],
            mask => Builder::standard_sample_offset(self.samples, mask.trailing_zeros()),
        }
    }

    fn sample_offset(&self, _: usize, sample: Option<u32>) -> [f32; 2] {
        sample
            .or(self.sample)
            .map_or([0.0; 2], |it| Builder::standard_sample_offset(self.samples, it))
    }

    fn is_helper(&self, invocation: usize) -> bool {
        self.coverage[invocation] == 0
    }

    fn discard(&mut self, invocation: usize) {
        self.coverage[invocation] = 0;
    }
}
