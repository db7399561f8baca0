// Lanes with no pixel spill and reload a register. Neither program has a `code_address`.
v_cvt_u32_f32 v4, v2
v_cvt_u32_f32 v5, v3
v_mov_b32 v9, 0
s_or_saveexec_b64 s[30:31], -1
v_writelane_b32 v20, s0, 9
v_writelane_b32 v20, s1, 1
v_writelane_b32 v21, s1, 9
v_writelane_b32 v21, s0, 1
scratch_store_dword off, v20, s2
s_cmp_eq_u32 s3, 0
s_cbranch_scc1 e
scratch_store_dword off, v21, s2
e: v_mov_b32 v20, 0
scratch_load_dword v20, off, s2
s_mov_b64 exec, s[30:31]
v_readlane_b32 s20, v20, 9
v_readlane_b32 s21, v20, 1
s_lshl4_add_u32 s20, s20, s21
v_add_nc_u32 v1, s20, v4
exp mrt0 v1, v1, v1, v1 done vm
s_endpgm
