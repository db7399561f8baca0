//! Why a job did not run.

use std::path::PathBuf;
use std::time::Duration;

/// The result of reading or running a job.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a job did not run. A wrong result is a [`Mismatch`](crate::Mismatch).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read.
    #[error("{}: {cause}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The job breaks its format's rules, or does not fit its shader.
    #[error("{0}")]
    Job(String),
    /// The shader was refused, or stopped by the interpreter.
    #[error(transparent)]
    Shader(#[from] shadelift::Error),
    /// There is no such device.
    #[error("no device: {0}")]
    NoDevice(String),
    /// The job is sound, but this device cannot run it.
    #[error("unsupported by this device: {0}")]
    Unsupported(String),
    /// The device, or its validation, refused a call.
    #[error("the device refused the job: {0}")]
    Refused(String),
    /// The job did not end in time.
    #[error("the job ran past the time limit of {0:?}")]
    TimedOut(Duration),
    /// The device stopped working.
    #[error("the device was lost")]
    DeviceLost,
}
