//! Buffers, textures and samplers. Each is named for its slot: `buffer0`, `texture3`, `sampler1`, and
//! `buffer2.texture5` for the argument with id 5 in the argument buffer at slot 2.

use shadelift_ir::analysis::Usage;
use shadelift_ir::interface::{
    Dimension, Register, RegisterClass, Resource, ResourceKind, Scalar as Number, Space, Texture,
};
use shadelift_ir::{Error, ResourceId, Result, Shader};

use super::Item;
use crate::entry::Node;
use crate::lift::Lifter;
use crate::lift::memory::{Access, Root, RootId, RootKey, RootKind, space};
use crate::lift::values::{Kind, Leaf, Run, mismatch};
use crate::llvm::TypeId;

/// The largest uniform buffer that every host takes.
const MAX_UNIFORM_BYTES: u32 = 16 << 10;
/// All the memory that Metal gives a threadgroup.
const MAX_THREADGROUP_BYTES: u32 = 32 << 10;

pub(in crate::lift) struct BindingName {
    pub slot: u32,
    /// The argument buffer that holds it.
    pub parent: Option<Resource>,
}

impl BindingName {
    fn resource(
        &self,
        item: Item<'_>,
        prefix: &str,
        class: RegisterClass,
        kind: ResourceKind,
    ) -> Resource {
        let (path, space) = match &self.parent {
            Some(parent) => (
                format!("{}.", parent.name),
                parent.register.map_or(0, |register| register.index.saturating_add(1)),
            ),
            None => (String::new(), 0),
        };
        Resource {
            label: Some(item.name().to_owned()).filter(|name| !name.is_empty()),
            register: Some(Register::new(class, space, self.slot)),
            ..Resource::new(format!("{path}{prefix}{}", self.slot), kind)
        }
    }
}

/// The shape in a type's name (`depth2d_ms_array`) or an intrinsic's (`texture_cube_array`).
pub(in crate::lift) fn texture_shape(name: &str) -> Option<Texture> {
    const DIMENSIONS: [(&str, Dimension); 5] = [
        ("buffer", Dimension::Buffer),
        ("1d", Dimension::One),
        ("2d", Dimension::Two),
        ("3d", Dimension::Three),
        ("cube", Dimension::Cube),
    ];
    let mut texture = Texture::default();
    texture.dimension = DIMENSIONS.iter().find(|row| name.contains(row.0))?.1;
    texture.arrayed = name.contains("_array");
    texture.multisampled = name.contains("_ms");
    texture.depth = name.starts_with("depth");
    let is_flat = texture.dimension == Dimension::Two;
    let exists = (is_flat || !texture.multisampled)
        && (!texture.arrayed || !matches!(texture.dimension, Dimension::Buffer | Dimension::Three))
        && (!texture.depth || is_flat || texture.dimension == Dimension::Cube);
    exists.then_some(texture)
}

/// How the numbers of a Metal type such as `ushort4` are read.
pub(super) fn number_kind(type_name: &str) -> Number {
    let name =
        type_name.trim_start().trim_start_matches("interpolant<").trim_start_matches("packed_");
    if ["int", "short", "char", "long"].iter().any(|signed| name.starts_with(signed)) {
        Number::Sint
    } else if name.starts_with('u') || name.starts_with("bool") {
        Number::Uint
    } else {
        Number::Float
    }
}

fn describe_texture(item: Item<'_>) -> Result<Texture> {
    let name = item.type_name();
    let described = name.find("texture").or_else(|| name.find("depth")).and_then(|start| {
        let (shape, parameters) = name[start..].split_once('<')?;
        Some((texture_shape(shape)?, parameters))
    });
    let (mut texture, parameters) =
        described.ok_or_else(|| Error::malformed(format!("`{name}` is not a texture type")))?;
    texture.scalar = number_kind(parameters);
    texture.storage = item.rest.has("air.write") || item.rest.has("air.read_write");
    if texture.storage && (texture.multisampled || texture.depth) {
        return Err(Error::unsupported("a depth or multisampled texture is written"));
    }
    Ok(texture)
}

impl<'a> Lifter<'a> {
    pub(super) fn binding_argument(
        &mut self,
        item: Item<'a>,
        key: RootKey,
        ty: TypeId,
    ) -> Result<Run> {
        let is_handle = matches!(item.role, "texture" | "sampler");
        if is_handle && item.type_name().starts_with("array") {
            return self.handle_array(item, key, ty);
        }
        // A global's type may be a struct around the pointer.
        let leaves = self.leaves_of(ty)?;
        let [Leaf { kind: Kind::Pointer(pointer_space), .. }] = self.leaves[leaves.range()] else {
            return mismatch();
        };
        let root = if item.role == "payload" {
            let size =
                self.declared_size(self.stated_size(item).unwrap_or(MAX_UNIFORM_BYTES).into())?;
            Root::new(
                RootKind::Memory,
                Resource::new("payload", ResourceKind::Memory { space: Space::Payload, size }),
            )
        } else if pointer_space == space::THREADGROUP {
            self.threadgroup_buffer(item)?
        } else {
            let name = BindingName { slot: self.location(item.whole)?.0, parent: None };
            self.describe_binding(item.whole, &name, Some(pointer_space), None)?
        };
        let root = self.add_slot(key, root)?;
        // Declared now, so that the bindings are in the order of the arguments.
        if !is_handle && root != RootId::NULL {
            self.resource(root)?;
        }
        let pointer = self.pointer_to(root);
        Ok(self.single(pointer))
    }

