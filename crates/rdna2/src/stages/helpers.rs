//! The stages that a pipeline needs beside the guest's own programs.

use shadelift_ir::interface::{
    Assembly, BuiltIn, Direction, Domain, Interpolation, Launch, Partitioning, Rings, Scalar, Slot,
    Stage, Tessellation, Varying, Winding,
};
use shadelift_ir::reflection::Reflection;
use shadelift_ir::{Builder, Error, Interface, Op, Options, Result, Shader, Value, VaryingId};

use super::rectangles::Rectangle;
use super::rings::{Factors, Patch};
use super::tessellator;
use crate::decode::Word;
use crate::state::State;

/// The helper stages that go with a translated program, in the order of the pipeline. Most have none.
pub fn helper_stages(
    builder: &mut Builder,
    reflection: &Reflection,
    options: &Options,
) -> Result<Vec<Shader>> {
    let Some(assembly) = reflection.assembly else { return Ok(Vec::new()) };
    match (assembly.launch, assembly.rings, reflection.tessellation) {
        (Launch::RectanglePatches, ..) => for_rectangles(builder, &reflection.outputs, options),
        (Launch::Domain, Some(rings), Some(modes)) => {
            Ok(vec![patch_finder(builder, rings)?, factor_reader(builder, rings, modes)?])
        }
        (Launch::DomainMesh, Some(rings), Some(modes)) => {
            Ok(vec![mesh_launcher(builder, assembly, rings, modes)?])
        }
        (Launch::Domain | Launch::DomainMesh, ..) => {
            Err(Error::malformed("the reflection of a domain program lacks its tessellation"))
        }
        _ => Ok(Vec::new()),
    }
}

/// The hull and domain stages that make rectangles of vertices with a position and these parameters.
pub fn rectangle_stages(
    builder: &mut Builder,
    interpolated: u32,
    flat: u32,
    options: &Options,
) -> Result<Vec<Shader>> {
    let locations = (0..32).filter(|&location| Word(interpolated | flat).flag(location));
    let parameter = |location| {
        let slot = Slot::Location { location, component: 0 };
        let mut output = Varying::new(Direction::Output, slot, Scalar::Float, 4);
        if Word(flat).flag(location) {
            output.interpolation = Interpolation::Flat;
        }
        output
    };
    let mut outputs = vec![Varying::built_in(Direction::Output, BuiltIn::Position)];
    outputs.extend(locations.map(parameter));
    for_rectangles(builder, &outputs, options)
}

fn begin(builder: &mut Builder, name: &str, stage: Stage, tessellation: Option<Tessellation>) {
    let mut interface = Interface::new(stage);
    (interface.name, interface.modes.tessellation) = (name.to_owned(), tessellation);
    builder.begin(interface);
}

fn write_factors(builder: &mut Builder, factors: Factors) {
    let (outer, inner) = factors.split_at(4);
    for (built_in, values) in
        [(BuiltIn::OuterTessellation, outer), (BuiltIn::InnerTessellation, inner)]
    {
        let varying = builder.built_in_varying(Direction::Output, built_in);
        builder.output(varying, Value::NONE, values);
    }
}

/// The vertex stage of a draw that has one vertex for each patch.
fn patch_finder(builder: &mut Builder, rings: Rings) -> Result<Shader> {
    begin(builder, "find_patch", Stage::Vertex, None);
    let [number, instance] =
        [BuiltIn::VertexIndex, BuiltIn::InstanceIndex].map(|index| builder.built_in(index, 0));
    Patch::new(builder, rings, number, instance).write_output(builder, Value::NONE);
    builder.finish()
}

fn factor_reader(builder: &mut Builder, rings: Rings, mut modes: Tessellation) -> Result<Shader> {
    (modes.input_points, modes.output_points) = (1, 1);
    begin(builder, "read_factors", Stage::Hull, Some(modes));
    let (patch, point) = (Patch::read_input(builder), builder.built_in(BuiltIn::InvocationId, 0));
    patch.write_output(builder, point);
    let factors = patch.factors(builder, rings, modes.domain.unwrap_or(Domain::Triangles));
    write_factors(builder, factors);
    builder.finish()
}

