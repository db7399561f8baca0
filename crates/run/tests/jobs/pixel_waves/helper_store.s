// With EXEC set to 1, lane 0 stores though it is a helper. The scalar atomic happens once.
s_mov_b64 s[8:9], exec
s_mov_b64 exec, 1
v_cvt_u32_f32 v4, v2
v_add_nc_u32 v4, 40, v4
buffer_store_dword v4, off, s[0:3], 0
s_mov_b64 exec, s[8:9]
s_mov_b32 s10, 3
s_buffer_atomic_add s10, s[0:3], 4 glc
s_waitcnt lgkmcnt(0)
v_mov_b32 v1, s10
exp mrt0 v1, v1, v1, v1 done vm
s_endpgm
