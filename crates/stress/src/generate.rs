//! Turns any bytes into a sound IR program: every arithmetic operation at every width, memory of each
//! kind, atomics, barriers, wave operations and derivatives, under any nesting of control flow.

use fastrand::Rng;
use shadelift::{Options, Translator};
use shadelift_ir::interface::{BuiltIn, Resource, ResourceKind, Space, Stage};
use shadelift_ir::{
    AtomicOp, BarrierScope, Builder, Class, Flags, Instruction, Interface, Label, Op, Place,
    Reduction, ResourceId, Shader, Signature, Type, Value, Variable, text,
};

use crate::case::{Case, Settings, refusable};

const TYPES: [Type; 5] = [Type::B32, Type::B64, Type::B16, Type::B8, Type::B1];
const INTEGERS: &[Type] = &[Type::B32, Type::B32, Type::B64, Type::B16, Type::B8];
const FLOATS: &[Type] = &[Type::B32, Type::B32, Type::B16, Type::B64];
const RESULTS: ResourceId = ResourceId(0);

/// The body of the structured fuzz target: two bytes of [`Settings`], then the choices.
pub fn fuzz(input: &[u8]) {
    let Some((settings, choices)) = Settings::split(input) else { return };
    let case = Case::new(Vec::new(), Options::default(), settings);
    crate::on_small_stack(|| {
        let shader = program(choices);
        shadelift_ir::verify(&shader).expect("the builder makes sound code");
        let (mut translator, host) = (Translator::new(), case.profile());
        refusable(translator.emit(shader.clone(), &host, &case.options));
        crate::bounds::check(shader, &host, &case.options, &mut translator);
    });
}

/// A random program, as text.
pub fn case(random: &mut Rng, settings: Settings) -> Case {
    let mut choices = vec![0; random.usize(16..400)];
    random.fill(&mut choices);
    as_text(&choices, settings)
}

/// The program that [`fuzz`] makes of an input, as text.
pub fn case_from_fuzzer(input: &[u8]) -> Option<Case> {
    Settings::split(input).map(|(settings, choices)| as_text(choices, settings))
}

fn as_text(choices: &[u8], settings: Settings) -> Case {
    Case::new(text::print(&program(choices)).into_bytes(), Options::default(), settings)
}

fn program(choices: &[u8]) -> Shader {
    let mut generator = Generator::new(choices);
    while !generator.choices.0.is_empty() {
        generator.statement();
    }
    while !generator.open.is_empty() {
        generator.close();
    }
    for ty in TYPES {
        let value = generator.variable_value(ty);
        generator.publish(value);
    }
    generator.builder.finish().expect("the program is within every limit")
}

/// Bytes that each decide something. After their end, every choice is the first.
struct Choices<'a>(&'a [u8]);

impl Choices<'_> {
    fn below(&mut self, bound: usize) -> usize {
        self.0.split_off_first().map_or(0, |&byte| usize::from(byte) % bound)
    }

    fn among<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Construct {
    Then,
    Else,
    Loop(Label),
    Block(Label),
}

struct Generator<'a> {
    choices: Choices<'a>,
    builder: Builder,
    /// The values in scope, the newest last.
    values: Vec<Value>,
    /// One for each of `TYPES`. They carry values out of constructs and round loops.
    variables: Vec<Variable>,
    /// Each with the length of `values` at its start.
    open: Vec<(Construct, usize)>,
}

impl<'a> Generator<'a> {
    fn new(choices: &'a [u8]) -> Self {
        let (mut choices, mut builder) = (Choices(choices), Builder::default());
        builder.begin(Interface::default());
        let is_pixel = choices.below(4) == 3;
        let storage = |name| Resource::new(name, ResourceKind::StorageBuffer { stride: None });
        let memory = |name, space, size| Resource::new(name, ResourceKind::Memory { space, size });
        for resource in [
            Resource { writable: true, ..storage("results") },
            storage("input"),
            Resource::new("uniform", ResourceKind::UniformBuffer { size: 64, is_indexed: true }),
            Resource::new("table", ResourceKind::Table { words: vec![3, 1, 4, 1, 5] }),
            memory("private", Space::Private, choices.among(&[16, 4, 100])),
        ] {
            builder.add_resource(resource);
        }
        builder.interface.modes.wave_size = choices.among(&[None, Some(32), Some(64)]);
        let first = if is_pixel {
            builder.interface.stage = Stage::Pixel;
            builder.built_in(BuiltIn::PixelPosition, 0)
        } else {
            let sizes = [[64, 1, 1], [1, 1, 1], [8, 8, 2], [5, 3, 1]];
            builder.interface.modes.workgroup_size = Some(choices.among(&sizes));
            let bytes = choices.among(&[256, 4, 64 << 10]);
            builder.add_resource(memory("shared", Space::Workgroup, bytes));
            builder.built_in(BuiltIn::GlobalId, 0)
        };
        let mut values = Vec::new();
        for ty in TYPES {
            let is_bit = ty == Type::B1;
            values.push(if is_bit { builder.is_zero(first) } else { builder.resize(ty, first) });
        }
        let variables = values.iter().map(|&value| builder.variable(value)).collect();
        Self { choices, builder, values, variables, open: Vec::new() }
    }

