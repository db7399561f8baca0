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
}

/// A file of vertex (`v`) and fragment (`f`) functions, in which each letter is a `float` that links by name.
fn file_of(functions: &[&str]) -> String {
    let (mut text, mut lists) = (String::new(), [Vec::new(), Vec::new()]);
    for (number, function) in functions.iter().enumerate() {
        let (is_fragment, names) = (function.starts_with('f'), function[2..].chars());
        let floats = vec!["float"; function.len() - 2].join(", ");
        let items = (0..).zip(names).map(|(position, name)| {
            let role = match is_fragment {
                true => format!(r#"i32 {position}, !"air.fragment_input""#),
                false => r#"!"air.vertex_output""#.to_owned(),
            };
            format!(r#"!{{{role}, !"user({name})", !"air.arg_type_name", !"float"}}"#)
        });
        let items = items.collect::<Vec<_>>().join(", ");
        text += &match is_fragment {
            true => format!(
                "define void @{function}({floats}) {{\nret void\n}}\n!{number} = !{{ptr @{function}, !{{}}, !{{{items}}}}}\n"
            ),
            false => format!(
                "define {{ {floats} }} @{function}() {{\nret {{ {floats} }} zeroinitializer\n}}\n!{number} = !{{ptr @{function}, !{{{items}}}, !{{}}}}\n"
            ),
        };
        lists[usize::from(is_fragment)].push(format!("!{number}"));
    }
    let [vertex, fragment] = lists.map(|list| list.join(", "));
    format!(
        "target triple = \"air64\"\n{text}!air.vertex = !{{{vertex}}}\n!air.fragment = !{{{fragment}}}\n"
    )
}

#[test]
fn every_pair_of_one_file_links_when_translated_apart() {
    for functions in
        [&["v_abc", "f_ca", "f_b"][..], &["v_a", "v_ba", "v_cab", "f_a", "f_ab", "f_bc"]]
    {
        let lift = |name: &str| {
            let mut options = Options::default();
            options.entry = Some(name.into());
            lift_with(file_of(functions), &options).unwrap()
        };
        let (vertices, fragments): (Vec<&str>, Vec<&str>) =
            functions.iter().partition(|it| it.starts_with('v'));
        for (vertex, fragment) in
            vertices.iter().flat_map(|it| fragments.iter().map(move |other| (it, other)))
        {
            if fragment[2..].chars().all(|name| vertex[2..].contains(name)) {
                let (outputs, inputs) = (lift(vertex), lift(fragment));
                for input in &inputs.interface.varyings {
                    assert_eq!(
                        named(&outputs, &input.name).slot,
                        input.slot,
                        "{vertex}, {fragment}"
                    );
                }
                assert_eq!([outputs.interface.notes, inputs.interface.notes], [[], []]);
            }
        }
    }
    assert_eq!(
        lift_with(file_of(&["f_ab"]), &Options::default()).unwrap().interface.notes.len(),
        1
    );
}

#[test]
fn a_mesh_function_is_a_partner_too() {
    assert_eq!(stage("mesh", Options::default()).interface.notes, []);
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
