//! `image_bvh_intersect_ray`: one ray against one node of a bounding volume hierarchy, in guest memory.
//!
//! The nodes and the results are those of AMD's ray tracing library, GPURT, which has the same
//! instruction in software.

use std::array::from_fn;

use shadelift_ir::interface::NoteKind;
use shadelift_ir::term::{Code, Term, with_code};
use shadelift_ir::{Builder, Op, Place, ResourceId, Type as Width, Value};

use super::float::Float;
use crate::decode::Image;
use crate::lift::Wave;
use crate::lift::access::{Data, choose};
use crate::semantics::half;
use crate::semantics::scalar::ScalarUnit;

/// The low three bits of a node pointer. Those below these two are triangles, and those above are the program's own.
const BOXES_OF_HALVES: u64 = 4;
const BOXES_OF_FLOATS: u64 = 5;
/// Of the five vertices of a node, those of each of its triangles, one to a digit from the lowest.
const TRIANGLE_VERTICES: [u64; 4] = [0x210, 0x231, 0x432, 0x042];
const TRIANGLE_ID_BYTE: u64 = 60;
const NO_NODE: u64 = 0xffff_ffff;

type Vector<'a> = [Float<'a>; 3];

struct Query {
    memory: ResourceId,
    descriptor: [Value; 4],
    pointer: Value,
    extent: Value,
    /// The origin, the direction and its inverse.
    ray: [[Value; 3]; 3],
}

impl Wave<'_, '_> {
    pub(super) fn intersect_ray(&mut self, fields: &Image, pointer_words: u8) {
        let message = "rays are intersected in the host's floats, and may differ from the hardware at the edge of a triangle";
        self.builder.note(NoteKind::Approximation, message);
        let (memory, zero) = (self.guest_memory(), self.builder.u32(0));
        let descriptor = [0, 1, 2, 3].map(|index| self.scalar(fields.descriptor, index));
        let mut reader = self.addresses(fields, false);
        reader.are_floats = true;
        let [low, high, ..] = reader.take(pointer_words, false);
        let [extent, x, y, z, ..] = reader.take(4, false);
        let rest = reader.take(6, fields.half_addresses);
        let ray = [[x, y, z], from_fn(|axis| rest[axis]), from_fn(|axis| rest[3 + axis])];
        let pointer = self.builder.pack(low, high.present().unwrap_or(zero));
        let query = Query { memory, descriptor, pointer, extent, ray };
        let results = self.when_active(|builder| query.run(builder));
        self.set_vectors(fields.data, &results);
    }
}

impl Query {
    fn run(&self, builder: &mut Builder) -> Data {
        let [address, kind, exists] = with_code(builder, |code| {
            let [first, second, third, fourth] = code.terms(&self.descriptor);
            let [pointer] = code.terms(&[self.pointer]);
            let base = first.operation(Op::Pack, Width::B64, &[second & 0xff]) << 8;
            let last_node = third.operation(Op::Pack, Width::B64, &[fourth & 0x3ff]);
            let kind = pointer.resize(Width::B32) & 7;
            [base + (pointer >> 3 << 6), kind, last_node.at_least(pointer >> 3)]
                .map(|term| term.value)
        });
        let kinds = [
            (Op::ULess, BOXES_OF_HALVES),
            (Op::Equal, BOXES_OF_HALVES),
            (Op::Equal, BOXES_OF_FLOATS),
        ];
        kinds.into_iter().fold([builder.u32(NO_NODE as u32); 4], |others, (op, number)| {
            let is_it = builder.binary_with(op, kind, number);
            let is_it = builder.and(is_it, exists);
            let test = |builder: &mut Builder| {
                with_code(builder, |code| {
                    let [address, kind] = code.terms(&[address, kind]);
                    let node = Node { code, query: self, address };
                    let results = if op == Op::ULess {
                        node.triangle(kind)
                    } else {
                        node.boxes(number == BOXES_OF_HALVES)
                    };
                    results.map(|term| term.value)
                })
            };
            choose(builder, is_it, test, |_| others)
        })
    }
}

struct Node<'a, 'b> {
    code: Code<'a>,
    query: &'b Query,
    address: Term<'a>,
}

fn difference<'a>(left: Vector<'a>, right: Vector<'a>) -> Vector<'a> {
    from_fn(|axis| left[axis] - right[axis])
}

fn dot<'a>(left: Vector<'a>, right: Vector<'a>) -> Float<'a> {
    left[0] * right[0] + left[1] * right[1] + left[2] * right[2]
}

fn cross<'a>(left: Vector<'a>, right: Vector<'a>) -> Vector<'a> {
    [(1, 2), (2, 0), (0, 1)].map(|(next, last)| left[next] * right[last] - left[last] * right[next])
}

