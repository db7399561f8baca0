//! Draws whose primitives the shader assembles itself.

use shadelift::reflection::Launch;

use crate::boundary::write_sized;
use crate::translate::ShadeliftTranslation;

/// What the host does in place of the guest's draw.
#[repr(C)]
pub enum ShadeliftRdna2LaunchKind {
    /// A mesh draw of `workgroups`.
    Mesh,
    /// A dispatch of `workgroups`, which fills the tessellation rings before the draw.
    Hull,
    /// With helper stages: a draw of `vertices` patches of one point.
    Domain,
    /// With a helper stage: a mesh draw of `workgroups`.
    DomainMesh,
    /// With helper stages: the guest's own draw, as patches of three points.
    RectanglePatches,
    /// A triangle list of `vertices`, without indices.
    RectangleTriangles,
    Other = -1,
}

impl From<Launch> for ShadeliftRdna2LaunchKind {
    fn from(launch: Launch) -> Self {
        match launch {
            Launch::Mesh => Self::Mesh,
            Launch::Hull => Self::Hull,
            Launch::Domain => Self::Domain,
            Launch::DomainMesh => Self::DomainMesh,
            Launch::RectanglePatches => Self::RectanglePatches,
            Launch::RectangleTriangles => Self::RectangleTriangles,
            _ => Self::Other,
        }
    }
}

/// How to launch one draw. The JSON of reflection has the sizes of the tessellation rings.
#[repr(C)]
pub struct ShadeliftRdna2Launch {
    struct_size: usize,
    kind: ShadeliftRdna2LaunchKind,
    workgroups: [u32; 3],
    /// In each instance.
    vertices: u32,
}

/// The launch for a guest's draw of this many vertices or indices, or false if the host draws as the guest does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shadelift_rdna2_launch(
    translation: Option<&ShadeliftTranslation>,
    vertices: u32,
    instances: u32,
    launch: *mut ShadeliftRdna2Launch,
) -> bool {
    let assembly = translation.and_then(|translation| translation.reflection.assembly);
    let found = assembly.map(|assembly| ShadeliftRdna2Launch {
        struct_size: 0,
        kind: assembly.launch.into(),
        workgroups: assembly.workgroups(vertices, instances),
        vertices: assembly.vertices(vertices),
    });
    unsafe { write_sized(found, launch) }
}
