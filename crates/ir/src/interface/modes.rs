//! The stage of a shader, and the fixed state that it declares.

use serde::{Deserialize, Serialize};

use super::Assembly;

/// A stage of the pipeline.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stage {
    Vertex,
    /// Tessellation control.
    Hull,
    /// Tessellation evaluation.
    Domain,
    Geometry,
    Task,
    Mesh,
    /// Fragment.
    Pixel,
    #[default]
    Compute,
}

impl Stage {
    /// Whether its invocations run in workgroups.
    pub fn has_workgroups(self) -> bool {
        matches!(self, Self::Compute | Self::Task | Self::Mesh)
    }

    /// Its name, as in JSON.
    pub fn name(self) -> &'static str {
        ["vertex", "hull", "domain", "geometry", "task", "mesh", "pixel", "compute"][self as usize]
    }
}

/// The fixed state of a stage.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Modes {
    /// Absent in a stage with workgroups: the pipeline sets it, through overrides.
    pub workgroup_size: Option<[u32; 3]>,
    /// The lanes that wave operations span. Before lowering, a wave is that many consecutive
    /// invocations of the workgroup; afterwards it is the host's subgroup.
    pub wave_size: Option<u32>,
    /// Each run of this many invocations is in lockstep, and so shares memory without barriers. It is
    /// the wave size, if there is one.
    pub lockstep: Option<u32>,
    /// The code is a machine's: every lane takes every branch, and masks made of ballots say which run.
    pub lane_masks: bool,
    /// A wave of pixels has all its lanes, however few quads it holds, and workgroup memory of its own.
    /// Every lane's writes happen, a helper's too.
    pub idle_lanes: bool,
    /// Depth and stencil are tested before the pixel shader runs.
    pub early_depth_test: bool,
    pub depth_bound: Option<DepthBound>,
    pub tessellation: Option<Tessellation>,
    pub geometry: Option<Geometry>,
    pub mesh: Option<Mesh>,
    pub assembly: Option<Assembly>,
}

impl Modes {
    /// The invocations in a workgroup, if its size is fixed.
    pub fn workgroup_threads(&self) -> Option<u32> {
        self.workgroup_size.map(|size| size.into_iter().fold(1, u32::saturating_mul))
    }
}

/// A promise about the depth that a pixel shader writes, against the interpolated one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DepthBound {
    GreaterEqual,
    LessEqual,
}

/// What a hull or domain shader says of the tessellator. One of the pair must give each part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
#[non_exhaustive]
pub struct Tessellation {
    /// The shape that is tessellated.
    pub domain: Option<Domain>,
    /// How its edges are divided.
    pub partitioning: Option<Partitioning>,
    /// With the domain's origin at the upper left, which is Vulkan's default.
    pub winding: Option<Winding>,
    /// Points are generated, not lines or triangles.
    pub points: bool,
    /// The control points of the patch that the shader reads.
    pub input_points: u32,
    /// The control points that a hull shader writes, one in each invocation.
    pub output_points: u32,
}

/// The shape that is tessellated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Domain {
    Isolines,
    Triangles,
    Quads,
}

/// How the tessellator divides an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Partitioning {
    Integer,
    FractionalOdd,
    FractionalEven,
}

/// The order of a generated triangle's corners.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Winding {
    Clockwise,
    CounterClockwise,
}

/// A kind of primitive. The lines and triangles that a geometry shader emits form strips.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Primitive {
    #[default]
    Points,
    Lines,
    Triangles,
    LinesWithAdjacency,
    TrianglesWithAdjacency,
}

impl Primitive {
    /// The vertices of one primitive.
    pub fn vertices(self) -> u32 {
        [1, 2, 3, 4, 6][self as usize]
    }
}

/// What a geometry shader takes and gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
#[non_exhaustive]
pub struct Geometry {
    /// What it reads.
    pub input: Primitive,
    /// What it emits.
    pub output: Primitive,
    /// The most that one invocation emits.
    pub max_vertices: u32,
    /// How often the shader runs for each primitive.
    pub invocations: u32,
}

/// What a mesh shader gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
#[non_exhaustive]
pub struct Mesh {
    /// Its kind of primitive.
    pub output: Primitive,
    /// The most that one workgroup gives.
    pub max_vertices: u32,
    /// Likewise.
    pub max_primitives: u32,
}
