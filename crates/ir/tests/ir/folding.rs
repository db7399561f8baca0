//! Folding never changes a result: random expressions, through the builder and evaluated one by one.

use std::array::from_fn;

use fastrand::Rng;
use shadelift_ir::Type::{B1, B8, B16, B32, B64};
use shadelift_ir::{Builder, Flags, Op, Signature, Type, Value, evaluate, float};

use crate::harness::{self, Row};

const INTEGERS: [Type; 4] = [B8, B16, B32, B64];
const FLOATS: [Type; 3] = [B16, B32, B64];

/// Operations that rules combine. Drawing from one family makes their patterns likely.
const FAMILIES: [&[Op]; 7] = [
    &[Op::Or, Op::Or, Op::And, Op::Shl, Op::UShr, Op::UField, Op::SField, Op::InsertField],
    &[Op::FToHalfTowardZero, Op::FConvert, Op::FMul, Op::UnsignedToF],
    &[Op::Add, Op::Sub, Op::Mul, Op::Shl, Op::UShr, Op::UShr, Op::SShr, Op::And, Op::UMin],
    &[
        Op::Select,
        Op::Select,
        Op::And,
        Op::Or,
        Op::Xor,
        Op::Not,
        Op::Equal,
        Op::NotEqual,
        Op::ULess,
        Op::SignExtend,
    ],
    &[
        Op::ZeroExtend,
        Op::SignExtend,
        Op::Truncate,
        Op::Truncate,
        Op::Pack,
        Op::High,
        Op::Add,
        Op::Shl,
        Op::UShr,
    ],
    &[
        Op::And,
        Op::Or,
        Op::UMin,
        Op::UMax,
        Op::UDiv,
        Op::URem,
        Op::UField,
        Op::PopCount,
        Op::ULess,
        Op::ULessEqual,
    ],
    &[
        Op::FNeg,
        Op::FAbs,
        Op::FConvert,
        Op::FAdd,
        Op::FMul,
        Op::FMin,
        Op::FMax,
        Op::FLess,
        Op::Select,
    ],
];

/// A value, and what it must be.
#[derive(Clone, Copy)]
struct Node {
    value: Value,
    ty: Type,
    expected: Row,
}

fn edge_value(random: &mut Rng, ty: Type) -> u64 {
    let power = 1u64 << random.u32(..ty.bits());
    let bits = match random.u8(..12) {
        0 | 1 => 0,
        2 => u64::MAX,
        3 | 4 => random.u64(1..9),
        5 => power,
        6 => power - 1,
        7 => power.wrapping_neg(),
        8 => u64::from(ty.bits()) + random.u64(..3) - 1,
        9 => ty.sign_bit() - random.u64(..2),
        10 if ty >= B16 => {
            float::encode(ty, random.choice([1.0, -1.0, 0.5, f64::INFINITY, f64::NAN]).unwrap())
        }
        _ => random.u64(..),
    };
    bits & ty.mask()
}

struct Expressions<'a> {
    builder: &'a mut Builder,
    random: Rng,
    ops: Vec<Op>,
    /// The width that most integer operations have, so that they feed one another.
    favourite: Type,
    nodes: Vec<Node>,
    inputs: Vec<Row>,
}

impl Expressions<'_> {
    fn leaf(&mut self, ty: Type) -> Node {
        let expected = from_fn(|_| edge_value(&mut self.random, ty));
        let mut value = harness::input(self.builder, self.inputs.len(), ty.max(B8));
        if ty == B1 {
            value = self.builder.is_not_zero(value);
        }
        self.inputs.push(expected);
        self.nodes.push(Node { value, ty, expected });
        Node { value, ty, expected }
    }

    fn operand(&mut self, ty: Type, is_first: bool) -> Node {
        if self.random.u8(..10) < if is_first { 1 } else { 5 } {
            let bits = edge_value(&mut self.random, ty);
            return Node {
                value: self.builder.constant(ty, bits),
                ty,
                expected: from_fn(|_| bits),
            };
        }
        let age = self.random.usize(..4).min(self.random.usize(..6));
        let recent = self.nodes.iter().rev().filter(|node| node.ty == ty).nth(age).copied();
        recent.unwrap_or_else(|| self.leaf(ty))
    }

    /// Types of operands and result for which `op` exists.
    fn signature(&mut self, op: Op) -> (Vec<Type>, Type) {
        let random = &mut self.random;
        let any = random.choice(INTEGERS).unwrap();
        let integer = if random.u8(..4) == 0 { any } else { self.favourite };
        let (float, other_float) = (integer.max(B16), random.choice(FLOATS).unwrap());
        let (narrow, wide) =
            (if random.u8(..4) == 0 { B1 } else { any.min(integer) }, any.max(integer));
        let ty = match op {
            Op::Pack => return (vec![B32; 2], B64),
            Op::ZeroExtend | Op::SignExtend => return (vec![narrow], wide),
            Op::Truncate => return (vec![wide], narrow),
            Op::FToSigned | Op::FToUnsigned => return (vec![float], any),
            Op::SignedToF | Op::UnsignedToF => return (vec![any], float),
            Op::FConvert => return (vec![float], other_float),
            Op::FToHalfTowardZero => return (vec![B32], B16),
            Op::High => B64,
            Op::UField | Op::SField | Op::InsertField => B32,
            Op::And | Op::Or | Op::Xor | Op::Not | Op::Select | Op::Equal | Op::NotEqual
                if random.u8(..3) == 0 =>
            {
                B1
            }
            _ if op.is_transcendental() => float.min(B32),
            _ if op.is_float() => float,
            _ => integer,
        };
        match op.signature() {
            Signature::Special => (vec![B1, ty, ty], ty),
            Signature::Unary => (vec![ty], ty),
            Signature::Ternary => (vec![ty; 3], ty),
            Signature::Quaternary => (vec![ty; 4], ty),
            Signature::Shift => (vec![ty, B32], ty),
            Signature::Compare => (vec![ty; 2], B1),
            Signature::Count => (vec![ty], B32),
            _ => (vec![ty; 2], ty),
        }
    }

    fn operation(&mut self) -> Node {
        let op = *self.random.choice(&self.ops).unwrap();
        let (types, ty) = self.signature(op);
        let mut operands: Vec<Node> = types
            .iter()
            .enumerate()
            .map(|(position, &ty)| self.operand(ty, position == 0))
            .collect();
        // A conversion to the same width is no operation at all.
        if op.signature() == Signature::Convert
            && types[0] == ty
            && op.definition().operand_class == op.definition().result_class
        {
            return operands.remove(0);
        }
        let flags = Flags::FLUSH.when(op.is_float() && self.random.u8(..4) == 0);
        let expected = from_fn(|thread| {
            let bits =
                from_fn(|position| operands.get(position).map_or(0, |node| node.expected[thread]));
            evaluate(op, types[0], ty, flags, bits).unwrap()
        });
        self.builder.float_flags = flags;
        let values: Vec<Value> = operands.iter().map(|node| node.value).collect();
        Node { value: self.builder.operation(op, ty, &values), ty, expected }
    }

    /// A few operations in a branch, whose condition the builder may take as known.
    fn branch(&mut self) -> Node {
        let (condition, otherwise) = (self.operand(B1, true), self.operand(self.favourite, false));
        let (result, outer_nodes) = (self.builder.variable(otherwise.value), self.nodes.len());
        self.builder.begin_if(condition.value);
        for _ in 0..4 {
            let node = self.operation();
            self.nodes.push(node);
        }
        let inner = self.operand(otherwise.ty, true);
        self.builder.set(result, inner.value);
        self.builder.end_if();
        self.nodes.truncate(outer_nodes);
        let expected = from_fn(|thread| {
            [otherwise, inner][condition.expected[thread] as usize].expected[thread]
        });
        Node { value: self.builder.get(result), ty: otherwise.ty, expected }
    }
}

