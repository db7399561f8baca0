// Records of 36 bytes are counted from the last.
v_mov_b32 v9, 0
s_mul_i32 s20, s16, -36
s_add_u32 s20, s20, 108
s_buffer_load_dwordx8 s[40:47], s[4:7], s20
image_load v1, [v9, v9], s[40:47] dmask:1 dim:2D
v_mov_b32 v0, s16
v_lshlrev_b32 v30, 2, v0
buffer_store_dword v1, v30, s[0:3], 0 offen
s_endpgm
