//! Puts off the signals that end the program, such as Ctrl-C, until no draft is left on the disk.

use std::sync::{PoisonError, RwLock, RwLockReadGuard};

static DRAFTING: RwLock<()> = RwLock::new(());

/// No signal ends the program while this is held, so nothing that may wait for ever belongs there.
pub fn put_off() -> RwLockReadGuard<'static, ()> {
    DRAFTING.read().unwrap_or_else(PoisonError::into_inner)
}

/// It must run before any other thread starts, as those inherit the blocking of the signals.
#[cfg(unix)]
pub fn watch() {
    use nix::sys::signal::{SigSet, Signal, raise};
    let signals = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP]);
    let pass_on = move || {
        while let Ok(signal) = signals.wait() {
            let _no_drafts = DRAFTING.write();
            // It now does what it would have done, which is nothing if the caller has it ignored.
            _ = signals.thread_unblock().and_then(|()| raise(signal));
            _ = signals.thread_block();
        }
    };
    const STACK_BYTES: usize = 64 << 10;
    let watcher = std::thread::Builder::new().stack_size(STACK_BYTES);
    if signals.thread_block().is_ok() && watcher.spawn(pass_on).is_err() {
        _ = signals.thread_unblock();
    }
}

#[cfg(not(unix))]
pub fn watch() {}
