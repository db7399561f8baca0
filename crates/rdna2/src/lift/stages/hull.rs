//! A hull program, as a compute shader. The workgroup's x counts groups of patches, and its y instances.

use shadelift_ir::Op;
use shadelift_ir::interface::{BuiltIn, RuntimeValue};

use super::{Wave, divided, packed};
use crate::semantics::scalar::ScalarUnit;
use crate::stages::assembler::{Assembler, primitive_count, share};
use crate::stages::rings;

const OFFCHIP_OFFSET: u8 = 2;
const FACTOR_OFFSET: u8 = 4;

const PATCH_ID: usize = 0;
/// The patch's place in the group, and from bit 8 the control point.
const PLACE_AND_POINT: usize = 1;
const VERTEX_INDEX: usize = 2;
const VERTEX_IN_GROUP: usize = 3;
const INSTANCE_INDEX: usize = 5;

impl Wave<'_, '_> {
    pub(super) fn enter_hull(&mut self) {
        let state = &self.program.analysis.state;
        let (patches, layout) = (state.primitives.patches(), state.primitives.rings());
        let builder = &mut *self.builder;
        let thread = builder.built_in(BuiltIn::LocalIndex, 0);
        let [group, instance] = [0, 1].map(|axis| builder.built_in(BuiltIn::WorkgroupId, axis));
        let skipped = builder.runtime_value(RuntimeValue::FirstPrimitive);
        let first = builder.binary_with(Op::Mul, group, patches.count.into());
        let first = builder.add(skipped, first);
        let total = primitive_count(builder, [patches.input_points; 2]);
        let count = share(builder, total, first, patches.count);
        let counts = [patches.input_points, patches.output_points]
            .map(|points| builder.binary_with(Op::Mul, count, points.into()));

        let start = builder.binary_with(Op::Mul, first, patches.input_points.into());
        let position = builder.add(start, thread);
        let [place, point] = divided(builder, thread, patches.output_points);
        let base_instance = builder.runtime_value(RuntimeValue::BaseInstance);
        let vectors = [
            (PATCH_ID, builder.add(first, place)),
            (PLACE_AND_POINT, packed(builder, &[(place, 0), (point, 8)])),
            (VERTEX_INDEX, Assembler::new(state).vertex_at(builder, position)),
            (VERTEX_IN_GROUP, thread),
            (INSTANCE_INDEX, builder.add(base_instance, instance)),
        ];
        let slot = rings::slot(builder, group, instance);
        for (number, bytes) in
            [(OFFCHIP_OFFSET, layout.offchip_bytes), (FACTOR_OFFSET, layout.factor_bytes)]
        {
            let offset = self.builder.binary_with(Op::Mul, slot, bytes.into());
            self.set(number, offset);
        }
        vectors.into_iter().for_each(|(number, value)| self.set_input(number, value));
        self.set_wave_counts(counts);
    }
}