fn check_random_expressions(builder: &mut Builder, seed: u64) {
    const STEPS: usize = 48;
    let mut random = Rng::with_seed(seed);
    let ops = match FAMILIES.get(random.usize(..=FAMILIES.len())) {
        Some(family) => family.to_vec(),
        None => Op::ALL.iter().copied().filter(|op| op.is_arithmetic()).collect(),
    };
    harness::begin(builder);
    let favourite = random.choice([B8, B16, B32, B32, B64, B64]).unwrap();
    let mut expressions =
        Expressions { builder, random, ops, favourite, nodes: Vec::new(), inputs: Vec::new() };
    let mut expected = Vec::new();
    for row in 0..STEPS {
        let node = if expressions.random.u8(..12) == 0 {
            expressions.branch()
        } else {
            expressions.operation()
        };
        let builder = &mut *expressions.builder;
        let (ones, largest) = (builder.possible_ones(node.value), builder.upper_bound(node.value));
        assert!(
            node.expected.iter().all(|&bits| bits & !ones == 0 && bits <= largest),
            "seed {seed}, row {row}: {:x?} is not within {ones:#x} and {largest:#x}",
            node.expected
        );
        harness::output(builder, row, node.value);
        expected.push(node.expected);
        if builder.as_constant(node.value).is_none() {
            expressions.nodes.push(node);
        }
    }
    let (inputs, shader) = (expressions.inputs, builder.finish().unwrap());
    harness::check(builder, shader, &inputs, &expected, seed);
}

#[test]
fn folded_expressions_give_what_their_operations_give() {
    let mut builder = Builder::default();
    (0..600).for_each(|seed| check_random_expressions(&mut builder, seed));
}

#[test]
fn a_clamped_index_that_is_scaled_and_divided_again_is_the_index() {
    let mut builder = Builder::default();
    harness::begin(&mut builder);
    let index = harness::input(&mut builder, 0, B32);
    let clamped = builder.binary_with(Op::UMin, index, 1000);
    let offset = builder.binary_with(Op::Mul, clamped, 16);
    assert_eq!(builder.binary_with(Op::UDiv, offset, 16), clamped);
}

#[test]
fn equal_instructions_are_merged_however_many_share_an_operand() {
    let mut builder = Builder::default();
    harness::begin(&mut builder);
    let (base, condition) =
        (harness::input(&mut builder, 0, B32), harness::input(&mut builder, 1, B32));
    let emit_all = |builder: &mut Builder, numbers: std::ops::Range<u32>| -> Vec<Value> {
        let both = |number: u32| {
            let leaf = shadelift_ir::Instruction::new(Op::Override, B32).with_immediate(number);
            [builder.binary_with(Op::Xor, base, number.into()), builder.emit(leaf, &[])]
        };
        numbers.flat_map(both).collect()
    };
    let outer = emit_all(&mut builder, 1..5000);
    let condition = builder.is_zero(condition);
    let inner = builder.when(condition, |builder| emit_all(builder, 1..5100));
    assert_eq!(inner[..outer.len()], outer);
    let after = emit_all(&mut builder, 1..5100);
    assert_eq!(after[..outer.len()], outer);
    assert!(after.iter().all(|&value| builder.is_in_scope(value)));
}
