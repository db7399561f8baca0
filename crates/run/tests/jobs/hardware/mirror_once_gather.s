v_cvt_f32_u32 v1, v0
v_add_f32 v1, 0xbfe00000, v1
v_mov_b32 v2, 0.5
s_mov_b32 s20, 0x93
s_mov_b32 s21, 0xfff000
s_mov_b64 s[22:23], 0
image_gather4_lz v[1:4], v[1:2], s[4:11], s[20:23] dmask:1 dim:2D
v_lshl_add_u32 v0, s16, 2, v0
v_lshlrev_b32 v0, 2, v0
buffer_store_dword v1, v0, s[0:3], 0 offen
s_endpgm
