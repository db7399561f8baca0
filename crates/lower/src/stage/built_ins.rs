//! Built-in values and interpolation that the host lacks, the flip of the position, and flags for culling.

use shadelift_ir::interface::{
    BuiltIn, Direction, Note, NoteKind, OverrideSource, Primitive, RuntimeValue, Slot, Stage,
    Varying,
};
use shadelift_ir::options::{Api, Feature};
use shadelift_ir::{
    Builder, Error, Host, Instruction, Interface, Op, Result, Shader, Type, Value, VaryingId,
    rewrite,
};

use super::interpolation::{INTERPOLATIONS, estimate};
use crate::Context;

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    let (host, flips) = (context.host, context.options.flip_y);
    check_point_size(shader, context)?;
    let point_size = add_point_size(&mut shader.interface, context);
    let changes = |varying: &Varying| match varying.slot {
        Slot::BuiltIn(BuiltIn::Position) => flips || point_size.is_some(),
        Slot::BuiltIn(BuiltIn::PixelPosition) => varying.is_per_sample(),
        Slot::BuiltIn(BuiltIn::CullPrimitive | BuiltIn::Depth) => true,
        slot => is_missing(slot, host),
    };
    let estimates =
        !host.has(Feature::InterpolationFunctions) && shader.census().has_any(&INTERPOLATIONS);
    if !estimates && !shader.interface.varyings.iter().any(changes) {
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
                (Op::Input, Some(Slot::BuiltIn(BuiltIn::PixelPosition)))
                    if builder.interface[instruction.varying()].is_per_sample() =>
                {
                    Some(position_of_sample(builder, instruction.varying()))
                }
                (Op::Output, Some(Slot::BuiltIn(BuiltIn::Position))) => {
                    if let Some(size) = point_size {
                        let one = builder.f32(1.0);
                        builder.output(size, operands[0], &[one]);
                    }
                    flips.then(|| flip(builder, instruction, operands))
                }
                (Op::Output, Some(Slot::BuiltIn(BuiltIn::CullPrimitive))) => {
                    Some(cull(builder, instruction.varying(), operands))
                }
                (Op::Output, Some(Slot::BuiltIn(BuiltIn::Depth))) => {
                    depth_without_nan(builder, instruction.varying(), operands)
                }
                (op, _) if estimates && INTERPOLATIONS.contains(&op) => {
                    Some(estimate(builder, instruction, operands))
                }
                _ => None,
            })
        },
    )
}

/// WebGPU draws every point one pixel wide.
fn check_point_size(shader: &mut Shader, context: &Context<'_>) -> Result<()> {
    let size = shader.interface.find_built_in(Direction::Output, BuiltIn::PointSize);
    let Some(size) = size.filter(|_| context.host.api == Api::WebGpu) else { return Ok(()) };
    let entry = shader.entry();
    let is_one =
        |&value: &Value| value.is_none() || entry.constant(value) == Some(1_f32.to_bits().into());
    let is_write = |it: &&Instruction| it.op == Op::Output && it.varying() == size;
    if entry.landmarks().filter(is_write).all(|write| entry.operands(write)[1..].iter().all(is_one))
    {
        return Ok(());
    }
    if !context.options.allow_one_pixel_points {
        return Err(Error::unsupported(
            "WebGPU has no size of points: set `allow_one_pixel_points` if they may lose it, or none are drawn",
        ));
    }
    let message = "points are one pixel wide, whatever size the shader gives them";
    shader.interface.notes.push(Note::new(NoteKind::Approximation, message, None));
    Ok(())
}

/// Declares the size of points beside the position, if the host needs one and the shader has none.
fn add_point_size(interface: &mut Interface, context: &Context<'_>) -> Option<VaryingId> {
    let may_write = matches!(interface.stage, Stage::Vertex | Stage::Mesh)
        || context.host.has(Feature::GeometryPointSize);
    let is_needed = context.options.draws_points
        && may_write
        && context.host.api != Api::WebGpu
        && interface.modes.geometry.is_none_or(|geometry| geometry.output == Primitive::Points)
        && interface.find_built_in(Direction::Output, BuiltIn::PointSize).is_none();
    let position =
        interface.find_built_in(Direction::Output, BuiltIn::Position).filter(|_| is_needed)?;
    let mut size = Varying::built_in(Direction::Output, BuiltIn::PointSize);
    (size.array, size.stream) = (interface[position].array, interface[position].stream);
    let id = VaryingId(interface.varyings.len().try_into().ok()?);
    interface.varyings.push(size);
    Some(id)
}

/// Hosts run a shader for each sample if it reads the sample's number, and not for its position alone.
fn position_of_sample(builder: &mut Builder, position: VaryingId) -> Value {
    let sample = builder.built_in(BuiltIn::SampleIndex, 0);
    let is_sample = builder.binary_with(Op::NotEqual, sample, u32::MAX.into());
    let components = [0, 1, 2, 3].map(|component| {
        let value = builder.input(position, Value::NONE, component);
        builder.keep_if(is_sample, value)
    });
    builder.bundle(&components)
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

/// A depth of NaN is the least one, which hosts do not promise.
fn depth_without_nan(
    builder: &mut Builder,
    output: VaryingId,
    operands: &[Value],
) -> Option<Value> {
    let depth = operands.get(1)?.present()?;
    builder.function().operands_of(depth, Op::FSaturate).is_none().then(|| {
        let is_nan = builder.is_nan(depth);
        let depth = builder.replace_if(is_nan, 0, depth);
        builder.output(output, Value::NONE, &[depth]);
        Value::NONE
    })
}

/// Stores a constant in each arm, since lavapipe 26 aborts on a flag that differs between threads.
fn cull(builder: &mut Builder, flags: VaryingId, operands: &[Value]) -> Value {
    if let [primitive, is_culled] = *operands
        && is_culled.is_some()
    {
        let [no, yes] = [false, true].map(|truth| builder.bool(truth));
        builder.begin_if(is_culled);
        builder.output(flags, primitive, &[yes]);
        builder.begin_else();
        builder.output(flags, primitive, &[no]);
        builder.end_if();
    }
    Value::NONE
}
