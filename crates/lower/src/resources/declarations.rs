//! How each texture is declared on this host: its shape, its format, or the buffer that stands in for it.

use shadelift_ir::analysis::{Usage, Uses};
use shadelift_ir::interface::{
    Dimension, Format, Normalized, Note, NoteKind, Number, ResourceKind, Scalar, Texture,
};
use shadelift_ir::options::{Api, Feature};
use shadelift_ir::{Error, Interface, ResourceId, Result, Shader, TextureOperands};

use super::open_formats::OpenFormat;
use super::texel_memory::{TexelMemory, Texels};
use crate::Context;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Declaration {
    Native,
    /// One dimension has become two.
    Widened,
    /// A multisampled texture has become a plain one.
    OneSample,
    /// An input attachment has become a texture.
    Attachment,
    Memory(TexelMemory),
}

pub(super) fn adapt(shader: &mut Shader, context: &mut Context<'_>) -> Result<Vec<Declaration>> {
    mark_compared(shader);
    let (usage, interface) = (Usage::of(shader), &mut shader.interface);
    let mut declarations = vec![Declaration::Native; interface.resources.len()];
    for (id, declaration) in interface.resource_ids().zip(&mut declarations) {
        if let Some(&texture) = interface[id].texture().filter(|_| usage.resource(id).is_used) {
            *declaration = adapt_texture(interface, id, texture, usage.resource(id), context)?;
        }
    }
    Ok(declarations)
}

/// A texture that is compared holds depth, and its sampler compares.
pub(super) fn mark_compared(shader: &mut Shader) {
    let entry = &shader.functions[0];
    for instruction in entry.landmarks().filter(|instruction| instruction.op.has_sampler()) {
        if TextureOperands::from_operands(entry.operands(instruction)).reference.is_none() {
            continue;
        }
        for resource in [instruction.resource(), instruction.sampler()] {
            match &mut shader.interface[resource].kind {
                ResourceKind::Texture(texture) => texture.depth = true,
                ResourceKind::Sampler { is_comparison } => *is_comparison = true,
                _ => {}
            }
        }
    }
}

fn adapt_texture(
    interface: &mut Interface,
    id: ResourceId,
    mut texture: Texture,
    uses: Uses,
    context: &mut Context<'_>,
) -> Result<Declaration> {
    let (host, resource) = (context.host, &interface[id]);
    let given = context.options.facts(resource);
    texture.depth =
        !texture.storage && context.options.holds_depth(resource).unwrap_or(texture.depth);
    texture.format = given.format.or(texture.format);
    let is_buffer = texture.dimension == Dimension::Buffer;
    if (is_buffer && !host.has(Feature::TexelBuffers))
        || (uses.is_atomic && !host.has(Feature::TextureAtomics))
    {
        let texels = match (known_format(interface, id, &texture, uses)?, resource.register) {
            (Some(format), _) => Texels::Fixed { format, size: given.size },
            // Only WGSL has overrides that a pipeline cannot leave out.
            (None, Some(register)) if host.api == Api::WebGpu => {
                Texels::Open(OpenFormat::declare(interface, id, register, texture.scalar))
            }
            (None, _) => return Err(Feature::TexelBuffers.missing(&needs_format(&resource.name))),
        };
        return Ok(Declaration::Memory(TexelMemory::declare(&mut interface[id], texture, texels)));
    }
    if texture.storage {
        let is_formatless = (!uses.is_read || host.has(Feature::ReadWithoutFormat))
            && (!uses.is_written || host.has(Feature::WriteWithoutFormat))
            && (uses.is_read || uses.is_written || host.has(Feature::WriteWithoutFormat));
        if uses.is_atomic || !is_formatless {
            texture.format = Some(storage_format(interface, id, &texture, uses, context)?);
        }
    }
    let declaration = match texture.dimension {
        Dimension::Two if texture.multisampled && given.multisampled == Some(false) => {
            texture.multisampled = false;
            Declaration::OneSample
        }
        Dimension::One if !host.has(Feature::Textures1d) => Declaration::Widened,
        Dimension::Attachment(_) if !host.has(Feature::InputAttachments) => Declaration::Attachment,
        _ => Declaration::Native,
    };
    if declaration != Declaration::Native {
        texture.dimension = Dimension::Two;
    }
    if declaration == Declaration::Attachment {
        let message = format!(
            "`{}` reads the copy of its target that is bound, not what this pass has drawn",
            interface[id].name
        );
        interface.notes.push(Note::new(NoteKind::Approximation, message, None));
    }
    interface[id].kind = ResourceKind::Texture(texture);
    Ok(declaration)
}

