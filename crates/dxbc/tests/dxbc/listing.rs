//! The assembler and the disassembler, against the token format and against each other.

use shadelift_dxbc::assemble;

use crate::disassemble;

/// The tokens of one statement.
fn tokens(profile: &str, statement: &str) -> Vec<u32> {
    let bytes = assemble(&format!("{profile}\n{statement}")).unwrap();
    let chunk = bytes.windows(4).position(|tag| tag == b"SHEX").unwrap();
    bytes[chunk + 16..].as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

#[test]
fn tokens_follow_the_format() {
    assert_eq!(
        tokens("ps_5_0", "add_sat r1.xy, -|v2.wzyx|, l(1.0)"),
        [0x0800_2000, 0x0010_0032, 1, 0x8010_11b6, 0xc1, 2, 0x4001, 0x3f80_0000]
    );
    assert_eq!(tokens("cs_5_0", "sync_uglobal_g_t"), [0x0100_58be]);
    assert_eq!(
        tokens("cs_5_1", "dcl_uav_raw_glc U1[2:*], space=3"),
        [0x0601_009d, 0x0031_e000, 1, 2, u32::MAX, 3]
    );
}

#[test]
fn rare_forms_print_as_they_were_written() {
    let listing = "\
gs_5_1
dcl_globalFlags refactoringAllowed | enable11_1DoubleExtensions
dcl_constantbuffer CB0[2:*][16], dynamicIndexed, space=7
dcl_resource_texture2dmsarray(8) (sint,sint,sint,sint) T1[3:4], space=0
dcl_uav_structured_glc_rov_opc U0[0:0], 12, space=1
dcl_inputprimitive patch32
dcl_interface_dynamicindexed fp2[3][1] = {ft0, ft4}
dcl_tgsm_raw g1, 64
loop
  dfma_sat r0.xy, -r1.zwzw, d(0.1l, -2.5l), d(0x7ff0000000000000)
  mov [precise(xz)] r0.xz {min16f}, CB0[r1.x + 2][3].xxyy {def32 as min16f} {nonuniform}
  callc_z r0.x, l3
  fcall fp2[r0.x + 1][0]
  emit_then_cut_stream m1
endloop
resinfo_rcpFloat r0.xy, l(0), T1[3].xyzw
sampleinfo_uint r0.x, rasterizer.x
errorf \"%0 // {\", r0.x
";
    assert_eq!(disassemble(&assemble(listing).unwrap()).unwrap(), listing);
}

#[test]
fn a_long_function_table_has_a_length_word() {
    let bodies: Vec<_> = (0..200).map(|body| format!("fb{body}")).collect();
    let listing = format!("ps_5_0\ndcl_function_table ft0 = {{{}}}\n", bodies.join(", "));
    assert_eq!(disassemble(&assemble(&listing).unwrap()).unwrap(), listing);
}

#[test]
fn signatures_come_from_declarations_when_there_is_no_table() {
    let listing = "\u{feff}vs_4_0\r\ndcl_input v2.xy\r\ndcl_output_siv o0.xyzw, position\r\nret";
    let printed = disassemble(&assemble(listing).unwrap()).unwrap();
    assert!(printed.contains("TEXCOORD                 2   xy          2     NONE   float"));
    assert!(printed.contains("SV_Position              0   xyzw        0      POS   float"));
}

#[test]
fn a_wrong_statement_is_named() {
    let error = assemble("cs_5_0\nadd r0.x, r1.x\n").unwrap_err();
    assert_eq!((error.offset(), error.instruction()), (Some(7), Some("add r0.x, r1.x")));
}
