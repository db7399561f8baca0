//! The part of reflection that a Vulkan pipeline needs, as structs. The JSON has all of it.

use std::ffi::c_char;
use std::ptr;

use shadelift::reflection::{
    Binding, BindingAccess, BindingKind, Dimension, Role, RuntimeValue, Texture,
};
use shadelift::{Reflection, Stage};

use crate::boundary::Texts;
use crate::translate::ShadeliftTranslation;

/// A stage, with the value of its `VkShaderStageFlagBits`.
#[repr(C)]
pub enum ShadeliftStage {
    Other = 0,
    Vertex = 0x1,
    Hull = 0x2,
    Domain = 0x4,
    Geometry = 0x8,
    Pixel = 0x10,
    Compute = 0x20,
    Task = 0x40,
    Mesh = 0x80,
}

impl From<Stage> for ShadeliftStage {
    fn from(stage: Stage) -> Self {
        match stage {
            Stage::Vertex => Self::Vertex,
            Stage::Hull => Self::Hull,
            Stage::Domain => Self::Domain,
            Stage::Geometry => Self::Geometry,
            Stage::Pixel => Self::Pixel,
            Stage::Compute => Self::Compute,
            Stage::Task => Self::Task,
            Stage::Mesh => Self::Mesh,
            _ => Self::Other,
        }
    }
}

/// What the output declares at a binding, with the value of its `VkDescriptorType`.
#[repr(C)]
pub enum ShadeliftDescriptor {
    Other = -1,
    Sampler = 0,
    /// Under the option `combined_samplers`. The texture and the sampler are each listed, at the same place.
    CombinedImageSampler = 1,
    SampledImage = 2,
    StorageImage = 3,
    UniformTexelBuffer = 4,
    StorageTexelBuffer = 5,
    UniformBuffer = 6,
    StorageBuffer = 7,
    InputAttachment = 10,
}

impl From<BindingKind> for ShadeliftDescriptor {
    fn from(kind: BindingKind) -> Self {
        match kind {
            BindingKind::UniformBuffer { .. } => Self::UniformBuffer,
            BindingKind::StorageBuffer { .. } => Self::StorageBuffer,
            BindingKind::Sampler { .. } => Self::Sampler,
            BindingKind::Texture(Texture { dimension, storage, .. }) => {
                match (dimension, storage) {
                    (Dimension::Attachment(_), _) => Self::InputAttachment,
                    (Dimension::Buffer, false) => Self::UniformTexelBuffer,
                    (Dimension::Buffer, true) => Self::StorageTexelBuffer,
                    (_, false) => Self::SampledImage,
                    (_, true) => Self::StorageImage,
                }
            }
            _ => Self::Other,
        }
    }
}

/// What the host must put in a binding. The JSON has the details of each.
#[repr(C)]
pub enum ShadeliftRole {
    /// What the source binds under this name.
    Source,
    Counter,
    Element,
    TexelMirror,
    RuntimeData,
    StaticSampler,
    ConstantData,
    AddressTable,
    AddressPool,
    Scratch,
    Copy,
    Faults,
    NearestSampler,
    Other = -1,
}

impl From<&Role> for ShadeliftRole {
    fn from(role: &Role) -> Self {
        match role {
            Role::Source => Self::Source,
            Role::Counter(_) => Self::Counter,
            Role::Element { .. } => Self::Element,
            Role::TexelMirror(_) => Self::TexelMirror,
            Role::RuntimeData => Self::RuntimeData,
            Role::StaticSampler(_) => Self::StaticSampler,
            Role::ConstantData(_) => Self::ConstantData,
            Role::AddressTable => Self::AddressTable,
            Role::AddressPool => Self::AddressPool,
            Role::Scratch { .. } => Self::Scratch,
            Role::Copy(_) => Self::Copy,
            Role::Faults => Self::Faults,
            Role::NearestSampler(_) => Self::NearestSampler,
            _ => Self::Other,
        }
    }
}

/// One binding, or one array of them.
#[repr(C)]
pub struct ShadeliftBinding {
    /// Such as `cb0`, `t3_space1` or `buffer2`.
    name: *const c_char,
    /// What the programmer called it, or NULL.
    label: *const c_char,
    /// The descriptor set, or bind group.
    group: u32,
    binding: u32,
    /// Where it starts in an array that it shares with others, under the option `array_per_kind`.
    first_element: u32,
    /// 1, or the length of an array, or 0 for an array with no bound.
    count: u32,
    descriptor: ShadeliftDescriptor,
    role: ShadeliftRole,
    is_written: bool,
}

