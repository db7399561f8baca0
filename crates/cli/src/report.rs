//! What the user sees: messages, progress, the last line and the exit status.
//!
//! Nothing here panics on a closed stream, and no text reaches the terminal with its control characters.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};

use indicatif::ProgressBar;
use shadelift_ir::Printable;

/// Why a command did not succeed.
#[derive(Debug)]
pub enum Failure {
    /// The call is wrong, and nothing was done.
    Usage(String),
    Failed(String),
    /// Part of a batch failed, and has said why.
    Reported,
}

pub type Result<T = ()> = std::result::Result<T, Failure>;

impl Failure {
    pub fn at(path: &Path, cause: impl Display) -> Self {
        Self::Failed(format!("{}: {cause}", path.display()))
    }

    fn print(&self) {
        if let Self::Usage(message) | Self::Failed(message) = self {
            say(format_args!("error: {}", Printable(message)));
        }
    }
}

pub fn exit_code(result: Result) -> ExitCode {
    let Err(failure) = result else { return ExitCode::SUCCESS };
    failure.print();
    ExitCode::from(if matches!(failure, Failure::Usage(_)) { 2 } else { 1 })
}

/// Writes a line to standard error, if that is still there.
pub fn say(line: impl Display) {
    _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Writes to standard output. A reader that has gone away is no failure.
pub fn print(bytes: &[u8]) -> Result {
    let mut output = std::io::stdout().lock();
    match output.write_all(bytes).and_then(|()| output.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::Failed(format!("standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Prints text that may hold names from the input.
pub fn print_text(text: &str) -> Result {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && !matches!(character, '\n' | '\t') {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    print(shown.as_bytes())
}

/// The count of a batch, with a progress bar if standard error is a terminal.
pub struct Batch {
    bar: ProgressBar,
    succeeded: AtomicUsize,
    failed: AtomicUsize,
}

impl Batch {
    pub fn new(length: usize) -> Self {
        Self { bar: ProgressBar::new(length as u64), succeeded: 0.into(), failed: 0.into() }
    }

    pub fn record(&self, result: &Result) {
        let count = match result {
            Ok(()) => &self.succeeded,
            Err(failure) => {
                self.bar.suspend(|| failure.print());
                &self.failed
            }
        };
        count.fetch_add(1, Ordering::Relaxed);
        self.bar.inc(1);
    }

    /// Notes something that neither succeeded nor failed.
    pub fn skip(&self, line: impl Display) {
        self.say(line);
        self.bar.inc(1);
    }

    /// Writes a line above the progress bar. Names in it must be [`Printable`].
    pub fn say(&self, line: impl Display) {
        self.bar.suspend(|| say(line));
    }

    /// Ends with the line `N <verb>, M failed<rest>`.
    pub fn finish(self, verb: &str, rest: &str) -> Result {
        self.bar.finish_and_clear();
        let (succeeded, failed) = (self.succeeded.into_inner(), self.failed.into_inner());
        say(format_args!("{succeeded} {verb}, {failed} failed{rest}"));
        if failed == 0 { Ok(()) } else { Err(Failure::Reported) }
    }
}
