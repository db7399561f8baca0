//! Tests of the front end through its public functions, with shaders written as listings.

mod arithmetic;
mod container;
mod control;
mod harness;
mod interface;
mod listing;
mod memory;
mod refusals;
mod stages;

fn disassemble(bytes: &[u8]) -> shadelift_ir::Result<String> {
    shadelift_dxbc::disassemble(bytes, &shadelift_ir::Options::default())
        .map(|listing| listing.text)
}
