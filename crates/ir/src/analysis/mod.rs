//! Questions about finished code that several passes or writers ask.

mod classes;
mod usage;

pub use classes::Classes;
pub use usage::{Usage, Uses};
