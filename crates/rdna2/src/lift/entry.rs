//! The start of a wave: its interface, and the registers that the hardware fills in.

use shadelift_ir::interface::{BuiltIn, Note, NoteKind, RuntimeValue, Stage};
use shadelift_ir::{Interface, Op, Value};

use super::Wave;
use crate::decode::{Operand, register};
use crate::semantics::scalar::{MODE, ScalarUnit};
use crate::stages::Form;
use crate::{Analysis, Key};

/// In the SGPR that describes the wave.
/// The lower field counts waves for ordered appends, and so has the index too while those are off.
const WAVE_INDEX_PLACES: [u64; 2] = [6, 20];
const IS_FIRST_WAVE: u64 = 1 << 31;

pub(super) fn interface(analysis: &Analysis, form: Form, key: &Key) -> Interface {
    let state = &analysis.state;
    let mut interface = Interface::new(form.stage());
    interface.name.clone_from(&analysis.name);
    interface.notes.clone_from(&analysis.findings.notes);
    let has_waves = form == Form::Pixel || form.stage().has_workgroups();
    interface.modes.wave_size = has_waves.then(|| state.wave_size.lanes());
    (interface.modes.lockstep, interface.modes.lane_masks) = (interface.modes.wave_size, has_waves);
    interface.modes.early_depth_test = state.graphics.tests_depth_early();
    interface.modes.depth_bound = state.graphics.depth_bound();
    form.describe(state, &mut interface);
    // A kernel is told the size that is chosen for it. Other code may have been written for any.
    let leaves_size =
        analysis.assumes_workgroup_size && analysis.kernel.is_none() && !key.allows_guesses();
    if form != Form::Compute || leaves_size {
        return interface;
    }
    interface.modes.workgroup_size =
        Some(padded_threads(analysis).map_or(state.workgroup_size, |threads| [threads, 1, 1]));
    if analysis.assumes_workgroup_size {
        let message = format!(
            "the kernel must be launched in workgroups of `{:?}`, unless `workgroup_size` gives another size",
            analysis.state.workgroup_size
        );
        interface.notes.push(Note::new(NoteKind::AssumedDefault, message, None));
    }
    interface
}

/// The lanes of a wave that have no thread still have registers, and a program may switch them on
/// to pass values through them. Then the workgroup needs this many invocations.
fn padded_threads(analysis: &Analysis) -> Option<u32> {
    let threads = analysis.state.threads();
    let padded = threads.next_multiple_of(analysis.state.wave_size.lanes());
    (padded != threads && analysis.code.usage.reads_other_lanes).then_some(padded)
}

impl Wave<'_, '_> {
    pub(super) fn enter(&mut self) {
        let state = &self.program.analysis.state;
        for (input, number) in state.given_sgprs() {
            let value = self.slot(input);
            self.set(number, value);
        }
        let mode = self.builder.u32(state.mode.0);
        self.set(MODE, mode);
        let is_active = match state.stage {
            Stage::Pixel => self.enter_pixel(),
            Stage::Compute => self.enter_compute(),
            _ => self.enter_before_rasterizer(),
        };
        let lanes = self.ballot(is_active);
        self.set_words(Operand::Scalar(register::EXEC), lanes);
    }

    /// Gives whether this lane has a thread.
    fn enter_compute(&mut self) -> Value {
        let analysis = self.program.analysis;
        let state = &analysis.state;
        let axes = (0..3).filter(|&axis| state.workgroup_ids[axis as usize]);
        for (number, axis) in (state.user_sgpr_count as u8..).zip(axes) {
            let value = self.builder.built_in(BuiltIn::WorkgroupId, axis);
            self.set(number, value);
        }
        if state.wave_info {
            let value = self.wave_info();
            self.set(state.first_free_sgpr() - 1, value);
        }
        let fixed = analysis.kernel.iter().flat_map(|kernel| kernel.fixed_registers(state));
        for (number, bits) in fixed {
            let value = self.builder.u32(bits);
            self.set(number, value);
        }
        let (ids, mut has_thread) = self.local_ids();
        for (axis, id) in (0..).zip(ids) {
            self.builder.set(self.program.vectors[axis as usize], id);
            if state.partial_workgroups {
                let is_inside = self.is_in_grid(axis, id);
                has_thread = self.builder.and(has_thread, is_inside);
            }
        }
        has_thread
    }

    /// The thread's place in its workgroup, and whether this lane has a thread.
    fn local_ids(&mut self) -> ([Value; 3], Value) {
        let analysis = self.program.analysis;
        let builder = &mut *self.builder;
        if padded_threads(analysis).is_none() {
            return (
                [0, 1, 2].map(|axis| builder.built_in(BuiltIn::LocalId, axis)),
                builder.bool(true),
            );
        }
        let index = builder.built_in(BuiltIn::LocalIndex, 0);
        let mut rest = index;
        let ids = analysis.state.workgroup_size.map(|size| {
            let id = builder.binary_with(Op::URem, rest, size.into());
            rest = builder.binary_with(Op::UDiv, rest, size.into());
            id
        });
        (ids, builder.binary_with(Op::ULess, index, analysis.state.threads().into()))
    }

    fn is_in_grid(&mut self, axis: u32, id: Value) -> Value {
        let size = self.program.analysis.state.workgroup_size[axis as usize];
        let group = self.builder.built_in(BuiltIn::WorkgroupId, axis);
        let start = self.builder.binary_with(Op::Mul, group, size.into());
        let (position, end) = (
            self.builder.add(start, id),
            self.builder.runtime_value(RuntimeValue::GridThreads(axis)),
        );
        self.builder.binary(Op::ULess, position, end)
    }

    fn wave_info(&mut self) -> Value {
        let state = &self.program.analysis.state;
        let count = state.threads().div_ceil(state.wave_size.lanes());
        let index = self.builder.built_in(BuiltIn::WaveIndex, 0);
        let [lower, upper] =
            WAVE_INDEX_PLACES.map(|at| self.builder.binary_with(Op::Shl, index, at));
        let (is_first, count) = (self.builder.is_zero(index), self.builder.u32(count));
        let flagged = self.builder.binary_with(Op::Or, count, IS_FIRST_WAVE);
        let (rest, places) =
            (self.builder.select(is_first, flagged, count), self.builder.or(lower, upper));
        self.builder.or(places, rest)
    }
}