    /// An array of textures or samplers, passed by its address or as a whole.
    fn handle_array(&mut self, item: Item<'a>, key: RootKey, ty: TypeId) -> Result<Run> {
        if item.type_name().starts_with("array_ref") {
            return Err(Error::unsupported(
                "an array of textures or samplers has a length that is a function constant",
            ));
        }
        let root = self
            .roots
            .add(key, Root::unbound(RootKind::Handles { description: item.whole, fields: None }))?;
        let pointer = self.pointer_to(root);
        if self.lane_kind(ty).is_ok() {
            Ok(self.single(pointer))
        } else {
            self.load(Access::new(pointer, 1), ty)
        }
    }

    fn stated_size(&self, item: Item<'_>) -> Option<u32> {
        let key = if item.role == "payload" { "air.arg_type_size" } else { "air.buffer_size" };
        item.whole.after(key)?.number(0).filter(|&size| size > 0 && size.cast_signed() > 0)
    }

    /// The root for a buffer, texture or sampler. Old modules give the address space only in the type.
    pub(in crate::lift) fn describe_binding(
        &mut self,
        description: Node<'a>,
        name: &BindingName,
        pointer_space: Option<u32>,
        array: Option<u32>,
    ) -> Result<Root<'a>> {
        let item = Item::new(description)?;
        let (kind, mut resource) = match item.role {
            "texture" => {
                let texture = describe_texture(item)?;
                let resource = name.resource(
                    item,
                    "texture",
                    RegisterClass::Texture,
                    ResourceKind::Texture(texture),
                );
                (RootKind::Texture, Resource { writable: texture.storage, ..resource })
            }
            "sampler" => {
                let kind = ResourceKind::Sampler { is_comparison: false };
                (
                    RootKind::Sampler { in_pixels: false, reduction: None },
                    name.resource(item, "sampler", RegisterClass::Sampler, kind),
                )
            }
            _ => {
                let is_constant = pointer_space
                    .or_else(|| description.after("air.address_space")?.number(0))
                    == Some(space::CONSTANT);
                let kind = match self.stated_size(item) {
                    Some(size) if is_constant && size <= MAX_UNIFORM_BYTES => {
                        ResourceKind::UniformBuffer {
                            size: size.next_multiple_of(4),
                            is_indexed: false,
                        }
                    }
                    _ => ResourceKind::StorageBuffer { stride: None },
                };
                let resource = Resource {
                    writable: !is_constant && !description.has("air.read"),
                    ..name.resource(item, "buffer", RegisterClass::Buffer, kind)
                };
                (
                    if item.role == "indirect_buffer" {
                        RootKind::Handles { description, fields: None }
                    } else {
                        RootKind::Memory
                    },
                    resource,
                )
            }
        };
        resource.array = array.map(|count| {
            if count == 0 {
                self.options.resource(&resource.name).count.unwrap_or(0)
            } else {
                count
            }
        });
        Ok(Root::new(kind, resource))
    }

    /// Its length comes with the dispatch. Unless the options give it, it is the most that one can ask for.
    fn threadgroup_buffer(&mut self, item: Item<'_>) -> Result<Root<'a>> {
        if !self.builder.interface.stage.has_workgroups() {
            return Err(Error::unsupported(
                "threadgroup memory in a render pass needs tile memory",
            ));
        }
        let name = format!("threadgroup{}", self.location(item.whole)?.0);
        let size = self.options.resource(&name).size.or(self.stated_size(item));
        if size.is_none() {
            self.stage.open_threadgroup_buffers.push(name.clone());
        }
        let size = size.unwrap_or(MAX_THREADGROUP_BYTES);
        let kind = ResourceKind::Memory {
            space: Space::Workgroup,
            size: self.declared_size(size.into())?,
        };
        Ok(Root::new(
            RootKind::Memory,
            Resource { label: Some(item.name().to_owned()), ..Resource::new(name, kind) },
        ))
    }

    /// Takes what the source's other threadgroup memory uses off each buffer of open length.
    pub(in crate::lift) fn fit_threadgroup_buffers(&self, shader: &mut Shader) {
        let open = &self.stage.open_threadgroup_buffers;
        if open.is_empty() {
            return;
        }
        let (usage, interface) = (Usage::of(shader), &mut shader.interface);
        let bytes = |id: ResourceId| match interface[id].kind {
            ResourceKind::Memory { space: Space::Workgroup, size }
                if usage.resource(id).is_used && !open.contains(&interface[id].name) =>
            {
                size
            }
            _ => 0,
        };
        let others = self.roots.iter().filter_map(|root| root.resources[0]).map(bytes);
        let size = others.fold(MAX_THREADGROUP_BYTES, u32::saturating_sub).max(4);
        for buffer in interface.resources.iter_mut().filter(|it| open.contains(&it.name)) {
            buffer.kind = ResourceKind::Memory { space: Space::Workgroup, size };
        }
    }
}
