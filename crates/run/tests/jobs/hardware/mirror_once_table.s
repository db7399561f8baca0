v_cvt_f32_u32 v1, v0
v_add_f32 v1, 0xbfe00000, v1
v_mov_b32 v2, 0.5
s_lshl_b32 s20, s16, 4
s_buffer_load_dwordx4 s[20:23], s[12:15], s20
image_sample_lz v1, v[1:2], s[4:11], s[20:23] dmask:1 dim:2D
v_lshl_add_u32 v0, s16, 2, v0
v_lshlrev_b32 v0, 2, v0
buffer_store_dword v1, v0, s[0:3], 0 offen
s_endpgm
