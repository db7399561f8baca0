//! Inputs, outputs and the structure of the graphics stages.

use shadelift_ir::interface::{BuiltIn, Interpolation, Rate, Sampling, Scalar, Slot, Varying};
use shadelift_ir::{Op, Shader, Value};

use crate::harness::{lift, lift_with};

fn varying<'a>(shader: &'a Shader, name: &str) -> &'a Varying {
    shader.interface.varyings.iter().find(|varying| varying.name == name).expect(name)
}

fn at(location: u32, component: u8) -> Slot {
    Slot::Location { location, component }
}

/// The expression of a value, with inputs by their slot and constants in hexadecimal.
fn expression(shader: &Shader, value: Value) -> String {
    let code = shader.entry();
    let Some(instruction) = code.definition(value) else {
        return format!("{:#x}", code.constant(value).unwrap());
    };
    let operands = code.operands(instruction).iter().filter(|operand| operand.is_some());
    let operands: Vec<_> = operands.map(|&operand| expression(shader, operand)).collect();
    let name = match instruction.op {
        Op::Extract => return format!("{}.{}", operands[0], instruction.immediate),
        op if op.has_varying() => match &shader.interface[instruction.varying()] {
            Varying { slot: Slot::BuiltIn(built_in), .. } => format!("{built_in:?}"),
            Varying { name, .. } if op == Op::Input => name.clone(),
            Varying { name, .. } => format!("{} {name}", op.name()),
        },
        op => op.name().to_owned(),
    };
    if operands.is_empty() { name } else { format!("{name}({})", operands.join(", ")) }
}

/// The expression of each component that is written to a slot, in order.
fn written(shader: &Shader, slot: Slot) -> Vec<String> {
    let outputs = shader.entry().instructions.iter().filter(|instruction| {
        instruction.op == Op::Output && shader.interface[instruction.varying()].slot == slot
    });
    let values = outputs.flat_map(|output| &shader.entry().operands(output)[1..]);
    values.filter(|value| value.is_some()).map(|&value| expression(shader, value)).collect()
}

#[test]
fn vertex_and_instance_ids_leave_out_the_base() {
    let shader = lift(
        "vs_5_0
        dcl_input_sgv v0.x, vertex_id
        dcl_input_sgv v1.x, instance_id
        dcl_output_siv o0.xyzw, position
        mov o0.x, v0.x
        mov o0.y, v1.x",
    );
    assert_eq!(
        written(&shader, Slot::BuiltIn(BuiltIn::Position)),
        ["sub(VertexIndex.0, BaseVertex.0)", "sub(InstanceIndex.0, BaseInstance.0)", "0x0", "0x0"]
    );
    assert!(varying(&shader, "SV_Position0").invariant);
}

#[test]
fn pixel_built_ins_take_direct3d_meanings() {
    let shader = lift(
        "ps_5_0
        dcl_input_ps_siv linear noperspective v0.zw, position
        dcl_input_ps_sgv constant v1.x, is_front_face
        dcl_output o0.xy
        dcl_output oDepthLE
        mov o0.x, v0.w
        mov o0.y, v1.x
        mov oDepthLE, v0.z",
    );
    let expected = ["fdiv(0x3f800000, PixelPosition.3)", "select(FrontFacing.0, 0xffffffff, 0x0)"];
    assert_eq!(written(&shader, at(0, 0)), expected);
    assert_eq!(written(&shader, Slot::BuiltIn(BuiltIn::Depth)), ["fsaturate(PixelPosition.2)"]);
}

#[test]
fn semantics_share_registers() {
    let shader = lift(
        "// Input signature:
        // ---
        // A 0 xy 0 NONE float xy
        // B 0 z  0 NONE float z
        // C 0 x  1 NONE float x
        // D 3 y  1 NONE int y
        // SV_ClipDistance 0 xy 2 CLIPDST float xy
        // SV_ClipDistance 1 x  3 CLIPDST float x
        //
        ps_5_0
        dcl_input_ps linear noperspective centroid v0.xyz
        dcl_input_ps constant v1.xy
        dcl_input_ps_siv linear v3.x, clip_distance
        dcl_output o0.xyzw
        mov o0.xy, v0.zyxx
        mov o0.z, v3.x
        eval_snapped o0.w, v0.x, l(8, 23, 0, 0)",
    );
    let (second, integer) = (varying(&shader, "B0"), varying(&shader, "D3"));
    assert_eq!(
        (second.slot, second.interpolation, second.sampling),
        (at(0, 2), Interpolation::Linear, Sampling::Centroid)
    );
    assert_eq!((integer.slot, integer.interpolation), (at(1, 1), Interpolation::Flat));
    assert_eq!((varying(&shader, "C0").scalar, integer.scalar), (Scalar::Float, Scalar::Float));
    let snapped =
        format!("input_at_offset A0({:#x}, {:#x}).0", (-0.5_f32).to_bits(), 0.4375_f32.to_bits());
    assert_eq!(written(&shader, at(0, 0)), ["B0.0", "A0.1", "ClipDistance.2", &snapped]);
}

#[test]
fn an_index_picks_from_its_range() {
    let shader = lift(
        "vs_5_0
        dcl_input v0.x
        dcl_input v1.x
        dcl_input v2.x
        dcl_output o0.x
        dcl_indexrange v1.x 2
        mov o0.x, v[v0.x + 1].x",
    );
    let index = "add(TEXCOORD0.0, 0x1)";
    let expected = format!(
        "select(eq({index}, 0x2), TEXCOORD2.0, select(eq({index}, 0x1), TEXCOORD1.0, 0x0))"
    );
    assert_eq!(written(&shader, at(0, 0)), [expected]);
}

