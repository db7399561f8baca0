//! Turns the declarations of bindings and of shared memory into resources of the interface.

use shadelift_ir::interface::{
    Dimension, Normalized, NoteKind, Register, RegisterClass, Resource, ResourceKind, Scalar,
    Space, Stage, Texture,
};
use shadelift_ir::{Error, Result};

use super::bindings::Binding;
use super::buffers::{MAX_CONSTANT_ROWS, ROW_BYTES};
use crate::container::Container;
use crate::decode::Instruction;
use crate::isa::{File, Kind, Opcode, fields};
use crate::lift::{Lifting, WORD_BYTES};

/// Direct3D allows 2,048 bytes. A stride up to this keeps offsets from overflowing.
const MAX_BUFFER_STRIDE: u32 = 16384;

/// The registers that a declaration covers.
#[derive(Clone, Copy)]
pub(super) struct Slots {
    pub file: File,
    /// The number by which instructions name them.
    pub id: u32,
    pub space: u32,
    pub first: u32,
    pub last: u32,
}

impl Slots {
    pub fn single(file: File, slot: u32) -> Self {
        Self { file, id: slot, space: 0, first: slot, last: slot }
    }
}

impl Lifting<'_> {
    pub(in crate::lift) fn declare_resource(
        &mut self,
        instruction: &Instruction<'_>,
    ) -> Result<()> {
        use Opcode::*;
        let (file, kind) = match instruction.opcode {
            DclConstantBuffer => (File::ConstantBuffer, self.constant_buffer_kind(instruction)?),
            DclSampler => {
                let is_comparison =
                    fields::SAMPLER_MODE.name(instruction.token) == "mode_comparison";
                (File::Sampler, ResourceKind::Sampler { is_comparison })
            }
            DclResource => (File::Resource, declared_texture(instruction, false)?),
            DclUavTyped => (File::Uav, declared_texture(instruction, true)?),
            DclResourceRaw => (File::Resource, ResourceKind::StorageBuffer { stride: None }),
            DclUavRaw => (File::Uav, ResourceKind::StorageBuffer { stride: None }),
            DclResourceStructured => (File::Resource, structured_buffer(instruction.words[0])?),
            DclUavStructured => (File::Uav, structured_buffer(instruction.words[0])?),
            DclSharedRaw | DclSharedStructured => return self.declare_shared_memory(instruction),
            CustomData
                if instruction.get(fields::DATA_CLASS) == fields::IMMEDIATE_CONSTANTS_CLASS =>
            {
                return self.declare_immediate_constants(instruction.words);
            }
            _ => return Ok(()),
        };
        let binding = self.add_binding(self.slots(instruction, file)?, kind)?;
        if file == File::Uav {
            let is_ordered = instruction.has(fields::RASTERIZER_ORDERED);
            if is_ordered {
                self.require_stage(&[Stage::Pixel])?;
            }
            let is_coherent = is_ordered || instruction.has(fields::COHERENT);
            let view = &mut self.builder.interface[binding.resource];
            (view.coherent, view.writable) = (is_coherent, is_coherent);
            self.bindings.has_rasterizer_order |= is_ordered;
            self.bindings.has_coherent_view |= is_coherent;
        }
        Ok(())
    }

    /// Marks the views that some instruction writes, before any read could be merged with another.
    pub(in crate::lift) fn mark_written_views(&mut self) {
        if self.bindings.by_register.keys().all(|&(file, ..)| file != File::Uav) {
            return;
        }
        for (index, opcode) in self.program.opcodes().enumerate() {
            let destinations = opcode.form().destinations;
            if destinations.last() == Some(&Kind::Name) {
                let view = &self.program.instruction(index).operands[destinations.len() - 1];
                if view.file == File::Uav
                    && let Ok(binding) = self.bindings.get(view.file, view.values[0])
                {
                    self.builder.interface[binding.resource].writable = true;
                }
            }
        }
    }

    fn constant_buffer_kind(&self, instruction: &Instruction<'_>) -> Result<ResourceKind> {
        let has_ranges = self.program.version.has_ranges();
        let rows =
            if has_ranges { instruction.words[0] } else { instruction.operands[0].values[1] };
        if rows > MAX_CONSTANT_ROWS {
            return Err(Error::malformed(format!(
                "a constant buffer has at most {MAX_CONSTANT_ROWS} rows"
            )));
        }
        // No rows means that the size is unknown. Reads make the buffer indexed when they need to.
        Ok(ResourceKind::UniformBuffer { size: rows.max(1) * ROW_BYTES, is_indexed: false })
    }

    fn slots(&self, instruction: &Instruction<'_>, file: File) -> Result<Slots> {
        let operand = &instruction.operands[0];
        let [id, first, last, _] = operand.values;
        if operand.file != file {
            return Err(Error::malformed(format!("this declares a register {}#", file.name())));
        }
        if !self.program.version.has_ranges() {
            return Ok(Slots::single(file, id));
        }
        if last < first {
            return Err(Error::malformed("the range ends before it begins"));
        }
        let space = instruction.words[usize::from(instruction.opcode.form().words[1]) - 1];
        Ok(Slots { file, id, space, first, last })
    }

    pub(super) fn add_binding(&mut self, slots: Slots, kind: ResourceKind) -> Result<Binding> {
        let Slots { file, id, space, first, last } = slots;
        let mut name = format!("{}{first}", file.name());
        if space != 0 {
            name += &format!("_space{space}");
        }
        let register = Register::new(register_class(file), space, first);
        if self.bindings.by_register.contains_key(&(file, space, first)) {
            // Ranges may overlap, to see the same descriptors as different types.
            name += &format!("_range{id}");
        }
        let stride = match kind {
            ResourceKind::StorageBuffer { stride } => stride,
            _ => None,
        };
        let mut resource = Resource::new(name, kind);
        resource.register = Some(register);

        resource.array = match last {
            fields::UNBOUNDED => Some(0),
            _ => (last > first).then(|| last - first + 1),
        };
        let resource = self.builder.add_resource(resource);
        self.bindings.by_register.entry((file, space, first)).or_insert(resource);
        self.bindings.insert(file, id, Binding { resource, first, stride })
    }

    fn declare_shared_memory(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        self.require_stage(&[Stage::Compute])?;
        let (number, bytes) =
            (instruction.operands[0].values[0], whole_words(instruction.words[0])?);
        let (stride, count) = match instruction.opcode {
            Opcode::DclSharedRaw => (None, 1),
            _ => (Some(bytes), instruction.words[1]),
        };
        let kind = ResourceKind::Memory {
            space: Space::Workgroup,
            size: self.declared_bytes(count, bytes)?,
        };
        let resource = self.builder.add_resource(Resource::new(format!("g{number}"), kind));
        self.bindings.insert(File::Shared, number, Binding { resource, first: 0, stride }).map(drop)
    }

    fn declare_immediate_constants(&mut self, words: &[u32]) -> Result<()> {
        self.declared_bytes(words.len().max(1) as u32, WORD_BYTES)?;
        let mut words = words.to_vec();
        words.resize(words.len().max(1).next_multiple_of(4), 0);
        let resource =
            self.builder.add_resource(Resource::new("icb", ResourceKind::Table { words }));
        let binding = Binding { resource, first: 0, stride: Some(ROW_BYTES) };
        self.bindings.insert(File::ImmediateConstants, 0, binding).map(drop)
    }

    /// Labels the bindings with their names in the source. Direct3D runs a shader whatever its RDEF
    /// chunk holds, so a damaged one only costs the names.
    pub(in crate::lift) fn read_binding_names(&mut self, container: &Container<'_>) {
        let names = container.bindings().unwrap_or_else(|error| {
            let message = format!("the bindings have no source names: {}", error.message());
            self.builder.note(NoteKind::AssumedDefault, message);
            Vec::new()
        });
        let has_ranges = self.program.version.has_ranges();
        for named in names {
            /// The most registers of one file before shader model 5.1.
            const MAX_SLOTS: u32 = 128;
            // Before ranges, each element of an array is declared on its own.
            let elements = if has_ranges { 1 } else { named.count.clamp(1, MAX_SLOTS) };
            for element in 0..elements {
                let key = (named.file, named.space, named.register.wrapping_add(element));
                if let Some(&resource) = self.bindings.by_register.get(&key) {
                    self.builder.interface[resource].label = Some(match elements {
                        1 => named.name.to_string(),
                        _ => format!("{}[{element}]", named.name),
                    });
                }
            }
        }
    }
}

