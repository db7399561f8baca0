//! Damaged and unusual containers.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shadelift_dxbc::assemble;

use crate::disassemble;
use crate::harness::lift_bytes;
use shadelift_ir::{ErrorKind, Options};

const SHADER: &str = "ps_5_0
    dcl_immediateConstantBuffer { { 1.0, 2, 3, 4} }
    dcl_constantbuffer cb0[4], dynamicIndexed
    dcl_sampler s0, mode_default
    dcl_resource_texture2d (float,float,float,float) t0
    dcl_input_ps linear v0.xy
    dcl_output o0.xyzw
    dcl_temps 1
    sample_aoffimmi(1,-2,0) r0.xyzw, v0.xyxx, t0.xyzw, s0
    if_nz r0.x
      printf \"%0\", r0.x
      add r0.xy, -|cb0[r0.y + 1].xyxx|, icb[0].xxxx
    endif
    mov o0.xyzw, r0.xyzw
    ret";

fn shader() -> Vec<u8> {
    assemble(SHADER).unwrap()
}

fn code_offset(bytes: &[u8]) -> usize {
    bytes.windows(4).position(|tag| tag == b"SHEX").unwrap()
}

#[test]
fn checksum_and_padding_are_ignored() {
    let mut bytes = shader();
    bytes[4..20].fill(0xa5);
    bytes.extend([0xff; 7]);
    assert_eq!(disassemble(&bytes), disassemble(&shader()));
}

#[test]
fn dxil_is_refused_by_name() {
    let mut bytes = shader();
    let offset = code_offset(&bytes);
    bytes[offset..offset + 4].copy_from_slice(b"DXIL");
    let error = disassemble(&bytes).unwrap_err();
    assert_eq!((error.kind(), error.offset()), (ErrorKind::Unsupported, Some(offset)));
    assert!(error.message().contains("DXIL"), "{error}");
}

#[test]
fn every_truncation_is_malformed() {
    let bytes = shader();
    for length in 0..bytes.len() {
        let error = disassemble(&bytes[..length]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Malformed);
        assert!(error.offset().is_some_and(|offset| offset <= length), "{error}");
    }
}

#[test]
fn an_unknown_opcode_is_located() {
    let mut bytes = shader();
    let last = bytes.len() - 4;
    bytes[last] = 107;
    let error = disassemble(&bytes).unwrap_err();
    assert_eq!((error.message(), error.offset()), ("there is no opcode 107", Some(last)));
}

#[test]
fn indices_nest_only_so_deep() {
    let listing = "vs_5_0\nmov r0.x, x0[x0[x0[x0[x0[r0.x].x].x].x].x].x";
    let error = assemble(listing).unwrap_err();
    assert_eq!((error.kind(), error.instruction()), (ErrorKind::Limit, Some("mov")));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damage_gives_a_shader_or_a_located_error(changes: [(prop::sample::Index, u8); 3]) {
        let mut bytes = shader();
        for (place, byte) in changes {
            *place.get_mut(&mut bytes) = byte;
        }
        let outcome = disassemble(&bytes).and_then(|_| lift_bytes(&bytes, &Options::default()));
        if let Err(error) = outcome {
            prop_assert_ne!(error.kind(), ErrorKind::Internal, "{}", error);
            prop_assert!(error.offset().is_some_and(|offset| offset <= bytes.len()), "{error}");
        }
    }
}
