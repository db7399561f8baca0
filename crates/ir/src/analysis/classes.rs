//! Float or integer, for the values whose bits only pass through.
//!
//! Both targets want a type for every value, and a host may change the bits of a NaN or a denormal that it
//! holds as a float. So a phi, select or shuffle is a float only if all that it takes in was one already,
//! or if nothing ever [reads](Reads) it as anything else.

use super::Reads;
use super::reads::passed;
use crate::interface::{ResourceKind, Scalar};
use crate::{
    AtomicOp, Class, Function, Instruction, Interface, Op, Reduction, Type, Value, ValueMap, float,
};

/// The class of each value of one function. Calls, and all memory, hold integers.
#[derive(Default)]
pub struct Classes {
    classes: ValueMap<Class>,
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

/// The class that an instruction gives by its own nature, or `Any` if it only passes bits on.
/// The operation's row must leave it open, and `classes` must have those of earlier instructions.
#[inline]
fn natural_class(
    interface: &Interface,
    function: &Function,
    classes: &ValueMap<Class>,
    instruction: &Instruction,
) -> Class {
    match instruction.op {
        Op::Phi | Op::Select | Op::Shuffle | Op::ReadFirstLane if instruction.ty > Type::B1 => {
            Class::Any
        }
        Op::Extract => {
            let tuple = instruction.slots[0];
            let is_status = instruction.immediate >= 4
                && function.definition(tuple).is_some_and(|tuple| tuple.op.is_texture());
            if is_status { Class::Integer } else { classes[tuple] }
        }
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
    /// `known` gives the class of the parameters, loads and results of calls that a writer holds as floats.
    pub fn compute(
        &mut self,
        interface: &Interface,
        function: &Function,
        reads: &Reads,
        known: impl Fn(&Instruction) -> Option<Class>,
    ) {
        self.classes.reset(function, Class::Any);
        for (index, instruction) in function.instructions.iter().enumerate() {
            let (value, mut class) =
                (Value::result_of(index), instruction.op.definition().result_class);
            if class == Class::Any {
                class = known(instruction).unwrap_or_else(|| {
                    natural_class(interface, function, &self.classes, instruction)
                });
                if class == Class::Any {
                    class = self.choose(function, instruction, reads.needs_bits(value));
                }
            }
            self.classes[value] = class;
        }
    }

    /// `Float` or `Integer`; `Any` for a constant, which takes whichever its user wants.
    #[inline]
    pub fn of(&self, value: Value) -> Class {
        self.classes[value]
    }

    /// The class that needs the fewest casts, among those that are safe.
    #[inline(never)]
    fn choose(&self, function: &Function, instruction: &Instruction, needs_bits: bool) -> Class {
        let (mut floats, mut integers, mut undecided) = (0, 0, 0);
        for &operand in passed(function, instruction) {
            // What comes round a loop has no class yet, but its operation may have one.
            let class = match (self.classes[operand], function.definition(operand)) {
                (Class::Any, Some(later)) => later.op.definition().result_class,
                (Class::Any, None) => match function.constant(operand) {
                    Some(bits) if is_fragile(instruction.ty, bits) => return Class::Integer,
                    _ => continue,
                },
                (class, _) => class,
            };
            match class {
                Class::Float => floats += 1,
                Class::Integer => integers += 1,
                Class::Any => undecided += 1,
            }
        }
        let is_float = match needs_bits {
            true => floats > 1 && integers + undecided == 0,
            false => integers <= floats + undecided + 1,
        };
        if is_float { Class::Float } else { Class::Integer }
    }
}