    fn is_pixel(&self) -> bool {
        self.builder.interface.stage == Stage::Pixel
    }

    fn variable(&self, ty: Type) -> Variable {
        self.variables[TYPES.iter().take_while(|&&other| other != ty).count()]
    }

    fn variable_value(&mut self, ty: Type) -> Value {
        self.builder.get(self.variable(ty))
    }

    fn operand(&mut self, ty: Type) -> Value {
        let age = match self.choices.below(8) {
            7 => return self.variable_value(ty),
            5 | 6 => return self.constant(ty),
            age => age,
        };
        let recent = self.values.iter().rev().filter(|&&value| self.builder.type_of(value) == ty);
        recent.take(age + 1).last().copied().expect("the first values have every type")
    }

    fn constant(&mut self, ty: Type) -> Value {
        let small = self.choices.below(70) as u64;
        let infinity =
            if ty >= Type::B16 { shadelift_ir::float::encode(ty, f64::INFINITY) } else { 0 };
        let edges =
            [small, small, 0, !small, ty.sign_bit(), ty.mask() >> 1, infinity, infinity >> 1];
        let bits = self.choices.among(&edges);
        self.builder.constant(ty, bits)
    }

    fn keep(&mut self, value: Value) {
        self.values.push(value);
        if self.choices.below(2) == 0 {
            self.builder.set(self.variable(self.builder.type_of(value)), value);
        }
    }

    fn publish(&mut self, mut value: Value) {
        if self.builder.type_of(value) == Type::B1 {
            value = self.builder.resize(Type::B32, value);
        }
        let offset = self.operand(Type::B32);
        self.builder.store(Place::new(RESULTS, offset), &[value]);
    }

    fn statement(&mut self) {
        match self.choices.below(20) {
            0..=6 => self.arithmetic(),
            7 => self.comparison(),
            8 => self.publish(self.values[self.values.len() - 1]),
            9 | 10 => self.access(),
            11 => self.atomic(),
            12 => self.stage_operation(),
            13 => self.wave_operation(),
            14 | 15 => self.begin(),
            16 => self.exit(),
            _ => self.close(),
        }
    }

    fn comparison(&mut self) {
        let op = self.choices.among(&[Op::Equal, Op::ULess, Op::SLessEqual, Op::FLess]);
        let (left, right) = (self.operand(Type::B32), self.operand(Type::B32));
        let value = self.builder.binary(op, left, right);
        self.keep(value);
    }

    fn arithmetic(&mut self) {
        use Type::{B1, B16, B32, B64};
        let op = self.choices.among(&Op::ALL[..=Op::FToHalfTowardZero as usize]);
        let types_of = |class| if class == Class::Float { FLOATS } else { INTEGERS };
        let ty = self.choices.among(match op {
            Op::And | Op::Or | Op::Xor | Op::Not | Op::Select => &TYPES,
            Op::UField | Op::SField | Op::InsertField | Op::Pack | Op::FToHalfTowardZero => &[B32],
            Op::High => &[B64],
            _ if op.is_transcendental() => &[B32, B16],
            _ => types_of(op.definition().operand_class),
        });
        let other = self.choices.among(types_of(op.definition().result_class));
        let (types, result): (&[Type], Type) = match (op, op.signature()) {
            (Op::Select, _) => (&[B1, ty, ty], ty),
            (Op::Pack, _) => (&[B32, B32], B64),
            (Op::FToHalfTowardZero, _) => (&[B32], B16),
            (Op::ZeroExtend | Op::SignExtend, _) if other <= ty => return,
            (Op::Truncate, _) if other >= ty => return,
            (Op::FConvert, _) if other == ty => return,
            (_, Signature::Convert) => (&[ty], other),
            (_, Signature::Count) => (&[ty], B32),
            (_, Signature::Shift) => (&[ty, B32], ty),
            (_, Signature::Compare) => (&[ty, ty], B1),
            (_, Signature::Binary | Signature::Commutative) => (&[ty; 2], ty),
            (_, Signature::Ternary) => (&[ty; 3], ty),
            (_, Signature::Quaternary) => (&[ty; 4], ty),
            _ => (&[ty], ty),
        };
        let operands: Vec<Value> = types.iter().map(|&ty| self.operand(ty)).collect();
        let flags = if op.is_float() { self.float_flags() } else { Flags::NONE };
        let value = self.builder.emit(Instruction::new(op, result).with_flags(flags), &operands);
        self.keep(value);
    }

    fn float_flags(&mut self) -> Flags {
        self.choices.among(&[
            Flags::NONE,
            Flags::CONTRACT,
            Flags::KEEP_NAN,
            Flags::FLUSH,
            Flags::RELAXED,
        ])
    }

