//! Chooses the host stage that a program becomes, and the shape of its workgroups.

use shadelift_ir::interface::{
    Assembly, Domain, Launch, Mesh, Override, OverrideSource, Primitive, Stage, Topology,
};
use shadelift_ir::options::Feature;
use shadelift_ir::{Error, Host, Interface, Result};

use super::assembler::Assembler;
use crate::state::State;
use crate::{Analysis, Key};

/// What every host with mesh shaders allows in a workgroup.
const PORTABLE_THREADS: u32 = 128;
/// Its position among the overrides.
pub(crate) const TOPOLOGY_OVERRIDE: u32 = 0;

/// What a program becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Compute,
    Pixel,
    /// Each vertex is the only lane of its wave, here and in the next three.
    Vertex,
    /// A vertex shader, with helper stages after it that make each rectangle.
    RectanglePatches,
    /// A vertex shader that runs the program for the three corners of its rectangle.
    RectangleTriangles,
    Domain,
    /// A compute shader, in which a workgroup is one of the guest's groups.
    Hull,
    /// A mesh shader, likewise.
    Mesh(Group),
}

/// The primitives of one mesh workgroup. None shares a vertex with another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Group {
    pub(crate) is_tessellated: bool,
    /// The pipeline gives the topology, so `corners` is the most that any has.
    pub(crate) has_open_topology: bool,
    pub(crate) primitives: u32,
    /// The vertices of each.
    pub(crate) corners: u32,
    /// The threads that run the geometry shader for each.
    pub(crate) invocations: u32,
    /// The workgroups that run it for each. Either this or `invocations` is 1.
    pub(crate) copies: u32,
    /// The vertices and the primitives that the program may export for each.
    pub(crate) exports: [u32; 2],
    pub(crate) mesh: Mesh,
    pub(crate) threads: u32,
}

impl Group {
    /// One wave if a primitive fits in one, since waves would only wait for one another.
    fn new(state: &State, may_leave_topology: bool) -> Result<Self> {
        let registers = &state.primitives;
        let is_tessellated = state.stage == Stage::Domain || registers.is_tessellated();
        if registers.topology == Some(Topology::RectangleList) {
            return Err(Error::unsupported(
                "a rectangle list needs a plain vertex program, and this one shares data between vertices",
            ));
        }
        let is_geometry = state.stage == Stage::Geometry;
        // Any other program emits what it is given, and a mesh shader must declare that.
        let has_open_topology =
            may_leave_topology && is_geometry && !is_tessellated && registers.topology.is_none();
        let input = match has_open_topology {
            true => Primitive::TrianglesWithAdjacency,
            false => input_primitive(state, is_tessellated),
        };
        let corners = input.vertices();
        let (mut invocations, mut copies, mut exports) = (1, 1, [corners, 1]);
        let mut mesh = Mesh::default();
        mesh.output = input;
        if is_geometry {
            let emitted = [registers.emitted_vertices, registers.emitted_primitives()];
            invocations = registers.invocations();
            if registers.has_group_for_each_invocation()
                || invocations * emitted[0].max(emitted[1]) > PORTABLE_THREADS
            {
                std::mem::swap(&mut invocations, &mut copies);
            }
            exports = emitted.map(|count| count * invocations);
            mesh.output = registers.emitted_primitive()?;
        }
        let (lanes, each) = (state.wave_size.lanes(), corners.max(exports[0]).max(exports[1]));
        let [most_vertices, most_primitives] = registers.group_limits();
        // Copies of one primitive follow one another, to keep the order of what they emit.
        let room = if copies > 1 { 1 } else { lanes / each };
        let primitives = room.min(most_vertices / corners).min(most_primitives).max(1);
        [mesh.max_vertices, mesh.max_primitives] = exports.map(|count| count * primitives);
        let threads = (primitives * each).next_multiple_of(lanes);
        Ok(Self {
            is_tessellated,
            has_open_topology,
            primitives,
            corners,
            invocations,
            copies,
            exports,
            mesh,
            threads,
        })
    }
}

/// What the program is given.
pub(crate) fn input_primitive(state: &State, is_tessellated: bool) -> Primitive {
    let modes = state.primitives.tessellation();
    match modes.domain {
        _ if !is_tessellated => Assembler::new(state).primitive(),
        _ if modes.points => Primitive::Points,
        Some(Domain::Isolines) => Primitive::Lines,
        _ => Primitive::Triangles,
    }
}

impl State {
    /// Whether the host's vertex attributes may do its fetches, which rules out a mesh shader.
    pub(crate) fn has_attributes(&self) -> bool {
        let registers = &self.primitives;
        registers.vertex_attributes
            && self.stage == Stage::Vertex
            && (registers.is_pass_through() || registers.is_legacy)
            && registers.topology != Some(Topology::RectangleList)
    }
}

