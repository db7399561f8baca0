//! How each texture is declared on this host: its shape, its format, or the buffer that stands in for it.

use shadelift_ir::analysis::{Usage, Uses};
use shadelift_ir::interface::{
    Dimension, Format, Normalized, Note, NoteKind, Number, ResourceKind, Role, Scalar, Texture,
};
use shadelift_ir::options::Feature;
use shadelift_ir::{Error, Interface, ResourceId, Result, Shader, TextureOperands};

use super::texel_memory::TexelMemory;
use crate::Context;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Declaration {
    Native,
    /// One dimension has become two.
    Widened,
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
fn mark_compared(shader: &mut Shader) {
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
    let given = match &resource.role {
        Role::Element { array, .. } if !context.options.resources.contains_key(&resource.name) => {
            context.options.resource(array)
        }
        _ => context.options.resource(&resource.name),
    };
    texture.depth |= given.depth == Some(true);
    texture.format = given.format.or(texture.format);
    let is_buffer = texture.dimension == Dimension::Buffer;
    if (is_buffer && !host.has(Feature::TexelBuffers))
        || (uses.is_atomic && !host.has(Feature::TextureAtomics))
    {
        let format = needed_format(interface, id, &texture, uses)?;
        return Ok(Declaration::Memory(TexelMemory::declare(&mut interface[id], texture, format)));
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

/// The format that the options give, or else the widest that fits the shader's use, with a note.
fn needed_format(
    interface: &mut Interface,
    id: ResourceId,
    texture: &Texture,
    uses: Uses,
) -> Result<Format> {
    let is_one_word = uses.is_atomic
        || (uses.is_read && uses.is_written && texture.dimension != Dimension::Buffer);
    let assumed = match (texture.scalar, is_one_word) {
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
    };
    let name = &interface[id].name;
    let Some(format) = texture.format else {
        if !uses.is_atomic {
            let message = format!("`{name}` is taken to have the format {}", assumed.name());
            interface.notes.push(Note::new(NoteKind::AssumedDefault, message, None));
        }
        return Ok(assumed);
    };
    if uses.is_atomic && format.layout().bits != [32, 0, 0, 0] {
        return Err(Error::malformed(format!(
            "`{name}` has atomics, so its format cannot be {}",
            format.name()
        )));
    }
    Ok(if uses.is_atomic { assumed } else { format })
}

fn storage_format(
    interface: &mut Interface,
    id: ResourceId,
    texture: &Texture,
    uses: Uses,
    context: &mut Context<'_>,
) -> Result<Format> {
    let format = needed_format(interface, id, texture, uses)?;
    let (layout, user) =
        (format.layout(), format!("`{}` in the format {}", interface[id].name, format.name()));
    if layout.scalar() != texture.scalar {
        return Err(Error::malformed(format!(
            "{user} holds another kind of number than the shader declares"
        )));
    }
    let is_depth = matches!(format, Format::Depth16Unorm | Format::Depth32Float);
    if layout.is_bgr || layout.number == Number::Srgb || layout.bytes() == 12 || is_depth {
        return Err((if uses.is_written {
            Feature::WriteWithoutFormat
        } else {
            Feature::ReadWithoutFormat
        })
        .missing(&user));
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
