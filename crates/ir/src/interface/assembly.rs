//! Draws whose primitives a shader assembles itself, because the host's pipeline cannot.

use serde::{Deserialize, Serialize};

/// How the vertices of a guest's draw form primitives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Topology {
    PointList,
    LineList,
    LineStrip,
    TriangleList,
    TriangleStrip,
    TriangleFan,
    LineListAdjacency,
    LineStripAdjacency,
    TriangleListAdjacency,
    TriangleStripAdjacency,
    /// Three corners of each rectangle. The fourth follows from them.
    RectangleList,
}

/// What the host does in place of the guest's draw.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Launch {
    /// A mesh draw of [`Assembly::workgroups`].
    #[default]
    Mesh,
    /// A dispatch of [`Assembly::workgroups`], which fills the tessellation rings before the draw.
    Hull,
    /// With helper vertex and hull stages: a draw of [`Assembly::vertices`] patches of one point.
    Domain,
    /// With a helper task stage: a mesh draw of [`Assembly::workgroups`].
    DomainMesh,
    /// With helper hull and domain stages: the guest's own draw, as patches of three points.
    RectanglePatches,
    /// A triangle list of [`Assembly::vertices`], without indices.
    RectangleTriangles,
}

/// How to run a shader that stands for more of the guest's pipeline than one stage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
#[non_exhaustive]
pub struct Assembly {
    /// What the host does.
    pub launch: Launch,
    /// The vertices of the guest's first primitive or patch.
    pub primitive_vertices: u32,
    /// The vertices that each later one adds.
    pub vertex_step: u32,
    /// Under [`Launch::DomainMesh`] these are the tessellator's primitives.
    pub primitives_per_workgroup: u32,
    /// More than one if the invocations of a geometry program do not fit in one workgroup.
    pub workgroups_per_primitive: u32,
    /// Present with tessellation.
    pub rings: Option<Rings>,
}

/// The buffers through which a hull program hands its patches on. Each of its workgroups fills one slot of each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
#[non_exhaustive]
pub struct Rings {
    /// The patches in a slot.
    pub patches: u32,
    /// Of a slot in the ring of control points.
    pub offchip_bytes: u32,
    /// Of a slot in the ring of tessellation factors.
    pub factor_bytes: u32,
    /// What the factors of a patch that is not culled are clamped to.
    pub factor_range: [f32; 2],
}

impl Assembly {
    /// The primitives or patches in a guest draw of this many vertices or indices.
    pub fn primitives(&self, guest_vertices: u32) -> u32 {
        let later = guest_vertices.checked_sub(self.primitive_vertices);
        later.map_or(0, |later| (later / self.vertex_step.max(1)).saturating_add(1))
    }

    /// What to dispatch, or to give a mesh draw.
    pub fn workgroups(&self, guest_vertices: u32, instances: u32) -> [u32; 3] {
        let share =
            if self.launch == Launch::DomainMesh { 1 } else { self.primitives_per_workgroup };
        let groups = self.primitives(guest_vertices).div_ceil(share.max(1));
        [groups.saturating_mul(self.workgroups_per_primitive.max(1)), instances, 1]
    }

    /// The vertices of the host's draw, in each instance.
    pub fn vertices(&self, guest_vertices: u32) -> u32 {
        match self.launch {
            Launch::Domain => self.primitives(guest_vertices),
            Launch::RectangleTriangles => self.primitives(guest_vertices).saturating_mul(6),
            _ => guest_vertices,
        }
    }
}
