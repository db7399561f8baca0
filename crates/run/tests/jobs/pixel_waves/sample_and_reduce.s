// A maximum over the wave lies between two samples with implicit derivatives.
s_mov_b64 s[34:35], exec
s_wqm_b64 exec, exec
v_cvt_u32_f32 v4, v2
v_cvt_u32_f32 v5, v3
v_mov_b32 v9, 0
v_mul_f32 v12, 0.5, v2
v_mul_f32 v13, 0.5, v3
s_buffer_load_dwordx8 s[40:47], s[0:3], 32
image_sample v14, v[12:13], s[40:47], s[4:7] dmask:1 dim:2D
v_cvt_u32_f32 v7, v14
s_or_saveexec_b64 s[30:31], -1
v_cndmask_b32_e64 v6, 0, v7, s[30:31]
v_max_u32_dpp v6, v6, v6 row_shr:1 row_mask:0xf bank_mask:0xf
v_max_u32_dpp v6, v6, v6 row_shr:2 row_mask:0xf bank_mask:0xf
v_max_u32_dpp v6, v6, v6 row_shr:4 row_mask:0xf bank_mask:0xf
v_max_u32_dpp v6, v6, v6 row_shr:8 row_mask:0xf bank_mask:0xf
v_permlanex16_b32 v10, v6, -1, -1
v_max_u32 v6, v6, v10
v_readlane_b32 s20, v6, 31
v_readlane_b32 s21, v6, 63
s_max_u32 s20, s20, s21
s_mov_b64 exec, s[30:31]
v_cvt_f32_u32 v15, s20
v_mul_f32 v12, v15, v12
image_sample v14, v[12:13], s[40:47], s[4:7] dmask:1 dim:2D
s_mov_b64 exec, s[34:35]
v_cvt_u32_f32 v1, v14
v_mad_u32_u24 v1, s20, 16, v1
exp mrt0 v1, v1, v1, v1 done vm
s_endpgm
