// A sum over three pixels of one quad, in a wave of 32. Its helper and the idle lanes give nothing.
v_cvt_u32_f32 v5, v3
v_add_nc_u32 v7, 10, v5
s_or_saveexec_b32 s30, -1
v_cndmask_b32_e64 v6, 0, v7, s30
v_add_nc_u32_dpp v6, v6, v6 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf
v_add_nc_u32_dpp v6, v6, v6 quad_perm:[2,3,0,1] row_mask:0xf bank_mask:0xf
v_add_nc_u32_dpp v6, v6, v6 row_half_mirror row_mask:0xf bank_mask:0xf
v_add_nc_u32_dpp v6, v6, v6 row_mirror row_mask:0xf bank_mask:0xf
v_permlanex16_b32 v10, v6, 0, 0
v_add_nc_u32 v6, v6, v10
v_readlane_b32 s12, v6, 31
s_mov_b32 exec_lo, s30
v_mov_b32 v1, s12
exp mrt0 v1, v1, v1, v1 done vm
s_endpgm