#[test]
fn sample_positions_follow_the_standard_pattern() {
    let shader = lift("ps_4_1\ndcl_output o0.xy\nsamplepos o0.xy, rasterizer.xyxx, l(1)");
    let table = shader.interface.resources.iter().find_map(|resource| match &resource.kind {
        shadelift_ir::interface::ResourceKind::Table { words } => Some(words),
        _ => None,
    });
    // The second of four samples.
    assert_eq!(table.unwrap()[2 * (4 + 1)..][..2], [0.375_f32, -0.125].map(f32::to_bits));
}

#[test]
fn hull_phases_merge_into_one_program() {
    let shader = lift(
        "hs_5_0
        hs_decls
        dcl_input_control_point_count 2
        dcl_output_control_point_count 2
        dcl_tessellator_domain domain_isoline
        dcl_hs_max_tessfactor l(3.0)
        hs_fork_phase
        dcl_hs_fork_phase_instance_count 2
        dcl_input vForkInstanceID
        dcl_output_siv o0.x, finalLineDetailTessFactor
        dcl_output_siv o1.x, finalLineDensityTessFactor
        dcl_temps 1
        dcl_indexrange o0.x 2
        call l0
        mov o[vForkInstanceID + 0].x, r0.x
        ret
        label l0
        movc r0.x, vForkInstanceID, l(2.0), l(8.0)
        ret
        hs_join_phase
        dcl_input vicp[2][0].x
        dcl_input vocp[2][0].x
        dcl_input vpc1.x
        dcl_output o2.xy
        call l0
        mov o2.y, vocp[1][0].x
        ret
        label l0
        mov o2.x, vpc1.x
        ret",
    );
    assert_eq!(written(&shader, at(0, 0)), ["TEXCOORD0(umin(InvocationId.0, 0x1)).0"]);
    // The detail is the second factor, and is clamped.
    assert_eq!(
        written(&shader, Slot::BuiltIn(BuiltIn::OuterTessellation)),
        ["0x40400000", "0x40000000"]
    );
    // The locations of patch constants count down from 29.
    assert_eq!(written(&shader, at(27, 0)), ["0x40000000", "read_output TEXCOORD0(0x1).0"]);
    assert_eq!(varying(&shader, "TEXCOORD2").rate, Rate::Patch);
    let ops: Vec<_> =
        shader.entry().instructions.iter().map(|instruction| instruction.op).collect();
    let place = |op| ops.iter().position(|&other| other == op).unwrap();
    assert!(place(Op::Output) < place(Op::Barrier) && place(Op::Barrier) < place(Op::ReadOutput));
}

const STREAMS: &str = "gs_5_0
    dcl_inputprimitive point
    dcl_stream m0
    dcl_outputtopology pointlist
    dcl_output_siv o0.xyzw, position
    dcl_output_sgv o1.x, primitive_id
    dcl_stream m1
    dcl_output o0.xyz
    dcl_maxout 2
    mov o0.xyzw, l(1, 2, 3, 4)
    mov o1.x, vPrim
    emit_then_cut
    mov o0.xyz, l(5, 6, 7, 0)
    emit_then_cut_stream m1";

#[test]
fn each_stream_emits_its_own_outputs() {
    let shader = lift(STREAMS);
    assert_eq!(written(&shader, Slot::BuiltIn(BuiltIn::Position)), ["0x1", "0x2", "0x3", "0x4"]);
    assert_eq!(written(&shader, Slot::BuiltIn(BuiltIn::PrimitiveId)), ["PrimitiveId.0"]);
    assert_eq!(written(&shader, at(2, 0)), ["0x5", "0x6", "0x7"]);
    let steps = shader
        .entry()
        .instructions
        .iter()
        .filter(|step| matches!(step.op, Op::EmitVertex | Op::EndPrimitive));
    let steps: Vec<_> = steps.map(|step| (step.op, step.immediate)).collect();
    assert_eq!(
        steps,
        [(Op::EmitVertex, 0), (Op::EndPrimitive, 0), (Op::EmitVertex, 1), (Op::EndPrimitive, 1)]
    );
}

#[test]
fn stream_output_captures_whole_outputs_and_parts_of_them() {
    let options = r#"{"dxbc": {"stream_strides": [32], "stream_output": [
        {"components": 1},
        {"semantic": "sv_position", "components": 4},
        {"stream": 1, "semantic": "TEXCOORD", "first_component": 1, "components": 2, "buffer": 1}
    ]}}"#;
    let shader = lift_with(STREAMS, options).unwrap();
    let captured = shader.interface.varyings.iter().filter_map(|varying| {
        varying
            .capture
            .map(|capture| (varying.slot, capture.buffer, capture.offset, capture.stride))
    });
    let expected = [(Slot::BuiltIn(BuiltIn::Position), 0, 4, 32), (at(3, 0), 1, 0, 8)];
    assert_eq!(captured.collect::<Vec<_>>(), expected);
    assert_eq!(written(&shader, at(3, 0)), ["0x6", "0x7"]);
    let error = lift_with(STREAMS, &options.replace("TEXCOORD", "COLOR")).unwrap_err();
    assert_eq!(error.message(), "stream output entry 2 matches no output");
}
