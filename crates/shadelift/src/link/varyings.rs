//! Makes two stages declare the same thing at each location between them.
//!
//! IR values have no type, so giving a varying another kind of number or more components changes no code.

use shadelift_ir::analysis::Usage;
use shadelift_ir::interface::{BuiltIn, Direction, Interpolation, Rate, Slot, Stage, Varying};
use shadelift_ir::{Shader, VaryingId};

use crate::{Error, Result};

/// Where an input goes that nothing writes and nothing reads. It is never declared.
const NOWHERE: Slot = Slot::Location { location: u32::MAX, component: 0 };

fn location(varying: &Varying) -> Option<u32> {
    match varying.slot {
        Slot::Location { location, .. } => Some(location),
        _ => None,
    }
}

/// Names link, whatever their case. Without one, a varying links by its place. A patch constant and a
/// control point may have the same name.
fn feeds(output: &Varying, input: &Varying) -> bool {
    let is_same = if output.name.is_empty() || input.name.is_empty() {
        output.slot == input.slot
    } else {
        output.name.eq_ignore_ascii_case(&input.name)
    };
    let is_same_rate = (output.rate == Rate::Patch) == (input.rate == Rate::Patch);
    is_same && is_same_rate && output.direction == Direction::Output && location(output).is_some()
}

pub(super) fn connect(producer: &mut Shader, consumer: &mut Shader) -> Result<()> {
    let usage = Usage::of(consumer);
    let (from, to) = (producer.interface.stage, consumer.interface.stage);
    // Of a geometry shader's streams, only the one with the position goes on.
    let position = producer.interface.find_built_in(Direction::Output, BuiltIn::Position);
    let stream = position.map_or(0, |position| producer.interface[position].stream);
    let (outputs, inputs) = (&mut producer.interface.varyings, &mut consumer.interface.varyings);
    let mut connected: Vec<(usize, usize)> = Vec::new();
    for (position, input) in inputs.iter_mut().enumerate() {
        if input.direction != Direction::Input || location(input).is_none() {
            continue;
        }
        let source =
            outputs.iter().position(|output| output.stream == stream && feeds(output, input));
        let is_used = usage.has_varying(VaryingId(position as u16));
        match source.filter(|_| is_used) {
            Some(source) if outputs[source].components >= input.components => {
                (input.slot, input.components) = (outputs[source].slot, outputs[source].components);
                outputs[source].scalar = input.scalar;
                connected.push((source, position));
            }
            Some(_) => {
                return Err(misfit(
                    input,
                    to,
                    format_args!("the {} shader gives fewer components", from.name()),
                ));
            }
            None if is_used => {
                return Err(misfit(
                    input,
                    to,
                    format_args!("the {} shader does not write it", from.name()),
                ));
            }
            None => input.slot = NOWHERE,
        }
    }
    if to == Stage::Pixel {
        share_interpolation(outputs, inputs, &connected)?;
    }
    Ok(())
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
