; Lanes of one wave store through a descriptor, and load the same words through a pointer.
v_sub_nc_u32 v3, 63, v0
v_add_nc_u32 v2, 100, v0
v_mov_b32 v9, 0
v_lshlrev_b32 v4, 2, v0
v_lshlrev_b32 v5, 2, v3
buffer_store_dword v2, v4, s[4:7], 0 offen
global_load_dword v1, v5, s[4:5] glc
v_lshlrev_b32 v30, 2, v0
buffer_store_dword v1, v30, s[0:3], 0 offen
s_endpgm