fn register_class(file: File) -> RegisterClass {
    match file {
        File::ConstantBuffer => RegisterClass::ConstantBuffer,
        File::Sampler => RegisterClass::Sampler,
        File::Uav => RegisterClass::UnorderedAccess,
        _ => RegisterClass::ShaderResource,
    }
}

fn whole_words(bytes: u32) -> Result<u32> {
    if bytes == 0 || !bytes.is_multiple_of(WORD_BYTES) {
        return Err(Error::malformed(format!("{bytes} bytes is not one or more whole words")));
    }
    Ok(bytes)
}

pub(super) fn structured_buffer(stride: u32) -> Result<ResourceKind> {
    if stride > MAX_BUFFER_STRIDE {
        return Err(Error::limit(format!("the stride is more than {MAX_BUFFER_STRIDE} bytes")));
    }
    Ok(ResourceKind::StorageBuffer { stride: Some(whole_words(stride)?) })
}

fn declared_texture(instruction: &Instruction<'_>, storage: bool) -> Result<ResourceKind> {
    let dimension = match fields::DIMENSION.name(instruction.token) {
        // What is bound must have the declared count, and the targets call one sample not multisampled.
        name if storage || instruction.get(fields::SAMPLE_COUNT) != 1 => name,
        "texture2dms" => "texture2d",
        "texture2dmsarray" => "texture2darray",
        name => name,
    };
    texture(dimension, instruction.words[0], storage)
}

