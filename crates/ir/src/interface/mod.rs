//! What a shader shows to its host: stage, resources, inputs and outputs.
//!
//! A front end declares it, passes change it along with the code, and reflection is made from it.

mod assembly;
mod format;
mod modes;
mod resource;
mod varying;

use std::ops::{Index, IndexMut};

pub use assembly::{Assembly, Launch, Rings, Topology};
pub use format::{Format, Layout, Number};
pub use modes::{
    DepthBound, Domain, Geometry, Mesh, Modes, Partitioning, Primitive, Stage, Tessellation,
    Winding,
};
pub use resource::{
    AddressMode, BorderColor, Comparison, Dimension, Filter, Normalized, Register, RegisterClass,
    Resource, ResourceKind, Role, SamplerState, Space, Texture,
};
use serde::{Deserialize, Serialize};
pub use varying::{
    BuiltIn, Capture, Direction, Interpolation, Rate, Sampling, Scalar, Slot, Varying,
};

use crate::{Flags, Instruction, Op, TextureOperands, Value};

/// The index of a resource in its interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ResourceId(pub u16);

/// The index of an input or output in its interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VaryingId(pub u16);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Interface {
    /// The entry point's name in the source, if it has one.
    pub name: String,
    pub stage: Stage,
    pub modes: Modes,
    /// Those that the code does not use are left out of the output and of reflection.
    pub resources: Vec<Resource>,
    pub varyings: Vec<Varying>,
    /// The words of the resource with the role [`Role::RuntimeData`], in order.
    pub runtime_data: Vec<RuntimeValue>,
    pub overrides: Vec<Override>,
    pub notes: Vec<Note>,
}

impl Interface {
    pub fn new(stage: Stage) -> Self {
        Self { stage, ..Self::default() }
    }

    pub fn resource_ids(&self) -> impl Iterator<Item = ResourceId> + use<> {
        (0..self.resources.len() as u16).map(ResourceId)
    }

    pub fn varying_ids(&self) -> impl Iterator<Item = VaryingId> + use<> {
        (0..self.varyings.len() as u16).map(VaryingId)
    }

    pub fn find_role(&self, role: &Role) -> Option<ResourceId> {
        self.resource_ids().find(|&id| self[id].role == *role)
    }

    pub fn find_built_in(&self, direction: Direction, built_in: BuiltIn) -> Option<VaryingId> {
        self.varying_ids()
            .find(|&id| self[id].direction == direction && self[id].slot == Slot::BuiltIn(built_in))
    }

    /// What the option `dual_source_blending` does.
    pub fn take_second_color_as_blend_source(&mut self) {
        let is_second = |varying: &&mut Varying| {
            varying.direction == Direction::Output
                && matches!(varying.slot, Slot::Location { location: 1, .. })
        };
        if self.stage == Stage::Pixel {
            let outputs = self.varyings.iter_mut().filter(is_second);
            outputs.for_each(|output| output.slot = Slot::SecondBlendSource);
        }
    }

    /// The components of the tuple that any instruction but a call gives.
    pub fn tuple_length(&self, instruction: &Instruction, operands: &[Value]) -> usize {
        match instruction.op {
            Op::Load | Op::ReadElement => instruction.access().count.into(),
            Op::QueryLod => 2,
            Op::TextureSize => {
                let texture = self[instruction.resource()].texture();
                texture
                    .map_or(0, |texture| texture.dimension.sizes() + usize::from(texture.arrayed))
            }
            op if op.has_varying() => self[instruction.varying()].components.into(),
            _ if instruction.flags.contains(Flags::RESIDENCY) => 5,
            Op::Sample if TextureOperands::from_operands(operands).reference.is_some() => 1,
            _ => 4,
        }
    }

    /// A number that one component of an input always stays below.
    #[doc(hidden)]
    pub fn bound_of_input(&self, varying: VaryingId, component: u32) -> Option<u32> {
        match self[varying].slot {
            Slot::BuiltIn(BuiltIn::LocalId) => {
                self.modes.workgroup_size?.get(component as usize).copied()
            }
            Slot::BuiltIn(BuiltIn::LocalIndex) => self.modes.workgroup_threads(),
            Slot::BuiltIn(BuiltIn::LaneIndex) => self.modes.wave_size,
            Slot::BuiltIn(BuiltIn::WaveIndex) => {
                Some(self.modes.workgroup_threads()?.div_ceil(self.modes.wave_size?.max(1)))
            }
            _ => None,
        }
    }
}

