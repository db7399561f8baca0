//! One plan of bindings for all stages.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use shadelift_ir::reflection::{Binding, BindingKind, BindingLayout, LayoutEntry};

use super::Part;
use crate::{Error, Result, Stage, Translation};

/// One place in the layout of a pipeline.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PipelineBinding {
    /// The descriptor set, or bind group.
    pub group: u32,
    /// The binding in that group.
    pub binding: u32,
    /// Each stage that uses it, with its name in that stage's reflection.
    pub users: Vec<(Stage, String)>,
    /// For WebGPU: the layout entry, visible to all those stages and large enough for each.
    pub entry: Option<LayoutEntry>,
}

/// Moves the bindings that the options leave open to the lowest places that no stage has taken.
pub(super) fn place(parts: &mut [&mut Part<'_>]) -> Result<()> {
    let mut taken = HashSet::new();
    for Part { options, .. } in parts.iter().map(|part| &**part) {
        let dictated = options.resources.values();
        taken.extend(
            dictated.filter_map(|it| Some((it.group.unwrap_or(options.group), it.binding?))),
        );
    }
    for Part { options, reflection, .. } in parts.iter_mut().map(|part| &mut **part) {
        let (mut candidates, mut chosen) = (HashMap::new(), HashMap::new());
        let open = reflection
            .bindings
            .iter_mut()
            .filter(|it| options.resource(it.place_name()).binding.is_none());
        for binding in open {
            let candidates =
                candidates.entry(binding.group).or_insert(options.first_binding..=u32::MAX);
            let free = *chosen
                .entry(binding.place_name().to_owned())
                .or_insert_with(|| candidates.find(|&place| taken.insert((binding.group, place))));
            binding.binding = free.ok_or_else(|| {
                Error::malformed("`first_binding` leaves no room for the bindings")
            })?;
        }
    }
    Ok(())
}

/// Lists the places that the stages use, and checks that those which share one agree.
pub(super) fn merge(stages: &[Translation]) -> Result<Vec<PipelineBinding>> {
    let mut places = Vec::<(PipelineBinding, &Binding)>::new();
    for Translation { reflection, .. } in stages {
        for (position, used) in reflection.bindings.iter().enumerate() {
            let (group, binding) = (used.group, used.binding);
            let entry = reflection.webgpu.as_ref().map(|webgpu| webgpu.bindings[position].entry);
            let found =
                places.binary_search_by_key(&(group, binding), |(it, _)| (it.group, it.binding));
            let position = found.unwrap_or_else(|position| {
                places.insert(
                    position,
                    (PipelineBinding { group, binding, users: Vec::new(), entry }, used),
                );
                position
            });
            let (place, first) = &mut places[position];
            place.users.push((reflection.stage, used.name.clone()));
            let entries_agree =
                place.entry.as_mut().zip(entry).is_none_or(|(known, entry)| widen(known, entry));
            if !entries_agree || !is_same_descriptor(first, used) {
                return Err(Error::malformed(format!(
                    "group {group}, binding {binding} cannot hold both `{}` of the {} shader and `{}` of the {} shader",
                    first.name,
                    place.users[0].0.name(),
                    used.name,
                    reflection.stage.name()
                )));
            }
        }
    }
    Ok(places.into_iter().map(|(place, _)| place).collect())
}

fn is_same_descriptor(first: &Binding, second: &Binding) -> bool {
    use BindingKind::{StorageBuffer, UniformBuffer};
    if first.shared.is_some() || second.shared.is_some() {
        return first.shared.is_some() == second.shared.is_some()
            && first.place_name() == second.place_name();
    }
    let is_same_kind = match (first.kind, second.kind) {
        (UniformBuffer { .. }, UniformBuffer { .. })
        | (StorageBuffer { .. }, StorageBuffer { .. }) => true,
        _ => first.kind == second.kind,
    };
    is_same_kind && first.count == second.count && first.role == second.role
}

/// Makes `known` serve the stage of `other` too, and says whether one entry can.
fn widen(known: &mut LayoutEntry, mut other: LayoutEntry) -> bool {
    use shadelift_ir::reflection::SampleType::{Float, UnfilterableFloat};
    known.visibility |= other.visibility;
    match (&mut known.layout, &mut other.layout) {
        (
            BindingLayout::Buffer { min_binding_size: first, .. },
            BindingLayout::Buffer { min_binding_size: second, .. },
        ) => {
            let larger = (*first).max(*second);
            (*first, *second) = (larger, larger);
        }
        (
            BindingLayout::Texture { sample_type: first @ (Float | UnfilterableFloat), .. },
            BindingLayout::Texture { sample_type: second @ (Float | UnfilterableFloat), .. },
        ) if first != second => (*first, *second) = (Float, Float),
        _ => {}
    }
    known.layout == other.layout
}
