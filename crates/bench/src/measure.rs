//! CPU time, memory and sizes.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::Duration;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use nix::sys::wait::{Id, WaitPidFlag, waitid};
use nix::time::ClockId;
use nix::unistd::Pid;
use shadelift::{Code, Translation};

use crate::Result;

pub const MEGABYTE: f64 = 1e6;

/// What a batch gave.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub translated: usize,
    pub refused: usize,
    pub bytes: usize,
}

impl Tally {
    pub fn count(&mut self, outcome: &shadelift::Result<Translation>) {
        let Ok(translation) = outcome else { return self.refused += 1 };
        self.translated += 1;
        self.bytes += match &translation.code {
            Code::Spirv(words) => size_of_val(words.as_slice()),
            Code::Wgsl(text) => text.len(),
            other => other.to_bytes().len(),
        };
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let megabytes = self.bytes as f64 / MEGABYTE;
        write!(
            formatter,
            "{megabytes:.2} MB, {} translated, {} refused",
            self.translated, self.refused
        )
    }
}

/// The rounds of one measurement.
#[derive(Default)]
pub struct Times(Vec<Duration>);

impl Times {
    /// Adds the user and system time that `work` takes in this process.
    pub fn measure<T>(&mut self, work: impl FnOnce() -> T) -> Result<T> {
        let now = || ClockId::CLOCK_PROCESS_CPUTIME_ID.now().map(Duration::from);
        let start = now()?;
        let result = work();
        self.0.push(now()? - start);
        Ok(result)
    }

    /// Adds the user time of the processes that `work` runs, so that their file access does not count.
    pub fn measure_children<T>(&mut self, work: impl FnOnce() -> T) -> Result<T> {
        let now = || getrusage(UsageWho::RUSAGE_CHILDREN).map(|usage| usage.user_time());
        let start = now()?;
        let result = work();
        self.0.push(Duration::from_micros((now()? - start).num_microseconds().try_into()?));
        Ok(result)
    }

    /// In seconds, unless nothing was measured.
    pub fn median(mut self) -> Option<f64> {
        self.0.sort_unstable();
        self.0.get(self.0.len() / 2).map(Duration::as_secs_f64)
    }
}

/// Runs a program, and gives the seconds of CPU time that it took without its own child processes.
pub fn own_time(command: &mut Command) -> Result<(ExitStatus, f64)> {
    let mut child = command.spawn()?;
    let process = Pid::from_raw(child.id().try_into()?);
    // Its clock can be read until it is reaped.
    waitid(Id::Pid(process), WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT)?;
    let time = Duration::from(ClockId::pid_cpu_clock_id(process)?.now()?);
    Ok((child.wait()?, time.as_secs_f64()))
}

/// The most bytes that this process has had resident.
pub fn peak_memory() -> Result<f64> {
    const LINUX_UNIT: f64 = 1024.0;
    Ok(getrusage(UsageWho::RUSAGE_SELF)?.max_rss() as f64 * LINUX_UNIT)
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    Ok(std::fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?)
}

/// The files at any depth under `folder`, in order.
pub fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in folder.read_dir().map_err(|error| format!("{}: {error}", folder.display()))? {
        match entry?.path() {
            path if path.is_dir() => files.extend(files_under(&path)?),
            path => files.push(path),
        }
    }
    files.sort();
    Ok(files)
}
