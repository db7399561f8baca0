// Nine pixels append after whole-quad mode, and each gets a slot of its own.
s_mov_b32 s34, exec_lo
s_wqm_b32 exec_lo, exec_lo
v_mov_b32_dpp v13, v2 quad_perm:[1,1,1,1] row_mask:0xf bank_mask:0xf
s_mov_b32 exec_lo, s34
v_cvt_u32_f32 v4, v2
v_cvt_u32_f32 v5, v3
v_mov_b32 v9, 0
s_mov_b32 m0, 0x100
ds_append v6 gds
v_mbcnt_lo_u32_b32 v8, exec_lo, 0
v_add_lshl_u32 v6, v6, v8, 2
v_mov_b32 v1, 1
buffer_atomic_add v1, v6, s[0:3], 0 offen
exp mrt0 v1, v1, v1, v1 done vm
s_endpgm
