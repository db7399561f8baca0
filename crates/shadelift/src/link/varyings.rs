//! Makes two stages declare the same thing at each location between them.
//!
//! IR values have no type, so giving a varying another kind of number or more components changes no code.

use shadelift_ir::analysis::Usage;
use shadelift_ir::interface::{BuiltIn, Direction, Interpolation, Rate, Slot, Stage, Varying};
use shadelift_ir::options::Api;
use shadelift_ir::{Builder, Instruction, Interface, Shader, Value, VaryingId, rewrite};

use crate::{Error, Host, Result};

/// How an input finds its output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Matching {
    /// As in Metal: by name, in either case, or by place without one. An input needs an output.
    Names,
    /// As in Direct3D: by register and component, whatever the names. An input that has no output is 0.
    Registers,
}

fn location(varying: &Varying) -> Option<u32> {
    match varying.slot {
        Slot::Location { location, .. } => Some(location),
        _ => None,
    }
}

fn component(varying: &Varying) -> Option<u8> {
    match varying.slot {
        Slot::Location { component, .. } => Some(component),
        _ => None,
    }
}

/// The output that a located input reads.
fn source(producer: &Interface, input: &Varying, matching: Matching) -> Option<usize> {
    // Of a geometry shader's streams, only the one with the position goes on.
    let position = producer.find_built_in(Direction::Output, BuiltIn::Position);
    let stream = position.map_or(0, |position| producer[position].stream);
    producer.varyings.iter().position(|output| {
        let is_same = match matching {
            Matching::Registers => {
                (output.register, component(output)) == (input.register, component(input))
            }
            _ if output.name.is_empty() || input.name.is_empty() => output.slot == input.slot,
            _ => output.name.eq_ignore_ascii_case(&input.name),
        };
        // A patch constant and a control point may have the same name or register.
        is_same
            && (output.rate == Rate::Patch) == (input.rate == Rate::Patch)
            && (output.direction, output.stream) == (Direction::Output, stream)
            && location(output).is_some()
    })
}

/// Whether each input that a Direct3D stage reads is the start of an output of its own kind, and the
/// host lets it be read as that.
pub(super) fn elements_fit(producer: &Interface, consumer: &Shader, host: &Host) -> bool {
    use BuiltIn::{ClipDistance, CullDistance, Position};
    let (usage, interface) = (Usage::of(consumer), &consumer.interface);
    let used = interface.varying_ids().filter(|&id| usage.has_varying(id)).map(|id| &interface[id]);
    used.filter(|it| it.direction == Direction::Input).all(|input| match input.slot {
        Slot::BuiltIn(ClipDistance) if host.api == Api::WebGpu => false,
        Slot::BuiltIn(built_in @ (Position | ClipDistance | CullDistance)) => {
            producer.find_built_in(Direction::Output, built_in).is_some_and(|id| {
                (producer[id].register, producer[id].components)
                    == (input.register, input.components)
            })
        }
        Slot::Location { .. } => {
            source(producer, input, Matching::Registers).is_some_and(|source| {
                let output = &producer.varyings[source];
                output.scalar == input.scalar && output.components >= input.components
            })
        }
        _ => true,
    })
}

/// Whether a geometry shader writes the register in which a pixel shader expects its facing.
pub(super) fn writes_facing(producer: &Interface, consumer: &Interface) -> bool {
    let Some(facing) = consumer.find_built_in(Direction::Input, BuiltIn::FrontFacing) else {
        return false;
    };
    let facing = &consumer[facing];
    producer.stage == Stage::Geometry
        && producer.varyings.iter().any(|output| {
            (output.direction, output.register) == (Direction::Output, facing.register)
                && output.name.eq_ignore_ascii_case(&facing.name)
        })
}

pub(super) fn connect(
    producer: &mut Shader,
    consumer: &mut Shader,
    matching: Matching,
    builder: &mut Builder,
) -> Result<()> {
    let usage = Usage::of(consumer);
    let (from, to) = (producer.interface.stage.name(), consumer.interface.stage);
    let (mut connected, mut unwritten) = (Vec::new(), Vec::new());
    for (position, input) in consumer.interface.varyings.iter_mut().enumerate() {
        let id = VaryingId(position as u16);
        // With none chosen it is the first, which a host that has no such input can tell too.
        if let Slot::BuiltIn(index @ (BuiltIn::Layer | BuiltIn::Viewport)) = input.slot
            && input.direction == Direction::Input
            && producer.interface.find_built_in(Direction::Output, index).is_none()
        {
            unwritten.push(id);
        }
        if input.direction != Direction::Input || location(input).is_none() {
            continue;
        }
        let found = source(&producer.interface, input, matching).filter(|_| usage.has_varying(id));
        if let Some(source) = found {
            let output = &mut producer.interface.varyings[source];
            if output.components < input.components {
                return Err(misfit(
                    input,
                    to,
                    format_args!("the {from} shader gives fewer components"),
                ));
            }
            (input.slot, input.components) = (output.slot, output.components);
            output.scalar = input.scalar;
            connected.push((source, position));
            continue;
        }
        if usage.has_varying(id) {
            if matching == Matching::Names {
                return Err(misfit(input, to, format_args!("the {from} shader does not write it")));
            }
            unwritten.push(id);
        }
        // Nothing will read it, so it is never declared.
        input.slot = Slot::Location { location: u32::MAX - u32::from(id.0), component: 0 };
    }
    if to == Stage::Pixel {
        let (outputs, inputs) = (&mut producer.interface.varyings, &consumer.interface.varyings);
        share_interpolation(outputs, inputs, &connected)?;
    }
    if unwritten.is_empty() {
        return Ok(());
    }
    let mut zero = |builder: &mut Builder, instruction: &Instruction, _: &[Value]| {
        let is_unwritten =
            instruction.op.has_varying() && unwritten.contains(&instruction.varying());
        Ok(is_unwritten.then(|| {
            let zeros = [builder.u32(0); 4];
            builder.bundle(&zeros)
        }))
    };
    rewrite::apply(consumer, builder, &mut zero)
}

/// A location is interpolated as a whole, and has one type in WGSL. So the outputs there that the pixel
/// shader does not read follow those that it does.
fn share_interpolation(
    outputs: &mut [Varying],
    inputs: &[Varying],
    connected: &[(usize, usize)],
) -> Result<()> {
    for (source, output) in outputs.iter_mut().enumerate() {
        let is_beside = |input: &&Varying| {
            output.direction == Direction::Output && location(input) == location(output)
        };
        let mut neighbours = connected.iter().map(|&(_, input)| &inputs[input]).filter(is_beside);
        let Some(first) = neighbours.next() else { continue };
        let mode = (first.interpolation, first.sampling);
        if let Some(other) = neighbours.find(|other| (other.interpolation, other.sampling) != mode)
        {
            let cause = format_args!(
                "`{}` shares its location and is interpolated in another way",
                first.name
            );
            return Err(misfit(other, Stage::Pixel, cause));
        }
        let scalar = first.scalar;
        if mode.0 != Interpolation::PerVertex {
            (output.interpolation, output.sampling) = mode;
        }
        if connected.iter().all(|&(used, _)| used != source) {
            output.scalar = scalar;
        }
    }
    Ok(())
}

fn misfit(input: &Varying, stage: Stage, cause: std::fmt::Arguments<'_>) -> Error {
    let name = if input.name.is_empty() {
        format!("location {}", location(input).unwrap_or_default())
    } else {
        format!("`{}`", input.name)
    };
    Error::malformed(format!("the {} shader reads {name}, but {cause}", stage.name()))
}