fn needs_format(name: &str) -> String {
    format!("`{name}`, unless `resources.{name}.format` is set,")
}

fn without_format(uses: Uses) -> Feature {
    if uses.is_read { Feature::ReadWithoutFormat } else { Feature::WriteWithoutFormat }
}

/// The widest format that fits the shader's use.
fn widest_format(texture: &Texture, uses: Uses) -> Format {
    let is_one_word = uses.is_atomic
        || (uses.is_read && uses.is_written && texture.dimension != Dimension::Buffer);
    match (texture.scalar, is_one_word) {
        (Scalar::Float, true) => Format::R32Float,
        (Scalar::Float, false) => match texture.normalized {
            Some(Normalized::Unorm) => Format::Rgba8Unorm,
            Some(Normalized::Snorm) => Format::Rgba8Snorm,
            None => Format::Rgba32Float,
        },
        (Scalar::Sint, true) => Format::R32Sint,
        (Scalar::Sint, false) => Format::Rgba32Sint,
        (_, true) => Format::R32Uint,
        (_, false) => Format::Rgba32Uint,
    }
}

/// The format that the options give, or that atomics leave no doubt of.
fn known_format(
    interface: &Interface,
    id: ResourceId,
    texture: &Texture,
    uses: Uses,
) -> Result<Option<Format>> {
    match texture.format {
        format if !uses.is_atomic => Ok(format),
        Some(format) if format.layout().bits != [32, 0, 0, 0] => Err(Error::malformed(format!(
            "`{}` has atomics, so its format cannot be {}",
            interface[id].name,
            format.name()
        ))),
        _ => Ok(Some(widest_format(texture, uses))),
    }
}

fn storage_format(
    interface: &mut Interface,
    id: ResourceId,
    texture: &Texture,
    uses: Uses,
    context: &mut Context<'_>,
) -> Result<Format> {
    let format = match known_format(interface, id, texture, uses)? {
        Some(format) => format,
        // WebGPU refuses to bind a texture of another format, where Vulkan gives any values.
        None if context.host.api == Api::WebGpu || !(uses.is_read || uses.is_written) => {
            let (name, format) = (&interface[id].name, widest_format(texture, uses));
            let message = format!(
                "`{name}` is taken to have the format `{}`, and no other can be bound: set `resources.{name}.format`",
                format.name()
            );
            interface.notes.push(Note::new(NoteKind::AssumedDefault, message, None));
            format
        }
        None => return Err(without_format(uses).missing(&needs_format(&interface[id].name))),
    };
    let (layout, user) =
        (format.layout(), format!("`{}` in the format {}", interface[id].name, format.name()));
    if layout.scalar() != texture.scalar {
        return Err(Error::malformed(format!(
            "{user} holds another kind of number than the shader declares"
        )));
    }
    if layout.is_bgr || layout.number == Number::Srgb || layout.bytes() == 12 || format.is_depth() {
        return Err(without_format(uses).missing(&user));
    }
    if uses.is_read
        && uses.is_written
        && layout.bits != [32, 0, 0, 0]
        && !context.host.has(Feature::ReadWriteTextures)
    {
        return Err(Feature::ReadWriteTextures.missing(&format!("reading and writing {user}")));
    }
    Ok(format)
}
