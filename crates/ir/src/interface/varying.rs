//! The inputs and outputs of a stage. Built-in values mean what they mean in Vulkan.

use serde::{Deserialize, Serialize};

use crate::Type;

/// An input or an output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Varying {
    /// The semantic, or the name that links it, as the source spells it. It may be empty.
    #[serde(default)]
    pub name: String,
    /// The source's register, where it has registers.
    #[serde(default)]
    pub register: Option<u32>,
    /// Whether the stage reads or writes it.
    pub direction: Direction,
    /// Its location, or the built-in value that it is.
    pub slot: Slot,
    /// The type of its components.
    pub scalar: Scalar,
    /// 1 to 4; up to 8 for clip and cull distances.
    pub components: u8,
    /// How a pixel shader's input is interpolated.
    #[serde(default)]
    pub interpolation: Interpolation,
    /// Where in the pixel that is done.
    #[serde(default)]
    pub sampling: Sampling,
    /// What it belongs to.
    #[serde(default)]
    pub rate: Rate,
    /// There is one for each of this many vertices or primitives.
    #[serde(default)]
    pub array: Option<u32>,
    /// Equal code must give equal results in every shader.
    #[serde(default)]
    pub invariant: bool,
    /// The geometry stream that it belongs to.
    #[serde(default)]
    pub stream: u8,
    /// Where stream output writes it.
    #[serde(default)]
    pub capture: Option<Capture>,
}

#[doc(hidden)]
impl Varying {
    pub const MOST_COMPONENTS: usize = 8;

    /// Smooth if it is a float, and flat if not.
    pub fn new(direction: Direction, slot: Slot, scalar: Scalar, components: u8) -> Self {
        Self {
            name: String::new(),
            register: None,
            direction,
            slot,
            scalar,
            components,
            interpolation: if scalar == Scalar::Float {
                Interpolation::Perspective
            } else {
                Interpolation::Flat
            },
            sampling: Sampling::Center,
            rate: Rate::Vertex,
            array: None,
            invariant: false,
            stream: 0,
            capture: None,
        }
    }

    /// Whether a pixel shader that reads it runs for each sample.
    pub fn is_per_sample(&self) -> bool {
        self.sampling == Sampling::Sample
            || matches!(self.slot, Slot::BuiltIn(BuiltIn::SampleIndex | BuiltIn::SamplePosition))
    }

    pub fn built_in(direction: Direction, built_in: BuiltIn) -> Self {
        let (scalar, components) = built_in.shape();
        let is_patch = matches!(built_in, BuiltIn::OuterTessellation | BuiltIn::InnerTessellation);
        let rate = if is_patch { Rate::Patch } else { Rate::Vertex };
        Self { rate, ..Self::new(direction, Slot::BuiltIn(built_in), scalar, components) }
    }
}

/// Whether a stage reads or writes a varying.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Input,
    Output,
}

/// Where a varying goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Slot {
    BuiltIn(BuiltIn),
    /// A vertex attribute, a value between stages, or a colour target.
    Location {
        location: u32,
        /// The first of the location's four components that it takes.
        #[serde(default)]
        component: u8,
    },
    /// The second source of dual-source blending, at location 0.
    SecondBlendSource,
}

/// How the 32 bits of a component are read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Scalar {
    #[default]
    Float,
    Sint,
    Uint,
    /// Only built-in values.
    Bool,
}

impl Scalar {
    #[doc(hidden)]
    pub fn width(self) -> Type {
        if self == Self::Bool { Type::B1 } else { Type::B32 }
    }
}

/// How a pixel's input comes from its primitive's vertices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Interpolation {
    #[default]
    Perspective,
    Linear,
    Flat,
    /// Not at all: the input is an array of the three vertices' values.
    PerVertex,
}

/// Where in the pixel an input is interpolated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Sampling {
    #[default]
    Center,
    Centroid,
    Sample,
}

/// What a varying belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Rate {
    #[default]
    Vertex,
    Patch,
    Primitive,
}

/// A place in a stream output (transform feedback) buffer, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Capture {
    /// The buffer, 0 to 3.
    pub buffer: u32,
    /// From the start of a vertex.
    pub offset: u32,
    /// From one vertex to the next.
    pub stride: u32,
}

macro_rules! built_ins {
    ($($(#[$comment:meta])* $variant:ident $scalar:ident $components:literal,)*) => {
        /// A value that the pipeline itself gives or takes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum BuiltIn { $($(#[$comment])* $variant,)* }

        impl BuiltIn {
            fn shape(self) -> (Scalar, u8) {
                match self { $(Self::$variant => (Scalar::$scalar, $components),)* }
            }
        }
    };
}

built_ins! {
    /// In clip space, with +y up unless the options flip it.
    Position Float 4,
    PointSize Float 1,
    /// It has as many components as there are distances, as has `CullDistance`.
    ClipDistance Float 1,
    CullDistance Float 1,
    Layer Uint 1,
    Viewport Uint 1,
    PrimitiveId Uint 1,
    /// With the draw's base added, as in `InstanceIndex`.
    VertexIndex Uint 1,
    InstanceIndex Uint 1,
    BaseVertex Uint 1,
    BaseInstance Uint 1,
    /// A hull shader's control point, or a geometry shader's instance.
    InvocationId Uint 1,
    OuterTessellation Float 4,
    InnerTessellation Float 2,
    DomainPoint Float 3,
    /// Window x and y, depth, and 1/w.
    PixelPosition Float 4,
    PointCoordinate Float 2,
    FrontFacing Bool 1,
    SampleIndex Uint 1,
    /// Within the pixel, from 0 to 1.
    SamplePosition Float 2,
    SampleMask Uint 1,
    FullyCovered Bool 1,
    Barycentrics Float 3,
    LinearBarycentrics Float 3,
    Depth Float 1,
    StencilReference Uint 1,
    /// It has one component for each corner of the mesh's primitives.
    PrimitiveIndices Uint 3,
    CullPrimitive Bool 1,
    GlobalId Uint 3,
    LocalId Uint 3,
    LocalIndex Uint 1,
    WorkgroupId Uint 3,
    WorkgroupCount Uint 3,
    WorkgroupSize Uint 3,
    /// Within the wave.
    LaneIndex Uint 1,
    /// Within the workgroup.
    WaveIndex Uint 1,
}
