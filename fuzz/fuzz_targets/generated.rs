//! Sound IR programs, through lowering to either writer.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| shadelift_stress::generate::fuzz(input));
