//! What is constant in the lanes that have no covered pixel, and where they never go.
//!
//! Everything starts as unset and unreached, and only moves towards unknown. So a mask that such a lane is
//! not in at the start of a loop, and that the loop only narrows, is found to stay clear.

use shadelift_ir::interface::BuiltIn;
use shadelift_ir::{Function, Instruction, Interface, Op, Value, evaluate};

use crate::waves::identity;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fact {
    /// Any value will do.
    Unset,
    Constant(u64),
    Unknown,
}

impl Fact {
    fn either(self, other: Self) -> Self {
        match (self, other) {
            (fact, Self::Unset) | (Self::Unset, fact) => fact,
            _ if self == other => self,
            _ => Self::Unknown,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lanes {
    /// Those outside any quad. Their inputs are zero.
    Idle,
    /// Those, and helpers.
    Uncovered,
}

pub(super) struct Known<'a> {
    function: &'a Function,
    facts: Vec<Fact>,
    pub is_reached: Vec<bool>,
}

impl<'a> Known<'a> {
    pub fn new(interface: &Interface, function: &'a Function, lanes: Lanes) -> Self {
        /// Each round carries facts across one more back edge.
        const MOST_ROUNDS: usize = 32;
        let count = function.instructions.len();
        let mut known =
            Self { function, facts: vec![Fact::Unset; count], is_reached: vec![false; count] };
        if (0..MOST_ROUNDS).all(|_| known.propagate(interface, lanes)) {
            known.facts.fill(Fact::Unknown);
            known.is_reached.fill(true);
        }
        known
    }

    /// The bits of `value`, if all these lanes have the same.
    pub fn constant(&self, value: Value) -> Option<u64> {
        match self.fact(value) {
            Fact::Unset => Some(0),
            Fact::Constant(bits) => Some(bits),
            Fact::Unknown => None,
        }
    }

    fn fact(&self, value: Value) -> Fact {
        match value.instruction() {
            Some(index) => self.facts[index],
            None => self.function.constant(value).map_or(Fact::Unset, Fact::Constant),
        }
    }

    /// Tells whether another round is needed.
    fn propagate(&mut self, interface: &Interface, lanes: Lanes) -> bool {
        let (function, mut is_here, mut is_stale) = (self.function, true, false);
        // For each open construct: whether its other arm is entered, and whether its end is reached.
        let (mut open, mut loops): (Vec<[bool; 2]>, Vec<usize>) = (Vec::new(), Vec::new());
        for (index, instruction) in function.instructions.iter().enumerate() {
            self.is_reached[index] = is_here;
            if let Some(edge) = function.edge(index).filter(|_| is_here) {
                for phi in edge.phis {
                    let incoming = self.fact(function.operands_at(phi)[edge.position]);
                    let fact = self.facts[phi].either(incoming);
                    is_stale |=
                        std::mem::replace(&mut self.facts[phi], fact) != fact && phi < index;
                }
            }
            match (instruction.op, open.last_mut()) {
                (Op::If, _) => {
                    let condition = self.constant(function.operands(instruction)[0]);
                    open.push([is_here && condition != Some(1), false]);
                    is_here &= condition != Some(0);
                }
                (Op::Loop, _) => {
                    loops.push(open.len());
                    open.push([false; 2]);
                }
                (Op::Else, Some([is_entered, ends])) => {
                    *ends = std::mem::replace(&mut is_here, *is_entered)
                }
                (Op::EndIf, _) => is_here |= open.pop().is_some_and(|[_, ends]| ends),
                (Op::EndLoop, _) => {
                    loops.pop();
                    is_here = open.pop().is_some_and(|[_, ends]| ends);
                }
                (Op::Break, _) => {
                    let leaves = std::mem::take(&mut is_here);
                    loops.last().into_iter().for_each(|&depth| open[depth][1] |= leaves);
                }
                (Op::Continue | Op::Return, _) => is_here = false,
                (Op::Phi, _) => {}
                _ if is_here => {
                    self.facts[index] =
                        self.facts[index].either(self.result(interface, instruction, lanes));
                }
                _ => {}
            }
        }
        is_stale
    }

    fn result(&self, interface: &Interface, instruction: &Instruction, lanes: Lanes) -> Fact {
        let (op, operands) = (instruction.op, self.function.operands(instruction));
        let bits: [Option<u64>; 4] = std::array::from_fn(|position| {
            operands.get(position).map_or(Some(0), |&it| self.constant(it))
        });
        let known = match op {
            Op::IsHelper => Some(1),
            Op::IsIdle => (lanes == Lanes::Idle).then_some(1),
            Op::Extract => {
                let is_zero = |tuple: &Instruction| {
                    tuple.op.has_varying()
                        && identity::reads(interface, tuple) != Some(BuiltIn::LaneIndex)
                };
                (lanes == Lanes::Idle && self.function.definition(operands[0]).is_some_and(is_zero))
                    .then_some(0)
            }
            Op::Select => {
                return match bits[0] {
                    Some(holds) => self.fact(operands[if holds == 0 { 2 } else { 1 }]),
                    None => self.fact(operands[1]).either(self.fact(operands[2])),
                };
            }
            Op::And if bits[..2].contains(&Some(0)) => Some(0),
            Op::Or if bits[..2].contains(&Some(instruction.ty.mask())) => {
                Some(instruction.ty.mask())
            }
            _ if op.is_derivative() && lanes == Lanes::Idle => bits[0].and_then(|bits| {
                evaluate(
                    Op::FSub,
                    instruction.ty,
                    instruction.ty,
                    instruction.flags,
                    [bits, bits, 0, 0],
                )
            }),
            _ if op.is_arithmetic() && !bits.contains(&None) => {
                let source = self.function.type_of(operands[0]);
                evaluate(
                    op,
                    source,
                    instruction.ty,
                    instruction.flags,
                    bits.map(Option::unwrap_or_default),
                )
            }
            _ => None,
        };
        known.map_or(Fact::Unknown, Fact::Constant)
    }
}
