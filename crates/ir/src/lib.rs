//! The intermediate representation that every front end lifts to and every writer reads.

mod error;

pub use error::{Error, ErrorKind, Printable, Result};