impl Form {
    /// The cheapest form that the program may fit. Lifting tells whether it does.
    pub(crate) fn cheapest(analysis: &Analysis, key: &Key, host: &Host) -> Result<Self> {
        let (state, registers) = (&analysis.state, &analysis.state.primitives);
        let shares_data =
            analysis.code.usage.uses_lds && !registers.is_pass_through() && !registers.is_legacy;
        Ok(match state.stage {
            Stage::Compute => Self::Compute,
            Stage::Pixel => Self::Pixel,
            Stage::Hull => Self::Hull,
            stage if stage == Stage::Geometry || shares_data => {
                Self::Mesh(Group::new(state, !key.allows_guesses())?)
            }
            Stage::Domain => Self::Domain,
            _ if registers.topology != Some(Topology::RectangleList) => Self::Vertex,
            _ => {
                // A hull shader cannot read the layer or the viewport of a vertex.
                const LAYER_AND_VIEWPORT: u32 = 3 << 18;
                let has_helpers = host.has(Feature::TessellationShaders)
                    && registers.vertex_outputs & LAYER_AND_VIEWPORT == 0
                    && !registers.rectangles_in_vertex_stage;
                if has_helpers { Self::RectanglePatches } else { Self::RectangleTriangles }
            }
        })
    }

    /// What to try if the program turns out to need the other lanes of its wave.
    pub(crate) fn fallback(self, state: &State, host: &Host) -> Option<Self> {
        let registers = &state.primitives;
        let is_possible = matches!(self, Self::Vertex | Self::Domain)
            && host.has(Feature::MeshShaders)
            && !registers.is_legacy
            && !state.has_attributes();
        is_possible.then(|| Group::new(state, false).ok().map(Self::Mesh)).flatten()
    }

    pub(crate) fn stage(self) -> Stage {
        match self {
            Self::Compute | Self::Hull => Stage::Compute,
            Self::Pixel => Stage::Pixel,
            Self::Vertex | Self::RectanglePatches | Self::RectangleTriangles => Stage::Vertex,
            Self::Domain => Stage::Domain,
            Self::Mesh(_) => Stage::Mesh,
        }
    }

    /// Whether the rasterizer gets points from it.
    pub(crate) fn draws_points(self, state: &State) -> bool {
        match self {
            Self::Mesh(group) => group.mesh.output == Primitive::Points,
            _ => input_primitive(state, self == Self::Domain) == Primitive::Points,
        }
    }

    fn has_open_topology(self) -> bool {
        matches!(self, Self::Mesh(group) if group.has_open_topology)
    }

    fn launch(self) -> Option<Launch> {
        Some(match self {
            Self::Compute | Self::Pixel | Self::Vertex => return None,
            Self::RectanglePatches => Launch::RectanglePatches,
            Self::RectangleTriangles => Launch::RectangleTriangles,
            Self::Domain => Launch::Domain,
            Self::Hull => Launch::Hull,
            Self::Mesh(group) if group.is_tessellated => Launch::DomainMesh,
            Self::Mesh(_) => Launch::Mesh,
        })
    }

    /// Declares the stage's fixed state, and how the host launches it.
    pub(crate) fn describe(self, state: &State, interface: &mut Interface) {
        let Some(launch) = self.launch() else { return };
        let (registers, modes) = (&state.primitives, &mut interface.modes);
        let mut assembly = Assembly::default();
        (assembly.launch, assembly.primitives_per_workgroup) = (launch, 1);
        assembly.workgroups_per_primitive = 1;
        if matches!(launch, Launch::Hull | Launch::Domain | Launch::DomainMesh) {
            let patches = registers.patches();
            [assembly.primitive_vertices, assembly.vertex_step] = [patches.input_points; 2];
            assembly.rings = Some(registers.rings());
            if self == Self::Hull {
                let threads = patches.threads().next_multiple_of(state.wave_size.lanes());
                modes.workgroup_size = Some([threads, 1, 1]);
                assembly.primitives_per_workgroup = patches.count;
            } else {
                modes.tessellation = Some(registers.tessellation());
            }
        } else if self.has_open_topology() {
            // No topology has more primitives than this gives. The spare workgroups draw nothing.
            [assembly.primitive_vertices, assembly.vertex_step] = [1, 1];
            let mut choice = Override::new(OverrideSource::Topology, "topology", u32::MAX);
            choice.required = true;
            interface.overrides.insert(TOPOLOGY_OVERRIDE as usize, choice);
        } else {
            [assembly.primitive_vertices, assembly.vertex_step] = Assembler::new(state).places();
        }
        if let Self::Mesh(group) = self {
            (modes.workgroup_size, modes.mesh) = (Some([group.threads, 1, 1]), Some(group.mesh));
            assembly.primitives_per_workgroup = group.primitives;
            assembly.workgroups_per_primitive = group.copies;
        }
        modes.assembly = Some(assembly);
    }

    /// What the launch depends on, and nothing has given.
    pub(crate) fn questions(self, state: &State) -> impl Iterator<Item = &'static str> {
        let registers = &state.primitives;
        let questions = match self.launch() {
            None => [None; 2],
            Some(_) if self.has_open_topology() => [None; 2],
            Some(Launch::Hull | Launch::Domain | Launch::DomainMesh) => {
                registers.tessellation_questions(state.stage)
            }
            Some(_) => {
                let question = "set `topology`: the program assembles its own primitives";
                [registers.topology.is_none().then_some(question), None]
            }
        };
        questions.into_iter().flatten()
    }
}
