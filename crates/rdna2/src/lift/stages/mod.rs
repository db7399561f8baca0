//! The start and the end of the programs that come before the rasterizer. [`crate::stages`] has the plan.

mod hull;
mod lone;
mod mesh;
mod outputs;

use shadelift_ir::interface::BuiltIn;
use shadelift_ir::structure::Structure;
use shadelift_ir::{Builder, Error, Op, Result, Value};

use super::{Emission, Wave};
use crate::decode::Alu;
use crate::semantics::scalar::{ScalarUnit, immediate};
use crate::stages::assembler::share;
use crate::stages::{Form, input};
pub(super) use mesh::Allocation;

/// An exported primitive has ten bits for each corner: the number of its vertex, then an edge flag.
const CORNER_BITS: u32 = 10;
const MOST_CORNERS: u64 = 6;
const VERTEX_NUMBER_BITS: u32 = 9;
pub(super) const NULL_PRIMITIVE: u32 = 1 << 31;

impl Emission<'_> {
    /// Lifts the whole program, from the registers that it starts with to its outputs.
    pub(super) fn run(&mut self, builder: &mut Builder, structure: &Structure) -> Result<()> {
        if self.form == Form::RectangleTriangles {
            return self.run_for_rectangle(builder, structure);
        }
        Wave::new(builder, self).enter();
        structure.emit(builder, self)?;
        let mut wave = Wave::new(builder, self);
        match wave.program.form {
            Form::Compute | Form::Hull => {}
            Form::Pixel => wave.write_outputs(),
            Form::Mesh(group) => {
                wave.check_emitted_primitive()?;
                wave.finish_mesh(group);
            }
            _ => {
                wave.check_primitive_is_unchanged()?;
                let outputs = wave.vertex_outputs();
                outputs::write(wave.builder, outputs, None);
            }
        }
        Ok(())
    }
}

impl Wave<'_, '_> {
    /// Fills the hardware's registers. Every lane starts active, and the program narrows EXEC itself.
    pub(super) fn enter_before_rasterizer(&mut self) -> Value {
        match self.program.form {
            Form::Hull => self.enter_hull(),
            Form::Mesh(group) => self.enter_mesh(group),
            Form::Domain => self.enter_domain(),
            _ => self.enter_vertex(),
        }
        self.builder.bool(true)
    }

    pub(super) fn send_message(&mut self, alu: &Alu) -> Result<()> {
        const ALLOCATE: u32 = 9;
        match (self.program.form, immediate(alu).field(0, 4)) {
            (Form::Mesh(_), ALLOCATE) => self.allocate(),
            (_, ALLOCATE) if self.is_alone() => {}
            (_, message) => {
                return Err(Error::unsupported(format!(
                    "message {message} is not translated in this stage"
                )));
            }
        }
        Ok(())
    }

    fn set_input(&mut self, number: usize, value: Value) {
        self.builder.set(self.program.vectors[number], value);
    }

    /// Tells the wave its place in the group, and how many of its lanes run each of the two merged shaders.
    fn set_wave_counts(&mut self, counts: [Value; 2]) {
        let lanes = self.wave_size().lanes();
        let builder = &mut *self.builder;
        let waves = builder.interface.modes.workgroup_threads().map_or(1, |all| all / lanes);
        let wave =
            if waves == 1 { builder.u32(0) } else { builder.built_in(BuiltIn::WaveIndex, 0) };
        let first = builder.binary_with(Op::Mul, wave, lanes.into());
        let [early, late] = counts.map(|count| share(builder, count, first, lanes));
        let waves = builder.u32(waves);
        let word = packed(builder, &[(early, 0), (late, 8), (wave, 24), (waves, 28)]);
        self.set(input::WAVE_COUNTS, word);
    }

    fn set_group_counts(&mut self, [vertices, primitives]: [Value; 2]) {
        let word = packed(self.builder, &[(vertices, 12), (primitives, 22)]);
        self.set(input::GROUP_COUNTS, word);
    }

    /// Gives the lane a primitive whose `corners` vertices have the numbers from `first`.
    fn set_primitive(&mut self, first: Value, corners: Value) {
        let registers = &self.program.analysis.state.primitives;
        let (stride, bits, in_word) = match registers.is_pass_through() {
            true => (1, CORNER_BITS, 3),
            false => (registers.vertex_stride(), 16, 2),
        };
        let most = self.builder.upper_bound(corners).min(MOST_CORNERS) as u32;
        let fields: Vec<_> = (0..most)
            .map(|corner| {
                let number = self.builder.binary_with(Op::Add, first, corner.into());
                let field = self.builder.binary_with(Op::Mul, number, stride.into());
                let is_absent = self.builder.binary_with(Op::ULessEqual, corners, corner.into());
                (self.builder.replace_if(is_absent, 0, field), corner % in_word * bits)
            })
            .collect();
        for (register, fields) in input::CORNERS.into_iter().zip(fields.chunks(in_word as usize)) {
            let word = packed(self.builder, fields);
            self.set_input(register, word);
        }
    }
}

/// A word of fields, each with the bit at which it starts.
fn packed(builder: &mut Builder, fields: &[(Value, u32)]) -> Value {
    let zero = builder.u32(0);
    fields.iter().fold(zero, |word, &(field, first)| {
        let placed = builder.binary_with(Op::Shl, field, first.into());
        builder.or(word, placed)
    })
}

fn divided(builder: &mut Builder, value: Value, divisor: u32) -> [Value; 2] {
    [Op::UDiv, Op::URem].map(|op| builder.binary_with(op, value, divisor.into()))
}