/// The kind of a typed resource, from the name of its dimension and its return types.
pub(super) fn texture(dimension: &str, return_types: u32, storage: bool) -> Result<ResourceKind> {
    let mut texture = Texture::default();
    let single = dimension.strip_suffix("array");
    (texture.arrayed, texture.storage) = (single.is_some(), storage);
    (texture.dimension, texture.multisampled) = match (single.unwrap_or(dimension), storage) {
        ("buffer", _) => (Dimension::Buffer, false),
        ("texture1d", _) => (Dimension::One, false),
        ("texture2d", _) => (Dimension::Two, false),
        ("texture3d", _) => (Dimension::Three, false),
        ("texture2dms", false) => (Dimension::Two, true),
        ("texturecube", false) => (Dimension::Cube, false),
        _ => return Err(Error::malformed(format!("this cannot have the dimension `{dimension}`"))),
    };
    texture.scalar = match fields::RETURN_TYPE.name(return_types) {
        "float" | "unorm" | "snorm" => Scalar::Float,
        "sint" => Scalar::Sint,
        // These two are bound as unsigned words.
        "uint" | "mixed" | "double" => Scalar::Uint,
        other => return Err(Error::malformed(format!("this cannot return `{other}`"))),
    };
    texture.normalized = match fields::RETURN_TYPE.name(return_types) {
        // Sampling works alike on every format.
        _ if !storage && texture.dimension != Dimension::Buffer => None,
        "unorm" => Some(Normalized::Unorm),
        "snorm" => Some(Normalized::Snorm),
        _ => None,
    };
    Ok(ResourceKind::Texture(texture))
}
