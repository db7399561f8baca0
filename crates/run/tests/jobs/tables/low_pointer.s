// The table is behind a pointer whose high word is zero.
v_mov_b32 v9, 0
s_lshl_b32 s20, s16, 5
s_add_i32 s20, s4, s20
s_mov_b32 s21, 0
s_load_dwordx8 s[40:47], s[20:21], 0
image_load v1, [v9, v9], s[40:47] dmask:1 dim:2D
v_mov_b32 v0, s16
v_lshlrev_b32 v30, 2, v0
buffer_store_dword v1, v30, s[0:3], 0 offen
s_endpgm
