//! Interpolates an input at another place than its declaration says, on hosts that cannot.
//!
//! Divided by w, an input is linear on the screen, so its derivatives lead anywhere from where it was taken.

use shadelift_ir::interface::{BuiltIn, Interpolation, NoteKind, RuntimeValue, Sampling, Varying};
use shadelift_ir::{Builder, Flags, Instruction, Op, Value};

pub(super) const INTERPOLATIONS: [Op; 3] =
    [Op::InputAtCentroid, Op::InputAtSample, Op::InputAtOffset];

pub(super) fn estimate(
    builder: &mut Builder,
    instruction: &Instruction,
    operands: &[Value],
) -> Value {
    let id = instruction.varying();
    let Varying { components, sampling, interpolation, .. } = builder.interface[id];
    builder.float_flags = Flags::CONTRACT;
    let declared: Vec<Value> =
        (0..components.into()).map(|component| builder.input(id, Value::NONE, component)).collect();
    let offset = match (instruction.op, sampling) {
        (Op::InputAtCentroid, Sampling::Centroid) => return builder.bundle(&declared),
        _ if interpolation == Interpolation::Flat => return builder.bundle(&declared),
        (Op::InputAtCentroid, _) => builder.centroid_offset(),
        (Op::InputAtSample, _) => sample_offset(builder, operands[0]),
        _ => [operands[0], operands[1]],
    };
    let offset = match sampling {
        Sampling::Sample => {
            let sample = builder.built_in(BuiltIn::SampleIndex, 0);
            let start = sample_offset(builder, sample);
            [0, 1].map(|axis| builder.binary(Op::FSub, offset[axis], start[axis]))
        }
        // Each pixel of a quad has a centroid of its own, so no derivative leads away from it.
        Sampling::Centroid => {
            let message = "at the edge of a primitive, an input that is declared at the centroid is \
                           moved as if that were the pixel's centre";
            builder.note(NoteKind::Approximation, message);
            offset
        }
        _ => offset,
    };
    let weight = match interpolation {
        Interpolation::Perspective => {
            // Devices differ in whether they take w at the sample or at the centre.
            if builder.interface.varyings.iter().any(Varying::is_per_sample) {
                let message = "in a shader that runs for each sample, an evaluated input has the \
                               perspective of a place up to half a pixel away";
                builder.note(NoteKind::Approximation, message);
            }
            builder.built_in(BuiltIn::PixelPosition, 3)
        }
        _ => builder.f32(1.0),
    };
    let moved_weight = builder.moved_on_screen(weight, offset);
    let moved: Vec<Value> = declared
        .into_iter()
        .map(|value| {
            let linear = builder.binary(Op::FMul, value, weight);
            let moved = builder.moved_on_screen(linear, offset);
            builder.binary(Op::FDiv, moved, moved_weight)
        })
        .collect();
    builder.bundle(&moved)
}

fn sample_offset(builder: &mut Builder, sample: Value) -> [Value; 2] {
    let count = builder.runtime_value(RuntimeValue::RasterizerSamples);
    builder.sample_position(count, sample)
}
