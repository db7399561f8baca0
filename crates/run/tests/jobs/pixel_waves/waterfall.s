// A loop takes the pixels by their row, with the first one left as the scalar.
v_cvt_u32_f32 v5, v3
s_mov_b64 s[8:9], exec
again:
v_readfirstlane_b32 s10, v5
v_cmp_eq_u32 vcc, s10, v5
s_and_saveexec_b64 s[12:13], vcc
s_mul_i32 s11, s10, 3
v_add_nc_u32 v1, s11, v5
s_xor_b64 exec, exec, s[12:13]
s_cbranch_execnz again
s_mov_b64 exec, s[8:9]
exp mrt0 v1, v1, v1, v1 done vm
s_endpgm
