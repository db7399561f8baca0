//! What the graphics stages declare.

use shadelift_ir::interface::{
    BuiltIn, DepthBound, Dimension, Direction, Interpolation, Rate, Scalar, Slot, Stage, Varying,
};
use shadelift_ir::{Effect, Op, Options, Shader};

use crate::kernel::lift_with;

pub const STAGES: &str = include_str!("data/stages.ll");

fn stage(name: &str, mut options: Options) -> Shader {
    options.entry = Some(name.into());
    lift_with(STAGES, &options).unwrap()
}

fn named<'a>(shader: &'a Shader, name: &str) -> &'a Varying {
    shader.interface.varyings.iter().find(|varying| varying.name == name).unwrap()
}

fn location(location: u32) -> Slot {
    Slot::Location { location, component: 0 }
}

#[test]
fn one_module_may_hold_several_entry_points() {
    let entries = shadelift_air::entry_points(STAGES.as_bytes(), &Options::default()).unwrap();
    let expected = [
        ("vertex", Stage::Vertex),
        ("patch", Stage::Vertex),
        ("fragment", Stage::Pixel),
        ("ordered", Stage::Pixel),
        ("object", Stage::Task),
        ("mesh", Stage::Mesh),
    ];
    assert_eq!(entries, expected.map(|(name, stage)| (name.to_owned(), stage)));
    assert!(
        lift_with(STAGES, &Options::default())
            .unwrap_err()
            .message()
            .contains("name the entry point")
    );
}

#[test]
fn stages_link_by_name() {
    let vertex = stage("vertex", Options::default());
    assert_eq!(named(&vertex, "corner").slot, location(3));
    assert_eq!(named(&vertex, "clip").components, 2);
    let mut options = Options::default();
    for varying in
        vertex.interface.varyings.iter().filter(|varying| varying.direction == Direction::Output)
    {
        if let Slot::Location { location, .. } = varying.slot {
            options.locations.insert(varying.name.clone(), location);
        }
    }
    let fragment = stage("fragment", options);
    let (uv, tag) = (named(&fragment, "user(uv)"), named(&fragment, "generated(3tags)"));
    assert_eq!((uv.slot, uv.interpolation), (location(0), Interpolation::Linear));
    assert_eq!(
        (tag.slot, tag.scalar, tag.interpolation),
        (location(1), Scalar::Sint, Interpolation::Flat)
    );
    assert!(fragment.interface.notes.is_empty());
    assert_eq!(stage("fragment", Options::default()).interface.notes.len(), 1);
}

#[test]
fn a_fragment_function_reads_its_target_as_an_attachment() {
    let fragment = stage("fragment", Options::default());
    assert_eq!(
        fragment.interface.resources[0].texture().unwrap().dimension,
        Dimension::Attachment(1)
    );
    assert_eq!(fragment.interface.modes.depth_bound, Some(DepthBound::GreaterEqual));
}

#[test]
fn mesh_counts_come_first_and_the_launch_last() {
    let mesh = stage("mesh", Options::default());
    assert_eq!(mesh.entry().instructions[0].op, Op::SetMeshCounts);
    assert_eq!(
        (named(&mesh, "user(size)").rate, named(&mesh, "user(size)").array),
        (Rate::Primitive, Some(2))
    );
    assert!(mesh.interface.find_built_in(Direction::Output, BuiltIn::CullPrimitive).is_some());
    assert_eq!(
        stage("object", Options::default()).entry().instructions.last().unwrap().op,
        Op::LaunchMeshes
    );
}

#[test]
fn control_points_are_arrayed_inputs_of_a_domain_shader() {
    let patch = stage("patch", Options::default());
    assert_eq!(patch.interface.stage, Stage::Domain);
    assert_eq!(
        (named(&patch, "corner").slot, named(&patch, "corner").array),
        (location(2), Some(3))
    );
    assert_eq!(
        (named(&patch, "height").slot, named(&patch, "height").rate),
        (location(5), Rate::Patch)
    );
}

#[test]
fn a_raster_order_group_is_an_interlock() {
    let ordered = stage("ordered", Options::default());
    let effects = ordered
        .entry()
        .instructions
        .iter()
        .map(|instruction| instruction.op)
        .filter(|op| op.effect() == Effect::Writes);
    assert_eq!(effects.collect::<Vec<_>>(), [Op::BeginInterlock, Op::Store, Op::EndInterlock]);
    assert!(ordered.interface.resources[0].coherent && ordered.interface.modes.early_depth_test);
}
