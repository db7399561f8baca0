// The first pixel of each wave adds their number to a counter, as compilers make of one atomic for each.
s_mov_b64 s[8:9], exec
v_mbcnt_lo_u32_b32 v4, exec_lo, 0
v_mbcnt_hi_u32_b32 v4, exec_hi, v4
s_bcnt1_i32_b64 s10, exec
v_cmpx_eq_u32 0, v4
v_mov_b32 v5, s10
buffer_atomic_add v5, off, s[0:3], 0 glc
s_mov_b64 exec, s[8:9]
v_readfirstlane_b32 s11, v5
v_add_lshl_u32 v6, s11, v4, 2
v_mov_b32 v1, 1
buffer_atomic_add v1, v6, s[0:3], 0 offen offset:4
exp mrt0 v1, v1, v1, v1 done vm
s_endpgm
