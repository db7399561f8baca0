//! Float or integer, for the values whose bits only pass through.
//!
//! Both targets want a type for every value. Phis, selects and shuffles that
//! exchange values form a web, and a web is float only if all that it takes in is float or constant and
//! something in or around it is float. On any doubt it is integer, since a host may change the bits of
//! a NaN or a denormal that it holds as a float.

use crate::interface::{ResourceKind, Scalar};
use crate::{AtomicOp, Class, Function, Instruction, Interface, Op, Reduction, Type, Value, float};

const SEEN_FLOAT: u8 = 1;
const SEEN_INTEGER: u8 = 2;

/// The class of each value of one function. Calls, and all memory, hold integers.
#[derive(Default)]
pub struct Classes {
    /// For an instruction in a web, another member, up to a root that is its own parent.
    parents: Vec<u32>,
    evidence: Vec<u8>,
    classes: Vec<Class>,
}

fn class_of_scalar(scalar: Scalar) -> Class {
    if scalar == Scalar::Float { Class::Float } else { Class::Integer }
}

/// Whether, as a float, `bits` would be a denormal or a NaN other than the default one.
fn is_fragile(ty: Type, bits: u64) -> bool {
    let magnitude = bits & !ty.sign_bit();
    let is_denormal = magnitude != 0 && magnitude >> float::fraction_bits(ty) == 0;
    is_denormal || (magnitude > float::infinity(ty) && bits != float::nan(ty))
}

/// The class that an instruction gives by its own nature, or `Any` if it belongs to a web.
fn natural_class(interface: &Interface, function: &Function, instruction: &Instruction) -> Class {
    match instruction.op {
        op if op.definition().result_class != Class::Any => op.definition().result_class,
        Op::Phi | Op::Select | Op::Shuffle | Op::ReadFirstLane if instruction.ty > Type::B1 => {
            Class::Any
        }
        Op::Extract => match function.definition(instruction.slots[0]) {
            Some(tuple) if instruction.immediate < 4 || !tuple.op.is_texture() => {
                natural_class(interface, function, tuple)
            }
            _ => Class::Integer,
        },
        Op::Reduce | Op::InclusiveScan | Op::ExclusiveScan => {
            Reduction::from_immediate(instruction.immediate)
                .map_or(Class::Integer, |it| it.0.definition().result_class)
        }
        Op::AtomicElement if instruction.detail() == AtomicOp::FAdd as u16 => Class::Float,
        Op::Sample | Op::Gather | Op::TexelLoad => match &interface[instruction.resource()].kind {
            ResourceKind::Texture(texture) => class_of_scalar(texture.scalar),
            _ => Class::Integer,
        },
        Op::Input | Op::ReadOutput => class_of_scalar(interface[instruction.varying()].scalar),
        _ => Class::Integer,
    }
}

impl Classes {
    pub fn compute(&mut self, interface: &Interface, function: &Function) {
        self.compute_with(interface, function, |_| None);
    }

    /// `known` gives the class of the parameters, loads and results of calls that a writer holds as floats.
    pub fn compute_with(
        &mut self,
        interface: &Interface,
        function: &Function,
        known: impl Fn(&Instruction) -> Option<Class>,
    ) {
        let code = &function.instructions;
        self.classes.clear();
        self.classes.extend(code.iter().map(|instruction| {
            known(instruction).unwrap_or_else(|| match instruction.op.definition().result_class {
                Class::Any => natural_class(interface, function, instruction),
                class => class,
            })
        }));
        if !function.census.has_any(&[Op::Phi, Op::Select, Op::Shuffle, Op::ReadFirstLane]) {
            return;
        }
        self.parents.clear();
        self.parents.extend(0..code.len() as u32);
        self.evidence.clear();
        self.evidence.resize(code.len(), 0);
        for (index, instruction) in code.iter().enumerate() {
            let operands = function.operands(instruction);
            if self.classes[index] == Class::Any {
                let passed = match instruction.op {
                    Op::Select => &operands[1..],
                    Op::Shuffle => &operands[..1],
                    _ => operands,
                };
                for &operand in passed {
                    match (operand.instruction(), function.constant(operand)) {
                        (Some(source), _) => self.feed(index, source),
                        (_, Some(bits)) if is_fragile(instruction.ty, bits) => {
                            self.note(index, SEEN_INTEGER)
                        }
                        _ => {}
                    }
                }
            } else if instruction.op.definition().operand_class == Class::Float {
                operands
                    .iter()
                    .filter_map(|operand| operand.instruction())
                    .for_each(|source| self.note(source, SEEN_FLOAT));
            }
        }
        for index in 0..code.len() {
            if self.classes[index] == Class::Any {
                let root = self.root(index);
                let is_float = self.evidence[root] == SEEN_FLOAT;
                self.classes[index] = if is_float { Class::Float } else { Class::Integer };
            }
        }
    }

    /// `Float` or `Integer`; `Any` for a constant, which takes whichever its user wants.
    #[inline]
    pub fn of(&self, value: Value) -> Class {
        value.instruction().map_or(Class::Any, |index| self.classes[index])
    }

    fn root(&mut self, mut index: usize) -> usize {
        while self.parents[index] as usize != index {
            self.parents[index] = self.parents[self.parents[index] as usize];
            index = self.parents[index] as usize;
        }
        index
    }

    fn note(&mut self, index: usize, evidence: u8) {
        if self.classes[index] == Class::Any {
            let root = self.root(index);
            self.evidence[root] |= evidence;
        }
    }

    fn feed(&mut self, member: usize, source: usize) {
        match self.classes[source] {
            Class::Float => self.note(member, SEEN_FLOAT),
            Class::Integer => self.note(member, SEEN_INTEGER),
            Class::Any => {
                let (kept, joined) = (self.root(source), self.root(member));
                self.parents[joined] = kept as u32;
                self.evidence[kept] |= self.evidence[joined];
            }
        }
    }
}
