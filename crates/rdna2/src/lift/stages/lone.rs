//! Programs that only shade vertices. Each vertex runs as the only lane of its wave.

use shadelift_ir::interface::{BuiltIn, Direction, Scalar, Slot, Varying};
use shadelift_ir::structure::Structure;
use shadelift_ir::{Builder, Error, Op, Result, Type as Width, Value, Variable, VaryingId};

use super::{CORNER_BITS, Emission, Wave, divided, input, outputs};
use crate::lift::export::target;
use crate::semantics::scalar::ScalarUnit;
use crate::stages::assembler::{Assembler, Found};
use crate::stages::rectangles::Rectangle;
use crate::stages::rings::Patch;

impl Wave<'_, '_> {
    pub(super) fn enter_vertex(&mut self) {
        let vertex = self.builder.built_in(BuiltIn::VertexIndex, 0);
        self.enter_alone(vertex);
        self.set_vertex(vertex);
    }

    fn set_vertex(&mut self, vertex: Value) {
        let numbers = input::indices(self.program.analysis.state.primitives.is_legacy);
        let instance = self.builder.built_in(BuiltIn::InstanceIndex, 0);
        self.set_input(numbers[0], vertex);
        self.set_input(numbers[1], instance);
    }

    /// The input that holds what the instruction being lifted loads, if the key has one.
    pub(in crate::lift) fn fetched_attribute(&mut self) -> Option<VaryingId> {
        let fetches = &self.program.analysis.sources.fetches;
        let number = fetches.iter().position(|fetch| fetch.next_position == self.next_position)?;
        let words = Some(self.program.key.attributes[number]).filter(|&words| words != 0)?;
        let slot = Slot::Location { location: number as u32, component: 0 };
        let (input, interface) =
            (Varying::new(Direction::Input, slot, Scalar::Uint, words), &self.builder.interface);
        let declared = interface.varying_ids().find(|&id| interface[id] == input);
        Some(declared.unwrap_or_else(|| self.builder.add_varying(input)))
    }

    pub(super) fn enter_domain(&mut self) {
        let patch = Patch::read_input(self.builder);
        let point = [0, 1].map(|axis| self.builder.built_in(BuiltIn::DomainPoint, axis));
        self.enter_alone(patch.id);
        self.set_domain_point(patch, point);
    }

    pub(super) fn set_domain_point(&mut self, patch: Patch, [u, v]: [Value; 2]) {
        let rings = self.program.analysis.state.primitives.rings();
        let offset = patch.offchip_offset(self.builder, rings);
        self.set(input::OFFCHIP_OFFSET, offset);
        for (number, value) in (input::VERTEX_INDEX..).zip([u, v, patch.place, patch.id]) {
            self.set_input(number, value);
        }
    }

    /// The wave has one vertex and one primitive, and is the only one of its group. The primitive's id
    /// is not known: `varying` stands in, so that an export which depends on it is not a constant.
    fn enter_alone(&mut self, varying: Value) {
        if self.program.analysis.state.primitives.is_legacy {
            return;
        }
        for (number, bits) in input::COUNTS_WHEN_ALONE {
            let counts = self.builder.u32(bits);
            self.set(number, counts);
        }
        let [first, corners] = [0, 3].map(|number| self.builder.u32(number));
        self.set_primitive(first, corners);
        self.set_input(input::PRIMITIVE_ID, varying);
    }

    /// The host draws the primitives that it was given, which is right only if the program does too.
    pub(super) fn check_primitive_is_unchanged(&mut self) -> Result<()> {
        const EDGE_FLAGS: u64 = 1 << 9 | 1 << 19 | 1 << 29;
        const LINE: u64 = 1 << CORNER_BITS;
        let registers = &self.program.analysis.state.primitives;
        if registers.is_pass_through() || !self.program.outputs.has(target::PRIMITIVE) {
            return Ok(());
        }
        let exported = self.final_channels(target::PRIMITIVE)[0];
        // The last is v0 itself, from a pass-through program whose registers were not given.
        let unchanged =
            [0, LINE, LINE | 2 << (2 * CORNER_BITS), u64::from(registers.vertex_stride()) << 16];
        match self.builder.as_constant(exported) {
            Some(bits) if unchanged.contains(&(bits & !EDGE_FLAGS)) => Ok(()),
            _ => Err(Error::unsupported(
                "the program changes its primitives, which takes a mesh shader",
            )),
        }
    }
}

impl Emission<'_> {
    /// Each of a rectangle's six vertices runs the program for the three that the guest gives.
    pub(super) fn run_for_rectangle(
        &mut self,
        builder: &mut Builder,
        structure: &Structure,
    ) -> Result<()> {
        let state = &self.analysis.state;
        let drawn = builder.built_in(BuiltIn::VertexIndex, 0);
        let [rectangle, vertex] = divided(builder, drawn, 6);
        let (found, zero) = (Found::numbered(builder, rectangle), builder.u32(0));
        let counter = builder.variable(zero);
        let corners = builder.begin_loop();
        let corner = builder.get(counter);
        let is_done = builder.binary_with(Op::Equal, corner, 3);
        builder.break_if(corners, is_done);
        let index = Assembler::new(state).vertex(builder, found, corner);
        let mut wave = Wave::new(builder, self);
        wave.enter();
        wave.set_vertex(index);
        structure.emit(builder, self)?;

        let mut wave = Wave::new(builder, self);
        let mut outputs = wave.vertex_outputs();
        let checked = wave.check_primitive_is_unchanged();
        wave.reset_outputs();
        let channels = outputs.iter().flat_map(|output| &output.values);
        let kept: Vec<_> = channels.map(|&value| keep_last_three(builder, value)).collect();
        let next = builder.binary_with(Op::Add, corner, 1);
        builder.set(counter, next);
        builder.end_loop();

        let given: Vec<_> = kept.iter().map(|kept| kept.map(|it| builder.get(it))).collect();
        let position = [0, 1, 2, 3].map(|channel| given[channel]);
        let provoking = state.primitives.provoking_corner(3);
        let rectangle = Rectangle::for_triangles(builder, position, provoking, vertex);
        let mut given = given.into_iter();
        for output in &mut outputs {
            for (value, given) in output.values.iter_mut().zip(&mut given) {
                *value = rectangle.channel(builder, &output.varying, given);
            }
        }
        outputs::write(builder, outputs, None);
        checked
    }
}

/// Variables that hold `value` as it was in each of the last three rounds of a loop, the earliest first.
fn keep_last_three(builder: &mut Builder, mut value: Value) -> [Variable; 3] {
    let zero = builder.u32(0);
    let variables = [(); 3].map(|()| builder.function_variable(Width::B32, zero));
    for &variable in variables.iter().rev() {
        let earlier = builder.get(variable);
        builder.set(variable, std::mem::replace(&mut value, earlier));
    }
    variables
}
