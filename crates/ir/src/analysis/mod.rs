//! Questions about finished code that several passes or writers ask.

mod classes;
mod reads;
mod uniformity;
mod usage;

pub use classes::Classes;
pub use reads::Reads;
pub use uniformity::{Spread, UNIFORM_LOAD_BARRIER, Uniformity, is_harmless, is_uniform_load};
pub use usage::{Usage, Uses};
