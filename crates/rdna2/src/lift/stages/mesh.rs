//! Culling and geometry programs, as mesh shaders. A workgroup is one of the guest's groups.
//!
//! The hardware takes the vertex and the primitive numbered N from the group's thread N. A host wants
//! the counts first and in uniform control flow, so everything waits for the end of the program.

use shadelift_ir::interface::{
    BuiltIn, Rate, Resource, ResourceKind, RuntimeValue, Slot, Space, Stage,
};
use shadelift_ir::{
    BarrierScope, Builder, Function, Instruction, Op, Place, Result, Type as Width, Value, Variable,
};

use super::outputs::{self, Output};
use super::{CORNER_BITS, NULL_PRIMITIVE, VERTEX_NUMBER_BITS, Wave, divided, input, packed};
use crate::decode::register;
use crate::lift::export::target;
use crate::lift::guesses::ask;
use crate::semantics::scalar::ScalarUnit;
use crate::stages::assembler::{Assembler, share};
use crate::stages::rings::Patch;
use crate::stages::tessellator;
use crate::stages::{Group, TOPOLOGY_OVERRIDE};

/// In a request for space: vertices from bit 0, and primitives from this one.
const PRIMITIVE_COUNT_SHIFT: u32 = 12;
const COUNT_BITS: u32 = 11;

/// The wave's request for space. It starts as the group's own counts, for a program that sends none.
#[derive(Default)]
pub(in crate::lift) struct Allocation(Option<Variable>);

impl Wave<'_, '_> {
    pub(super) fn enter_mesh(&mut self, group: Group) {
        let builder = &mut *self.builder;
        let (thread, place) =
            (builder.built_in(BuiltIn::LocalIndex, 0), builder.built_in(BuiltIn::WorkgroupId, 0));
        let [place, copy] = divided(builder, place, group.copies);
        let first = builder.binary_with(Op::Mul, place, group.primitives.into());
        let [primitive, invocation] = divided(builder, thread, group.invocations);
        let state = &self.program.analysis.state;
        let [count, corners] = if group.is_tessellated {
            let (vertex, corners) =
                (divided(builder, thread, group.corners), builder.u32(group.corners));
            [self.tessellate(group, first, vertex), corners]
        } else if group.has_open_topology {
            self.assemble_any(group, [first, thread, primitive])
        } else {
            self.assemble(Assembler::new(state), group, [first, thread, primitive])
        };
        let builder = &mut *self.builder;
        let first_vertex = builder.mul(primitive, corners);
        let invocation = builder.add(invocation, copy);
        let vertices = builder.mul(count, corners);
        let mut times = |each: u32| builder.binary_with(Op::Mul, count, each.into());
        let inputs = [vertices, times(group.invocations)];
        let exports = group.exports.map(times);
        let request = packed(builder, &[(exports[0], 0), (exports[1], PRIMITIVE_COUNT_SHIFT)]);
        self.program.allocation.0 = Some(builder.function_variable(Width::B32, request));
        self.set_group_counts(exports);
        self.set_wave_counts(inputs);
        self.set_primitive(first_vertex, corners);
        self.set_input(input::INVOCATION, invocation);
    }

    /// Assembles in the topology that the pipeline gives. With none, there is no primitive.
    fn assemble_any(&mut self, group: Group, places: [Value; 3]) -> [Value; 2] {
        let read = Instruction::new(Op::Override, Width::B32).with_immediate(TOPOLOGY_OVERRIDE);
        let (choice, zero) = (self.builder.emit(read, &[]), self.builder.u32(0));
        let results = [zero; 2].map(|value| self.builder.variable(value));
        for (number, assembler) in (0..).zip(Assembler::choices(&self.program.analysis.state)) {
            let is_chosen = self.builder.binary_with(Op::Equal, choice, number);
            self.builder.begin_if(is_chosen);
            for (result, value) in results.into_iter().zip(self.assemble(assembler, group, places))
            {
                self.builder.set(result, value);
            }
            self.builder.end_if();
        }
        results.map(|result| self.builder.get(result))
    }

    /// Takes the primitives from the draw, and gives how many there are and the corners of each.
    fn assemble(
        &mut self,
        assembler: Assembler,
        group: Group,
        [first, thread, primitive]: [Value; 3],
    ) -> [Value; 2] {
        let (builder, corners) = (&mut *self.builder, assembler.primitive().vertices());
        let [of_vertex, corner] = divided(builder, thread, corners);
        let skipped = builder.runtime_value(RuntimeValue::FirstPrimitive);
        let first = builder.add(skipped, first);
        let (count, found, id) =
            assembler.find(builder, first, group.primitives, [of_vertex, primitive]);
        let instance = (
            builder.runtime_value(RuntimeValue::BaseInstance),
            builder.built_in(BuiltIn::WorkgroupId, 1),
        );
        let inputs = [
            (input::VERTEX_INDEX, assembler.vertex(builder, found, corner)),
            (input::INSTANCE_INDEX, builder.add(instance.0, instance.1)),
            (input::PRIMITIVE_ID, id),
        ];
        inputs.into_iter().for_each(|(number, value)| self.set_input(number, value));
        [count, self.builder.u32(corners)]
    }

    /// Takes them from the patch that the task shader names.
    fn tessellate(&mut self, group: Group, first: Value, [of_vertex, corner]: [Value; 2]) -> Value {
        let (builder, registers) = (&mut *self.builder, &self.program.analysis.state.primitives);
        let (patch, factors) = Patch::read_payload(builder);
        let (modes, primitive) = (registers.tessellation(), builder.add(first, of_vertex));
        let point = tessellator::domain_point(builder, modes, factors, [primitive, corner]);
        let total = tessellator::primitive_count(builder, modes, factors);
        self.set_domain_point(patch, point);
        self.set_input(input::PRIMITIVE_ID, patch.id);
        share(self.builder, total, first, group.primitives)
    }

