//! The variables of buffers, textures, samplers and the shader's own memory.

use shadelift_ir::analysis::Reads;
use shadelift_ir::interface::{Dimension, Format, Resource, ResourceKind, Space, Texture};
use shadelift_ir::{BarrierScope, Flags, ResourceId};
use spirv::{Capability, Decoration, Dim, ImageFormat, Op, StorageClass};

use crate::Emitter;
use crate::module::{Id, Kind};

/// The elements as which a storage buffer is seen. Each view is a variable of its own, at one binding.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum View {
    Words,
    Pairs,
    Quads,
    Long,
    Float,
    Bytes,
    Shorts,
}

impl View {
    pub const COUNT: usize = 7;

    pub fn of_words(count: u8) -> Self {
        match count {
            2 => Self::Pairs,
            4 => Self::Quads,
            _ => Self::Words,
        }
    }

    /// The kind of its elements, their components and their bytes.
    fn element(self) -> (Kind, usize, u32) {
        match self {
            Self::Words => (Kind::U32, 1, 4),
            Self::Pairs => (Kind::U32, 2, 8),
            Self::Quads => (Kind::U32, 4, 16),
            Self::Long => (Kind::U64, 1, 8),
            Self::Float => (Kind::F32, 1, 4),
            Self::Bytes => (Kind::U32, 1, 1),
            Self::Shorts => (Kind::U32, 1, 2),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct ResourceVariable {
    pub id: Id,
    pub class: StorageClass,
    /// The type of one binding.
    pub ty: Id,
    /// A pointer to one element; for a texture or sampler, to one binding.
    pub element_pointer: Id,
    /// Its elements lie in the first member of a block.
    pub is_block: bool,
}

impl Emitter<'_> {
    #[inline]
    pub(crate) fn resource_variable(&mut self, id: ResourceId, view: View) -> ResourceVariable {
        if let Some(variable) = self.globals.resources[usize::from(id.0)][view as usize] {
            return variable;
        }
        let variable = self.declare_resource(id, view);
        let views = &mut self.globals.resources[usize::from(id.0)];
        let others: Vec<Id> = views.iter().flatten().map(|other| other.id).collect();
        views[view as usize] = Some(variable);
        if !others.is_empty() && self.usage.resource(id).is_written {
            // The first view is marked along with the second.
            let unmarked = others.iter().filter(|_| others.len() == 1).chain([&variable.id]);
            unmarked.for_each(|&aliased| self.module.decorate(aliased, Decoration::Aliased, &[]));
        }
        variable
    }

    /// A uniform buffer whose words the entry point reads only as floats holds floats, which saves casts.
    pub(crate) fn find_float_rows(&mut self, reads: &Reads) {
        let is_uniform = |it: &Resource| matches!(it.kind, ResourceKind::UniformBuffer { .. });
        let float_rows = &mut self.globals.float_rows;
        float_rows.clear();
        float_rows.extend(self.shader.interface.resources.iter().map(is_uniform));
        for (position, function) in self.shader.functions.iter().enumerate() {
            for (value, read) in function.landmark_values().filter(|(_, it)| it.op.has_resource()) {
                float_rows[usize::from(read.resource().0)] &=
                    position == 0 && !reads.needs_bits(value);
            }
        }
    }

    #[inline]
    pub(crate) fn has_float_rows(&self, id: ResourceId) -> bool {
        self.globals.float_rows[usize::from(id.0)]
    }

    /// The variable that a task shader hands to its mesh shaders, if it has one.
    pub(crate) fn payload_variable(&mut self) -> Option<Id> {
        let interface = &self.shader.interface;
        let is_payload = |&id: &ResourceId| {
            matches!(interface[id].kind, ResourceKind::Memory { space: Space::Payload, .. })
        };
        interface
            .resource_ids()
            .find(is_payload)
            .map(|id| self.resource_variable(id, View::Words).id)
    }

    fn declare_resource(&mut self, id: ResourceId, view: View) -> ResourceVariable {
        let resource = &self.shader.interface[id];
        let (kind, count, stride) = view.element();
        let element = match &resource.kind {
            ResourceKind::Texture(texture) => self.image_type(id, texture),
            ResourceKind::Sampler { .. } => self.module.ty(Op::TypeSampler, &[]),
            _ if self.has_float_rows(id) => self.module.numeric(Kind::F32, count),
            _ if stride < 4 => self.narrow_type(stride),
            _ => self.module.numeric(kind, count),
        };
        let elements = |size: u32| size.div_ceil(stride).max(1);
        let (class, ty) = match resource.kind {
            ResourceKind::UniformBuffer { size, is_indexed } => {
                let size =
                    if is_indexed { self.host.limits.indexed_uniform_bytes(size) } else { size };
                (StorageClass::Uniform, self.block(element, elements(size), stride, 0))
            }
            ResourceKind::PushConstants { size } => {
                let offset = self.options.push_constant_offset;
                (StorageClass::PushConstant, self.block(element, elements(size), stride, offset))
            }
            ResourceKind::StorageBuffer { .. } => {
                (StorageClass::StorageBuffer, self.block(element, 0, stride, 0))
            }
            ResourceKind::Memory { space, size } => {
                (storage_class(space), self.module.array(element, elements(size), 0))
            }
            ResourceKind::Table { ref words } => {
                (StorageClass::Private, self.module.array(element, words.len().max(1) as u32, 0))
            }
            _ => (StorageClass::UniformConstant, element),
        };
        let initializer = (class == StorageClass::Private && !resource.uninitialized)
            .then(|| self.initializer(resource, ty));
        if resource.array == Some(0) {
            self.module.capabilities.need(Capability::RuntimeDescriptorArray);
        }
        let end = self.first_element(id).map(|first| first + resource.array.unwrap_or(1));
        let whole = end.or(resource.array).map_or(ty, |count| self.module.array(ty, count, 0));
        let variable = self.variable(
            class,
            whole,
            initializer,
            resource.label.as_ref().unwrap_or(&resource.name),
        );
        self.decorate_binding(variable, id);
        let is_block = matches!(
            class,
            StorageClass::Uniform | StorageClass::PushConstant | StorageClass::StorageBuffer
        );
        ResourceVariable {
            id: variable,
            class,
            ty,
            element_pointer: self.module.pointer(class, element),
            is_block,
        }
    }

    /// Where a resource starts in an array that it shares. Its variable has the elements before it too.
    pub(crate) fn first_element(&self, id: ResourceId) -> Option<u32> {
        self.options.array_per_kind.then(|| self.reflection.binding_of(id)?.first_element())?
    }

    /// An integer of one or two bytes, which can only be converted and stored.
    pub(crate) fn narrow_type(&mut self, bytes: u32) -> Id {
        self.module.capabilities.need(match bytes {
            1 => Capability::StorageBuffer8BitAccess,
            _ => Capability::StorageBuffer16BitAccess,
        });
        self.module.ty(Op::TypeInt, &[8 * bytes, 0])
    }

    fn block(&mut self, element: Id, length: u32, stride: u32, offset: u32) -> Id {
        let array = self.module.array(element, length, stride);
        let (block, is_new) = self.module.tagged_type(Op::TypeStruct, &[array], offset);
        if is_new {
            self.module.decorate(block, Decoration::Block, &[]);
            self.module
                .decorations
                .push(Op::MemberDecorate, &[block, 0, Decoration::Offset as u32, offset]);
        }
        block
    }

    fn initializer(&mut self, resource: &Resource, ty: Id) -> Id {
        match &resource.kind {
            ResourceKind::Table { words } if !words.is_empty() => {
                let words: Vec<Id> = words.iter().map(|&word| self.module.u32(word)).collect();
                self.module.global(Op::ConstantComposite, ty, &words)
            }
            _ => self.module.global(Op::ConstantNull, ty, &[]),
        }
    }

    fn decorate_binding(&mut self, variable: Id, id: ResourceId) {
        let Some(binding) = self.reflection.binding_of(id) else { return };
        self.module.decorate(variable, Decoration::DescriptorSet, &[binding.group]);
        self.module.decorate(variable, Decoration::Binding, &[binding.binding]);
        let (resource, uses) = (&self.shader.interface[id], self.usage.resource(id));
        match resource.kind {
            ResourceKind::Texture(Texture { dimension: Dimension::Attachment(index), .. }) => {
                return self.module.decorate(
                    variable,
                    Decoration::InputAttachmentIndex,
                    &[index.into()],
                );
            }
            ResourceKind::Texture(Texture { storage: true, .. }) if !uses.is_read => {
                self.module.decorate(variable, Decoration::NonReadable, &[]);
            }
            ResourceKind::Texture(Texture { storage: true, .. })
            | ResourceKind::StorageBuffer { .. } => {}
            _ => return,
        }
        if !uses.is_written {
            self.module.decorate(variable, Decoration::NonWritable, &[]);
        }
        if self.is_coherent(id) {
            self.module.decorate(variable, Decoration::Coherent, &[]);
        }
    }

    /// In the GLSL memory model, a barrier orders only what is coherent.
    pub(crate) fn is_coherent(&mut self, id: ResourceId) -> bool {
        let uses = self.usage.resource(id);
        self.shader.interface[id].coherent
            || uses.is_volatile
            || (uses.is_written && self.orders_resources())
    }

    /// A block of one `element`. An address has no variable, so only a member can make it coherent.
    pub(crate) fn coherent_block(&mut self, element: Id) -> Id {
        const TAG: u32 = u32::MAX;
        let (block, is_new) = self.module.tagged_type(Op::TypeStruct, &[element], TAG);
        if is_new {
            self.module.decorate(block, Decoration::Block, &[]);
            self.module
                .decorations
                .push(Op::MemberDecorate, &[block, 0, Decoration::Offset as u32, 0]);
            self.module
                .decorations
                .push(Op::MemberDecorate, &[block, 0, Decoration::Coherent as u32]);
        }
        block
    }

    fn orders_resources(&mut self) -> bool {
        let entry = self.shader.entry();
        let barriers =
            entry.landmarks().filter(|instruction| instruction.op == shadelift_ir::Op::Barrier);
        *self.globals.orders_resources.get_or_insert_with(|| {
            entry.census.has(shadelift_ir::Op::BeginInterlock)
                || barriers
                    .map(|barrier| BarrierScope(barrier.immediate))
                    .any(|scope| scope.contains(BarrierScope::RESOURCES))
        })
    }

    fn image_type(&mut self, id: ResourceId, texture: &Texture) -> Id {
        use Capability as C;
        let by_use = |sampled, storage| if texture.storage { storage } else { sampled };
        let (dimension, capability) = match texture.dimension {
            Dimension::Buffer => (Dim::DimBuffer, by_use(C::SampledBuffer, C::ImageBuffer)),
            Dimension::One => (Dim::Dim1D, by_use(C::Sampled1D, C::Image1D)),
            Dimension::Three => (Dim::Dim3D, C::Shader),
            Dimension::Cube if texture.arrayed => {
                (Dim::DimCube, by_use(C::SampledCubeArray, C::ImageCubeArray))
            }
            Dimension::Cube => (Dim::DimCube, C::Shader),
            Dimension::Attachment(_) => (Dim::DimSubpassData, C::InputAttachment),
            _ => (Dim::Dim2D, C::Shader),
        };
        let (format, is_extended) = texture
            .format
            .filter(|_| texture.storage)
            .map_or((ImageFormat::Unknown, false), image_format);
        let (uses, is_formatless) =
            (self.usage.resource(id), texture.storage && format == ImageFormat::Unknown);
        let needs = [
            (capability, true),
            (C::StorageImageExtendedFormats, is_extended),
            (C::StorageImageReadWithoutFormat, is_formatless && uses.is_read),
            (C::StorageImageWriteWithoutFormat, is_formatless && uses.is_written),
            (C::StorageImageMultisample, texture.storage && texture.multisampled),
            (C::ImageMSArray, texture.storage && texture.multisampled && texture.arrayed),
        ];
        needs
            .into_iter()
            .filter(|&(_, is_needed)| is_needed)
            .for_each(|(it, _)| self.module.capabilities.need(it));
        let sampled = if texture.storage || dimension == Dim::DimSubpassData { 2 } else { 1 };
        let scalar = self.module.numeric(Kind::of_scalar(texture.scalar), 1);
        let [depth, arrayed, multisampled] =
            [texture.depth, texture.arrayed, texture.multisampled].map(u32::from);
        self.module.ty(
            Op::TypeImage,
            &[scalar, dimension as u32, depth, arrayed, multisampled, sampled, format as u32],
        )
    }

    /// Declares what it takes to pick one of an array of bindings by a computed index.
    pub(crate) fn need_indexing(&mut self, id: ResourceId, flags: Flags) {
        use Capability as C;
        let (dynamic, non_uniform) = match self.shader.interface[id].kind {
            ResourceKind::UniformBuffer { .. } => {
                (C::UniformBufferArrayDynamicIndexing, C::UniformBufferArrayNonUniformIndexing)
            }
            ResourceKind::StorageBuffer { .. } => {
                (C::StorageBufferArrayDynamicIndexing, C::StorageBufferArrayNonUniformIndexing)
            }
            ResourceKind::Texture(Texture {
                dimension: Dimension::Buffer, storage: false, ..
            }) => (
                C::UniformTexelBufferArrayDynamicIndexing,
                C::UniformTexelBufferArrayNonUniformIndexing,
            ),
            ResourceKind::Texture(Texture { dimension: Dimension::Buffer, .. }) => (
                C::StorageTexelBufferArrayDynamicIndexing,
                C::StorageTexelBufferArrayNonUniformIndexing,
            ),
            ResourceKind::Texture(Texture { storage: true, .. }) => {
                (C::StorageImageArrayDynamicIndexing, C::StorageImageArrayNonUniformIndexing)
            }
            _ => (C::SampledImageArrayDynamicIndexing, C::SampledImageArrayNonUniformIndexing),
        };
        self.module.capabilities.need(dynamic);
        if flags.contains(Flags::NON_UNIFORM) {
            self.module.capabilities.need(C::ShaderNonUniform);
            self.module.capabilities.need(non_uniform);
        }
    }
}

fn storage_class(space: Space) -> StorageClass {
    match space {
        Space::Private => StorageClass::Private,
        Space::Workgroup => StorageClass::Workgroup,
        Space::Payload => StorageClass::TaskPayloadWorkgroupEXT,
    }
}

/// SPIR-V's name for a storage format, and whether that is one of the extended ones.
fn image_format(format: Format) -> (ImageFormat, bool) {
    use ImageFormat as I;
    match format {
        Format::R32Uint => (I::R32ui, false),
        Format::R32Sint => (I::R32i, false),
        Format::R32Float => (I::R32f, false),
        Format::Rgba8Unorm => (I::Rgba8, false),
        Format::Rgba8Snorm => (I::Rgba8Snorm, false),
        Format::Rgba8Uint => (I::Rgba8ui, false),
        Format::Rgba8Sint => (I::Rgba8i, false),
        Format::Rgba16Uint => (I::Rgba16ui, false),
        Format::Rgba16Sint => (I::Rgba16i, false),
        Format::Rgba16Float => (I::Rgba16f, false),
        Format::Rgba32Uint => (I::Rgba32ui, false),
        Format::Rgba32Sint => (I::Rgba32i, false),
        Format::Rgba32Float => (I::Rgba32f, false),
        Format::R8Unorm => (I::R8, true),
        Format::R8Snorm => (I::R8Snorm, true),
        Format::R8Uint => (I::R8ui, true),
        Format::R8Sint => (I::R8i, true),
        Format::Rg8Unorm => (I::Rg8, true),
        Format::Rg8Snorm => (I::Rg8Snorm, true),
        Format::Rg8Uint => (I::Rg8ui, true),
        Format::Rg8Sint => (I::Rg8i, true),
        Format::R16Unorm => (I::R16, true),
        Format::R16Snorm => (I::R16Snorm, true),
        Format::R16Uint => (I::R16ui, true),
        Format::R16Sint => (I::R16i, true),
        Format::R16Float => (I::R16f, true),
        Format::Rg16Unorm => (I::Rg16, true),
        Format::Rg16Snorm => (I::Rg16Snorm, true),
        Format::Rg16Uint => (I::Rg16ui, true),
        Format::Rg16Sint => (I::Rg16i, true),
        Format::Rg16Float => (I::Rg16f, true),
        Format::Rgba16Unorm => (I::Rgba16, true),
        Format::Rgba16Snorm => (I::Rgba16Snorm, true),
        Format::Rg32Uint => (I::Rg32ui, true),
        Format::Rg32Sint => (I::Rg32i, true),
        Format::Rg32Float => (I::Rg32f, true),
        Format::Rgb10a2Unorm => (I::Rgb10A2, true),
        Format::Rgb10a2Uint => (I::Rgb10a2ui, true),
        Format::Rg11b10Ufloat => (I::R11fG11fB10f, true),
        _ => (I::Unknown, false),
    }
}
