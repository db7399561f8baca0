//! The input assembler, as IR: which vertex is at each corner of each primitive of the guest's draw.
//!
//! Corners are in the order of the Vulkan specification's "Primitive Topologies".

use shadelift_ir::interface::{NoteKind, Primitive, Resource, ResourceKind, RuntimeValue};
use shadelift_ir::interface::{Stage, Topology};
use shadelift_ir::{Builder, Op, Place, Type, Value};

use crate::state::State;

/// The binding of the guest's index buffer.
pub const INDICES: &str = "indices";

#[derive(Clone, Copy)]
pub(crate) struct Assembler {
    topology: Topology,
    /// Only a geometry shader sees adjacent vertices.
    keeps_adjacency: bool,
    last_vertex_provokes: bool,
    index_bytes: u32,
    restart_index: Option<u32>,
}

/// One primitive of the draw.
#[derive(Clone, Copy)]
pub(crate) struct Found {
    /// The position in the draw at which its strip starts.
    start: Value,
    /// Its number in that strip.
    ordinal: Value,
}

impl Found {
    /// In a draw that never restarts.
    pub(crate) fn numbered(builder: &mut Builder, ordinal: Value) -> Self {
        Self { start: builder.u32(0), ordinal }
    }
}

/// How many of `0..total` are among the `most` from `first`.
pub(crate) fn share(builder: &mut Builder, total: Value, first: Value, most: u32) -> Value {
    let before = builder.binary(Op::UMin, first, total);
    let rest = builder.sub(total, before);
    builder.binary_with(Op::UMin, rest, most.into())
}

/// The primitives of the whole draw, if the first takes `vertices` and each later one `step` more.
pub(crate) fn primitive_count(builder: &mut Builder, [vertices, step]: [u32; 2]) -> Value {
    let total = builder.runtime_value(RuntimeValue::DrawVertices);
    let shared = u64::from(vertices - step);
    let enough = builder.binary_with(Op::UMax, total, shared);
    let added = builder.binary_with(Op::Sub, enough, shared);
    builder.binary_with(Op::UDiv, added, step.into())
}

impl Assembler {
    pub(crate) fn new(state: &State) -> Self {
        Self::with_topology(state, state.primitives.topology.unwrap_or(Topology::TriangleList))
    }

    /// One for each value of the override that gives the topology.
    pub(crate) fn choices(state: &State) -> [Self; 10] {
        use Topology::*;
        [
            PointList,
            LineList,
            LineStrip,
            TriangleList,
            TriangleStrip,
            TriangleFan,
            LineListAdjacency,
            LineStripAdjacency,
            TriangleListAdjacency,
            TriangleStripAdjacency,
        ]
        .map(|topology| Self::with_topology(state, topology))
    }

    fn with_topology(state: &State, topology: Topology) -> Self {
        let registers = &state.primitives;
        let mut assembler = Self {
            topology,
            keeps_adjacency: state.stage == Stage::Geometry,
            last_vertex_provokes: registers.last_vertex_provokes,
            index_bytes: registers.index_bytes,
            restart_index: None,
        };
        let (primitive, step) = assembler.shape();
        let is_strip = step < primitive.vertices() && state.stage != Stage::Hull;
        assembler.restart_index =
            registers.restart_index.filter(|_| is_strip && registers.index_bytes != 0);
        assembler
    }

    /// What the draw is made of, and the vertices from one primitive to the next.
    fn shape(self) -> (Primitive, u32) {
        match self.topology {
            Topology::PointList => (Primitive::Points, 1),
            Topology::LineList => (Primitive::Lines, 2),
            Topology::LineStrip => (Primitive::Lines, 1),
            Topology::TriangleStrip | Topology::TriangleFan => (Primitive::Triangles, 1),
            Topology::LineListAdjacency => (Primitive::LinesWithAdjacency, 4),
            Topology::LineStripAdjacency => (Primitive::LinesWithAdjacency, 1),
            Topology::TriangleListAdjacency => (Primitive::TrianglesWithAdjacency, 6),
            Topology::TriangleStripAdjacency => (Primitive::TrianglesWithAdjacency, 2),
            _ => (Primitive::Triangles, 3),
        }
    }

    /// What the program is given.
    pub(crate) fn primitive(self) -> Primitive {
        match (self.shape().0, self.keeps_adjacency) {
            (Primitive::LinesWithAdjacency, false) => Primitive::Lines,
            (Primitive::TrianglesWithAdjacency, false) => Primitive::Triangles,
            (primitive, _) => primitive,
        }
    }

