//! The layouts in which resources share a binding: combined samplers, and one array for each kind.
//!
//! Each resource keeps its own name and variable. Only its place in reflection changes.

use std::collections::BTreeMap;

use shadelift_ir::interface::{Dimension, Resource, Role, Texture};
use shadelift_ir::options::{Api, Feature};
use shadelift_ir::reflection::{Binding, BindingKind, SharedPlace};
use shadelift_ir::{Error, HAS_SPIRV, Interface, Op, ResourceId, Result, Shader};

use crate::Context;

const STORAGE_BUFFERS: &str = "storage_buffers";

/// Gives each pair a sampler of its own, and a texture that is in no other pair. Arrays stay as they are.
pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    if !context.options.combined_samplers {
        return Ok(());
    }
    if !HAS_SPIRV || context.host.api == Api::WebGpu {
        return Err(Error::unsupported("only Vulkan has combined samplers"));
    }
    let (interface, mut pairs) = (&mut shader.interface, BTreeMap::new());
    let instructions = shader.functions.iter_mut().flat_map(|function| &mut function.instructions);
    for instruction in instructions.filter(|instruction| instruction.op.has_sampler()) {
        let (texture, sampler) = (instruction.resource(), instruction.sampler());
        if !is_combined(interface, texture, sampler) {
            continue;
        }
        let key = (texture.0, sampler.0);
        if !pairs.contains_key(&key) {
            let is_taken = pairs.range((texture.0, 0)..=(texture.0, u16::MAX)).next().is_some();
            let own = if is_taken { copy(interface, texture, sampler)? } else { texture };
            pairs.insert(key, (own, copy(interface, sampler, texture)?));
        }
        let (texture, sampler) = pairs[&key];
        *instruction = instruction.on(texture, sampler.0);
    }
    Ok(())
}

fn is_combined(interface: &Interface, texture: ResourceId, sampler: ResourceId) -> bool {
    interface[texture].array.is_none() && interface[sampler].array.is_none()
}

fn copy(interface: &mut Interface, id: ResourceId, partner: ResourceId) -> Result<ResourceId> {
    let (original, number) = (&interface[id], u16::try_from(interface.resources.len()));
    let role = match &original.role {
        Role::Source => Role::Copy(original.name.clone()),
        role => role.clone(),
    };
    let name = format!("{}_with_{}", original.name, interface[partner].name);
    interface.resources.push(Resource { name, role, ..original.clone() });
    number.map(ResourceId).map_err(|_| Error::limit("too many resources"))
}

/// Fills in each binding's samplers, and the place that it shares.
pub(crate) fn describe(shader: &Shader, context: &mut Context<'_>) -> Result<()> {
    let (interface, options) = (&shader.interface, context.options);
    let mut pairs = Vec::new();
    if shader.census().has_any(&[Op::Sample, Op::Gather, Op::QueryLod]) {
        let instructions = shader.functions.iter().flat_map(|function| function.landmarks());
        let samples = instructions.filter(|instruction| instruction.op.has_sampler());
        pairs.extend(samples.map(|sample| [sample.resource().0, sample.sampler().0]));
        pairs.sort_unstable();
        pairs.dedup();
    }
    // By position in the bindings: each combined texture's sampler, and the other way round.
    let mut partners = BTreeMap::new();
    for ids in pairs.into_iter().map(|pair| pair.map(ResourceId)) {
        let [Some(texture), Some(sampler)] = ids.map(|id| context.reflection.position_of(id))
        else {
            continue;
        };
        context.reflection.bindings[texture].samplers.push(interface[ids[1]].name.clone());
        if HAS_SPIRV && options.combined_samplers && is_combined(interface, ids[0], ids[1]) {
            partners.extend([(texture, sampler), (sampler, texture)]);
        }
    }
    if !options.array_per_kind && partners.is_empty() {
        return Ok(());
    }
    if !HAS_SPIRV {
        return Err(Error::unsupported("only Vulkan has shared bindings"));
    }
    if options.array_per_kind {
        context.require(Feature::BindingArrays, "`array_per_kind`")?;
    }
    let bindings = &mut context.reflection.bindings;
    let mut lengths = BTreeMap::from([(STORAGE_BUFFERS.to_owned(), options.first_buffer_element)]);
    for position in 0..bindings.len() {
        let (binding, partner) = (&bindings[position], partners.get(&position).copied());
        if partner.is_some() && matches!(binding.kind, BindingKind::Sampler { .. }) {
            continue;
        }
        let mut place = SharedPlace::default();
        match array_name(binding, partner.is_some()).filter(|_| options.array_per_kind) {
            Some(name) => {
                let length = lengths.entry(name.clone()).or_default();
                (place.name, place.first_element) = (name, Some(*length));
                *length = length
                    .checked_add(binding.count.unwrap_or(1))
                    .ok_or_else(|| Error::limit(format!("`{}` is too long", place.name)))?;
            }
            None if partner.is_some() => place.name.clone_from(&binding.name),
            None => continue,
        }
        for member in [position].into_iter().chain(partner) {
            bindings[member].shared = Some(place.clone());
        }
    }
    Ok(())
}

/// What only the translation needs keeps its own binding, and so does an array with no bound.
fn array_name(binding: &Binding, is_combined: bool) -> Option<String> {
    binding.source().filter(|_| binding.count != Some(0))?;
    match binding.kind {
        BindingKind::StorageBuffer { .. } => Some(STORAGE_BUFFERS.to_owned()),
        BindingKind::Sampler { .. } => Some("samplers".to_owned()),
        BindingKind::Texture(texture) => texture_array_name(texture, is_combined),
        _ => None,
    }
}

fn texture_array_name(texture: Texture, is_combined: bool) -> Option<String> {
    let shape = match texture.dimension {
        Dimension::One => "1d",
        Dimension::Two => "2d",
        Dimension::Three => "3d",
        Dimension::Cube => "cube",
        _ => return None,
    };
    let scalar = format!("{:?}", texture.scalar).to_ascii_lowercase();
    let words = [
        ("combined", is_combined),
        ("storage", texture.storage),
        ("textures", true),
        (shape, true),
        ("array", texture.arrayed),
        ("multisampled", texture.multisampled),
        (if texture.depth { "depth" } else { &scalar }, true),
    ];
    Some(words.iter().filter(|word| word.1).map(|word| word.0).collect::<Vec<_>>().join("_"))
}
