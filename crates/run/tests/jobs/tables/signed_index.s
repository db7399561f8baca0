// A signed index reaches descriptors in front of the pointer.
v_mov_b32 v9, 0
s_sub_i32 s20, s16, 2
s_lshl_b32 s20, s20, 5
s_ashr_i32 s21, s20, 31
s_add_u32 s20, s4, s20
s_addc_u32 s21, s5, s21
s_load_dwordx8 s[40:47], s[20:21], 0
image_load v1, [v9, v9], s[40:47] dmask:1 dim:2D
v_mov_b32 v0, s16
v_lshlrev_b32 v30, 2, v0
buffer_store_dword v1, v30, s[0:3], 0 offen
s_endpgm