    /// The vertices up to the first place at which a primitive may end, and from each place to the next.
    pub(crate) fn places(self) -> [u32; 2] {
        let (primitive, step) = self.shape();
        [primitive.vertices(), if self.restart_index.is_some() { 1 } else { step }]
    }

    /// How many primitives end at the `most` places from `first`, the one of them numbered `wanted`, and
    /// the id of the one numbered `named`.
    pub(crate) fn find(
        self,
        builder: &mut Builder,
        first: Value,
        most: u32,
        [wanted, named]: [Value; 2],
    ) -> (Value, Found, Value) {
        let total = primitive_count(builder, self.places());
        let places = share(builder, total, first, most);
        if self.restart_index.is_none() {
            let ordinal = builder.add(first, wanted);
            return (places, Found::numbered(builder, ordinal), builder.add(first, named));
        }
        let message =
            "where strips restart, a primitive's id is its position in the draw, not a count";
        builder.note(NoteKind::Approximation, message);
        let (primitive, step) = self.shape();
        let shared = u64::from(primitive.vertices() - 1);
        let (first_end, zero) = (builder.binary_with(Op::Add, first, shared), builder.u32(0));
        let start = self.start_of_strip(builder, first_end);
        let [start, place, count, found_start, found_ordinal, id] =
            [start, zero, zero, zero, zero, zero].map(|value| builder.variable(value));
        let rounds = builder.begin_loop();
        let (so_far, number) = (builder.get(place), builder.get(count));
        let is_done = builder.equal(so_far, places);
        builder.break_if(rounds, is_done);
        let position = builder.add(first_end, so_far);
        let (restarts, after) =
            (self.restarts_at(builder, position), builder.binary_with(Op::Add, position, 1));
        let earlier_start = builder.get(start);
        let strip = builder.select(restarts, after, earlier_start);
        builder.set(start, strip);
        let first_whole = builder.binary_with(Op::Add, strip, shared);
        let past = builder.sub(position, first_whole);
        let spare = builder.binary_with(Op::URem, past, step.into());
        let reasons =
            (builder.binary(Op::ULessEqual, first_whole, position), builder.is_zero(spare));
        let ends_here = builder.and(reasons.0, reasons.1);
        builder.when(ends_here, |builder| {
            let is_wanted = builder.equal(number, wanted);
            builder.when(is_wanted, |builder| {
                let ordinal = builder.binary_with(Op::UDiv, past, step.into());
                builder.set(found_start, strip);
                builder.set(found_ordinal, ordinal);
            });
            let (is_named, begins) = (builder.equal(number, named), builder.add(first, so_far));
            builder.when(is_named, |builder| builder.set(id, begins));
            let more = builder.binary_with(Op::Add, number, 1);
            builder.set(count, more);
        });
        let next = builder.binary_with(Op::Add, so_far, 1);
        builder.set(place, next);
        builder.end_loop();
        let found = Found { start: builder.get(found_start), ordinal: builder.get(found_ordinal) };
        (builder.get(count), found, builder.get(id))
    }

    /// The position after the last restart before `end`.
    fn start_of_strip(self, builder: &mut Builder, end: Value) -> Value {
        let start = builder.variable(end);
        let rounds = builder.begin_loop();
        let position = builder.get(start);
        let before = builder.binary_with(Op::Sub, position, 1);
        let reasons = (builder.is_zero(position), self.restarts_at(builder, before));
        let is_start = builder.or(reasons.0, reasons.1);
        builder.break_if(rounds, is_start);
        builder.set(start, before);
        builder.end_loop();
        builder.get(start)
    }

    fn restarts_at(self, builder: &mut Builder, position: Value) -> Value {
        let Some(restart) = self.restart_index else { return builder.bool(false) };
        let index = self.index_at(builder, position);
        let compared_bits = u32::MAX >> (32 - 8 * self.index_bytes);
        builder.binary_with(Op::Equal, index, (restart & compared_bits).into())
    }

