//! The one error type of the library: a kind, a cause, and the place in the input.

use std::fmt;

/// The result of anything that reads or translates a shader.
pub type Result<T> = std::result::Result<T, Error>;

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input, or the options given with it, break the rules of their format.
    Malformed,
    /// The input is sound, but this host cannot express it.
    Unsupported,
    /// The input is past one of the stated limits.
    Limit,
    /// A bug in shadelift.
    Internal,
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Malformed => "malformed input",
            Self::Unsupported => "unsupported by this host",
            Self::Limit => "over a limit",
            Self::Internal => "internal error",
        })
    }
}

/// Why a shader was refused, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    offset: Option<usize>,
    instruction: Option<String>,
}

impl Error {
    /// Whose fault this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, without kind or place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The byte offset in the input.
    pub fn offset(&self) -> Option<usize> {
        self.0.offset
    }

    /// The source instruction, as the disassembler prints it.
    pub fn instruction(&self) -> Option<&str> {
        self.0.instruction.as_deref()
    }
}

/// Making an error is for shadelift's own crates.
#[doc(hidden)]
impl Error {
    /// An error that has no place yet.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), offset: None, instruction: None }))
    }

    /// An error of the kind [`ErrorKind::Malformed`].
    pub fn malformed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Malformed, message)
    }

    /// An error of the kind [`ErrorKind::Unsupported`].
    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    /// An error of the kind [`ErrorKind::Limit`].
    pub fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    /// An error of the kind [`ErrorKind::Internal`].
    pub fn internal(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Internal, message)
    }

    /// Gives the error a byte offset in the input, unless it has a closer one already.
    #[must_use]
    pub fn at(mut self, offset: usize) -> Self {
        self.0.offset.get_or_insert(offset);
        self
    }

    /// Names the source instruction, unless one is named already.
    #[must_use]
    pub fn in_instruction(mut self, instruction: impl fmt::Display) -> Self {
        self.0.instruction.get_or_insert_with(|| instruction.to_string());
        self
    }

    /// Says which of several inputs it is about.
    #[must_use]
    pub fn about(mut self, subject: impl fmt::Display) -> Self {
        self.0.message = format!("{subject}: {}", self.0.message);
        self
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.0.kind, Printable(&self.0.message))?;
        if let Some(offset) = self.0.offset {
            write!(formatter, ", at offset {offset:#x}")?;
        }
        if let Some(instruction) = &self.0.instruction {
            write!(formatter, ", in `{}`", Printable(instruction))?;
        }
        Ok(())
    }
}

/// Text from the input, shown with its control characters escaped so that it cannot drive a terminal.
#[derive(Clone, Copy, Debug)]
pub struct Printable<'a>(pub &'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for character in self.0.chars() {
            if character.is_control() {
                write!(formatter, "{}", character.escape_default())?;
            } else {
                fmt::Write::write_char(formatter, character)?;
            }
        }
        Ok(())
    }
}
