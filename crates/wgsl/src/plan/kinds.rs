//! Chooses types so that few bit casts are needed.
//!
//! Bits may be held as a float if they were made as one, or if nothing ever reads them as anything else.
//! So a constant buffer that only feeds float arithmetic is declared to hold floats.

use shadelift_ir::analysis::Usage;
use shadelift_ir::interface::ResourceKind;
use shadelift_ir::{
    AtomicOp, Class, Function, Instruction, Interface, Op, Reduction, ResourceId, Shader, Type,
    Value, VaryingId,
};

use super::Plan;
use crate::ports::{self, Port};
use crate::scalar::Kind;

#[derive(Default)]
pub(crate) struct Signature {
    pub parameters: Vec<Kind>,
    pub results: Vec<Kind>,
    /// A caller has been written, so the results can no longer change.
    is_fixed: bool,
}

/// The types that functions share.
#[derive(Default)]
pub(crate) struct Types {
    /// What each buffer or array holds.
    elements: Vec<Kind>,
    ports: Vec<Port>,
    pub signatures: Vec<Signature>,
}

impl Types {
    /// A read-only buffer starts out holding floats, until the entry point's plan finds otherwise.
    pub fn begin(&mut self, shader: &Shader, usage: &Usage) {
        let interface = &shader.interface;
        self.elements.clear();
        self.elements.extend(interface.resource_ids().map(|id| {
            let is_constant = interface[id].is_bound() && !usage.resource(id).is_written;
            if is_constant { Kind::F32 } else { Kind::U32 }
        }));
        for instruction in shader.functions[1..].iter().flat_map(|routine| &routine.instructions) {
            if instruction.op.has_resource() {
                self.elements[usize::from(instruction.resource().0)] = Kind::U32;
            }
        }
        if shader.entry().census.has(Op::AtomicElement) {
            self.choose_signed_atomics(shader.entry());
        }
        ports::assign(interface, &mut self.ports);
        self.signatures.clear();
        self.signatures.extend(shader.functions.iter().map(signature));
    }

    /// An atomic is signed or unsigned throughout. Where both orders are used, the signed one needs a loop.
    fn choose_signed_atomics(&mut self, function: &Function) {
        let orders = [
            (Kind::I32, [AtomicOp::SMin, AtomicOp::SMax]),
            (Kind::U32, [AtomicOp::UMin, AtomicOp::UMax]),
        ];
        for (kind, ops) in orders {
            for atomic in function.instructions.iter().filter(|it| it.op == Op::AtomicElement) {
                if ops.contains(&AtomicOp::from_detail(atomic.detail())) {
                    self.elements[usize::from(atomic.resource().0)] = kind;
                }
            }
        }
    }

    pub fn port(&self, varying: VaryingId) -> Port {
        self.ports[usize::from(varying.0)]
    }

    #[inline]
    pub fn element(&self, resource: ResourceId) -> Kind {
        self.elements[usize::from(resource.0)]
    }
}

/// A parameter is a float if float arithmetic reads it.
fn signature(function: &Function) -> Signature {
    let integers = |types: &[Type]| types.iter().map(|&ty| Kind::of(ty, Class::Integer)).collect();
    let mut parameters: Vec<Kind> = integers(&function.parameters);
    let reads_floats = |it: &&Instruction| it.op.definition().operand_class == Class::Float;
    if !parameters.is_empty() {
        let arithmetic = function.instructions.iter().filter(reads_floats);
        let operands = arithmetic.flat_map(|instruction| function.operands(instruction));
        for source in operands.filter_map(|&operand| function.definition(operand)) {
            if source.op == Op::Parameter {
                parameters[source.immediate as usize] = Kind::of(source.ty, Class::Float);
            }
        }
    }
    Signature { parameters, results: integers(&function.results), is_fixed: false }
}

/// The operation that an instruction applies: its own, or that of its reduction.
fn applied(instruction: &Instruction) -> Op {
    match instruction.op {
        Op::Reduce | Op::InclusiveScan | Op::ExclusiveScan => {
            Reduction::from_immediate(instruction.immediate).map_or(instruction.op, |it| it.0)
        }
        op => op,
    }
}

fn is_signed(op: Op) -> bool {
    use Op::{SDiv, SField, SLess, SLessEqual, SMax, SMin, SRem, SShr, SignedToF};
    matches!(op, SDiv | SRem | SShr | SMin | SMax | SLess | SLessEqual | SField | SignedToF)
}

/// Whether its result is the same whether it takes its operands as signed or as unsigned.
fn is_signless(op: Op) -> bool {
    use Op::{Add, And, Equal, Mul, Not, NotEqual, Or, Shl, Sub, Xor};
    matches!(op, Add | Sub | Mul | And | Or | Xor | Not | Shl | Equal | NotEqual)
}

