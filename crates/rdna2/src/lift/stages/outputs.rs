//! What a vertex's exports mean.

use shadelift_ir::interface::{BuiltIn, Direction, Interpolation, NoteKind, Scalar, Slot, Varying};
use shadelift_ir::{Builder, Value};

use super::Wave;
use crate::decode::Word;
use crate::lift::export::target;

/// Bits of the register that says what the later position exports hold.
const CLIP_DISTANCES: u32 = 0;
const CULL_DISTANCES: u32 = 8;
const POINT_SIZE: u32 = 16;
const LAYER: u32 = 18;
const VIEWPORT: u32 = 19;
/// This export and the two for distances follow the position, if they are there.
const HAS_MISCELLANY: u32 = 21;

pub(super) struct Output {
    pub(super) varying: Varying,
    pub(super) values: Vec<Value>,
}

impl Output {
    pub(super) fn built_in(built_in: BuiltIn, values: &[Value]) -> Self {
        let mut varying = Varying::built_in(Direction::Output, built_in);
        (varying.components, varying.invariant) =
            (values.len() as u8, built_in == BuiltIn::Position);
        Self { varying, values: values.to_vec() }
    }
}

/// Declares and writes `outputs`. A mesh shader gives the element, and how many there are.
pub(super) fn write(builder: &mut Builder, outputs: Vec<Output>, element: Option<(Value, u32)>) {
    for Output { mut varying, values } in outputs {
        varying.array = element.map(|(_, count)| count);
        let varying = builder.add_varying(varying);
        builder.output(varying, element.map_or(Value::NONE, |(index, _)| index), &values);
    }
}

impl Wave<'_, '_> {
    /// What this lane's vertex has at the end of the program. The position comes first.
    pub(super) fn vertex_outputs(&mut self) -> Vec<Output> {
        let mut outputs = self.positions();
        for location in 0..32 {
            let target = target::FIRST_PARAMETER + location as u8;
            let slot = Slot::Location { location, component: 0 };
            let reader = self.program.pixel_inputs.iter().find(|input| input.slot == slot);
            if self.program.outputs.has(target) || reader.is_some() {
                let mut varying = Varying::new(Direction::Output, slot, Scalar::Float, 4);
                if let Some(input) =
                    reader.filter(|it| it.interpolation != Interpolation::PerVertex)
                {
                    (varying.interpolation, varying.sampling) =
                        (input.interpolation, input.sampling);
                }
                outputs.push(Output { varying, values: self.final_channels(target).to_vec() });
            }
        }
        outputs
    }

    fn positions(&mut self) -> Vec<Output> {
        let state = &self.program.analysis.state;
        let (control, zero) = (Word(state.primitives.vertex_outputs), self.builder.u32(0));
        if state.primitives.uses_edge_flags() {
            let message = "edge flags are left out, so an outline shows every edge";
            self.builder.note(NoteKind::Approximation, message);
        }
        let mut last = target::POSITION;
        let mut outputs = vec![Output::built_in(BuiltIn::Position, &self.final_channels(last))];
        let [[mut size, _, indices, _], low, high] = [0, 1, 2].map(|index| {
            let is_there = control.flag(HAS_MISCELLANY + index);
            last += u8::from(is_there);
            if is_there { self.final_channels(last) } else { [zero; 4] }
        });
        if !control.flag(POINT_SIZE) {
            size = self.builder.f32(state.primitives.point_size());
        }
        let has_size = control.flag(POINT_SIZE) || self.program.form.draws_points(state);
        for (is_there, built_in, value) in [
            (has_size, BuiltIn::PointSize, size),
            (control.flag(LAYER), BuiltIn::Layer, self.builder.bits(indices, 0, 11)),
            (control.flag(VIEWPORT), BuiltIn::Viewport, self.builder.bits(indices, 16, 4)),
        ] {
            outputs.extend(is_there.then(|| Output::built_in(built_in, &[value])));
        }
        // Drivers mark a clip distance for culling too, which adds nothing.
        let clipping = control.field(CLIP_DISTANCES, 8);
        for (mask, built_in) in [
            (clipping, BuiltIn::ClipDistance),
            (control.field(CULL_DISTANCES, 8) & !clipping, BuiltIn::CullDistance),
        ] {
            let distances =
                (0..).zip([low, high].concat()).filter(|(index, _)| mask >> index & 1 == 1);
            // One that is never negative does nothing, and not every host has them.
            let matters = |&distance: &Value| {
                self.builder
                    .as_constant(distance)
                    .is_none_or(|bits| bits > f32::MAX.to_bits().into())
            };
            let distances: Vec<_> =
                distances.map(|(_, distance)| distance).filter(matters).collect();
            outputs.extend((!distances.is_empty()).then(|| Output::built_in(built_in, &distances)));
        }
        outputs
    }
}