    /// The vertex index at one corner of a primitive.
    pub(crate) fn vertex(self, builder: &mut Builder, found: Found, corner: Value) -> Value {
        let (primitive, step) = self.shape();
        let corner = match (primitive, self.keeps_adjacency) {
            (Primitive::LinesWithAdjacency, false) => builder.binary_with(Op::Add, corner, 1),
            (Primitive::TrianglesWithAdjacency, false) => builder.binary_with(Op::Mul, corner, 2),
            _ => corner,
        };
        let first = builder.binary_with(Op::Mul, found.ordinal, step.into());
        let first = builder.add(found.start, first);
        let parity = builder.bits(found.ordinal, 0, 1);
        let is_odd = builder.is_not_zero(parity);
        // Where the last vertex provokes, the same triangle starts at another corner.
        let corners = u64::from(primitive.vertices());
        let turn = if self.last_vertex_provokes { corners * 2 / 3 } else { 0 };
        let turned = builder.binary_with(Op::Add, corner, turn);
        let turned = builder.binary_with(Op::URem, turned, corners);
        let position = match self.topology {
            Topology::TriangleStrip => {
                let offsets = builder.u32(0x120);
                let odd = digit(builder, offsets, turned);
                let offset = builder.select(is_odd, odd, corner);
                builder.add(first, offset)
            }
            Topology::TriangleFan => {
                let offset = builder.binary_with(Op::Add, turned, 1);
                let (is_hub, rim) =
                    (builder.binary_with(Op::Equal, turned, 2), builder.add(first, offset));
                builder.select(is_hub, found.start, rim)
            }
            Topology::TriangleStripAdjacency => {
                // Each digit is two more than the offset from the primitive's first vertex.
                let [even, odd] = [0x56_8402, 0x04_8652].map(|offsets| builder.u32(offsets));
                let (even, odd) = (digit(builder, even, corner), digit(builder, odd, turned));
                let offset = builder.select(is_odd, odd, even);
                self.in_strip_with_adjacency(builder, found, first, offset)
            }
            _ => builder.add(first, corner),
        };
        self.vertex_at(builder, position)
    }

    /// The first and the last triangle lack a neighbour, and have a vertex of their own for that side.
    fn in_strip_with_adjacency(
        self,
        builder: &mut Builder,
        found: Found,
        first: Value,
        offset: Value,
    ) -> Value {
        let next = [6, 7].map(|distance| builder.binary_with(Op::Add, first, distance));
        let total = builder.runtime_value(RuntimeValue::DrawVertices);
        let mut is_last = builder.binary(Op::ULessEqual, total, next[1]);
        for position in next {
            let restarts = self.restarts_at(builder, position);
            is_last = builder.or(is_last, restarts);
        }
        let mut chosen = offset;
        for (is_at_end, usual, own) in [(builder.is_zero(found.ordinal), 0, 3), (is_last, 8, 7)] {
            let is_that_side = builder.binary_with(Op::Equal, offset, usual);
            let applies = builder.and(is_at_end, is_that_side);
            chosen = builder.replace_if(applies, own, chosen);
        }
        let position = builder.add(first, chosen);
        builder.binary_with(Op::Sub, position, 2)
    }

    /// The vertex index at a position in the draw, with the draw's base added.
    pub(crate) fn vertex_at(self, builder: &mut Builder, position: Value) -> Value {
        let index = if self.index_bytes == 0 { position } else { self.index_at(builder, position) };
        let base = builder.runtime_value(RuntimeValue::BaseVertex);
        builder.add(index, base)
    }

    fn index_at(self, builder: &mut Builder, position: Value) -> Value {
        let known =
            builder.interface.resource_ids().find(|&id| builder.interface[id].name == INDICES);
        let resource = known.unwrap_or_else(|| {
            builder
                .add_resource(Resource::new(INDICES, ResourceKind::StorageBuffer { stride: None }))
        });
        let first = builder.runtime_value(RuntimeValue::FirstIndex);
        let element = builder.add(first, position);
        let offset = builder.binary_with(Op::Mul, element, self.index_bytes.into());
        let place = Place { alignment: self.index_bytes as u8, ..Place::new(resource, offset) };
        let index =
            builder.load(place, [Type::B8, Type::B16, Type::B32][self.index_bytes as usize / 2]);
        builder.resize(Type::B32, index)
    }
}

/// One hexadecimal digit of `table`, counted from the right.
pub(super) fn digit(builder: &mut Builder, table: Value, index: Value) -> Value {
    let shift = builder.binary_with(Op::Mul, index, 4);
    let shifted = builder.binary(Op::UShr, table, shift);
    builder.bits(shifted, 0, 4)
}
