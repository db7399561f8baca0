// Each round takes the smallest index that any lane has left.
v_cvt_u32_f32 v4, v2
v_cvt_u32_f32 v5, v3
v_mov_b32 v9, 0
v_mov_b32 v1, 0
v_add_nc_u32 v8, v4, v5
l: v_mov_b32 v7, v8
s_or_saveexec_b64 s[30:31], -1
v_cndmask_b32_e64 v6, -1, v7, s[30:31]
v_min_u32_dpp v6, v6, v6 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf
v_min_u32_dpp v6, v6, v6 quad_perm:[2,3,0,1] row_mask:0xf bank_mask:0xf
v_min_u32_dpp v6, v6, v6 row_half_mirror row_mask:0xf bank_mask:0xf
v_min_u32_dpp v6, v6, v6 row_mirror row_mask:0xf bank_mask:0xf
v_permlanex16_b32 v10, v6, -1, -1
v_min_u32 v6, v6, v10
v_readlane_b32 s20, v6, 31
v_readlane_b32 s21, v6, 63
s_min_u32 s20, s20, s21
s_mov_b64 exec, s[30:31]
s_cmp_ge_u32 s20, 8
s_cbranch_scc1 e
s_lshl_b32 s23, s20, 2
s_buffer_load_dword s23, s[0:3], s23
v_cmp_eq_u32 vcc, s20, v8
s_and_saveexec_b64 s[32:33], vcc
v_add_nc_u32 v1, s23, v1
v_add_nc_u32 v8, 2, v8
s_mov_b64 exec, s[32:33]
s_branch l
e:
exp mrt0 v1, v1, v1, v1 done vm
s_endpgm
