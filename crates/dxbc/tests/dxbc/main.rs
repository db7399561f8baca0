//! Tests of the front end through its public functions, with shaders written as listings.

mod container;
mod listing;
