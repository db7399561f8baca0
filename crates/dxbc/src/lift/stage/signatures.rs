//! Gives each signature element its varying.
//!
//! Direct3D links stages by register and component, so those become location and component. Shaders
//! that are translated apart must still fit, though the later one's signature may end early. So nothing
//! about an element depends on those that follow it.

use shadelift_ir::interface::{
    BuiltIn, Direction, Interpolation, NoteKind, Rate, Scalar, Slot, Stage, Varying,
};
use shadelift_ir::options::Boundary;
use shadelift_ir::{Error, Result, VaryingId};

use super::geometry::STREAMS;
use super::{REGISTERS, too_many_registers};
use crate::container::Container;
use crate::container::signature::{Element, FLOAT, NO_REGISTER, SINT, Side, system_value};
use crate::decode::implied_elements;
use crate::isa::components;
use crate::lift::Lifting;

/// Every Vulkan device that tessellates has 120 components for each patch.
const PATCH_LOCATIONS: u32 = 30;

#[derive(Default)]
pub(super) struct Signature<'a> {
    /// They do not overlap, and each has a register.
    pub elements: Vec<Element<'a>>,
    /// The link of each element that has been given one.
    links: Vec<Option<Link>>,
    /// System values that also go to their register's location: the place of each, and its second link.
    pub copies: Vec<(usize, Link)>,
    /// The components that are taken, by stream and register.
    taken: [[u8; REGISTERS]; STREAMS],
}

/// Where an element is.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub varying: VaryingId,
    /// The component of the varying that is the element's first.
    pub first: usize,
}

impl<'a> Signature<'a> {
    /// Adds those components of an element that no other has.
    fn add(&mut self, mut element: Element<'a>) -> Result<()> {
        let stream = self.taken.get_mut(element.stream as usize);
        let stream =
            stream.ok_or_else(|| Error::malformed(format!("there are only {STREAMS} streams")))?;
        let taken = stream.get_mut(element.register as usize).ok_or_else(too_many_registers)?;
        let mut free = element.mask & !*taken;
        *taken |= free;
        while free != 0 {
            let lowest = free & free.wrapping_neg();
            element.mask = free & !(free + lowest);
            free &= !element.mask;
            self.links.push(None);
            if free == 0 {
                self.elements.push(element);
                break;
            }
            self.elements.push(element.clone());
        }
        Ok(())
    }

    /// The places of the elements that have some of these components of a register.
    pub fn find(&self, register: u32, mask: u8) -> impl Iterator<Item = usize> + use<> {
        let mut found = [None; 4];
        for (place, element) in self.elements.iter().enumerate() {
            if element.register == register && element.mask & mask != 0 {
                found[element.mask.trailing_zeros() as usize].get_or_insert(place);
            }
        }
        found.into_iter().flatten()
    }

    pub fn has_register(&self, register: u32) -> bool {
        self.taken.iter().any(|stream| stream.get(register as usize).is_some_and(|&mask| mask != 0))
    }

    /// One more than the highest register of a stream.
    fn register_count(&self, stream: usize) -> u32 {
        self.taken[stream].iter().rposition(|&mask| mask != 0).map_or(0, |last| last as u32 + 1)
    }
}

impl<'a> Lifting<'a> {
    /// Reads the signatures, adds what only the declarations have, and declares every output.
    pub(in crate::lift) fn read_signatures(&mut self, container: &Container<'a>) -> Result<()> {
        for side in Side::ALL {
            let has_streams = self.stage == Stage::Geometry && side == Side::Output;
            let elements = container.signature(side)?;
            let signature = &mut self.varyings.signatures[side as usize];
            signature.elements.reserve(elements.len());
            signature.links.reserve(elements.len());
            self.builder.interface.varyings.reserve(elements.len());
            for element in elements {
                if element.register != NO_REGISTER && (has_streams || element.stream == 0) {
                    signature.add(element)?;
                }
            }
        }
        for (side, element) in implied_elements(self.declarations()) {
            self.varyings.signatures[side as usize].add(element)?;
        }
        // The next stage may read an output that this one never writes.
        let sides: &[Side] = match self.stage {
            Stage::Compute => &[],
            Stage::Hull => &[Side::Output, Side::Patch],
            _ => &[Side::Output],
        };
        for &side in sides {
            for place in 0..self.signature(side).elements.len() {
                let link = self.link(side, place)?;
                if side == Side::Output && self.is_read_by_location(link.varying) {
                    let element = self.signature(side).elements[place].clone();
                    let copy = self.link_located(side, Direction::Output, &element);
                    self.describe(copy.varying, side, &element);
                    self.varyings.signatures[side as usize].copies.push((place, copy));
                }
            }
        }
        Ok(())
    }

