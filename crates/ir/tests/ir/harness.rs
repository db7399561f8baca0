//! Builds a compute shader whose threads each have their own inputs and outputs, and runs it.

use shadelift_ir::interface::{BuiltIn, Resource, ResourceKind};
use shadelift_ir::interpret::{Bindings, Settings, dispatch};
use shadelift_ir::rewrite::{self, Pass};
use shadelift_ir::{
    Builder, Instruction, Interface, Op, Place, ResourceId, Result, Shader, Type, Value, term,
    text, verify,
};

pub const THREADS: usize = 8;

/// One input or output, in each thread.
pub type Row = [u64; THREADS];

const INPUT: ResourceId = ResourceId(0);
const OUTPUT: ResourceId = ResourceId(1);
const TRACE_FACTOR: u64 = 0x0100_0000_01b3;

pub fn begin(builder: &mut Builder) {
    builder.begin(Interface::default());
    builder.interface.modes.workgroup_size = Some([THREADS as u32, 1, 1]);
    let buffer = |name| Resource::new(name, ResourceKind::StorageBuffer { stride: None });
    builder.add_resource(buffer("input"));
    builder.add_resource(Resource { writable: true, ..buffer("output") });
}

fn place(builder: &mut Builder, resource: ResourceId, row: usize) -> Place {
    let thread = builder.built_in(BuiltIn::LocalIndex, 0);
    let column = builder.binary_with(Op::Mul, thread, size_of::<u64>() as u64);
    Place::new(resource, builder.binary_with(Op::Add, column, (row * size_of::<Row>()) as u64))
}

pub fn input(builder: &mut Builder, row: usize, ty: Type) -> Value {
    let place = place(builder, INPUT, row);
    builder.load(place, ty)
}

pub fn output(builder: &mut Builder, row: usize, mut value: Value) {
    if builder.type_of(value) == Type::B1 {
        value = builder.resize(Type::B32, value);
    }
    let place = place(builder, OUTPUT, row);
    builder.store(place, &[value]);
}

/// Mixes `value` into the first output, which so tells what ran and in which order.
pub fn trace(builder: &mut Builder, value: Value) {
    let place = place(builder, OUTPUT, 0);
    let (before, wide) = (builder.load(place, Type::B64), builder.resize(Type::B64, value));
    let (scaled, step) =
        (builder.binary_with(Op::Mul, before, TRACE_FACTOR), builder.binary_with(Op::Add, wide, 1));
    let after = builder.add(scaled, step);
    builder.store(place, &[after]);
}

/// What [`trace`] makes of the first output.
pub fn traced(before: u64, value: u64) -> u64 {
    before.wrapping_mul(TRACE_FACTOR).wrapping_add(value).wrapping_add(1)
}

fn run(shader: &Shader, inputs: &[Row], rows: usize) -> Result<Vec<Row>> {
    verify(shader)?;
    let mut bindings = Bindings::default();
    bindings.bind_buffer(
        "input",
        inputs.iter().flatten().flat_map(|bits| bits.to_le_bytes()).collect(),
    );
    let output = bindings.bind_buffer("output", vec![0; rows * size_of::<Row>()]);
    dispatch(
        shader,
        &mut bindings,
        [1; 3],
        &Settings { step_limit: 1 << 24, ..Settings::default() },
    )?;
    let cells: Vec<u64> =
        bindings.bytes(output).as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
    Ok(cells.as_chunks().0.to_vec())
}

/// A pass that changes no instruction.
struct Unchanged {
    copies: bool,
    splits: bool,
}

impl Pass for Unchanged {
    fn replace(&mut self, _: &mut Builder, _: &Instruction, _: &[Value]) -> Result<Option<Value>> {
        Ok(None)
    }

    fn keeps_variables(&self) -> bool {
        self.copies
    }

    fn splits(&self, _: Type) -> bool {
        self.splits
    }
}

/// A pass that says each 32-bit operation in another way: by one instruction, or in a branch or a loop.
struct Roundabout {
    turn: u64,
}

impl Pass for Roundabout {
    fn replace(
        &mut self,
        builder: &mut Builder,
        instruction: &Instruction,
        operands: &[Value],
    ) -> Result<Option<Value>> {
        self.turn += 1;
        let is_word = instruction.op.is_arithmetic() && instruction.ty == Type::B32;
        Ok(match self.turn % 5 {
            0 => None,
            1 if is_word => {
                let thread = builder.built_in(BuiltIn::LocalIndex, 0);
                let (is_first, result) =
                    (builder.is_zero(thread), builder.unset_variable(Type::B32));
                builder.dispatch(thread, 2, &mut |builder, _| {
                    let value = builder.emit(*instruction, operands);
                    builder.set(result, value);
                });
                let (chosen, again) = (builder.get(result), builder.emit(*instruction, operands));
                Some(builder.select(is_first, chosen, again))
            }
            2 if is_word => {
                let value = builder.emit(*instruction, operands);
                term::compute(builder, &[value], |[value, ..]| {
                    let [sum, _] = term::repeat(value.like(2), [!value, value], |[sum, kept]| {
                        [sum ^ kept, kept]
                    });
                    Some(!sum)
                })
            }
            _ => Some(builder.emit(*instruction, operands)),
        })
    }
}

/// Checks the outputs of a shader as it is and after each kind of pass, and that its text reads back.
pub fn check(
    builder: &mut Builder,
    mut shader: Shader,
    inputs: &[Row],
    expected: &[Row],
    seed: u64,
) {
    let listing = text::print(&shader);
    let read_back = text::parse(listing.as_bytes()).map(|parsed| text::print(&parsed));
    assert_eq!(read_back.ok().as_ref(), Some(&listing), "seed {seed}:\n{listing}");
    for step in ["built", "edited", "copied", "copied in words", "edited roundabout"] {
        let outcome = match step {
            "built" => Ok(()),
            "edited roundabout" => {
                rewrite::apply(&mut shader, builder, &mut Roundabout { turn: seed })
            }
            _ => {
                let mut pass =
                    Unchanged { copies: step != "edited", splits: step.ends_with("words") };
                rewrite::apply(&mut shader, builder, &mut pass)
            }
        };
        outcome.unwrap();
        let outputs = run(&shader, inputs, expected.len());
        assert!(
            outputs.as_deref().is_ok_and(|outputs| outputs == expected),
            "seed {seed}, {step}:\n{}\nfrom {inputs:x?}\ngave {outputs:x?}\n not {expected:x?}",
            text::print(&shader)
        );
    }
    builder.recycle(shader);
}
