//! The declarations of a stage's fixed state.

use shadelift_ir::interface::{
    Domain, Geometry, NoteKind, Partitioning, Primitive, Stage, Tessellation, Winding,
};
use shadelift_ir::{Error, Result};

use crate::decode::Instruction;
use crate::isa::{Opcode, fields};
use crate::lift::Lifting;

// Direct3D's limits.
const MAX_GROUP_THREADS: u32 = 1024;
const MAX_CONTROL_POINTS: u32 = 32;
const MAX_EMITTED_VERTICES: u32 = 1024;
const MAX_GEOMETRY_INSTANCES: u32 = 32;

pub(super) fn at_most(number: u32, limit: u32) -> Result<u32> {
    if number > limit {
        return Err(Error::malformed(format!("{number} is more than Direct3D's limit of {limit}")));
    }
    Ok(number)
}

fn unassigned() -> Error {
    Error::malformed("the declaration has no valid value")
}

impl Lifting<'_> {
    pub(in crate::lift) fn declare_state(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        use Opcode::*;
        match instruction.opcode {
            DclGlobalFlags => {
                self.may_refactor |= instruction.has(fields::REFACTORING_ALLOWED);
                self.builder.interface.modes.early_depth_test |=
                    self.stage == Stage::Pixel && instruction.has(fields::EARLY_DEPTH_STENCIL);
                Ok(())
            }
            DclThreadGroup => {
                self.declare_thread_group([0, 1, 2].map(|axis| instruction.words[axis]))
            }
            DclInputPrimitive | DclOutputTopology | DclMaxOutputVertices | DclGsInstances => {
                self.declare_geometry(instruction)
            }
            DclInputControlPoints
            | DclOutputControlPoints
            | DclDomain
            | DclPartitioning
            | DclTessellatorOutput => self.declare_tessellation(instruction),
            DclMaxTessFactor => {
                self.varyings.max_tessellation_factor = Some(f32::from_bits(instruction.words[0]));
                self.require_stage(&[Stage::Hull])
            }
            HsControlPointPhase | HsForkPhase | HsJoinPhase => self.require_stage(&[Stage::Hull]),
            _ => Ok(()),
        }
    }

    /// Checks that the stage has declared all that it must.
    pub(in crate::lift) fn check_state(&self) -> Result<()> {
        let modes = &self.builder.interface.modes;
        let missing = match (self.stage, modes.tessellation) {
            (Stage::Compute, _) if modes.workgroup_size.is_none() => "thread group",
            (Stage::Geometry, _) if modes.geometry.is_none() => "primitives",
            (Stage::Hull | Stage::Domain, None | Some(Tessellation { domain: None, .. })) => {
                "domain"
            }
            _ => return Ok(()),
        };
        Err(Error::malformed(format!(
            "the {} shader does not declare its {missing}",
            self.stage.name()
        )))
    }

    fn declare_thread_group(&mut self, size: [u32; 3]) -> Result<()> {
        self.require_stage(&[Stage::Compute])?;
        if at_most(size.into_iter().fold(1, u32::saturating_mul), MAX_GROUP_THREADS)? == 0 {
            return Err(Error::malformed("the group has no threads"));
        }
        let modes = &mut self.builder.interface.modes;
        modes.workgroup_size = Some(size);
        match self.options.dxbc.lockstep_threads {
            None => {}
            Some(threads @ (32 | 64)) => [modes.lockstep, modes.wave_size] = [Some(threads); 2],
            Some(_) => return Err(Error::malformed("`lockstep_threads` must be 32 or 64")),
        }
        Ok(())
    }

    fn declare_geometry(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        self.require_stage(&[Stage::Geometry])?;
        let mut geometry = self.builder.interface.modes.geometry.unwrap_or_else(|| {
            let mut geometry = Geometry::default();
            (geometry.invocations, geometry.max_vertices) = (1, 1);
            geometry
        });
        match instruction.opcode {
            Opcode::DclInputPrimitive => {
                geometry.input =
                    self.input_primitive(fields::INPUT_PRIMITIVE.name(instruction.token))?;
            }
            Opcode::DclOutputTopology => {
                geometry.output = match fields::OUTPUT_TOPOLOGY.name(instruction.token) {
                    "pointlist" => Primitive::Points,
                    "linestrip" => Primitive::Lines,
                    "trianglestrip" => Primitive::Triangles,
                    _ => return Err(unassigned()),
                };
            }
            Opcode::DclMaxOutputVertices => {
                geometry.max_vertices = at_most(instruction.words[0], MAX_EMITTED_VERTICES)?.max(1);
            }
            _ => {
                geometry.invocations = at_most(instruction.words[0], MAX_GEOMETRY_INSTANCES)?.max(1)
            }
        }
        self.builder.interface.modes.geometry = Some(geometry);
        Ok(())
    }

    fn input_primitive(&mut self, name: &str) -> Result<Primitive> {
        let is_patch = name.starts_with("patch");
        if is_patch {
            let message =
                "the geometry shader takes patches: draw them as the primitive of as many vertices";
            self.builder.note(NoteKind::Approximation, message);
        }
        Ok(match name {
            "point" | "patch1" => Primitive::Points,
            "line" | "patch2" => Primitive::Lines,
            "triangle" | "patch3" => Primitive::Triangles,
            "lineadj" | "patch4" => Primitive::LinesWithAdjacency,
            "triangleadj" | "patch6" => Primitive::TrianglesWithAdjacency,
            _ if is_patch => {
                return Err(Error::unsupported("a geometry shader takes 1, 2, 3, 4 or 6 vertices"));
            }
            _ => return Err(unassigned()),
        })
    }

    fn declare_tessellation(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        self.require_stage(&[Stage::Hull, Stage::Domain])?;
        let state = self.builder.interface.modes.tessellation.get_or_insert_default();
        let token = instruction.token;
        // Direct3D allows a patch of no control points, and no target does.
        let points = || Ok(at_most(fields::CONTROL_POINTS.get(token), MAX_CONTROL_POINTS)?.max(1));
        match instruction.opcode {
            Opcode::DclInputControlPoints => state.input_points = points()?,
            Opcode::DclOutputControlPoints => state.output_points = points()?,
            Opcode::DclDomain => {
                state.domain = Some(match fields::DOMAIN.name(token) {
                    "domain_isoline" => Domain::Isolines,
                    "domain_tri" => Domain::Triangles,
                    "domain_quad" => Domain::Quads,
                    _ => return Err(unassigned()),
                });
            }
            Opcode::DclPartitioning => {
                state.partitioning = Some(match fields::PARTITIONING.name(token) {
                    // The shader itself rounds factors to a power of two; the tessellator does not.
                    "partitioning_integer" | "partitioning_pow2" => Partitioning::Integer,
                    "partitioning_fractional_odd" => Partitioning::FractionalOdd,
                    "partitioning_fractional_even" => Partitioning::FractionalEven,
                    _ => return Err(unassigned()),
                });
            }
            _ => match fields::TESSELLATOR_OUTPUT.name(token) {
                "output_point" => state.points = true,
                "output_line" => {}
                "output_triangle_cw" => state.winding = Some(Winding::Clockwise),
                "output_triangle_ccw" => state.winding = Some(Winding::CounterClockwise),
                _ => return Err(unassigned()),
            },
        }
        state.input_points = state.input_points.max(1);
        state.output_points = state.output_points.max(u32::from(self.stage == Stage::Hull));
        Ok(())
    }
}
