//! What a job costs its device: the driver's work on its shaders, and the time that they run.

use std::collections::BTreeMap;
use std::time::Duration;

/// What the driver made of one shader, or of several that it merged.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Executable {
    pub name: String,
    /// The driver's own counts, such as `Instructions`.
    pub statistics: BTreeMap<String, u64>,
    /// The driver's last form of the code, if it shows any.
    pub listing: String,
}

/// What a backend is asked for beside, or in place of, a run.
pub(crate) enum Measurement<'a> {
    /// Runs the work once for each element, always from the job's contents, and stores the device's time.
    RunTimes(&'a mut [Duration]),
    /// Only builds the pipeline.
    BuildTime(&'a mut Duration),
    /// Only builds the pipeline, and appends what it consists of.
    Executables(&'a mut Vec<Executable>),
}
