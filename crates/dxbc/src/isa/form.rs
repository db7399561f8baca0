//! The form of an instruction: its operands, the plain words after them, and its listing syntax.

use super::fields::{self, Field};

/// What an instruction takes an operand to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Float,
    Double,
    Int,
    Uint,
    /// Bits with no type, as a move has. Modifiers treat them as floats.
    Bits,
    /// A register that is named and not read: a resource, a label, a stream.
    Name,
}

/// One piece of a listing line, after the mnemonic. Parts take operands and words in order.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Part {
    /// Punctuation.
    Text(&'static str),
    /// A field of the opcode token, by name or else as a number.
    Control(Field),
    /// A field of the opcode token whose bits have names.
    Flags(Field),
    /// The sample count, if the texture is multisampled.
    SampleCount,
    /// The `[precise]` mask, if there is one.
    Precise,
    /// Every operand.
    Operands,
    /// The binding that is declared: a register, or a range in shader model 5.1.
    Binding,
    /// A word as a number.
    Number,
    /// A word as a float.
    FloatNumber,
    /// A word as a system value.
    SystemValue,
    /// A word as four return types.
    ReturnTypes,
    /// A word as a constant buffer's row count, in shader model 5.1 only.
    Rows,
    /// A word as a register space, in shader model 5.1 only.
    Space,
    /// A count and that many function bodies.
    Bodies,
    /// An interface's call sites, its length and table count, and its tables.
    Tables,
    /// The interface operand of a call and the call site, a word that precedes it.
    CallSite,
    /// Custom data, which has its own mnemonics.
    Data,
}

impl Part {
    /// The least words that the part takes, before shader model 5.1 and in it.
    const fn words(self) -> [u8; 2] {
        match self {
            Self::Number | Self::FloatNumber | Self::SystemValue | Self::ReturnTypes => [1, 1],
            Self::Bodies | Self::CallSite => [1, 1],
            Self::Tables => [2, 2],
            Self::Rows | Self::Space => [0, 1],
            _ => [0, 0],
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Form {
    pub destinations: &'static [Kind],
    pub sources: &'static [Kind],
    pub syntax: &'static [Part],
    pub is_declaration: bool,
    /// The least words beside the operands, before shader model 5.1 and in it.
    pub words: [u8; 2],
}

impl Form {
    pub const fn operand_count(&self) -> usize {
        self.destinations.len() + self.sources.len()
    }

    /// The kind of each operand, in order.
    pub fn kinds(&self) -> impl Iterator<Item = Kind> {
        self.destinations.iter().chain(self.sources).copied()
    }

    pub(super) const fn with_syntax(mut self, syntax: &'static [Part]) -> Self {
        self.syntax = syntax;
        let mut index = 0;
        while index < syntax.len() {
            let [before, with_ranges] = syntax[index].words();
            self.words = [self.words[0] + before, self.words[1] + with_ranges];
            index += 1;
        }
        self
    }
}

/// An instruction that may saturate and be precise.
pub(super) const fn operation(destinations: &'static [Kind], sources: &'static [Kind]) -> Form {
    let syntax = &[Part::Control(fields::SATURATE), Part::Precise, Part::Operands];
    Form { destinations, sources, syntax, is_declaration: false, words: [0, 0] }
}

/// An instruction that tests its first operand for zero or for not zero.
pub(super) const fn conditional(sources: &'static [Kind]) -> Form {
    operation(&[], sources).with_syntax(&[Part::Control(fields::TEST_NONZERO), Part::Operands])
}

/// A declaration that has no operand.
pub(super) const fn setting(syntax: &'static [Part]) -> Form {
    Form { is_declaration: true, ..operation(&[], &[]).with_syntax(syntax) }
}

/// A declaration of one register.
pub(super) const fn declaration(syntax: &'static [Part]) -> Form {
    Form { sources: &[Kind::Name], ..setting(syntax) }
}
