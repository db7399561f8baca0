//! The entry point's signature.
//!
//! Each input is a parameter of its own: Tint judges uniformity by parameter, and a structure that
//! holds one divergent built-in value would make all of them divergent.

use shadelift_ir::interface::{
    BuiltIn, Direction, Interpolation, OverrideSource, Sampling, Slot, Stage, Varying,
};
use shadelift_ir::options::Feature;
use shadelift_ir::reflection::ENTRY_POINT;
use shadelift_ir::{Interface, Result, VaryingId};

use crate::ports::is_between_stages;
use crate::scalar::Kind;
use crate::text::Text;
use crate::{Module, inexpressible};

pub(crate) fn built_in_name(built_in: BuiltIn, direction: Direction) -> Option<&'static str> {
    use Direction::{Input, Output};
    Some(match (built_in, direction) {
        (BuiltIn::Position, Output) | (BuiltIn::PixelPosition, Input) => "position",
        (BuiltIn::ClipDistance, Output) => "clip_distances",
        (BuiltIn::VertexIndex, Input) => "vertex_index",
        (BuiltIn::InstanceIndex, Input) => "instance_index",
        (BuiltIn::PrimitiveId, Input) => "primitive_index",
        (BuiltIn::FrontFacing, Input) => "front_facing",
        (BuiltIn::SampleIndex, Input) => "sample_index",
        (BuiltIn::SampleMask, _) => "sample_mask",
        (BuiltIn::Depth, Output) => "frag_depth",
        (BuiltIn::GlobalId, Input) => "global_invocation_id",
        (BuiltIn::LocalId, Input) => "local_invocation_id",
        (BuiltIn::LocalIndex, Input) => "local_invocation_index",
        (BuiltIn::WorkgroupId, Input) => "workgroup_id",
        (BuiltIn::WorkgroupCount, Input) => "num_workgroups",
        (BuiltIn::LaneIndex, Input) => "subgroup_invocation_id",
        (BuiltIn::WaveIndex, Input) => "subgroup_id",
        _ => return None,
    })
}

fn feature_of(slot: Slot) -> Option<Feature> {
    Some(match slot {
        Slot::BuiltIn(BuiltIn::ClipDistance) => Feature::ClipDistances,
        Slot::BuiltIn(BuiltIn::PrimitiveId) => Feature::PrimitiveIndex,
        Slot::BuiltIn(BuiltIn::LaneIndex | BuiltIn::WaveIndex) => Feature::Subgroups,
        Slot::SecondBlendSource => Feature::DualSourceBlending,
        _ => return None,
    })
}

/// WebGPU draws every point one pixel wide, so it has no output for their size.
pub(crate) fn is_declared(varying: &Varying) -> bool {
    varying.slot != Slot::BuiltIn(BuiltIn::PointSize)
}

/// Whether the entry point returns an `Output`. A vertex shader always does.
pub(crate) fn has_outputs(interface: &Interface) -> bool {
    interface.stage == Stage::Vertex
        || interface.varyings.iter().any(|it| it.direction == Direction::Output)
}

pub(crate) fn write_entry_header(module: &mut Module<'_>, text: &mut Text) -> Result<()> {
    let interface = &module.shader.interface;
    let is_output = |&id: &VaryingId| interface[id].direction == Direction::Output;
    if has_outputs(interface) {
        check_blend_sources(module)?;
        text.end("struct Output {");
        if interface.stage == Stage::Vertex
            && interface.find_built_in(Direction::Output, BuiltIn::Position).is_none()
        {
            text.end("  @builtin(position) unwritten__position: vec4f,");
        }
        for id in first_of_each_port(module, interface.varying_ids().filter(is_output)) {
            write_varying(module, id, text)?;
        }
        text.end("}").end("");
    }
    match interface.stage {
        Stage::Vertex => {
            text.end("@vertex");
        }
        Stage::Pixel => {
            text.end(if interface.modes.early_depth_test {
                "@fragment @early_depth_test(force)"
            } else {
                "@fragment"
            });
        }
        _ => write_workgroup_size(module, text)?,
    }
    text.push("fn ").push(ENTRY_POINT).push("(");
    let used = interface.varying_ids().filter(|id| !is_output(id) && module.usage.has_varying(*id));
    let inputs = first_of_each_port(module, used);
    if !inputs.is_empty() {
        text.end("");
    }
    inputs.into_iter().try_for_each(|id| write_varying(module, id, text))?;
    text.end(if has_outputs(interface) { ") -> Output {" } else { ") {" });
    Ok(())
}

