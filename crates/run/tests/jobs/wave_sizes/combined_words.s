// Two masks are combined as single words, so the wave has 32 lanes.
v_cmp_lt_u32 s30, 20, v0
v_cmp_gt_u32 s32, 50, v0
s_and_b32 s34, s32, s30
v_cndmask_b32 v1, 0, v0, s34
v_lshlrev_b32 v30, 2, v0
buffer_store_dword v1, v30, s[0:3], 0 offen
s_endpgm
