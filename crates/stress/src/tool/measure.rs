//! The CPU time and the memory that some work takes.

use std::time::Duration;

use nix::time::ClockId;
use peak_alloc::PeakAlloc;
use serde::{Deserialize, Serialize};

#[global_allocator]
static ALLOCATOR: PeakAlloc = PeakAlloc;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Cost {
    pub seconds: f64,
    /// The most that was allocated at once.
    pub megabytes: f64,
}

pub fn cpu_time() -> Duration {
    ClockId::CLOCK_PROCESS_CPUTIME_ID.now().expect("the process has a clock").into()
}

pub fn measure<T>(work: impl FnOnce() -> T) -> (T, Cost) {
    ALLOCATOR.reset_peak_usage();
    let (start, held) = (cpu_time(), ALLOCATOR.current_usage());
    let result = work();
    let seconds = (cpu_time() - start).as_secs_f64();
    let megabytes = ALLOCATOR.peak_usage().saturating_sub(held) as f64 / 1e6;
    (result, Cost { seconds, megabytes })
}
