//! All that stands outside function bodies: directives, variables, helpers and the entry point's signature.

mod entry;
mod helpers;

pub(crate) use entry::{built_in_name, has_outputs, is_declared, write_entry_header};
pub(crate) use helpers::{Helper, Helpers, suffix};
use shadelift_ir::interface::{ResourceKind, Space};
use shadelift_ir::options::Feature;
use shadelift_ir::reflection::{BindingLayout, BufferBindingType, WebGpuBinding};
use shadelift_ir::{ResourceId, Result};

use crate::text::Text;
use crate::{Module, inexpressible};

/// The features that WGSL switches on with `enable`, and WebGPU's name for each.
pub(crate) const EXTENSIONS: [(Feature, &str, &str); 5] = [
    (Feature::Float16, "f16", "shader-f16"),
    (Feature::Subgroups, "subgroups", "subgroups"),
    (Feature::ClipDistances, "clip_distances", "clip-distances"),
    (Feature::DualSourceBlending, "dual_source_blending", "dual-source-blending"),
    (Feature::PrimitiveIndex, "primitive_index", "primitive-index"),
];

/// Tint refuses more elements, except in a storage buffer.
const LONGEST_ARRAY: u32 = 65_535;

/// What WGSL promises: the operands of an array's constructor, and the bytes of private variables.
const LONGEST_CONSTRUCTOR: usize = 2047;
const MOST_PRIVATE_BYTES: u64 = 8192;

/// Whether this is a table that is an array of arrays, and is read through a function.
pub(crate) fn is_in_parts(kind: &ResourceKind) -> bool {
    matches!(kind, ResourceKind::Table { words } if words.len() > LONGEST_CONSTRUCTOR)
}

/// Notes what the module's memory needs beyond WGSL's promises.
pub(crate) fn note_memory(module: &mut Module<'_>) {
    let (interface, mut private_bytes) = (&module.shader.interface, 0);
    for id in interface.resource_ids() {
        let (resource, uses) = (&interface[id], module.usage.resource(id));
        match resource.kind {
            ResourceKind::Memory { space: Space::Private, size } if uses.is_used => {
                private_bytes += u64::from(size);
            }
            ResourceKind::Texture(_) if resource.coherent && uses.is_read && uses.is_written => {
                module.note(&format!(
                    "a workgroup may not see what another writes to `{}`: WGSL has no coherent textures",
                    resource.name
                ));
            }
            _ => {}
        }
    }
    if private_bytes > MOST_PRIVATE_BYTES {
        module.note_limit("private arrays", private_bytes);
    }
}

/// Memory, as an array.
pub(crate) struct ArrayShape {
    /// The words of one element.
    pub width: usize,
    /// Absent if it is whatever is bound.
    pub length: Option<u32>,
}

pub(crate) fn array_shape(kind: &ResourceKind) -> Option<ArrayShape> {
    let (width, length) = match *kind {
        ResourceKind::UniformBuffer { size, .. } => (4, Some(size.div_ceil(16))),
        ResourceKind::StorageBuffer { .. } => (1, None),
        ResourceKind::Memory { size, .. } => (1, Some(size.div_ceil(4))),
        ResourceKind::Table { ref words } => (1, Some(words.len() as u32)),
        _ => return None,
    };
    Some(ArrayShape { width, length: length.map(|length| length.max(1)) })
}

/// The type of a buffer, or of an array that the shader owns.
pub(crate) fn array_type(module: &Module<'_>, id: ResourceId) -> Result<String> {
    let resource = &module.shader.interface[id];
    let shape = array_shape(&resource.kind)
        .ok_or_else(|| inexpressible(format_args!("memory like `{}`", resource.name)))?;
    let element = module.types.element(id).vector(shape.width);
    let [open, close] = if module.is_atomic(id) { ["atomic<", ">"] } else { ["", ""] };
    Ok(match shape.length {
        Some(length) if length > LONGEST_ARRAY => {
            return Err(inexpressible(format_args!(
                "arrays as long as `{}`, of {length}",
                resource.name
            )));
        }
        Some(length) => ["array<", open, element, close, ", ", &length.to_string(), ">"].concat(),
        None => ["array<", open, element, close, ">"].concat(),
    })
}

