//! What the source leaves to its bindings: taken from the options, or else read from the run-time data.

use shadelift_ir::interface::{
    Format, NoteKind, Resource, ResourceKind, Role, RuntimeValue, SamplerState,
};
use shadelift_ir::{Builder, Op, ResourceId, Value};

/// The name under which the source binds a resource, with its index if it is one of an array.
pub(super) fn source_name(resource: &Resource) -> String {
    match &resource.role {
        Role::Element { array, index } => format!("{array}[{index}]"),
        _ => resource.name.clone(),
    }
}

/// Whether the format of a texture has a bit of [`RuntimeValue::FormatTraits`].
pub(super) fn has_trait(
    builder: &mut Builder,
    id: ResourceId,
    format: Option<Format>,
    bit: u32,
) -> Value {
    if let Some(format) = format {
        return builder.bool(format.traits() & bit != 0);
    }
    let name = source_name(&builder.interface[id]);
    if builder.interface[id].array.is_some() {
        let message = format!(
            "each `{name}` is taken to have alpha, which reads 0 out of range, and to clamp no \
             comparison: set `resources.{name}.format`"
        );
        builder.note(NoteKind::AssumedDefault, message);
        return builder.bool(false);
    }
    let traits = builder.runtime_value(RuntimeValue::FormatTraits(name));
    let masked = builder.binary_with(Op::And, traits, bit.into());
    builder.is_not_zero(masked)
}

pub(super) fn static_state(sampler: &Resource) -> Option<SamplerState> {
    match (&sampler.kind, &sampler.role) {
        (ResourceKind::Sampler { .. }, &Role::StaticSampler(state)) => Some(state),
        _ => None,
    }
}

/// One word of a sampler's state.
pub(super) fn sampler_word(
    builder: &mut Builder,
    id: ResourceId,
    word: fn(String) -> RuntimeValue,
) -> Value {
    let word = word(source_name(&builder.interface[id]));
    match static_state(&builder.interface[id]).and_then(|state| state.word(&word)) {
        Some(bits) => builder.u32(bits),
        None => builder.runtime_value(word),
    }
}

/// A level of detail, kept to a sampler's range.
pub(super) fn within_levels_of(builder: &mut Builder, sampler: ResourceId, level: Value) -> Value {
    let least = sampler_word(builder, sampler, RuntimeValue::SamplerMinLevel);
    let most = sampler_word(builder, sampler, RuntimeValue::SamplerMaxLevel);
    let raised = builder.binary(Op::FMax, level, least);
    builder.binary(Op::FMin, raised, most)
}