    pub(super) fn allocate(&mut self) {
        let request = self.get(register::M0);
        self.program.allocation.0.into_iter().for_each(|it| self.builder.set(it, request));
    }

    /// Without its register, a geometry program emits triangles only if its code says so.
    pub(super) fn check_emitted_primitive(&mut self) -> Result<()> {
        let state = &self.program.analysis.state;
        if state.stage != Stage::Geometry || state.primitives.states_emitted_primitive() {
            return Ok(());
        }
        let primitive = self.final_channels(target::PRIMITIVE)[0];
        if self.builder.as_constant(primitive) == Some(NULL_PRIMITIVE.into())
            || packs_third_corner(self.builder.function(), primitive)
        {
            return Ok(());
        }
        let question = "give 0x29b in `context_registers`: it has the primitive that is emitted";
        ask(self.program.key, &mut self.builder.interface.notes, question)
    }

    pub(super) fn finish_mesh(&mut self, group: Group) {
        let Some(allocation) = self.program.allocation.0 else { return };
        let (mut of_primitives, of_vertices): (Vec<_>, _) =
            self.vertex_outputs().into_iter().partition(|output| {
                matches!(output.varying.slot, Slot::BuiltIn(BuiltIn::Layer | BuiltIn::Viewport))
            });
        let primitive = self.final_channels(target::PRIMITIVE)[0];
        let (state, builder) = (&self.program.analysis.state, &mut *self.builder);
        let (mesh, mut request) = (group.mesh, builder.get(allocation));
        if group.threads > state.wave_size.lanes() {
            let first = builder.u32(0);
            request = from_thread(builder, "mesh_counts", request, first, 1);
        }
        let counts = [(0, mesh.max_vertices), (PRIMITIVE_COUNT_SHIFT, mesh.max_primitives)];
        let [vertices, primitives] = counts.map(|(first, most)| {
            let count = builder.bits(request, first, COUNT_BITS);
            builder.binary_with(Op::UMin, count, most.into())
        });

        // A null primitive may hold any numbers, and a host takes none past its vertices.
        let mut is_culled = builder.binary_with(Op::SLess, primitive, 0);
        let corners: Vec<_> = (0..mesh.output.vertices())
            .map(|corner| {
                let number = builder.bits(primitive, corner * CORNER_BITS, VERTEX_NUMBER_BITS);
                let is_absent = builder.binary(Op::ULessEqual, vertices, number);
                is_culled = builder.or(is_culled, is_absent);
                builder.replace_if(is_absent, 0, number)
            })
            .collect();
        let provoking = corners[state.primitives.provoking_corner(corners.len())];
        for (output, name) in of_primitives.iter_mut().zip(["mesh_indices0", "mesh_indices1"]) {
            output.values[0] =
                from_thread(builder, name, output.values[0], provoking, mesh.max_vertices);
        }
        of_primitives.push(Output::built_in(BuiltIn::PrimitiveIndices, &corners));
        of_primitives.push(Output::built_in(BuiltIn::CullPrimitive, &[is_culled]));
        of_primitives.iter_mut().for_each(|output| output.varying.rate = Rate::Primitive);

        let has_vertices = builder.is_not_zero(vertices);
        let primitives = builder.keep_if(has_vertices, primitives);
        builder.effect(Op::SetMeshCounts, 0, &[vertices, primitives]);
        let thread = builder.built_in(BuiltIn::LocalIndex, 0);
        for (outputs, count, most) in [
            (of_vertices, vertices, mesh.max_vertices),
            (of_primitives, primitives, mesh.max_primitives),
        ] {
            let exists = builder.binary(Op::ULess, thread, count);
            builder.when(exists, |builder| outputs::write(builder, outputs, Some((thread, most))));
        }
    }
}

/// Whether something is put into the third corner of the exported word `primitive`.
fn packs_third_corner(function: &Function, primitive: Value) -> bool {
    const MOST_STEPS: usize = 64;
    let (first, mut pending) = (2 * CORNER_BITS, vec![primitive]);
    let fills_it = |value| {
        function.constant(value).is_some_and(|bits| {
            bits >> first & ((1 << VERTEX_NUMBER_BITS) - 1) != 0 && bits >> 31 == 0
        })
    };
    for _ in 0..MOST_STEPS {
        let Some(value) = pending.pop() else { break };
        let Some(made) = function.definition(value) else {
            if fills_it(value) {
                return true;
            }
            continue;
        };
        match (made.op, function.operands(made)) {
            (Op::Shl, &[_, shift]) if function.constant(shift) == Some(first.into()) => {
                return true;
            }
            (Op::Or | Op::Add | Op::Mul | Op::Phi, parts) | (Op::Select, [_, parts @ ..]) => {
                pending.extend(parts)
            }
            _ => {}
        }
    }
    false
}

/// `value` as it is in the thread `source`, which is one of the first `count`.
fn from_thread(
    builder: &mut Builder,
    name: &str,
    value: Value,
    source: Value,
    count: u32,
) -> Value {
    let memory = ResourceKind::Memory { space: Space::Workgroup, size: 4 * count };
    let (memory, thread) = (
        builder.add_resource(Resource::new(name, memory)),
        builder.built_in(BuiltIn::LocalIndex, 0),
    );
    let [own, other] =
        [thread, source].map(|index| Place::new(memory, builder.binary_with(Op::Mul, index, 4)));
    // The later threads are out of range, which drops their stores.
    builder.store(own, &[value]);
    builder.barrier(BarrierScope::WORKGROUP | BarrierScope::SHARED_MEMORY);
    builder.load(other, Width::B32)
}
