//! What scalar registers hold, as expressions: straight-line IR over the dispatch's inputs,
//! reads of guest memory, and unknowns.

use shadelift_ir::interface::{Resource, ResourceKind};
use shadelift_ir::{Builder, Instruction, Interface, Op, Place, ResourceId, Type, Value};

use crate::resources::plan::input;

/// A set of the things that a value depends on.
pub(super) mod depends {
    /// The address of the code.
    pub(crate) const CODE: u8 = 1;
    /// User SGPRs, or guest memory outside the program.
    pub(crate) const DISPATCH: u8 = 2;
    /// Anything that is not known before the dispatch runs.
    pub(crate) const UNKNOWN: u8 = 4;
}

pub(super) struct Graph<'a> {
    pub(super) builder: &'a mut Builder,
    memory: ResourceId,
    /// For each instruction. It is brought up to date when asked.
    dependencies: Vec<u8>,
    next_unknown: u32,
}

impl<'a> Graph<'a> {
    pub(super) fn new(builder: &'a mut Builder) -> Self {
        builder.begin(Interface::default());
        let memory = builder.add_resource(Resource::new(
            "memory",
            ResourceKind::AddressSpace { is_physical: false },
        ));
        Self { builder, memory, dependencies: Vec::new(), next_unknown: input::COUNT }
    }

    pub(super) fn input(&mut self, number: u32) -> Value {
        self.leaf(Type::B32, number)
    }

    /// A value that equals no other.
    pub(super) fn unknown(&mut self, width: Type) -> Value {
        self.next_unknown += 1;
        self.leaf(width, self.next_unknown)
    }

    fn leaf(&mut self, width: Type, number: u32) -> Value {
        self.builder.emit(Instruction::new(Op::Parameter, width).with_immediate(number), &[])
    }

    /// A tuple of up to 16 words.
    pub(super) fn read(&mut self, address: Value, count: u32) -> Value {
        self.builder.load_tuple(Place::new(self.memory, address), Type::B32, count as usize)
    }

    pub(super) fn dependencies(&mut self, value: Value) -> u8 {
        let function = self.builder.function();
        for instruction in &function.instructions[self.dependencies.len()..] {
            let own = match (instruction.op, instruction.immediate) {
                (Op::Parameter, input::CODE_LOW | input::CODE_HIGH) => depends::CODE,
                (Op::Parameter, ..input::CODE_LOW) | (Op::Load, _) => depends::DISPATCH,
                (Op::Parameter, _) => depends::UNKNOWN,
                _ => 0,
            };
            let operands =
                function.operands(instruction).iter().filter_map(|operand| operand.instruction());
            self.dependencies.push(operands.fold(own, |all, index| all | self.dependencies[index]));
        }
        value.instruction().map_or(0, |index| self.dependencies[index])
    }

    /// Whether the host can work it out before the dispatch.
    pub(super) fn is_traced(&mut self, value: Value) -> bool {
        self.dependencies(value) & depends::UNKNOWN == 0
    }
}
