//! An LLVM module in flat arrays: the part of LLVM that Metal produces and translation needs.
//!
//! Both readers end with [`Module::finish`]. After it every handle is in range, every block ends in
//! its one terminator, and no type or constant contains itself. Operand *types* are not checked
//! here: the lifter checks them as it goes. Debug information, linkage and most attributes are not
//! kept, and nothing but the bitcode reader looks at the pointee of a typed pointer.

mod check;
mod instruction;
mod print;
mod types;

use std::ops::Range;

use shadelift_ir::{Error, Result};

pub(crate) use instruction::{Binary, Cast, Flags, Instruction, Opcode, Predicate};
pub(crate) use types::{FloatKind, MATRIX_ELEMENTS_PER_THREAD, Type, TypeId, Types};

/// Function types are shared, so without a bound parameters could outnumber the bits of a file.
pub(crate) const MAX_PARAMETERS: usize = 1024;

/// A run of entries in one of the module's pools.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct List {
    start: u32,
    end: u32,
}

impl List {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub fn append<T>(pool: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Self {
        let start = pool.len();
        pool.extend(items);
        Self::new(start, pool.len())
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn len(self) -> usize {
        self.range().len()
    }
}

/// An index into [`Module::values`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ValueId(pub u32);

impl ValueId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Value {
    pub ty: TypeId,
    pub kind: ValueKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ValueKind {
    /// Named in text, and not defined yet.
    Pending,
    Undefined,
    Poison,
    /// All bits zero, in any type.
    Zero,
    /// An integer or a float.
    Bits(u64),
    /// A vector, array or struct, with its members in [`Module::operands`].
    Aggregate(List),
    /// A vector or array of numbers, which are in [`Module::data`].
    Data(List),
    /// An index into [`Module::expressions`].
    Expression(u32),
    /// An index into [`Module::globals`].
    Global(u32),
    /// An index into [`Module::functions`].
    Function(u32),
    /// A parameter, by its position.
    Parameter(u32),
    /// The result of an entry of [`Module::instructions`].
    Result(u32),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Global {
    pub name: List,
    /// The type of the contents.
    pub ty: TypeId,
    pub space: u32,
    pub initializer: Option<ValueId>,
    pub is_constant: bool,
    pub is_externally_initialized: bool,
    pub align: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Function {
    pub name: List,
    /// A [`Type::Function`].
    pub ty: TypeId,
    /// In [`Module::blocks`]; empty for a declaration. Branches count from the first.
    pub blocks: List,
    /// In [`Module::values`]: the parameters first, and every result of the body.
    pub values: List,
}

/// What a call says about one of its pointer arguments.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ArgumentAttributes {
    pub argument: u32,
    /// In bytes; 0 where it is not stated.
    pub align: u32,
    /// The callee gets a copy of the pointee, which has this type.
    pub by_value: Option<TypeId>,
}

/// An index into [`Module::metadata`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MetadataId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Metadata {
    /// Debug information, which takes a number and is otherwise passed over.
    Skipped,
    String(List),
    Value(ValueId),
    /// A tuple, with its members in [`Module::metadata_operands`].
    Node(List),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct NamedMetadata {
    pub name: List,
    pub nodes: List,
}

/// One decoded LLVM module.
#[derive(Clone, Debug, Default)]
pub(crate) struct Module {
    pub(crate) triple: List,
    pub(crate) data_layout: List,
    pub(crate) types: Types,
    pub(crate) values: Vec<Value>,
    pub(crate) globals: Vec<Global>,
    pub(crate) functions: Vec<Function>,
    /// Each block is a run of `instructions`.
    pub(crate) blocks: Vec<List>,
    pub(crate) instructions: Vec<Instruction>,
    pub(crate) expressions: Vec<Instruction>,
    pub(crate) operands: Vec<ValueId>,
    /// Block numbers and member indices.
    pub(crate) numbers: Vec<u32>,
    pub(crate) attributes: Vec<ArgumentAttributes>,
    pub(crate) data: Vec<u64>,
    pub(crate) metadata: Vec<Metadata>,
    pub(crate) metadata_operands: Vec<Option<MetadataId>>,
    pub(crate) named_metadata: Vec<NamedMetadata>,
    strings: String,
}

impl Module {
    pub(crate) fn add_string(&mut self, bytes: &[u8]) -> List {
        let start = self.strings.len();
        self.strings.push_str(&String::from_utf8_lossy(bytes));
        List::new(start, self.strings.len())
    }

    pub(crate) fn string(&self, list: List) -> &str {
        &self.strings[list.range()]
    }

    pub(crate) fn add_value(&mut self, ty: TypeId, kind: ValueKind) -> ValueId {
        self.values.push(Value { ty, kind });
        ValueId(self.values.len() as u32 - 1)
    }

    pub(crate) fn add_expression(&mut self, expression: Instruction) -> ValueKind {
        self.expressions.push(expression);
        ValueKind::Expression(self.expressions.len() as u32 - 1)
    }

    pub(crate) fn add_metadata(&mut self, metadata: Metadata) -> MetadataId {
        self.metadata.push(metadata);
        MetadataId(self.metadata.len() as u32 - 1)
    }

    #[inline]
    pub(crate) fn value(&self, value: ValueId) -> Value {
        self.values[value.index()]
    }

    #[inline]
    pub(crate) fn operands(&self, instruction: &Instruction) -> &[ValueId] {
        &self.operands[instruction.operands.range()]
    }

    /// The blocks of a branch or phi, or the member path of `extractvalue` and `insertvalue`.
    #[inline]
    pub(crate) fn numbers(&self, instruction: &Instruction) -> &[u32] {
        match instruction.opcode {
            Opcode::Call => &[],
            _ => &self.numbers[instruction.details.range()],
        }
    }

    pub(crate) fn argument_attributes(
        &self,
        call: &Instruction,
        argument: u32,
    ) -> ArgumentAttributes {
        let all = &self.attributes[call.details.range()];
        all.iter().find(|entry| entry.argument == argument).copied().unwrap_or_default()
    }

    pub(crate) fn blocks(&self, function: &Function) -> &[List] {
        &self.blocks[function.blocks.range()]
    }

    /// The instructions of all of a function's blocks.
    pub(crate) fn body(&self, function: &Function) -> &[Instruction] {
        match self.blocks(function) {
            [] => &[],
            [only] => &self.instructions[only.range()],
            [first, .., last] => &self.instructions[first.range().start..last.range().end],
        }
    }

    /// The index of the function that a value names, perhaps through casts of its type.
    pub(crate) fn function(&self, value: ValueId) -> Option<usize> {
        match self.value(self.without_casts(value)).kind {
            ValueKind::Function(index) => Some(index as usize),
            _ => None,
        }
    }

    pub(crate) fn global(&self, value: ValueId) -> Option<&Global> {
        match self.value(self.without_casts(value)).kind {
            ValueKind::Global(index) => Some(&self.globals[index as usize]),
            _ => None,
        }
    }

    /// Typed pointers need casts that opaque ones do not. LLVM folds a chain of them into one.
    fn without_casts(&self, value: ValueId) -> ValueId {
        match self.value(value).kind {
            kind @ ValueKind::Expression(index)
                if self.expressions[index as usize].opcode == Opcode::Cast(Cast::Bits) =>
            {
                self.constant_operands(kind).first().copied().unwrap_or(value)
            }
            _ => value,
        }
    }

    /// The members of an aggregate, or the operands of an expression.
    pub(crate) fn constant_operands(&self, kind: ValueKind) -> &[ValueId] {
        match kind {
            ValueKind::Aggregate(members) => &self.operands[members.range()],
            ValueKind::Expression(index) => self.operands(&self.expressions[index as usize]),
            _ => &[],
        }
    }

    /// The bits of a scalar constant.
    #[inline]
    pub(crate) fn constant_bits(&self, value: ValueId) -> Option<u64> {
        match self.values.get(value.index())?.kind {
            ValueKind::Zero => Some(0),
            ValueKind::Bits(bits) => Some(bits),
            _ => None,
        }
    }

    /// The type that a path of `extractvalue` indices leads to.
    pub(crate) fn member_type(&self, aggregate: TypeId, path: &[u32]) -> Result<TypeId> {
        path.iter().try_fold(aggregate, |ty, &index| self.types.member(ty, index.into()))
    }

    /// The type of comparing two values of the type `compared`.
    pub(crate) fn comparison_type(&mut self, compared: TypeId) -> TypeId {
        let element = self.types.intern(Type::Integer(1));
        match self.types[compared] {
            Type::Vector { count, .. } => self.types.intern(Type::Vector { element, count }),
            _ => element,
        }
    }

    /// The type of shuffling vectors of the type `source` with a mask of the type `mask`.
    pub(crate) fn shuffle_type(&mut self, source: TypeId, mask: TypeId) -> Result<TypeId> {
        match (self.types[source], self.types[mask]) {
            (Type::Vector { element, .. }, Type::Vector { count, .. }) => {
                Ok(self.types.intern(Type::Vector { element, count }))
            }
            _ => Err(Error::malformed("shufflevector needs vectors")),
        }
    }
}

/// The low `width` bits of a number.
pub(crate) fn low_bits(bits: u64, width: u32) -> u64 {
    if width >= u64::BITS { bits } else { bits & ((1 << width) - 1) }
}

/// The value of the low `width` bits in two's complement.
pub(crate) fn sign_extend(bits: u64, width: u32) -> i64 {
    let unused = u64::BITS - width.clamp(1, u64::BITS);
    ((bits << unused) as i64) >> unused
}