    fn place(&mut self, resource: ResourceId) -> Place {
        let offset = self.operand(Type::B32);
        Place { alignment: self.choices.among(&[4, 1, 2, 8, 16]), ..Place::new(resource, offset) }
    }

    fn access(&mut self) {
        let resource =
            ResourceId(self.choices.below(self.builder.interface.resources.len()) as u16);
        let (place, ty) = (self.place(resource), self.choices.among(INTEGERS));
        let count = 1 + self.choices.below(4);
        if self.builder.interface[resource].writable && self.choices.below(2) == 0 {
            let values: Vec<Value> = (0..count).map(|_| self.operand(ty)).collect();
            return self.builder.store(place, &values);
        }
        let tuple = self.builder.load_tuple(place, ty, count);
        let value = self.builder.extract(tuple, self.choices.below(count) as u32);
        self.keep(value);
    }

    fn atomic(&mut self) {
        let last = ResourceId(self.builder.interface.resources.len() as u16 - 1);
        let resource = if self.is_pixel() { RESULTS } else { self.choices.among(&[RESULTS, last]) };
        let (place, op) = (self.place(resource), self.choices.among(&AtomicOp::ALL));
        let ty = self.choices.among(&[Type::B32, Type::B32, Type::B32, Type::B64]);
        let [operand, comparand] =
            [0, 1].map(
                |position| {
                    if position < op.operand_count() { self.operand(ty) } else { Value::NONE }
                },
            );
        let old = self.builder.atomic(op, place, ty, operand, comparand);
        if op != AtomicOp::Store {
            self.keep(old);
        }
    }

    fn stage_operation(&mut self) {
        if !self.is_pixel() {
            let memory =
                self.choices.among(&[BarrierScope::SHARED_MEMORY, BarrierScope::RESOURCES]);
            return self.builder.barrier(BarrierScope::WORKGROUP | memory);
        }
        match self.choices.among(&[Op::Demote, Op::DerivativeXFine, Op::DerivativeYCoarse]) {
            Op::Demote => self.builder.effect(Op::Demote, 0, &[]),
            op => {
                let operand = self.operand(Type::B32);
                let value = self.builder.emit(Instruction::new(op, Type::B32), &[operand]);
                self.keep(value);
            }
        }
    }

    fn wave_operation(&mut self) {
        let Some(lanes) = self.builder.interface.modes.wave_size else { return };
        let (ty, condition) = (self.choices.among(INTEGERS), self.operand(Type::B1));
        let (operand, word) = (self.operand(ty), self.operand(Type::B32));
        let value = match self.choices.below(6) {
            0 => self.builder.ballot(condition, self.choices.below(lanes as usize / 32) as u32),
            1 => self.builder.lane_bit(word, if lanes > 32 { word } else { Value::NONE }),
            2 => self.builder.unary(Op::Any, condition),
            3 => self.builder.unary(Op::ReadFirstLane, operand),
            4 => self.builder.binary(Op::Shuffle, operand, word),
            _ => {
                let op = self.choices.among(&[Op::Reduce, Op::InclusiveScan, Op::ExclusiveScan]);
                let reduces = |op: &Op| Reduction(*op).identity(Type::B32).is_some();
                let combiners: Vec<Op> = Op::ALL.iter().copied().filter(reduces).collect();
                let combine = self.choices.among(&combiners);
                self.builder.reduce(op, combine, if combine.is_float() { word } else { operand })
            }
        };
        self.keep(value);
    }

    fn begin(&mut self) {
        let construct = match self.choices.below(4) {
            0 => Construct::Block(self.builder.begin_block()),
            1 => Construct::Loop(self.builder.begin_loop()),
            _ => {
                let condition = self.operand(Type::B1);
                self.builder.begin_if(condition);
                Construct::Then
            }
        };
        self.open.push((construct, self.values.len()));
    }

    fn exit(&mut self) {
        let condition = self.operand(Type::B1);
        let is_conditional = self.choices.below(8) != 7;
        if is_conditional {
            self.builder.begin_if(condition);
        }
        match self.open.get(self.choices.below(self.open.len() + 1)).map(|(open, _)| *open) {
            Some(Construct::Loop(label)) if self.choices.below(2) == 1 => {
                self.builder.continue_at(label);
            }
            Some(Construct::Loop(label) | Construct::Block(label)) => {
                self.builder.break_from(label)
            }
            _ if is_conditional => self.builder.return_values(&[]),
            _ => {}
        }
        if is_conditional {
            self.builder.end_if();
        }
    }

    fn close(&mut self) {
        let Some((construct, values)) = self.open.pop() else { return };
        match construct {
            Construct::Then if self.choices.below(2) == 1 => {
                self.builder.begin_else();
                self.open.push((Construct::Else, values));
            }
            Construct::Then | Construct::Else => self.builder.end_if(),
            Construct::Block(_) => self.builder.end_block(),
            Construct::Loop(label) => {
                let condition = self.operand(Type::B1);
                self.builder.break_if(label, condition);
                self.builder.end_loop();
            }
        }
        self.values.truncate(values);
    }
}
