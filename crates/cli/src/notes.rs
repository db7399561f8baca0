//! Sums up what the outputs of a batch assume and approximate: each kind of note once, with a count.
//!
//! Notes are of one kind if they differ only in their numbers and in the names that they quote.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use shadelift::reflection::{Note, NoteKind};
use shadelift_ir::Printable;

/// A verb, and the pattern of a message.
type Kind = (&'static str, String);

/// For each kind, the outputs that have it, and the first of its messages in the alphabet.
#[derive(Default)]
pub struct Notes(Mutex<BTreeMap<Kind, (usize, String)>>);

impl Notes {
    /// Adds the notes of one output.
    pub fn count(&self, notes: &[Note]) {
        let mut seen = BTreeSet::new();
        for Note { kind, message, .. } in notes {
            let verb = match kind {
                NoteKind::AssumedDefault => "assumed",
                NoteKind::Approximation => "approximated",
                _ => continue,
            };
            let key = (verb, pattern(message));
            let is_new = seen.insert(key.clone());
            let mut kinds = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            let (count, example) = kinds.entry(key).or_insert_with(|| (0, message.clone()));
            *count += usize::from(is_new);
            if message < example {
                example.clone_from(message);
            }
        }
    }

    pub fn lines(&self) -> Vec<String> {
        let kinds = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let line = |((verb, _), (count, example)): (&(_, _), &(usize, String))| {
            let outputs = if *count == 1 { "output" } else { "outputs, such as" };
            format!("{verb} in {count} {outputs}: {}", Printable(example))
        };
        kinds.iter().map(line).collect()
    }
}

/// The words of a message, without those that are quoted or hold a digit.
fn pattern(message: &str) -> String {
    let unquoted = message.split('`').step_by(2);
    let words = unquoted.flat_map(|text| text.split(|it: char| !it.is_alphanumeric() && it != '_'));
    let is_plain = |word: &&str| !word.is_empty() && !word.contains(|it: char| it.is_ascii_digit());
    words.filter(is_plain).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_is_counted_once_for_each_output() {
        let assumed = |message: &str| Note::new(NoteKind::AssumedDefault, message, None);
        let notes = Notes::default();
        notes.count(&[
            assumed("`b`, `c` have 8 bytes: set `size`"),
            assumed("`d` have 4 bytes: set `size`"),
        ]);
        notes.count(&[assumed("`a` have 16 bytes: set `size`"), assumed("image3 holds floats")]);
        notes.count(&[Note::new(NoteKind::FloatArithmetic, "sums may round", None)]);
        assert_eq!(
            notes.lines(),
            [
                "assumed in 2 outputs, such as: `a` have 16 bytes: set `size`",
                "assumed in 1 output: image3 holds floats"
            ]
        );
    }
}
