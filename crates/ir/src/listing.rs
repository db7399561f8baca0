//! A shader's source instructions as text, and where each lies in the input.

use serde::Serialize;

use crate::reflection::SourceLine;

/// The source instructions, as their format's own tools list them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Listing {
    /// The whole listing.
    pub text: String,
    /// The line on which each instruction starts. Its offset is the one that errors, notes and the
    /// source map of the output give for it.
    pub source_map: Vec<SourceLine>,
}

impl Listing {
    /// `marks` are, in rising order, where each instruction starts in `text`, with its offset in the input.
    #[doc(hidden)]
    pub fn new(text: String, marks: &[(usize, u32)]) -> Self {
        let (mut line, mut counted) = (1, 0);
        let source_map = marks.iter().map(|&(position, offset)| {
            line += text[counted..position].matches('\n').count() as u32;
            counted = position;
            SourceLine { line, offset, instruction: None }
        });
        Self { source_map: source_map.collect(), text }
    }
}
