//! How each value is read: as a float, or as bits that must stay as they are.
//!
//! An instruction that only passes bits on reads its operands as its own users read it.

use std::ops::Range;

use crate::interface::Scalar;
use crate::{Class, Flags, Function, Instruction, Interface, Op, Reduction, Value, ValueMap};

type Ways = u8;

const AS_BITS: Ways = 1;
/// As a float, by anything but a precise sum.
const FREELY: Ways = 1 << 1;
const IN_PRECISE_SUM: Ways = 1 << 2;

/// Where the operands of a texture operation lie, in the order of `TextureOperands`.
const TEXEL_DATA: Range<usize> = 11..15;
const SAMPLING_FLOATS: [Range<usize>; 3] = [1..6, 7..10, 18..24];

#[derive(Default)]
pub struct Reads {
    ways: ValueMap<Ways>,
    pending: Vec<Value>,
}

/// The operands whose bits become the result.
#[inline]
pub(super) fn passed<'a>(function: &'a Function, instruction: &'a Instruction) -> &'a [Value] {
    let operands = function.operands(instruction);
    match instruction.op {
        Op::Select => &operands[1..],
        Op::Phi => operands,
        Op::Shuffle | Op::ReadFirstLane | Op::Extract => &operands[..1],
        _ => &[],
    }
}

impl Reads {
    /// `takes_float` says of a call and a position whether that argument is a float.
    pub fn compute(
        &mut self,
        interface: &Interface,
        function: &Function,
        takes_float: impl Fn(&Instruction, usize) -> bool,
    ) {
        self.ways.reset(function, 0);
        let mut end = function.instructions.len();
        while let Some(index) = record_plain(&function.instructions[..end], &mut self.ways) {
            let (user, value) = (&function.instructions[index], Value::result_of(index));
            match user.op {
                Op::Select | Op::Phi | Op::ReadFirstLane => self.pass_on(function, value),
                Op::Shuffle => {
                    self.ways[user.slots[1]] |= AS_BITS;
                    self.pass_on(function, value);
                }
                _ => {
                    for (position, &operand) in function.operands(user).iter().enumerate() {
                        let is_float = match user.op {
                            Op::Call => takes_float(user, position),
                            _ => is_float_operand(interface, user, position),
                        };
                        self.ways[operand] |= if is_float { FREELY } else { AS_BITS };
                    }
                }
            }
            end = index;
        }
    }

    /// Round a loop, this reaches instructions that the backward walk has passed.
    fn pass_on(&mut self, function: &Function, start: Value) {
        let (ways, mut next) = (self.ways[start] & AS_BITS | FREELY, Some(start));
        while let Some(instruction) = next.and_then(|value| function.definition(value)) {
            for &source in passed(function, instruction) {
                let is_news = self.ways[source] & ways != ways;
                self.ways[source] |= ways;
                if is_news && source > start && source.instruction().is_some() {
                    self.pending.push(source);
                }
            }
            next = self.pending.pop();
        }
    }

    /// Whether anything reads it, or a part of it, other than as a float.
    #[inline]
    pub fn needs_bits(&self, value: Value) -> bool {
        self.ways[value] & AS_BITS != 0
    }

    /// Whether it is only ever an operand of sums and differences that may not be contracted.
    #[inline]
    pub fn is_only_in_precise_sums(&self, value: Value) -> bool {
        self.ways[value] == IN_PRECISE_SUM
    }
}

/// Walks back from the end of `code`, up to an instruction whose row does not say how it reads.
#[inline(never)]
fn record_plain(code: &[Instruction], ways: &mut ValueMap<Ways>) -> Option<usize> {
    static BY_OPERATION: [Ways; Op::ALL.len()] = {
        let (mut table, mut row) = ([0; Op::ALL.len()], 0);
        while row < table.len() {
            table[row] = match (Op::ALL[row], Op::ALL[row].definition().operand_class) {
                (Op::FAdd | Op::FSub, _) => IN_PRECISE_SUM,
                (_, Class::Float) => FREELY,
                (Op::Else | Op::EndIf | Op::If, _) | (_, Class::Integer) => AS_BITS,
                _ => 0,
            };
            row += 1;
        }
        table
    };
    for (index, instruction) in code.iter().enumerate().rev() {
        let way = match BY_OPERATION[instruction.op as usize] {
            0 if instruction.op == Op::Extract => ways[Value::result_of(index)],
            0 => return Some(index),
            _ if instruction.is_pooled() => return Some(index),
            IN_PRECISE_SUM if instruction.flags.contains(Flags::CONTRACT) => FREELY,
            way => way,
        };
        let [first, second, third] = instruction.slots;
        ways[first] |= way;
        ways[second] |= way;
        ways[third] |= way;
    }
    None
}

fn is_float_operand(interface: &Interface, user: &Instruction, position: usize) -> bool {
    match user.op {
        Op::Output => position > 0 && interface[user.varying()].scalar == Scalar::Float,
        Op::Sample | Op::Gather => SAMPLING_FLOATS.iter().any(|range| range.contains(&position)),
        Op::TexelStore if TEXEL_DATA.contains(&position) => {
            interface[user.resource()].texture().is_some_and(|it| it.scalar == Scalar::Float)
        }
        Op::Reduce | Op::InclusiveScan | Op::ExclusiveScan => {
            Reduction::from_immediate(user.immediate).is_some_and(|it| it.0.is_float())
        }
        _ => false,
    }
}