    /// Whether this is a built-in output that the next stage may look for at its register's location.
    fn is_read_by_location(&self, output: VaryingId) -> bool {
        match (self.builder.interface[output].slot, self.boundary(Direction::Output)) {
            (Slot::BuiltIn(_), Boundary::Registers) => true,
            // No target lets a hull or geometry shader read these.
            (Slot::BuiltIn(BuiltIn::Layer | BuiltIn::Viewport), Boundary::Apart) => {
                self.stage != Stage::Geometry
            }
            _ => false,
        }
    }

    fn boundary(&self, direction: Direction) -> Boundary {
        self.options.dxbc.boundaries[usize::from(direction == Direction::Output)]
    }

    pub(super) fn signature(&self, side: Side) -> &Signature<'a> {
        &self.varyings.signatures[side as usize]
    }

    /// The link of an element that `read_signatures` declared.
    pub(super) fn output_link(&self, side: Side, place: usize) -> Link {
        self.signature(side).links[place].expect("every output has a varying")
    }

    /// The link of an element, whose varying is declared on first use.
    #[inline]
    pub(super) fn link(&mut self, side: Side, place: usize) -> Result<Link> {
        if let Some(link) = self.signature(side).links[place] {
            return Ok(link);
        }
        let element = self.signature(side).elements[place].clone();
        let direction = if side.is_read_by(self.program.version) {
            Direction::Input
        } else {
            Direction::Output
        };
        let link = match self.built_in_of(side, direction, &element) {
            Some((built_in, first)) => {
                self.link_built_in(side, place, direction, built_in, first)?
            }
            None => self.link_located(side, direction, &element),
        };
        self.describe(link.varying, side, &element);
        self.varyings.signatures[side as usize].links[place] = Some(link);
        Ok(link)
    }

    /// Names a varying after the first element that it holds.
    #[inline]
    fn describe(&mut self, id: VaryingId, side: Side, element: &Element<'_>) {
        let array = self.vertex_count(side);
        let varying = &mut self.builder.interface[id];
        if varying.register.is_none() {
            varying.name = format!("{}{}", element.name, element.index);
            (varying.register, varying.stream, varying.array) =
                (Some(element.register), element.stream as u8, array);
        }
    }

    /// How many vertices have each element of a signature, if it is not just one.
    pub(super) fn vertex_count(&self, side: Side) -> Option<u32> {
        let modes = &self.builder.interface.modes;
        match (self.stage, side) {
            (Stage::Geometry, Side::Input) => {
                modes.geometry.map(|geometry| geometry.input.vertices())
            }
            (Stage::Hull | Stage::Domain, Side::Input) => {
                modes.tessellation.map(|state| state.input_points)
            }
            (Stage::Hull, Side::Output) => modes.tessellation.map(|state| state.output_points),
            _ => None,
        }
    }

    /// The built-in that an element is in this stage, and its first component there.
    fn built_in_of(
        &self,
        side: Side,
        direction: Direction,
        element: &Element<'_>,
    ) -> Option<(BuiltIn, u32)> {
        use Direction::{Input, Output};
        use Stage::{Domain, Geometry, Pixel, Vertex};
        use system_value::*;
        if side == Side::Patch {
            return match element.system_value {
                QUAD_EDGE | TRIANGLE_EDGE => Some((BuiltIn::OuterTessellation, element.index)),
                QUAD_INSIDE | TRIANGLE_INSIDE => Some((BuiltIn::InnerTessellation, element.index)),
                LINE_DENSITY => Some((BuiltIn::OuterTessellation, 0)),
                LINE_DETAIL => Some((BuiltIn::OuterTessellation, 1)),
                _ => None,
            };
        }
        let built_in = match (self.stage, direction, element.system_value) {
            (Vertex, Input, VERTEX_ID) => BuiltIn::VertexIndex,
            (Vertex, Input, INSTANCE_ID) => BuiltIn::InstanceIndex,
            (Vertex, Input, _) | (Pixel, Output, _) => return None,
            (Geometry, Output, _) if element.stream != self.options.dxbc.rasterized_stream => {
                return None;
            }
            (Pixel, Input, POSITION) => BuiltIn::PixelPosition,
            (Pixel, Input, FRONT_FACE) if self.options.dxbc.facing_from_geometry => return None,
            (Pixel, Input, FRONT_FACE) => BuiltIn::FrontFacing,
            (Pixel, Input, SAMPLE_INDEX) => BuiltIn::SampleIndex,
            (Pixel, Input, PRIMITIVE_ID) | (Geometry, Output, PRIMITIVE_ID) => BuiltIn::PrimitiveId,
            (Pixel, Input, LAYER) | (Vertex | Domain | Geometry, Output, LAYER) => BuiltIn::Layer,
            (Pixel, Input, VIEWPORT) | (Vertex | Domain | Geometry, Output, VIEWPORT) => {
                BuiltIn::Viewport
            }
            (_, Input, _) if self.boundary(Input) == Boundary::Registers => return None,
            (_, _, POSITION) => BuiltIn::Position,
            (_, _, CLIP_DISTANCE) => BuiltIn::ClipDistance,
            (_, _, CULL_DISTANCE) => BuiltIn::CullDistance,
            _ => return None,
        };
        let is_position = element.system_value == POSITION;
        Some((built_in, if is_position { element.mask.trailing_zeros() } else { 0 }))
    }

    fn link_built_in(
        &mut self,
        side: Side,
        place: usize,
        direction: Direction,
        built_in: BuiltIn,
        first: u32,
    ) -> Result<Link> {
        let id = self.builder.built_in_varying(direction, built_in);
        let elements = &self.varyings.signatures[side as usize].elements;
        let element = &elements[place];
        let varying = &mut self.builder.interface[id];
        let mut first = first as usize;
        if matches!(built_in, BuiltIn::ClipDistance | BuiltIn::CullDistance) {
            // The distances of all the elements form one array.
            let distances = |elements: &[Element<'_>]| {
                let alike = |other: &&Element<'_>| {
                    (other.system_value, other.stream) == (element.system_value, element.stream)
                };
                elements.iter().filter(alike).map(width).sum::<usize>()
            };
            first = distances(&elements[..place]);
            varying.components = distances(elements).min(Varying::MOST_COMPONENTS) as u8;
        }
        if first.saturating_add(width(element)) > varying.components.into() {
            return Err(Error::malformed(format!("{} has too many components", element.name)));
        }
        // Games draw the same geometry with several shaders, and expect equal depths.
        varying.invariant = built_in == BuiltIn::Position && direction == Direction::Output;
        Ok(Link { varying: id, first })
    }

    fn link_located(&mut self, side: Side, direction: Direction, element: &Element<'_>) -> Link {
        let links_stages = !matches!(
            (self.stage, direction),
            (Stage::Vertex, Direction::Input) | (Stage::Pixel, Direction::Output)
        );
        let is_whole = links_stages
            && match self.boundary(direction) {
                Boundary::Apart => self.needs_equal_widths,
                boundary => boundary == Boundary::Registers,
            };
        let (location, lane) = (self.location(side, element), element.mask.trailing_zeros() as u8);
        let (component, count) = if is_whole { (0, 4) } else { (lane, width(element) as u8) };
        let (slot, first) = (Slot::Location { location, component }, (lane - component).into());
        self.note_unlinked(direction, element);
        let interface = &self.builder.interface;
        let is_here =
            |&id: &VaryingId| (interface[id].direction, interface[id].slot) == (direction, slot);
        if is_whole && let Some(varying) = interface.varying_ids().find(is_here) {
            return Link { varying, first };
        }
        let shared = links_stages.then(|| self.shared_scalar(side, direction, element)).flatten();
        let mut varying = Varying::new(direction, slot, shared.unwrap_or(scalar(element)), count);
        if side == Side::Patch {
            varying.rate = Rate::Patch;
        }
        // A pixel shader's declarations may yet say otherwise.
        if shared.is_some() || (self.stage == Stage::Pixel && direction == Direction::Input) {
            varying.interpolation = Interpolation::Flat;
        }
        Link { varying: self.builder.add_varying(varying), first }
    }

    /// The one type of a location whose register mixes kinds of number. Stages that are apart take that
    /// of its first element, which is the only one that both are sure to have.
    fn shared_scalar(
        &self,
        side: Side,
        direction: Direction,
        element: &Element<'_>,
    ) -> Option<Scalar> {
        let neighbours = self.signature(side).elements.iter().filter(|other| {
            (other.stream, other.register) == (element.stream, element.register)
                && self.built_in_of(side, direction, other).is_none()
        });
        neighbours.clone().find(|other| other.component_type != element.component_type)?;
        if self.boundary(direction) != Boundary::Apart {
            return Some(Scalar::Uint);
        }
        let order = |other: &&Element<'_>| {
            (other.system_value != system_value::NONE, other.mask.trailing_zeros())
        };
        neighbours.min_by_key(order).map(scalar)
    }

    fn note_unlinked(&mut self, direction: Direction, element: &Element<'_>) {
        let is_facing = element.system_value == system_value::FRONT_FACE;
        if is_facing && direction == Direction::Output && !self.options.dxbc.facing_from_geometry {
            let message = "a pixel shader reads the facing that is written here only under \
                           `dxbc.facing_from_geometry`";
            self.builder.note(NoteKind::AssumedDefault, message);
        }
    }

    /// Other streams follow the rasterized one.
    fn location(&mut self, side: Side, element: &Element<'_>) -> u32 {
        let (stream, rasterized) = (element.stream, self.options.dxbc.rasterized_stream);
        let first = match (side, self.stage) {
            (Side::Patch, _) => return self.patch_location(element.register),
            (Side::Output, Stage::Geometry) if stream != rasterized => (0..STREAMS as u32)
                .filter(|&other| other < stream || other == rasterized)
                .map(|other| self.signature(side).register_count(other as usize))
                .sum(),
            _ => 0,
        };
        first + element.register
    }

    /// Patch constants follow the control points. A stage that is apart does not know how many registers
    /// its neighbour gives those, so it counts down from the last location.
    fn patch_location(&mut self, register: u32) -> u32 {
        let (side, direction) = match self.stage {
            Stage::Hull => (Side::Output, Direction::Output),
            _ => (Side::Input, Direction::Input),
        };
        let points = self.signature(side).register_count(0);
        if self.boundary(direction) == Boundary::Apart {
            if points + self.signature(Side::Patch).register_count(0) <= PATCH_LOCATIONS {
                return PATCH_LOCATIONS - 1 - register;
            }
            let message =
                "the patch constants fit only a stage with the same signatures, or `link`";
            self.builder.note(NoteKind::AssumedDefault, message);
        }
        points + register
    }

    /// The first location that no output register has.
    pub(super) fn free_location(&self) -> u32 {
        (0..STREAMS).map(|stream| self.signature(Side::Output).register_count(stream)).sum()
    }
}

/// The components of an element.
pub(super) fn width(element: &Element<'_>) -> usize {
    components(element.mask).count()
}

fn scalar(element: &Element<'_>) -> Scalar {
    match element.component_type {
        FLOAT => Scalar::Float,
        SINT => Scalar::Sint,
        _ => Scalar::Uint,
    }
}
