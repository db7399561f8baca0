//! What a stage may declare and do, as in Vulkan.
//!
//! A front end keeps to these rules by refusing in its format's own terms. IR text has no front end, so
//! it is held to them here.

use rustc_hash::FxHashSet;

use super::{Checked, require};
use crate::interface::Stage::{Compute, Domain, Geometry, Hull, Mesh, Pixel, Task, Vertex};
use crate::interface::{
    BuiltIn, Direction, Interpolation, Rate, ResourceKind, Scalar, Slot, Space, Stage, Varying,
};
use crate::{Error, Instruction, Op, Result, Shader, TextureOperands};

/// `shader` has passed the verifier.
pub(crate) fn check_stage(shader: &Shader) -> Result<()> {
    let (stage, mut taken) = (shader.interface.stage, FxHashSet::default());
    for (number, varying) in shader.interface.varyings.iter().enumerate() {
        check_varying(stage, varying)
            .and_then(|()| take_place(varying, &mut taken))
            .map_err(|rule| Error::malformed(format!("varying {number}: {rule}")))?;
    }
    for (index, instruction) in shader.entry().instructions.iter().enumerate() {
        let name = instruction.op.name();
        check_instruction(shader, instruction)
            .map_err(|rule| Error::malformed(format!("%{index} ({name}): {rule}")))?;
    }
    Ok(())
}

fn stages_of(built_in: BuiltIn, direction: Direction) -> &'static [Stage] {
    use BuiltIn::*;
    use Direction::{Input, Output};
    match (built_in, direction) {
        (Position | PointSize | ClipDistance | CullDistance, Output) => {
            &[Vertex, Hull, Domain, Geometry, Mesh]
        }
        (Position | PointSize, Input) => &[Hull, Domain, Geometry],
        (ClipDistance | CullDistance | PrimitiveId, Input) => &[Hull, Domain, Geometry, Pixel],
        (Layer | Viewport, Output) => &[Vertex, Domain, Geometry, Mesh],
        (PrimitiveId, Output) => &[Geometry, Mesh],
        (VertexIndex | InstanceIndex | BaseVertex | BaseInstance, Input) => &[Vertex],
        (InvocationId, Input) => &[Hull, Geometry],
        (OuterTessellation | InnerTessellation, Output) => &[Hull],
        (OuterTessellation | InnerTessellation | DomainPoint, Input) => &[Domain],
        (Layer | Viewport | PixelPosition | PointCoordinate | FrontFacing, Input)
        | (
            SampleIndex | SamplePosition | FullyCovered | Barycentrics | LinearBarycentrics,
            Input,
        )
        | (Depth | StencilReference, Output)
        | (SampleMask, _) => &[Pixel],
        (PrimitiveIndices | CullPrimitive, Output) => &[Mesh],
        (GlobalId | LocalId | LocalIndex | WaveIndex, Input)
        | (WorkgroupId | WorkgroupCount | WorkgroupSize, Input) => &[Compute, Task, Mesh],
        (LaneIndex, Input) => &[Vertex, Hull, Domain, Geometry, Task, Mesh, Pixel, Compute],
        _ => &[],
    }
}