/// WGSL wants two sources of one type, and no other colour.
fn check_blend_sources(module: &Module<'_>) -> Result<()> {
    let interface = &module.shader.interface;
    let outputs =
        interface.varying_ids().filter(|&id| interface[id].direction == Direction::Output);
    let Some(second) =
        interface.varying_ids().find(|&id| interface[id].slot == Slot::SecondBlendSource)
    else {
        return Ok(());
    };
    let is_color = |&id: &VaryingId| !matches!(interface[id].slot, Slot::BuiltIn(_));
    let is_first = |id: VaryingId| {
        matches!(interface[id].slot, Slot::Location { location: 0, .. })
            && module.types.port(id).kind == module.types.port(second).kind
    };
    match first_of_each_port(module, outputs.filter(is_color))[..] {
        [one, other] if is_first(one) || is_first(other) => Ok(()),
        _ => Err(inexpressible("dual-source blending of anything but two colours of one type")),
    }
}

fn first_of_each_port(
    module: &Module<'_>,
    varyings: impl Iterator<Item = VaryingId>,
) -> Vec<VaryingId> {
    let (mut firsts, owner) = (Vec::new(), |id: &VaryingId| module.types.port(*id).owner);
    for id in varyings {
        if let Err(position) = firsts.binary_search_by_key(&owner(&id), owner) {
            firsts.insert(position, id);
        }
    }
    firsts
}

fn write_workgroup_size(module: &Module<'_>, text: &mut Text) -> Result<()> {
    let interface = &module.shader.interface;
    text.push("@compute @workgroup_size(");
    for axis in 0..3 {
        text.push(if axis == 0 { "" } else { ", " });
        let source = OverrideSource::WorkgroupSize(axis);
        match (
            interface.modes.workgroup_size,
            interface.overrides.iter().position(|it| it.source == source),
        ) {
            (Some(size), _) => text.number(size[axis as usize]),
            (None, Some(position)) => text.push(&module.names.overrides[position]),
            (None, None) => return Err(inexpressible("workgroups without a size")),
        };
    }
    text.end(")");
    Ok(())
}

fn write_varying(module: &mut Module<'_>, id: VaryingId, text: &mut Text) -> Result<()> {
    let interface = &module.shader.interface;
    let (varying, port) = (&interface[id], module.types.port(id));
    if !is_declared(varying) {
        return Ok(());
    }
    if let Some(feature) = feature_of(varying.slot) {
        module.require(feature, &format!("the input or output `{}`", module.names.varying(id)))?;
    }
    if varying.array.is_some() {
        return Err(inexpressible("inputs for each vertex"));
    }
    text.indent(1);
    match varying.slot {
        Slot::BuiltIn(built_in) => {
            let name = built_in_name(built_in, varying.direction);
            let name = name.ok_or_else(|| {
                inexpressible(format_args!("built-in value {built_in:?} in this stage"))
            })?;
            text.push("@builtin(").push(name).push(") ");
            text.push(if built_in == BuiltIn::Position && varying.invariant {
                "@invariant "
            } else {
                ""
            });
        }
        _ if port.width > 4 => return Err(inexpressible("locations of more than four components")),
        Slot::Location { location, .. } if i32::try_from(location).is_err() => {
            return Err(inexpressible(format_args!("location {location}")));
        }
        Slot::Location { location, .. } => {
            write_location(module, varying, port.kind, location, text)
        }
        _ => {
            text.push("@location(0) @blend_src(1) ");
        }
    }
    text.push(module.names.varying(id)).push(": ");
    if varying.slot == Slot::BuiltIn(BuiltIn::ClipDistance) {
        text.push("array<f32, ").number(varying.components.into()).end(">,");
    } else {
        text.push(port.kind.vector(port.width.into())).end(",");
    }
    Ok(())
}

fn write_location(
    module: &Module<'_>,
    varying: &Varying,
    kind: Kind,
    location: u32,
    text: &mut Text,
) {
    let interface = &module.shader.interface;
    text.push("@location(").number(location).push(") ");
    if !is_between_stages(interface.stage, varying) {
        let is_blended = varying.direction == Direction::Output
            && interface.varyings.iter().any(|other| other.slot == Slot::SecondBlendSource);
        text.push(if is_blended { "@blend_src(0) " } else { "" });
        return;
    }
    let sampling = match varying.sampling {
        Sampling::Centroid => ", centroid",
        Sampling::Sample => ", sample",
        _ => "",
    };
    let flat = match module.host.has(Feature::CompatibilityMode) {
        true => "@interpolate(flat, either) ",
        false => "@interpolate(flat) ",
    };
    match varying.interpolation {
        _ if kind != Kind::F32 => text.push(flat),
        Interpolation::Perspective if sampling.is_empty() => text,
        Interpolation::Perspective => {
            text.push("@interpolate(perspective").push(sampling).push(") ")
        }
        Interpolation::Linear => text.push("@interpolate(linear").push(sampling).push(") "),
        _ => text.push(flat),
    };
}