/// A task stage with one workgroup for each patch.
fn mesh_launcher(
    builder: &mut Builder,
    assembly: Assembly,
    rings: Rings,
    modes: Tessellation,
) -> Result<Shader> {
    begin(builder, "launch_patch", Stage::Task, None);
    builder.interface.modes.workgroup_size = Some([1; 3]);
    let [number, instance] = [0, 1].map(|axis| builder.built_in(BuiltIn::WorkgroupId, axis));
    let patch = Patch::new(builder, rings, number, instance);
    let factors = patch.factors(builder, rings, modes.domain.unwrap_or(Domain::Triangles));
    patch.write_payload(builder, factors);
    let share = u64::from(assembly.primitives_per_workgroup.max(1));
    let primitives = tessellator::primitive_count(builder, modes, factors);
    let padded = builder.binary_with(Op::Add, primitives, share - 1);
    let groups = builder.binary_with(Op::UDiv, padded, share);
    let groups = builder.binary_with(Op::Mul, groups, assembly.workgroups_per_primitive.into());
    let one = builder.u32(1);
    builder.effect(Op::LaunchMeshes, 0, &[groups, one, one]);
    builder.finish()
}

/// `outputs` are the vertex stage's, and start with the position.
fn for_rectangles(
    builder: &mut Builder,
    outputs: &[Varying],
    options: &Options,
) -> Result<Vec<Shader>> {
    let options = &*crate::own_options(options);
    let mut state = State { stage: Stage::Vertex, ..State::default() };
    state.apply(options);
    let mut carried = outputs.to_vec();
    carried.retain(|output| output.slot != Slot::BuiltIn(BuiltIn::PointSize));
    if carried.first().is_none_or(|first| first.slot != Slot::BuiltIn(BuiltIn::Position)) {
        return Err(Error::malformed("the outputs of a vertex program start with its position"));
    }
    let mut modes = Tessellation::default();
    modes.domain = Some(Domain::Quads);
    (modes.partitioning, modes.winding) = (Some(Partitioning::Integer), Some(Winding::Clockwise));
    let provoking = state.primitives.provoking_corner(3);
    Ok(vec![
        corner_maker(builder, &carried, modes, provoking)?,
        corner_picker(builder, &carried, modes)?,
    ])
}

fn declare(
    builder: &mut Builder,
    like: &Varying,
    direction: Direction,
    array: Option<u32>,
) -> VaryingId {
    let mut varying = like.clone();
    (varying.direction, varying.array) = (direction, array);
    builder.add_varying(varying)
}

/// A hull stage that makes four control points of three.
fn corner_maker(
    builder: &mut Builder,
    carried: &[Varying],
    mut modes: Tessellation,
    provoking: usize,
) -> Result<Shader> {
    (modes.input_points, modes.output_points) = (3, 4);
    begin(builder, "make_corners", Stage::Hull, Some(modes));
    let (point, vertices) =
        (builder.built_in(BuiltIn::InvocationId, 0), [0, 1, 2].map(|vertex| builder.u32(vertex)));
    let inputs: Vec<_> =
        carried.iter().map(|like| declare(builder, like, Direction::Input, Some(3))).collect();
    let given = |builder: &mut Builder, input, channel| {
        vertices.map(|vertex| builder.input(input, vertex, channel))
    };
    let position = [0, 1, 2, 3].map(|channel| given(builder, inputs[0], channel));
    let rectangle = Rectangle::new(builder, position, provoking, point);
    for (like, input) in carried.iter().zip(inputs) {
        let channels = (0..like.components.into()).map(|channel| {
            let given = given(builder, input, channel);
            rectangle.channel(builder, like, given)
        });
        let values: Vec<_> = channels.collect();
        let output = declare(builder, like, Direction::Output, Some(4));
        builder.output(output, point, &values);
    }
    let one = builder.f32(1.0);
    write_factors(builder, [one; 6]);
    builder.finish()
}

/// A domain stage whose four points are the control points.
fn corner_picker(
    builder: &mut Builder,
    carried: &[Varying],
    mut modes: Tessellation,
) -> Result<Shader> {
    modes.input_points = 4;
    begin(builder, "pick_corner", Stage::Domain, Some(modes));
    let half = builder.f32(0.5);
    let [is_right, is_low] = [0, 1].map(|axis| {
        let coordinate = builder.built_in(BuiltIn::DomainPoint, axis);
        builder.binary(Op::FLess, half, coordinate)
    });
    let [upper, lower] = [(0, 1), (3, 2)].map(|(left, right)| {
        let left = builder.u32(left);
        builder.replace_if(is_right, right, left)
    });
    let point = builder.select(is_low, lower, upper);
    for like in carried {
        let input = declare(builder, like, Direction::Input, Some(4));
        let values: Vec<_> = (0..like.components.into())
            .map(|channel| builder.input(input, point, channel))
            .collect();
        let output = declare(builder, like, Direction::Output, None);
        builder.output(output, Value::NONE, &values);
    }
    builder.finish()
}
