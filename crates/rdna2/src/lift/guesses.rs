//! State that a program depends on, and that nothing has given. It is asked for, not guessed.

use shadelift_ir::interface::{BuiltIn, Direction, Note, NoteKind, ResourceKind, Space};
use shadelift_ir::{Builder, Error, Op, Result, Shader};

use super::Emission;
use crate::stages::Form;
use crate::{Analysis, Key};

fn reads(shader: &Shader, built_in: BuiltIn) -> bool {
    shader.interface.find_built_in(Direction::Input, built_in).is_some_and(|varying| {
        shader.entry().landmarks().any(|it| it.op == Op::Input && it.varying() == varying)
    })
}

/// An error, or for a key that allows guesses a note.
pub(super) fn ask(key: &Key, notes: &mut Vec<Note>, question: &str) -> Result<()> {
    if !key.allows_guesses() {
        return Err(Error::malformed(question));
    }
    let message = format!("{question} (a key of the first release keeps that release's guess)");
    notes.push(Note::new(NoteKind::AssumedDefault, message, None));
    Ok(())
}

impl Analysis {
    pub(super) fn refuse_guesses(
        &self,
        mut shader: Shader,
        form: Form,
        key: &Key,
    ) -> Result<Shader> {
        let wave_size = self.unknown_wave_size.is_some_and(|signs| {
            let is_across = |op| {
                op == Op::Shuffle || matches!(op, Op::Ballot | Op::LaneBit) && !signs.hides_masks()
            };
            match shader.interface.modes.wave_size {
                None => signs.may_overwrite(),
                Some(_) => {
                    shader.entry().instructions.iter().any(|it| is_across(it.op))
                        || reads(&shader, BuiltIn::LaneIndex)
                        || reads(&shader, BuiltIn::WaveIndex)
                }
            }
        });
        let is_compute = form == Form::Compute && self.kernel.is_none();
        // Otherwise the pipeline can give it.
        let workgroup_size = is_compute
            && self.assumes_workgroup_size
            && (self.code.usage.reads_other_lanes
                || self.state.partial_workgroups
                || reads(&shader, BuiltIn::WaveIndex));
        let questions = [
            wave_size.then_some("set `wave_size`: the code depends on it, and does not tell it"),
            workgroup_size.then_some(
                "set `workgroup_size`: the code depends on it, and the file does not give it",
            ),
        ];
        for question in questions.into_iter().flatten().chain(form.questions(&self.state)) {
            ask(key, &mut shader.interface.notes, question)?;
        }
        if is_compute && self.assumes_user_sgprs && reads(&shader, BuiltIn::WorkgroupId) {
            let message =
                "workgroup ids are assumed to follow 16 user SGPRs: `user_sgpr_count` sets that";
            shader.interface.notes.push(Note::new(NoteKind::AssumedDefault, message, None));
        }
        Ok(shader)
    }
}

impl Emission<'_> {
    /// Gives LDS and scratch memory of unknown size all that their addresses can reach.
    pub(super) fn size_own_memory(&self, builder: &mut Builder) -> Result<()> {
        const WIDEST_ACCESS: u64 = 16;
        const GUESSES: [(&str, u32); 2] = [("lds_bytes", 16 << 10), ("scratch_bytes", 1 << 10)];
        for (resource, (option, guess)) in self.resources.of_unknown_size.into_iter().zip(GUESSES) {
            let Some(resource) = resource else { continue };
            let function = builder.function();
            let accesses = function.instructions.iter().filter(|it| {
                matches!(it.op, Op::Load | Op::Store | Op::Atomic) && it.resource() == resource
            });
            let last = accesses.map(|it| builder.upper_bound(function.operands(it)[1])).max();
            let end = last.unwrap_or(0).saturating_add(WIDEST_ACCESS);
            if end > guess.into() {
                let question = format!(
                    "set `{option}`: the program uses that memory, and nothing gives its size"
                );
                ask(self.key, &mut builder.interface.notes, &question)?;
            }
            if let ResourceKind::Memory { space: Space::Workgroup | Space::Private, size } =
                &mut builder.interface[resource].kind
            {
                *size = end.min(guess.into()).next_multiple_of(4) as u32;
            }
        }
        Ok(())
    }
}
