//! Damaged, generated and growing shaders, and the check that each must pass.
//!
//! The program in `tool`, the tests and the targets in `fuzz/` share them. `docs/limits.md` gives the
//! commands and the figures.

pub mod bounds;
pub mod case;
pub mod corpus;
pub mod determinism;
pub mod generate;
pub mod hostile;
pub mod mutate;
pub mod shapes;

/// The stack that shadelift promises to fit.
const STACK_BYTES: usize = 256 << 10;

/// Runs `work` on a thread with the smallest stack that shadelift supports.
pub fn on_small_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let outcome = thread.expect("a thread can be started").join();
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
