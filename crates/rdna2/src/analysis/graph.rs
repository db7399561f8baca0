//! What scalar registers hold, as expressions: straight-line IR over the dispatch's inputs,
//! reads of guest memory, and unknowns.

use rustc_hash::FxHashMap;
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
    /// By their number, from the first after the inputs.
    unknowns: Vec<Unknown>,
    unknown_values: FxHashMap<Unknown, Value>,
}

/// What a register holds at one place. Each visit finds the same value there, and so the same expressions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Unknown {
    pub(super) block: u32,
    pub(super) register: u8,
    /// The position after the instruction that reads it; absent if the block was entered with it.
    pub(super) position: Option<u64>,
}

impl<'a> Graph<'a> {
    pub(super) fn new(builder: &'a mut Builder) -> Self {
        builder.begin(Interface::default());
        let memory = builder.add_resource(Resource::new(
            "memory",
            ResourceKind::AddressSpace { is_physical: false },
        ));
        Self {
            builder,
            memory,
            dependencies: Vec::new(),
            unknowns: Vec::new(),
            unknown_values: FxHashMap::default(),
        }
    }

    pub(super) fn input(&mut self, number: u32) -> Value {
        self.leaf(Type::B32, number)
    }

    /// A value that equals no other.
    pub(super) fn unknown(&mut self, width: Type, unknown: Unknown) -> Value {
        if let Some(&value) = self.unknown_values.get(&unknown) {
            return value;
        }
        let value = self.leaf(width, input::COUNT + self.unknowns.len() as u32);
        self.unknowns.push(unknown);
        self.unknown_values.insert(unknown, value);
        value
    }

    /// If `value` is unknown because the ways into a block disagree, that block and its register.
    pub(super) fn merge_of(&self, value: Value) -> Option<Unknown> {
        let leaf =
            self.builder.function().definition(value).filter(|made| made.op == Op::Parameter)?;
        let unknown = self.unknowns[leaf.immediate.checked_sub(input::COUNT)? as usize];
        unknown.position.is_none().then_some(unknown)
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
