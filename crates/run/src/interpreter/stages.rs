//! The inputs and outputs of vertex and pixel shaders.

use shadelift::reflection::{BuiltIn, Direction, Interpolation, Slot, Varying};
use shadelift_ir::interpret::{Components, Invocations, codec};
use shadelift_ir::{Error, Interface, Result, VaryingId};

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
}

impl Surface<'_> {
    /// The output that `input` reads, at each corner. Names link; without one, places do.
    fn source(&self, input: &Varying) -> Option<[&[u32]; 3]> {
        let feeds = |output: &Varying| match (input.slot, output.slot) {
            (Slot::Location { .. }, Slot::Location { .. })
                if !input.name.is_empty() && !output.name.is_empty() =>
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
    /// It is covered, and not discarded.
    pub is_live: Vec<bool>,
    pub outputs: Outputs<'a>,
}

pub(super) fn centre(position: [u32; 2]) -> [f64; 2] {
    position.map(|pixel| f64::from(pixel) + 0.5)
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
        let [x, y] = centre(self.positions[invocation]);
        let place = [x + f64::from(offset[0]), y + f64::from(offset[1])];
        Ok(match (input.slot, surface.source(input)) {
            (Slot::BuiltIn(BuiltIn::PixelPosition), _) => {
                floats([x, y, primitive.depth(place), primitive.inverse_w(place)])
            }
            (Slot::BuiltIn(BuiltIn::FrontFacing), _) => components([surface.is_front.into()]),
            (Slot::BuiltIn(BuiltIn::PrimitiveId), _) => components([surface.number]),
            (Slot::BuiltIn(BuiltIn::PointCoordinate), _) => {
                floats(primitive.point_coordinate(place))
            }
            (Slot::BuiltIn(BuiltIn::SamplePosition), _) => floats([0.5; 2]),
            (Slot::BuiltIn(BuiltIn::SampleMask), _) => {
                components([self.is_live[invocation].into()])
            }
            (Slot::BuiltIn(BuiltIn::Barycentrics), _) => {
                floats(primitive.perspective_weights(place))
            }
            (Slot::BuiltIn(BuiltIn::LinearBarycentrics), _) => {
                floats(primitive.linear_weights(place))
            }
            (Slot::BuiltIn(BuiltIn::SampleIndex | BuiltIn::Layer | BuiltIn::Viewport), None) => {
                components([0])
            }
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

    fn is_helper(&self, invocation: usize) -> bool {
        !self.is_live[invocation]
    }

    fn discard(&mut self, invocation: usize) {
        self.is_live[invocation] = false;
    }
}
