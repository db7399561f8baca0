//! RDNA2 code, raw or in a container, through to either writer.
#![no_main]

use shadelift::SourceFormat;

libfuzzer_sys::fuzz_target!(|input: &[u8]| shadelift_stress::case::fuzz(
    input,
    SourceFormat::Rdna2
));
