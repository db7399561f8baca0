//! The signature elements that declarations imply, for a shader whose signatures lack them.

use super::Instruction;
use crate::container::signature::system_value::*;
use crate::container::signature::{Element, FLOAT, Side, UINT};
use crate::isa::{File, Opcode, fields};

/// For each system value of a declaration: its semantic, index, `D3D_NAME` and type.
const SEMANTICS: [(&str, u32, u32, u32); 23] = [
    ("TEXCOORD", 0, NONE, FLOAT),
    ("SV_Position", 0, POSITION, FLOAT),
    ("SV_ClipDistance", 0, CLIP_DISTANCE, FLOAT),
    ("SV_CullDistance", 0, CULL_DISTANCE, FLOAT),
    ("SV_RenderTargetArrayIndex", 0, LAYER, UINT),
    ("SV_ViewportArrayIndex", 0, VIEWPORT, UINT),
    ("SV_VertexID", 0, VERTEX_ID, UINT),
    ("SV_PrimitiveID", 0, PRIMITIVE_ID, UINT),
    ("SV_InstanceID", 0, INSTANCE_ID, UINT),
    ("SV_IsFrontFace", 0, FRONT_FACE, UINT),
    ("SV_SampleIndex", 0, SAMPLE_INDEX, UINT),
    ("SV_TessFactor", 0, QUAD_EDGE, FLOAT),
    ("SV_TessFactor", 1, QUAD_EDGE, FLOAT),
    ("SV_TessFactor", 2, QUAD_EDGE, FLOAT),
    ("SV_TessFactor", 3, QUAD_EDGE, FLOAT),
    ("SV_InsideTessFactor", 0, QUAD_INSIDE, FLOAT),
    ("SV_InsideTessFactor", 1, QUAD_INSIDE, FLOAT),
    ("SV_TessFactor", 0, TRIANGLE_EDGE, FLOAT),
    ("SV_TessFactor", 1, TRIANGLE_EDGE, FLOAT),
    ("SV_TessFactor", 2, TRIANGLE_EDGE, FLOAT),
    ("SV_InsideTessFactor", 0, TRIANGLE_INSIDE, FLOAT),
    ("SV_TessFactor", 1, LINE_DETAIL, FLOAT),
    ("SV_TessFactor", 0, LINE_DENSITY, FLOAT),
];

/// One element for each declaration of a numbered input or output register.
pub(crate) fn implied_elements<'a>(
    instructions: impl Iterator<Item = Instruction<'a>>,
) -> impl Iterator<Item = (Side, Element<'static>)> {
    let (mut output_side, mut stream) = (Side::Output, 0);
    instructions.filter_map(move |instruction| {
        match instruction.opcode {
            Opcode::HsForkPhase | Opcode::HsJoinPhase => output_side = Side::Patch,
            Opcode::DclStream => stream = instruction.operands[0].values[0],
            _ => {}
        }
        let (side, element) = implied_element(&instruction, output_side)?;
        Some((side, Element { stream: if side == Side::Output { stream } else { 0 }, ..element }))
    })
}

fn implied_element(
    instruction: &Instruction<'_>,
    output_side: Side,
) -> Option<(Side, Element<'static>)> {
    let operand = instruction.operands.first().filter(|_| instruction.opcode.declares_varying())?;
    let side = match operand.file {
        File::Input | File::InputControlPoint => Side::Input,
        File::Output => output_side,
        File::OutputControlPoint => Side::Output,
        File::PatchConstant => Side::Patch,
        _ => return None,
    };
    let register = operand.values[usize::from(operand.index_count).checked_sub(1)?];
    let declared_value = instruction.words.first().map_or(0, |&word| word as usize);
    let &(mut name, mut index, system_value, component_type) = SEMANTICS.get(declared_value)?;
    if system_value == NONE {
        index = register;
        if side == Side::Output && fields::STAGE.name(instruction.program.version.token) == "ps" {
            name = "SV_Target";
        }
    }
    let (name, mask) = (name.into(), operand.mask);
    let defaults = Element::default();
    Some((side, Element { name, index, system_value, component_type, register, mask, ..defaults }))
}
