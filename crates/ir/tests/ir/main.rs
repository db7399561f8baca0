//! The core of the IR against plain models of it. Random programs are seeded, and a failure names its seed.

mod control;
mod evaluate;
mod folding;
mod harness;
mod structure;
mod text;
mod verifier;
