//! The last pass: gives each used resource its group and binding, and fills in the reflection.

use rustc_hash::FxHashMap;
use shadelift_ir::analysis::{Usage, Uses};
use shadelift_ir::interface::{Direction, Resource, ResourceKind, Role, Space, Stage, Varying};
use shadelift_ir::options::Feature;
use shadelift_ir::reflection::{
    Binding, BindingAccess, BindingKind, RuntimeData, WorkgroupVariable,
};
use shadelift_ir::{Error, Op, Options, Result, Shader};

use crate::Context;

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    let (usage, interface) = (Usage::of(shader), &shader.interface);
    for id in interface.resource_ids().filter(|&id| usage.resource(id).is_used) {
        let (resource, uses) = (&interface[id], usage.resource(id));
        if let Some(kind) = binding_kind(resource) {
            context.reflection.bindings.push(Binding::new(id, resource, kind, access(uses)));
        }
        describe_resource(shader, resource, uses, context)?;
    }
    crate::resources::layout::describe(shader, context)?;
    place_bindings(&mut context.reflection.bindings, context.options)?;

    let reflection = &mut context.reflection;
    for id in interface.varying_ids() {
        match interface[id].direction {
            Direction::Input if usage.has_varying(id) => {
                reflection.inputs.push(interface[id].clone())
            }
            Direction::Input => {}
            Direction::Output => reflection.outputs.push(interface[id].clone()),
        }
    }
    reflection.name.clone_from(&interface.name);
    reflection.overrides.clone_from(&interface.overrides);
    reflection.notes.clone_from(&interface.notes);
    reflection.stage = interface.stage;
    reflection.workgroup_size = interface.modes.workgroup_size;
    reflection.early_depth_test = interface.modes.early_depth_test;
    reflection.discards = shader.census().has(Op::Demote);
    reflection.sample_rate =
        interface.stage == Stage::Pixel && reflection.inputs.iter().any(Varying::is_per_sample);
    reflection.tessellation = interface.modes.tessellation;
    reflection.geometry = interface.modes.geometry;
    reflection.mesh = interface.modes.mesh;
    reflection.assembly = interface.modes.assembly;
    Ok(())
}

fn binding_kind(resource: &Resource) -> Option<BindingKind> {
    Some(match resource.kind {
        ResourceKind::UniformBuffer { size, .. } => {
            BindingKind::UniformBuffer { min_size: size.max(1).next_multiple_of(16) }
        }
        ResourceKind::StorageBuffer { stride } => {
            BindingKind::StorageBuffer { stride, format: resource.texel_format }
        }
        ResourceKind::Texture(texture) => BindingKind::Texture(texture),
        ResourceKind::Sampler { is_comparison } => BindingKind::Sampler { is_comparison },
        _ => return None,
    })
}

fn access(uses: Uses) -> BindingAccess {
    match (uses.is_read, uses.is_written) {
        (true, true) => BindingAccess::ReadWrite,
        (false, true) => BindingAccess::Write,
        (_, false) => BindingAccess::Read,
    }
}

fn describe_resource(
    shader: &Shader,
    resource: &Resource,
    uses: Uses,
    context: &mut Context<'_>,
) -> Result<()> {
    match resource.kind {
        ResourceKind::Memory { space: Space::Workgroup, size } => {
            let mut variable = WorkgroupVariable::default();
            (variable.name, variable.bytes) = (resource.name.clone(), size);
            context.reflection.workgroup_variables.push(variable);
        }
        ResourceKind::AddressSpace { .. } => context.reflection.uses_device_addresses = true,
        _ => {}
    }
    if resource.role == Role::RuntimeData {
        let mut data = RuntimeData::default();
        data.words.clone_from(&shader.interface.runtime_data);
        data.push_constant_offset =
            (!resource.is_bound()).then_some(context.options.push_constant_offset);
        context.reflection.runtime_data = Some(data);
    }
    let stage = shader.interface.stage;
    if uses.is_written
        && !matches!(resource.kind, ResourceKind::Memory { .. })
        && !stage.has_workgroups()
    {
        let feature =
            if stage == Stage::Pixel { Feature::PixelStores } else { Feature::VertexStores };
        context.require(
            feature,
            &format!("writing `{}` in a {} shader", resource.name, stage.name()),
        )?;
    }
    Ok(())
}

/// Those that the options place go there. The rest take the lowest free bindings, in order.
fn place_bindings(bindings: &mut [Binding], options: &Options) -> Result<()> {
    let mut taken = FxHashMap::default();
    for (name, resource) in &options.resources {
        let Some(binding) = resource.binding else { continue };
        let group = resource.group.unwrap_or(options.group);
        let is_used = bindings.iter().any(|used| used.place_name() == name);
        let user = taken.entry((group, binding)).or_insert(None);
        if is_used && let Some(other) = user.replace(name) {
            let message = format!(
                "the options put both `{other}` and `{name}` at group {group}, binding {binding}"
            );
            return Err(Error::malformed(message));
        }
    }
    let (mut next_free, mut shared) = (FxHashMap::default(), FxHashMap::default());
    for binding in bindings {
        let wanted = options.resource(binding.place_name());
        binding.group = wanted.group.unwrap_or(options.group);
        let next = next_free.entry(binding.group).or_insert(options.first_binding..=u32::MAX);
        let mut free = || next.find(|&free| !taken.contains_key(&(binding.group, free)));
        let place = wanted.binding.or_else(|| match &binding.shared {
            Some(place) => *shared.entry(place.name.clone()).or_insert_with(free),
            None => free(),
        });
        binding.binding = place
            .ok_or_else(|| Error::malformed("`first_binding` leaves no room for the bindings"))?;
    }
    Ok(())
}