/// The type in which arithmetic, a derivative or a reduction takes its first operand.
#[inline]
pub(crate) fn operand_kind(function: &Function, kinds: &[Kind], instruction: &Instruction) -> Kind {
    let (op, operands) = (applied(instruction), function.operands(instruction));
    let kind = Kind::of(function.type_of(operands[0]), op.definition().operand_class);
    let stays_signed = || {
        let words = if op == Op::Shl { &operands[..1] } else { operands };
        let mut sources = words.iter().filter_map(|operand| operand.instruction()).peekable();
        sources.peek().is_some() && sources.all(|source| kinds[source] == Kind::I32)
    };
    if is_signed(op) || (is_signless(op) && stays_signed()) { Kind::I32 } else { kind }
}

impl Plan {
    pub(super) fn choose_kinds(&mut self, shader: &Shader, position: usize, types: &mut Types) {
        let (interface, function) = (&shader.interface, &shader.functions[position]);
        self.reads.compute(interface, function, |call, position| {
            types.signatures[call.immediate as usize].parameters[position] == Kind::F32
        });
        let reads = &self.reads;
        self.classes.compute(interface, function, reads, |instruction| {
            let kind = match instruction.op {
                Op::Parameter => {
                    types.signatures[position].parameters[instruction.immediate as usize]
                }
                Op::Extract => {
                    let tuple = function.operands(instruction)[0].instruction()?;
                    match function.instructions[tuple] {
                        call @ Instruction { op: Op::Call, .. } => {
                            types.signatures[call.immediate as usize].results
                                [instruction.immediate as usize]
                        }
                        Instruction { op: Op::ReadElement, .. }
                            if !reads.needs_bits(Value::result_of(tuple)) =>
                        {
                            Kind::F32
                        }
                        _ => return None,
                    }
                }
                _ => return None,
            };
            Some(kind.class())
        });
        self.kinds.clear();
        for (index, instruction) in function.instructions.iter().enumerate() {
            let kind = self.kind_of(interface, function, types, index, instruction);
            self.kinds.push(kind);
        }
        self.choose_results(function, &mut types.signatures[position]);
    }

    fn kind_of(
        &self,
        interface: &Interface,
        function: &Function,
        types: &mut Types,
        index: usize,
        instruction: &Instruction,
    ) -> Kind {
        let (op, ty) = (instruction.op, instruction.ty);
        let natural = Kind::of(ty, self.classes.of(Value::result_of(index)));
        match op {
            _ if ty != Type::B32 && op != Op::Call => natural,
            Op::Select | Op::Phi | Op::Shuffle | Op::ReadFirstLane
                if !self.reads.needs_bits(Value::result_of(index)) =>
            {
                Kind::F32
            }
            Op::Extract => match function.operands(instruction)[0].instruction() {
                Some(tuple) if function.instructions[tuple].op != Op::Call => self.kinds[tuple],
                _ => natural,
            },
            Op::Call => {
                types.signatures[instruction.immediate as usize].is_fixed = true;
                natural
            }
            Op::ReadElement if !self.reads.needs_bits(Value::result_of(index)) => Kind::F32,
            Op::ReadElement | Op::AtomicElement => {
                let element = &mut types.elements[usize::from(instruction.resource().0)];
                *element = if *element == Kind::F32 { Kind::U32 } else { *element };
                *element
            }
            Op::Input | Op::ReadOutput => types.port(instruction.varying()).kind,
            Op::Sample | Op::Gather | Op::TexelLoad => {
                match &interface[instruction.resource()].kind {
                    ResourceKind::Texture(texture) => texture.scalar.into(),
                    _ => natural,
                }
            }
            Op::FToSigned => Kind::I32,
            Op::SignedToF => natural,
            _ if is_signed(applied(instruction)) || is_signless(applied(instruction)) => {
                operand_kind(function, &self.kinds, instruction)
            }
            _ => natural,
        }
    }

    /// A result is a float if every `return` gives a float or a constant, and some give a float.
    fn choose_results(&self, function: &Function, signature: &mut Signature) {
        for (position, result) in signature.results.iter_mut().enumerate() {
            let returns = function.instructions.iter().filter(|it| it.op == Op::Return);
            let mut sources =
                returns.filter_map(|it| function.operands(it)[position].instruction()).peekable();
            let is_float =
                sources.peek().is_some() && sources.all(|source| self.kinds[source] == Kind::F32);
            if is_float && !signature.is_fixed {
                *result = Kind::F32;
            }
        }
    }
}
