//! Fits a stage's inputs and outputs to the attributes, the targets and the stage that are next to it.

use shadelift_ir::interface::{Direction, Scalar, Slot, Stage, Varying};
use shadelift_ir::options::{Api, Boundary, Feature};
use shadelift_ir::{
    Builder, Error, Instruction, Op, Options, Result, Shader, Type, Value, rewrite,
};

use crate::Context;

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    // A Direct3D stage does not know whether the one before it writes more of a register than it reads.
    let may_be_narrower = |input: &Varying| {
        matches!(input.slot, Slot::Location { component, .. } if component + input.components < 4)
            && (input.direction, input.register.is_some()) == (Direction::Input, true)
    };
    if shader.interface.stage != Stage::Vertex
        && context.host.api != Api::WebGpu
        && context.options.dxbc.boundaries[0] == Boundary::Apart
        && shader.interface.varyings.iter().any(may_be_narrower)
    {
        context.take(Feature::NarrowerInputs);
    }
    retype(shader, context.builder, context.options)
}

/// Declares attributes and colours with the kind of number that the options give their formats.
///
/// Values have no type, so their bits pass as they are. Only an input that is no register is converted
/// from an integer to a float, as Metal does.
pub(crate) fn retype(shader: &mut Shader, builder: &mut Builder, options: &Options) -> Result<()> {
    let (direction, types) = match shader.interface.stage {
        Stage::Vertex => (Direction::Input, &options.attribute_types),
        Stage::Pixel => (Direction::Output, &options.target_types),
        _ => return Ok(()),
    };
    if types.is_empty() {
        return Ok(());
    }
    if types.values().any(|&scalar| scalar == Scalar::Bool) {
        return Err(Error::malformed("`attribute_types` and `target_types` cannot hold `bool`"));
    }
    let mut converted = Vec::new();
    for id in shader.interface.varying_ids() {
        let varying = &mut shader.interface[id];
        let location = match varying.slot {
            _ if varying.direction != direction => continue,
            Slot::Location { location, .. } => location,
            Slot::SecondBlendSource => 0,
            _ => continue,
        };
        let Some(&scalar) = types.get(&location).filter(|&&it| it != varying.scalar) else {
            continue;
        };
        if (direction, varying.register, varying.scalar) == (Direction::Input, None, Scalar::Float)
        {
            converted.push(id);
        }
        varying.scalar = scalar;
    }
    if converted.is_empty() {
        return Ok(());
    }
    let mut convert = |builder: &mut Builder, instruction: &Instruction, _: &[Value]| {
        let id = instruction.varying();
        Ok((instruction.op == Op::Input && converted.contains(&id)).then(|| {
            let Varying { scalar, components, .. } = builder.interface[id];
            let op = if scalar == Scalar::Sint { Op::SignedToF } else { Op::UnsignedToF };
            let floats: Vec<Value> = (0..components.into())
                .map(|component| {
                    let integer = builder.input(id, Value::NONE, component);
                    builder.convert(op, Type::B32, integer)
                })
                .collect();
            builder.bundle(&floats)
        }))
    };
    rewrite::apply(shader, builder, &mut convert)
}