impl<'a> Node<'a, '_> {
    fn words<const N: usize>(&self, address: Term<'a>) -> [Term<'a>; N] {
        let place = Place::new(self.query.memory, address.value);
        let tuple = self.code.with(|builder| builder.load_tuple(place, Width::B32, N));
        from_fn(|index| self.code.term(|builder| builder.extract(tuple, index as u32)))
    }

    fn ray(&self) -> [Vector<'a>; 3] {
        self.query.ray.map(|vector| self.code.terms(&vector).map(Float))
    }

    /// The distance as a fraction; then two barycentrics over the same denominator, or the triangle's id and a hit.
    fn triangle(&self, kind: Term<'a>) -> [Term<'a>; 4] {
        let digits = (0..)
            .zip(TRIANGLE_VERTICES)
            .fold(kind, |others, (it, digits)| others.unless(kind.equals(it), digits));
        let [first, second, third] = [0, 4, 8].map(|shift| {
            let offset = (digits >> shift & 7) * 12;
            self.words(self.address + offset.resize(Width::B64)).map(Float)
        });
        let [origin, direction, _] = self.ray();
        let [along, across, to_origin] =
            [second, third, origin].map(|point| difference(point, first));
        let (normal_to_across, normal_to_along) =
            (cross(direction, across), cross(to_origin, along));
        let (distance, scale) = (dot(across, normal_to_along), dot(normal_to_across, along));
        let (i, j) = (dot(to_origin, normal_to_across), dot(direction, normal_to_along));
        let ([t, u, v], [zero, one]) =
            ([distance, i, j].map(|it| it / scale), [0.0, 1.0].map(|it| scale.like(it)));
        let hits = zero.at_most(u) & zero.at_most(v) & (u + v).at_most(one) & zero.at_most(t);
        let ([id], [.., mode]) = (
            self.words(self.address + TRIANGLE_ID_BYTE),
            self.code.terms::<4>(&self.query.descriptor),
        );
        // The builder may have rotated the vertices, and the id says which weight goes where.
        let weight = |shift: u64| {
            let source = id >> (kind * 8 + shift) & 3;
            (scale - i - j).unless(source.equals(1), i).unless(source.equals(2), j).0
        };
        let gives_weights = (mode >> 24 & 1).equals(1);
        [
            zero.like(f64::INFINITY).unless(hits, distance).0,
            one.unless(hits, scale).0,
            id.unless(gives_weights, weight(0)),
            id.like(1).only_if(hits).unless(gives_weights, weight(2)),
        ]
    }

    fn corners(&self, child: u64, are_halves: bool) -> [Vector<'a>; 2] {
        const CHILD_POINTER_BYTES: u64 = 16;
        let start = self.address + CHILD_POINTER_BYTES;
        if !are_halves {
            return [0, 12].map(|corner| self.words(start + (24 * child + corner)).map(Float));
        }
        let words: [Term<'a>; 3] = self.words(start + 12 * child);
        let number = |index: usize| {
            let narrow =
                self.code.term(|builder| half(builder, words[index / 2].value, index % 2 == 1));
            Float(narrow.operation(Op::FConvert, Width::B32, &[]))
        };
        [0, 3].map(|corner| from_fn(|axis| number(corner + axis)))
    }

    /// The children whose boxes the ray meets; nearest first, if the descriptor says so.
    fn boxes(&self, are_halves: bool) -> [Term<'a>; 4] {
        let ([origin, _, inverse], [extent, control]) =
            (self.ray(), self.code.terms(&[self.query.extent, self.query.descriptor[1]]));
        let zero = Float(extent).like(0.0);
        let growth = Float::from_signed(control >> 23 & 0xff) * 2_f64.powi(-24) + 1.0;
        let pointers: [Term<'a>; 4] = self.words(self.address);
        let mut children: [(Term<'a>, Float<'a>); 4] = from_fn(|child| {
            let [low, high] = self.corners(child as u64, are_halves);
            let [x, y, z] = from_fn(|axis| {
                let [low, high] =
                    [low, high].map(|corner| (corner[axis] - origin[axis]) * inverse[axis]);
                let rises = zero.at_most(inverse[axis]);
                (high.unless(rises, low), low.unless(rises, high))
            });
            let (enters, leaves) = (x.0.max(y.0).max(z.0), x.1.min(y.1).min(z.1));
            let (near, far) = (enters.max(zero), leaves.min(Float(extent)));
            let hits = near.at_most(far * growth) & !(enters.0.is_nan() | leaves.0.is_nan());
            (pointers[child].unless(!hits, NO_NODE), near)
        });
        for (left, right) in [(0, 2), (1, 3), (0, 1), (2, 3), (1, 2)] {
            let (first, second) = (children[left], children[right]);
            let is_later =
                second.0.differs(NO_NODE) & second.1.below(first.1) | first.0.equals(NO_NODE);
            let swaps = is_later & control.is_negative();
            children[left] = (first.0.unless(swaps, second.0), first.1.unless(swaps, second.1));
            children[right] = (second.0.unless(swaps, first.0), second.1.unless(swaps, first.1));
        }
        children.map(|(pointer, _)| pointer)
    }
}
