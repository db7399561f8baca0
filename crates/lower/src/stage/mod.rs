//! What belongs to the stage as a whole: whether the host has it, its built-in values, and its ending.

pub(crate) mod built_ins;
pub(crate) mod counters;
pub(crate) mod derivatives;
pub(crate) mod early_depth;
pub(crate) mod helpers;
mod interpolation;
pub(crate) mod loop_budget;
pub(crate) mod loop_exits;
pub(crate) mod varyings;

use shadelift_ir::interface::{Note, NoteKind, Override, OverrideSource, Slot, Stage};
use shadelift_ir::options::{Api, Feature};
use shadelift_ir::{Error, Result, Shader};

use crate::Context;

/// The first pass: refuses a stage that the host lacks, and applies the options to the interface.
pub(crate) fn admit(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    let stage = shader.interface.stage;
    let feature = match stage {
        Stage::Hull | Stage::Domain => Some(Feature::TessellationShaders),
        Stage::Geometry => Some(Feature::GeometryShaders),
        Stage::Task | Stage::Mesh => Some(Feature::MeshShaders),
        _ => None,
    };
    if let Some(feature) = feature {
        context.require(feature, &format!("a {} shader", stage.name()))?;
    }
    if !context.options.push_constant_offset.is_multiple_of(16) {
        return Err(Error::malformed("`push_constant_offset` must be a multiple of 16"));
    }
    if stage.has_workgroups() {
        settle_workgroup_size(shader, context)?;
    }
    if stage == Stage::Pixel {
        settle_blend_sources(shader, context)?;
    }
    Ok(())
}

fn settle_workgroup_size(shader: &mut Shader, context: &Context<'_>) -> Result<()> {
    const DEFAULT_SIZE: [u32; 3] = [64, 1, 1];
    let (interface, limits) = (&mut shader.interface, &context.host.limits);
    interface.modes.workgroup_size =
        interface.modes.workgroup_size.or(context.options.workgroup_size);
    let Some(size) = interface.modes.workgroup_size else {
        for (axis, name) in (0..).zip(["workgroup_size_x", "workgroup_size_y", "workgroup_size_z"])
        {
            let source = OverrideSource::WorkgroupSize(axis);
            if interface.overrides.iter().all(|known| known.source != source) {
                let mut constant = Override::new(source, name, DEFAULT_SIZE[axis as usize]);
                constant.required = axis == 0;
                interface.overrides.push(constant);
            }
        }
        // SPIR-V has no specialization constant without a default.
        if context.host.api != Api::WebGpu {
            let message =
                "the pipeline must set the workgroup's size, unless `workgroup_size` gives it";
            interface.notes.push(Note::new(NoteKind::AssumedDefault, message, None));
        }
        return Ok(());
    };
    if size.contains(&0) {
        return Err(Error::malformed(format!("a workgroup of {size:?} has no threads")));
    }
    let is_too_long = size.iter().zip(limits.workgroup_size).any(|(&axis, limit)| axis > limit);
    if is_too_long || interface.modes.workgroup_threads() > Some(limits.workgroup_threads) {
        let (threads, axes) = (limits.workgroup_threads, limits.workgroup_size);
        return Err(Error::unsupported(format!(
            "a workgroup of {size:?} exceeds the host's {threads} threads or {axes:?}"
        )));
    }
    Ok(())
}

fn settle_blend_sources(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    if context.options.dual_source_blending {
        shader.interface.take_second_color_as_blend_source();
    }
    for output in &shader.interface.varyings {
        if output.slot == Slot::SecondBlendSource {
            context.require(Feature::DualSourceBlending, "a second blend source")?;
        }
    }
    Ok(())
}
