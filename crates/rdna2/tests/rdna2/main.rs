//! The front end's tests, in one program so that they link once.

mod decoder;
mod support;
