//! Built-in values and interpolation that the host lacks, and the flip of the position.

use shadelift_ir::interface::{BuiltIn, NoteKind, OverrideSource, RuntimeValue, Slot};
use shadelift_ir::options::Feature;
use shadelift_ir::{Builder, Flags, Host, Instruction, Op, Result, Shader, Type, Value, rewrite};

use crate::Context;

const INTERPOLATIONS: [Op; 3] = [Op::InputAtCentroid, Op::InputAtSample, Op::InputAtOffset];

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    let (host, flips) = (context.host, context.options.flip_y);
    let changes =
        |slot: Slot| is_missing(slot, host) || (flips && slot == Slot::BuiltIn(BuiltIn::Position));
    let estimates =
        !host.has(Feature::InterpolationFunctions) && shader.census().has_any(&INTERPOLATIONS);
    if !estimates && !shader.interface.varyings.iter().any(|varying| changes(varying.slot)) {
        return Ok(());
    }
    rewrite::apply(
        shader,
        context.builder,
        &mut |builder: &mut Builder, instruction: &Instruction, operands: &[Value]| {
            let slot =
                instruction.op.has_varying().then(|| builder.interface[instruction.varying()].slot);
            Ok(match (instruction.op, slot) {
                (Op::Input, Some(Slot::BuiltIn(built_in)))
                    if is_missing(Slot::BuiltIn(built_in), host) =>
                {
                    Some(supply(builder, built_in))
                }
                (Op::Output, Some(Slot::BuiltIn(BuiltIn::Position))) if flips => {
                    Some(flip(builder, instruction, operands))
                }
                (op, _) if estimates && INTERPOLATIONS.contains(&op) => {
                    Some(estimate(builder, instruction, operands))
                }
                _ => None,
            })
        },
    )
}

fn is_missing(slot: Slot, host: &Host) -> bool {
    match slot {
        Slot::BuiltIn(BuiltIn::BaseVertex | BuiltIn::BaseInstance) => {
            !host.has(Feature::DrawParameters)
        }
        _ => slot == Slot::BuiltIn(BuiltIn::WorkgroupSize),
    }
}

fn supply(builder: &mut Builder, built_in: BuiltIn) -> Value {
    let components = match built_in {
        BuiltIn::BaseVertex => [builder.runtime_value(RuntimeValue::BaseVertex); 3],
        BuiltIn::BaseInstance => [builder.runtime_value(RuntimeValue::BaseInstance); 3],
        _ => workgroup_size(builder),
    };
    builder.bundle(&components)
}

/// The workgroup's size: constants, or the overrides that set it.
pub(crate) fn workgroup_size(builder: &mut Builder) -> [Value; 3] {
    [0, 1, 2].map(|axis| {
        let interface = &builder.interface;
        match interface
            .overrides
            .iter()
            .position(|it| it.source == OverrideSource::WorkgroupSize(axis))
        {
            Some(index) => builder
                .emit(Instruction::new(Op::Override, Type::B32).with_immediate(index as u32), &[]),
            None => {
                builder.u32(interface.modes.workgroup_size.map_or(1, |size| size[axis as usize]))
            }
        }
    })
}

fn flip(builder: &mut Builder, instruction: &Instruction, operands: &[Value]) -> Value {
    const Y: usize = 2;
    let mut operands = operands.to_vec();
    if let Some(y) = operands.get_mut(Y).filter(|y| y.is_some()) {
        *y = builder.unary(Op::FNeg, *y);
    }
    builder.emit(*instruction, &operands)
}

/// The input where it is declared to be interpolated, moved along its derivatives if an offset is asked for.
fn estimate(builder: &mut Builder, instruction: &Instruction, operands: &[Value]) -> Value {
    let (varying, has_offset) = (instruction.varying(), instruction.op == Op::InputAtOffset);
    let message = if has_offset {
        "interpolation at an offset is estimated from derivatives"
    } else {
        "interpolation at the centroid or at a sample gives the input as it is declared"
    };
    builder.note(NoteKind::Approximation, message);
    builder.float_flags = Flags::CONTRACT;
    let count = builder.interface[varying].components;
    let estimate_component = |component: u32| {
        let declared = builder.input(varying, Value::NONE, component);
        let steps = [Op::DerivativeXFine, Op::DerivativeYFine]
            .into_iter()
            .zip(operands)
            .filter(|_| has_offset);
        steps.fold(declared, |sum, (derivative, &distance)| {
            let slope = builder.unary(derivative, declared);
            let change = builder.binary(Op::FMul, slope, distance);
            builder.binary(Op::FAdd, sum, change)
        })
    };
    let components: Vec<Value> = (0..count.into()).map(estimate_component).collect();
    builder.bundle(&components)
}