fn check_varying(stage: Stage, varying: &Varying) -> Checked {
    use BuiltIn::{ClipDistance, CullDistance, PointSize, Position, PrimitiveIndices};
    let is_output = varying.direction == Direction::Output;
    let (is_in_stage, is_well_typed, belongs_to_a_vertex) = match varying.slot {
        Slot::BuiltIn(built_in) => {
            let usual = Varying::built_in(varying.direction, built_in);
            let is_sized = matches!(built_in, ClipDistance | CullDistance | PrimitiveIndices)
                || varying.components == usual.components;
            (
                stages_of(built_in, varying.direction).contains(&stage),
                is_sized && varying.scalar == usual.scalar,
                matches!(built_in, Position | PointSize | ClipDistance | CullDistance),
            )
        }
        Slot::Location { component, .. } => (
            !stage.has_workgroups() || (stage == Mesh && is_output),
            varying.scalar != Scalar::Bool && component.saturating_add(varying.components) <= 4,
            varying.rate != Rate::Patch,
        ),
        Slot::SecondBlendSource => (
            stage == Pixel && is_output,
            varying.scalar != Scalar::Bool && varying.components <= 4,
            false,
        ),
    };
    require(is_in_stage, "this stage has no such input or output")?;
    require(is_well_typed, "its type does not fit its slot")?;
    let is_arrayed = match (stage, is_output) {
        (Hull, _) | (Domain | Geometry, false) => belongs_to_a_vertex,
        (Mesh, true) => true,
        (Pixel, false) => varying.interpolation == Interpolation::PerVertex,
        _ => false,
    };
    require(
        varying.array.is_some() == is_arrayed,
        "it must be an array if, and only if, there are several",
    )?;
    let rate_fits = match varying.rate {
        Rate::Vertex => true,
        Rate::Patch => matches!((stage, is_output), (Hull, true) | (Domain, false)),
        Rate::Primitive => matches!((stage, is_output), (Mesh, true) | (Pixel, false)),
    };
    require(rate_fits, "this stage has no such rate")?;
    require(varying.stream == 0 || (stage == Geometry && is_output), "this stage has no streams")
}

/// One scalar of the interface, or one whole built-in value, with whether it is an input and its stream.
type Place = (bool, u8, Option<BuiltIn>, Option<u32>, u8);

fn take_place(varying: &Varying, taken: &mut FxHashSet<Place>) -> Checked {
    let (built_in, location, mut components) = match varying.slot {
        Slot::BuiltIn(built_in) => (Some(built_in), None, 0..1),
        Slot::Location { location, component } => {
            (None, Some(location), component..component + varying.components)
        }
        Slot::SecondBlendSource => (None, None, 0..1),
    };
    let is_input = varying.direction == Direction::Input;
    let take = |component| taken.insert((is_input, varying.stream, built_in, location, component));
    require(components.all(take), "another varying has its place")
}

fn check_instruction(shader: &Shader, instruction: &Instruction) -> Checked {
    let (op, stage) = (instruction.op, shader.interface.stage);
    let operands = shader.entry().operands(instruction);
    let only_stage = match op {
        Op::Sample | Op::QueryLod => {
            TextureOperands::from_operands(operands).has_implicit_level().then_some(Pixel)
        }
        Op::InputAtCentroid | Op::InputAtSample | Op::InputAtOffset => Some(Pixel),
        Op::Demote | Op::IsHelper | Op::BeginInterlock | Op::EndInterlock => Some(Pixel),
        Op::IsIdle if !shader.interface.modes.idle_lanes => {
            return Err("this shader has no idle lanes");
        }
        Op::EmitVertex | Op::EndPrimitive => Some(Geometry),
        Op::SetMeshCounts => Some(Mesh),
        Op::LaunchMeshes => Some(Task),
        _ => op.is_derivative().then_some(Pixel),
    };
    require(only_stage.is_none_or(|only| only == stage), "this stage has no such operation")?;
    match op.has_resource().then(|| &shader.interface[instruction.resource()].kind) {
        Some(ResourceKind::Memory { size, .. }) if *size == 0 || size % 4 != 0 => {
            Err("its memory must be whole words")
        }
        Some(ResourceKind::Memory { space: Space::Workgroup, .. }) => require(
            stage.has_workgroups() || shader.interface.modes.idle_lanes,
            "this stage has no workgroup memory",
        ),
        Some(ResourceKind::Memory { space: Space::Payload, .. }) => {
            require(matches!(stage, Task | Mesh), "this stage has no payload")
        }
        Some(ResourceKind::Texture(texture)) if op == Op::TexelAtomic => {
            require(texture.scalar != Scalar::Float, "it takes a texture of integers")
        }
        _ => Ok(()),
    }
}