macro_rules! index_by {
    ($id:ty, $field:ident, $item:ty) => {
        impl Index<$id> for Interface {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$field[usize::from(id.0)]
            }
        }

        impl IndexMut<$id> for Interface {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[usize::from(id.0)]
            }
        }
    };
}

index_by!(ResourceId, resources, Resource);
index_by!(VaryingId, varyings, Varying);

/// A 32-bit word that the host supplies with each draw or dispatch.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RuntimeValue {
    /// The draw's vertex offset, or its first vertex if it has no indices.
    BaseVertex,
    /// The draw's first instance.
    BaseInstance,
    /// The vertices, or indices, of the guest's draw.
    DrawVertices,
    /// The instances of the guest's draw.
    DrawInstances,
    /// Where the guest's draw starts in the binding `indices`, in indices.
    FirstIndex,
    /// The primitive or patch at which this part of the guest's draw starts. Zero unless the draw is split.
    FirstPrimitive,
    /// The threads of the whole dispatch along one axis, 0 to 2.
    GridThreads(u32),
    /// The samples in each pixel of the render targets.
    RasterizerSamples,
    /// The guest's user data register of this number.
    UserData(u32),
    /// The bytes from the start of the named binding to the guest's data, which the host's alignment left over.
    BufferOffset(String),
    /// The bytes of the guest's data in the named binding.
    BufferSize(String),
    /// 1 if the source program binds anything under this name, and 0 if it leaves that null.
    IsBound(String),
    /// The low half of the address at which the named buffer is bound: 0 if it is null, and otherwise any
    /// number that is the same for the same byte of memory.
    AddressLow(String),
    /// The high half of that address.
    AddressHigh(String),
    /// The mip levels of the named texture, of which only one is bound.
    Levels(String),
    /// Of the named sampler: 1 if it magnifies linearly, 2 if it minifies so, 4 if it blends levels, and 16
    /// times its comparison, counted from 0 as Vulkan does.
    SamplerModes(String),
    /// The bits of its lowest level of detail, a float.
    SamplerMinLevel(String),
    /// The bits of its highest level of detail.
    SamplerMaxLevel(String),
    /// The bits of what it adds to the level of detail.
    SamplerBias(String),
    /// Of the named texture or typed buffer: 1 if its format has no alpha, 2 if it is `unorm`, and 4 if
    /// it is depth.
    FormatTraits(String),
    /// A word that the source format's page in the manual defines.
    Source {
        /// What it is.
        name: String,
        /// Which one, where there are several.
        index: u32,
    },
}

/// A 32-bit constant that is set when the pipeline is made: a specialization constant, or a WGSL override.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Override {
    /// What it stands for.
    pub source: OverrideSource,
    /// Its name in the source, if it has one.
    pub name: String,
    /// The bits that it has unless the pipeline sets it.
    pub default: u32,
    /// The pipeline must set it. In WGSL it has no default.
    #[serde(default)]
    pub required: bool,
    /// Where it picks a format: those that its values stand for, from 0.
    #[serde(default)]
    pub formats: Vec<Format>,
}

impl Override {
    #[doc(hidden)]
    pub fn new(source: OverrideSource, name: impl Into<String>, default: u32) -> Self {
        Self { source, name: name.into(), default, required: false, formats: Vec::new() }
    }
}

/// What an [`Override`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OverrideSource {
    /// The workgroup's size along one axis, 0 to 2.
    WorkgroupSize(u32),
    /// The bits of a function constant.
    Constant {
        /// The constant's index in the source.
        index: u32,
        /// Which 32 bits, or which component, of a wider constant.
        word: u32,
    },
    /// 1 if the function constant of this index has been given a value.
    ConstantIsDefined(u32),
    /// The format of the typed buffer in this register, as its position in [`Override::formats`].
    Format(Register),
    /// The topology of the guest's draw, as its position in [`Topology`]: from 0, a point list, to 9.
    Topology,
}

/// A way in which the output may differ from the source, or a default that was assumed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Note {
    /// What it is about.
    pub kind: NoteKind,
    /// What differs, in words.
    pub message: String,
    /// The offset in the input of the first instruction concerned.
    pub offset: Option<u32>,
}

impl Note {
    #[doc(hidden)]
    pub fn new(kind: NoteKind, message: impl Into<String>, offset: Option<u32>) -> Self {
        Self { kind, message: message.into(), offset }
    }
}

/// What a [`Note`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NoteKind {
    /// The host's float arithmetic may round, fuse or flush differently. The `strict` option removes these.
    FloatArithmetic,
    /// The options left something open, and a default was taken.
    AssumedDefault,
    /// The host has no exact way to do this.
    Approximation,
}
