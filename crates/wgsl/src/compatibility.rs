//! What WebGPU's compatibility mode leaves out of WGSL. Such a device would refuse the pipeline.

use shadelift_ir::interface::{BuiltIn, Direction, Interpolation, Scalar, Slot, Varying};
use shadelift_ir::options::Feature;
use shadelift_ir::{Error, Instruction, Op, Options, Result, TextureOperands};

use crate::Module;
use crate::ports::is_between_stages;

pub(crate) fn check(module: &Module<'_>, options: &Options) -> Result<()> {
    if !module.host.has(Feature::CompatibilityMode) {
        return Ok(());
    }
    let interface = &module.shader.interface;
    let declared = interface
        .varying_ids()
        .filter(|&id| interface[id].direction == Direction::Output || module.usage.has_varying(id));
    let in_varyings = declared.filter_map(|id| lacks_varying(module, &interface[id], options));
    let in_code = module.shader.entry().landmarks().filter_map(|it| lacks_operation(module, it));
    match in_varyings.chain(in_code).next() {
        Some(lack) => Err(Error::unsupported(format!("WebGPU's compatibility mode has no {lack}"))),
        None => Ok(()),
    }
}

fn lacks_varying(
    module: &Module<'_>,
    varying: &Varying,
    options: &Options,
) -> Option<&'static str> {
    let is_flat = varying.interpolation == Interpolation::Flat || varying.scalar != Scalar::Float;
    match varying.slot {
        _ if varying.is_per_sample() => Some("shading for each sample"),
        Slot::BuiltIn(BuiltIn::SampleMask) => Some("sample mask"),
        Slot::Location { .. } if !is_between_stages(module.reflection.stage, varying) => None,
        Slot::Location { .. } if is_flat => (!options.allow_any_provoking_vertex).then_some(
            "flat inputs from the first vertex: set `allow_any_provoking_vertex` if any will do",
        ),
        Slot::Location { .. } if varying.interpolation == Interpolation::Linear => {
            Some("interpolation without perspective")
        }
        _ => None,
    }
}

fn lacks_operation(module: &Module<'_>, instruction: &Instruction) -> Option<&'static str> {
    let op = instruction.op;
    if !op.is_texture() {
        return matches!(op, Op::DerivativeXFine | Op::DerivativeYFine)
            .then_some("fine derivatives");
    }
    let texture = module.shader.interface[instruction.resource()].texture()?;
    let operands = TextureOperands::from_operands(module.shader.entry().operands(instruction));
    if texture.depth && operands.reference.is_none() && (op.has_sampler() || op == Op::TexelLoad) {
        return Some("way to read a depth texture but to compare it");
    }
    let has_two_words = texture.format.is_some_and(|format| format.layout().bits == [32, 32, 0, 0]);
    (texture.storage && has_two_words).then_some("storage textures of two 32-bit channels")
}