impl ShadeliftBinding {
    fn new(binding: &Binding, whole: &Reflection, texts: &mut Texts) -> Self {
        // Only a texture and its sampler have the same element of a place.
        let is_partner =
            |other: &Binding| other.shared == binding.shared && other.kind != binding.kind;
        let is_combined = binding.shared.is_some() && whole.bindings.iter().any(is_partner);
        Self {
            name: texts.keep(&binding.name),
            label: binding.label.as_ref().map_or(ptr::null(), |label| texts.keep(label)),
            group: binding.group,
            binding: binding.binding,
            first_element: binding.first_element().unwrap_or(0),
            count: binding.count.unwrap_or(1),
            descriptor: if is_combined {
                ShadeliftDescriptor::CombinedImageSampler
            } else {
                binding.kind.into()
            },
            role: (&binding.role).into(),
            is_written: binding.access != BindingAccess::Read,
        }
    }
}

/// What a word of run-time data holds.
#[repr(C)]
pub enum ShadeliftRuntimeWord {
    /// The draw's vertex offset, or its first vertex if it has no indices.
    BaseVertex,
    BaseInstance,
    /// The vertices, or indices, of the guest's draw.
    DrawVertices,
    DrawInstances,
    FirstIndex,
    FirstPrimitive,
    /// The threads of the whole dispatch.
    GridThreadsX,
    GridThreadsY,
    GridThreadsZ,
    RasterizerSamples,
    /// A word that `shadelift_rdna2_runtime_data` gives, or that the JSON describes.
    Other = -1,
}

impl From<&RuntimeValue> for ShadeliftRuntimeWord {
    fn from(value: &RuntimeValue) -> Self {
        match value {
            RuntimeValue::BaseVertex => Self::BaseVertex,
            RuntimeValue::BaseInstance => Self::BaseInstance,
            RuntimeValue::DrawVertices => Self::DrawVertices,
            RuntimeValue::DrawInstances => Self::DrawInstances,
            RuntimeValue::FirstIndex => Self::FirstIndex,
            RuntimeValue::FirstPrimitive => Self::FirstPrimitive,
            RuntimeValue::GridThreads(0) => Self::GridThreadsX,
            RuntimeValue::GridThreads(1) => Self::GridThreadsY,
            RuntimeValue::GridThreads(2) => Self::GridThreadsZ,
            RuntimeValue::RasterizerSamples => Self::RasterizerSamples,
            _ => Self::Other,
        }
    }
}

/// What a translated entry point is, and what it needs.
#[repr(C)]
pub struct ShadeliftReflection {
    stage: ShadeliftStage,
    /// Zeros in a stage without workgroups, and where specialization constants set the size.
    workgroup_size: [u32; 3],
    /// The subgroup size that the pipeline must require, with full subgroups, or 0.
    subgroup_size: u32,
    /// Where the run-time data starts in the push constants.
    push_constant_offset: u32,
    /// The size of that range. If it is 0, any run-time data goes in the binding with that role.
    push_constant_size: u32,
    runtime_word_count: usize,
    /// The words to supply with each draw or dispatch.
    runtime_words: *const ShadeliftRuntimeWord,
    binding_count: usize,
    note_count: usize,
    /// Each approximation, and each default that was assumed.
    notes: *const *const c_char,
}

/// The structs, and what they point to.
pub struct Summary {
    reflection: ShadeliftReflection,
    bindings: Vec<ShadeliftBinding>,
    _pointed_to: (Texts, Vec<ShadeliftRuntimeWord>, Vec<*const c_char>),
}

impl Summary {
    pub fn of(whole: &Reflection) -> Self {
        const PUSH_CONSTANT_STEP: u32 = 16;
        let (mut texts, data) = (Texts::default(), whole.runtime_data.as_ref());
        let bindings: Vec<_> =
            whole.bindings.iter().map(|it| ShadeliftBinding::new(it, whole, &mut texts)).collect();
        let notes: Vec<_> = whole.notes.iter().map(|note| texts.keep(&note.message)).collect();
        let words: Vec<_> = data.iter().flat_map(|data| &data.words).map(Into::into).collect();
        let offset = data.and_then(|data| data.push_constant_offset);
        let size = (4 * words.len() as u32).next_multiple_of(PUSH_CONSTANT_STEP);
        let reflection = ShadeliftReflection {
            stage: whole.stage.into(),
            workgroup_size: whole.workgroup_size.unwrap_or_default(),
            subgroup_size: whole.waves.and_then(|waves| waves.subgroup_size).unwrap_or(0),
            push_constant_offset: offset.unwrap_or(0),
            push_constant_size: offset.map_or(0, |_| size),
            runtime_word_count: words.len(),
            runtime_words: words.as_ptr(),
            binding_count: bindings.len(),
            note_count: notes.len(),
            notes: notes.as_ptr(),
        };
        Self { reflection, bindings, _pointed_to: (texts, words, notes) }
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn shadelift_translation_reflection(
    translation: Option<&ShadeliftTranslation>,
) -> Option<&ShadeliftReflection> {
    Some(&translation?.summary.reflection)
}

/// One of the bindings that the code uses. NULL past the last.
#[unsafe(no_mangle)]
pub extern "C" fn shadelift_translation_binding(
    translation: Option<&ShadeliftTranslation>,
    index: usize,
) -> Option<&ShadeliftBinding> {
    translation?.summary.bindings.get(index)
}