pub(crate) fn write_declarations(
    module: &Module<'_>,
    bindings: &[WebGpuBinding],
    text: &mut Text,
) -> Result<()> {
    write_directives(module, text);
    let interface = &module.shader.interface;
    for ((id, constant), name) in (0..).zip(&interface.overrides).zip(&module.names.overrides) {
        text.push("@id(").number(id).push(") override ").push(name).push(": u32");
        if !constant.required {
            text.push(" = ").unsigned(constant.default);
        }
        text.end(";");
    }
    for binding in bindings {
        let space = match binding.entry.layout {
            BindingLayout::Buffer { ty: BufferBindingType::Uniform, .. } => "<uniform>",
            BindingLayout::Buffer { ty: BufferBindingType::Storage, .. } => "<storage, read_write>",
            BindingLayout::Buffer { .. } => "<storage, read>",
            _ => "",
        };
        text.push("@group(")
            .number(binding.group)
            .push(") @binding(")
            .number(binding.entry.binding);
        text.push(") var")
            .push(space)
            .push(" ")
            .push(&binding.variable)
            .push(": ")
            .push(&binding.ty)
            .end(";");
    }
    for id in interface.resource_ids() {
        if module.usage.resource(id).is_used && !interface[id].is_bound() {
            write_array(module, id, text)?;
        }
    }
    module.helpers.write(module, text);
    Ok(())
}

fn write_directives(module: &Module<'_>, text: &mut Text) {
    let (features, is_chrome) =
        (module.reflection.features, module.host.has(Feature::SubgroupsDirective));
    for (feature, extension, _) in EXTENSIONS {
        if features.contains(feature) && (feature != Feature::Subgroups || is_chrome) {
            text.push("enable ").push(extension).end(";");
        }
    }
    // The source may do both in divergent control flow, and says itself what that means.
    if module.helpers.takes_derivatives {
        text.end("diagnostic(off, derivative_uniformity);");
    }
    if features.contains(Feature::Subgroups) && is_chrome {
        text.end("diagnostic(off, subgroup_uniformity);");
    }
    if text.lines() > 0 {
        text.end("");
    }
}

fn write_array(module: &Module<'_>, id: ResourceId, text: &mut Text) -> Result<()> {
    let (name, ty) = (module.names.resource(id), array_type(module, id)?);
    match &module.shader.interface[id].kind {
        kind @ ResourceKind::Table { words } if is_in_parts(kind) => write_parts(name, words, text),
        // As a variable, Tint would not count its words as uniform.
        ResourceKind::Table { words } => {
            text.push("const ").push(name).push(" = ").push(&ty).end("(");
            write_words(words, text);
            text.end(");");
        }
        kind => {
            let is_shared = matches!(kind, ResourceKind::Memory { space: Space::Workgroup, .. });
            text.push(if is_shared { "var<workgroup> " } else { "var<private> " });
            text.push(name).push(": ").push(&ty).end(";");
        }
    }
    Ok(())
}

fn write_words(words: &[u32], text: &mut Text) {
    const WORDS_IN_A_LINE: usize = 8;
    for line in words.chunks(WORDS_IN_A_LINE) {
        text.push(" ");
        for &word in line {
            text.push(" ").unsigned(word).push(",");
        }
        text.end("");
    }
}

fn write_parts(name: &str, words: &[u32], text: &mut Text) {
    const PART: usize = 256;
    text.push("const ").push(name).end(" = array(");
    for part in words.chunks(PART) {
        text.format(format_args!("  array<u32, {PART}>(")).end("");
        write_words(part, text);
        write_words(&[0; PART][part.len()..], text);
        text.end("  ),");
    }
    text.end(");");
    text.format(format_args!("fn {name}__at(element: u32) -> u32 {{ "));
    text.format(format_args!("return {name}[element / {PART}u][element % {PART}u]; }}")).end("");
}
