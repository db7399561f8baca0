//! Generated IR programs, lowered for several hosts and run on every kind of device.

mod control_flow;
mod dawn;
mod operations;
mod runner;
